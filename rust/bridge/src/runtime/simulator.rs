//! The simulator's delays and failures, for `NativeSimulator` in the library's own tests.

use std::any::Any;
use std::time::Duration;

use cortado_simulator::{Controls, Simulator};
use jni::objects::JClass;
use jni::sys::{jboolean, jint, jlong};
use jni::{EnvUnowned, jni_mangle};

use super::CONTEXTS;
use crate::guard::{Error, Result, guard};

fn control(context: jlong, action: impl FnOnce(&Controls)) -> Result<()> {
    let context = CONTEXTS.get(context)?;
    let simulator = (context.device() as &dyn Any).downcast_ref::<Simulator>();
    action(simulator.ok_or_else(|| Error::Argument("the device is not the simulator".into()))?.controls());
    Ok(())
}

#[jni_mangle("dev.cortado.internal.runtime.jni.NativeSimulator")]
pub fn hold<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, queue: jlong, held: jboolean) {
    guard(env, |_| control(context, |controls| controls.hold((queue != 0).then_some(queue as u64), held)))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.NativeSimulator")]
pub fn jitter<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, seed: jlong, micros: jint) {
    let longest = Duration::from_micros(micros.unsigned_abs().into());
    guard(env, |_| control(context, |controls| controls.jitter(seed as u64, longest)))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.NativeSimulator")]
pub fn fail_launches<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, count: jint) {
    guard(env, |_| control(context, |controls| controls.fail_launches(count.unsigned_abs())))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.NativeSimulator")]
pub fn fail_allocations<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, count: jint) {
    guard(env, |_| control(context, |controls| controls.fail_allocations(count.unsigned_abs())))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.NativeSimulator")]
pub fn limit_capability<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, major: jint, minor: jint) {
    guard(env, |_| control(context, |controls| controls.limit_capability(major.unsigned_abs(), minor.unsigned_abs())))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.NativeSimulator")]
pub fn lose<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) {
    guard(env, |_| control(context, |controls| controls.lose("the simulator was told to fail".into())))
}
