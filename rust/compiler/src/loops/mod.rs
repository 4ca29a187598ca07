//! Finds loops and brings them into the form that the analyses expect.

mod counted;
mod exit_values;
mod hoist;
mod induction;
mod rotate;
mod shape;
mod tested_values;

use cortado_ir::{Function, SourceMap};
pub use counted::{Counted, Trip};
pub use induction::{Induction, inductions};
pub use shape::Shape;

pub use crate::edit::{LoopId, Loops, is_header};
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

/// Afterwards each loop has what [`Shape`] promises, its invariant arithmetic stands outside it, each induction
/// variable advances by one addition, and a counted loop has its test at the top.
pub fn normalise(func: &mut Function, source: &mut SourceMap) -> Shape {
    let mut round = 0;
    loop {
        simplify(func);
        let mut shape = Shape::new(func);
        hoist::hoist_invariants(func, &mut shape);
        induction::gather_steps(func, &mut shape);
        tested_values::name_tested_values(func, &mut shape);
        round += 1;
        if round == MAX_ROUNDS
            || !(rotate::move_tests_up(func, &shape, source) || exit_values::compute_exit_values(func, &mut shape))
        {
            return Shape::new(func);
        }
    }
}
