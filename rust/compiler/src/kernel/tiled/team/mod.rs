//! A team of threads to each point, whose members take different iterations of its inner loops: a segmented reduction.
//!
//! A team is from one thread to a whole block, and many blocks can share a point that has one loop. Every member runs
//! the code between the loops, but only the first stores there. A row that a team goes over several times stays in its
//! registers meanwhile, or in the caches if it is too long.

mod held;
mod in_order;

pub use held::Held;

use std::cell::RefCell;

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Op, Type, Value};

use super::body::{Body, Segment};
use super::lanes::Lane;
use super::limits::Limit;
use super::members::Seat;
use super::{Chain, Code, Members, Partials, Recurrence, Space, Totals, Walk};
use crate::analysis::Access;
use crate::edit::{only_if, repeat, when};
use crate::kernel::pieces::{select_each, shared_bytes};

/// A narrowed range starts at a multiple of this, so that a warp's accesses stay aligned.
const LINE_ELEMENTS: i64 = 32;
/// The instructions of the longest round that is written out twice.
const MAX_DOUBLED: usize = 512;

/// How the members' iterations come together.
#[derive(Clone)]
pub enum Combining {
    /// Each carries a state of its own, and a tree combines those.
    Tree(Totals),
    InOrder(Recurrence),
}

/// Loops whose iterations are independent but for the variables that they carry.
#[derive(Clone)]
pub struct SharedLoop {
    pub chain: Chain,
    pub walk: Walk,
    pub combining: Combining,
    /// If it is one loop: an iteration does nothing unless these hold.
    pub limits: Vec<Limit>,
}

#[derive(Clone)]
pub struct Team {
    pub members: Members,
    /// Every member runs every iteration of any other loop.
    pub loops: Vec<SharedLoop>,
    /// One round covers each loop, so that rows can be [`Held`].
    pub holds_rows: bool,
    /// If blocks share the points, this kernel runs only the one loop, and a [`super::Merge`] the rest.
    pub partials: Option<Partials>,
}

impl Team {
    pub fn shared_bytes(&self, space: &Space) -> i32 {
        let threads = self.members.threads;
        let of_loop = |it: &SharedLoop| match &it.combining {
            Combining::Tree(totals) => totals.types().into_iter().map(|ty| shared_bytes(ty, threads)).sum(),
            Combining::InOrder(recurrence) => in_order::bytes(space, it, recurrence, threads),
        };
        self.loops.iter().map(of_loop).max().unwrap_or(0)
    }

    /// Whether what the first member stores in a segment could change what another loads from the same array in a
    /// segment. Barriers then stand around the store.
    pub fn must_be_watched(space: &Space, loops: &[SharedLoop], store: &Access) -> bool {
        let is_run_by_all = |it: &Access| {
            !it.is_in(&space.body.last().blocks)
                && loops.iter().all(|shared| !space.nest.shape.loops.contains(shared.chain.loops[0], it.block))
        };
        let is_read = space.accesses.iter().any(|it| !it.writes() && it.array == store.array && is_run_by_all(it));
        store.writes() && is_run_by_all(store) && is_read
    }
}

impl Code for Team {
    fn build(&self, b: &mut Builder, space: &Space) {
        let (seat, block) = (self.members.seat(b), b.op(Op::BlockIndex(Axis::X), Type::I32, &[]));
        match &self.partials {
            Some(partials) => self.run_split(b, space, seat, block, partials),
            None => {
                let (mut lane, _) = seat.lane(b, space, block);
                let member = Member::new(self, space, seat, lane.enabled);
                let is_first = seat.is_first(b);
                lane.enabled = b.and(member.exists, is_first);
                member.run_point(b, lane);
            }
        }
    }
}

