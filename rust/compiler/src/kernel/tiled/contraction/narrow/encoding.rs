//! The 16-bit or 8-bit numbers that stand for the operands.
//!
//! | One side | The other | Tensor cores take |
//! |---|---|---|
//! | Bytes with a sign or without, summed as `int` | The same | Bytes |
//! | Halves, bfloat16s or small integers | What fits the same format | That format |
//! | bfloat16s | Floats | Three bfloat16s for each float, which have all its bits |
//! | Anything else | Floats | Two halves for each float, which have all but its last two bits |
//!
//! Halves have a short range, so floats are first **scaled** by a power of two for each point and each run.

use cortado_ir::{BinaryOp, Builder, Elem, Function, MatrixType, Op, Type, UnaryOp, Value};

use super::super::bounds::{bounds, magnitude};
use super::super::{Operand, Products};
use crate::edit::Narrowing;

/// The second half of a float is multiplied by two to this power, so that it has the range of the first.
const LOW_EXPONENT: i32 = 11;
/// A scaled float is below two to this power, and the largest of its run is at least half of that.
pub const SCALED_EXPONENT: i32 = 15;
/// The bits of a number's significand, the hidden one included.
const HALF_BITS: u32 = 11;
const BRAIN_BITS: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// With the value that has its bits.
    Half(Value),
    Brain(Value),
    Integer([i64; 2]),
    Float,
}

impl Kind {
    fn of(func: &Function, operand: &Operand) -> Kind {
        let &[factor] = &operand.factors[..] else { return Kind::Float };
        let (inst, signed) = (&func[factor], |[x, y]: [i64; 2]| if operand.is_negated { [-y, -x] } else { [x, y] });
        match (inst.op, inst.args.first().map(|&it| &func[it])) {
            (Op::Bitcast, Some(bits)) if bits.op == Op::Unary(UnaryOp::FromHalf) => Kind::Half(bits.args[0]),
            (Op::Bitcast, Some(bits)) if bits.op == Op::Binary(BinaryOp::Shl) && func.int(bits.args[1]) == Some(16) => {
                Kind::Brain(bits.args[0])
            }
            (op, _) => {
                let integer = if op == Op::Convert && inst.ty.is_float() { inst.args[0] } else { factor };
                bounds(func, integer).map(signed).map_or(Kind::Float, Kind::Integer)
            }
        }
    }

    fn fits(self, matrix: MatrixType) -> bool {
        match (self, matrix) {
            (Kind::Half(_), MatrixType::F16) | (Kind::Brain(_), MatrixType::Bf16) => true,
            (Kind::Integer(range), MatrixType::F16) => magnitude(range) <= 1 << HALF_BITS,
            (Kind::Integer(range), MatrixType::Bf16) => magnitude(range) <= 1 << BRAIN_BITS,
            (Kind::Integer(range), MatrixType::Int8) => range.iter().all(|&it| i8::try_from(it).is_ok()),
            (Kind::Integer(range), MatrixType::Uint8) => range.iter().all(|&it| u8::try_from(it).is_ok()),
            _ => false,
        }
    }
}

pub struct Encoding {
    pub matrix: MatrixType,
    /// The x and the y operand of each product that an iteration adds.
    pub terms: Vec<[Operand; 2]>,
    /// The iteration subtracts them all instead.
    pub is_negated: bool,
    /// How many numbers stand for an operand of each side.
    pub parts: [i32; 2],
    /// No finite operand of a side is larger, if that is one half.
    pub largest: [f32; 2],
}

