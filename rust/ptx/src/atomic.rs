//! Atomic updates of an element.

use cortado_ir::{AtomicOp, BinaryOp, Elem, Inst};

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
        let elem = self.func.elem(inst.args[0]);
        let is_native = elem.bytes() >= 4 && op != AtomicOp::Mul && (op == AtomicOp::Add || !class.is_float());
        if let Some(op) = op.arithmetic().filter(|_| !is_native) {
            return self.update_by_swapping(op, inst, &address, value);
        }
        if class == Class::F32 && space != Space::Shared && !inst.is_fast() {
            self.add_keeping_subnormals(space.suffix(), &address, value);
            return;
        }
        let operation = match op {
            AtomicOp::Add => format!("add.{}", class.unsigned()),
            AtomicOp::MaxUnsigned => format!("max.{}", class.unsigned()),
            AtomicOp::Min | AtomicOp::Max => format!("{}.{}", op.name(), class.signed()),
            AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => format!("{}.{class}", op.name()),
            AtomicOp::Mul => unreachable!("no instruction multiplies atomically"),
        };
        emit!(self, "red{}.{operation} {address}, {value}", space.suffix());
    }

    /// In global memory the hardware's float addition flushes subnormals, so tiny addends go by compare-and-swap.
    /// Gives the old value; the assembler does not wait for one that nothing uses.
    pub fn add_keeping_subnormals(&mut self, space: &str, address: &str, addend: Operand) -> Operand {
        let done = self.new_label("added");
        let magnitude = self.compute(Class::F32, "abs.f32", &[&addend]);
        let tiny = self.test("lt", magnitude, SAFE_ADDEND);
        let old = self.new_register(Class::F32);
        emit!(self, "@!{tiny} atom{space}.add.f32 {old}, {address}, {addend}");
        emit!(self, "@!{tiny} bra {done}");

        self.swap_loop(space, address, Class::B32, |writer, word| {
            emit!(writer, "mov.b32 {old}, {word}");
            writer.compute(Class::B32, "add.rn.f32", &[&word, &addend])
        });
        self.label(&done);
        old
    }

    /// An update that the hardware has no instruction for.
    fn update_by_swapping(&mut self, op: BinaryOp, inst: &Inst, address: &str, value: Operand) {
        let (space, elem, class) = (self.spaces[inst.args[0]].suffix(), self.func.elem(inst.args[0]), value.class());
        let apply = |writer: &mut Self, old: Operand| match class.is_float() {
            true => writer.float_binary(op, inst, old, value),
            false => writer.integer_binary(op, old, value),
        };
        if elem.bytes() >= 4 {
            let bits = if class.width() == 32 { Class::B32 } else { Class::B64 };
            return self.swap_loop(space, address, bits, |writer, word| {
                let old = writer.compute(class, format_args!("mov.{bits}"), &[&word]);
                let new = apply(writer, old);
                writer.compute(bits, format_args!("mov.{bits}"), &[&new])
            });
        }
        // A narrow element is swapped along with the rest of its word, which every allocation has room for.
        let (start, index) = (self.scalar(inst.args[0]), self.scalar(inst.args[1]));
        let byte = self.compute(Class::B64, "mad.wide.s32", &[&index, &elem.bytes(), &start]);
        let aligned = self.compute(Class::B64, "and.b64", &[&byte, &-4]);
        let low = self.compute(Class::B32, "cvt.u32.u64", &[&byte]);
        let within = self.compute(Class::B32, "and.b32", &[&low, &3]);
        let (position, width) = (self.compute(Class::B32, "shl.b32", &[&within, &3]), 8 * elem.bytes());
        self.swap_loop(space, &format!("[{aligned}]"), Class::B32, |writer, word| {
            let extract = if elem == Elem::Char { "bfe.u32" } else { "bfe.s32" };
            let old = writer.compute(Class::B32, extract, &[&word, &position, &width]);
            let new = apply(writer, old);
            writer.compute(Class::B32, "bfi.b32", &[&new, &word, &position, &width])
        });
    }

    /// Replaces a word by its `update`, trying again whenever another thread has changed it meanwhile.
    fn swap_loop(
        &mut self,
        space: &str,
        address: &str,
        bits: Class,
        update: impl FnOnce(&mut Self, Operand) -> Operand,
    ) {
        let [retry, done] = ["retry", "swapped"].map(|purpose| self.new_label(purpose));
        let found = self.compute(bits, format_args!("ld.volatile{space}.{bits}"), &[&address]);
        self.label(&retry);
        let expected = self.copy(found);
        let new = update(self, expected);
        // Adding zero is common, as is a value that is no new extreme, and neither should contend.
        let unchanged = self.test("eq", new, expected);
        emit!(self, "@{unchanged} bra {done}");
        emit!(self, "atom{space}.cas.{bits} {found}, {address}, {expected}, {new}");
        let lost = self.test("ne", found, expected);
        emit!(self, "@{lost} bra {retry}");
        self.label(&done);
    }
}
