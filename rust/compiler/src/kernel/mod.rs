//! Turns a loop nest into a kernel.
//!
//! The nest keeps its shape. A loop that is spread over threads only starts at the thread's index and strides by the
//! number of threads, so each thread runs a subset of the iterations in Java's order, whatever the launch's size.

mod bins;
mod faults;
mod finish;
mod grid;
mod memory;
mod private;
mod reduce;
mod threads;
mod vector;

pub use bins::Bins;
use cortado_ir::{Axis, Block, Builder, Edge, Function, Geometry, Kernel, Terminator, Value};
pub use faults::{FaultSink, ORDINAL_LIMIT};
pub use finish::finish_kernel;
pub use grid::{GridNest, Promises, SharedLayout};
pub use private::PrivateArray;
pub use reduce::{State, from_word, to_word};

use crate::analysis::{Access, Nest, Reduction, Vectors};
use crate::edit::{ValueMap, remove};
use crate::loops::LoopId;

const REDUCING_THREADS: u32 = 256;
/// With one wave of blocks, the multiprocessors that get less of the bandwidth would finish late.
const REDUCING_WAVES: u32 = 5;
/// Large blocks share their copies of the bins among more threads.
const BINNING_THREADS: u32 = 1024;

/// One of the nested loops from the root down to the innermost that is spread over threads.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub id: LoopId,
    /// None if every thread runs all of it.
    pub axis: Option<Axis>,
    /// A host value: the most iterations it has.
    pub count: Value,
}

/// What all the kernels for one way of running a nest have in common.
pub struct Mapping<'a> {
    pub levels: Vec<Level>,
    /// Those marked as accumulations become atomic.
    pub accesses: &'a [Access],
    pub reductions: &'a [Reduction],
    /// The host array that takes each block's share of the reductions, if there are any.
    pub partials: Option<Value>,
    pub private_arrays: &'a [PrivateArray],
}

/// What sets one kernel apart from the others of its mapping.
#[derive(Clone, Copy, Default)]
pub struct Variant<'a> {
    pub proved_checks: &'a [Value],
    /// [`Nest::inputs_are_apart`] holds.
    pub inputs_are_apart: bool,
    pub vectors: Option<&'a Vectors>,
    pub bins: Option<&'a Bins>,
    /// Threads give up once an earlier iteration has faulted, which matters where faults are expected.
    pub stops_early: bool,
}

pub struct Built {
    pub kernel: Kernel,
    /// The host values to pass.
    pub inputs: Vec<Value>,
    /// It has a loop that wrong data could keep from ending.
    pub may_spin: bool,
}

/// The kernel so far: a copy of the nest's function, so that the nest's analyses still apply to it.
struct Draft<'a> {
    func: Function,
    nest: &'a Nest,
    mapping: &'a Mapping<'a>,
    /// Runs first, and dominates everything else.
    start: Block,
    /// Where a thread goes when it is done, with its reductions' state.
    finish: Block,
    /// For each level, the `I64` number of the iteration.
    counters: Vec<Value>,
    /// What has taken the place of each induction variable of a spread loop.
    renamed: ValueMap,
    /// Where a thread goes to record a fault.
    report: Option<Block>,
}

pub fn build(nest: &Nest, mapping: &Mapping, variant: Variant, faults: FaultSink, name: String) -> Built {
    let mut func = nest.func.clone();
    let (start, finish) = (func.add_block(), func.add_block());
    let preheader = nest.shape.preheader(nest.root);
    // What the host computes is left undefined, and so becomes the kernel's parameters.
    func[preheader].insts.clear();
    func[preheader].params.clear();
    let mut draft =
        Draft { func, nest, mapping, start, finish, counters: Vec::new(), renamed: ValueMap::default(), report: None };

    let is_resident = mapping.partials.is_some() || variant.bins.is_some() || variant.stops_early;
    remove(&mut draft.func, nest.blocks(), variant.proved_checks.iter().copied());
    draft.mark_constant_loads(variant);
    let copies = variant.bins.map(|bins| draft.share_bins(bins));
    draft.make_atomic(copies.as_ref());
    draft.spread_over_threads();
    let (idle_state, state) = draft.carry_reductions();
    let exit = Edge::new(finish, &state);
    draft.func[nest.shape.header(nest.root)].end.edges_mut()[1] = exit;
    let may_spin = draft.report_faults(faults, variant.stops_early, &idle_state);
    mapping.private_arrays.iter().for_each(|array| array.zero(&mut draft.func, nest));

    let entry = draft.func.add_block();
    draft.func[entry] = std::mem::take(&mut draft.func[preheader]);
    match variant.vectors {
        Some(vectors) => draft.vectorise(entry, vectors, !is_resident),
        None if !is_resident => draft.run_once_along_x(),
        None => {}
    }
    let mut b = Builder::at(&mut draft.func, start);
    copies.iter().for_each(|copies| copies.clear(&mut b));
    b.jump(entry, &[]);
    b.block = finish;
    copies.iter().for_each(|copies| copies.flush(&mut b));
    if let Some(partials) = mapping.partials {
        let state = b.func[finish].params.clone();
        State::new(nest, mapping.reductions).store_partial(&mut b, &state, partials);
    }
    b.finish(Terminator::Return(Default::default()));

    let geometry = match variant.bins {
        Some(_) => Geometry::Resident { max_threads: BINNING_THREADS, waves: 1 },
        // A thread that spins may be waiting for a fault in any block, so all must be running.
        None if may_spin && is_resident || variant.stops_early => {
            Geometry::Resident { max_threads: REDUCING_THREADS, waves: 1 }
        }
        None if is_resident => Geometry::Resident { max_threads: REDUCING_THREADS, waves: REDUCING_WAVES },
        None => Geometry::Covering,
    };
    let (kernel, inputs) = finish_kernel(draft.func, start, name, geometry);
    Built { kernel, inputs, may_spin }
}
