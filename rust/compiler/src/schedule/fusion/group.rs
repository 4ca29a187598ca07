//! Chooses the loops to fuse.

use cortado_ir::{SourceMap, Value};

use super::glue::Surroundings;
use super::legality::Legal;
use super::member::{Member, atomic_arrays};
use super::space::Alignment;
use super::stage::{Stage, inputs};
use super::weave::weave;
use crate::analysis::{Access, Nest, Reduction};

use crate::loops::outline::Outlined;
use crate::schedule::mapping::{Mapping, best_mapping};

/// Each loop is analysed again for each one that joins its group, so a limit keeps compile time linear.
const MAX_LOOPS: usize = 8;
/// Past this a kernel is bound by its arithmetic, and would only run short of registers.
const MAX_INSTRUCTIONS: usize = 2000;

/// Consecutive loops, of which the members run as one. The others share no array with the members before them, as
/// when bins are cleared just before a histogram, and run first.
pub struct Group<'a> {
    pub(super) stages: Vec<Stage<'a>>,
    pub(super) members: Vec<Member>,
    pub(super) fused: Fused,
}

/// The one nest, which takes the inputs of all the stages and declines where they must run apart.
pub struct Fused {
    pub nest: Nest,
    pub reductions: Vec<Reduction>,
    pub mapping: Mapping,
    /// The member whose place the nest takes in the report.
    pub lead: usize,
    /// The arrays that it no longer touches.
    pub temporaries: Vec<Value>,
}

impl<'a> Group<'a> {
    /// The longest group that starts with the first of some loops, which are siblings in program order.
    pub fn leading(loops: &'a [Outlined], around: &Surroundings, source: &mut SourceMap) -> Option<Group<'a>> {
        let mut stages = around.straight_run(&loops[..loops.len().min(MAX_LOOPS)]);
        let everyone: Vec<_> = (0..stages.len()).collect();
        let mut needed = Vec::<usize>::new();
        for (at, stage) in stages.iter().enumerate() {
            let can_go_first = at > 0
                && stage.outlined.gap.results.is_empty()
                && !needed.iter().any(|&earlier| stage.is_related_to(&stages[earlier]));
            needed.extend((!can_go_first).then_some(at));
        }

        let length = |found: &Option<(Vec<Member>, Fused)>| found.as_ref().map_or(0, |it| span(&it.0));
        let mut best = longest(&stages, &everyone, around, source);
        if length(&best) < stages.len() && needed != everyone {
            let other = longest(&stages, &needed, around, source);
            best = if length(&other) > length(&best) { other } else { best };
        }
        let (members, fused) = best?;
        stages.truncate(span(&members));
        Some(Group { stages, members, fused })
    }

    pub fn loop_count(&self) -> usize {
        self.stages.len()
    }
}

/// Whether it updates one fixed element, as `total[0] += x` does.
pub fn is_slot(access: &Access) -> bool {
    access.writes() && access.index.is_invariant() && access.private.is_empty()
}

/// How many stages there are up to the last member.
fn span(members: &[Member]) -> usize {
    members.last().map_or(0, |last| last.stage + 1)
}

/// Fuses as many of the `chosen` stages as it can, from the first on.
fn longest(
    stages: &[Stage],
    chosen: &[usize],
    around: &Surroundings,
    source: &mut SourceMap,
) -> Option<(Vec<Member>, Fused)> {
    let (mut members, mut size, mut candidates) = (Vec::new(), 0, Vec::new());
    for &at in chosen.iter().filter(|_| chosen.len() > 1) {
        let Some(member) = Member::new(stages, at, source) else { break };
        size += member.nest.size(member.nest.blocks());
        members.push(member);
        if members.len() > 1 {
            let mut alignments = Alignment::ALL.into_iter().filter(|_| size <= MAX_INSTRUCTIONS);
            let legal =
                alignments.find_map(|it| Legal::new(weave(around.func, &stages[..=at], &members, it, source)?, source));
            let Some(legal) = legal else { break };
            candidates.push((members.len(), legal));
        }
    }
    let finish = |(count, legal): (usize, Legal)| {
        let members = &members[..count];
        Some((count, Fused::new(&stages[..span(members)], members, legal, around, source)?))
    };
    let (count, fused) = candidates.into_iter().rev().find_map(finish)?;
    members.truncate(count);
    Some((members, fused))
}

impl Fused {
    /// None unless fusing saves traffic, and leaves each loop as parallel as it was.
    fn new(
        stages: &[Stage],
        members: &[Member],
        legal: Legal,
        around: &Surroundings,
        source: &mut SourceMap,
    ) -> Option<Fused> {
        if !legal.is_connected(members.len()) {
            return None;
        }
        let inputs: Vec<_> = inputs(stages).into_iter().map(|(input, _)| input).collect();
        let (depth, lead) = (legal.levels.len(), legal.lead);
        let loops: Vec<_> = members.iter().map(|it| stages[it.stage].outlined.id).collect();
        let contents: Vec<_> = inputs.iter().map(|&input| around.contents(input, &loops)).collect();
        let (func, temporaries) = legal.with_registers(&contents);
        let mut nest = Nest::new(func, source).ok().filter(|nest| nest.is_regular(nest.root))?;
        let (reductions, mapping) = best_mapping(&mut nest)?;

        // An update that became atomic for another loop's sake would be slower.
        let was_atomic = |array: Value| members.iter().any(|it| it.atomic_arrays.contains(&array));
        let adds_no_atomics = atomic_arrays(&nest, &mapping, &inputs).into_iter().all(was_atomic);
        let is_as_parallel = mapping.levels.len() == depth && mapping.threads().len() == depth;
        // Slots and private arrays bring guards of their own, which would come after the loops that go first.
        let has_slots = mapping.accesses.iter().any(is_slot);
        let has_own_guards = has_slots || mapping.has_private_arrays();
        // A nest with slots has its threads chosen anew, which is safe only if there is no choice.
        let is_settled = (members.len() == stages.len() || !has_own_guards)
            && (!has_slots || nest.shape.loops[nest.root].children.is_empty());
        let temporaries = temporaries.into_iter().map(|at| inputs[at]).collect();
        (adds_no_atomics && is_as_parallel && is_settled).then_some(Fused {
            nest,
            reductions,
            mapping,
            lead,
            temporaries,
        })
    }
}
