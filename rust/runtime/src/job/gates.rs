//! Lets a job go on the device behind earlier jobs of its stream that may yet fault. Its kernels are gated on their
//! records, as [`cortado_ir::gate`] describes.

use std::sync::Arc;

use cortado_ir::gate::{self, GATE_WORDS, GATES};
use cortado_plan::ArrayId;
use smallvec::SmallVec;

use super::{Argument, Halt, Issuer, Outcome, Step, Turn};
use crate::faults::FaultRecord;
use crate::{Address, Doubt};

#[derive(Default)]
pub(super) struct Gates {
    pub records: SmallVec<[Arc<FaultRecord>; GATES]>,
    /// How many of them a kernel will pass on to the job's own record.
    passed_on: usize,
    /// If that fails, this job must leave no trace. If an array's writer fails, this job's arrays fail with it.
    stage_before: Option<Arc<Doubt>>,
}

impl Gates {
    pub fn behind_stage(&mut self, doubt: Arc<Doubt>) {
        self.add(&doubt);
        self.stage_before = Some(doubt);
    }

    fn add(&mut self, doubt: &Doubt) {
        for record in doubt.records() {
            if !self.records.iter().any(|known| Arc::ptr_eq(known, record)) {
                self.records.push(record.clone());
            }
        }
    }

    pub fn any_is_shut(&self) -> bool {
        self.records.iter().any(|record| record.is_set())
    }
}

impl Issuer {
    /// Notes that the job needs the contents of an array.
    pub(super) fn rely_on(&mut self, id: ArrayId) -> Step {
        let array = self.arrays.get(id);
        match &array.origin {
            Argument::Resident { tainted: true, .. } => {
                return Err(Halt::With(Outcome::Tainted(self.arrays.first_parameter(id))));
            }
            Argument::Resident { doubt: Some(doubt), .. } if !array.relied_on => {
                self.gates.add(doubt);
                array.relied_on = true;
            }
            _ => {}
        }
        Ok(())
    }

    /// Waits to learn whether the work behind the gates has failed, and halts if so.
    pub(super) fn confirm_gates(&mut self, turn: &Turn) -> Step {
        if !self.gates.records.is_empty() {
            turn.may_wait()?;
            if self.unsealed > 0 || self.stream.timeline.retired() < self.stream.timeline.last_ticket() {
                self.drain()?;
            }
            if self.gates.any_is_shut() {
                return Err(Halt::With(Outcome::Skipped));
            }
            self.gates = Gates::default();
        }
        Ok(())
    }

    /// A copy or a library cannot be gated, so it waits for the stage before if it writes what would outlast that.
    pub(super) fn before_ungated_write(&mut self, id: ArrayId, turn: &Turn) -> Step {
        let (Argument::Resident { buffer, doubt, .. }, Some(before)) =
            (&self.arrays.get(id).origin, &self.gates.stage_before)
        else {
            return Ok(());
        };
        let fails_with_it = doubt.as_ref().is_some_and(|doubt| Arc::ptr_eq(doubt, before));
        if fails_with_it && before.expendable.contains(&buffer.address()) { Ok(()) } else { self.confirm_gates(turn) }
    }

    /// Work that launches no kernel hands its gates on as they are, so they would pile up from job to job.
    pub(super) fn limit_gates(&mut self, turn: &Turn) -> Step {
        if self.gates.records.len() > GATES { self.confirm_gates(turn) } else { Ok(()) }
    }

    /// Appends a launch's gates to its own words. Nothing may halt between this and the launch.
    pub(super) fn append_gates(&mut self, words: &mut SmallVec<[u64; 24]>, turn: &Turn) -> Step {
        if gate::fits_after(words.len()) { self.limit_gates(turn) } else { self.confirm_gates(turn) }?;
        if self.gates.records.is_empty() {
            words.extend(no_gates(words.len()));
            return Ok(());
        }
        let own = self.fault_record(turn).map(|record| [record.address(), record.flag_address()])?;
        words.extend(self.gates.records.iter().cycle().take(GATES).map(|record| record.address()).chain(own));
        self.gates.passed_on = self.gates.records.len();
        Ok(())
    }

    /// How the job may yet fail, once it has issued everything.
    pub(super) fn doubt(&self, expendable: impl Iterator<Item = Address>) -> Option<Arc<Doubt>> {
        let own = self.fault_record.as_ref().filter(|_| self.unconfirmed || self.gates.passed_on > 0).cloned();
        let inherited: SmallVec<_> = self.gates.records[self.gates.passed_on..].iter().cloned().collect();
        (own.is_some() || !inherited.is_empty())
            .then(|| Arc::new(Doubt { inherited, own, expendable: expendable.collect() }))
    }
}

/// What follows a kernel's own words in a launch that waits on nothing.
pub(super) fn no_gates(own_words: usize) -> impl Iterator<Item = u64> {
    std::iter::repeat_n(0, if gate::fits_after(own_words) { GATE_WORDS } else { 0 })
}
