//! Device memory: the budget, and buffers that order their own use between streams.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cortado_plan::Survey;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::timeline::Timeline;
use crate::{Address, Error, Result};

/// One executor's allowance of device memory.
pub(crate) struct Memory {
    /// Never runs a kernel, so nothing queued on it waits for one.
    pub service: Arc<Timeline>,
    limit: u64,
    in_use: AtomicU64,
}

impl Memory {
    pub fn new(service: Arc<Timeline>, limit: u64) -> Arc<Self> {
        Arc::new(Self { service, limit, in_use: AtomicU64::new(0) })
    }

    pub fn in_use(&self) -> u64 {
        self.in_use.load(Ordering::Relaxed)
    }

    /// A buffer that `timeline`'s later operations may use.
    pub fn allocate(self: &Arc<Self>, timeline: &Timeline, bytes: u64) -> Result<Arc<Buffer>> {
        let exhausted = |in_use| Error::OutOfMemory { requested: bytes, in_use, limit: self.limit };
        let reserve = |in_use: u64| in_use.checked_add(bytes).filter(|&total| total <= self.limit);
        let in_use = self.in_use.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).map_err(exhausted)?;
        // Empty arrays get an address too, so that nothing downstream needs a special case.
        let address = timeline.queue.allocate(bytes.max(1)).and_then(|address| address.ok_or(exhausted(in_use)));
        let address = address.inspect_err(|_| self.release(bytes))?;
        Ok(Arc::new(Buffer {
            memory: self.clone(),
            address,
            bytes,
            freed: false,
            uses: Mutex::default(),
            survey: Mutex::default(),
        }))
    }

    fn release(&self, bytes: u64) {
        self.in_use.fetch_sub(bytes, Ordering::Relaxed);
    }
}

/// An array on the device. Work in flight holds a reference to it, so dropping the last one never has to wait.
pub struct Buffer {
    memory: Arc<Memory>,
    address: Address,
    bytes: u64,
    freed: bool,
    /// The last write and the reads since, one at most for each timeline.
    uses: Mutex<SmallVec<[Use; 2]>>,
    /// What is known of the contents, as indices, since they were last written.
    pub(crate) survey: Mutex<Option<Survey>>,
}

#[derive(Clone)]
struct Use {
    timeline: Arc<Timeline>,
    ticket: u64,
    access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Buffer {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether no work in flight uses the buffer.
    pub fn is_idle(&self) -> Result<bool> {
        self.wait_until_ready(Access::Write, Duration::ZERO)
    }

    pub(crate) fn address(&self) -> Address {
        self.address
    }

    /// Holds `timeline` until the earlier uses that conflict with `access` have run.
    pub(crate) fn order(&self, timeline: &Timeline, access: Access) -> Result<()> {
        self.prepare_for(access);
        self.conflicts(access, Some(timeline)).iter().try_for_each(|used| timeline.follow(&used.timeline, used.ticket))
    }

    /// As [`Buffer::order`], for the calling thread. Each conflicting use gets `patience`.
    pub(crate) fn wait_until_ready(&self, access: Access, patience: Duration) -> Result<bool> {
        for used in self.conflicts(access, None) {
            if !used.timeline.wait(used.ticket, patience)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn finish_conflicts(&self, access: Access) -> Result<()> {
        self.prepare_for(access);
        self.conflicts(access, None).iter().try_for_each(|used| used.timeline.finish(used.ticket))
    }

    /// Notes a use that was ordered with [`Buffer::order`].
    pub(crate) fn record(&self, timeline: &Arc<Timeline>, ticket: u64, access: Access) {
        let mut uses = self.uses.lock();
        let superseded = |used: &Use| used.access == Access::Read && Arc::ptr_eq(&used.timeline, timeline);
        uses.retain(|used| access == Access::Read && !superseded(used) && used.ticket > used.timeline.retired());
        uses.push(Use { timeline: timeline.clone(), ticket, access });
    }

    /// Frees a temporary in stream order, so that the stream's next allocation can have its memory.
    ///
    /// # Safety
    /// Only operations already on `timeline` use the buffer.
    pub(crate) unsafe fn free_on(mut self, timeline: &Timeline) {
        // SAFETY: the caller's promise; `freed` keeps `drop` from doing it again.
        unsafe { timeline.queue.free(self.address) };
        self.freed = true;
    }

    fn prepare_for(&self, access: Access) {
        if access == Access::Write {
            *self.survey.lock() = None;
        }
    }

    fn conflicts(&self, access: Access, except: Option<&Timeline>) -> SmallVec<[Use; 2]> {
        let elsewhere = |used: &Use| !except.is_some_and(|timeline| std::ptr::eq(timeline, &*used.timeline));
        let uses = self.uses.lock();
        uses.iter().filter(|used| access.max(used.access) == Access::Write && elsewhere(used)).cloned().collect()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if !self.freed {
            // SAFETY: every operation that used the buffer retained it until it had run.
            unsafe { self.memory.service.queue.free(self.address) };
        }
        self.memory.release(self.bytes);
    }
}
