//! Inner loops whose loads each leave out some axes, as those of a matrix product or a convolution do.
//!
//! The axes fall into two **sides**, x and y, and a **batch**. No load depends on both sides, and the loops of a side,
//! like the summed loops, are numbered as one. An **operand** is as much of an iteration as can be computed for one side
//! alone, conversions and border tests included. In
//!
//! ```text
//! for (n) for (o) for (y) for (x) { t = 0; for (c) for (d) if (x + d < w) t += in[n][c][y][x + d] * k[o][c][d]; ... }
//! ```
//!
//! the sides are `(x, y, n)` and `(o)`, and the operands are the two elements and the test. A block computes each operand
//! once for its whole tile, and keeps it in shared memory.
//!
//! Loops inside a point can be **folded** in among the axes too. That is so for those around the summed loops, as in
//! `for (i) for (c) { t = 0; for (d) t += ...; if (t < best) ... }`, and for summed loops where the axes alone give no two
//! sides. A block then leaves partial results, and a second kernel combines them.

mod bounds;
mod folding;
pub mod narrow;
mod operands;
mod products;
mod results;
mod scalar;
mod stages;
mod subtotals;
mod tensor;
mod tiles;

use cortado_ir::{Builder, Op, Value};
pub use operands::Operand;
pub use products::Products;
use rustc_hash::FxHashMap;
pub use tiles::{Engine, Tiles};

use super::speculation::{Source, Speculation};
use super::{Chain, Limit, Space, Totals};
use crate::edit::Uses;
use crate::loops::LoopId;

/// What a value depends on, as bits.
const X: u8 = 1;
const Y: u8 = 2;
const SUMMED: u8 = 4;
const STATE: u8 = 8;

#[derive(Clone)]
pub struct Contraction {
    pub chain: Chain,
    /// The one that counts fastest comes first, in these and in the next two.
    pub summed: Vec<LoopId>,
    pub sides: [Vec<LoopId>; 2],
    pub batch: Vec<LoopId>,
    /// Those of the sides and the batch that are no axes.
    pub folded: Vec<LoopId>,
    /// The loops of a point that are around the chain, if there are any, and what they reduce its results to.
    pub around: Option<(Chain, Totals)>,
    /// If every variable is a fold that may be regrouped.
    pub totals: Option<Totals>,
    /// An iteration changes nothing unless these hold.
    pub limits: Vec<Limit>,
    /// The conditions that every iteration checks, as for a gather. Each is tested with its side's first operand.
    checks: Vec<Value>,
    /// The host condition under which all this is so.
    pub guard: Value,
    /// For every value that an iteration needs.
    dependences: FxHashMap<Value, u8>,
}

impl Contraction {
    /// None unless a point has one chain of loops, which stores nothing, and reuses its loads along two sides.
    pub fn of(space: &mut Space, uses: &Uses) -> Option<Contraction> {
        let body = space.body.clone();
        let [inner] = &body.loops[..] else { return None };
        let (mut chain, mut around) = (Chain::longest(space, uses, inner), None);
        if let [summing] = &body.all().into_iter().find(|it| it.id == chain.innermost())?.loops[..] {
            let totals = Totals::of(space, uses, &chain)?;
            around = Some((std::mem::replace(&mut chain, Chain::longest(space, uses, summing)), totals));
        }
        let (totals, checked) = (Totals::of(space, uses, &chain).filter(Totals::only_folds), [chain.innermost()]);
        Contraction::over(space, (chain, &checked), around, totals)
    }

