//! The entry points of `dev.cortado.internal.compile.NativeCompiler`, whose Javadoc says what each one does.

mod access;
mod dry_run;
mod dump;
mod encode;
mod encode_site;
mod forecast;
mod linker;
mod schedules;
mod wire;

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use cortado_compiler::{Forecaster, Workload};
use cortado_frontend::{Entry, Failure};
use cortado_ir::{Allowance, Departure, SiteId};
use jni::objects::{JByteArray, JClass, JIntArray, JObject};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned, JValue, jni_sig, jni_str};

use crate::guard::{Error, Result, guard};
use crate::programs;
use crate::protocol::{FailureKind, JavaEnum};
use forecast::FORECASTERS;
use linker::JavaLinker;
use wire::{Reader, Writer};

/// The compiler recurses as deeply as the code nests, and the caller's stack may be nearly spent. Overflowing it in
/// native code would kill the JVM, so compiling has a stack of its own.
const STACK_BYTES: usize = 128 << 20;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_compile<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    linkage: JObject<'local>,
    entry: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        // Only the first call installs the logger.
        _ = env_logger::try_init_from_env("CORTADO_LOG");
        let (entry, forecasts) = read_entry(&mut Reader(&env.convert_byte_array(&entry)?)).ok_or_else(garbled)?;
        let ((questions, asked), (answered, answers)) = (mpsc::channel(), mpsc::channel());
        let compiler = on_a_deep_stack(move || compile(JavaLinker { questions, answers }, &entry, forecasts))?;
        // Answers come from the calling thread, which may be initialising the very class that is asked about.
        let served = asked
            .into_iter()
            .try_for_each(|question| answered.send(answer(env, &linkage, &question)?).map_err(|_| garbled()));
        drop(answered);
        let reply = compiler.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served?;
        Ok(env.byte_array_from_slice(&reply?.0)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_takingFromDevice<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    program: jlong,
    sources: JIntArray<'local>,
) -> jlong {
    guard(env, |env| {
        let plan = programs::get(program)?;
        let mut words = vec![0; plan.scalar_count];
        sources.get_region(env, 0, &mut words)?;
        let sources: Vec<_> = words.into_iter().map(|source| usize::try_from(source).ok()).collect();
        let compiler = on_a_deep_stack(move || cortado_compiler::taking_from_device(&plan, &sources))?;
        let derived = compiler.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok(derived.map_or(0, |plan| programs::insert(Arc::new(plan))))
    })
}

pub fn forget_forecasters() {
    FORECASTERS.write().clear();
}

fn on_a_deep_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<thread::JoinHandle<T>> {
    let started = thread::Builder::new().name("cortado-compile".to_owned()).stack_size(STACK_BYTES).spawn(work);
    started.map_err(|error| Error::Gpu(FailureKind::OutOfMemory, format!("cannot start compiling: {error}")))
}

fn garbled() -> Error {
    Error::Gpu(FailureKind::Internal, "the compiler's Java and native halves do not match".to_owned())
}

/// The entry, and whether it is the agent's. Only that has an allowance, and needs a forecaster.
fn read_entry(message: &mut Reader) -> Option<(Entry, bool)> {
    let (method, is_static, math) = (message.method()?, message.flag()?, message.constant()?);
    let specialises_all = message.flag()?;
    let allowance = message.int().map(allowed_by);
    Some((
        Entry { method, is_static, allowance: allowance.unwrap_or(Allowance::ALL), math, specialises_all },
        allowance.is_some(),
    ))
}

/// `bits` has one for each ordinal.
fn allowed_by(bits: u32) -> Allowance {
    Allowance::of(Departure::VALUES.iter().copied().filter(|departure| bits >> departure.ordinal() & 1 != 0))
}

fn answer(env: &mut Env, linkage: &JObject, question: &[u8]) -> Result<Vec<u8>> {
    env.with_local_frame(4, |env| {
        let question = env.byte_array_from_slice(question)?;
        let answer = env.call_method(linkage, jni_str!("answer"), jni_sig!("([B)[B"), &[JValue::Object(&question)])?;
        let answer = env.cast_local::<JByteArray>(answer.l()?)?;
        Ok(env.convert_byte_array(&answer)?)
    })
}

fn compile(mut linker: JavaLinker, entry: &Entry, forecasts: bool) -> Result<Writer> {
    let start = Instant::now();
    let translation = cortado_frontend::translate(&mut linker, entry);
    log::debug!(target: "time", "translate: {:?}", start.elapsed());
    drop(linker);
    let mut reply = Writer::default();
    reply.text(&translation.kernel);
    let translated = match translation.outcome {
        Ok(translated) => translated,
        Err(Failure::Aborted) => return Err(garbled()),
        Err(Failure::Refused { reason, message }) => {
            reply.text("").flag(false).constant(reason).text(&message).flag(false);
            return Ok(reply);
        }
    };
    let workload = forecasts.then(|| Workload::of(&translated.program));
    let compilation = cortado_compiler::compile(translated.program);
    log::debug!(target: "time", "{} in all: {:?}", translation.kernel, start.elapsed());
    reply.text(&compilation.report);
    match compilation.outcome {
        Ok(plan) => {
            reply
                .flag(true)
                .list(&plan.arrays, |out, array| out.flag(array.may_read).flag(array.may_write).flag(array.may_return));
            let late = plan.tail.as_ref().map_or(&[][..], |tail| &tail.positions);
            reply.list(late, |out, &position| out.int(position as u32));
            reply.flag(plan.may_refuse() || plan.kernels.iter().any(|kernel| kernel.geometry.is_grid()));
            reply.flag(translated.cuts.exist).int(translated.cuts.unsupported.map_or(u32::MAX, SiteId::as_u32));
            reply.text(&plan.source.own_position(plan.source.entry()));
            let forecaster = workload.map(|workload| Arc::new(Forecaster::new(workload, &plan)));
            let handle = programs::insert(Arc::new(plan));
            FORECASTERS.write().extend(forecaster.map(|forecaster| (handle, forecaster)));
            encode::shape(reply.int((handle >> 32) as u32).int(handle as u32), &translated.result)
        }
        Err(refused) => reply
            .flag(false)
            .constant(refused.refusal.reason)
            .text(&refused.source.describe_all(&refused.refusal, &refused.further))
            .flag(translated.has_flags),
    };
    Ok(reply)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_site<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    program: jlong,
    site: jint,
    a: jint,
    b: jint,
) -> JByteArray<'local> {
    guard(env, |env| {
        let plan = programs::get(program)?;
        let found = u32::try_from(site).ok().and_then(|site| plan.sites().fault(SiteId::from_u32(site), [a, b]));
        let found = found.ok_or_else(|| Error::Argument(format!("the program has no site {site}")))?;
        Ok(env.byte_array_from_slice(&encode_site::site(&mut Writer::default(), &found, plan.sites()).0)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_modules<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    program: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let mut reply = Writer::default();
        let plan = programs::get(program)?;
        let plans = [&*plan].into_iter().chain(plan.tail.iter().map(|tail| &*tail.plan));
        let kernels: Vec<_> = plans.flat_map(|plan| plan.kernels.iter().map(|it| (it, &plan.source))).collect();
        reply.list(&kernels, |out, (kernel, source)| out.text(&kernel.name).text(&cortado_ptx::module(kernel, source)));
        Ok(env.byte_array_from_slice(&reply.0)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_release<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    program: jlong,
) {
    guard(env, |_| {
        FORECASTERS.write().remove(&program);
        programs::remove(program).map(drop)
    });
}
