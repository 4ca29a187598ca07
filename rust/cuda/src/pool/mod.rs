//! An executor's private pool of device memory, which is allocated and freed in stream order.

mod block_cache;
mod driver_pool;

use std::env;
use std::sync::{Arc, Weak};

use cortado_runtime::{Address, Error, Result};
use parking_lot::Mutex;

use self::block_cache::BlockCache;
use self::driver_pool::DriverPool;
use crate::card::{Card, PrimaryContext};
use crate::driver::types::Handle;

/// So that memory which one executor's pool merely caches is never the reason that another runs out.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub handle: Handle,
    /// Unique in the process. The driver may give a handle out again while the destroyed stream's work still runs.
    pub id: u64,
}

pub(crate) struct Pool {
    pub context: PrimaryContext,
    allocator: Allocator,
}

enum Allocator {
    Driver(DriverPool),
    Cache(BlockCache),
}

impl Pool {
    pub fn new(card: &Card) -> Result<Arc<Self>> {
        let context = card.context()?;
        let use_driver = are_driver_pools_enabled()? && card.has_memory_pools;
        let driver_pool = if use_driver { DriverPool::new(context, card.device)? } else { None };
        let allocator = driver_pool.map_or_else(|| Allocator::Cache(BlockCache::new(context)), Allocator::Driver);
        let pool = Arc::new(Self { context, allocator });
        let mut pools = POOLS.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        Ok(pool)
    }

    /// As [`cortado_runtime::Queue::allocate`]. The stream is alive.
    pub fn allocate(&self, stream: Stream, bytes: u64) -> Result<Option<Address>> {
        // An atomic update of a byte or a short swaps the whole word around it.
        let bytes = bytes.next_multiple_of(4);
        let attempt = || match &self.allocator {
            Allocator::Driver(pool) => pool.allocate(stream.handle, bytes),
            Allocator::Cache(cache) => cache.allocate(stream, bytes),
        };
        if let Some(address) = attempt()? {
            return Ok(Some(address));
        }
        let pools: Vec<_> = POOLS.lock().iter().filter_map(Weak::upgrade).collect();
        pools.into_iter().for_each(|pool| pool.trim());
        attempt()
    }

    /// # Safety
    /// As for [`cortado_runtime::Queue::free`]. The stream is alive.
    pub unsafe fn free(&self, stream: Stream, address: Address) {
        self.context.release(|driver| match &self.allocator {
            // SAFETY: the caller's promise.
            Allocator::Driver(_) => unsafe { driver.cuMemFreeAsync(address, stream.handle) },
            Allocator::Cache(cache) => cache.free(stream, address),
        });
    }

    /// Gives the memory that is merely cached back to the system.
    pub fn trim(&self) {
        match &self.allocator {
            Allocator::Driver(pool) => pool.trim(),
            Allocator::Cache(cache) => cache.trim(),
        }
    }
}

fn are_driver_pools_enabled() -> Result<bool> {
    match &*env::var_os("CORTADO_MEMORY_POOLS").unwrap_or_default().to_string_lossy() {
        "" | "on" => Ok(true),
        "off" => Ok(false),
        other => Err(Error::Misuse(format!("CORTADO_MEMORY_POOLS is '{other}'; use on or off"))),
    }
}
