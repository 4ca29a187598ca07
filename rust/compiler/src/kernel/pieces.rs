//! Small pieces of code that several kernels build: rows and columns of an index, stages, and wide loads.

use cortado_ir::{BinaryOp, Builder, Cond, Function, Op, Type, Value};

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
    *offset += shared_bytes(ty, length);
    b.op(Op::SharedArray, Type::Array(elem), &args)
}

/// What [`shared_array`] takes, which leaves the next one aligned for vectors.
pub fn shared_bytes(ty: Type, length: i32) -> i32 {
    (length as u32 * ty.storage().expect("a number").bytes()).next_multiple_of(16) as i32
}

/// The size of a number.
pub fn bytes(func: &Function, value: Value) -> i32 {
    func.ty(value).storage().map_or(0, |elem| elem.bytes() as i32)
}

/// Loads `count` adjacent values from an aligned index, 16 bytes at a time.
pub fn load_adjacent(b: &mut Builder, array: Value, index: Value, count: i32) -> Vec<Value> {
    let elem = b.func.elem(array);
    let lanes = count.min(elem.max_lanes() as i32);
    if lanes == 1 {
        return vec![b.load(array, index)];
    }
    let mut values = Vec::new();
    for first in (0..count).step_by(lanes as usize) {
        let index = b.binary_with(BinaryOp::Add, index, first.into());
        let vector = b.op(Op::LoadAdjacent, Type::Vector(elem, lanes as u8), &[array, index]);
        values.extend((0..lanes).map(|lane| b.op(Op::Lane(lane as u8), elem.value_type(), &[vector])));
    }
    values
}

/// Stores adjacent values from an aligned index, 16 bytes at a time.
pub fn store_adjacent(b: &mut Builder, array: Value, index: Value, values: &[Value]) {
    let lanes = b.func.elem(array).max_lanes() as usize;
    for (first, part) in (0..).step_by(lanes).zip(values.chunks(lanes)) {
        let index = b.binary_with(BinaryOp::Add, index, first);
        b.effect(if part.len() == 1 { Op::Store } else { Op::StoreVector }, &[&[array, index], part].concat());
    }
}

pub fn select_each(b: &mut Builder, condition: Value, yes: &[Value], no: &[Value]) -> Vec<Value> {
    yes.iter().zip(no).map(|(&yes, &no)| b.select(condition, yes, no)).collect()
}

/// A condition as an `I32`, which memory can hold. A number stays as it is.
pub fn to_number(b: &mut Builder, value: Value) -> Value {
    if b.func.ty(value) == Type::Bool { b.op(Op::ZeroExtend, Type::I32, &[value]) } else { value }
}

/// Undoes [`to_number`] for a value of this type.
pub fn from_number(b: &mut Builder, ty: Type, number: Value) -> Value {
    if ty == Type::Bool { b.compare_with(Cond::Ne, number, 0) } else { number }
}

/// The type that [`to_number`] gives.
pub fn number_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

pub fn divide_up(b: &mut Builder, count: Value, size: i32) -> Value {
    let rounded = b.binary_with(BinaryOp::Add, count, i64::from(size) - 1);
    b.binary_with(BinaryOp::DivUnsigned, rounded, size.into())
}
