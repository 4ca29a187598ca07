//! Chooses which loops of a nest to spread over threads, and along which axes.

use cortado_ir::{Axis, BinaryOp, Cond, Refusal};

use crate::analysis::{Access, Guard, Nest, Reduction, Sharing};
use crate::classify::{Classification, Kinds, Order, Parallel};
use crate::kernel::{Level, ORDINAL_LIMIT};
use crate::loops::LoopId;
use crate::refusals;

/// One way to spread a nest over threads.
#[derive(Clone)]
pub struct Mapping {
    pub levels: Vec<Level>,
    pub guards: Vec<Guard>,
    /// The loops that a tiled kernel spreads, x first, which may be more; and what that needs besides. None if an earlier
    /// mapping spreads these loops and more, so that this one is for odd sizes.
    pub axes: Option<(Vec<LoopId>, Vec<Guard>)>,
    /// Marked as accumulations only where iterations may share the element.
    pub accesses: Vec<Access>,
    pub order: Order,
    /// Analysis has shown, with no word from the author, that iterations write different elements.
    pub is_proved: bool,
    /// Only `@Parallel` says that some of the spread iterations are independent.
    pub is_vouched: bool,
    /// For the report: why some loops are not spread.
    pub obstacles: Vec<(LoopId, String)>,
}

impl Mapping {
    pub fn threads(&self) -> Vec<LoopId> {
        threads(&self.levels)
    }

    pub fn has_private_arrays(&self) -> bool {
        self.accesses.iter().any(|it| !it.private.is_empty())
    }
}

fn threads(levels: &[Level]) -> Vec<LoopId> {
    levels.iter().filter(|level| level.axis.is_some()).map(|level| level.id).collect()
}

/// The root's reductions, and the mappings to try at launch, best first. Or why no loop can be spread.
pub fn mappings(nest: &mut Nest) -> Result<(Vec<Reduction>, Vec<Mapping>), Refusal> {
    let class = Classification::of(nest)?;
    let exclusive = mappings_for(nest, &class, Sharing::None);
    // Whether a scattered subscript is a permutation often depends on the values.
    let most = usize::from(!class.commuting(nest).any(|it| nest.is_scattered(it)));
    let is_settled = exclusive.iter().flatten().any(|it| it.guards.iter().all(|it| it.any_of.len() == most));
    let shared = (!is_settled && class.can_commute(nest)).then(|| mappings_for(nest, &class, Sharing::Commuting));
    let all = match (exclusive, shared) {
        (Ok(first), second) => first.into_iter().chain(second.into_iter().flatten().flatten().take(1)).collect(),
        (Err(refusal), second) => second.unwrap_or(Err(refusal))?,
    };
    Ok((class.reductions, all))
}

/// The root's reductions, and a mapping that spreads a root whose iterations all accumulate into the same elements.
pub fn accumulating_mapping(nest: &mut Nest) -> Option<(Vec<Reduction>, Mapping)> {
    let class = Classification::of(nest).ok().filter(|it| it.accesses.iter().any(|it| it.accumulation.is_some()))?;
    let mapping = mappings_for(nest, &class, Sharing::Commuting).ok()?.swap_remove(0);
    mapping.threads().contains(&nest.root).then_some((class.reductions, mapping))
}

/// The root's reductions and the first of the [`mappings`], if the nest can be parallel.
pub fn best_mapping(nest: &mut Nest) -> Option<(Vec<Reduction>, Mapping)> {
    mappings(nest).ok().map(|(reductions, mut all)| (reductions, all.swap_remove(0)))
}

fn mappings_for(nest: &mut Nest, class: &Classification, sharing: Sharing) -> Result<Vec<Mapping>, Refusal> {
    let Kinds { mut parallel, mut sequential, is_proved } = class.kinds(nest, sharing);
    while let [_, .., last] = &parallel[..]
        && nest.shape.loops.preorder(last.id).into_iter().all(|id| !nest.is_long(id))
    {
        parallel.pop();
    }
    let all = parallel.clone();
    parallel.retain(|it| class.chain[..class.bounded].contains(&it.id));
    let mut accesses = class.accesses.clone();
    accesses.iter_mut().filter(|_| sharing == Sharing::None).for_each(|access| access.accumulation = None);
    let notes: Vec<_> = sequential.iter().map(|(id, refusal)| (*id, refusal.problem.clone())).collect();
    let subsets = subsets(nest, &parallel);
    let mapping = |(at, chosen): (usize, Vec<Parallel>)| {
        let is_last_resort = parallel.len() > 1 && matches!(&chosen[..], [only] if only.id == parallel[0].id);
        let tiled = if at == 0 && all.iter().all(|it| !it.is_vouched) { &all } else { &chosen };
        let further =
            tiled.iter().filter(|it| chosen.iter().all(|own| own.id != it.id)).flat_map(|it| it.guards.clone());
        let axes = (!is_last_resort).then(|| (by_adjacency(nest, &accesses, tiled), further.collect()));
        let is_vouched = chosen.iter().any(|it| it.is_vouched);
        let (levels, guards) = arrange(nest, &class.chain, &accesses, chosen);
        let order = class.order(nest, &accesses, &class.chain[..levels.len()], &threads(&levels));
        let (accesses, obstacles) = (accesses.clone(), notes.clone());
        Mapping { levels, guards, axes, accesses, order, is_proved, is_vouched, obstacles }
    };
    let all: Vec<_> = subsets.into_iter().enumerate().map(mapping).collect();
    if all.is_empty() { Err(sequential.swap_remove(0).1) } else { Ok(all) }
}