impl Team {
    fn run_split(&self, b: &mut Builder, space: &Space, seat: Seat, block: Value, partials: &Partials) {
        let [shared @ SharedLoop { combining: Combining::Tree(totals), .. }] = &self.loops[..] else {
            unreachable!("blocks share only a point with one reduction")
        };
        let points = space.total(b, &space.axes);
        let blocks = self.members.blocks(b, points);
        let [split, block] = [BinaryOp::DivUnsigned, BinaryOp::RemUnsigned].map(|op| b.binary(op, block, blocks));
        let (mut lane, _) = seat.lane(b, space, block);
        let member = Member::new(self, space, seat, std::mem::replace(&mut lane.enabled, b.bool(false)));
        space.run_segment(b, &mut lane, &space.body.segments[0]);
        let first = space.state(b, &lane, shared.chain.loops[0], false);
        let total = member.reduce(b, &lane, (shared, totals), &first, [split, partials.splits]);
        let is_first = seat.is_first(b);
        lane.enabled = b.and(member.exists, is_first);
        partials.store(b, space, &lane, split, &total);
    }
}

/// The kernel being generated, as one thread sees it.
struct Member<'a> {
    team: &'a Team,
    space: &'a Space,
    seat: Seat,
    /// Whether its team has a point.
    exists: Value,
    held: Option<RefCell<Held<'a>>>,
}

