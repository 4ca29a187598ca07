//! Describes a kernel to the cost model, from its nest and from how the nest is laid over threads.

use cortado_ir::{BinaryOp, Block, Cond, Op, Type, UnaryOp, Value};
use cortado_plan::cost::{Count, Demand, Size};
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use crate::analysis::{Access, Nest, Poly, Var};
use crate::kernel::tiled::{THREADS, Tiling};
use crate::loops::LoopId;

/// For a loop whose count depends on the data.
pub const GUESSED_ITERATIONS: f64 = 16.0;
const WARP: f64 = 32.0;
const LINE_BYTES: f64 = 128.0;
/// The cache lines that a warp touches with subscripts that analysis cannot follow.
const SCATTERED_LINES: f64 = 8.0;
/// Even loops of three iterations leave few of a warp's threads to a further one.
const MAX_LOOPS_IN_A_WARP: usize = 3;
/// For each line of an access that does not coalesce, where a thread soon uses the rest of it and where none does.
const REUSED_LINE_CYCLES: f64 = 0.7;
const MISSED_LINE_CYCLES: f64 = 1.75;
pub const LOAD_CYCLES: f64 = 600.0;
/// How many iterations' loads an unrolled loop has in flight.
pub const LOADS_IN_FLIGHT: f64 = 4.0;
/// For each of a loop's loads that mostly find their elements in the first-level cache.
const CACHED_LOAD_CYCLES: f64 = 20.0;
/// The share of a row that has left the caches by the time that it is needed again.
const SECOND_PASS: f64 = 0.25;
/// The share of all the iterations that the longest segment is feared to have.
const LONGEST_SHARE: f64 = 0.01;
pub(super) const DEPENDENT_CYCLES: f64 = 4.0;
/// A tiled kernel is much longer, so it starts more slowly and takes the driver longer to load.
pub const TILING_CYCLES: f64 = 1000.0;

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
    pub fn trip(&mut self, nest: &Nest, id: LoopId, unit: u32) -> Count {
        match nest.known_trip(id) {
            Some(trip) => {
                self.pieces(&nest.func, trip.count, unit).scaled(if nest.is_rectangular(id) { 1.0 } else { 0.5 })
            }
            None if let Some(most) = nest.longest_trip(id) => self.pieces(&nest.func, most, unit),
            None if let Some(mean) = nest.expected_trip(id) => self.pieces(&nest.func, mean, unit),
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

/// The cycles that a thread of its own would take for a segment that is far longer than the rest, if a point of the `axes`
/// has just one inner loop and takes its bounds from the data.
pub fn skew(nest: &Nest, axes: &[LoopId], sizes: &mut Sizes) -> Count {
    let is_segment = |id: &LoopId| {
        let own = &nest.shape.loops[*id];
        let is_alone = own.parent.is_some_and(|it| axes.contains(&it) && nest.shape.loops[it].children.len() == 1);
        is_alone && own.children.is_empty() && nest.is_simple(*id) && nest.expected_trip(*id).is_some()
    };
    let segment = nest.shape.loops.all().map(|it| it.id).find(is_segment);
    let iterations = segment.map(|id| sizes.runs(nest, nest.shape.latch(id))).unwrap_or_default();
    iterations.scaled(LONGEST_SHARE * LOAD_CYCLES / LOADS_IN_FLIGHT)
}

/// The operations of a nest as it is written.
pub fn operations(nest: &Nest, sizes: &mut Sizes) -> Count {
    let mut all = Count::default();
    for &block in nest.blocks().iter().filter(|&&it| !nest.rare.contains(it)) {
        all.add(nest.func[block].insts.iter().map(|&inst| weight(nest.func[inst].op)).sum(), &sizes.runs(nest, block));
    }
    all
}

impl Layout<'_> {
    pub fn demand(&self, nest: &mut Nest, accesses: &[Access], sizes: &mut Sizes) -> Demand {
        let resident = self.tiling.map_or(8, |it| if it.transposed.is_empty() { 2 } else { 4 });
        let mut demand =
            Demand { threads: self.threads(nest, sizes), block_threads: THREADS as u32, resident, ..Demand::default() };
        let points = (0..self.axes.len()).map(|axis| self.points(axis)).product::<f64>();
        let mut by_home = FxHashMap::<Block, Vec<&Access>>::default();
        for access in accesses.iter().filter(|it| it.private.is_empty()) {
            by_home.entry(home(nest, access, self.axes, accesses)).or_default().push(access);
        }
        for block in nest.blocks().iter().copied().filter(|&it| !nest.rare.contains(it)).collect::<Vec<_>>() {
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
            let own = by_home.remove(&block).unwrap_or_default();
            for access in &own {
                let copies = self.copies(nest, access);
                instructions += copies / f64::from(self.lanes.unwrap_or(1));
                demand.cache_cycles.add(copies, &runs.times(&self.cache_cycles(nest, access, sizes)));
            }
            let waits = match nest.shape.loops.innermost(block).filter(|id| !self.axes.contains(id)) {
                Some(id) => own.iter().map(|it| repeated_wait(nest, it, id)).fold(0.0, f64::max),
                None => LOAD_CYCLES * f64::from(u8::from(own.iter().any(|it| !it.writes()))),
            };
            demand.instructions.add(instructions.max(0.0), &runs);
            demand.double_instructions.add(doubles, &runs);
            demand.chain_cycles.add(instructions.max(0.0) * (DEPENDENT_CYCLES / points).max(1.0) + waits, &runs);
        }
        demand.chain_cycles.add(self.tiling.map_or(0.0, |_| TILING_CYCLES), &Count::constant(1.0));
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
        self.axes.iter().enumerate().fold(Count::constant(1.0), |all, (axis, &id)| {
            let threads = self.tiling.and_then(|it| it.threads.get(axis)).map_or(1.0, |&it| it.into());
            all.times(&sizes.trip(nest, id, (threads * self.points(axis)) as u32).scaled(threads))
        })
    }

    /// How often a thread runs a block for each of its points.
    fn runs(&self, nest: &Nest, block: Block, sizes: &mut Sizes) -> Count {
        let inner = nest.shape.loops.around(block).filter(|id| !self.axes.contains(id));
        inner.fold(Count::constant(1.0), |runs, id| runs.times(&sizes.trip(nest, id, 1)))
    }

    /// How many different elements a thread's points touch by an access.
    fn copies(&self, nest: &Nest, access: &Access) -> f64 {
        let moves = |id: LoopId| moves_with(nest, access, id);
        let of_points: f64 =
            self.axes.iter().enumerate().filter(|it| moves(*it.1)).map(|it| self.points(it.0)).product();
        let sharing = |id: LoopId| match self.tiling.and_then(|it| it.jammed) {
            Some((jammed, together)) if jammed == id && !moves(id) => f64::from(together),
            _ => 1.0,
        };
        of_points / nest.shape.loops.around(access.block).map(sharing).product::<f64>()
    }

    /// For a warp to make an access once.
    fn cache_cycles(&self, nest: &mut Nest, access: &Access, sizes: &mut Sizes) -> Count {
        let size = f64::from(nest.func.elem(access.array).bytes());
        if access.accumulation.is_some() {
            // Unless the data choose the bin, many of a warp's threads meet in one.
            let is_spread = access.index.vars().into_iter().any(|var| is_opaque(nest, var));
            return Count::constant(if !self.has_shared_bins {
                WARP
            } else if is_spread {
                1.0
            } else {
                WARP / 2.0
            });
        }
        if self.tiling.is_some_and(|it| it.transposed.iter().any(|other| other.inst == access.inst)) {
            return Count::constant(3.0 * (size / 4.0).max(1.0));
        }
        // The lines of several rows to each thread do not stay in the cache until it comes back to them.
        let is_kept = self.tiling.is_none() || self.copies(nest, access) <= 1.0;
        let each = line_cycles(nest, access, self.axes.first().copied(), |id| is_kept && !self.axes.contains(&id));
        let together = f64::from(self.lanes.unwrap_or(1)).min(4.0 / size).max(1.0);
        lines(nest, access, &self.axes[..if self.tiling.is_some() { 1 } else { self.axes.len() }], sizes)
            .scaled(each / together)
    }
}

/// The block in which a kernel makes an access, since it loads before its own loops what they would only load again.
pub fn home(nest: &Nest, access: &Access, axes: &[LoopId], all: &[Access]) -> Block {
    let is_constant = || all.iter().all(|it| !it.writes() || it.array != access.array);
    let is_steady =
        |id: LoopId, block| nest.always_runs(id, block) && !axes.contains(&id) && !moves_with(nest, access, id);
    let outward = |&block: &Block| {
        let id =
            nest.shape.loops.innermost(block).filter(|&id| id != nest.root && is_steady(id, block) && is_constant())?;
        Some(nest.shape.preheader(id))
    };
    std::iter::successors(Some(access.block), outward).last().unwrap_or(access.block)
}

/// What a cache line costs an access whose neighbouring threads take successive iterations of a loop, if the same
/// threads go on through the loops that `are_own`.
pub fn line_cycles(nest: &Nest, access: &Access, along: Option<LoopId>, are_own: impl Fn(LoopId) -> bool) -> f64 {
    let step = |id: LoopId| access.index.coefficient(nest.identity(id)).as_constant().map(i32::unsigned_abs);
    let comes_back = nest.shape.loops.around(access.block).any(|id| are_own(id) && step(id) == Some(1));
    match along.map_or(Some(0), step) {
        Some(..16) => 1.0,
        _ if comes_back => REUSED_LINE_CYCLES,
        _ => MISSED_LINE_CYCLES,
    }
}

/// The cycles for which each iteration of a loop that one thread runs waits for an access.
pub fn repeated_wait(nest: &Nest, access: &Access, id: LoopId) -> f64 {
    let is_near = access.index.coefficient(nest.identity(id)).as_constant().is_some_and(|it| it.unsigned_abs() < 16);
    match is_near && !access.index.vars().into_iter().any(|var| is_opaque(nest, var)) {
        _ if access.writes() => 0.0,
        true => CACHED_LOAD_CYCLES,
        false => LOAD_CYCLES / LOADS_IN_FLIGHT,
    }
}

/// The cache lines that a warp touches with an access, if its threads take successive iterations of some loops, of which the
/// first counts fastest.
pub fn lines(nest: &mut Nest, access: &Access, loops: &[LoopId], sizes: &mut Sizes) -> Count {
    let Some(&along) = loops.first() else { return Count::constant(1.0) };
    let is_scattered = |var: Var| match var {
        Var::Value(value) if var != nest.identity(along) => varies_with(nest, value, along, 8),
        _ => false,
    };
    if access.index.vars().into_iter().any(is_scattered) {
        return Count::constant(SCATTERED_LINES);
    }
    let (size, line) = (i64::from(nest.func.elem(access.array).bytes()), LINE_BYTES as i64);
    // So far the warp touches some separate pieces of some length, and has some threads for each iteration.
    let [mut pieces, mut length, mut threads] = [1, size, WARP as i64].map(|it| nest.host().i64(it));
    for (at, &id) in loops.iter().enumerate().take(MAX_LOOPS_IN_A_WARP) {
        let count = nest.known_trip(id).filter(|_| at + 1 < loops.len().min(MAX_LOOPS_IN_A_WARP)).map(|it| it.count);
        let (stride, mut b) = (access.index.coefficient(nest.identity(id)), nest.host());
        let taken = count.map_or(threads, |count| b.min(count, threads));
        let (stride, left) = (stride.build_wide(&mut b), b.binary(BinaryOp::Div, threads, taken));
        let (stride, steps) = (b.unary(UnaryOp::Abs, stride), b.binary_with(BinaryOp::Sub, taken, 1));
        let (distance, near) = (b.binary_with(BinaryOp::Mul, stride, size), b.binary_with(BinaryOp::Max, length, line));
        let (is_near, reach, more) =
            (b.compare(Cond::Le, distance, near), b.mul(distance, steps), b.mul(pieces, taken));
        let longer = b.add(length, reach);
        (pieces, length, threads) = (b.select(is_near, pieces, more), b.select(is_near, longer, length), left);
    }
    let mut b = nest.host();
    let rounded = b.binary_with(BinaryOp::Add, length, line - 1);
    let each = b.binary_with(BinaryOp::Shr, rounded, line.ilog2().into());
    let all = b.mul(pieces, each);
    sizes.pieces(b.func, all, 1)
}

/// Whether a value may differ between the iterations of a loop. Counters of other loops do not count, unless they start
/// from such a value.
fn varies_with(nest: &Nest, value: Value, id: LoopId, depth: u32) -> bool {
    let Some(home) = nest.shape.loops.innermost(nest.shape.homes[value]) else { return false };
    let mut operands = nest.func[value].args.clone();
    if nest.func[value].op == Op::Param {
        match nest.counted.get(&home).map(|it| it.variable()).filter(|it| it.param == value && home != id) {
            Some(other) if nest.known_trip(home).is_none() => operands.push(other.start),
            other => return other.is_none(),
        }
    }
    depth == 0 || operands.into_iter().any(|it| varies_with(nest, it, id, depth - 1))
}

/// Whether it is computed in some way that is not linear in the counters.
fn is_opaque(nest: &Nest, var: Var) -> bool {
    nest.shape.loops.all().all(|it| nest.identity(it.id) != var)
}

fn moves_with(nest: &Nest, access: &Access, id: LoopId) -> bool {
    let is_computed_inside = |var| matches!(var, Var::Value(value) if is_opaque(nest, var) && nest.shape.is_inside(id, value) && varies_with(nest, value, id, 8));
    access.index.vars().into_iter().any(|var| var == nest.identity(id) || is_computed_inside(var))
}

/// Each element is taken to cross the memory bus once for being read and once for being written, and the caches to
/// serve the rest. Neighbours, such as a stencil's, count as one, and a second pass over a row for a little.
pub fn bytes(nest: &Nest, accesses: &[Access], sizes: &mut Sizes) -> Count {
    let (mut all, mut seen, mut rows) = (Count::default(), FxHashSet::default(), FxHashSet::default());
    for access in accesses.iter().filter(|it| it.private.is_empty() && it.accumulation.is_none()) {
        if seen.insert((access.array, access.writes(), access.index.varying())) {
            let loops: Vec<_> =
                nest.shape.loops.around(access.block).filter(|&id| moves_with(nest, access, id)).collect();
            // A window that slides with an outer loop adds only its own length.
            let step = |id: LoopId| access.index.coefficient(nest.identity(id));
            let slides = |at: usize| {
                step(loops[at]) != Poly::default() && loops[at + 1..].iter().any(|&it| step(it) == step(loops[at]))
            };
            let elements = (0..loops.len()).filter(|&at| !slides(at)).fold(Count::constant(1.0), |elements, at| {
                let alike = loops[..=at]
                    .iter()
                    .filter(|&&it| it == loops[at] || (step(it) == step(loops[at]) && step(it) != Poly::default()));
                let mut length = Count::default();
                alike.for_each(|&id| length.add(1.0, &sizes.trip(nest, id, 1)));
                elements.times(&length)
            });
            let row = |writes| (access.array, writes, loops.get(1).copied());
            let is_cached = rows.contains(&row(true)) || rows.contains(&row(access.writes()));
            let share = if is_cached && loops.len() > 1 { SECOND_PASS } else { 1.0 };
            rows.insert(row(access.writes()));
            all.add(share * f64::from(nest.func.elem(access.array).bytes()), &elements);
        }
    }
    all
}
