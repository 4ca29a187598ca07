//! An inner loop that walks a row. With a thread to a row no two threads would read neighbouring elements, so a team of
//! lanes takes each row instead.
//!
//! The members load and compute different iterations at once. Only the operations that depend on a carried variable
//! run in Java's order: each member applies its own, and hands the variables to the next.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Value};

use super::body::Body;
use super::lanes::{Coordinate, Lane, subscript};
use super::{Block, Space};
use crate::analysis::Access;
use crate::edit::{Copier, only_if, repeat, when};
use crate::kernel::pieces::{bytes, join, load_adjacent};

const RUN: i32 = Walk::RUN;

/// How a team runs one of the inner loops.
#[derive(Clone)]
pub struct Walk {
    /// The operations that depend on a carried variable, in order.
    pub relay: Vec<Value>,
    /// The accesses that move a run at a time. Every row of theirs starts on a whole run.
    pub streams: Vec<Access>,
    /// How many runs a member has in flight.
    pub runs: i32,
}

impl Walk {
    /// The adjacent iterations that one member takes.
    pub const RUN: i32 = 4;
}

pub struct Team<'a> {
    space: &'a Space,
    size: i32,
    member: Value,
    /// The first member's lane in the warp.
    leader: Value,
    exists: Value,
}

impl<'a> Team<'a> {
    /// Every member runs the code between the loops, but only the first stores there.
    pub fn gather(b: &mut Builder, block: &Block<'a>, lane: &mut Lane) -> Team<'a> {
        let size = block.tiling.team;
        let [member, leader] =
            [size - 1, 32 - size].map(|mask| b.binary_with(BinaryOp::And, block.thread, mask.into()));
        let (exists, is_first) = (lane.enabled, b.compare_with(Cond::Eq, member, 0));
        lane.enabled = b.and(exists, is_first);
        Team { space: block.space, size, member, leader, exists }
    }

    pub fn share(&self, b: &mut Builder, lanes: &mut [Lane], body: &Body, walk: &Walk) {
        let (space, segments) = (self.space, &self.space.body.segments);
        let last = &segments[segments.len() - 1].blocks;
        let needs_barriers = space.accesses.iter().any(|it| space.is_written(it.array) && !it.is_in(last));
        needs_barriers.then(|| b.effect(Op::Barrier, &[]));
        self.walk(b, lanes, body, walk);
        needs_barriers.then(|| b.effect(Op::Barrier, &[]));
    }

    fn walk(&self, b: &mut Builder, lanes: &mut [Lane], body: &Body, walk: &Walk) {
        let (space, id) = (self.space, body.id);
        let (chunks, chunk) = (walk.runs, self.size * RUN);
        let (count, state, row) = (space.count(id), space.states(b, lanes, id, false), lanes[0].clone());
        let whole = b.binary_with(BinaryOp::And, count, (-chunks * chunk).into());
        let step = chunks * chunk;
        let runs_at = |b: &mut Builder, counter: Value| -> Vec<_> {
            let base = join(b, self.member, RUN, counter);
            (0..chunks).map(|nth| self.start_run(&row, body, Coordinate { base, offset: nth * chunk })).collect()
        };
        let fetch = |b: &mut Builder, counter: Value| -> Vec<_> {
            let runs = runs_at(b, counter);
            runs.iter().flat_map(|run| load_run(b, run, walk)).collect()
        };
        // Each round loads for the next. Within one round the assembler would put loads off to save registers.
        let (has_rounds, last) =
            (b.compare_with(Cond::Ne, whole, 0), b.binary_with(BinaryOp::Add, whole, (-step).into()));
        let state = when(b, has_rounds, &state, |b| {
            let range = [b.i32(0), whole, b.i32(step)];
            let first = [state.clone(), fetch(b, range[0])].concat();
            let mut reached = repeat(b, range, &first, |b, counter, carried| {
                let ((state, loaded), ahead) = (carried.split_at(state.len()), b.add(counter, range[2]));
                let (mut loaded, ahead) = (loaded.iter().copied(), b.min(ahead, last));
                let fetched = fetch(b, ahead);
                let state = runs_at(b, counter).into_iter().fold(state.to_vec(), |state, mut run| {
                    provide(&mut run, walk, &mut loaded);
                    self.compute(b, &mut run, body, &state);
                    self.store_run(b, &run, walk);
                    self.relay(b, &run, (body, walk), &[], state)
                });
                [state, fetched].concat()
            });
            reached.truncate(state.len());
            reached
        });
        let range = [whole, count, b.i32(chunk)];
        let state = repeat(b, range, &state, |b, counter, state| {
            let (base, mut run, mut valid) = (join(b, self.member, RUN, counter), Vec::new(), Vec::new());
            for offset in 0..RUN {
                let (counter, mut lane) = (Coordinate { base, offset }.build(b), row.clone());
                let (counter, is_valid) = space.clamp(b, id, counter);
                lane.point.insert(id, counter);
                run.push(Lane { enabled: b.and(self.exists, is_valid), ..lane });
                valid.push(is_valid);
            }
            self.compute(b, &mut run, body, state);
            self.relay(b, &run, (body, walk), &valid, state.to_vec())
        });
        space.leave(b, lanes, id, &state);
    }

    /// A lane for each iteration of a run.
    fn start_run(&self, row: &Lane, body: &Body, first: Coordinate) -> Vec<Lane> {
        let mut run = vec![Lane { enabled: self.exists, ..row.clone() }; RUN as usize];
        for (offset, lane) in (first.offset..).zip(&mut run) {
            lane.point.insert(body.id, Coordinate { offset, ..first });
        }
        run
    }

    /// Runs the iterations from any state: what depends on it is not used, and is done again by the relay.
    fn compute(&self, b: &mut Builder, run: &mut [Lane], body: &Body, state: &[Value]) {
        for lane in run {
            self.space.enter(b, lane, body.id, state);
            self.space.run_segment(b, lane, &body.segments[0]);
        }
    }

    fn store_run(&self, b: &mut Builder, run: &[Lane], walk: &Walk) {
        for (stream, stored) in walk.streams.iter().filter_map(|it| Some((it, it.stored?))) {
            let values: Vec<_> =
                run.iter().map(|lane| lane.copier.value(b.func, &self.space.nest.func, stored)).collect();
            let (index, lanes) = (subscript(b, &stream.index, &run[0].point), 16 / bytes(b.func, values[0]));
            only_if(b, self.exists, |b| {
                for (offset, part) in (0..).step_by(lanes as usize).zip(values.chunks(lanes as usize)) {
                    let index = Coordinate { base: index, offset }.build(b);
                    b.effect(Op::StoreVector, &[&[stream.array, index], part].concat());
                }
            });
        }
    }

    /// Every member applies its run to the state, one after another, and only the result of the member in question goes
    /// on. An iteration counts if it has no entry in `valid`, or a true one.
    fn relay(
        &self,
        b: &mut Builder,
        run: &[Lane],
        (body, walk): (&Body, &Walk),
        valid: &[Value],
        mut state: Vec<Value>,
    ) -> Vec<Value> {
        let (nest, id) = (&self.space.nest, body.id);
        let mut copiers: Vec<Copier> = run.iter().map(|lane| lane.copier.clone()).collect();
        let variables = nest.carried_variables(id);
        let nexts: Vec<_> =
            nest.shape.carried(&nest.func, id).into_iter().filter(|it| variables.contains(&it[0])).collect();
        for turn in 0..self.size {
            for (at, copier) in copiers.iter_mut().enumerate() {
                copier.values.extend(variables.iter().copied().zip(state.iter().copied()));
                walk.relay.iter().for_each(|&inst| copier.copy_instruction(b, &nest.func, inst));
                for (value, [.., next]) in state.iter_mut().zip(&nexts) {
                    let next = copier.value(b.func, &nest.func, *next);
                    *value = valid.get(at).map_or(next, |&counts| b.select(counts, next, *value));
                }
            }
            let owner = b.binary_with(BinaryOp::Add, self.leader, turn.into());
            state.iter_mut().for_each(|value| *value = b.op(Op::Shuffle, b.func.ty(*value), &[*value, owner]));
        }
        state
    }
}

/// The elements that a run reads, one stream after another.
fn load_run(b: &mut Builder, run: &[Lane], walk: &Walk) -> Vec<Value> {
    let load = |stream: &Access| {
        let index = subscript(b, &stream.index, &run[0].point);
        load_adjacent(b, stream.array, index, RUN)
    };
    walk.streams.iter().filter(|stream| !stream.writes()).flat_map(load).collect()
}

/// Takes the streams out of a run's iterations: its loads come from `loaded`, and its stores are made afterwards.
fn provide(run: &mut [Lane], walk: &Walk, loaded: &mut impl Iterator<Item = Value>) {
    for stream in &walk.streams {
        for lane in &mut *run {
            let value = if stream.writes() { Some(stream.inst) } else { loaded.next() };
            lane.copier.provided.extend(value.map(|value| (stream.inst, value)));
        }
    }
}
