//! The tiles for products in 16 or 8 bits, and the launches that go with them.
//!
//! Each of a loop's sums has launches of its own. If there are several, a last kernel brings them together.

mod demand;

use std::sync::Arc;

use cortado_ir::{BinaryOp, Cond, MatrixType, Value};
use cortado_plan::cost::{Cost, Demand};

use super::super::{Candidate, MULTIPROCESSORS, Planner, clamp};
use super::TENSOR_SHARED_BYTES;
use crate::edit::saturating_product;
use crate::kernel::pieces::divide_up;
use crate::kernel::tiled::contraction::narrow::{Encoding, Narrow, Pack, Packed, Source};
use crate::kernel::tiled::contraction::{Contraction, Engine, Products, Tiles};
use crate::kernel::tiled::{Blueprint, MAX_COUNT, Partials, THREADS};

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
/// With warpgroups, and without.
const MAX_BUFFERS: [i32; 2] = [6, 3];
/// The most products that tensor cores add to a float that is not promoted. Blocks share a longer sum.
const MAX_UNPROMOTED: i32 = 1 << 14;

/// A contraction with one variable.
struct Sum {
    of: Arc<Contraction>,
    encoding: Arc<Encoding>,
}

/// One way to make a sum, with the `I64` host values for the numbers that it packs and for the blocks that do so.
struct Way {
    narrow: Narrow,
    numbers: Value,
    packers: Value,
}

/// A sum in tiles of one shape.
struct Tiling<'a> {
    of: &'a Arc<Contraction>,
    /// For any sizes, and for aligned ones.
    ways: [Way; 2],
    is_aligned: Value,
    resident: u32,
}

