//! The kernels that a context has loaded. Each is loaded at its first launch, since most variants never run.

use std::sync::{Arc, Weak};

use cortado_ir::KernelId;
use cortado_plan::Plan;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::{Device, LoadedKernel, Result};

/// The weak reference keeps the plan's address, which is the key, from being reused.
type Entry = (Weak<Plan>, Arc<dyn LoadedKernel>);

#[derive(Default)]
pub(crate) struct Kernels {
    loaded: RwLock<FxHashMap<(usize, KernelId), Entry>>,
}

impl Kernels {
    pub fn get(&self, plan: &Arc<Plan>, id: KernelId) -> Option<Arc<dyn LoadedKernel>> {
        self.loaded.read().get(&key(plan, id)).map(|(_, kernel)| kernel.clone())
    }

    /// The kernel stays loaded for as long as both the plan and the context live.
    pub fn load(&self, device: &dyn Device, plan: &Arc<Plan>, id: KernelId) -> Result<Arc<dyn LoadedKernel>> {
        let kernel = device.load(&plan.kernels[id.as_u32() as usize])?;
        let mut loaded = self.loaded.write();
        let orphans: Vec<_> = loaded.extract_if(|_, (plan, _)| plan.strong_count() == 0).collect();
        let winner = loaded.entry(key(plan, id)).or_insert_with(|| (Arc::downgrade(plan), kernel.clone())).1.clone();
        // Unloading can wait for the device, and launches must not wait for that.
        drop(loaded);
        drop(orphans);
        Ok(winner)
    }
}

fn key(plan: &Arc<Plan>, id: KernelId) -> (usize, KernelId) {
    (Arc::as_ptr(plan) as usize, id)
}
