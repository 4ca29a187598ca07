//! A numbering for loops whose accesses disagree about which should count fastest.
//!
//! In `out[i][k][j] = a[k][j][i]`, any one order of the loops has one array use a single element of each cache line, and
//! come back for the next long after it has left the cache. So the iterations are numbered a **brick** at a time: a small
//! box with enough adjacent elements of every array. Its sides are worked out at launch, so extents of any size fill it.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, Value};

use super::lanes::Point;
use super::numbering::Divisor;
use super::space::{MAX_COUNT, Space};
use crate::analysis::Access;
use crate::edit::saturating_product;
use crate::loops::LoopId;

/// The adjacent elements that a brick has of each array, where they run along different loops and along the same.
const RUNS: [i64; 2] = [32, 256];
/// Each further layout multiplies the size of a brick.
const MAX_LAYOUTS: usize = 3;

/// Its values are those of the host.
#[derive(Clone)]
pub struct Bricks {
    /// For each loop the side of a brick, and then for each how many bricks there are along it.
    radices: Vec<(Value, Divisor)>,
    /// The `I64` number of their iterations, those past the ends included.
    pub total: Value,
    /// The condition that they can be numbered.
    pub fit: Value,
}

impl Bricks {
    /// Sorts some loops so that the access which matters most goes through its array in order, and gives bricks if
    /// another then would not.
    pub fn arrange(space: &mut Space, loops: &mut [LoopId], accesses: &[Access]) -> Option<Bricks> {
        let mut accesses: Vec<_> = accesses.iter().filter(|it| space.is_affine(it)).collect();
        let can_coalesce = |it: &Access| it.layout(loops).first().is_some_and(|&id| !it.jumps_along(id));
        accesses.sort_by_key(|it| std::cmp::Reverse((can_coalesce(it), it.index.vars().len(), it.writes())));
        let mut layouts: Vec<_> = accesses.iter().map(|it| it.layout(loops)).collect();
        let first = layouts.first()?.clone();
        loops.sort_by_key(|id| first.iter().position(|it| it == id).unwrap_or(first.len()));
        layouts.retain(|it| it.len() > 1 && !it.is_sorted_by_key(|id| loops.iter().position(|it| it == id)));
        layouts.dedup();
        layouts.truncate(MAX_LAYOUTS - 1);
        (!layouts.is_empty()).then(|| Bricks::new(space, loops, &[vec![loops.to_vec()], layouts].concat()))
    }

    fn new(space: &mut Space, loops: &[LoopId], layouts: &[Vec<LoopId>]) -> Bricks {
        let counts: Vec<_> = loops.iter().map(|&id| space.count(id)).collect();
        let (run, mut b) = (RUNS[usize::from(layouts.iter().all(|it| it[0] == loops[0]))], space.nest.host());
        let mut sides = vec![b.i32(1); loops.len()];
        for layout in layouts {
            layout.iter().filter_map(|id| loops.iter().position(|it| it == id)).fold(
                b.i32(run as i32),
                |wanted, at| {
                    sides[at] = b.max(sides[at], wanted);
                    cover(&mut b, wanted, counts[at])
                },
            );
        }
        let (mut along, mut total) = (Vec::new(), b.i64(1));
        for (at, (side, &count)) in sides.iter_mut().zip(&counts).enumerate() {
            // Equal sides waste the least, but those that count fastest must hold whole vectors and cache sectors.
            let bricks = cover(&mut b, count, *side);
            let equal = cover(&mut b, count, bricks);
            let grain = if at == 0 { 16 } else { 1 };
            let rounded = b.binary_with(BinaryOp::Add, equal, grain - 1);
            let rounded = b.binary_with(BinaryOp::And, rounded, -grain);
            *side = b.min(rounded, count);
            along.push(cover(&mut b, count, *side));
            let padded = b.mul(*side, along[at]);
            let padded = b.op(Op::ZeroExtend, Type::I64, &[padded]);
            total = saturating_product(&mut b, total, padded);
        }
        let radices = sides.into_iter().chain(along).map(|it| (it, Divisor::of(&mut b, it))).collect();
        Bricks { radices, total, fit: b.compare_with(Cond::Le, total, MAX_COUNT) }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.radices
            .iter()
            .flat_map(|(radix, divisor)| divisor.values().into_iter().chain([*radix]))
            .chain([self.total])
    }

    /// Adds to `point` the iteration with this number, and says whether there is one. If not, it adds another.
    pub fn locate(&self, b: &mut Builder, space: &Space, loops: &[LoopId], number: Value, point: &mut Point) -> Value {
        let (mut digits, mut exists) = (Vec::new(), b.bool(true));
        let last = self.radices[..self.radices.len() - 1].iter().fold(number, |number, &(radix, divisor)| {
            let [quotient, digit] = divisor.divide(b, number, radix);
            digits.push(digit);
            quotient
        });
        digits.push(last);
        for (at, &id) in loops.iter().enumerate() {
            let corner = b.mul(digits[loops.len() + at], self.radices[at].0);
            let counter = b.add(corner, digits[at]);
            let is_inside = b.compare(Cond::Lt, counter, space.count(id));
            exists = b.and(exists, is_inside);
            point.insert(id, b.select(is_inside, counter, corner).into());
        }
        exists
    }
}

/// How many pieces of a size cover a count. Both are positive.
fn cover(b: &mut Builder, count: Value, size: Value) -> Value {
    let last = b.binary_with(BinaryOp::Add, count, -1);
    let before = b.binary(BinaryOp::Div, last, size);
    b.binary_with(BinaryOp::Add, before, 1)
}
