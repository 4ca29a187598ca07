//! An inner loop that reads one operand along x and another along y, as a matrix product does.
//!
//! A block copies a few iterations' worth of each operand to shared memory while it works on the copy before. Each
//! thread keeps a square of points in registers, so that one load serves a whole side of the square.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, Value};

use super::body::Body;
use super::lanes::{Coordinate, Lane, Point, subscript};
use super::pieces::{bytes, join, load_adjacent, shared_array, split};
use super::space::Layout;
use super::{Space, THREADS, Tiling};
use crate::analysis::{Access, Var};
use crate::edit::repeat;

/// Threads stand in a square of this side.
const SIDE: i32 = 16;
/// A thread's points come in runs of this many, which one vector load from shared memory serves.
const RUN: i32 = 4;
/// The iterations of the inner loop that are staged at a time.
const DEPTH: i32 = 8;
const MAX_OPERANDS: usize = 4;
/// With fewer large tiles than this, a device is better filled by small ones.
const MIN_LARGE_TILES: i64 = 100;

struct Operand {
    load: Access,
    /// 0 if it changes along x, 1 if along y.
    axis: usize,
}

pub fn tile(space: &mut Space) -> Option<Vec<Tiling>> {
    let body = space.body.clone();
    let ([inner], [x, y, ..]) = (&body.loops[..], &space.axes[..]) else { return None };
    let (axes, func) = ([*x, *y], &space.nest.func);
    let along = |access: &Access| axes.map(|id| access.index.vars().contains(&Var::Counter(id)));
    let operand = |load: Access| {
        let axis = [[true, false], [false, true]].iter().position(|&only| only == along(&load))?;
        load.index.vars().contains(&Var::Counter(inner.id)).then_some(Operand { load, axis })
    };
    let operands: Vec<_> = space.movable_loads(inner.id).into_iter().filter_map(operand).collect();
    let mut inside = space.accesses.iter().filter(|it| space.nest.shape.loops.contains(inner.id, it.block));
    let has_reuse = (0..2).all(|axis| operands.iter().any(|it| it.axis == axis))
        && inside.all(|it| !it.writes() && along(it) != [true; 2]);
    let state_bytes: i32 = space.nest.carried_variables(inner.id).iter().map(|&it| bytes(func, it).max(4)).sum();
    let operand_bytes: i32 = operands.iter().map(|it| bytes(func, it.load.inst)).sum();
    let (inner_size, size) = (space.size(inner), space.size(&body));
    if !has_reuse
        || operands.len() > MAX_OPERANDS
        || !inner.loops.is_empty()
        || state_bytes > 16
        || inner_size > 32
        || size > 200
    {
        return None;
    }

    let is_long = space.are_long(&[axes[0], axes[1], inner.id]);
    let runs: &[i32] = if state_bytes <= 4 && operand_bytes <= 8 && size <= 64 { &[2, 1] } else { &[1] };
    let build = |&runs: &i32| {
        let tile = SIDE * RUN * runs;
        let (shared_bytes, kind) =
            (2 * DEPTH * (tile + RUN) * operand_bytes, if runs == 2 { "tiled128" } else { "tiled64" });
        let layout = Layout { tile: vec![tile; 2], resident: 2, shared_bytes, kind };
        let mut tiling = space.kernel(&layout, is_long, |space, b, thread, origin| {
            Tile { space, inner, operands: &operands, runs, thread, origin }.run(b);
        });
        let mut b = space.nest.host();
        let least = b.i64(if runs == 2 { MIN_LARGE_TILES } else { 0 });
        let fills = b.compare(Cond::Le, least, tiling.blocks);
        tiling.guard = b.and(tiling.guard, fills);
        tiling
    };
    Some(runs.iter().map(build).collect())
}

struct Tile<'a> {
    space: &'a Space,
    inner: &'a Body,
    operands: &'a [Operand],
    /// How many runs of points a thread has along each axis.
    runs: i32,
    thread: Value,
    origin: &'a [Value],
}

/// One element of an operand that this thread copies to shared memory at each stage.
struct Share {
    operand: usize,
    point: Point,
    /// Which of the stage's iterations it belongs to.
    depth: Value,
    slot: Value,
}

