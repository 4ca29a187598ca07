//! What the compiler tells the user when a grid cannot run on the device.

use cortado_ir::{Loc, Reason, Refusal};

use super::refusal;

fn unsupported(loc: Loc, problem: &str, advice: &str) -> Refusal {
    refusal(Reason::Unsupported, loc, problem, advice)
}

pub fn never_ends(loc: Loc) -> Refusal {
    refusal(Reason::UncountedLoop, loc, "the grid's threads never finish", "Give their loop a way out.")
}

pub fn shared_array_in_loop(loc: Loc) -> Refusal {
    unsupported(loc, "a shared array is allocated inside a loop", "Allocate it once, before the loop.")
}

pub fn shared_size_varies(loc: Loc) -> Refusal {
    let advice = "Compute it from constants, captured values, array lengths and the block's size.";
    unsupported(loc, "the size of a shared array is not known when the grid starts", advice)
}

pub fn atomic_on_private(loc: Loc) -> Refusal {
    unsupported(loc, "an atomic operation is on an array that belongs to one thread", "Use a plain assignment.")
}

pub fn tile_not_shared(loc: Loc) -> Refusal {
    unsupported(loc, "the tile is not in shared memory", "Get it from one of the allocate...LocalArray methods.")
}

pub fn source_not_global(loc: Loc) -> Refusal {
    unsupported(loc, "an asynchronous copy's source was allocated inside the grid", "Copy it with a plain loop.")
}

pub fn library_call(loc: Loc) -> Refusal {
    unsupported(loc, "a grid's thread calls a library", "Call it before or after the grid.")
}

pub fn count_not_constant(loc: Loc) -> Refusal {
    let problem = "the bytes of an asynchronous copy, or the groups that a wait leaves, are not a constant";
    unsupported(loc, problem, "Pass a literal or a static final field.")
}
