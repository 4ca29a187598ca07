//! What a job that may yet fail has written to a streamed array. It is kept in the host's memory until the job ends.

use std::alloc::{self, Layout};
use std::ops::Range;

use cortado_plan::ranges::Ranges;

use crate::{Changed, Error, HostArray, Result, Stores};

/// A visit to a heap array holds up the garbage collector.
const VISIT_BYTES: u64 = 16 << 20;

pub(super) struct Held {
    /// As long as the array. Only the pages that are written take memory.
    contents: Vec<u8>,
    /// Where the contents are those that the job should see.
    valid: Ranges,
    overwritten: Ranges,
    /// Where only the elements that have a bit in `changed` go to the heap.
    updated: Ranges,
    changed: Vec<u8>,
    element_bytes: usize,
}

impl Held {
    pub fn new(bytes: usize, element_bytes: usize) -> Result<Held> {
        let (contents, changed) = (zeros(bytes)?, zeros(bytes / element_bytes / 8 + 1 + size_of::<u64>())?);
        let (valid, overwritten, updated) = Default::default();
        Ok(Held { contents, valid, overwritten, updated, changed, element_bytes })
    }

    /// Any bits are placed within their bytes as they would be in a mask of the whole array.
    pub fn store(&mut self, start: usize, now: &[u8], changed: Option<Changed>) -> Result<()> {
        self.contents.copy_in(start, now, Stores::to_fill(self.contents.len()))?;
        let range = start as u64..(start + now.len()) as u64;
        self.valid.add(range.clone());
        let Some(Changed { bits, first_bit, element_bytes }) = changed else {
            self.overwritten.add(range);
            return Ok(());
        };
        self.updated.add(range);
        let end_bit = first_bit + now.len() / element_bytes;
        let known = &mut self.changed[start / element_bytes / 8..][..end_bit.div_ceil(8)];
        let (last, others) = known.split_last_mut().expect("a range has an element");
        others.iter_mut().zip(bits).for_each(|(known, new)| *known |= new);
        // A mask's last byte may have bits for elements that its window lacks.
        *last |= bits[others.len()] & u8::MAX >> (end_bit.wrapping_neg() % 8);
        Ok(())
    }

    /// Fills `into` with what is held from `start` on, and with the heap's contents where nothing is.
    pub fn copy_out(&self, heap: &dyn HostArray, start: usize, into: &mut [u8], stores: Stores) -> Result<()> {
        let range = start as u64..(start + into.len()) as u64;
        let unheld = self.valid.gaps(range.clone());
        let mut fill = |from: &dyn HostArray, part: Range<u64>| {
            from.copy_out(
                part.start as usize,
                &mut into[part.start as usize - start..part.end as usize - start],
                stores,
            )
        };
        unheld.iter().try_for_each(|part| fill(heap, part))?;
        unheld.gaps(range).iter().try_for_each(|part| fill(&self.contents, part))
    }

    pub fn commit(&self, heap: &mut dyn HostArray) -> Result<()> {
        let (element_bytes, stores) = (self.element_bytes, Stores::to_fill(self.contents.len()));
        for part in visits(&self.updated) {
            let changed = Changed { bits: &self.changed, first_bit: part.start / element_bytes, element_bytes };
            heap.store_changed(part.start, &self.contents[part], changed)?;
        }
        visits(&self.overwritten).try_for_each(|part| heap.copy_in(part.start, &self.contents[part], stores))
    }
}

fn visits(ranges: &Ranges) -> impl Iterator<Item = Range<usize>> {
    let cut = |range: Range<u64>| {
        let starts = range.clone().step_by(VISIT_BYTES as usize);
        starts.map(move |start| start as usize..range.end.min(start + VISIT_BYTES) as usize)
    };
    ranges.iter().flat_map(cut)
}

/// Unlike `vec!`, it does not end the process if it fails. Unlike filling a vector, it touches no page.
fn zeros(requested: usize) -> Result<Vec<u8>> {
    let exhausted = || Error::OutOfHostMemory { requested };
    let layout = Layout::array::<u8>(requested.max(1)).map_err(|_| exhausted())?;
    // SAFETY: the size is not zero.
    let start = std::ptr::NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or_else(exhausted)?;
    prefer_huge_pages(start.as_ptr(), layout.size());
    // SAFETY: the memory was allocated with this capacity, and is initialised.
    Ok(unsafe { Vec::from_raw_parts(start.as_ptr(), requested, layout.size()) })
}

/// With small pages, the faults take several times as long as the copy.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let skipped = start.align_offset(HUGE_PAGE_BYTES);
    if let Some(bytes) = bytes.checked_sub(skipped).map(|it| it / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES) {
        // SAFETY: the advice changes no contents, and is only of whole pages within the allocation.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: *mut u8, _: usize) {}
