//! Describes a kernel to the cost model, from its nest and from how the nest is laid over threads.

use cortado_ir::{BinaryOp, Block, Op, Type, UnaryOp, Value};
use cortado_plan::cost::{Count, Demand, Size};
use rustc_hash::FxHashSet;

use crate::analysis::{Access, Nest, Var};
use crate::kernel::tiled::{InnerLoop, THREADS, Tiling, Walk};
use crate::loops::LoopId;

/// For a loop whose count depends on the data.
pub const GUESSED_ITERATIONS: f64 = 16.0;
const WARP: f64 = 32.0;
const LINE_BYTES: f64 = 128.0;
/// The cache lines that a warp touches with subscripts that analysis cannot follow.
const SCATTERED_LINES: f64 = 8.0;
const LOAD_CYCLES: f64 = 400.0;
/// How many iterations' loads an unrolled loop has in flight.
const LOADS_IN_FLIGHT: f64 = 8.0;
const DEPENDENT_CYCLES: f64 = 4.0;
/// A tiled kernel is much longer, so it starts more slowly and takes the driver longer to load.
const TILING_CYCLES: f64 = 1000.0;
const SHUFFLE_CYCLES: f64 = 25.0;

/// The `I64` host values that a choice's costs are in terms of.
#[derive(Clone, Default)]
pub struct Sizes(pub Vec<Value>);

impl Sizes {
    /// How many pieces of `unit` cover a value of `func`.
    pub fn pieces(&mut self, func: &cortado_ir::Function, value: Value, unit: u32) -> Count {
        if let Some(constant) = func.int(value) {
            return Count::constant((constant.max(0) as f64 / f64::from(unit)).ceil());
        }
        let at = self.0.iter().position(|&it| it == value).unwrap_or_else(|| {
            self.0.push(value);
            self.0.len() - 1
        });
        Count::pieces(Size(at as u16), unit)
    }

    /// The same for a loop's iterations. A triangle has half of its bounding box.
    fn trip(&mut self, nest: &Nest, id: LoopId, unit: u32) -> Count {
        match nest.known_trip(id) {
            Some(trip) => {
                self.pieces(&nest.func, trip.count, unit).scaled(if nest.is_rectangular(id) { 1.0 } else { 0.5 })
            }
            None => Count::constant((GUESSED_ITERATIONS / f64::from(unit)).ceil()),
        }
    }

    /// How often a block runs in all.
    pub fn runs(&mut self, nest: &Nest, block: Block) -> Count {
        nest.shape.loops.around(block).fold(Count::constant(1.0), |runs, id| runs.times(&self.trip(nest, id, 1)))
    }
}

/// How a nest is laid over threads.
#[derive(Clone, Copy, Default)]
pub struct Layout<'a> {
    /// The loops that are spread, x first.
    pub axes: &'a [LoopId],
    pub tiling: Option<&'a Tiling>,
    /// The iterations along x that share each vector access.
    pub lanes: Option<u32>,
    pub keeps_checks: bool,
    pub has_shared_bins: bool,
}

/// What an instruction counts for, where an addition counts for one.
pub fn weight(op: Op) -> f64 {
    match op {
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => 8.0,
        // The JVM proves most checks away, or makes them beside other work.
        Op::Check(_) | Op::Length => 0.0,
        _ => 1.0,
    }
}

/// The operations of a nest as it is written.
pub fn operations(nest: &Nest, sizes: &mut Sizes) -> Count {
    let mut all = Count::default();
    for &block in nest.blocks() {
        all.add(nest.func[block].insts.iter().map(|&inst| weight(nest.func[inst].op)).sum(), &sizes.runs(nest, block));
    }
    all
}

