//! What a loop nest does to arrays and variables.
//!
//! Sizes are symbolic until launch, so most answers are not yes or no but host code that gives the answer: the
//! analyses append it to the nest's preheader, and it folds to a constant where it can.

mod access;
mod accumulation;
mod affine;
mod ahead;
mod cells;
mod checks;
mod control;
mod coverage;
mod cursors;
mod dependence;
mod facts;
mod footprint;
mod inequalities;
mod influence;
mod linear;
mod nest;
mod permutations;
mod poly;
mod precedence;
mod reduction;
mod scans;
mod span;
mod streams;
mod subscripts;
mod trips;
mod wide;

pub use access::Access;
pub use affine::{Form, Pair};
pub use coverage::Coverage;
pub use dependence::{Guard, Sharing};
pub use facts::Relation;
pub use footprint::{with_footprint_of_load, with_footprint_of_store};
pub use influence::Influence;
pub use nest::Nest;
pub use poly::{Poly, Var};
pub use reduction::{Combine, Reduction};
pub use scans::{Extreme, Family, Recurrence};
pub use streams::{Stream, Vectors};
pub use wide::WideSpan;
