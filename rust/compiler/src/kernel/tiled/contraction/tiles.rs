//! A block's work on one tile of a contraction.
//!
//! It goes through the summed loops in **stages** of a few iterations, and fetches the operands of the next stage while it
//! works on this one. Only the first stage can be short, so no later one needs a test.

use std::sync::Arc;

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Op, Type, Value};

use super::narrow::Narrow;
use super::results::Results;
use super::stages::Stages;
use super::{Contraction, Operand, Products};
use crate::edit::{only_if, repeat, when};
use crate::kernel::pieces::{divide_up, split};
use crate::kernel::tiled::lanes::{Coordinate, Point};
use crate::kernel::tiled::{Code, Limit, Partials, Space};

/// The ends of a range of iterations are multiples of this, so that runs stay aligned.
const GRAIN: i64 = 4;
/// Blocks that run together take about this many points along y, so that they share their operands in the cache.
const BAND: i32 = 2048;

#[derive(Clone)]
pub enum Engine {
    /// Each thread keeps this many points along each side in its registers, and runs the iterations as they are written.
    Scalar { points: [i32; 2] },
    /// This many warps stand along each side, and multiply on tensor cores.
    Tensor { warps: [i32; 2], products: Products },
    /// Tensor cores multiply numbers of 16 or 8 bits.
    Narrow(Arc<Narrow>),
}

#[derive(Clone)]
pub struct Tiles {
    pub of: Arc<Contraction>,
    /// The points along each side, and the iterations of a stage. All are powers of two.
    pub size: [i32; 2],
    pub depth: i32,
    pub engine: Engine,
    pub operands: Vec<Operand>,
    /// [`Contraction::are_aligned`] holds.
    pub is_aligned: bool,
    /// If blocks share the tiles, this kernel leaves their sums here for a [`crate::kernel::tiled::Merge`].
    pub partials: Option<Partials>,
    /// An `I32` host value: how many blocks share the iterations of each tile then.
    pub splits: Value,
}

/// The kernel being generated, as one of its blocks sees it.
pub(super) struct Block<'a> {
    pub space: &'a Space,
    pub tiles: &'a Tiles,
    /// A loader has the number of the thread whose shares it copies.
    pub thread: Value,
    /// Whether the thread copies operands, and whether it has points. Both hold unless there are loaders.
    pub loads: Value,
    pub computes: Value,
    /// The number of the tile's first point on each side.
    pub origin: [Value; 2],
    pub batch: Point,
    pub split: Value,
}

impl Tiles {
    /// Those that have points.
    pub fn threads(&self) -> i32 {
        match &self.engine {
            Engine::Scalar { points } => self.size[0] / points[0] * self.size[1] / points[1],
            Engine::Tensor { warps, .. } => 32 * warps[0] * warps[1],
            Engine::Narrow(narrow) => narrow.threads(),
        }
    }

    /// Whether as many further threads do all the copying. With so few warps, nothing else would run during the copies.
    fn has_loaders(&self) -> bool {
        self.has_single_points() && self.of.folded.is_empty()
    }

    pub fn block_threads(&self) -> i32 {
        self.threads() << u8::from(self.has_loaders())
    }

    /// Whether a thread has one point, so that only successive iterations can share a load from shared memory.
    pub(super) fn has_single_points(&self) -> bool {
        matches!(self.engine, Engine::Scalar { points: [1, 1] })
    }

    /// How many take turns with a column of results.
    pub fn threads_to_a_column(&self) -> i32 {
        self.threads() / self.size[0]
    }

    /// Whether an operand is an array's element as it stands, which can go straight to shared memory.
    pub(super) fn is_plain(&self, space: &Space, operand: &Operand) -> bool {
        let is_element = matches!(&self.of.loads(space, operand, true)[..], [load]
            if operand.factors == [load.inst] && space.nest.func.elem(load.array).bytes() >= 4);
        is_element && operand.masks.is_empty() && !operand.is_negated && self.of.checks.is_empty()
    }

    pub fn are_plain(&self, space: &Space) -> bool {
        self.operands.iter().all(|it| self.is_plain(space, it))
    }

