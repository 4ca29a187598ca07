//! Lets a job go on the device behind earlier jobs of its stream that may yet fault. Its kernels are gated on their
//! records, as [`cortado_ir::gate`] describes.

use std::sync::Arc;

use cortado_ir::gate::{self, GATE_WORDS, GATES};
use cortado_plan::ArrayId;
use smallvec::SmallVec;

use super::arrays::Origin;
use super::{Caller, Contents, Halt, Issuer, Step};
use crate::faults::{PendingFault, Records};
use crate::operation::Words;

/// An earlier job whose failure is this job's too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    /// If that fails, this job must leave no trace.
    StageBefore,
    /// The job that wrote this array parameter. If that fails, this job's arrays are poisoned too.
    Writer(usize),
}

#[derive(Default)]
pub(crate) struct Dependencies {
    /// The stage before comes first.
    jobs: SmallVec<[(Dependency, Arc<PendingFault>); 2]>,
    pub(super) records: Records,
    /// How many of the records a kernel will pass on to the job's own.
    passed_on: usize,
}

impl Dependencies {
    pub(super) fn add(&mut self, dependency: Dependency, fault: Arc<PendingFault>) {
        if fault.add_records_to(&mut self.records) {
            self.jobs.push((dependency, fault));
        }
    }

    pub fn stage_before(&self) -> Option<&Arc<PendingFault>> {
        self.jobs.first().filter(|(dependency, _)| *dependency == Dependency::StageBefore).map(|(_, fault)| fault)
    }

    /// Halts if one has failed. They have all run.
    pub fn check(&self) -> Step {
        let failed = self.jobs.iter().find(|(_, fault)| fault.has_happened());
        failed.map_or(Ok(()), |&(dependency, _)| Err(Halt::Skipped(dependency)))
    }
}

impl Issuer {
    /// Notes that the job needs the contents of an array.
    pub(super) fn depend_on_contents(&mut self, id: ArrayId) -> Step {
        let array = self.arrays.get(id);
        let (Origin::Resident { contents, .. }, Some(buffer)) = (&mut array.origin, &array.buffer) else {
            return Ok(());
        };
        match contents {
            Contents::Valid => {}
            Contents::Poisoned => return Err(Halt::Skipped(Dependency::Writer(self.arrays.first_parameter(id)))),
            Contents::Pending => {
                // From here on, the dependency answers for the contents.
                *contents = Contents::Valid;
                if let Some(fault) = buffer.pending_writer() {
                    self.dependencies.add(Dependency::Writer(self.arrays.first_parameter(id)), fault);
                }
            }
        }
        Ok(())
    }

    /// Waits to learn whether a dependency has failed, and halts if so.
    pub(super) fn confirm_dependencies(&mut self, caller: &Caller) -> Step {
        if !self.dependencies.records.is_empty() {
            caller.may_wait()?;
            if self.unsealed > 0 || self.stream.timeline.retired() < self.stream.timeline.last_ticket() {
                self.drain()?;
            }
            self.dependencies.check()?;
            self.dependencies = Dependencies::default();
        }
        Ok(())
    }

    /// A copy or a library cannot be gated, so it waits for the stage before if it writes what would outlast that.
    pub(super) fn confirm_stage_before(&mut self, id: ArrayId, caller: &Caller) -> Step {
        let array = self.arrays.get(id);
        let (Origin::Resident { .. }, Some(buffer), Some(before)) =
            (&array.origin, &array.buffer, self.dependencies.stage_before())
        else {
            return Ok(());
        };
        let is_its_last_write = buffer.pending_writer().is_some_and(|writer| Arc::ptr_eq(&writer, before));
        if is_its_last_write && before.new_arrays.contains(&buffer.address()) {
            Ok(())
        } else {
            self.confirm_dependencies(caller)
        }
    }

    /// Work that launches no kernel hands on its dependencies' records, which would pile up from job to job.
    pub(super) fn limit_dependencies(&mut self, caller: &Caller) -> Step {
        if self.dependencies.records.len() > GATES { self.confirm_dependencies(caller) } else { Ok(()) }
    }

    pub(super) fn append_gates(&mut self, words: &mut Words, caller: &Caller) -> Step {
        if gate::fits_after(words.len()) {
            self.limit_dependencies(caller)
        } else {
            self.confirm_dependencies(caller)
        }?;
        if self.dependencies.records.is_empty() {
            words.extend(no_gates(words.len()));
            return Ok(());
        }
        let own = self.fault_record(caller).map(|record| [record.address(), record.flag_address()])?;
        words.extend(self.dependencies.records.iter().cycle().take(GATES).map(|record| record.address()).chain(own));
        self.dependencies.passed_on = self.dependencies.records.len();
        Ok(())
    }

    /// How the job may yet fail, once it has issued everything.
    pub(super) fn pending_fault(&self) -> Option<Arc<PendingFault>> {
        let own = self.fault_record.iter().filter(|_| self.is_unconfirmed || self.dependencies.passed_on > 0);
        let records: Records =
            self.dependencies.records[self.dependencies.passed_on..].iter().chain(own).cloned().collect();
        let new_arrays = || self.arrays.new_buffers().map(|buffer| buffer.address()).collect();
        (!records.is_empty()).then(|| PendingFault::new(records, new_arrays()))
    }
}

/// What follows a kernel's own words in a launch that waits on nothing.
pub(super) fn no_gates(own_words: usize) -> impl Iterator<Item = u64> {
    std::iter::repeat_n(0, if gate::fits_after(own_words) { GATE_WORDS } else { 0 })
}
