//! What moves between a window and its array. The runtime does as this says, and a dry run counts by it.

use std::ops::Range;

use crate::ranges::{Ranges, rounded};
use crate::{ArrayId, Touch};

/// Elements are aligned in a window as they would be in their array, and so are the bytes of a mask with a bit for each.
const ALIGNMENT: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub array: ArrayId,
    /// The bytes of the array that it is for, which are whole elements.
    pub range: Range<u64>,
    pub element_bytes: u64,
}

impl Window {
    /// The byte of the array that the window's first stands for. Those before its range are never used.
    pub fn start(&self) -> u64 {
        self.range.start / ALIGNMENT * ALIGNMENT
    }

    pub fn bytes(&self) -> u64 {
        self.range.end - self.start()
    }

    /// The bytes of the array that some of the window's stand for.
    pub fn in_array(&self, range: &Range<u64>) -> Range<u64> {
        self.start() + range.start..self.start() + range.end
    }
}

/// All ranges are bytes of the array.
#[derive(Debug)]
pub struct WindowContents {
    pub window: Window,
    present: Ranges,
    /// These go back as they are.
    pub overwritten: Ranges,
    /// Of this, only the elements go back that differ from a baseline of the whole window.
    pub updated: Option<Range<u64>>,
}

impl WindowContents {
    pub fn new(window: Window) -> WindowContents {
        WindowContents { window, present: Ranges::default(), overwritten: Ranges::default(), updated: None }
    }

    fn clamped(&self, range: &Range<u64>) -> Range<u64> {
        range.start.max(self.window.range.start)..range.end.min(self.window.range.end)
    }

    /// Whether a touch is the first that needs a baseline.
    pub fn takes_baseline(&self, range: &Range<u64>, kind: Touch) -> bool {
        kind == Touch::Update && self.updated.is_none() && self.overwritten.gaps(self.clamped(range)).count() > 0
    }

    /// What to upload for a touch. Nothing may be uploaded after the baseline, where it would look like a change.
    pub fn missing(&self, range: &Range<u64>, kind: Touch) -> Ranges {
        match kind {
            Touch::Read => self.present.gaps(self.clamped(range)),
            _ if self.takes_baseline(range, kind) => self.present.gaps(self.window.range.clone()),
            _ => Ranges::default(),
        }
    }

    pub fn note_upload(&mut self, range: Range<u64>) {
        self.present.add(range);
    }

    /// For a touch that has had its uploads and its baseline.
    pub fn note_touch(&mut self, range: &Range<u64>, kind: Touch) {
        let range = self.clamped(range);
        match (kind, self.overwritten.gaps(range.clone()).hull()) {
            (Touch::Read, _) | (_, None) => {}
            (Touch::Overwrite, _) => {
                self.present.add(range.clone());
                self.overwritten.add(range);
            }
            (Touch::Update, Some(fresh)) => {
                let Range { start, end } = rounded(fresh, self.window.element_bytes);
                let known = self.updated.take().unwrap_or(start..end);
                self.updated = Some(known.start.min(start)..known.end.max(end));
            }
        }
    }

    /// The ranges that go back, each with whether it is compared.
    pub fn downloads(&self) -> impl Iterator<Item = (Range<u64>, bool)> {
        self.updated.clone().map(|range| (range, true)).into_iter().chain(self.overwritten.iter().map(|it| (it, false)))
    }
}
