//! A graph, which the simulator runs by issuing its operations one by one.

use cortado_runtime::{Executable, Operation, Queue, Result};

#[derive(Default)]
pub(crate) struct SimulatedGraph(Vec<Operation>);

impl Executable for SimulatedGraph {
    fn operations(&self) -> &[Operation] {
        &self.0
    }

    fn is_quick_to_update(&self, operations: &[Operation]) -> bool {
        operations.len() == self.0.len()
    }

    unsafe fn update(&mut self, operations: Vec<Operation>) -> Result<()> {
        self.0 = operations;
        Ok(())
    }

    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()> {
        // SAFETY: the caller's promise.
        self.0.iter().try_for_each(|operation| unsafe { queue.issue(operation) })
    }
}
