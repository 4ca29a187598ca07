//! The entry points that say what a submission will do, and why it is slow.

use std::ops::Range;
use std::sync::Arc;

use cortado_ir::Reason;
use cortado_plan::cost::Card;
use cortado_plan::dry_run::{Argument, Ending, Home, Surroundings, Work};
use cortado_plan::{ArrayId, Fault, Launch, Plan};
use cortado_runtime::{Context, Stores};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JObjectArray};
use jni::sys::jlong;

use super::garbled;
use super::wire::{Reader, Writer};
use crate::guard::{Error, Result, guard};
use crate::programs;
use crate::runtime::CONTEXTS;
use crate::runtime::heap_array::{HeapArray, elements};

struct Process<'a> {
    plan: &'a Arc<Plan>,
    /// With none, the account is for the card that the simulator claims to be.
    context: Option<Arc<Context>>,
    /// By [`ArrayId`].
    heap: Vec<Option<&'a HeapArray<'a>>>,
}

impl Surroundings for Process<'_> {
    type Error = Error;

    fn card(&self) -> Card {
        self.context.as_ref().map_or(Card::H100, |context| cortado_runtime::card(context))
    }

    fn memory_limit(&self) -> u64 {
        self.context.as_ref().map_or(u64::MAX, |context| context.memory_limit())
    }

    fn read(&self, array: ArrayId, offset: u64, into: &mut [u8]) -> Result<()> {
        let (host, start) = (self.heap[array.0 as usize].ok_or_else(garbled)?, offset as usize);
        Ok(host.copy_out(start, into, Stores::Cached)?)
    }

    fn bytes_of_rows(&self, array: ArrayId, rows: Range<u64>) -> Range<u64> {
        let host = self.heap[array.0 as usize];
        host.map_or(0..0, |host| host.bytes_of_rows(rows))
    }

    fn misfit(&self, launch: &Launch) -> Result<Option<(Reason, String)>> {
        let fit = self.context.as_ref().map_or(Ok(()), |it| cortado_runtime::require_fit(it, self.plan, launch));
        match fit.map_err(Error::from) {
            Err(Error::Rejected(reason, message)) => Ok(Some((reason, message))),
            other => other.map(|()| None),
        }
    }
}

/// The scalars, the position of each array parameter among the arguments, and the arguments.
type Request = (Vec<u64>, Vec<Option<ArrayId>>, Vec<Argument>);

fn read_arguments(message: &mut Reader, plan: &Plan) -> Option<Request> {
    let scalars = (0..plan.scalar_count).map(|_| message.long()).collect::<Option<_>>()?;
    let parameter = |_| message.int().map(|id| (id != u32::MAX).then_some(ArrayId(id)));
    let parameters = plan.arrays.iter().map(parameter).collect::<Option<_>>()?;
    let count = message.int()?;
    let argument = |_| Some(Argument { length: message.long()? as i64, home: message.constant()? });
    Some((scalars, parameters, (0..count).map(argument).collect::<Option<_>>()?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_dryRun<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    program: jlong,
    context: jlong,
    arguments: JByteArray<'local>,
    heap: JObjectArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let plan = &programs::get(program)?;
        let message = env.convert_byte_array(&arguments)?;
        let (scalars, parameters, arguments) = read_arguments(&mut Reader(&message), plan).ok_or_else(garbled)?;
        let objects = elements(env, &heap)?;
        let hosts = HeapArray::all(env, &objects)?;
        let mut hosts = hosts.iter();
        let heap: Vec<_> = arguments.iter().map(|it| if it.home == Home::Heap { hosts.next() } else { None }).collect();
        let process = Process { plan, context: CONTEXTS.find(context), heap };
        let work =
            Work { plan, scalars: &scalars, parameters: &parameters, arguments: &arguments, surroundings: &process };
        let account = work.account()?;
        let plan = account.twin.as_ref().unwrap_or(plan);

        let mut reply = Writer::default();
        reply.text(&(plan.report(&account.launched()) + &account.describe(plan)));
        match account.ending {
            Ending::Threw(Fault { site, details: [a, b, ..] }) => {
                reply.flag(true).int(site.as_u32()).int(a as u32).int(b as u32)
            }
            Ending::Refused(site) => reply.flag(true).int(site.as_u32()).int(0).int(0),
            Ending::Unfit(reason, problem, loc) => reply
                .flag(false)
                .flag(true)
                .constant(reason)
                .text(&format!("{}: {problem}", plan.source.own_position(loc))),
            Ending::Returned | Ending::Undecided | Ending::CutShort | Ending::OutOfMemory => {
                reply.flag(false).flag(false)
            }
        };
        Ok(env.byte_array_from_slice(&reply.0)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_Pieces_forceBytes<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    bytes: jlong,
) {
    guard(env, |_| {
        cortado_plan::pieces::force(bytes as u64);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_slowness<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    program: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let plan = programs::get(program)?;
        let slowness = plan.slowness.get().ok_or_else(|| Error::Argument("the program is not slow".to_owned()))?;
        Ok(env.byte_array_from_slice(&Writer::default().text(&slowness.describe(&plan.source)).0)?)
    })
}
