//! Loops that are not counted, but end whatever their data: they go on until an integer runs out of bits.

use cortado_ir::{BinaryOp, Cond, Function, Value};

use super::counted::staying_test;
use super::{LoopId, Shape};

/// Whether a loop is like `for (; n > 0; n /= 2)` or `for (; bits != 0; bits &= bits - 1)`.
pub fn dwindles(func: &Function, shape: &Shape, id: LoopId) -> bool {
    let Some((cond, [low, high], _)) = staying_test(func, shape, id, shape.header(id)) else { return false };
    let (variable, is_positive) = match (cond, func.int(low), func.int(high)) {
        (Cond::Lt, Some(0..), _) | (Cond::Le, Some(1..), _) => (high, true),
        (Cond::Ne, Some(0), _) => (high, false),
        (Cond::Ne, _, Some(0)) => (low, false),
        _ => return false,
    };
    let is_one_less = |value: Value| match func.as_binary(value) {
        Some((op, from, by)) => {
            from == variable && matches!((op, func.int(by)), (BinaryOp::Add, Some(-1)) | (BinaryOp::Sub, Some(1)))
        }
        None => false,
    };
    let shrinks = |next: Value| match func.as_binary(next) {
        Some((BinaryOp::And, x, y)) => (x == variable && is_one_less(y)) || (y == variable && is_one_less(x)),
        Some((op, from, by)) if from == variable => match (op, func.int(by)) {
            (BinaryOp::Div, Some(2..)) | (BinaryOp::ShrUnsigned, Some(1..32)) => true,
            (BinaryOp::Shr, Some(1..32)) => is_positive,
            _ => false,
        },
        _ => false,
    };
    shape.carried(func, id).into_iter().any(|[param, _, next]| param == variable && shrinks(next))
}
