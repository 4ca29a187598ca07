//! The sets of threads that run some code together, and how they meet and exchange values.
//!
//! A barrier for a whole grid would wait forever for a block that the device has no room to start. So the blocks first find
//! out which of them are running, and the others leave at once (Sorensen et al., *Portable inter-workgroup barrier
//! synchronisation for GPUs*). Those that stay take the shares of all, so a regrouped sum does not depend on who stayed.

use cortado_ir::{AtomicOp, Block, Builder, Op, Type, Value};

use super::quit;
use crate::kernel::collective::distances;
use crate::kernel::script::{Expr, Script, Variable, Variables, WARP, values};
use crate::kernel::whole::Noted;
use crate::kernel::{ORDINAL_LIMIT, State};

pub const THREADS: i32 = 512;
const WARPS: i32 = THREADS / WARP;
/// One for each multiprocessor of a large card.
pub const MAX_BLOCKS: i32 = 132;
/// The teams that lie side by side in a block. Their doubles fill two sectors of a cache line.
pub const TEAM_COLUMNS: i32 = 8;
/// The most values that a group exchanges at a time.
pub const MAX_WORDS: usize = 8;

/// The words of the array in which blocks meet. There are two counters and two sets of slots, which barriers use in turn.
const JOINED: i32 = 0;
const STAYING: i32 = 1;
const ARRIVED: i32 = 4;
const SLOTS: i32 = 8;
const SLOT_WORDS: i32 = MAX_WORDS as i32 * MAX_BLOCKS;

/// How often the first block looks for the others, which takes some tens of microseconds.
const PATIENCE: i32 = 128;
/// Added to the count of joined blocks to turn away any more, and to a barrier's count to say that a thread has faulted.
const CLOSED: i64 = 1 << 48;

/// The threads of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crew {
    Thread,
    Block,
    Grid,
}

impl Crew {
    pub(super) fn group(self) -> Group {
        [Group::Thread, Group::Block, Group::Grid][self as usize]
    }

    pub fn threads(self) -> i32 {
        if self == Crew::Thread { 1 } else { THREADS }
    }

    pub fn shared_bytes(self) -> i32 {
        8 * (self.threads() * MAX_WORDS as i32 + 4)
    }

    pub fn meeting_words(self) -> i32 {
        SLOTS + 2 * SLOT_WORDS
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Group {
    Thread,
    Block,
    Grid,
    Warp,
    /// One of [`TEAM_COLUMNS`] teams, which pass the block's barriers together.
    Column,
}

impl Group {
    pub fn is_team(self) -> bool {
        matches!(self, Group::Warp | Group::Column)
    }

    /// The distance between the threads of neighbouring members.
    pub fn stride(self) -> i32 {
        if self == Group::Column { TEAM_COLUMNS } else { 1 }
    }

    /// Its members within one block.
    pub fn size(self) -> i32 {
        if self == Group::Warp { WARP } else { THREADS / self.stride() }
    }

    pub fn member(self, s: &Script) -> Expr<'_> {
        if self == Group::Warp { s.lane() } else { s.thread() / self.stride() }
    }
}

/// What every thread has. All but the first few are variables.
pub(super) struct Kit {
    pub crew: Crew,
    pub finish: Block,
    meeting: Value,
    /// Shared memory, with [`MAX_WORDS`] words for each thread.
    pub slots: Value,
    /// Shared memory: whether a thread of the block has faulted, and three words that its first thread passes on.
    notices: Value,
    /// Its block's number among those that have stayed, and how many have.
    place: [Value; 2],
    /// The grid's barriers so far.
    passed: Value,
    pub alive: Value,
    /// A fault's ordinal is the first plus the others, whose sum is kept from reaching the next iteration's first.
    pub rank: [Value; 3],
    pub rank_limit: Value,
    pub noted: Noted,
}

pub(super) fn variable(s: &Script, storage: Value) -> Variable<'_> {
    s.wrap(storage).as_variable()
}

impl Kit {
    pub fn new(s: &Script, crew: Crew, meeting: Value, finish: Block) -> Kit {
        let (slots, notices) = (s.shared(Type::I64, crew.threads() * MAX_WORDS as i32), s.shared(Type::I64, 4));
        let [passed, alive] = [0, 1].map(|it| s.var(s.int(it)).storage());
        let (rank, rank_limit) =
            ([0; 3].map(|it| s.var(s.long(it)).storage()), s.var(s.long(ORDINAL_LIMIT - 1)).storage());
        let (noted, mut place) = (Noted::new(s), [s.int(0), s.int(1)]);
        if crew != Crew::Thread {
            s.when(s.thread().is(0), || {
                notices.set(0, 0);
                (crew == Crew::Grid)
                    .then(|| (1..).zip(join(s, s.wrap(meeting))).for_each(|(at, it)| notices.set(at, it)));
            });
            s.barrier();
        }
        if crew == Crew::Grid {
            s.when(notices.at(1).gt(MAX_BLOCKS), || quit(s, finish));
            place = [1, 2].map(|at| notices.at(at).to(Type::I32));
        }
        let (slots, notices, place) = (slots.value(), notices.value(), place.map(Expr::value));
        Kit { crew, finish, meeting, slots, notices, place, passed, alive, rank, rank_limit, noted }
    }

