//! Turns a loop nest into a kernel.
//!
//! The nest keeps its shape. A loop that is spread over threads only starts at the thread's index and strides by the
//! number of threads, so each thread runs a subset of the iterations in Java's order, whatever the launch's size.

mod bins;
pub mod collective;
mod faults;
mod finish;
mod grid;
mod joined;
mod memory;
pub mod ordered;
mod parameters;
pub mod persistent;
pub mod pieces;
mod private;
mod record;
mod reduce;
pub mod scan;
pub mod script;
mod threads;
pub mod tiled;
mod vector;
pub mod wavefront;
mod whole;

pub use bins::Bins;
use cortado_ir::{Axis, BinaryOp, Block, Builder, Cond, Edge, Function, Geometry, Op, Terminator, Type, Value};
use cortado_plan::LazyKernel;
pub use faults::{FaultSink, ORDINAL_LIMIT};
pub use finish::extract_draft;
use finish::{drop_unused, extract_kernel, optimised_later};
pub use grid::{GridNest, Promises, SharedLayout};
pub use joined::join_kernels;
pub use parameters::{MAX_ARRAYS, fits_parameters, pack_parameters};
pub use private::{MAX_CONSTANT_BYTES, MAX_SPILLED_BYTES, PrivateArray, PrivateArrays, UNBOUNDED_BYTES};
pub use record::{Place, Sink, Target, term_function};
pub use reduce::{State, from_word, identity, to_word};
pub use whole::Whole;

use crate::analysis::{Access, Nest, Reduction, Vectors};
use crate::edit::{ValueMap, before_end, remove, split_edge};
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

/// The kernel to build.
#[derive(Clone, Default)]
pub struct Spec<'a> {
    pub levels: Vec<Level>,
    /// Those marked as accumulations become atomic.
    pub accesses: &'a [Access],
    pub reductions: &'a [Reduction],
    /// The host array that takes each block's share of the reductions, if there are any.
    pub partials: Option<Value>,
    pub private_arrays: &'a [PrivateArray],
    pub order: Order<'a>,
    /// It relies on `@Parallel`, which the simulator checks.
    pub is_vouched: bool,
    pub proved_checks: &'a [Value],
    /// [`Nest::inputs_are_apart`] holds.
    pub inputs_are_apart: bool,
    pub vectors: Option<&'a Vectors>,
    pub bins: Option<&'a Bins>,
    /// Threads give up once an earlier iteration has faulted, which matters where faults are expected.
    pub stops_early: bool,
    /// A host `int[]`. The kernel stores nothing, and runs only if that array's first element is set.
    pub only_if_set: Option<Value>,
}

/// How the kernel keeps the order of floating-point totals.
#[derive(Clone, Copy, Default)]
pub enum Order<'a> {
    #[default]
    Free,
    /// It runs the root from iteration `first`, an `I64` host value, up to the level's count, and gives terms to sinks.
    Recorded { first: Value, sinks: &'a [Sink<'a>] },
    /// No level has an axis, and one thread runs them all. It stores each of these variables in its array.
    Sequential(&'a [[Value; 2]]),
}

impl Spec<'_> {
    /// Host code: the extent along each axis, and the shared bytes.
    pub fn shape(&self, b: &mut Builder, state: &State) -> [Value; 4] {
        let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| {
            let Some(at) = self.levels.iter().position(|level| level.axis == Some(axis)) else { return b.i64(1) };
            let count = match self.order {
                Order::Recorded { first, .. } if at == 0 => b.sub(self.levels[at].count, first),
                _ => self.levels[at].count,
            };
            let points = self.vectors.map_or(count, |vectors| vectors.divide(b, count).1);
            b.binary_with(BinaryOp::Max, points, 1)
        });
        [x, y, z, self.bins.map_or_else(|| b.i32(state.shared_bytes() as i32), |bins| bins.shared_bytes)]
    }
}

pub struct Built {
    pub kernel: LazyKernel,
    /// The host values to pass.
    pub inputs: Vec<Value>,
    /// It has a loop that wrong data could keep from ending.
    pub may_spin: bool,
}

/// The kernel so far: a copy of the nest's function, so that the nest's analyses still apply to it.
struct Draft<'a> {
    func: Function,
    nest: &'a Nest,
    spec: &'a Spec<'a>,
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
    /// For [`record::report_misaligned`].
    flags: Vec<(Value, Value)>,
}

