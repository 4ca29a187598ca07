//! Host memory that the runtime may touch only in short visits, such as an array on Java's heap.

use crate::{Error, Result};

/// A visit can hold up the garbage collector, so it never waits for the device.
pub trait HostArray {
    fn byte_len(&self) -> usize;

    fn read(&self, visit: &mut dyn FnMut(&[u8])) -> Result<()>;

    fn write(&mut self, visit: &mut dyn FnMut(&mut [u8])) -> Result<()>;
}

impl HostArray for Vec<u8> {
    fn byte_len(&self) -> usize {
        self.len()
    }

    fn read(&self, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        visit(self);
        Ok(())
    }

    fn write(&mut self, visit: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        visit(self);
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
