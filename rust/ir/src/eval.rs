//! What every arithmetic operation means: Java's result, on raw bits.
//!
//! Constant folding, host code and the simulator all compute through [`apply`].

use crate::{BinaryOp, Cond, Op, Type, UnaryOp};

/// Computes an operation for which [`Op::is_arithmetic`] holds. `from` is the type of its first operand, `to` that of
/// its result, and operands that it does not have are ignored.
#[inline]
pub fn apply(op: Op, from: Type, to: Type, [a, b, c]: [u64; 3]) -> u64 {
    match op {
        Op::Binary(op) => binary(op, to, a, b),
        Op::Unary(op) => unary(op, from, a),
        Op::Compare(cond) => u64::from(compare(cond, from, a, b)),
        Op::Select if a != 0 => b,
        Op::Select => c,
        Op::Fma if to == Type::F32 => from_f32(f32_of(a).mul_add(f32_of(b), f32_of(c))),
        Op::Fma => f64::from_bits(a).mul_add(f64::from_bits(b), f64::from_bits(c)).to_bits(),
        Op::Convert => convert(from, to, a),
        Op::ZeroExtend | Op::Bitcast => a,
        Op::Cell => binary(BinaryOp::Add, Type::I32, a, b),
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}

fn f32_of(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn from_f32(value: f32) -> u64 {
    u64::from(value.to_bits())
}

/// Widening is exact, so comparisons and casts to integers need only one float type.
fn widened(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f64::from(f32_of(bits)) } else { f64::from_bits(bits) }
}

macro_rules! float_binary {
    ($op:expr, $a:expr, $b:expr) => {{
        let (a, b) = ($a, $b);
        match $op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::Div => a / b,
            BinaryOp::Rem => a % b,
            BinaryOp::Min | BinaryOp::Max if a.is_nan() || b.is_nan() => a + b,
            BinaryOp::Min => std::cmp::min_by(a, b, |a, b| a.total_cmp(b)),
            BinaryOp::Max => std::cmp::max_by(a, b, |a, b| a.total_cmp(b)),
            other => unreachable!("{other:?} on floats"),
        }
    }};
}

#[inline]
pub fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    match ty {
        Type::F32 => from_f32(float_binary!(op, f32_of(a), f32_of(b))),
        Type::F64 => float_binary!(op, f64::from_bits(a), f64::from_bits(b)).to_bits(),
        _ => ty.truncate(integer_binary(op, ty, a, b)),
    }
}

#[inline]
fn integer_binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    let width = if ty == Type::I64 { 64 } else { 32 };
    let (x, y, count) = (ty.signed(a), ty.signed(b), b as u32 & (width - 1));
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div | BinaryOp::Rem | BinaryOp::DivUnsigned | BinaryOp::RemUnsigned if b == 0 => 0,
        BinaryOp::Div => x.wrapping_div(y) as u64,
        BinaryOp::Rem => x.wrapping_rem(y) as u64,
        BinaryOp::DivUnsigned => a / b,
        BinaryOp::RemUnsigned => a % b,
        BinaryOp::MulHigh => ((i128::from(x) * i128::from(y)) >> width) as u64,
        BinaryOp::MulHighUnsigned => ((u128::from(a) * u128::from(b)) >> width) as u64,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => (x >> count) as u64,
        BinaryOp::ShrUnsigned => a >> count,
        BinaryOp::Min => x.min(y) as u64,
        BinaryOp::Max => x.max(y) as u64,
    }
}

macro_rules! float_unary {
    ($op:expr, $a:expr) => {
        match $op {
            UnaryOp::Neg => -$a,
            UnaryOp::Abs => $a.abs(),
            UnaryOp::Sqrt => $a.sqrt(),
            UnaryOp::Floor => $a.floor(),
            UnaryOp::Ceil => $a.ceil(),
            UnaryOp::Rint => $a.round_ties_even(),
            UnaryOp::FastSin => $a.sin(),
            UnaryOp::FastCos => $a.cos(),
            UnaryOp::FastExp2 => $a.exp2(),
            UnaryOp::FastLog2 => $a.log2(),
            other => unreachable!("{other:?} on floats"),
        }
    };
}