    pub fn shared_bytes(&self, space: &Space) -> i32 {
        match &self.engine {
            Engine::Narrow(narrow) => narrow.shared_bytes(),
            _ => Stages::bytes(space, self).max(Results::bytes(space, self)),
        }
    }
}

impl Code for Tiles {
    fn build(&self, b: &mut Builder, space: &Space) {
        let block = Block::new(b, space, self);
        let corners = block.corners(b);
        let has_points = space.meets_domain(b, &corners);
        only_if(b, has_points, |b| {
            let ([begin, end], cells) = (block.range(b, corners), block.cells(b));
            let last = if let Engine::Narrow(narrow) = &self.engine {
                block.sum_narrow(b, narrow, [begin, end])
            } else {
                let first = Results::new(b, &block, &cells).first_values(b);
                let has_iterations = b.compare(Cond::Lt, begin, end);
                when(b, has_iterations, &first, |b| block.contract(b, [begin, end], &first))
            };
            Results::new(b, &block, &cells).finish(b, &last, [begin, end]);
        });
    }
}

/// Renumbers the tiles, given by their first points, to go down each column of a [`BAND`] in turn.
fn in_bands(b: &mut Builder, origin: [Value; 2], counts: [Value; 2], size: [i32; 2]) -> [Value; 2] {
    let ([x, y], most) = ([0, 1].map(|side| split(b, origin[side], size[side]).0), BAND / size[1]);
    let row = split(b, y, most).1;
    let (top, before) = (b.sub(y, row), b.mul(row, counts[0]));
    let (number, left) = (b.add(before, x), b.sub(counts[1], top));
    let height = b.binary_with(BinaryOp::Min, left, most.into());
    let [x, row] = [BinaryOp::DivUnsigned, BinaryOp::RemUnsigned].map(|op| b.binary(op, number, height));
    [(x, size[0]), (b.add(top, row), size[1])].map(|(tile, size)| b.binary_with(BinaryOp::Mul, tile, size.into()))
}

