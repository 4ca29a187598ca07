//! One number for the iterations of several loops, so that threads fill up whatever the loops' own counts are.

use cortado_ir::{BinaryOp, Builder, Cond, Type, UnaryOp, Value};

use super::lanes::{Coordinate, Point};
use super::{MAX_COUNT, Space};
use crate::edit::saturating_product;
use crate::loops::LoopId;

/// Host values with which a thread divides a number below 2^31 by multiplying, after Granlund and Montgomery.
#[derive(Clone, Copy)]
pub struct Divisor {
    multiplier: Value,
    shift: Value,
}

impl Divisor {
    pub fn of(b: &mut Builder, count: Value) -> Divisor {
        let shift = ceil_log2(b, count);
        let (power, wide) = (b.i64(1 << 31), b.convert(Type::I64, count));
        let scaled = b.binary(BinaryOp::Shl, power, shift);
        let quotient = b.binary(BinaryOp::Div, scaled, wide);
        let multiplier = b.binary_with(BinaryOp::Add, quotient, 1);
        Divisor { multiplier: b.convert(Type::I32, multiplier), shift }
    }

    pub fn values(self) -> [Value; 2] {
        [self.multiplier, self.shift]
    }

    /// The quotient and the remainder, by the `count` that it was made of.
    pub fn divide(self, b: &mut Builder, number: Value, count: Value) -> [Value; 2] {
        let doubled = b.add(number, number);
        let high = b.binary(BinaryOp::MulHighUnsigned, doubled, self.multiplier);
        let quotient = b.binary(BinaryOp::ShrUnsigned, high, self.shift);
        let whole = b.mul(quotient, count);
        [quotient, b.sub(number, whole)]
    }
}

/// Of a positive integer, as an `I32`.
pub fn ceil_log2(b: &mut Builder, number: Value) -> Value {
    let (below, bits) =
        (b.binary_with(BinaryOp::Add, number, -1), if b.func.ty(number) == Type::I64 { 64 } else { 32 });
    let (zeros, bits) = (b.unary(UnaryOp::LeadingZeros, below), b.i32(bits));
    b.sub(bits, zeros)
}

impl Space {
    /// Host code: how many iterations some uniform loops have together, as an `I64` that stops growing far past
    /// [`MAX_COUNT`]; and whether they can be numbered.
    pub fn extent(&mut self, loops: &[LoopId]) -> (Value, Value) {
        let counts: Vec<_> = loops.iter().filter_map(|&id| self.nest.known_trip(id)).map(|it| it.count).collect();
        let mut b = self.nest.host();
        let product = counts.into_iter().reduce(|product, count| saturating_product(&mut b, product, count));
        let product = product.unwrap_or_else(|| b.i64(1));
        (product, b.compare_with(Cond::Le, product, MAX_COUNT))
    }

    /// The same in a kernel, as an `I32`.
    pub fn total(&self, b: &mut Builder, loops: &[LoopId]) -> Value {
        loops.iter().fold(b.i32(1), |product, &id| b.mul(product, self.count(id)))
    }

    /// Adds to `point` the iteration with this number. The first of the loops counts fastest.
    pub fn locate(&self, b: &mut Builder, loops: &[LoopId], number: Coordinate, point: &mut Point) {
        let Some((&slowest, others)) = loops.split_last() else { return };
        let rest = others.iter().fold(number, |number, id| {
            let number = number.build(b);
            let [quotient, counter] = self.divisors[id].divide(b, number, self.count(*id));
            point.insert(*id, counter.into());
            quotient.into()
        });
        point.insert(slowest, rest);
    }

    /// Undoes [`Space::locate`].
    pub fn number(&self, b: &mut Builder, loops: &[LoopId], point: &Point) -> Value {
        loops.iter().rev().fold(b.i32(0), |number, id| {
            let (whole, counter) = (b.mul(number, self.count(*id)), point[id].build(b));
            b.add(whole, counter)
        })
    }
}
