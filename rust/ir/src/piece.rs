//! What host code does to run a loop in pieces. A **piece** is some consecutive iterations, and it uses the large arrays
//! of the host through **windows**: arrays on the device that hold only the elements that it can reach.

use crate::Type;
use crate::op::named;

named! {
    PieceOp {
        /// `[array]`: the loop uses the array itself, so it gets no window. This comes before the first piece.
        Whole = "whole",
        /// `[array, low, high, counts_rows]`, as for [`crate::Op::Footprint`]: a **reach** of the next piece.
        Reach = "reach",
        /// `[iterations, left, may_give_up]`, the first two `I64`. Gives `iterations` if the piece whose reaches have been declared is to run.
        /// Otherwise it gives the size of one to try instead, from 1 to `left`; or, if the `Bool` allows it, 0 for a loop
        /// whose pieces are too large. That ends the loop.
        Size = "size",
        /// `[array, number]`: the window for one of those reaches, or the array itself if it needs none. Reaches of one
        /// array that overlap get the same window.
        Window = "window",
        /// `[number]`: the index in its array of that window's first element.
        Start = "start",
        /// Follows the last piece.
        End = "end",
    }
}

impl PieceOp {
    /// How many operands it has.
    pub fn arity(self) -> usize {
        match self {
            PieceOp::End => 0,
            PieceOp::Whole | PieceOp::Start => 1,
            PieceOp::Window => 2,
            PieceOp::Size => 3,
            PieceOp::Reach => 4,
        }
    }

    pub(crate) fn well_typed(self, ty: Type, args: &[Type]) -> bool {
        use Type::*;
        match (self, args) {
            (PieceOp::Whole, [Array(_)]) | (PieceOp::Reach, [Array(_), I64, I64, Bool]) | (PieceOp::End, []) => {
                ty == Void
            }
            (PieceOp::Size, [I64, I64, Bool]) => ty == I64,
            (PieceOp::Window, &[array @ Array(_), I32]) => ty == array,
            (PieceOp::Start, [I32]) => ty == I32,
            _ => false,
        }
    }
}
