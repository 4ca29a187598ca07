//! Graphs. A replay is a job.

use cortado_runtime::Graph;
use jni::objects::JClass;
use jni::sys::jlong;
use jni::{EnvUnowned, jni_mangle};

use super::STREAMS;
use crate::guard::guard;
use crate::handles::Handles;

pub(super) static GRAPHS: Handles<Graph> = Handles::new("graph");

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn new_graph<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong) -> jlong {
    guard(env, |_| Ok(GRAPHS.insert(Graph::new(STREAMS.get(stream)?))))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn graph_close<'l>(env: EnvUnowned<'l>, _: JClass<'l>, graph: jlong) {
    guard(env, |_| GRAPHS.remove(graph).map(drop))
}
