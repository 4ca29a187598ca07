//! The one list that orders the compiler's passes.

pub mod twin;

use std::sync::Arc;
use std::time::Instant;

use cortado_ir::verify::{Side, verify_as};
use cortado_ir::{Cfg, Function, Program, Reason, Refusal, Site, SourceMap, Terminator};
use cortado_plan::cost::Choice;
use cortado_plan::{Plan, Report, Tail};

use crate::generate::Generator;
use crate::loops::{self, Shape, hoist_all};
use crate::pass::{Pass, after, dump};
use crate::schedule::{Schedule, describe, schedule};
use crate::simplify::{self, simplify};
use crate::{first_values, link, merges, optimise, recursion, tail, totals, views};

/// A program on its way to being a plan.
pub struct Unit {
    host: Function,
    generator: Generator,
    /// Between scheduling and generating.
    schedule: Option<Schedule>,
    report: Report,
    tail: Option<Tail>,
}

/// Why no values could make a program run, the root cause first.
type Outcome = Result<(), Vec<Refusal>>;
type ProgramPass = Pass<fn(&mut Unit) -> Outcome>;

const PASSES: [ProgramPass; 23] = [
    ("lower-recursion", Unit::lower_recursion),
    ("refusals-to-faults", |unit| unit.on_host(simplify::refusals_into_faults)),
    ("group-byte-accesses", |unit| unit.with_source(views::group)),
    // No other pass knows that the code of a grid's thread is not the host's.
    ("generate-grids", Unit::generate_grids),
    ("simplify", |unit| unit.on_host(simplify)),
    ("lower-byte-accesses", |unit| unit.with_source(views::lower_certain)),
    ("settle-lengths", |unit| unit.on_host(simplify::settle_lengths)),
    ("copy-small-arrays", |unit| unit.on_host(optimise::copy_small_arrays)),
    ("widen-totals", |unit| unit.on_host(simplify::widen_totals)),
    // Normalises and classifies each nest too, since how far it is rewritten depends on what that gains.
    ("schedule", Unit::schedule),
    ("generate", Unit::generate),
    ("lower-host-accesses", |unit| unit.with_source(views::lower_remaining)),
    ("simplify", |unit| unit.on_host(simplify)),
    ("mark-library-results", |unit| unit.on_host(totals::mark_library_results)),
    ("merge-totals", Unit::merge_totals),
    ("simplify", |unit| unit.on_host(simplify)),
    ("split-tail", Unit::split_tail),
    ("copy-first-values", Unit::copy_first_values),
    ("keep-totals-on-device", Unit::keep_totals_on_device),
    ("simplify", |unit| unit.on_host(simplify)),
    // A loop around launches then works out their guards and shapes once.
    ("hoist", |unit| unit.on_host(hoist_all)),
    ("simplify", |unit| unit.on_host(simplify)),
    ("sink", |unit| unit.on_host(simplify::sink)),
];

impl Unit {
    pub fn new(Program { function, source }: Program) -> Unit {
        let generator = Generator { source, ..Generator::default() };
        Unit { host: function, generator, schedule: None, report: Report::default(), tail: None }
    }

    /// Runs the passes up to the first of this name, or all of them.
    pub fn run_through(&mut self, last: Option<&str>) -> Outcome {
        let end = PASSES.iter().position(|it| Some(it.0) == last).map_or(PASSES.len(), |at| at + 1);
        PASSES[..end].iter().try_for_each(|(name, pass)| {
            let start = Instant::now();
            pass(self)?;
            log::debug!(target: "time", "{name}: {:?}, {} values", start.elapsed(), self.host.values.len());
            if self.schedule.is_some() {
                dump(name, self)
            } else {
                after(name, &self.host)
            }
            Ok(())
        })
    }

    /// Runs a pass over one function, or this list up to one of its own.
    pub fn run_named(&mut self, name: &str) -> Outcome {
        let (func, source) = (&mut self.host, &mut self.generator.source);
        if let Some((_, pass)) = simplify::PASSES.iter().find(|it| it.0 == name) {
            pass(func, &Cfg::new(func));
        } else if let Some((_, pass)) = loops::PASSES.iter().find(|it| it.0 == name) {
            let mut shape = Shape::new(func);
            pass(func, &mut shape, source);
        } else if optimise::PASSES.iter().any(|it| it.0 == name) {
            optimise::run(func, name, name);
        } else {
            assert!(PASSES.iter().any(|it| it.0 == name), "there is no pass {name}");
            return self.run_through(Some(name));
        }
        Ok(())
    }

