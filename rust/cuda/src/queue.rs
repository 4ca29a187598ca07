//! A CUDA stream.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cortado_ir::LaunchShape;
use cortado_runtime::{Address, Direction, Event, Executable, LibraryCall, LibraryPlan, LoadedKernel, Queue, Result};
use cudarc::driver::sys::{self, CUresult};
use smallvec::SmallVec;

use crate::error::check;
use crate::event::CudaEvent;
use crate::graph::CudaGraph;
use crate::libraries::{self, Libraries, Search};
use crate::module::Module;
use crate::pool::Pool;

pub(crate) struct CudaQueue {
    pool: Arc<Pool>,
    handle: usize,
    libraries: Arc<Libraries>,
    /// Whether what it is given goes into a graph.
    captures: bool,
}

impl CudaQueue {
    pub fn new(pool: Arc<Pool>, search: Arc<Search>) -> Result<Self> {
        let mut handle = ptr::null_mut();
        pool.context.bind()?;
        // Otherwise the stream would synchronise with other libraries' use of the default stream.
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is to a local.
        check("cuStreamCreate", unsafe { sys::cuStreamCreate(&mut handle, flags) })?;
        Ok(Self { libraries: Libraries::new(pool.context, search), pool, handle: handle as usize, captures: false })
    }

    /// The stream, with its context bound to the calling thread.
    fn bound(&self) -> Result<sys::CUstream> {
        self.pool.context.bind()?;
        Ok(self.handle as sys::CUstream)
    }

    fn try_allocate(&self, bytes: u64) -> Result<Option<Address>> {
        // An atomic update of a byte or a short swaps the whole word around it.
        let (mut address, bytes) = (0, bytes.next_multiple_of(4));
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
        // Otherwise a capture takes an event for a dependency, and the graph does not record it.
        let flags = if self.captures { sys::CUevent_record_flags::CU_EVENT_RECORD_EXTERNAL as u32 } else { 0 };
        // SAFETY: the event and the stream are alive.
        check("cuEventRecord", unsafe {
            sys::cuEventRecordWithFlags(CudaEvent::handle_of(event)?, self.bound()?, flags)
        })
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
        let stream = self.bound()?;
        let function = Module::of(kernel)?.function(shared)?;
        let mut params = pointers_to(args);
        let LaunchShape { grid: [gx, gy, gz], block: [bx, by, bz] } = shape;
        let (params, extra) = (params.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the caller's promise; the driver only reads the arguments, and copies them before it returns.
        let status = unsafe { sys::cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, params, extra) };
        check("cuLaunchKernel", status)
    }

    fn plan(&self, call: &LibraryCall) -> Result<Arc<dyn LibraryPlan>> {
        self.libraries.plan(call)
    }

    unsafe fn call(&self, plan: &dyn LibraryPlan, call: &LibraryCall) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { libraries::run(plan, self.bound()? as u64, call) }
    }

    fn new_executable(&self) -> Result<Box<dyn Executable>> {
        let mut capturing = CudaQueue::new(self.pool.clone(), self.libraries.search.clone())?;
        capturing.captures = true;
        Ok(Box::new(CudaGraph::new(self.pool.context, capturing)))
    }
}

/// A kernel's arguments, as the driver takes them.
pub(crate) fn pointers_to(args: &[u64]) -> SmallVec<[*mut c_void; 24]> {
    args.iter().map(|arg| &raw const *arg as *mut c_void).collect()
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed stream until its work has run.
        self.pool.context.release(|| unsafe { sys::cuStreamDestroy_v2(self.handle as sys::CUstream) });
    }
}
