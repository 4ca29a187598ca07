//! The one interpreter of a plan's commands. It turns them into operations, for a stream or for a graph.
//!
//! A command that halts has done nothing that trying it again would repeat.

use std::sync::Arc;

use cortado_ir::KernelId;
use cortado_plan::{ArrayId, Call, Command, Launch, LaunchArg, Part, Plan, Touch};
use smallvec::SmallVec;

use super::{Caller, Issuer, Step};
use crate::operation::Words;
use crate::{Activity, Address, LibraryCall, LibraryPlan, LoadedKernel, Operation, Shared, kernels};

/// Where the operations go, and where their memory comes from.
pub(super) trait Target {
    fn issuer(&mut self) -> &mut Issuer;
    fn allocate(&mut self, id: ArrayId, bytes: u64, caller: &Caller) -> Step;
    fn free(&mut self, id: ArrayId);
    /// The address and bytes of an array that the next operation uses.
    fn locate(&mut self, id: ArrayId, caller: &Caller) -> Step<(Address, u64)>;
    /// Readies a part of an array, if it is on the heap, for a later operation.
    fn touch(&mut self, id: ArrayId, part: Part, kind: Touch, caller: &Caller) -> Step;
    fn store(&mut self, id: ArrayId, offset: u64, bytes: &[u8], caller: &Caller) -> Step;
    /// Scratch memory for the next operation alone.
    fn workspace(&mut self, call: &LibraryCall, plan: &dyn LibraryPlan, caller: &Caller) -> Step<Address>;
    /// Appends its gates to a launch's own words. Nothing may halt between this and the launch.
    fn gate(&mut self, words: &mut Words, may_fault: bool, caller: &Caller) -> Step;
    /// An operation with an `activity` is timed, if the executor is profiling.
    fn emit(&mut self, operation: Operation, arrays: &[ArrayId], activity: Option<Activity>) -> Step;
}

pub(super) fn run(target: &mut impl Target, command: &Command, caller: &Caller) -> Step {
    match *command {
        Command::Allocate { array, bytes } => target.allocate(array, bytes, caller),
        Command::Zero { array } => {
            let (address, bytes) = target.locate(array, caller)?;
            target.emit(Operation::Zero { address, bytes }, &[array], None)
        }
        Command::Write { array, offset, ref bytes } => {
            target.issuer().confirm_stage_before(array, caller)?;
            target.touch(array, Part::Bytes(offset..offset + bytes.len() as u64), Touch::Overwrite, caller)?;
            target.store(array, offset, bytes, caller)
        }
        Command::Put { array, offset, ref bytes } => target.issuer().put(array, offset, bytes, caller),
        Command::Open { array, ref window } => target.issuer().open(array, window, caller),
        Command::Close { array } => target.issuer().close(array, caller),
        Command::Touch { array, ref part, kind } => target.touch(array, part.clone(), kind, caller),
        Command::Launch(ref launch) => run_launch(target, launch, caller),
        Command::Call(ref call) => run_call(target, call, caller),
        Command::Free { array } => {
            target.free(array);
            Ok(())
        }
        Command::Confirm => target.issuer().confirm_own(caller),
    }
}

fn run_launch(target: &mut impl Target, launch: &Launch, caller: &Caller) -> Step {
    let issuer = target.issuer();
    let kernel = issuer.kernel(issuer.execution.plan(), launch.kernel, caller)?;
    super::dry_run::require_shared_memory(&issuer.stream.context, &*kernel, launch.shared_bytes)?;
    let code = &issuer.execution.plan().kernels[launch.kernel.as_u32() as usize];
    let shape = code.geometry.shape(launch.extent, kernel.occupancy());
    let activity = issuer.profile.is_some().then(|| Activity::kernel(&code.name));

    let (mut args, mut arrays, mut may_fault) = (Words::new(), SmallVec::<[ArrayId; 8]>::new(), false);
    for &arg in &launch.args {
        args.push(match arg {
            LaunchArg::Word(bits) | LaunchArg::Scalar { bits, .. } => bits,
            LaunchArg::Address(id, offset) => {
                arrays.push(id);
                target.locate(id, caller)?.0 + offset
            }
            LaunchArg::FaultRecord | LaunchArg::FaultFlag if kernel.never_faults() => 0,
            LaunchArg::FaultRecord => target.issuer().fault_record(caller)?.address(),
            LaunchArg::FaultFlag => {
                may_fault = true;
                target.issuer().fault_record(caller)?.flag_address()
            }
        });
    }
    target.gate(&mut args, may_fault, caller)?;
    target.emit(
        Operation::Launch { kernel: Shared(kernel), shape, shared_bytes: launch.shared_bytes, args },
        &arrays,
        activity,
    )
}

fn run_call(target: &mut impl Target, call: &Call, caller: &Caller) -> Step {
    call.arrays.last().map_or(Ok(()), |&written| target.issuer().confirm_stage_before(written, caller))?;
    let mut bound = Box::new(LibraryCall {
        routine: call.routine,
        is_double: call.is_double,
        sizes: call.sizes.clone(),
        factors: call.factors.clone(),
        arrays: call.arrays.iter().map(|&id| target.locate(id, caller)).collect::<Step<_>>()?,
        workspace: 0,
    });
    let plan = target.issuer().library_plan(&bound, caller)?;
    if plan.workspace_bytes() > 0 {
        bound.workspace = target.workspace(&bound, &*plan, caller)?;
    }
    let activity = target.issuer().profile.is_some().then(|| Activity::call(call.routine));
    target.emit(Operation::Call { plan: Shared(plan), call: bound }, &call.arrays, activity)
}

impl Issuer {
    pub(super) fn kernel(&self, plan: &Arc<Plan>, id: KernelId, caller: &Caller) -> Step<Arc<dyn LoadedKernel>> {
        let device = &*self.stream.context.device;
        match kernels::get(device, plan, id) {
            Some(loaded) => Ok(loaded),
            None => caller.may_wait().and_then(|()| Ok(kernels::load(device, plan, id)?)),
        }
    }

    fn library_plan(&self, call: &LibraryCall, caller: &Caller) -> Step<Arc<dyn LibraryPlan>> {
        if let Some(plan) = self.stream.library_plans.get(call) {
            return Ok(plan);
        }
        caller.may_wait()?;
        let plan = self.stream.timeline.queue.plan(call)?;
        self.stream.library_plans.insert(call, plan.clone());
        Ok(plan)
    }
}
