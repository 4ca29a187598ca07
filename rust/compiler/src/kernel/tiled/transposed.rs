//! Loads whose neighbours lie along y while the stores' lie along x. A block reads its tile along y into shared
//! memory, and then runs along x, so that both sides coalesce.

use cortado_ir::{Builder, Op, Value};

use super::Tiling;
use super::lanes::{Coordinate, subscript};
use super::tile::Block;
use crate::kernel::pieces::{bytes, join, shared_array};

/// An odd pitch puts the elements of a column in different banks.
fn pitch(tiling: &Tiling) -> i32 {
    tiling.tile()[1] + 1
}

/// The elements of shared memory that one load takes.
pub fn length(tiling: &Tiling) -> i32 {
    tiling.tile()[0] * pitch(tiling)
}

impl Block<'_> {
    fn slot(&self, b: &mut Builder, [x, y]: [Coordinate; 2]) -> Value {
        let pitch = pitch(self.tiling);
        Coordinate { base: join(b, x.base, pitch, y.base), offset: x.offset * pitch + y.offset }.build(b)
    }

    /// Each thread loads for the mirror images of its cells. Gives each load with its array in shared memory.
    pub(super) fn transpose(&self, b: &mut Builder, cells: &[[Coordinate; 2]], offset: &mut i32) -> Vec<[Value; 2]> {
        let func = &self.space.nest.func;
        let mut loads = self.tiling.transposed.clone();
        if loads.is_empty() {
            return Vec::new();
        }
        loads.sort_by_key(|load| -bytes(func, load.inst));
        let stages: Vec<_> =
            loads.iter().map(|it| [it.inst, shared_array(b, offset, func.ty(it.inst), length(self.tiling))]).collect();
        let mut fetched = Vec::new();
        for &[y, x] in cells {
            let (point, _) = self.point(b, [x, y]);
            for (load, &[_, stage]) in loads.iter().zip(&stages) {
                let (index, slot) = (subscript(b, &load.index, &point), self.slot(b, [x, y]));
                fetched.push([stage, slot, self.space.load(b, load, index, 1)[0]]);
            }
        }
        fetched.iter().for_each(|args| b.effect(Op::Store, args));
        b.effect(Op::Barrier, &[]);
        stages
    }

    /// Each transposed load, with its value at a cell.
    pub(super) fn transposed_at(
        &self,
        b: &mut Builder,
        stages: &[[Value; 2]],
        cell: [Coordinate; 2],
    ) -> Vec<(Value, Value)> {
        let take = |&[load, stage]: &[Value; 2]| {
            let slot = self.slot(b, cell);
            (load, b.load(stage, slot))
        };
        stages.iter().map(take).collect()
    }
}
