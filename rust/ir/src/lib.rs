//! Cortado's one intermediate form: typed SSA with block parameters, for host code and kernels alike.
//!
//! The front end produces a [`Program`], the compiler turns it into a host [`Function`] and some [`Kernel`]s, and
//! [`eval`] defines what every arithmetic operation means. [`verify`] lists the invariants.
#![forbid(unsafe_code)]

mod apart;
mod blame;
mod builder;
mod bytes;
mod cfg;
mod departure;
pub mod eval;
mod fold;
mod function;
pub mod gate;
mod grid;
mod hazard;
mod kernel;
mod needs;
mod op;
mod origins;
mod parse;
mod piece;
mod print;
mod rare;
mod recursion;
mod routine;
pub mod small_float;
mod source;
mod types;
pub mod verify;
pub mod warpgroup;

pub use apart::apart;
pub use blame::Author;
pub use builder::Builder;
pub use bytes::{ByteAccess, Placement, Region};
pub use cfg::Cfg;
pub use departure::{Allowance, Departure};
pub use fold::fold;
pub use function::{Block, BlockData, Edge, Function, Inst, Math, Terminator, Value, Values};
pub use grid::{FetchOp, GridOp, MatrixType};
pub use hazard::Hazard;
pub use kernel::{
    ChoiceId, DEFAULT_SHARED_BYTES, Geometry, Kernel, KernelId, LaunchShape, MAX_RESIDENT_BLOCKS, Occupancy,
};
pub use needs::Feature;
pub use op::{AtomicOp, Axis, BinaryOp, Cond, Op, UnaryOp};
pub use origins::Origins;
pub use parse::{Module, ParseError};
pub use piece::PieceOp;
pub use rare::RareBlocks;
pub use recursion::{Procedure, Recursion};
pub use routine::{Library, Output, Routine, Statistic};
pub use source::{FaultKind, Frame, Loc, MAX_DETAILS, Reason, Refusal, Site, SiteId, SourceMap, is_grid_library};
pub use types::{Elem, Type};
pub use warpgroup::{BulkOp, GroupOp};

/// A whole submission with every call inlined, as the front end hands it to the compiler.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its entry block takes the arguments: scalars and arrays, in any order.
    pub function: Function,
    pub source: SourceMap,
}
