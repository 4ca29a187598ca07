//! Issues library calls, and answers host code's questions about index arrays.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_plan::{ArrayId, Call, Execution, SurveyRequest};

use super::{Argument, Issuer, Job, Step, Turn};
use crate::memory::Access;
use crate::profile::Profile;
use crate::{Activity, Address, Buffer, LibraryCall, LibraryPlan, Result};

/// A visit to a heap array holds up the garbage collector.
const SURVEY_PIECE_BYTES: u64 = 4 << 20;

impl Issuer {
    pub(super) fn call(&mut self, call: &Call, execution: &Execution, turn: &Turn) -> Step {
        call.arrays.last().map_or(Ok(()), |&written| self.before_ungated_write(written, turn))?;
        let mut bound = bind(call, |id| self.buffer(id, execution, turn).map(|it| (it.address(), it.bytes())))?;
        let plan = self.library_plan(&bound, turn)?;
        let workspace = (plan.workspace_bytes() > 0).then(|| self.workspace(&bound, &*plan)).transpose()?;
        bound.workspace = workspace.as_ref().map_or(0, |buffer| buffer.address());
        call.arrays.iter().for_each(|&id| self.arrays.get(id).used = true);
        self.retained.push(plan.clone());
        self.unsealed += 1;
        let queue = &self.stream.timeline.queue;
        // SAFETY: the Java method has checked the shapes, and the job's ticket retains the arrays and the plan.
        let run = || unsafe { queue.call(&*plan, &bound) };
        let outcome = Profile::time(&mut self.profile, queue, || Activity::call(call.routine), run);
        if let Some(buffer) = workspace.and_then(Arc::into_inner) {
            // SAFETY: only this call uses it. The pool keeps the memory for the next.
            unsafe { buffer.free_on(&self.stream.timeline) };
        }
        outcome?;
        self.stream.context.stats.library_calls.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// The one that the stream keeps for this shape, or else one for this call alone.
    fn workspace(&mut self, call: &LibraryCall, plan: &dyn LibraryPlan) -> Result<Arc<Buffer>> {
        let stream = &self.stream;
        match stream.library_plans.workspace(call, &stream.timeline, &stream.context.memory.service) {
            Some(kept) => {
                self.retained.push(kept.clone());
                Ok(kept)
            }
            None => self.allocate(plan.workspace_bytes()),
        }
    }

    pub(super) fn library_plan(&self, call: &LibraryCall, turn: &Turn) -> Step<Arc<dyn LibraryPlan>> {
        if let Some(plan) = self.stream.library_plans.get(call) {
            return Ok(plan);
        }
        turn.may_wait()?;
        let plan = self.stream.timeline.queue.plan(call)?;
        self.stream.library_plans.insert(call, plan.clone());
        Ok(plan)
    }
}

/// The call with its arrays' addresses, and as yet no workspace.
pub(super) fn bind(call: &Call, array: impl FnMut(ArrayId) -> Step<(Address, u64)>) -> Step<LibraryCall> {
    Ok(LibraryCall {
        routine: call.routine,
        is_double: call.is_double,
        sizes: call.sizes.clone(),
        factors: call.factors.clone(),
        arrays: call.arrays.iter().copied().map(array).collect::<Step<_>>()?,
        workspace: 0,
    })
}

impl Job {
    /// A resident array that the plan only reads is surveyed once, until something writes it.
    pub(super) fn survey(&mut self, id: ArrayId, request: SurveyRequest, turn: &mut Turn) -> Step {
        let array = self.issuer.arrays.get(id);
        let steady = match &array.origin {
            Argument::Resident { buffer, tainted: false, .. } if array.access == Access::Read => Some(buffer.clone()),
            _ => None,
        };
        let known = steady.as_ref().and_then(|buffer| buffer.survey.lock().clone());
        let (mut survey, count) = (request.resume(known), request.count);
        while survey.count() < count {
            turn.may_wait()?;
            let [offset, end] = [survey.count(), count].map(|elements| elements as u64 * size_of::<i32>() as u64);
            survey.extend(&self.read(id, offset, (end - offset).min(SURVEY_PIECE_BYTES) as usize, turn)?);
        }
        if let Some(buffer) = steady {
            *buffer.survey.lock() = Some(survey.clone());
        }
        self.execution.supply_survey(id, survey);
        Ok(())
    }
}
