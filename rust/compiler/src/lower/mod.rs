//! Decides how each loop runs, and writes the host code that launches its kernels.
//!
//! Each outermost loop becomes a function of its own, which is lowered and inlined again. A lowered function ends in
//! a refusal only before it has had any effect, so another way of running the loop can take over from there.

mod departures;
mod dispatch;
mod distribute;
mod few;
mod fusion;
mod grid;
mod guards;
mod idioms;
mod libraries;
mod mapping;
mod outline;
mod report;
mod scratch;
mod search;
mod sequential;
mod slots;
mod tiled;
mod variants;

use cortado_ir::{Allowance, Block, Cfg, Departure, Function, Kernel, KernelId, Op, Refusal, SourceMap, Terminator};
use cranelift_entity::EntityRef;
use fusion::{Group, Surroundings};
use guards::{may_refuse, or_else};
pub use libraries::describe_library_calls;

use report::Report;
use scratch::Scratch;

use crate::analysis::Nest;
use crate::edit::{Uses, ValueMap, instructions, substitute};
use crate::loops::Shape;
use crate::refusals;
use crate::simplify::{refusals_into_faults, simplify};

/// Each rewrite of a loop can double its kernels.
const MAX_REWRITES: u32 = 3;

pub struct Lowering {
    pub source: SourceMap,
    pub kernels: Vec<cortado_plan::LazyKernel>,
    pub report: Report,
    /// Why the first loop left to the host could not be parallel. It counts if the work has no kernel at all.
    pub first_sequential: Option<Refusal>,
    /// How many rewrites the loop in hand has been through.
    rewrites: u32,
    allowance: Allowance,
    /// How the loops so far differ from the same loops within one thread, and how many stay on the host.
    departures: Vec<Departure>,
    host_loops: usize,
}

/// How the loops directly inside some code turned out.
#[derive(Default)]
struct Outcome {
    has_kernels: bool,
    refusal: Option<Refusal>,
}

impl Lowering {
    pub fn new(source: SourceMap, allowance: Allowance) -> Lowering {
        Lowering {
            source,
            kernels: Vec::new(),
            report: Report::default(),
            first_sequential: None,
            rewrites: 0,
            allowance,
            departures: Vec::new(),
            host_loops: 0,
        }
    }

    pub fn lower(&mut self, func: &mut Function) -> Result<(), Refusal> {
        self.lower_loops(func, None).refusal.map_or(Ok(()), Err)
    }

    /// Lowers the loops directly inside the one with the given header, or the outermost ones.
    fn lower_loops(&mut self, func: &mut Function, within: Option<Block>) -> Outcome {
        let mut shape = Shape::new(func);
        let parent = within.and_then(|header| shape.loops.innermost(header));
        let ids: Vec<_> = shape.loops.all().filter(|it| it.parent == parent).map(|it| it.id).collect();
        outline::hoist_shared(func, &mut shape, &ids);
        let uses = Uses::new(func, &shape.cfg);
        let loops: Vec<_> = ids.into_iter().map(|id| outline::take_out(func, &shape, &uses, id)).collect();
        let (mut outcome, mut replaced, mut rest) = (Outcome::default(), ValueMap::default(), &loops[..]);
        while let Some(first) = rest.first() {
            let group = Group::leading(rest, &Surroundings { func, shape: &shape, uses: &uses }, &mut self.source);
            rest = &rest[group.as_ref().map_or(1, Group::loop_count)..];
            let lowered = match group {
                Some(group) => self.lower_group(func, group),
                None => {
                    let scratch = Scratch::all(func, &shape, &uses, first);
                    self.lower_nest(first.func.clone(), &scratch).map(|lowered| (first.gap.clone(), lowered))
                }
            };
            match lowered {
                Ok((gap, lowered)) => {
                    outcome.has_kernels |= launches_kernels(&lowered);
                    gap.fill(func, &lowered, &mut replaced);
                }
                Err(refusal) => _ = outcome.refusal.get_or_insert(refusal),
            }
        }
        substitute(func, &func.blocks.keys().collect::<Vec<_>>(), &replaced);
        outcome
    }

