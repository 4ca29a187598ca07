//! An executor's private pool of device memory.

use std::ptr;
use std::sync::{Arc, Weak};

use cortado_runtime::Result;
use cudarc::driver::sys;
use parking_lot::Mutex;

use crate::card::PrimaryContext;
use crate::error::check;

/// So that memory which one executor's pool merely caches is never the reason that another runs out.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

pub(crate) struct Pool {
    pub context: PrimaryContext,
    handle: usize,
}

impl Pool {
    pub fn new(context: PrimaryContext, device: sys::CUdevice) -> Result<Arc<Self>> {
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

    pub fn trim(&self) {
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
