//! A shared loop whose members each carry a state of their own, which a tree then combines.

use cortado_ir::{BinaryOp, Builder, Cond, Type, Value};

use super::{Member, SharedLoop};
use crate::edit::{repeat, when};
use crate::kernel::pieces::select_each;
use crate::kernel::tiled::lanes::Lane;
use crate::kernel::tiled::{Limit, Totals};

/// A narrowed range starts at a multiple of this, so that a warp's accesses stay aligned.
const LINE_ELEMENTS: i64 = 32;
/// The instructions of the longest round that is written out twice.
const MAX_DOUBLED: usize = 512;

impl Member<'_> {
    /// For each of a team's points, the combined state of the rounds that fall to one of `splits` teams.
    pub(super) fn reduce(
        &self,
        b: &mut Builder,
        points: &[Lane],
        (shared, totals): (&SharedLoop, &Totals),
        firsts: &[Vec<Value>],
        [split, splits]: [Value; 2],
    ) -> Vec<Vec<Value>> {
        let start: Vec<_> = firsts.iter().flat_map(|first| totals.start(b, first)).collect();
        let state = match shared.outer {
            Some((id, turns)) => {
                let [split, splits, turn] =
                    [(BinaryOp::DivUnsigned, split), (BinaryOp::DivUnsigned, splits), (BinaryOp::RemUnsigned, split)]
                        .map(|(op, it)| b.binary(op, it, turns));
                repeat(b, [turn, self.space.count(id), turns], &start, |b, counter, state| {
                    let mut points = points.to_vec();
                    points.iter_mut().for_each(|it| _ = it.point.insert(id, counter.into()));
                    self.run_rounds(b, &points, (shared, totals), [&start, state], [split, splits])
                })
            }
            None => self.run_rounds(b, points, (shared, totals), [&start, &start], [split, splits]),
        };
        let words = totals.types().len();
        let combine = |own: Vec<Value>| if own.is_empty() { own } else { self.seat.reduce(b, totals, own) };
        (0..points.len()).map(|nth| state[nth * words..][..words].to_vec()).map(combine).collect()
    }

    /// Takes a member's `state`, that of each point in turn, through its rounds. `start` is what it began with.
    fn run_rounds(
        &self,
        b: &mut Builder,
        points: &[Lane],
        (SharedLoop { chain, walk, limits, .. }, totals): (&SharedLoop, &Totals),
        [start, state]: [&[Value]; 2],
        [split, splits]: [Value; 2],
    ) -> Vec<Value> {
        // Out of Java's order, only its number can tell whether an iteration wins a tie.
        let is_in_order = totals.only_folds() || (walk.loops == chain.in_order() && walk.bricks.is_none());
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
            let (wide, corners) =
                (bounds.map(|it| b.convert(Type::I64, it)), [(); 2].map(|()| points[0].point.clone()));
            bounds = Limit::narrow(b, limits, (walk.loops[0], corners), wide, LINE_ELEMENTS);
        }
        let (own, end, step) = (b.add(own, skipped), bounds[1], b.mul(splits, round));
        let begin = b.add(bounds[0], own);
        let run_round = |b: &mut Builder, counter: Value, end: Option<Value>, state: &[Value]| {
            let first = |nth: i32| {
                let distance = b.binary_with(BinaryOp::Mul, pitch, nth.into());
                b.add(counter, distance)
            };
            let firsts: Vec<_> = (0..walk.runs).map(first).collect();
            let mut rounds: Vec<_> = points.iter().map(|point| self.round(b, point, walk, &firsts, end)).collect();
            for lanes in &mut rounds {
                let mut loaded = walk.load(b, space, lanes.iter().map(|it| &it.point));
                self.held.iter().for_each(|held| held.borrow_mut().reuse(walk, &mut loaded));
                walk.provide(b, lanes, &loaded);
            }
            let words = state.len() / points.len();
            let run_point = |(nth, lanes): (usize, &mut Vec<Lane>)| {
                let [start, state] = [start, state].map(|it| &it[nth * words..][..words]);
                let state = lanes.chunks_mut(walk.run as usize).fold(state.to_vec(), |before, run| {
                    let after = run.iter_mut().fold(before.clone(), |state, lane| {
                        let from = if is_in_order { &state[..] } else { start };
                        let next = chain.visit(b, space, body, lane, &totals.variables(from));
                        let own = totals.advance(b, space, chain, lane, [from, &next]);
                        if is_in_order { own } else { totals.combine(b, &state, &own) }
                    });
                    select_each(b, run[0].enabled, &after, &before)
                });
                let rest = self.held.as_ref().map(|held| held.borrow_mut().absorb(b, walk, lanes));
                rest.as_ref().unwrap_or(walk).finish(b, space, lanes);
                state
            };
            rounds.iter_mut().enumerate().flat_map(run_point).collect::<Vec<_>>()
        };
        if self.held.is_some() {
            run_round(b, begin, Some(end), state)
        } else if walk.runs == 1 || space.size(body) * walk.length() as usize * points.len() > MAX_DOUBLED {
            repeat(b, [begin, end, step], state, |b, counter, state| run_round(b, counter, Some(end), state))
        } else {
            // Only the last round needs to see which of its runs exist.
            let reach = b.binary_with(BinaryOp::Mul, pitch, (walk.runs - 1).into());
            let (range, start) = ([begin, b.sub(end, reach), step], [state, &[begin]].concat());
            let mut state = repeat(b, range, &start, |b, counter, state| {
                [run_round(b, counter, None, &state[..state.len() - 1]), vec![b.add(counter, step)]].concat()
            });
            let rest = state.pop().expect("the counter is carried");
            let has_rest = b.compare(Cond::Lt, rest, end);
            when(b, has_rest, &state, |b| run_round(b, rest, Some(end), &state))
        }
    }
}
