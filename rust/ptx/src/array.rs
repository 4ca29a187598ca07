//! Arrays as values: an address and a length.

use cortado_ir::{Cond, Inst, Value};
use smallvec::smallvec;

use crate::operand::{Class, Operand};
use crate::space::Space;
use crate::writer::{Parts, Writer};

pub(crate) const SHARED_MEMORY: &str = "$shared";

impl Writer<'_> {
    /// A value on its way into one whose space is `space`: an array's address may have to become generic.
    pub fn parts_in(&mut self, space: Space, value: Value) -> Parts {
        let mut parts = self.parts(value);
        let own = self.spaces[value];
        if space == Space::Generic && !matches!(own, Space::Generic | Space::Nowhere) {
            parts[0] = self.compute(Class::B64, format_args!("cvta{}.u64", own.suffix()), &[&parts[0]]);
        }
        parts
    }

    pub fn select_array(&mut self, result: Value) -> Parts {
        let args = &self.func[result].args;
        let condition = self.scalar(args[0]);
        let [if_true, if_false] = [args[1], args[2]].map(|array| self.parts_in(self.spaces[result], array));
        if_true.into_iter().zip(if_false).map(|(a, b)| self.choose(condition, a, b)).collect()
    }

    /// Null is told by its length: zero is a valid address in shared and local memory.
    pub fn compare_arrays(&mut self, cond: Cond, a: Value, b: Value) -> Operand {
        let space = self.spaces[a].join(self.spaces[b]);
        let [a, b] = [a, b].map(|array| self.parts_in(space, array));
        let is_null = self.test("lt", a[1], 0);
        let same_place = self.compute(Class::Pred, "setp.eq.or.s64", &[&a[0], &b[0], &is_null]);
        let same = self.compute(Class::Pred, "setp.eq.and.s32", &[&a[1], &b[1], &same_place]);
        if cond == Cond::Eq { same } else { self.compute(Class::Pred, "not.pred", &[&same]) }
    }

    pub fn shared_array(&mut self, byte_offset: Value, length: Value) -> Parts {
        self.uses_shared_memory = true;
        let start = self.compute(Class::B64, "mov.u64", &[&SHARED_MEMORY]);
        let byte_offset = self.scalar(byte_offset);
        smallvec![self.compute(Class::B64, "mad.wide.u32", &[&byte_offset, &1, &start]), self.scalar(length)]
    }

    pub fn slice(&mut self, inst: &Inst) -> Parts {
        let (base, bytes) = (self.parts(inst.args[0])[0], inst.ty.elem().expect("an array").bytes());
        let start = self.scalar(inst.args[1]);
        smallvec![self.compute(Class::B64, "mad.wide.u32", &[&start, &bytes, &base]), self.scalar(inst.args[2])]
    }

    pub fn view(&mut self, inst: &Inst) -> Parts {
        let (base, offset) = (self.parts(inst.args[0])[0], self.scalar(inst.args[1]));
        smallvec![self.compute(Class::B64, "add.s64", &[&base, &offset]), self.scalar(inst.args[2])]
    }

    pub fn private_array(&mut self, inst: &Inst, capacity: u32) -> Parts {
        let elem = inst.ty.elem().expect("an array");
        let name = format!("private{}", self.private_arrays.len());
        self.private_arrays.push(u64::from(capacity.max(1)) * u64::from(elem.bytes()));
        smallvec![self.compute(Class::B64, "mov.u64", &[&name]), self.scalar(inst.args[0])]
    }
}
