//! A team of threads to each point, whose members take different iterations of its inner loops: a segmented reduction.
//!
//! A team is from one thread to a whole block, and many blocks can share a point that has one loop. Every member runs
//! the code between the loops, but only the first stores there. A row that a team goes over several times stays in its
//! registers meanwhile, or in the caches if it is too long.

mod held;
mod in_order;
mod rounds;
mod seating;

pub use held::Held;
pub use seating::{Jam, Seating};

use std::cell::RefCell;

use cortado_ir::{Axis, BinaryOp, Builder, Op, Type, Value};

use super::body::{Body, Segment};
use super::lanes::Lane;
use super::limits::Limit;
use super::members::Seat;
use super::{Chain, Code, Members, Partials, Recurrence, Seats, Space, Totals, Walk};
use crate::analysis::Access;
use crate::edit::{only_if, repeat};
use crate::kernel::pieces::shared_bytes;
use crate::loops::LoopId;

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
    /// One of the chain's loops that the walk leaves out, so that together they may have any number of iterations; and an `I32`
    /// host value, how many blocks take turns with it.
    pub outer: Option<(LoopId, Value)>,
    /// If the walk has one loop: an iteration does nothing unless these hold.
    pub limits: Vec<Limit>,
}

#[derive(Clone)]
pub struct Team {
    pub members: Members,
    /// Only a kernel that leaves partials can be jammed.
    pub seating: Seating,
    /// Every member runs every iteration of any other loop.
    pub loops: Vec<SharedLoop>,
    /// One round covers each loop, so that rows can be [`Held`].
    pub holds_rows: bool,
    /// If blocks share the points, this kernel runs only the one loop, and a [`super::Merge`] the rest.
    pub partials: Option<Partials>,
}

impl Team {
    pub fn shared_loops(&self) -> Vec<LoopId> {
        self.loops.iter().flat_map(|it| it.chain.loops.clone()).collect()
    }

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
                let mut lane = self.seating.lanes(b, space, seat, block).remove(0);
                let member = Member::new(self, space, seat, lane.enabled);
                let is_first = seat.is_first(b);
                lane.enabled = b.and(member.exists, is_first);
                member.run_point(b, lane);
            }
        }
    }

    fn seats(&self, space: &Space) -> Option<Seats<'_>> {
        let is_quick = self.loops.iter().all(|it| matches!(it.combining, Combining::Tree(_)))
            && space.body.all().len() == 1 + self.loops.len();
        self.partials.is_none().then_some(Seats { seating: &self.seating, members: self.members, is_quick })
    }
}

impl Team {
    fn run_split(&self, b: &mut Builder, space: &Space, seat: Seat, block: Value, partials: &Partials) {
        let [shared @ SharedLoop { combining: Combining::Tree(totals), .. }] = &self.loops[..] else {
            unreachable!("blocks share only a point with one reduction")
        };
        let teams = self.seating.total(b);
        let blocks = self.members.blocks(b, teams);
        let [split, block] = [BinaryOp::DivUnsigned, BinaryOp::RemUnsigned].map(|op| b.binary(op, block, blocks));
        let mut lanes = self.seating.lanes(b, space, seat, block);
        let exist: Vec<_> = lanes.iter_mut().map(|it| std::mem::replace(&mut it.enabled, b.bool(false))).collect();
        let member = Member::new(self, space, seat, exist.iter().fold(b.bool(false), |any, &it| b.or(any, it)));
        lanes.iter_mut().for_each(|lane| space.run_segment(b, lane, &space.body.segments[0]));
        let firsts: Vec<_> = lanes.iter().map(|lane| space.state(b, lane, shared.chain.loops[0], false)).collect();
        let states = member.reduce(b, &lanes, (shared, totals), &firsts, [split, partials.splits]);
        let is_first = seat.is_first(b);
        for ((mut lane, exists), state) in lanes.into_iter().zip(exist).zip(states) {
            lane.enabled = b.and(exists, is_first);
            partials.store(b, space, &lane, split, &state);
        }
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
                let total = self.reduce(b, std::slice::from_ref(lane), (shared, totals), &[first.to_vec()], whole);
                totals.finish(b, first, &total[0])
            }
            Combining::InOrder(recurrence) => self.run_in_order(b, lane, (shared, recurrence), first),
        };
        is_ordered.then(|| b.effect(Op::Barrier, &[]));
        last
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
