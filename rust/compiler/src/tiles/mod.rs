//! Kernels that use what only the whole nest shows: which iterations share data, and which data lie side by side.
//!
//! Each strategy arranges the same operations differently, so every sum keeps Java's order. They apply to nests with
//! no reduction, no atomic update and no check left, and each is chosen by the form of the subscripts alone.

mod body;
mod contraction;
mod lanes;
mod pairs;
mod perfect;
mod pieces;
mod points;
mod rows;
mod space;
mod stencil;
mod transpose;

use cortado_ir::{Kernel, Value};
pub use perfect::perfect_nest;
use space::Space;

/// Tiles have this many threads.
const THREADS: i32 = 256;
/// Along a loop shorter than this, most of a tile would be empty.
const MIN_TRIP: i64 = 32;

/// A kernel, and the host values with which to launch it.
pub struct Tiling {
    pub guard: Value,
    pub kernel: Kernel,
    pub inputs: Vec<Value>,
    pub blocks: Value,
    pub shared_bytes: i32,
}

/// The kernels of the first strategy that fits, best first, and what to tell the user.
pub fn tilings(space: &mut Space) -> Option<(Vec<Tiling>, &'static str)> {
    type Strategy = fn(&mut Space) -> Option<Vec<Tiling>>;
    let strategies: [(Strategy, &str); 6] = [
        (contraction::tile, "tiled in shared memory and registers"),
        (transpose::tile, "transposed through shared memory"),
        (stencil::tile, "several rows to a thread, which share their loads"),
        (pairs::tile, "several iterations of the second loop at once, which share their loads"),
        (rows::tile, "several threads to a row, which pass its sums along in order"),
        (points::tile, "elements that an inner loop updates stay in registers"),
    ];
    strategies.into_iter().find_map(|(strategy, description)| Some((strategy(space)?, description)))
}
