//! A perfect nest seen as a space of independent points, and how a kernel deals them to its blocks.

use std::sync::Arc;

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Geometry, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::body::Body;

use super::{MIN_TRIP, THREADS, Tiling};
use crate::analysis::{Access, Nest, Var};
use crate::edit::instructions;
use crate::kernel::finish_kernel;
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
    /// The inner loops end as counted.
    guard: Value,
}

/// How the points are dealt to blocks.
pub struct Layout {
    /// The points of a block along x, and along y if it has more than one there.
    pub tile: Vec<i32>,
    pub resident: u32,
    pub shared_bytes: i32,
    pub kind: &'static str,
}

impl Space {
    pub(super) fn new(mut nest: Nest, axes: usize, holds_elements: bool) -> Option<Space> {
        let axes = axis_loops(&nest, axes)?;
        let body = Body::new(&nest, axes[0])?;
        let (mut counts, mut guard) = (FxHashMap::default(), nest.host().bool(true));
        for id in nest.shape.loops.preorder(nest.root) {
            let trip = nest.known_trip(id)?;
            let mut b = nest.host();
            let fits = b.compare_with(Cond::Le, trip.count, MAX_COUNT);
            guard = b.all([guard, trip.known, trip.ends, fits]);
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

    /// The host condition that these loops are long enough to fill a tile.
    pub fn are_long(&mut self, loops: &[LoopId]) -> Value {
        let counts: Vec<_> = loops.iter().map(|id| self.counts[id]).collect();
        let mut b = self.nest.host();
        counts.into_iter().fold(b.bool(true), |all, count| {
            let least = b.i32(MIN_TRIP as i32);
            let is_long = b.compare(Cond::Le, least, count);
            b.and(all, is_long)
        })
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

    /// Builds a kernel. `block` gets the thread's index and the first coordinates of its tile, one for each axis.
    pub fn kernel(
        &mut self,
        layout: &Layout,
        guard: Value,
        block: impl FnOnce(&Space, &mut Builder, Value, &[Value]),
    ) -> Tiling {
        let sizes = || layout.tile.iter().copied().chain(std::iter::repeat(1));
        let counts: Vec<_> = self.axes.iter().map(|id| self.counts[id]).collect();
        let (own_guard, mut b) = (self.guard, self.nest.host());
        let tiles: Vec<_> =
            counts.into_iter().zip(sizes()).map(|(count, size)| divide_up(&mut b, count, size)).collect();
        let blocks = tiles.iter().fold(b.i64(1), |blocks, &along| {
            let (along, blocks) = (b.convert(Type::I64, along), b.binary_with(BinaryOp::Min, blocks, 1 << 31));
            b.mul(blocks, along)
        });
        let fits = b.compare_with(Cond::Le, blocks, i32::MAX.into());
        let guard = b.all([guard, fits, own_guard]);

        let mut func = self.nest.func.clone();
        let start = func.add_block();
        let mut b = Builder::at(&mut func, start);
        let [thread, mut rest] =
            [Op::ThreadIndex, Op::BlockIndex].map(|register| b.op(register(Axis::X), Type::I32, &[]));
        let mut origin = Vec::new();
        for (at, (&along, size)) in tiles.iter().zip(sizes()).enumerate() {
            let tile = if at + 1 == tiles.len() { rest } else { b.binary(BinaryOp::RemUnsigned, rest, along) };
            rest = b.binary(BinaryOp::DivUnsigned, rest, along);
            origin.push(b.binary_with(BinaryOp::Mul, tile, size.into()));
        }
        block(self, &mut b, thread, &origin);
        b.finish(Terminator::Return(Default::default()));
        let geometry = Geometry::Blocks { threads: THREADS as u32, resident: layout.resident };
        let (kernel, inputs) = finish_kernel(func, start, layout.kind.to_owned(), geometry);
        Tiling { guard, kernel, inputs, blocks, shared_bytes: layout.shared_bytes }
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

fn divide_up(b: &mut Builder, count: Value, size: i32) -> Value {
    let rounded = b.binary_with(BinaryOp::Add, count, i64::from(size) - 1);
    b.binary_with(BinaryOp::DivUnsigned, rounded, size.into())
}
