//! Finds the inner loops of a point whose iterations can go to different threads.

use cortado_ir::{Type, Value};

use super::Planner;
use super::walks::round_lengths;
use crate::analysis::Sharing;
use crate::kernel::tiled::{Body, Chain, Combining, Limit, Recurrence, Totals};

/// What the channels of a recurrence may take for each thread.
const CHANNEL_BYTES: i32 = 128;

/// A chain whose iterations a team can take in any order, but for its variables.
#[derive(Clone)]
pub struct Shareable {
    pub chain: Chain,
    pub combining: Combining,
    /// The iterations of a round without vectors, and with them.
    pub lengths: [i32; 2],
    pub limits: Vec<Limit>,
}

impl Planner<'_> {
    /// The outermost such chains in a body. Adds the host conditions under which they are.
    pub(super) fn shareable_in(&mut self, body: &Body, guards: &mut Vec<Value>) -> Vec<Shareable> {
        let mut found = Vec::new();
        for inner in body.loops.iter().filter(|it| self.space.unrolled_trip(it).is_none()).collect::<Vec<_>>() {
            let chains = [Chain::longest(self.space, &self.uses, inner), Chain::single(self.space, inner.id)];
            let distinct = if chains[0].loops.len() > 1 { 2 } else { 1 };
            match chains.into_iter().take(distinct).find_map(|chain| self.shareable(chain)) {
                Some((shareable, guard)) => {
                    found.push(shareable);
                    guards.push(guard);
                }
                None => found.extend(self.shareable_in(inner, guards)),
            }
        }
        found
    }

    fn shareable(&mut self, chain: Chain) -> Option<(Shareable, Value)> {
        let space = &mut *self.space;
        let inside: Vec<_> = space.accesses_in(chain.loops[0]).cloned().collect();
        let mut guards = Vec::new();
        for &id in &chain.loops {
            guards.extend(space.nest.independence(&inside, id, Sharing::None).ok()?);
        }
        let mut lengths = round_lengths(space, space.body_of(chain.innermost()));
        let (combining, guard) = match Totals::of(space, &self.uses, &chain) {
            Some(totals) => (Combining::Tree(totals.clone()), totals.guard),
            None => {
                // With no load or store outside the recurrence, the other members would have nothing to do.
                let recurrence = Recurrence::of(space, &chain)
                    .filter(|it| inside.iter().any(|access| !it.steps.contains(&access.inst)))?;
                let bytes: u32 =
                    recurrence.channels(space, &chain).into_iter().filter_map(Type::storage).map(|it| it.bytes()).sum();
                let most = CHANNEL_BYTES / bytes.max(1).next_power_of_two() as i32;
                lengths = [lengths[1].min(most).max(4); 2];
                (Combining::InOrder(recurrence.clone()), recurrence.guard)
            }
        };
        let nest = &space.nest;
        let has_effects = nest
            .instructions()
            .any(|it| nest.func[it.1].op.has_effect() && nest.shape.loops.contains(chain.loops[0], it.0));
        let can_skip = !has_effects && matches!(combining, Combining::Tree(_));
        let limits = if can_skip { Limit::of_chain(space, &chain) } else { Vec::new() };
        let independent = space.nest.all_hold(&guards);
        Some((Shareable { chain, combining, lengths, limits }, space.nest.host().all([independent, guard])))
    }
}
