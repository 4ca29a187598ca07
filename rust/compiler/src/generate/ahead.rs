//! Generates the parallel nests of a large program ahead of the code around them, on a thread to a core.
//!
//! Each has a generator of its own. Its kernels, choices and refusals get their numbers when its turn comes, so the
//! plan does not depend on the threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, ptr, thread};

use cortado_ir::{ChoiceId, Function, KernelId, Op, Refusal, Site, SiteId, SourceMap, Terminator};
use cortado_plan::LazyKernel;
use cortado_plan::cost::Choice;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Cuts, Generator};
use crate::schedule::{Parallel, Schedule};
use crate::simplify;

/// Fewer take about as long as starting the threads does.
const LEAST_NESTS: usize = 12;
const MAX_THREADS: usize = 16;
/// Generating recurses as deeply as the code nests.
const STACK_BYTES: usize = 128 << 20;

/// By the address of each nest in its schedule.
pub type Ahead = FxHashMap<usize, Generated>;

pub struct Generated {
    func: Function,
    kernels: Vec<LazyKernel>,
    choices: Vec<Choice>,
    too_large: Option<Refusal>,
    /// Those that its blocks end in, with their numbers on its own thread.
    sites: Vec<(SiteId, Site)>,
}

impl Generator {
    /// Comes just before [`Generator::generate`], with the same schedule.
    pub fn generate_ahead(&mut self, schedule: &Schedule) {
        self.joins = self.cuts == Cuts::None
            && std::env::var_os("CORTADO_NO_JOINS").is_none()
            && super::joins::has_product(schedule);
        let mut nests = Vec::new();
        collect(schedule, &mut nests);
        if nests.len() < LEAST_NESTS || self.cuts != Cuts::None {
            return;
        }
        let next = AtomicUsize::new(0);
        let work = || {
            let mut source = self.source.clone();
            let taken = std::iter::from_fn(|| nests.get(next.fetch_add(1, Ordering::Relaxed)));
            taken
                .map(|&nest| (ptr::from_ref(nest).addr(), Generated::new(nest, &mut source, self.joins)))
                .collect::<Vec<_>>()
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(nests.len() / 4);
        self.ahead = thread::scope(|scope| {
            let start = |_| thread::Builder::new().name("cortado-compile".to_owned()).stack_size(STACK_BYTES);
            let helpers: Vec<_> = (1..threads).map(start).filter_map(|it| it.spawn_scoped(scope, work).ok()).collect();
            let own = work();
            let theirs =
                helpers.into_iter().flat_map(|it| it.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            theirs.chain(own).collect()
        });
    }

    #[expect(clippy::boxed_local, reason = "the box's address is the key")]
    pub(super) fn leaf(&mut self, parallel: Box<Parallel>) -> Function {
        let Some(generated) = self.ahead.remove(&ptr::from_ref(&*parallel).addr()) else {
            return self.parallel(*parallel);
        };
        let Generated { mut func, kernels, choices, too_large, sites } = generated;
        for inst in func.values.values_mut() {
            match &mut inst.op {
                Op::Launch(id) => *id = KernelId::new(self.kernels.len() + id.index()),
                Op::Choose(id) => *id = ChoiceId::new(self.choices.len() + id.index()),
                _ => {}
            }
        }
        let numbers: FxHashMap<_, _> = sites.into_iter().map(|(own, site)| (own, self.source.add_site(site))).collect();
        for block in func.blocks.values_mut() {
            if let Terminator::Decline(site) | Terminator::Refuse(site) = &mut block.end {
                *site = numbers.get(site).copied().unwrap_or(*site);
            }
        }
        self.kernels.extend(kernels);
        self.choices.extend(choices);
        self.too_large = self.too_large.take().or(too_large);
        func
    }
}

impl Generated {
    fn new(nest: &Parallel, source: &mut SourceMap, joins: bool) -> Generated {
        let mut generator = Generator { source: std::mem::take(source), joins, ..Generator::default() };
        let mut func = generator.parallel(nest.clone());
        *source = generator.source;
        // Each version around it copies it, and most of what its guards compute is there twice or not needed.
        simplify::tidy(&mut func);
        let site_of = |end: &Terminator| match *end {
            Terminator::Decline(id) | Terminator::Refuse(id) => Some((id, source.site(id)?.clone())),
            _ => None,
        };
        let sites = func.blocks.values().filter_map(|block| site_of(&block.end)).collect();
        Generated {
            func,
            kernels: generator.kernels,
            choices: generator.choices,
            too_large: generator.too_large,
            sites,
        }
    }
}

fn collect<'s>(schedule: &'s Schedule, nests: &mut Vec<&'s Parallel>) {
    match schedule {
        Schedule::Parallel(parallel) => nests.push(parallel),
        _ => schedule.children().into_iter().for_each(|child| collect(child, nests)),
    }
}
