//! Page-locked memory that the application fills and reads itself.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{Address, Context, PinnedMemory, Result};

/// By start address, so that any slice of an allocation can be traced to it.
static LIVE: Mutex<BTreeMap<Address, Weak<PageLocked>>> = Mutex::new(BTreeMap::new());

/// It outlives the context that allocated it, and serves any other.
pub struct PageLocked {
    memory: Box<dyn PinnedMemory>,
    bytes: usize,
}

impl PageLocked {
    pub fn zeroed(context: &Context, bytes: usize) -> Result<Arc<Self>> {
        let memory = context.device.allocate_pinned(bytes.max(1))?;
        // SAFETY: the allocation is that long, and nobody else knows of it yet.
        unsafe { memory.start().write_bytes(0, bytes) };
        let allocation = Arc::new(Self { memory, bytes });
        LIVE.lock().insert(allocation.start() as Address, Arc::downgrade(&allocation));
        Ok(allocation)
    }

    pub fn start(&self) -> *mut u8 {
        self.memory.start()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The allocation that holds the whole range, if one does.
    pub fn containing(address: Address, bytes: u64) -> Option<Arc<Self>> {
        let allocation = LIVE.lock().range(..=address).next_back()?.1.upgrade()?;
        let end = allocation.start() as Address + allocation.bytes as u64;
        (address.checked_add(bytes)? <= end).then_some(allocation)
    }
}

impl Drop for PageLocked {
    fn drop(&mut self) {
        LIVE.lock().remove(&(self.start() as Address));
    }
}
