//! Appends instructions to a function, folding what it can.

use crate::{
    BinaryOp, Block, Cond, Edge, Elem, Function, Inst, Loc, Math, Op, SiteId, Terminator, Type, UnaryOp, Value, Values,
};

pub struct Builder<'f> {
    pub func: &'f mut Function,
    /// Where instructions go.
    pub block: Block,
    pub loc: Loc,
    pub math: Math,
}

/// Defines a method for each of the common binary operations.
macro_rules! binary_methods {
    ($($method:ident => $op:ident),*) => {
        $(pub fn $method(&mut self, a: Value, b: Value) -> Value {
            self.binary(BinaryOp::$op, a, b)
        })*
    };
}

impl<'f> Builder<'f> {
    pub fn at(func: &'f mut Function, block: Block) -> Builder<'f> {
        Builder { func, block, loc: Loc::UNKNOWN, math: Math::Exact }
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        crate::fold(self.func, op, ty, args).unwrap_or_else(|| {
            let math = if ty.is_float() { self.math } else { Math::Exact };
            let value = self.func.values.push(Inst { op, ty, args: Values::from_slice(args), loc: self.loc, math });
            self.func[self.block].insts.push(value);
            value
        })
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.op(op, Type::Void, args);
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.func.constant(Type::Bool, value.into())
    }

    pub fn i32(&mut self, value: i32) -> Value {
        self.func.constant(Type::I32, value as u64)
    }

    pub fn i64(&mut self, value: i64) -> Value {
        self.func.constant(Type::I64, value as u64)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), self.func.ty(a), &[a, b])
    }

    binary_methods!(add => Add, sub => Sub, mul => Mul, and => And, or => Or, min => Min, max => Max);

    /// An operation on an integer and a constant.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, constant: i64) -> Value {
        let ty = if op.is_shift() { Type::I32 } else { self.func.ty(a) };
        let b = self.func.constant(ty, constant as u64);
        self.binary(op, a, b)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let counts = matches!(op, UnaryOp::BitCount | UnaryOp::LeadingZeros);
        self.op(Op::Unary(op), if counts { Type::I32 } else { self.func.ty(a) }, &[a])
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.unary(UnaryOp::Not, a)
    }

    /// Whether every one of the conditions holds.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        conditions.into_iter().fold(self.bool(true), |all, holds| self.and(all, holds))
    }

    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.op(Op::Compare(cond), Type::Bool, &[a, b])
    }

    /// A comparison of an integer with a constant.
    pub fn compare_with(&mut self, cond: Cond, a: Value, constant: i64) -> Value {
        let b = self.func.constant(self.func.ty(a), constant as u64);
        self.compare(cond, a, b)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.func.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn convert(&mut self, to: Type, a: Value) -> Value {
        self.op(Op::Convert, to, &[a])
    }

    /// Java's cast of an `I32` to an element's type: what a load would give after a store of it.
    pub fn narrow(&mut self, to: Elem, a: Value) -> Value {
        match to {
            Elem::Byte => self.unary(UnaryOp::ToByte, a),
            Elem::Short => self.unary(UnaryOp::ToShort, a),
            Elem::Char => self.binary_with(BinaryOp::And, a, 0xffff),
            _ => a,
        }
    }

    /// A new array that starts undefined.
    pub fn scratch(&mut self, elem: Elem, length: Value) -> Value {
        let mark = self.bool(true);
        self.op(Op::NewArray, Type::Array(elem), &[length, mark])
    }

    pub fn length(&mut self, array: Value) -> Value {
        self.op(Op::Length, Type::I32, &[array])
    }

    /// # Panics
    /// If `array` is not an array.
    pub fn load(&mut self, array: Value, index: Value) -> Value {
        self.op(Op::Load, self.func.elem(array).value_type(), &[array, index])
    }

    pub fn store(&mut self, array: Value, index: Value, value: Value) {
        self.effect(Op::Store, &[array, index, value]);
    }

    /// Faults at `site` unless `holds`. Missing details are zero.
    pub fn check(&mut self, site: SiteId, holds: Value, details: &[Value]) {
        if self.func.bits(holds) != Some(1) {
            let details = self.details(details);
            self.effect(Op::Check(site), &[&[holds], &details[..]].concat());
        }
    }

    /// Adds zeros to make the two details that every fault has.
    pub fn details(&mut self, given: &[Value]) -> Values {
        let mut details = Values::from_slice(given);
        details.resize(given.len().max(2), self.i32(0));
        details
    }

    pub fn finish(&mut self, end: Terminator) {
        self.func[self.block].end = end;
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.finish(Terminator::Jump(Edge::new(to, args)));
    }

    pub fn branch(&mut self, condition: Value, if_true: Edge, if_false: Edge) {
        self.finish(Terminator::Branch(condition, [if_true, if_false]));
    }

    /// Leaves by `otherwise` unless the condition holds, and goes on in a new block.
    pub fn continue_if(&mut self, condition: Value, otherwise: Edge) {
        let next = self.func.add_block();
        self.branch(condition, Edge::new(next, &[]), otherwise);
        self.block = next;
    }
}
