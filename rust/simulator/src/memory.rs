//! Host memory that stands for device and pinned memory.

use std::alloc::{self, Layout};
use std::collections::HashMap;
use std::ptr::NonNull;

use cortado_runtime::{Address, PinnedMemory};
use parking_lot::Mutex;

/// Fresh memory holds this, so that a missing upload or clear shows up as a wrong answer.
const GARBAGE: u8 = 0xCD;

pub(crate) struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: an allocation only owns its memory; those who use the address answer for their accesses.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn new(bytes: usize, alignment: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), alignment).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        // SAFETY: the allocation is that long.
        unsafe { start.write_bytes(GARBAGE, bytes) };
        Some(Self { start, layout })
    }
}

impl PinnedMemory for Allocation {
    fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

/// The device memory of one executor.
#[derive(Default)]
pub(crate) struct Heap {
    allocations: Mutex<HashMap<Address, Allocation>>,
}

impl Heap {
    pub fn allocate(&self, bytes: u64) -> Option<Address> {
        let allocation = Allocation::new(usize::try_from(bytes).ok()?, 256)?;
        let address = allocation.start() as Address;
        self.allocations.lock().insert(address, allocation);
        Some(address)
    }

    pub fn free(&self, address: Address) {
        let allocation = self.allocations.lock().remove(&address);
        debug_assert!(allocation.is_some(), "{address:#x} is not allocated");
    }
}
