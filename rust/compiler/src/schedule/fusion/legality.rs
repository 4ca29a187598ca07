//! What must hold at launch for a woven nest to do what its loops do one after another.

use cortado_ir::{Block, Op, SourceMap, Terminator, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::weave::{FENCE, Woven};
use crate::analysis::{Access, Nest};
use crate::loops::LoopId;

pub struct Legal {
    pub nest: Nest,
    pub levels: Vec<LoopId>,
    pub lead: usize,
    pub give_way: Terminator,
    pub accesses: Vec<Access>,
    /// Each holds if any of its host conditions does.
    pub guards: Vec<Values>,
    /// Checks that the guards stand in for.
    pub proved_checks: Vec<Value>,
    /// The arrays in which one member leaves each element for the same iteration of another.
    pub handed_on: Vec<Value>,
    /// Pairs of members that touch the same element in the same iteration.
    links: FxHashSet<(usize, usize)>,
}

impl Legal {
    pub fn new(woven: Woven, source: &mut SourceMap) -> Option<Legal> {
        let mut nest = Nest::new(woven.func, source).ok()?;
        let inward = |id: &LoopId| nest.shape.loops[*id].children.first().copied();
        let levels: Vec<_> = std::iter::successors(Some(nest.root), inward).take(woven.depth).collect();
        let (owners, last) = owners(&nest);

        // The first exception is that of the earliest loop, whichever iteration it is in.
        let (proved_checks, proof) = nest.provable_checks();
        let may_fault = |&(_, check): &(Block, Value)| owners[&check] < last && !proved_checks.contains(&check);
        if nest.checks().iter().any(may_fault) || !levels.iter().all(|&id| nest.is_regular(id)) {
            return None;
        }
        let accesses = nest.accesses();
        let mut legal = Legal {
            nest,
            levels,
            lead: woven.lead,
            give_way: woven.give_way,
            accesses: Vec::new(),
            guards: vec![Values::from_slice(&[proof])],
            proved_checks,
            handed_on: Vec::new(),
            links: FxHashSet::default(),
        };
        for (a, b) in accesses.iter().flat_map(|a| accesses.iter().map(move |b| (a, b))) {
            let members = (owners[&a.inst], owners[&b.inst]);
            if members.0 < members.1 && legal.nest.func.ty(a.array) == legal.nest.func.ty(b.array) {
                legal.keep_order([a, b], members)?;
            }
        }
        Some(Legal { accesses, ..legal })
    }

    /// Two accesses keep their order if they can meet only within an iteration.
    fn keep_order(&mut self, [a, b]: [&Access; 2], members: (usize, usize)) -> Option<()> {
        let has_store = a.writes() || b.writes();
        for arrays in a.shared.iter().flat_map(|&x| b.shared.iter().map(move |&y| [x, y])) {
            if arrays[0] == arrays[1] && a.index == b.index && !a.index.is_invariant() {
                self.links.insert(members);
                self.handed_on.extend((has_store && !self.handed_on.contains(&arrays[0])).then_some(arrays[0]));
            } else if arrays[0] == arrays[1] && has_store {
                // Such a guard would seldom hold, and would cost the loops before this one their fusion.
                return None;
            }
            for &id in self.levels.iter().filter(|_| has_store) {
                let any_of = Some(self.nest.escapes([a, b], arrays, Some(id))).filter(|it| !it.is_empty())?;
                if any_of.iter().all(|&it| self.nest.func.bits(it) != Some(1)) {
                    self.guards.push(any_of);
                }
            }
        }
        Some(())
    }

    /// Whether every member shares elements with the others, directly or not. If so their sizes will usually match.
    pub fn is_connected(&self, members: usize) -> bool {
        let mut reached = FxHashSet::from_iter([0]);
        for &(a, b) in self.links.iter().cycle().take(self.links.len() * members) {
            if reached.contains(&a) || reached.contains(&b) {
                reached.extend([a, b]);
            }
        }
        reached.len() == members
    }
}

/// The member that each access and check belongs to, and the last member.
fn owners(nest: &Nest) -> (FxHashMap<Value, usize>, usize) {
    let (mut owners, mut at_end) = (FxHashMap::default(), FxHashMap::<Block, usize>::default());
    for &block in nest.blocks() {
        // Every iteration passes every fence, so those before a block are in its dominators.
        let mut member = at_end.get(&nest.shape.cfg.idom(block)).copied().unwrap_or(0);
        for &inst in &nest.func[block].insts {
            match nest.func[inst].op {
                FENCE => member += 1,
                Op::Load | Op::Store | Op::Check(_) => _ = owners.insert(inst, member),
                _ => {}
            }
        }
        at_end.insert(block, member);
    }
    (owners, at_end.into_values().max().unwrap_or(0))
}
