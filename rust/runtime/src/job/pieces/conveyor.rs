//! Keeps both directions of the link busy from one thread.
//!
//! Each direction has a queue and a ring of pinned chunks. The thread fills chunks on their way up and empties those
//! that have come down by turns, and waits only if it can do neither. It never waits for an upload to arrive: the stream
//! does.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use once_cell::sync::OnceCell;
use smallvec::smallvec;

use super::homes::{Home, Homes};
use crate::job::Caller;
use crate::pool::{Lease, Pool};
use crate::profile::Profile;
use crate::staging::Pinned;
use crate::timeline::Timeline;
use crate::{Activity, Buffer, Changed, Context, Direction, HostArray, Result, Stores, Stream};

/// Pinning costs 0.4 ms a MiB, so small pieces get small rings.
const CHUNK_SIZES: [usize; 2] = [512 << 10, 8 << 20];
/// A ring outlasts the host code between two pieces, and is more than the cores' own caches hold.
const RING_CHUNKS: usize = 5;
/// How long to wait for one direction before looking at the other.
const GLANCE: Duration = Duration::from_micros(20);

/// What an executor keeps between jobs.
pub(crate) struct Belts {
    up: Arc<Timeline>,
    down: Arc<Timeline>,
    rings: [OnceCell<[Pinned; 2]>; CHUNK_SIZES.len()],
}

impl Belts {
    /// A stream runs one job at a time, which bounds these.
    pub fn pool() -> Arc<Pool<Belts>> {
        Pool::new(usize::MAX, |context| {
            let (up, down) = (Timeline::new(&context.device)?, Timeline::new(&context.device)?);
            Ok(vec![Belts { up, down, rings: Default::default() }])
        })
    }

    /// After a failure, copies may still be using the rings.
    fn finish(&self) -> Result<()> {
        self.up.drain().and(self.down.drain())
    }
}

struct Ring {
    memory: Pinned,
    slot_bytes: usize,
    used: usize,
}

impl Ring {
    fn slots(&self) -> usize {
        self.memory.bytes / self.slot_bytes
    }

    fn next(&mut self) -> Pinned {
        self.used += 1;
        self.memory.part(self.used % self.slots() * self.slot_bytes, self.slot_bytes)
    }
}

/// Some bytes of a heap array, and the window that has them.
#[derive(Clone)]
pub(super) struct Parcel {
    pub home: Home,
    pub range: Range<u64>,
    pub buffer: Arc<Buffer>,
    /// The byte of the array that the buffer's first stands for.
    pub start: u64,
    /// On the way down, a bit for each element of the buffer, unless all of them go.
    pub mask: Option<Arc<Buffer>>,
}

impl Parcel {
    fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn in_buffer(&self) -> Range<u64> {
        self.range.start - self.start..self.range.end - self.start
    }

    fn elements(&self) -> Range<u64> {
        let (Range { start, end }, width) = (self.in_buffer(), self.home.element_bytes as u64);
        start / width..end / width
    }

    fn chunks(&self, bytes: usize) -> impl Iterator<Item = Parcel> {
        let chunk = move |start: u64| Parcel { range: start..self.range.end.min(start + bytes as u64), ..self.clone() };
        self.range.clone().step_by(bytes).map(chunk)
    }
}

/// What the copies need of their job.
pub(super) struct Porter<'a, 'h> {
    pub homes: &'a mut Homes,
    pub profile: &'a mut Option<Box<Profile>>,
    pub caller: &'a Caller<'h>,
}

pub(super) struct Conveyor {
    stream: Arc<Stream>,
    belts: Lease<Belts>,
    chunk_bytes: usize,
    up: Ring,
    /// The tickets of the chunks that are still in that ring.
    rising: VecDeque<u64>,
    down: Ring,
    /// The chunks that have a place in that ring, with their tickets.
    falling: VecDeque<(Parcel, Pinned, u64)>,
    /// The rest, each with the stream's ticket that it waits for.
    waiting: VecDeque<(Parcel, u64)>,
    /// How many chunks have come down and been stored.
    delivered: u64,
}

