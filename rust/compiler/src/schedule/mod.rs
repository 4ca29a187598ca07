//! Decides how loops run, and generates nothing.
//!
//! Each outermost loop is taken out into a function of its own, and gets a [`Schedule`]: a tree whose leaves are nests
//! spread over threads. Where the best way depends on the values at launch, the tree holds several versions. Guards say
//! which are legal, and the cost model which of those is fastest.
//!
//! ```text
//! for (t) {                          loop: sequential on the host
//!     for (i) b[i] = f(a[i]);          either fused
//!     for (i) sum += b[i];               loop: parallel along x    (either vector, or fast, or checked)
//! }                                    or one by one
//!                                        loop: parallel along x ...
//! ```
//!
//! A version **declines** if a guard fails before it has had any effect, and the next one then takes over.

mod cost;
mod demand;
mod dependent;
mod describe;
mod forms;
mod fusion;
mod host;
mod mapping;
mod nests;
mod ordered;
mod piece;
mod sequences;
mod spills;
mod tiled;
mod tilings;
mod views;

use cortado_ir::{Cfg, Function, Loc, Refusal, SourceMap, Value};
use cortado_plan::cost::{Cost, Count};
pub use demand::{GUESSED_ITERATIONS, Sizes, weight};
pub use dependent::{Dependent, DependentForm, Method};
pub use describe::describe;
pub use forms::{Form, Kind, Parallel};
pub use mapping::Mapping;
pub use ordered::{Folding, MAX_DIRECT_TERMS, MAX_TERMS, Recording, Room};
pub use tiled::Tiled;

use crate::analysis::{Guard, Nest};
use crate::edit::{Loops, has_op, may_decline};
use crate::kernel::PrivateArray;
use crate::loops::outline::Gap;
use crate::normalise::scalar_promotion::Slot;

