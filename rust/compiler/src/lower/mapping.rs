//! Chooses which loops of a nest to spread over threads, and along which axes.

use cortado_ir::{Axis, BinaryOp, Cond, Refusal};

use crate::analysis::{Access, Guard, Nest, Reduction, Sharing};
use crate::edit::Uses;
use crate::kernel::{Level, ORDINAL_LIMIT};
use crate::loops::LoopId;
use crate::refusals;

/// A loop this short is better unrolled in each thread.
pub const SHORT_TRIP: i64 = 16;

/// One way to run a nest.
pub struct Choice {
    pub levels: Vec<Level>,
    pub guards: Vec<Guard>,
    /// Marked as accumulations only where they must be atomic.
    pub accesses: Vec<Access>,
    /// Analysis has shown, with no word from the author, that iterations write different elements.
    pub is_proved: bool,
    /// Only `@Parallel` says that some of the spread iterations are independent.
    pub is_vouched: bool,
    /// An earlier choice spreads these loops and more, so this one is for odd sizes and not worth tuning.
    pub is_last_resort: bool,
    /// For the report: why some loops are not spread.
    pub obstacles: Vec<(LoopId, String)>,
}

impl Choice {
    pub fn threads(&self) -> Vec<LoopId> {
        self.levels.iter().filter(|level| level.axis.is_some()).map(|level| level.id).collect()
    }

    pub fn has_private_arrays(&self) -> bool {
        self.accesses.iter().any(|it| !it.private.is_empty())
    }
}

/// A loop that can be spread if its guards hold.
#[derive(Clone)]
struct Candidate {
    id: LoopId,
    guards: Vec<Guard>,
    /// As for [`Choice`].
    is_vouched: bool,
}

/// The ways to try at launch, best first, or why the root cannot be spread.
pub fn choices(nest: &mut Nest, reductions: &[Reduction], uses: &Uses) -> Result<Vec<Choice>, Refusal> {
    let accesses = nest.accesses();
    let chain = chain(nest, &accesses);
    let exclusive = choices_for(nest, &chain, &accesses, reductions, uses, Sharing::None);
    let is_settled = exclusive
        .as_ref()
        .is_ok_and(|choices| choices.iter().any(|it| it.guards.iter().all(|it| it.any_of.len() == 1)));
    if is_settled || !can_commute(nest, &chain, &accesses) {
        return exclusive;
    }
    match (exclusive, choices_for(nest, &chain, &accesses, reductions, uses, Sharing::Commuting)) {
        (Ok(first), second) => Ok(first.into_iter().chain(second.into_iter().flatten().take(1)).collect()),
        (Err(_), second) => second,
    }
}

/// The root's reductions and the first of the [`choices`], if the nest can be parallel.
pub fn best_choice(nest: &mut Nest) -> Option<(Vec<Reduction>, Choice)> {
    let uses = Uses::new(&nest.func, &nest.shape.cfg);
    let reductions = nest.reductions(&uses).ok()?;
    let choice = choices(nest, &reductions, &uses).ok()?.swap_remove(0);
    Some((reductions, choice))
}

/// The root, and each loop that is alone in the one before and does all its writing.
fn chain(nest: &mut Nest, accesses: &[Access]) -> Vec<LoopId> {
    let mut chain = vec![nest.root];
    while let [inner] = nest.shape.loops[chain[chain.len() - 1]].children[..]
        && nest.is_regular(inner)
        && nest.shape.exits(&nest.func, inner).len() == 1
        && accesses.iter().all(|it| !it.writes() || it.shared.is_empty() || nest.shape.loops.contains(inner, it.block))
        && nest.trip(inner).is_some()
    {
        chain.push(inner);
    }
    chain
}

/// Atomics suit scattered updates. Time steps over several loops do better as time steps, and keep their order so.
fn can_commute(nest: &Nest, chain: &[LoopId], accesses: &[Access]) -> bool {
    let commutes = |it: &&Access| it.accumulation.is_some() || it.stored.is_some_and(|value| nest.is_invariant(value));
    let is_scattered =
        |it: &Access| it.index.vars().iter().any(|var| nest.shape.loops.all().all(|it| nest.identity(it.id) != *var));
    let is_in_chain = |it: &Access| nest.shape.loops.innermost(it.block).is_some_and(|id| chain.contains(&id));
    accesses.iter().filter(commutes).any(|it| is_scattered(it) || is_in_chain(it))
}

