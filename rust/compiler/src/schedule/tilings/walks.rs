//! What kernels that go through numbered iterations in rounds ask of the card, and the simplest of them.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Block, Op, Type};
use cortado_plan::cost::{Count, Demand};

use super::Planner;
use crate::analysis::{Access, Var};
use crate::kernel::tiled::{Blueprint, Body, Flat, Jam, Space, THREADS, Walk};
use crate::loops::LoopId;
use crate::schedule::demand::{
    DEPENDENT_CYCLES, LOAD_CYCLES, TILING_CYCLES, home, line_cycles, lines, repeated_wait, skew, weight,
};

/// For each run: to find its place and see that it exists, and for each further loop, to divide.
const RUN_INSTRUCTIONS: f64 = 4.0;
const DIVIDING_INSTRUCTIONS: f64 = 5.0;
const MAX_IN_STEP: usize = 96;

/// The iterations of a round without vectors and with them. A short body is bound by memory, and needs many in flight.
pub fn round_lengths(space: &Space, body: &Body) -> [i32; 2] {
    let words: u32 = space.accesses_in(body.id).map(|it| space.nest.func.elem(it.array).bytes().div_ceil(4)).sum();
    let has_loops = body.all().into_iter().skip(1).any(|it| space.unrolled_trip(it).is_none());
    match space.size(body) {
        _ if has_loops => [1, 1],
        ..=40 if words <= 2 => [8, 16],
        ..=40 if words <= 4 => [8, 8],
        size if size <= 128 => [4, 4],
        size if size <= 512 => [2, 4],
        _ => [1, 1],
    }
}

/// What a thread has in common with its neighbours, and its points with each other.
#[derive(Clone, Copy, Default)]
pub(super) struct Sharers {
    /// Neighbouring threads take neighbouring points, rather than neighbouring iterations.
    pub is_across: bool,
    pub jam: Option<Jam>,
}

