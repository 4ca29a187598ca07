//! Cuts a job's launches into **stretches**, which go to the device whole, and as graphs once they have come before.
//!
//! The device starts on one stretch while the host prepares the next. So the first is short, and the cuts depend only
//! on the launches, so that a submission which is repeated has the same stretches again.

use cortado_ir::Geometry;
use cortado_plan::{Command, Launch, Plan};

use super::{Caller, Issuer, Step, interpreter};

/// A job's first launches go at once, so that a small one pays for none of this.
const DIRECT_LAUNCHES: usize = 2;
/// The operations of the first stretches since the device was last idle.
const FIRST_LENGTHS: [usize; 4] = [6, 12, 24, 48];
const MAX_LENGTH: usize = 64;
/// A launch with more points takes longer to run than to issue. It ends its stretch, so that the job's progress shows.
const MAX_POINTS: u64 = 1 << 22;

#[derive(Default)]
pub(super) struct Stretches {
    launches: usize,
    /// Those that have been filled since the host last waited for the device.
    filled: usize,
    /// How many operations later stretches leave out, so that each has whole rounds of a loop.
    shortening: usize,
}

impl Stretches {
    /// Issues the command at `next`, or holds its operations back, and moves on.
    pub fn issue(&mut self, issuer: &mut Issuer, commands: &[Command], next: &mut usize, caller: &Caller) -> Step {
        let command = &commands[*next];
        if matches!(command, Command::Confirm) && issuer.is_unconfirmed {
            issuer.flush()?;
            self.start_afresh();
        }
        interpreter::run(issuer, command, caller)?;
        *next += 1;
        if issuer.held.is_open {
            let is_large = matches!(command, Command::Launch(it) if points(it, issuer.execution.plan()) > MAX_POINTS);
            if is_large || self.fills(issuer) || (matches!(command, Command::Free { .. }) && issuer.holds_much_memory())
            {
                issuer.flush()?;
            }
        } else if matches!(command, Command::Launch(_)) {
            self.launches += 1;
            // A profile times each launch by itself, and pieces order their launches against other queues.
            issuer.held.is_open =
                self.launches >= DIRECT_LAUNCHES && issuer.profile.is_none() && issuer.pieces.is_none();
            if issuer.held.is_open && issuer.stream.graphs.wants_time(issuer.execution.plan(), caller.wait) {
                caller.may_wait()?;
            }
        }
        Ok(())
    }

    /// The host has waited for the device.
    pub fn start_afresh(&mut self) {
        self.filled = 0;
    }

    fn fills(&mut self, issuer: &Issuer) -> bool {
        let held = &issuer.held.kinds;
        if held.len() < FIRST_LENGTHS.get(self.filled).copied().unwrap_or(MAX_LENGTH - self.shortening) {
            return false;
        }
        self.filled += 1;
        if self.filled > FIRST_LENGTHS.len() {
            let period = (1..=held.len() / 2).find(|&period| held[period..] == held[..held.len() - period]);
            // Steps often take turns with two arrays, and an even number of them then needs no change of arguments.
            self.shortening = period.map_or(0, |period| MAX_LENGTH % (2 * period));
        }
        true
    }
}

fn points(launch: &Launch, plan: &Plan) -> u64 {
    let is_exact = matches!(plan.kernels[launch.kernel.as_u32() as usize].geometry, Geometry::Exact { .. });
    let along = |extent: u64| if is_exact { (extent >> 32) * u64::from(extent as u32) } else { extent };
    launch.extent.into_iter().map(along).fold(1, u64::saturating_mul)
}
