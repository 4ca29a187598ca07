//! A perfect nest seen as a space of independent points.
//!
//! The space is a box. Where the nest is a triangle, its **domain** says which points of the box exist, and a thread may
//! run one that does not with its stores turned off. Where a check could not be made at launch, a thread only notes that
//! it failed and goes on, and a later kernel finds the exception. Either way the space **speculates**: it keeps every
//! subscript within its array.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Builder, Cond, Elem, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Limit;
use super::body::Body;
use super::numbering::Divisor;
use crate::analysis::{Access, Nest, Var};
use crate::edit::ValueMap;
use crate::kernel::pieces::load_adjacent;
use crate::loops::LoopId;

/// No loop has more iterations, so that coordinates just past the end still fit an `int`.
pub const MAX_COUNT: i64 = 1 << 30;

pub struct Space {
    pub nest: Nest,
    /// x first.
    pub axes: Vec<LoopId>,
    pub body: Arc<Body>,
    pub accesses: Arc<[Access]>,
    pub domain: Vec<Limit>,
    /// If it has checks, a zeroed scratch array whose one element a thread sets when one fails.
    pub suspect: Option<Value>,
    /// Host values: each uniform loop's iterations, as an `I32`.
    counts: FxHashMap<LoopId, Value>,
    pub(super) divisors: FxHashMap<LoopId, Divisor>,
    /// For a parameter of a block where paths meet, the same value as selects that are in no block.
    pub(super) merges: ValueMap,
    scratch: Vec<Value>,
    /// The host condition that every uniform loop has iterations and ends as counted, and that speculating is safe.
    pub guard: Value,
}

impl Space {
    pub fn new(nest: Nest, axes: usize, domain: Vec<Limit>) -> Option<Space> {
        let axes = axis_loops(&nest, axes)?;
        let (body, accesses) = (Arc::new(Body::new(&nest, axes[0])), nest.accesses().into());
        let (counts, divisors, merges, scratch, guard) = Default::default();
        let mut space =
            Space { nest, axes, body, accesses, domain, suspect: None, counts, divisors, merges, scratch, guard };
        space.guard = space.nest.host().bool(true);
        let body = space.body.clone();
        for id in space.axes.clone().into_iter().chain(body.all().into_iter().skip(1).map(|it| it.id)) {
            space.count_loop(id)?;
        }
        if !space.nest.checks().is_empty() {
            let one = space.nest.host().i32(1);
            space.suspect = Some(space.new_scratch(Elem::Int, one));
        }
        if space.speculates() {
            let accesses = space.accesses.clone();
            let have_elements: Vec<_> = accesses.iter().map(|it| space.has_elements_if_reached(it)).collect();
            space.guard = space.nest.host().all(have_elements.into_iter().chain([space.guard]));
        }
        space.find_merges();
        space.has_steady_control().then_some(space)
    }

    fn count_loop(&mut self, id: LoopId) -> Option<()> {
        let trip = self.nest.known_trip(id)?;
        let mut b = self.nest.host();
        let fits = b.compare_with(Cond::Le, trip.count, MAX_COUNT);
        let runs = b.compare_with(Cond::Ne, trip.count, 0);
        self.guard = b.all([self.guard, trip.known, trip.ends, fits, runs]);
        let count = b.convert(Type::I32, trip.count);
        self.counts.insert(id, count);
        self.divisors.insert(id, Divisor::of(&mut b, count));
        Some(())
    }

    /// A thread with no point of its own repeats another's, and one that speculates computes with wrong values. Neither
    /// may get into a loop that never ends, and the kernel that finds an exception must see what this one saw.
    fn has_steady_control(&self) -> bool {
        let nest = &self.nest;
        let ends = |id: LoopId| nest.known_trip(id).is_some() || self.walked(id).is_some();
        let is_changing = |it: &Access| !it.writes() && self.is_written(it.array);
        let (mut irregular, has_checks) = (self.irregular_loops().into_iter(), self.suspect.is_some());
        (irregular.len() == 0 && !has_checks) || {
            let deciding = nest.deciding_values();
            (!self.speculates() || irregular.all(ends))
                && !self.accesses.iter().any(|it| is_changing(it) && deciding.contains(&it.inst))
        }
    }

    /// For a loop that counts up by one between bounds from the data: the load of the next element in each iteration.
    pub fn walked(&self, id: LoopId) -> Option<&Access> {
        let (nest, counted) = (&self.nest, self.nest.counted.get(&id)?);
        let counts_up = counted.is_plain(&nest.func) && counted.cond == Cond::Lt && counted.low.induction.is_some();
        let walks = |it: &&Access| nest.always_runs(id, it.block) && it.index.unit_stride(nest.identity(id)) == Some(1);
        self.accesses.iter().find(walks).filter(|_| counts_up && nest.known_trip(id).is_none())
    }

