//! NVIDIA's math libraries. Each is loaded at its first use, and each queue has handles of its own.
//!
//! The libraries are column-major. A row-major matrix is its own transpose there, so `C = A B` is asked for as
//! `C' = B' A'`.

mod api;
mod blas;
mod blas_lt;
mod dnn;
mod fft;
mod loaded;
mod search;
mod sparse;

use std::any::Any;
use std::sync::Arc;

use cortado_ir::Library;
use cortado_runtime::{Address, Error, LibraryCall, LibraryPlan, Result};
use parking_lot::Mutex;

pub use self::search::{Search, find_libraries};
use crate::captures::excluding_captures;
use crate::card::PrimaryContext;

/// `cudaDataType`.
mod data_type {
    pub const F32: i32 = 0;
    pub const F64: i32 = 1;
    pub const F16: i32 = 2;
    pub const BF16: i32 = 14;
    pub const E4M3: i32 = 28;
    pub const E5M2: i32 = 29;

    pub fn real(is_double: bool) -> i32 {
        if is_double { F64 } else { F32 }
    }
}

/// What one library needs for calls of one routine and shape.
trait Prepared: Send + Sync {
    fn workspace_bytes(&self) -> u64 {
        0
    }

    /// # Safety
    /// As for [`cortado_runtime::Queue::issue`]. The context is bound, and no other thread is using the handle.
    unsafe fn run(&self, stream: u64, call: &LibraryCall) -> Result<()>;
}

struct Plan {
    context: PrimaryContext,
    libraries: Arc<Libraries>,
    /// `None` only while it drops.
    routine: Option<Arc<dyn Prepared>>,
}

impl LibraryPlan for Plan {
    fn workspace_bytes(&self) -> u64 {
        self.routine.as_ref().map_or(0, |routine| routine.workspace_bytes())
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        let _lost = self.context.bind();
        excluding_captures(|| self.routine = None);
    }
}

/// One queue's handles. Its lock is held for every call, since a handle remembers its stream.
pub(crate) struct Libraries {
    context: PrimaryContext,
    pub search: Arc<Search>,
    handles: Mutex<Handles>,
}

#[derive(Default)]
struct Handles {
    blas: Option<Arc<blas::Handle>>,
    blas_lt: Option<Arc<blas_lt::Handle>>,
    fft: Option<Arc<fft::Api>>,
    dnn: Option<Arc<dnn::Handle>>,
    sparse: Option<Arc<sparse::Handle>>,
}

fn opened<T>(slot: &mut Option<Arc<T>>, open: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
    match slot {
        Some(handle) => Ok(handle.clone()),
        None => Ok(slot.insert(Arc::new(open()?)).clone()),
    }
}

impl Libraries {
    pub fn new(context: PrimaryContext, search: Arc<Search>) -> Arc<Self> {
        Arc::new(Self { context, search, handles: Mutex::default() })
    }

    pub fn plan(self: &Arc<Self>, call: &LibraryCall) -> Result<Arc<dyn LibraryPlan>> {
        self.context.bind()?;
        let (search, handles) = (&*self.search, &mut *self.handles.lock());
        let routine: Arc<dyn Prepared> = match call.routine.library() {
            Library::Cublas => opened(&mut handles.blas, || blas::Handle::open(search))?,
            Library::CublasLt => {
                Arc::new(blas_lt::Matmul::new(opened(&mut handles.blas_lt, || blas_lt::Handle::open(search))?, call)?)
            }
            Library::Cufft => {
                Arc::new(fft::Transform::new(opened(&mut handles.fft, || fft::Api::load(search))?, call)?)
            }
            Library::Cudnn => Arc::new(dnn::Layer::new(opened(&mut handles.dnn, || dnn::Handle::open(search))?, call)?),
            Library::Cusparse => {
                Arc::new(sparse::Product::new(opened(&mut handles.sparse, || sparse::Handle::open(search))?, call)?)
            }
        };
        Ok(Arc::new(Plan { context: self.context, libraries: self.clone(), routine: Some(routine) }))
    }
}

impl Drop for Libraries {
    fn drop(&mut self) {
        let handles = std::mem::take(self.handles.get_mut());
        let Handles { blas: None, blas_lt: None, dnn: None, sparse: None, .. } = handles else {
            let _lost = self.context.bind();
            return excluding_captures(|| drop(handles));
        };
    }
}

/// # Safety
/// As for [`cortado_runtime::Queue::issue`]. The context is bound.
pub(crate) unsafe fn run(plan: &dyn LibraryPlan, stream: u64, call: &LibraryCall) -> Result<()> {
    let Some(Plan { libraries, routine: Some(routine), .. }) = (plan as &dyn Any).downcast_ref() else {
        return Err(Error::Misuse("the library plan belongs to another device".into()));
    };
    let _alone = libraries.handles.lock();
    // SAFETY: the caller's promise, and the lock.
    unsafe { routine.run(stream, call) }
}

fn first<T: Copy, const N: usize>(operands: &[T]) -> Result<[T; N]> {
    operands.first_chunk().copied().ok_or_else(|| Error::Internal("a library call lacks an operand".into()))
}

fn addresses<const N: usize>(call: &LibraryCall) -> Result<[Address; N]> {
    Ok(first(&call.arrays)?.map(|(address, _)| address))
}
