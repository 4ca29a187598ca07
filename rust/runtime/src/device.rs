//! What the runtime needs from CUDA or the simulator. Objects of one implementation are never given to another.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use cortado_ir::{Kernel, Occupancy, SourceMap};
pub use cortado_plan::cost::Card;

use crate::{Error, Executable, LibraryCall, LibraryPlan, Operation, Result};

/// An address on the device, or in pinned host memory, which the device sees at the host's address.
pub type Address = u64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub name: String,
    pub memory_bytes: u64,
    pub compute_capability: (u32, u32),
    pub speeds: Card,
}

impl DeviceInfo {
    /// Fails if the kernel uses an instruction that the card lacks.
    pub fn require_features(&self, kernel: &Kernel) -> Result<()> {
        let (found, device) = (self.compute_capability, self.name.clone());
        let missing = kernel.newest_feature().filter(|feature| !feature.suits(found));
        missing
            .map_or(Ok(()), |it| Err(Error::MissingFeature { feature: it.name, needed: it.capability, found, device }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
    WithinDevice,
}

/// One executor's view of a device, with a memory pool of its own. Any thread may call it.
pub trait Device: Any + Send + Sync {
    /// One object for each physical device, whichever executor asks.
    fn info(&self) -> &'static DeviceInfo;

    fn new_queue(&self) -> Result<Box<dyn Queue>>;

    fn new_event(&self) -> Result<Arc<dyn Event>>;

    /// An event that notes when it was reached.
    fn new_timer(&self) -> Result<Arc<dyn Event>>;

    /// Page-aligned, with unspecified contents.
    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn PinnedMemory>>;

    /// May take many milliseconds, and may wait for running kernels. Any executor on the device can launch the result.
    fn load(&self, kernel: &Kernel, source: &SourceMap) -> Result<Arc<dyn LoadedKernel>>;

    /// Hands the pool's free memory back to the system.
    fn trim(&self);
}

/// Operations that the device runs in order, some time after the call.
pub trait Queue: Send + Sync {
    /// The driver's own name for the queue.
    fn handle(&self) -> u64;

    /// # Safety
    /// What the operation's variant asks for holds, and all that it names stays until it has run.
    unsafe fn issue(&self, operation: &Operation) -> Result<()>;

    /// Holds later operations until what `event` stands for now has run.
    fn wait_for(&self, event: &dyn Event) -> Result<()>;

    /// Memory aligned to 256 bytes, which later operations may use; `None` if there is not enough.
    fn allocate(&self, bytes: u64) -> Result<Option<Address>>;

    /// # Safety
    /// `address` came from `allocate` on this device, and only this queue's earlier operations may still use it.
    unsafe fn free(&self, address: Address);

    /// Readies this queue for calls of one routine and shape. Loads the library if need be, and may take a second.
    fn plan(&self, call: &LibraryCall) -> Result<Arc<dyn LibraryPlan>>;

    /// An empty graph, to be launched on this queue.
    fn new_executable(&self) -> Result<Box<dyn Executable>>;
}

/// A point in a queue.
pub trait Event: Any + Send + Sync {
    /// Whether the point was reached within `patience`. Zero only asks.
    fn wait(&self, patience: Duration) -> Result<bool>;

    /// For two timers that have been reached.
    fn since(&self, earlier: &dyn Event) -> Result<Duration>;
}

pub trait LoadedKernel: Any + Send + Sync {
    fn occupancy(&self) -> Occupancy;

    /// The most shared memory that one block may have.
    fn max_shared_bytes(&self) -> u32;

    /// Whether it leaves alone the fault record that it is given, so that later work need not be gated on it.
    fn never_faults(&self) -> bool {
        false
    }
}

/// Page-locked host memory, freed on drop.
pub trait PinnedMemory: Send + Sync {
    fn start(&self) -> *mut u8;
}

#[cfg(test)]
mod tests {
    use cortado_ir::{Builder, Function, Geometry, GridOp, Op, Terminator};

    use super::*;

    #[test]
    fn an_instruction_that_the_card_lacks_names_both_capabilities() {
        let mut function = Function::new("k");
        let mut b = Builder::at(&mut function, Function::ENTRY);
        b.effect(Op::Grid(GridOp::CommitCopies), &[]);
        b.finish(Terminator::Return(Default::default()));
        let kernel = Kernel { name: "k".into(), function, geometry: Geometry::Exact { max_threads: 32 } };
        let card = |compute_capability| DeviceInfo {
            name: "the card".into(),
            memory_bytes: 0,
            compute_capability,
            speeds: Card::H100,
        };
        assert_eq!(card((8, 0)).require_features(&kernel), Ok(()));
        let message = card((7, 5)).require_features(&kernel).unwrap_err().to_string();
        assert_eq!(message, "asynchronous copies need compute capability 8.0, and the card has 7.5");
    }
}
