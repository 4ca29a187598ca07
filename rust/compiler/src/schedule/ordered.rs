//! The forms of a nest whose floating-point totals keep Java's order.

use cortado_ir::{BinaryOp, Block, Cond, Op, Type, Value};
use cortado_plan::cost::{Cost, Count, Demand, Size};

use super::demand::{Layout, weight};
use super::forms::{Forms, Kind};
use crate::analysis::Nest;
use crate::classify::{Ordered, Step, Subject};
use crate::kernel::collective::THREADS;
use crate::loops::LoopId;

/// The most terms that one iteration of the root may record.
pub const MAX_TERMS: i64 = 1 << 29;
/// The most terms that are applied at a time when none need be recorded.
pub const MAX_DIRECT_TERMS: i64 = 1 << 28;
/// Each term of a long total is computed twice, so one that takes more operations is recorded instead.
const MAX_RECOMPUTED: f64 = 40.0;
/// About how many terms a block of the device summarises.
const TERMS_OF_A_BLOCK: f64 = 32_768.0;

#[derive(Clone)]
pub struct Recording {
    pub totals: Vec<Ordered>,
    pub room: Room,
}

/// How each point of the spread loops finds the place for its terms.
#[derive(Clone)]
pub enum Room {
    /// For each total, an `I64` host value that no point has more terms than, and whether each has just that many.
    Bounded(Vec<(Value, bool)>),
    /// A kernel counts them first.
    Counted,
}

/// How the terms of a variable are applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Folding {
    /// One thread applies each in turn.
    InOrder,
    /// One block summarises a tile at a time.
    ByBlock,
    /// The whole device summarises the tiles, and one block walks them.
    ByDevice,
}

impl Folding {
    pub fn all(step: Step) -> &'static [Folding] {
        let all = &[Folding::InOrder, Folding::ByBlock, Folding::ByDevice];
        if step.has_summaries() { all } else { &all[..1] }
    }

    pub fn label(self) -> &'static str {
        ["in order", "by a block", "by the device"][self as usize]
    }

    /// The first size is the number of terms. A warp's loads for one term each take `cache_cycles`.
    pub fn cost(self, step: Step, cache_cycles: &Count) -> Cost {
        let (terms, tiles) = (Count::of(Size(0)), Count::pieces(Size(0), step.tile() as u32));
        let one_block = |fixed: f64, factor: f64, each: &Count| {
            let mut chain_cycles = Count::constant(fixed);
            chain_cycles.add(factor, each);
            Demand { chain_cycles, ..Demand::idle() }
        };
        let loading = |terms: &Count| terms.times(cache_cycles).scaled(1.0 / 32.0);
        let is_double = step.term == Type::F64;
        match self {
            Folding::InOrder => Demand {
                cache_cycles: loading(&terms),
                ..one_block(1500.0, if is_double { 10.0 } else { 5.0 }, &terms)
            }
            .into(),
            Folding::ByBlock => Demand { cache_cycles: loading(&terms), ..one_block(10_000.0, 3000.0, &tiles) }.into(),
            Folding::ByDevice => {
                let mut pass = streaming(&terms, if is_double { 8.0 } else { 4.0 });
                pass.chain_cycles.add(TERMS_OF_A_BLOCK, &loading(&Count::constant(1.0)));
                Cost::Sum(vec![pass.clone().into(), pass.into(), one_block(50_000.0, 3.0, &tiles).into()])
            }
        }
    }
}

/// A kernel that is bound by moving some bytes for each of its items.
fn streaming(items: &Count, bytes: f64) -> Demand {
    let (threads, chain_cycles) = (items.scaled(1.0 / 16.0), Count::constant(1000.0));
    Demand {
        threads,
        block_threads: THREADS as u32,
        resident: 4,
        chain_cycles,
        bytes: items.scaled(bytes),
        ..Demand::default()
    }
}

/// Of applying a total's terms, once they are known.
fn cost(total: &Ordered, terms: Count, cache_cycles: Count) -> Cost {
    match total.subject {
        Subject::Variable(_) => {
            let ways = Folding::all(total.step).iter().map(|it| it.cost(total.step, &Count::of(Size(1)))).collect();
            Cost::Within(vec![terms, cache_cycles], Box::new(Cost::Least(ways)))
        }
        // Two passes of the sort are usual, and its scattered accesses move whole sectors.
        Subject::Elements { .. } => Cost::Repeat(Count::constant(7.0), Box::new(streaming(&terms, 20.0).into())),
    }
}

