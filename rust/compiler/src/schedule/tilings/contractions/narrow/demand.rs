//! What the kernels for products in 16 or 8 bits ask of a card.

use cortado_plan::cost::{Cost, Count, Demand};

use super::super::{RESULT_INSTRUCTIONS, weights};
use crate::kernel::tiled::contraction::Contraction;
use crate::kernel::tiled::contraction::narrow::Narrow;
use crate::kernel::tiled::{Space, THREADS};
use crate::schedule::demand::LOAD_CYCLES;

/// The 16-bit products that Hopper's multiprocessor adds in a cycle, by `wgmma` and by `mma.sync`.
const GROUP_LANES: f64 = 1700.0;
const WARP_LANES: f64 = 900.0;
/// The TF32 products that take as long.
const TF32_LANES: f64 = 600.0;
/// What the second-level cache gives a multiprocessor in a cycle, in copies of 16 bytes or more.
const COPY_BYTES: f64 = 34.0;
/// How much longer they take with only one stage in flight.
const SHALLOW: f64 = 1.25;
/// For a block to fill its ring and to drain it, and for each of a thread's points to leave.
const STARTING_CYCLES: f64 = 4000.0;
const RESULT_CYCLES: f64 = 50.0;
/// For each packed number, besides computing the operand.
const ENCODING_INSTRUCTIONS: f64 = 6.0;

/// `stages` are those of one block and one term.
pub fn multiplying(space: &Space, of: &Contraction, narrow: &Narrow, blocks: Count, stages: &Count) -> Demand {
    let (encoding, threads, points) =
        (&narrow.encoding, f64::from(narrow.threads()), f64::from(narrow.points_to_a_thread()));
    let stages = stages.scaled(encoding.terms.len() as f64 * if of.limits.is_empty() { 1.0 } else { 0.7 });
    // A stage of bytes takes as long as one of halves, which has 64 iterations.
    let products = 64.0 * points * encoding.pairs().len() as f64;
    let lanes = if narrow.is_grouped { GROUP_LANES } else { WARP_LANES };
    let copying =
        f64::from(encoding.stage_bytes(narrow.size)) / COPY_BYTES * if narrow.lead() > 1 { 1.0 } else { SHALLOW };
    let (func, around) = (&space.nest.func, space.body.segments.iter().flat_map(|it| &it.blocks));
    let around: f64 = around.map(|&block| weights(func, &func[block].insts, false)).sum();
    let mut chain_cycles = Count::constant(STARTING_CYCLES + points * (RESULT_CYCLES + 2.0 * around));
    chain_cycles.add((threads * products / lanes).max(copying), &stages);
    Demand {
        threads: blocks.scaled(threads * space.share()),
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

pub fn packing(space: &Space, of: &Contraction, narrow: &Narrow, numbers: Count) -> Cost {
    const EACH: f64 = 32.0;
    let (func, encoding) = (&space.nest.func, &narrow.encoding);
    let computing = |(side, _)| {
        weights(func, &of.slice(space, &encoding.terms[0][side]), false) / f64::from(2 * encoding.parts[side])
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
