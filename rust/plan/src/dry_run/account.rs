//! What a dry run has found, counted in aggregate.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cortado_ir::{KernelId, Loc, Reason, Routine, SiteId};
use rustc_hash::FxHashMap;

use super::memory::Memory;
use crate::ranges::Ranges;
use crate::{ArrayId, Fault, Launch, Plan, Slowness, Uncapturable};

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
    /// It has needed more than the memory that it was given.
    OutOfMemory,
}

impl Ending {
    pub(crate) fn is_failure(&self) -> bool {
        matches!(self, Ending::Threw(_) | Ending::Refused(_) | Ending::Unfit(..))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Event {
    Launch(KernelId),
    Call(Routine),
    Store,
    Wait(Wait),
    Piece,
    /// The rest are counted in bytes.
    Spill,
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
    pub(super) positions: FxHashMap<(Event, Loc), usize>,
    pub(super) operations: u64,
    /// The line of a read, and something at another line that depends on its value.
    pub(super) dependents: Vec<(Loc, Dependent, Loc)>,
    /// The first obstacle that recording would meet, and the last wait, which it looks for only at the end.
    pub(super) uncapturable: Option<(Uncapturable, Loc)>,
    pub(super) needs_wait: Option<Loc>,
    /// Whether a kernel that may fault has been launched.
    pub(super) may_throw: bool,
    /// Whether host code may throw or refuse by an unknown value.
    pub(super) may_stop: bool,
    pub memory: Memory,
    pub(super) shared_bytes: FxHashMap<KernelId, u32>,
    /// What the cost model expects.
    pub(crate) kernel_seconds: f64,
    /// The bytes that come back from windows, and where they go.
    pub(crate) streamed_to_host: u64,
    pub(super) streamed_writes: FxHashMap<ArrayId, Ranges>,
    /// The plan that runs instead of the work's own.
    pub twin: Option<Arc<Plan>>,
    /// Why the work does not fit the memory limit, if it does not.
    pub(super) too_large: Option<String>,
}

impl Account {
    /// The kernels that are certain to be launched.
    pub fn launched(&self) -> Vec<KernelId> {
        let kernel = |tally: &Tally| if let Event::Launch(kernel) = tally.event { Some(kernel) } else { None };
        self.tallies.iter().filter_map(kernel).collect()
    }

    /// Whether it has counted everything, to a return.
    pub(crate) fn is_complete(&self) -> bool {
        self.ending == Ending::Returned && self.dependents.iter().all(|it| it.1 == Dependent::Refusal)
    }

    /// Whether the work is certain to neither throw nor be refused.
    pub fn cannot_fail(&self) -> bool {
        self.is_complete() && !self.may_throw && !self.may_stop
    }

    /// How many different bytes of streamed arrays kernels write.
    pub fn streamed_write_bytes(&self) -> u64 {
        self.streamed_writes.values().map(Ranges::bytes).sum()
    }

    /// Each kernel that is certain to be launched, with the most shared memory that it is given.
    pub fn shared_memory(&self) -> impl Iterator<Item = (KernelId, u32)> {
        self.shared_bytes.iter().map(|(&kernel, &bytes)| (kernel, bytes))
    }

    pub(crate) fn pieces(&self) -> u64 {
        self.most(Event::Piece)
    }

    pub(crate) fn bytes_to_device(&self) -> u64 {
        self.most(Event::ToDevice)
    }

    pub(crate) fn bytes_to_host(&self) -> u64 {
        self.most(Event::ToHost)
    }

    fn most(&self, event: Event) -> u64 {
        self.tallies.iter().filter(|it| it.event == event).map(|it| it.count.end()).sum()
    }

    pub(crate) fn operations(&self) -> u64 {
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
        let shared_bytes = self.shared_bytes.entry(launch.kernel).or_default();
        *shared_bytes = launch.shared_bytes.max(*shared_bytes);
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
