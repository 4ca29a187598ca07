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
use crate::parallel_copy::{self, Stores};
use crate::staging::{RING_CHUNKS, Ring, SLOT_BYTES, Slot};
use crate::timeline::Timeline;
use crate::{Address, Buffer, Context, Direction, HostArray, Result};

/// Long enough for a small copy on a working device, short enough for a caller that must answer interrupts.
const SMALL_COPY_PATIENCE: Duration = Duration::from_millis(2);

/// Keeps device memory allocated.
type Owner = Arc<dyn Any + Send + Sync>;

/// Takes each chunk of a download, with the chunk's offset.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<()>;

impl Context {
    /// Replaces the start of `buffer` with all of `host`, after the work that uses the buffer.
    pub fn upload(&self, buffer: &Arc<Buffer>, host: &dyn HostArray) -> Result<()> {
        self.copy_to_device(buffer, 0..host.byte_len() as u64, host, 0)?;
        buffer.set_pending_writer(None);
        self.stats.bytes_to_device.fetch_add(host.byte_len() as u64, Ordering::Relaxed);
        Ok(())
    }

    /// Fills a range of `buffer` with the bytes of `host` from `start` on.
    pub(crate) fn copy_to_device(
        &self,
        buffer: &Arc<Buffer>,
        range: Range<u64>,
        host: &dyn HostArray,
        start: usize,
    ) -> Result<()> {
        let bytes = (range.end - range.start) as usize;
        check_range(range.start, bytes as u64, buffer.bytes())?;
        buffer.finish_conflicts(Access::Write)?;
        self.lanes.run(&self.device, |lane| {
            let ring = lane.ring_for(&*self.device, bytes)?;
            let pipe = Pipe::new(&lane.timeline, ring, buffer.clone(), buffer.address() + range.start, bytes);
            for index in 0..pipe.chunks() {
                if let Some(previous) = index.checked_sub(RING_CHUNKS) {
                    pipe.finish(previous)?;
                }
                // SAFETY: the copy that last used this part of the ring has run.
                let staged = unsafe { pinned_bytes(pipe.staged(index), pipe.range(index).len()) };
                // The device is half as fast on memory that a core still has in its cache.
                host.copy_out(start + pipe.range(index).start, staged, Stores::Streaming)?;
                pipe.queue(index, Direction::ToDevice)?;
            }
            Ok(())
        })
    }

    /// Fills `host` from the start of `buffer`, after the work that writes the buffer.
    pub fn download(&self, buffer: &Arc<Buffer>, host: &mut dyn HostArray) -> Result<()> {
        buffer.finish_conflicts(Access::Read)?;
        let (range, stores) = (0..host.byte_len() as u64, Stores::to_fill(host.byte_len()));
        self.download_range(buffer, range, &mut |at, chunk| host.copy_in(at, chunk, stores))
    }

    /// For a buffer whose writers have run. The sink's offsets are those in the buffer.
    pub(crate) fn download_range(&self, buffer: &Arc<Buffer>, range: Range<u64>, sink: Sink) -> Result<()> {
        let (start, bytes) = (range.start, range.end - range.start);
        check_range(start, bytes, buffer.bytes())?;
        let sink: Sink = &mut |at, chunk| sink(start as usize + at, chunk);
        // SAFETY: the range was checked.
        unsafe { self.copy_to_host(buffer.clone(), buffer.address() + start, bytes as usize, sink)? };
        self.stats.bytes_to_host.fetch_add(bytes, Ordering::Relaxed);
        Ok(())
    }

    /// As [`Context::download_range`], for the runtime's own use. It is not counted.
    pub(crate) fn read_into(&self, buffer: &Arc<Buffer>, offset: u64, into: &mut [u8]) -> Result<()> {
        let bytes = into.len();
        check_range(offset, bytes as u64, buffer.bytes())?;
        // SAFETY: the range was checked.
        unsafe { self.copy_to_host(buffer.clone(), buffer.address() + offset, bytes, &mut filling(into)) }
    }

    /// Downloads a small buffer that is ready. Returns false, with `host` untouched, if that cannot be done quickly.
    pub fn try_download(&self, buffer: &Arc<Buffer>, host: &mut dyn HostArray) -> Result<bool> {
        let bytes = host.byte_len();
        check_range(0, bytes as u64, buffer.bytes())?;
        if bytes > SLOT_BYTES || !buffer.is_ready(Access::Read)? {
            return Ok(false);
        }
        let Some(slot) = self.slots.take() else { return Ok(false) };
        let service = &self.memory.service;
        // SAFETY: the range was checked, and fits the slot.
        let ticket = unsafe { slot.fetch(service, buffer.clone(), buffer.address(), bytes)? };
        if !service.wait(ticket, SMALL_COPY_PATIENCE)? {
            return Ok(false);
        }
        // SAFETY: the copy has run, and nobody else has the slot.
        host.copy_in(0, unsafe { pinned_bytes(slot.address, bytes) }, Stores::Cached)?;
        self.stats.bytes_to_host.fetch_add(bytes as u64, Ordering::Relaxed);
        Ok(true)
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
    /// `owner` keeps that many bytes allocated at `from`.
    pub(crate) unsafe fn copy_to_host(&self, owner: Owner, from: Address, bytes: usize, sink: Sink) -> Result<()> {
        if let Some(slot) = self.slot_for(bytes)? {
            // SAFETY: the caller's promise. Once the copy has run, nobody else has the slot.
            unsafe {
                self.memory.service.finish(slot.fetch(&self.memory.service, owner, from, bytes)?)?;
                return sink(0, pinned_bytes(slot.address, bytes));
            }
        }
        self.lanes.run(&self.device, |lane| {
            let ring = lane.ring_for(&*self.device, bytes)?;
            let pipe = Pipe::new(&lane.timeline, ring, owner, from, bytes);
            (0..pipe.chunks().min(RING_CHUNKS)).try_for_each(|index| pipe.queue(index, Direction::ToHost))?;
            for index in 0..pipe.chunks() {
                pipe.finish(index)?;
                // SAFETY: the copy into this part of the ring has run, and the next is not yet queued.
                sink(pipe.range(index).start, unsafe { pinned_bytes(pipe.staged(index), pipe.range(index).len()) })?;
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
}

impl Slot {
    /// Queues a copy into the slot, and returns its ticket.
    ///
    /// # Safety
    /// `owner` keeps that many bytes allocated at `from`, and they fit the slot.
    pub(crate) unsafe fn fetch(
        self: &Arc<Self>,
        timeline: &Timeline,
        owner: Owner,
        from: Address,
        bytes: usize,
    ) -> Result<u64> {
        // SAFETY: both ends are retained until the copy has run.
        unsafe { timeline.queue.copy(Direction::ToHost, self.address, from, bytes as u64)? };
        timeline.seal(smallvec![owner, self.clone() as Owner], 1)
    }
}

pub(crate) fn filling(into: &mut [u8]) -> impl FnMut(usize, &[u8]) -> Result<()> {
    move |at, chunk| {
        parallel_copy::copy(&mut into[at..][..chunk.len()], chunk, Stores::Cached);
        Ok(())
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