pub fn unary(op: UnaryOp, ty: Type, a: u64) -> u64 {
    let unused_bits = if ty == Type::I32 { 32 } else { 0 };
    match (ty, op) {
        (Type::F32, _) => from_f32(float_unary!(op, f32_of(a))),
        (Type::F64, _) => float_unary!(op, f64::from_bits(a)).to_bits(),
        (_, UnaryOp::Neg) => ty.truncate(a.wrapping_neg()),
        (_, UnaryOp::Not) => a ^ 1,
        (_, UnaryOp::Usually) => a,
        (_, UnaryOp::Abs) => ty.truncate(ty.signed(a).unsigned_abs()),
        (_, UnaryOp::BitCount) => u64::from(a.count_ones()),
        (_, UnaryOp::LeadingZeros) => u64::from(a.leading_zeros() - unused_bits),
        (_, UnaryOp::ReverseBits) => a.reverse_bits() >> unused_bits,
        (_, UnaryOp::ReverseBytes) => a.swap_bytes() >> unused_bits,
        (_, UnaryOp::ToByte) => u64::from(a as i8 as u32),
        (_, UnaryOp::FromHalf) => from_f32(crate::small_float::from_half(a as u16)),
        (_, UnaryOp::ToHalf) => crate::small_float::to_half(f32_of(a)).into(),
        (_, UnaryOp::ToShort) => u64::from(a as i16 as u32),
        _ => unreachable!("{op:?} on {ty}"),
    }
}

#[inline]
pub fn compare(cond: Cond, ty: Type, a: u64, b: u64) -> bool {
    let order = match cond {
        _ if ty.is_float() => widened(ty, a).partial_cmp(&widened(ty, b)),
        Cond::Lt | Cond::Le => Some(ty.signed(a).cmp(&ty.signed(b))),
        _ => Some(a.cmp(&b)),
    };
    order.map_or(cond == Cond::Ne, |order| match cond {
        Cond::Eq => order.is_eq(),
        Cond::Ne => order.is_ne(),
        Cond::Lt | Cond::LtUnsigned => order.is_lt(),
        Cond::Le | Cond::LeUnsigned => order.is_le(),
    })
}

/// Rust's casts saturate and send NaN to zero, as Java's do.
pub fn convert(from: Type, to: Type, a: u64) -> u64 {
    match (from.is_float(), to) {
        (true, Type::I32) => u64::from(widened(from, a) as i32 as u32),
        (true, Type::I64) => widened(from, a) as i64 as u64,
        (true, Type::F32) => from_f32(widened(from, a) as f32),
        (true, _) => widened(from, a).to_bits(),
        (false, Type::F32) => from_f32(from.signed(a) as f32),
        (false, Type::F64) => (from.signed(a) as f64).to_bits(),
        (false, _) => to.truncate(from.signed(a) as u64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int(op: BinaryOp, a: i32, b: i32) -> i32 {
        binary(op, Type::I32, u64::from(a as u32), u64::from(b as u32)) as i32
    }

    #[test]
    fn integer_division_wraps_and_truncates() {
        assert_eq!(int(BinaryOp::Div, i32::MIN, -1), i32::MIN);
        assert_eq!(int(BinaryOp::Rem, i32::MIN, -1), 0);
        assert_eq!(int(BinaryOp::Rem, -7, 2), -1);
    }

    #[test]
    fn shift_counts_are_masked() {
        assert_eq!(int(BinaryOp::Shl, 1, 33), 2);
        assert_eq!(int(BinaryOp::ShrUnsigned, -1, -4), 15);
        assert_eq!(int(BinaryOp::Shr, -16, 34), -4);
    }

    #[test]
    fn min_keeps_nan_and_orders_zeros() {
        assert!(f32_of(binary(BinaryOp::Min, Type::F32, from_f32(1.0), from_f32(f32::NAN))).is_nan());
        assert_eq!(binary(BinaryOp::Min, Type::F32, from_f32(0.0), from_f32(-0.0)), from_f32(-0.0));
    }

    #[test]
    fn casts_saturate_and_send_nan_to_zero() {
        assert_eq!(convert(Type::F64, Type::I64, f64::NAN.to_bits()), 0);
        assert_eq!(convert(Type::F32, Type::I32, from_f32(-1e30)) as i32, i32::MIN);
    }
}
