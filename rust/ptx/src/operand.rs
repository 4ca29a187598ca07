//! Registers, immediates and the names of types.

use std::fmt::{self, Display, Formatter};

use cortado_ir::Type;

/// The kinds of register, which are the scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Pred,
    B32,
    B64,
    F32,
    F64,
}

impl Class {
    pub const ALL: [Class; 5] = [Class::Pred, Class::B32, Class::B64, Class::F32, Class::F64];

    pub fn of(ty: Type) -> Class {
        match ty {
            Type::Bool => Class::Pred,
            Type::I32 => Class::B32,
            Type::I64 => Class::B64,
            Type::F32 => Class::F32,
            Type::F64 => Class::F64,
            _ => unreachable!("{ty} does not fit one register"),
        }
    }

    pub fn prefix(self) -> &'static str {
        ["%p", "%r", "%rd", "%f", "%fd"][self as usize]
    }

    /// The type of an instruction that reads integers as signed.
    pub fn signed(self) -> &'static str {
        ["pred", "s32", "s64", "f32", "f64"][self as usize]
    }

    pub fn unsigned(self) -> &'static str {
        ["pred", "u32", "u64", "f32", "f64"][self as usize]
    }

    pub fn width(self) -> u32 {
        [1, 32, 64, 32, 64][self as usize]
    }

    pub fn is_float(self) -> bool {
        matches!(self, Class::F32 | Class::F64)
    }

    /// An immediate of a float class.
    pub fn float(self, value: f64) -> Operand {
        let bits = if self == Class::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        Operand::Immediate(self, bits)
    }
}

/// The type of an instruction that only moves or combines bits.
impl Display for Class {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(["pred", "b32", "b64", "f32", "f64"][*self as usize])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Register(Class, u32),
    Immediate(Class, u64),
}

impl Operand {
    pub fn class(self) -> Class {
        let (Operand::Register(class, _) | Operand::Immediate(class, _)) = self;
        class
    }

    /// An integer immediate, read as signed.
    pub fn integer(self) -> Option<i64> {
        match self {
            Operand::Immediate(Class::B32, bits) => Some((bits as i32).into()),
            Operand::Immediate(Class::B64, bits) => Some(bits as i64),
            _ => None,
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Operand::Register(class, number) => write!(f, "{}{number}", class.prefix()),
            Operand::Immediate(Class::F32, bits) => write!(f, "0f{bits:08X}"),
            Operand::Immediate(Class::F64, bits) => write!(f, "0d{bits:016X}"),
            Operand::Immediate(Class::B32, bits) => write!(f, "{}", bits as i32),
            Operand::Immediate(_, bits) => write!(f, "{}", bits as i64),
        }
    }
}
