//! The values that an `int` can have, as far as the types and masks that it comes from tell.

use cortado_ir::{BinaryOp, Elem, Function, Op, Type, Value};

use crate::edit::Narrowing;

const MAX_DEPTH: u32 = 8;

/// The least and the greatest. None if the value is no `int`, or if its own arithmetic may have wrapped.
pub fn bounds(func: &Function, value: Value) -> Option<[i64; 2]> {
    within(func, value, MAX_DEPTH)
}

/// The greatest absolute value.
pub fn magnitude([least, greatest]: [i64; 2]) -> i64 {
    greatest.max(-least)
}

fn within(func: &Function, value: Value, depth: u32) -> Option<[i64; 2]> {
    const ANY: [i64; 2] = [i32::MIN as i64, i32::MAX as i64];
    let inst = Some(&func[value]).filter(|it| it.ty == Type::I32 && depth > 0)?;
    let operand = |at: usize| within(func, inst.args[at], depth - 1);
    let shift = || func.int(inst.args[1]).map(|count| count & 31);
    let found = match inst.op {
        _ if let Some(constant) = func.int(value) => [constant; 2],
        _ if let Some(narrowing) = Narrowing::of(func, value) => narrowing.range,
        Op::Load => match func.elem(inst.args[0]) {
            Elem::Boolean | Elem::Byte => [i8::MIN.into(), i8::MAX.into()],
            Elem::Short => [i16::MIN.into(), i16::MAX.into()],
            Elem::Char => [0, u16::MAX.into()],
            _ => return None,
        },
        Op::Binary(BinaryOp::Shr) => {
            let count = shift()?;
            operand(0).unwrap_or(ANY).map(|it| it >> count)
        }
        Op::Binary(BinaryOp::ShrUnsigned) => {
            let count = shift()?;
            operand(0).filter(|it| it[0] >= 0).unwrap_or([0, u32::MAX.into()]).map(|it| it >> count)
        }
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)) => {
            let (left, right) = (operand(0)?, operand(1)?);
            let apply = |x: i64, y: i64| match op {
                BinaryOp::Add => x + y,
                BinaryOp::Sub => x - y,
                _ => x * y,
            };
            let corners = left.into_iter().flat_map(|x| right.map(|y| apply(x, y)));
            [corners.clone().min()?, corners.max()?]
        }
        _ => return None,
    };
    (ANY[0] <= found[0] && found[1] <= ANY[1]).then_some(found)
}
