//! What a loop nest does to arrays and variables.
//!
//! Sizes are symbolic until launch, so most answers are not yes or no but host code that gives the answer: the
//! analyses append it to the nest's preheader, and it folds to a constant where it can.

mod access;
mod accumulation;
mod cells;
mod checks;
mod control;
mod coverage;
mod dependence;
mod facts;
mod footprint;
mod linear;
mod nest;
mod poly;
mod precedence;
mod reduction;
mod span;
mod streams;
mod trips;

pub use access::Access;
pub use coverage::Coverage;
pub use dependence::{Guard, Sharing};
pub use facts::Relation;
pub use footprint::{with_footprint_of_load, with_footprint_of_store};
pub use nest::Nest;
pub use poly::{Poly, Var};
pub use reduction::{Combine, Reduction};
pub use streams::{Stream, Vectors};
