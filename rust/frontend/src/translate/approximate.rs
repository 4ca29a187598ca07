//! `Math`'s functions of floats under `fastMath`, built on the hardware's approximations.

use std::f32::consts::{LN_2, LOG2_E, LOG10_2};

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, UnaryOp, Value};

/// Whole powers up to this are products, which are both faster and closer.
const LARGEST_PRODUCT: f32 = 8.0;
/// Below this, `tanh` takes its series, since the exponential's form would cancel.
const SMALL_TANH: f32 = 0.25;

/// The operands and the result are floats.
pub fn approximate(ir: &mut Builder, name: &str, operands: &[Value]) -> Option<Value> {
    Some(match (name, operands) {
        ("sin", &[x]) => ir.unary(UnaryOp::FastSin, x),
        ("cos", &[x]) => ir.unary(UnaryOp::FastCos, x),
        ("tan", &[x]) => {
            let (sin, cos) = (ir.unary(UnaryOp::FastSin, x), ir.unary(UnaryOp::FastCos, x));
            ir.binary(BinaryOp::Div, sin, cos)
        }
        ("exp", &[x]) => exp2_of_multiple(ir, x, LOG2_E),
        ("log" | "log10", &[x]) => {
            let logarithm = ir.unary(UnaryOp::FastLog2, x);
            times(ir, logarithm, if name == "log" { LN_2 } else { LOG10_2 })
        }
        ("tanh", &[x]) => tanh(ir, x),
        ("pow", &[x, y]) => pow(ir, x, y),
        _ => return None,
    })
}

fn float(ir: &mut Builder, value: f32) -> Value {
    ir.func.constant(Type::F32, value.to_bits().into())
}

fn times(ir: &mut Builder, x: Value, factor: f32) -> Value {
    let factor = float(ir, factor);
    ir.mul(x, factor)
}

fn compare(ir: &mut Builder, cond: Cond, x: Value, constant: f32) -> Value {
    let constant = float(ir, constant);
    ir.compare(cond, x, constant)
}

fn exp2_of_multiple(ir: &mut Builder, x: Value, factor: f32) -> Value {
    let exponent = times(ir, x, factor);
    ir.unary(UnaryOp::FastExp2, exponent)
}

fn tanh(ir: &mut Builder, x: Value) -> Value {
    let [one, two, last] = [1.0, 2.0, -17.0 / 315.0].map(|value| float(ir, value));
    let exponential = exp2_of_multiple(ir, x, 2.0 * LOG2_E);
    let denominator = ir.add(exponential, one);
    let shortfall = ir.binary(BinaryOp::Div, two, denominator);
    let large = ir.sub(one, shortfall);

    let square = ir.mul(x, x);
    let series = [2.0 / 15.0, -1.0 / 3.0, 1.0].into_iter().fold(last, |sum, coefficient| {
        let coefficient = float(ir, coefficient);
        ir.op(Op::Fma, Type::F32, &[sum, square, coefficient])
    });
    let small = ir.mul(x, series);
    let is_small = compare(ir, Cond::Lt, square, SMALL_TANH * SMALL_TANH);
    ir.select(is_small, small, large)
}

fn pow(ir: &mut Builder, x: Value, y: Value) -> Value {
    let known = ir.func.bits(y).map(|bits| f32::from_bits(bits as u32));
    if let Some(power) = known.filter(|power| power.fract() == 0.0 && (1.0..=LARGEST_PRODUCT).contains(power)) {
        return (1..power as u32).fold(x, |product, _| ir.mul(product, x));
    }
    let [one, nan] = [1.0, f32::NAN].map(|value| float(ir, value));
    let base = ir.unary(UnaryOp::Abs, x);
    let logarithm = ir.unary(UnaryOp::FastLog2, base);
    let exponent = ir.mul(logarithm, y);
    let magnitude = ir.unary(UnaryOp::FastExp2, exponent);

    // A negative base has only whole powers, and keeps its sign in the odd ones.
    let half = times(ir, y, 0.5);
    let [is_whole, is_even] = [y, half].map(|number| {
        let nearest = ir.unary(UnaryOp::Rint, number);
        ir.compare(Cond::Eq, nearest, number)
    });
    let negated = ir.unary(UnaryOp::Neg, magnitude);
    let not_even = ir.select(is_whole, negated, nan);
    let of_negative = ir.select(is_even, magnitude, not_even);
    let is_negative = compare(ir, Cond::Lt, x, 0.0);
    let power = ir.select(is_negative, of_negative, magnitude);
    let is_zeroth = compare(ir, Cond::Eq, y, 0.0);
    ir.select(is_zeroth, one, power)
}
