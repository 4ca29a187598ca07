//! Calls into NVIDIA's libraries, and the plans that a stream keeps for them.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use cortado_ir::{Library, Routine};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::memory::Memory;
use crate::timeline::Timeline;
use crate::{Address, Buffer};

/// How many plans a stream keeps, besides those that work in flight or a graph is using.
const CAPACITY: usize = 64;
/// How much workspace those plans keep between them. It does not count towards the executor's limit.
const KEPT_WORKSPACE_BYTES: u64 = 64 << 20;

/// A routine with its operands, which are those of the Java method that defines it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LibraryCall {
    pub routine: Routine,
    pub is_double: bool,
    pub sizes: SmallVec<[i32; 10]>,
    /// Raw bits, a float's in the low half.
    pub factors: SmallVec<[u64; 2]>,
    /// Each array's address and bytes.
    pub arrays: SmallVec<[(Address, u64); 5]>,
    /// Scratch memory of [`LibraryPlan::workspace_bytes`].
    pub workspace: Address,
}

impl LibraryCall {
    /// What a plan depends on. cuBLAS chooses its kernels at each call, so one plan serves every shape.
    fn key(&self) -> (Routine, bool, &[i32]) {
        (self.routine, self.is_double, if self.routine.library() == Library::Cublas { &[] } else { &self.sizes })
    }
}

/// The handle, descriptors and choice of algorithm for calls of one routine and shape. Dropping one may wait for the
/// device.
pub trait LibraryPlan: Any + Send + Sync {
    fn workspace_bytes(&self) -> u64;
}

struct Entry {
    call: LibraryCall,
    plan: Arc<dyn LibraryPlan>,
    workspace: Option<Arc<Buffer>>,
}

/// The most recently used comes last.
#[derive(Default)]
pub(crate) struct LibraryPlans {
    entries: Mutex<Vec<Entry>>,
    workspaces: OnceLock<Arc<Memory>>,
}

impl LibraryPlans {
    pub fn get(&self, call: &LibraryCall) -> Option<Arc<dyn LibraryPlan>> {
        let mut entries = self.entries.lock();
        let position = entries.iter().rposition(|known| known.call.key() == call.key())?;
        entries[position..].rotate_left(1);
        entries.last().map(|entry| entry.plan.clone())
    }

    /// The workspace that stays with the call's plan, for use on `timeline` alone. `None` if there is no room for it.
    pub fn workspace(&self, call: &LibraryCall, timeline: &Timeline, service: &Arc<Timeline>) -> Option<Arc<Buffer>> {
        let mut entries = self.entries.lock();
        let entry = entries.iter_mut().rfind(|known| known.call.key() == call.key())?;
        if entry.workspace.is_none() {
            let workspaces = self.workspaces.get_or_init(|| Memory::new(service.clone(), KEPT_WORKSPACE_BYTES));
            entry.workspace = workspaces.allocate(timeline, entry.plan.workspace_bytes()).ok();
        }
        entry.workspace.clone()
    }

    /// Waits. A plan that is in use stays, so that it is never dropped by a thread that may not wait.
    pub fn insert(&self, call: &LibraryCall, plan: Arc<dyn LibraryPlan>) {
        let mut entries = self.entries.lock();
        let excess = (entries.len() + 1).saturating_sub(CAPACITY);
        let evicted: Vec<_> = entries.extract_if(.., |it| Arc::strong_count(&it.plan) == 1).take(excess).collect();
        entries.push(Entry { call: call.clone(), plan, workspace: None });
        drop(entries);
        drop(evicted);
    }
}

#[cfg(test)]
mod tests {
    use smallvec::smallvec;

    use super::*;

    struct Idle;

    impl LibraryPlan for Idle {
        fn workspace_bytes(&self) -> u64 {
            0
        }
    }

    fn call(routine: Routine, n: i32) -> LibraryCall {
        let (factors, arrays) = (SmallVec::new(), SmallVec::new());
        LibraryCall { routine, is_double: false, sizes: smallvec![n], factors, arrays, workspace: 0 }
    }

    #[test]
    fn the_cache_is_bounded_and_keeps_what_is_in_use_or_recent() {
        let (plans, in_use) = (LibraryPlans::default(), Arc::new(Idle));
        plans.insert(&call(Routine::Fft, 0), in_use.clone());
        for n in 1..1000 {
            plans.insert(&call(Routine::Fft, n), Arc::new(Idle));
            assert!(plans.get(&call(Routine::Fft, 1)).is_some());
        }
        assert_eq!(plans.entries.lock().len(), CAPACITY);
        assert_eq!([0, 2, 999].map(|n| plans.get(&call(Routine::Fft, n)).is_some()), [true, false, true]);
    }

    #[test]
    fn one_cublas_plan_serves_every_shape() {
        let plans = LibraryPlans::default();
        plans.insert(&call(Routine::Axpy, 1), Arc::new(Idle));
        assert!(plans.get(&call(Routine::Axpy, 2)).is_some());
    }
}