impl Tile<'_> {
    fn size(&self) -> i32 {
        SIDE * RUN * self.runs
    }

    /// Padded so that threads which copy along the inner loop write to different banks.
    fn pitch(&self) -> i32 {
        self.size() + RUN
    }

    /// Where in the tile a thread's first point is.
    fn corner(&self, b: &mut Builder, thread: Value) -> [Value; 2] {
        let (row, column) = split(b, thread, SIDE);
        [column, row].map(|at| b.binary_with(BinaryOp::Mul, at, RUN.into()))
    }

    /// A thread's points row by row, each with whether it exists.
    fn points(&self, b: &mut Builder, thread: Value) -> Vec<(Point, Value)> {
        let (corner, reach) = (self.corner(b, thread), self.runs * RUN);
        let point = |at: i32| {
            let along =
                |axis: usize, at: i32| Coordinate { base: corner[axis], offset: at / RUN * SIDE * RUN + at % RUN };
            let offsets = [along(0, at % reach), along(1, at / reach)].map(|it| it.build(b));
            self.space.clamped_point(b, self.origin, &offsets)
        };
        (0..reach * reach).map(point).collect()
    }

    fn run(&self, b: &mut Builder) {
        let mut lanes: Vec<_> = self.points(b, self.thread).into_iter().map(|it| self.space.lane(b, it, [])).collect();
        self.space.run_body(b, &mut lanes, &self.space.body, |b, lanes, _| {
            let corner = self.corner(b, self.thread);
            self.contract(b, lanes, corner);
            // The assembler cannot see through a shuffle. Otherwise it would keep the address of every element that
            // is loaded before the loop and stored after it, and spill the sums to make room.
            let own_lane = b.binary_with(BinaryOp::And, self.thread, 31);
            let thread = b.op(Op::Shuffle, Type::I32, &[self.thread, own_lane]);
            for (lane, (point, exists)) in lanes.iter_mut().zip(self.points(b, thread)) {
                lane.point.extend(point);
                lane.enabled = exists;
            }
        });
    }

    fn contract(&self, b: &mut Builder, lanes: &mut [Lane], corner: [Value; 2]) {
        let (space, buffer_length, mut offset) = (self.space, DEPTH * self.pitch(), 0);
        let stage_for =
            |it: &Operand| shared_array(b, &mut offset, space.nest.func.ty(it.load.inst), 2 * buffer_length);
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

        let whole = b.binary_with(BinaryOp::And, count, (-DEPTH).into());
        let (range, state) =
            ([zero, whole, b.i32(DEPTH)], [vec![zero], space.states(b, lanes, self.inner.id, false)].concat());
        let state = repeat(b, range, &state, |b, counter, state| {
            let ahead = b.binary_with(BinaryOp::Add, counter, DEPTH.into());
            let (fetched, buffer) = (self.fetch(b, &shares, ahead), state[0]);
            let state = (0..DEPTH).fold(state[1..].to_vec(), |state, depth| {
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
            let width = if runs_inward { DEPTH } else { self.size() };
            let (high, low) = split(b, self.thread, width);
            for round in 0..self.size() * DEPTH / THREADS {
                let high = b.binary_with(BinaryOp::Add, high, (round * THREADS / width).into());
                let (place, depth) = if runs_inward { (high, low) } else { (low, high) };
                let mut offsets = [b.i32(0); 2];
                offsets[*axis] = place;
                let (point, slot) =
                    (self.space.clamped_point(b, self.origin, &offsets).0, join(b, depth, self.pitch(), place));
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
            point.insert(self.inner.id, self.space.clamp(b, self.inner.id, counter).0);
            let index = subscript(b, &load.index, &point);
            b.op(Op::LoadConstant, self.space.nest.func.ty(load.inst), &[load.array, index])
        };
        shares.iter().map(fetch).collect()
    }

    /// Gives each lane its operands for one iteration, from the row of each stage that starts at `row`.
    fn provide(&self, b: &mut Builder, lanes: &mut [Lane], stages: &[Value], corner: [Value; 2], row: Coordinate) {
        for (Operand { load, axis }, &stage) in self.operands.iter().zip(stages) {
            let base = b.add(row.base, corner[*axis]);
            let load_run = |run: i32| {
                let index = Coordinate { base, offset: row.offset + run * SIDE * RUN }.build(b);
                load_adjacent(b, stage, index, RUN)
            };
            let values: Vec<_> = (0..self.runs).flat_map(load_run).collect();
            for (at, lane) in lanes.iter_mut().enumerate() {
                lane.copier.provided.insert(load.inst, values[[at % values.len(), at / values.len()][*axis]]);
            }
        }
    }
}