impl Conveyor {
    pub fn new(stream: Arc<Stream>, piece_bytes: u64) -> Result<Conveyor> {
        let context: &Context = &stream.context;
        let belts = context.belts.take_or_grow(context)?.expect("the pool has no limit");
        belts.finish()?;
        let class = usize::from(piece_bytes > (RING_CHUNKS * CHUNK_SIZES[0]) as u64);
        let chunk_bytes = CHUNK_SIZES[class];
        // On the way down, a chunk is followed by its bits.
        let slots = [chunk_bytes, chunk_bytes + chunk_bytes / 8 + 4096];
        let pin = |slot_bytes| Pinned::new(context, RING_CHUNKS * slot_bytes);
        let memory = belts.rings[class].get_or_try_init(|| Ok::<_, crate::Error>([pin(slots[0])?, pin(slots[1])?]))?;
        let [up, down] = [0, 1].map(|at| Ring { memory: memory[at].clone(), slot_bytes: slots[at], used: 0 });
        let (rising, falling, waiting) = Default::default();
        Ok(Conveyor { stream, belts, chunk_bytes, up, rising, down, falling, waiting, delivered: 0 })
    }

    /// A buffer that both uploads and the stream's later operations may use.
    pub fn allocate(&mut self, bytes: u64) -> Result<Arc<Buffer>> {
        self.belts.up.poll()?;
        let buffer = self.stream.context.memory.allocate(&self.belts.up, bytes)?;
        let ticket = self.belts.up.seal(smallvec![buffer.clone() as _], 1)?;
        self.stream.timeline.follow(&self.belts.up, ticket).map(|()| buffer)
    }

    /// The stream's later operations see it. No operation so far uses these bytes of the buffer.
    pub fn send(&mut self, parcel: &Parcel, porter: &mut Porter) -> Result<()> {
        let (up, direction) = (self.belts.up.clone(), Direction::ToDevice);
        for chunk in parcel.chunks(self.chunk_bytes) {
            self.await_writes(chunk.home.index, &chunk.range, porter)?;
            if self.rising.len() == self.up.slots() {
                while !self.falling.is_empty() && !up.wait(self.rising[0], Duration::ZERO)? {
                    self.deliver(GLANCE, porter)?;
                }
                up.finish(self.rising[0])?;
                self.rising.pop_front();
            }
            let (slot, bytes) = (self.up.next(), chunk.bytes());
            // SAFETY: the copy that last used the slot has run.
            let into = unsafe { slot.contents(bytes as usize) };
            // The device is half as fast on memory that a core still has in its cache.
            let source = porter.homes.source(chunk.home.index, porter.caller);
            source.copy_out(chunk.range.start as usize, into, Stores::Streaming)?;
            drop(source);
            let copy = slot.copy(direction, &chunk.buffer, chunk.in_buffer())?;
            // SAFETY: both ends are retained until the copy has run.
            let issue = || unsafe { up.issue(copy, smallvec![chunk.buffer as _, Arc::new(slot) as _]) };
            self.rising.push_back(Profile::time(
                porter.profile,
                &up.queue,
                || Activity::copy(direction, bytes),
                issue,
            )?);
            self.stream.context.stats.bytes_to_device.fetch_add(bytes, Ordering::Relaxed);
            self.deliver(Duration::ZERO, porter)?;
        }
        self.stream.timeline.follow(&up, up.last_ticket())
    }

    /// Has it brought home once the stream has reached a ticket.
    pub fn fetch(&mut self, parcel: &Parcel, ticket: u64, porter: &mut Porter) -> Result<()> {
        self.waiting.extend(parcel.chunks(self.chunk_bytes).map(|chunk| (chunk, ticket)));
        self.fill_ring(porter)
    }

    /// A number for all that has been fetched so far.
    pub fn position(&self) -> u64 {
        self.delivered + (self.falling.len() + self.waiting.len()) as u64
    }

