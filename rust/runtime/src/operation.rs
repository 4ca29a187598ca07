//! Operations with every address and value filled in, which go to a queue or into a graph.

use std::sync::Arc;

use cortado_ir::LaunchShape;
use smallvec::SmallVec;

use crate::{Address, Direction, Event, LibraryCall, LibraryPlan, LoadedKernel, Queue, Result};

/// Equal only to itself.
pub struct Shared<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A kernel's arguments.
pub type Words = SmallVec<[u64; 24]>;

#[derive(Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "boxing would cost each launch an allocation")]
pub enum Operation {
    Zero { address: Address, bytes: u64 },
    // A host range is pinned.
    Copy { direction: Direction, to: Address, from: Address, bytes: u64 },
    // The arguments are what the kernel's plan asked for.
    Launch { kernel: Shared<dyn LoadedKernel>, shape: LaunchShape, shared_bytes: u32, args: Words },
    // The plan was made for such a call, on the queue that runs it. The arrays have passed the routine's checks.
    Call { plan: Shared<dyn LibraryPlan>, call: Box<LibraryCall> },
    // Makes the event stand for everything queued so far.
    Record(Shared<dyn Event>),
}

/// A sequence of operations that the device takes as one. Launches that are in flight outlive any change to it.
pub trait Executable: Send {
    fn operations(&self) -> &[Operation];

    /// Whether [`Executable::update`] to these would be about as quick as launching them.
    fn is_quick_to_update(&self, operations: &[Operation]) -> bool;

    /// After a failure, the executable is of no further use.
    ///
    /// # Safety
    /// The operations could be issued now.
    unsafe fn update(&mut self, operations: Vec<Operation>) -> Result<()>;

    /// # Safety
    /// As for [`Queue::issue`], of each operation.
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()>;
}