impl Planner<'_> {
    /// Says whether an operand comes from narrow numbers. If none does, only Hopper's largest tile gains by halves.
    pub(super) fn add_narrow(&mut self, of: &Contraction) -> bool {
        let space = &*self.space;
        // A matrix by a vector is bound by memory, and has kernels of its own.
        let is_vector = |side: &Vec<_>| side.iter().all(|&id| space.nest.constant_trip(id) == Some(1));
        let is_plain = of.folded.is_empty() && of.around.is_none() && !of.sides.iter().any(is_vector);
        if !is_plain || Products::of(space, of).is_none() {
            return false;
        }
        let sum = |variable: usize| {
            let of = of.with_variable(variable);
            let encoding = Encoding::of(&space.nest.func, &Products::of(space, &of)?)?;
            Some(Sum { of: of.into(), encoding: encoding.into() })
        };
        let Some(sums) = (0..of.chain.variables.len()).map(sum).collect::<Option<Vec<_>>>() else { return false };
        let is_narrow = sums.iter().all(|Sum { of, encoding }| {
            let mut loads = encoding.terms.iter().flatten().flat_map(|it| of.loads(space, it, true));
            encoding.parts.contains(&1) || loads.any(|load| space.nest.func.elem(load.array).bytes() <= 2)
        });
        if !is_narrow && sums.len() > 1 {
            return false;
        }
        let shapes = if sums.iter().any(|it| it.encoding.is_split()) { &SPLIT_SHAPES } else { &WHOLE_SHAPES };
        for &shape in &shapes[..if is_narrow { shapes.len() } else { 1 }] {
            if let Some(tilings) = sums.iter().map(|sum| self.tiling(sum, shape)).collect::<Option<Vec<_>>>() {
                self.add_shape(of, &tilings);
            }
        }
        is_narrow
    }

    /// None if there is no such instruction, or shared memory has no room for enough stages.
    fn tiling<'s>(&mut self, Sum { of, encoding }: &'s Sum, (size, warps, is_grouped): Shape) -> Option<Tiling<'s>> {
        (!is_grouped || encoding.matrix.suits_warpgroups()).then_some(())?;
        let room = if is_grouped { GROUP_SHARED_BYTES } else { TENSOR_SHARED_BYTES } - SPARE_BYTES;
        let fitting = Some(room / encoding.stage_bytes(size)).filter(|&it| it >= 2 + i32::from(is_grouped))?;
        let (resident, mut conditions) = (if fitting >= 8 { 2 } else { 1 }, Vec::new());
        let buffers = (fitting / resident).min(MAX_BUFFERS[usize::from(!is_grouped)]);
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
            [(Source::Packed(packed), counts), aligned]
        });
        let mut b = self.space.nest.host();
        let ways = [0, 1].map(|way| {
            let (sources, encoding) = ([&x, &y].map(|it| it[way].0.clone()), encoding.clone());
            let [numbers, packers] = [0, 1].map(|at| b.add(x[way].1[at], y[way].1[at]));
            Way { narrow: Narrow { encoding, size, warps, is_grouped, buffers, sources }, numbers, packers }
        });
        Some(Tiling { of, ways, is_aligned: b.all(conditions), resident: resident as u32 })
    }

    fn add_shape(&mut self, of: &Contraction, tilings: &[Tiling]) {
        let (first, axes) = (&tilings[0].ways[0].narrow, self.space.axes.clone());
        let [x, y, batch, summed, points] =
            [&of.sides[0], &of.sides[1], &of.batch, &of.summed, &axes].map(|loops| self.space.extent(loops).0);
        let mut b = self.space.nest.host();
        let count = [x, y].into_iter().zip(first.size).fold(batch, |count, (points, size)| {
            let along = divide_up(&mut b, points, size);
            saturating_product(&mut b, count, along)
        });
        let (wanted, always) = (b.i64(MULTIPROCESSORS), b.bool(true));
        let (filling, runs) = (b.binary(BinaryOp::Div, wanted, count), divide_up(&mut b, summed, first.encoding.run()));
        let mut splits = clamp(&mut b, filling, 1, runs);
        if first.encoding.is_float() && !first.is_promoted() {
            let fewest = divide_up(&mut b, summed, MAX_UNPROMOTED / first.encoding.terms.len() as i32);
            splits = b.max(splits, fewest);
        }
        let [blocks, partials] = [count, points].map(|it| saturating_product(&mut b, it, splits));
        let lengths = tilings.iter().map(|it| it.ways[0].numbers).chain([blocks, partials]);
        let mut conditions: Vec<_> = lengths.map(|it| b.compare_with(Cond::Le, it, MAX_COUNT)).collect();
        conditions.extend([x, y].map(|points| b.compare_with(Cond::Ne, points, 1)).into_iter().chain([of.guard]));
        let (guard, is_aligned) = (b.all(conditions), b.all(tilings.iter().map(|it| it.is_aligned)));
        let shares = b.binary_with(BinaryOp::Mul, splits, tilings.len() as i64);
        let is_split = if tilings.len() > 1 { always } else { b.compare_with(Cond::Ne, splits, 1) };
        let (more, is_aligned_split) = (b.binary_with(BinaryOp::Sub, shares, 1), b.and(is_split, is_aligned));
        let (merges, each) = (b.binary_with(BinaryOp::Min, more, 1), b.binary(BinaryOp::Div, summed, splits));

        let totals = of.totals.as_ref().expect("products are totals");
        let (partials, merge, merging) = self.merge(totals, splits);
        let mut costs: Vec<_> = tilings.iter().map(|it| self.cost_of(it, is_aligned, [blocks, each])).collect();
        costs.push(Cost::Repeat(self.count(merges), Box::new(merging)));

        let [width, height] = first.size;
        let shape = if width == height { width.to_string() } else { format!("{width}x{height}") };
        let (name, mut variants) =
            (format!("tensor_{}{shape}", if first.is_grouped { "wgmma" } else { "mma" }), Vec::new());
        for (condition, is_split, is_aligned) in
            [(is_aligned_split, true, true), (is_split, true, false), (is_aligned, false, true), (always, false, false)]
        {
            // The first launch is given every array, so that all are allocated.
            let packed = tilings.iter().flat_map(|it| it.ways[usize::from(is_aligned)].narrow.packed());
            let own = packed.flat_map(|it| it.1.arrays()).chain(partials.values().filter(|_| is_split));
            let inputs = self.space.inputs(own, &[&of.sides[0], &of.sides[1], &of.batch, &of.summed]);
            let launches = tilings.iter().zip(totals.variables(&partials.arrays)).flat_map(|(tiling, array)| {
                let partials = is_split.then(|| Partials { splits: partials.splits, arrays: vec![array] });
                tiling.launches(&name, is_aligned, partials, (blocks, &inputs))
            });
            let known = self.space.nest.func.bits(condition);
            let launches = launches.chain(is_split.then(|| merge.clone()));
            variants.extend((known != Some(0)).then(|| (condition, launches.collect())));
            if known == Some(1) {
                break;
            }
        }
        let description =
            format!("tiled on tensor cores in {}, {width} by {height} to a block", in_words(&first.encoding));
        self.found.push(Candidate {
            name,
            description,
            shared: of.summed.clone(),
            guard,
            cost: Cost::Sum(costs),
            variants,
        });
    }

    /// Each of its `blocks` has `each` iterations.
    fn cost_of(&mut self, tiling: &Tiling, is_aligned: Value, [blocks, each]: [Value; 2]) -> Cost {
        let (Tiling { of, ways: [any, aligned], resident, .. }, mut b) = (tiling, self.space.nest.host());
        let numbers = b.select(is_aligned, aligned.numbers, any.numbers);
        let packs = b.binary_with(BinaryOp::Min, numbers, 1);
        let stages = self.sizes.pieces(&self.space.nest.func, each, aligned.narrow.encoding.depth() as u32);
        let [blocks, numbers, packs] = [blocks, numbers, packs].map(|it| self.count(it));
        let demand =
            Demand { resident: *resident, ..demand::multiplying(self.space, of, &aligned.narrow, blocks, &stages) };
        let packing = demand::packing(self.space, of, &aligned.narrow, numbers);
        Cost::Sum(vec![self.cost(demand), Cost::Repeat(packs, Box::new(packing))])
    }
}

