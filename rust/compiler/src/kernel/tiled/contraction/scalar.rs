//! Runs a stage in each thread, for a rectangle of points in its registers. One load from shared memory serves a whole
//! side of the rectangle, and every sum keeps Java's order.

use cortado_ir::{BinaryOp, Builder, Cond, Value};

use super::stages::Stages;
use super::tiles::Block;
use crate::edit::{repeat, when};
use crate::kernel::pieces::{from_number, load_adjacent, split};
use crate::kernel::tiled::lanes::{Coordinate, Point};
use crate::kernel::tiled::speculation::Speculation;

impl Block<'_> {
    /// How many of a thread's points along a side are adjacent, so that one vector serves them.
    fn run(&self, points: i32) -> i32 {
        let lanes =
            self.tiles.operands.iter().filter_map(|it| it.ty(self.space).storage()).map(|it| it.max_lanes() as i32);
        lanes.fold(points, i32::min)
    }

    /// Where a thread's points are along each side.
    fn places(&self, b: &mut Builder, points: [i32; 2]) -> [Vec<Coordinate>; 2] {
        let threads = [0, 1].map(|side| self.tiles.size[side] / points[side]);
        let (row, column) = split(b, self.thread, threads[0]);
        [(0, column), (1, row)].map(|(side, own)| {
            let run = self.run(points[side]);
            let base = b.binary_with(BinaryOp::Mul, own, run.into());
            (0..points[side]).map(|at| Coordinate { base, offset: at / run * threads[side] * run + at % run }).collect()
        })
    }

    pub(super) fn scalar_cells(&self, b: &mut Builder, points: [i32; 2]) -> Vec<[Coordinate; 2]> {
        let [columns, rows] = self.places(b, points);
        rows.iter().flat_map(|&y| columns.iter().map(move |&x| [x, y])).collect()
    }

    /// Runs the first `count` iterations that a buffer holds.
    pub(super) fn run_stage(
        &self,
        b: &mut Builder,
        stages: &Stages,
        points: [i32; 2],
        [buffer, count]: [Value; 2],
        state: &[Value],
    ) -> Vec<Value> {
        let (places, zero) = (self.places(b, points), b.i32(0));
        let is_whole = b.compare_with(Cond::Eq, count, self.tiles.depth.into());
        let state = when(b, is_whole, state, |b| {
            (0..self.tiles.depth).fold(state.to_vec(), |state, offset| {
                self.run_iteration(b, stages, &places, buffer, Coordinate { base: zero, offset }, &state)
            })
        });
        let range = [zero, b.select(is_whole, zero, count), b.i32(1)];
        repeat(b, range, &state, |b, depth, state| self.run_iteration(b, stages, &places, buffer, depth.into(), state))
    }

    fn run_iteration(
        &self,
        b: &mut Builder,
        stages: &Stages,
        places: &[Vec<Coordinate>; 2],
        buffer: Value,
        depth: Coordinate,
        state: &[Value],
    ) -> Vec<Value> {
        let (space, chain, operands) = (self.space, &self.tiles.of.chain, &self.tiles.operands);
        let mut values = Vec::new();
        for (at, operand) in operands.iter().enumerate() {
            let (places, mut own) = (&places[operand.side], Vec::new());
            for run in places.chunks(self.run(places.len() as i32) as usize) {
                let [array, slot] = stages.slot(b, at, buffer, run[0], depth);
                own.extend(load_adjacent(b, array, slot, run.len() as i32));
            }
            own.iter_mut().for_each(|it| *it = from_number(b, space.nest.func.ty(operand.factors[0]), *it));
            values.push(own);
        }
        let step = |(cell, variables): (usize, &[Value])| {
            let (mut point, place) = (
                Speculation::at(space, chain.innermost(), Point::default()),
                [cell % places[0].len(), cell / places[0].len()],
            );
            point
                .known
                .extend(operands.iter().zip(&values).map(|(it, values)| (it.factors[0], values[place[it.side]])));
            point.known.extend(chain.variables.iter().copied().zip(variables.iter().copied()));
            chain.nexts.iter().map(|&next| point.value(b, next)).collect::<Vec<_>>()
        };
        state.chunks(chain.variables.len()).enumerate().flat_map(step).collect()
    }
}
