//! What a dry run knows of the elements of one array.

use std::collections::BTreeMap;
use std::ops::Range;

use cortado_ir::{Elem, Loc};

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
    /// By their offsets, the elements that host code has stored since, and their sizes. No two overlap.
    stored: BTreeMap<u64, (Element, u64)>,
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

    /// Views may give the same bytes different types. An element that was stored in parts counts as unknown.
    pub fn get(&self, offset: u64, elem: Elem) -> Element {
        let range = offset..offset + u64::from(elem.bytes());
        match self.last_stored(&range) {
            Some((stored, element)) if stored == range => element,
            None if !range.clone().any(|byte| self.computed.contains(byte)) => Element::AsAtFirst,
            _ => Element::Unknown(None),
        }
    }

    pub fn store(&mut self, offset: u64, elem: Elem, element: Element) {
        let range = offset..offset + u64::from(elem.bytes());
        if self.last_stored(&range).is_some_and(|it| it.0 != range) {
            self.forget(range);
        }
        self.stored.insert(offset, (element, elem.bytes().into()));
    }

    /// The last stored element that overlaps a range, and its own.
    fn last_stored(&self, range: &Range<u64>) -> Option<(Range<u64>, Element)> {
        let (&offset, &(element, bytes)) = self.stored.range(..range.end).next_back()?;
        (offset + bytes > range.start && !range.is_empty()).then_some((offset..offset + bytes, element))
    }

    pub fn forget(&mut self, range: Range<u64>) {
        while let Some((stored, _)) = self.last_stored(&range) {
            self.stored.remove(&stored.start);
            self.computed.add(stored);
        }
        self.computed.add(range);
    }
}
