//! Small pieces of code that several kernels build: rows and columns of an index, stages, and wide loads.

use cortado_ir::{BinaryOp, Builder, Function, Op, Type, Value};

/// The quotient and the remainder of a value that is not negative by a power of two.
pub fn split(b: &mut Builder, value: Value, size: i32) -> (Value, Value) {
    (
        b.binary_with(BinaryOp::ShrUnsigned, value, size.ilog2().into()),
        b.binary_with(BinaryOp::And, value, i64::from(size) - 1),
    )
}

/// `high * size + low`.
pub fn join(b: &mut Builder, high: Value, size: i32, low: Value) -> Value {
    let scaled = b.binary_with(BinaryOp::Mul, high, size.into());
    b.add(scaled, low)
}

/// A part of the launch's shared memory that holds `length` values of a type. Moves `offset` past it.
pub fn shared_array(b: &mut Builder, offset: &mut i32, ty: Type, length: i32) -> Value {
    let elem = ty.storage().expect("a number");
    let args = [b.i32(*offset), b.i32(length)];
    *offset += length * elem.bytes() as i32;
    b.op(Op::SharedArray, Type::Array(elem), &args)
}

/// The size of a number.
pub fn bytes(func: &Function, value: Value) -> i32 {
    func.ty(value).storage().map_or(0, |elem| elem.bytes() as i32)
}

/// Loads `count` adjacent values from an aligned index, 16 bytes at a time.
pub fn load_adjacent(b: &mut Builder, array: Value, index: Value, count: i32) -> Vec<Value> {
    let elem = b.func.elem(array);
    let lanes = count.min(elem.max_lanes() as i32);
    let mut values = Vec::new();
    for first in (0..count).step_by(lanes as usize) {
        let index = b.binary_with(BinaryOp::Add, index, first.into());
        let vector = b.op(Op::LoadAdjacent, Type::Vector(elem, lanes as u8), &[array, index]);
        values.extend((0..lanes).map(|lane| b.op(Op::Lane(lane as u8), elem.value_type(), &[vector])));
    }
    values
}

pub fn divide_up(b: &mut Builder, count: Value, size: i32) -> Value {
    let rounded = b.binary_with(BinaryOp::Add, count, i64::from(size) - 1);
    b.binary_with(BinaryOp::DivUnsigned, rounded, size.into())
}
