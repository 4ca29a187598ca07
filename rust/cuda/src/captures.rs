//! Keeps graph captures apart from what would invalidate them. Destroying a library's handle, trying its algorithms and
//! `cuMemFree` each synchronise the whole context.

use parking_lot::{RwLock, RwLockReadGuard};

static CAPTURES: RwLock<()> = RwLock::new(());

/// The capture lasts until the guard drops. Any number may overlap.
pub(crate) fn begin() -> RwLockReadGuard<'static, ()> {
    CAPTURES.read()
}

pub(crate) fn excluding_captures<T>(action: impl FnOnce() -> T) -> T {
    let _alone = CAPTURES.write();
    action()
}
