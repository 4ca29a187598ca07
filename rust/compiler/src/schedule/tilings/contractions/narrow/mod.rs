//! The tiles for products in 16 or 8 bits, and the launches that go with them.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Cond, MatrixType, Type, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::super::{Candidate, MULTIPROCESSORS, Planner, clamp};
use super::{RESULT_INSTRUCTIONS, TENSOR_SHARED_BYTES, weights};
use crate::edit::saturating_product;
use crate::kernel::pieces::divide_up;
use crate::kernel::tiled::contraction::narrow::{Encoding, Narrow, Pack, Packed, Source};
use crate::kernel::tiled::contraction::{Contraction, Engine, Products, Tiles};
use crate::kernel::tiled::{Blueprint, Code, MAX_COUNT, Partials, THREADS};
use crate::schedule::demand::LOAD_CYCLES;

/// The points of a block along x and y, its warps, and whether those form warpgroups.
type Shape = ([i32; 2], [i32; 2], bool);

const WHOLE_SHAPES: [Shape; 5] = [
    ([256, 128], [1, 8], true),
    ([128, 128], [1, 8], true),
    ([64, 64], [1, 4], true),
    ([128, 128], [4, 2], false),
    ([64, 64], [2, 2], false),
];
/// A thread has two sums and a total for each point.
const SPLIT_SHAPES: [Shape; 5] = [
    ([128, 128], [1, 8], true),
    ([128, 64], [1, 4], true),
    ([64, 64], [1, 4], true),
    ([128, 64], [4, 2], false),
    ([64, 64], [2, 2], false),
];
/// What Hopper lets a block have.
const GROUP_SHARED_BYTES: i32 = 227 << 10;
/// For the counters and the ledger.
const SPARE_BYTES: i32 = 3 << 10;
const MAX_BUFFERS: i32 = 6;
/// The most products that tensor cores add to a float that is not promoted. Blocks share a longer sum.
const MAX_UNPROMOTED: i32 = 1 << 14;
/// The 16-bit products that Hopper's multiprocessor adds in a cycle, by `wgmma` and by `mma.sync`.
const GROUP_LANES: f64 = 1700.0;
const WARP_LANES: f64 = 900.0;
/// The TF32 products that take as long.
const TF32_LANES: f64 = 600.0;
/// What the second-level cache gives a multiprocessor in a cycle, in copies of 16 bytes or more.
const COPY_BYTES: f64 = 40.0;
/// For a block to fill its ring and to drain it, and for each of a thread's points to leave.
const STARTING_CYCLES: f64 = 4000.0;
const RESULT_CYCLES: f64 = 50.0;
/// For each packed number, besides computing the operand.
const ENCODING_INSTRUCTIONS: f64 = 6.0;

/// One way to get a side's operands, with the `I64` host values for the numbers that it packs and the blocks that do so.
type Supply = (Source, [Value; 2]);

