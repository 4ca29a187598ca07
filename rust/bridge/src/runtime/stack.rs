//! Has the JVM check that the calling thread has some stack to spare, so that it does not overflow halfway through a
//! change of the runtime's state.

use std::cell::Cell;
use std::hint;

use jni::objects::JClass;
use jni::sys::jint;
use jni::{EnvUnowned, JValue, jni_mangle, jni_sig, jni_str};

use crate::guard::guard;

/// Well within what every JVM leaves to a native method.
const STEP_BYTES: usize = 16 << 10;

thread_local! {
    /// The deepest point of this thread's stack from which the check has passed. Stacks grow downwards.
    static CHECKED: Cell<usize> = const { Cell::new(usize::MAX) };
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn check_stack<'l>(env: EnvUnowned<'l>, class: JClass<'l>, steps: jint) {
    let here = (&raw const steps).addr();
    if here < CHECKED.get() {
        descend(env, &class, steps, here);
    }
}

/// The JVM makes its check on the way back into Java.
#[cold]
#[inline(never)]
fn descend(env: EnvUnowned, class: &JClass, steps: jint, start: usize) {
    let mut used = [0u8; STEP_BYTES];
    hint::black_box(&mut used);
    guard(env, |env| {
        env.call_static_method(class, jni_str!("descend"), jni_sig!("(I)V"), &[JValue::Int(steps - 1)])?;
        // The outermost call sets this last. An inner call's own setting does not count, as it had fewer steps to go.
        CHECKED.set(start);
        Ok(())
    });
    hint::black_box(&used);
}
