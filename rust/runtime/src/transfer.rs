//! Moves host arrays to and from buffers. Transfers have queues of their own, so they overlap every stream's kernels.

use std::any::Any;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use smallvec::smallvec;

use crate::host::check_range;
use crate::memory::Access;
use crate::parallel_copy::Stores;
use crate::staging::{RING_CHUNKS, Ring, SLOT_BYTES, Slot};
use crate::timeline::Timeline;
use crate::{Address, Buffer, Context, Direction, HostArray, Result, parallel_copy};

/// Long enough for a small copy on a working device, short enough for a caller that must answer interrupts.
const SMALL_COPY_PATIENCE: Duration = Duration::from_millis(2);

/// Keeps device memory allocated.
type Owner = Arc<dyn Any + Send + Sync>;

impl Context {
    /// Copies all of `host` into `buffer` at `offset`, after the work that uses the buffer.
    pub fn upload(&self, buffer: &Arc<Buffer>, offset: u64, host: &dyn HostArray) -> Result<()> {
        self.copy_to_device(buffer, offset, host)?;
        self.stats.bytes_to_device.fetch_add(host.byte_len() as u64, Ordering::Relaxed);
        Ok(())
    }

    pub(crate) fn copy_to_device(&self, buffer: &Arc<Buffer>, offset: u64, host: &dyn HostArray) -> Result<()> {
        check_range(offset, host.byte_len() as u64, buffer.bytes())?;
        buffer.finish_conflicts(Access::Write)?;
        self.lanes.run(&self.device, |lane| {
            let ring = lane.ring_for(&*self.device, host.byte_len())?;
            let pipe = Pipe::new(&lane.timeline, ring, buffer.clone(), buffer.address() + offset, host.byte_len());
            for index in 0..pipe.chunks() {
                if let Some(previous_tenant) = index.checked_sub(RING_CHUNKS) {
                    pipe.finish(previous_tenant)?;
                }
                // SAFETY: the copy that last used this part of the ring has run.
                let staged = unsafe { pinned_bytes(pipe.staged(index), pipe.range(index).len()) };
                // The device is half as fast on memory that a core still has in its cache.
                host.read(&mut |bytes| parallel_copy::copy(staged, &bytes[pipe.range(index)], Stores::Streaming))?;
                pipe.queue(index, Direction::ToDevice)?;
            }
            Ok(())
        })
    }

    /// Fills `host` from `buffer` at `offset`, after the work that writes the buffer.
    pub fn download(&self, buffer: &Arc<Buffer>, offset: u64, host: &mut dyn HostArray) -> Result<()> {
        check_range(offset, host.byte_len() as u64, buffer.bytes())?;
        buffer.finish_conflicts(Access::Read)?;
        // SAFETY: the range was checked, and nothing in flight writes it.
        unsafe { self.copy_to_host(buffer.clone(), buffer.address() + offset, host)? };
        self.stats.bytes_to_host.fetch_add(host.byte_len() as u64, Ordering::Relaxed);
        Ok(())
    }

    /// Downloads a small buffer that is ready. Returns false, with `host` untouched, if that cannot be done quickly.
    pub fn try_download(&self, buffer: &Arc<Buffer>, host: &mut dyn HostArray) -> Result<bool> {
        check_range(0, host.byte_len() as u64, buffer.bytes())?;
        if host.byte_len() > SLOT_BYTES || !buffer.wait_until_ready(Access::Read, Duration::ZERO)? {
            return Ok(false);
        }
        let Some(slot) = self.slots.take() else { return Ok(false) };
        let (service, patience) = (&self.memory.service, Some(SMALL_COPY_PATIENCE));
        // SAFETY: the range was checked.
        let done = unsafe { self.read_through(slot, service, buffer.clone(), buffer.address(), host, patience)? };
        self.stats.bytes_to_host.fetch_add(if done { host.byte_len() as u64 } else { 0 }, Ordering::Relaxed);
        Ok(done)
    }

    /// Clears `buffer`, after the work that uses it.
    pub fn zero(&self, buffer: &Arc<Buffer>) -> Result<()> {
        buffer.finish_conflicts(Access::Write)?;
        self.lanes.run(&self.device, |lane| {
            // SAFETY: the buffer is retained until the operation has run.
            unsafe { lane.timeline.queue.zero(buffer.address(), buffer.bytes())? };
            lane.timeline.seal(smallvec![buffer.clone() as Owner], 1).map(drop)
        })
    }

