//! Runs consecutive loops over the same elements as one kernel, so that what one leaves for the next stays in a
//! register.
//!
//! The fused loop is guarded at launch: the sizes match, no loop but the last can fault, and no element passes from
//! one iteration to another. Where a guard fails the loops run one by one, so fusion changes no outcome.

mod glue;
mod group;
mod legality;
mod member;
mod registers;
mod space;
mod stage;
mod weave;

use cortado_ir::{Builder, Function, Refusal, Terminator};
pub use glue::Surroundings;
pub use group::Group;
use group::{Fused, is_slot};
use member::Member;
use stage::{Stage, inputs, signature};

use super::Lowering;
use super::guards::or_else;
use super::outline::Gap;
use crate::edit::{call, tail_call};

impl Lowering {
    /// Gives the gap that the group leaves in `func`, and what is to fill it.
    pub(super) fn lower_group(&mut self, func: &mut Function, group: Group) -> Result<(Gap, Function), Refusal> {
        let Group { stages, members, fused } = group;
        let (mut lowered, mut marks) = (Vec::new(), vec![self.report.mark()]);
        for stage in &stages {
            lowered.push(self.lower_nest(stage.outlined.func.clone(), &[]));
            marks.push(self.report.mark());
        }
        let lowered: Vec<_> = lowered.into_iter().collect::<Result<_, _>>()?;
        let gap = Gap {
            preheader: stages[0].outlined.gap.preheader,
            inputs: inputs(&stages).into_iter().map(|(input, _)| input).collect(),
            results: stages.iter().flat_map(|it| it.outlined.gap.results.iter().copied()).collect(),
            exits: stages[stages.len() - 1].outlined.gap.exits.clone(),
        };
        stages.iter().for_each(|stage| stage.glue.hoist(func, gap.preheader));
        let apart = one_by_one(&stages, &lowered);

        let (nest, guards) = (fused.nest.clone(), fused.choice.guards.clone());
        let Some(mut together) = self.launch_fused(func, &members, fused) else { return Ok((gap, apart)) };
        members.iter().rev().for_each(|it| self.report.forget(marks[it.stage]..marks[it.stage + 1]));
        if members.len() < stages.len() {
            let others = (0..stages.len()).filter(|&at| members.iter().all(|it| it.stage != at));
            together =
                self.guarded(&nest, &guards, after_others(&stages, others.map(|at| (at, &lowered[at])), &together));
        }
        Ok((gap, or_else(together, apart)))
    }

    fn launch_fused(&mut self, func: &Function, members: &[Member], fused: Fused) -> Option<Function> {
        let Fused { nest, reductions, choice, lead, temporaries } = fused;
        let (mark, into) = (self.report.mark(), members[lead].nest.loc());
        members[..lead].iter().for_each(|it| self.report.fused_into(it.nest.loc(), into, &self.source));
        let line = self.report.mark();
        let together = match choice.accesses.iter().any(is_slot) {
            true => self.with_slots(nest),
            false => self.dispatch_among(nest, reductions, vec![choice]),
        };
        let together = together.map_err(|_| self.report.rewind(mark)).ok()?;
        let count = members.len();
        self.report.add_detail(
            line,
            format!("{count} loops are one kernel where their sizes match and only the last can throw"),
        );
        for place in temporaries.into_iter().map(|array| self.source.position(func[array].loc)) {
            self.report.add_detail(line, format!("the array allocated at {place} never reaches memory"));
        }
        members[lead + 1..].iter().for_each(|it| self.report.fused_into(it.nest.loc(), into, &self.source));
        Some(together)
    }
}

/// The loops as they were written.
fn one_by_one(stages: &[Stage], lowered: &[Function]) -> Function {
    let (mut func, params) = signature(stages);
    let mut b = Builder::at(&mut func, Function::ENTRY);
    let mut results = vec![b.i32(0)];
    for (stage, lowered) in stages.iter().zip(lowered) {
        stage.glue.check(&mut b, &params);
        let Some(returned) = call(&mut b, lowered, &stage.args(&params)) else { return func };
        results.extend(&returned[1..]);
    }
    b.finish(Terminator::Return(results.into()));
    func
}

/// Runs some of the stages, and then the fused nest.
fn after_others<'a>(
    stages: &[Stage],
    mut others: impl Iterator<Item = (usize, &'a Function)>,
    fused: &Function,
) -> Function {
    let (mut func, params) = signature(stages);
    let (args, mut b) = (func.params().to_vec(), Builder::at(&mut func, Function::ENTRY));
    if others.all(|(at, lowered)| call(&mut b, lowered, &stages[at].args(&params)).is_some()) {
        tail_call(&mut b, fused, &args);
    }
    func
}
