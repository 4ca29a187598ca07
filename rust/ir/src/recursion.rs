//! The calls that the front end could not inline.

use crate::{Block, Loc};

/// Procedures that call each other, and so share a stack.
#[derive(Clone, Debug)]
pub struct Recursion {
    /// The first procedure's, as `Class.method`.
    pub method: String,
    pub loc: Loc,
    /// Otherwise the procedures only keep the code small, and none is ever within itself.
    pub is_recursive: bool,
    /// The first is the only one that is called from outside.
    pub procedures: Vec<Procedure>,
}

/// A method's code, which several calls share. It may use any value that dominates its entry.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// Its parameters are the arguments.
    pub entry: Block,
    /// Its parameters are the results. It has no code, and no successor.
    pub exit: Block,
    /// The outermost first. Each has no code but stand-ins for arrays, and ends in a branch whose condition means nothing: the first edge leads
    /// to the entry, and the second to the **continuation**, whose parameters the results go to. Dominance and
    /// liveness are then those of one call of the procedure.
    pub calls: Vec<Block>,
}
