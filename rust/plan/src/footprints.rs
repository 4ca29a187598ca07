//! Turns the footprints that host code declares into commands that say which parts of an array are about to be used.

use std::ops::Range;

use cortado_ir::Output;
use smallvec::SmallVec;

use crate::arrays::Arrays;
use crate::plan::Access;
use crate::views::View;
use crate::{ArrayId, Call, Command, Part, Touch};

/// Reading the bytes between two ranges that are this close costs less than a second copy does.
const NEAR_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug)]
struct Footprint {
    kind: Touch,
    view: View,
    /// Whether the range is of rows, and not of the bytes of the view's array.
    counts_rows: bool,
    range: Range<u64>,
}

impl Footprint {
    fn of_elements(view: View, ends: [i64; 2], kind: Touch) -> Footprint {
        Footprint { kind, view, counts_rows: false, range: view.range_of(ends) }
    }

    /// Only footprints that are alike in this can be joined.
    fn key(&self) -> (Touch, ArrayId, bool) {
        (self.kind, self.view.array, self.counts_rows)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Footprints {
    tracked: Vec<ArrayId>,
    declared: Vec<Footprint>,
}

impl Footprints {
    pub fn track(&mut self, array: ArrayId) {
        self.tracked.push(array);
    }

    pub fn stop_tracking(&mut self, array: ArrayId) {
        self.tracked.retain(|&it| it != array);
    }

    pub fn tracked(&self) -> &[ArrayId] {
        &self.tracked
    }

    pub fn tracks(&self, array: ArrayId) -> bool {
        self.tracked.contains(&array)
    }

    pub fn are_wanted(&self) -> bool {
        !self.tracked.is_empty()
    }

    /// Takes the operands of an [`cortado_ir::Op::Footprint`].
    pub fn declare(&mut self, view: View, ends: [i64; 2], [writes, is_dense, counts_rows]: [bool; 3]) {
        if !self.tracks(view.array) {
            return;
        }
        let kind = match [writes, is_dense] {
            [false, _] => Touch::Read,
            [true, true] => Touch::Overwrite,
            [true, false] => Touch::Update,
        };
        self.declared.push(if counts_rows {
            let [start, end] = [ends[0], ends[1].saturating_add(1)].map(|row| row.max(0) as u64);
            Footprint { kind, view, counts_rows, range: start..end }
        } else {
            Footprint::of_elements(view, ends, kind)
        });
    }

    /// Appends the commands for a library call, whose footprints follow from its sizes.
    pub fn announce_call(&mut self, call: &Call, arrays: &Arrays, commands: &mut Vec<Command>) {
        let is_zero =
            |&bits: &u64| if call.is_double { f64::from_bits(bits) == 0.0 } else { f32::from_bits(bits as u32) == 0.0 };
        let are_zero: SmallVec<[bool; 2]> = call.factors.iter().map(is_zero).collect();
        let of_output: &[Touch] = match call.routine.output(&call.sizes, &are_zero) {
            Output::Overwritten => &[Touch::Overwrite],
            Output::Accumulated => &[Touch::Read, Touch::Overwrite],
            Output::Partial => &[Touch::Update],
        };
        let ranges = call.routine.starts(&call.sizes).zip(call.routine.extents(&call.sizes));
        for (position, (&id, (start, extent))) in call.arrays.iter().zip(ranges).enumerate() {
            for &kind in if position + 1 == call.arrays.len() { of_output } else { &[Touch::Read] } {
                self.declared.push(Footprint::of_elements(arrays.whole(id), [start, extent - 1], kind));
            }
        }
        let uses = call.arrays.iter().map(|&id| (arrays.whole(id), Access { reads: true, writes: true }));
        self.announce(uses, arrays, commands);
        self.end();
    }

    pub fn end(&mut self) {
        self.declared.clear();
    }

    /// Appends the commands for one launch or call. Two of its `uses` may be of the same array.
    pub fn announce(&self, uses: impl Iterator<Item = (View, Access)>, arrays: &Arrays, commands: &mut Vec<Command>) {
        let mut touches = Vec::new();
        for (view, access) in uses.filter(|(view, _)| self.tracks(view.array) && view.bytes > 0) {
            let applies = |kind: Touch| if kind == Touch::Read { access.reads } else { access.writes };
            let mut declared = self.declared.iter().filter(|it| it.view == view).peekable();
            if declared.peek().is_some() {
                touches.extend(declared.filter(|it| applies(it.kind)).cloned());
            } else {
                let write = if arrays.is_discarded(view.array) { Touch::Overwrite } else { Touch::Update };
                let kinds = [Touch::Read, write].into_iter().filter(|&kind| applies(kind));
                touches.extend(kinds.map(|kind| Footprint::of_elements(view, [0, i64::MAX], kind)));
            }
        }
        touches.retain(|it| !it.range.is_empty());
        touches.sort_unstable_by_key(|it| (it.key(), it.range.start));
        touches.dedup_by(|next, first| {
            let gap = if first.kind == Touch::Read && !first.counts_rows { NEAR_BYTES } else { 0 };
            let joins = next.key() == first.key() && next.range.start <= first.range.end + gap;
            first.range.end = if joins { first.range.end.max(next.range.end) } else { first.range.end };
            joins
        });
        commands.extend(touches.into_iter().map(|Footprint { kind, view, counts_rows, range }| Command::Touch {
            array: view.array,
            part: if counts_rows { Part::Rows(range) } else { Part::Bytes(range) },
            kind,
        }));
    }
}
