//! Gives each loop of a nest its kind: parallel, perhaps under guards and with reductions, or sequential.
//!
//! Only the **chain** is classified: the root, and each loop that is alone in the one before and does all its writing.
//! In `for (i) for (j) { c[i][j] = 0; for (k) c[i][j] += a[i][k] * b[k][j]; }` that is `i` and `j`, and both are
//! parallel. Each is tested on its own, so any of the parallel ones can be spread over threads together. [`order`] then
//! finds the totals that must keep Java's order all the same.

mod order;

use cortado_ir::Refusal;
pub use order::{Operation, Order, Ordered, Site, Step, Subject};

use crate::analysis::{Access, Guard, Nest, Reduction, Sharing, Var};
use crate::edit::Uses;
use crate::loops::LoopId;
use crate::refusals;

pub struct Classification {
    /// Every variable that the root carries is one.
    pub reductions: Vec<Reduction>,
    pub accesses: Vec<Access>,
    pub chain: Vec<LoopId>,
    /// How many of them come before the first whose count the host cannot bound. Only a tiled kernel spreads the rest.
    pub bounded: usize,
    uses: Uses,
}

/// The kinds of the chain's loops, for one rule on what iterations may share.
pub struct Kinds {
    pub parallel: Vec<Parallel>,
    pub sequential: Vec<(LoopId, Refusal)>,
    /// Analysis has shown, with no word from the author, that iterations write different elements.
    pub is_proved: bool,
}

/// A loop whose iterations are independent if its guards hold.
#[derive(Clone)]
pub struct Parallel {
    pub id: LoopId,
    pub guards: Vec<Guard>,
    /// Only `@Parallel` says so.
    pub is_vouched: bool,
}

impl Classification {
    /// Fails if the root carries a variable that is no reduction.
    pub fn of(nest: &mut Nest) -> Result<Classification, Refusal> {
        let uses = Uses::new(&nest.func, &nest.shape.cfg);
        let (reductions, accesses) = (nest.reductions(nest.root, &uses)?, nest.accesses());
        let mut chain = chain(nest, &accesses);
        let bounded = chain.iter().take_while(|&&id| nest.trip(id).is_some()).count();
        if chain[bounded..].iter().all(|&id| nest.known_trip(id).is_none()) {
            chain.truncate(bounded);
        }
        Ok(Classification { reductions, chain, bounded, accesses, uses })
    }

    pub fn kinds(&self, nest: &mut Nest, sharing: Sharing) -> Kinds {
        let Classification { reductions, accesses, chain, uses, .. } = self;
        let (mut parallel, mut sequential) = (Vec::new(), Vec::new());
        let mut is_proved = sharing == Sharing::None;
        for (depth, &id) in chain.iter().enumerate() {
            // What the author vouches for, and what tells iterations apart in a triangle, holds within one outer
            // iteration.
            let is_enclosed = parallel.len() == depth;
            let is_vouched = nest.func[nest.shape.header(id)].vouched && is_enclosed;
            let checked = match nest.trip(id) {
                None => Err(refusals::uncounted(nest.func[nest.shape.header(id)].loc)),
                _ if id == nest.root => Ok(()),
                _ => nest.carries_only(id, reductions, uses),
            };
            let guards = checked.and_then(|()| match nest.independence(accesses, id, sharing) {
                Ok(guards) if !is_vouched || guards.iter().all(|it| it.any_of.len() == 1) => Ok(guards),
                Err(refusal) if !is_vouched || nest.writes_outer_scratch(accesses, id).is_some() => Err(refusal),
                _ => {
                    is_proved = false;
                    Ok(Vec::new())
                }
            });
            match guards {
                Ok(mut guards)
                    if let Some(needed) =
                        if is_enclosed { Some(Vec::new()) } else { starts_alike(nest, id, &parallel) } =>
                {
                    guards.extend(needed);
                    let is_vouched = is_vouched && !is_proved;
                    parallel.push(Parallel { id, guards: if is_vouched { Vec::new() } else { guards }, is_vouched });
                }
                Ok(_) => {}
                Err(refusal) => sequential.push((id, refusal)),
            }
        }

        Kinds { parallel, sequential, is_proved }
    }

    /// Whether [`Sharing::Commuting`] is worth trying. It suits scattered updates, while time steps over several loops
    /// do better as time steps.
    pub fn can_commute(&self, nest: &Nest) -> bool {
        let chain = &self.chain[..self.bounded];
        let is_in_chain = |it: &Access| nest.shape.loops.innermost(it.block).is_some_and(|id| chain.contains(&id));
        self.commuting(nest).any(|it| nest.is_scattered(it) || is_in_chain(it))
    }

    /// The accesses whose order makes no difference.
    pub fn commuting(&self, nest: &Nest) -> impl Iterator<Item = &Access> {
        let commutes =
            |it: &&Access| it.accumulation.is_some() || it.stored.is_some_and(|value| nest.is_invariant(value));
        self.accesses.iter().filter(commutes)
    }
}

/// What must hold for an iteration of a loop to be the same one each time that a sequential loop around comes to it. Its
/// start may move only with loops that are `parallel`, whose own iterations share nothing.
fn starts_alike(nest: &Nest, id: LoopId, parallel: &[Parallel]) -> Option<Vec<Guard>> {
    let counted = nest.counted[&id];
    let start = nest.poly(counted.variable().start);
    let outer =
        |var: Var| parallel.iter().find(|it| nest.identity(it.id) == var && !it.is_vouched).map(|it| it.guards.clone());
    let has_one_counter = counted.low.induction.is_none() || counted.high.induction.is_none();
    let guards: Option<Vec<_>> = start.vars().into_iter().map(outer).collect();
    guards.filter(|_| has_one_counter || nest.is_rectangular(id)).map(|it| it.concat())
}

/// Whether an inner loop would be parallel, but that its start moves with a sequential loop around it.
pub fn has_sliding_loop(nest: &mut Nest) -> bool {
    Classification::of(nest).is_ok_and(|class| {
        let Kinds { parallel, sequential, .. } = class.kinds(nest, Sharing::None);
        parallel.len() + sequential.len() < class.chain.len()
    })
}

fn chain(nest: &Nest, accesses: &[Access]) -> Vec<LoopId> {
    let mut chain = vec![nest.root];
    while let [inner] = nest.shape.loops[chain[chain.len() - 1]].children[..]
        && nest.is_regular(inner)
        && nest.shape.exits(&nest.func, inner).len() == 1
        && accesses.iter().all(|it| !it.writes() || it.shared.is_empty() || nest.shape.loops.contains(inner, it.block))
    {
        chain.push(inner);
    }
    chain
}
