//! An executor's private pool of device memory.

use std::ptr;
use std::sync::{Arc, Weak};

use cortado_runtime::Result;
use parking_lot::Mutex;

use crate::card::PrimaryContext;
use crate::driver::types::{
    CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, CU_MEM_LOCATION_TYPE_DEVICE,
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, DeviceId, Handle, PoolProperties,
};

/// So that memory which one executor's pool merely caches is never the reason that another runs out.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

pub(crate) struct Pool {
    pub context: PrimaryContext,
    pub handle: Handle,
}

impl Pool {
    pub fn new(context: PrimaryContext, device: DeviceId) -> Result<Arc<Self>> {
        let properties = PoolProperties {
            allocation_type: CU_MEM_ALLOCATION_TYPE_PINNED,
            handle_types: CU_MEM_HANDLE_TYPE_NONE,
            location_type: CU_MEM_LOCATION_TYPE_DEVICE,
            location: device,
            win32_security_attributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let (driver, mut handle) = (context.bind()?, 0);
        // SAFETY: the pointers are to locals.
        unsafe { driver.cuMemPoolCreate(&mut handle, &properties)? };
        let pool = Arc::new(Self { context, handle });

        // By default a pool gives back all that it caches whenever anything synchronises.
        let mut keep = u64::MAX;
        // SAFETY: this attribute is a `u64`.
        unsafe { driver.cuMemPoolSetAttribute(handle, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut keep).cast())? };
        let mut pools = POOLS.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        Ok(pool)
    }

    /// Leaves the calling thread bound to any card's context.
    pub fn trim_all() {
        let pools: Vec<_> = POOLS.lock().iter().filter_map(Weak::upgrade).collect();
        pools.iter().for_each(|pool| pool.trim());
    }

    pub fn trim(&self) {
        // SAFETY: the pool lives until `self` drops.
        self.context.release(|driver| unsafe { driver.cuMemPoolTrimTo(self.handle, 0) });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed pool until its pending frees have run.
        self.context.release(|driver| unsafe { driver.cuMemPoolDestroy(self.handle) });
    }
}
