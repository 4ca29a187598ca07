//! Stream-ordered allocation for a card whose driver has no memory pools, such as a fractional cloud GPU.
//!
//! Blocks come from `cuMemAlloc`. `cuMemFree` is not ordered in a stream and may wait for every running kernel, so a
//! freed block is cached instead, with an event that marks its last use. The stream that freed it can have it again at
//! once, since its later operations come after that use. Any other stream can have it once the event is reached.
//!
//! Blocks are never split, so each can go back to the driver by itself and the cache does not fragment the card's
//! memory. They all go back when the card is full, or when a new block would take the executor more than
//! [`SPARE_BYTES`] past the most that it has had in use at once. That is what keeps it near its memory limit, and only
//! then does an allocation wait for the device.

use std::collections::BTreeMap;
use std::mem;

use cortado_runtime::{Address, Error, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Stream;
use crate::captures::excluding_captures;
use crate::card::PrimaryContext;
use crate::driver::status;
use crate::driver::types::{CU_EVENT_DISABLE_TIMING, CU_EVENT_RECORD_DEFAULT};
use crate::event::CudaEvent;

const SPARE_BYTES: u64 = 64 << 20;
/// A cached block serves a request that it exceeds by at most one part in this many.
const WASTE_SHARE: u64 = 8;
/// `cuMemAlloc` aligns to this, so a smaller step between sizes would save nothing.
const ALIGNMENT: u64 = 256;

pub(super) struct BlockCache {
    context: PrimaryContext,
    blocks: Mutex<Blocks>,
    /// Held while blocks go back to the driver, so that no `trim` returns before their memory is available.
    trimming: Mutex<()>,
}

#[derive(Default)]
struct Blocks {
    in_use: FxHashMap<Address, Block>,
    cached: BTreeMap<Key, Block>,
    free_count: u64,
    in_use_bytes: u64,
    cached_bytes: u64,
    peak_in_use_bytes: u64,
}

/// A block's size and then its place among all frees, so that the first in a range fits best and was freed earliest.
type Key = (u64, u64);

struct Block {
    address: Address,
    bytes: u64,
    /// The last free on each stream, by the stream's id. There can be several: a block that was reused while its free
    /// was pending may be freed again on another stream, unused, before the first stream has caught up.
    frees: Vec<(u64, CudaEvent)>,
}

impl BlockCache {
    pub fn new(context: PrimaryContext) -> Self {
        Self { context, blocks: Mutex::default(), trimming: Mutex::default() }
    }

    pub fn allocate(&self, stream: Stream, bytes: u64) -> Result<Option<Address>> {
        let (driver, bytes) = (self.context.bind()?, bytes.next_multiple_of(ALIGNMENT));
        let mut blocks = self.blocks.lock();
        if let Some(key) = blocks.find_ready(stream, bytes)? {
            return Ok(blocks.reuse(key));
        }
        let has_room = blocks.has_room_for(bytes);
        let busy = blocks.fitting(bytes).next();
        if let Some((&key, block)) = busy.filter(|_| !has_room) {
            // Making the stream wait for the block costs less than making the host wait to give it back.
            for event in block.frees_elsewhere(stream) {
                // SAFETY: the event and the stream are alive.
                unsafe { driver.cuStreamWaitEvent(stream.handle, event.handle, 0)? };
            }
            return Ok(blocks.reuse(key));
        }
        drop(blocks);
        if !has_room {
            self.trim();
        }
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        match unsafe { (driver.cuMemAlloc_v2)(&mut address, bytes as usize) } {
            status::OUT_OF_MEMORY => return Ok(None),
            status => driver.check("cuMemAlloc", status)?,
        }
        Ok(Some(self.blocks.lock().hand_out(Block { address, bytes, frees: Vec::new() })))
    }

    /// The context is bound. A failure leaks the block, since nothing then says when the device is done with it.
    pub fn free(&self, stream: Stream, address: Address) -> Result<()> {
        let mut blocks = self.blocks.lock();
        let block = blocks.in_use.remove(&address);
        let mut block = block.ok_or_else(|| Error::Misuse("the memory belongs to another executor".into()))?;
        blocks.in_use_bytes -= block.bytes;
        block.record_free(self.context, stream)?;
        blocks.cache(block);
        Ok(())
    }

    /// Gives every cached block back to the driver, once the work that uses it has run.
    pub fn trim(&self) {
        let _trimming = self.trimming.lock();
        let cached = self.blocks.lock().take_cached();
        if cached.is_empty() {
            return;
        }
        self.context.release(|driver| {
            for (_, event) in cached.values().flat_map(|block| &block.frees) {
                // SAFETY: the event is alive.
                unsafe { driver.cuEventSynchronize(event.handle)? };
            }
            // SAFETY: each block came from `cuMemAlloc`, and its last use has run.
            excluding_captures(|| cached.values().try_for_each(|block| unsafe { driver.cuMemFree_v2(block.address) }))
        });
    }
}

impl Drop for BlockCache {
    fn drop(&mut self) {
        self.trim();
    }
}

impl Blocks {
    fn fitting(&self, bytes: u64) -> impl Iterator<Item = (&Key, &Block)> + use<'_> {
        self.cached.range((bytes, 0)..=(bytes.saturating_add(bytes / WASTE_SHARE), u64::MAX))
    }

    /// A cached block that the stream can use without waiting for another.
    fn find_ready(&self, stream: Stream, bytes: u64) -> Result<Option<Key>> {
        for (&key, block) in self.fitting(bytes) {
            if block.is_ready_for(stream)? {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    /// Whether the cached blocks may stay if a new block of this size is added.
    fn has_room_for(&self, bytes: u64) -> bool {
        let below_peak = (self.peak_in_use_bytes - self.in_use_bytes).saturating_sub(bytes);
        self.cached_bytes <= below_peak + SPARE_BYTES
    }

    fn reuse(&mut self, key: Key) -> Option<Address> {
        let block = self.cached.remove(&key)?;
        self.cached_bytes -= block.bytes;
        Some(self.hand_out(block))
    }

    fn hand_out(&mut self, block: Block) -> Address {
        let address = block.address;
        self.in_use_bytes += block.bytes;
        self.peak_in_use_bytes = self.peak_in_use_bytes.max(self.in_use_bytes);
        self.in_use.insert(address, block);
        address
    }

    fn cache(&mut self, block: Block) {
        self.free_count += 1;
        self.cached_bytes += block.bytes;
        self.cached.insert((block.bytes, self.free_count), block);
    }

    fn take_cached(&mut self) -> BTreeMap<Key, Block> {
        self.cached_bytes = 0;
        mem::take(&mut self.cached)
    }
}

impl Block {
    fn frees_elsewhere(&self, stream: Stream) -> impl Iterator<Item = &CudaEvent> {
        self.frees.iter().filter(move |(id, _)| *id != stream.id).map(|(_, event)| event)
    }

    fn is_ready_for(&self, stream: Stream) -> Result<bool> {
        self.frees_elsewhere(stream).try_fold(true, |ready, event| Ok(ready && event.is_reached()?))
    }

    fn record_free(&mut self, context: PrimaryContext, stream: Stream) -> Result<()> {
        // This free supersedes the stream's own earlier one, and those that have run.
        let is_superseded = |(id, event): &mut (u64, CudaEvent)| *id == stream.id || event.is_reached() == Ok(true);
        let spare = self.frees.extract_if(.., is_superseded).last();
        let event = spare.map_or_else(|| CudaEvent::new(context, CU_EVENT_DISABLE_TIMING), |(_, event)| Ok(event))?;
        // SAFETY: the event and the stream are alive.
        unsafe { context.driver.cuEventRecordWithFlags(event.handle, stream.handle, CU_EVENT_RECORD_DEFAULT)? };
        self.frees.push((stream.id, event));
        Ok(())
    }
}
