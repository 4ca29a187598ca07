//! The kernels for a point whose one inner loop takes its bounds from the data.

use std::sync::Arc;

use cortado_ir::{BinaryOp, DEFAULT_SHARED_BYTES, Type, Value};
use cortado_plan::cost::{Count, Demand};

use super::walks::Sharers;
use super::{FULL_CARD, MULTIPROCESSORS, Planner, clamp};
use crate::edit::instructions;
use crate::kernel::tiled::{
    Balanced, Blueprint, Body, Chain, Members, Ragged, Recurrence, Space, THREADS, Totals, Walk, ceil_log2,
};
use crate::loops::{LoopId, inductions};
use crate::schedule::demand::{LOAD_CYCLES, TILING_CYCLES};

/// For each iteration: to find its owner, and to pass its inputs on.
const PLACING_INSTRUCTIONS: f64 = 16.0;
const PLACING_CACHE_CYCLES: f64 = 5.0;
/// The most instructions of a loop whose threads need few enough registers for a multiprocessor to be full of them.
const LIGHT_SIZE: usize = 32;

/// The one inner loop of a point, which only reads.
struct Segment {
    id: LoopId,
    body: Arc<Body>,
    chain: Chain,
    /// An `I64` host value: its expected length.
    mean: Value,
    is_light: bool,
}

