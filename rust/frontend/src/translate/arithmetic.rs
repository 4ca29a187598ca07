//! Arithmetic, conversions and three-way comparisons.

use cortado_ir::{BinaryOp, Cond, Elem, FaultKind, Type, Value};

use super::{Result, Translator};
use crate::bytecode::Test;

impl Translator<'_, '_> {
    pub(super) fn binary(&mut self, op: BinaryOp, ty: Type) -> Result<Value> {
        let b = self.pop_number(if op.is_shift() { Type::I32 } else { ty })?;
        let a = self.pop_number(ty)?;
        if ty.is_int() && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            let nonzero = self.ir().compare_with(Cond::Ne, b, 0);
            self.check(FaultKind::Division, nonzero, &[])?;
        }
        Ok(self.ir().binary(op, a, b))
    }

    pub(super) fn convert(&mut self, from: Type, to: Type) -> Result<Value> {
        let value = self.pop_number(from)?;
        Ok(self.ir().convert(to, value))
    }

    pub(super) fn narrow(&mut self, to: Elem) -> Result<Value> {
        let value = self.pop_number(Type::I32)?;
        Ok(self.ir().narrow(to, value))
    }

    /// `lcmp`, `fcmpl` and their kin, where no branch follows.
    pub(super) fn order(&mut self, ty: Type, unordered: i32) -> Result<Value> {
        let (b, a) = (self.pop_number(ty)?, self.pop_number(ty)?);
        let (test, sign) = if unordered < 0 { (Test::Gt, 1) } else { (Test::Lt, -1) };
        let (ordered, equal) = (self.compare(test, a, b), self.compare(Test::Eq, a, b));
        let [sign, zero, opposite] = [sign, 0, -sign].map(|value| self.int(value));
        let otherwise = self.ir().select(equal, zero, opposite);
        Ok(self.ir().select(ordered, sign, otherwise))
    }

    /// As Java's operators: of a NaN, only `Ne` holds.
    pub(super) fn compare(&mut self, test: Test, a: Value, b: Value) -> Value {
        let (cond, a, b) = match test {
            Test::Eq => (Cond::Eq, a, b),
            Test::Ne => (Cond::Ne, a, b),
            Test::Lt => (Cond::Lt, a, b),
            Test::Le => (Cond::Le, a, b),
            Test::Gt => (Cond::Lt, b, a),
            Test::Ge => (Cond::Le, b, a),
        };
        self.ir().compare(cond, a, b)
    }
}