/// All that fit the axes; then, in case a guard fails at launch, the outermost alone and all but the outermost.
fn subsets(nest: &Nest, candidates: &[Parallel]) -> Vec<Vec<Parallel>> {
    let Some((outermost, inner)) = candidates.split_first() else { return Vec::new() };
    let is_movable = |it: &Parallel| nest.is_rectangular(it.id) && !nest.func[nest.shape.header(it.id)].vouched;
    let fit = |some: &[Parallel]| {
        let skipped = if some.iter().all(is_movable) { some.len().saturating_sub(Axis::ALL.len()) } else { 0 };
        some[skipped..].iter().take(Axis::ALL.len()).cloned().collect::<Vec<_>>()
    };
    let mut subsets = vec![fit(candidates)];
    if !inner.is_empty() {
        subsets.push(vec![outermost.clone()]);
    }
    if !inner.is_empty()
        && !outermost.guards.is_empty()
        && candidates.len() <= Axis::ALL.len()
        && inner.iter().all(is_movable)
    {
        subsets.push(fit(inner));
    }
    subsets
}

/// The loop along which most accesses are adjacent goes along x, so that a warp's accesses coalesce.
fn by_adjacency(nest: &Nest, accesses: &[Access], chosen: &[Parallel]) -> Vec<LoopId> {
    let adjacency = |id: &LoopId| -> u32 {
        let is_adjacent = |it: &&Access| {
            it.index
                .coefficient(nest.identity(*id))
                .as_constant()
                .is_some_and(|step| (1..=4).contains(&step.unsigned_abs()))
        };
        let weight = |it: &Access| (2 + u32::from(it.writes())) << (4 * moving_loops(nest, it)).min(24);
        accesses.iter().filter(is_adjacent).map(weight).fold(0, u32::saturating_add)
    };
    let mut by_axis: Vec<_> = chosen.iter().rev().map(|it| it.id).collect();
    by_axis.sort_by_key(|id| std::cmp::Reverse(adjacency(id)));
    // A loop that is adjacent only in a small array must not come between the neighbours of a large one.
    let most = accesses.iter().map(|it| moving_loops(nest, it)).max().unwrap_or(0);
    let mut largest: Vec<_> = accesses.iter().filter(|it| moving_loops(nest, it) == most).collect();
    largest.sort_by_key(|it| !it.writes());
    if let Some(layout) = largest.first().map(|it| it.layout(&by_axis)).filter(|it| it.len() == by_axis.len()) {
        let is_adjacent = |id: &LoopId| largest.iter().any(|it| it.is_adjacent_along(*id));
        let rest = by_axis.get_mut(1..).unwrap_or_default();
        rest.sort_by_key(|id| (!is_adjacent(id), layout.iter().position(|it| it == id)));
    }
    by_axis
}

/// An access that moves with more loops touches more elements, and so matters more.
fn moving_loops(nest: &Nest, access: &Access) -> u32 {
    let vars = access.index.vars();
    nest.shape.loops.around(access.block).filter(|&id| nest.is_long(id) && vars.contains(&nest.identity(id))).count()
        as u32
}

fn arrange(nest: &mut Nest, chain: &[LoopId], accesses: &[Access], chosen: Vec<Parallel>) -> (Vec<Level>, Vec<Guard>) {
    let by_axis = by_adjacency(nest, accesses, &chosen);
    let depth = chain.iter().rposition(|id| by_axis.contains(id)).map_or(0, |at| at + 1);

    let mut guards: Vec<_> = chosen.into_iter().flat_map(|it| it.guards).collect();
    let mut levels = Vec::new();
    for &id in &chain[..depth] {
        let trip = nest.trip(id).expect("the chain's loops are counted");
        levels.push(Level {
            id,
            axis: by_axis.iter().position(|&it| it == id).map(|at| Axis::ALL[at]),
            count: trip.count,
        });
        if id != nest.root {
            let exact = nest.host().and(trip.known, trip.ends);
            guards.extend(nest.guard(&[exact], refusals::counter_wraps(nest.func[nest.shape.header(id)].loc)));
        }
    }
    guards.splice(0..0, ordinals_fit(nest, &levels));
    (levels, guards)
}

pub fn ordinals_fit(nest: &mut Nest, levels: &[Level]) -> Option<Guard> {
    if levels.len() == 1 && nest.has_int_counter(nest.root) {
        return None;
    }
    let mut b = nest.host();
    let room = levels.iter().fold(b.i64(ORDINAL_LIMIT), |room, level| {
        let radix = b.binary_with(BinaryOp::Add, level.count, 2);
        b.binary(BinaryOp::Div, room, radix)
    });
    let fits = b.compare_with(Cond::Ne, room, 0);
    nest.guard(&[fits], refusals::too_many_iterations(nest.loc()))
}
