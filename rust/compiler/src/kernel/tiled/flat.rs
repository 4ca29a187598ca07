//! A thread that takes one round of points, numbered across all the axes. No thread is idle however short an axis is.

use cortado_ir::{Axis, BinaryOp, Builder, Op, Type};

use super::lanes::Point;
use super::{Code, Space, THREADS, Walk};

pub struct Flat(pub Walk);

impl Code for Flat {
    fn build(&self, b: &mut Builder, space: &Space) {
        let Flat(walk) = self;
        let [thread, block] = [Op::ThreadIndex, Op::BlockIndex].map(|it| b.op(it(Axis::X), Type::I32, &[]));
        let before = b.binary_with(BinaryOp::Mul, block, (THREADS * walk.length()).into());
        let (own, end) = (b.binary_with(BinaryOp::Mul, thread, walk.run.into()), space.total(b, &walk.loops));
        let first = b.add(before, own);
        let start = |nth: i32| b.binary_with(BinaryOp::Add, first, (nth * THREADS * walk.run).into());
        let firsts: Vec<_> = (0..walk.runs).map(start).collect();
        let points = walk.points(b, space, &Point::default(), &firsts, end);
        let loaded = walk.load(b, space, points.iter().map(|it| &it.0));
        let mut lanes: Vec<_> = points.into_iter().map(|point| space.lane(b, point, [])).collect();
        walk.provide(b, &mut lanes, &loaded);
        space.run_point(b, &mut lanes);
        walk.finish(b, space, &lanes);
    }
}
