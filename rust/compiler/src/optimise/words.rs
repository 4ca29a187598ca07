//! A fragment is an array of halves or bytes to Java, and whole words to the tensor cores. This finds the words that
//! have only been taken apart and put together again.

use cortado_ir::{BinaryOp, Cfg, Function, GridOp, Op, UnaryOp, Value};

use crate::edit::instructions;

/// Enough for four bytes, each shifted, narrowed, masked and shifted back.
const MAX_DEPTH: u32 = 12;
/// The words of A and of B.
const FACTORS: usize = 6;

pub fn reuse_words(func: &mut Function) {
    let order = Cfg::new(func).order;
    let is_product = |&inst: &Value| matches!(func[inst].op, Op::Grid(GridOp::Multiply(_)));
    let products: Vec<_> = instructions(func, &order).map(|it| it.1).filter(is_product).collect();
    for (product, at) in products.into_iter().flat_map(|it| (0..FACTORS).map(move |at| (it, at))) {
        let bytes = [0, 1, 2, 3].map(|byte| source(func, func[product].args[at], byte, MAX_DEPTH));
        if let Some((word, _)) = bytes[0]
            && bytes == [0, 1, 2, 3].map(|byte| Some((word, byte)))
        {
            func[product].args[at] = word;
        }
    }
}

/// The earliest value, and the byte of it, that a byte of an `I32` is a copy of. None if it is zero.
fn source(func: &Function, value: Value, byte: i64, depth: u32) -> Option<(Value, i64)> {
    let (inst, itself) = (&func[value], Some((value, byte)));
    let operand = |at: usize, byte: i64| source(func, inst.args[at], byte, depth - 1);
    let constant = inst.args.get(1).and_then(|&arg| func.int(arg));
    let moved = constant.filter(|count| count % 8 == 0).map(|count| (count & 31) / 8);
    match (inst.op, moved) {
        (Op::Const(0), _) => None,
        _ if depth == 0 => itself,
        (Op::Unary(UnaryOp::ToByte), _) if byte < 1 => operand(0, byte),
        (Op::Unary(UnaryOp::ToShort), _) if byte < 2 => operand(0, byte),
        (Op::Binary(BinaryOp::Shl), Some(by)) => operand(0, Some(byte - by).filter(|&from| from >= 0)?),
        (Op::Binary(BinaryOp::Shr | BinaryOp::ShrUnsigned), Some(by)) if byte + by < 4 => operand(0, byte + by),
        (Op::Binary(BinaryOp::And), _) => match constant.map(|mask| (mask >> (8 * byte)) as u8) {
            Some(0) => None,
            Some(u8::MAX) => operand(0, byte),
            _ => itself,
        },
        (Op::Binary(BinaryOp::Or), _) => match (operand(0, byte), operand(1, byte)) {
            (Some(_), Some(_)) => itself,
            (first, second) => first.or(second),
        },
        _ => itself,
    }
}
