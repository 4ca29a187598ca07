//! Things that are costly to make, which a context makes a batch at a time and lends out.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::{Context, Result};

/// What was returned last is lent first.
pub(crate) struct Pool<T> {
    make_batch: fn(&Context) -> Result<Vec<T>>,
    batches_left: Mutex<usize>,
    free: Mutex<Vec<T>>,
    returned: Condvar,
}

impl<T> Pool<T> {
    pub fn new(max_batches: usize, make_batch: fn(&Context) -> Result<Vec<T>>) -> Arc<Self> {
        Arc::new(Pool {
            make_batch,
            batches_left: max_batches.into(),
            free: Mutex::default(),
            returned: Condvar::new(),
        })
    }

    pub fn take(self: &Arc<Self>) -> Option<Lease<T>> {
        self.free.lock().pop().map(|item| Lease { pool: self.clone(), item: Some(item) })
    }

    /// As [`Pool::take`], making a batch if that is needed and allowed.
    pub fn take_or_grow(self: &Arc<Self>, context: &Context) -> Result<Option<Lease<T>>> {
        let mut batches_left = self.batches_left.lock();
        loop {
            let lease = self.take();
            if lease.is_some() || *batches_left == 0 {
                return Ok(lease);
            }
            let batch = (self.make_batch)(context)?;
            *batches_left -= 1;
            self.free.lock().extend(batch);
        }
    }

    /// As [`Pool::take_or_grow`], waiting for a lease to end if the pool may not grow.
    pub fn take_or_wait(self: &Arc<Self>, context: &Context) -> Result<Lease<T>> {
        loop {
            match self.take_or_grow(context)? {
                Some(lease) => return Ok(lease),
                None => self.returned.wait_while(&mut self.free.lock(), |free| free.is_empty()),
            }
        }
    }
}

pub(crate) struct Lease<T> {
    pool: Arc<Pool<T>>,
    item: Option<T>,
}

impl<T> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item.as_ref().expect("only dropping takes the item")
    }
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        self.pool.free.lock().extend(self.item.take());
        self.pool.returned.notify_one();
    }
}
