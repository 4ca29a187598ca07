//! Addresses, loads and stores.

use cortado_ir::{BinaryOp, Elem, Inst, Op, Value};

use crate::bases::Base;
use crate::operand::{Class, Operand};
use crate::space::Space;
use crate::writer::{Parts, Writer};

/// How many elements away an index may be and still share a register with its neighbours, by an immediate offset.
const NEAR: std::ops::RangeInclusive<i64> = -(1 << 19)..=1 << 19;

/// How some adjacent elements are moved: as `count` registers of one class, by an instruction of one type.
struct Transfer {
    class: Class,
    count: u32,
    ty: String,
}

impl Transfer {
    fn new(elem: Elem, lanes: u32) -> Transfer {
        let class = Class::of(elem.value_type());
        let bits = elem.bytes() * lanes * 8;
        let count = bits.div_ceil(class.width());
        let ty = match count {
            1 if bits < 32 => format!("{}{bits}", if elem == Elem::Char { 'u' } else { 's' }),
            1 => class.to_string(),
            _ => format!("v{count}.{class}"),
        };
        Transfer { class, count, ty }
    }
}

pub(crate) fn list(registers: &[Operand]) -> String {
    let names = registers.iter().map(Operand::to_string).collect::<Vec<_>>().join(", ");
    if registers.len() == 1 { names } else { format!("{{{names}}}") }
}

impl Writer<'_> {
    /// The operand, in brackets, that names an element.
    pub fn address(&mut self, array: Value, index: Value) -> String {
        let (base, constant) = self.base_of(array, index);
        let register = match base {
            None => {
                let start = self.scalar(array);
                self.in_register(start)
            }
            Some(base) => {
                let common = self.bases.iter().find(|known| known.0 == base).and_then(|known| known.1);
                common.unwrap_or_else(|| self.base_register(base))
            }
        };
        let offset = constant * i64::from(self.func.elem(array).bytes());
        if offset == 0 { format!("[{register}]") } else { format!("[{register}+{offset}]") }
    }

    /// An element as a base, unless the index is a constant, and a number of elements beyond it.
    pub fn base_of(&self, array: Value, index: Value) -> (Option<Base>, i64) {
        let (variable, constant) = self.split_index(index);
        // The whole index lies in 0..i32::MAX, but the variable alone need not. It may be negative when
        // the constant is positive, and beyond i32::MAX when the constant is below -1.
        (variable.map(|variable| (variable, array, constant < -1)), constant)
    }

    pub fn base_register(&mut self, (variable, array, is_unsigned): Base) -> Operand {
        let (start, variable, size) = (self.scalar(array), self.scalar(variable), self.func.elem(array).bytes());
        let ty = if is_unsigned { "u32" } else { "s32" };
        let offset = self.compute(Class::B64, format_args!("mul.wide.{ty}"), &[&variable, &size]);
        self.compute(Class::B64, "add.s64", &[&start, &offset])
    }

    /// An index as a variable plus a small constant.
    fn split_index(&self, index: Value) -> (Option<Value>, i64) {
        let near = |value: Value| self.func.int(value).filter(|constant| NEAR.contains(constant));
        if let Some(constant) = near(index) {
            return (None, constant);
        }
        let (mut variable, mut constant) = (index, 0);
        loop {
            let peeled = match self.func.as_binary(variable) {
                Some((BinaryOp::Add, a, b)) => near(b).map(|b| (a, b)).or_else(|| near(a).map(|a| (b, a))),
                Some((BinaryOp::Sub, a, b)) => near(b).map(|b| (a, -b)),
                _ => None,
            };
            match peeled {
                Some((rest, term)) if NEAR.contains(&(constant + term)) => {
                    (variable, constant) = (rest, constant + term);
                }
                _ => return (Some(variable), constant),
            }
        }
    }

    pub fn load(&mut self, inst: &Inst) -> Parts {
        let (array, space) = (inst.args[0], self.spaces[inst.args[0]]);

        let Transfer { class, count, ty } = Transfer::new(self.func.elem(array), inst.ty.lanes());
        let opcode = match (inst.op, space) {
            // The assembler may move such a load past any store, even one to the same address.
            (Op::LoadConstant | Op::LoadVector, Space::Global) if !self.is_written[array] => "ld.global.nc".to_owned(),
            (Op::LoadVolatile, _) if space != Space::Local => format!("ld.volatile{}", space.suffix()),
            _ => format!("ld{}", space.suffix()),
        };
        let address = self.address(array, inst.args[1]);
        let registers: Parts = (0..count).map(|_| self.new_register(class)).collect();
        emit!(self, "{opcode}.{ty} {}, {address}", list(&registers));
        registers
    }

    pub fn store(&mut self, array: Value, index: Value, values: &[Value]) {
        let elem = self.func.elem(array);
        let registers: Parts = self.pack(elem, values).into_iter().map(|word| self.in_register(word)).collect();
        let address = self.address(array, index);
        let (space, ty) = (self.spaces[array].suffix(), Transfer::new(elem, values.len() as u32).ty);
        emit!(self, "st{space}.{ty} {address}, {}", list(&registers));
    }
}