fn choices_for(
    nest: &mut Nest,
    chain: &[LoopId],
    accesses: &[Access],
    reductions: &[Reduction],
    uses: &Uses,
    sharing: Sharing,
) -> Result<Vec<Choice>, Refusal> {
    let (mut candidates, mut obstacles) = (Vec::new(), Vec::new());
    let mut is_proved = sharing == Sharing::None;
    for (depth, &id) in chain.iter().enumerate() {
        // What the author vouches for, and what tells iterations apart in a triangle, holds within one outer iteration.
        let is_enclosed = candidates.len() == depth;
        let is_vouched = nest.func[nest.shape.header(id)].vouched && is_enclosed;
        let checked = if id == nest.root { Ok(()) } else { nest.carries_only(id, reductions, uses) };
        let guards = checked.and_then(|()| match nest.independence(accesses, id, sharing) {
            Ok(guards) if !is_vouched || guards.iter().all(|it| it.any_of.len() == 1) => Ok(guards),
            Err(refusal) if !is_vouched || nest.writes_outer_scratch(accesses, id).is_some() => Err(refusal),
            _ => {
                is_proved = false;
                Ok(Vec::new())
            }
        });
        match guards {
            Ok(guards) if is_enclosed || nest.is_rectangular(id) => {
                let is_vouched = is_vouched && !is_proved;
                candidates.push(Candidate { id, guards: if is_vouched { Vec::new() } else { guards }, is_vouched });
            }
            Ok(_) => {}
            Err(refusal) => obstacles.push((id, refusal)),
        }
    }
    while candidates.len() > 1
        && nest.constant_trip(candidates[candidates.len() - 1].id).is_some_and(|it| it <= SHORT_TRIP)
    {
        candidates.pop();
    }

    let mut accesses = accesses.to_vec();
    accesses.iter_mut().filter(|_| sharing == Sharing::None).for_each(|access| access.accumulation = None);
    let notes: Vec<_> = obstacles.iter().map(|(id, refusal)| (*id, refusal.problem.clone())).collect();
    let subsets = subsets(nest, &candidates);
    let choice = |chosen: Vec<Candidate>| {
        let is_last_resort = candidates.len() > 1 && matches!(&chosen[..], [only] if only.id == candidates[0].id);
        let is_vouched = chosen.iter().any(|it| it.is_vouched);
        let (levels, guards) = arrange(nest, chain, &accesses, chosen);
        let (accesses, obstacles) = (accesses.clone(), notes.clone());
        Choice { levels, guards, accesses, is_proved, is_vouched, is_last_resort, obstacles }
    };
    let choices: Vec<_> = subsets.into_iter().map(choice).collect();
    if choices.is_empty() { Err(obstacles.swap_remove(0).1) } else { Ok(choices) }
}

/// All that fit the axes; then, in case a guard fails at launch, the outermost alone and all but the outermost.
fn subsets(nest: &Nest, candidates: &[Candidate]) -> Vec<Vec<Candidate>> {
    let Some((outermost, inner)) = candidates.split_first() else { return Vec::new() };
    let is_movable = |it: &Candidate| nest.is_rectangular(it.id) && !nest.func[nest.shape.header(it.id)].vouched;
    let fit = |some: &[Candidate]| {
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
fn arrange(nest: &mut Nest, chain: &[LoopId], accesses: &[Access], chosen: Vec<Candidate>) -> (Vec<Level>, Vec<Guard>) {
    let adjacency = |id: &LoopId| -> u32 {
        let is_adjacent = |it: &&Access| {
            it.index
                .coefficient(nest.identity(*id))
                .as_constant()
                .is_some_and(|step| (1..=4).contains(&step.unsigned_abs()))
        };
        accesses.iter().filter(is_adjacent).map(|access| 2 + u32::from(access.writes())).sum()
    };
    let mut by_axis: Vec<_> = chosen.iter().rev().map(|it| it.id).collect();
    by_axis.sort_by_key(|id| std::cmp::Reverse(adjacency(id)));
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
