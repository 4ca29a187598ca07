//! Multiplies stages, by warpgroups or by warps. The y side is the left factor.
//!
//! Where floats are split, the products of the first parts have one **level** of sums, and all the smaller products
//! another, in which their low bits survive.

use cortado_ir::{BinaryOp, Builder, Elem, GridOp, GroupOp, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::super::tensor::Seat;
use super::super::tiles::Block;
use super::ring::{CHUNK_WORDS, PANEL, PANEL_WORDS, Ring, swizzled};
use super::{CHUNKS, LINE_WORDS, Narrow};
use crate::edit::repeat;
use crate::kernel::pieces::{join, split};
use crate::kernel::tiled::lanes::Coordinate;

/// One instruction takes two chunks of a line.
const STEPS: i32 = CHUNKS / 2;
/// The same in lines, for a transposed operand.
const STEP_LINES: i32 = 16;
const GROUP_THREADS: i32 = 128;

/// Adds sums to totals, and gives the new totals.
type Promote<'a> = &'a dyn Fn(&mut Builder, &[Value], &[Value]) -> Vec<Value>;

pub struct Multiplier<'a> {
    narrow: &'a Narrow,
    ring: &'a Ring<'a>,
    seat: Seat,
    lane: Value,
    warpgroup: Value,
}

fn level([x, y]: [i32; 2]) -> usize {
    usize::from(x + y > 0)
}

fn group(b: &mut Builder, op: GroupOp, constant: Option<i32>) {
    let args = Vec::from_iter(constant.map(|it| b.i32(it)));
    b.effect(Op::Grid(GridOp::Group(op)), &args);
}

fn lanes(b: &mut Builder, vector: Value) -> Vec<Value> {
    let Type::Vector(elem, count) = b.func.ty(vector) else { unreachable!("{vector} is no vector") };
    (0..count).map(|lane| b.op(Op::Lane(lane), elem.value_type(), &[vector])).collect()
}

