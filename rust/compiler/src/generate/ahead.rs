//! Generates the parts of a large program ahead of the code around them, on a thread to a core.
//!
//! A part is a node of the schedule with few enough parallel nests below it. Each has a generator of its own. Its
//! kernels, choices and refusals get their numbers when its turn comes, so the plan does not depend on the threads.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, ptr, thread};

use cortado_ir::{ChoiceId, Function, KernelId, Op, Refusal, Site, SiteId, SourceMap, Terminator};
use cortado_plan::LazyKernel;
use cortado_plan::cost::Choice;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Cuts, Generator};
use crate::schedule::Schedule;
use crate::simplify;

/// Fewer take about as long as starting the threads does.
const LEAST_NESTS: usize = 12;
const MAX_THREADS: usize = 16;
/// A part has at most one in so many of the nests, so that the threads end at about the same time.
const PARTS: usize = 16;
/// Generating recurses as deeply as the code nests.
const STACK_BYTES: usize = 128 << 20;

/// The address of a part's first nest, which stays where it is when the schedule is taken apart, and how many it has.
type Key = (usize, usize);

pub type Ahead = FxHashMap<Key, Generated>;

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
        self.joins = self.cuts == Cuts::None && super::joins::has_product(schedule);
        let (count, mut parts) = (key(schedule).1, Vec::new());
        if count < LEAST_NESTS || self.cuts != Cuts::None {
            return;
        }
        // Host code that launches grids has the numbers of their kernels in it.
        collect(schedule, if self.kernels.is_empty() { count.div_ceil(PARTS) } else { 0 }, &mut parts);
        parts.sort_by_cached_key(|&part| Reverse(key(part).1));
        let next = AtomicUsize::new(0);
        let work = || {
            let mut source = self.source.clone();
            let taken = std::iter::from_fn(|| parts.get(next.fetch_add(1, Ordering::Relaxed)));
            taken.map(|&part| (key(part), Generated::new(part, &mut source, self.joins))).collect::<Vec<_>>()
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(count / 4);
        self.ahead = thread::scope(|scope| {
            let start = |_| thread::Builder::new().name("cortado-compile".to_owned()).stack_size(STACK_BYTES);
            let helpers: Vec<_> = (1..threads).map(start).filter_map(|it| it.spawn_scoped(scope, work).ok()).collect();
            let own = work();
            let theirs =
                helpers.into_iter().flat_map(|it| it.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            theirs.chain(own).collect()
        });
    }

    /// `None` unless the schedule is one of the parts.
    pub(super) fn take_ahead(&mut self, schedule: &Schedule) -> Option<Function> {
        let generated = (!self.ahead.is_empty()).then(|| self.ahead.remove(&key(schedule)))??;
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
        Some(func)
    }
}

impl Generated {
    fn new(part: &Schedule, source: &mut SourceMap, joins: bool) -> Generated {
        let mut generator = Generator { source: std::mem::take(source), joins, ..Generator::default() };
        let mut func = generator.generate(part.clone());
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

fn key(schedule: &Schedule) -> Key {
    let join = |(first, count): Key, (next, more): Key| (if count > 0 { first } else { next }, count + more);
    match schedule {
        Schedule::Parallel(parallel) => (ptr::from_ref(&**parallel).addr(), 1),
        _ => schedule.children().into_iter().map(key).fold((0, 0), join),
    }
}

fn collect<'s>(schedule: &'s Schedule, most_nests: usize, parts: &mut Vec<&'s Schedule>) {
    if matches!(schedule, Schedule::Parallel(_)) || (1..=most_nests).contains(&key(schedule).1) {
        parts.push(schedule);
    } else {
        schedule.children().into_iter().for_each(|child| collect(child, most_nests, parts));
    }
}
