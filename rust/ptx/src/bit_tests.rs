//! Tests of single bits in kernels whose lanes exchange values.
//!
//! The assembler joins tests of the bits of a byte into one instruction, `R2P`, which puts bit `k` in predicate
//! register `k`. There are seven of those. From sm_90 on, where a warp may have diverged before a vote and an `R2P` has
//! taken the last one, the assembler can give up with "Register allocation failed" (C7600). So bit 6 of each byte is
//! tested with a mask that the assembler cannot fold, which costs one instruction and leaves it that register.

use std::iter::successors;

use cortado_ir::{BinaryOp, Function, Inst, Op, UnaryOp, Value};

use crate::operand::{Class, Operand};
use crate::writer::Writer;

const LAST_PREDICATE: i64 = 6;

/// Each constant mask, and the register that stands for it.
pub(crate) type OpaqueMasks = Vec<(Operand, Operand)>;

impl Writer<'_> {
    /// Comes at the kernel's start, so that each mask is computed once, in a uniform register where there are any.
    pub fn compute_opaque_masks(&mut self) {
        let func = self.func;
        let values = self.cfg.order.iter().flat_map(|&block| &func[block].insts);
        let insts: Vec<_> = values.map(|&value| &func[value]).collect();
        if !insts.iter().any(|inst| inst.op.is_warp_operation() || inst.op == Op::ShuffleDown) {
            return;
        }
        let mut one = None;
        for (_, mask) in insts.into_iter().filter_map(|inst| last_predicate_test(func, inst)) {
            let Operand::Immediate(class, bits) = mask else { unreachable!("a mask is a constant") };
            if self.opaque_masks.iter().all(|known| known.0 != mask) {
                let mut one = *one.get_or_insert_with(|| self.opaque_one());
                if class == Class::B64 {
                    one = self.compute(class, "cvt.u64.u32", &[&one]);
                }
                let register = self.compute(class, format_args!("shl.{class}"), &[&one, &bits.trailing_zeros()]);
                self.opaque_masks.push((mask, register));
            }
        }
    }

    /// A grid has at least one block, which the assembler does not assume.
    fn opaque_one(&mut self) -> Operand {
        let blocks = self.compute(Class::B32, "mov.u32", &[&"%nctaid.x"]);
        self.compute(Class::B32, "min.u32", &[&blocks, &1])
    }

    /// Writes the `and` if it is one whose mask must be opaque.
    pub fn opaque_bit_test(&mut self, and: &Inst) -> Option<Operand> {
        let (word, mask) = last_predicate_test(self.func, and)?;
        let &(_, register) = self.opaque_masks.iter().find(|known| known.0 == mask)?;
        let word = self.scalar(word);
        Some(self.integer_binary(BinaryOp::And, word, register))
    }
}

/// The word and the mask, if the instruction keeps one bit that could go to the last predicate register. The assembler
/// may count bits from the word itself, or from any word that this was cut from.
fn last_predicate_test(func: &Function, inst: &Inst) -> Option<(Value, Operand)> {
    let (BinaryOp::And, word, mask) = with_constant(func, inst).filter(|it| it.2.is_power_of_two())? else {
        return None;
    };
    let mut positions = successors(Some((word, i64::from(mask.trailing_zeros()))), |&(word, bit)| {
        source(func, &func[word]).map(|(source, shift)| (source, bit + shift))
    });
    positions.any(|(_, bit)| bit % 8 == LAST_PREDICATE).then(|| (word, Operand::Immediate(Class::of(inst.ty), mask)))
}

/// The word whose bits an instruction passes on, and how far to the right it moves them.
fn source(func: &Function, inst: &Inst) -> Option<(Value, i64)> {
    if matches!(inst.op, Op::Convert | Op::ZeroExtend | Op::Unary(UnaryOp::ToByte | UnaryOp::ToShort)) {
        return Some((inst.args[0], 0));
    }
    let (op, word, constant) = with_constant(func, inst)?;
    let count = (constant % u64::from(Class::of(inst.ty).width())) as i64;
    let shift = match op {
        BinaryOp::Shr | BinaryOp::ShrUnsigned => count,
        BinaryOp::Shl => -count,
        BinaryOp::Div | BinaryOp::DivUnsigned if constant.is_power_of_two() => constant.trailing_zeros().into(),
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => 0,
        _ => return None,
    };
    Some((word, shift))
}

/// An integer operation, its variable operand, and the bits of its constant one.
fn with_constant(func: &Function, inst: &Inst) -> Option<(BinaryOp, Value, u64)> {
    let (Op::Binary(op), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
    let bits = |value| func.bits(value).filter(|_| matches!(Class::of(inst.ty), Class::B32 | Class::B64));
    let swapped = || bits(a).filter(|_| op.commutes()).map(|bits| (op, b, bits));
    bits(b).map(|bits| (op, a, bits)).or_else(swapped)
}
