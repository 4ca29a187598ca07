//! Generators for kernels that use what only the whole nest shows: which iterations share data, which data lie side by
//! side, and how much of the work is in the inner loops.
//!
//! Each takes a [`Space`] of independent points, and decides which thread runs what part of which point. The code of a
//! point is only ever copied, so any arithmetic suits any of them.
//!
//! | Generator | A thread runs |
//! |---|---|
//! | [`Flat`] | A few points, numbered across all the axes |
//! | [`Tiling`] | A few points of a rectangle, which share their loads |
//! | [`Team`] | Some iterations of one point's inner loops |
//! | [`packed::Packed`] | Some blocks of a row of narrow numbers, against a vector in shared memory |
//! | [`Ragged`] | The same, where the loop's length comes from the data and its order is free |
//! | [`Balanced`] | An equal share of its block's inner loops, whose lengths come from the data and whose order is Java's |
//! | [`contraction::Tiles`] | A rectangle of sums, whose operands its block keeps in shared memory |

mod balanced;
mod body;
mod bricks;
mod chain;
pub mod contraction;
mod flat;
mod interior;
mod jammed;
mod lanes;
mod limits;
mod members;
mod numbering;
pub mod packed;
mod ragged;
mod recurrence;
mod segment;
mod space;
mod speculation;
mod team;
mod tile;
mod totals;
mod transposed;
mod walk;

use std::sync::Arc;

pub use balanced::Balanced;
pub use body::{Body, is_uniform};
pub use chain::Chain;
use cortado_ir::{BinaryOp, Builder, Function, Geometry, Terminator, Type, Value};
use cortado_plan::{Access as Permission, LazyKernel};
pub use flat::Flat;
pub use interior::BorderTest;
pub use limits::Limit;
pub use members::Members;
pub use numbering::ceil_log2;
pub use ragged::Ragged;
pub use recurrence::Recurrence;
pub use space::{MAX_COUNT, Space, axis_loops};
pub use team::{Combining, Held, Jam, Seating, SharedLoop, Team};
pub use tile::Tiling;
pub use totals::{Merge, Partials, Totals};
pub use walk::Walk;

use super::finish::{extract_taking, optimise};
use crate::simplify::simplify;

/// The threads of a block, unless a generator says otherwise.
pub const THREADS: i32 = 256;

/// What one thread of a kernel does. It is built in a copy of the space's function.
pub trait Code: Send + Sync {
    fn build(&self, b: &mut Builder, space: &Space);

    /// Finishes the kernel, which has a parameter for each of the inputs.
    fn optimise(&self, func: &mut Function, _inputs: &[Value], geometry: Geometry) {
        optimise(func, geometry);
    }

    /// If each block has a team for each of some consecutive points, and runs all of those.
    fn seats(&self, _: &Space) -> Option<Seats<'_>> {
        None
    }
}

/// Which threads of a kernel have which points.
pub struct Seats<'a> {
    pub seating: &'a Seating,
    pub members: Members,
    /// Each of a point's loops is shared, and combined by a tree.
    pub is_quick: bool,
}

/// One launch. Its values are those of the space's host code.
#[derive(Clone)]
pub struct Blueprint {
    /// Ends the kernel's name.
    pub name: String,
    pub code: Arc<dyn Code>,
    /// An `I64`.
    pub blocks: Value,
    pub threads: i32,
    /// The assembler leaves registers for this many blocks on a multiprocessor.
    pub resident: u32,
    pub shared_bytes: i32,
    /// Every host value that the code may use.
    pub inputs: Vec<Value>,
}

impl Blueprint {
    fn params(&self, space: &Space) -> Vec<(Type, Permission)> {
        let permission = |&input: &Value| {
            let has = |writes| space.accesses.iter().any(|it| it.array == input && it.writes() == writes);
            let is_scratch = space.is_scratch(input);
            (space.nest.func.ty(input), Permission { reads: is_scratch || has(false), writes: is_scratch || has(true) })
        };
        self.inputs.iter().map(permission).collect()
    }

    /// One point of the space, which takes its number after the kernel's parameters.
    pub fn iteration(&self, space: Arc<Space>) -> LazyKernel {
        let (mut params, mut inputs) = (self.params(&space), self.inputs.clone());
        params.push((Type::I32, Permission::default()));
        LazyKernel::new("iteration", Geometry::Covering, params, move || {
            let (mut func, mut point) = (space.nest.func.clone(), lanes::Point::default());
            let (start, nowhere) = (func.add_block(), func.add_block());
            inputs.push(func.add_param(nowhere, Type::I32));
            let mut b = Builder::at(&mut func, start);
            space.axes.iter().fold(inputs[inputs.len() - 1], |number, &id| {
                point.insert(id, b.binary(BinaryOp::RemUnsigned, number, space.count(id)).into());
                b.binary(BinaryOp::DivUnsigned, number, space.count(id))
            });
            let exists = b.bool(true);
            let lane = space.lane(&mut b, (point, exists), []);
            space.run_point(&mut b, &mut [lane]);
            b.finish(Terminator::Return(Default::default()));
            let mut function = extract_taking(func, start, &inputs);
            simplify(&mut function);
            function
        })
    }

    pub fn kernel(self, space: Arc<Space>) -> LazyKernel {
        let params = self.params(&space);
        let Blueprint { name, code, threads, resident, inputs, .. } = self;
        let geometry = Geometry::Blocks { threads: threads as u32, resident };
        LazyKernel::new(name, geometry, params, move || {
            let mut func = space.nest.func.clone();
            let start = func.add_block();
            let mut b = Builder::at(&mut func, start);
            code.build(&mut b, &space);
            b.finish(Terminator::Return(Default::default()));
            let mut function = extract_taking(func, start, &inputs);
            code.optimise(&mut function, &inputs, geometry);
            function
        })
    }
}
