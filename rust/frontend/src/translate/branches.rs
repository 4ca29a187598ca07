//! Conditional branches and switches.

use cortado_ir::{Cond, Edge, Type, Value};

use super::merge::Arrival;
use super::{Result, Translator};
use crate::bytecode::{Operands, Test};

/// Up to this many cases are tested one after another, and more by halving.
const MAX_CHAINED_CASES: usize = 3;

impl Translator<'_, '_> {
    pub(super) fn test(&mut self, operands: Operands, test: Test) -> Result<Value> {
        let same = match operands {
            Operands::IntAndZero | Operands::Ints => {
                let b = if operands == Operands::Ints { self.pop_number(Type::I32)? } else { self.int(0) };
                let a = self.pop_number(Type::I32)?;
                return Ok(self.compare(test, a, b));
            }
            Operands::References => {
                let (b, a) = (self.pop()?, self.pop()?);
                self.same_object(&a, &b)?
            }
            Operands::ReferenceAndNull => {
                let reference = self.pop()?;
                let present = self.is_present(&reference)?;
                self.ir().not(present)
            }
        };
        Ok(if test == Test::Eq { same } else { self.ir().not(same) })
    }

    /// A three-way comparison and the test of its result against zero, as one comparison.
    pub(super) fn test_order(&mut self, ty: Type, unordered: i32, test: Test) -> Result<Value> {
        let (b, a) = (self.pop_number(ty)?, self.pop_number(ty)?);
        let opposite = match (test, unordered) {
            (Test::Lt, -1) => Test::Ge,
            (Test::Le, -1) => Test::Gt,
            (Test::Gt, 1) => Test::Le,
            (Test::Ge, 1) => Test::Lt,
            _ => return Ok(self.compare(test, a, b)),
        };
        let ordered = self.compare(opposite, a, b);
        Ok(self.ir().not(ordered))
    }

    /// Goes on where the condition holds, and gives the path on which it does not.
    pub(super) fn fork(&mut self, condition: Value) -> Arrival {
        let [taken, other] = [(); 2].map(|()| self.func.add_block());
        self.ir().branch(condition, Edge::new(taken, &[]), Edge::new(other, &[]));
        self.block = taken;
        Arrival { block: other, state: self.state.clone() }
    }

    /// Translates one alternative or both, each of which must end its path.
    pub(super) fn either(
        &mut self,
        condition: Value,
        mut alternative: impl FnMut(&mut Self, bool) -> Result<()>,
    ) -> Result<()> {
        if let Some(bits) = self.func.bits(condition) {
            return alternative(self, bits != 0);
        }
        let other = self.fork(condition);
        alternative(self, true)?;
        self.resume(other);
        alternative(self, false)
    }

    pub(super) fn branch(&mut self, condition: Value, target: u32, next: u32) -> Result<()> {
        let condition = self.decide(condition)?;
        self.either(condition, |this, holds| this.go_to(if holds { target } else { next }))
    }

    pub(super) fn switch(&mut self, cases: &[(i32, u32)], default: u32) -> Result<()> {
        let key = self.pop_number(Type::I32)?;
        let cases: Vec<_> = cases.iter().copied().filter(|&(_, target)| target != default).collect();
        self.charge(cases.len())?;
        self.dispatch(key, &cases, default)
    }

    fn dispatch(&mut self, key: Value, cases: &[(i32, u32)], default: u32) -> Result<()> {
        match cases {
            [] => self.go_to(default),
            [(first, target), rest @ ..] if cases.len() <= MAX_CHAINED_CASES => {
                let matches = self.ir().compare_with(Cond::Eq, key, (*first).into());
                let matches = self.decide(matches)?;
                self.either(matches, |this, holds| match holds {
                    true => this.go_to(*target),
                    false => this.dispatch(key, rest, default),
                })
            }
            _ => {
                let (low, high) = cases.split_at(cases.len() / 2);
                let is_low = self.ir().compare_with(Cond::Lt, key, high[0].0.into());
                self.unreached.case_tests.insert(is_low);
                let is_low = self.decide(is_low)?;
                self.either(is_low, |this, holds| this.dispatch(key, if holds { low } else { high }, default))
            }
        }
    }
}
