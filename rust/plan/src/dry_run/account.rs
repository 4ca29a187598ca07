//! What a dry run has found, counted in aggregate.

use std::ops::RangeInclusive;

use cortado_ir::{KernelId, Loc, Reason, Routine, SiteId};
use rustc_hash::FxHashMap;

use crate::{Fault, Launch, Slowness, Uncapturable};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Returned,
    Threw(Fault),
    Refused(SiteId),
    /// The device cannot run a grid.
    Unfit(Reason, String, Loc),
    /// How it ends depends on an unknown value.
    Undecided,
    /// It has reached [`super::MAX_OPERATIONS`] or [`super::MAX_STEPS`].
    CutShort,
}

impl Ending {
    pub(super) fn is_failure(&self) -> bool {
        matches!(self, Ending::Threw(_) | Ending::Refused(_) | Ending::Unfit(..))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Event {
    Launch(KernelId),
    Call(Routine),
    Store,
    Wait(Wait),
    /// These three are counted in bytes.
    ToDevice,
    ToHost,
    Result,
}

/// What the host waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wait {
    Value,
    /// To learn whether a kernel has thrown.
    Fault,
    Indices,
}

/// What can depend on an unknown value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Dependent {
    Launches,
    Calls,
    Threads,
    Reads,
    Stores,
    Copies,
    Refusal,
}

#[derive(Clone, Debug)]
pub(super) struct Tally {
    pub event: Event,
    pub loc: Loc,
    pub count: RangeInclusive<u64>,
    /// Of a kernel's smallest and largest launch.
    pub extents: Option<[[u64; 3]; 2]>,
}

#[derive(Debug, Default)]
pub struct Account {
    pub ending: Ending,
    pub slowness: Option<Slowness>,
    /// In the order in which each first happens.
    pub(super) tallies: Vec<Tally>,
    positions: FxHashMap<(Event, Loc), usize>,
    operations: u64,
    /// The line of a read, and something at another line that depends on its value.
    pub(super) dependents: Vec<(Loc, Dependent, Loc)>,
    /// The first obstacle that recording would meet, and the last wait, which it looks for only at the end.
    pub(super) uncapturable: Option<(Uncapturable, Loc)>,
    pub(super) needs_wait: Option<Loc>,
    /// Whether a kernel that may fault has been launched.
    pub(super) may_throw: bool,
}

impl Account {
    /// The kernels that are certain to be launched.
    pub fn launched(&self) -> Vec<KernelId> {
        let kernel = |tally: &Tally| if let Event::Launch(kernel) = tally.event { Some(kernel) } else { None };
        self.tallies.iter().filter_map(kernel).collect()
    }

    pub(super) fn operations(&self) -> u64 {
        self.operations
    }

    pub(super) fn add(&mut self, event: Event, loc: Loc, count: u64) {
        self.add_range(event, loc, count..=count);
    }

    pub(super) fn add_range(&mut self, event: Event, loc: Loc, count: RangeInclusive<u64>) -> Option<&mut Tally> {
        if *count.end() == 0 {
            return None;
        }
        self.operations += u64::from(matches!(event, Event::Launch(_) | Event::Call(_) | Event::Store));
        let position = *self.positions.entry((event, loc)).or_insert_with(|| {
            self.tallies.push(Tally { event, loc, count: 0..=0, extents: None });
            self.tallies.len() - 1
        });
        let tally = &mut self.tallies[position];
        tally.count = tally.count.start() + count.start()..=tally.count.end() + count.end();
        Some(tally)
    }

    pub(super) fn add_launch(&mut self, launch: &Launch, loc: Loc) {
        let Some(tally) = self.add_range(Event::Launch(launch.kernel), loc, 1..=1) else { return };
        let size = |extent: &[u64; 3]| extent.iter().map(|&it| it as f64).product::<f64>() as u128;
        let [least, greatest] = tally.extents.unwrap_or([launch.extent; 2]);
        let least = std::cmp::min_by_key(least, launch.extent, size);
        tally.extents = Some([least, std::cmp::max_by_key(launch.extent, greatest, size)]);
    }

    pub(super) fn add_dependent(&mut self, source: Loc, what: Dependent, loc: Loc) {
        if !self.dependents.contains(&(source, what, loc)) {
            self.dependents.push((source, what, loc));
        }
    }
}
