//! A plan with its arguments, which can be followed whole or in pieces.

use std::sync::Arc;

use super::{Account, Argument, Home, Surroundings};
use crate::pieces::{self, Course, Cutting};
use crate::{ArrayId, Execution, Plan};

pub struct Work<'a, S> {
    pub plan: &'a Arc<Plan>,
    pub scalars: &'a [u64],
    /// An entry for each array parameter, which is a position in `arguments`.
    pub parameters: &'a [Option<ArrayId>],
    pub arguments: &'a [Argument],
    pub surroundings: &'a S,
}

/// When a run stops short.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// Of device memory.
    pub bytes: u64,
    /// It gives up on anything but a few loops, since it delays work that can do without it.
    pub is_brief: bool,
}

impl Budget {
    const AMPLE: Budget = Budget { bytes: u64::MAX, is_brief: false };
}

impl<S: Surroundings> Work<'_, S> {
    /// What a submission will do.
    pub fn account(&self) -> Result<Account, S::Error> {
        let mut account = self.follow(self.plan, None, Budget::AMPLE)?;
        if account.uncapturable.is_some() || account.needs_wait.is_some() {
            // A capture may get another schedule.
            let mut execution = self.start(self.plan);
            execution.avoid_waits();
            let captured = super::follow(execution, self, None, Budget::AMPLE)?;
            (account.uncapturable, account.needs_wait) = (captured.uncapturable, captured.needs_wait);
        }
        Ok(match pieces::decide(self, self.room())? {
            Course::InPieces(cut) if !matches!(account.ending, super::Ending::Unfit(..)) => {
                // A graph is always of the whole work.
                let Account { uncapturable, needs_wait, .. } = account;
                Account { uncapturable, needs_wait, twin: Some(cut.plan), ..cut.account }
            }
            Course::TooLarge(reason) => Account { too_large: Some(reason), ..account },
            _ => account,
        })
    }

    /// The memory limit, less what the resident arguments take.
    pub fn room(&self) -> u64 {
        self.surroundings.memory_limit().saturating_sub(self.bytes_where(|home| home != Home::Heap))
    }

    pub(crate) fn heap_bytes(&self) -> u64 {
        self.bytes_where(|home| home == Home::Heap)
    }

    fn bytes_where(&self, is_counted: fn(Home) -> bool) -> u64 {
        let counted = (0..).map(ArrayId).zip(self.arguments).filter(|it| is_counted(it.1.home));
        let width = |id| self.parameters_of(id).next().map_or(0, |at| self.plan.arrays[at].elem.bytes());
        counted.map(|(id, argument)| argument.length as u64 * u64::from(width(id))).sum()
    }

    pub(super) fn parameters_of(&self, id: ArrayId) -> impl Iterator<Item = usize> {
        (0..self.parameters.len()).filter(move |&at| self.parameters[at] == Some(id))
    }

    pub(super) fn name_of(&self, id: ArrayId) -> String {
        let host = &self.plan.host;
        let params: Vec<_> = host.params().iter().filter(|&&param| host.ty(param).is_array()).collect();
        let elem = self.parameters_of(id).next().map_or("", |at| self.plan.arrays[at].elem.java_name());
        let name = self.parameters_of(id).find_map(|at| host.names.get(params[at]));
        name.map_or_else(|| format!("an array, buffer or segment of {elem}s"), |name| format!("`{name}`"))
    }

    fn start(&self, plan: &Arc<Plan>) -> Execution {
        let lengths: Vec<_> = self.arguments.iter().map(|it| it.length).collect();
        Execution::new(plan.clone(), self.scalars, self.parameters, &lengths).on(self.surroundings.card())
    }

    /// `plan` is the work's own, or with a cutting its twin.
    pub(crate) fn follow(
        &self,
        plan: &Arc<Plan>,
        cutting: Option<Cutting>,
        budget: Budget,
    ) -> Result<Account, S::Error> {
        super::follow(self.start(plan), self, cutting, budget)
    }
}
