//! Answers host code's questions about the contents of arrays.

use std::sync::atomic::Ordering;

use cortado_plan::{ArrayId, Part, Stop, SurveyRequest, Touch};

use super::arrays::Origin;
use super::{Caller, Contents, Issuer, Step};
use crate::memory::Access;
use crate::{HostArray, Stores};

/// A visit to a heap array holds up the garbage collector.
const SURVEY_PIECE_BYTES: u64 = 4 << 20;

impl Issuer {
    /// `question` is a read, a survey or about rows.
    pub(super) fn answer(&mut self, question: &Stop, caller: &Caller) -> Step {
        match *question {
            Stop::Read { array, offset, bytes } => {
                let contents = self.read(array, offset, bytes as usize, caller)?;
                self.execution.supply(&contents);
                Ok(())
            }
            Stop::Survey { array, offset, ref request } => self.survey(array, offset, request, caller),
            Stop::Rows { array, ref rows } => {
                let index = self.heap(array).index;
                self.execution.supply_rows(self.source(index, caller).bytes_of_rows(rows.clone()));
                Ok(())
            }
            _ => unreachable!("the stop asks nothing"),
        }
    }

    /// A resident array that the plan only reads is surveyed once, until something writes it.
    fn survey(&mut self, id: ArrayId, start: u64, request: &SurveyRequest, caller: &Caller) -> Step {
        let array = self.arrays.get(id);
        let is_valid = matches!(array.origin, Origin::Resident { contents, .. } if contents != Contents::Poisoned);
        let steady =
            array.buffer.clone().filter(|_| is_valid && start == 0 && !array.is_part() && array.access == Access::Read);
        let (count, mut survey) = (request.count, request.clone().resume(steady.as_ref().and_then(|it| it.survey())));
        while survey.count() < count {
            caller.may_wait()?;
            let [offset, end] =
                [survey.count(), count].map(|elements| start + elements as u64 * size_of::<i32>() as u64);
            survey.extend(&self.read(id, offset, (end - offset).min(SURVEY_PIECE_BYTES) as usize, caller)?);
        }
        steady.inspect(|buffer| buffer.set_survey(survey.clone()));
        self.execution.supply_survey(id, start, survey);
        Ok(())
    }

    fn read(&mut self, id: ArrayId, offset: u64, bytes: usize, caller: &Caller) -> Step<Vec<u8>> {
        let mut contents = vec![0; bytes];
        if let Origin::Heap(heap) = &self.arrays.get(id).origin
            && heap.is_current()
        {
            let index = heap.index;
            self.confirm_own(caller)?;
            self.await_writes(id, &(offset..offset + bytes as u64), caller)?;
            self.source(index, caller).copy_out(offset as usize, &mut contents, Stores::Cached)?;
            return Ok(contents);
        }
        caller.may_wait()?;
        if self.mailbox.is_some() {
            self.drain()?;
        }
        if let Some(mailbox) = &self.mailbox {
            // SAFETY: the stream has drained.
            contents.copy_from_slice(unsafe { mailbox.contents() });
        } else {
            // So that there is a cell for the next mailbox.
            self.stream.context.cells.take_or_grow(&self.stream.context)?;
            self.touch_heap(id, Part::Bytes(offset..offset + bytes as u64), Touch::Read, caller)?;
            let buffer = self.buffer(id, caller)?.clone();
            self.read_back(&buffer, offset, &mut contents)?;
        }
        self.stream.context.stats.bytes_to_host.fetch_add(bytes as u64, Ordering::Relaxed);
        self.confirm(caller).map(|()| contents)
    }
}
