//! Events. Recording one gives it a new latch, so that earlier waits keep their meaning, as in CUDA.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use cortado_runtime::{Error, Event, Result};
use parking_lot::{Condvar, Mutex};

use crate::Controls;

#[derive(Default)]
pub(crate) struct Latch {
    open: Mutex<bool>,
    opened: Condvar,
}

impl Latch {
    pub fn open(&self) {
        *self.open.lock() = true;
        self.opened.notify_all();
    }

    pub fn wait(&self) {
        self.opened.wait_while(&mut self.open.lock(), |open| !*open);
    }

    fn wait_for(&self, patience: Duration) -> bool {
        let mut open = self.open.lock();
        if !patience.is_zero() {
            self.opened.wait_while_for(&mut open, |open| !*open, patience);
        }
        *open
    }
}

pub(crate) struct SimulatedEvent {
    controls: Arc<Controls>,
    /// `None` until the event is first recorded.
    pub latch: Mutex<Option<Arc<Latch>>>,
}

impl SimulatedEvent {
    pub fn new(controls: Arc<Controls>) -> Self {
        Self { controls, latch: Mutex::default() }
    }

    pub fn of(event: &dyn Event) -> Result<&Self> {
        (event as &dyn Any).downcast_ref().ok_or_else(|| Error::Misuse("the event belongs to another device".into()))
    }
}

impl Event for SimulatedEvent {
    fn wait(&self, patience: Duration) -> Result<bool> {
        let latch = self.latch.lock().clone();
        let reached = latch.is_none_or(|latch| latch.wait_for(patience));
        self.controls.check().map(|()| reached)
    }
}
