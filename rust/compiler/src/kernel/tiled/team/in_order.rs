//! A shared loop whose variables must take its iterations in Java's order.
//!
//! In each round the members compute a chunk of the [`Recurrence`]'s inputs into shared memory, a row for each team.
//! The block's first threads then take a row each, so that their warp is full, while the next chunk's loads are in
//! flight. Shared memory also turns the chunk, so a sweep coalesces whichever way it runs.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Value};

use super::{Member, SharedLoop};
use crate::edit::{only_if, repeat, when};
use crate::kernel::pieces::{load_adjacent, shared_array, shared_bytes, store_adjacent};
use crate::kernel::tiled::lanes::Lane;
use crate::kernel::tiled::{Recurrence, Space};

/// Added to each row, so that the rows start in different banks.
const PADDING: i32 = 4;
/// The most iterations whose inputs are loaded ahead, which may reach past the last row.
const AHEAD: i32 = 16;

/// A team has at least [`PADDING`] members.
fn length(shared: &SharedLoop, threads: i32) -> i32 {
    threads * (shared.walk.length() + 1) + AHEAD
}

pub fn bytes(space: &Space, shared: &SharedLoop, recurrence: &Recurrence, threads: i32) -> i32 {
    let variables = shared.chain.variables.iter().map(|&it| shared_bytes(space.nest.func.ty(it), threads / PADDING));
    let channels = recurrence.channels(space, &shared.chain).into_iter();
    channels.map(|ty| shared_bytes(ty, length(shared, threads))).chain(variables).sum()
}

/// The arrays in shared memory, with an element for each iteration of a chunk.
struct Channels {
    inputs: Vec<Value>,
    /// Empty unless the effects are late.
    variables: Vec<Value>,
}

impl Member<'_> {
    pub(super) fn run_in_order(
        &self,
        b: &mut Builder,
        lane: &Lane,
        (shared, recurrence): (&SharedLoop, &Recurrence),
        first: &[Value],
    ) -> Vec<Value> {
        let (space, seat, threads, mut offset) = (self.space, self.seat, self.seat.members.threads, 0);
        let types = recurrence.channels(space, &shared.chain).into_iter();
        let mut inputs: Vec<_> = types.map(|ty| shared_array(b, &mut offset, ty, length(shared, threads))).collect();
        let channels = Channels { variables: inputs.split_off(recurrence.inputs.len()), inputs };
        let held: Vec<_> =
            first.iter().map(|&it| shared_array(b, &mut offset, b.func.ty(it), threads / PADDING)).collect();
        let hand_over = |b: &mut Builder, gives: Value, [from, to]: [Value; 2], state: &[Value]| -> Vec<_> {
            b.effect(Op::Barrier, &[]);
            only_if(b, gives, |b| held.iter().zip(state).for_each(|(&array, &value)| b.store(array, from, value)));
            b.effect(Op::Barrier, &[]);
            held.iter().map(|&array| b.load(array, to)).collect()
        };
        let (has_row, last_row) =
            (b.compare(Cond::Lt, seat.thread, seat.teams), b.binary_with(BinaryOp::Add, seat.teams, -1));
        let (row, is_first) = (b.and(seat.thread, last_row), seat.is_first(b));
        let state = hand_over(b, is_first, [seat.team, row], first);
        let state = self.run_chunks(b, lane, (shared, recurrence), &channels, has_row, &state);
        hand_over(b, has_row, [row, seat.team], &state)
    }

    fn run_chunks(
        &self,
        b: &mut Builder,
        lane: &Lane,
        (shared, recurrence): (&SharedLoop, &Recurrence),
        channels: &Channels,
        has_row: Value,
        first: &[Value],
    ) -> Vec<Value> {
        let (space, seat, SharedLoop { chain, walk, .. }) = (self.space, self.seat, shared);
        let (body, total) = (space.body_of(chain.loops[0]), space.total(b, &walk.loops));
        let chunk = b.binary_with(BinaryOp::Mul, seat.size, walk.length().into());
        let pitch = b.binary_with(BinaryOp::Add, chunk, PADDING.into());
        let [teams_row, own_row] = [seat.team, seat.thread].map(|row| b.mul(row, pitch));
        // Threads of neighbouring teams write whole vectors, or they would meet in one bank.
        let group = if seat.members.is_across { walk.run.max(PADDING) } else { walk.run };
        let place = |nth: i32| {
            let before = b.binary_with(BinaryOp::Mul, seat.size, nth.into());
            let turn = b.add(before, seat.member);
            b.binary_with(BinaryOp::Mul, turn, group.into())
        };
        let places: Vec<_> = (0..walk.length() / group).map(place).collect();
        let slots: Vec<_> = places.iter().map(|&place| b.add(teams_row, place)).collect();
        let round = |b: &mut Builder, base: Value| {
            let runs =
                places.iter().flat_map(|&place| (0..group).step_by(walk.run as usize).map(move |at| (place, at)));
            let start = |(place, at): (Value, i32)| {
                let first = b.add(base, place);
                b.binary_with(BinaryOp::Add, first, at.into())
            };
            let firsts: Vec<_> = runs.map(start).collect();
            let end = self.end(b, walk);
            self.round(b, lane, walk, &firsts, Some(end))
        };
        let load = |b: &mut Builder, base: Value| {
            let lanes = round(b, base);
            walk.load(b, space, lanes.iter().map(|it| &it.point))
        };

        let range = [b.i32(0), total, chunk];
        let start = [first.to_vec(), load(b, range[0])].concat();
        let mut last = repeat(b, range, &start, |b, base, carried| {
            let ((state, loaded), mut lanes) = (carried.split_at(first.len()), round(b, base));
            walk.provide(b, &mut lanes, loaded);
            for (lanes, &slot) in lanes.chunks_mut(group as usize).zip(&slots) {
                let visit =
                    |b: &mut Builder, lane: &mut Lane, state: &[Value]| _ = chain.visit(b, space, body, lane, state);
                let inputs: Vec<_> =
                    lanes.iter_mut().map(|it| recurrence.compute_inputs(b, space, chain, it, visit)).collect();
                for (at, &channel) in channels.inputs.iter().enumerate() {
                    store_adjacent(b, channel, slot, &inputs.iter().map(|it| it[at]).collect::<Vec<_>>());
                }
            }
            (!recurrence.has_late_effects).then(|| walk.finish(b, space, &lanes));
            let (next, left) = (b.add(base, chunk), b.sub(total, base));
            let (ahead, count) = (load(b, next), b.min(left, chunk));
            b.effect(Op::Barrier, &[]);
            let state = when(b, has_row, state, |b| {
                apply_row(b, space, (shared, recurrence), channels, [own_row, count], state)
            });
            b.effect(Op::Barrier, &[]);
            if recurrence.has_late_effects {
                for (lanes, &slot) in lanes.chunks_mut(group as usize).zip(&slots) {
                    let states = load_each(b, &channels.variables, slot, group);
                    lanes
                        .iter_mut()
                        .zip(states)
                        .for_each(|(lane, state)| _ = chain.visit(b, space, body, lane, &state));
                }
                walk.finish(b, space, &lanes);
            }
            [state, ahead].concat()
        });
        last.truncate(first.len());
        last
    }
}

