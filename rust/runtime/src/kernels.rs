//! The kernels that are loaded. Each is loaded at its first launch, since most variants never run, and then serves
//! every executor on the device for as long as its plan lives.

use std::ptr;
use std::sync::{Arc, LazyLock, Weak};

use cortado_ir::{Kernel, KernelId, SourceMap};
use cortado_plan::Plan;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::{Device, LoadedKernel, Result};

/// The addresses of the device's description and of the plan.
type Key = (usize, usize, KernelId);

/// The weak reference keeps the plan's address from being reused.
type Entry = (Weak<Plan>, Arc<dyn LoadedKernel>);

static LOADED: LazyLock<RwLock<FxHashMap<Key, Entry>>> = LazyLock::new(RwLock::default);

type Observer = Box<dyn Fn(&Kernel, &SourceMap) + Send + Sync>;

static OBSERVER: RwLock<Option<Observer>> = RwLock::new(None);

/// Shows it each later kernel just before that is loaded, in place of any earlier observer.
pub fn observe_kernels(observer: Observer) {
    *OBSERVER.write() = Some(observer);
}

pub(crate) fn get(device: &dyn Device, plan: &Arc<Plan>, id: KernelId) -> Option<Arc<dyn LoadedKernel>> {
    LOADED.read().get(&key(device, plan, id)).map(|(_, kernel)| kernel.clone())
}

pub(crate) fn load(device: &dyn Device, plan: &Arc<Plan>, id: KernelId) -> Result<Arc<dyn LoadedKernel>> {
    let code = &plan.kernels[id.as_u32() as usize];
    OBSERVER.read().iter().for_each(|observe| observe(code, &plan.source));
    let kernel = device.load(code, &plan.source)?;
    let mut loaded = LOADED.write();
    let orphans: Vec<_> = loaded.extract_if(|_, (plan, _)| plan.strong_count() == 0).collect();
    let entry = loaded.entry(key(device, plan, id)).or_insert_with(|| (Arc::downgrade(plan), kernel.clone()));
    let winner = entry.1.clone();
    // Unloading can wait for the device, and launches must not wait for that.
    drop(loaded);
    drop(orphans);
    Ok(winner)
}

pub(crate) fn unload_all() {
    let loaded = std::mem::take(&mut *LOADED.write());
    drop(loaded);
}

fn key(device: &dyn Device, plan: &Arc<Plan>, id: KernelId) -> Key {
    (ptr::from_ref(device.info()).addr(), Arc::as_ptr(plan).addr(), id)
}
