//! A job that has queued everything, and what is known of it only once its ticket is complete. Until then, later jobs
//! on the stream build on it without waiting: on its pending fault, on its totals, and on its copies of heap arrays.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use cortado_plan::{Fault, Tail};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::faults::{PendingFault, SharedRecord};
use crate::profile::Profile;
use crate::staging::Slot;
use crate::write_back::{DeviceCopy, WriteBack};
use crate::{Activity, Error, HostArray, Result, Stream};

pub struct InFlight {
    pub(crate) stream: Arc<Stream>,
    pub(crate) ticket: u64,
    /// The record of the job's own kernels, if they may fault.
    pub(crate) fault_record: Option<SharedRecord>,
    pub(crate) dependencies: Dependencies,
    /// Both of those, as later jobs see them.
    pub(crate) pending_fault: Option<Arc<PendingFault>>,
    pub(crate) totals: Option<Arc<Totals>>,
    pub(crate) write_backs: Mutex<Vec<Arc<WriteBack>>>,
    pub(crate) profile: Mutex<Option<Box<Profile>>>,
}

/// An earlier job whose failure is this job's too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    StageBefore,
    /// The job that wrote this array parameter.
    Writer(usize),
}

#[derive(Default)]
pub(crate) struct Dependencies(pub SmallVec<[(Dependency, Arc<PendingFault>); 2]>);

impl Dependencies {
    pub fn first_failed(&self) -> Option<Dependency> {
        self.0.iter().find(|(_, fault)| fault.has_happened()).map(|&(dependency, _)| dependency)
    }
}

/// The arguments of a plan's tail.
pub struct Totals {
    pub(crate) tail: Tail,
    pub(crate) scalars: Vec<u64>,
    /// Pinned memory that will hold each array, and how many bytes that has.
    pub(crate) arrays: SmallVec<[(Arc<Slot>, usize); 2]>,
    /// The job's scalar results, but for the tail's.
    pub(crate) results: Vec<u64>,
}

/// How a job turned out.
pub enum Completion {
    /// With all its scalar results, if some were still to come.
    Succeeded(Option<Vec<u64>>),
    Threw(Fault),
    Skipped(Dependency),
}

impl InFlight {
    /// Work of which nothing is left to learn yet.
    pub(crate) fn new(stream: Arc<Stream>, ticket: u64, profile: Option<Box<Profile>>) -> InFlight {
        let (fault_record, dependencies, pending_fault, totals, write_backs) = Default::default();
        InFlight {
            stream,
            ticket,
            fault_record,
            dependencies,
            pending_fault,
            totals,
            write_backs,
            profile: profile.into(),
        }
    }

    pub fn may_fail(&self) -> bool {
        self.pending_fault.is_some()
    }

    /// Whether one of the job's own kernels may fault.
    pub fn may_throw(&self) -> bool {
        self.fault_record.is_some()
    }

    /// Whether it will have had no effect at all, should the stage before fail.
    pub fn is_conditional(&self) -> bool {
        self.dependencies.0.first().is_some_and(|(dependency, _)| *dependency == Dependency::StageBefore)
    }

    pub fn writes_back(&self) -> bool {
        !self.write_backs.lock().is_empty()
    }

    /// Whether some of what it writes back is known only by comparing, so that a later stage cannot start from it.
    pub fn compares(&self) -> bool {
        self.write_backs.lock().iter().any(|write_back| !write_back.updated.is_empty())
    }

    pub fn totals(&self) -> Option<Arc<Totals>> {
        self.totals.clone()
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
        if self.pending_fault.as_ref().is_some_and(|fault| fault.has_happened()) {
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

    /// For a job whose ticket is complete.
    pub fn completion(&self) -> Result<Completion> {
        self.require_complete()?;
        if let Some(dependency) = self.dependencies.first_failed() {
            return Ok(Completion::Skipped(dependency));
        }
        if let Some(fault) = self.fault_record.as_ref().map_or(Ok(None), |record| record.read(&self.stream.context))? {
            return Ok(Completion::Threw(fault));
        }
        self.pending_fault.iter().for_each(|fault| fault.rule_out());
        Ok(Completion::Succeeded(self.totals.as_ref().map(|totals| self.evaluate(totals))))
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

    fn evaluate(&self, totals: &Totals) -> Vec<u64> {
        // SAFETY: the ticket is complete, so the device only reads these slots now.
        let arrays: SmallVec<[&[u8]; 2]> = totals.arrays.iter().map(|it| unsafe { &*it.0.contents(it.1) }).collect();
        let bytes = arrays.iter().map(|it| it.len() as u64).sum();
        self.stream.context.stats.bytes_to_host.fetch_add(bytes, Ordering::Relaxed);
        let mut results = totals.results.clone();
        totals.tail.evaluate(&totals.scalars, &arrays, &mut results);
        results
    }
}
