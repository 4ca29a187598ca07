//! The tiles that a contraction can have, on tensor cores and without.

mod narrow;

use std::sync::Arc;

use cortado_ir::{BinaryOp, Cond, Function, Type, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::{Candidate, MULTIPROCESSORS, Planner, clamp};
use crate::analysis::{Access, Var};
use crate::edit::saturating_product;
use crate::kernel::pieces::bytes;
use crate::kernel::tiled::contraction::{Contraction, Engine, Products, Tiles};
use crate::kernel::tiled::{Blueprint, MAX_COUNT, Partials, Space};
use crate::schedule::demand::{LOAD_CYCLES, TILING_CYCLES, weight};

/// The points of a block along x and y, and of a thread.
const SCALAR_SHAPES: [[[i32; 2]; 2]; 7] = [
    [[128, 64], [8, 4]],
    [[128, 128], [8, 8]],
    [[64, 64], [4, 4]],
    [[32, 32], [4, 2]],
    [[16, 16], [2, 2]],
    [[128, 16], [4, 4]],
    [[16, 128], [4, 4]],
];
/// The points of a block along x and y, and its warps.
const TENSOR_SHAPES: [[[i32; 2]; 2]; 3] = [[[128, 128], [4, 2]], [[128, 64], [4, 2]], [[64, 64], [2, 2]]];
/// Every card with tensor cores lets a block have this much.
const TENSOR_SHARED_BYTES: i32 = 99 << 10;
/// The iterations of a stage. Tensor cores take twice as many where those are copied straight to shared memory.
const DEPTH: i32 = 16;
/// A point's operands in one stage of a few long sums in Java's order, which must last as long as the next takes to load.
const CHAIN_WORDS: i32 = 512;
const MAX_OPERANDS: usize = 6;
/// A block's share of a split has at least this many stages.
const FEWEST_STAGES: i64 = 8;
/// What the second-level cache gives a multiprocessor in a cycle.
const CACHE_BYTES: f64 = 32.0;
const SECTOR_BYTES: f64 = 32.0;
/// For each point, to take its variables through shared memory and find its place.
const RESULT_INSTRUCTIONS: f64 = 14.0;
/// The same in cycles, for what a block waits at its barriers meanwhile.
const RESULT_CYCLES: f64 = 60.0;
const STARTING_INSTRUCTIONS: f64 = 150.0;

impl Planner<'_> {
    pub(super) fn add_contractions(&mut self) {
        let subtotals = Contraction::of_subtotals(self.space, &self.uses).filter(|_| self.can_put_off_start());
        let mut is_narrow = subtotals.is_some_and(|of| self.add_narrow(&of));
        let Some(of) = Contraction::of(self.space, &self.uses).filter(|_| self.can_put_off_start()).map(Arc::new)
        else {
            return;
        };
        is_narrow |= self.add_narrow(&of);
        let (space, (operands, operations)) = (&self.space, of.operands(self.space));
        let is_two_sided = (0..2).all(|side| operands.iter().any(|it| it.side == side));
        if !is_two_sided || operands.len() > MAX_OPERANDS || of.chain.variables.is_empty() {
            return;
        }
        let words: i32 = of.chain.variables.iter().map(|&it| bytes(&space.nest.func, it) / 4).sum();
        let plain = Tiles {
            of: of.clone(),
            size: [0; 2],
            depth: DEPTH,
            engine: Engine::Scalar { points: [0; 2] },
            operands,
            is_aligned: false,
            partials: None,
            splits: Value::default(),
        };
        if let Some(products) = Products::of(space, &of).filter(|it| !is_narrow && it.are_floating(space)) {
            for [size, warps] in TENSOR_SHAPES {
                let (operands, engine) =
                    (products.operands.clone(), Engine::Tensor { warps, products: products.clone() });
                let mut tiles = Tiles { size, depth: 2 * DEPTH, operands, engine, ..plain.clone() };
                if !tiles.are_plain(self.space) || tiles.shared_bytes(self.space) > TENSOR_SHARED_BYTES {
                    tiles.depth = DEPTH;
                }
                let registers = size[0] * size[1] / tiles.threads() * words;
                if registers * tiles.operands.len() as i32 <= 256 {
                    let needed = if registers > 64 || (products.ty == Type::F32 && registers > 32) { 256 } else { 128 };
                    let resident = (65536 / needed / tiles.threads()) as u32;
                    self.add_tiles(tiles, resident, &operations);
                }
            }
        }
        let operand_words: i32 =
            plain.operands.iter().filter_map(|it| it.ty(self.space).storage()).map(|it| it.bytes() as i32 / 4).sum();
        // A choice has room for only so many alternatives, and tensor cores serve where the largest tile would.
        for [size, points] in SCALAR_SHAPES.into_iter().filter(|it| !is_narrow || it[0] != [128; 2]) {
            // A thread's sums and operands must fit its registers, and its copies of the code stay few enough to assemble.
            let cells = points[0] * points[1];
            let depth = if cells * words > 32 || operand_words > 4 { DEPTH / 2 } else { DEPTH };
            let tiles = Tiles { size, depth, engine: Engine::Scalar { points }, ..plain.clone() };
            if cells * words + points[0] * operand_words <= 96 && (cells * depth) as usize * operations.len() <= 4096 {
                let resident = (if cells * words > 8 { 512 } else { 1024 } / tiles.threads()) as u32;
                self.add_tiles(tiles, resident, &operations);
            }
        }
        if of.totals.is_none() && operations.len() <= 8 && operand_words <= 4 {
            let engine = Engine::Scalar { points: [1, 1] };
            self.add_tiles(
                Tiles {
                    size: [8, 8],
                    depth: CHAIN_WORDS / (operand_words as u32).next_power_of_two() as i32,
                    engine,
                    ..plain.clone()
                },
                4,
                &operations,
            );
        }
    }

    fn add_tiles(&mut self, tiles: Tiles, resident: u32, operations: &[Value]) {
        let (of, [width, height], is_tensor) =
            (tiles.of.clone(), tiles.size, matches!(tiles.engine, Engine::Tensor { .. }));
        let [x, y, batch, summed, folded] = [&of.sides[0], &of.sides[1], &of.batch, &of.summed, &of.ungathered()]
            .map(|loops| self.space.extent(loops).0);
        let points = self.space.extent(&self.space.axes.clone()).0;
        let (is_aligned, mut b) = (of.are_aligned(self.space, &tiles.operands), self.space.nest.host());
        let [columns, rows] = [(x, width), (y, height)].map(|(points, size)| {
            let rounded = b.binary_with(BinaryOp::Add, points, (size - 1).into());
            b.binary_with(BinaryOp::Shr, rounded, size.ilog2().into())
        });
        let count = [columns, rows].into_iter().fold(batch, |count, along| saturating_product(&mut b, count, along));
        let gathered = if of.gathers(0) {
            b.mul(columns, rows)
        } else if of.gathers(1) {
            b.binary_with(BinaryOp::Mul, rows, tiles.threads_to_a_column().into())
        } else {
            b.i64(1)
        };
        let (mut splits, wanted, always) = (b.i64(1), b.i64(MULTIPROCESSORS * i64::from(resident)), b.bool(true));
        if of.totals.is_some() && of.around.is_none() {
            let (filling, most) = (
                b.binary(BinaryOp::Div, wanted, count),
                b.binary_with(BinaryOp::Div, summed, FEWEST_STAGES * i64::from(tiles.depth)),
            );
            splits = clamp(&mut b, filling, 1, most);
        }
        let (blocks, each, one) = (b.mul(count, splits), b.binary(BinaryOp::Div, summed, splits), b.i64(1));
        let rows = [folded, gathered].into_iter().fold(splits, |rows, it| saturating_product(&mut b, rows, it));
        let fit = [blocks, saturating_product(&mut b, rows, points)].map(|it| b.compare_with(Cond::Le, it, MAX_COUNT));
        let (guard, narrow_splits) = (b.all(fit.into_iter().chain([of.guard])), b.convert(Type::I32, splits));
        let is_split = if of.folded.is_empty() { b.compare(Cond::Lt, one, rows) } else { always };
        let is_more = b.binary_with(BinaryOp::Sub, rows, of.folded.is_empty().into());
        let (merges, is_aligned_split) = (b.min(is_more, one), b.and(is_split, is_aligned));

        let shape = if width == height { width.to_string() } else { format!("{width}x{height}") };
        let name = format!("{}{shape}", if is_tensor { "tensor" } else { "tiled" });
        let stages = self.sizes.pieces(&self.space.nest.func, each, tiles.depth as u32);
        let count = self.count(blocks);
        let demand = Demand { resident, ..demand(self.space, &tiles, operations, count, &stages) };
        let (mut costs, merge) = (vec![self.cost(demand)], of.shared_totals().map(|totals| self.merge(totals, rows)));
        costs.extend(merge.as_ref().map(|it| Cost::Repeat(self.count(merges), Box::new(it.2.clone()))));
        let (space, mut variants) = (&self.space, Vec::new());
        for (condition, is_split, is_aligned) in
            [(is_aligned_split, true, true), (is_split, true, false), (is_aligned, false, true), (always, false, false)]
        {
            let merge = merge.as_ref().filter(|_| is_split);
            let depth = if is_aligned || !is_tensor { tiles.depth } else { tiles.depth.min(DEPTH) };
            let (tiles, numbered) = (
                Tiles {
                    is_aligned,
                    depth,
                    partials: merge.map(|it| it.0.clone()),
                    splits: narrow_splits,
                    ..tiles.clone()
                },
                [&of.sides[0][..], &of.sides[1], &of.batch, &of.summed],
            );
            let sharing = if of.folded.is_empty() { "_split" } else { "_folded" };
            let name =
                [&name[..], if is_aligned { "_vector" } else { "" }, if is_split { sharing } else { "" }].concat();
            let (threads, shared_bytes, inputs) = (
                tiles.block_threads(),
                tiles.shared_bytes(space),
                space.inputs(tiles.partials.iter().flat_map(Partials::values).chain([narrow_splits]), &numbered),
            );
            let first = Blueprint { name, code: Arc::new(tiles), blocks, threads, resident, shared_bytes, inputs };
            let known = space.nest.func.bits(condition);
            variants.extend(
                (known != Some(0))
                    .then(|| (condition, [first].into_iter().chain(merge.map(|it| it.1.clone())).collect())),
            );
            if known == Some(1) {
                break;
            }
        }
        let shared = [&of.folded[..], if is_tensor { &of.summed } else { &[] }].concat();
        let place = if is_tensor { "on tensor cores" } else { "in shared memory and registers" };
        let reduces = if of.folded.is_empty() { "" } else { ", and reduced as the tiles are finished" };
        let description = format!("tiled {place}, {width} by {height} to a block{reduces}");
        self.found.push(Candidate { name, description, shared, guard, cost: Cost::Sum(costs), variants });
    }
}

