//! A method's instructions and control flow.

mod decode;
mod flow;

use cortado_ir::{BinaryOp, Elem, Type};

pub use flow::{Flow, FlowError, Loop};

/// A comparison, in the order of the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

/// What a conditional branch compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    IntAndZero,
    Ints,
    References,
    ReferenceAndNull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Static,
    Special,
    Virtual,
}

/// A `u16` is a local's slot or an index into the pool, and a `u32` is the position of a jump's target.
#[derive(Clone, Debug)]
pub enum Instruction {
    Nop,
    Number(Type, u64),
    Null,
    LoadConstant(u16),
    Load(u16),
    Store(u16),
    Increment(u16, i32),
    /// Counts words, of which `long` and `double` take two, as does the next.
    Pop(u8),
    Duplicate {
        words: u8,
        under: u8,
    },
    Swap,

    Binary(BinaryOp, Type),
    Negate(Type),
    Convert(Type, Type),
    Narrow(Elem),
    /// Gives -1, 0 or 1, and `unordered` for NaN.
    Order {
        ty: Type,
        unordered: i32,
    },

    If(Operands, Test, u32),
    Goto(u32),
    /// The cases are in order of key.
    Switch {
        cases: Vec<(i32, u32)>,
        default: u32,
    },
    Return {
        has_value: bool,
    },
    Throw,

    NewArray(Elem),
    NewObjectArray(u16),
    NewRectangular(u16, u8),
    ArrayLength,
    ArrayLoad,
    ArrayStore,

    New(u16),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Cast(u16),
    InstanceOf(u16),
    Invoke(Dispatch, u16),
    InvokeDynamic(u16),
    Monitor,
}

impl Instruction {
    fn targets(&self) -> Vec<u32> {
        match self {
            Instruction::If(.., target) | Instruction::Goto(target) => vec![*target],
            Instruction::Switch { cases, default } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            _ => Vec::new(),
        }
    }

    /// As far as work on the device goes: whatever else could throw is refused.
    fn may_throw(&self) -> bool {
        use Instruction::*;
        match self {
            Binary(op, ty) => ty.is_int() && matches!(op, BinaryOp::Div | BinaryOp::Rem),
            NewArray(_) | NewObjectArray(_) | NewRectangular(..) | ArrayLength | ArrayLoad | ArrayStore => true,
            // These initialise a class, which may fail.
            New(_) | GetStatic(_) | InvokeDynamic(_) => true,
            other => matches!(other, GetField(_) | PutField(_) | Invoke(..) | Throw),
        }
    }

    fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Switch { .. } | Return { .. } | Throw)
    }
}
