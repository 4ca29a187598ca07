//! Host memory that the runtime may touch only in short visits, such as an array on Java's heap.

use std::ops::Range;

use crate::merge::Changed;
use crate::parallel_copy::{self, Stores};
use crate::{Error, Result, hash};

/// The most that one visit covers, where the caller has not cut the work up already.
const VISIT_BYTES: usize = 16 << 20;
const BOUNCE_BYTES: usize = 8 << 20;

/// A sequence of bytes, which may lie in several pieces, as the rows of an array of arrays do.
///
/// Any copy may fail, since the memory is the application's. A range that is not within the array is an error.
pub trait HostArray {
    fn byte_len(&self) -> usize;

    /// A range that holds these rows of an array of arrays, or as many of them as it has.
    fn bytes_of_rows(&self, _rows: Range<u64>) -> Range<u64> {
        0..self.byte_len() as u64
    }

    /// Fills `into` with the bytes from `start` on.
    fn copy_out(&self, start: usize, into: &mut [u8], stores: Stores) -> Result<()>;

    fn copy_in(&mut self, start: usize, from: &[u8], stores: Stores) -> Result<()>;

    /// As [`HostArray::copy_in`], but touches only the elements that have changed.
    fn store_changed(&mut self, start: usize, from: &[u8], changed: Changed) -> Result<()>;

    /// The [hash](crate::hash) that an array of just these bytes has.
    fn hash(&self, start: usize, bytes: usize) -> Result<u64> {
        let mut chunk = vec![0; bytes.min(BOUNCE_BYTES)];
        chunks(bytes, BOUNCE_BYTES).try_fold(0u64, |sum, range| {
            let chunk = &mut chunk[..range.len()];
            self.copy_out(start + range.start, chunk, Stores::Cached)?;
            Ok(sum.wrapping_add(hash::of(range.start, chunk)))
        })
    }
}

/// Bytes that lie in one piece. A visit can hold up the garbage collector, so it never waits for the device, and its
/// range is within the array.
pub trait Contiguous {
    fn size(&self) -> usize;
    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()>;
    fn write(&mut self, range: Range<usize>, visit: &mut dyn FnMut(&mut [u8])) -> Result<()>;
}

impl<T: Contiguous> HostArray for T {
    fn byte_len(&self) -> usize {
        self.size()
    }

    fn copy_out(&self, start: usize, into: &mut [u8], stores: Stores) -> Result<()> {
        self.read(range_within(start, into.len(), self.size())?, &mut |from| parallel_copy::copy(into, from, stores))
    }

    fn copy_in(&mut self, start: usize, from: &[u8], stores: Stores) -> Result<()> {
        self.write(range_within(start, from.len(), self.size())?, &mut |to| parallel_copy::copy(to, from, stores))
    }

    fn store_changed(&mut self, start: usize, from: &[u8], changed: Changed) -> Result<()> {
        self.write(range_within(start, from.len(), self.size())?, &mut |to| changed.merge(to, from))
    }

    fn hash(&self, start: usize, bytes: usize) -> Result<u64> {
        range_within(start, bytes, self.size())?;
        let mut sum = 0u64;
        for Range { start: from, end } in chunks(bytes, VISIT_BYTES) {
            self.read(start + from..start + end, &mut |chunk| sum = sum.wrapping_add(hash::of(from, chunk)))?;
        }
        Ok(sum)
    }
}

impl Contiguous for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        visit(&self[range]);
        Ok(())
    }

    fn write(&mut self, range: Range<usize>, visit: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        visit(&mut self[range]);
        Ok(())
    }
}

/// Copies between two arrays, which cannot both be visited at once.
pub fn copy_on_host(
    from: &dyn HostArray,
    from_start: usize,
    to: &mut dyn HostArray,
    to_start: usize,
    bytes: usize,
) -> Result<()> {
    range_within(from_start, bytes, from.byte_len()).and(range_within(to_start, bytes, to.byte_len()))?;
    let mut bounce = vec![0; bytes.min(BOUNCE_BYTES)];
    chunks(bytes, BOUNCE_BYTES).try_for_each(|range| {
        from.copy_out(from_start + range.start, &mut bounce[..range.len()], Stores::Cached)?;
        to.copy_in(to_start + range.start, &bounce[..range.len()], Stores::to_fill(bytes))
    })
}

fn chunks(bytes: usize, chunk_bytes: usize) -> impl Iterator<Item = Range<usize>> {
    (0..bytes).step_by(chunk_bytes).map(move |start| start..bytes.min(start + chunk_bytes))
}

/// The range of `bytes` at `start`, if that lies within an array of `size` bytes.
pub fn range_within(start: usize, bytes: usize, size: usize) -> Result<Range<usize>> {
    check_range(start as u64, bytes as u64, size as u64).map(|()| start..start + bytes)
}

/// Fails unless `bytes` at `offset` lie within an array of `size` bytes.
pub(crate) fn check_range(offset: u64, bytes: u64, size: u64) -> Result<()> {
    match offset.checked_add(bytes) {
        Some(end) if end <= size => Ok(()),
        _ => Err(Error::Misuse(format!("{bytes} bytes at offset {offset} do not fit an array of {size} bytes"))),
    }
}