impl Planner<'_> {
    pub(super) fn add_segmented(&mut self) -> Option<()> {
        let (axes, nest) = (self.space.axes.clone(), &self.space.nest);
        let &[id] = &nest.shape.loops[axes[0]].children[..] else { return None };
        let mean = nest.expected_trip(id).filter(|_| self.space.walked(id).is_some())?;
        let is_plain = nest.is_simple(id) && nest.always_runs(axes[0], nest.shape.preheader(id));
        let body = is_plain.then(|| Body::around(nest, axes[0], &[id])).filter(|it| it.loops[0].loops.is_empty())?;
        let chain = Chain::single(self.space, id);
        let only_reads = self.space.accesses_in(id).all(|it| !self.space.is_written(it.array));
        let recurrence = Recurrence::of(self.space, &chain).filter(|it| only_reads && !it.has_late_effects)?;
        let is_light = self.space.size(&body.loops[0]) <= LIGHT_SIZE && recurrence.inputs.len() == 1;
        let segment = Segment { id, body: Arc::new(body), chain, mean, is_light };
        self.add_ragged(&segment);
        self.add_balanced(segment, recurrence);
        Some(())
    }

    fn add_ragged(&mut self, Segment { id, body, chain, mean, is_light }: &Segment) -> Option<()> {
        let totals = Totals::of(self.space, &self.uses, chain).filter(Totals::only_folds)?;
        if self.space.accesses.iter().any(|it| it.writes() && it.is_in(&body.segments[0].blocks)) {
            return None;
        }
        // The rows of a large block share more of what they gather, which then stays in the first-level cache.
        let (threads, together, resident) = if *is_light { (4 * THREADS, 4, 2) } else { (THREADS, 2, 4) };
        let axes = self.space.axes.clone();
        let ((points, fits), mut b) = (self.space.extent(&axes), self.space.nest.host());
        // A member takes about eight iterations, or fewer where the points would not fill the card.
        let [length, filled] = [*mean, points].map(|it| ceil_log2(&mut b, it));
        let (few, card, block) =
            (b.binary_with(BinaryOp::Sub, length, 3), b.i32(FULL_CARD), b.i32(threads.ilog2() as i32));
        let (left, warp) = (b.sub(card, filled), b.i32(5));
        let (filling, usual) = (b.min(left, length), b.min(few, warp));
        let wanted = b.max(usual, filling);
        let members = Members { threads, log: clamp(&mut b, wanted, 0, block), is_across: false };
        let (blocks, each) = (members.blocks(&mut b, points), b.binary(BinaryOp::Shr, *mean, members.log));
        let (guard, each) = (b.and(fits, totals.guard), b.binary_with(BinaryOp::Max, each, 1));
        let ragged = Ragged { body: body.clone(), chain: chain.clone(), totals, members, together };
        let shared_bytes = Some(ragged.shared_bytes()).filter(|&it| it <= DEFAULT_SHARED_BYTES as i32)?;

        let inputs = self.space.inputs([members.log], &[&axes]);
        let blueprint = Blueprint {
            name: "ragged".to_owned(),
            code: Arc::new(ragged),
            blocks,
            threads,
            resident,
            shared_bytes,
            inputs,
        };
        let rounds = self.sizes.pieces(&self.space.nest.func, each, together as u32);
        let demand = self.segment_demand(*id, &blueprint, &rounds, together);
        let description = "a few threads share each inner loop, and a whole block each long one";
        self.add_single(blueprint, description, vec![*id], guard, demand);
        Some(())
    }

    fn add_balanced(&mut self, Segment { id, body, chain, mean, is_light }: Segment, recurrence: Recurrence) {
        let (axes, (context, needs_only_start)) = (self.space.axes.clone(), context(self.space, id));
        let (threads, each, resident) =
            if is_light && context.len() <= 2 { (2 * THREADS, 4, 4) } else { (THREADS, 2, 4) };
        let ((points, fits), mut b) = (self.space.extent(&axes), self.space.nest.host());
        let (filling, most) =
            (b.binary_with(BinaryOp::Div, points, 2 * i64::from(resident) * MULTIPROCESSORS), b.i64(threads.into()));
        let each_block = clamp(&mut b, filling, 1, most);
        let last = b.binary_with(BinaryOp::Add, points, -1);
        let before = b.binary(BinaryOp::Div, last, each_block);
        let (blocks, iterations) = (b.binary_with(BinaryOp::Add, before, 1), b.mul(each_block, mean));
        let (guard, points) = (b.and(fits, recurrence.guard), b.convert(Type::I32, each_block));
        let balanced = Balanced { body, chain, recurrence, context, needs_only_start, points, threads, each };

        let (shared_bytes, inputs) = (balanced.shared_bytes(self.space), self.space.inputs([points], &[&axes]));
        let (name, code) = ("balanced".to_owned(), Arc::new(balanced));
        let blueprint = Blueprint { name, code, blocks, threads, resident, shared_bytes, inputs };
        let chunks = self.sizes.pieces(&self.space.nest.func, iterations, (threads * each) as u32);
        let mut demand = self.segment_demand(id, &blueprint, &chunks, each);
        demand.instructions.add(PLACING_INSTRUCTIONS, &chunks.scaled(each.into()));
        demand.cache_cycles.add(PLACING_CACHE_CYCLES, &chunks.scaled(each.into()));
        demand.chain_cycles.add(2.0 * LOAD_CYCLES, &chunks);
        let description = "a block's threads share its inner loops equally, whatever their lengths";
        self.add_single(blueprint, description, vec![id], guard, demand);
    }

    /// Of a launch whose threads make some rounds of `each` iterations.
    fn segment_demand(&mut self, id: LoopId, launch: &Blueprint, rounds: &Count, each: i32) -> Demand {
        let mut demand = Demand {
            threads: self.count(launch.blocks).scaled(launch.threads.into()),
            block_threads: launch.threads as u32,
            resident: launch.resident,
            shared_bytes: launch.shared_bytes as u32,
            ..Demand::default()
        };
        let (walk, runs) = (Walk::new(self.space, vec![id], id, each), rounds.scaled(each.into()));
        for block in self.space.nest.shape.loops[id].blocks.clone() {
            self.add_block(&mut demand, block, &runs, Some(&walk), Sharers::default());
        }
        demand.chain_cycles.add(TILING_CYCLES, &Count::constant(1.0));
        demand
    }
}

/// The values of the point that a loop needs, and whether that is only where its one counter starts.
fn context(space: &Space, id: LoopId) -> (Vec<Value>, bool) {
    let (nest, blocks) = (&space.nest, &space.nest.shape.loops[id].blocks);
    let (counters, test) = (inductions(&nest.func, &nest.shape, id), nest.func[blocks[0]].end.operands()[0]);
    let is_own = |value: &Value| !nest.is_invariant(*value) && !nest.shape.is_inside(id, *value);
    let operands = |inst: Value| nest.func[inst].args.clone();
    let mut used: Vec<_> =
        instructions(&nest.func, blocks).filter(|it| it.1 != test).flat_map(|it| operands(it.1)).collect();
    used.extend(
        blocks[1..].iter().flat_map(|&block| nest.func[block].end.uses()).chain(nest.body_edge(id).args.clone()),
    );
    let needs_only_start = counters.len() == 1 && !used.iter().any(is_own);
    used.extend(counters.iter().map(|it| it.start).chain(operands(test)));
    used.retain(is_own);
    used.sort_unstable();
    used.dedup();
    (used, needs_only_start)
}
