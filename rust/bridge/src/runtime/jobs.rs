//! Running a program. `Frame.java` and `Reply.java` describe the words that cross here.

use std::sync::Arc;

use cortado_plan::{Fault, Plan};
use cortado_runtime::Error::{MissingFeature, TooManyRegisters, TooMuchSharedMemory};
use cortado_runtime::{self as runtime, Argument, Finding, HostArray, Job, Outcome, ResultArray, Returned, Stream};
use jni::objects::{JClass, JLongArray, JObject, JObjectArray};
use jni::sys::{jboolean, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};

use super::frame::Frame;
use super::heap_array::HeapArray;
use super::{BUFFERS, STREAMS, long_array, non_negative, wait_if};
use crate::guard::{Result, guard};
use crate::handles::Handles;
use crate::programs;

/// The jobs that have stopped short.
static JOBS: Handles<Mutex<Option<Job>>> = Handles::new("job");

type Words = SmallVec<[jlong; 16]>;

const HEADER_WORDS: usize = 5;

enum Status {
    Returned,
    WouldWait,
    OutOfMemory,
    Threw,
    Refused,
    Tainted,
    Unfit,
    Skipped,
    Stale,
}

enum ResultKind {
    Null,
    Heap,
    Same,
    Device,
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn submit_with_args<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    stream: jlong,
    program: jlong,
    frame: JLongArray<'l>,
    heap: JObjectArray<'l>,
    may_wait: jboolean,
) -> JLongArray<'l> {
    guard(env, |env| {
        let stream = STREAMS.get(stream)?;
        start(env, &stream, program, &frame, &heap, may_wait, |plan, scalars, arguments| {
            Job::new(stream.clone(), plan, scalars, arguments)
        })
    })
}

