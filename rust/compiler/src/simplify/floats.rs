//! Computes in float what Java computes in double and then narrows, where the bits are the same.
//!
//! `Math` has most functions for double only, which costs a GPU from 2 to 64 times as much. A double has more than
//! twice a float's digits, so after one of `+ - * /` or a square root, rounding twice is the same as rounding once.

use cortado_ir::{BinaryOp, Builder, Function, Op, Type, UnaryOp, Value, Values};

/// How far to look through operations that do not round.
const DEPTH: u32 = 4;

/// The float that a double narrows to.
pub fn in_float(b: &mut Builder, double: Value) -> Option<Value> {
    use BinaryOp::*;
    let inst = &b.func[double];
    let rounds_once = matches!(inst.op, Op::Binary(Add | Sub | Mul | Div) | Op::Unary(UnaryOp::Sqrt));
    let operand_fits = |&operand: &Value| {
        // Fast math has the hardware's reciprocal square root.
        let root = &b.func[operand];
        let is_fast_root =
            inst.is_fast() && inst.op == Op::Binary(Div) && root.op == Op::Unary(UnaryOp::Sqrt) && root.is_fast();
        is_float(b.func, if is_fast_root { root.args[0] } else { operand }, DEPTH)
    };
    let fits = if rounds_once { inst.args.iter().all(operand_fits) } else { is_float(b.func, double, DEPTH) };
    fits.then(|| rebuild(b, double))
}

/// Whether a double is sure to be some float exactly.
fn is_float(func: &Function, value: Value, depth: u32) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let inst = &func[value];
    let all = |operands: &[Value]| depth > 0 && operands.iter().all(|&operand| is_float(func, operand, depth - 1));
    match inst.op {
        Op::Const(bits) => f64::from(f64::from_bits(bits) as f32).to_bits() == bits,
        Op::Convert => func.ty(inst.args[0]) == Type::F32,
        Op::Unary(Neg | Abs | Floor | Ceil | Rint) | Op::Binary(Min | Max | Rem) => all(&inst.args),
        Op::Select => all(&inst.args[1..]),
        _ => false,
    }
}

fn rebuild(b: &mut Builder, value: Value) -> Value {
    let inst = b.func[value].clone();
    match inst.op {
        _ if inst.ty == Type::Bool => value,
        Op::Const(_) | Op::Convert => b.convert(Type::F32, value),
        op => {
            let operands: Values = inst.args.iter().map(|&operand| rebuild(b, operand)).collect();
            Builder { func: b.func, math: b.math.min(inst.math), ..*b }.op(op, Type::F32, &operands)
        }
    }
}
