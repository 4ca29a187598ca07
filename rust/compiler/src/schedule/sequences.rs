//! The ways to run a nest whose root is not parallel, in the order in which they are tried.

use cortado_ir::{Function, Refusal, Terminator};

use super::dependent::is_wavefront;
use super::host::has_host_loop;
use super::{Notes, Schedule, Scheduler};
use crate::analysis::Nest;
use crate::normalise::carried::{self, Rewrite};
use crate::refusals;

/// The label of the version behind a parallel one whose guards seem bound to fail.
pub const LIKELY: &str = "with dependences";

/// A rewrite, and what the report says of it.
type Described = (Rewrite, &'static str);

/// Those after which every loop must be parallel.
const REMOVING: [Described; 6] = [
    (carried::hold_last_stores, "it keeps what it has just stored in a variable"),
    (carried::read_ahead_of_stores, "its loads run ahead of its stores, and so read a copy"),
    (carried::claim_first, "a first pass finds the iteration that is the first to mark each element"),
    (carried::rank_by_key, "a stable sort gives each iteration the count that it would have found"),
    (carried::keep_last_store, "where indices repeat, the last iteration's store is kept"),
    (carried::expand_recurrences, "a first pass finds what its variables are in each iteration"),
];

/// Those for a loop that is parallel for some values only, where the launch finds that it is not.
const BACKING: [Described; 3] = [REMOVING[1], SPLITTING, REMOVING[4]];

const SPLITTING: Described =
    (carried::split_index_sets, "loops are split around the iteration whose element the others use");

impl Scheduler<'_> {
    /// `refusal` says why the root is not parallel as it stands.
    pub(super) fn with_dependences(&mut self, nest: Nest, refusal: Refusal) -> Schedule {
        let is_flat = nest.shape.loops[nest.root].children.is_empty();
        let parallel =
            self.scan(&nest, &refusal).or_else(|| self.rewriting(|it| it.without_dependences(&nest, &refusal)));
        let in_one_thread = |scheduler: &mut Self, first: Schedule| {
            first.or_else(["in parallel", "in order"], || scheduler.in_one_thread(nest.clone(), &refusal))
        };
        if let Some(parallel) = parallel.clone().filter(|_| is_flat) {
            return in_one_thread(self, parallel);
        }
        if let Some(partly) =
            parallel.is_none().then(|| self.rewriting(|it| it.partly_parallel(&nest, &refusal))).flatten()
        {
            return in_one_thread(self, partly);
        }
        let wavefront = parallel.is_none().then(|| self.as_wavefront(&nest, &refusal)).flatten();
        let (persistent, in_order) = match self.in_one_launch(&nest, &refusal) {
            Some(kernel) if kernel.has_kernels() => (Some(kernel), None),
            other => (None, other),
        };
        let ways = [
            ("in parallel", parallel),
            ("updates shared", self.accumulating(&nest)),
            ("wavefront", wavefront),
            ("in one launch", persistent),
        ];
        let mut ways: Vec<_> = ways.into_iter().filter_map(|(label, way)| Some((label, way?))).collect();
        let host = self.on_host(nest.clone(), refusal.clone(), in_order);
        if self.divides_loops(&nest) && host.has_kernels() && host.refusals().is_empty() {
            return host;
        }
        let last = if host.is_past_a_limit() && !ways.is_empty() { None } else { Some(("on the host", host)) };
        ways.extend(last);
        if ways.len() > 1 { Schedule::Cheapest(ways) } else { ways.remove(0).1 }
    }

    /// Whether the root is a recursion around loops, or repeats one. Their lengths are on its stack, where the cost model
    /// cannot see them, and only the host can suit a launch to each.
    fn divides_loops(&self, nest: &Nest) -> bool {
        let loops = &nest.shape.loops;
        let is_recursion = |id| self.source.recursion_at(nest.func[loops[id].header].loc).is_some();
        let mut outermost = loops[nest.root].children.iter().copied().chain([nest.root]);
        outermost.any(|id| is_recursion(id) && loops[id].children.iter().any(|&inner| nest.is_long(inner)))
    }

    /// Another way for a nest whose guards may fail because its iterations do meet.
    pub(super) fn if_iterations_meet(&mut self, nest: &Nest) -> Option<Schedule> {
        let is_first_resort = self.applied.iter().all(|&it| BACKING.iter().all(|own| own.1 != it));
        is_first_resort.then(|| self.first_parallel(&BACKING, nest, &refusals::not_with_these_values(nest.loc())))?
    }

    /// Another way for a nest whose guards seem bound to fail.
    pub(super) fn if_carried(&mut self, nest: &Nest) -> Option<Schedule> {
        let is_likely = !nest.func[nest.shape.header(nest.root)].vouched
            && !nest.shape.loops[nest.root].children.is_empty()
            && nest.clone().may_well_carry();
        let schedule =
            is_likely.then(|| self.with_dependences(nest.clone(), refusals::not_with_these_values(nest.loc())));
        schedule.filter(|it| it.has_kernels() && !it.is_past_a_limit())
    }

    /// Those that remove a dependence, if need be once each element is loaded only once.
    fn without_dependences(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        self.first_parallel(&REMOVING, nest, refusal).or_else(|| {
            let mut reused = None;
            // Each round can show that further subscripts are the same.
            while let Some(func) = carried::reuse_loads(reused.as_ref().unwrap_or(nest), &mut || self.decline(refusal))
            {
                reused = Some(Nest::new(simplified(func), self.source).ok()?);
            }
            self.first_parallel(&REMOVING, &reused?, refusal)
        })
    }

    fn decline(&mut self, refusal: &Refusal) -> Terminator {
        Terminator::Decline(self.source.add_refusal(refusal.clone()))
    }

    fn first_parallel(&mut self, rewrites: &[Described], nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        let schedule = |it: &mut Self, func| it.if_all_parallel(func).filter(|it| !has_host_loop(it));
        rewrites.iter().find_map(|&rewrite| self.rewritten(rewrite, nest, refusal, schedule))
    }

    /// A rewrite that leaves a sequential loop, but less for it to do.
    fn partly_parallel(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        let setting_apart =
            (carried::set_recurrence_apart as Rewrite, "its recurrence runs first, and then the rest in parallel");
        let schedule = |own: &mut Self, func| {
            Some(own.code(func)).filter(|it| !it.is_past_a_limit() && (it.has_kernels() || own.has_other_work))
        };
        [SPLITTING, REMOVING[0], setting_apart]
            .into_iter()
            .find_map(|rewrite| self.rewritten(rewrite, nest, refusal, schedule))
    }

    fn in_one_launch(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        let holding =
            (carried::hold_accumulators as Rewrite, "an element that an inner loop adds to is kept in a variable");
        let schedule = |it: &mut Self, func| {
            let nest = Nest::new(func, it.source).ok()?;
            it.persistent(nest, refusal)
        };
        self.rewritten(holding, nest, refusal, schedule).or_else(|| self.persistent(nest.clone(), refusal))
    }

    fn as_wavefront(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Schedule> {
        if nest.carried_variables(nest.root).is_empty() {
            return self.wavefront(nest, refusal);
        }
        if let Some(func) = carried::alternate_arrays(nest) {
            let nest = Nest::new(func, self.source).ok()?;
            return self.as_wavefront(&nest, refusal);
        }
        let by_rows = [(
            carried::total_by_rows as Rewrite,
            "each row leaves its share of the totals, which are combined afterwards",
        )];
        is_wavefront(nest).then(|| self.rewriting(|it| it.first_parallel(&by_rows, nest, refusal)))?
    }

    fn rewritten(
        &mut self,
        (rewrite, detail): Described,
        nest: &Nest,
        refusal: &Refusal,
        schedule: impl Fn(&mut Self, Function) -> Option<Schedule>,
    ) -> Option<Schedule> {
        // The parts of a split could be split again, each time tripling the code.
        let is_spent = detail == SPLITTING.1 && self.applied.contains(&detail);
        let func = simplified((!is_spent).then(|| rewrite(nest, &mut || self.decline(refusal)))??);
        self.applied.push(detail);
        let found = schedule(self, func);
        self.applied.pop();
        Some(Schedule::Noted(Notes { details: vec![detail.to_owned()], ..Notes::default() }, Box::new(found?)))
    }
}

fn simplified(mut func: Function) -> Function {
    crate::simplify::simplify(&mut func);
    crate::pass::after("carried", &func);
    func
}
