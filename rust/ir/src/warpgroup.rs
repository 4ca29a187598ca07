//! Hopper's asynchronous operations: products by a **warpgroup** of four warps, and bulk copies.
//!
//! Both reach shared memory by a path of their own, which PTX calls the asynchronous proxy. What a thread has stored or
//! copied by other means is visible to them only after [`BulkOp::Fence`] in that thread, and a barrier.

use crate::op::named;
use crate::{Elem, MatrixType, Type};

/// A product's factors lie in shared memory in **lines** of this many bytes.
pub const LINE_BYTES: u32 = 128;
/// The 16-byte chunks of a line are permuted, in a pattern that repeats after this many bytes.
pub const SWIZZLE_BYTES: u32 = 1024;

/// Where a byte of a factor really is in shared memory: its chunk's number is XORed with its line's, modulo 8.
pub fn swizzle(byte_offset: u32) -> u32 {
    byte_offset ^ (byte_offset >> 3 & 0x70)
}

named! {
    /// What goes with [`crate::GridOp::MultiplyGroup`]. All the threads of a warpgroup take part.
    GroupOp {
        /// Registers that products add to, as a vector of zeros. Only `MultiplyGroup` and `Read` may use it.
        NewSums = "sums",
        /// Comes between making or reading sums and the next product that adds to them.
        Begin = "products.begin",
        /// Makes a group of the products that have been started since the last.
        Commit = "products.commit",
        /// `[groups]`, a constant: waits until no more than the latest so many groups are unfinished.
        Await = "products.await",
        /// `[sums]`: a vector of their values. Every product that adds to them has been awaited.
        Read = "sums.read",
    }
}

named! {
    /// A **counter** is an element of a shared `long[]`, which PTX calls an mbarrier. It goes through numbered phases.
    BulkOp {
        /// `[counters, index, copies]`: starts phase 0. Each ends when so many copies have finished. `Fence` follows.
        NewCounter = "bulk.counter",
        /// `[shared array, index, global array, index, bytes, counters, index]`: one thread starts to copy a multiple
        /// of 16 bytes, to which both ends are aligned.
        Copy = "bulk.copy",
        /// `[counters, index, parity]`: waits for the end of the present or the previous phase, whichever has a number
        /// of that parity. A barrier has come between starting its copies and this.
        Await = "bulk.await",
        Fence = "bulk.fence",
    }
}

fn are_sums(ty: Type) -> bool {
    matches!(ty, Type::Vector(Elem::Float | Elem::Int, lanes) if lanes % 4 == 0 && (4..=128).contains(&lanes))
}

impl GroupOp {
    pub(crate) fn well_typed(self, ty: Type, args: &[Type]) -> bool {
        match (self, args) {
            (GroupOp::NewSums, []) => are_sums(ty),
            (GroupOp::Read, &[sums]) => are_sums(ty) && sums == ty,
            (GroupOp::Begin | GroupOp::Commit, []) | (GroupOp::Await, [Type::I32]) => ty == Type::Void,
            _ => false,
        }
    }
}

impl BulkOp {
    pub(crate) fn well_typed(self, ty: Type, args: &[Type]) -> bool {
        use Type::*;
        ty == Void
            && matches!(
                (self, args),
                (BulkOp::NewCounter | BulkOp::Await, [Array(Elem::Long), I32, I32])
                    | (BulkOp::Copy, [Array(_), I32, Array(_), I32, I32, Array(Elem::Long), I32])
                    | (BulkOp::Fence, [])
            )
    }
}

pub(crate) fn is_product(factors: MatrixType, ty: Type, args: &[Type]) -> bool {
    use Type::*;
    let &[sums @ Vector(elem, _), Array(_), I32, I32, Array(_), I32, I32, Bool] = args else { return false };
    ty == Void && factors.suits_warpgroups() && are_sums(sums) && elem == factors.accumulator()
}
