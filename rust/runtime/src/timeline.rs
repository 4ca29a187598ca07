//! A device queue with numbered points, each of which keeps alive what the work before it uses.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};

use crate::relay::Relay;
use crate::{Buffer, Device, Error, Event, Operation, Result};

/// Buffers, staging slots and kernels that must outlive queued operations.
pub(crate) type Retained = SmallVec<[Arc<dyn Any + Send + Sync>; 8]>;

/// The driver blocks a caller once about a thousand launches and events are queued; stay well short of that.
const MAX_BACKLOG: usize = 384;

/// Work ends with a ticket. Tickets count from 1 and complete in order.
pub struct Timeline {
    device: Arc<dyn Device>,
    pub(crate) queue: Arc<Relay>,
    /// The tickets up to this one have run, and what they retained is dropped.
    retired: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    in_flight: VecDeque<Point>,
    spare_events: Vec<Arc<dyn Event>>,
    /// The sum of the weights in flight.
    backlog: usize,
    lost: Option<Error>,
}

struct Point {
    event: Arc<dyn Event>,
    /// Where the relay has to get to before the event is recorded.
    position: u64,
    weight: usize,
    _retained: Retained,
}

impl Timeline {
    pub(crate) fn new(device: &Arc<dyn Device>) -> Result<Arc<Self>> {
        let queue = Relay::new(device.new_queue()?);
        Ok(Arc::new(Self { device: device.clone(), queue, retired: AtomicU64::new(0), state: Mutex::default() }))
    }

    /// The driver's own name for the queue.
    pub fn handle(&self) -> u64 {
        self.queue.handle()
    }

    /// A ticket for everything queued so far, by anyone.
    pub fn mark(&self) -> Result<u64> {
        self.seal(Retained::new(), 1)
    }

    /// Ends a run of `weight` operations and returns its ticket.
    pub(crate) fn seal(&self, retained: Retained, weight: usize) -> Result<u64> {
        let mut state = self.state.lock();
        let event = state.spare_events.pop().map_or_else(|| self.device.new_event(), Ok);
        match event.and_then(|event| Ok((self.queue.record_soon(&event)?, event))) {
            Ok((position, event)) => {
                state.backlog += weight;
                state.in_flight.push_back(Point { event, position, weight, _retained: retained });
                Ok(self.retired() + state.in_flight.len() as u64)
            }
            Err(error @ Error::DeviceLost(_)) => Err(error),
            Err(error) => {
                // Without an event there is no knowing when the device is done with these.
                std::mem::forget(retained);
                Err(error)
            }
        }
    }

    /// Queues one operation with a ticket of its own.
    ///
    /// # Safety
    /// As for [`crate::Queue::issue`], with `retained` keeping what the operation names.
    pub(crate) unsafe fn issue(&self, operation: Operation, retained: Retained) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { self.queue.issue(operation)? };
        self.seal(retained, 1)
    }

    pub(crate) fn zero(&self, buffer: &Arc<Buffer>) -> Result<()> {
        let zero = Operation::Zero { address: buffer.address(), bytes: buffer.bytes() };
        // SAFETY: the buffer is retained until the operation has run.
        unsafe { self.issue(zero, smallvec![buffer.clone() as _]).map(drop) }
    }

    pub fn retired(&self) -> u64 {
        self.retired.load(Ordering::Acquire)
    }

    pub(crate) fn last_ticket(&self) -> u64 {
        let state = self.state.lock();
        self.retired() + state.in_flight.len() as u64
    }

    /// Whether more can be queued without the driver blocking the caller.
    pub(crate) fn has_room(&self) -> Result<bool> {
        if self.state.lock().backlog < MAX_BACKLOG {
            return Ok(true);
        }
        // When the device keeps up, one question to the driver is enough.
        if !self.wait(self.halfway(), Duration::ZERO)? {
            self.poll()?;
        }
        Ok(self.state.lock().backlog < MAX_BACKLOG)
    }

    pub(crate) fn wait_for_room(&self) -> Result<()> {
        while self.state.lock().backlog >= MAX_BACKLOG {
            self.finish(self.halfway())?;
        }
        Ok(())
    }

    /// The ticket in the middle of those in flight.
    fn halfway(&self) -> u64 {
        let retired = self.retired();
        retired + (self.last_ticket() - retired).div_ceil(2)
    }

    /// Whether `ticket` ran within `patience`. If so, it is retired.
    pub fn wait(&self, ticket: u64, patience: Duration) -> Result<bool> {
        let Some((event, position)) = self.event(ticket)? else { return Ok(true) };
        if !patience.is_zero() {
            self.queue.end_burst();
            self.queue.wait_until_issued(position);
        } else if !self.queue.has_issued(position) {
            return Ok(false);
        }
        let outcome = self.queue.check().and_then(|()| event.wait(patience));
        drop(event);
        match &outcome {
            Ok(true) => self.retire(ticket),
            Err(lost @ Error::DeviceLost(_)) => {
                let mut state = self.state.lock();
                state.lost = Some(lost.clone());
                state.in_flight.clear();
                state.backlog = 0;
            }
            _ => {}
        }
        outcome
    }

    pub(crate) fn finish(&self, ticket: u64) -> Result<()> {
        while !self.wait(ticket, Duration::from_secs(3600))? {}
        Ok(())
    }

    /// Waits for everything queued so far, sealed or not.
    pub(crate) fn drain(&self) -> Result<()> {
        // Even if sealing fails, waiting is what releases the earlier points.
        let sealed = self.seal(Retained::new(), 0);
        self.finish(self.last_ticket()).and(sealed).map(drop)
    }

    /// Retires all that has run, asking the driver about few events, and returns the last ticket retired.
    pub fn poll(&self) -> Result<u64> {
        let mut candidate = self.last_ticket();
        let mut unfinished = candidate + 1;
        while candidate > self.retired() {
            if !self.wait(candidate, Duration::ZERO)? {
                unfinished = candidate;
            }
            candidate = self.retired().midpoint(unfinished);
        }
        self.state.lock().lost.clone().map_or(Ok(self.retired()), Err)
    }

    /// Holds this timeline's later operations until `other`, of the same device, has reached `ticket`.
    pub fn follow(&self, other: &Timeline, ticket: u64) -> Result<()> {
        if std::ptr::eq(self, other) {
            return Ok(());
        }
        let Some((event, position)) = other.event(ticket)? else { return Ok(()) };
        other.queue.wait_until_issued(position);
        other.queue.check()?;
        self.queue.wait_for(&*event)
    }

    /// `None` once the ticket is retired.
    fn event(&self, ticket: u64) -> Result<Option<(Arc<dyn Event>, u64)>> {
        if ticket <= self.retired() {
            return Ok(None);
        }
        let state = self.state.lock();
        let Some(index) = ticket.checked_sub(self.retired() + 1) else { return Ok(None) };
        match (&state.lost, state.in_flight.get(index as usize)) {
            (Some(lost), _) => Err(lost.clone()),
            (None, Some(point)) => Ok(Some((point.event.clone(), point.position))),
            (None, None) => Err(Error::Misuse(format!("ticket {ticket} was never issued"))),
        }
    }

    fn retire(&self, ticket: u64) {
        let mut state = self.state.lock();
        while self.retired() < ticket {
            let Some(Point { event, weight, _retained: retained, .. }) = state.in_flight.pop_front() else { return };
            drop(retained);
            state.backlog -= weight;
            // An event that another thread is still asking about must not be recorded again.
            if Arc::strong_count(&event) == 1 {
                state.spare_events.push(event);
            }
            self.retired.fetch_add(1, Ordering::Release);
        }
    }
}
