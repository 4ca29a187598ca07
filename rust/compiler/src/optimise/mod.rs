//! Passes that make the code of one thread faster.

mod adjacent;
mod carried;
mod loads;
mod offsets;
mod partial;
mod registers;
mod strength;
mod subscripts;
mod sums;
mod unroll;
mod words;

pub use adjacent::{merge_adjacent, worth_aligning};
pub use carried::copy_carried_arrays;
use cortado_ir::Function;
pub use registers::promote_arrays;
pub use subscripts::LAUNCH_ALIGNMENT;
pub use sums::factor_out_constants;
pub use unroll::Unrolling;

use crate::simplify::simplify;

/// Each round unrolls one layer of loops.
const MAX_ROUNDS: usize = 8;

/// Unrolls loops and moves private arrays into registers, each of which makes room for the other.
pub fn flatten(func: &mut Function, policy: Unrolling) {
    for _ in 0..MAX_ROUNDS {
        if promote_arrays(func) {
            words::reuse_words(func);
            simplify(func);
        }
        if !unroll::unroll(func, policy) {
            break;
        }
        simplify(func);
    }
}

/// Tightens the loops that [`flatten`] has left.
pub fn tighten(func: &mut Function) {
    for pass in [loads::hoist_loads, strength::reduce_strength, partial::unroll_partly, offsets::expose_offsets] {
        if pass(func) {
            simplify(func);
        }
    }
}
