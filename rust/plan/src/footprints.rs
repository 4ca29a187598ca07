//! Turns the footprints that host code declares into commands that say which bytes of an array are about to be used.

use std::ops::Range;

use cortado_ir::Output;
use smallvec::SmallVec;

use crate::arrays::Arrays;
use crate::plan::Access;
use crate::{ArrayId, Call, Command, Touch, Usage};

/// Reading the bytes between two ranges that are this close costs less than a second copy does.
const NEAR_BYTES: u64 = 16 << 10;

#[derive(Debug, Default)]
pub(crate) struct Footprints {
    tracked: Vec<ArrayId>,
    declared: Vec<(ArrayId, Touch, Range<u64>)>,
}

impl Footprints {
    pub fn track(&mut self, array: ArrayId) {
        self.tracked.push(array);
    }

    pub fn are_wanted(&self) -> bool {
        !self.tracked.is_empty()
    }

    /// The ends are inclusive, and may lie outside the array.
    pub fn declare(&mut self, array: ArrayId, usage: Usage, [low, high]: [i64; 2], kind: Touch) {
        let offset = |index: i64| index.clamp(0, usage.length.into()) as u64 * u64::from(usage.elem.bytes());
        if self.tracked.contains(&array) {
            self.declared.push((array, kind, offset(low)..offset(high.saturating_add(1))));
        }
    }

    /// Appends the commands for a library call, whose footprints follow from its sizes.
    pub fn announce_call(&mut self, call: &Call, arrays: &Arrays, commands: &mut Vec<Command>) {
        let is_zero = |&bits: &u64| if call.is_double { f64::from_bits(bits) == 0.0 } else { f32::from_bits(bits as u32) == 0.0 };
        let are_zero: SmallVec<[bool; 2]> = call.factors.iter().map(is_zero).collect();
        let of_output: &[Touch] = match call.routine.output(&call.sizes, &are_zero) {
            Output::Overwritten => &[Touch::Overwrite],
            Output::Accumulated => &[Touch::Read, Touch::Overwrite],
            Output::Partial => &[Touch::Update],
        };
        for (position, (&id, extent)) in call.arrays.iter().zip(call.routine.extents(&call.sizes)).enumerate() {
            for &kind in if position + 1 == call.arrays.len() { of_output } else { &[Touch::Read] } {
                self.declare(id, arrays.usage(id), [0, extent - 1], kind);
            }
        }
        self.announce(call.arrays.iter().map(|&id| (id, Access { reads: true, writes: true })), arrays, commands);
        self.end();
    }

    pub fn end(&mut self) {
        self.declared.clear();
    }

    /// Appends the commands for one launch or call. Two of its `uses` may be of the same array.
    pub fn announce(
        &self,
        uses: impl Iterator<Item = (ArrayId, Access)>,
        arrays: &Arrays,
        commands: &mut Vec<Command>,
    ) {
        let mut touches = Vec::new();
        for (id, access) in uses.filter(|(id, _)| self.tracked.contains(id)) {
            let applies = |kind: Touch| if kind == Touch::Read { access.reads } else { access.writes };
            let mut declared = self.declared.iter().filter(|it| it.0 == id).peekable();
            if declared.peek().is_some() {
                touches.extend(declared.filter(|it| applies(it.1)).map(|it| (it.1, id, it.2.clone())));
            } else {
                let usage = arrays.usage(id);
                let write = if arrays.is_discarded(id) { Touch::Overwrite } else { Touch::Update };
                let whole = 0..usage.length as u64 * u64::from(usage.elem.bytes());
                let kinds = [Touch::Read, write].into_iter().filter(|&kind| applies(kind));
                touches.extend(kinds.map(|kind| (kind, id, whole.clone())));
            }
        }
        touches.retain(|it| !it.2.is_empty());
        touches.sort_unstable_by_key(|(kind, id, range)| (*kind, *id, range.start));
        touches.dedup_by(|next, first| {
            let gap = if first.0 == Touch::Read { NEAR_BYTES } else { 0 };
            let joins = (next.0, next.1) == (first.0, first.1) && next.2.start <= first.2.end + gap;
            first.2.end = if joins { first.2.end.max(next.2.end) } else { first.2.end };
            joins
        });
        commands.extend(touches.into_iter().map(|(kind, array, range)| Command::Touch { array, range, kind }));
    }
}