    /// The `I64` count of such a loop, given its bounds, up to the first iteration that fails the load's check. Wrong
    /// bounds then cannot keep a thread that goes on after a failure.
    pub fn walked_count(&self, b: &mut Builder, id: LoopId, [start, end]: [Value; 2]) -> Value {
        let load = self.walked(id).expect("the loop walks an array");
        let (mut first, length, zero) = (load.index.base().build(b), b.length(load.array), b.i32(0));
        if matches!(self.nest.identity(id), Var::Value(_)) {
            first = b.add(first, start);
        }
        let (is_within, left) = (b.compare(Cond::LtUnsigned, first, length), b.sub(length, first));
        let [start, end, left, zero] =
            [start, end, b.select(is_within, left, zero), zero].map(|it| b.convert(Type::I64, it));
        let (gap, most) = (b.sub(end, start), b.binary_with(BinaryOp::Add, left, 1));
        let count = b.max(gap, zero);
        b.min(count, most)
    }

    /// Those that are part of a segment.
    pub fn irregular_loops(&self) -> Vec<LoopId> {
        self.nest.shape.loops.all().map(|it| it.id).filter(|id| !self.counts.contains_key(id)).collect()
    }

    /// About how many of the box's tiles have points. A triangle has a little over half.
    pub fn share(&self) -> f64 {
        if self.domain.iter().any(Limit::is_diagonal) { 0.55 } else { 1.0 }
    }

    pub fn has_one_point(&self) -> bool {
        self.axes.iter().all(|&id| self.nest.constant_trip(id) == Some(1))
    }

    pub fn speculates(&self) -> bool {
        self.suspect.is_some() || !self.domain.is_empty()
    }

    /// The host condition that an array is neither null nor empty.
    pub fn has_elements(&mut self, array: Value) -> Value {
        let mut b = self.nest.host();
        let (zero, length) = (b.i32(0), b.length(array));
        b.compare(Cond::Lt, zero, length)
    }

    fn has_elements_if_reached(&mut self, access: &Access) -> Value {
        let has_elements = self.has_elements(access.array);
        self.nest.unless_skipped(access.block, has_elements)
    }

    /// An array for kernels to pass things on in. It is in no block, and the launch that needs it allocates it.
    pub fn new_scratch(&mut self, elem: Elem, length: Value) -> Value {
        let nowhere = self.nest.func.add_block();
        let array = Builder::at(&mut self.nest.func, nowhere).op(Op::NewArray, Type::Array(elem), &[length]);
        self.scratch.push(array);
        array
    }

    pub fn is_scratch(&self, value: Value) -> bool {
        self.scratch.contains(&value)
    }

    pub fn count(&self, id: LoopId) -> Value {
        self.counts[&id]
    }

    pub fn is_uniform(&self, id: LoopId) -> bool {
        self.counts.contains_key(&id)
    }

    /// The host values for a kernel that uses `own` too, and finds its way in `numbered` by one number for all.
    pub fn inputs(&self, own: impl IntoIterator<Item = Value>, numbered: &[&[LoopId]]) -> Vec<Value> {
        let (nest, func) = (&self.nest, &self.nest.func);
        let ends = nest.shape.loops.all().map(|it| nest.shape.preheader(it.id)).chain(nest.blocks().iter().copied());
        let mut used: Vec<_> = ends.flat_map(|block| func[block].end.uses()).collect();
        used.extend(nest.instructions().flat_map(|(_, inst)| func[inst].args.iter().copied()));
        let compared = nest.instructions().filter(|it| matches!(func[it.1].op, Op::Compare(_)));
        let sides = compared.flat_map(|(_, inst)| &func[inst].args).filter(|&&side| func.ty(side) == Type::I32);
        let polys = sides.map(|&side| nest.poly(side)).chain(self.accesses.iter().map(|it| it.index.clone()));
        polys.chain(self.domain.iter().flat_map(|it| it.sides.clone())).for_each(|poly| used.extend(poly.invariants()));
        used.extend(self.counts.values().copied().chain(self.suspect).chain(own));
        let divided = numbered.iter().flat_map(|loops| loops.iter().rev().skip(1));
        used.extend(divided.flat_map(|id| self.divisors[id].values()));
        used.retain(|&value| nest.is_invariant(value) && func.bits(value).is_none());
        used.sort_unstable();
        used.dedup();
        used
    }

    pub fn is_written(&self, array: Value) -> bool {
        self.accesses.iter().any(|it| it.writes() && it.array == array)
    }

