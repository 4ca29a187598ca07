//! The device's side of a job: what it has queued, what that keeps alive, and whether any of it has faulted.

use std::sync::Arc;

use cortado_plan::{Execution, Plan};

use super::arrays::Arrays;
use super::held::Held;
use super::mailbox::Mailbox;
use super::pieces::Pieces;
use super::{Argument, Caller, Dependencies, Queued, ResultArray, Step};
use crate::faults::{FaultRecord, SharedRecord};
use crate::in_flight::Faults;
use crate::profile::Profile;
use crate::timeline::Retained;
use crate::{Buffer, Error, InFlight, Result, Stream, Totals};

pub(super) struct Issuer {
    pub stream: Arc<Stream>,
    pub execution: Execution,
    pub arrays: Arrays,
    pub dependencies: Dependencies,
    pub fault_record: Option<SharedRecord>,
    /// Whether a kernel that may fault was launched since the record was last read.
    pub is_unconfirmed: bool,
    /// Operations queued since the last ticket, and what they use besides `arrays`.
    pub unsealed: usize,
    pub retained: Retained,
    pub held: Held,
    /// A library's workspace, which is freed after the next operation.
    pub scratch: Option<Arc<Buffer>>,
    pub mailbox: Option<Mailbox>,
    pub pieces: Option<Box<Pieces>>,
    pub profile: Option<Box<Profile>>,
}

fn execution(stream: &Stream, plan: Arc<Plan>, scalars: &[u64], arrays: &Arrays) -> Execution {
    let card = super::dry_run::card(&stream.context);
    let mut execution = Execution::new(plan, scalars, &arrays.parameters, &arrays.lengths).on(card).memoised();
    arrays.on_heap().for_each(|(id, _)| execution.track(id));
    execution
}

impl Issuer {
    pub fn new(
        stream: Arc<Stream>,
        plan: Arc<Plan>,
        scalars: &[u64],
        arguments: impl Iterator<Item = Argument>,
    ) -> Result<Issuer> {
        let arrays = Arrays::new(&plan, arguments)?;
        if scalars.len() != plan.scalar_count || arrays.parameters.len() != plan.arrays.len() {
            return Err(Error::Misuse(format!("the arguments do not match the parameters of {}", plan.name)));
        }
        arrays.order(&stream.timeline)?;
        Ok(Issuer {
            profile: stream.context.new_profile(),
            execution: execution(&stream, plan, scalars, &arrays),
            stream,
            arrays,
            dependencies: Dependencies::default(),
            fault_record: None,
            is_unconfirmed: false,
            unsealed: 0,
            retained: Retained::new(),
            held: Held::default(),
            scratch: None,
            mailbox: None,
            pieces: None,
        })
    }

    /// Goes back to the start of the host code, for a job that has issued none of its commands.
    pub fn restart(&mut self, scalars: &[u64]) {
        self.execution = execution(&self.stream, self.execution.plan().clone(), scalars, &self.arrays);
    }

    /// The same host code, at its start.
    pub fn fresh_execution(&self) -> Execution {
        execution(&self.stream, self.execution.plan().clone(), &self.scalars(), &self.arrays)
    }

    pub fn scalars(&self) -> Vec<u64> {
        (0..self.execution.plan().scalar_count as u32).map(|index| self.execution.scalar(index)).collect()
    }

    /// Drops all that the job has done, which is nothing to the heap or to resident arrays, and starts on a plan with
    /// the same parameters.
    pub fn start_again(&mut self, plan: Arc<Plan>) -> Result<()> {
        if self.unsealed > 0 || self.arrays.own_bytes() > 0 {
            self.drain()?;
        }
        (self.pieces, self.mailbox, self.held.is_open) = (None, None, false);
        self.arrays.reset();
        self.execution = execution(&self.stream, plan, &self.scalars(), &self.arrays);
        Ok(())
    }

    /// Ends the job.
    pub fn conclude(
        &mut self,
        scalars: Vec<u64>,
        arrays: Vec<ResultArray>,
        totals: Option<Arc<Totals>>,
    ) -> Result<Queued> {
        let (pending_fault, write_backs) = (self.pending_fault(), self.take_write_backs());
        let is_open = pending_fault.is_some() || totals.is_some() || !write_backs.is_empty() || self.profile.is_some();
        // After a read there is nothing left to wait for, and a new event would take microseconds to say so.
        let ticket = if self.unsealed == 0 && !is_open { self.stream.timeline.last_ticket() } else { self.seal()? };
        self.arrays.written_buffers().for_each(|buffer| buffer.set_pending_writer(pending_fault.clone()));
        let in_flight = is_open.then(|| {
            let own = self.fault_record.take().filter(|_| self.is_unconfirmed);
            let faults = Faults { own, dependencies: std::mem::take(&mut self.dependencies), pending: pending_fault };
            let (write_backs, profile) = (write_backs.into(), self.profile.take().into());
            Arc::new(InFlight { stream: self.stream.clone(), ticket, faults, totals, write_backs, profile })
        });
        Ok(Queued { ticket, in_flight, scalars, arrays })
    }

