//! Device memory: the budget, and buffers that order their own use between streams.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cortado_plan::{Survey, VECTOR_BYTES};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use crate::faults::PendingFault;
use crate::host::check_range;
use crate::staging::Pinned;
use crate::timeline::Timeline;
use crate::{Address, Error, Result};

/// Device memory, up to a limit.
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

    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub fn in_use(&self) -> u64 {
        self.in_use.load(Ordering::Relaxed)
    }

    /// Whether half the memory would still be free after allocating `bytes`.
    pub fn has_room_to_spare(&self, bytes: u64) -> bool {
        self.in_use().saturating_add(bytes) <= self.limit / 2
    }

    /// A buffer that `timeline`'s later operations may use.
    pub fn allocate(self: &Arc<Self>, timeline: &Timeline, bytes: u64) -> Result<Arc<Buffer>> {
        let exhausted = |in_use| Error::OutOfMemory { requested: bytes, in_use, limit: self.limit };
        let reserve = |in_use: u64| in_use.checked_add(bytes).filter(|&total| total <= self.limit);
        let in_use = self.in_use.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).map_err(exhausted)?;
        // Empty arrays get an address too, so that nothing downstream needs a special case.
        let address = timeline.queue.allocate(bytes.max(1)).and_then(|address| address.ok_or(exhausted(in_use)));
        let address = address.inspect_err(|_| self.release(bytes))?;
        Ok(Buffer::new(Storage::Device { memory: self.clone(), freed: false }, address, bytes))
    }

    fn release(&self, bytes: u64) {
        self.in_use.fetch_sub(bytes, Ordering::Relaxed);
    }
}

/// An array on the device. Work in flight holds a reference to it, so dropping the last one never has to wait.
pub struct Buffer {
    storage: Storage,
    address: Address,
    bytes: u64,
    state: Mutex<State>,
}

enum Storage {
    Device {
        memory: Arc<Memory>,
        freed: bool,
    },
    /// For an array that the device has no room for. Kernels reach it over the link.
    Host {
        _pinned: Pinned,
    },
    /// A range of another buffer, whose uses and failures it shares.
    Part(Arc<Buffer>),
}

#[derive(Default)]
struct State {
    /// The last write and the reads since, one at most for each timeline.
    uses: SmallVec<[Use; 2]>,
    /// Of the job that last wrote the buffer, if that could fail.
    pending_writer: Option<Arc<PendingFault>>,
    /// What is known of the contents, as indices, since they were last written.
    survey: Option<Survey>,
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
    fn new(storage: Storage, address: Address, bytes: u64) -> Arc<Buffer> {
        Arc::new(Buffer { storage, address, bytes, state: Mutex::default() })
    }

    pub(crate) fn on_host(pinned: Pinned, bytes: u64) -> Arc<Buffer> {
        let address = pinned.address;
        Buffer::new(Storage::Host { _pinned: pinned }, address, bytes)
    }

    /// Some of its bytes as an array of their own, which may start anywhere.
    pub fn part(self: &Arc<Self>, Range { start, end }: Range<u64>) -> Result<Arc<Buffer>> {
        check_range(start, end.wrapping_sub(start), self.bytes)?;
        Ok(Buffer::new(Storage::Part(self.clone()), self.address + start, end - start))
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.storage, Storage::Host { .. })
    }

    /// What it takes of the device's memory.
    pub(crate) fn device_bytes(&self) -> u64 {
        if self.is_on_host() { 0 } else { self.bytes }
    }

    pub(crate) fn is_part(&self) -> bool {
        matches!(self.storage, Storage::Part(_))
    }

    /// Whether kernels can use it where it is.
    pub(crate) fn is_aligned(&self) -> bool {
        self.address.is_multiple_of(VECTOR_BYTES)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        if let Storage::Part(whole) = &self.storage { whole.state() } else { self.state.lock() }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether no work in flight uses the buffer.
    pub fn is_idle(&self) -> Result<bool> {
        self.is_ready(Access::Write)
    }

    pub(crate) fn address(&self) -> Address {
        self.address
    }

    pub(crate) fn pending_writer(&self) -> Option<Arc<PendingFault>> {
        self.state().pending_writer.clone()
    }

    pub(crate) fn set_pending_writer(&self, writer: Option<Arc<PendingFault>>) {
        self.state().pending_writer = writer;
    }

    pub(crate) fn survey(&self) -> Option<Survey> {
        self.state().survey.clone()
    }

    pub(crate) fn set_survey(&self, survey: Survey) {
        self.state().survey = Some(survey);
    }

    /// Holds `timeline` until the earlier uses that conflict with `access` have run.
    pub(crate) fn order(&self, timeline: &Timeline, access: Access) -> Result<()> {
        self.begin(access, Some(timeline)).iter().try_for_each(|used| timeline.follow(&used.timeline, used.ticket))
    }

    /// As [`Buffer::order`], for the calling thread.
    pub(crate) fn finish_conflicts(&self, access: Access) -> Result<()> {
        self.begin(access, None).iter().try_for_each(|used| used.timeline.finish(used.ticket))
    }

    /// Whether those uses have run already.
    pub(crate) fn is_ready(&self, access: Access) -> Result<bool> {
        let conflicts = self.state().conflicts(access, None);
        conflicts.iter().try_fold(true, |all, used| Ok(all && used.timeline.wait(used.ticket, Duration::ZERO)?))
    }

    /// Notes a use that was ordered with [`Buffer::order`].
    pub(crate) fn record(&self, timeline: &Arc<Timeline>, ticket: u64, access: Access) {
        let uses = &mut self.state().uses;
        let is_superseded = |used: &Use| access == Access::Write || used.ticket <= used.timeline.retired();
        let is_same = |used: &Use| used.access == access && Arc::ptr_eq(&used.timeline, timeline);
        uses.retain(|used| is_same(used) || !is_superseded(used));
        match uses.iter_mut().find(|used| is_same(used)) {
            Some(used) => used.ticket = ticket,
            None => uses.push(Use { timeline: timeline.clone(), ticket, access }),
        }
    }

    /// Frees a temporary in stream order, so that the stream's next allocation can have its memory. Gives it back if it
    /// cannot be freed so.
    ///
    /// # Safety
    /// Unless something else refers to the buffer, only operations already on `timeline` use it.
    pub(crate) unsafe fn free_on(mut self: Arc<Self>, timeline: &Timeline) -> Option<Arc<Buffer>> {
        let Some(Buffer { storage: Storage::Device { freed, .. }, address, .. }) = Arc::get_mut(&mut self) else {
            return Some(self);
        };
        // SAFETY: the caller's promise; `freed` keeps `drop` from doing it again.
        unsafe { timeline.queue.free(*address) };
        *freed = true;
        None
    }

    /// Gives the uses that a new one must come after.
    fn begin(&self, access: Access, timeline: Option<&Timeline>) -> SmallVec<[Use; 2]> {
        let mut state = self.state();
        if access == Access::Write {
            state.survey = None;
        }
        state.conflicts(access, timeline)
    }
}

impl State {
    fn conflicts(&self, access: Access, except: Option<&Timeline>) -> SmallVec<[Use; 2]> {
        let elsewhere = |used: &Use| !except.is_some_and(|timeline| std::ptr::eq(timeline, &*used.timeline));
        self.uses.iter().filter(|used| access.max(used.access) == Access::Write && elsewhere(used)).cloned().collect()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Storage::Device { memory, freed } = &self.storage else { return };
        if !freed {
            // SAFETY: every operation that used the buffer retained it until it had run.
            unsafe { memory.service.queue.free(self.address) };
        }
        memory.release(self.bytes);
    }
}
