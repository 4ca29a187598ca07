//! Loads the kernels that a job is about to need side by side, since each takes the driver many milliseconds.

use std::time::{Duration, Instant};

use cortado_ir::KernelId;
use cortado_plan::{Command, Stop};

use super::Job;
use crate::kernels;

/// For host code to run ahead in search of further kernels. One more wait for the driver would take longer.
const SEARCH: Duration = Duration::from_millis(20);

impl Job {
    /// For a caller that may wait. A kernel that fails to load is left for its launch to report.
    pub(super) fn load_ahead(&self) {
        let (issuer, upcoming) = (&self.issuer, &self.commands[self.next_command..]);
        let (device, plan) = (&*issuer.stream.context.device, issuer.execution.plan());
        let mut missing = kernels::missing(device, plan, launched(upcoming));
        if missing.is_empty() {
            return;
        }
        if self.stop == Some(Stop::Paused) && issuer.pieces.is_none() {
            let (mut execution, mut commands, start) = (issuer.fresh_execution(), Vec::new(), Instant::now());
            let mut stop = Stop::Paused;
            while stop == Stop::Paused && start.elapsed() < SEARCH {
                commands.clear();
                stop = execution.advance(&mut commands);
                missing = kernels::missing(device, plan, missing.into_iter().chain(launched(&commands)));
            }
        }
        kernels::load_together(device, plan, &missing);
    }
}

fn launched(commands: &[Command]) -> impl Iterator<Item = KernelId> {
    commands.iter().filter_map(|command| if let Command::Launch(it) = command { Some(it.kernel) } else { None })
}