    /// Ends the operations queued so far with a ticket, which keeps alive all that they use.
    fn seal(&mut self) -> Result<u64> {
        let mut retained = std::mem::take(&mut self.retained);
        retained.push(self.execution.plan().clone());
        retained.extend(self.fault_record.iter().chain(&self.dependencies.records).map(|record| record.clone() as _));
        retained.extend(self.mailbox.as_ref().map(|mailbox| mailbox.slot.clone() as _));
        retained.extend(self.arrays.buffers().map(|(buffer, _)| buffer.clone() as _));
        let timeline = &self.stream.timeline;
        let ticket = timeline.seal(retained, std::mem::take(&mut self.unsealed) + 1)?;
        self.arrays.buffers().for_each(|(buffer, access)| buffer.record(timeline, ticket, access));
        Ok(ticket)
    }

    /// Waits for everything queued so far. It retains no buffer, so that temporaries can still be freed at once.
    pub fn drain(&mut self) -> Result<()> {
        self.flush()?;
        self.stream.timeline.drain()?;
        self.note_drained();
        Ok(())
    }

    /// Waits for everything queued so far, and reads what that has left in a buffer.
    pub fn read_back(&mut self, buffer: &Arc<Buffer>, offset: u64, into: &mut [u8]) -> Result<()> {
        self.flush()?;
        self.stream.context.read_into(Some(&self.stream.timeline), buffer, offset, into)?;
        self.note_drained();
        Ok(())
    }

    fn note_drained(&mut self) {
        self.retained.clear();
        self.unsealed = 0;
    }

    /// A long host loop must not keep its caller, run far ahead of the device, or outlive a fault or its executor.
    pub fn pause(&mut self, caller: &Caller) -> Step {
        caller.may_wait()?;
        self.stream.context.check_wanted()?;
        if self.dependencies.records.iter().chain(&self.fault_record).any(|record| record.is_set()) {
            self.confirm(caller)?;
        }
        self.mark_progress(1)?;
        Ok(self.stream.timeline.wait_for_room()?)
    }

    /// Takes a ticket that retains nothing, if more than so many operations have been queued since the last.
    pub fn mark_progress(&mut self, operations: usize) -> Result<()> {
        if self.held.is_empty() { self.mark_progress_now(operations) } else { Ok(()) }
    }

    /// The same, even in the middle of a stretch.
    pub fn mark_progress_now(&mut self, operations: usize) -> Result<()> {
        if self.unsealed > operations {
            self.stream.timeline.seal(Retained::new(), std::mem::replace(&mut self.unsealed, 1))?;
        }
        Ok(())
    }

    /// Halts if a dependency has failed, or with the fault of one of the job's own kernels.
    pub fn confirm(&mut self, caller: &Caller) -> Step {
        self.confirm_dependencies(caller)?;
        self.confirm_own(caller)
    }

    /// As [`Issuer::confirm`], but waits only if one of the job's own kernels may have faulted.
    pub fn confirm_own(&mut self, caller: &Caller) -> Step {
        let Some(record) = self.fault_record.clone().filter(|_| self.is_unconfirmed) else { return Ok(()) };
        caller.may_wait()?;
        if self.unsealed > 0 {
            self.drain()?;
        }
        self.confirm_dependencies(caller)?;
        self.is_unconfirmed = false;
        record.check(&self.stream.context)
    }

    pub fn fault_record(&mut self, caller: &Caller) -> Step<&FaultRecord> {
        let context = &self.stream.context;
        if self.fault_record.is_none() {
            let record = caller.borrow(&context.fault_records, context)?.expect("the pool has no limit");
            // SAFETY: the job's ticket retains the record.
            unsafe { record.clear(&self.stream.timeline)? };
            self.fault_record = Some(record);
            self.unsealed += 1;
        }
        Ok(self.fault_record.as_ref().expect("there is one now"))
    }
}

impl Drop for Issuer {
    fn drop(&mut self) {
        if self.unsealed > 0 {
            self.retained.extend(self.held.freed.drain(..).map(|buffer| buffer as _));
            // The job ended early. If even this fails, the device is lost or the buffers are leaked.
            let _sealed = self.seal();
        }
    }
}
