//! Lets the classes tell whether a library that the user named is theirs.

use jni::objects::{JClass, JString};
use jni::{EnvUnowned, jni_mangle};

use crate::guard::guard;

#[jni_mangle("dev.cortado.internal.NativeLibrary")]
pub fn version<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> JString<'l> {
    guard(env, |env| Ok(env.new_string(env!("CARGO_PKG_VERSION"))?))
}
