//! The forecasters of the programs that were compiled with one, and the entry point that asks them.

use std::collections::BTreeMap;
use std::sync::Arc;

use cortado_compiler::{Arguments, Forecaster};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass};
use jni::sys::jlong;
use parking_lot::RwLock;

use super::garbled;
use super::wire::{Reader, Writer};
use crate::guard::{Error, guard};
use crate::programs;

/// By the program's handle.
pub static FORECASTERS: RwLock<BTreeMap<jlong, Arc<Forecaster>>> = RwLock::new(BTreeMap::new());

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_forecast<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    program: jlong,
    arguments: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let plan = programs::get(program)?;
        let forecaster = FORECASTERS.read().get(&program).cloned();
        let forecaster = forecaster.ok_or_else(|| Error::Argument("the program has no forecaster".to_owned()))?;
        let message = env.convert_byte_array(&arguments)?;
        let mut message = Reader(&message);
        let scalars = (0..plan.scalar_count).map(|_| message.long()).collect::<Option<Vec<_>>>().ok_or_else(garbled)?;
        let array = |_| {
            let (length, identity) = (message.int()?, message.int()?);
            Some((length as i32 >= 0).then_some((length, identity as u16)))
        };
        let arrays = plan.arrays.iter().map(array).collect::<Option<Vec<_>>>().ok_or_else(garbled)?;
        let it = forecaster.forecast(&plan, &Arguments { scalars: &scalars, arrays: &arrays });

        let mut reply = Writer::default();
        for figure in [it.operations, it.commands, it.reads, it.host_operations, it.kernel_seconds, it.result_bytes] {
            reply.int((figure as f32).to_bits());
        }
        reply.int(it.refusal.map_or(u32::MAX, |site| site.as_u32()));
        Ok(env.byte_array_from_slice(&reply.0)?)
    })
}
