//! The threads that share a point. How many there are is a parameter of the kernel, so one kernel serves every size.

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Op, Type, Value};

use super::lanes::{Lane, Point};
use super::{Space, Totals};
use crate::edit::{repeat, when};
use crate::kernel::pieces::shared_array;

const WARP_LOG: i32 = 5;

#[derive(Clone, Copy)]
pub struct Members {
    /// Of a block, a power of two.
    pub threads: i32,
    /// An `I32` host value: the base-2 logarithm of how many share a point.
    pub log: Value,
    /// Neighbouring threads take neighbouring points. Otherwise they are members of one team.
    pub is_across: bool,
}

/// Where one thread stands. All are `I32`.
#[derive(Clone, Copy)]
pub struct Seat {
    pub members: Members,
    pub thread: Value,
    /// The members of a team, and the teams of a block.
    pub size: Value,
    pub teams: Value,
    /// Which of those it is.
    pub member: Value,
    pub team: Value,
    /// The bits of a thread's index that tell its team's members apart.
    mask: Value,
}

impl Members {
    /// The base-2 logarithm of how many teams a block has.
    fn teams_log(self, b: &mut Builder) -> Value {
        let whole = b.i32(self.threads.ilog2() as i32);
        b.sub(whole, self.log)
    }

    /// How many blocks it takes for each of some points to have a team. The number is of the type of `points`.
    pub fn blocks(self, b: &mut Builder, points: Value) -> Value {
        let (last, log) = (b.binary_with(BinaryOp::Add, points, -1), self.teams_log(b));
        let before = b.binary(BinaryOp::Shr, last, log);
        b.binary_with(BinaryOp::Add, before, 1)
    }

    pub fn seat(self, b: &mut Builder) -> Seat {
        let (thread, one, teams_log) = (b.op(Op::ThreadIndex(Axis::X), Type::I32, &[]), b.i32(1), self.teams_log(b));
        let [size, teams] = [self.log, teams_log].map(|log| b.binary(BinaryOp::Shl, one, log));
        let (low_log, low_count) = if self.is_across { (teams_log, teams) } else { (self.log, size) };
        let low_mask = b.sub(low_count, one);
        let (high, low) = (b.binary(BinaryOp::ShrUnsigned, thread, low_log), b.and(thread, low_mask));
        let high_mask = b.binary_with(BinaryOp::Xor, low_mask, (self.threads - 1).into());
        let (member, team, mask) = if self.is_across { (high, low, high_mask) } else { (low, high, low_mask) };
        Seat { members: self, thread, size, teams, member, team, mask }
    }
}

impl Seat {
    /// Starts its team's point, in the block with this number. Also gives the point's own number.
    pub fn lane(self, b: &mut Builder, space: &Space, block: Value) -> (Lane, Value) {
        let (before, end, zero) = (b.mul(block, self.teams), space.total(b, &space.axes), b.i32(0));
        let (number, mut point) = (b.add(before, self.team), Point::default());
        let exists = b.compare(Cond::Lt, number, end);
        let number = b.select(exists, number, zero);
        space.locate(b, &space.axes, number.into(), &mut point);
        (space.lane(b, (point, exists), []), number)
    }

    pub fn is_first(self, b: &mut Builder) -> Value {
        b.compare_with(Cond::Eq, self.member, 0)
    }

    /// Gives every member the combination of its team's states. It uses shared memory from the start.
    pub fn reduce(self, b: &mut Builder, totals: &Totals, state: Vec<Value>) -> Vec<Value> {
        let lane = b.binary_with(BinaryOp::And, self.thread, (1 << WARP_LOG) - 1);
        let has_bits = |b: &mut Builder, bits: i64| {
            let found = b.binary_with(BinaryOp::And, self.mask, bits);
            (found, b.compare_with(Cond::Ne, found, 0))
        };
        let state = (0..WARP_LOG).fold(state, |state, round| {
            let (_, has_partner) = has_bits(b, 1 << round);
            when(b, has_partner, &state, |b| {
                let partner = b.binary_with(BinaryOp::Xor, lane, 1 << round);
                let other: Vec<_> = state.iter().map(|&it| b.op(Op::Shuffle, b.func.ty(it), &[it, partner])).collect();
                totals.combine(b, &state, &other)
            })
        });
        let (warps, spans_warps) = has_bits(b, -1 << WARP_LOG);
        when(b, spans_warps, &state, |b| {
            let mut offset = 0;
            let arrays: Vec<_> =
                state.iter().map(|&it| shared_array(b, &mut offset, b.func.ty(it), self.members.threads)).collect();
            b.effect(Op::Barrier, &[]);
            arrays.iter().zip(&state).for_each(|(&array, &value)| b.store(array, self.thread, value));
            b.effect(Op::Barrier, &[]);
            // The bits of `warps` are adjacent, so its lowest is the distance between the warps of a team.
            let (others, zero) = (b.binary_with(BinaryOp::Xor, warps, -1), b.i32(0));
            let (first, negated, last) = (b.and(self.thread, others), b.sub(zero, warps), b.or(self.thread, warps));
            let (range, neutral) =
                ([first, b.binary_with(BinaryOp::Add, last, 1), b.and(warps, negated)], totals.neutral(b));
            repeat(b, range, &neutral, |b, thread, state| {
                let other: Vec<_> = arrays.iter().map(|&array| b.load(array, thread)).collect();
                totals.combine(b, state, &other)
            })
        })
    }
}
