//! A CUDA stream.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cortado_ir::LaunchShape;
use cortado_runtime::{Address, Direction, Event, Executable, LibraryCall, LibraryPlan, Operation, Queue, Result};
use smallvec::SmallVec;

use crate::driver::Driver;
use crate::driver::types::{
    CU_EVENT_RECORD_DEFAULT, CU_EVENT_RECORD_EXTERNAL, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
    CU_STREAM_NON_BLOCKING, LaunchAttribute, LaunchConfiguration,
};
use crate::event::CudaEvent;
use crate::graph::CudaGraph;
use crate::libraries::{self, Libraries, Search};
use crate::module::Module;
use crate::pool::{Pool, Stream};

pub(crate) struct CudaQueue {
    pool: Arc<Pool>,
    stream: Stream,
    libraries: Arc<Libraries>,
    /// Whether what it is given goes into a graph.
    captures: bool,
}

impl CudaQueue {
    pub fn new(pool: Arc<Pool>, search: Arc<Search>) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut handle = 0;
        // A blocking stream would synchronise with other libraries' use of the default stream.
        // SAFETY: the pointer is to a local.
        unsafe { pool.context.bind()?.cuStreamCreate(&mut handle, CU_STREAM_NON_BLOCKING)? };
        let stream = Stream { handle, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) };
        Ok(Self { libraries: Libraries::new(pool.context, search), pool, stream, captures: false })
    }

    /// Issues a launch that may start before the one before it has ended, if both allow that, and otherwise as usual.
    ///
    /// # Safety
    /// As for [`Queue::issue`]. `before` is what was issued last.
    pub unsafe fn issue_after(&self, before: Option<&Operation>, operation: &Operation) -> Result<()> {
        let can_overlap = |it: &Operation| match it {
            Operation::Launch { kernel, .. } => Module::of(&*kernel.0).is_ok_and(|module| module.can_overlap),
            _ => false,
        };
        let (Operation::Launch { kernel, shape, shared_bytes, args }, true) =
            (operation, before.is_some_and(can_overlap) && can_overlap(operation))
        else {
            // SAFETY: the caller's promise.
            return unsafe { self.issue(operation) };
        };
        let mut attribute =
            LaunchAttribute { id: CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, padding: 0, value: [0; _] };
        attribute.value[0] = 1;
        let configuration = LaunchConfiguration {
            grid: shape.grid,
            block: shape.block,
            shared_bytes: *shared_bytes,
            stream: self.stream.handle,
            attributes: &mut attribute,
            attribute_count: 1,
        };
        let (driver, function) = (self.bind()?, Module::of(&*kernel.0)?.function(*shared_bytes)?);
        // SAFETY: as above. The kernel waits for the one before it, and the pointers are to locals.
        unsafe { driver.cuLaunchKernelEx(&configuration, function, pointers_to(args).as_mut_ptr(), ptr::null_mut()) }
    }

    /// The driver, with the stream's context bound to the calling thread.
    fn bind(&self) -> Result<&'static Driver> {
        self.pool.context.bind()
    }
}

impl Queue for CudaQueue {
    fn handle(&self) -> u64 {
        self.stream.handle
    }

    unsafe fn issue(&self, operation: &Operation) -> Result<()> {
        let (driver, stream) = (self.bind()?, self.stream.handle);
        // SAFETY: the caller's promise. The driver only reads a launch's arguments, and copies them before it returns.
        unsafe {
            match *operation {
                Operation::Zero { address, bytes } => driver.cuMemsetD8Async(address, 0, bytes as usize, stream),
                Operation::Copy { direction, to, from, bytes } => match direction {
                    Direction::ToDevice => driver.cuMemcpyHtoDAsync_v2(to, from, bytes as usize, stream),
                    Direction::ToHost => driver.cuMemcpyDtoHAsync_v2(to, from, bytes as usize, stream),
                    Direction::WithinDevice => driver.cuMemcpyDtoDAsync_v2(to, from, bytes as usize, stream),
                },
                Operation::Launch { ref kernel, shape, shared_bytes, ref args } => {
                    let function = Module::of(&*kernel.0)?.function(shared_bytes)?;
                    let mut params = pointers_to(args);
                    let LaunchShape { grid: [gx, gy, gz], block: [bx, by, bz] } = shape;
                    let (params, extra) = (params.as_mut_ptr(), ptr::null_mut());
                    driver.cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, params, extra)
                }
                Operation::Call { ref plan, ref call } => libraries::run(&*plan.0, stream, call),
                Operation::Record(ref event) => {
                    // Otherwise a capture takes an event for a dependency, and the graph does not record it.
                    let flags = if self.captures { CU_EVENT_RECORD_EXTERNAL } else { CU_EVENT_RECORD_DEFAULT };
                    driver.cuEventRecordWithFlags(CudaEvent::handle_of(&*event.0)?, stream, flags)
                }
            }
        }
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        unsafe { self.bind()?.cuStreamWaitEvent(self.stream.handle, CudaEvent::handle_of(event)?, 0) }
    }

    fn allocate(&self, bytes: u64) -> Result<Option<Address>> {
        self.pool.allocate(self.stream, bytes)
    }

    unsafe fn free(&self, address: Address) {
        // SAFETY: the caller's promise.
        unsafe { self.pool.free(self.stream, address) };
    }

    fn plan(&self, call: &LibraryCall) -> Result<Arc<dyn LibraryPlan>> {
        self.libraries.plan(call)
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
        self.pool.context.release(|driver| unsafe { driver.cuStreamDestroy_v2(self.stream.handle) });
    }
}
