//! Finds where the threads of a group must wait for each other: before they touch an array that one of them may have
//! written since the last barrier, and before they write one that another may still be reading.

use cortado_ir::{Block, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Mode, Phase};
use crate::analysis::{Access, Nest};
use crate::loops::LoopId;

/// What must wait.
#[derive(Default)]
pub struct Barriers {
    pub accesses: FxHashSet<Value>,
    pub phases: FxHashSet<LoopId>,
}

/// A bit for each array. Some may share one.
#[derive(Clone, Copy, Default, PartialEq)]
struct Touched {
    read: u64,
    written: u64,
    /// By the first thread alone, whose stores are in order anyway.
    stored: u64,
}

impl Touched {
    fn by<'a>(accesses: impl Iterator<Item = &'a Access>) -> Touched {
        accesses.fold(Touched::default(), |all, access| {
            let arrays = access.shared.iter().fold(0, |bits, it| bits | 1 << (it.as_u32() % u64::BITS));
            all.with(if access.writes() { Touched { written: arrays, ..all } } else { Touched { read: arrays, ..all } })
        })
    }

    fn with(self, other: Touched) -> Touched {
        Touched {
            read: self.read | other.read,
            written: self.written | other.written,
            stored: self.stored | other.stored,
        }
    }

    fn hinders(self, next: Touched) -> bool {
        (self.written | self.stored) & (next.read | next.written) != 0
            || (self.read | self.written) & (next.written | next.stored) != 0
    }

    /// Goes on to the next, and says whether a barrier must come first. One that `waits` has one anyway.
    fn pass(&mut self, next: Touched, waits: bool) -> bool {
        let waits = waits || self.hinders(next);
        *self = if waits { next } else { self.with(next) };
        waits
    }
}

impl Barriers {
    /// For an iteration of a loop, which follows the one before only if it is the root. A phase that passes on values ends
    /// with a barrier of its own, as does one that `is_watched`.
    pub fn new(nest: &Nest, id: LoopId, phases: &[Phase], is_watched: impl Fn(LoopId) -> bool) -> Barriers {
        let (accesses, loops, mut found) = (nest.accesses(), &nest.shape.loops, Barriers::default());
        let (mut arriving, mut changed) = (FxHashMap::<Block, Touched>::default(), !phases.is_empty());
        while std::mem::take(&mut changed) {
            for &block in &loops[id].blocks {
                let mut touched = arriving.get(&block).copied().unwrap_or_default();
                let mut onward: Vec<_> = nest.func[block].end.edges().iter().map(|it| it.block).collect();
                match phases.iter().find(|it| loops.contains(it.id, block)) {
                    Some(phase) if nest.shape.header(phase.id) != block => continue,
                    Some(phase) => {
                        let own = Touched::by(accesses.iter().filter(|it| loops.contains(phase.id, it.block)));
                        if touched.pass(own, found.phases.contains(&phase.id)) {
                            found.phases.insert(phase.id);
                        }
                        if phase.passes_values() || is_watched(phase.id) {
                            touched = Touched::default();
                        }
                        let exits = nest.shape.exits(&nest.func, phase.id).into_iter();
                        onward = exits.map(|(block, side)| nest.func[block].end.edges()[side].block).collect();
                    }
                    None => {
                        for access in accesses.iter().filter(|it| it.block == block) {
                            let own = Touched::by([access].into_iter());
                            if touched.pass(
                                Touched { written: 0, stored: own.written, ..own },
                                found.accesses.contains(&access.inst),
                            ) {
                                found.accesses.insert(access.inst);
                            }
                        }
                    }
                }
                for next in onward.into_iter().filter(|&it| id == nest.root || it != nest.shape.header(id)) {
                    let known = arriving.entry(next).or_default();
                    changed |= std::mem::replace(known, known.with(touched)) != *known;
                }
            }
        }
        found
    }
}

impl Phase {
    pub fn passes_values(&self) -> bool {
        !self.reductions.is_empty() || matches!(self.mode, Mode::InOrder { .. })
    }
}
