//! Spreads loops over threads, and ranks iterations in Java's order.

use cortado_ir::{Axis, BinaryOp, Block, Builder, Cond, Op, Terminator, Type, Value};

use super::{Draft, Level, Order};
use crate::edit::{ValueMap, at_start, reachable, substitute};
use crate::loops::inductions;

pub fn wide(b: &mut Builder, register: Op) -> Value {
    let narrow = b.op(register, Type::I32, &[]);
    b.op(Op::ZeroExtend, Type::I64, &[narrow])
}

/// This thread's index along an axis, and the number of threads, as `I64`.
pub fn position(b: &mut Builder, axis: Axis) -> (Value, Value) {
    let [thread, block, threads, blocks] =
        [Op::ThreadIndex, Op::BlockIndex, Op::BlockSize, Op::GridSize].map(|register| wide(b, register(axis)));
    let before = b.mul(block, threads);
    (b.add(before, thread), b.mul(blocks, threads))
}

/// An index over all three axes, and how many there are, as `I32`.
pub fn linear_index(b: &mut Builder, index: fn(Axis) -> Op, size: fn(Axis) -> Op) -> (Value, Value) {
    Axis::ALL.iter().fold((b.i32(0), b.i32(1)), |(sum, stride), &axis| {
        let [index, size] = [index, size].map(|register| b.op(register(axis), Type::I32, &[]));
        let offset = b.mul(index, stride);
        (b.add(sum, offset), b.mul(stride, size))
    })
}

pub fn thread_in_block(b: &mut Builder) -> (Value, Value) {
    linear_index(b, Op::ThreadIndex, Op::BlockSize)
}

impl Draft<'_> {
    /// Afterwards the first edge of each spread loop's header stays in it, and the second leaves.
    pub(super) fn spread_over_threads(&mut self) {
        for &level in &self.spec.levels {
            let mut b = Builder::at(&mut self.func, self.start);
            let (first, stride) = level.axis.map(|axis| position(&mut b, axis)).unwrap_or_else(|| (b.i64(0), b.i64(1)));
            let skipped = match self.spec.order {
                Order::Recorded { first, .. } if level.id == self.nest.root => Some(first),
                _ => None,
            };
            let first = skipped.map_or(first, |skipped| b.add(first, skipped));
            let counter = self.nest.shape.carry(&mut self.func, level.id, first, |b, counter| b.add(counter, stride));
            self.counters.push(counter);
            if level.axis.is_some() || skipped.is_some() {
                self.count_by(level, counter);
            }
            if let Terminator::Branch(condition, edges) = self.func[self.nest.shape.header(level.id)].end.clone()
                && self.nest.counted[&level.id].stay == 1
            {
                let mut b = Builder::at(&mut self.func, self.nest.shape.header(level.id));
                let ([leave, stay], more) = (edges, b.not(condition));
                b.branch(more, stay, leave);
            }
        }
    }

    /// Makes a loop's test and induction variables follow from the counter.
    fn count_by(&mut self, level: Level, counter: Value) {
        let (nest, id) = (self.nest, level.id);
        let (header, mut counted) = (nest.shape.header(id), nest.counted[&id]);
        let mut known = inductions(&nest.func, &nest.shape, id);
        // A count such as `total++` advances like an induction variable, but each thread adds only its own share.
        known.retain(|it| !self.spec.reductions.iter().any(|reduction| reduction.chain.contains(&it.param)));
        let renamed = |value: Value| self.renamed.get(&value).copied().unwrap_or(value);
        known.iter_mut().for_each(|it| (it.start, it.step) = (renamed(it.start), renamed(it.step)));
        [&mut counted.low, &mut counted.high].into_iter().for_each(|side| side.start = renamed(side.start));

        let mut b = Builder::at(&mut self.func, nest.shape.preheader(id));
        let count = if nest.is_rectangular(id) { level.count } else { counted.trip(&mut b).count };
        let (values, test) = at_start(&mut self.func, header, |b| {
            let values: ValueMap = known.iter().map(|it| (it.param, it.after(b, counter))).collect();
            let test = if counted.stay == 0 {
                b.compare(Cond::Lt, counter, count)
            } else {
                b.compare(Cond::Le, count, counter)
            };
            (values, test)
        });
        if let Terminator::Branch(condition, _) = &mut self.func[header].end {
            *condition = test;
        }
        substitute(&mut self.func, &nest.shape.loops[id].blocks, &values);
        self.renamed.extend(values);
    }

    /// A covering launch has a thread for each iteration of an `int` loop along x, so that loop need not go round.
    pub(super) fn run_once_along_x(&mut self) {
        let shape = &self.nest.shape;
        if let Some(level) =
            self.spec.levels.iter().find(|it| it.axis == Some(Axis::X) && self.nest.has_int_counter(it.id))
        {
            let exit = self.func[shape.header(level.id)].end.edges()[1].clone();
            let round =
                |block: &Block| self.func[*block].end.edges().iter().any(|edge| edge.block == shape.header(level.id));
            let inside = reachable(&self.func, shape.latch(level.id), |block| block == shape.header(level.id));
            if let Some(latch) = inside.into_iter().find(round) {
                self.func[latch].end = Terminator::Jump(exit);
            }
        }
    }

    /// Builds, at the end of `into`, a number that is smaller for code that Java would run earlier. `at` is a block
    /// of the nest. Each level gives a digit: 0 before the loop, then its iterations, then one for after it.
    pub(super) fn ordinal(&mut self, at: Block, into: Block) -> Value {
        let shape = &self.nest.shape;
        let mut b = Builder::at(&mut self.func, into);
        let mut ordinal = b.i64(0);
        for (level, &counter) in self.spec.levels.iter().zip(&self.counters) {
            let parent = shape.loops[level.id].parent;
            let stops = |block: Block| {
                parent.is_none_or(|parent| block == shape.header(parent) || !shape.loops.contains(parent, block))
            };
            let digit = match shape.loops.contains(level.id, at) {
                true => b.binary_with(BinaryOp::Add, counter, 1),
                false if reachable(&self.nest.func, shape.header(level.id), stops).contains(&at) => {
                    b.binary_with(BinaryOp::Add, level.count, 1)
                }
                false => b.i64(0),
            };
            let radix = b.binary_with(BinaryOp::Add, level.count, 2);
            let higher = b.mul(ordinal, radix);
            ordinal = b.add(higher, digit);
        }
        ordinal
    }
}
