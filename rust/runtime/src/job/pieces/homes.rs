//! Where a job reads its heap arrays, and where what it writes to the streamed ones goes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use super::held::Held;
use crate::job::{Caller, Issuer};
use crate::{Changed, Error, HostArray, Result, Stores};

/// A heap array, as the caller numbers them.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub index: usize,
    pub element_bytes: usize,
}

pub(super) struct Homes {
    /// Whether the job may yet fail, so that its writes are held.
    holds: bool,
    held: BTreeMap<usize, Arc<Held>>,
    pub has_changed_heap: bool,
}

impl Homes {
    pub fn new(holds: bool) -> Homes {
        Homes { holds, held: BTreeMap::new(), has_changed_heap: false }
    }

    pub fn source<'c, 'h>(&self, index: usize, caller: &'c Caller<'h>) -> Source<'c, 'h> {
        Source { caller, index, held: self.held.get(&index).cloned() }
    }

    /// Stores all of `now`, or its `changed` elements. The array has no [`Source`] meanwhile.
    pub fn store(
        &mut self,
        home: Home,
        start: usize,
        now: &[u8],
        changed: Option<Changed>,
        caller: &Caller,
    ) -> Result<()> {
        let host = &mut *caller.heap.borrow_mut()[home.index];
        if self.holds {
            let held = match self.held.entry(home.index) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Held::new(host.byte_len(), home.element_bytes)?.into()),
            };
            return Arc::get_mut(held).expect("nothing is reading it").store(start, now, changed);
        }
        self.has_changed_heap = true;
        match changed {
            Some(changed) => host.store_changed(start, now, changed),
            None => host.copy_in(start, now, Stores::to_fill(host.byte_len())),
        }
    }

    /// Gives the heap what has been held.
    pub fn commit(&mut self, caller: &Caller) -> Result<()> {
        while let Some((index, held)) = self.held.pop_first() {
            self.has_changed_heap = true;
            held.commit(&mut *caller.heap.borrow_mut()[index])?;
        }
        Ok(())
    }
}

/// A heap array with a job's held writes laid over it, for reading.
pub(in crate::job) struct Source<'c, 'h> {
    caller: &'c Caller<'h>,
    index: usize,
    held: Option<Arc<Held>>,
}

impl Issuer {
    pub(in crate::job) fn source<'c, 'h>(&self, index: usize, caller: &'c Caller<'h>) -> Source<'c, 'h> {
        self.pieces.as_ref().map_or(Source { caller, index, held: None }, |it| it.homes.source(index, caller))
    }
}

impl HostArray for Source<'_, '_> {
    fn byte_len(&self) -> usize {
        self.caller.heap.borrow()[self.index].byte_len()
    }

    fn bytes_of_rows(&self, rows: Range<u64>) -> Range<u64> {
        self.caller.heap.borrow()[self.index].bytes_of_rows(rows)
    }

    fn copy_out(&self, start: usize, into: &mut [u8], stores: Stores) -> Result<()> {
        let heap = &*self.caller.heap.borrow()[self.index];
        match &self.held {
            Some(held) => held.copy_out(heap, start, into, stores),
            None => heap.copy_out(start, into, stores),
        }
    }

    fn copy_in(&mut self, _: usize, _: &[u8], _: Stores) -> Result<()> {
        Err(Error::Internal("a source is only read".into()))
    }

    fn store_changed(&mut self, start: usize, from: &[u8], _: Changed) -> Result<()> {
        self.copy_in(start, from, Stores::Cached)
    }
}
