//! The generator for kernels that use what only the whole nest shows: which iterations share data, and which data lie
//! side by side.
//!
//! A [`Tiling`] says how many points of the space a block and a thread take, and how each inner loop runs. Every tiling
//! arranges the same operations differently, so every sum keeps Java's order.

mod body;
mod interior;
mod jammed;
mod lanes;
mod space;
mod staged;
mod team;
mod transposed;

use std::sync::Arc;

pub use body::{Body, is_uniform};
use cortado_ir::{Axis, BinaryOp, Builder, Cond, Function, Geometry, Op, Terminator, Type, Value};
use cortado_plan::{Access as Permission, LazyKernel};
pub use interior::BorderTest;
use lanes::{Coordinate, Lane, Point};
pub use space::{MAX_COUNT, Space, axis_loops};
pub use staged::Operand;
use team::Team;
pub use team::Walk;

use super::finish::{extract_taking, optimise};
use super::pieces::{bytes, divide_up, split};
use crate::analysis::Access;
use crate::loops::LoopId;

/// The threads of a block.
pub const THREADS: i32 = 256;

#[derive(Clone)]
pub struct Tiling {
    /// Ends the kernel's name.
    pub name: String,
    /// How many threads, or teams, stand along x and along y.
    pub threads: [i32; 2],
    /// The points that each takes along each axis, and how many of those are adjacent.
    pub points: [i32; 2],
    pub run: [i32; 2],
    /// The threads that share a point.
    pub team: i32,
    /// The assembler leaves registers for this many blocks on a multiprocessor.
    pub resident: u32,
    /// Loads that are made along y, and reach their points through shared memory. The tile is square.
    pub transposed: Vec<Access>,
    /// A thread whose points all pass these tests runs without them. No thread waits for another.
    pub interior: Option<Vec<BorderTest>>,
    /// The loops directly inside a point that do not simply run in each thread.
    pub loops: Vec<(LoopId, InnerLoop)>,
}

#[derive(Clone)]
pub enum InnerLoop {
    /// Its operands pass through shared memory, `depth` iterations at a time.
    Staged { operands: Vec<Operand>, depth: i32 },
    /// Unrolled and jammed: this many iterations run their own loops together.
    Jammed(i32),
    /// The members of a team take different iterations.
    Shared(Walk),
}

impl Tiling {
    /// A thread to a point.
    pub fn plain(name: impl Into<String>) -> Tiling {
        let (transposed, interior, loops) = Default::default();
        let (threads, points, run) = ([THREADS, 1], [1; 2], [1; 2]);
        Tiling { name: name.into(), threads, points, run, team: 1, resident: 2, transposed, interior, loops }
    }

    /// The points of a block along x and along y.
    pub fn tile(&self) -> [i32; 2] {
        [0, 1].map(|axis| self.threads[axis] * self.points[axis])
    }

    pub fn inner_loop(&self, id: LoopId) -> Option<&InnerLoop> {
        self.loops.iter().find(|it| it.0 == id).map(|it| &it.1)
    }

    pub fn shared_bytes(&self, func: &Function) -> i32 {
        let of_loop = |(_, inner): &(LoopId, InnerLoop)| match inner {
            InnerLoop::Staged { operands, depth } => {
                operands.iter().map(|it| staged::length(self, *depth) * bytes(func, it.load.inst)).sum()
            }
            _ => 0,
        };
        let of_transposed: i32 = self.transposed.iter().map(|it| transposed::length(self) * bytes(func, it.inst)).sum();
        of_transposed + self.loops.iter().map(of_loop).sum::<i32>()
    }

    /// How many tiles there are along each axis, given the axes' `I32` counts.
    fn tiles(&self, b: &mut Builder, counts: &[Value]) -> Vec<Value> {
        counts.iter().zip(self.sizes()).map(|(&count, size)| divide_up(b, count, size)).collect()
    }

    fn sizes(&self) -> impl Iterator<Item = i32> {
        self.tile().into_iter().chain(std::iter::repeat(1))
    }

    /// Host code: the number of blocks, and whether a launch can have that many.
    pub fn blocks(&self, b: &mut Builder, counts: &[Value]) -> (Value, Value) {
        let blocks = self.tiles(b, counts).into_iter().fold(b.i64(1), |blocks, along| {
            let (along, blocks) = (b.convert(Type::I64, along), b.binary_with(BinaryOp::Min, blocks, 1 << 31));
            b.mul(blocks, along)
        });
        (blocks, b.compare_with(Cond::Le, blocks, i32::MAX.into()))
    }

    /// The kernel, which takes [`Space::inputs`].
    pub fn kernel(self, space: Arc<Space>, inputs: Vec<Value>) -> LazyKernel {
        let permission = |input: Value| {
            let has = |writes| space.accesses.iter().any(|it| it.array == input && it.writes() == writes);
            (space.nest.func.ty(input), Permission { reads: has(false), writes: has(true) })
        };
        let params = inputs.iter().copied().map(permission).collect();
        let geometry = Geometry::Blocks { threads: THREADS as u32, resident: self.resident };
        LazyKernel::new(self.name.clone(), geometry, params, move || {
            let mut func = space.nest.func.clone();
            let start = func.add_block();
            let mut b = Builder::at(&mut func, start);
            Block::new(&mut b, &space, &self).run(&mut b);
            b.finish(Terminator::Return(Default::default()));
            let mut function = extract_taking(func, start, &inputs);
            optimise(&mut function, geometry);
            function
        })
    }
}

/// The kernel being generated, as one of its blocks sees it.
struct Block<'a> {
    space: &'a Space,
    tiling: &'a Tiling,
    thread: Value,
    /// The first coordinates of the block's tile, one for each axis.
    origin: Vec<Value>,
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
    fn corner(&self, b: &mut Builder, thread: Value) -> [Value; 2] {
        let Tiling { threads, run, team, .. } = *self.tiling;
        let (place, _) = split(b, thread, team);
        let (row, column) = if threads[1] == 1 { (b.i32(0), place) } else { split(b, place, threads[0]) };
        [(column, run[0]), (row, run[1])].map(|(at, run)| b.binary_with(BinaryOp::Mul, at, run.into()))
    }

    /// How far each of a thread's points is from its first, row by row.
    fn distances(&self) -> impl Iterator<Item = [i32; 2]> {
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
    fn point(&self, b: &mut Builder, cell: [Coordinate; 2]) -> (Point, Value) {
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
        self.run_points(b, &mut lanes, offset);
    }

    /// `offset` is where the free shared memory starts.
    fn run_points(&self, b: &mut Builder, lanes: &mut [Lane], mut offset: i32) {
        let (space, team) = (self.space, (self.tiling.team > 1).then(|| Team::gather(b, self, &mut lanes[0])));
        space.run_body(b, lanes, &space.body, |b, lanes, inner| match (self.tiling.inner_loop(inner.id), &team) {
            (Some(InnerLoop::Staged { operands, depth }), _) => {
                staged::Staging { block: self, inner, operands, depth: *depth }.run(b, lanes, &mut offset);
            }
            (Some(InnerLoop::Jammed(count)), _) => lanes.chunks_mut(1).for_each(|it| space.jam(b, it, inner, *count)),
            (Some(InnerLoop::Shared(walk)), Some(team)) => team.share(b, lanes, inner, walk),
            _ => space.run_loop(b, lanes, inner),
        });
    }
}
