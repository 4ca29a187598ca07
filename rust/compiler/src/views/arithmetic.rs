//! Builds the index that a [`Split`] describes.

use cortado_ir::{BinaryOp, Builder, Elem, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::offsets::{Factor, Split, Sum};
use crate::loops::{LoopId, Shape};

/// How deep a sum or product of longs is computed again in ints.
const MAX_DEPTH: u32 = 6;

pub struct Indices<'a> {
    pub shape: &'a Shape,
    pub counters: FxHashMap<LoopId, Value>,
}

impl Indices<'_> {
    /// The index in a view that starts at the byte offset `origin`.
    pub fn build(&mut self, b: &mut Builder, split: &Split, origin: Option<Value>) -> Value {
        // Neighbouring accesses then differ by a constant, as the analyses like them to.
        let (elements, bytes) = (split.constant >> split.scale, split.constant & ((1 << split.scale) - 1));
        let rest: Sum = split.rest.iter().copied().chain(origin.map(|it| (it, -1))).collect();
        let rest = sum(b, &rest, bytes);
        let rest = b.binary_with(BinaryOp::Shr, rest, split.scale.into());
        let mut index = b.convert(Type::I32, rest);
        for (factors, constant) in &split.products {
            let product = factors.iter().fold(b.i32(1), |product, factor| {
                let factor = self.factor(b, factor);
                b.mul(product, factor)
            });
            let term = b.binary_with(BinaryOp::Mul, product, *constant);
            index = b.add(index, term);
        }
        b.binary_with(BinaryOp::Add, index, elements)
    }

    fn factor(&mut self, b: &mut Builder, factor: &Factor) -> Value {
        match factor {
            Factor::Value(value) => narrow(b, *value, MAX_DEPTH),
            Factor::Quotient(split) => self.build(b, split, None),
            Factor::Counter(id) => {
                let (shape, zero) = (self.shape, b.i32(0));
                let add = || shape.carry(b.func, *id, zero, |b, counter| b.binary_with(BinaryOp::Add, counter, 1));
                *self.counters.entry(*id).or_insert_with(add)
            }
        }
    }
}

/// As an `I64`.
pub fn sum(b: &mut Builder, terms: &[(Value, i64)], constant: i64) -> Value {
    let total = terms.iter().fold(b.i64(0), |total, &(value, factor)| {
        let value = b.convert(Type::I64, value);
        let term = b.binary_with(BinaryOp::Mul, value, factor);
        b.add(total, term)
    });
    b.binary_with(BinaryOp::Add, total, constant)
}

/// The low half of an integer, by arithmetic on ints as far as that goes.
fn narrow(b: &mut Builder, value: Value, depth: u32) -> Value {
    match b.func.as_binary(value).filter(|_| depth > 0 && b.func.ty(value) == Type::I64) {
        Some((op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), x, y)) => {
            let [x, y] = [x, y].map(|it| narrow(b, it, depth - 1));
            b.binary(op, x, y)
        }
        _ => b.convert(Type::I32, value),
    }
}

pub fn to_bits(b: &mut Builder, element: Value) -> Value {
    match b.func.ty(element) {
        Type::F32 => b.op(Op::Bitcast, Type::I32, &[element]),
        Type::F64 => b.op(Op::Bitcast, Type::I64, &[element]),
        _ => element,
    }
}

pub fn from_bits(b: &mut Builder, elem: Elem, bits: Value) -> Value {
    if elem.value_type().is_float() { b.op(Op::Bitcast, elem.value_type(), &[bits]) } else { bits }
}
