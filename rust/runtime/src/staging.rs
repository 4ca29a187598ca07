//! The bounded pinned memory that host arrays pass through: slots for small copies, and lanes for large ones.

use std::sync::Arc;

use cortado_plan::MAX_TOTAL_BYTES;
use parking_lot::{Condvar, Mutex};

use crate::timeline::Timeline;
use crate::{Address, Device, PinnedMemory, Result};

pub(crate) const SLOT_BYTES: usize = 64 << 10;
const MAX_SLABS: usize = 4;

/// One chunk being filled, one being copied, and one so that neither side waits for the other's jitter.
pub(crate) const RING_CHUNKS: usize = 3;
/// Pinning costs 0.4 ms a MiB, so modest arrays get a modest ring.
const CHUNK_SIZES: [usize; 2] = [1 << 20, 16 << 20];
const MAX_LANES: usize = 4;

/// Slots ride along with the work on a stream, so nobody ever waits for one.
pub(crate) struct Slots {
    slot_bytes: usize,
    slots_per_slab: usize,
    max_slabs: usize,
    slabs: Mutex<Vec<Box<dyn PinnedMemory>>>,
    free: Mutex<Vec<Address>>,
}

impl Slots {
    /// Each has [`SLOT_BYTES`].
    pub fn for_copies() -> Arc<Slots> {
        Slots::new(SLOT_BYTES, 16, MAX_SLABS)
    }

    /// Each has room for a total. The work that streams may have in flight is what bounds them.
    pub fn for_totals() -> Arc<Slots> {
        Slots::new(MAX_TOTAL_BYTES as usize, 256, usize::MAX)
    }

    fn new(slot_bytes: usize, slots_per_slab: usize, max_slabs: usize) -> Arc<Slots> {
        Arc::new(Slots { slot_bytes, slots_per_slab, max_slabs, slabs: Mutex::default(), free: Mutex::default() })
    }

    pub fn take(self: &Arc<Self>) -> Option<Arc<Slot>> {
        let address = self.free.lock().pop()?;
        Some(Arc::new(Slot { pool: self.clone(), address }))
    }

    /// As [`Slots::take`], pinning more memory if that is needed and allowed.
    pub fn take_or_grow(self: &Arc<Self>, device: &dyn Device) -> Result<Option<Arc<Slot>>> {
        let mut slabs = self.slabs.lock();
        loop {
            let slot = self.take();
            if slot.is_some() || slabs.len() == self.max_slabs {
                return Ok(slot);
            }
            let slab = device.allocate_pinned(self.slots_per_slab * self.slot_bytes)?;
            let start = slab.start() as Address;
            slabs.push(slab);
            self.free.lock().extend((0..self.slots_per_slab).map(|index| start + (index * self.slot_bytes) as u64));
        }
    }
}

/// A piece of pinned memory.
pub(crate) struct Slot {
    pool: Arc<Slots>,
    pub address: Address,
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.pool.free.lock().push(self.address);
    }
}

/// A queue that runs no kernels, and a ring to copy through. One transfer has it at a time.
pub(crate) struct Lane {
    pub timeline: Arc<Timeline>,
    rings: [Option<Arc<Ring>>; CHUNK_SIZES.len()],
}

pub(crate) struct Ring {
    memory: Box<dyn PinnedMemory>,
    pub chunk_capacity: usize,
}

impl Ring {
    /// Where a transfer stages the chunk at `offset`. Small chunks go round the whole ring too, because the device is
    /// half as fast on memory that a core still has in its own cache.
    pub fn chunk(&self, offset: usize) -> Address {
        self.memory.start() as Address + (offset % (RING_CHUNKS * self.chunk_capacity)) as u64
    }
}

impl Lane {
    pub fn ring_for(&mut self, device: &dyn Device, transfer_bytes: usize) -> Result<Arc<Ring>> {
        let class = usize::from(transfer_bytes > CHUNK_SIZES[1]);
        if let Some(ring) = &self.rings[class] {
            return Ok(ring.clone());
        }
        let chunk_capacity = CHUNK_SIZES[class];
        let memory = device.allocate_pinned(RING_CHUNKS * chunk_capacity)?;
        Ok(self.rings[class].insert(Arc::new(Ring { memory, chunk_capacity })).clone())
    }
}

#[derive(Default)]
pub(crate) struct Lanes {
    state: Mutex<LanesState>,
    returned: Condvar,
}

#[derive(Default)]
struct LanesState {
    idle: Vec<Lane>,
    leased: usize,
}

impl Lanes {
    /// Runs `transfer` on a lane, and waits for what it queued there. Waiting for a lane is waiting for copies only.
    pub fn run(&self, device: &Arc<dyn Device>, transfer: impl FnOnce(&mut Lane) -> Result<()>) -> Result<()> {
        let mut state = self.state.lock();
        self.returned.wait_while(&mut state, |state| state.leased == MAX_LANES);
        state.leased += 1;
        let mut lease = Lease { lanes: self, lane: state.idle.pop() };
        drop(state);

        let mut lane = match lease.lane.take() {
            Some(lane) => lane,
            None => Lane { timeline: Timeline::new(device)?, rings: Default::default() },
        };
        let outcome = transfer(&mut lane);
        let drained = lane.timeline.finish(lane.timeline.last_ticket());
        lease.lane = drained.is_ok().then_some(lane);
        outcome.and(drained)
    }
}

struct Lease<'a> {
    lanes: &'a Lanes,
    lane: Option<Lane>,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut state = self.lanes.state.lock();
        state.leased -= 1;
        state.idle.extend(self.lane.take());
        self.lanes.returned.notify_one();
    }
}
