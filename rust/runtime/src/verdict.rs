//! What a job leaves with its stream because it can be known, or done, only once its ticket is complete. Until then,
//! later jobs on the stream build on it without waiting.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use cortado_plan::{Fault, Tail};
use smallvec::SmallVec;

use crate::faults::FaultRecord;
use crate::profile::Profile;
use crate::staging::Slot;
use crate::transfer::pinned_bytes;
use crate::{Activity, Address, Buffer, Direction, Error, HostArray, Result, Stream};

#[derive(Default)]
pub(crate) struct Verdict {
    pub doubt: Option<Arc<Doubt>>,
    pub totals: Option<Arc<Totals>>,
    /// The heap arrays that the job wrote, each with its index and its new contents.
    pub write_backs: Vec<(usize, Arc<Buffer>)>,
}

/// How a job that is in flight may yet fail.
pub struct Doubt {
    /// Those of earlier jobs, which no kernel of this job has passed on to its own record.
    pub(crate) inherited: SmallVec<[Arc<FaultRecord>; 2]>,
    pub(crate) own: Option<Arc<FaultRecord>>,
    /// The job's new arrays, which hold nothing of worth if it fails, until something else writes them.
    pub(crate) expendable: SmallVec<[Address; 2]>,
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
pub enum Finding {
    /// With all its scalar results, if some were still to come.
    Succeeded(Option<Vec<u64>>),
    Threw(Fault),
    /// Work that it relied on has failed.
    Skipped,
}

impl Doubt {
    pub(crate) fn records(&self) -> impl Iterator<Item = &Arc<FaultRecord>> {
        self.inherited.iter().chain(&self.own)
    }
}

impl Verdict {
    pub fn is_empty(&self) -> bool {
        self.doubt.is_none() && self.totals.is_none() && self.write_backs.is_empty()
    }
}

/// A ticket has no verdict once it has been asked how it turned out.
impl Stream {
    pub fn doubt(&self, ticket: u64) -> Option<Arc<Doubt>> {
        self.verdicts.lock().get(&ticket)?.doubt.clone()
    }

    pub fn totals(&self, ticket: u64) -> Option<Arc<Totals>> {
        self.verdicts.lock().get(&ticket)?.totals.clone()
    }

    /// What the job that ended with `ticket` has yet to write back to the heap array that it knew by `index`.
    pub fn written_copy(&self, ticket: u64, index: usize) -> Weak<Buffer> {
        let verdicts = self.verdicts.lock();
        let mut copies = verdicts.get(&ticket).into_iter().flat_map(|verdict| &verdict.write_backs);
        copies.find(|copy| copy.0 == index).map(|copy| Arc::downgrade(&copy.1)).unwrap_or_default()
    }

    /// Waits for `ticket`, and writes its job's heap arrays back unless that has failed. Says whether it did.
    pub fn write_back(&self, ticket: u64, heap: &mut [&mut dyn HostArray]) -> Result<bool> {
        let outcome = self.timeline.finish(ticket).and_then(|()| self.download_copies(ticket, heap));
        let freed = self.verdicts.lock().get_mut(&ticket).map(|verdict| std::mem::take(&mut verdict.write_backs));
        drop(freed);
        outcome
    }

    fn download_copies(&self, ticket: u64, heap: &mut [&mut dyn HostArray]) -> Result<bool> {
        let copies = match self.verdicts.lock().get(&ticket) {
            Some(Verdict { doubt: Some(doubt), .. }) if doubt.records().any(|it| it.is_set()) => return Ok(false),
            Some(verdict) => verdict.write_backs.clone(),
            None => return Ok(false),
        };
        let context = &*self.context;
        context.check_wanted()?;
        let mut profile = self.profiles.lock().remove(&ticket);
        for (index, buffer) in copies {
            let host = heap.get_mut(index).filter(|host| host.byte_len() as u64 == buffer.bytes());
            let host = host.ok_or_else(|| Error::Misuse("a heap array is missing".into()))?;
            let activity = || Activity::copy(Direction::ToHost, buffer.bytes());
            let download = || context.download(&buffer, 0, *host);
            Profile::time(&mut profile, &context.memory.service.queue, activity, download)?;
        }
        self.profiles.lock().extend(profile.map(|profile| (ticket, profile)));
        Ok(true)
    }

    /// How the job that ended with `ticket`, which is complete, turned out. It is reported once.
    pub fn take_finding(&self, ticket: u64) -> Result<Finding> {
        if ticket > self.timeline.retired() {
            return Err(Error::Misuse(format!("ticket {ticket} is not complete")));
        }
        let verdict = self.verdicts.lock().remove(&ticket).unwrap_or_default();
        if let Some(doubt) = verdict.doubt {
            if doubt.inherited.iter().any(|it| it.is_set()) || doubt.own.as_ref().is_some_and(|it| it.was_skipped()) {
                return Ok(Finding::Skipped);
            }
            if let Some(fault) = doubt.own.as_ref().map_or(Ok(None), |record| record.read(&self.context))? {
                return Ok(Finding::Threw(fault));
            }
        }
        Ok(Finding::Succeeded(verdict.totals.map(|totals| self.evaluate(&totals))))
    }

    fn evaluate(&self, totals: &Totals) -> Vec<u64> {
        // SAFETY: the ticket is complete, so the device only reads these slots now.
        let contents = |(slot, bytes): &(Arc<Slot>, usize)| unsafe { &*pinned_bytes(slot.address, *bytes) };
        let arrays: SmallVec<[&[u8]; 2]> = totals.arrays.iter().map(contents).collect();
        self.context.stats.bytes_to_host.fetch_add(arrays.iter().map(|it| it.len() as u64).sum(), Ordering::Relaxed);
        let mut results = totals.results.clone();
        totals.tail.evaluate(&totals.scalars, &arrays, &mut results);
        results
    }
}
