//! Runs a plan's host code with no device, to learn before the work is issued whether its arguments are refused.

use std::sync::Arc;

use cortado_plan::{ArrayId, Command, Execution, Plan, Stop};

use crate::{Context, kernels};

/// A host loop that is longer than this many calls of `advance` is not worth running twice.
const MAX_ROUNDS: usize = 64;

/// False only if the job is certain not to be refused. The arguments are those of [`Execution::new`].
pub fn may_be_refused(
    context: &Context,
    plan: &Arc<Plan>,
    scalars: &[u64],
    arrays: &[Option<ArrayId>],
    lengths: &[i32],
) -> bool {
    let may_not_fit = |command: &Command| match command {
        Command::Launch(launch) if plan.kernels[launch.kernel.as_u32() as usize].geometry.is_grid() => {
            let loaded = kernels::get(&*context.device, plan, launch.kernel);
            loaded.is_none_or(|kernel| launch.shared_bytes > kernel.max_shared_bytes())
        }
        _ => false,
    };
    let mut execution = Execution::new(plan.clone(), scalars, arrays, lengths).on(context.device.info().speeds);
    for _ in 0..MAX_ROUNDS {
        let mut commands = Vec::new();
        let stop = execution.advance(&mut commands);
        match stop {
            _ if commands.iter().any(may_not_fit) => break,
            Stop::Returned { .. } | Stop::Threw(_) => return false,
            Stop::Refused(_) | Stop::Read { .. } | Stop::Survey { .. } => break,
            Stop::Paused => {}
        }
    }
    true
}
