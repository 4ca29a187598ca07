//! Combines the states of a block's threads, and those of a launch's blocks.
//!
//! The partials array holds the number of blocks, and then each block's state. Its bits are flipped where the neutral
//! state's are set, so that zeros are neutral.

use cortado_ir::{
    AtomicOp, BinaryOp, Builder, Cond, Elem, Function, Geometry, MAX_RESIDENT_BLOCKS, Op, Terminator, Type, Value,
};
use cortado_plan::LazyKernel;

use super::{NEVER, State, from_word, to_word};
use crate::analysis::{Combine, Reduction};
use crate::edit::{ValueMap, only_if, repeat, when};
use crate::kernel::finish::optimised_later;
use crate::kernel::threads::{linear_index, thread_in_block};

const TOTAL_THREADS: u32 = 1024;
const WARP_LOG: i64 = 5;
const WARP: i32 = 1 << WARP_LOG;
const WORDS: Type = Type::Array(Elem::Long);

impl State {
    pub fn words(&self) -> i32 {
        self.types().len() as i32
    }

    /// Room for the state of each of a block's warps.
    pub fn shared_bytes(&self) -> u32 {
        (self.words() * WARP) as u32 * Elem::Long.bytes()
    }

    /// The extent and the shared bytes with which to launch [`State::total_kernel`].
    pub fn total_launch(&self, b: &mut Builder) -> [Value; 4] {
        [b.i64(1), b.i64(1), b.i64(1), b.i32(self.shared_bytes() as i32)]
    }

    /// Host code: an array for the states of `count` blocks. Unless it is discarded, it says that there are none.
    fn allocate(&self, b: &mut Builder, count: i32) -> Value {
        let length = b.i32(1 + self.words() * count);
        b.op(Op::NewArray, WORDS, &[length])
    }

    pub fn allocate_partials(&self, b: &mut Builder) -> Value {
        self.allocate(b, MAX_RESIDENT_BLOCKS as i32)
    }

    pub fn allocate_total(&self, b: &mut Builder) -> Value {
        let total = self.allocate(b, 1);
        b.effect(Op::Discard, &[total]);
        total
    }

    fn place(&self, b: &mut Builder, slot: Value, word: usize) -> Value {
        let first = b.binary_with(BinaryOp::Mul, slot, self.words().into());
        b.binary_with(BinaryOp::Add, first, 1 + word as i64)
    }

    fn store(&self, b: &mut Builder, array: Value, slot: Value, state: &[Value], shift: i64) {
        for (word, &value) in state.iter().enumerate() {
            let (index, value) = (self.place(b, slot, word), to_word(b, value));
            let index = b.binary_with(BinaryOp::Add, index, shift);
            b.store(array, index, value);
        }
    }

    fn load(&self, b: &mut Builder, op: Op, array: Value, slot: Value, shift: i64) -> Vec<Value> {
        let load = |(word, ty): (usize, Type)| {
            let index = self.place(b, slot, word);
            let index = b.binary_with(BinaryOp::Add, index, shift);
            let word = b.op(op, Type::I64, &[array, index]);
            from_word(b, ty, word)
        };
        self.types().into_iter().enumerate().map(load).collect()
    }

    /// Lane 0 gets the result.
    fn across_warp(&self, b: &mut Builder, state: &[Value]) -> Vec<Value> {
        (0..WARP_LOG).rev().fold(state.to_vec(), |state, round| {
            let distance = b.i32(1 << round);
            let higher: Vec<_> =
                state.iter().map(|&it| b.op(Op::ShuffleDown, b.func.ty(it), &[it, distance])).collect();
            self.combine(b, &state, &higher)
        })
    }

    /// Combines the states of the block, and has its first thread run `publish` on the result.
    fn across_block(&self, b: &mut Builder, state: &[Value], publish: impl FnOnce(&mut Builder, &[Value])) {
        let ((thread, threads), room) = (thread_in_block(b), [b.i32(0), b.i32(self.words() * WARP)]);
        let scratch = b.op(Op::SharedArray, WORDS, &room);
        let [warp, warps] = [thread, threads].map(|count| b.binary_with(BinaryOp::ShrUnsigned, count, WARP_LOG));
        let (state, lane) = (self.across_warp(b, state), b.binary_with(BinaryOp::And, thread, (WARP - 1).into()));
        only_if_zero(b, lane, |b| self.store(b, scratch, warp, &state, -1));
        b.effect(Op::Barrier, &[]);
        only_if_zero(b, warp, |b| {
            let (exists, neutral) = (b.compare(Cond::Lt, lane, warps), self.neutral(b));
            let state = when(b, exists, &neutral, |b| self.load(b, Op::Load, scratch, lane, -1));
            let state = self.across_warp(b, &state);
            only_if_zero(b, lane, |b| publish(b, &state));
        });
    }