impl<'a> Multiplier<'a> {
    pub fn new(b: &mut Builder, block: &Block, narrow: &'a Narrow, ring: &'a Ring<'a>) -> Multiplier<'a> {
        let (mut warpgroup, own) = (b.i32(0), split(b, block.thread, GROUP_THREADS).0);
        if narrow.is_grouped && narrow.threads() > GROUP_THREADS {
            // After a shuffle the assembler knows that the lanes agree, and computes descriptors once for the warp.
            warpgroup = b.op(Op::Shuffle, Type::I32, &[own, warpgroup]);
        }
        Multiplier { narrow, ring, seat: block.seat(b, narrow.warps), lane: split(b, block.thread, 32).1, warpgroup }
    }

    /// Gives the last level's sums over some stages. Any other level is added to the totals, which it also gives.
    pub fn sum(
        &self,
        b: &mut Builder,
        [first, end]: [Value; 2],
        totals: &[Value],
        promote: Promote,
    ) -> (Vec<Value>, Vec<Value>) {
        let (encoding, points) = (&self.narrow.encoding, self.narrow.points_to_a_thread() as usize);
        let (range, is_split, elem) = ([first, end, b.i32(1)], encoding.is_split(), encoding.matrix.accumulator());
        if !self.narrow.is_grouped {
            let zeros = vec![b.func.constant(elem.value_type(), 0); points];
            let mut sums = repeat(b, range, &[&zeros, totals].concat(), |b, stage, carried| {
                self.ring.acquire(b, stage);
                let (last, totals) = carried.split_at(points);
                if !is_split {
                    return [&self.by_warps(b, stage, last.to_vec()), totals].concat();
                }
                let sums = self.by_warps(b, stage, [&zeros, last].concat());
                [&sums[points..], &promote(b, &sums[..points], totals)].concat()
            });
            let totals = sums.split_off(points);
            return (sums, totals);
        }
        let (ty, last) = (Type::Vector(elem, points as u8), usize::from(is_split));
        let sums: Vec<_> = (0..=last).map(|_| b.op(Op::Grid(GridOp::Group(GroupOp::NewSums)), ty, &[])).collect();
        let read = |b: &mut Builder, level: usize| {
            let values = b.op(Op::Grid(GridOp::Group(GroupOp::Read)), ty, &[sums[level]]);
            lanes(b, values)
        };
        let totals = repeat(b, range, totals, |b, stage, totals| {
            self.ring.acquire(b, stage);
            group(b, GroupOp::Begin, None);
            (0..=last).for_each(|level| self.by_warpgroups(b, stage, (level, sums[level]), level == last));
            // The last level keeps the tensor cores busy until the next stage has been acquired.
            group(b, GroupOp::Await, Some(1));
            if !is_split {
                return totals.to_vec();
            }
            let first = read(b, 0);
            promote(b, &first, totals)
        });
        group(b, GroupOp::Await, Some(0));
        (read(b, last), totals)
    }

    /// Starts one level's products as a group. Its sums start afresh unless it `adds`.
    fn by_warpgroups(&self, b: &mut Builder, stage: Value, (own, sums): (usize, Value), mut adds: bool) {
        for (step, parts) in self.steps().filter(|it| level(it.1) == own) {
            let mut args = vec![sums];
            for side in [1, 0] {
                let mut start = self.ring.start_of(b, stage, side, parts[side]);
                let (distance, panel_bytes) = match self.narrow.is_transposed(side) {
                    true => (STEP_LINES * LINE_WORDS, 4 * PANEL_WORDS),
                    false => (2 * CHUNK_WORDS, 0),
                };
                start.offset += step * distance;
                if side == 1 {
                    start.base = join(b, self.warpgroup, PANEL_WORDS, start.base);
                }
                args.extend([self.ring.words, start.build(b), b.i32(panel_bytes)]);
            }
            args.push(b.bool(std::mem::replace(&mut adds, true)));
            b.effect(Op::Grid(GridOp::MultiplyGroup(self.narrow.encoding.matrix)), &args);
        }
        group(b, GroupOp::Commit, None);
    }

    fn steps(&self) -> impl Iterator<Item = (i32, [i32; 2])> {
        (0..STEPS).flat_map(|step| self.narrow.encoding.pairs().into_iter().map(move |parts| (step, parts)))
    }

    fn by_warps(&self, b: &mut Builder, stage: Value, mut sums: Vec<Value>) -> Vec<Value> {
        let ([columns, rows], matrix, mut loaded) =
            (self.seat.count, self.narrow.encoding.matrix, FxHashMap::default());
        for (step, parts) in self.steps() {
            for product in 0..rows * columns {
                let [x, y] = [(0, product % columns / 2), (1, product / columns)].map(|(side, nth)| {
                    let load = || self.fragments(b, stage, side, [parts[side], nth, step]);
                    loaded.entry((side, parts[side], nth, step)).or_insert_with(load).clone()
                });
                let own = &mut sums[4 * (level(parts) * (rows * columns) as usize + product as usize)..][..4];
                let args = [&y[..], &x[product as usize % 2 * 2..][..2], own].concat();
                let next = b.op(Op::Grid(GridOp::Multiply(matrix)), Type::Vector(matrix.accumulator(), 4), &args);
                own.copy_from_slice(&lanes(b, next));
            }
        }
        sums
    }

    /// Those of the warp's `nth` 16 points along a side: one left factor, or two right factors.
    fn fragments(&self, b: &mut Builder, stage: Value, side: usize, [part, nth, step]: [i32; 3]) -> Vec<Value> {
        let (start, (matrix, row)) = (self.ring.start_of(b, stage, side, part), split(b, self.lane, 8));
        let (high, low) = split(b, matrix, 2);
        let (later_points, later_chunk) = if side == 1 { (low, high) } else { (high, low) };
        let first = join(b, later_points, 8, self.seat.corner[side]);
        let (op, own, offset) = if self.narrow.is_transposed(side) {
            let first = Coordinate { base: first, offset: 16 * nth }.build(b);
            let ((panel, within), line) = (split(b, first, PANEL), join(b, later_chunk, 8, row));
            let chunk = split(b, within, 8).0;
            let own = swizzled(b, line, chunk, CHUNK_WORDS);
            (GridOp::LoadMatricesTransposed, join(b, panel, PANEL_WORDS, own), step * STEP_LINES * LINE_WORDS)
        } else {
            let (line, chunk) = (b.add(first, row), b.binary_with(BinaryOp::Add, later_chunk, (2 * step).into()));
            (GridOp::LoadMatrices, swizzled(b, line, chunk, CHUNK_WORDS), 16 * nth * LINE_WORDS)
        };
        let index = Coordinate { base: b.add(start.base, own), offset: start.offset + offset }.build(b);
        let words = b.op(Op::Grid(op), Type::Vector(Elem::Int, 4), &[self.ring.words, index]);
        lanes(b, words)
    }
}
