//! Counts the device memory that a job needs besides its resident arguments, and says what it lacks room for.

use cortado_ir::Loc;
use rustc_hash::FxHashMap;

use super::text::number;
use super::{Surroundings, Work};
use crate::{ArrayId, Plan};

#[derive(Clone, Copy, Debug)]
pub(super) enum Holder {
    /// All of a heap array.
    Argument(ArrayId),
    /// A window onto one, with any baseline.
    Window(ArrayId),
    Allocation,
}

#[derive(Debug, Default)]
pub struct Memory {
    live: FxHashMap<ArrayId, (Holder, u64, Loc)>,
    bytes: u64,
    pub(crate) peak: u64,
    /// What the heap arrays that are on the device whole take.
    pub(crate) of_arguments: u64,
    /// The bytes of the largest array that is spilled.
    pub spilled: u64,
}

impl Memory {
    /// Replaces what `id` took so far.
    pub(super) fn take(&mut self, id: ArrayId, holder: Holder, bytes: u64, loc: Loc) {
        let is_argument = matches!(holder, Holder::Argument(_));
        if is_argument && self.live.contains_key(&id) {
            return;
        }
        self.release(id);
        self.live.insert(id, (holder, bytes, loc));
        self.bytes += bytes;
        self.of_arguments += if is_argument { bytes } else { 0 };
        self.peak = self.peak.max(self.bytes);
    }

    pub(super) fn release(&mut self, id: ArrayId) {
        self.bytes -= self.live.remove(&id).map_or(0, |it| it.1);
    }

    fn largest_holder(&self) -> (Holder, u64, Loc) {
        let largest = self.live.iter().max_by_key(|(id, it)| (it.1, **id));
        largest.map_or((Holder::Allocation, 0, Loc::UNKNOWN), |it| *it.1)
    }

    /// The bytes of the largest array now, and whether the plan has allocated it.
    pub(crate) fn largest(&self) -> (u64, bool) {
        let (holder, bytes, _) = self.largest_holder();
        (bytes, matches!(holder, Holder::Allocation))
    }

    /// Names that array and its line, for a run of `plan` that has ended for lack of memory.
    pub(crate) fn obstacle<S: Surroundings>(&self, work: &Work<S>, plan: &Plan) -> String {
        let (holder, bytes, loc) = self.largest_holder();
        let (place, bytes) = (plan.source.own_position(loc), number(bytes));
        let need = match holder {
            Holder::Argument(id) => format!("needs all {bytes} bytes of {} on the device at once", work.name_of(id)),
            Holder::Window(id) => {
                format!("needs {bytes} bytes for {} however few of its iterations run at once", work.name_of(id))
            }
            Holder::Allocation => format!("needs {bytes} bytes for a new array"),
        };
        format!("the work cannot run in pieces, because the code at {place} {need}")
    }
}