impl Layout<'_> {
    pub fn demand(&self, nest: &mut Nest, accesses: &[Access], sizes: &mut Sizes) -> Demand {
        let resident = self.tiling.map_or(8, |it| it.resident.max(2));
        let mut demand =
            Demand { threads: self.threads(nest, sizes), block_threads: THREADS as u32, resident, ..Demand::default() };
        let points = (0..self.axes.len()).map(|axis| self.points(axis)).product::<f64>();
        for block in nest.blocks().to_vec() {
            let (runs, func) = (self.runs(nest, block, sizes), &nest.func);
            let (mut instructions, mut doubles) = (0.0, 0.0);
            for inst in func[block].insts.iter().map(|&inst| &func[inst]).filter(|it| !it.op.is_load()) {
                // A thread's points share most of their subscripts, and a dropped check takes its comparison along.
                let is_shared = points > 1.0 && !inst.ty.is_float() && !inst.op.is_store();
                let cost = match inst.op {
                    Op::Check(_) => {
                        if self.keeps_checks {
                            points
                        } else {
                            -1.0
                        }
                    }
                    op => weight(op) * if is_shared { 1.0 } else { points },
                };
                instructions += cost;
                doubles += if inst.ty == Type::F64 { cost } else { 0.0 };
            }
            let own: Vec<_> = accesses.iter().filter(|it| it.block == block && it.private.is_empty()).collect();
            for access in &own {
                let copies = self.copies(nest, access);
                instructions += copies / f64::from(self.lanes.unwrap_or(1));
                demand.cache_cycles.add(copies, &runs.times(&self.cache_cycles(nest, access, sizes)));
            }
            let is_repeated = nest.shape.loops.innermost(block).is_some_and(|id| !self.axes.contains(&id));
            let waits = f64::from(u8::from(own.iter().any(|it| !it.writes())))
                / if is_repeated { LOADS_IN_FLIGHT } else { 1.0 };
            demand.instructions.add(instructions.max(0.0), &runs);
            demand.double_instructions.add(doubles, &runs);
            demand
                .chain_cycles
                .add(instructions.max(0.0) * (DEPENDENT_CYCLES / points).max(1.0) + waits * LOAD_CYCLES, &runs);
        }
        demand.chain_cycles.add(self.tiling.map_or(0.0, |_| TILING_CYCLES), &Count::constant(1.0));
        self.add_relays(nest, sizes, &mut demand);
        demand.bytes = bytes(nest, accesses, sizes);
        demand
    }

    /// The points that a thread takes along an axis.
    fn points(&self, axis: usize) -> f64 {
        match self.tiling {
            Some(tiling) => tiling.points.get(axis).map_or(1.0, |&it| it.into()),
            None => self.lanes.filter(|_| axis == 0).map_or(1.0, f64::from),
        }
    }

    fn threads(&self, nest: &Nest, sizes: &mut Sizes) -> Count {
        let team = self.tiling.map_or(1, |it| it.team);
        self.axes.iter().enumerate().fold(Count::constant(team.into()), |all, (axis, &id)| {
            let threads = self.tiling.and_then(|it| it.threads.get(axis)).map_or(1.0, |&it| it.into());
            all.times(&sizes.trip(nest, id, (threads * self.points(axis)) as u32).scaled(threads))
        })
    }

    fn inner_loop(&self, id: LoopId) -> Option<&InnerLoop> {
        self.tiling?.inner_loop(id)
    }

    /// How often a thread runs a block for each of its points.
    fn runs(&self, nest: &Nest, block: Block, sizes: &mut Sizes) -> Count {
        let inner = nest.shape.loops.around(block).filter(|id| !self.axes.contains(id));
        inner.fold(Count::constant(1.0), |runs, id| {
            let each = if matches!(self.inner_loop(id), Some(InnerLoop::Shared(_))) { Walk::RUN } else { 1 };
            let team = self.tiling.filter(|_| each > 1).map_or(1, |it| it.team);
            runs.times(&sizes.trip(nest, id, (team * each) as u32).scaled(each.into()))
        })
    }

    /// How many different elements a thread's points touch by an access.
    fn copies(&self, nest: &Nest, access: &Access) -> f64 {
        let moves = |id: LoopId| moves_with(nest, access, id);
        let of_points: f64 =
            self.axes.iter().enumerate().filter(|it| moves(*it.1)).map(|it| self.points(it.0)).product();
        let sharing = |id: LoopId| match self.inner_loop(id) {
            Some(InnerLoop::Jammed(together)) if !moves(id) => f64::from(*together),
            _ => 1.0,
        };
        of_points / nest.shape.loops.around(access.block).map(sharing).product::<f64>()
    }

    /// For a warp to make an access once.
    fn cache_cycles(&self, nest: &mut Nest, access: &Access, sizes: &mut Sizes) -> Count {
        let (size, innermost) =
            (f64::from(nest.func.elem(access.array).bytes()), nest.shape.loops.innermost(access.block));
        let (words, is_it) = ((size / 4.0).max(1.0), |other: &Access| other.inst == access.inst);
        let cycles = match innermost.and_then(|id| Some((id, self.inner_loop(id)?))) {
            _ if access.accumulation.is_some() => {
                if self.has_shared_bins {
                    1.0
                } else {
                    WARP
                }
            }
            _ if self.tiling.is_some_and(|it| it.transposed.iter().any(is_it)) => 3.0 * words,
            Some((_, InnerLoop::Staged { operands, .. })) if operands.iter().any(|it| is_it(&it.load)) => 0.5 * words,
            Some((_, InnerLoop::Shared(walk))) if walk.streams.iter().any(is_it) => words,
            Some((id, InnerLoop::Shared(_))) => {
                if access.jumps_along(id) {
                    WARP
                } else {
                    4.0 * words
                }
            }
            _ if access.index.vars().into_iter().any(|var| is_opaque(nest, var)) => SCATTERED_LINES,
            _ => {
                let stride = self.axes.first().map(|&x| access.index.coefficient(nest.identity(x))).unwrap_or_default();
                let mut b = nest.host();
                let stride = stride.build_wide(&mut b);
                let stride = b.unary(UnaryOp::Abs, stride);
                let reach = b.binary_with(BinaryOp::Mul, stride, (size * WARP) as i64);
                let reach = b.binary_with(BinaryOp::Min, reach, (LINE_BYTES * WARP) as i64);
                let reach = b.binary_with(BinaryOp::Max, reach, 1);
                return sizes
                    .pieces(b.func, reach, LINE_BYTES as u32)
                    .scaled(1.0 / f64::from(self.lanes.unwrap_or(1)).min(4.0 / size).max(1.0));
            }
        };
        Count::constant(cycles)
    }

    /// Every member of a team applies every member's run to the carried variables.
    fn add_relays(&self, nest: &Nest, sizes: &mut Sizes, demand: &mut Demand) {
        let Some(tiling) = self.tiling else { return };
        for (id, inner) in &tiling.loops {
            let InnerLoop::Shared(walk) = inner else { continue };
            let chunks = sizes.trip(nest, *id, (tiling.team * Walk::RUN) as u32);
            let operations = f64::from(tiling.team * Walk::RUN) * walk.relay.len() as f64;
            let shuffles = f64::from(tiling.team) * nest.carried_variables(*id).len() as f64;
            demand.instructions.add(operations + shuffles, &chunks);
            demand
                .chain_cycles
                .add(operations * DEPENDENT_CYCLES + shuffles.min(tiling.team.into()) * SHUFFLE_CYCLES, &chunks);
            let is_double = walk.relay.iter().any(|&inst| nest.func.ty(inst) == Type::F64);
            demand.double_instructions.add(if is_double { operations } else { 0.0 }, &chunks);
        }
    }
}

