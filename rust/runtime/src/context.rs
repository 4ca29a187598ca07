//! What one executor owns on a device.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::faults::FaultRecord;
use crate::job::Belts;
use crate::memory::Memory;
use crate::pool::Pool;
use crate::profile::Profile;
use crate::staging::{self, Lane, Pinned};
use crate::timeline::Timeline;
use crate::{Buffer, Device, Error, Result};

/// Running totals. The bytes moved are those of arrays and results only.
#[derive(Debug, Default)]
pub struct Stats {
    pub kernel_launches: AtomicU64,
    pub library_calls: AtomicU64,
    pub graph_launches: AtomicU64,
    pub bytes_to_device: AtomicU64,
    pub bytes_to_host: AtomicU64,
}

/// Dropping a context frees pinned memory, for which the driver may wait for the device.
pub struct Context {
    pub(crate) device: Arc<dyn Device>,
    pub(crate) memory: Arc<Memory>,
    pub(crate) slots: Arc<Pool<Pinned>>,
    pub(crate) cells: Arc<Pool<Pinned>>,
    pub(crate) lanes: Arc<Pool<Lane>>,
    pub(crate) belts: Arc<Pool<Belts>>,
    pub(crate) fault_records: Arc<Pool<FaultRecord>>,
    pub stats: Stats,
    profiling: bool,
    abandoned: AtomicBool,
}

impl Context {
    /// Arrays may take up `memory_limit` bytes, or all that the device has if that is less.
    pub fn new(device: Arc<dyn Device>, memory_limit: u64, profiling: bool) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            memory: Memory::new(Timeline::new(&device)?, memory_limit.min(device.info().memory_bytes)),
            slots: staging::slots_for_copies(),
            cells: staging::slots_for_totals(),
            lanes: Lane::pool(),
            belts: Belts::pool(),
            fault_records: FaultRecord::pool(),
            stats: Stats::default(),
            profiling,
            abandoned: AtomicBool::new(false),
            device,
        }))
    }

    pub fn device(&self) -> &dyn Device {
        &*self.device
    }

    pub fn memory_limit(&self) -> u64 {
        self.memory.limit()
    }

    pub fn bytes_in_use(&self) -> u64 {
        self.memory.in_use()
    }

    /// A buffer with unspecified contents that any stream may use at once.
    pub fn allocate(&self, bytes: u64) -> Result<Arc<Buffer>> {
        let buffer = self.memory.allocate(&self.memory.service, bytes)?;
        self.memory.service.drain()?;
        Ok(buffer)
    }

    /// Makes unfinished jobs fail rather than write back to host arrays that their owners have been given back.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::SeqCst);
    }

    pub(crate) fn new_profile(&self) -> Option<Box<Profile>> {
        self.profiling.then(|| Profile::new(&self.device))
    }

    pub(crate) fn check_wanted(&self) -> Result<()> {
        if self.abandoned.load(Ordering::SeqCst) { Err(Error::Abandoned) } else { Ok(()) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // The pool can give back only what it has seen freed. A lost device has nothing left to wait for.
        let _lost = self.memory.service.drain();
        self.device.trim();
    }
}