/// The instructions that some values take, or those of them that are on doubles.
fn weights(func: &Function, values: &[Value], is_double: bool) -> f64 {
    let counted =
        values.iter().map(|&it| &func[it]).filter(|it| !is_double || (it.ty == Type::F64 && !it.op.is_load()));
    // A product and the sum that takes it are one instruction under fast math.
    counted.map(|it| weight(it.op) * if it.is_fast() { 0.5 } else { 1.0 }).sum()
}

/// `operations` are those of one iteration of one point.
fn demand(space: &Space, tiles: &Tiles, operations: &[Value], blocks: Count, stages: &Count) -> Demand {
    let (func, of, [threads, depth]) = (&space.nest.func, &tiles.of, [tiles.threads(), tiles.depth].map(f64::from));
    let cells = f64::from(tiles.size[0] * tiles.size[1]) / threads;
    let weights = |values: &[Value], is_double: bool| weights(func, values, is_double);
    let mut demand =
        Demand { block_threads: threads as u32, shared_bytes: tiles.shared_bytes(space) as u32, ..Demand::default() };
    let [mut instructions, mut doubles, mut cache] = [0.0; 3];
    for operand in &tiles.operands {
        let (size, words) = (
            f64::from(tiles.size[operand.side]),
            f64::from(operand.ty(space).storage().map_or(4, |it| it.bytes())) / 4.0,
        );
        let (copied, slice) = (size * depth / threads, of.slice(space, operand));
        // An element whose neighbours belong to other blocks brings a whole sector, and seldom from the cache.
        let moved = |load: &&Access| match of
            .summed
            .iter()
            .chain(&of.sides[operand.side])
            .any(|&id| !load.jumps_along(id) && load.index.vars().contains(&Var::Counter(id)))
        {
            false if space.is_affine(load) => 2.0 * SECTOR_BYTES,
            _ => f64::from(func.elem(load.array).bytes()),
        };
        let moved: f64 = of.loads(space, operand, true).iter().map(moved).sum();
        let read = match &tiles.engine {
            Engine::Scalar { points } => f64::from(points[operand.side]) * words / 4.0 * depth,
            Engine::Tensor { warps, .. } => size / f64::from(warps[operand.side]) * depth / 32.0,
            Engine::Narrow(_) => unreachable!("it has a demand of its own"),
        };
        let is_split = matches!(&tiles.engine, Engine::Tensor { products, .. } if products.is_split(space, operand));
        instructions += copied * (weights(&slice, false) / 2.0) + read * if is_split { 4.0 } else { 1.0 };
        doubles += copied * weights(&slice, true);
        cache += copied * (words + 32.0 * moved / CACHE_BYTES / 2.0)
            + read * if matches!(tiles.engine, Engine::Scalar { .. }) { 2.0 } else { words };
    }
    // A triangle has half of its box.
    let (stages, blocks) = (stages.scaled(if of.limits.is_empty() { 1.0 } else { 0.6 }), blocks.scaled(space.share()));
    match &tiles.engine {
        Engine::Scalar { .. } => {
            instructions += cells * depth * weights(operations, false);
            doubles += cells * depth * weights(operations, true);
        }
        Engine::Narrow(_) => {}
        Engine::Tensor { products, .. } => {
            let parts = |pair: &[usize; 2]| {
                1 + pair.iter().filter(|&&at| products.is_split(space, &products.operands[at])).count()
            };
            let each = cells * depth * products.terms.concat().iter().map(parts).sum::<usize>() as f64;
            let is_double = products.ty == Type::F64;
            *if is_double { &mut demand.tensor_doubles } else { &mut demand.tensor_floats } = stages.scaled(each);
            demand.capability = if is_double { (9, 0) } else { (8, 0) };
            instructions += each / 32.0 + if is_double { 0.0 } else { cells * depth / 16.0 };
        }
    }
    let around = space
        .body
        .all()
        .into_iter()
        .filter(|it| !of.chain.loops.contains(&it.id))
        .flat_map(|it| &it.segments)
        .flat_map(|it| &it.blocks)
        .map(|&block| weights(&func[block].insts, false))
        .sum::<f64>();
    let once = Count::constant(STARTING_INSTRUCTIONS + cells * (RESULT_INSTRUCTIONS + around));
    demand.threads = blocks.scaled(threads);
    demand.instructions.add(instructions, &stages);
    demand.instructions.add(1.0, &once);
    demand.double_instructions.add(doubles, &stages);
    demand.cache_cycles.add(cache, &stages);
    demand.chain_cycles.add((2.0 * instructions).max(LOAD_CYCLES), &stages);
    demand.chain_cycles.add(2.0, &once);
    demand.chain_cycles.add(TILING_CYCLES + LOAD_CYCLES + cells * RESULT_CYCLES, &Count::constant(1.0));
    demand
}
