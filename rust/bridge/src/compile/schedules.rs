//! The entry points behind `Schedules.java`, with which tests override the cost model.

use cortado_plan::cost::{Forced, force};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass};
use jni::sys::jlong;

use super::garbled;
use super::wire::Reader;
use crate::guard::guard;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_forceNumber<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    number: jlong,
) {
    guard(env, |_| {
        force(Some(Forced::Number(number as u64)));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_forceLabel<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    label: JByteArray<'local>,
) {
    guard(env, |env| {
        let message = env.convert_byte_array(&label)?;
        force(Some(Forced::Label(Reader(&message).text().ok_or_else(garbled)?.to_owned())));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_forceNothing<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
) {
    guard(env, |_| {
        force(None);
        Ok(())
    });
}
