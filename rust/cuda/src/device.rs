//! One executor's use of a card: a private memory pool in the primary context.

use std::sync::Arc;

use cortado_ir::{Kernel, SourceMap};
use cortado_runtime::{Address, Device, DeviceInfo, Error, Event, LoadedKernel, PinnedMemory, Queue, Result};

use crate::card::{Card, PrimaryContext};
use crate::driver::status;
use crate::driver::types::{
    CU_EVENT_DEFAULT, CU_EVENT_DISABLE_TIMING, CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE,
};
use crate::event::CudaEvent;
use crate::libraries::Search;
use crate::module::Module;
use crate::pool::Pool;
use crate::queue::CudaQueue;

pub struct CudaDevice {
    card: &'static Card,
    pool: Arc<Pool>,
    search: Arc<Search>,
}

impl CudaDevice {
    /// `library_path` lists the only directories in which to seek NVIDIA's libraries.
    pub fn open(ordinal: usize, library_path: Option<&str>) -> Result<Self> {
        let card = Card::get(ordinal)?;
        let search = Arc::new(Search::new(library_path, card.driver.version, Some(card.info.compute_capability)));
        Ok(Self { card, pool: Pool::new(card)?, search })
    }
}

impl Device for CudaDevice {
    fn info(&self) -> &'static DeviceInfo {
        &self.card.info
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(self.pool.clone(), self.search.clone())?))
    }

    fn new_event(&self) -> Result<Arc<dyn Event>> {
        Ok(Arc::new(CudaEvent::new(self.pool.context, CU_EVENT_DISABLE_TIMING)?))
    }

    fn new_timer(&self) -> Result<Arc<dyn Event>> {
        Ok(Arc::new(CudaEvent::new(self.pool.context, CU_EVENT_DEFAULT)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn PinnedMemory>> {
        let (context, mut start) = (self.pool.context, 0);
        let driver = context.bind()?;
        let flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the pointer is to a local.
        match unsafe { (driver.cuMemHostAlloc)(&mut start, bytes, flags) } {
            status::OUT_OF_MEMORY => return Err(Error::OutOfHostMemory { requested: bytes }),
            status => driver.check("cuMemHostAlloc", status)?,
        }
        Ok(Box::new(Pinned { context, start }))
    }

    fn load(&self, kernel: &Kernel, source: &SourceMap) -> Result<Arc<dyn LoadedKernel>> {
        self.card.info.require_features(kernel)?;
        Ok(Arc::new(Module::load(self.pool.context, self.card, kernel, source)?))
    }

    fn trim(&self) {
        self.pool.trim();
    }
}

struct Pinned {
    context: PrimaryContext,
    start: Address,
}

impl PinnedMemory for Pinned {
    fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemHostAlloc`, and is freed once.
        self.context.release(|driver| unsafe { driver.cuMemFreeHost(self.start) });
    }
}
