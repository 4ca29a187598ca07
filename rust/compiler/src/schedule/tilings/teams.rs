//! Kernels that give each point a team of threads, and perhaps many blocks, for its inner loops.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Cond, DEFAULT_SHARED_BYTES, Value};
use cortado_plan::cost::Demand;

use super::shareable::Shareable;
use super::walks::Sharers;
use super::{FULL_CARD, MULTIPROCESSORS, Planner, clamp};
use crate::analysis::Access;
use crate::kernel::tiled::{
    Blueprint, Combining, Held, Jam, Members, Partials, Seating, SharedLoop, Space, THREADS, Team, Walk, ceil_log2,
};
use crate::loops::LoopId;
use crate::schedule::demand::LOAD_CYCLES;

/// For a row that would not stay in the caches with more blocks at work, and for a block that does all the work.
const WIDE_THREADS: i32 = 1024;
/// The threads of a block that keeps its rows in registers, and the most registers that each gives to them.
const HOLDING: [[i32; 2]; 2] = [[THREADS, 32], [2 * THREADS, 64]];
const TREE_CYCLES: f64 = 300.0;
const TREE_INSTRUCTIONS: f64 = 30.0;
/// A shorter loop has no use for a whole block, and a longer one is better shared by many.
const SHORT_LOOP: i64 = 64;
const LONG_LOOP: i64 = 2048;
const MAX_SIZE: usize = 4096;
/// The points of a jammed team, the iterations of its round, and the instructions of the longest that it takes on.
const JAMMED_POINTS: i32 = 4;
const JAMMED_ROUND: i32 = 4;
const MAX_JAMMED: usize = 64;

/// One kind of team.
#[derive(Clone, Copy)]
struct Kind {
    threads: i32,
    is_across: bool,
    has_vectors: bool,
    /// Its one chain has a [`SharedLoop::outer`].
    has_outer: bool,
    jam: Option<Jam>,
}

