//! A team to each row of a matrix of narrow numbers, for its product with a vector.
//!
//! Each lane takes **runs** of consecutive iterations: as many as fill a 16-byte load, or one block of a quantised row
//! with any short loops in it written out. The vector would cost the cache several times what the matrix does, since
//! neighbouring lanes need parts of it that lie far apart. So the block's warps, which all need the same part, put it
//! in shared memory once for each round.

mod in_order;
mod operands;
mod quotients;

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Function, Geometry, Op, Type, Value};
pub use operands::Operand;
use operands::Run;
pub use quotients::Quotient;

use super::body::Body;
use super::lanes::{Coordinate, Lane};
use super::{Chain, Code, Combining, Members, Seating, Seats, Space};
use crate::edit::{only_if, repeat};
use crate::kernel::pieces::{join, select_each, shared_bytes};
use crate::loops::hoist_all;
use crate::optimise::{convert_fields, load_early, load_spans};
use crate::simplify::{simplify, sink};

pub const WARP: i32 = 32;

#[derive(Clone)]
pub struct Packed {
    pub members: Members,
    /// How many members a team has: at most a warp if the order is Java's, and then a whole one if a run is one
    /// iteration.
    pub lanes: i32,
    pub seating: Seating,
    /// The point's one loop.
    pub chain: Chain,
    pub combining: Combining,
    /// The iterations of a run, and a lane's runs in a round.
    pub run: i32,
    pub runs: i32,
    pub operands: Vec<Operand>,
    pub quotients: Vec<Quotient>,
    /// The arrays of which any 16 aligned bytes that hold an element in use can be loaded.
    pub spanned: Vec<Value>,
}

impl Packed {
    pub fn shared_bytes(&self, space: &Space) -> i32 {
        let staged = self.operands.iter().filter(|it| it.is_staged);
        staged
            .map(|it| shared_bytes(it.carrier(space).value_type(), it.pitch(space) * self.lanes * self.runs))
            .sum::<i32>()
            .max(match &self.combining {
                Combining::Tree(totals) => {
                    totals.types().into_iter().map(|ty| shared_bytes(ty, self.members.threads)).sum()
                }
                Combining::InOrder(_) => 0,
            })
    }

    /// Takes a lane's state through the runs of the round that starts with run number `base`, of `total`.
    fn round(
        &self,
        b: &mut Builder,
        (space, lane): (&Space, &Lane),
        [base, total, thread]: [Value; 3],
        state: &[Value],
    ) -> Vec<Value> {
        let (member, zero) = (b.binary_with(BinaryOp::And, thread, (self.lanes - 1).into()), b.i32(0));
        let stages = operands::stage(b, (space, self), &lane.point, [base, total, thread]);
        let start = |b: &mut Builder, nth: i32| {
            let slot = b.binary_with(BinaryOp::Add, member, (nth * self.lanes).into());
            let number = b.add(base, slot);
            let exists = b.compare(Cond::Lt, number, total);
            let number = b.select(exists, number, zero);
            let (first, mut lane) = (join(b, number, self.run, zero), lane.clone());
            lane.point.insert(self.chain.loops[0], first.into());
            (Run::new(b, (space, self), &lane.point, &stages, slot), lane, exists)
        };
        let Combining::InOrder(recurrence) = &self.combining else {
            return (0..self.runs).fold(state.to_vec(), |before, nth| {
                let (mut run, mut lane, exists) = start(b, nth);
                let iteration = |state: Vec<_>, offset| self.iteration(b, space, (&mut lane, &mut run), offset, &state);
                let after = (0..self.run).fold(before.clone(), iteration);
                select_each(b, exists, &after, &before)
            });
        };
        let inputs_of_run = |nth: i32| {
            let (mut run, mut lane, _) = start(b, nth);
            let inputs = |offset: i32| {
                recurrence.compute_inputs(b, space, &self.chain, &mut lane, |b, lane, state| {
                    self.iteration(b, space, (lane, &mut run), offset, state);
                })
            };
            (0..self.run).map(inputs).collect()
        };
        let (inputs, left): (Vec<Vec<_>>, _) = ((0..self.runs).map(inputs_of_run).collect(), b.sub(total, base));
        (0..).zip(&inputs).fold(state.to_vec(), |state, (nth, inputs)| {
            let left = b.binary_with(BinaryOp::Sub, left, (nth * self.lanes).into());
            let apply = |b: &mut Builder, inputs: &[Value], state: &[Value]| {
                recurrence.apply(b, space, &self.chain, inputs, state)
            };
            match &inputs[..] {
                [only] => in_order::gather_inputs(b, only, left, state, apply),
                _ => in_order::pass_state(b, inputs, (thread, self.lanes), left, &state, apply),
            }
        })
    }

