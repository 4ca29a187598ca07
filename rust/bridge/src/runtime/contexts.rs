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
use crate::protocol::*;

/// A negative ordinal means the simulator.
fn describe(ordinal: jint) -> Result<DeviceInfo> {
    let Ok(ordinal) = usize::try_from(ordinal) else { return Ok(Simulator::describe().clone()) };
    let card = cortado_cuda::list()?.into_iter().nth(ordinal);
    card.ok_or_else(|| Error::Argument(format!("there is no device {ordinal}")))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn device_count<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> jint {
    guard(env, |_| Ok(cortado_cuda::list()?.len() as jint))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn device_name<'l>(env: EnvUnowned<'l>, _: JClass<'l>, ordinal: jint) -> JString<'l> {
    guard(env, |env| Ok(env.new_string(describe(ordinal)?.name)?))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn device_properties<'l>(env: EnvUnowned<'l>, _: JClass<'l>, ordinal: jint) -> JLongArray<'l> {
    guard(env, |env| {
        let DeviceInfo { memory_bytes, compute_capability: (major, minor), .. } = describe(ordinal)?;
        long_array(env, &[memory_bytes as jlong, major.into(), minor.into()])
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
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

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn context_stats<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) -> JLongArray<'l> {
    guard(env, |env| {
        let context = CONTEXTS.get(context)?;
        let (stats, mut words) = (&context.stats, [0; STAT_COUNT as usize]);
        let counters = [
            (STAT_KERNEL_LAUNCHES, &stats.kernel_launches),
            (STAT_LIBRARY_CALLS, &stats.library_calls),
            (STAT_GRAPH_LAUNCHES, &stats.graph_launches),
            (STAT_BYTES_TO_DEVICE, &stats.bytes_to_device),
            (STAT_BYTES_TO_HOST, &stats.bytes_to_host),
        ];
        counters.iter().for_each(|(word, counter)| words[*word as usize] = counter.load(Ordering::Relaxed) as jlong);
        words[STAT_BYTES_IN_USE as usize] = context.bytes_in_use() as jlong;
        long_array(env, &words)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn context_abandon<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) {
    guard(env, |_| CONTEXTS.get(context).map(|context| context.abandon()))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn context_close<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) {
    guard(env, |_| CONTEXTS.remove(context).map(drop))
}
