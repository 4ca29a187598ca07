//! Atomic updates of an element.

use cortado_ir::{AtomicOp, Inst};

use crate::operand::{Class, Operand};
use crate::space::Space;
use crate::writer::Writer;

/// 2^-100. Beside an addend this large a subnormal is rounded away, and no sum is subnormal.
const SAFE_ADDEND: Operand = Operand::Immediate(Class::F32, (127 - 100) << 23);

impl Writer<'_> {
    pub fn atomic(&mut self, op: AtomicOp, inst: &Inst) {
        let space = self.spaces[inst.args[0]];
        let address = self.address(inst.args[0], inst.args[1]);
        let value = self.scalar(inst.args[2]);
        let class = value.class();
        if class == Class::F32 && space != Space::Shared && !inst.fast {
            self.add_keeping_subnormals(space.suffix(), &address, value);
            return;
        }
        let operation = match op {
            AtomicOp::Add => format!("add.{}", class.unsigned()),
            AtomicOp::MaxUnsigned => format!("max.{}", class.unsigned()),
            AtomicOp::Min | AtomicOp::Max => format!("{}.{}", op.name(), class.signed()),
            AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => format!("{}.{class}", op.name()),
        };
        emit!(self, "red{}.{operation} {address}, {value}", space.suffix());
    }

    /// In global memory the hardware's float addition flushes subnormals, so tiny addends go by compare-and-swap.
    /// Gives the old value; the assembler does not wait for one that nothing uses.
    pub fn add_keeping_subnormals(&mut self, space: &str, address: &str, addend: Operand) -> Operand {
        let [retry, done] = ["retry", "added"].map(|purpose| self.new_label(purpose));
        let magnitude = self.compute(Class::F32, "abs.f32", &[&addend]);
        let tiny = self.test("lt", magnitude, SAFE_ADDEND);
        let old = self.new_register(Class::F32);
        emit!(self, "@!{tiny} atom{space}.add.f32 {old}, {address}, {addend}");
        emit!(self, "@!{tiny} bra {done}");

        let found = self.compute(Class::B32, format_args!("ld.volatile{space}.b32"), &[&address]);
        self.label(&retry);
        let expected = self.copy(found);
        emit!(self, "mov.b32 {old}, {expected}");
        let sum = self.compute(Class::B32, "add.rn.f32", &[&expected, &addend]);
        // Adding zero is common, and should not contend.
        let unchanged = self.test("eq", sum, expected);
        emit!(self, "@{unchanged} bra {done}");
        emit!(self, "atom{space}.cas.b32 {found}, {address}, {expected}, {sum}");
        let lost = self.test("ne", found, expected);
        emit!(self, "@{lost} bra {retry}");
        self.label(&done);
        old
    }
}
