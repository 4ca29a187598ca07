//! A thread that takes one round of points, numbered across all the axes. No thread is idle however short an axis is.

use cortado_ir::{Axis, BinaryOp, Builder, Op, Type};

use super::lanes::Point;
use super::{Code, Space, THREADS, Walk};
use crate::edit::only_if;

pub struct Flat(pub Walk);

impl Code for Flat {
    fn build(&self, b: &mut Builder, space: &Space) {
        let Flat(walk) = self;
        let [thread, block] = [Op::ThreadIndex, Op::BlockIndex].map(|it| b.op(it(Axis::X), Type::I32, &[]));
        let before = b.binary_with(BinaryOp::Mul, block, (THREADS * walk.length()).into());
        let (own, end) = (b.binary_with(BinaryOp::Mul, thread, walk.run.into()), walk.total(b, space));
        let first = b.add(before, own);
        let start = |nth: i32| b.binary_with(BinaryOp::Add, first, (nth * THREADS * walk.run).into());
        let firsts: Vec<_> = (0..walk.runs).map(start).collect();
        let points = walk.points(b, space, &Point::default(), &firsts, Some(end));
        let mut lanes: Vec<_> = points.into_iter().map(|point| space.lane(b, point, [])).collect();
        // Half the rounds of a triangle have nothing to do.
        let has_points = lanes.iter().fold(b.bool(space.domain.is_empty()), |any, it| b.or(any, it.enabled));
        only_if(b, has_points, |b| {
            let loaded = walk.load(b, space, lanes.iter().map(|it| &it.point));
            walk.provide(b, &mut lanes, &loaded);
            space.run_point(b, &mut lanes);
            walk.finish(b, space, &lanes);
        });
    }
}
