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

use cortado_ir::{Builder, Function, Terminator, Type, Value};
pub use glue::Surroundings;
pub use group::Group;
use group::{Fused, is_slot};
use member::Member;
use stage::{Stage, inputs, signature};

use super::{Gap, Host, Notes, Schedule, Scheduler};

impl Scheduler<'_> {
    /// Gives the gap that the group leaves in `func`, and how to fill it.
    pub(super) fn group(&mut self, func: &mut Function, group: Group) -> (Gap, Schedule) {
        let Group { stages, members, fused } = group;
        let each: Vec<_> = stages.iter().map(|stage| self.nest(stage.outlined.func.clone(), &[])).collect();
        let gap = Gap {
            preheader: stages[0].outlined.gap.preheader,
            inputs: inputs(&stages).into_iter().map(|(input, _)| input).collect(),
            results: stages.iter().flat_map(|it| it.outlined.gap.results.iter().copied()).collect(),
            exits: stages[stages.len() - 1].outlined.gap.exits.clone(),
        };
        stages.iter().for_each(|stage| stage.glue.hoist(func, gap.preheader));
        let types = |values: &[Value]| values.iter().map(|&it| func.ty(it)).collect::<Vec<_>>();

        let (nest, guards) = (Box::new(fused.nest.clone()), fused.mapping.guards.clone());
        let is_refused = each.iter().any(|it| !it.refusals().is_empty());
        let together = self.fused(func, &members, fused).filter(|_| !is_refused).map(|together| {
            if members.len() == stages.len() {
                return together;
            }
            let others = (0..stages.len()).filter(|&at| members.iter().all(|it| it.stage != at));
            let others = others.map(|at| (&stages[at], each[at].clone())).collect();
            Schedule::Guarded {
                nest,
                guards,
                body: Box::new(after_others(&stages, others, together, &types(&gap.results))),
            }
        });
        let apart = one_by_one(&stages, each, types);
        match together {
            Some(together) => (gap, Schedule::Cheapest(vec![("fused", together), ("one by one", apart)])),
            None => (gap, apart),
        }
    }

    fn fused(&mut self, func: &Function, members: &[Member], fused: Fused) -> Option<Schedule> {
        let Fused { nest, reductions, mapping, lead, temporaries } = fused;
        let together = match mapping.accesses.iter().any(is_slot) {
            true => self.promoted(nest),
            false => self.parallel(nest, reductions, vec![mapping]),
        };
        let count = members.len();
        let mut details =
            vec![format!("{count} loops are one kernel where their sizes match and only the last can throw")];
        let places = temporaries.into_iter().map(|array| self.source.position(func[array].loc));
        details.extend(places.map(|place| format!("the array allocated at {place} never reaches memory")));
        let others = [&members[..lead], &members[lead + 1..]].map(|some| some.iter().map(|it| it.nest.loc()).collect());
        let notes = Notes { details, fused: Some((others, members[lead].nest.loc())), is_handicapped: false };
        Some(Schedule::Noted(notes, Box::new(together.ok()?)))
    }
}

/// The loops as they were written.
fn one_by_one(stages: &[Stage], each: Vec<Schedule>, types: impl Fn(&[Value]) -> Vec<Type>) -> Schedule {
    let (mut func, params) = signature(stages);
    let mut b = Builder::at(&mut func, Function::ENTRY);
    let (mut results, mut parts) = (vec![b.i32(0)], Vec::new());
    for (stage, schedule) in stages.iter().zip(each) {
        stage.glue.check(&mut b, &params);
        let gap = Gap::open(&mut b, stage.args(&params), &types(&stage.outlined.gap.results));
        results.extend(&gap.results);
        parts.push((gap, schedule));
    }
    b.finish(Terminator::Return(results.into()));
    Schedule::Host(Box::new(Host { func, parts, around: None }))
}

/// Runs some of the stages, which have no results, and then the fused nest.
fn after_others(stages: &[Stage], others: Vec<(&Stage, Schedule)>, fused: Schedule, results: &[Type]) -> Schedule {
    let (mut func, params) = signature(stages);
    let (args, mut b) = (func.params().to_vec(), Builder::at(&mut func, Function::ENTRY));
    let mut parts: Vec<_> =
        others.into_iter().map(|(it, schedule)| (Gap::open(&mut b, it.args(&params), &[]), schedule)).collect();
    let gap = Gap::open(&mut b, args, results);
    let returned = [b.i32(0)].into_iter().chain(gap.results.iter().copied()).collect();
    b.finish(Terminator::Return(returned));
    parts.push((gap, fused));
    Schedule::Host(Box::new(Host { func, parts, around: None }))
}
