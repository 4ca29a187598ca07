//! A perfect nest seen as a space of independent points.

use std::sync::Arc;

use cortado_ir::{Cond, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::body::Body;

use crate::analysis::{Access, Nest, Var};
use crate::edit::instructions;
use crate::loops::LoopId;

/// No loop has more iterations, so that coordinates just past the end still fit an `int`.
pub const MAX_COUNT: i64 = 1 << 30;

pub struct Space {
    pub nest: Nest,
    /// x first.
    pub axes: Vec<LoopId>,
    pub body: Arc<Body>,
    pub accesses: Arc<[Access]>,
    /// An element that the source keeps updating has become a variable.
    pub holds_elements: bool,
    /// Host values: each loop's iterations, as an `I32`.
    counts: FxHashMap<LoopId, Value>,
    /// The host condition that every loop has iterations, and ends as counted.
    pub guard: Value,
}

impl Space {
    pub fn new(mut nest: Nest, axes: usize, holds_elements: bool) -> Option<Space> {
        let axes = axis_loops(&nest, axes)?;
        let body = Body::new(&nest, axes[0])?;
        let (mut counts, mut guard) = (FxHashMap::default(), nest.host().bool(true));
        for id in nest.shape.loops.preorder(nest.root) {
            let trip = nest.known_trip(id)?;
            let mut b = nest.host();
            let fits = b.compare_with(Cond::Le, trip.count, MAX_COUNT);
            let runs = b.compare_with(Cond::Ne, trip.count, 0);
            guard = b.all([guard, trip.known, trip.ends, fits, runs]);
            counts.insert(id, b.convert(Type::I32, trip.count));
        }
        Some(Space {
            accesses: nest.accesses().into(),
            nest,
            axes,
            body: Arc::new(body),
            holds_elements,
            counts,
            guard,
        })
    }

    pub fn count(&self, id: LoopId) -> Value {
        self.counts[&id]
    }

    /// Every value from outside the loops that a kernel for the space may use.
    pub fn inputs(&self) -> Vec<Value> {
        let (nest, func) = (&self.nest, &self.nest.func);
        let ends = nest.shape.loops.all().map(|it| nest.shape.preheader(it.id)).chain(nest.blocks().iter().copied());
        let mut used: Vec<_> = ends.flat_map(|block| func[block].end.uses()).collect();
        used.extend(nest.instructions().flat_map(|(_, inst)| func[inst].args.iter().copied()));
        let compared = nest.instructions().filter(|it| matches!(func[it.1].op, Op::Compare(_)));
        let sides = compared.flat_map(|(_, inst)| &func[inst].args).filter(|&&side| func.ty(side) == Type::I32);
        let polys = sides.map(|&side| nest.poly(side)).chain(self.accesses.iter().map(|it| it.index.clone()));
        polys.for_each(|poly| used.extend(poly.invariants()));
        used.extend(self.counts.values());
        used.retain(|&value| nest.is_invariant(value) && func.bits(value).is_none());
        used.sort_unstable();
        used.dedup();
        used
    }

    pub fn is_written(&self, array: Value) -> bool {
        self.accesses.iter().any(|it| it.writes() && it.array == array)
    }

    /// Whether every iteration of the loop makes the access once, at an index that the counters alone decide.
    pub fn is_regular(&self, access: &Access, id: LoopId) -> bool {
        let shape = &self.nest.shape;
        let is_enclosing = |var: &Var| shape.loops.around(access.block).any(|it| Var::Counter(it) == *var);
        shape.loops.innermost(access.block) == Some(id)
            && shape.cfg.dominates(access.block, shape.latch(id))
            && access.index.vars().iter().all(is_enclosing)
    }

    /// The regular loads of a loop from arrays that nothing writes, which may be made at any time by any thread.
    pub fn movable_loads(&self, id: LoopId) -> Vec<Access> {
        self.accesses.iter().filter(|it| !self.is_written(it.array) && self.is_regular(it, id)).cloned().collect()
    }

    /// About how many instructions one iteration has, with the loops inside it as they would be unrolled.
    pub fn size(&self, body: &Body) -> usize {
        let own: usize = body.segments.iter().map(|it| instructions(&self.nest.func, &it.blocks).count()).sum();
        own + body.loops.iter().map(|inner| self.size(inner) * self.unrolled_trip(inner).unwrap_or(1)).sum::<usize>()
    }

    /// The number of iterations of a loop that is written out in full.
    pub fn unrolled_trip(&self, body: &Body) -> Option<usize> {
        const MAX_TRIP: i64 = 16;
        const MAX_SIZE: usize = 1024;
        let trip = self.nest.constant_trip(body.id).filter(|&trip| trip <= MAX_TRIP)? as usize;
        (trip * self.size(body) <= MAX_SIZE).then_some(trip)
    }
}

/// The outermost `count` loops, from the inside out.
pub fn axis_loops(nest: &Nest, count: usize) -> Option<Vec<LoopId>> {
    let only_child =
        |&id: &LoopId| <[LoopId; 1]>::try_from(&nest.shape.loops[id].children[..]).ok().map(|[child]| child);
    let mut axes: Vec<_> = std::iter::successors(Some(nest.root), only_child).take(count).collect();
    axes.reverse();
    (axes.len() == count && axes.iter().all(|&id| nest.is_regular(id))).then_some(axes)
}