impl Planner<'_> {
    /// For one thread, given each walk with the loops that its rounds cover, and their number.
    pub(super) fn walking(&mut self, walks: &[(&Walk, &[LoopId], Count)], sharers: Sharers) -> Demand {
        let mut demand = Demand { block_threads: THREADS as u32, resident: 4, ..Demand::default() };
        demand.chain_cycles = Count::constant(TILING_CYCLES);
        for &(walk, numbered, ref rounds) in walks {
            let digits = walk.loops.len() * if walk.bricks.is_some() { 2 } else { 1 };
            let each = RUN_INSTRUCTIONS + DIVIDING_INSTRUCTIONS * (digits - 1) as f64;
            let around = self.repeats(self.space.nest.shape.preheader(walk.loops[0]), numbered).times(rounds);
            demand.instructions.add(each * f64::from(walk.runs), &around);
            demand.chain_cycles.add(LOAD_CYCLES, &around);
        }
        for block in self.space.nest.blocks().to_vec() {
            let loops = &self.space.nest.shape.loops;
            let walk = walks.iter().find(|it| it.1.iter().any(|&id| loops.contains(id, block)));
            if !loops.contains(self.space.axes[0], block)
                || walk.is_some_and(|it| it.1.iter().any(|&id| loops[id].header == block))
            {
                continue;
            }
            let mut runs = self.repeats(block, walk.map_or(&[], |it| it.1));
            walk.iter().for_each(|(walk, _, rounds)| runs = runs.times(&rounds.scaled(walk.length().into())));
            self.add_block(&mut demand, block, &runs, walk.map(|it| it.0), sharers);
        }
        demand
    }

    /// How often the loops around a block repeat it, but for the axes and those `numbered`.
    pub(super) fn repeats(&mut self, block: Block, numbered: &[LoopId]) -> Count {
        let space = &self.space;
        let own = space.nest.shape.loops.around(block).filter(|id| !space.axes.contains(id) && !numbered.contains(id));
        own.fold(Count::constant(1.0), |runs, id| runs.times(&self.sizes.trip(&space.nest, id, 1)))
    }

    pub(super) fn add_block(
        &mut self,
        demand: &mut Demand,
        block: Block,
        runs: &Count,
        walk: Option<&Walk>,
        Sharers { is_across, jam }: Sharers,
    ) {
        let (space, run) = (&mut *self.space, f64::from(walk.map_or(1, |it| it.run)));
        if space.nest.rare.contains(block) {
            return;
        }
        // The points that a thread has in hand at once fill one another's waits.
        let latency = if walk.is_some_and(|it| it.length() > 1) { DEPENDENT_CYCLES / 2.0 } else { DEPENDENT_CYCLES };
        let points = jam.map_or(1.0, |it| f64::from(it.1));
        for (value, inst) in space.nest.func[block].insts.iter().map(|&value| (value, &space.nest.func[value])) {
            let is_counter = |var: &Var| matches!(var, Var::Counter(_));
            let is_subscript = || inst.ty == Type::I32 && space.nest.poly(value).vars().iter().all(is_counter);
            let copies = if jam.is_none() || is_subscript() { 1.0 } else { points };
            let cost = copies * if matches!(inst.op, Op::Check(_)) { 2.0 } else { weight(inst.op) };
            demand.instructions.add(if inst.op.is_load() || inst.op.is_store() { 0.0 } else { cost }, runs);
            demand.double_instructions.add(if inst.ty == Type::F64 && !inst.op.is_load() { cost } else { 0.0 }, runs);
            demand.chain_cycles.add(latency * cost, runs);
        }
        let along = if is_across { space.axes.clone() } else { walk.map_or_else(Vec::new, |it| it.loops.clone()) };
        let is_here = |it: &&Access| home(&space.nest, it, &space.axes, &space.accesses) == block;
        let own: Vec<_> = space.accesses.iter().filter(is_here).cloned().collect();
        let is_repeated = |id: LoopId| !space.axes.contains(&id) && walk.is_none_or(|it| !it.loops.contains(&id));
        if let Some(id) = space.nest.shape.loops.innermost(block).filter(|&id| is_repeated(id)) {
            let waits = own.iter().map(|it| repeated_wait(&space.nest, it, id));
            let together = walk.filter(|it| it.loops.contains(&space.axes[0])).map_or(1, Walk::length);
            demand.chain_cycles.add(waits.fold(0.0, f64::max) / f64::from(together), runs);
        }
        for access in &own {
            let is_common = jam.is_none_or(|it| space.is_affine(access) && access.layout(&[it.0]).is_empty());
            let runs = &runs.scaled(if is_common { 1.0 } else { points });
            let (is_vector, size) =
                (walk.is_some_and(|it| it.is_vector(access)), f64::from(space.nest.func.elem(access.array).bytes()));
            let is_spaced = along.first().is_some_and(|&id| access.is_adjacent_along(id));
            // What another team has loaded comes from the second-level cache, unless its threads are in this warp.
            let is_reread = !is_across
                && walk.is_some_and(|it| !it.loops.contains(&space.axes[0]))
                && !space.has_one_point()
                && !space.axes.iter().any(|&id| access.index.vars().contains(&space.nest.identity(id)));
            demand.cache_cycles.add(if is_reread { size / 2.0 } else { 0.0 }, runs);
            let each = line_cycles(&space.nest, access, along.first().copied(), |id| !space.axes.contains(&id));
            let cycles = match is_vector {
                true if is_across => Count::constant(1.0 / run),
                true => Count::constant(size / 4.0),
                false => lines(&mut space.nest, access, &along, self.sizes).scaled(if is_spaced { run } else { each }),
            };
            demand.instructions.add(if is_vector { 2.0 / run } else { 2.0 }, runs);
            demand.cache_cycles.add(1.0, &runs.times(&cycles));
        }
    }

    pub(super) fn add_flat(&mut self) {
        let (axes, [scalar, vector]) = (self.space.axes.clone(), round_lengths(self.space, &self.space.body));
        let walk = Walk::new(self.space, axes.clone(), axes[0], scalar.min(4)).reordered(self.space, axes[0]);
        let (always, (points, fits)) = (self.space.nest.host().bool(true), walk.extent(self.space));
        if self.space.nest.func.int(points) == Some(1) {
            return;
        }
        self.scatters = walk.bricks.is_some();
        let with_vectors = walk.with_vectors(self.space, vector).map(|it| (it, "flat_vector"));
        // Short loops that a thread runs for several points in step have that many more loads in flight.
        let is_light = self.space.irregular_loops().is_empty() && self.space.size(&self.space.body) <= MAX_IN_STEP;
        let mut in_step = walk.clone();
        in_step.runs = 4;
        let in_step = (is_light && walk.length() == 1).then_some(((in_step, always), "flat_in_step"));
        for ((walk, is_aligned), name) in with_vectors.into_iter().chain(in_step).chain([((walk, always), "flat")]) {
            let (each, mut b) = (THREADS * walk.length(), self.space.nest.host());
            let rounded = b.binary_with(BinaryOp::Add, points, (each - 1).into());
            let (blocks, guard) = (b.binary_with(BinaryOp::Div, rounded, each.into()), b.and(fits, is_aligned));
            let mut demand = self.walking(&[(&walk, &axes, Count::constant(1.0))], Sharers::default());
            demand.chain_cycles.add(1.0, &skew(&self.space.nest, &axes, self.sizes));
            demand.threads = self
                .sizes
                .pieces(&self.space.nest.func, points, each as u32)
                .scaled(f64::from(THREADS) * self.space.share());
            let description = match walk.length() {
                1 => "its parallel loops are numbered as one".to_owned(),
                each => format!("its parallel loops are numbered as one, {each} iterations to a thread"),
            };
            let inputs = self.space.inputs(walk.values(), &[&walk.loops]);
            let (name, code) = (name.to_owned(), Arc::new(Flat(walk)));
            let blueprint = Blueprint { name, code, blocks, threads: THREADS, resident: 2, shared_bytes: 0, inputs };
            self.add_single(blueprint, &description, Vec::new(), guard, demand);
        }
    }
}
