//! Many blocks to a point, where there are too few points to fill the card, and the kernel that combines their results.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Cond, Type, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::{Candidate, MULTIPROCESSORS, Planner, clamp};
use crate::edit::saturating_product;
use crate::kernel::tiled::{
    Blueprint, Combining, MAX_COUNT, Members, Merge, Partials, SharedLoop, THREADS, Team, Totals, ceil_log2,
};
use crate::schedule::demand::LOAD_CYCLES;

impl Planner<'_> {
    pub(super) fn add_split(&mut self, name: String, mut team: Team, counts: &[Value], guard: Value) {
        let [SharedLoop { chain, walk, combining: Combining::Tree(totals), outer, .. }] = &team.loops[..] else {
            return;
        };
        if !self.can_put_off_start() || chain.loops[0] != self.space.body.loops[0].id || chain.variables.is_empty() {
            return;
        }
        let rounds = if self.space.body_of(chain.innermost()).loops.is_empty() { 2 } else { 1 };
        let (points, mut b) = (self.space.extent(&self.space.axes.clone()).0, self.space.nest.host());
        let (blocks, wanted) = (team.members.blocks(&mut b, team.seating.teams), b.i64(16 * MULTIPROCESSORS));
        let (filling, shift) = (
            b.binary(BinaryOp::Div, wanted, blocks),
            b.binary_with(BinaryOp::Add, team.members.log, (rounds * walk.length()).ilog2().into()),
        );
        let most = b.binary(BinaryOp::Shr, counts[0], shift);
        let (mut splits, always) = (clamp(&mut b, filling, 1, most), b.bool(true));
        let turns = outer.map(|(id, count)| {
            let count = b.convert(Type::I64, count);
            let turns = b.min(count, filling);
            let left = b.binary(BinaryOp::Div, filling, turns);
            let each = b.min(left, splits);
            splits = b.mul(turns, each);
            (id, b.convert(Type::I32, turns))
        });
        let is_split = b.compare_with(Cond::Ne, splits, 1);
        let partials = saturating_product(&mut b, points, splits);
        let fit = b.compare_with(Cond::Le, partials, MAX_COUNT);
        let guard = b.all([guard, fit].into_iter().chain(team.seating.jam.is_none().then_some(is_split)));
        let (partials, merge, merging) = self.merge(totals, splits);
        (team.partials, team.loops[0].outer) = (Some(partials), turns);
        let (blueprint, demand) = self.team_launch(&name, &team, counts, splits);
        let (cost, shared) = (Cost::Sum(vec![self.cost(demand), merging]), team.shared_loops());
        let sharing = match team.seating.points() {
            1 => "each inner loop".to_owned(),
            points => format!("the inner loops of {points} iterations at once"),
        };
        let description = format!("many blocks share {sharing}, and a second kernel combines their results");
        self.found.push(Candidate {
            name,
            description,
            shared,
            guard,
            cost,
            variants: vec![(always, vec![blueprint, merge])],
        });
    }

    /// The arrays for the states of `splits` blocks to a point, an `I64`, and the launch that combines them.
    pub(super) fn merge(&mut self, totals: &Totals, splits: Value) -> (Partials, Blueprint, Cost) {
        let axes = self.space.axes.clone();
        let points = self.space.extent(&axes).0;
        let (partials, mut b) = (Partials::new(self.space, totals, points, splits), self.space.nest.host());
        let [points_log, splits_log] = [points, splits].map(|it| ceil_log2(&mut b, it));
        let (wanted, sector) = (
            b.binary_with(BinaryOp::Sub, splits_log, Merge::TOGETHER.ilog2().into()),
            b.binary_with(BinaryOp::Min, points_log, 3),
        );
        let whole = b.i32(THREADS.ilog2() as i32);
        let most = b.sub(whole, sector);
        let members = Members { threads: THREADS, log: clamp(&mut b, wanted, 0, most), is_across: true };
        let (blocks, each) = (members.blocks(&mut b, points), b.binary(BinaryOp::Shr, splits, members.log));
        let bytes: u32 = totals.types().into_iter().filter_map(Type::storage).map(|it| it.bytes()).sum();
        let moved = self.count(points).times(&self.count(splits)).scaled(bytes.into());
        let mut chain_cycles = Count::constant(2.0 * LOAD_CYCLES);
        chain_cycles.add(LOAD_CYCLES, &self.sizes.pieces(&self.space.nest.func, each, Merge::TOGETHER as u32));
        let demand = Demand { bytes: moved.scaled(2.0), chain_cycles, ..Demand::idle() };
        let inputs = self.space.inputs(partials.values().chain([members.log]), &[&axes]);
        let code = Arc::new(Merge { members, totals: totals.clone(), partials: partials.clone() });
        let blueprint = Blueprint {
            name: "merge".to_owned(),
            code,
            blocks,
            threads: THREADS,
            resident: 2,
            shared_bytes: bytes as i32 * THREADS,
            inputs,
        };
        (partials, blueprint, Cost::Sum(vec![demand.into(), Cost::Scratch(moved)]))
    }
}