impl Planner<'_> {
    /// Says whether a side is narrow as it is. If neither is, only Hopper gains by halves, and only in large tiles.
    pub(super) fn add_narrow(&mut self, of: &Arc<Contraction>, products: &Products) -> bool {
        // A matrix by a vector is bound by memory, and has kernels of its own.
        let is_vector = |side: &Vec<_>| side.iter().all(|&id| self.space.nest.constant_trip(id) == Some(1));
        let is_plain = of.folded.is_empty() && of.around.is_none() && !of.sides.iter().any(is_vector);
        let Some(encoding) = Encoding::of(&self.space.nest.func, products).filter(|_| is_plain).map(Arc::new) else {
            return false;
        };
        let is_narrow = encoding.parts.contains(&1)
            || encoding.terms.iter().flatten().any(|it| {
                of.loads(self.space, it, true).iter().any(|load| self.space.nest.func.elem(load.array).bytes() <= 2)
            });
        let shapes = if encoding.is_split() { &SPLIT_SHAPES } else { &WHOLE_SHAPES };
        for &shape in &shapes[..if is_narrow { shapes.len() } else { 1 }] {
            self.add_shape(of, products, &encoding, shape);
        }
        is_narrow
    }

    /// For any sizes, and for aligned ones. Also gives the host condition that they are aligned.
    fn supplies(&mut self, of: &Contraction, encoding: &Encoding, size: [i32; 2]) -> ([[Supply; 2]; 2], Value) {
        let mut conditions = Vec::new();
        let [x, y] = [0, 1].map(|side| {
            let (packed, counts) = Packed::new(self.space, of, encoding, (side, size[side]));
            let (aligned, condition) = match encoding.in_place(self.space, of, side) {
                Some((source, condition)) => ((source, [self.space.nest.host().i64(0); 2]), condition),
                None => {
                    let (streaming, condition) = packed.with_streams(self.space, of, encoding, side);
                    ((Source::Packed(streaming), counts), condition)
                }
            };
            conditions.push(condition);
            ((Source::Packed(packed), counts), aligned)
        });
        ([[x.0, y.0], [x.1, y.1]], self.space.nest.host().all(conditions))
    }

    fn add_shape(&mut self, of: &Arc<Contraction>, products: &Products, encoding: &Arc<Encoding>, shape: Shape) {
        let (size, warps, is_grouped) = shape;
        let room = if is_grouped { GROUP_SHARED_BYTES } else { TENSOR_SHARED_BYTES } - SPARE_BYTES;
        let fitting = room / encoding.stage_bytes(size);
        let resident = if fitting >= 8 { 2 } else { 1 };
        let buffers = (fitting / resident).min(if is_grouped { MAX_BUFFERS } else { 3 });
        if buffers < 2 + i32::from(is_grouped) {
            return;
        }
        let (supplies, is_aligned) = self.supplies(of, encoding, size);
        let narrow = |is_aligned: bool| {
            let sources = supplies[usize::from(is_aligned)].clone().map(|it| it.0);
            Narrow { encoding: encoding.clone(), size, warps, is_grouped, buffers, sources }
        };
        let [x, y, batch, summed, points] =
            [&of.sides[0], &of.sides[1], &of.batch, &of.summed, &self.space.axes.clone()]
                .map(|loops| self.space.extent(loops).0);
        let (model, mut b) = (narrow(true), self.space.nest.host());
        let count = [x, y].into_iter().zip(size).fold(batch, |count, (points, size)| {
            let along = divide_up(&mut b, points, size);
            saturating_product(&mut b, count, along)
        });
        let (wanted, always) = (b.i64(MULTIPROCESSORS), b.bool(true));
        let (filling, runs) = (b.binary(BinaryOp::Div, wanted, count), divide_up(&mut b, summed, encoding.run()));
        let mut splits = clamp(&mut b, filling, 1, runs);
        if encoding.is_float() && !model.is_promoted() {
            let fewest = divide_up(&mut b, summed, MAX_UNPROMOTED / encoding.terms.len() as i32);
            splits = b.max(splits, fewest);
        }
        let [blocks, partials] = [count, points].map(|it| saturating_product(&mut b, it, splits));
        let lengths = [blocks, partials, supplies[0][0].1[0], supplies[0][1].1[0]];
        let fit = lengths.map(|it| b.compare_with(Cond::Le, it, MAX_COUNT));
        let are_matrices = [x, y].map(|points| b.compare_with(Cond::Ne, points, 1));
        let (guard, narrow_splits) =
            (b.all(fit.into_iter().chain(are_matrices).chain([of.guard])), b.convert(Type::I32, splits));
        let (is_split, more) = (b.compare_with(Cond::Ne, splits, 1), b.binary_with(BinaryOp::Sub, splits, 1));
        let (merges, each) = (b.binary_with(BinaryOp::Min, more, 1), b.binary(BinaryOp::Div, summed, splits));
        let [numbers, packers] = [0, 1].map(|at| supplies.each_ref().map(|[x, y]| b.add(x.1[at], y.1[at])));
        let (numbers, is_aligned_split) = (b.select(is_aligned, numbers[1], numbers[0]), b.and(is_split, is_aligned));
        let packs = b.binary_with(BinaryOp::Min, numbers, 1);

        let (partials, merge, merging) = self.merge(of.totals.as_ref().expect("products are totals"), splits);
        let stages = self.sizes.pieces(&self.space.nest.func, each, encoding.depth() as u32);
        let (launched, packed) = (self.count(blocks), self.count(numbers));
        let cost = Cost::Sum(vec![
            self.cost(Demand { resident: resident as u32, ..self.multiplying(of, &model, launched, &stages) }),
            Cost::Repeat(self.count(packs), Box::new(self.packing(of, &model, packed))),
            Cost::Repeat(self.count(merges), Box::new(merging)),
        ]);

        let [width, height] = size;
        let shape = if width == height { width.to_string() } else { format!("{width}x{height}") };
        let (name, mut variants) = (format!("tensor_{}{shape}", if is_grouped { "wgmma" } else { "mma" }), Vec::new());
        for (condition, is_split, is_aligned) in
            [(is_aligned_split, true, true), (is_split, true, false), (is_aligned, false, true), (always, false, false)]
        {
            let (narrow, partials) = (narrow(is_aligned), is_split.then(|| partials.clone()));
            let own = narrow.packed().flat_map(|it| it.1.arrays()).chain(partials.iter().flat_map(Partials::values));
            let inputs =
                self.space.inputs(own.chain([narrow_splits]), &[&of.sides[0], &of.sides[1], &of.batch, &of.summed]);
            let (has_packed, operands) = (narrow.packed().next().is_some(), products.operands.clone());
            let (depth, engine) = (encoding.depth(), Engine::Narrow(narrow));
            let tiles =
                Tiles { of: of.clone(), size, depth, engine, operands, is_aligned, partials, splits: narrow_splits };
            let launch = |name: &str, code: Arc<dyn Code>, blocks, [threads, resident, shared_bytes]: [i32; 3]| {
                let name = [name, if is_aligned { "_vector" } else { "" }].concat();
                Blueprint {
                    name,
                    code,
                    blocks,
                    threads,
                    resident: resident as u32,
                    shared_bytes,
                    inputs: inputs.clone(),
                }
            };
            let packers = packers[usize::from(is_aligned)];
            let pack = has_packed
                .then(|| launch("pack", Arc::new(Pack(tiles.clone())), packers, [THREADS, 2, Pack::SHARED_BYTES]));
            let mut main = launch(&name, Arc::new(tiles), blocks, [model.threads(), resident, model.shared_bytes()]);
            main.name += if is_split { "_split" } else { "" };
            let launches = pack.into_iter().chain([main]).chain(is_split.then(|| merge.clone()));
            let known = self.space.nest.func.bits(condition);
            variants.extend((known != Some(0)).then(|| (condition, launches.collect())));
            if known == Some(1) {
                break;
            }
        }
        let (format, parts) =
            (format_name(encoding), if encoding.is_split() { ", with floats split into parts" } else { "" });
        let description = format!("tiled on tensor cores in {format}{parts}, {width} by {height} to a block");
        self.found.push(Candidate { name, description, shared: of.summed.clone(), guard, cost, variants });
    }

    /// `stages` are those of one block and one term.
    fn multiplying(&self, of: &Contraction, narrow: &Narrow, blocks: Count, stages: &Count) -> Demand {
        let (encoding, threads, points) =
            (&narrow.encoding, f64::from(narrow.threads()), f64::from(narrow.points_to_a_thread()));
        let stages = stages.scaled(encoding.terms.len() as f64 * if of.limits.is_empty() { 1.0 } else { 0.7 });
        // A stage of bytes takes as long as one of halves, which has 64 iterations.
        let products = 64.0 * points * encoding.pairs().len() as f64;
        let lanes = if narrow.is_grouped { GROUP_LANES } else { WARP_LANES };
        let copying = f64::from(encoding.stage_bytes(narrow.size)) / COPY_BYTES;
        let (func, around) = (&self.space.nest.func, self.space.body.segments.iter().flat_map(|it| &it.blocks));
        let around: f64 = around.map(|&block| weights(func, &func[block].insts, false)).sum();
        let mut chain_cycles = Count::constant(STARTING_CYCLES + points * (RESULT_CYCLES + 2.0 * around));
        chain_cycles.add((threads * products / lanes).max(copying), &stages);
        Demand {
            threads: blocks.scaled(threads * self.space.share()),
            block_threads: threads as u32,
            shared_bytes: narrow.shared_bytes() as u32,
            capability: if narrow.is_grouped { (9, 0) } else { (8, 0) },
            is_specific: narrow.is_grouped,
            instructions: Count::constant(points * (RESULT_INSTRUCTIONS + around)),
            tensor_floats: stages.scaled(products * (TF32_LANES / lanes).min(0.5)),
            cache_cycles: stages.scaled(copying * 32.0 / threads),
            chain_cycles,
            ..Demand::default()
        }
    }

    fn packing(&self, of: &Contraction, narrow: &Narrow, numbers: Count) -> Cost {
        const EACH: f64 = 32.0;
        let (func, encoding) = (&self.space.nest.func, &narrow.encoding);
        let computing = |(side, _)| {
            weights(func, &of.slice(self.space, &encoding.terms[0][side]), false) / f64::from(2 * encoding.parts[side])
        };
        let instructions = ENCODING_INSTRUCTIONS + narrow.packed().map(computing).fold(0.0, f64::max);
        let bytes = numbers.scaled(encoding.elem().bytes().into());
        let demand = Demand {
            threads: numbers.scaled(1.0 / EACH),
            block_threads: THREADS as u32,
            resident: 4,
            instructions: Count::constant(EACH * instructions),
            chain_cycles: Count::constant(4.0 * LOAD_CYCLES),
            bytes: bytes.scaled(2.0),
            ..Demand::default()
        };
        Cost::Sum(vec![demand.into(), Cost::Scratch(bytes)])
    }
}

fn format_name(encoding: &Encoding) -> &'static str {
    match encoding.matrix {
        MatrixType::F16 => "FP16",
        MatrixType::Bf16 => "BF16",
        _ => "int8",
    }
}
