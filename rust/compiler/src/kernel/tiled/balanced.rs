//! An inner loop whose bounds come from the data, as in a sparse product: `for (e = start[v]; e < start[v + 1]; e++)`.
//!
//! A block lays its points' iterations end to end, and goes through them in chunks. Its threads compute a chunk's
//! [`Recurrence`] inputs side by side, whoever they belong to, so one long segment keeps all of them busy and the loads
//! coalesce. Each point's thread then applies its own inputs in Java's order.

use std::sync::Arc;

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Op, Type, Value};

use super::body::Body;
use super::lanes::{Lane, Point};
use super::{Chain, Code, Recurrence, Space};
use crate::edit::{only_if, repeat, when};
use crate::kernel::pieces::{from_number, number_type, shared_array, shared_bytes, split, to_number};

const WARP: i32 = 32;

pub struct Balanced {
    /// With that one loop, which counts up by one and stores nothing.
    pub body: Arc<Body>,
    pub chain: Chain,
    pub recurrence: Recurrence,
    /// What the loop needs of the code before it.
    pub context: Vec<Value>,
    /// That is only its start, and so the same for segments that follow each other without a gap.
    pub needs_only_start: bool,
    /// An `I32` host value: the points of a block, up to its threads.
    pub points: Value,
    /// Of a block.
    pub threads: i32,
    /// A thread's iterations in a chunk.
    pub each: i32,
}

/// The block's arrays in shared memory.
struct Arrays {
    /// For each point, where its part of the chunk ends, and what turns a place in the chunk into its own counter.
    ends: Value,
    shifts: Value,
    context: Vec<Value>,
    inputs: Vec<Value>,
}

impl Balanced {
    fn chunk(&self) -> i32 {
        self.threads * self.each
    }

    /// The type and the length of each array in shared memory.
    fn layout(&self, space: &Space) -> Vec<(Type, i32)> {
        let own =
            [(Type::I64, self.threads / WARP), (Type::I32, 2), (Type::I32, self.threads), (Type::I32, self.threads)];
        let context = self.context.iter().map(|&it| (number_type(space.nest.func.ty(it)), self.threads));
        let inputs = self.recurrence.channels(space, &self.chain).into_iter();
        own.into_iter().chain(context).chain(inputs.map(|ty| (ty, self.chunk() + self.chunk() / WARP))).collect()
    }

    pub fn shared_bytes(&self, space: &Space) -> i32 {
        self.layout(space).into_iter().map(|(ty, length)| shared_bytes(ty, length)).sum()
    }

    /// The inputs of this thread's iterations in a chunk of `count`.
    fn compute(
        &self,
        b: &mut Builder,
        space: &Space,
        arrays: &Arrays,
        places: &[Value],
        [count, has_gaps]: [Value; 2],
    ) -> Vec<Vec<Value>> {
        let (id, zero) = (self.chain.innermost(), b.i32(0));
        let exist: Vec<_> = places.iter().map(|&place| b.compare(Cond::Lt, place, count)).collect();
        let places: Vec<_> = places.iter().zip(&exist).map(|(&place, &exists)| b.select(exists, place, zero)).collect();
        let owners = when(b, has_gaps, &vec![zero; places.len()], |b| {
            places.iter().map(|&it| owner(b, self.threads, arrays.ends, it)).collect()
        });
        let mut has_failed = b.bool(false);
        let compute = |((place, owner), enabled): ((Value, Value), Value)| {
            let shift = b.load(arrays.shifts, owner);
            let point = Point::from_iter([(id, b.add(place, shift).into())]);
            let mut lane =
                Lane { copier: Default::default(), point, enabled, has_failed: Some(has_failed), is_watched: false };
            for (&value, &array) in self.context.iter().zip(&arrays.context) {
                let number = b.load(array, owner);
                lane.copier.values.insert(value, from_number(b, space.nest.func.ty(value), number));
            }
            let visit = |b: &mut Builder, lane: &mut Lane, state: &[Value]| {
                _ = self.chain.visit(b, space, &self.body.loops[0], lane, state)
            };
            let inputs = self.recurrence.compute_inputs(b, space, &self.chain, &mut lane, visit);
            has_failed = lane.has_failed.unwrap_or(has_failed);
            inputs
        };
        let inputs = places.into_iter().zip(owners).zip(exist).map(compute).collect();
        space.report(b, has_failed);
        inputs
    }

