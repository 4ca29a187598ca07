//! Host memory that the runtime may touch only in short visits, such as an array on Java's heap.

use std::ops::Range;

use crate::parallel_copy::{self, Stores};
use crate::{Error, Result};

/// A sequence of bytes, which may lie in several pieces, as the rows of an array of arrays do.
///
/// Each visit is given a piece of the range and how far into the range that starts. It can hold up the garbage
/// collector, so it never waits for the device. Callers keep their ranges within [`HostArray::byte_len`].
pub trait HostArray {
    fn byte_len(&self) -> usize;
    /// A range that holds these rows of an array of arrays, or as many of them as it has.
    fn bytes_of_rows(&self, _rows: Range<u64>) -> Range<u64> {
        0..self.byte_len() as u64
    }
    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(usize, &[u8])) -> Result<()>;
    fn write(&mut self, range: Range<usize>, visit: &mut dyn FnMut(usize, &mut [u8])) -> Result<()>;
}

impl dyn HostArray + '_ {
    /// Fills `into` with the bytes from `start` on.
    pub(crate) fn copy_out(&self, start: usize, into: &mut [u8], stores: Stores) -> Result<()> {
        check_range(start as u64, into.len() as u64, self.byte_len() as u64)?;
        self.read(start..start + into.len(), &mut |at, piece| {
            parallel_copy::copy(&mut into[at..][..piece.len()], piece, stores)
        })
    }

    pub(crate) fn copy_in(&mut self, start: usize, from: &[u8], stores: Stores) -> Result<()> {
        check_range(start as u64, from.len() as u64, self.byte_len() as u64)?;
        self.write(start..start + from.len(), &mut |at, piece| {
            parallel_copy::copy(piece, &from[at..][..piece.len()], stores)
        })
    }
}

impl HostArray for Vec<u8> {
    fn byte_len(&self) -> usize {
        self.len()
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(usize, &[u8])) -> Result<()> {
        visit(0, &self[range]);
        Ok(())
    }

    fn write(&mut self, range: Range<usize>, visit: &mut dyn FnMut(usize, &mut [u8])) -> Result<()> {
        visit(0, &mut self[range]);
        Ok(())
    }
}

/// Fails unless `bytes` at `offset` lie within an array of `size` bytes.
pub(crate) fn check_range(offset: u64, bytes: u64, size: u64) -> Result<()> {
    match offset.checked_add(bytes) {
        Some(end) if end <= size => Ok(()),
        _ => Err(Error::Misuse(format!("{bytes} bytes at offset {offset} do not fit an array of {size} bytes"))),
    }
}