/// How to run one function: the whole work, or a loop that was taken out of it.
#[derive(Clone)]
pub enum Schedule {
    Host(Box<Host>),
    /// Each with a label. The first that does not decline runs.
    FirstLegal(Vec<(&'static str, Schedule)>),
    /// The same, but one is left out if the cost model prefers a later one. The last takes whatever the others do.
    Cheapest(Vec<(&'static str, Schedule)>),
    /// `body` runs in place of a nest where the guards hold, and has nothing left to decline.
    Guarded {
        nest: Box<Nest>,
        guards: Vec<Guard>,
        body: Box<Schedule>,
    },
    /// The host loads some elements, `body` carries them as variables, and the host stores them again.
    Promoted {
        nest: Box<Nest>,
        slots: Vec<Slot>,
        guards: Vec<Guard>,
        body: Box<Schedule>,
    },
    Search(Box<Search>),
    Finder(Box<Finder>),
    Parallel(Box<Parallel>),
    /// `body`, with more to say in the report.
    Noted(Notes, Box<Schedule>),
    Dependent(Box<Dependent>),
    Sequential(Box<Sequential>),
}

/// Code that the host runs, with gaps where its loops were.
#[derive(Clone)]
pub struct Host {
    pub func: Function,
    pub parts: Vec<(Gap, Schedule)>,
    pub around: Option<HostLoop>,
}

/// A loop around all the gaps.
#[derive(Clone)]
pub struct HostLoop {
    pub loc: Loc,
    pub why: Why,
    /// The `I64` number of its iterations.
    pub count: Option<Value>,
    /// Each of its induction variables, and the value that that has halfway.
    pub middles: Vec<(Value, Value)>,
}

/// Why a loop is on the host.
#[derive(Clone)]
pub enum Why {
    NotParallel(Refusal),
    /// It could be parallel, but its inner loops may give more threads.
    FewIterations,
    /// Only the host can call a library or launch a grid.
    CallsTheRuntime,
    /// It goes over chunks of a loop that covers more memory than an `int` can index.
    Chunks,
}

/// A loop that can leave early.
#[derive(Clone)]
pub struct Search {
    pub nest: Nest,
    pub guards: Vec<Guard>,
    /// Gives the number of the first iteration that leaves or faults.
    pub finder: Schedule,
    /// Runs the iterations before that one, if they have effects.
    pub before: Option<Schedule>,
}

/// A nest that only looks for the first iteration to fail a check.
#[derive(Clone)]
pub struct Finder {
    pub nest: Nest,
    pub private_arrays: Vec<PrivateArray>,
    pub guards: Vec<Guard>,
    pub version: u32,
    pub sizes: Sizes,
    pub cost: Cost,
    /// Of the nest as it is written.
    pub operations: Count,
}

#[derive(Clone, Default)]
pub struct Notes {
    /// On its first loop.
    pub details: Vec<String>,
    /// The loops that run as part of it, written before it and after it, and the line that they join.
    pub fused: Option<([Vec<Loc>; 2], Loc)>,
    /// It takes more kernels, more memory or atomic operations, and so must be clearly faster to be chosen.
    pub is_handicapped: bool,
}

/// A loop that is not parallel, or one inside it. Work with nothing else is refused.
#[derive(Clone)]
pub struct Sequential {
    pub loc: Loc,
    /// Why this loop is not parallel.
    pub refusal: Refusal,
    /// What became of the loops inside, when it was tried on the host.
    pub inside: Vec<Schedule>,
    /// Its iterations are time steps, so that the root cause is an inner loop's.
    pub blames_inside: bool,
    /// None if it is past a limit, which refuses the whole work.
    pub body: Option<Schedule>,
}

pub struct Scheduler<'s> {
    source: &'s mut SourceMap,
    /// How many rewrites the loop in hand has been through.
    rewrites: u32,
    /// The descriptions of those that took a dependence out of it.
    applied: Vec<&'static str>,
    /// The next number by which the report can tell which version has run.
    versions: std::ops::RangeFrom<u32>,
    /// The work has more than one chain of nested loops, so it is worth running even if one turns out to be sequential.
    has_other_work: bool,
    spilling: spills::Spilling,
    /// The next nest is one chunk of a longer loop.
    is_chunk: bool,
    /// The loops in hand are unlikely ever to run, and so get no tilings and no rewrites that only make them faster.
    is_frugal: bool,
}

pub fn schedule(func: Function, source: &mut SourceMap) -> Schedule {
    let loops = Loops::new(&Cfg::new(&func));
    let has_other_work =
        loops.all().filter(|it| it.children.is_empty()).count() > 1 || has_op(&func, |op| op.runs_kernels());
    let spilling = spills::Spilling::Never;
    Scheduler {
        source,
        rewrites: 0,
        applied: Vec::new(),
        versions: 0..,
        has_other_work,
        spilling,
        is_chunk: false,
        is_frugal: false,
    }
    .code(func)
}

impl Scheduler<'_> {
    fn version(&mut self) -> u32 {
        self.versions.next().expect("the range has no end")
    }
}

impl Schedule {
    pub fn children(&self) -> Vec<&Schedule> {
        match self {
            Schedule::Host(host) => host.parts.iter().map(|part| &part.1).collect(),
            Schedule::FirstLegal(ways) | Schedule::Cheapest(ways) => ways.iter().map(|way| &way.1).collect(),
            Schedule::Guarded { body, .. } | Schedule::Promoted { body, .. } | Schedule::Noted(_, body) => vec![body],
            Schedule::Search(search) => [&search.finder].into_iter().chain(&search.before).collect(),
            Schedule::Sequential(sequential) => sequential.body.iter().collect(),
            Schedule::Finder(_) | Schedule::Parallel(_) | Schedule::Dependent(_) => Vec::new(),
        }
    }

    /// A function with the parameters that it takes.
    pub fn function(&self) -> &Function {
        match self {
            Schedule::Host(host) => &host.func,
            Schedule::Guarded { nest, .. } | Schedule::Promoted { nest, .. } => &nest.func,
            Schedule::Search(search) => &search.nest.func,
            Schedule::Finder(finder) => &finder.nest.func,
            Schedule::Parallel(parallel) => &parallel.nest.func,
            Schedule::Dependent(dependent) => &dependent.nest.func,
            _ => self.children()[0].function(),
        }
    }

    /// The line of its first loop.
    pub fn loc(&self) -> Loc {
        match self {
            Schedule::Host(host) if let Some(around) = &host.around => around.loc,
            Schedule::Finder(finder) => finder.nest.loc(),
            Schedule::Parallel(parallel) => parallel.nest.loc(),
            Schedule::Dependent(dependent) => dependent.nest.loc(),
            _ => self.children().first().map_or(Loc::UNKNOWN, |it| it.loc()),
        }
    }

    /// Why some of its loops are sequential whatever the values, the root cause first.
    pub fn refusals(&self) -> Vec<&Refusal> {
        match self {
            Schedule::Sequential(it) => {
                let own = (!it.blames_inside).then_some(&it.refusal);
                own.into_iter().chain(it.inside.iter().flat_map(Schedule::refusals)).collect()
            }
            Schedule::FirstLegal(ways) | Schedule::Cheapest(ways) => ways[0].1.refusals(),
            _ => self.children().into_iter().flat_map(Schedule::refusals).collect(),
        }
    }

    /// Whether one of its loops cannot run at all.
    pub fn is_past_a_limit(&self) -> bool {
        matches!(self, Schedule::Sequential(it) if it.body.is_none())
            || self.children().into_iter().any(Schedule::is_past_a_limit)
    }

    /// Whether some of it runs in parallel.
    pub fn has_kernels(&self) -> bool {
        match self {
            Schedule::Finder(_) | Schedule::Parallel(_) => true,
            Schedule::Dependent(dependent) => dependent.is_parallel(),
            Schedule::Host(host) if host.launches_itself() => true,
            _ => self.children().into_iter().any(Schedule::has_kernels),
        }
    }

    /// Why its first loop that does all its work on the host is not parallel.
    pub fn first_on_host(&self) -> Option<&Refusal> {
        match self {
            Schedule::Host(host) => match &host.around {
                Some(HostLoop { why: Why::NotParallel(why), .. }) if host.parts.is_empty() => Some(why),
                Some(HostLoop { why: Why::NotParallel(_) | Why::FewIterations, .. }) => None,
                _ => self.children().into_iter().find_map(Schedule::first_on_host),
            },
            Schedule::FirstLegal(ways) | Schedule::Cheapest(ways) => ways[0].1.first_on_host(),
            _ => self.children().into_iter().find_map(Schedule::first_on_host),
        }
    }

    fn may_decline(&self) -> bool {
        match self {
            Schedule::FirstLegal(ways) | Schedule::Cheapest(ways) => ways.iter().all(|way| way.1.may_decline()),
            Schedule::Noted(_, body) => body.may_decline(),
            Schedule::Sequential(it) => it.body.as_ref().is_some_and(Schedule::may_decline),
            _ if may_decline(self.function()) => true,
            Schedule::Host(_) => false,
            Schedule::Guarded { guards, .. } => !guards.is_empty(),
            Schedule::Promoted { guards, body, .. } => !guards.is_empty() || body.may_decline(),
            Schedule::Search(it) => {
                let is_counted =
                    it.nest.known_trip(it.nest.root).is_some_and(|trip| it.nest.func.bits(trip.known) == Some(1));
                !is_counted || !it.guards.is_empty() || self.children().into_iter().any(Schedule::may_decline)
            }
            Schedule::Finder(finder) => !finder.guards.is_empty(),
            Schedule::Dependent(dependent) => dependent.may_decline(),
            Schedule::Parallel(it) => {
                it.count_is_known.is_some()
                    || !it.guards.is_empty()
                    || it.mappings.iter().all(|it| !it.0.guards.is_empty())
            }
        }
    }

    /// Whether one of the loops inside host code is parallel only by a rewrite that may decline, with no version behind it.
    fn may_refuse_midway(&self) -> bool {
        let is_unsure = |part: &Schedule| part.may_decline() && may_decline(part.function());
        matches!(self, Schedule::Host(host) if host.parts.iter().any(|it| is_unsure(&it.1)))
            || self.children().into_iter().any(Schedule::may_refuse_midway)
    }

    /// This, backed up by another version if it may decline and there is one.
    fn or_else(self, labels: [&'static str; 2], other: impl FnOnce() -> Option<Schedule>) -> Schedule {
        match self.may_decline().then(other).flatten() {
            Some(other) => Schedule::FirstLegal(labels.into_iter().zip([self, other]).collect()),
            None => self,
        }
    }
}
