//! Loads whose neighbours lie along y while the stores' lie along x. A block reads a tile along y into shared
//! memory, and then runs along x, so that both sides coalesce.

use cortado_ir::{Builder, Op, Value};

use super::lanes::{Coordinate, subscript};
use super::pieces::{bytes, join, shared_array, split};
use super::space::Layout;
use super::{Space, THREADS, Tiling};
use crate::analysis::Access;

const WARP: i32 = 32;
/// Leaves room for several blocks on a multiprocessor.
const MAX_SHARED_BYTES: i32 = 34 * 1024;
const MAX_UNROLLED: usize = 1024;

pub fn tile(space: &mut Space) -> Option<Vec<Tiling>> {
    let [x, y, ..] = space.axes[..] else { return None };
    let loads: Vec<_> =
        space.movable_loads(x).into_iter().filter(|it| it.is_adjacent_along(y) && it.jumps_along(x)).collect();
    let element_bytes: i32 = loads.iter().map(|it| bytes(&space.nest.func, it.inst)).sum();
    let shared_bytes = |side: i32| side * (side + 1) * element_bytes;
    let fits = |&side: &i32| {
        shared_bytes(side) <= MAX_SHARED_BYTES
            && space.size(&space.body) * (side * side / THREADS) as usize <= MAX_UNROLLED
    };
    let side = [2 * WARP, WARP].into_iter().find(fits).filter(|_| !loads.is_empty())?;
    let (layout, is_long) = (
        Layout { tile: vec![side; 2], resident: 4, shared_bytes: shared_bytes(side), kind: "transposed" },
        space.are_long(&[x, y]),
    );
    Some(vec![space.kernel(&layout, is_long, |space, b, thread, origin| run(space, b, &loads, side, thread, origin))])
}

fn run(space: &Space, b: &mut Builder, loads: &[Access], side: i32, thread: Value, origin: &[Value]) {
    // An odd pitch puts the elements of a column in different banks.
    let (pitch, mut offset) = (side + 1, 0);
    let mut loads = loads.to_vec();
    loads.sort_by_key(|load| -bytes(&space.nest.func, load.inst));
    let stages: Vec<_> =
        loads.iter().map(|it| shared_array(b, &mut offset, space.nest.func.ty(it.inst), side * pitch)).collect();
    let (warp, lane) = split(b, thread, WARP);
    let cell = |at: i32| {
        let (fast, slow) = (at % (side / WARP) * WARP, at / (side / WARP) * (THREADS / WARP));
        [Coordinate { base: lane, offset: fast }, Coordinate { base: warp, offset: slow }]
    };
    let cells: Vec<_> = (0..side * side / THREADS).map(cell).collect();
    let slot = |b: &mut Builder, [x, y]: [Coordinate; 2]| {
        Coordinate { base: join(b, x.base, pitch, y.base), offset: x.offset * pitch + y.offset }.build(b)
    };

    let mut fetched = Vec::new();
    for &[y, x] in &cells {
        let offsets = [x, y].map(|it| it.build(b));
        let (point, _) = space.clamped_point(b, origin, &offsets);
        for (load, &stage) in loads.iter().zip(&stages) {
            let index = subscript(b, &load.index, &point);
            fetched.push([
                stage,
                slot(b, [x, y]),
                b.op(Op::LoadConstant, space.nest.func.ty(load.inst), &[load.array, index]),
            ]);
        }
    }
    fetched.iter().for_each(|args| b.effect(Op::Store, args));
    b.effect(Op::Barrier, &[]);

    let start = |&cell: &[Coordinate; 2]| {
        let (offsets, slot) = (cell.map(|it| it.build(b)), slot(b, cell));
        let point = space.clamped_point(b, origin, &offsets);
        let staged: Vec<_> = loads.iter().zip(&stages).map(|(load, &stage)| (load.inst, b.load(stage, slot))).collect();
        space.lane(b, point, staged)
    };
    let mut lanes: Vec<_> = cells.iter().map(start).collect();
    space.run_point(b, &mut lanes);
}
