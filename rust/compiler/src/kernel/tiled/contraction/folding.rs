//! What a block leaves of a tile where other blocks share its points: partial results, for a second kernel to combine.

use cortado_ir::{Builder, Value};

use super::tiles::{Block, Engine};
use crate::kernel::pieces::{divide_up, join, select_each, split};
use crate::kernel::tiled::lanes::Lane;
use crate::kernel::tiled::{Members, Partials, Totals};

impl Block<'_> {
    /// Runs a lane from the start of its point to the end of its iteration of the loops around the chain, with no
    /// effect. `sum` gives the chain's last values from its first. Gives the state that this iteration alone leaves.
    pub(super) fn run_around(
        &self,
        b: &mut Builder,
        lane: &Lane,
        mut sum: impl FnMut(&mut Builder, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let (space, of, mut lane) = (self.space, &self.tiles.of, Lane { enabled: b.bool(false), ..lane.clone() });
        space.run_segment(b, &mut lane, &space.body.segments[0]);
        let first = space.state(b, &lane, space.body.loops[0].id, false);
        let Some((chain, totals)) = &of.around else { return sum(b, first) };
        let (start, body) = (totals.start(b, &first), &space.body.loops[0]);
        let next = chain.visit_with(b, (space, body), &mut lane, &totals.variables(&start), |b, lanes, inner| {
            let first = space.states(b, lanes, inner.id, false);
            let last = sum(b, first);
            space.leave(b, lanes, inner.id, &last);
        });
        totals.advance(b, space, chain, &lane, [&start, &next])
    }

    /// The state that a lane contributes, given what the block has made of the chain's variables.
    pub(super) fn contribution(&self, b: &mut Builder, lane: &Lane, last: &[Value]) -> Vec<Value> {
        match (&self.tiles.of.around, &self.tiles.of.totals) {
            // Its kernel has one variable, and only that one's array.
            _ if matches!(self.tiles.engine, Engine::Narrow(_)) => last.to_vec(),
            (None, Some(totals)) => totals.state(b, last),
            (_, None) => self.run_around(b, lane, |_, _| last.to_vec()),
            (_, Some(totals)) => self.run_around(b, lane, |b, first| {
                let total = totals.state(b, last);
                totals.finish(b, &first, &total)
            }),
        }
    }

    /// Leaves a lane's contribution, or adds it to what its thread has `gathered`.
    pub(super) fn contribute(
        &self,
        b: &mut Builder,
        (partials, totals): (&Partials, &Totals),
        lane: &Lane,
        [own, gathered]: [&[Value]; 2],
    ) -> Vec<Value> {
        if self.tiles.of.gathers(1) {
            let both = totals.combine(b, gathered, own);
            return select_each(b, lane.enabled, &both, gathered);
        }
        let row = self.row(b, lane);
        partials.store(b, self.space, lane, row, own);
        Vec::new()
    }

    /// Leaves what a thread has gathered of its column, or the block of its whole tile.
    pub(super) fn leave_gathered(&self, b: &mut Builder, (partials, totals): (&Partials, &Totals), gathered: &[Value]) {
        let (tiles, mut point, (own, x)) = (self.tiles, self.batch.clone(), split(b, self.thread, self.tiles.size[0]));
        let exists = self.locate(b, 0, x, 1, &mut point);
        let mut lane = self.space.lane(b, (point, exists), []);
        let row = [0, 1].into_iter().filter(|&side| tiles.of.gathers(side)).fold(self.row(b, &lane), |row, side| {
            let (length, size) = (self.space.total(b, &tiles.of.sides[side]), tiles.size[side]);
            let (count, (tile, _)) = (divide_up(b, length, size), split(b, self.origin[side], size));
            let before = b.mul(row, count);
            b.add(before, tile)
        });
        if tiles.of.gathers(0) {
            let log = b.i32(tiles.threads().ilog2() as i32);
            let seat = Members { threads: tiles.threads(), log, is_across: false }.seat(b);
            let (total, is_first) = (seat.reduce(b, totals, gathered.to_vec()), seat.is_first(b));
            lane.enabled = b.and(lane.enabled, is_first);
            partials.store(b, self.space, &lane, row, &total);
        } else {
            let row = join(b, row, tiles.threads_to_a_column(), own);
            partials.store(b, self.space, &lane, row, gathered);
        }
    }

    fn row(&self, b: &mut Builder, lane: &Lane) -> Value {
        let loops = self.tiles.of.ungathered();
        let (each, own) = (self.space.total(b, &loops), self.space.number(b, &loops, &lane.point));
        let before = b.mul(self.split, each);
        b.add(before, own)
    }
}