    fn against_neutral(&self, b: &mut Builder, state: &[Value]) -> Vec<Value> {
        let neutral = self.neutral(b);
        let flip = |(&value, neutral): (&Value, Value)| {
            let [word, mask] = [value, neutral].map(|it| to_word(b, it));
            let flipped = b.binary(BinaryOp::Xor, word, mask);
            from_word(b, b.func.ty(value), flipped)
        };
        state.iter().zip(neutral).map(flip).collect()
    }

    fn load_partial(&self, b: &mut Builder, op: Op, partials: Value, block: Value) -> Vec<Value> {
        let stored = self.load(b, op, partials, block, 0);
        self.against_neutral(b, &stored)
    }

    /// If the launch `follows_others` over the same loop, each block adds to what its namesakes have left.
    pub(in crate::kernel) fn store_partial(
        &self,
        b: &mut Builder,
        state: &[Value],
        partials: Value,
        follows_others: bool,
    ) {
        self.across_block(b, state, |b, state| {
            let (block, blocks) = linear_index(b, Op::BlockIndex, Op::GridSize);
            let earlier = follows_others.then(|| self.load_partial(b, Op::Load, partials, block));
            let state = earlier.map_or_else(|| state.to_vec(), |earlier| self.combine(b, &earlier, state));
            let state = self.against_neutral(b, &state);
            self.store(b, partials, block, &state, 0);
            only_if_zero(b, block, |b| {
                let count = to_word(b, blocks);
                b.effect(if follows_others { Op::Atomic(AtomicOp::Max) } else { Op::Store }, &[partials, block, count]);
            });
        });
    }

    /// Leaves the final values of the variables as the one partial state. Those that fold have started from their
    /// identities.
    pub fn store_whole(&self, b: &mut Builder, variables: &[Value], partials: Value) {
        let (mut variables, mut state) = (variables.iter().copied(), Vec::new());
        for (combine, types) in &self.parts {
            let has_ordinal = !matches!(combine, Combine::Fold(_));
            state.extend(variables.by_ref().take(types.len() - usize::from(has_ordinal)));
            state.extend(has_ordinal.then(|| b.i64(0)));
        }
        let (state, first, count) = (self.against_neutral(b, &state), b.i32(0), b.i64(1));
        self.store(b, partials, first, &state, 0);
        b.store(partials, first, count);
    }

    /// A kernel of one block that combines the partials into the total, and takes those two.
    pub fn total_kernel(&self, name: &str) -> LazyKernel {
        let mut func = Function::new(name);
        let (start, inputs) = (Function::ENTRY, [(); 2].map(|()| func.add_param(Function::ENTRY, WORDS)));
        let mut b = Builder::at(&mut func, start);
        let ((thread, threads), first, neutral) = (thread_in_block(&mut b), b.i32(0), self.neutral(&mut b));
        let count = b.load(inputs[0], first);
        let count = from_word(&mut b, Type::I32, count);
        let state = repeat(&mut b, [thread, count, threads], &neutral, |b, block, state| {
            let partial = self.load_partial(b, Op::LoadConstant, inputs[0], block);
            self.combine(b, state, &partial)
        });
        self.across_block(&mut b, &state, |b, state| self.store(b, inputs[1], first, state, 0));
        b.finish(Terminator::Return(Default::default()));
        optimised_later(func, name, Geometry::Blocks { threads: TOTAL_THREADS, resident: 1 })
    }

    /// Host code: moves each variable in `values` from its first value to its last.
    pub fn apply_total(&self, b: &mut Builder, reductions: &[Reduction], total: Value, values: &mut ValueMap) {
        let mut before = Vec::new();
        for reduction in reductions {
            before.extend(reduction.params.iter().map(|param| values[param]));
            before.extend((!matches!(reduction.combine, Combine::Fold(_))).then(|| b.i64(NEVER)));
        }
        let first = b.i32(0);
        let total = self.load(b, Op::LoadConstant, total, first, 0);
        let after = self.combine(b, &before, &total);
        for (reduction, (_, part)) in reductions.iter().zip(self.split(&after)) {
            values.extend(reduction.params.iter().copied().zip(part.iter().copied()));
        }
    }
}

fn only_if_zero(b: &mut Builder, index: Value, then: impl FnOnce(&mut Builder)) {
    let is_zero = b.compare_with(Cond::Eq, index, 0);
    only_if(b, is_zero, then);
}
