//! Division by a constant as a multiplication, after Granlund and Montgomery.
//!
//! The assembler does not do this, even for powers of two, and its 64-bit division is a long subroutine.

use cortado_ir::BinaryOp::{self, Add, MulHigh, MulHighUnsigned, Shr, ShrUnsigned, Sub};

use crate::operand::{Class, Operand};

fn count(bits: u32) -> Operand {
    Operand::Immediate(Class::B32, bits.into())
}

fn low_bits(class: Class, number: u128) -> Operand {
    Operand::Immediate(class, number as u64 & (u64::MAX >> (64 - class.width())))
}

fn ceil_log2(number: u128) -> u32 {
    number.next_power_of_two().ilog2()
}

/// The quotient rounded toward zero, in steps made by `apply`. The divisor is not zero.
pub(crate) fn signed(mut apply: impl FnMut(BinaryOp, Operand, Operand) -> Operand, a: Operand, by: i64) -> Operand {
    let (class, width) = (a.class(), a.class().width());
    let magnitude = u128::from(by.unsigned_abs());
    let log = ceil_log2(magnitude);
    let quotient = if magnitude == 1 {
        a
    } else if magnitude.is_power_of_two() {
        let sign = apply(Shr, a, count(width - 1));
        let bias = apply(ShrUnsigned, sign, count(width - log));
        let biased = apply(Add, a, bias);
        apply(Shr, biased, count(log))
    } else {
        // The multiplier's top bit is set, so it reads as negative, and adding `a` makes up for that.
        let high = apply(MulHigh, a, low_bits(class, (1 << (width + log - 1)) / magnitude + 1));
        let high = apply(Add, high, a);
        let floor = apply(Shr, high, count(log - 1));
        let negative = apply(ShrUnsigned, a, count(width - 1));
        apply(Add, floor, negative)
    };
    if by < 0 { apply(Sub, low_bits(class, 0), quotient) } else { quotient }
}

/// As [`signed`], for operands without signs.
pub(crate) fn unsigned(mut apply: impl FnMut(BinaryOp, Operand, Operand) -> Operand, a: Operand, by: u64) -> Operand {
    let by = u128::from(by);
    let log = ceil_log2(by);
    if by.is_power_of_two() {
        return apply(ShrUnsigned, a, count(log));
    }
    // The multiplier has one bit more than a word, so `a` is added in, and halved first lest the sum overflow.
    let multiplier = (((1 << log) - by) << a.class().width()) / by + 1;
    let high = apply(MulHighUnsigned, a, low_bits(a.class(), multiplier));
    let difference = apply(Sub, a, high);
    let half = apply(ShrUnsigned, difference, count(1));
    let mean = apply(Add, half, high);
    apply(ShrUnsigned, mean, count(log - 1))
}

#[cfg(test)]
mod tests {
    use cortado_ir::{Type, eval};

    use super::*;

    fn bits(operand: Operand) -> u64 {
        let Operand::Immediate(_, bits) = operand else { unreachable!() };
        bits
    }

    #[test]
    fn every_sequence_gives_the_true_quotient() {
        for ty in [Type::I32, Type::I64] {
            let class = Class::of(ty);
            let apply = |op, a, b| Operand::Immediate(class, eval::binary(op, ty, bits(a), bits(b)));
            let near_powers =
                (0..64).flat_map(|power| [-1, 0, 1].map(|step| (1u64 << power).wrapping_add_signed(step)));
            let scattered = (1..100u64).map(|n| n.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (n % 64));
            let numbers = (0..130).chain(near_powers).chain(scattered).flat_map(|n| [n, n.wrapping_neg()]);
            let numbers: Vec<_> = numbers.map(|n| ty.truncate(n)).collect();
            for &by in numbers.iter().filter(|&&by| by != 0) {
                // Errors would show first just below the largest multiples.
                let tops = [u64::MAX, u64::MAX >> 1, u64::MAX >> 33].map(|top| ty.truncate(top) / by * by);
                for a in numbers.iter().copied().chain(tops).chain(tops.map(|top| ty.truncate(top.wrapping_sub(1)))) {
                    let dividend = Operand::Immediate(class, a);
                    let found = [signed(apply, dividend, ty.signed(by)), unsigned(apply, dividend, by)].map(bits);
                    let expected = [BinaryOp::Div, BinaryOp::DivUnsigned].map(|op| eval::binary(op, ty, a, by));
                    assert_eq!(found, expected, "{a} / {by} as {ty}");
                }
            }
        }
    }
}