impl<'a> Block<'a> {
    fn new(b: &mut Builder, space: &'a Space, tiles: &'a Tiles) -> Block<'a> {
        let [mut thread, mut rest] = [Op::ThreadIndex, Op::BlockIndex].map(|it| b.op(it(Axis::X), Type::I32, &[]));
        let [mut loads, mut computes] = [b.bool(true); 2];
        if tiles.has_loaders() {
            computes = b.compare_with(Cond::Lt, thread, tiles.threads().into());
            (loads, thread) = (b.not(computes), b.binary_with(BinaryOp::And, thread, (tiles.threads() - 1).into()));
        }
        let mut take = |b: &mut Builder, count: Value| {
            let digit = b.binary(BinaryOp::RemUnsigned, rest, count);
            rest = b.binary(BinaryOp::DivUnsigned, rest, count);
            digit
        };
        let mut counts = [Value::default(); 2];
        let mut origin = [0, 1].map(|side| {
            let total = space.total(b, &tiles.of.sides[side]);
            counts[side] = divide_up(b, total, tiles.size[side]);
            let tile = take(b, counts[side]);
            b.binary_with(BinaryOp::Mul, tile, tiles.size[side].into())
        });
        if matches!(tiles.engine, Engine::Narrow(_)) {
            origin = in_bands(b, origin, counts, tiles.size);
        }
        let split = tiles.partials.as_ref().map(|_| take(b, tiles.splits)).unwrap_or_else(|| b.i32(0));
        let mut batch = Point::default();
        space.locate(b, &tiles.of.batch, rest.into(), &mut batch);
        Block { space, tiles, thread, loads, computes, origin, batch, split }
    }

    /// Adds to `point` the one at a place along a side of the tile, and says whether there is one. If not, it adds the
    /// first of the last run.
    pub fn locate(&self, b: &mut Builder, side: usize, place: Value, run: i32, point: &mut Point) -> Value {
        let loops = &self.tiles.of.sides[side];
        let (number, total) = (b.add(self.origin[side], place), self.space.total(b, loops));
        let last = b.binary_with(BinaryOp::Add, total, -1);
        let last = b.binary_with(BinaryOp::And, last, (-run).into());
        let held = b.min(number, last);
        self.space.locate(b, loops, held.into(), point);
        b.compare(Cond::Lt, number, total)
    }

    /// The least and the greatest corner of a box around the tile.
    fn corners(&self, b: &mut Builder) -> [Point; 2] {
        let (space, of, mut corners) = (self.space, &self.tiles.of, [self.batch.clone(), self.batch.clone()]);
        for &id in of.sides.iter().flatten().chain(&of.summed) {
            corners[0].insert(id, b.i32(0).into());
            corners[1].insert(id, Coordinate { base: space.count(id), offset: -1 });
        }
        for side in (0..2).filter(|&side| of.sides[side].len() == 1) {
            for (corner, place) in corners.iter_mut().zip([0, self.tiles.size[side] - 1]) {
                let place = b.i32(place);
                self.locate(b, side, place, 1, corner);
            }
        }
        corners
    }

    /// The numbers of the iterations that fall to this block, and that can change one of its sums.
    fn range(&self, b: &mut Builder, corners: [Point; 2]) -> [Value; 2] {
        let (of, zero) = (&self.tiles.of, b.i32(0));
        let total = self.space.total(b, &of.summed);
        let [mut begin, mut end] = [zero, total].map(|it| b.convert(Type::I64, it));
        let (unit, grain) = match &self.tiles.engine {
            Engine::Narrow(narrow) => (narrow.encoding.run(), narrow.encoding.run().into()),
            _ => (self.tiles.depth, GRAIN),
        };
        if self.tiles.partials.is_some() {
            let stages = divide_up(b, total, unit);
            let spare = b.binary_with(BinaryOp::Add, self.tiles.splits, -1);
            let rounded = b.add(stages, spare);
            let each = b.binary(BinaryOp::DivUnsigned, rounded, self.tiles.splits);
            let each = b.binary_with(BinaryOp::Mul, each, unit.into());
            let [each, split] = [each, self.split].map(|it| b.convert(Type::I64, it));
            begin = b.mul(each, split);
            let limit = b.add(begin, each);
            end = b.min(end, limit);
        }
        let limits = if of.summed.len() == 1 { &of.limits[..] } else { &[] };
        Limit::narrow(b, limits, (of.summed[0], corners), [begin, end], grain)
    }

    /// Where in the tile each of a thread's points is. Its variables are in this order too.
    fn cells(&self, b: &mut Builder) -> Vec<[Coordinate; 2]> {
        match &self.tiles.engine {
            Engine::Scalar { points } => self.scalar_cells(b, *points),
            Engine::Tensor { warps, .. } => self.tensor_cells(b, *warps),
            Engine::Narrow(narrow) => self.tensor_cells(b, narrow.warps),
        }
    }

    fn contract(&self, b: &mut Builder, [begin, end]: [Value; 2], first: &[Value]) -> Vec<Value> {
        let (stages, zero, depth) = (Stages::new(b, self), b.i32(0), b.i32(self.tiles.depth));
        let length = b.sub(end, begin);
        let short = b.binary_with(BinaryOp::Add, length, -1);
        let short = b.binary_with(BinaryOp::And, short, (self.tiles.depth - 1).into());
        let short = b.binary_with(BinaryOp::Add, short, 1);
        let second = b.add(begin, short);
        stages.fill(b, [begin, second]);

        let range = [second, b.binary_with(BinaryOp::Add, end, 1), depth];
        let mut last = repeat(b, range, &[first, &[zero, short]].concat(), |b, next, carried| {
            let (state, &[buffer, count]) = carried.split_last_chunk().expect("both are carried");
            let (has_next, other) = (b.compare(Cond::Lt, next, end), b.binary_with(BinaryOp::Xor, buffer, 1));
            let fetches = b.and(has_next, self.loads);
            let fetched = stages.fetch(b, fetches, next, other);
            let state = match &self.tiles.engine {
                Engine::Scalar { points } => {
                    when(b, self.computes, state, |b| self.run_stage(b, &stages, *points, [buffer, count], state))
                }
                Engine::Tensor { warps, products } => {
                    self.multiply_stage(b, &stages, (*warps, products), buffer, state)
                }
                Engine::Narrow(_) => unreachable!("it has stages of its own"),
            };
            stages.publish(b, fetched, other);
            [state, vec![other, depth]].concat()
        });
        last.truncate(first.len());
        last
    }
}
