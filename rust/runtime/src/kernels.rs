//! The kernels that are loaded. Each is loaded at its first launch, since most variants never run, and then serves
//! every executor on the device for as long as its plan lives.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Weak};
use std::{panic, ptr, thread};

use cortado_ir::{Kernel, KernelId, SourceMap};
use cortado_plan::Plan;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::{Device, LoadedKernel, Result};

/// The driver's compiler takes tens of megabytes for each.
const MAX_LOADERS: usize = 32;
/// It also recurses.
const LOADER_STACK_BYTES: usize = 64 << 20;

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

/// Those of some kernels that are not loaded, each once.
pub(crate) fn missing(device: &dyn Device, plan: &Arc<Plan>, ids: impl Iterator<Item = KernelId>) -> Vec<KernelId> {
    let (loaded, mut missing) = (LOADED.read(), Vec::new());
    for id in ids.filter(|&id| !loaded.contains_key(&key(device, plan, id))) {
        missing.extend((!missing.contains(&id)).then_some(id));
    }
    missing
}

/// Loads two or more on a thread to a core, and passes over those that fail.
pub(crate) fn load_together(device: &dyn Device, plan: &Arc<Plan>, ids: &[KernelId]) {
    if ids.len() < 2 {
        return;
    }
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(&id) = ids.get(next.fetch_add(1, Ordering::Relaxed)) {
            let _left_for_its_launch = load(device, plan, id);
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(ids.len()).min(MAX_LOADERS);
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().name("cortado-load".into()).stack_size(LOADER_STACK_BYTES);
        let helpers: Vec<_> = (0..threads).map(start).filter_map(|it| it.spawn_scoped(scope, work).ok()).collect();
        helpers.into_iter().for_each(|helper| helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
    });
}

pub(crate) fn unload_all() {
    let loaded = std::mem::take(&mut *LOADED.write());
    drop(loaded);
}

fn key(device: &dyn Device, plan: &Arc<Plan>, id: KernelId) -> Key {
    (ptr::from_ref(device.info()).addr(), Arc::as_ptr(plan).addr(), id)
}
