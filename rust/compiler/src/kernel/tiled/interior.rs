//! A thread whose points are all in the interior runs them together, without the tests that guard the border. Points
//! that read their neighbours then share most of their loads. Any other thread runs a point at a time.

use cortado_ir::{BinaryOp, Builder, Cond, Edge, Type, Value};

use super::lanes::{Coordinate, Point, subscript};
use super::tile::Block;
use super::{Space, Tiling};
use crate::edit::{for_each, only_if};
use crate::kernel::pieces::{join, split};
use crate::loops::LoopId;

/// A comparison of positions, and its outcome away from the border.
#[derive(Clone)]
pub struct BorderTest {
    pub comparison: Value,
    pub inside: bool,
    /// The inner loops that it depends on. It is linear in their counters, so their ends decide it.
    pub loops: Vec<LoopId>,
}

impl Block<'_> {
    pub(super) fn split_at_border(&self, b: &mut Builder, tests: &[BorderTest]) {
        let (space, corner) = (self.space, self.corner(b, self.thread));
        let first = [0, 1].map(|axis| b.add(self.origin[axis], corner[axis]));
        let point = |place: [Coordinate; 2]| -> Point {
            let coordinates = place.into_iter().chain(self.origin[2..].iter().map(|&first| first.into()));
            space.axes.iter().copied().zip(coordinates).collect()
        };
        let exists = |b: &mut Builder, place: [Coordinate; 2]| {
            let [x, y] = [0, 1].map(|axis| {
                let counter = place[axis].build(b);
                b.compare(Cond::Lt, counter, space.count(space.axes[axis]))
            });
            b.and(x, y)
        };
        let place = |distance: [i32; 2]| [0, 1].map(|axis| Coordinate { base: first[axis], offset: distance[axis] });
        let places: Vec<_> = self.distances().map(place).collect();

        let (has_points, enabled) = (exists(b, places[0]), b.bool(true));
        only_if(b, has_points, |b| {
            let mut is_interior = exists(b, places[places.len() - 1]);
            for (test, &place) in tests.iter().flat_map(|test| places.iter().map(move |place| (test, place))) {
                let holds = test.holds_throughout(space, b, &point(place), &test.loops);
                is_interior = b.and(is_interior, holds);
            }
            let (border, done) = (b.func.add_block(), b.func.add_block());
            b.continue_if(is_interior, Edge::new(border, &[]));
            let outcomes: Vec<_> = tests.iter().map(|test| (test.comparison, b.bool(test.inside))).collect();
            let mut lanes: Vec<_> =
                places.iter().map(|&place| space.lane(b, (point(place), enabled), outcomes.clone())).collect();
            self.run_points(b, &mut lanes);
            b.jump(done, &[]);

            b.block = border;
            let range = [b.i32(0), b.i32(places.len() as i32), b.i32(1)];
            for_each(b, range, |b, number| {
                let place = self.numbered(b, first, number);
                let is_inside = exists(b, place);
                only_if(b, is_inside, |b| {
                    let lane = space.lane(b, (point(place), enabled), []);
                    space.run_point(b, &mut [lane]);
                });
            });
            b.jump(done, &[]);
            b.block = done;
        });
    }

    /// A thread's point by its number in [`Block::distances`].
    fn numbered(&self, b: &mut Builder, first: [Value; 2], number: Value) -> [Coordinate; 2] {
        let (Tiling { threads, points, run, .. }, (row, column)) =
            (self.tiling, split(b, number, self.tiling.points[0]));
        [(0, column), (1, row)].map(|(axis, at)| {
            let (runs, within) = if run[axis] == points[axis] { (b.i32(0), at) } else { split(b, at, run[axis]) };
            let distance = join(b, runs, threads[axis] * run[axis], within);
            b.binary(BinaryOp::Add, first[axis], distance).into()
        })
    }
}

impl BorderTest {
    fn holds_throughout(&self, space: &Space, b: &mut Builder, point: &Point, loops: &[LoopId]) -> Value {
        let Some((&id, rest)) = loops.split_first() else {
            let comparison = &space.nest.func[self.comparison];
            let sides = [0, 1].map(|at| subscript(b, &space.nest.poly(comparison.args[at]), point));
            let outcome = b.op(comparison.op, Type::Bool, &sides);
            return if self.inside { outcome } else { b.not(outcome) };
        };
        let ends = [b.i32(0).into(), Coordinate { base: space.count(id), offset: -1 }];
        let [first, last] = ends.map(|end| {
            let mut point = point.clone();
            point.insert(id, end);
            self.holds_throughout(space, b, &point, rest)
        });
        b.and(first, last)
    }
}