/// Runs the job that `new_job` makes of a program and its frame.
pub(super) fn start<'l>(
    env: &mut Env<'l>,
    stream: &Stream,
    program: jlong,
    frame: &JLongArray<'l>,
    heap: &JObjectArray<'l>,
    may_wait: bool,
    new_job: impl FnOnce(Arc<Plan>, &[u64], &[Argument]) -> runtime::Result<Job>,
) -> Result<JLongArray<'l>> {
    let plan = programs::get(program)?;
    let objects = elements(env, heap)?;
    let mut heap = heap_arrays(env, &objects)?;
    let Some(frame) = Frame::read(env, frame, &plan, stream, &heap)? else {
        return long_array(env, &[Status::Stale as jlong]);
    };
    let mut job = new_job(plan, &frame.scalars, &frame.arguments)?;
    frame.stage_before.into_iter().for_each(|doubt| job.follow_stage(doubt));
    let reply = run(job, &mut heap, may_wait)?;
    long_array(env, &reply)
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn job_resume<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong, heap: JObjectArray<'l>) -> JLongArray<'l> {
    guard(env, |env| {
        let job = take(job)?;
        let objects = elements(env, &heap)?;
        let reply = run(job, &mut heap_arrays(env, &objects)?, true)?;
        long_array(env, &reply)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn job_discard<'l>(env: EnvUnowned<'l>, _: JClass<'l>, job: jlong) {
    guard(env, |_| take(job).map(drop))
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn job_write_back<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    stream: jlong,
    ticket: jlong,
    heap: JObjectArray<'l>,
) -> jboolean {
    guard(env, |env| {
        let (stream, objects) = (STREAMS.get(stream)?, elements(env, &heap)?);
        Ok(stream.write_back(non_negative(ticket)?, &mut as_hosts(&mut heap_arrays(env, &objects)?))?)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn future_get_result<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong, ticket: jlong) -> JLongArray<'l> {
    guard(env, |env| {
        let (status, details): (_, Words) = match STREAMS.get(stream)?.take_finding(non_negative(ticket)?)? {
            Finding::Succeeded(None) => return Ok(JLongArray::default()),
            Finding::Succeeded(Some(scalars)) => {
                let header = [0, 0, scalars.len() as u64, 0];
                (Status::Returned, header.into_iter().chain(scalars).map(|bits| bits as jlong).collect())
            }
            Finding::Threw(fault) => (Status::Threw, fault_words(fault).into_iter().collect()),
            Finding::Skipped => (Status::Skipped, Words::new()),
        };
        long_array(env, &[&[status as jlong], &details[..]].concat())
    })
}

fn take(job: jlong) -> Result<Job> {
    Ok(JOBS.remove(job)?.lock().take().expect("a job is taken when it is removed"))
}

fn elements<'l>(env: &mut Env<'l>, array: &JObjectArray<'l>) -> Result<Vec<JObject<'l>>> {
    if array.is_null() {
        return Ok(Vec::new());
    }
    let length = array.len(env)?;
    env.ensure_local_capacity(length + 16)?;
    (0..length).map(|index| Ok(array.get_element(env, index)?)).collect()
}

fn heap_arrays<'a>(env: &mut Env, objects: &'a [JObject<'a>]) -> Result<Vec<HeapArray<'a>>> {
    objects.iter().map(|object| HeapArray::new(env, object)).collect()
}

fn as_hosts<'a>(heap: &'a mut [HeapArray]) -> SmallVec<[&'a mut dyn HostArray; 8]> {
    heap.iter_mut().map(|array| array as &mut dyn HostArray).collect()
}

/// The lowest bit is the first flag.
fn bits<const N: usize>(flags: [bool; N]) -> jlong {
    (0..).zip(flags).map(|(bit, flag)| jlong::from(flag) << bit).sum()
}

fn run(mut job: Job, heap: &mut [HeapArray], may_wait: bool) -> Result<Words> {
    let outcome = job.run(&mut as_hosts(heap), wait_if(may_wait));
    let mut reply: Words = smallvec![0; HEADER_WORDS];
    reply.extend((0..job.plan().arrays.len()).map(|parameter| bits([job.wrote(parameter), job.relied_on(parameter)])));
    let suspend = || JOBS.insert(Arc::new(Mutex::new(Some(job))));
    let (status, details): (_, &[jlong]) = match outcome {
        Ok(Outcome::Returned(returned)) => (Status::Returned, &encode_results(returned, &mut reply)),
        Ok(Outcome::WouldWait) => (Status::WouldWait, &[suspend()]),
        Err(runtime::Error::OutOfMemory { requested, in_use, limit }) => {
            (Status::OutOfMemory, &[suspend(), requested as jlong, in_use as jlong, limit as jlong])
        }
        Ok(Outcome::Threw(fault)) => (Status::Threw, &fault_words(fault)),
        Ok(Outcome::Refused(site)) => (Status::Refused, &[site.as_u32().into()]),
        Ok(Outcome::Tainted(parameter)) => (Status::Tainted, &[parameter as jlong]),
        Ok(Outcome::Skipped) => (Status::Skipped, &[]),
        // These are refusals. An exception could not say which arrays are still as they were.
        Err(error @ (TooMuchSharedMemory { .. } | TooManyRegisters { .. } | MissingFeature { .. })) => {
            reply.extend(error.to_string().chars().map(|letter| letter as jlong));
            (Status::Unfit, &[matches!(error, MissingFeature { .. }).into()])
        }
        Err(error) => return Err(error.into()),
    };
    reply[0] = status as jlong;
    reply[1..][..details.len()].copy_from_slice(details);
    Ok(reply)
}

/// Appends the results, and returns the reply's details.
fn encode_results(returned: Returned, reply: &mut Words) -> [jlong; 4] {
    let Returned { ticket, may_throw, is_in_doubt, has_late_scalars, writes_back, scalars, arrays } = returned;
    let outstanding = bits([may_throw, is_in_doubt, has_late_scalars, writes_back]);
    let details = [ticket as jlong, outstanding, scalars.len() as jlong, arrays.len() as jlong];
    reply.extend(scalars.into_iter().map(|bits| bits as jlong));
    for array in arrays {
        reply.extend(match array {
            ResultArray::Null => [ResultKind::Null as jlong, 0, 0, 0],
            ResultArray::Heap(index) => [ResultKind::Heap as jlong, index as jlong, 0, 0],
            ResultArray::Same(index) => [ResultKind::Same as jlong, index as jlong, 0, 0],
            ResultArray::Device(buffer, elem) => {
                let length = buffer.bytes() / u64::from(elem.bytes());
                [ResultKind::Device as jlong, BUFFERS.insert(buffer), elem as jlong, length as jlong]
            }
        });
    }
    details
}

fn fault_words(fault: Fault) -> [jlong; 3] {
    [fault.site.as_u32().into(), fault.details[0].into(), fault.details[1].into()]
}