impl Planner<'_> {
    pub(super) fn add_teams(&mut self) {
        let (body, axes) = (self.space.body.clone(), self.space.axes.clone());
        let mut guards = vec![self.space.extent(&axes).1];
        let shareable = self.shareable_in(&body, &mut guards);
        if shareable.is_empty() || self.space.size(&body) > MAX_SIZE {
            return;
        }
        let (guard, space) = (self.space.nest.host().all(guards), &self.space);
        let inside = || shareable.iter().flat_map(|it| space.accesses_in(it.chain.loops[0]));
        let is_alone = space.has_one_point();
        let moves = |it: &Access| it.index.vars().contains(&space.nest.identity(axes[0]));
        let is_broadcast = shareable.iter().all(|it| space.is_broadcast(it.chain.loops[0]));
        let is_across = !is_alone && (is_broadcast || inside().any(|it| !it.jumps_along(axes[0]) && moves(it)));
        let may_need_more = is_alone || shareable.len() > 1;
        let wide = may_need_more.then_some(WIDE_THREADS);
        HOLDING.into_iter().filter(|_| !is_alone).for_each(|shape| _ = self.add_holding(&shareable, guard, shape));
        let rows = Kind { threads: THREADS, is_across: false, has_vectors: false, has_outer: false, jam: None };
        let folds = |it: &Shareable| matches!(&it.combining, Combining::Tree(totals) if totals.only_folds());
        let can_nest = is_alone && matches!(&shareable[..], [only] if only.chain.loops.len() > 1 && folds(only));
        let jam = self.axis_to_jam(&shareable).map(|id| (id, JAMMED_POINTS));
        let kinds = [
            Some(rows),
            wide.map(|threads| Kind { threads, ..rows }),
            can_nest.then_some(Kind { has_outer: true, ..rows }),
        ];
        for kind in kinds.into_iter().flatten() {
            self.add_team(&shareable, guard, Kind { has_vectors: true, ..kind });
            self.add_team(&shareable, guard, kind);
        }
        if is_across {
            if is_broadcast && shareable.iter().all(|it| matches!(it.combining, Combining::Tree(_))) {
                self.add_team(&shareable, guard, Kind { is_across, has_vectors: true, ..rows });
            }
            // A warp has so many points that it would seldom lie wholly outside a triangle, and be let off.
            if jam.is_some() && self.space.domain.is_empty() {
                self.add_team(&shareable, guard, Kind { is_across, jam, ..rows });
            }
            self.add_team(&shareable, guard, Kind { is_across, ..rows });
        }
        for has_vectors in [true, false].into_iter().filter(|_| jam.is_some()) {
            self.add_team(&shareable, guard, Kind { has_vectors, jam, ..rows });
        }
    }

    /// An axis whose points all make one of the loads of a light reduction, and the largest such load.
    fn axis_to_jam(&self, shareable: &[Shareable]) -> Option<LoopId> {
        let (space, [Shareable { chain, .. }]) = (&self.space, shareable) else { return None };
        let body = space.body_of(chain.innermost());
        let is_light = body.loops.is_empty() && space.size(body) <= MAX_JAMMED && space.irregular_loops().is_empty();
        if !is_light || space.suspect.is_some() || space.accesses_in(chain.loops[0]).any(Access::writes) {
            return None;
        }
        let mut loads = space.movable_loads(body.id);
        loads.retain(|it| !it.layout(&chain.loops).is_empty());
        loads.sort_by_key(|it| std::cmp::Reverse(it.index.vars().len()));
        let axes = space.axes.iter().copied().filter(|&id| space.nest.constant_trip(id) != Some(1));
        loads.iter().find_map(|load| axes.clone().find(|&id| load.layout(&[id]).is_empty()))
    }

    fn seating(&mut self, loops: &[SharedLoop], is_across: bool, jam: Option<Jam>) -> Seating {
        let space = &mut *self.space;
        let streams = loops.iter().flat_map(|shared| {
            let inside = space.accesses_in(shared.chain.loops[0]);
            inside.filter(|it| space.is_affine(it) && !it.layout(&shared.walk.loops[..1]).is_empty())
        });
        let streams: Vec<_> = streams.cloned().collect();
        Seating::new(space, &streams, is_across, jam)
    }

    fn add_team(
        &mut self,
        shareable: &[Shareable],
        mut guard: Value,
        Kind { threads, is_across, has_vectors, has_outer, jam }: Kind,
    ) {
        let mut loops = Vec::new();
        for Shareable { chain, combining, lengths, limits } in shareable.iter().cloned() {
            let lengths = lengths.map(|it| if jam.is_some() { it.min(JAMMED_ROUND) } else { it });
            let mut walk = Walk::new(self.space, chain.in_order(), chain.innermost(), lengths[0]);
            if matches!(combining, Combining::Tree(_)) {
                walk = walk.reordered(self.space, chain.loops[0]);
            }
            let mut outer = None;
            if has_outer {
                outer = walk.loops.pop();
                walk = walk.reordered(self.space, chain.loops[0]);
            }
            let limits = if walk.loops.len() == 1 && jam.is_none() { limits } else { Vec::new() };
            let ((mut walk, can_load), space) = (walk.speculating(self.space, chain.innermost()), &mut *self.space);
            let conditions = [guard, can_load, walk.extent(space).1];
            guard = space.nest.host().all(conditions.into_iter().chain(limits.iter().map(|it| it.is_steady)));
            if let Some((wider, is_aligned)) = has_vectors.then(|| walk.with_vectors(space, lengths[1])).flatten() {
                (walk, guard) = (wider, space.nest.host().and(guard, is_aligned));
            }
            loops.push(SharedLoop { chain, walk, combining, outer: outer.map(|id| (id, space.count(id))), limits });
        }
        let counts: Vec<_> = loops.iter().map(|it| it.walk.extent(self.space).0).collect();
        let seating = self.seating(&loops, is_across, jam);
        let log = self.team_size(&loops, &counts, seating.teams, threads, is_across);
        let members = Members { threads, log, is_across };
        let (team, space) = (Team { members, seating, loops, holds_rows: false, partials: None }, &self.space);
        let is_new = !has_vectors || team.loops.iter().any(|it| it.walk.run > 1);
        if !is_new || !can_be_watched(space, &team.loops) || team.shared_bytes(space) > DEFAULT_SHARED_BYTES as i32 {
            return;
        }
        let name = [
            if is_across { "across" } else { "rows" },
            if threads > THREADS { "_wide" } else { "" },
            if has_vectors { "_vector" } else { "" },
            if has_outer { "_nested" } else { "" },
            if jam.is_some() { "_jammed" } else { "" },
        ]
        .concat();
        if threads == THREADS {
            self.add_split(format!("{name}_split"), team.clone(), &counts, guard);
        }
        // One point with one loop is better shared by many blocks, or by a wide one.
        if jam.is_some() || (threads == THREADS && self.space.has_one_point() && team.loops.len() == 1) {
            return;
        }
        let (one, mut team) = (self.space.nest.host().i64(1), team);
        team.members.log = self.for_few_points(&team, &counts);
        let (blueprint, demand) = self.team_launch(&name, &team, &counts, one);
        let is_ordered = team.loops.iter().any(|it| matches!(it.combining, Combining::InOrder(_)));
        let description = match is_ordered {
            true => "a team of threads computes the terms of each inner loop, and one applies them in order",
            false => "a team of threads shares each inner loop",
        };
        self.add_single(blueprint, description, team.shared_loops(), guard, demand);
    }

    /// Host code: the logarithm of a team's members where no other block shares its point. Points that are too few for
    /// the card get more threads, which leaves each fewer loads to wait for in turn.
    fn for_few_points(&mut self, team: &Team, counts: &[Value]) -> Value {
        let (Members { threads, log, is_across }, mut b) = (team.members, self.space.nest.host());
        // Neighbouring threads still cover a sector.
        let (whole, blocks) =
            (threads.ilog2() as i32 - if is_across { 3 } else { 0 }, team.members.blocks(&mut b, team.seating.teams));
        let (longest, whole) =
            (counts.iter().copied().reduce(|x, y| b.max(x, y)).expect("there is a loop"), b.i32(whole));
        let widest = Members { log: whole, ..team.members }.blocks(&mut b, team.seating.teams);
        let limits = [(blocks, MULTIPROCESSORS), (widest, 4 * MULTIPROCESSORS), (longest, LONG_LOOP + 1)]
            .map(|(it, most)| b.compare_with(Cond::Lt, it, most));
        let (is_short, larger) = (b.compare_with(Cond::Lt, longest, SHORT_LOOP), b.max(log, whole));
        let is_long = b.not(is_short);
        let applies = b.all(limits.into_iter().chain([is_long]));
        b.select(applies, larger, log)
    }

    /// A team that is just large enough to keep its rows in registers.
    fn add_holding(&mut self, shareable: &[Shareable], guard: Value, [threads, registers]: [i32; 2]) -> Option<()> {
        let (space, mut conditions) = (&mut *self.space, vec![guard]);
        let mut loops = Vec::new();
        for Shareable { chain, combining, .. } in shareable.iter().cloned() {
            let is_direct = space.body.loops.iter().any(|it| chain.loops == [it.id]);
            let walk = Walk::new(space, chain.in_order(), chain.innermost(), 1);
            loops.push((is_direct && matches!(combining, Combining::Tree(_))).then_some(SharedLoop {
                chain,
                walk,
                combining,
                outer: None,
                limits: Vec::new(),
            })?);
        }
        // A row that replaces another, as its exponentials do, is counted with it but takes over its registers.
        let words = Held::new(space, &loops).words()?.next_power_of_two().max(2) as i32;
        let (length, count) = (registers / words, space.extent(&loops[0].chain.loops).0);
        let vectors: Vec<_> = loops
            .iter()
            .filter(|_| length >= 4)
            .map(|it| it.walk.with_vectors(space, length))
            .collect::<Option<_>>()?;
        let run = vectors.iter().map(|it| it.0.run).min()?;
        for (shared, (walk, is_aligned)) in loops.iter_mut().zip(vectors) {
            let own = space.extent(&walk.loops).0;
            conditions.extend([is_aligned, space.nest.host().compare(Cond::Eq, own, count)]);
            shared.walk = walk;
            (shared.walk.run, shared.walk.runs) = (run, length / run);
        }
        if !can_be_watched(space, &loops) || space.size(&space.body) * length as usize > MAX_SIZE {
            return None;
        }
        let (mut b, whole) = (space.nest.host(), threads.ilog2() as i32);
        let needed = ceil_log2(&mut b, count);
        let (needed, most) = (b.binary_with(BinaryOp::Sub, needed, length.ilog2().into()), b.i32(whole));
        // The larger block is only for rows that the smaller cannot hold.
        let least = b.i32(if threads > THREADS { whole - 1 } else { 1 });
        conditions.extend([[least, needed], [needed, most]].map(|[x, y]| b.compare(Cond::Le, x, y)));
        let members = Members { threads, log: clamp(&mut b, needed, 0, most), is_across: false };
        let (guard, one) = (b.all(conditions), b.i64(1));
        let seating = self.seating(&loops, false, None);
        let (team, name) = (
            Team { members, seating, loops, holds_rows: true, partials: None },
            format!("rows_held{}", threads * length),
        );
        let (blueprint, demand) = self.team_launch(&name, &team, &vec![count; team.loops.len()], one);
        let description = "a team of threads shares each inner loop, and keeps the row in registers";
        let fits = blueprint.shared_bytes <= DEFAULT_SHARED_BYTES as i32;
        fits.then(|| self.add_single(blueprint, description, team.shared_loops(), guard, demand))
    }

    /// Host code: the base-2 logarithm of a team's members.
    fn team_size(
        &mut self,
        loops: &[SharedLoop],
        counts: &[Value],
        teams: Value,
        threads: i32,
        is_across: bool,
    ) -> Value {
        let whole = threads.ilog2() as i32;
        let slowest = loops.iter().filter_map(|it| match &it.combining {
            Combining::InOrder(recurrence) => Some(recurrence.cycles(self.space)),
            Combining::Tree(_) => None,
        });
        let (slowest, length) = (slowest.reduce(f64::max), loops.iter().map(|it| it.walk.length()).max().unwrap_or(1));
        let (run, mut b) = (loops.iter().map(|it| it.walk.run).max().unwrap_or(1), self.space.nest.host());
        let longest = counts.iter().copied().reduce(|x, y| b.max(x, y)).expect("there is a loop");
        let [points, longest] = [teams, longest].map(|it| ceil_log2(&mut b, it));
        let [rounds, runs] = [length, run].map(|each| b.binary_with(BinaryOp::Sub, longest, each.ilog2().into()));
        let mut left_by_points = |log: i32, most: i32| {
            let (all, taken) = (b.i32(log), b.binary_with(BinaryOp::Min, points, most.into()));
            b.sub(all, taken)
        };
        // Neighbouring threads must cover a cache line, or at least a sector.
        let neighbours = match (is_across, slowest) {
            (false, _) => 0,
            (true, Some(_)) => 3,
            (true, None) => 5,
        };
        let (filling, most) = (left_by_points(FULL_CARD, 32), left_by_points(whole, neighbours));
        let (wanted, least) = match slowest {
            // A multiprocessor needs about 64 quick recurrences under way to keep up with memory, and more slow ones.
            // Rows that are gone over again must be fewer, to stay in the caches.
            Some(cycles) => {
                let filling = b.binary_with(BinaryOp::Sub, filling, 1);
                let least = match (cycles > 16.0, loops.len()) {
                    (true, _) => 2,
                    (false, 1) => 4,
                    (false, _) => 5,
                };
                let enough = b.binary_with(BinaryOp::Max, filling, least);
                (b.min(enough, rounds), 2)
            }
            None if is_across => (b.min(filling, rounds), 0),
            None => {
                let (fewer, sector) = (
                    b.binary_with(BinaryOp::Sub, rounds, 1),
                    b.binary_with(BinaryOp::Min, runs, if run > 1 { 1 } else { 3 }),
                );
                let filling = b.min(filling, rounds);
                let wanted = b.max(fewer, filling);
                (b.max(wanted, sector), 0)
            }
        };
        if threads > THREADS { b.i32(whole) } else { clamp(&mut b, wanted, least, most) }
    }

    /// `counts` are those of its loops, and `splits` is an `I64`.
    pub(super) fn team_launch(
        &mut self,
        name: &str,
        team: &Team,
        counts: &[Value],
        splits: Value,
    ) -> (Blueprint, Demand) {
        let Members { threads, log, is_across } = team.members;
        let repeats: Vec<_> = team.loops[0].outer.iter().map(|it| self.space.extent(&[it.0]).0).collect();
        let mut b = self.space.nest.host();
        let blocks = team.members.blocks(&mut b, team.seating.teams);
        let rounds = |(shared, &count): (&SharedLoop, &Value)| {
            let (last, shift) = (
                b.binary_with(BinaryOp::Add, count, -1),
                b.binary_with(BinaryOp::Add, log, shared.walk.length().ilog2().into()),
            );
            let before = b.binary(BinaryOp::Shr, last, shift);
            let mut rounds = b.binary_with(BinaryOp::Add, before, 1);
            if let Some(&times) = repeats.first() {
                rounds = b.mul(rounds, times);
            }
            let last = b.binary_with(BinaryOp::Add, rounds, -1);
            let before = b.binary(BinaryOp::Div, last, splits);
            b.binary_with(BinaryOp::Add, before, 1)
        };
        let (rounds, blocks): (Vec<_>, _) =
            (team.loops.iter().zip(counts).map(rounds).collect(), b.mul(blocks, splits));
        let walks: Vec<_> = team
            .loops
            .iter()
            .zip(rounds)
            .map(|(it, rounds)| {
                (&it.walk, &it.chain.loops[..], self.count(rounds).scaled(if it.limits.is_empty() { 1.0 } else { 0.6 }))
            })
            .collect();
        let mut demand = self.walking(&walks, Sharers { is_across, jam: team.seating.jam });
        for ((shared, &count), (_, _, rounds)) in team.loops.iter().zip(counts).zip(&walks) {
            let repeats = self.repeats(self.space.nest.shape.preheader(shared.chain.loops[0]), &[]);
            let words = shared.chain.variables.len() as f64 * f64::from(team.seating.points());
            demand.instructions.add(TREE_INSTRUCTIONS * words, &repeats);
            demand.chain_cycles.add(TREE_CYCLES * words.min(1.0), &repeats);
            if let Combining::InOrder(recurrence) = &shared.combining {
                let moves = 2.0 * recurrence.channels(self.space, &shared.chain).len() as f64;
                let iterations = rounds.times(&repeats).scaled(shared.walk.length().into());
                demand.instructions.add(moves + 4.0, &iterations);
                demand.cache_cycles.add(moves, &iterations);
                demand.chain_cycles.add(recurrence.cycles(self.space), &self.count(count).times(&repeats));
                // The next round's loads are in flight meanwhile.
                demand.chain_cycles.add(TREE_CYCLES - LOAD_CYCLES, &rounds.times(&repeats));
            }
        }
        let (shared_bytes, resident) = (team.shared_bytes(self.space), (WIDE_THREADS / threads) as u32);
        let is_light = self.space.size(&self.space.body) <= 256;
        let resident = if is_light { resident } else { resident.min(2) };
        let demand = Demand {
            threads: self.count(blocks).scaled(threads.into()),
            block_threads: threads as u32,
            resident,
            shared_bytes: shared_bytes as u32,
            ..demand
        };
        let numbered: Vec<_> = team.loops.iter().map(|it| &it.walk.loops[..]).collect();
        let own = team.loops.iter().flat_map(|it| it.walk.values().chain(it.outer.map(|it| it.1)));
        let own = own.chain(team.seating.values()).chain([log]);
        let inputs = self.space.inputs(team.partials.iter().flat_map(Partials::values).chain(own), &numbered);
        (
            Blueprint {
                name: name.to_owned(),
                code: Arc::new(team.clone()),
                blocks,
                threads,
                resident,
                shared_bytes,
                inputs,
            },
            demand,
        )
    }
}

/// Whether every member would reach the barriers that some stores need.
fn can_be_watched(space: &Space, loops: &[SharedLoop]) -> bool {
    space.body.all().into_iter().flat_map(|body| body.segments.iter().map(move |it| (body.id, it))).all(
        |(id, segment)| {
            let mut stores = space.accesses.iter().filter(|it| it.writes() && it.is_in(&segment.blocks));
            !stores.clone().any(|it| Team::must_be_watched(space, loops, it))
                || stores.all(|it| space.nest.always_runs(id, it.block))
        },
    )
}
