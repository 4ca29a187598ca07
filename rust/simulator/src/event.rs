//! Events. Recording one gives it a new latch, so that earlier waits keep their meaning, as in CUDA.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cortado_runtime::{Error, Event, Result};
use parking_lot::{Condvar, Mutex};

use crate::Controls;

#[derive(Default)]
pub(crate) struct Latch {
    /// When it was opened.
    open: Mutex<Option<Instant>>,
    opened: Condvar,
}

impl Latch {
    pub fn open(&self) {
        *self.open.lock() = Some(Instant::now());
        self.opened.notify_all();
    }

    pub fn wait(&self) {
        self.opened.wait_while(&mut self.open.lock(), |open| open.is_none());
    }

    fn wait_for(&self, patience: Duration) -> bool {
        let mut open = self.open.lock();
        if !patience.is_zero() {
            self.opened.wait_while_for(&mut open, |open| open.is_none(), patience);
        }
        open.is_some()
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

    fn since(&self, earlier: &dyn Event) -> Result<Duration> {
        let [start, end] = [Self::of(earlier)?, self].map(|event| *event.latch.lock().as_ref()?.open.lock());
        start.zip(end).map(|(start, end)| end - start).ok_or_else(|| Error::Misuse("a timer was not reached".into()))
    }
}