    /// Applies a thread's own part of the chunk, which lies between two places.
    fn apply(
        &self,
        b: &mut Builder,
        space: &Space,
        arrays: &Arrays,
        inputs: &[(Value, &Vec<Value>)],
        [from, to]: [Value; 2],
        state: &[Value],
    ) -> Vec<Value> {
        for &(place, inputs) in inputs {
            let slot = slot(b, place);
            arrays.inputs.iter().zip(inputs).for_each(|(&array, &input)| b.store(array, slot, input));
        }
        b.effect(Op::Barrier, &[]);
        let range = [from, to, b.i32(1)];
        repeat(b, range, state, |b, place, state| {
            let slot = slot(b, place);
            let inputs: Vec<_> = arrays.inputs.iter().map(|&array| b.load(array, slot)).collect();
            self.recurrence.apply(b, space, &self.chain, &inputs, state)
        })
    }

    fn run_loop(&self, b: &mut Builder, space: &Space, thread: Value, lane: &mut Lane) {
        let (id, mut offset) = (self.chain.innermost(), 0);
        let mut all: Vec<_> =
            self.layout(space).into_iter().map(|(ty, length)| shared_array(b, &mut offset, ty, length)).collect();
        let inputs = all.split_off(all.len() - self.recurrence.inputs.len());
        let context = all.split_off(all.len() - self.context.len());
        let [sums, gaps, ends, shifts] = all[..] else { unreachable!("the layout has these") };
        let arrays = Arrays { ends, shifts, context, inputs };
        for (&value, &array) in self.context.iter().zip(&arrays.context) {
            let value = lane.copier.value(b.func, &space.nest.func, value);
            let number = to_number(b, value);
            b.store(array, thread, number);
        }
        let [start, count] = space.walked_bounds(b, id, lane);
        let [before, total] = prefix_sum(b, self.threads, sums, thread, count);
        let has_gaps =
            if self.needs_only_start { has_gaps(b, gaps, thread, [start, before, count]) } else { b.bool(true) };

        let (range, first) = ([b.i64(0), total, b.i64(self.chunk().into())], space.state(b, lane, id, false));
        let last = repeat(b, range, &first, |b, base, state| {
            let (low, left) = (b.sub(before, base), b.sub(total, base));
            let [from, to, valid] = [low, b.add(low, count), left].map(|place| {
                let place = b.max(place, range[0]);
                let place = b.min(place, range[2]);
                b.convert(Type::I32, place)
            });
            let shift = b.sub(base, before);
            let shift = b.convert(Type::I32, shift);
            b.store(ends, thread, to);
            b.store(shifts, thread, shift);
            b.effect(Op::Barrier, &[]);
            let places: Vec<_> =
                (0..self.each).map(|nth| b.binary_with(BinaryOp::Add, thread, (nth * self.threads).into())).collect();
            let inputs = self.compute(b, space, &arrays, &places, [valid, has_gaps]);
            let placed: Vec<_> = places.iter().copied().zip(&inputs).collect();
            self.apply(b, space, &arrays, &placed, [from, to], state)
        });
        lane.point.insert(id, b.convert(Type::I32, count).into());
        space.enter(b, lane, id, &last);
    }
}

