//! A sequence of work on a device, and how its completion is observed.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use smallvec::smallvec;

use crate::library::LibraryPlans;
use crate::memory::Access;
use crate::profile::Profile;
use crate::timeline::Timeline;
use crate::{Activity, Address, Buffer, Context, Direction, Error, InFlight, Operation, PageLocked, Queued, Result};

/// The driver blocks a caller once about a thousand launches and events are queued; stay well short of that.
const MAX_BACKLOG: usize = 384;

/// Work ends with a ticket. Tickets count from 1 and complete in order. Dropping a stream waits for them all.
pub struct Stream {
    pub(crate) timeline: Arc<Timeline>,
    pub(crate) library_plans: LibraryPlans,
    pub(crate) context: Arc<Context>,
}

impl Stream {
    pub fn new(context: Arc<Context>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            timeline: Timeline::new(&context.device)?,
            library_plans: LibraryPlans::default(),
            context,
        }))
    }

    /// The driver's own name for the stream.
    pub fn handle(&self) -> u64 {
        self.timeline.queue.handle()
    }

    /// A ticket for everything queued so far, by anyone.
    pub fn mark(&self) -> Result<u64> {
        self.timeline.seal(smallvec![], 1)
    }

    /// Waits up to `patience` for `ticket`, and returns the last ticket known to be complete.
    pub fn wait(&self, ticket: u64, patience: Duration) -> Result<u64> {
        self.timeline.wait(ticket, patience)?;
        Ok(self.timeline.retired())
    }

    /// Returns the last complete ticket.
    pub fn poll(&self) -> Result<u64> {
        self.timeline.poll()
    }

    /// Holds later work until `other`, a stream of the same device, has completed `ticket`.
    pub fn follow(&self, other: &Stream, ticket: u64) -> Result<()> {
        self.timeline.follow(&other.timeline, ticket)
    }

    /// Whether more can be queued without the driver blocking the caller.
    pub fn has_room(&self) -> Result<bool> {
        if self.timeline.backlog() < MAX_BACKLOG {
            return Ok(true);
        }
        // When the device keeps up, one question to the driver is enough.
        if !self.timeline.wait(self.halfway(), Duration::ZERO)? {
            self.timeline.poll()?;
        }
        Ok(self.timeline.backlog() < MAX_BACKLOG)
    }

    pub fn wait_for_room(&self) -> Result<()> {
        while self.timeline.backlog() >= MAX_BACKLOG {
            self.timeline.finish(self.halfway())?;
        }
        Ok(())
    }

    /// The ticket in the middle of those in flight.
    fn halfway(&self) -> u64 {
        let retired = self.timeline.retired();
        retired + (self.timeline.last_ticket() - retired).div_ceil(2)
    }

    /// Queues a copy of all of `buffer` from or to the [`PageLocked`] memory at `host`.
    pub fn copy_page_locked(
        self: &Arc<Self>,
        direction: Direction,
        buffer: &Arc<Buffer>,
        host: Address,
    ) -> Result<Queued> {
        let Some(allocation) = PageLocked::containing(host, buffer.bytes()) else {
            return Err(Error::Misuse("the host memory is not page-locked".into()));
        };
        let stats = &self.context.stats;
        let (access, to, from, counter) = match direction {
            Direction::ToDevice => (Access::Write, buffer.address(), host, &stats.bytes_to_device),
            Direction::ToHost => (Access::Read, host, buffer.address(), &stats.bytes_to_host),
            Direction::WithinDevice => return Err(Error::Misuse("one end must be on the host".into())),
        };
        buffer.order(&self.timeline, access)?;
        let (queue, mut profile) = (&self.timeline.queue, self.context.new_profile());
        // SAFETY: both ranges were checked, and are retained until the copy has run.
        let copy = || unsafe { queue.issue(Operation::Copy { direction, to, from, bytes: buffer.bytes() }) };
        Profile::time(&mut profile, queue, || Activity::copy(direction, buffer.bytes()), copy)?;
        let ticket = self.timeline.seal(smallvec![buffer.clone() as _, allocation as _], 1)?;
        buffer.record(&self.timeline, ticket, access);
        if access == Access::Write {
            buffer.set_pending_writer(None);
        }
        counter.fetch_add(buffer.bytes(), Ordering::Relaxed);
        let in_flight = profile.map(|profile| Arc::new(InFlight::new(self.clone(), ticket, Some(profile))));
        Ok(Queued { ticket, in_flight, scalars: Vec::new(), arrays: Vec::new() })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // Buffers and the timeline that retains them refer to each other until this has retired them.
        let _lost = self.timeline.drain();
    }
}
