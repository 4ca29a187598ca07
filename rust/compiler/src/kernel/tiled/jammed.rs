//! Unroll-and-jam: a thread takes several iterations of a loop at once, and runs the loops inside them together. Where
//! a point is held against many candidates, as for nearest centres, one load of the point's row then serves them all.

use cortado_ir::{BinaryOp, Builder};

use super::Space;
use super::body::Body;
use super::lanes::{Coordinate, Lane};
use crate::edit::repeat;

impl Space {
    pub(super) fn jam(&self, b: &mut Builder, own: &mut [Lane], outer: &Body, together: i32) {
        let (count, first) = (self.count(outer.id), self.states(b, own, outer.id, false));
        let whole = b.binary_with(BinaryOp::And, count, (-together).into());
        let range = [b.i32(0), whole, b.i32(together)];
        let state = repeat(b, range, &first, |b, base, state| {
            let mut lanes = vec![own[0].clone(); together as usize];
            for (offset, lane) in (0..).zip(&mut lanes) {
                lane.point.insert(outer.id, Coordinate { base, offset });
                self.enter(b, lane, outer.id, state);
            }
            for (segment, inner) in outer.segments.iter().zip(&outer.loops) {
                lanes.iter_mut().for_each(|lane| self.run_segment(b, lane, segment));
                self.run_loop(b, &mut lanes, inner);
            }
            lanes.iter_mut().fold(state.to_vec(), |state, lane| {
                self.enter(b, lane, outer.id, &state);
                self.run_segment(b, lane, &outer.segments[outer.loops.len()]);
                self.state(b, lane, outer.id, true)
            })
        });
        let range = [whole, count, b.i32(1)];
        let state = repeat(b, range, &state, |b, counter, state| self.step(b, own, outer, counter.into(), state));
        self.leave(b, own, outer.id, &state);
    }
}
