//! A job that has queued everything, and what is known of it only once its ticket is complete. Until then, later jobs
//! on the stream build on it without waiting: on its pending fault, on its totals, and on its copies of heap arrays.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::faults::{PendingFault, SharedRecord};
use crate::job::{Dependencies, Step};
use crate::profile::Profile;
use crate::write_back::{DeviceCopy, WriteBack};
use crate::{Activity, Error, HostArray, Result, Stream, Totals};

pub struct InFlight {
    pub(crate) stream: Arc<Stream>,
    pub(crate) ticket: u64,
    pub(crate) faults: Faults,
    pub totals: Option<Arc<Totals>>,
    pub(crate) write_backs: Mutex<Vec<Arc<WriteBack>>>,
    pub(crate) profile: Mutex<Option<Box<Profile>>>,
}

/// How a job may yet fail.
#[derive(Default)]
pub(crate) struct Faults {
    /// The record of the job's own kernels, if they may fault.
    pub own: Option<SharedRecord>,
    pub dependencies: Dependencies,
    /// Both of those, as later jobs see them.
    pub pending: Option<Arc<PendingFault>>,
}

impl InFlight {
    pub fn may_fail(&self) -> bool {
        self.faults.pending.is_some()
    }

    /// Whether one of the job's own kernels may fault.
    pub fn may_throw(&self) -> bool {
        self.faults.own.is_some()
    }

    /// Whether it will have had no effect at all, should the stage before fail.
    pub fn is_conditional(&self) -> bool {
        self.faults.dependencies.stage_before().is_some()
    }

    pub fn writes_back(&self) -> bool {
        !self.write_backs.lock().is_empty()
    }

    /// Whether some of what it writes back is known only by comparing, so that a later stage cannot start from it.
    pub fn compares(&self) -> bool {
        self.write_backs.lock().iter().any(|write_back| !write_back.writes.baselines.is_empty())
    }

    /// The newer contents of the heap array that the job knew by `index`, until they have been written back. A strong
    /// reference would keep their memory from a job that is waiting for some.
    pub fn device_copy(&self, index: usize) -> Weak<DeviceCopy> {
        let write_backs = self.write_backs.lock();
        write_backs.iter().find(|it| it.index == index).map(|it| Arc::downgrade(&it.copy)).unwrap_or_default()
    }

    /// Waits for the job, and gives its writes to the heap arrays unless it has failed.
    pub fn write_back(&self, heap: &mut [&mut dyn HostArray]) -> Result<()> {
        let outcome = self.stream.timeline.finish(self.ticket).and_then(|()| self.download(heap));
        let freed = std::mem::take(&mut *self.write_backs.lock());
        drop(freed);
        outcome
    }

    fn download(&self, heap: &mut [&mut dyn HostArray]) -> Result<()> {
        if self.faults.pending.as_ref().is_some_and(|fault| fault.has_happened()) {
            return Ok(());
        }
        self.stream.context.check_wanted()?;
        let write_backs = self.write_backs.lock().clone();
        for write_back in write_backs {
            let host = heap.get_mut(write_back.index).ok_or_else(|| Error::Misuse("a heap array is missing".into()))?;
            write_back.run(&self.stream.context, *host, &mut self.profile.lock())?;
        }
        Ok(())
    }

    /// How a job turned out whose ticket is complete. Gives all its scalar results, if some were still to come.
    pub fn completion(&self) -> Step<Option<Vec<u64>>> {
        self.require_complete()?;
        self.faults.dependencies.check()?;
        self.faults.own.iter().try_for_each(|record| record.check(&self.stream.context))?;
        self.faults.pending.iter().for_each(|fault| fault.rule_out());
        // SAFETY: the ticket is complete.
        Ok(self.totals.as_ref().map(|totals| unsafe { totals.evaluate(&self.stream.context.stats) }))
    }

    /// What a job whose ticket is complete spent its time on. It is reported once.
    pub fn take_profile(&self) -> Result<Vec<(Activity, Duration)>> {
        self.require_complete()?;
        self.profile.lock().take().map_or(Ok(Vec::new()), |profile| profile.finish())
    }

    fn require_complete(&self) -> Result<()> {
        let is_complete = self.ticket <= self.stream.timeline.retired();
        is_complete.then_some(()).ok_or_else(|| Error::Misuse(format!("ticket {} is not complete", self.ticket)))
    }
}
