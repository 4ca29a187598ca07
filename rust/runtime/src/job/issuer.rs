//! The device's side of a job: what it has queued, what that keeps alive, and whether any of it has faulted.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_plan::{ArrayId, Execution, Plan};

use super::arrays::Arrays;
use super::gates::Gates;
use super::mailbox::Mailbox;
use super::{Halt, Outcome, ResultArray, Returned, Step, Turn};
use crate::faults::FaultRecord;
use crate::host::check_range;
use crate::profile::Profile;
use crate::timeline::Retained;
use crate::verdict::Verdict;
use crate::{Activity, Buffer, Context, Direction, Result, Stream};

pub(super) struct Issuer {
    pub stream: Arc<Stream>,
    pub arrays: Arrays,
    pub gates: Gates,
    pub fault_record: Option<Arc<FaultRecord>>,
    /// Whether a kernel that may fault was launched since the record was last read.
    pub unconfirmed: bool,
    /// Operations queued since the last ticket, and what they use besides `arrays`.
    pub unsealed: usize,
    pub retained: Retained,
    pub mailbox: Option<Mailbox>,
    pub plan: Arc<Plan>,
    pub profile: Option<Box<Profile>>,
}

impl Issuer {
    pub fn new(stream: Arc<Stream>, plan: Arc<Plan>, arrays: Arrays) -> Issuer {
        let (retained, profile) = (Retained::new(), stream.context.new_profile());
        Issuer {
            stream,
            arrays,
            gates: Gates::default(),
            fault_record: None,
            unconfirmed: false,
            unsealed: 0,
            retained,
            mailbox: None,
            plan,
            profile,
        }
    }

    /// Ends the job, and leaves with the stream what can be known only once its ticket is complete.
    pub fn conclude(&mut self, scalars: Vec<u64>, arrays: Vec<ResultArray>, mut verdict: Verdict) -> Result<Returned> {
        let is_new = |buffer: &Arc<Buffer>| !self.arrays.is_argument(buffer);
        verdict.doubt = self.doubt(arrays.iter().filter_map(|array| match array {
            ResultArray::Device(buffer, _) if is_new(buffer) => Some(buffer.address()),
            _ => None,
        }));
        // After a read there is nothing left to wait for, and a new event would take microseconds to say so.
        let is_idle = self.unsealed == 0 && self.profile.is_none() && verdict.is_empty();
        let ticket = if is_idle { self.stream.timeline.last_ticket() } else { self.seal()? };
        let returned = Returned {
            ticket,
            may_throw: self.unconfirmed,
            is_in_doubt: verdict.doubt.is_some(),
            has_late_scalars: verdict.totals.is_some(),
            writes_back: !verdict.write_backs.is_empty(),
            scalars,
            arrays,
        };
        if !verdict.is_empty() {
            self.stream.verdicts.lock().insert(ticket, verdict);
        }
        if let Some(profile) = self.profile.take() {
            self.stream.profiles.lock().insert(ticket, profile);
        }
        Ok(returned)
    }

    /// Runs a copy that has a lane of its own, and is waited for. It is timed on a queue that runs no kernels.
    pub fn transfer(
        &mut self,
        direction: Direction,
        bytes: u64,
        copy: impl FnOnce(&Context) -> Result<()>,
    ) -> Result<()> {
        let context = &*self.stream.context;
        Profile::time(
            &mut self.profile,
            &context.memory.service.queue,
            || Activity::copy(direction, bytes),
            || copy(context),
        )
    }

    /// Ends the operations queued so far with a ticket, which keeps alive all that they use.
    fn seal(&mut self) -> Result<u64> {
        let mut retained = std::mem::take(&mut self.retained);
        retained.push(self.plan.clone());
        retained.extend(self.fault_record.iter().chain(&self.gates.records).map(|record| record.clone() as _));
        retained.extend(self.mailbox.as_ref().map(|mailbox| mailbox.slot.clone() as _));
        retained.extend(self.arrays.buffers().map(|buffer| buffer.clone() as _));
        let ticket = self.stream.timeline.seal(retained, std::mem::take(&mut self.unsealed) + 1)?;
        self.arrays.record(&self.stream.timeline, ticket);
        Ok(ticket)
    }

    /// Waits for everything queued so far. It retains no buffer, so that temporaries can still be freed at once.
    pub fn drain(&mut self) -> Result<()> {
        self.stream.timeline.drain()?;
        self.retained.clear();
        self.unsealed = 0;
        Ok(())
    }

    /// A long host loop must not keep its caller, run far ahead of the device, or outlive a fault or its executor.
    pub fn pause(&mut self, turn: &Turn) -> Step {
        turn.may_wait()?;
        self.stream.context.check_wanted()?;
        if self.gates.any_is_shut() || self.fault_record.as_ref().is_some_and(|record| record.is_set()) {
            self.confirm(turn)?;
        }
        if self.unsealed > 1 {
            self.stream.timeline.seal(Retained::new(), std::mem::replace(&mut self.unsealed, 1))?;
            self.stream.wait_for_room()?;
        }
        Ok(())
    }

    /// Halts if work that the job relies on has failed, or with the fault of one of its own kernels.
    pub fn confirm(&mut self, turn: &Turn) -> Step {
        self.confirm_gates(turn)?;
        self.confirm_own(turn)
    }

    /// As [`Issuer::confirm`], but waits only if one of the job's own kernels may have faulted.
    pub fn confirm_own(&mut self, turn: &Turn) -> Step {
        let Some(record) = self.fault_record.clone().filter(|_| self.unconfirmed) else { return Ok(()) };
        turn.may_wait()?;
        if self.unsealed > 0 {
            self.drain()?;
        }
        self.confirm_gates(turn)?;
        self.unconfirmed = false;
        record.read(&self.stream.context)?.map_or(Ok(()), |fault| Err(Halt::With(Outcome::Threw(fault))))
    }

    pub fn read(
        &mut self,
        array: ArrayId,
        offset: u64,
        into: &mut Vec<u8>,
        execution: &Execution,
        turn: &Turn,
    ) -> Step {
        turn.may_wait()?;
        if self.mailbox.is_some() {
            self.drain()?;
        }
        if let Some(mailbox) = &self.mailbox {
            // SAFETY: the stream has drained.
            into.copy_from_slice(unsafe { mailbox.contents() });
        } else {
            // So that there is a cell for the next mailbox.
            self.stream.context.cells.take_or_grow(&*self.stream.context.device)?;
            let buffer = self.buffer(array, execution, turn)?.clone();
            self.copy_back(buffer, offset, into)?;
        }
        self.stream.context.stats.bytes_to_host.fetch_add(into.len() as u64, Ordering::Relaxed);
        self.confirm(turn)
    }

    fn copy_back(&mut self, buffer: Arc<Buffer>, offset: u64, into: &mut Vec<u8>) -> Result<()> {
        check_range(offset, into.len() as u64, buffer.bytes())?;
        let (context, from) = (self.stream.context.clone(), buffer.address() + offset);
        if let Some(slot) = context.slot_for(into.len())? {
            // SAFETY: the range was checked, and fits the slot.
            unsafe { context.read_through(slot, &self.stream.timeline, buffer, from, into, None)? };
            self.retained.clear();
            self.unsealed = 0;
        } else {
            self.drain()?;
            // SAFETY: the range was checked.
            unsafe { context.copy_to_host(buffer, from, into)? };
        }
        Ok(())
    }
}

impl Drop for Issuer {
    fn drop(&mut self) {
        if self.unsealed > 0 {
            // The job ended early. If even this fails, the device is lost or the buffers are leaked.
            let _sealed = self.seal();
        }
    }
}
