//! Operations whose result is a constant or a value that already exists.

use crate::{BinaryOp, Cond, Function, Op, Type, UnaryOp, Value, eval};

/// The result of an operation, where it needs no instruction.
pub fn fold(func: &mut Function, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    if op.is_arithmetic() && args.iter().all(|&arg| func.bits(arg).is_some()) {
        let bits = [0, 1, 2].map(|at| args.get(at).and_then(|&arg| func.bits(arg)).unwrap_or(0));
        return Some(func.constant(ty, eval::apply(op, func.ty(args[0]), ty, bits)));
    }
    match (op, args) {
        (Op::Binary(op), &[a, b]) if !ty.is_float() => {
            identity(func, op, a, b).or_else(|| op.commutes().then(|| identity(func, op, b, a)).flatten())
        }
        (Op::Compare(cond), &[a, b]) => comparison(func, cond, a, b).map(|holds| func.constant(ty, holds.into())),
        (Op::Select, &[condition, a, b]) => match (func.bits(condition), func.bits(a), func.bits(b)) {
            (Some(0), ..) => Some(b),
            (Some(_), ..) => Some(a),
            (_, Some(1), Some(0)) if ty == Type::Bool => Some(condition),
            _ => (a == b).then_some(a),
        },
        (Op::Unary(UnaryOp::Not | UnaryOp::Neg | UnaryOp::ReverseBytes) | Op::Bitcast, &[a]) if func[a].op == op => {
            Some(func[a].args[0])
        }
        (Op::Convert, &[a]) if func.ty(a) == ty => Some(a),
        (Op::Convert, &[a]) if func[a].op == Op::Convert => {
            let original = func[a].args[0];
            let exact = matches!((ty, func.ty(a)), (Type::I32, Type::I64 | Type::F64) | (Type::F32, Type::F64));
            (exact && func.ty(original) == ty).then_some(original)
        }
        (Op::Apart, _) => {
            let numbers: Vec<_> = args.iter().map(|&arg| func.int(arg)).collect::<Option<_>>()?;
            Some(func.constant(ty, crate::apart(&numbers).into()))
        }
        (Op::Length, &[array]) => match func[array].op {
            Op::Const(_) => Some(func.constant(ty, u64::MAX)),
            Op::NewArray | Op::PrivateArray(_) | Op::Grid(crate::GridOp::NewShared) => Some(func[array].args[0]),
            Op::Slice => Some(func[array].args[2]),
            _ => None,
        },
        _ => None,
    }
}

fn identity(func: &mut Function, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
    use BinaryOp::*;
    let ty = func.ty(a);
    let ones = ty.truncate(u64::MAX);
    match (op, func.bits(b)) {
        (Add | Sub | Or | Xor | Shl | Shr | ShrUnsigned, Some(0)) | (Mul | Div | DivUnsigned, Some(1)) => Some(a),
        (Mul | And, Some(0)) => Some(b),
        (Rem | RemUnsigned, Some(1)) => Some(func.constant(ty, 0)),
        (And, Some(bits)) if bits == ones => Some(a),
        (Or, Some(bits)) if bits == ones => Some(b),
        (And | Or | Min | Max, _) if a == b => Some(a),
        (Sub | Xor, _) if a == b => Some(func.constant(ty, 0)),
        _ => None,
    }
}

fn comparison(func: &Function, cond: Cond, a: Value, b: Value) -> Option<bool> {
    if a == b && !func.ty(a).is_float() {
        return Some(matches!(cond, Cond::Eq | Cond::Le | Cond::LeUnsigned));
    }
    let fresh_or_null = |array: Value| matches!(func[array].op, Op::NewArray | Op::Const(_));
    let argument = |array: Value| func.params().contains(&array);
    let apart = |a: Value, b: Value| func[a].op == Op::NewArray && (fresh_or_null(b) || argument(b));
    (apart(a, b) || apart(b, a)).then_some(cond == Cond::Ne)
}
