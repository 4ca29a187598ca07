//! The bounded pinned memory that host arrays pass through: slots for small copies, and lanes for large ones.

use std::slice;
use std::sync::Arc;

use cortado_plan::MAX_TOTAL_BYTES;
use once_cell::sync::OnceCell;

use crate::pool::{Lease, Pool};
use crate::timeline::Timeline;
use crate::{Address, Context, PinnedMemory, Result};

pub(crate) const SLOT_BYTES: usize = 64 << 10;
const MAX_SLABS: usize = 4;

/// One chunk being filled, one being copied, and one so that neither side waits for the other's jitter.
pub(crate) const RING_CHUNKS: usize = 3;
/// Pinning costs 0.4 ms a MiB, so modest arrays get a modest ring.
const CHUNK_SIZES: [usize; 2] = [1 << 20, 16 << 20];
const MAX_LANES: usize = 4;

/// A piece of pinned memory, with unspecified contents at first.
#[derive(Clone)]
pub(crate) struct Pinned {
    pub address: Address,
    pub bytes: usize,
    _slab: Arc<dyn PinnedMemory>,
}

impl Pinned {
    pub fn new(context: &Context, bytes: usize) -> Result<Pinned> {
        let slab: Arc<dyn PinnedMemory> = context.device.allocate_pinned(bytes)?.into();
        Ok(Pinned { address: slab.start() as Address, bytes, _slab: slab })
    }

    /// Pieces of one allocation.
    pub fn slab(context: &Context, count: usize, bytes: usize) -> Result<Vec<Pinned>> {
        let whole = Pinned::new(context, count * bytes)?;
        Ok((0..count).map(|index| whole.part(index * bytes, bytes)).collect())
    }

    pub fn part(&self, offset: usize, bytes: usize) -> Pinned {
        assert!(offset + bytes <= self.bytes);
        Pinned { address: self.address + offset as u64, bytes, ..self.clone() }
    }

    /// The first `bytes` of it.
    ///
    /// # Safety
    /// Neither the device nor another thread writes them while the slice lives, nor reads them while it is written.
    #[expect(clippy::mut_from_ref, reason = "who may use the memory is decided by the order of a queue")]
    pub unsafe fn contents(&self, bytes: usize) -> &mut [u8] {
        assert!(bytes <= self.bytes);
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.address as *mut u8, bytes) }
    }
}

/// Slots ride along with the work on a stream, so nobody ever waits for one.
pub(crate) type Slot = Lease<Pinned>;

pub(crate) fn slots_for_copies() -> Arc<Pool<Pinned>> {
    Pool::new(MAX_SLABS, |context| Pinned::slab(context, 16, SLOT_BYTES))
}

/// The work that streams may have in flight is what bounds these.
pub(crate) fn slots_for_totals() -> Arc<Pool<Pinned>> {
    Pool::new(usize::MAX, |context| Pinned::slab(context, 256, MAX_TOTAL_BYTES as usize))
}

/// A queue that runs no kernels, and rings to copy through. One transfer has it at a time.
pub(crate) struct Lane {
    pub timeline: Arc<Timeline>,
    rings: [OnceCell<Pinned>; CHUNK_SIZES.len()],
}

impl Lane {
    pub fn pool() -> Arc<Pool<Lane>> {
        Pool::new(MAX_LANES, |context| {
            Ok(vec![Lane { timeline: Timeline::new(&context.device)?, rings: Default::default() }])
        })
    }

    pub fn ring_for(&self, context: &Context, transfer_bytes: usize) -> Result<&Pinned> {
        let class = usize::from(transfer_bytes > CHUNK_SIZES[1]);
        self.rings[class].get_or_try_init(|| Pinned::new(context, RING_CHUNKS * CHUNK_SIZES[class]))
    }
}
