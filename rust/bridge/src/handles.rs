//! Generation-tagged ids for the native objects that Java holds. A stale or forged id is an error, never a crash.

use std::sync::{Arc, LazyLock};

use jni::sys::jlong;
use parking_lot::RwLock;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

use crate::guard::{Error, Result};

/// The live objects of one kind. No handle is ever 0.
pub struct Handles<T> {
    kind: &'static str,
    objects: LazyLock<RwLock<SlotMap<DefaultKey, Arc<T>>>>,
}

impl<T> Handles<T> {
    /// `kind` names the objects in error messages.
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, objects: LazyLock::new(RwLock::default) }
    }

    pub fn insert(&self, object: Arc<T>) -> jlong {
        self.objects.write().insert(object).data().as_ffi() as jlong
    }

    pub fn find(&self, handle: jlong) -> Option<Arc<T>> {
        key(handle).and_then(|key| self.objects.read().get(key).cloned())
    }

    pub fn get(&self, handle: jlong) -> Result<Arc<T>> {
        self.find(handle).ok_or_else(|| self.stale(handle))
    }

    /// Returns the object, so that it is dropped outside the table's lock.
    pub fn remove(&self, handle: jlong) -> Result<Arc<T>> {
        key(handle).and_then(|key| self.objects.write().remove(key)).ok_or_else(|| self.stale(handle))
    }

    /// Makes every handle stale. The objects are dropped outside the table's lock.
    pub fn clear(&self) {
        let objects: Vec<_> = self.objects.write().drain().collect();
        drop(objects);
    }

    fn stale(&self, handle: jlong) -> Error {
        Error::State(format!("{handle:#x} is not the handle of a live {}", self.kind))
    }
}

/// `from_ffi` repairs an even generation into an odd one, which would let two handles name one object.
fn key(handle: jlong) -> Option<DefaultKey> {
    let data = KeyData::from_ffi(handle as u64);
    (data.as_ffi() == handle as u64).then(|| data.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_handle_stays_dead_when_its_slot_is_reused() {
        let handles = Handles::new("number");
        let first = handles.insert(Arc::new(1));
        handles.remove(first).unwrap();
        let second = handles.insert(Arc::new(2));
        assert!(handles.get(first).is_err());
        assert!(handles.remove(first).is_err());
        assert_eq!(*handles.get(second).unwrap(), 2);
    }

    #[test]
    fn made_up_handles_are_errors() {
        let handles = Handles::new("number");
        let real = handles.insert(Arc::new(1));
        for forged in [0, -1, 1, real + 1, real ^ (1 << 32), jlong::MIN] {
            assert!(handles.get(forged).is_err(), "{forged:#x}");
        }
    }
}
