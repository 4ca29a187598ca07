//! Runs a plan's host code with no device, to learn before the work is issued whether its arguments are refused.

use std::sync::Arc;

use cortado_plan::{ArrayId, Command, Execution, Launch, Plan, Stop};

use crate::{Card, Context, Error, LoadedKernel, Result, kernels};

/// A host loop that is longer than this many calls of `advance` is not worth running twice.
const MAX_ROUNDS: usize = 64;

pub fn card(context: &Context) -> Card {
    context.device.info().speeds.with_memory(context.memory.limit())
}

/// Fails as the launch would, if the device cannot run it. That takes loading its kernel.
pub fn require_fit(context: &Context, plan: &Arc<Plan>, launch: &Launch) -> Result<()> {
    let known = kernels::get(&*context.device, plan, launch.kernel);
    let kernel = known.map_or_else(|| kernels::load(&*context.device, plan, launch.kernel), Ok)?;
    require_shared_memory(context, &*kernel, launch.shared_bytes)
}

pub(super) fn require_shared_memory(context: &Context, kernel: &dyn LoadedKernel, needed: u32) -> Result<()> {
    let limit = kernel.max_shared_bytes();
    if needed > limit {
        return Err(Error::TooMuchSharedMemory { needed, limit, device: context.device.info().name.clone() });
    }
    Ok(())
}

/// False only if the job is certain not to be refused. The arguments are those of [`Execution::new`].
pub fn may_be_refused(
    context: &Context,
    plan: &Arc<Plan>,
    scalars: &[u64],
    arrays: &[Option<ArrayId>],
    lengths: &[i32],
) -> bool {
    if lengths.contains(&i32::MAX) {
        // It stands for any greater length too.
        return true;
    }
    let may_not_fit = |command: &Command| match command {
        Command::Launch(launch) if plan.kernels[launch.kernel.as_u32() as usize].geometry.is_grid() => {
            let loaded = kernels::get(&*context.device, plan, launch.kernel);
            loaded.is_none_or(|kernel| launch.shared_bytes > kernel.max_shared_bytes())
        }
        _ => false,
    };
    let mut execution = Execution::new(plan.clone(), scalars, arrays, lengths).on(card(context)).memoised();
    for _ in 0..MAX_ROUNDS {
        let mut commands = Vec::new();
        let stop = execution.advance(&mut commands);
        match stop {
            _ if commands.iter().any(may_not_fit) => break,
            Stop::Returned { .. } | Stop::Threw(_) => return false,
            Stop::Refused(_) | Stop::Read { .. } | Stop::Survey { .. } | Stop::Rows { .. } => break,
            Stop::Paused => {}
        }
    }
    true
}
