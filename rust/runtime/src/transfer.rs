//! Moves host arrays to and from buffers. Transfers have queues of their own, so they overlap every stream's kernels.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use smallvec::smallvec;

use crate::host::check_range;
use crate::memory::Access;
use crate::parallel_copy::{self, Stores};
use crate::staging::{Lane, Pinned, RING_CHUNKS, SLOT_BYTES, Slot};
use crate::timeline::Timeline;
use crate::{Buffer, Context, Direction, HostArray, Operation, Result};

/// Long enough for a small copy on a working device, short enough for a caller that must answer interrupts.
const SMALL_COPY_PATIENCE: Duration = Duration::from_millis(2);

/// Takes each chunk of a download, with the chunk's offset in the buffer.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<()>;

/// The bytes that a transfer moves.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub in_buffer: u64,
    pub in_host: usize,
    pub bytes: usize,
}

impl Span {
    pub fn all_of(host: &dyn HostArray) -> Span {
        Span { in_buffer: 0, in_host: 0, bytes: host.byte_len() }
    }

    fn of_buffer(self, buffer: &Buffer, host: &dyn HostArray) -> Result<Range<u64>> {
        check_range(self.in_host as u64, self.bytes as u64, host.byte_len() as u64)?;
        check_range(self.in_buffer, self.bytes as u64, buffer.bytes())?;
        Ok(self.in_buffer..self.in_buffer + self.bytes as u64)
    }
}

impl Context {
    /// Replaces the start of `buffer` with all of `host`, after the work that uses the buffer.
    pub fn upload(&self, buffer: &Arc<Buffer>, host: &dyn HostArray) -> Result<()> {
        self.upload_span(buffer, host, Span::all_of(host))
    }

    /// As [`Context::upload`]. It is for the caller to remember whether the rest of the buffer is valid.
    pub fn upload_span(&self, buffer: &Arc<Buffer>, host: &dyn HostArray, span: Span) -> Result<()> {
        self.copy_to_device(buffer, span.of_buffer(buffer, host)?, host, span.in_host)?;
        buffer.set_pending_writer(None);
        self.stats.bytes_to_device.fetch_add(span.bytes as u64, Ordering::Relaxed);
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
        buffer.finish_conflicts(Access::Write)?;
        self.on_lane(|lane| {
            let pipe = Pipe::new(self, lane, buffer, range)?;
            for index in 0..pipe.chunks() {
                index.checked_sub(RING_CHUNKS).map_or(Ok(()), |previous| pipe.finish(previous))?;
                let (offset, staged) = pipe.chunk(index);
                // SAFETY: the copy that last used this part of the ring has run.
                let into = unsafe { staged.contents(staged.bytes) };
                // The device is half as fast on memory that a core still has in its cache.
                host.copy_out(start + offset, into, Stores::Streaming)?;
                pipe.queue(index, Direction::ToDevice)?;
            }
            Ok(())
        })
    }

    /// Fills `host` from the start of `buffer`, after the work that writes the buffer.
    pub fn download(&self, buffer: &Arc<Buffer>, host: &mut dyn HostArray) -> Result<()> {
        let span = Span::all_of(host);
        self.download_span(buffer, host, span)
    }

    pub fn download_span(&self, buffer: &Arc<Buffer>, host: &mut dyn HostArray, span: Span) -> Result<()> {
        let (range, stores) = (span.of_buffer(buffer, host)?, Stores::to_fill(span.bytes));
        buffer.finish_conflicts(Access::Read)?;
        let start = range.start as usize;
        self.download_range(buffer, range, &mut |at, chunk| host.copy_in(span.in_host + (at - start), chunk, stores))
    }

    /// For a buffer whose writers have run.
    pub(crate) fn download_range(&self, buffer: &Arc<Buffer>, range: Range<u64>, sink: Sink) -> Result<()> {
        self.copy_to_host(None, buffer, range.clone(), sink)?;
        self.stats.bytes_to_host.fetch_add(range.end - range.start, Ordering::Relaxed);
        Ok(())
    }

    /// For the runtime's own use, so it is not counted. It comes after all that is queued on `after`, if that is given.
    pub(crate) fn read_into(
        &self,
        after: Option<&Timeline>,
        buffer: &Arc<Buffer>,
        offset: u64,
        into: &mut [u8],
    ) -> Result<()> {
        self.copy_to_host(after, buffer, offset..offset + into.len() as u64, &mut |at, chunk| {
            parallel_copy::copy(&mut into[at - offset as usize..][..chunk.len()], chunk, Stores::Cached);
            Ok(())
        })
    }

    /// Downloads a little of a ready buffer. Returns false, with `host` untouched, if that cannot be done quickly.
    pub fn try_download(&self, buffer: &Arc<Buffer>, host: &mut dyn HostArray, span: Span) -> Result<bool> {
        let (range, bytes, service) = (span.of_buffer(buffer, host)?, span.bytes, &self.memory.service);
        let is_quick = bytes <= SLOT_BYTES && buffer.is_ready(Access::Read)?;
        let Some(slot) = is_quick.then(|| self.slots.take()).flatten().map(Arc::new) else { return Ok(false) };
        if !service.wait(fetch(service, buffer, range, &slot)?, SMALL_COPY_PATIENCE)? {
            return Ok(false);
        }
        // SAFETY: the copy has run, and nobody else has the slot.
        host.copy_in(span.in_host, unsafe { slot.contents(bytes) }, Stores::Cached)?;
        self.stats.bytes_to_host.fetch_add(bytes as u64, Ordering::Relaxed);
        Ok(true)
    }