    /// Every check must be one that each iteration of a `checked` loop makes.
    fn over(
        space: &mut Space,
        (chain, checked): (Chain, &[LoopId]),
        around: Option<(Chain, Totals)>,
        totals: Option<Totals>,
    ) -> Option<Contraction> {
        let outermost = space.body.loops[0].id;
        let (id, nest) = (chain.innermost(), &space.nest);
        let is_inside = |&(block, inst): &(_, Value)| {
            nest.func[inst].op.has_effect() && nest.shape.loops.contains(outermost, block)
        };
        let condition = |(block, inst): (_, Value)| {
            let is_certain = checked.iter().any(|&id| nest.always_runs(id, block));
            (matches!(nest.func[inst].op, Op::Check(_)) && is_certain).then(|| nest.func[inst].args[0])
        };
        let checks: Vec<_> = nest.instructions().filter(is_inside).map(condition).collect::<Option<_>>()?;
        let needed = space.slice(&[&chain.nexts[..], &checks].concat(), id, |it| chain.variables.contains(&it))?;
        let mut loops = FxHashMap::default();
        needed.iter().for_each(|&value| _ = loops_of(space, &chain, value, &mut loops));

        let loads = space.accesses.iter().filter(|it| needed.contains(&it.inst));
        let (used, all) = (loads.clone().map(|it| &loops[&it.inst][..]).collect::<Vec<_>>(), chain.in_order());
        let outer = around.as_ref().map_or_else(Vec::new, |it| it.0.in_order());
        let unsummed = [&space.axes[..], &outer].concat();
        let can_fold = totals.is_some() && around.is_none();
        let mut sides =
            sides(&unsummed, &used).or_else(|| sides(&[&unsummed[..], &all].concat(), &used).filter(|_| can_fold))?;
        let (mut folded, mut summed): (Vec<_>, Vec<_>) = all.into_iter().partition(|id| sides.concat().contains(id));
        folded.extend(outer);
        if sides[0].iter().all(|id| folded.contains(id)) && sides[1].iter().any(|id| !folded.contains(id)) {
            sides.reverse();
        }
        let moving: Vec<_> = loads.filter(|it| loops[&it.inst].iter().any(|id| summed.contains(id))).cloned().collect();
        let batch: Vec<_> = unsummed.iter().copied().filter(|id| !sides.concat().contains(id)).collect();
        let bit = |id: &LoopId| {
            [(&sides[0], X), (&sides[1], Y), (&summed, SUMMED)]
                .iter()
                .filter(|it| it.0.contains(id))
                .map(|it| it.1)
                .sum::<u8>()
        };
        let mut dependences: FxHashMap<_, _> =
            needed.iter().map(|it| (*it, loops[it].iter().map(bit).fold(0, |all, it| all | it))).collect();
        needed.iter().for_each(|&value| _ = mark_state(space, &chain, value, &mut dependences));
        let is_shared = |value: &Value| {
            (nest.func[*value].op != Op::Load && !checks.contains(value)) || is_one_sided(dependences[value])
        };
        if summed.is_empty()
            || !needed.iter().all(is_shared)
            || !chain.variables.iter().all(|&it| nest.func.ty(it).is_number())
        {
            return None;
        }

        let is_adjacent = |id: &LoopId| moving.iter().any(|it| it.is_adjacent_along(*id));
        sides.iter_mut().for_each(|side| side.sort_by_key(|id| !is_adjacent(id)));
        summed.sort_by_key(|id| totals.is_some() && !is_adjacent(id));
        let limits = if checks.is_empty() { Limit::of_chain(space, &chain) } else { Vec::new() };
        let mut conditions: Vec<_> = limits.iter().chain(&space.domain).map(|it| it.is_steady).collect();
        conditions.extend(
            [&sides[0], &sides[1], &summed, &batch, &folded, &space.axes.clone()].map(|loops| space.extent(loops).1),
        );
        conditions.extend(around.iter().map(|it| it.1.guard).chain([space.can_load(&needed)]));
        let guard = space.nest.host().all(conditions);
        Some(Contraction { chain, summed, sides, batch, folded, around, totals, limits, checks, guard, dependences })
    }

    /// The same for only one of its variables, which are independent folds. Its totals still have them all.
    pub fn with_variable(&self, at: usize) -> Contraction {
        let Chain { loops, variables, nexts } = &self.chain;
        Contraction {
            chain: Chain { loops: loops.clone(), variables: vec![variables[at]], nexts: vec![nexts[at]] },
            ..self.clone()
        }
    }

    /// What blocks that share a point pass to the kernel that combines their results, if they can.
    pub fn shared_totals(&self) -> Option<&Totals> {
        self.around.as_ref().map(|it| &it.1).or(self.totals.as_ref())
    }

