//! Runs a stage on tensor cores, in products of 16 points along y by 8 along x by 8 iterations.
//!
//! Doubles go in as they are. A float is split into two TF32 numbers, and three products of the parts give all but its
//! last two bits. Tensor cores cut a float sum short where they should round it, which over many terms would add up. So
//! they sum only a few iterations, and an ordinary addition takes that into the total.

use cortado_ir::{BinaryOp, Builder, GridOp, MatrixType, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Products;
use super::stages::Stages;
use super::tiles::Block;
use crate::kernel::pieces::{join, split};
use crate::kernel::tiled::lanes::Coordinate;

/// Of one product, along x and along y.
const SHAPE: [i32; 2] = [8, 16];
const DEPTH: i32 = 8;
/// The iterations whose float products a tensor core sums by itself.
const SUMMED_TOGETHER: i32 = 16;

/// Where a thread stands, in PTX's layout of fragments.
pub(super) struct Seat {
    /// The first point of its warp along each side.
    pub corner: [Value; 2],
    /// Its lane is `4 * group + member`.
    group: Value,
    member: Value,
    /// The products that its warp makes along each side.
    pub count: [i32; 2],
}

/// A thread's words of one operand, for each of its parts. The largest comes first.
type Fragment = Vec<Vec<Value>>;

impl Block<'_> {
    pub(super) fn seat(&self, b: &mut Builder, warps: [i32; 2]) -> Seat {
        let (warp, lane) = split(b, self.thread, 32);
        let ((row, column), (group, member)) = (split(b, warp, warps[0]), split(b, lane, 4));
        let size = [0, 1].map(|side| self.tiles.size[side] / warps[side]);
        let corner =
            [(column, size[0]), (row, size[1])].map(|(at, size)| b.binary_with(BinaryOp::Mul, at, size.into()));
        Seat { corner, group, member, count: [0, 1].map(|side| size[side] / SHAPE[side]) }
    }

    pub(super) fn tensor_cells(&self, b: &mut Builder, warps: [i32; 2]) -> Vec<[Coordinate; 2]> {
        let Seat { corner, group, member, count } = self.seat(b, warps);
        let (x, y) = (join(b, member, 2, corner[0]), b.add(corner[1], group));
        let cell = |at: i32| {
            let (product, own) = (at / 4, at % 4);
            let offsets = [product % count[0] * SHAPE[0] + own % 2, product / count[0] * SHAPE[1] + own / 2 * 8];
            [Coordinate { base: x, offset: offsets[0] }, Coordinate { base: y, offset: offsets[1] }]
        };
        (0..4 * count[0] * count[1]).map(cell).collect()
    }

    pub(super) fn multiply_stage(
        &self,
        b: &mut Builder,
        stages: &Stages,
        (warps, products): ([i32; 2], &Products),
        buffer: Value,
        state: &[Value],
    ) -> Vec<Value> {
        let (seat, mut state, variables) = (self.seat(b, warps), state.to_vec(), products.terms.len());
        let (is_float, mut fragments) = (products.ty == Type::F32, FxHashMap::default());
        let together = if is_float { SUMMED_TOGETHER.min(self.tiles.depth) } else { DEPTH };
        let places = (0..self.tiles.depth)
            .step_by(together as usize)
            .flat_map(|first| (0..seat.count[1]).map(move |y| (first, y)));
        for ((first, y), (variable, terms)) in
            places.flat_map(|at| products.terms.iter().enumerate().map(move |it| (at, it)))
        {
            let slot = |x: usize, own: usize| ((y * seat.count[0]) as usize * 4 + x * 4 + own) * variables + variable;
            let zero = b.func.constant(products.ty, 0);
            let start = |x: usize| [0, 1, 2, 3].map(|own| if is_float { zero } else { state[slot(x, own)] });
            let mut sums: Vec<_> = (0..seat.count[0] as usize).map(start).collect();
            for (depth, &[x_operand, y_operand]) in
                (first..first + together).step_by(DEPTH as usize).flat_map(|at| terms.iter().map(move |it| (at, it)))
            {
                let mut fragment = |b: &mut Builder, operand: usize, nth: i32| -> Fragment {
                    let load = || self.fragment(b, stages, (&seat, products), operand, buffer, [nth, depth]);
                    fragments.entry((operand, nth, depth)).or_insert_with(load).clone()
                };
                let rows = fragment(b, y_operand, y);
                let columns: Vec<_> = (0..seat.count[0]).map(|x| fragment(b, x_operand, x)).collect();
                // The product of the two small parts is too small to count.
                for (row, column) in
                    [(1, 0), (0, 1), (0, 0)].into_iter().filter(|it| it.0 < rows.len() && it.1 < columns[0].len())
                {
                    for (sums, columns) in sums.iter_mut().zip(&columns) {
                        *sums = multiply(b, [&rows[row], &columns[column]], *sums);
                    }
                }
            }
            for (at, sum) in sums.concat().into_iter().enumerate() {
                let total = &mut state[slot(at / 4, at % 4)];
                *total = if is_float { b.add(*total, sum) } else { sum };
            }
        }
        state
    }

    /// For the warp's `nth` product along the operand's side, from iteration `depth` on.
    fn fragment(
        &self,
        b: &mut Builder,
        stages: &Stages,
        (seat, products): (&Seat, &Products),
        operand: usize,
        buffer: Value,
        [nth, depth]: [i32; 2],
    ) -> Fragment {
        let (side, is_split) =
            (products.operands[operand].side, products.is_split(self.space, &products.operands[operand]));
        let (base, rows) = (b.add(seat.corner[side], seat.group), SHAPE[side] / 8);
        let load = |word: i32| {
            let place = Coordinate { base, offset: nth * SHAPE[side] + word % rows * 8 };
            let [array, slot] = stages.slot(
                b,
                operand,
                buffer,
                place,
                Coordinate { base: seat.member, offset: depth + word / rows * 4 },
            );
            b.load(array, slot)
        };
        let values: Vec<_> = (0..2 * rows).map(load).collect();
        if products.ty == Type::F64 {
            return vec![values];
        }
        let parts: Vec<_> = values.into_iter().map(|value| parts(b, value, is_split)).collect();
        (0..parts[0].len()).map(|part| parts.iter().map(|it| it[part]).collect()).collect()
    }
}

/// The bits of a float, or of the nearest TF32 number and of what that leaves.
fn parts(b: &mut Builder, value: Value, is_split: bool) -> Vec<Value> {
    let bits = b.op(Op::Bitcast, Type::I32, &[value]);
    if !is_split {
        return vec![bits];
    }
    let rounded = b.binary_with(BinaryOp::Add, bits, 1 << 12);
    let high = b.binary_with(BinaryOp::And, rounded, -1 << 13);
    let taken = b.op(Op::Bitcast, Type::F32, &[high]);
    let rest = b.sub(value, taken);
    vec![high, b.op(Op::Bitcast, Type::I32, &[rest])]
}

fn multiply(b: &mut Builder, factors: [&[Value]; 2], sums: [Value; 4]) -> [Value; 4] {
    let ty = b.func.ty(sums[0]);
    let matrix = if ty == Type::F64 { MatrixType::F64 } else { MatrixType::Tf32 };
    let args = [factors[0], factors[1], &sums].concat();
    let product = b.op(Op::Grid(GridOp::Multiply(matrix)), Type::Vector(matrix.accumulator(), 4), &args);
    [0, 1, 2, 3].map(|lane| b.op(Op::Lane(lane), ty, &[product]))
}
