//! Turns JVM bytecode into one [`cortado_ir::Program`], by abstract interpretation with every call inlined.
//!
//! Only numbers and primitive arrays reach the IR. Objects that the work creates are replaced by their fields, and
//! objects that it is given are read through a [`Linker`], each number or array in them becoming a parameter.
#![forbid(unsafe_code)]

mod bytecode;
mod classes;
mod classfile;
mod exceptions;
pub mod limits;
mod linker;
mod shape;
mod translate;

use cortado_ir::{Allowance, Math, Program, Reason};

pub use exceptions::exception_of;
pub use linker::{
    ClassId, ClassInfo, Initialisation, Input, InputId, LinkError, Linker, MethodName, Property, RegionFacts, Source,
    Targets,
};
pub use shape::Shape;
pub use translate::translate;

/// The call that a submission stands for. Its arguments, the receiver first, are the linker's roots.
#[derive(Clone, Debug)]
pub struct Entry {
    pub method: MethodName,
    pub is_static: bool,
    pub allowance: Allowance,
    /// What holds for all the work, beside what its methods are marked with.
    pub math: Math,
    /// Whether to compile in every flag, and not only those that guard an obstacle or much code.
    pub specialises_all: bool,
}

#[derive(Debug)]
pub struct Translation {
    /// The work's method, as `Class.method`.
    pub kernel: String,
    pub outcome: Result<Translated, Failure>,
}

#[derive(Debug)]
pub struct Translated {
    /// Its parameters are those of the linker's answers, in the order of the answers.
    pub program: Program,
    /// How the values that it returns make up the Java result.
    pub result: Shape,
    pub cuts: Cuts,
    /// Whether [`Entry::specialises_all`] would make a difference.
    pub has_flags: bool,
}

/// The paths that the program refuses if its data lead there, which a kernel may be the first to find.
#[derive(Clone, Copy, Debug)]
pub struct Cuts {
    pub exist: bool,
    /// The first of those on which the JVM would not throw.
    pub unsupported: Option<cortado_ir::SiteId>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{message}")]
    Refused { reason: Reason, message: String },
    /// The linker gave [`LinkError::Aborted`].
    #[error("linking was aborted")]
    Aborted,
}
