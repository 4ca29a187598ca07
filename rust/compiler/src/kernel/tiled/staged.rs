//! An inner loop that reads one operand along x and another along y, as a matrix product does.
//!
//! A block copies a few iterations' worth of each operand to shared memory while it works on the copy before. Each
//! thread keeps a rectangle of points in registers, so that one load serves a whole side of it.

use cortado_ir::{BinaryOp, Builder, Op, Type, Value};

use super::body::Body;
use super::lanes::{Coordinate, Lane, Point, subscript};
use super::{Block, THREADS, Tiling};
use crate::analysis::{Access, Var};
use crate::edit::repeat;
use crate::kernel::pieces::{join, load_adjacent, shared_array, split};

/// Added to a stage's rows, so that threads which copy along the inner loop write to different banks.
const PADDING: i32 = 4;

#[derive(Clone)]
pub struct Operand {
    pub load: Access,
    /// 0 if it changes along x, 1 if along y.
    pub axis: usize,
}

/// Every operand has the longer side's pitch, so that they can share one offset.
fn pitch(tiling: &Tiling) -> i32 {
    tiling.tile()[0].max(tiling.tile()[1]) + PADDING
}

/// The elements of shared memory that an operand takes.
pub fn length(tiling: &Tiling, depth: i32) -> i32 {
    2 * depth * pitch(tiling)
}

pub struct Staging<'a> {
    pub block: &'a Block<'a>,
    pub inner: &'a Body,
    pub operands: &'a [Operand],
    pub depth: i32,
}

/// One element of an operand that this thread copies to shared memory at each stage.
struct Share {
    operand: usize,
    point: Point,
    /// Which of the stage's iterations it belongs to.
    depth: Value,
    slot: Value,
}

impl Staging<'_> {
    fn pitch(&self) -> i32 {
        pitch(self.block.tiling)
    }

    pub fn run(&self, b: &mut Builder, lanes: &mut [Lane], offset: &mut i32) {
        let Block { thread, .. } = *self.block;
        let corner = self.block.corner(b, thread);
        self.contract(b, lanes, corner, offset);
        // The assembler cannot see through a shuffle. Otherwise it would keep the address of every element that is
        // loaded before the loop and stored after it, and spill the sums to make room.
        let own_lane = b.binary_with(BinaryOp::And, thread, 31);
        let thread = b.op(Op::Shuffle, Type::I32, &[thread, own_lane]);
        for (lane, cell) in lanes.iter_mut().zip(self.block.cells(b, thread)) {
            let (point, exists) = self.block.point(b, cell);
            lane.point.extend(point);
            lane.enabled = exists;
        }
    }

    fn contract(&self, b: &mut Builder, lanes: &mut [Lane], corner: [Value; 2], offset: &mut i32) {
        let (space, buffer_length) = (self.block.space, self.depth * self.pitch());
        let stage_for = |it: &Operand| shared_array(b, offset, space.nest.func.ty(it.load.inst), 2 * buffer_length);
        let stages: Vec<_> = self.operands.iter().map(stage_for).collect();
        let (shares, zero, count) = (self.shares(b), b.i32(0), space.count(self.inner.id));
        let publish = |b: &mut Builder, buffer: Value, values: Vec<Value>| {
            for (share, value) in shares.iter().zip(values) {
                let slot = b.add(share.slot, buffer);
                b.store(stages[share.operand], slot, value);
            }
            b.effect(Op::Barrier, &[]);
        };
        let first = self.fetch(b, &shares, zero);
        publish(b, zero, first);

        let whole = b.binary_with(BinaryOp::And, count, (-self.depth).into());
        let (range, state) =
            ([zero, whole, b.i32(self.depth)], [vec![zero], space.states(b, lanes, self.inner.id, false)].concat());
        let state = repeat(b, range, &state, |b, counter, state| {
            let ahead = b.binary_with(BinaryOp::Add, counter, self.depth.into());
            let (fetched, buffer) = (self.fetch(b, &shares, ahead), state[0]);
            let state = (0..self.depth).fold(state[1..].to_vec(), |state, depth| {
                self.provide(b, lanes, &stages, corner, Coordinate { base: buffer, offset: depth * self.pitch() });
                space.step(b, lanes, self.inner, Coordinate { base: counter, offset: depth }, &state)
            });
            let other = b.binary_with(BinaryOp::Xor, buffer, buffer_length.into());
            publish(b, other, fetched);
            [vec![other], state].concat()
        });
        let (range, buffer) = ([whole, count, b.i32(1)], state[0]);
        let state = repeat(b, range, &state[1..], |b, counter, state| {
            let depth = b.sub(counter, whole);
            let row = join(b, depth, self.pitch(), buffer);
            self.provide(b, lanes, &stages, corner, row.into());
            space.step(b, lanes, self.inner, counter.into(), state)
        });
        space.leave(b, lanes, self.inner.id, &state);
    }

    /// Neighbouring threads copy neighbouring elements, whichever way the operand lies in memory.
    fn shares(&self, b: &mut Builder) -> Vec<Share> {
        let mut shares = Vec::new();
        for (operand, Operand { load, axis }) in self.operands.iter().enumerate() {
            let runs_inward = matches!(load.index.coefficient(Var::Counter(self.inner.id)).as_constant(), Some(1 | -1));
            let size = self.block.tiling.tile()[*axis];
            let width = if runs_inward { self.depth } else { size };
            let (high, low) = split(b, self.block.thread, width);
            for round in 0..size * self.depth / THREADS {
                let high = b.binary_with(BinaryOp::Add, high, (round * THREADS / width).into());
                let (place, depth) = if runs_inward { (high, low) } else { (low, high) };
                let mut offsets = [b.i32(0); 2];
                offsets[*axis] = place;
                let (point, slot) = (
                    self.block.space.clamped_point(b, &self.block.origin, &offsets).0,
                    join(b, depth, self.pitch(), place),
                );
                shares.push(Share { operand, point, depth, slot });
            }
        }
        shares
    }

    /// Loads this thread's shares of the stage that starts at iteration `first`.
    fn fetch(&self, b: &mut Builder, shares: &[Share], first: Value) -> Vec<Value> {
        let fetch = |share: &Share| {
            let (load, mut point, counter) =
                (&self.operands[share.operand].load, share.point.clone(), b.add(first, share.depth));
            point.insert(self.inner.id, self.block.space.clamp(b, self.inner.id, counter).0);
            let index = subscript(b, &load.index, &point);
            b.op(Op::LoadConstant, self.block.space.nest.func.ty(load.inst), &[load.array, index])
        };
        shares.iter().map(fetch).collect()
    }

    /// Gives each lane its operands for one iteration, from the row of each stage that starts at `row`.
    fn provide(&self, b: &mut Builder, lanes: &mut [Lane], stages: &[Value], corner: [Value; 2], row: Coordinate) {
        for (Operand { load, axis }, &stage) in self.operands.iter().zip(stages) {
            let base = b.add(row.base, corner[*axis]);
            let Tiling { threads, points, run, .. } = *self.block.tiling;
            let load_run = |nth: i32| {
                let index = Coordinate { base, offset: row.offset + nth * threads[*axis] * run[*axis] }.build(b);
                load_adjacent(b, stage, index, run[*axis])
            };
            let values: Vec<_> = (0..points[*axis] / run[*axis]).flat_map(load_run).collect();
            for (at, lane) in lanes.iter_mut().enumerate() {
                lane.copier
                    .provided
                    .insert(load.inst, values[[at % points[0] as usize, at / points[0] as usize][*axis]]);
            }
        }
    }
}
