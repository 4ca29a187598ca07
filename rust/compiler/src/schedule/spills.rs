//! Runs a nest in parallel although its iterations allocate more than a thread's own memory holds.

use cortado_ir::{Reason, Refusal};

use super::{Schedule, Scheduler, Sequential};
use crate::analysis::{Guard, Nest};
use crate::kernel::{PrivateArray, PrivateArrays};
use crate::normalise::lengths::bound_lengths;
use crate::normalise::privatise::Scratch;
use crate::refusals;

const LABELS: [&str; 2] = ["large temporaries", "small temporaries"];

/// What the nest in hand may do with arrays that are not small.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spilling {
    Never,
    /// As `Never`, and it has turned out to have such arrays.
    Wanted,
    /// It declines if there are none with the values at launch.
    IfNeeded,
    Always,
}

impl Schedule {
    /// Whether it is a parallel nest that declines if its arrays turn out to be long.
    pub(super) fn may_lack_room(&self) -> bool {
        match self {
            Schedule::Parallel(parallel) => !parallel.guards.is_empty(),
            Schedule::FirstLegal(_) | Schedule::Promoted { .. } => self.children()[0].may_lack_room(),
            _ => false,
        }
    }

    /// Whether that is one of its ways to run.
    fn has_room_if_small(&self) -> bool {
        matches!(self, Schedule::Cheapest(ways) if ways.iter().any(|way| way.1.has_room_if_small()))
            || self.may_lack_room()
    }
}

impl Scheduler<'_> {
    /// The nest's allocations, and the guards under which each fits its room.
    pub(super) fn private_arrays(&mut self, nest: &mut Nest) -> Result<(Vec<PrivateArray>, Vec<Guard>), Refusal> {
        let may_spill = matches!(self.spilling, Spilling::IfNeeded | Spilling::Always);
        let found = PrivateArrays::of(nest, may_spill);
        if !may_spill && found.as_ref().map_or_else(|it| it.reason == Reason::TooLarge, |it| !it.guards.is_empty()) {
            self.spilling = Spilling::Wanted;
        }
        let PrivateArrays { all, mut guards, are_small } = found?;
        if self.spilling == Spilling::IfNeeded {
            let is_needed = nest.host().not(are_small);
            guards.extend(nest.guard(&[is_needed], refusals::not_with_these_values(nest.loc())));
        }
        Ok((all, guards))
    }

    /// What `usual` makes of a nest, and beside it a version that spills if that could be needed.
    pub(super) fn with_spills(
        &mut self,
        nest: &Nest,
        scratch: &[Scratch],
        usual: impl FnOnce(&mut Self) -> Schedule,
    ) -> Schedule {
        let outer = std::mem::replace(&mut self.spilling, Spilling::Never);
        let mut schedule = usual(self);
        if self.spilling == Spilling::Wanted {
            schedule = self.or_spilled(schedule, nest, scratch);
        }
        self.spilling = outer;
        schedule
    }

    fn or_spilled(&mut self, usual: Schedule, nest: &Nest, scratch: &[Scratch]) -> Schedule {
        let bounded = bound_lengths(nest.clone(), self.source).and_then(|func| Nest::new(func, self.source).ok());
        let runs = usual.refusals().is_empty() && usual.has_kernels();
        let always_runs = runs && !usual.may_decline();
        self.spilling = if always_runs && usual.has_room_if_small() { Spilling::IfNeeded } else { Spilling::Always };
        let spilled = (self.in_parallel(bounded.unwrap_or_else(|| nest.clone())))
            .or_else(|refusal| self.with_own_scratch(nest, scratch, &refusal).ok_or(refusal));
        let (spilled, usual) = match (spilled, usual) {
            (Ok(spilled), usual) => (spilled, usual),
            // This limit is the one that the user has met.
            (Err(refusal), Schedule::Sequential(usual)) if usual.refusal.reason == Reason::TooLarge => {
                return Schedule::Sequential(Box::new(Sequential { refusal, ..*usual }));
            }
            (Err(_), usual) => return usual,
        };
        match (always_runs, runs) {
            (true, _) => Schedule::Cheapest(LABELS.into_iter().zip([spilled, usual]).collect()),
            (_, true) => Schedule::FirstLegal(LABELS.into_iter().zip([spilled, usual]).rev().collect()),
            _ => spilled,
        }
    }
}