    /// Runs one of the iterations of a run.
    fn iteration(
        &self,
        b: &mut Builder,
        space: &Space,
        (lane, run): (&mut Lane, &mut Run),
        offset: i32,
        state: &[Value],
    ) -> Vec<Value> {
        let body = &space.body.loops[0];
        let first = lane.point[&body.id].base;
        lane.point.insert(body.id, first.into());
        for quotient in &self.quotients {
            lane.copier.provided.insert(quotient.inst, quotient.at(b, &lane.point, self.run, offset));
        }
        iterate(b, (space, body), lane, run, Coordinate { base: first, offset }, state)
    }
}

/// Runs one iteration of a loop, with the loops inside it written out.
fn iterate(
    b: &mut Builder,
    (space, body): (&Space, &Body),
    lane: &mut Lane,
    run: &mut Run,
    counter: Coordinate,
    state: &[Value],
) -> Vec<Value> {
    lane.point.insert(body.id, counter);
    run.provide(b, lane, body.id);
    space.step_with(b, std::slice::from_mut(lane), body, counter, state, |b, lanes, inner| {
        let trip = space.nest.constant_trip(inner.id).expect("the inner loops are short") as i32;
        let (first, base) = (space.states(b, lanes, inner.id, false), b.i32(0));
        let last = (0..trip).fold(first, |state, offset| {
            iterate(b, (space, inner), &mut lanes[0], run, Coordinate { base, offset }, &state)
        });
        space.leave(b, lanes, inner.id, &last);
    })
}

impl Code for Packed {
    fn build(&self, b: &mut Builder, space: &Space) {
        let (seat, block) = (self.members.seat(b), b.op(Op::BlockIndex(Axis::X), Type::I32, &[]));
        let (id, mut lane) = (self.chain.loops[0], self.seating.lanes(b, space, seat, block).remove(0));
        space.run_segment(b, &mut lane, &space.body.segments[0]);
        let first = space.state(b, &lane, id, false);
        let total = b.binary_with(BinaryOp::DivUnsigned, space.count(id), self.run.into());
        let rounds = |b: &mut Builder, start: &[Value]| {
            let range = [b.i32(0), total, b.i32(self.lanes * self.runs)];
            repeat(b, range, start, |b, base, state| self.round(b, (space, &lane), [base, total, seat.thread], state))
        };
        let last = match &self.combining {
            Combining::Tree(totals) => {
                let start = totals.start(b, &first);
                let own = rounds(b, &totals.variables(&start));
                let own = totals.state(b, &own);
                let all = seat.reduce(b, totals, own);
                totals.finish(b, &first, &all)
            }
            Combining::InOrder(_) => rounds(b, &first),
        };
        space.leave(b, std::slice::from_mut(&mut lane), id, &last);
        let (is_first, exists) = (seat.is_first(b), std::mem::replace(&mut lane.enabled, b.bool(true)));
        let finishes = b.and(is_first, exists);
        only_if(b, finishes, |b| space.run_segment(b, &mut lane, space.body.last()));
    }

    fn optimise(&self, func: &mut Function, inputs: &[Value], _: Geometry) {
        let params = inputs.iter().zip(func.params());
        let spanned: Vec<_> = params.filter(|it| self.spanned.contains(it.0)).map(|it| *it.1).collect();
        simplify(func);
        load_spans(func, &spanned);
        convert_fields(func);
        simplify(func);
        hoist_all(func);
        simplify(func);
        // Inputs that sank to the recurrence would keep all that they are made of in registers meanwhile.
        matches!(self.combining, Combining::Tree(_)).then(|| sink(func));
        load_early(func);
    }

    fn seats(&self, _: &Space) -> Option<Seats<'_>> {
        Some(Seats { seating: &self.seating, members: self.members, is_quick: false })
    }
}
