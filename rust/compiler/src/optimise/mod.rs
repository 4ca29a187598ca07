//! Passes that make the code of one thread faster.

mod adjacent;
mod carried;
mod fields;
mod loads;
mod offsets;
mod partial;
mod registers;
mod spans;
mod strength;
mod subscripts;
mod sums;
mod unroll;
mod words;

pub use adjacent::{merge_adjacent, worth_aligning};
pub use carried::{copy_carried_arrays, copy_small_arrays};
use cortado_ir::Function;
pub use fields::convert_fields;
pub use registers::{live_blocks, promote_arrays};
pub use spans::{element_of, load_constants, load_early, load_spans, words_of};
pub use subscripts::LAUNCH_ALIGNMENT;
pub use sums::factor_out_constants;
pub use unroll::Unrolling;

use crate::loops::hoist_all;
use crate::pass::{Pass, after};
use crate::simplify::simplify;

/// The size up to which a loop of a few iterations is written out.
const UNROLLED_INSTRUCTIONS: usize = 256;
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

type ThreadPass = Pass<fn(&mut Function) -> bool>;

/// For the kernel of a nest, in order. Each says whether it leaves anything to simplify.
pub const PASSES: [ThreadPass; 7] = [
    ("unroll", |func| tidy(|| flatten(func, Unrolling::Short { max_instructions: UNROLLED_INSTRUCTIONS }))),
    ("hoist", |func| tidy(|| hoist_all(func))),
    ("hoist-loads", loads::hoist_loads),
    ("strength-reduce", strength::reduce_strength),
    ("unroll-partly", partial::unroll_partly),
    ("expose-offsets", offsets::expose_offsets),
    ("merge-adjacent", |func| tidy(|| merge_adjacent(func, &[]))),
];

fn tidy(pass: impl FnOnce()) -> bool {
    pass();
    false
}

/// Runs the passes from one name to another.
pub fn run(func: &mut Function, first: &str, last: &str) {
    let [first, last] = [first, last].map(|name| PASSES.iter().position(|it| it.0 == name).expect("a pass's name"));
    for (name, pass) in &PASSES[first..=last] {
        if pass(func) {
            simplify(func);
        }
        after(name, func);
    }
    // A pass that changes nothing may still leave empty blocks around loops.
    simplify(func);
}