    pub fn report(&self) -> String {
        self.report.render(&self.generator.source, &[])
    }

    pub fn into_source(self) -> SourceMap {
        self.generator.source
    }

    pub fn into_plan(self) -> Plan {
        debug_assert_eq!(verify_as(Side::Host, &self.host).map_err(|error| error.to_string()), Ok(()));
        let Generator { source, kernels, mut choices, .. } = self.generator;
        Choice::roughen_if_many(&mut choices);
        let mut plan = link::plan(self.host, kernels, choices.into(), source, self.tail);
        plan.loops = Arc::new(self.report);
        plan
    }

    fn on_host(&mut self, pass: fn(&mut Function)) -> Outcome {
        pass(&mut self.host);
        Ok(())
    }

    fn with_source(&mut self, pass: fn(&mut Function, &mut SourceMap)) -> Outcome {
        pass(&mut self.host, &mut self.generator.source);
        Ok(())
    }

    fn lower_recursion(&mut self) -> Outcome {
        recursion::lower(&mut self.host, &mut self.generator.source).map_err(|refusal| vec![refusal])
    }

    fn generate_grids(&mut self) -> Outcome {
        let outcome = self.generator.grids(&mut self.host);
        self.report.0 = std::mem::take(&mut self.generator.grids);
        outcome.map_err(|refusal| vec![refusal])
    }

    fn schedule(&mut self) -> Outcome {
        let schedule = schedule(self.host.clone(), &mut self.generator.source);
        // A sequential loop may run between kernels, but work with nothing parallel at all belongs on the JVM.
        let is_refused = schedule.is_past_a_limit() || !schedule.has_kernels();
        let mut refusals: Vec<_> = schedule.refusals().into_iter().filter(|_| is_refused).cloned().collect();
        let has_no_kernel = is_refused && refusals.is_empty();
        refusals.extend(schedule.first_on_host().filter(|_| has_no_kernel).cloned());
        for refusal in refusals.iter_mut().filter(|it| it.reason != Reason::TooLarge) {
            if let Some(method) = self.generator.source.recursion_at(refusal.loc) {
                *refusal = self.obstacle().unwrap_or_else(|| crate::refusals::only_recursion(method, refusal.loc));
            }
        }
        self.report.0.extend(describe(&schedule, &self.host, &self.generator.source, [is_refused, has_no_kernel]));
        self.schedule = Some(schedule);
        if refusals.is_empty() { Ok(()) } else { Err(refusals) }
    }

    /// An obstacle that a path ends in. If every iteration of the loop around a recursion does, no loop is left there.
    fn obstacle(&self) -> Option<Refusal> {
        Cfg::new(&self.host).order.into_iter().find_map(|block| match &self.host[block].end {
            Terminator::Throw(site, _) if let Site::Refusal(refusal) = self.generator.source.site(*site)? => {
                Some(refusal.clone()).filter(|it| !matches!(it.reason, Reason::Recursion | Reason::TooLarge))
            }
            _ => None,
        })
    }

    fn generate(&mut self) -> Outcome {
        let schedule = self.schedule.take().expect("scheduling comes first");
        self.generator.generate_ahead(&schedule);
        self.host = self.generator.generate(schedule);
        self.generator.too_large.take().map_or(Ok(()), |refusal| Err(vec![refusal]))
    }

    fn merge_totals(&mut self) -> Outcome {
        merges::merge_on_device(&mut self.host, &mut self.generator.kernels);
        Ok(())
    }

    fn split_tail(&mut self) -> Outcome {
        self.tail = tail::split_off(&mut self.host, &self.generator.kernels);
        self.tail.iter().for_each(|_| simplify(&mut self.host));
        Ok(())
    }

    fn copy_first_values(&mut self) -> Outcome {
        first_values::copy_on_device(&mut self.host, &self.generator.kernels);
        Ok(())
    }

    fn keep_totals_on_device(&mut self) -> Outcome {
        totals::keep_on_device(&mut self.host, &mut self.generator.kernels);
        Ok(())
    }
}

/// The schedule if that is what it now holds, and otherwise the code.
impl std::fmt::Display for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.schedule {
            Some(_) => f.write_str(&self.report.render_all(&self.generator.source)),
            None => self.host.fmt(f),
        }
    }
}
