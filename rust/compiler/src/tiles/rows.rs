//! A parallel loop whose inner loops each walk a row. With a thread to a row no two threads would read neighbouring
//! elements, so a team of lanes takes each row instead.
//!
//! The members load and compute different iterations at once. Only the operations that depend on a carried variable
//! run in Java's order: each member applies its own, and hands the variables to the next.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Value};
use rustc_hash::FxHashSet;

use super::body::Body;
use super::lanes::{Coordinate, Lane, subscript};
use super::pieces::{bytes, join, load_adjacent, split};
use super::space::Layout;
use super::{Space, THREADS, Tiling};
use crate::analysis::{Access, Poly, Sharing, Var};
use crate::edit::{Copier, instructions, only_if, repeat, when};

const TEAM: i32 = 8;
/// The adjacent iterations that one member takes.
const RUN: i32 = 4;
const CHUNK: i32 = TEAM * RUN;
/// A loop of up to this many instructions is bound by memory, and keeps several chunks in flight.
const LIGHT: usize = 24;
const MAX_SIZE: usize = 1024;

/// One of the inner loops.
struct Walk<'a> {
    body: &'a Body,
    /// The operations that depend on a carried variable, in order.
    relay: Vec<Value>,
    /// The accesses that can move a run at a time, where the rows are aligned.
    streams: Vec<Access>,
}

pub fn tile(space: &mut Space) -> Option<Vec<Tiling>> {
    let (body, accesses, [axis]) = (space.body.clone(), space.accesses.clone(), space.axes[..].try_into().ok()?);
    let inner = |access: &Access| space.nest.shape.loops.innermost(access.block).filter(|&id| id != axis);
    let along_rows =
        accesses.iter().filter(|it| it.jumps_along(axis) && inner(it).is_some_and(|id| it.is_adjacent_along(id)));
    let long_loops: Vec<_> = along_rows.filter_map(inner).collect();
    let along_columns =
        accesses.iter().filter(|it| it.is_adjacent_along(axis) && inner(it).is_some_and(|id| it.jumps_along(id)));
    // Every member runs the code between the loops, so none may read there what the first has just written.
    let is_racy = |blocks: &[_]| {
        let own = || accesses.iter().filter(|it| it.is_in(blocks));
        own().any(|load| !load.writes() && own().any(|it| it.writes() && it.array == load.array))
    };
    let has_races = body.segments[..body.loops.len()].iter().any(|segment| is_racy(&segment.blocks));
    if long_loops.len() <= along_columns.count() || has_races || space.size(&body) > MAX_SIZE {
        return None;
    }

    let walks: Vec<_> = body.loops.iter().map(|inner| Walk::new(space, inner)).collect::<Option<_>>()?;
    let mut guard = space.are_long(&long_loops);
    for walk in &walks {
        let inside: Vec<_> = accesses.iter().filter(|it| it.is_in(&walk.body.segments[0].blocks)).cloned().collect();
        for needed in space.nest.independence(&inside, walk.body.id, Sharing::None).ok()? {
            let mut b = space.nest.host();
            let holds = needed.any_of.into_iter().reduce(|any, it| b.or(any, it))?;
            guard = b.and(guard, holds);
        }
    }
    let mut b = space.nest.host();
    let alignments: Vec<_> = walks.iter().map(|walk| walk.is_aligned(&mut b)).collect();
    let aligned = b.all([guard].into_iter().chain(alignments));
    let resident = if space.size(&body) <= MAX_SIZE / 4 { 4 } else { 2 };
    let build = |(kind, guard, is_aligned): (&'static str, Value, bool)| {
        let layout = Layout { tile: vec![THREADS / TEAM], resident, shared_bytes: 0, kind };
        space.kernel(&layout, guard, |space, b, thread, origin| run(space, b, &walks, is_aligned, thread, origin))
    };
    Some([("rows_vector", aligned, true), ("rows", guard, false)].map(build).into())
}

fn run(space: &Space, b: &mut Builder, walks: &[Walk], is_aligned: bool, thread: Value, origin: &[Value]) {
    let (row, member) = split(b, thread, TEAM);
    let (point, exists) = space.clamped_point(b, origin, &[row]);
    let (is_first, leader) =
        (b.compare_with(Cond::Eq, member, 0), b.binary_with(BinaryOp::And, thread, (32 - TEAM).into()));
    let leads = b.and(exists, is_first);
    let (team, lane) = (Team { space, member, leader, exists }, space.lane(b, (point, leads), []));
    let last_segment = &space.body.segments[walks.len()].blocks;
    let needs_barriers = space.accesses.iter().any(|it| space.is_written(it.array) && !it.is_in(last_segment));
    space.run_body(b, &mut [lane], &space.body, |b, lanes, body| {
        let walk = walks.iter().find(|walk| walk.body.id == body.id).expect("each loop is a walk");
        needs_barriers.then(|| b.effect(Op::Barrier, &[]));
        team.walk(b, lanes, walk, is_aligned);
        needs_barriers.then(|| b.effect(Op::Barrier, &[]));
    });
}

