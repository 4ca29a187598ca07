//! The simulator as the runtime sees it.

use std::sync::{Arc, LazyLock};

use cortado_ir::{Kernel, Occupancy, SourceMap};
use cortado_runtime::{Card, Device, DeviceInfo, Error, Event, LoadedKernel, PinnedMemory, Queue, Result};

use crate::event::SimulatedEvent;
use crate::memory::{Allocation, Heap};
use crate::queue::SimulatedQueue;
use crate::{Controls, Definitions};

static INFO: LazyLock<DeviceInfo> = LazyLock::new(|| DeviceInfo {
    name: "Cortado simulator".into(),
    memory_bytes: 4 << 30,
    compute_capability: (9, 0),
    speeds: Card::H100,
});

/// Few, and not a power of two, so that small tests make kernels stride and end unevenly.
const RESIDENT_BLOCKS: u32 = 3;
/// As much as an H100 gives a block.
const MAX_SHARED_BYTES: u32 = 227 << 10;

#[derive(Default)]
pub struct Simulator {
    controls: Arc<Controls>,
    heap: Arc<Heap>,
    definitions: Option<Arc<dyn Definitions>>,
}

impl Simulator {
    /// A simulator that can make library calls.
    pub fn new(definitions: Arc<dyn Definitions>) -> Self {
        Self { definitions: Some(definitions), ..Self::default() }
    }

    pub fn describe() -> &'static DeviceInfo {
        &INFO
    }

    pub fn controls(&self) -> &Controls {
        &self.controls
    }
}

impl Device for Simulator {
    fn info(&self) -> &'static DeviceInfo {
        &INFO
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        self.controls.check()?;
        Ok(Box::new(SimulatedQueue::start(self.controls.clone(), self.heap.clone(), self.definitions.clone())?))
    }

    fn new_event(&self) -> Result<Arc<dyn Event>> {
        Ok(Arc::new(SimulatedEvent::new(self.controls.clone())))
    }

    fn new_timer(&self) -> Result<Arc<dyn Event>> {
        self.new_event()
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn PinnedMemory>> {
        Ok(Box::new(Allocation::new(bytes, 4096).ok_or(Error::OutOfHostMemory { requested: bytes })?))
    }

    fn load(&self, kernel: &Kernel, _: &SourceMap) -> Result<Arc<dyn LoadedKernel>> {
        let compute_capability = self.controls.capability().unwrap_or(INFO.compute_capability);
        DeviceInfo { compute_capability, ..INFO.clone() }.require_features(kernel)?;
        Ok(Arc::new(SimulatedKernel(Arc::new(kernel.clone()))))
    }

    /// The simulator caches no memory.
    fn trim(&self) {}
}

pub(crate) struct SimulatedKernel(pub Arc<Kernel>);

impl LoadedKernel for SimulatedKernel {
    fn max_shared_bytes(&self) -> u32 {
        MAX_SHARED_BYTES
    }

    fn occupancy(&self) -> Occupancy {
        Occupancy { block_threads: self.0.geometry.max_block_threads().min(256), resident_blocks: RESIDENT_BLOCKS }
    }
}
