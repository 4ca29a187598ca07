//! Rewrites small patterns into the one form that the analyses look for.

use cortado_ir::{BinaryOp, Builder, Cond, Elem, Inst, Op, Type, UnaryOp, Value, eval};

/// Builds a better way to compute `inst`, if there is one.
pub fn rewrite(b: &mut Builder, inst: &Inst) -> Option<Value> {
    match (inst.op, &inst.args[..]) {
        (Op::Binary(op), &[x, y]) if inst.ty.is_int() => integer(b, op, x, y),
        (Op::Unary(UnaryOp::Not), &[x]) => opposite(b, x),
        (Op::Compare(cond), &[x, y]) => compare_choice(b, cond, x, y).or_else(|| compare_sign(b, cond, x, y)),
        (Op::Store | Op::StoreVector, _) => store(b, inst),
        (Op::Unary(op @ (UnaryOp::ToByte | UnaryOp::ToShort)), &[x]) => (b.func[x].op == Op::Unary(op)).then_some(x),
        (Op::Convert, &[x]) if (b.func.ty(x), inst.ty) == (Type::F64, Type::F32) => super::floats::in_float(b, x),
        (Op::Select, &[condition, yes, no]) => select(b, condition, yes, no),
        _ => None,
    }
}

fn integer(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let inner = b.func[x].clone();
    match (op, b.func.int(y)) {
        (_, None) if op.commutes() && b.func.int(x).is_some() => Some(b.binary(op, y, x)),
        (BinaryOp::And, Some(mask)) if mask >= 0 && mask < 1 << low_zeros(b, &inner) => {
            Some(b.func.constant(inner.ty, 0))
        }
        (BinaryOp::Add, None) if inner.op == Op::Binary(BinaryOp::Sub) && inner.args[1] == y => Some(inner.args[0]),
        (BinaryOp::Sub, None) if inner.op == Op::Binary(BinaryOp::Add) && inner.args.contains(&y) => {
            Some(inner.args[usize::from(inner.args[0] == y)])
        }
        (BinaryOp::Sub, Some(constant)) => Some(b.binary_with(BinaryOp::Add, x, constant.wrapping_neg())),
        (BinaryOp::Add | BinaryOp::And, Some(_))
            if inner.op == Op::Binary(op) && b.func.int(inner.args[1]).is_some() =>
        {
            let both = b.binary(op, inner.args[1], y);
            Some(b.binary(op, inner.args[0], both))
        }
        _ => None,
    }
}

/// How many low bits a product with a constant certainly has clear, up to 31.
fn low_zeros(b: &Builder, inst: &Inst) -> u32 {
    match (inst.op, inst.args.get(1).and_then(|&arg| b.func.int(arg))) {
        (Op::Binary(BinaryOp::Mul), Some(factor)) => factor.trailing_zeros().min(31),
        (Op::Binary(BinaryOp::Shl), Some(count)) => count as u32 & 31,
        _ => 0,
    }
}

/// A store narrows its value anyway.
fn store(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let narrowing = match b.func.ty(inst.args[0]).elem()? {
        Elem::Byte => UnaryOp::ToByte,
        Elem::Short => UnaryOp::ToShort,
        _ => return None,
    };
    let mut args = inst.args.clone();
    args[2..]
        .iter_mut()
        .filter(|value| b.func[**value].op == Op::Unary(narrowing))
        .for_each(|value| *value = b.func[*value].args[0]);
    (args != inst.args).then(|| b.op(inst.op, Type::Void, &args))
}

/// The comparison that holds exactly when an integer comparison does not.
fn opposite(b: &mut Builder, comparison: Value) -> Option<Value> {
    let (Op::Compare(cond), &[x, y]) = (b.func[comparison].op, &b.func[comparison].args[..]) else { return None };
    Some(match cond {
        Cond::Eq => b.compare(Cond::Ne, x, y),
        Cond::Ne => b.compare(Cond::Eq, x, y),
        _ if b.func.ty(x).is_float() => return None,
        Cond::Lt => b.compare(Cond::Le, y, x),
        Cond::Le => b.compare(Cond::Lt, y, x),
        Cond::LtUnsigned => b.compare(Cond::LeUnsigned, y, x),
        Cond::LeUnsigned => b.compare(Cond::LtUnsigned, y, x),
    })
}

/// Compares a choice between two constants, such as a Java `boolean`, with a constant.
fn compare_choice(b: &mut Builder, cond: Cond, x: Value, y: Value) -> Option<Value> {
    let (choice, constant) = (&b.func[x], b.func.bits(y)?);
    let outcomes = match choice.op {
        Op::Select => [b.func.bits(choice.args[1])?, b.func.bits(choice.args[2])?],
        Op::ZeroExtend if choice.ty == Type::I32 => [1, 0],
        _ => return None,
    };
    let condition = choice.args[0];
    Some(match outcomes.map(|bits| eval::compare(cond, choice.ty, bits, constant)) {
        [true, false] => condition,
        [false, true] => b.not(condition),
        [always, _] => b.bool(always),
    })
}

/// Compares the result of `Integer.compare` or its kin with a constant.
fn compare_sign(b: &mut Builder, cond: Cond, x: Value, y: Value) -> Option<Value> {
    let func = &*b.func;
    let choice = |value: Value, wanted: Cond| match (func[value].op, &func[value].args[..]) {
        (Op::Select, &[test, yes, no]) if func[test].op == Op::Compare(wanted) => {
            Some((&func[test].args[..], func.bits(yes)?, no))
        }
        _ => None,
    };
    let (sign, constant) = func.bits(y).map(|it| (x, it)).or_else(|| Some((y, func.bits(x)?)))?;
    let (&[p, q], less, otherwise) = choice(sign, Cond::Lt)? else { return None };
    let (_, equal, greater) = choice(otherwise, Cond::Eq).filter(|it| it.0 == [p, q] && func.ty(p).is_int())?;
    let holds = |bits| {
        let [left, right] = if sign == x { [bits, constant] } else { [constant, bits] };
        eval::compare(cond, func.ty(sign), left, right)
    };
    Some(match [less, equal, func.bits(greater)?].map(holds) {
        [true, false, false] => b.compare(Cond::Lt, p, q),
        [true, true, false] => b.compare(Cond::Le, p, q),
        [false, true, true] => b.compare(Cond::Le, q, p),
        [false, false, true] => b.compare(Cond::Lt, q, p),
        [false, true, false] => b.compare(Cond::Eq, p, q),
        [true, false, true] => b.compare(Cond::Ne, p, q),
        [always, ..] => b.bool(always),
    })
}

fn select(b: &mut Builder, condition: Value, yes: Value, no: Value) -> Option<Value> {
    if b.func[condition].op == Op::Unary(UnaryOp::Not) {
        return Some(b.select(b.func[condition].args[0], no, yes));
    }
    // Two nested choices that share an outcome are one choice.
    [(yes, no, true), (no, yes, false)].into_iter().find_map(|(nested, shared, nested_if)| {
        let (Op::Select, &[inner, first, second]) = (b.func[nested].op, &b.func[nested].args[..]) else { return None };
        let (other, other_if) =
            [(first, true), (second, false)][[second, first].iter().position(|&it| it == shared)?];
        let [outer, inner] =
            [(condition, nested_if), (inner, other_if)].map(|(it, holds)| if holds { it } else { b.not(it) });
        let both = b.and(outer, inner);
        Some(b.select(both, other, shared))
    })
}
