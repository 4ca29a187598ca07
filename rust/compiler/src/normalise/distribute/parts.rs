//! Groups a nest's statements into the parts that will run one after another.
//!
//! Statements on a cycle of dependences stay together. Others are joined wherever that loses no parallel loop, and leaves
//! at most one loop for a part's points to run.

use cortado_ir::{Block, Value};

use super::slice::Slice;
use crate::analysis::{Access, Guard, Nest, Sharing};
use crate::loops::LoopId;

#[derive(Clone)]
pub struct Part {
    pub slice: Slice,
    /// The variables of inner loops whose last values it computes.
    pub results: Vec<Value>,
    /// It computes what the root carries.
    pub returns: bool,
    /// The loops around all that it stores, outermost first.
    around: Vec<LoopId>,
    /// Those of them that are parallel, and the guards under which they are.
    pub axes: Vec<LoopId>,
    pub guards: Vec<Guard>,
}

impl Part {
    /// One statement, whose effect is in a block.
    pub fn new(nest: &mut Nest, accesses: &[Access], slice: Slice, block: Block) -> Part {
        let mut around: Vec<_> = nest.shape.loops.around(block).collect();
        around.reverse();
        Part { slice, results: Vec::new(), returns: false, around, axes: Vec::new(), guards: Vec::new() }
            .classified(nest, accesses)
    }

    pub fn accesses(&self, all: &[Access]) -> Vec<Access> {
        all.iter().filter(|it| self.slice.values.contains(&it.inst)).cloned().collect()
    }

    fn classified(mut self, nest: &mut Nest, accesses: &[Access]) -> Part {
        let own = self.accesses(accesses);
        (self.axes, self.guards) = Default::default();
        for &id in &self.around {
            let carries = nest.carried_variables(id).iter().any(|it| self.slice.values.contains(it));
            let guards =
                (!carries).then(|| Some((nest.ends_as_counted(id)?, nest.independence(&own, id, Sharing::None).ok()?)));
            if let Some((ends, guards)) = guards.flatten() {
                self.axes.push(id);
                self.guards.extend(ends.into_iter().chain(guards));
            }
        }
        self
    }

    fn joined(&self, other: &Part, nest: &mut Nest, accesses: &[Access]) -> Part {
        let mut both = self.clone();
        both.slice.add(&other.slice);
        both.results.extend(&other.results);
        both.returns |= other.returns;
        both.around.retain(|id| other.around.contains(id));
        both.classified(nest, accesses)
    }

    /// The outermost long loops that each of its points runs.
    fn inner_loops(&self, nest: &Nest) -> Vec<LoopId> {
        let is_inner = |id: LoopId| {
            self.slice.loops.contains(&id)
                && !self.axes.contains(&id)
                && nest.is_long(id)
                && nest.known_trip(id).is_some()
        };
        let is_outermost = |id: LoopId| !nest.shape.loops.around(nest.shape.preheader(id)).any(is_inner);
        nest.shape.loops.all().map(|it| it.id).filter(|&id| is_inner(id) && is_outermost(id)).collect()
    }

    /// Its parallel loops that are worth threads.
    fn long_axes(&self, nest: &Nest) -> Vec<LoopId> {
        let is_long = |id: &LoopId| {
            nest.shape.loops.preorder(*id).into_iter().any(|it| self.slice.loops.contains(&it) && nest.is_long(it))
        };
        self.axes.iter().copied().filter(is_long).collect()
    }

    /// Whether it only stores in the loop that another sums over, so that the two can share their loads.
    fn rides_on(&self, other: &Part, nest: &Nest) -> bool {
        let (axes, inner) = (self.long_axes(nest), other.inner_loops(nest));
        let is_leaf = |&id: &LoopId| nest.shape.loops[id].children.iter().all(|&it| !nest.is_long(it));
        axes == [other.long_axes(nest), inner.clone()].concat()
            && matches!(&inner[..], [only] if is_leaf(only))
            && self.inner_loops(nest).is_empty()
    }
}

/// Parts in the order in which they were written, and for each a bit for every other that must come after it.
pub struct Graph {
    parts: Vec<Part>,
    later: Vec<u64>,
}