    /// # Safety
    /// `owner` keeps as many bytes as `host` has allocated at `from`.
    pub(crate) unsafe fn copy_to_host(&self, owner: Owner, from: Address, host: &mut dyn HostArray) -> Result<()> {
        if let Some(slot) = self.slot_for(host.byte_len())? {
            // SAFETY: the caller's promise.
            return unsafe { self.read_through(slot, &self.memory.service, owner, from, host, None) }.map(drop);
        }
        self.lanes.run(&self.device, |lane| {
            let ring = lane.ring_for(&*self.device, host.byte_len())?;
            let pipe = Pipe::new(&lane.timeline, ring, owner, from, host.byte_len());
            let stores = Stores::to_fill(host.byte_len());
            (0..pipe.chunks().min(RING_CHUNKS)).try_for_each(|index| pipe.queue(index, Direction::ToHost))?;
            for index in 0..pipe.chunks() {
                pipe.finish(index)?;
                // SAFETY: the copy into this part of the ring has run, and the next is not yet queued.
                let staged = unsafe { pinned_bytes(pipe.staged(index), pipe.range(index).len()) };
                host.write(&mut |bytes| parallel_copy::copy(&mut bytes[pipe.range(index)], staged, stores))?;
                if index + RING_CHUNKS < pipe.chunks() {
                    pipe.queue(index + RING_CHUNKS, Direction::ToHost)?;
                }
            }
            Ok(())
        })
    }

    /// A slot for a copy of `bytes`, if they fit one and one can be had.
    pub(crate) fn slot_for(&self, bytes: usize) -> Result<Option<Arc<Slot>>> {
        if bytes > SLOT_BYTES { Ok(None) } else { self.slots.take_or_grow(&*self.device) }
    }

    /// Fills `host` in `timeline`'s order, unless that takes longer than `patience`.
    ///
    /// # Safety
    /// `owner` keeps as many bytes as `host` has allocated at `from`, and they fit a slot.
    pub(crate) unsafe fn read_through(
        &self,
        slot: Arc<Slot>,
        timeline: &Timeline,
        owner: Owner,
        from: Address,
        host: &mut dyn HostArray,
        patience: Option<Duration>,
    ) -> Result<bool> {
        // SAFETY: both ends are retained until the copy has run.
        unsafe { timeline.queue.copy(Direction::ToHost, slot.address, from, host.byte_len() as u64)? };
        let ticket = timeline.seal(smallvec![owner, slot.clone() as Owner], 1)?;
        match patience {
            Some(patience) if !timeline.wait(ticket, patience)? => return Ok(false),
            _ => timeline.finish(ticket)?,
        }
        // SAFETY: the copy has run, and nobody else has the slot.
        let staged = unsafe { pinned_bytes(slot.address, host.byte_len()) };
        host.write(&mut |bytes| bytes.copy_from_slice(staged))?;
        Ok(true)
    }
}

/// # Safety
/// The range is pinned memory that neither the device nor another thread uses while the slice lives.
pub(crate) unsafe fn pinned_bytes<'a>(address: Address, bytes: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(address as *mut u8, bytes) }
}

/// One transfer's chunks, which are queued in order on a lane that nothing else is using.
struct Pipe<'a> {
    timeline: &'a Timeline,
    ring: Arc<Ring>,
    owner: Owner,
    device_address: Address,
    bytes: usize,
    chunk_bytes: usize,
    first_ticket: u64,
}

impl<'a> Pipe<'a> {
    fn new(timeline: &'a Timeline, ring: Arc<Ring>, owner: Owner, device_address: Address, bytes: usize) -> Self {
        // Nothing overlaps the first and last chunks, so there should be many; each costs a rendezvous, so not too many.
        let chunk_bytes = (bytes / 16).next_power_of_two().clamp(1 << 20, ring.chunk_capacity);
        Self { timeline, ring, owner, device_address, bytes, chunk_bytes, first_ticket: timeline.last_ticket() + 1 }
    }

    fn chunks(&self) -> usize {
        self.bytes.div_ceil(self.chunk_bytes)
    }

    fn range(&self, index: usize) -> Range<usize> {
        index * self.chunk_bytes..self.bytes.min((index + 1) * self.chunk_bytes)
    }

    fn staged(&self, index: usize) -> Address {
        self.ring.chunk(index * self.chunk_bytes)
    }

    fn queue(&self, index: usize, direction: Direction) -> Result<()> {
        let range = self.range(index);
        let (staged, resident) = (self.staged(index), self.device_address + range.start as u64);
        let (to, from) = if direction == Direction::ToHost { (staged, resident) } else { (resident, staged) };
        // SAFETY: the chunk lies within both the ring and the owner's memory, and both are retained until it has run.
        unsafe { self.timeline.queue.copy(direction, to, from, range.len() as u64)? };
        self.timeline.seal(smallvec![self.owner.clone(), self.ring.clone() as Owner], 1).map(drop)
    }

    fn finish(&self, index: usize) -> Result<()> {
        self.timeline.finish(self.first_ticket + index as u64)
    }
}
