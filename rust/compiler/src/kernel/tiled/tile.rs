//! A block that takes a rectangle of the first two axes, and a thread that takes several of its points.

use cortado_ir::{Axis, BinaryOp, Builder, Function, Op, Type, Value};

use super::lanes::{Coordinate, Lane, Point};
use super::{BorderTest, Code, Space, THREADS, transposed};
use crate::analysis::Access;
use crate::edit::only_if;
use crate::kernel::pieces::{divide_up, shared_bytes, split};
use crate::loops::LoopId;

#[derive(Clone)]
pub struct Tiling {
    /// How many threads stand along x and along y.
    pub threads: [i32; 2],
    /// The points that each takes along each axis, and how many of those are adjacent.
    pub points: [i32; 2],
    pub run: [i32; 2],
    /// Loads that are made along y, and reach their points through shared memory. The tile is square.
    pub transposed: Vec<Access>,
    /// A thread whose points all pass these tests runs without them. No thread waits for another.
    pub interior: Option<Vec<BorderTest>>,
    /// A loop directly inside a point, and how many of its iterations run their own loops together.
    pub jammed: Option<(LoopId, i32)>,
}

impl Tiling {
    /// A thread to a point.
    pub fn plain() -> Tiling {
        let (transposed, interior, jammed) = Default::default();
        Tiling { threads: [THREADS, 1], points: [1; 2], run: [1; 2], transposed, interior, jammed }
    }

    /// The points of a block along x and along y.
    pub fn tile(&self) -> [i32; 2] {
        [0, 1].map(|axis| self.threads[axis] * self.points[axis])
    }

    pub fn shared_bytes(&self, func: &Function) -> i32 {
        self.transposed.iter().map(|it| shared_bytes(func.ty(it.inst), transposed::length(self))).sum()
    }

    /// How many tiles there are along each axis.
    pub fn tiles(&self, b: &mut Builder, counts: &[Value]) -> Vec<Value> {
        counts.iter().zip(self.sizes()).map(|(&count, size)| divide_up(b, count, size)).collect()
    }

    fn sizes(&self) -> impl Iterator<Item = i32> {
        self.tile().into_iter().chain(std::iter::repeat(1))
    }
}

impl Code for Tiling {
    fn build(&self, b: &mut Builder, space: &Space) {
        let (block, zero) = (Block::new(b, space, self), b.i32(0));
        let corner = |cell: [i32; 2]| block.point(b, cell.map(|offset| Coordinate { base: zero, offset })).0;
        let corners = [[0; 2], self.tile().map(|size| size - 1)].map(corner);
        let has_points = space.meets_domain(b, &corners);
        only_if(b, has_points, |b| block.run(b));
    }
}

/// The kernel being generated, as one of its blocks sees it.
pub(super) struct Block<'a> {
    pub space: &'a Space,
    pub tiling: &'a Tiling,
    pub thread: Value,
    /// The first coordinates of the block's tile, one for each axis.
    pub origin: Vec<Value>,
}

impl<'a> Block<'a> {
    fn new(b: &mut Builder, space: &'a Space, tiling: &'a Tiling) -> Block<'a> {
        let tiles = tiling.tiles(b, &space.axes.iter().map(|&id| space.count(id)).collect::<Vec<_>>());
        let [thread, mut rest] = [Op::ThreadIndex, Op::BlockIndex].map(|it| b.op(it(Axis::X), Type::I32, &[]));
        let mut origin = Vec::new();
        for (at, (&along, size)) in tiles.iter().zip(tiling.sizes()).enumerate() {
            let tile = if at + 1 == tiles.len() { rest } else { b.binary(BinaryOp::RemUnsigned, rest, along) };
            rest = b.binary(BinaryOp::DivUnsigned, rest, along);
            origin.push(b.binary_with(BinaryOp::Mul, tile, size.into()));
        }
        Block { space, tiling, thread, origin }
    }

    /// Where in the tile a thread's first point is.
    pub fn corner(&self, b: &mut Builder, thread: Value) -> [Value; 2] {
        let Tiling { threads, run, .. } = *self.tiling;
        let (row, column) = if threads[1] == 1 { (b.i32(0), thread) } else { split(b, thread, threads[0]) };
        [(column, run[0]), (row, run[1])].map(|(at, run)| b.binary_with(BinaryOp::Mul, at, run.into()))
    }

    /// How far each of a thread's points is from its first, row by row.
    pub fn distances(&self) -> impl Iterator<Item = [i32; 2]> {
        let Tiling { threads, points, run, .. } = *self.tiling;
        let along = move |axis: usize, at: i32| at / run[axis] * threads[axis] * run[axis] + at % run[axis];
        (0..points[0] * points[1]).map(move |at| [along(0, at % points[0]), along(1, at / points[0])])
    }

    /// Where in the tile each of a thread's points is.
    fn cells(&self, b: &mut Builder, thread: Value) -> Vec<[Coordinate; 2]> {
        let corner = self.corner(b, thread);
        self.distances().map(|it| [0, 1].map(|axis| Coordinate { base: corner[axis], offset: it[axis] })).collect()
    }

    /// The point at a place in the tile, held within the space, and whether it was within.
    pub fn point(&self, b: &mut Builder, cell: [Coordinate; 2]) -> (Point, Value) {
        let axes = if self.tiling.tile()[1] == 1 { 1 } else { 2 };
        let offsets: Vec<_> = cell[..axes].iter().map(|it| it.build(b)).collect();
        self.space.clamped_point(b, &self.origin, &offsets)
    }

    fn run(&self, b: &mut Builder) {
        if let Some(tests) = &self.tiling.interior {
            return self.split_at_border(b, tests);
        }
        let (cells, mut offset) = (self.cells(b, self.thread), 0);
        let stages = self.transpose(b, &cells, &mut offset);
        let start = |&cell: &[Coordinate; 2]| {
            let (point, provided) = (self.point(b, cell), self.transposed_at(b, &stages, cell));
            self.space.lane(b, point, provided)
        };
        let mut lanes: Vec<_> = cells.iter().map(start).collect();
        self.run_points(b, &mut lanes);
    }

    pub fn run_points(&self, b: &mut Builder, lanes: &mut [Lane]) {
        let space = self.space;
        space.run_body(b, lanes, &space.body, |b, lanes, inner| match self.tiling.jammed {
            Some((id, count)) if id == inner.id => lanes.chunks_mut(1).for_each(|it| space.jam(b, it, inner, count)),
            _ => space.run_loop(b, lanes, inner),
        });
    }
}