impl<'a> Member<'a> {
    fn new(team: &'a Team, space: &'a Space, seat: Seat, exists: Value) -> Member<'a> {
        Member { team, space, seat, exists, held: team.holds_rows.then(|| Held::new(space, &team.loops).into()) }
    }

    fn run_point(&self, b: &mut Builder, mut lane: Lane) {
        let body = &self.space.body;
        for (segment, inner) in body.segments.iter().zip(&body.loops) {
            self.run_segment(b, &mut lane, segment);
            self.run_loop(b, &mut lane, inner);
        }
        let is_first = std::mem::replace(&mut lane.enabled, b.bool(true));
        only_if(b, is_first, |b| self.space.run_segment(b, &mut lane, body.last()));
    }

    fn run_segment(&self, b: &mut Builder, lane: &mut Lane, segment: &Segment) {
        let mut own = self.space.accesses.iter().filter(|it| it.is_in(&segment.blocks));
        lane.is_watched = own.any(|it| Team::must_be_watched(self.space, &self.team.loops, it));
        self.space.run_segment(b, lane, segment);
        lane.is_watched = false;
    }

    fn run_loop(&self, b: &mut Builder, lane: &mut Lane, body: &Body) {
        let (space, id) = (self.space, body.id);
        let first = space.state(b, lane, id, false);
        let last = match self.team.loops.iter().find(|it| it.chain.loops[0] == id) {
            Some(shared) => self.share(b, lane, shared, &first),
            None => {
                let range = [b.i32(0), space.count(id), b.i32(1)];
                repeat(b, range, &first, |b, counter, state| {
                    lane.point.insert(id, counter.into());
                    space.enter(b, lane, id, state);
                    for (at, segment) in body.segments.iter().enumerate() {
                        self.run_segment(b, lane, segment);
                        body.loops.get(at).into_iter().for_each(|inner| self.run_loop(b, lane, inner));
                    }
                    space.state(b, lane, id, true)
                })
            }
        };
        space.leave(b, std::slice::from_mut(lane), id, &last);
    }

    fn share(&self, b: &mut Builder, lane: &Lane, shared: &SharedLoop, first: &[Value]) -> Vec<Value> {
        let space = self.space;
        let is_ordered =
            space.accesses.iter().any(|it| space.is_written(it.array) && !it.is_in(&space.body.last().blocks));
        is_ordered.then(|| b.effect(Op::Barrier, &[]));
        let last = match &shared.combining {
            Combining::Tree(totals) => {
                let whole = [b.i32(0), b.i32(1)];
                let total = self.reduce(b, lane, (shared, totals), first, whole);
                totals.finish(b, first, &total)
            }
            Combining::InOrder(recurrence) => self.run_in_order(b, lane, (shared, recurrence), first),
        };
        is_ordered.then(|| b.effect(Op::Barrier, &[]));
        last
    }

    /// The combined state of the rounds that fall to one of `splits` teams.
    fn reduce(
        &self,
        b: &mut Builder,
        lane: &Lane,
        (SharedLoop { chain, walk, limits, .. }, totals): (&SharedLoop, &Totals),
        first: &[Value],
        [split, splits]: [Value; 2],
    ) -> Vec<Value> {
        let (space, seat, body) = (self.space, self.seat, self.space.body_of(chain.loops[0]));
        let [mut pitch, round] =
            [walk.run, walk.length()].map(|each| b.binary_with(BinaryOp::Mul, seat.size, each.into()));
        let mut adjacent = walk.run;
        // Where all the teams load the same, a member's runs can follow each other and share their address.
        if seat.members.is_across && space.is_broadcast(chain.loops[0]) {
            (pitch, adjacent) = (b.i32(walk.run), walk.length());
        }
        let (own, skipped) = (b.binary_with(BinaryOp::Mul, seat.member, adjacent.into()), b.mul(split, round));
        let mut bounds = [b.i32(0), self.end(b, walk)];
        if !limits.is_empty() {
            let (wide, corners) = (bounds.map(|it| b.convert(Type::I64, it)), [(); 2].map(|()| lane.point.clone()));
            bounds = Limit::narrow(b, limits, (walk.loops[0], corners), wide, LINE_ELEMENTS);
        }
        let (own, end, step) = (b.add(own, skipped), bounds[1], b.mul(splits, round));
        let (begin, start) = (b.add(bounds[0], own), totals.start(b, first));
        let run_round = |b: &mut Builder, counter: Value, end: Option<Value>, state: &[Value]| {
            let start = |nth: i32| {
                let distance = b.binary_with(BinaryOp::Mul, pitch, nth.into());
                b.add(counter, distance)
            };
            let firsts: Vec<_> = (0..walk.runs).map(start).collect();
            let mut lanes = self.round(b, lane, walk, &firsts, end);
            let mut loaded = walk.load(b, space, lanes.iter().map(|it| &it.point));
            self.held.iter().for_each(|held| held.borrow_mut().reuse(walk, &mut loaded));
            walk.provide(b, &mut lanes, &loaded);
            let state = lanes.chunks_mut(walk.run as usize).fold(state.to_vec(), |before, run| {
                let after = run.iter_mut().fold(before.clone(), |state, lane| {
                    let next = chain.visit(b, space, body, lane, &totals.variables(&state));
                    totals.advance(b, space, chain, lane, [&state, &next])
                });
                select_each(b, run[0].enabled, &after, &before)
            });
            let rest = self.held.as_ref().map(|held| held.borrow_mut().absorb(b, walk, &lanes));
            rest.as_ref().unwrap_or(walk).finish(b, space, &lanes);
            state
        };
        let state = if self.held.is_some() {
            run_round(b, begin, Some(end), &start)
        } else if walk.runs == 1 || space.size(body) * walk.length() as usize > MAX_DOUBLED {
            repeat(b, [begin, end, step], &start, |b, counter, state| run_round(b, counter, Some(end), state))
        } else {
            // Only the last round needs to see which of its runs exist.
            let reach = b.binary_with(BinaryOp::Mul, pitch, (walk.runs - 1).into());
            let (range, start) = ([begin, b.sub(end, reach), step], [start, vec![begin]].concat());
            let mut state = repeat(b, range, &start, |b, counter, state| {
                [run_round(b, counter, None, &state[..state.len() - 1]), vec![b.add(counter, step)]].concat()
            });
            let rest = state.pop().expect("the counter is carried");
            let has_rest = b.compare(Cond::Lt, rest, end);
            when(b, has_rest, &state, |b| run_round(b, rest, Some(end), &state))
        };
        if state.is_empty() { state } else { seat.reduce(b, totals, state) }
    }

    /// The number past its team's last iteration.
    fn end(&self, b: &mut Builder, walk: &Walk) -> Value {
        let (total, zero) = (walk.total(b, self.space), b.i32(0));
        b.select(self.exists, total, zero)
    }

    /// A lane for each iteration of the runs that start at these numbers.
    fn round(&self, b: &mut Builder, lane: &Lane, walk: &Walk, firsts: &[Value], end: Option<Value>) -> Vec<Lane> {
        let points = walk.points(b, self.space, &lane.point, firsts, end);
        points.into_iter().map(|(point, enabled)| Lane { point, enabled, ..lane.clone() }).collect()
    }
}