impl<'a> Walk<'a> {
    fn new(space: &Space, body: &'a Body) -> Option<Walk<'a>> {
        let (nest, func) = (&space.nest, &space.nest.func);
        let blocks = &nest.shape.loops[body.id].blocks;
        let mut carried: FxHashSet<_> = nest.carried_variables(body.id).into_iter().collect();
        let mut relay = Vec::new();
        for (_, inst) in instructions(func, blocks) {
            if func[inst].args.iter().any(|arg| carried.contains(arg)) {
                carried.insert(inst);
                relay.push(inst);
            }
        }
        let latch = nest.shape.latch(body.id);
        let steers =
            blocks[1..].iter().any(|&block| block != latch && func[block].end.uses().any(|it| carried.contains(&it)));
        let is_plain = relay.iter().all(|&inst| func[inst].op.is_arithmetic())
            && nest.carried_variables(body.id).iter().all(|&it| func.ty(it).is_number());

        let inside = || space.accesses.iter().filter(|it| it.is_in(blocks));
        let is_stream = |access: &&Access| {
            let is_alone = |other: &Access| other.index == access.index && space.is_regular(other, body.id);
            let mut same_array = inside().filter(|it| it.array == access.array);
            let loads_first = same_array.clone().is_sorted_by_key(Access::writes)
                && same_array.clone().filter(|it| it.writes()).count() <= 1;
            space.is_regular(access, body.id)
                && access.index.coefficient(Var::Counter(body.id)).as_constant() == Some(1)
                && access.index.constant_term() % RUN == 0
                && (!space.is_written(access.array) || (loads_first && same_array.all(is_alone)))
        };
        (body.loops.is_empty() && body.segments[0].entry.args.is_empty() && is_plain && !steers).then(|| Walk {
            body,
            relay,
            streams: inside().filter(is_stream).cloned().collect(),
        })
    }

    /// The host condition that each stream starts on a whole run in every row.
    fn is_aligned(&self, b: &mut Builder) -> Value {
        let strides = |index: &Poly| {
            let others = index.vars().into_iter().filter(|&var| var != Var::Counter(self.body.id));
            others.map(|var| index.coefficient(var)).chain([index.base()]).collect::<Vec<_>>()
        };
        let bits = self.streams.iter().flat_map(|it| strides(&it.index)).fold(b.i32(0), |bits, stride| {
            let stride = stride.build(b);
            b.or(bits, stride)
        });
        let excess = b.binary_with(BinaryOp::And, bits, (RUN - 1).into());
        b.compare_with(Cond::Eq, excess, 0)
    }
}

struct Team<'a> {
    space: &'a Space,
    member: Value,
    /// The first member's lane in the warp.
    leader: Value,
    exists: Value,
}

impl Team<'_> {
    fn walk(&self, b: &mut Builder, lanes: &mut [Lane], walk: &Walk, is_aligned: bool) {
        let (space, id) = (self.space, walk.body.id);
        let chunks = if space.size(walk.body) <= LIGHT { 4 } else { 1 };
        let (count, state, row) = (space.count(id), space.states(b, lanes, id, false), lanes[0].clone());
        let whole = b.binary_with(BinaryOp::And, count, (-chunks * CHUNK).into());
        let step = chunks * CHUNK;
        let runs_at = |b: &mut Builder, counter: Value| -> Vec<_> {
            let base = join(b, self.member, RUN, counter);
            (0..chunks).map(|chunk| self.start_run(&row, walk, Coordinate { base, offset: chunk * CHUNK })).collect()
        };
        let fetch = |b: &mut Builder, counter: Value| -> Vec<_> {
            let runs = runs_at(b, counter);
            runs.iter().filter(|_| is_aligned).flat_map(|run| load_run(b, run, walk)).collect()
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
                    is_aligned.then(|| provide(&mut run, walk, &mut loaded));
                    self.compute(b, &mut run, walk, &state);
                    is_aligned.then(|| self.store_run(b, &run, walk));
                    self.relay(b, &run, walk, &[], state)
                });
                [state, fetched].concat()
            });
            reached.truncate(state.len());
            reached
        });
        let range = [whole, count, b.i32(CHUNK)];
        let state = repeat(b, range, &state, |b, counter, state| {
            let (base, mut run, mut valid) = (join(b, self.member, RUN, counter), Vec::new(), Vec::new());
            for offset in 0..RUN {
                let (counter, mut lane) = (Coordinate { base, offset }.build(b), row.clone());
                let (counter, is_valid) = space.clamp(b, id, counter);
                lane.point.insert(id, counter);
                run.push(Lane { enabled: b.and(self.exists, is_valid), ..lane });
                valid.push(is_valid);
            }
            self.compute(b, &mut run, walk, state);
            self.relay(b, &run, walk, &valid, state.to_vec())
        });
        space.leave(b, lanes, id, &state);
    }

    /// A lane for each iteration of a run.
    fn start_run(&self, row: &Lane, walk: &Walk, first: Coordinate) -> Vec<Lane> {
        let mut run = vec![Lane { enabled: self.exists, ..row.clone() }; RUN as usize];
        for (offset, lane) in (first.offset..).zip(&mut run) {
            lane.point.insert(walk.body.id, Coordinate { offset, ..first });
        }
        run
    }

    /// Runs the iterations from any state: what depends on it is not used, and is done again by the relay.
    fn compute(&self, b: &mut Builder, run: &mut [Lane], walk: &Walk, state: &[Value]) {
        for lane in run {
            self.space.enter(b, lane, walk.body.id, state);
            self.space.run_segment(b, lane, &walk.body.segments[0]);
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

    /// Every member applies its run to the state, but only the result of the one whose turn it is goes on. An
    /// iteration counts if it has no entry in `valid`, or a true one.
    fn relay(&self, b: &mut Builder, run: &[Lane], walk: &Walk, valid: &[Value], mut state: Vec<Value>) -> Vec<Value> {
        let (nest, id) = (&self.space.nest, walk.body.id);
        let mut copiers: Vec<Copier> = run.iter().map(|lane| lane.copier.clone()).collect();
        let variables = nest.carried_variables(id);
        let nexts: Vec<_> =
            nest.shape.carried(&nest.func, id).into_iter().filter(|it| variables.contains(&it[0])).collect();
        for turn in 0..TEAM {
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
