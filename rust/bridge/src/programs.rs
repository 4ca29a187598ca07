//! The compiled plans that Java's `Program` objects name.

use std::sync::Arc;

use cortado_plan::Plan;
use jni::sys::jlong;

use crate::guard::Result;
use crate::handles::Handles;

static PROGRAMS: Handles<Plan> = Handles::new("program");

pub fn insert(plan: Arc<Plan>) -> jlong {
    PROGRAMS.insert(plan)
}

pub fn get(handle: jlong) -> Result<Arc<Plan>> {
    PROGRAMS.get(handle)
}

pub fn remove(handle: jlong) -> Result<Arc<Plan>> {
    PROGRAMS.remove(handle)
}

pub fn clear() {
    PROGRAMS.clear();
}
