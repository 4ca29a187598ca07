//! Running a program, and completing the run.

use std::iter;
use std::sync::Arc;

use cortado_plan::ArrayId;
use cortado_runtime::Error::OutOfMemory;
use cortado_runtime::{Halt, HostArray, Job, Wait};
use jni::objects::{JClass, JIntArray, JLongArray, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};

use super::graphs::GRAPHS;
use super::heap_array::{HeapArray, elements};
use super::reply::{self, Reply};
use super::{CONTEXTS, IN_FLIGHT, STREAMS, request};
use crate::guard::{Error, Result, guard};
use crate::handles::Handles;
use crate::programs;
use crate::protocol::*;

/// The jobs that have stopped short, and can go on.
static SUSPENDED: Handles<Mutex<Option<Job>>> = Handles::new("suspended job");

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
#[allow(clippy::too_many_arguments)]
pub fn job_start<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    stream: jlong,
    program: jlong,
    stage_before: jlong,
    graph: jlong,
    launches: jboolean,
    request: JLongArray<'l>,
    heap: JObjectArray<'l>,
    reply: JLongArray<'l>,
) {
    guard(env, |env| {
        let (stream, plan) = (STREAMS.get(stream)?, programs::get(program)?);
        let stage_before = (stage_before != 0).then(|| IN_FLIGHT.get(stage_before)).transpose()?;
        let objects = elements(env, &heap)?;
        let heap = HeapArray::all(env, &objects)?;
        let mut words: SmallVec<[jlong; 64]> =
            smallvec![0; plan.scalar_count + ARGUMENT_WORDS as usize * plan.arrays.len()];
        request.get_region(env, 0, &mut words)?;
        let (scalars, arrays) = words.split_at(plan.scalar_count);
        let scalars: SmallVec<[u64; 16]> = scalars.iter().map(|&bits| bits as u64).collect();
        let arguments =
            arrays.as_chunks().0.iter().map(|&words| request::argument(words, &heap, stage_before.as_deref()));
        let arguments = arguments.collect::<Result<SmallVec<[_; 4]>>>()?;

        let mut job = Job::new(stream, plan, &scalars, arguments.into_iter())?;
        stage_before.inspect(|before| job.follow_stage(before));
        if graph != 0 {
            job.run_as(GRAPHS.get(graph)?, &scalars, launches)?;
        }
        run(env, job, heap, Wait::Never, &reply)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn job_resume<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong, heap: JObjectArray<'l>, reply: JLongArray<'l>) {
    guard(env, |env| {
        let objects = elements(env, &heap)?;
        let heap = HeapArray::all(env, &objects)?;
        run(env, take(job)?, heap, Wait::AsNeeded, &reply)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn job_discard<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong) {
    guard(env, |_| take(job).map(drop))
}

fn take(job: jlong) -> Result<Job> {
    Ok(SUSPENDED.remove(job)?.lock().take().expect("a job is taken when it is removed"))
}

fn run(env: &mut Env, mut job: Job, mut heap: Vec<HeapArray>, wait: Wait, to: &JLongArray) -> Result<()> {
    let outcome = job.run(heap.iter_mut().map(|array| &mut **array as _).collect(), wait);
    let mut reply = Reply::new((0..job.plan().arrays.len()).map(|parameter| job.wrote(parameter)));
    let slow = if job.plan().slowness.get().is_some() { FLAG_SLOW } else { 0 };
    let halt = match outcome {
        Ok(queued) => return reply.queued(queued).add_flags(slow).send(env, to),
        Err(halt) => halt,
    };
    if matches!(halt, Halt::WouldWait) {
        reply::send_expected(env, &job.expected_results(), to)?;
    }
    if matches!(halt, Halt::WouldWait | Halt::Failed(OutOfMemory { .. })) {
        reply.set(JOB, SUSPENDED.insert(Arc::new(Mutex::new(Some(job)))));
    }
    reply.halted(&halt).send(env, to)?;
    if let Halt::Failed(error) = halt { Err(error.into()) } else { Ok(()) }
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn job_write_back<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong, heap: JObjectArray<'l>) {
    guard(env, |env| {
        let (job, objects) = (IN_FLIGHT.get(job)?, elements(env, &heap)?);
        let mut heap = HeapArray::all(env, &objects)?;
        Ok(job.write_back(&mut heap.iter_mut().map(|array| &mut **array as &mut dyn HostArray).collect::<Vec<_>>())?)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn job_profile<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong) -> JString<'l> {
    guard(env, |env| {
        let mut lines = String::new();
        for (step, time) in IN_FLIGHT.get(job)?.take_profile()? {
            lines += &format!("{} {} {} {}\n", step.kind.java_name(), step.bytes, time.as_nanos(), step.name);
        }
        Ok(env.new_string(lines)?)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn job_finish<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong, to: JLongArray<'l>, first_scalar: jint) {
    guard(env, |env| {
        let mut reply = Reply::new(iter::empty());
        match IN_FLIGHT.remove(job)?.completion() {
            Ok(scalars) => {
                if let Some(scalars) = scalars {
                    let words: Vec<_> = scalars.into_iter().map(|bits| bits as jlong).collect();
                    to.set_region(env, first_scalar, &words)?;
                }
                reply.status(STATUS_SUCCEEDED, &[])
            }
            Err(Halt::Failed(error)) => return Err(error.into()),
            Err(halt) => reply.halted(&halt),
        }
        .send(env, &to)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn job_release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong) {
    guard(env, |_| IN_FLIGHT.remove(job).map(drop))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn may_be_refused<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    context: jlong,
    program: jlong,
    scalars: JLongArray<'l>,
    identities: JIntArray<'l>,
    lengths: JIntArray<'l>,
) -> jboolean {
    guard(env, |env| {
        let (context, plan) = (CONTEXTS.get(context)?, programs::get(program)?);
        let (mut bits, mut ids, mut sizes) =
            (vec![0; plan.scalar_count], vec![0; plan.arrays.len()], vec![0; lengths.len(env)?]);
        scalars.get_region(env, 0, &mut bits)?;
        identities.get_region(env, 0, &mut ids)?;
        lengths.get_region(env, 0, &mut sizes)?;
        if ids.iter().any(|&id| i64::from(id) >= sizes.len() as i64) {
            return Err(Error::Argument("an array has no length".into()));
        }
        let bits: Vec<_> = bits.into_iter().map(|bits| bits as u64).collect();
        let ids: Vec<_> = ids.into_iter().map(|id| u32::try_from(id).ok().map(ArrayId)).collect();
        Ok(cortado_runtime::may_be_refused(&context, &plan, &bits, &ids, &sizes))
    })
}