pub fn build(nest: &Nest, spec: &Spec, faults: FaultSink, name: &str) -> Built {
    let mut func = nest.func.clone();
    let (start, finish) = (func.add_block(), func.add_block());
    let preheader = nest.shape.preheader(nest.root);
    // What the host computes is left undefined, and so becomes the kernel's parameters.
    func[preheader].insts.clear();
    func[preheader].params.clear();
    let mut draft = Draft {
        func,
        nest,
        spec,
        start,
        finish,
        counters: Vec::new(),
        renamed: ValueMap::default(),
        report: None,
        flags: Vec::new(),
    };

    let spills = spec.private_arrays.iter().any(PrivateArray::is_spilled);
    let is_resident = spec.partials.is_some() || spec.bins.is_some() || spec.stops_early || spills;
    remove(&mut draft.func, nest.blocks(), spec.proved_checks.iter().copied());
    let stores = spec.accesses.iter().filter(|it| it.writes() && spec.only_if_set.is_some());
    remove(&mut draft.func, nest.blocks(), stores.map(|it| it.inst));
    draft.mark_constant_loads();
    let copies = spec.bins.map(|bins| draft.share_bins(bins));
    draft.make_atomic(copies.as_ref());
    draft.spread_over_threads();
    draft.record_terms();
    let (idle_state, state) = draft.carry_reductions();
    let exit = Edge::new(finish, &state);
    draft.func[nest.shape.header(nest.root)].end.edges_mut()[1] = exit;
    if let Order::Sequential(results) = spec.order {
        draft.run_in_one_thread(results, &idle_state);
    }
    let may_spin = draft.report_faults(faults, spec.stops_early, &idle_state);
    spec.private_arrays.iter().for_each(|array| array.zero(&mut draft.func, nest));

    let entry = draft.func.add_block();
    draft.func[entry] = std::mem::take(&mut draft.func[preheader]);
    match spec.vectors {
        Some(vectors) => draft.vectorise(entry, vectors, !is_resident),
        None if !is_resident => draft.run_once_along_x(),
        None => {}
    }
    let mut b = Builder::at(&mut draft.func, start);
    copies.iter().for_each(|copies| copies.clear(&mut b));
    if let Some(flag) = spec.only_if_set {
        let zero = b.i32(0);
        let word = b.op(Op::LoadConstant, Type::I32, &[flag, zero]);
        let is_set = b.compare(Cond::Ne, word, zero);
        b.continue_if(is_set, Edge::new(finish, &idle_state));
    }
    b.jump(entry, &[]);
    b.block = finish;
    record::report_misaligned(&mut b, &draft.flags);
    copies.iter().for_each(|copies| copies.flush(&mut b));
    if let Some(partials) = spec.partials {
        let state = b.func[finish].params.clone();
        State::new(nest, spec.reductions).store_partial(
            &mut b,
            &state,
            partials,
            matches!(spec.order, Order::Recorded { .. }),
        );
    }
    b.finish(Terminator::Return(Default::default()));

    let geometry = match spec.bins {
        Some(_) => Geometry::Resident { max_threads: BINNING_THREADS, waves: 1 },
        None if matches!(spec.order, Order::Sequential(_)) => Geometry::Blocks { threads: 32, resident: 1 },
        // A thread that spins may be waiting for a fault in any block, so all must be running.
        None if may_spin && is_resident || spec.stops_early => {
            Geometry::Resident { max_threads: REDUCING_THREADS, waves: 1 }
        }
        None if is_resident => Geometry::Resident { max_threads: REDUCING_THREADS, waves: REDUCING_WAVES },
        None => Geometry::Covering,
    };
    let (mut function, mut inputs) = extract_kernel(draft.func, start);
    drop_unused(&mut function, &mut inputs);
    if spec.is_vouched {
        faults.watch(&mut function, &mut inputs, &nest.func);
    }
    Built { kernel: optimised_later(function, name, geometry), inputs, may_spin }
}

impl Draft<'_> {
    /// The rest of the warp only takes part in combining the reductions.
    fn run_in_one_thread(&mut self, results: &[[Value; 2]], idle_state: &[Value]) {
        let leaving = split_edge(&mut self.func, self.nest.shape.header(self.nest.root), 1);
        let mut b = Builder::at(&mut self.func, leaving);
        let first = b.i32(0);
        results.iter().for_each(|&[variable, array]| b.store(array, first, variable));
        let entry = self.nest.shape.preheader(self.nest.root);
        b.block = entry;
        before_end(&mut b, |b| {
            let thread = b.op(Op::ThreadIndex(Axis::X), Type::I32, &[]);
            let is_first = b.compare_with(Cond::Eq, thread, 0);
            b.continue_if(is_first, Edge::new(self.finish, idle_state));
        });
    }
}
