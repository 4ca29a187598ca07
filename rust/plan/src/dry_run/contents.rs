//! What a dry run knows of the elements of one array.

use std::collections::BTreeMap;
use std::ops::Range;

use cortado_ir::Loc;

use super::Home;
use crate::ranges::Ranges;

#[derive(Clone, Copy, Debug)]
pub(super) enum Element {
    /// As on the heap, or zero in an array that the plan has allocated.
    AsAtFirst,
    /// Host code has stored these bits.
    Stored(u64),
    /// With the line of the read that it depends on, if host code has stored it.
    Unknown(Option<Loc>),
}

#[derive(Debug)]
pub(super) struct Contents {
    /// The bytes that kernels may have written.
    computed: Ranges,
    /// By their offsets, the elements that host code has stored since.
    stored: BTreeMap<u64, Element>,
    pub written_at: Option<Loc>,
    pub is_read_only: bool,
}

impl Contents {
    pub fn zeros() -> Contents {
        Contents { computed: Ranges::default(), stored: BTreeMap::new(), written_at: None, is_read_only: false }
    }

    /// Earlier work may still be writing an array on the device, so a dry run reads none.
    pub fn of_argument(home: Home, may_write: bool) -> Contents {
        let mut contents = Contents { is_read_only: !may_write, ..Contents::zeros() };
        if home != Home::Heap {
            contents.forget(0..u64::MAX);
        }
        contents
    }

    pub fn is_untouched(&self) -> bool {
        self.computed.count() == 0 && self.stored.is_empty()
    }

    pub fn get(&self, offset: u64) -> Element {
        let otherwise = || if self.computed.contains(offset) { Element::Unknown(None) } else { Element::AsAtFirst };
        self.stored.get(&offset).copied().unwrap_or_else(otherwise)
    }

    pub fn store(&mut self, offset: u64, element: Element) {
        self.stored.insert(offset, element);
    }

    pub fn forget(&mut self, range: Range<u64>) {
        while let Some((&offset, _)) = self.stored.range(range.start..range.end.max(range.start)).next() {
            self.stored.remove(&offset);
        }
        self.computed.add(range);
    }
}
