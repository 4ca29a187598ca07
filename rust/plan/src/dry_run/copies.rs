//! Counts the bytes of a heap array that a job moves, as the runtime's `job/heap.rs` moves them.

use std::ops::{Range, RangeInclusive};

use cortado_ir::Loc;

use crate::heap_limits::{MAX_OVERWRITTEN_RANGES, MAX_PIECES, SMALL_BASELINE_BYTES};
use crate::ranges::{Ranges, rounded};
use crate::{Touch, Usage};

#[derive(Debug, Default)]
pub(super) struct Copies {
    bytes: u64,
    element_bytes: u64,
    uploads: usize,
    present: Ranges,
    overwritten: Ranges,
    written: Ranges,
    baselines: usize,
    /// What will go back, by the line that first writes it.
    downloads: Vec<(Loc, RangeInclusive<u64>)>,
}

impl Copies {
    pub fn new(usage: Usage) -> Copies {
        Copies { bytes: usage.bytes, element_bytes: usage.elem.bytes().into(), ..Copies::default() }
    }

    pub fn is_written(&self) -> bool {
        self.written.count() > 0
    }

    pub fn downloads(&self) -> impl Iterator<Item = (Loc, RangeInclusive<u64>)> {
        self.downloads.iter().cloned()
    }

    /// Gives the bytes that are uploaded for it.
    pub fn touch(&mut self, range: Range<u64>, kind: Touch, loc: Loc) -> u64 {
        if kind == Touch::Read {
            return self.fill(range);
        }
        let Some(fresh) = self.written.gaps(range.clone()).hull() else { return 0 };
        if kind == Touch::Overwrite && self.overwritten.count() < MAX_OVERWRITTEN_RANGES {
            let bytes = self.overwritten.gaps(range.clone()).bytes();
            self.download(loc, bytes..=bytes);
            self.overwritten.add(range.clone());
            self.present.add(range);
            self.written.add(fresh);
            return 0;
        }
        let fresh = if self.baselines < MAX_PIECES { rounded(fresh, self.element_bytes) } else { 0..self.bytes };
        self.baselines += 1;
        self.written.add(fresh.clone());
        let bytes = fresh.end - fresh.start;
        if self.present.gaps(fresh.clone()).bytes() == bytes && bytes <= SMALL_BASELINE_BYTES {
            self.download(loc, bytes..=bytes);
            self.uploads += 1;
            self.present.add(fresh);
            return bytes;
        }
        // A kernel compares the range with its baseline, and only the parts with a change come back.
        self.download(loc, 0..=bytes);
        self.fill(fresh)
    }

    fn download(&mut self, loc: Loc, bytes: RangeInclusive<u64>) {
        match self.downloads.iter_mut().find(|it| it.0 == loc) {
            Some((_, known)) => *known = known.start() + bytes.start()..=known.end() + bytes.end(),
            None => self.downloads.push((loc, bytes)),
        }
    }

    fn fill(&mut self, range: Range<u64>) -> u64 {
        let mut gaps = self.present.gaps(range);
        if gaps.count() > 0 && self.uploads >= MAX_PIECES {
            gaps = self.present.gaps(0..self.bytes);
        }
        self.uploads += gaps.count();
        gaps.iter().for_each(|gap| self.present.add(gap));
        gaps.bytes()
    }
}
