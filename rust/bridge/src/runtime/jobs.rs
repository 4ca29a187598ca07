//! Running a program. `Frame.java` and `Reply.java` describe the words that cross here.

use std::sync::Arc;

use cortado_plan::{Fault, Plan};
use cortado_runtime::Error::{MissingFeature, TooManyRegisters, TooMuchSharedMemory};
use cortado_runtime::{self as runtime, Argument, HostArray, Job, Outcome, ResultArray, Returned};
use jni::objects::{JClass, JLongArray, JObject, JObjectArray};
use jni::sys::{jboolean, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};

use super::heap_array::HeapArray;
use super::{BUFFERS, STREAMS, long_array, wait_if};
use crate::guard::{Error, Result, guard};
use crate::handles::Handles;
use crate::programs;

/// The jobs that have stopped short.
static JOBS: Handles<Mutex<Option<Box<Job>>>> = Handles::new("job");

type Words = SmallVec<[jlong; 16]>;

mod argument {
    pub const NULL: i64 = 0;
    pub const HEAP: i64 = 1;
    pub const RESIDENT: i64 = 2;
    pub const TAINTED: i64 = 4;
    pub const COPY_IF_RETURNED: i64 = 8;
}

enum Status {
    Returned,
    WouldWait,
    OutOfMemory,
    Threw,
    Refused,
    Tainted,
    Unfit,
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
        start(env, program, &frame, &heap, may_wait, |plan, scalars, arguments| {
            Job::new(stream, plan, scalars, arguments)
        })
    })
}

/// Runs the job that `new_job` makes of a program and its frame.
pub(super) fn start<'l>(
    env: &mut Env<'l>,
    program: jlong,
    frame: &JLongArray<'l>,
    heap: &JObjectArray<'l>,
    may_wait: bool,
    new_job: impl FnOnce(Arc<Plan>, &[u64], &[Argument]) -> runtime::Result<Job>,
) -> Result<JLongArray<'l>> {
    let plan = programs::get(program)?;
    let mut words: Words = smallvec![0; plan.scalar_count + 2 * plan.arrays.len()];
    frame.get_region(env, 0, &mut words)?;
    let (scalars, arrays) = words.split_at(plan.scalar_count);
    let scalars: SmallVec<[u64; 16]> = scalars.iter().map(|&bits| bits as u64).collect();

    let objects = elements(env, heap)?;
    let mut heap = heap_arrays(env, &objects)?;
    let mut arguments = SmallVec::<[Argument; 4]>::new();
    for &[flags, value] in arrays.as_chunks().0 {
        arguments.push(decode_argument(flags, value, &heap)?);
    }
    let job = Box::new(new_job(plan, &scalars, &arguments)?);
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

fn take(job: jlong) -> Result<Box<Job>> {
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

fn decode_argument(flags: jlong, value: jlong, heap: &[HeapArray]) -> Result<Argument> {
    match (flags & (argument::HEAP | argument::RESIDENT), heap.get(value as usize)) {
        (argument::NULL, _) => Ok(Argument::Null),
        (argument::HEAP, Some(array)) => Ok(Argument::Heap { index: value as usize, bytes: array.byte_len() as u64 }),
        (argument::RESIDENT, _) => Ok(Argument::Resident {
            buffer: BUFFERS.get(value)?,
            tainted: flags & argument::TAINTED != 0,
            copy_if_returned: flags & argument::COPY_IF_RETURNED != 0,
        }),
        _ => Err(Error::Argument(format!("{flags:#x}, {value:#x} is not an array argument"))),
    }
}

fn run(mut job: Box<Job>, heap: &mut [HeapArray], may_wait: bool) -> Result<Words> {
    let mut heap: SmallVec<[_; 8]> = heap.iter_mut().map(|array| array as &mut dyn HostArray).collect();
    let outcome = job.run(&mut heap, wait_if(may_wait));
    let mut reply: Words = smallvec![0; 5];
    reply.extend((0..job.plan().arrays.len()).map(|parameter| jlong::from(job.wrote(parameter))));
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
    let Returned { ticket, may_fault, scalars, arrays } = returned;
    let details = [ticket as jlong, may_fault.into(), scalars.len() as jlong, arrays.len() as jlong];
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

pub(super) fn fault_words(fault: Fault) -> [jlong; 3] {
    [fault.site.as_u32().into(), fault.details[0].into(), fault.details[1].into()]
}
