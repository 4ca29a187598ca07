//! Rewrites of a nest that keep its meaning, so that how its author happened to write it no longer matters. Each gives
//! new loops to schedule, and decides nothing about threads. One that holds only for most values declines the rest.

pub mod boxes;
pub mod byte_order;
pub mod carried;
pub mod distribute;
pub mod expand;
mod filling;
pub mod idioms;
pub mod lengths;
pub mod perfect;
pub mod privatise;
pub mod scalar_promotion;
mod scratch;
pub mod search;
pub mod snapshot;
mod stretch;

use cortado_ir::{Block, Function, Terminator};

use crate::analysis::{Guard, Nest};
use crate::edit::{block_ending, require_any};

/// Has a copy of a nest's function end in `otherwise` unless some guards hold. Gives the block that is then reached just
/// before the root, which ends by jumping to it.
fn require(func: &mut Function, nest: &Nest, guards: &[Guard], otherwise: Terminator) -> Block {
    let (before, failed) = (nest.shape.preheader(nest.root), block_ending(func, otherwise));
    let entry = std::mem::take(&mut func[before].end);
    let passed = guards.iter().fold(before, |at, guard| require_any(func, at, &guard.any_of, failed));
    func[passed].end = entry;
    passed
}
