//! One of the driver's own memory pools.

use std::ptr;

use cortado_runtime::{Address, Result};

use crate::card::PrimaryContext;
use crate::driver::status;
use crate::driver::types::{
    CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, CU_MEM_LOCATION_TYPE_DEVICE,
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, DeviceId, Handle, PoolProperties,
};

pub(super) struct DriverPool {
    context: PrimaryContext,
    handle: Handle,
}

impl DriverPool {
    /// `None` if the driver makes no pools on this card.
    pub fn new(context: PrimaryContext, device: DeviceId) -> Result<Option<Self>> {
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
        match unsafe { (driver.cuMemPoolCreate)(&mut handle, &properties) } {
            status::NOT_SUPPORTED => return Ok(None),
            status => driver.check("cuMemPoolCreate", status)?,
        }
        let pool = Self { context, handle };

        // By default a pool gives back all that it caches whenever anything synchronises.
        let mut keep = u64::MAX;
        // SAFETY: this attribute is a `u64`.
        unsafe { driver.cuMemPoolSetAttribute(handle, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut keep).cast())? };
        Ok(Some(pool))
    }

    pub fn allocate(&self, stream: Handle, bytes: u64) -> Result<Option<Address>> {
        let (driver, mut address) = (self.context.bind()?, 0);
        // SAFETY: the pool and the stream are alive, and the pointer is to a local.
        match unsafe { (driver.cuMemAllocFromPoolAsync)(&mut address, bytes as usize, self.handle, stream) } {
            status::OUT_OF_MEMORY => Ok(None),
            status => driver.check("cuMemAllocFromPoolAsync", status).map(|()| Some(address)),
        }
    }

    pub fn trim(&self) {
        // SAFETY: the pool lives until `self` drops.
        self.context.release(|driver| unsafe { driver.cuMemPoolTrimTo(self.handle, 0) });
    }
}

impl Drop for DriverPool {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed pool until its pending frees have run.
        self.context.release(|driver| unsafe { driver.cuMemPoolDestroy(self.handle) });
    }
}