/// For each of `count` adjacent iterations, its element of every array.
fn load_each(b: &mut Builder, arrays: &[Value], slot: Value, count: i32) -> Vec<Vec<Value>> {
    let loaded: Vec<_> = arrays.iter().map(|&array| load_adjacent(b, array, slot, count)).collect();
    (0..count as usize).map(|nth| loaded.iter().map(|it| it[nth]).collect()).collect()
}

/// Applies `count` iterations, whose inputs start at `row`.
fn apply_row(
    b: &mut Builder,
    space: &Space,
    (SharedLoop { chain, .. }, recurrence): (&SharedLoop, &Recurrence),
    channels: &Channels,
    [row, count]: [Value; 2],
    state: &[Value],
) -> Vec<Value> {
    let apply = |b: &mut Builder, slot: Value, inputs: &[Vec<Value>], state: &[Value]| {
        let mut states = vec![state.to_vec()];
        inputs.iter().for_each(|it| states.push(recurrence.apply(b, space, chain, it, &states[states.len() - 1])));
        let last = states.pop().expect("there is a first state");
        for (at, &channel) in channels.variables.iter().enumerate() {
            store_adjacent(b, channel, slot, &states.iter().map(|it| it[at]).collect::<Vec<_>>());
        }
        last
    };
    let words: u32 = channels.inputs.iter().map(|&it| b.func.elem(it).bytes() / 4).sum();
    let together =
        if recurrence.cycles(space) > 32.0 { PADDING } else { (AHEAD / words.next_power_of_two() as i32).max(PADDING) };
    let whole = b.binary_with(BinaryOp::And, count, (-together).into());
    let [rest, end] = [whole, count].map(|it| b.add(row, it));
    // Each turn loads for the next, or the recurrence would wait for shared memory.
    let start = [state.to_vec(), load_each(b, &channels.inputs, row, together).concat()].concat();
    let range = [row, rest, b.i32(together)];
    let reached = repeat(b, range, &start, |b, slot, carried| {
        let ((state, loaded), next) = (carried.split_at(state.len()), b.add(slot, range[2]));
        let (ahead, each) = (load_each(b, &channels.inputs, next, together), channels.inputs.len());
        let inputs: Vec<_> = (0..together as usize).map(|nth| loaded[nth * each..][..each].to_vec()).collect();
        [apply(b, slot, &inputs, state), ahead.concat()].concat()
    });
    let range = [rest, end, b.i32(1)];
    repeat(b, range, &reached[..state.len()], |b, slot, state| {
        let inputs = load_each(b, &channels.inputs, slot, 1);
        apply(b, slot, &inputs, state)
    })
}
