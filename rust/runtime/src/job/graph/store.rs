//! The memory and events that a graph owns. A recording with the same needs as the one before is given the same
//! things in the same order, so that its operations come out equal.

use std::sync::Arc;
use std::time::Duration;

use crate::job::{Caller, Step};
use crate::staging::Pinned;
use crate::{Address, Buffer, Event, Stream};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Claim {
    /// The recording in progress has not asked for it.
    Unwanted,
    Held,
    /// Later operations of the same recording may have it.
    Returned,
}

pub(super) struct Store {
    stream: Arc<Stream>,
    buffers: Vec<(Claim, Arc<Buffer>)>,
    /// What host code stores into arrays.
    constants: Option<Pinned>,
    timers: Vec<Arc<dyn Event>>,
    timers_held: usize,
    /// Whether anything was freed since [`Store::end`] last said so.
    shrank: bool,
    /// The ticket of the last launch, or `None` if that ended without one.
    last_ticket: Option<u64>,
}

impl Store {
    pub fn new(stream: Arc<Stream>) -> Store {
        let (buffers, constants, timers) = Default::default();
        Store { stream, buffers, constants, timers, timers_held: 0, shrank: false, last_ticket: Some(0) }
    }

    pub fn note_launch(&mut self, ticket: Option<u64>) {
        self.last_ticket = ticket;
    }

    fn wait_until_idle(&self, caller: &Caller) -> Step {
        let timeline = &self.stream.timeline;
        match self.last_ticket {
            Some(ticket) if timeline.wait(ticket, Duration::ZERO)? => Ok(()),
            Some(ticket) => caller.may_wait().and_then(|()| Ok(timeline.finish(ticket)?)),
            None => caller.may_wait().and_then(|()| Ok(timeline.drain()?)),
        }
    }

    /// Waits for the last launch. A lost device has nothing left to wait for.
    pub fn finish(&self) {
        let timeline = &self.stream.timeline;
        let _lost = self.last_ticket.map_or_else(|| timeline.drain(), |ticket| timeline.finish(ticket));
    }

    pub fn begin(&mut self) {
        self.buffers.iter_mut().for_each(|(claim, _)| *claim = Claim::Unwanted);
        self.timers_held = 0;
    }

    /// Frees what the recording did not want. Returns whether earlier operations may name memory that is gone.
    pub fn end(&mut self, caller: &Caller) -> Step<bool> {
        self.free_unwanted_buffers(caller)?;
        Ok(std::mem::take(&mut self.shrank))
    }

    /// A buffer for the operations from here on.
    pub fn buffer(&mut self, bytes: u64, caller: &Caller) -> Step<Arc<Buffer>> {
        self.claim(bytes, &[Claim::Unwanted, Claim::Returned], caller)
    }

    /// One that no earlier operation uses either, so that it can be filled before the graph is launched.
    pub fn unshared_buffer(&mut self, bytes: u64, caller: &Caller) -> Step<Arc<Buffer>> {
        self.claim(bytes, &[Claim::Unwanted], caller)
    }

    fn claim(&mut self, bytes: u64, among: &[Claim], caller: &Caller) -> Step<Arc<Buffer>> {
        let fits = |(claim, buffer): &&mut (Claim, Arc<Buffer>)| among.contains(claim) && buffer.bytes() == bytes;
        if let Some((claim, buffer)) = self.buffers.iter_mut().find(fits) {
            *claim = Claim::Held;
            return Ok(buffer.clone());
        }
        caller.may_wait()?;
        // A shape has changed, and the graph must not need room for both.
        self.free_unwanted_buffers(caller)?;
        let buffer = self.stream.context.allocate(bytes)?;
        self.buffers.push((Claim::Held, buffer.clone()));
        Ok(buffer)
    }

    pub fn give_back(&mut self, address: Address) {
        if let Some((claim, _)) = self.buffers.iter_mut().find(|(_, buffer)| buffer.address() == address) {
            *claim = Claim::Returned;
        }
    }

    /// Puts the recording's constants where the graph can copy them from.
    pub fn stage(&mut self, bytes: &[u8], caller: &Caller) -> Step<Address> {
        if self.constants.as_ref().map_or(0, |pinned| pinned.bytes) != bytes.len() {
            caller.may_wait()?;
            self.wait_until_idle(caller)?;
            self.shrank |= self.constants.take().is_some();
            self.constants = (!bytes.is_empty()).then(|| Pinned::new(&self.stream.context, bytes.len())).transpose()?;
        }
        let Some(pinned) = &self.constants else { return Ok(0) };
        self.wait_until_idle(caller)?;
        // SAFETY: the store owns the memory, and no replay is in flight.
        unsafe { pinned.contents(bytes.len()) }.copy_from_slice(bytes);
        Ok(pinned.address)
    }

    pub fn timer(&mut self) -> Step<Arc<dyn Event>> {
        if self.timers_held == self.timers.len() {
            self.timers.push(self.stream.context.device.new_timer()?);
        }
        self.timers_held += 1;
        Ok(self.timers[self.timers_held - 1].clone())
    }

    fn free_unwanted_buffers(&mut self, caller: &Caller) -> Step {
        if self.buffers.iter().any(|(claim, _)| *claim == Claim::Unwanted) {
            self.wait_until_idle(caller)?;
            self.buffers.retain(|(claim, _)| *claim != Claim::Unwanted);
            self.shrank = true;
        }
        Ok(())
    }
}
