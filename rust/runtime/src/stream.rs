//! A sequence of work on a device.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::smallvec;

use crate::graphs::Graphs;
use crate::library::LibraryPlans;
use crate::memory::Access;
use crate::profile::Profile;
use crate::timeline::Timeline;
use crate::{Activity, Address, Buffer, Context, Direction, Error, InFlight, Operation, PageLocked, Queued, Result};

/// Dropping a stream waits for all its work.
pub struct Stream {
    pub timeline: Arc<Timeline>,
    pub(crate) library_plans: LibraryPlans,
    pub(crate) graphs: Graphs,
    pub(crate) context: Arc<Context>,
}

impl Stream {
    pub fn new(context: Arc<Context>) -> Result<Arc<Self>> {
        let timeline = Timeline::new(&context.device)?;
        Ok(Arc::new(Self { timeline, library_plans: LibraryPlans::default(), graphs: Graphs::default(), context }))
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
        let in_flight = profile.is_some().then(|| {
            let (faults, totals, write_backs) = Default::default();
            Arc::new(InFlight { stream: self.clone(), ticket, faults, totals, write_backs, profile: profile.into() })
        });
        Ok(Queued { ticket, in_flight, scalars: Vec::new(), arrays: Vec::new() })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // Buffers and the timeline that retains them refer to each other until this has retired them.
        let _lost = self.timeline.drain();
    }
}