/// Whether it is computed in some way that is not linear in the counters.
fn is_opaque(nest: &Nest, var: Var) -> bool {
    nest.shape.loops.all().all(|it| nest.identity(it.id) != var)
}

fn moves_with(nest: &Nest, access: &Access, id: LoopId) -> bool {
    let is_computed_inside =
        |var| matches!(var, Var::Value(value) if is_opaque(nest, var) && nest.shape.is_inside(id, value));
    access.index.vars().into_iter().any(|var| var == nest.identity(id) || is_computed_inside(var))
}

/// Each element is taken to cross the memory bus once for being read and once for being written, and the caches to
/// serve the rest. Neighbours, such as a stencil's, count as one.
fn bytes(nest: &Nest, accesses: &[Access], sizes: &mut Sizes) -> Count {
    let (mut all, mut seen) = (Count::default(), FxHashSet::default());
    for access in accesses.iter().filter(|it| it.private.is_empty() && it.accumulation.is_none()) {
        if seen.insert((access.array, access.writes(), access.index.varying())) {
            let loops = nest.shape.loops.around(access.block).filter(|&id| moves_with(nest, access, id));
            let elements = loops.fold(Count::constant(1.0), |elements, id| elements.times(&sizes.trip(nest, id, 1)));
            all.add(nest.func.elem(access.array).bytes().into(), &elements);
        }
    }
    all
}