impl Graph {
    pub const MAX_STATEMENTS: usize = 32;

    pub fn new(nest: &Nest, accesses: &[Access], parts: Vec<Part>) -> Graph {
        let own: Vec<_> = parts.iter().map(|it| it.accesses(accesses)).collect();
        let must_precede = |a: &Access, b: &Access| {
            let is_private = a.private.iter().any(|it| b.private.contains(it));
            (a.writes() || b.writes()) && (is_private || (a.may_share(b) && nest.seems_to_precede(a, b)))
        };
        let precedes = |first: usize, second: usize| {
            parts[first].results.iter().any(|it| parts[second].slice.taken.contains(it))
                || own[first].iter().any(|a| own[second].iter().any(|b| must_precede(a, b)))
        };
        let row = |first| (0..parts.len()).filter(|&it| it != first && precedes(first, it)).map(|it| 1 << it).sum();
        Graph { later: (0..parts.len()).map(row).collect(), parts }
    }

    /// A bit for each part that can be reached from some.
    fn reached(&self, mut found: u64) -> u64 {
        for _ in 0..self.parts.len() {
            found = (0..self.parts.len()).filter(|at| found >> at & 1 != 0).fold(found, |all, at| all | self.later[at]);
        }
        found
    }

    /// Puts the second of two parts into the first, as `both`.
    fn merge(&mut self, [first, second]: [usize; 2], both: Part) {
        self.later[first] |= self.later[second];
        for later in &mut self.later {
            let moved = *later | (*later >> second & 1) << first;
            *later = moved & ((1 << second) - 1) | moved >> (second + 1) << second;
        }
        self.later[first] &= !(1 << first);
        self.parts[first] = both;
        self.parts.remove(second);
        self.later.remove(second);
    }

    fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        (0..self.parts.len()).flat_map(|second| (0..second).rev().map(move |first| [first, second]))
    }

    /// The parts in an order in which they can run.
    pub fn into_parts(mut self, nest: &mut Nest, accesses: &[Access]) -> Vec<Part> {
        let reaches = |graph: &Graph, [from, to]: [usize; 2]| graph.reached(graph.later[from]) >> to & 1 != 0;
        while let Some([a, b]) = self.pairs().find(|&[a, b]| reaches(&self, [a, b]) && reaches(&self, [b, a])) {
            self.merge([a, b], self.parts[a].joined(&self.parts[b], nest, accesses));
        }
        while let Some((pair, both)) = self.pairs().find_map(|pair| Some((pair, self.joinable(pair, nest, accesses)?)))
        {
            self.merge(pair, both);
        }
        let (mut ordered, mut done) = (Vec::new(), 0u64);
        for _ in 0..self.parts.len() {
            let is_left = |at: &usize| done >> at & 1 == 0;
            let is_free =
                |at: &usize| (0..self.parts.len()).filter(is_left).all(|other| self.later[other] >> at & 1 == 0);
            let next = (0..self.parts.len()).filter(is_left).find(is_free).expect("no cycle is left");
            ordered.push(self.parts[next].clone());
            done |= 1 << next;
        }
        ordered
    }

    fn joinable(&self, [a, b]: [usize; 2], nest: &mut Nest, accesses: &[Access]) -> Option<Part> {
        let (first, second) = (&self.parts[a], &self.parts[b]);
        let has_detour = |from: usize, to: usize| self.reached(self.later[from] & !(1 << to)) >> to & 1 != 0;
        let suits = first.axes == second.axes
            || first.long_axes(nest) == second.long_axes(nest)
            || first.rides_on(second, nest)
            || second.rides_on(first, nest);
        if !suits || first.returns || second.returns || has_detour(a, b) || has_detour(b, a) {
            return None;
        }
        let both = first.joined(second, nest, accesses);
        let is_as_parallel =
            both.long_axes(nest).len() >= first.long_axes(nest).len().min(second.long_axes(nest).len());
        (is_as_parallel && !both.axes.is_empty() && both.inner_loops(nest).len() <= 1).then_some(both)
    }
}