impl Forms<'_> {
    pub fn add_ordered(&mut self, totals: &[Ordered]) {
        let terms = |total: &Ordered| {
            let mut terms = Count::default();
            for site in &total.sites {
                terms.add(site.terms(&self.of.nest) as f64, &self.of.sizes.runs(&self.of.nest, site.block()));
            }
            terms
        };
        let terms: Vec<_> = totals.iter().map(terms).collect();
        let applying = |cache_cycles: Count| {
            totals.iter().zip(&terms).map(move |(total, terms)| cost(total, terms.clone(), cache_cycles.clone()))
        };
        if self.only_gives_terms(totals) {
            let cost = Cost::Sum(applying(self.demand(Layout::default()).cache_cycles).collect());
            self.add("ordered", Kind::Direct(totals.to_vec()), [None, Some(self.proved)], cost);
        }

        let Some((room, fits)) = self.room(totals) else { return };
        let is_safe = self.is_safe();
        for (name, is_safe) in [("terms", Some(is_safe)), ("checked_terms", None)] {
            let mut demand =
                self.demand(Layout { keeps_checks: is_safe.is_none(), has_shared_bins: true, ..Layout::default() });
            let counting =
                matches!(room, Room::Counted).then(|| [demand.clone().into(), Demand::idle().into(), Cost::Wait]);
            terms.iter().for_each(|terms| demand.bytes.add(8.0, terms));
            let cost = Cost::Sum(
                counting.into_iter().flatten().chain([demand.into()]).chain(applying(Count::default())).collect(),
            );
            let recording = Recording { totals: totals.to_vec(), room: room.clone() };
            self.add(name, Kind::Recorded(recording), [Some(fits), is_safe], cost);
        }
    }

    /// Whether the nest is one light loop that gives each of some variables a term, and does nothing else.
    fn only_gives_terms(&self, totals: &[Ordered]) -> bool {
        let nest = &self.of.nest;
        nest.shape.loops[nest.root].children.is_empty()
            && self.of.reductions.is_empty()
            && self.of.provable_checks.len() == nest.checks().len()
            && nest.instructions().all(|(_, inst)| !matches!(nest.func[inst].op, Op::Store | Op::NewArray))
            && nest.instructions().map(|(_, inst)| weight(nest.func[inst].op)).sum::<f64>() <= MAX_RECOMPUTED
            && totals.iter().all(|it| it.sites.iter().map(|site| site.terms(nest)).sum::<usize>() == 1)
    }

    /// How points find their places, and the host condition for that.
    fn room(&mut self, totals: &[Ordered]) -> Option<(Room, Value)> {
        let levels: Vec<_> = self.mapping.levels.iter().map(|level| level.id).collect();
        let can_count = self.can_count();
        let nest = &mut self.of.nest;
        let blocks = || totals.iter().flat_map(|it| &it.sites).map(|site| site.block());
        let loops: Vec<_> = blocks().flat_map(|block| inner_loops(nest, &levels, block)).collect();
        let trips: Option<Vec<_>> = loops.iter().map(|&id| nest.trip(id)).collect();
        // The bound of a loop that can leave early may be far above its count.
        let is_tight = loops.iter().all(|&id| nest.shape.exits(&nest.func, id).len() == 1);

        let mut b = nest.host();
        let points = self.mapping.levels[1..]
            .iter()
            .fold(b.i64(1), |points, level| saturating_product(&mut b, points, level.count));
        let Some(trips) = trips.filter(|_| is_tight || can_count.is_none()) else {
            let fits = b.compare_with(Cond::Le, points, MAX_TERMS);
            return Some((Room::Counted, b.and(fits, can_count?)));
        };
        let mut fits = b.all(trips.iter().flat_map(|it| [it.known, it.ends]));
        let bound = |total: &Ordered| {
            let capacity = capacity(nest, &levels, total);
            let mut b = nest.host();
            let of_iteration = saturating_product(&mut b, points, capacity);
            let is_few = b.compare_with(Cond::Le, of_iteration, MAX_TERMS);
            fits = b.and(fits, is_few);
            (capacity, total.sites.iter().all(|site| always_runs(nest, site.block())))
        };
        let room = Room::Bounded(totals.iter().map(bound).collect());
        Some((room, fits))
    }

    /// The host condition that the nest takes the same paths with its stores left out.
    fn can_count(&mut self) -> Option<Value> {
        let (nest, accesses) = (&mut self.of.nest, &self.mapping.accesses);
        let (deciding, mut all) = (nest.deciding_values(), nest.host().bool(true));
        for store in accesses.iter().filter(|it| it.writes() && !it.shared.is_empty()) {
            let later = match self.mapping.is_proved {
                true => nest.following(&[store], accesses, &self.mapping.threads()),
                false => accesses.iter().collect(),
            };
            for load in later.into_iter().filter(|it| !it.writes() && deciding.contains(&it.inst)) {
                if nest.func.ty(load.array) == nest.func.ty(store.array) {
                    let distinct = nest.are_distinct(store, load);
                    all = nest.host().and(all, distinct);
                }
            }
        }
        let stores_either_way =
            accesses.iter().any(|it| it.writes() && !it.shared.is_empty() && !it.private.is_empty());
        Some(all).filter(|&all| nest.func.bits(all) != Some(0) && !stores_either_way)
    }
}

/// The loops around a block that each point runs for itself.
fn inner_loops(nest: &Nest, levels: &[LoopId], block: Block) -> Vec<LoopId> {
    nest.shape.loops.around(block).filter(|id| !levels.contains(id)).collect()
}

/// The most terms that a point gives a total, whose inner loops all have trips.
fn capacity(nest: &mut Nest, levels: &[LoopId], total: &Ordered) -> Value {
    total.sites.iter().fold(nest.host().i64(0), |sum, site| {
        let terms = site.terms(nest) as i64;
        let terms = inner_loops(nest, levels, site.block()).into_iter().fold(nest.host().i64(terms), |terms, id| {
            let (count, is_header) =
                (nest.known_trip(id).expect("the loop has a trip").count, nest.shape.header(id) == site.block());
            let mut b = nest.host();
            let runs = b.binary_with(BinaryOp::Add, count, is_header.into());
            saturating_product(&mut b, terms, runs)
        });
        nest.host().add(sum, terms)
    })
}

/// Exact up to [`MAX_TERMS`], and above that otherwise.
fn saturating_product(b: &mut cortado_ir::Builder, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|it| b.binary_with(BinaryOp::Min, it, 2 * MAX_TERMS));
    b.mul(x, y)
}

/// Whether a block runs for every point of the box of the loops around it.
fn always_runs(nest: &Nest, block: Block) -> bool {
    let mut inner = block;
    nest.shape.loops.around(block).all(|id| {
        let passes = nest.is_rectangular(id)
            && nest.shape.exits(&nest.func, id).len() == 1
            && nest.shape.always_passes(&nest.func, id, &[inner]);
        inner = nest.shape.header(id);
        passes
    })
}
