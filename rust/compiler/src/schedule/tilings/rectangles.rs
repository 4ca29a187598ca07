//! Tilings that give a block a rectangle of the first two axes.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Cond, DEFAULT_SHARED_BYTES, Type, Value};

use super::{Planner, borders};
use crate::analysis::{Access, Var};
use crate::edit::{Use, Uses};
use crate::kernel::tiled::{Blueprint, Space, THREADS, Tiling};
use crate::schedule::demand::Layout;

const WARP: i32 = 32;

/// A tiling, its name, and what to tell the user of it.
pub type Named = (Tiling, String, String);

impl Planner<'_> {
    pub(super) fn add_rectangles(&mut self) {
        if self.space.irregular_loops().into_iter().any(|id| self.space.nest.is_long(id)) {
            return;
        }
        let always = self.space.nest.host().bool(true);
        transposed(self.space).into_iter().for_each(|it| self.add_tiling(it, always));
        let (columns, guard) = borders::columns(self.space).unwrap_or((Vec::new(), always));
        columns.into_iter().for_each(|it| self.add_tiling(it, guard));
        jammed(self.space).into_iter().for_each(|it| self.add_tiling(it, always));
    }

    fn add_tiling(&mut self, (tiling, name, description): Named, guard: Value) {
        let (shared_bytes, space) = (tiling.shared_bytes(&self.space.nest.func), &mut *self.space);
        let layout = Layout { axes: &space.axes, tiling: Some(&tiling), ..Layout::default() };
        let mut demand = layout.demand(&mut space.nest, &space.accesses, self.sizes);
        demand.threads = demand.threads.scaled(space.share());
        let counts: Vec<_> = space.axes.iter().map(|&id| space.count(id)).collect();
        let (steady, mut b): (Vec<_>, _) = (space.domain.iter().map(|it| it.is_steady).collect(), space.nest.host());
        let blocks = tiling.tiles(&mut b, &counts).into_iter().fold(b.i64(1), |blocks, along| {
            let (along, blocks) = (b.convert(Type::I64, along), b.binary_with(BinaryOp::Min, blocks, 1 << 31));
            b.mul(blocks, along)
        });
        let fits = b.compare_with(Cond::Le, blocks, i32::MAX.into());
        let (guard, resident) = (b.all([guard, fits].into_iter().chain(steady)), demand.resident);
        let (inputs, code) = (space.inputs([], &[]), Arc::new(tiling));
        let blueprint = Blueprint { name, code, blocks, threads: THREADS, resident, shared_bytes, inputs };
        if shared_bytes <= DEFAULT_SHARED_BYTES as i32 {
            self.add_single(blueprint, &description, Vec::new(), guard, demand);
        }
    }
}

/// For loads whose neighbours lie along y.
fn transposed(space: &Space) -> Vec<Named> {
    /// Leaves room for several blocks on a multiprocessor.
    const MAX_SHARED_BYTES: i32 = 34 * 1024;
    const MAX_UNROLLED: usize = 1024;
    let [x, y, ..] = space.axes[..] else { return Vec::new() };
    let mut loads = space.movable_loads(x);
    loads.retain(|it| it.is_adjacent_along(y) && it.jumps_along(x));
    let tile = |side: i32| {
        let (threads, name) = ([WARP, THREADS / WARP], format!("transposed{side}"));
        let tiling =
            Tiling { threads, points: threads.map(|it| side / it), transposed: loads.clone(), ..Tiling::plain() };
        let fits = tiling.shared_bytes(&space.nest.func) <= MAX_SHARED_BYTES
            && space.size(&space.body) * (side * side / THREADS) as usize <= MAX_UNROLLED;
        fits.then(|| (tiling, name, format!("transposed through shared memory, {side} by {side} to a block")))
    };
    [2 * WARP, WARP].into_iter().filter(|_| !loads.is_empty()).filter_map(tile).collect()
}

/// For each point against each of many candidates, over a row of its own that does not coalesce.
fn jammed(space: &Space) -> Option<Named> {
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
        let tiling = Tiling { jammed: Some((outer.id, TOGETHER)), ..Tiling::plain() };
        (
            tiling,
            "pairs".to_owned(),
            "several iterations of the second loop at once, which share their loads".to_owned(),
        )
    })
}