impl Encoding {
    pub fn of(func: &Function, products: &Products) -> Option<Encoding> {
        let [terms] = &products.terms[..] else { return None };
        let mut terms: Vec<_> = terms.iter().map(|pair| pair.map(|at| products.operands[at].clone())).collect();
        let is_negated = terms.iter().all(|it| it[0].is_negated);
        terms.iter_mut().for_each(|it| it[0].is_negated &= !is_negated);
        let kinds = |side: usize| terms.iter().map(move |it| Kind::of(func, &it[side]));
        let fits = |side: usize, matrix| kinds(side).all(|it| it.fits(matrix));
        let is_brain = |side: usize| fits(side, MatrixType::Bf16) && !fits(side, MatrixType::F16);
        let (matrix, parts) = match products.ty {
            Type::I32 if (0..2).all(|side| fits(side, MatrixType::Int8) || fits(side, MatrixType::Uint8)) => {
                (MatrixType::of_bytes([1, 0].map(|side| fits(side, MatrixType::Int8))), 1)
            }
            Type::F32 if (0..2).any(is_brain) => (MatrixType::Bf16, 3),
            Type::F32 => (MatrixType::F16, 2),
            _ => return None,
        };
        let size = |kind: Kind| if let Kind::Integer(range) = kind { magnitude(range) } else { 1 << 16 };
        let largest = [0, 1].map(|side| kinds(side).map(size).max().unwrap_or(0) as f32);
        let parts = [0, 1].map(|side| if fits(side, matrix) { 1 } else { parts });
        Some(Encoding { matrix, terms, is_negated, parts, largest })
    }

    pub fn is_float(&self) -> bool {
        self.matrix.accumulator() == Elem::Float
    }

    pub fn is_split(&self) -> bool {
        self.parts != [1; 2]
    }

    pub fn is_scaled(&self, side: usize) -> bool {
        self.matrix == MatrixType::F16 && self.parts[side] > 1
    }

    /// The parts of x and of y whose products are large enough to count.
    pub fn pairs(&self) -> Vec<[i32; 2]> {
        let [x, y] = self.parts;
        (0..x).flat_map(|at| (0..y).map(move |other| [at, other])).filter(|it| it[0] + it[1] < x.max(y)).collect()
    }

    /// What a sum of the smallest products is worth.
    pub fn weigh_last_level(&self, b: &mut Builder, sum: Value) -> Value {
        times_power(b, sum, if (0..2).any(|side| self.is_scaled(side)) { -LOW_EXPONENT } else { 0 })
    }

    /// The load that gives a side's number as tensor cores take it, if one does.
    pub fn element(&self, func: &Function, side: usize) -> Option<Value> {
        let [term] = &self.terms[..] else { return None };
        let operand = Some(&term[side]).filter(|it| self.parts[side] == 1 && it.masks.is_empty() && !it.is_negated)?;
        let bits = match Kind::of(func, operand) {
            Kind::Half(bits) | Kind::Brain(bits) => bits,
            _ => Some(operand.factors[0]).filter(|_| !self.is_float())?,
        };
        let keeps_bits = |it: &Narrowing| it.range[1] - it.range[0] + 1 == 1 << self.matrix.bits();
        let load = Narrowing::of(func, bits).filter(keeps_bits).map_or(bits, |it| it.operand);
        (func[load].op == Op::Load && 8 * func.elem(func[load].args[0]).bytes() == self.matrix.bits()).then_some(load)
    }

    /// The bits of each part of an operand, which has been scaled if it must be. The largest comes first.
    pub fn encode(&self, b: &mut Builder, side: usize, mut value: Value) -> Vec<Value> {
        if !self.is_float() {
            return vec![value];
        }
        let part = |_| {
            let bits = b.op(Op::Bitcast, Type::I32, &[value]);
            let (part, taken, weight) = if self.matrix == MatrixType::F16 {
                let half = b.unary(UnaryOp::ToHalf, bits);
                (half, b.unary(UnaryOp::FromHalf, half), LOW_EXPONENT)
            } else {
                (b.binary_with(BinaryOp::ShrUnsigned, bits, 16), b.binary_with(BinaryOp::And, bits, -1 << 16), 0)
            };
            let taken = b.op(Op::Bitcast, Type::F32, &[taken]);
            let rest = b.sub(value, taken);
            value = times_power(b, rest, weight);
            part
        };
        (0..self.parts[side]).map(part).collect()
    }
}

pub fn float(b: &mut Builder, value: f32) -> Value {
    b.func.constant(Type::F32, value.to_bits().into())
}

/// A float times a power of two.
pub fn times_power(b: &mut Builder, value: Value, exponent: i32) -> Value {
    let power = float(b, 2f32.powi(exponent));
    if exponent == 0 { value } else { b.mul(value, power) }
}
