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
            let together = if self.tiles.has_single_points() { self.run(self.tiles.depth) } else { 1 };
            (0..self.tiles.depth).step_by(together as usize).fold(state.to_vec(), |state, offset| {
                let depth = Coordinate { base: zero, offset };
                let iterations = self.load(b, stages, &places, (buffer, depth), together);
                iterations.iter().fold(state, |state, values| self.run_iteration(b, places[0].len(), values, &state))
            })
        });
        let range = [zero, b.select(is_whole, zero, count), b.i32(1)];
        repeat(b, range, &state, |b, depth, state| {
            let iterations = self.load(b, stages, &places, (buffer, depth.into()), 1);
            self.run_iteration(b, places[0].len(), &iterations[0], state)
        })
    }

    /// For each of some iterations, each operand at each of a thread's places. With several there is one place.
    fn load(
        &self,
        b: &mut Builder,
        stages: &Stages,
        places: &[Vec<Coordinate>; 2],
        (buffer, depth): (Value, Coordinate),
        count: i32,
    ) -> Vec<Vec<Vec<Value>>> {
        let mut iterations = vec![Vec::new(); count as usize];
        for (at, operand) in self.tiles.operands.iter().enumerate() {
            let (places, mut own) = (&places[operand.side], Vec::new());
            for run in places.chunks(self.run(places.len() as i32) as usize) {
                let [array, slot] = stages.slot(b, at, buffer, run[0], depth);
                own.extend(load_adjacent(b, array, slot, count * run.len() as i32));
            }
            own.iter_mut().for_each(|it| *it = from_number(b, self.space.nest.func.ty(operand.factors[0]), *it));
            iterations.iter_mut().zip(own.chunks(places.len())).for_each(|(values, own)| values.push(own.to_vec()));
        }
        iterations
    }

    fn run_iteration(&self, b: &mut Builder, columns: usize, values: &[Vec<Value>], state: &[Value]) -> Vec<Value> {
        let (space, chain, operands) = (self.space, &self.tiles.of.chain, &self.tiles.operands);
        let step = |(cell, variables): (usize, &[Value])| {
            let (mut point, place) =
                (Speculation::at(space, chain.innermost(), Point::default()), [cell % columns, cell / columns]);
            point.known.extend(operands.iter().zip(values).map(|(it, values)| (it.factors[0], values[place[it.side]])));
            point.known.extend(chain.variables.iter().copied().zip(variables.iter().copied()));
            chain.nexts.iter().map(|&next| point.value(b, next)).collect::<Vec<_>>()
        };
        state.chunks(chain.variables.len()).enumerate().flat_map(step).collect()
    }
}