    /// Whether a side is all folded, so that a block can combine its results along that side. If x is, so is y.
    pub fn gathers(&self, side: usize) -> bool {
        self.sides[side].iter().all(|id| self.folded.contains(id))
    }

    /// The folded loops whose iterations each leave partial results of their own.
    pub fn ungathered(&self) -> Vec<LoopId> {
        let is_gathered = |id: &LoopId| (0..2).any(|side| self.gathers(side) && self.sides[side].contains(id));
        self.folded.iter().copied().filter(|id| !is_gathered(id)).collect()
    }

    /// Notes whether a check of one side fails in some iterations.
    fn report_checks(&self, b: &mut Builder, space: &Space, side: usize, iterations: &mut [Speculation]) {
        let checks = self.checks.iter().filter(|&&it| self.side_of(it) == Some(side));
        let outcomes: Vec<_> =
            checks.flat_map(|&check| Vec::from_iter(iterations.iter_mut().map(|it| it.value(b, check)))).collect();
        let pass = b.all(outcomes);
        let has_failed = b.not(pass);
        space.report(b, has_failed);
    }

    fn dependence(&self, value: Value) -> u8 {
        self.dependences.get(&value).copied().unwrap_or(0)
    }

    /// The side on which a value can be computed alone.
    fn side_of(&self, value: Value) -> Option<usize> {
        is_one_sided(self.dependence(value)).then(|| usize::from(self.dependence(value) & Y != 0))
    }
}

fn is_one_sided(dependence: u8) -> bool {
    dependence & STATE == 0 && dependence & (X | Y) != X | Y
}

/// The loops whose counters a value depends on.
fn loops_of(space: &Space, chain: &Chain, value: Value, known: &mut FxHashMap<Value, Vec<LoopId>>) -> Vec<LoopId> {
    if !known.contains_key(&value) {
        let operands = space.operands(value, chain.innermost()).unwrap_or_default();
        let mut loops: Vec<_> = operands.into_iter().flat_map(|it| loops_of(space, chain, it, known)).collect();
        if let Source::Counter(id, _) = space.source(value, chain.innermost()) {
            loops.push(id);
        }
        loops.sort_unstable();
        loops.dedup();
        known.insert(value, loops);
    }
    known[&value].clone()
}

/// Says whether a value depends on the chain's variables.
fn mark_state(space: &Space, chain: &Chain, value: Value, dependences: &mut FxHashMap<Value, u8>) -> bool {
    const SEEN: u8 = 16;
    let Some(&own) = dependences.get(&value) else { return false };
    if own & SEEN == 0 {
        let operands = space.operands(value, chain.innermost()).unwrap_or_default();
        let depends = operands
            .into_iter()
            .fold(chain.variables.contains(&value), |any, it| mark_state(space, chain, it, dependences) | any);
        dependences.insert(value, own | SEEN | if depends { STATE } else { 0 });
    }
    dependences[&value] & STATE != 0
}

/// The largest two sets of axes such that no load depends on both, given the loops that each depends on. The x side has
/// the axis that comes first.
fn sides(axes: &[LoopId], loads: &[&[LoopId]]) -> Option<[Vec<LoopId>; 2]> {
    let only = |own: &[LoopId], other: &[LoopId]| -> Vec<_> {
        axes.iter().copied().filter(|id| own.contains(id) && !other.contains(id)).collect()
    };
    let pairs = loads.iter().flat_map(|a| loads.iter().map(move |b| [only(a, b), only(b, a)]));
    let rank = |side: &[LoopId]| axes.iter().position(|id| side.first() == Some(id));
    let is_split = |sides: &[Vec<LoopId>; 2]| {
        let is_on_both = |load: &&[LoopId]| sides.iter().all(|side| side.iter().any(|id| load.contains(id)));
        !sides[0].is_empty() && rank(&sides[0]) < rank(&sides[1]) && !loads.iter().any(is_on_both)
    };
    pairs.filter(is_split).max_by_key(|sides| sides[0].len() + sides[1].len())
}