    /// Clears `buffer`, after the work that uses it.
    pub fn zero(&self, buffer: &Arc<Buffer>) -> Result<()> {
        buffer.finish_conflicts(Access::Write)?;
        self.on_lane(|lane| lane.timeline.zero(buffer))
    }

    fn copy_to_host(
        &self,
        after: Option<&Timeline>,
        buffer: &Arc<Buffer>,
        range: Range<u64>,
        sink: Sink,
    ) -> Result<()> {
        let (start, bytes) = (range.start as usize, (range.end - range.start) as usize);
        if bytes <= SLOT_BYTES
            && let Some(slot) = self.slots.take_or_grow(self)?.map(Arc::new)
        {
            let timeline = after.unwrap_or(&self.memory.service);
            timeline.finish(fetch(timeline, buffer, range, &slot)?)?;
            // SAFETY: the copy has run, and nobody else has the slot.
            return sink(start, unsafe { slot.contents(bytes) });
        }
        after.map_or(Ok(()), Timeline::drain)?;
        self.on_lane(|lane| {
            let pipe = Pipe::new(self, lane, buffer, range)?;
            (0..pipe.chunks().min(RING_CHUNKS)).try_for_each(|index| pipe.queue(index, Direction::ToHost))?;
            for index in 0..pipe.chunks() {
                pipe.finish(index)?;
                let (offset, staged) = pipe.chunk(index);
                // SAFETY: the copy into this part of the ring has run, and the next is not yet queued.
                sink(start + offset, unsafe { staged.contents(staged.bytes) })?;
                if index + RING_CHUNKS < pipe.chunks() {
                    pipe.queue(index + RING_CHUNKS, Direction::ToHost)?;
                }
            }
            Ok(())
        })
    }

    /// Runs `transfer` on a lane, and waits for what it queued there. Waiting for a lane is waiting for copies only.
    fn on_lane(&self, transfer: impl FnOnce(&Lane) -> Result<()>) -> Result<()> {
        let lane = self.lanes.take_or_wait(self)?;
        let finish = || lane.timeline.finish(lane.timeline.last_ticket());
        // If the last transfer's own wait failed, its copies may still be using the ring.
        finish()?;
        transfer(&lane).and(finish())
    }
}

/// Queues a copy into a slot, and returns its ticket.
fn fetch(timeline: &Timeline, buffer: &Arc<Buffer>, range: Range<u64>, slot: &Arc<Slot>) -> Result<u64> {
    let copy = slot.copy(Direction::ToHost, buffer, range)?;
    // SAFETY: both ends are retained until the copy has run.
    unsafe { timeline.issue(copy, smallvec![buffer.clone() as _, slot.clone() as _]) }
}

impl Pinned {
    /// The copy between the start of this memory and a range of a buffer, if the range fits both.
    pub fn copy(&self, direction: Direction, buffer: &Buffer, range: Range<u64>) -> Result<Operation> {
        let (resident, bytes) = (buffer.address() + range.start, range.end - range.start);
        check_range(range.start, bytes, buffer.bytes()).and(check_range(0, bytes, self.bytes as u64))?;
        let (to, from) =
            if direction == Direction::ToHost { (self.address, resident) } else { (resident, self.address) };
        Ok(Operation::Copy { direction, to, from, bytes })
    }
}

/// One transfer's chunks, which are queued in order on a lane that nothing else is using.
struct Pipe<'a> {
    timeline: &'a Timeline,
    ring: &'a Pinned,
    buffer: &'a Arc<Buffer>,
    start: u64,
    bytes: usize,
    chunk_bytes: usize,
    first_ticket: u64,
}

impl<'a> Pipe<'a> {
    fn new(
        context: &Context,
        lane: &'a Lane,
        buffer: &'a Arc<Buffer>,
        Range { start, end }: Range<u64>,
    ) -> Result<Self> {
        check_range(start, end - start, buffer.bytes())?;
        let (timeline, bytes) = (&*lane.timeline, (end - start) as usize);
        let ring = lane.ring_for(context, bytes)?;
        // Nothing overlaps the first and last chunks, so there should be many; each costs a rendezvous, so not too
        // many.
        let chunk_bytes = (bytes / 16).next_power_of_two().clamp(1 << 20, ring.bytes / RING_CHUNKS);
        Ok(Self { timeline, ring, buffer, start, bytes, chunk_bytes, first_ticket: timeline.last_ticket() + 1 })
    }

    fn chunks(&self) -> usize {
        self.bytes.div_ceil(self.chunk_bytes)
    }

    /// A chunk's offset in the transfer, and where it is staged. Small chunks go round the whole ring too, because the
    /// device is half as fast on memory that a core still has in its own cache.
    fn chunk(&self, index: usize) -> (usize, Pinned) {
        let offset = index * self.chunk_bytes;
        (offset, self.ring.part(offset % self.ring.bytes, self.chunk_bytes.min(self.bytes - offset)))
    }

    fn queue(&self, index: usize, direction: Direction) -> Result<()> {
        let (offset, staged) = self.chunk(index);
        let start = self.start + offset as u64;
        let copy = staged.copy(direction, self.buffer, start..start + staged.bytes as u64)?;
        // SAFETY: both ends are retained until the copy has run.
        unsafe { self.timeline.issue(copy, smallvec![self.buffer.clone() as _, Arc::new(staged) as _]).map(drop) }
    }

    fn finish(&self, index: usize) -> Result<()> {
        self.timeline.finish(self.first_ticket + index as u64)
    }
}
