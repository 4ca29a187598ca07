//! Recognises the casts and masks that cut an integer down to its low bits.

use cortado_ir::{BinaryOp, Elem, Function, Op, Type, UnaryOp, Value};

const BYTE: [i64; 2] = [i8::MIN as i64, i8::MAX as i64];
const SHORT: [i64; 2] = [i16::MIN as i64, i16::MAX as i64];
const CHAR: [i64; 2] = [0, u16::MAX as i64];

/// An instruction that does nothing but cut its operand to fewer bits.
#[derive(Clone, Copy)]
pub struct Narrowing {
    pub operand: Value,
    /// The least and the greatest of the values that it leaves alone.
    pub range: [i64; 2],
}

impl Narrowing {
    pub fn of(func: &Function, value: Value) -> Option<Narrowing> {
        let inst = &func[value];
        let is_low_bits = |mask: &i64| *mask > 0 && mask & mask.wrapping_add(1) == 0;
        let range = match inst.op {
            Op::Unary(UnaryOp::ToByte) => BYTE,
            Op::Unary(UnaryOp::ToShort) => SHORT,
            Op::Binary(BinaryOp::And) => [0, func.int(inst.args[1]).filter(is_low_bits)?],
            _ => return None,
        };
        Some(Narrowing { operand: inst.args[0], range })
    }
}

/// The narrow type that an `int` has been cast to, and what it was before.
pub fn cast(func: &Function, value: Value) -> Option<(Elem, Value)> {
    let narrowing = Narrowing::of(func, value).filter(|_| func.ty(value) == Type::I32)?;
    let elem = match narrowing.range {
        BYTE => Elem::Byte,
        SHORT => Elem::Short,
        CHAR => Elem::Char,
        _ => return None,
    };
    Some((elem, narrowing.operand))
}

/// Whether an element is sure to hold the value unchanged.
pub fn fits(func: &Function, value: Value, elem: Elem) -> bool {
    match func[value].op {
        _ if elem.bytes() >= 4 => true,
        Op::Const(bits) => elem.widen(bits) == bits,
        Op::Load => func.ty(func[value].args[0]).elem() == Some(elem),
        _ => cast(func, value).is_some_and(|(to, _)| to == elem),
    }
}

/// Whether the low bits of the result depend on the low bits of the operands alone, so that narrowing can wait.
pub fn keeps_low_bits(op: Op) -> bool {
    use BinaryOp::*;
    matches!(op, Op::Binary(Add | Sub | Mul | And | Or | Xor))
}
