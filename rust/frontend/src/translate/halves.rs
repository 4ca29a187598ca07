//! Half-precision numbers: their conversions, and the arrays of them that are held as bits.

use cortado_ir::{Op, Type, UnaryOp, Value};

use super::objects::Identity;
use super::slot::{Slot, Wrapper};
use super::{Result, Translator};
use crate::ClassId;

pub const SMALL_FLOATS: &str = "dev/cortado/SmallFloats";

impl Translator<'_, '_> {
    /// An element of a `HalfFloat[]` or a `Half2[]`, from its bits.
    pub(super) fn wrap(&mut self, wrapper: Wrapper, bits: Value) -> Result<Slot> {
        let element = self.library_object(wrapper.class(), &[bits])?;
        self.newest_object().identity = Identity::Copy;
        Ok(element)
    }

    pub(super) fn unwrap(&mut self, wrapper: Wrapper, element: &Slot) -> Result<Slot> {
        let class = self.classes().find(ClassId::LIBRARY, wrapper.class())?;
        self.read_field(element, class, &"bits".into())
    }

    /// The two conversions that the hardware makes in one instruction.
    pub(super) fn convert_half(&mut self, name: &str, operand: &Slot) -> Result<Slot> {
        let number = self.number(operand, if name == "toFP16" { Type::F32 } else { Type::I32 })?;
        let mut ir = self.ir();
        Ok(Slot::Number(if name == "toFP16" {
            let bits = ir.op(Op::Bitcast, Type::I32, &[number]);
            let half = ir.unary(UnaryOp::ToHalf, bits);
            ir.unary(UnaryOp::ToShort, half)
        } else {
            let bits = ir.unary(UnaryOp::FromHalf, number);
            ir.op(Op::Bitcast, Type::F32, &[bits])
        }))
    }
}
