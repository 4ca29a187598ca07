//! One executor's use of a card: a private memory pool in the primary context.

use std::ptr;
use std::sync::{Arc, Weak};

use cortado_ir::{Kernel, SourceMap};
use cortado_runtime::{Device, DeviceInfo, Error, Event, LoadedKernel, PinnedMemory, Queue, Result};
use cudarc::driver::sys::{self, CUresult};
use parking_lot::Mutex;

use crate::card::{Card, PrimaryContext, driver_version};
use crate::error::check;
use crate::event::CudaEvent;
use crate::libraries::Search;
use crate::module::Module;
use crate::queue::CudaQueue;

/// So that memory which one executor's pool merely caches is never the reason that another runs out.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

pub struct CudaDevice {
    card: &'static Card,
    pool: Arc<Pool>,
    search: Arc<Search>,
}

impl CudaDevice {
    /// `library_path` lists the only directories in which to seek NVIDIA's libraries.
    pub fn open(ordinal: usize, library_path: Option<&str>) -> Result<Self> {
        let card = Card::get(ordinal)?;
        let search = Arc::new(Search::new(library_path, driver_version()?));
        Ok(Self { card, pool: Pool::new(card.context()?, card.device)?, search })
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
        Ok(Arc::new(CudaEvent::new(self.pool.context, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?))
    }

    fn new_timer(&self) -> Result<Arc<dyn Event>> {
        Ok(Arc::new(CudaEvent::new(self.pool.context, sys::CUevent_flags::CU_EVENT_DEFAULT)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn PinnedMemory>> {
        let (context, mut start) = (self.pool.context, ptr::null_mut());
        context.bind()?;
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the pointer is to a local.
        match unsafe { sys::cuMemHostAlloc(&mut start, bytes, flags) } {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => return Err(Error::OutOfHostMemory { requested: bytes }),
            status => check("cuMemHostAlloc", status)?,
        }
        Ok(Box::new(Pinned { context, start: start as usize }))
    }

    fn load(&self, kernel: &Kernel, source: &SourceMap) -> Result<Arc<dyn LoadedKernel>> {
        self.card.info.require_features(kernel)?;
        Ok(Arc::new(Module::load(self.pool.context, kernel, source, self.card.max_shared_bytes)?))
    }

    fn trim(&self) {
        self.pool.trim();
    }
}

pub(crate) struct Pool {
    pub context: PrimaryContext,
    handle: usize,
}

impl Pool {
    fn new(context: PrimaryContext, device: sys::CUdevice) -> Result<Arc<Self>> {
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation { type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, id: device },
            win32SecurityAttributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let mut handle = ptr::null_mut();
        context.bind()?;
        // SAFETY: the pointers are to locals.
        check("cuMemPoolCreate", unsafe { sys::cuMemPoolCreate(&mut handle, &properties) })?;
        let pool = Arc::new(Self { context, handle: handle as usize });

        // By default a pool gives back all that it caches whenever anything synchronises.
        let (attribute, mut keep) = (sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, u64::MAX);
        // SAFETY: this attribute is a `u64`.
        let status = unsafe { sys::cuMemPoolSetAttribute(handle, attribute, (&raw mut keep).cast()) };
        check("cuMemPoolSetAttribute", status)?;
        let mut pools = POOLS.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        Ok(pool)
    }

    pub fn handle(&self) -> sys::CUmemoryPool {
        self.handle as sys::CUmemoryPool
    }

    /// Leaves the calling thread bound to any card's context.
    pub fn trim_all() {
        let pools: Vec<_> = POOLS.lock().iter().filter_map(Weak::upgrade).collect();
        pools.iter().for_each(|pool| pool.trim());
    }

    fn trim(&self) {
        // SAFETY: the pool lives until `self` drops.
        self.context.release(|| unsafe { sys::cuMemPoolTrimTo(self.handle(), 0) });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed pool until its pending frees have run.
        self.context.release(|| unsafe { sys::cuMemPoolDestroy(self.handle()) });
    }
}

struct Pinned {
    context: PrimaryContext,
    start: usize,
}

impl PinnedMemory for Pinned {
    fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemHostAlloc`, and is freed once.
        self.context.release(|| unsafe { sys::cuMemFreeHost(self.start().cast()) });
    }
}
