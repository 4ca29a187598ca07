//! A span of native memory that Java owns.

use jni::objects::{JClass, JObject};
use jni::sys::{jboolean, jlong};
use jni::{EnvUnowned, jni_mangle, jni_sig, jni_str};

use crate::guard::guard;

#[jni_mangle("dev.cortado.internal.compile.OffHeap")]
pub fn address_of<'l>(env: EnvUnowned<'l>, _: JClass<'l>, buffer: JObject<'l>) -> jlong {
    guard(env, |env| {
        let env = env.get_raw();
        // SAFETY: the environment is this thread's. The crate's wrapper refuses the null address of an empty mapping.
        Ok(unsafe { ((**env).v1_4.GetDirectBufferAddress)(env, buffer.as_raw()) } as jlong)
    })
}

#[jni_mangle("dev.cortado.internal.compile.ArenaLock")]
pub fn hold<'l>(env: EnvUnowned<'l>, _: JClass<'l>, scope: JObject<'l>, acquires: jboolean) {
    guard(env, |env| {
        let method = if acquires { jni_str!("acquire0") } else { jni_str!("release0") };
        env.call_method(&scope, method, jni_sig!("()V"), &[])?;
        Ok(())
    })
}
