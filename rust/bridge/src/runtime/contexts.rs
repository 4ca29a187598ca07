//! Devices and executors.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_cuda::CudaDevice;
use cortado_runtime::{Context, Device, DeviceInfo};
use cortado_simulator::Simulator;
use jni::objects::{JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{EnvUnowned, jni_mangle};

use super::{CONTEXTS, definitions, long_array, non_negative};
use crate::guard::{Error, Result, guard};

/// A negative ordinal means the simulator.
fn describe(ordinal: jint) -> Result<DeviceInfo> {
    let Ok(ordinal) = usize::try_from(ordinal) else { return Ok(Simulator::describe().clone()) };
    let card = cortado_cuda::list()?.into_iter().nth(ordinal);
    card.ok_or_else(|| Error::Argument(format!("there is no device {ordinal}")))
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn device_count<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> jint {
    guard(env, |_| Ok(cortado_cuda::list()?.len() as jint))
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn device_name<'l>(env: EnvUnowned<'l>, _: JClass<'l>, ordinal: jint) -> JString<'l> {
    guard(env, |env| Ok(env.new_string(describe(ordinal)?.name)?))
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn device_properties<'l>(env: EnvUnowned<'l>, _: JClass<'l>, ordinal: jint) -> JLongArray<'l> {
    guard(env, |env| {
        let DeviceInfo { memory_bytes, compute_capability: (major, minor), .. } = describe(ordinal)?;
        long_array(env, &[memory_bytes as jlong, major.into(), minor.into()])
    })
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn new_context<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    ordinal: jint,
    memory_limit: jlong,
    profiling: jboolean,
    library_path: JString<'l>,
) -> jlong {
    guard(env, |env| {
        let library_path = (!library_path.is_null()).then(|| library_path.try_to_string(env)).transpose()?;
        let device: Arc<dyn Device> = match usize::try_from(ordinal) {
            Ok(ordinal) => Arc::new(CudaDevice::open(ordinal, library_path.as_deref())?),
            Err(_) => Arc::new(Simulator::new(definitions::find(env)?)),
        };
        Ok(CONTEXTS.insert(Context::new(device, non_negative(memory_limit)?, profiling)?))
    })
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn context_stats<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) -> JLongArray<'l> {
    guard(env, |env| {
        let context = CONTEXTS.get(context)?;
        let stats = &context.stats;
        let counters = [
            &stats.kernel_launches,
            &stats.bytes_to_device,
            &stats.bytes_to_host,
            &stats.library_calls,
            &stats.graph_launches,
        ];
        let [launches, to_device, to_host, calls, graphs] =
            counters.map(|counter| counter.load(Ordering::Relaxed) as jlong);
        long_array(env, &[launches, to_device, to_host, context.bytes_in_use() as jlong, calls, graphs])
    })
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn context_abandon<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) {
    guard(env, |_| CONTEXTS.get(context).map(|context| context.abandon()))
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn context_close<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) {
    guard(env, |_| CONTEXTS.remove(context).map(drop))
}