    pub fn is_in_first_block<'s>(&self, s: &'s Script) -> Expr<'s> {
        s.wrap(self.place[0]).is(0)
    }

    pub fn is_first<'s>(&self, s: &'s Script, group: Group) -> Expr<'s> {
        match group {
            Group::Thread => s.bool(true),
            Group::Grid => self.is_in_first_block(s) & s.thread().is(0),
            _ => group.member(s).is(0),
        }
    }

    pub fn is_alive<'s>(&self, s: &'s Script, group: Group) -> Expr<'s> {
        if group.is_team() { variable(s, self.alive).get().is_not(0) } else { s.bool(true) }
    }

    pub fn barrier(&self, s: &Script, group: Group) {
        match group {
            Group::Thread => {}
            Group::Warp => _ = s.op(Op::WarpBarrier, Type::Void, &[]),
            Group::Block | Group::Column => s.barrier(),
            Group::Grid => self.grid_barrier(s, false),
        }
    }

    /// A barrier, at which all the threads end if it `is_watched` and one of them has faulted.
    pub fn checkpoint(&self, s: &Script, group: Group, is_watched: bool) {
        if group == Group::Grid {
            self.grid_barrier(s, is_watched);
        } else {
            self.barrier(s, group);
        }
        if is_watched {
            let has_failed = s.wrap(self.notices).at(if group == Group::Grid { 3 } else { 0 }).is_not(0);
            s.barrier();
            s.when(has_failed, || quit(s, self.finish));
        }
    }

    fn grid_barrier(&self, s: &Script, is_watched: bool) {
        let (meeting, notices, passed) = (s.wrap(self.meeting), s.wrap(self.notices), variable(s, self.passed));
        s.barrier();
        s.when(s.thread().is(0), || {
            let (counter, rounds) = ((passed.get() & 1) + ARRIVED, (passed.get() >> 1) + 1);
            let (all, failure) =
                (rounds * s.wrap(self.place[1]), if is_watched { notices.at(0) * s.long(CLOSED) } else { s.long(0) });
            s.fence();
            meeting.update(AtomicOp::Add, counter, failure + 1);
            let seen = s.var(s.long(0));
            let is_short = || {
                seen.set(meeting.poll(counter));
                (seen.get().to(Type::I32) - all).lt(0)
            };
            s.repeat_while(is_short, || {});
            s.fence();
            is_watched.then(|| notices.set(3, seen.get() / s.long(CLOSED)));
        });
        passed.set(passed.get() + 1);
        s.barrier();
    }

    /// Where the slots start that the grid may write before its next barrier, and read after it.
    fn next_slots<'s>(&self, s: &'s Script) -> Expr<'s> {
        (variable(s, self.passed).get() & 1) * SLOT_WORDS + SLOTS
    }

    /// Notes a fault of this thread, at the rank that it has reached.
    pub fn fail(&self, s: &Script, fields: &[Value]) {
        let [outer, position, inner] = self.rank.map(|it| variable(s, it).get());
        self.noted.note(outer + (position + inner).min(variable(s, self.rank_limit).get()), fields);
        s.wrap(self.notices).set(0, 1);
    }

    /// For a check that all the threads of a group have failed.
    pub fn fail_together(&self, s: &Script, group: Group, fields: &[Value]) {
        s.when(self.is_first(s, group), || self.fail(s, fields));
        if group.is_team() { variable(s, self.alive).set(0) } else { quit(s, self.finish) }
    }

    /// Gives every thread the values of the group's first, at a [`Kit::checkpoint`].
    pub fn broadcast<'s>(&self, s: &'s Script, group: Group, own: &[Expr<'s>], is_watched: bool) -> Vec<Expr<'s>> {
        let (slots, first, pitch) = match group {
            Group::Grid => (s.wrap(self.meeting), self.next_slots(s), 1),
            _ => (s.wrap(self.slots), s.thread() - group.member(s) * group.stride(), THREADS),
        };
        s.when(self.is_first(s, group), || {
            (0..).zip(own).for_each(|(at, it)| slots.set(first + at * pitch, it.to_word()))
        });
        self.checkpoint(s, group, is_watched);
        let all = (0..).zip(own).map(|(at, it)| slots.at(first + at * pitch).word_as(it.ty())).collect();
        (group != Group::Grid && !own.is_empty()).then(|| self.barrier(s, group));
        all
    }

    /// Has `run` take each share of a loop that falls to this block, given its number and how many there are. Gives every
    /// thread the combination of the states that it returns, and passes a [`Kit::checkpoint`] unless there is no need.
    pub fn share<'s>(
        &self,
        s: &'s Script,
        (group, is_watched): (Group, bool),
        state: &State,
        run: impl FnOnce([Expr<'s>; 2]) -> Vec<Expr<'s>>,
    ) -> Vec<Expr<'s>> {
        let (neutral, meeting) = (s.wrap_all(&s.build(|b| state.neutral(b))), s.wrap(self.meeting));
        let must_meet = is_watched || !neutral.is_empty();
        if group != Group::Grid {
            let all = self.reduce(s, group, state, run([s.int(0), s.int(1)]));
            must_meet.then(|| self.checkpoint(s, group, is_watched));
            return all;
        }
        let first = self.next_slots(s);
        s.range(s.wrap(self.place[0]), s.blocks(), s.wrap(self.place[1]), |share| {
            let own = self.reduce(s, Group::Block, state, run([share, s.blocks()]));
            s.when(s.thread().is(0), || {
                (0..).zip(&own).for_each(|(at, it)| meeting.set(first + share + at * MAX_BLOCKS, it.to_word()))
            });
        });
        must_meet.then(|| self.checkpoint(s, group, is_watched));
        let load = || {
            (0..)
                .zip(&neutral)
                .map(|(at, it)| meeting.at(first + s.thread() + at * MAX_BLOCKS).word_as(it.ty()))
                .collect()
        };
        self.reduce(s, Group::Block, state, s.if_so(s.thread().lt(s.blocks()), &neutral, load))
    }

    fn reduce<'s>(&self, s: &'s Script, group: Group, state: &State, own: Vec<Expr<'s>>) -> Vec<Expr<'s>> {
        let combine =
            |x: &[Expr], y: &[Expr]| s.wrap_all(&s.build(|b: &mut Builder| state.combine(b, &values(x), &values(y))));
        let (stride, slots) = (group.stride(), s.wrap(self.slots));
        let in_warp = |own: Vec<Expr<'s>>| {
            let further = |own: Vec<Expr<'s>>, distance| {
                combine(&own, &own.iter().map(|it| it.of_higher_lane(distance)).collect::<Vec<_>>())
            };
            distances().filter(|&it| it >= stride).fold(own, further)
        };
        let mut all = in_warp(own);
        if group != Group::Warp && !all.is_empty() {
            let slot = s.warp() * stride + s.lane();
            s.when(s.lane().lt(stride), || {
                (0..).zip(&all).for_each(|(at, it)| slots.set(slot + at * THREADS, it.to_word()))
            });
            s.barrier();
            let neutral = s.wrap_all(&s.build(|b| state.neutral(b)));
            let load = |first: i32| {
                let slot = s.lane() + first;
                let each = (0..).zip(&neutral).map(|(at, it)| {
                    slot.lt(WARPS * stride).select(slots.at(slot + at * THREADS).word_as(it.ty()), *it)
                });
                each.collect::<Vec<_>>()
            };
            let loaded = (0..WARPS * stride).step_by(WARP as usize).map(load).reduce(|x, y| combine(&x, &y));
            all = in_warp(loaded.expect("a block has warps"));
            s.barrier();
        }
        all.into_iter().map(|it| it.of_lane(s.lane() & (stride - 1))).collect()
    }
}

/// For a block's first thread: the block's number among those that stay, or a larger one, and how many stay.
fn join<'s>(s: &'s Script, meeting: Expr<'s>) -> [Expr<'s>; 2] {
    let (number, found) = (meeting.fetch_add(JOINED, 1), Variables::new(&[s.long(0)]));
    s.when(number.is(0), || {
        let tries = s.var(s.int(0));
        let waits = || meeting.poll(JOINED).lt(s.blocks().to(Type::I64)) & tries.get().lt(PATIENCE);
        s.repeat_while(waits, || tries.set(tries.get() + 1));
        meeting.update(AtomicOp::Add, STAYING, meeting.fetch_add(JOINED, s.long(CLOSED)));
    });
    let is_open = || {
        found.set(&[meeting.poll(STAYING)]);
        found.get()[0].is(0) & number.lt(s.long(CLOSED))
    };
    s.repeat_while(is_open, || {});
    [number, found.get()[0]]
}
