//! Finds accesses to shared memory that no barrier orders.

use cortado_ir::{Hazard, Loc};

use super::Violation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Read,
    /// With the bits written. Threads may race to write the same value.
    Write(u64),
    Atomic,
    /// An asynchronous copy that has begun.
    Copy,
}

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub thread: u32,
    pub kind: Kind,
    pub loc: Loc,
}

/// What has happened to one element since the last barrier.
#[derive(Clone, Copy, Default)]
struct History {
    phase: u64,
    /// Of two different threads, which is enough to find one that is not the next to come.
    reads: [Option<Touch>; 2],
    writes: [Option<Touch>; 2],
    /// Outlasts barriers.
    copy: Option<Loc>,
}

#[derive(Default)]
pub(super) struct Races {
    /// By the offset of each element's first byte.
    elements: Vec<History>,
    phase: u64,
}

impl Races {
    pub fn pass_barrier(&mut self) {
        self.phase += 1;
    }

    pub fn finish_copy(&mut self, offset: usize) {
        self.elements[offset].copy = None;
    }

    pub fn touch(&mut self, offset: usize, touch: Touch) -> Result<(), Violation> {
        if self.elements.len() <= offset {
            self.elements.resize(offset + 1, History::default());
        }
        let history = &mut self.elements[offset];
        if history.phase != self.phase {
            *history = History { phase: self.phase, copy: history.copy, ..History::default() };
        }
        if let Some(copy) = history.copy {
            return Err(Violation::Hazard(Hazard::CopyUnfinished, [copy, touch.loc]));
        }
        for earlier in history.writes.iter().chain(&history.reads).flatten().filter(|it| it.thread != touch.thread) {
            match (earlier.kind, touch.kind) {
                (a, b) if a == b && a != Kind::Copy => {}
                (Kind::Read, _) => return Err(Violation::Hazard(Hazard::ReadRaces, [touch.loc, earlier.loc])),
                (_, Kind::Read) => return Err(Violation::Hazard(Hazard::ReadRaces, [earlier.loc, touch.loc])),
                _ => return Err(Violation::Hazard(Hazard::WritesRace, [earlier.loc, touch.loc])),
            }
        }
        history.copy = (touch.kind == Kind::Copy).then_some(touch.loc);
        let kept = if touch.kind == Kind::Read { &mut history.reads } else { &mut history.writes };
        let is_other = kept[0].is_some_and(|first| first.thread != touch.thread);
        kept[usize::from(is_other)] = Some(touch);
        Ok(())
    }
}