impl Code for Balanced {
    fn build(&self, b: &mut Builder, space: &Space) {
        let [thread, block] = [Op::ThreadIndex, Op::BlockIndex].map(|it| b.op(it(Axis::X), Type::I32, &[]));
        let (before, end, mut point) = (b.mul(block, self.points), space.total(b, &space.axes), Point::default());
        let number = b.add(before, thread);
        let tests = [(thread, self.points), (number, end)].map(|(x, y)| b.compare(Cond::Lt, x, y));
        let exists = b.all(tests);
        let number = b.select(exists, number, before);
        space.locate(b, &space.axes, number.into(), &mut point);
        let lane = space.lane(b, (point, exists), []);
        space.run_body(b, &mut [lane], &self.body, |b, lanes, _| self.run_loop(b, space, thread, &mut lanes[0]));
    }
}

/// Where a place in the chunk is in shared memory. Segments of equal length would otherwise start in one bank.
fn slot(b: &mut Builder, place: Value) -> Value {
    let (skipped, _) = split(b, place, WARP);
    b.add(place, skipped)
}

/// The first thread whose part of the chunk ends after a place.
fn owner(b: &mut Builder, threads: i32, ends: Value, place: Value) -> Value {
    (0..threads.ilog2()).rev().fold(b.i32(0), |found, bit| {
        let [last, next] = [(1 << bit) - 1, 1 << bit].map(|it| b.binary_with(BinaryOp::Add, found, it));
        let end = b.load(ends, last);
        let is_later = b.compare(Cond::Le, end, place);
        b.select(is_later, next, found)
    })
}

/// The sum of the counts of the threads before this one, and of all.
fn prefix_sum(b: &mut Builder, threads: i32, sums: Value, thread: Value, count: Value) -> [Value; 2] {
    let ((warp, lane), zero) = (split(b, thread, WARP), b.i64(0));
    let inclusive = scan(b, lane, count);
    let is_last = b.compare_with(Cond::Eq, lane, (WARP - 1).into());
    only_if(b, is_last, |b| b.store(sums, warp, inclusive));
    b.effect(Op::Barrier, &[]);
    // Each warp adds up the warps' sums again, one to a lane.
    let (exists, slot) = (b.compare_with(Cond::Lt, lane, (threads / WARP).into()), split(b, lane, threads / WARP).1);
    let sum = b.load(sums, slot);
    let sum = b.select(exists, sum, zero);
    let (warps, last) = (scan(b, lane, sum), b.i32(WARP - 1));
    let [through, all] = [warp, last].map(|source| b.op(Op::Shuffle, Type::I64, &[warps, source]));
    let own = b.load(sums, warp);
    let [earlier, within] = [(through, own), (inclusive, count)].map(|(x, y)| b.sub(x, y));
    [b.add(earlier, within), all]
}

/// The sum of the `I64` counts of a warp's lanes up to this one.
fn scan(b: &mut Builder, lane: Value, count: Value) -> Value {
    (0..WARP.ilog2()).fold(count, |sum, round| {
        let (lower, zero) = (b.binary_with(BinaryOp::Sub, lane, 1 << round), b.i64(0));
        let (source, is_first) = (split(b, lower, WARP).1, b.compare_with(Cond::Lt, lower, 0));
        let other = b.op(Op::Shuffle, Type::I64, &[sum, source]);
        let other = b.select(is_first, zero, other);
        b.add(sum, other)
    })
}

/// Whether any of the block's segments does not start where the one before has ended.
fn has_gaps(b: &mut Builder, words: Value, thread: Value, [start, before, count]: [Value; 3]) -> Value {
    let [zero, one] = [0, 1].map(|it| b.i32(it));
    let is_first = b.compare(Cond::Eq, thread, zero);
    only_if(b, is_first, |b| {
        [(zero, zero), (one, start)].into_iter().for_each(|(at, value)| b.store(words, at, value))
    });
    b.effect(Op::Barrier, &[]);
    let (first, before) = (b.load(words, one), b.convert(Type::I32, before));
    let expected = b.add(first, before);
    let tests = [b.compare(Cond::Ne, start, expected), b.compare_with(Cond::Ne, count, 0)];
    let is_apart = b.all(tests);
    only_if(b, is_apart, |b| b.store(words, zero, one));
    b.effect(Op::Barrier, &[]);
    let found = b.load(words, zero);
    b.compare(Cond::Ne, found, zero)
}
