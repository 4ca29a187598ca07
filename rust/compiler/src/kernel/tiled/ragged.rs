//! A reduction over an inner loop whose bounds come from the data, where the order is free.
//!
//! A few threads share each point, as many as suit the mean length. They put a segment that is far longer on a list, and
//! the whole block then shares each of those in turn.

use std::sync::Arc;

use cortado_ir::{Axis, BinaryOp, Builder, Cond, FetchOp, GridOp, Op, Type, Value};

use super::lanes::Lane;
use super::members::Seat;
use super::{Body, Chain, Code, Members, Space, Totals};
use crate::edit::{for_each, only_if, repeat};
use crate::kernel::pieces::{select_each, shared_array, shared_bytes};

/// A team takes on a segment with up to this many iterations for each member.
const MOST_EACH: i64 = 64;

pub struct Ragged {
    /// With that one loop. Nothing is stored before its end.
    pub body: Arc<Body>,
    pub chain: Chain,
    /// They only fold.
    pub totals: Totals,
    pub members: Members,
    /// The iterations whose loads a member has in flight.
    pub together: i32,
}

impl Ragged {
    /// What combining the states takes. The list comes after it.
    fn state_bytes(&self) -> i32 {
        self.totals.types().into_iter().map(|ty| shared_bytes(ty, self.members.threads)).sum()
    }

    pub fn shared_bytes(&self) -> i32 {
        self.state_bytes() + shared_bytes(Type::I32, self.members.threads + 1)
    }

    /// Runs a point, unless `declines` says so of its `I64` count. Gives what that has said.
    fn run_point(
        &self,
        b: &mut Builder,
        (space, seat): (&Space, Seat),
        mut lane: Lane,
        declines: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let (id, totals) = (self.chain.innermost(), &self.totals);
        space.run_segment(b, &mut lane, &self.body.segments[0]);
        let [_, count] = space.walked_bounds(b, id, &lane);
        let is_declined = declines(b, count);
        let (is_taken, count, zero) = (b.not(is_declined), b.convert(Type::I32, count), b.i32(0));
        let end = b.select(is_taken, count, zero);
        let own = self.run_share(b, (space, seat), &lane, end);
        let (total, first) = (seat.reduce(b, totals, own), space.state(b, &lane, id, false));
        let conditions = [seat.is_first(b), is_taken, std::mem::replace(&mut lane.enabled, b.bool(true))];
        let finishes = b.all(conditions);
        only_if(b, finishes, |b| {
            let last = totals.finish(b, &first, &total);
            lane.point.insert(id, count.into());
            space.enter(b, &mut lane, id, &last);
            space.run_segment(b, &mut lane, self.body.last());
        });
        is_declined
    }

    /// A member's state after its iterations below `end`.
    fn run_share(&self, b: &mut Builder, (space, seat): (&Space, Seat), lane: &Lane, end: Value) -> Vec<Value> {
        let (step, neutral) = (b.binary_with(BinaryOp::Mul, seat.size, self.together.into()), self.totals.neutral(b));
        repeat(b, [seat.member, end, step], &neutral, |b, first, state| {
            let mut lane = Lane { enabled: b.bool(true), has_failed: Some(b.bool(false)), ..lane.clone() };
            let state = (0..self.together).fold(state.to_vec(), |state, nth| {
                let distance = b.binary_with(BinaryOp::Mul, seat.size, nth.into());
                let counter = b.add(first, distance);
                let exists = if nth == 0 { lane.enabled } else { b.compare(Cond::Lt, counter, end) };
                lane.point.insert(self.chain.innermost(), b.select(exists, counter, first).into());
                let next = self.chain.visit(b, space, &self.body.loops[0], &mut lane, &self.totals.variables(&state));
                let next = self.totals.state(b, &next);
                select_each(b, exists, &next, &state)
            });
            lane.has_failed.into_iter().for_each(|has_failed| space.report(b, has_failed));
            state
        })
    }
}

impl Code for Ragged {
    fn build(&self, b: &mut Builder, space: &Space) {
        let (seat, block, threads) =
            (self.members.seat(b), b.op(Op::BlockIndex(Axis::X), Type::I32, &[]), self.members.threads);
        let (list, zero, one, counter) =
            (shared_array(b, &mut self.state_bytes(), Type::I32, threads + 1), b.i32(0), b.i32(1), b.i32(threads));
        let is_leader = b.compare(Cond::Eq, seat.thread, zero);
        only_if(b, is_leader, |b| b.store(list, counter, zero));
        b.effect(Op::Barrier, &[]);

        let (lane, number) = seat.lane(b, space, block);
        let is_long = self.run_point(b, (space, seat), lane, |b, count| {
            let size = b.convert(Type::I64, seat.size);
            let most = b.binary_with(BinaryOp::Mul, size, MOST_EACH);
            b.compare(Cond::Lt, most, count)
        });
        let is_first = seat.is_first(b);
        let lists = b.and(is_long, is_first);
        only_if(b, lists, |b| {
            let place = b.op(Op::Grid(GridOp::Fetch(FetchOp::Add)), Type::I32, &[list, counter, one]);
            b.store(list, place, number);
        });
        b.effect(Op::Barrier, &[]);

        let (listed, log) = (b.load(list, counter), b.i32(threads.ilog2() as i32));
        let seat = Members { log, ..self.members }.seat(b);
        for_each(b, [zero, listed, one], |b, place| {
            let number = b.load(list, place);
            let (lane, _) = seat.lane(b, space, number);
            self.run_point(b, (space, seat), lane, |b, _| b.bool(false));
        });
    }
}