    pub fn accesses_in(&self, id: LoopId) -> impl Iterator<Item = &Access> + Clone {
        self.accesses.iter().filter(move |it| self.nest.shape.loops.contains(id, it.block))
    }

    /// Whether neighbouring points load the same elements in every iteration of a loop.
    pub fn is_broadcast(&self, id: LoopId) -> bool {
        let mut changing = self.accesses_in(id).map(|it| it.index.vars());
        changing.all(|vars| {
            !vars.contains(&self.nest.identity(self.axes[0]))
                || vars.iter().all(|it| self.axes.iter().any(|&axis| Var::Counter(axis) == *it))
        })
    }

    /// Whether the counters of the uniform loops around an access decide its index.
    pub fn is_affine(&self, access: &Access) -> bool {
        let around = || self.nest.shape.loops.around(access.block).filter(|&id| self.is_uniform(id));
        access.index.vars().into_iter().all(|var| around().any(|id| Var::Counter(id) == var))
    }

    /// Whether every iteration of the loop makes the access once, at an affine index.
    pub fn is_regular(&self, access: &Access, id: LoopId) -> bool {
        self.nest.always_runs(id, access.block) && self.is_affine(access)
    }

    /// The regular loads of a loop from arrays that nothing writes, which may be made at any time by any thread.
    pub fn movable_loads(&self, id: LoopId) -> Vec<Access> {
        self.accesses.iter().filter(|it| !self.is_written(it.array) && self.is_regular(it, id)).cloned().collect()
    }

    /// Whether a load may be made at an index that the program would not have used.
    pub fn may_stray(&self, access: &Access) -> bool {
        self.speculates() || self.is_conditional(access)
    }

    /// The index from which it is safe to load `count` elements for an access.
    pub fn safe_index(&self, b: &mut Builder, access: &Access, index: Value, count: i32) -> Value {
        if self.may_stray(access) { within(b, access.array, index, count) } else { index }
    }

    /// Loads `count` adjacent elements for an access. With more than one, the index is aligned.
    pub fn load(&self, b: &mut Builder, access: &Access, index: Value, count: i32) -> Vec<Value> {
        let index = self.safe_index(b, access, index, count);
        let mut b = Builder { loc: self.nest.func[access.inst].loc, ..Builder::at(b.func, b.block) };
        let is_written = self.is_written(access.array);
        if count == 1 {
            let op = if is_written { Op::Load } else { Op::LoadConstant };
            return vec![b.op(op, self.nest.func.ty(access.inst), &[access.array, index])];
        }
        let values = load_adjacent(&mut b, access.array, index, count);
        for &value in values.iter().filter(|_| !is_written) {
            let vector = b.func[value].args[0];
            b.func[vector].op = Op::LoadVector;
        }
        values
    }

    /// About how many instructions one iteration has, with the loops inside it as they would be unrolled.
    pub fn size(&self, body: &Body) -> usize {
        let own: usize = body.segments.iter().map(|it| self.nest.size(&it.blocks)).sum();
        own + body.loops.iter().map(|inner| self.size(inner) * self.unrolled_trip(inner).unwrap_or(1)).sum::<usize>()
    }

    /// The number of iterations of a loop that is written out in full.
    pub fn unrolled_trip(&self, body: &Body) -> Option<usize> {
        const MAX_TRIP: i64 = 16;
        const MAX_SIZE: usize = 1024;
        let trip = self.nest.constant_trip(body.id).filter(|&trip| trip <= MAX_TRIP)? as usize;
        (trip * self.size(body) <= MAX_SIZE).then_some(trip)
    }

    pub fn body_of(&self, id: LoopId) -> &Body {
        self.body.all().into_iter().find(|it| it.id == id).expect("the loop is uniform")
    }
}

/// An index from which `count` elements can be loaded: this one, if it is. The array's length is a positive multiple of
/// `count`.
pub fn within(b: &mut Builder, array: Value, index: Value, count: i32) -> Value {
    let length = b.length(array);
    let (last, zero) = (b.binary_with(BinaryOp::Add, length, (-count).into()), b.i32(0));
    let is_within = b.compare(Cond::LeUnsigned, index, last);
    b.select(is_within, index, zero)
}

/// The outermost `count` loops, from the inside out.
pub fn axis_loops(nest: &Nest, count: usize) -> Option<Vec<LoopId>> {
    let only_child =
        |&id: &LoopId| <[LoopId; 1]>::try_from(&nest.shape.loops[id].children[..]).ok().map(|[child]| child);
    let mut axes: Vec<_> = std::iter::successors(Some(nest.root), only_child).take(count).collect();
    axes.reverse();
    (axes.len() == count && axes.iter().all(|&id| nest.is_regular(id))).then_some(axes)
}
