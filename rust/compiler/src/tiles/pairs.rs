//! Each point against each of many candidates, over a row of its own: nearest centres, dense layers. A thread takes
//! several candidates at once, so that one load of its row, which does not coalesce, serves them all.

use cortado_ir::{BinaryOp, Builder};

use super::body::Body;
use super::lanes::{Coordinate, Lane};
use super::space::Layout;
use super::{Space, THREADS, Tiling};
use crate::analysis::{Access, Var};
use crate::edit::{Use, Uses, repeat};

const CANDIDATES: i32 = 8;
const MAX_SIZE: usize = 128;

pub fn tile(space: &mut Space) -> Option<Vec<Tiling>> {
    let body = space.body.clone();
    let (&[axis], [outer]) = (&space.axes[..], &body.loops[..]) else { return None };
    let (nest, last) = (&space.nest, &outer.segments[outer.loops.len()].blocks);
    let is_shared = |load: &Access| load.jumps_along(axis) && !load.index.vars().contains(&Var::Counter(outer.id));
    let has_reuse = outer
        .loops
        .iter()
        .any(|it| space.unrolled_trip(it).is_none() && space.movable_loads(it.id).iter().any(is_shared));
    // What the candidates pass on to each other, and what they write, waits until each one's loops are done.
    let uses = Uses::new(&nest.func, &nest.shape.cfg);
    let is_early = |block| nest.shape.loops.contains(outer.id, block) && !last.contains(&block);
    let leaves = |usage: Use| matches!(usage, Use::Param(param) if !nest.shape.is_inside(outer.id, param));
    let is_ordered = nest
        .carried_variables(outer.id)
        .iter()
        .all(|&it| uses.of(it).iter().all(|usage| !is_early(usage.0) || leaves(usage.1)))
        && !space.accesses.iter().any(|it| is_early(it.block) && space.is_written(it.array));
    if !has_reuse || !is_ordered || space.size(outer) > MAX_SIZE {
        return None;
    }
    let (layout, is_long) =
        (Layout { tile: vec![THREADS], resident: 2, shared_bytes: 0, kind: "pairs" }, space.are_long(&[axis]));
    Some(vec![space.kernel(&layout, is_long, |space, b, thread, origin| {
        let point = space.clamped_point(b, origin, &[thread]);
        let lane = space.lane(b, point, []);
        space.run_body(b, &mut [lane], &body, |b, lanes, outer| run(space, b, lanes, outer));
    })])
}

fn run(space: &Space, b: &mut Builder, own: &mut [Lane], outer: &Body) {
    let (count, first) = (space.count(outer.id), space.states(b, own, outer.id, false));
    let whole = b.binary_with(BinaryOp::And, count, (-CANDIDATES).into());
    let range = [b.i32(0), whole, b.i32(CANDIDATES)];
    let state = repeat(b, range, &first, |b, base, state| {
        let mut lanes = vec![own[0].clone(); CANDIDATES as usize];
        for (offset, lane) in (0..).zip(&mut lanes) {
            lane.point.insert(outer.id, Coordinate { base, offset });
            space.enter(b, lane, outer.id, state);
        }
        for (segment, inner) in outer.segments.iter().zip(&outer.loops) {
            lanes.iter_mut().for_each(|lane| space.run_segment(b, lane, segment));
            space.run_loop(b, &mut lanes, inner);
        }
        lanes.iter_mut().fold(state.to_vec(), |state, lane| {
            space.enter(b, lane, outer.id, &state);
            space.run_segment(b, lane, &outer.segments[outer.loops.len()]);
            space.state(b, lane, outer.id, true)
        })
    });
    let range = [whole, count, b.i32(1)];
    let state = repeat(b, range, &state, |b, counter, state| space.step(b, own, outer, counter.into(), state));
    space.leave(b, own, outer.id, &state);
}
