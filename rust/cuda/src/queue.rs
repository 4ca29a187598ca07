//! A CUDA stream.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cortado_ir::LaunchShape;
use cortado_runtime::{Address, Direction, Error, Event, LoadedKernel, Queue, Result};
use cudarc::driver::sys::{self, CUresult};
use smallvec::SmallVec;

use crate::device::Pool;
use crate::error::check;
use crate::event::CudaEvent;
use crate::module::Module;

pub(crate) struct CudaQueue {
    pool: Arc<Pool>,
    handle: usize,
}

impl CudaQueue {
    pub fn new(pool: Arc<Pool>) -> Result<Self> {
        let mut handle = ptr::null_mut();
        pool.context.bind()?;
        // Otherwise the stream would synchronise with other libraries' use of the default stream.
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is to a local.
        check("cuStreamCreate", unsafe { sys::cuStreamCreate(&mut handle, flags) })?;
        Ok(Self { pool, handle: handle as usize })
    }

    /// The stream, with its context bound to the calling thread.
    fn bound(&self) -> Result<sys::CUstream> {
        self.pool.context.bind()?;
        Ok(self.handle as sys::CUstream)
    }

    fn try_allocate(&self, bytes: u64) -> Result<Option<Address>> {
        let mut address = 0;
        // SAFETY: the pool and the stream are alive, and the pointer is to a local.
        match unsafe { sys::cuMemAllocFromPoolAsync(&mut address, bytes as usize, self.pool.handle(), self.bound()?) } {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
            status => check("cuMemAllocFromPoolAsync", status).map(|()| Some(address)),
        }
    }
}

impl Queue for CudaQueue {
    fn handle(&self) -> u64 {
        self.handle as u64
    }

    fn record(&self, event: &dyn Event) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        check("cuEventRecord", unsafe { sys::cuEventRecord(CudaEvent::handle_of(event)?, self.bound()?) })
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        check("cuStreamWaitEvent", unsafe { sys::cuStreamWaitEvent(self.bound()?, CudaEvent::handle_of(event)?, 0) })
    }

    fn allocate(&self, bytes: u64) -> Result<Option<Address>> {
        if let Some(address) = self.try_allocate(bytes)? {
            return Ok(Some(address));
        }
        Pool::trim_all();
        self.try_allocate(bytes)
    }

    unsafe fn free(&self, address: Address) {
        // SAFETY: the caller's promise.
        self.pool.context.release(|| unsafe { sys::cuMemFreeAsync(address, self.handle as sys::CUstream) });
    }

    unsafe fn zero(&self, address: Address, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        check("cuMemsetD8Async", unsafe { sys::cuMemsetD8Async(address, 0, bytes as usize, self.bound()?) })
    }

    unsafe fn copy(&self, direction: Direction, to: Address, from: Address, bytes: u64) -> Result<()> {
        let (bytes, stream) = (bytes as usize, self.bound()?);
        // SAFETY: the caller's promise.
        let status = unsafe {
            match direction {
                Direction::ToDevice => sys::cuMemcpyHtoDAsync_v2(to, from as *const c_void, bytes, stream),
                Direction::ToHost => sys::cuMemcpyDtoHAsync_v2(to as *mut c_void, from, bytes, stream),
                Direction::WithinDevice => sys::cuMemcpyDtoDAsync_v2(to, from, bytes, stream),
            }
        };
        check("cuMemcpyAsync", status)
    }

    unsafe fn launch(&self, kernel: &dyn LoadedKernel, shape: LaunchShape, shared: u32, args: &[u64]) -> Result<()> {
        let Some(module) = (kernel as &dyn Any).downcast_ref::<Module>() else {
            return Err(Error::Misuse("the kernel belongs to another device".into()));
        };
        let stream = self.bound()?;
        let function = module.function(shared)?;
        let mut params: SmallVec<[*mut c_void; 24]> = args.iter().map(|arg| &raw const *arg as *mut c_void).collect();
        let LaunchShape { grid: [gx, gy, gz], block: [bx, by, bz] } = shape;
        let (params, extra) = (params.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the caller's promise; the driver only reads the arguments, and copies them before it returns.
        let status = unsafe { sys::cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, params, extra) };
        check("cuLaunchKernel", status)
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed stream until its work has run.
        self.pool.context.release(|| unsafe { sys::cuStreamDestroy_v2(self.handle as sys::CUstream) });
    }
}
