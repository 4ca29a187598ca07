//! The ways to run one nest, in the order in which they are tried.

use cortado_ir::{Axis, Function, Op, Refusal, Terminator, UnaryOp};

use super::demand::{Layout, Sizes, operations};
use super::host::has_host_loop;
use super::mapping::{accumulating_mapping, best_mapping, mappings, ordinals_fit};
use super::sequences::LIKELY;
use super::{Finder, Mapping, Notes, Schedule, Scheduler, Search};
use crate::analysis::Nest;
use crate::classify::has_sliding_loop;
use crate::edit::has_op;
use crate::kernel::Level;
use crate::normalise::boxes::over_boxes;
use crate::normalise::byte_order::in_native_order;
use crate::normalise::distribute::distribute;
use crate::normalise::expand::expand;
use crate::normalise::privatise::{Scratch, privatise};
use crate::normalise::scalar_promotion::{find_slots, invariant_checks, without_slots};
use crate::normalise::snapshot::read_from_copy;
use crate::normalise::{idioms, search};
use crate::refusals;

/// Each rewrite of a loop can double its versions.
const MAX_REWRITES: u32 = 4;

type Attempt = Result<Schedule, Refusal>;

impl Scheduler<'_> {
    /// `func` holds one loop, and whatever is inside it.
    pub(super) fn nest(&mut self, func: Function, scratch: &[Scratch]) -> Schedule {
        if has_op(&func, |op| op.is_for_the_runtime()) {
            return self.around_the_runtime(func);
        }
        let nest = match Nest::new(func, self.source) {
            Ok(nest) => nest,
            Err(func) => return self.code(*func),
        };
        if nest.instructions().any(|(_, inst)| nest.func[inst].op.byte_access().is_some()) {
            return self.with_byte_accesses(nest);
        }
        let schedule = self.with_spills(&nest, scratch, |it| it.by_its_kind(nest.clone(), scratch));
        let refusal = refusals::not_with_these_values(nest.loc());
        schedule
            .or_else(["as planned", "in order"], || self.has_other_work.then(|| self.in_one_thread(nest, &refusal))?)
    }

    fn by_its_kind(&mut self, nest: Nest, scratch: &[Scratch]) -> Schedule {
        match self.in_parallel(nest.clone()) {
            Ok(parallel) => {
                let parallel = parallel
                    .or_else(["in parallel", "rewritten"], || self.rewriting(|it| it.if_iterations_meet(&nest)));
                let wider =
                    self.rewriting(|it| (!it.is_frugal).then(|| it.with_more_threads(nest.clone(), scratch))?);
                let carried = || self.as_last_resort(wider.is_some(), |it| it.if_carried(&nest));
                let parallel = parallel.or_else(["in parallel", LIKELY], carried);
                let mut plain = self.backed_by_host(parallel, &nest);
                if let Some(shared) = self.accumulating(&nest) {
                    plain = Schedule::Cheapest(vec![("updates shared", shared), ("updates apart", plain)]);
                }
                match wider {
                    Some(wider) => Schedule::Cheapest(vec![wider, ("as one nest", plain)]),
                    None => plain,
                }
            }
            Err(refusal) if let Some(native) = self.rewriting(|it| it.in_native_order(&nest, &refusal)) => {
                native.or_else(["in native order", "as it is"], || Some(self.with_dependences(nest, refusal)))
            }
            Err(refusal) => {
                let rewritten = self.rewriting(|it| it.rearranged(&nest, scratch, &refusal));
                let plain = (self.with_own_scratch(&nest, scratch, &refusal))
                    .or_else(|| self.rewriting(|it| it.without_idiom(&nest, &refusal)))
                    .unwrap_or_else(|| {
                        self.as_last_resort(rewritten.is_some(), |it| it.with_dependences(nest, refusal))
                    });
                match rewritten {
                    Some(rewritten) if plain.refusals().is_empty() && plain.has_kernels() => {
                        Schedule::Cheapest(vec![rewritten, ("as one nest", plain)])
                    }
                    Some(rewritten) if plain.refusals().is_empty() => {
                        Schedule::FirstLegal(vec![rewritten, ("on the host", plain)])
                    }
                    Some((_, rewritten)) => rewritten,
                    None => plain,
                }
            }
        }
    }

    /// The root spread over threads that share the elements which they accumulate into, unless it is spread anyway.
    pub(super) fn accumulating(&mut self, nest: &Nest) -> Option<Schedule> {
        let has_inner_loops = !nest.shape.loops[nest.root].children.is_empty();
        let is_counted = nest.is_regular(nest.root) && nest.shape.exits(&nest.func, nest.root).len() == 1;
        let mut nest = (has_inner_loops && is_counted).then(|| nest.clone())?;
        let (reductions, mapping) = accumulating_mapping(&mut nest)?;
        let is_spread = best_mapping(&mut nest).is_some_and(|(_, it)| it.threads().contains(&nest.root));
        let shared = (!is_spread).then(|| self.parallel(nest, reductions, vec![mapping]).ok())??;
        Some(Schedule::Noted(Notes { is_handicapped: true, ..Notes::default() }, Box::new(shared)))
    }

    pub(super) fn rewriting<T>(&mut self, rewrite: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.rewrites += 1;
        let rewritten = (self.rewrites <= MAX_REWRITES).then(|| rewrite(self)).flatten();
        self.rewrites -= 1;
        rewritten
    }

    /// Schedules frugally what has a better way ahead of it, if that is inside a rearranged nest. The nest as it was
    /// written has all its own ways as well, and each level would otherwise double them.
    pub(super) fn as_last_resort<T>(&mut self, has_better: bool, schedule: impl FnOnce(&mut Self) -> T) -> T {
        let is_frugal = self.is_frugal || (has_better && self.rewrites > 0 && self.applied.is_empty());
        let outer = std::mem::replace(&mut self.is_frugal, is_frugal);
        let scheduled = schedule(self);
        self.is_frugal = outer;
        scheduled
    }

    fn backed_by_host(&mut self, parallel: Schedule, nest: &Nest) -> Schedule {
        parallel.or_else(["in parallel", "on the host"], || self.if_not_independent(nest))
    }

    /// A way to spread the inner loops of a parallel nest too.
    fn with_more_threads(&mut self, mut nest: Nest, scratch: &[Scratch]) -> Option<(&'static str, Schedule)> {
        if nest.shape.loops[nest.root].children.is_empty() {
            return None;
        }
        let is_spread = |nest: &Nest, mapping: &Mapping| {
            let axes = mapping.axes.as_ref().map_or_else(|| mapping.threads(), |it| it.0.clone());
            nest.shape.loops.all().all(|it| axes.contains(&it.id) || !nest.is_long(it.id))
                && mapping.accesses.iter().all(|it| it.accumulation.is_none())
        };
        let (has_more, refusal) = (
            !best_mapping(&mut nest).is_some_and(|it| is_spread(&nest, &it.1)),
            refusals::not_with_these_values(nest.loc()),
        );
        // The nest runs as it is whatever its data, so its other form must not turn any away.
        let is_sure = |it: &(_, Schedule)| !it.1.may_refuse_midway();
        let rearranged = has_more.then(|| self.rearranged(&nest, scratch, &refusal)).flatten().filter(is_sure);
        // One that goes over a model's layers has no other way to use the device.
        let is_needed = nest.goes_over_arguments();
        rearranged
            .or_else(|| Some(("outer loop on the host", self.few_on_host(nest)?)).filter(|it| is_needed || is_sure(it)))
    }

    /// The nest's statements in other loops, or its data in other arrays. It declines with `refusal`.
    fn rearranged(&mut self, nest: &Nest, scratch: &[Scratch], refusal: &Refusal) -> Option<(&'static str, Schedule)> {
        if nest.shape.loops[nest.root].children.is_empty() {
            return None;
        }
        let unsuited = Terminator::Decline(self.source.add_refusal(refusal.clone()));
        let fresh: Vec<_> = scratch.iter().map(|it| it.array(nest)).collect();
        let plainer = idioms::rewrite_inside(nest, unsuited.clone(), self.source);
        let mut schedule = |label, func: Option<Function>, detail: String| {
            // Guards that can never hold leave no loop at all, which would seem to cost nothing.
            let found = self.if_all_parallel(func?).filter(|it| it.has_kernels() && !has_host_loop(it))?;
            Some((
                label,
                Schedule::Noted(Notes { details: vec![detail], fused: None, is_handicapped: true }, Box::new(found)),
            ))
        };
        let (rows, copy) =
            ("each iteration has its own row of a scratch array", "it reads a copy of the array that it overwrites");
        let boxed = "its triangular loops run over their bounding boxes";
        schedule("rewritten", plainer, "rewritten so that more of its loops are parallel".to_owned())
            .or_else(|| schedule("expanded", expand(nest.clone(), &fresh, unsuited.clone()), rows.to_owned()))
            .or_else(|| schedule("from a copy", read_from_copy(nest.clone(), unsuited.clone()), copy.to_owned()))
            .or_else(|| {
                let (func, parts) = distribute(nest.clone(), unsuited.clone())?;
                let detail = format!("split into {parts} nests, so that inner loops are parallel too");
                schedule("distributed", Some(func), detail)
            })
            .or_else(|| {
                let func = has_sliding_loop(&mut nest.clone()).then(|| over_boxes(nest.clone(), unsuited))?;
                schedule("over boxes", func, boxed.to_owned())
            })
    }

    fn in_native_order(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        has_op(&nest.func, |op| op == Op::Unary(UnaryOp::ReverseBytes)).then_some(())?;
        let unsuited = Terminator::Decline(self.source.add_refusal(refusal.clone()));
        let found = self.if_all_parallel(in_native_order(nest.clone(), unsuited)?).filter(|it| !has_host_loop(it))?;
        let details = vec!["it updates a copy in the device's byte order".to_owned()];
        Some(Schedule::Noted(Notes { details, ..Notes::default() }, Box::new(found)))
    }

    /// `refusal` says why the nest is not parallel as it stands.
    pub(super) fn with_own_scratch(&mut self, nest: &Nest, scratch: &[Scratch], refusal: &Refusal) -> Option<Schedule> {
        let func = privatise(nest, scratch, refusal, self.source)?;
        let parallel = self.again(func, Self::in_parallel).ok()?;
        Some(self.backed_by_host(parallel, nest))
    }

    fn without_idiom(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        let unsuited = Terminator::Decline(self.source.add_refusal(refusal.clone()));
        let rewritten = self.if_all_parallel(idioms::rewrite(nest, unsuited)?)?;
        // Its guards may turn out never to hold, which leaves no loop at all.
        (rewritten.has_kernels() || !rewritten.may_decline()).then_some(())?;
        let rewritten = rewritten.or_else(["in parallel", "as a scan"], || self.scan(nest, refusal));
        Some(rewritten.or_else(["in parallel", "on the host"], || self.if_not_independent(nest)))
    }

    /// Another form of a nest, unless one of its loops is refused or does its work on the host.
    pub(super) fn if_all_parallel(&mut self, func: Function) -> Option<Schedule> {
        Some(self.code(func)).filter(|it| it.refusals().is_empty() && it.first_on_host().is_none())
    }

    /// Schedules a function that was made from a nest by a change that keeps its loop.
    fn again(&mut self, func: Function, attempt: fn(&mut Self, Nest) -> Attempt) -> Attempt {
        match Nest::new(func, self.source) {
            Ok(nest) if nest.is_regular(nest.root) => attempt(self, nest),
            Ok(nest) => Err(refusals::uncounted(nest.loc())),
            Err(func) => {
                let schedule = self.code(*func);
                schedule.refusals().first().map(|&it| it.clone()).map_or(Ok(schedule), Err)
            }
        }
    }

    pub(super) fn in_parallel(&mut self, nest: Nest) -> Attempt {
        if !nest.is_regular(nest.root) {
            return Err(refusals::uncounted(nest.loc()));
        }
        if nest.shape.exits(&nest.func, nest.root).len() > 1 { self.search(nest) } else { self.promoted(nest) }
    }

    /// For a nest whose root is counted and has no other exit.
    pub(super) fn promoted(&mut self, mut nest: Nest) -> Attempt {
        let (slots, mut guards) = find_slots(&mut nest);
        if slots.is_empty() {
            return self.spread(nest);
        }
        let body = match self.again(without_slots(&nest, &slots, &[]), Self::spread) {
            Ok(body) => body,
            // A check that stays in a branch keeps that from becoming a select, and so hides an argmax.
            Err(refusal) => {
                let (checks, hold) = invariant_checks(&mut nest);
                guards.extend(nest.guard(&[hold], refusal.clone()));
                let func = (!checks.is_empty()).then(|| without_slots(&nest, &slots, &checks)).ok_or(refusal)?;
                self.again(func, Self::spread)?
            }
        };
        let body = Box::new(body);
        let promoted = Schedule::Promoted { nest: Box::new(nest.clone()), slots, guards, body };
        Ok(promoted.or_else(["in variables", "in memory"], || self.spread(nest).ok()))
    }

    pub(super) fn spread(&mut self, mut nest: Nest) -> Attempt {
        let (reductions, mappings) = mappings(&mut nest)?;
        self.parallel(nest, reductions, mappings)
    }

    fn search(&mut self, mut nest: Nest) -> Attempt {
        let mut guards = search::exits_are_independent(&mut nest)?;
        let count = nest.trip(nest.root).expect("the root is counted").count;
        let level = Level { id: nest.root, axis: Some(Axis::X), count };
        guards.extend(ordinals_fit(&mut nest, &[level]));
        let has_effects = !nest.carried_variables(nest.root).is_empty()
            || nest.accesses().iter().any(|it| it.writes() && !it.shared.is_empty());
        let before = has_effects.then(|| self.again(search::iterations_before(&nest), Self::promoted)).transpose()?;
        let finder = self.again(search::finder(&nest), Self::finder)?;
        Ok(Schedule::Search(Box::new(Search { nest, guards, finder, before })))
    }

    pub(super) fn finder(&mut self, mut nest: Nest) -> Attempt {
        let (private_arrays, guards) = self.private_arrays(&mut nest)?;
        let (accesses, axes, mut sizes) = (nest.accesses(), [nest.root], Sizes::default());
        let cost = Layout { axes: &axes, keeps_checks: true, ..Layout::default() }
            .demand(&mut nest, &accesses, &mut sizes)
            .into();
        let (operations, version) = (operations(&nest, &mut sizes), self.version());
        Ok(Schedule::Finder(Box::new(Finder { nest, private_arrays, guards, version, sizes, cost, operations })))
    }
}
