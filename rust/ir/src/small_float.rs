//! Floating-point formats that are narrower than a float.

use crate::MatrixType;

/// What the hardware makes of any NaN.
const HALF_NAN: u16 = 0x7fff;
const HALF_INFINITY: u16 = 0x7c00;

/// The number in the low bits of `bits`.
pub fn decode(ty: MatrixType, bits: u32) -> f32 {
    match ty {
        MatrixType::F16 => from_half(bits as u16),
        MatrixType::Bf16 => f32::from_bits(bits << 16),
        MatrixType::Tf32 => f32::from_bits(bits & !0x1fff),
        MatrixType::F64 => unreachable!("a double is no small float"),
        MatrixType::Int8 => f32::from(bits as i8),
        MatrixType::Uint8 => f32::from(bits as u8),
        MatrixType::Uint8Int8 | MatrixType::Int8Uint8 => unreachable!("{ty:?} is a pair of types"),
        MatrixType::E5m2 => from_half((bits << 8) as u16),
        MatrixType::E4m3 if bits & 0x7f == 0x7f => f32::NAN,
        // Its bias is 8 less than a half's.
        MatrixType::E4m3 => from_half(((bits & 0x80) << 8 | (bits & 0x7f) << 7) as u16) * 256.0,
    }
}

pub fn from_half(bits: u16) -> f32 {
    let size = match bits & 0x7fff {
        HALF_INFINITY => f32::INFINITY,
        size if size > HALF_INFINITY => f32::NAN,
        size => f32::from_bits(u32::from(size) << 13) * 2f32.powi(112),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// Rounds to the nearest, and ties to even.
pub fn to_half(value: f32) -> u16 {
    if value.is_nan() {
        return HALF_NAN;
    }
    let exponent = ((value.abs().to_bits() >> 23) as i32 - 127).clamp(-14, 16);
    let steps = (f64::from(value.abs()) * 2f64.powi(10 - exponent)).round_ties_even();
    let size = (f64::from((exponent + 14) << 10) + steps).min(HALF_INFINITY.into());
    u16::from(value.is_sign_negative()) << 15 | size as u16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_the_round_trip() {
        for bits in (0..=u16::MAX).filter(|bits| bits & 0x7fff <= HALF_INFINITY) {
            assert_eq!(to_half(from_half(bits)), bits);
        }
    }

    #[test]
    fn ties_go_to_even_and_overflow_to_infinity() {
        assert_eq!([2049.0, 2051.0, 65519.0, 65520.0].map(to_half), [0x6800, 0x6802, 0x7bff, HALF_INFINITY]);
        assert_eq!([0x7e, 0x01, 0xb8].map(|bits| decode(MatrixType::E4m3, bits)), [448.0, 1.0 / 512.0, -1.0]);
    }
}