impl Tiling<'_> {
    fn launches(
        &self,
        name: &str,
        is_aligned: bool,
        partials: Option<Partials>,
        (blocks, inputs): (Value, &[Value]),
    ) -> Vec<Blueprint> {
        let (Way { narrow, packers, .. }, vector) =
            (&self.ways[usize::from(is_aligned)], if is_aligned { "_vector" } else { "" });
        let name = [name, vector, if partials.is_some() { "_split" } else { "" }].concat();
        let tiles = Tiles {
            of: self.of.clone(),
            size: narrow.size,
            depth: narrow.encoding.depth(),
            engine: Engine::Narrow(narrow.clone().into()),
            operands: narrow.encoding.terms.concat(),
            is_aligned,
            splits: partials.as_ref().map(|it| it.splits).unwrap_or_default(),
            partials,
        };
        let pack = narrow.packed().next().map(|_| Blueprint {
            name: ["pack", vector].concat(),
            code: Arc::new(Pack(tiles.clone())),
            blocks: *packers,
            threads: THREADS,
            resident: 2,
            shared_bytes: Pack::SHARED_BYTES,
            inputs: inputs.to_vec(),
        });
        let (code, threads, shared_bytes) = (Arc::new(tiles), narrow.threads(), narrow.shared_bytes());
        let main =
            Blueprint { name, code, blocks, threads, resident: self.resident, shared_bytes, inputs: inputs.to_vec() };
        pack.into_iter().chain([main]).collect()
    }
}

fn in_words(encoding: &Encoding) -> String {
    let format = match encoding.matrix {
        MatrixType::F16 => "FP16",
        MatrixType::Bf16 => "BF16",
        _ => "bytes",
    };
    [format, if encoding.is_split() { ", with floats split into parts" } else { "" }].concat()
}
