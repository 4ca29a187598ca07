//! Library calls, which the simulator hands to their definitions.

use std::sync::Arc;

use cortado_runtime::{LibraryCall, LibraryPlan};

/// Computes what the routines mean.
pub trait Definitions: Send + Sync {
    /// # Safety
    /// The call's arrays are host memory that nothing else is writing.
    unsafe fn run(&self, call: &LibraryCall) -> Result<(), String>;
}

pub(crate) struct SimulatedPlan(pub Arc<dyn Definitions>);

impl LibraryPlan for SimulatedPlan {
    /// Definitions need none. Asking for a little puts the runtime's handling of workspaces under test.
    fn workspace_bytes(&self) -> u64 {
        256
    }
}