    pub fn deliver_up_to(&mut self, position: u64, porter: &mut Porter) -> Result<()> {
        while self.delivered < position {
            self.fill_ring(porter)?;
            self.deliver(Duration::from_secs(1), porter)?;
        }
        Ok(())
    }

    /// Waits until nothing is on its way to a range of a heap array.
    pub fn await_writes(&mut self, index: usize, range: &Range<u64>, porter: &mut Porter) -> Result<()> {
        let due = self.falling.iter().map(|it| &it.0).chain(self.waiting.iter().map(|it| &it.0));
        let meets = |it: &Parcel| it.home.index == index && it.range.start < range.end && range.start < it.range.end;
        let last = (self.delivered + 1..).zip(due).filter(|it| meets(it.1)).last();
        last.map(|it| it.0).map_or(Ok(()), |position| self.deliver_up_to(position, porter))
    }

    /// Waits for every copy, and lets go of their buffers.
    pub fn settle(&mut self, porter: &mut Porter) -> Result<()> {
        self.deliver_up_to(self.position(), porter)?;
        self.belts.up.finish(self.belts.up.last_ticket())
    }

    fn fill_ring(&mut self, porter: &mut Porter) -> Result<()> {
        let (down, direction) = (&self.belts.down, Direction::ToHost);
        while self.falling.len() < self.down.slots()
            && let Some((chunk, after)) = self.waiting.pop_front()
        {
            down.follow(&self.stream.timeline, after)?;
            let (slot, elements) = (self.down.next(), chunk.elements());
            let retained = |buffer: &Arc<Buffer>| smallvec![buffer.clone() as _, Arc::new(slot.clone()) as _];
            if let Some(mask) = &chunk.mask {
                let copy = self.bits(&slot).copy(direction, mask, elements.start / 8..elements.end.div_ceil(8))?;
                // SAFETY: both ends are retained until the copy has run.
                unsafe { down.issue(copy, retained(mask))? };
            }
            let copy = slot.copy(direction, &chunk.buffer, chunk.in_buffer())?;
            // SAFETY: as above.
            let issue = || unsafe { down.issue(copy, retained(&chunk.buffer)) };
            let ticket =
                Profile::time(porter.profile, &down.queue, || Activity::copy(direction, chunk.bytes()), issue)?;
            self.falling.push_back((chunk, slot, ticket));
        }
        Ok(())
    }

    fn bits(&self, slot: &Pinned) -> Pinned {
        slot.part(self.chunk_bytes, slot.bytes - self.chunk_bytes)
    }

    /// Stores the next chunk, if there is one and it comes down within `patience`.
    fn deliver(&mut self, patience: Duration, porter: &mut Porter) -> Result<()> {
        let Some((chunk, slot, ticket)) = self.falling.front() else { return Ok(()) };
        if !self.belts.down.wait(*ticket, patience)? {
            return Ok(());
        }
        self.stream.context.check_wanted()?;
        let (mask, home) = (self.bits(slot), chunk.home);
        // SAFETY: the copies into the slot have run, and the next is not yet queued.
        let (now, bits) = unsafe { (slot.contents(chunk.bytes() as usize), mask.contents(mask.bytes)) };
        let changed =
            Changed { bits, first_bit: chunk.elements().start as usize % 8, element_bytes: home.element_bytes };
        let changed = chunk.mask.as_ref().map(|_| changed);
        porter.homes.store(home, chunk.range.start as usize, now, changed, porter.caller)?;
        self.stream.context.stats.bytes_to_host.fetch_add(chunk.bytes(), Ordering::Relaxed);
        self.falling.pop_front();
        self.delivered += 1;
        self.fill_ring(porter)
    }
}

impl Drop for Conveyor {
    fn drop(&mut self) {
        // The queues retain windows until this has retired them. A lost device has nothing left to wait for.
        let _lost = self.belts.finish();
    }
}
