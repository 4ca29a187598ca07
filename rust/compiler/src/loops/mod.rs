//! Finds loops and brings them into the form that the analyses expect.

mod counted;
mod dwindling;
mod exit_values;
mod hoist;
mod induction;
pub mod outline;
mod rotate;
mod shape;
mod tested_values;

use cortado_ir::{Function, SourceMap};
pub use counted::{Counted, Trip};
pub use dwindling::dwindles;
pub use induction::{Induction, inductions};
pub use shape::Shape;

pub use crate::edit::{LoopId, Loops, is_header};
use crate::pass::{Pass, dump};
use crate::simplify::simplify;

/// A round can expose more in the loop around it, and deeper nests than this are rare.
const MAX_ROUNDS: usize = 5;

pub fn hoist_all(func: &mut Function) {
    let mut shape = Shape::new(func);
    hoist::hoist_invariants(func, &mut shape);
}

/// The shape, once each induction variable advances by one addition again, as simplification may have undone.
pub fn counted_shape(func: &mut Function) -> Shape {
    let mut shape = Shape::new(func);
    induction::gather_steps(func, &mut shape);
    shape
}

type LoopPass = Pass<fn(&mut Function, &mut Shape, &mut SourceMap) -> bool>;

/// Each says whether it has changed the control flow, after which the round starts again.
pub const PASSES: [LoopPass; 5] = [
    ("licm", |func, shape, _| keeps_shape(|| hoist::hoist_invariants(func, shape))),
    ("gather-steps", |func, shape, _| keeps_shape(|| induction::gather_steps(func, shape))),
    ("name-tested-values", |func, shape, _| keeps_shape(|| tested_values::name_tested_values(func, shape))),
    ("rotate", |func, shape, source| rotate::move_tests_up(func, shape, source)),
    ("exit-values", |func, shape, _| exit_values::compute_exit_values(func, shape)),
];
/// The last round runs only this many, which change no control flow.
const SHAPE_KEEPING: usize = 3;

fn keeps_shape(pass: impl FnOnce()) -> bool {
    pass();
    false
}

/// Afterwards each loop has what [`Shape`] promises, its invariant arithmetic stands outside it, each induction
/// variable advances by one addition, and a counted loop has its test at the top.
pub fn normalise(func: &mut Function, source: &mut SourceMap) -> Shape {
    for round in 1..=MAX_ROUNDS {
        simplify(func);
        let mut shape = Shape::new(func);
        let passes = if round < MAX_ROUNDS { &PASSES[..] } else { &PASSES[..SHAPE_KEEPING] };
        let starts_again = |(name, pass): &LoopPass| {
            let has_changed = pass(func, &mut shape, source);
            dump(name, func);
            has_changed
        };
        if !passes.iter().any(starts_again) {
            break;
        }
    }
    Shape::new(func)
}
