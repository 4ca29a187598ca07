//! The tilings that are legal for a space, by the form of its subscripts. The cost model chooses among them.

mod borders;
mod rows;

use cortado_ir::{DEFAULT_SHARED_BYTES, Value};

use crate::analysis::{Access, Var};
use crate::edit::{Use, Uses};
use crate::kernel::pieces::bytes;
use crate::kernel::tiled::{InnerLoop, Operand, Space, THREADS, Tiling};

const WARP: i32 = 32;

/// A tiling, what to tell the user of it, and the condition in the space's host code under which it is legal.
pub struct Candidate {
    pub tiling: Tiling,
    pub description: String,
    pub guard: Value,
}

/// Those that are likelier to be fastest come first, since the cost model needs a clear gain to prefer a later one.
pub fn candidates(space: &mut Space) -> Vec<Candidate> {
    let guard = space.guard;
    let always = |(tiling, description): (Tiling, String)| Candidate { tiling, description, guard };
    let mut all: Vec<_> = staged(space).into_iter().chain(transposed(space)).map(always).collect();
    all.extend(borders::columns(space));
    all.extend(jammed(space).map(always));
    all.extend(rows::teams(space));
    let held = "elements that an inner loop updates stay in registers";
    all.extend(space.holds_elements.then(|| always((Tiling::plain("held"), held.to_owned()))));
    all.retain(|it| it.tiling.shared_bytes(&space.nest.func) <= DEFAULT_SHARED_BYTES as i32);
    all
}

/// For an inner loop that reads some operands along x alone and others along y alone.
fn staged(space: &Space) -> Vec<(Tiling, String)> {
    const MAX_OPERANDS: usize = 4;
    /// One vector load from shared memory serves a run.
    const RUN: i32 = 4;
    const DEPTH: i32 = 8;
    let ([inner], [x, y, ..]) = (&space.body.loops[..], &space.axes[..]) else { return Vec::new() };
    let (axes, func) = ([*x, *y], &space.nest.func);
    let along = |access: &Access| axes.map(|id| access.index.vars().contains(&Var::Counter(id)));
    let operand = |load: Access| {
        let axis = [[true, false], [false, true]].iter().position(|&only| only == along(&load))?;
        load.index.vars().contains(&Var::Counter(inner.id)).then_some(Operand { load, axis })
    };
    let operands: Vec<_> = space.movable_loads(inner.id).into_iter().filter_map(operand).collect();
    let mut inside = space.accesses.iter().filter(|it| space.nest.shape.loops.contains(inner.id, it.block));
    let has_reuse = (0..2).all(|axis| operands.iter().any(|it| it.axis == axis))
        && inside.all(|it| !it.writes() && along(it) != [true; 2]);
    let state_bytes: i32 = space.nest.carried_variables(inner.id).iter().map(|&it| bytes(func, it).max(4)).sum();
    let operand_bytes: i32 = operands.iter().map(|it| bytes(func, it.load.inst)).sum();
    let size = space.size(&space.body);
    let is_small = operands.len() <= MAX_OPERANDS && inner.loops.is_empty() && space.size(inner) <= 32;

    // A thread's sums and operands must fit its registers, and its copies of the code must stay few enough to assemble.
    let fits = |&side: &i32| match side {
        8 => state_bytes <= 4 && operand_bytes <= 8 && size <= 64,
        _ => state_bytes <= 16 && size <= 200,
    };
    let tile = |side: i32| {
        let loops = vec![(inner.id, InnerLoop::Staged { operands: operands.clone(), depth: DEPTH })];
        let (threads, points, run, tile) = ([16; 2], [side; 2], [RUN; 2], 16 * side);
        let tiling = Tiling { threads, points, run, loops, ..Tiling::plain(format!("tiled{tile}")) };
        (tiling, format!("tiled in shared memory and registers, {tile} by {tile} to a block"))
    };
    [8, 4].into_iter().filter(|_| has_reuse && is_small).filter(fits).map(tile).collect()
}

/// For loads whose neighbours lie along y.
fn transposed(space: &Space) -> Vec<(Tiling, String)> {
    /// Leaves room for several blocks on a multiprocessor.
    const MAX_SHARED_BYTES: i32 = 34 * 1024;
    const MAX_UNROLLED: usize = 1024;
    let [x, y, ..] = space.axes[..] else { return Vec::new() };
    let mut loads = space.movable_loads(x);
    loads.retain(|it| it.is_adjacent_along(y) && it.jumps_along(x));
    let tile = |side: i32| {
        let (threads, plain) = ([WARP, THREADS / WARP], Tiling::plain(format!("transposed{side}")));
        let tiling =
            Tiling { threads, points: threads.map(|it| side / it), resident: 4, transposed: loads.clone(), ..plain };
        let fits = tiling.shared_bytes(&space.nest.func) <= MAX_SHARED_BYTES
            && space.size(&space.body) * (side * side / THREADS) as usize <= MAX_UNROLLED;
        fits.then(|| (tiling, format!("transposed through shared memory, {side} by {side} to a block")))
    };
    [2 * WARP, WARP].into_iter().filter(|_| !loads.is_empty()).filter_map(tile).collect()
}

/// For each point against each of many candidates, over a row of its own that does not coalesce.
fn jammed(space: &Space) -> Option<(Tiling, String)> {
    const TOGETHER: i32 = 8;
    const MAX_SIZE: usize = 128;
    let (&[axis], [outer]) = (&space.axes[..], &space.body.loops[..]) else { return None };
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
    let is_late = |&variable: &Value| uses.of(variable).iter().all(|usage| !is_early(usage.0) || leaves(usage.1));
    let is_ordered = nest.carried_variables(outer.id).iter().all(is_late)
        && !space.accesses.iter().any(|it| is_early(it.block) && space.is_written(it.array));
    (has_reuse && is_ordered && space.size(outer) <= MAX_SIZE).then(|| {
        let tiling = Tiling { loops: vec![(outer.id, InnerLoop::Jammed(TOGETHER))], ..Tiling::plain("pairs") };
        (tiling, "several iterations of the second loop at once, which share their loads".to_owned())
    })
}