    fn lower_nest(&mut self, func: Function, scratch: &[Scratch]) -> Result<Function, Refusal> {
        if has_op(&func, |op| matches!(op, Op::Library(_))) {
            return self.around_libraries(func);
        }
        if needs_the_host(&func) {
            return self.around_grids(func);
        }
        let nest = match Nest::new(func, &mut self.source) {
            Ok(nest) => nest,
            Err(mut func) => return self.lower(&mut func).map(|()| *func),
        };
        let mark = self.report.mark();
        match self.in_parallel(nest.clone()) {
            Ok(mut parallel) => {
                if may_refuse(&parallel) {
                    parallel = self.fallback(&nest).into_iter().fold(parallel, or_else);
                }
                let wider = self.with_more_threads(nest, mark);
                Ok(wider.into_iter().fold(parallel, |plain, wider| or_else(wider, plain)))
            }
            Err(refusal) => {
                self.report.rewind(mark);
                let other_form =
                    self.with_own_scratch(&nest, scratch, &refusal).or_else(|| self.rewritten(&nest, &refusal));
                other_form.map_or_else(|| self.on_host(nest, refusal), Ok)
            }
        }
    }

    /// A way to spread the inner loops of a parallel nest too, which refuses where it does not apply.
    fn with_more_threads(&mut self, nest: Nest, line: usize) -> Option<Function> {
        if self.rewrites >= MAX_REWRITES || nest.shape.loops[nest.root].children.is_empty() {
            return None;
        }
        self.rewrites += 1;
        let lowered = self.distributed(nest.clone(), line).or_else(|| self.few_on_host(nest, line));
        self.rewrites -= 1;
        lowered
    }

    /// Lowers the nest in another form, where an idiom hides that its iterations are independent.
    fn rewritten(&mut self, nest: &Nest, refusal: &Refusal) -> Option<Function> {
        let refuse = Terminator::Refuse(self.source.add_refusal(refusal.clone()));
        let mut func = (self.rewrites < MAX_REWRITES).then(|| idioms::rewrite(nest, refuse))??;
        simplify(&mut func);
        self.rewrites += 1;
        let is_parallel = self.lower_if_parallel(&mut func);
        self.rewrites -= 1;
        is_parallel.then_some(func)
    }

    /// Lowers another form of a nest. If one of its loops is refused or left to the host, says no and reports nothing.
    fn lower_if_parallel(&mut self, func: &mut Function) -> bool {
        let (mark, sequential) = (self.report.mark(), self.first_sequential.take());
        let lowered = self.lower(func);
        let is_parallel = std::mem::replace(&mut self.first_sequential, sequential).is_none() && lowered.is_ok();
        if !is_parallel {
            self.report.rewind(mark);
        }
        is_parallel
    }

    fn in_parallel(&mut self, nest: Nest) -> Result<Function, Refusal> {
        if !nest.is_regular(nest.root) {
            return Err(refusals::uncounted(nest.loc()));
        }
        if nest.shape.exits(&nest.func, nest.root).len() > 1 { self.search(nest) } else { self.with_slots(nest) }
    }

    /// Lowers a function that was made from a nest by a change that keeps its loop.
    fn relower(
        &mut self,
        func: Function,
        lower: fn(&mut Self, Nest) -> Result<Function, Refusal>,
    ) -> Result<Function, Refusal> {
        match Nest::new(func, &mut self.source) {
            Ok(nest) if nest.is_regular(nest.root) => lower(self, nest),
            Ok(nest) => Err(refusals::uncounted(nest.loc())),
            Err(mut func) => {
                self.lower(&mut func)?;
                // Of several loops, one may refuse after another has run, and then nothing may take over.
                refusals_into_faults(&mut func);
                Ok(*func)
            }
        }
    }

    /// An ASCII name for the next kernel.
    fn kernel_name(&self, nest: &Nest, kind: &str) -> String {
        let frame = self.source.frames(nest.loc()).next();
        let method = frame.map_or("", |frame| &frame.method).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let method =
            if method.starts_with(|c: char| c.is_ascii_alphabetic()) { method } else { format!("loop{method}") };
        format!("{method}_{kind}")
    }

    fn add_kernel(&mut self, kernel: Kernel) -> KernelId {
        self.kernels.push(kernel.into());
        KernelId::new(self.kernels.len() - 1)
    }
}

pub fn launches_kernels(func: &Function) -> bool {
    has_op(func, |op| matches!(op, Op::Launch(_) | Op::Library(_)))
}

/// Whether it holds something that no kernel can.
fn needs_the_host(func: &Function) -> bool {
    has_op(func, Op::is_for_the_runtime)
}

fn has_op(func: &Function, is_wanted: impl Fn(Op) -> bool) -> bool {
    instructions(func, &Cfg::new(func).order).any(|(_, inst)| is_wanted(func[inst].op))
}
