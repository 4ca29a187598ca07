//! The kernel for a point whose one inner loop takes its bounds from the data.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Type, Value};
use cortado_plan::cost::{Count, Demand};

use super::{Candidate, MULTIPROCESSORS, Planner, clamp};
use crate::edit::instructions;
use crate::kernel::tiled::{Balanced, Blueprint, Body, Chain, Recurrence, Space, THREADS, Totals, Walk};
use crate::loops::{LoopId, inductions};
use crate::schedule::demand::{LOAD_CYCLES, LOADS_IN_FLIGHT, TILING_CYCLES};

/// The share of all the iterations that the longest segment is feared to have.
const LONGEST_SHARE: f64 = 0.01;
/// For each iteration: to find its owner, and to pass its inputs on.
const PLACING_INSTRUCTIONS: f64 = 16.0;

impl Planner<'_> {
    /// Gives the cycles that a thread of its own would take for the longest segment.
    pub(super) fn add_balanced(&mut self) -> Option<Count> {
        let (axes, nest) = (self.space.axes.clone(), &self.space.nest);
        let &[id] = &nest.shape.loops[axes[0]].children[..] else { return None };
        let mean = nest.expected_trip(id).filter(|_| self.space.walked(id).is_some())?;
        let is_plain = nest.is_simple(id) && nest.always_runs(axes[0], nest.shape.preheader(id));
        let body = is_plain.then(|| Body::around(nest, axes[0], &[id])).filter(|it| it.loops[0].loops.is_empty())?;
        let chain = Chain::single(self.space, id);
        let only_reads = self.space.accesses_in(id).all(|it| !self.space.is_written(it.array));
        let recurrence = Recurrence::of(self.space, &chain).filter(|it| only_reads && !it.has_late_effects)?;
        let totals = Totals::of(self.space, &self.uses, &chain).filter(Totals::only_folds);
        let (context, needs_only_start) = context(self.space, id);

        // The rows of a large block share more of what they gather, which then stays in the first-level cache.
        let is_light = self.space.size(&body.loops[0]) <= 32 && recurrence.inputs.len() == 1 && context.len() <= 2;
        let (threads, each, resident) = if is_light {
            {
                let v: Vec<i32> =
                    std::env::var("B").unwrap_or("1024,4,2".into()).split(",").map(|it| it.parse().unwrap()).collect();
                (v[0], v[1], v[2] as u32)
            }
        } else {
            (THREADS, 2, 4)
        };
        let ((points, fits), mut b) = (self.space.extent(&axes), self.space.nest.host());
        let (filling, most) =
            (b.binary_with(BinaryOp::Div, points, 2 * i64::from(resident) * MULTIPROCESSORS), b.i64(threads.into()));
        let each_block = clamp(&mut b, filling, 1, most);
        let last = b.binary_with(BinaryOp::Add, points, -1);
        let before = b.binary(BinaryOp::Div, last, each_block);
        let (blocks, iterations) = (b.binary_with(BinaryOp::Add, before, 1), b.mul(each_block, mean));
        let (guard, always, each_block) =
            (b.and(fits, recurrence.guard), b.bool(true), b.convert(Type::I32, each_block));
        let balanced = Balanced {
            body: Arc::new(body),
            chain,
            recurrence,
            totals,
            context,
            needs_only_start,
            points: each_block,
            threads,
            each,
        };
        let shared_bytes = balanced.shared_bytes(self.space);

        let chunks = self.sizes.pieces(&self.space.nest.func, iterations, (threads * each) as u32);
        let (mut demand, runs) = (
            Demand { block_threads: threads as u32, resident, shared_bytes: shared_bytes as u32, ..Demand::default() },
            chunks.scaled(each.into()),
        );
        let walk = Walk::new(self.space, vec![id], id, each);
        for block in self.space.nest.shape.loops[id].blocks.clone() {
            self.add_block(&mut demand, block, &runs, Some(&walk), false);
        }
        demand.threads = self.count(blocks).scaled(threads.into());
        demand.instructions.add(PLACING_INSTRUCTIONS, &runs);
        demand.chain_cycles.add(2.0 * LOAD_CYCLES, &chunks);
        demand.chain_cycles.add(TILING_CYCLES, &Count::constant(1.0));
        let (inputs, name) = (self.space.inputs([each_block], &[&axes]), "balanced".to_owned());
        let blueprint =
            Blueprint { name: name.clone(), code: Arc::new(balanced), blocks, threads, resident, shared_bytes, inputs };
        let description = "a block's threads share its inner loops equally, whatever their lengths".to_owned();
        self.found.push(Candidate {
            name,
            description,
            shared: vec![id],
            guard,
            cost: self.cost(demand),
            variants: vec![(always, vec![blueprint])],
        });
        Some(self.count(points).times(&self.count(mean)).scaled(LONGEST_SHARE * LOAD_CYCLES / LOADS_IN_FLIGHT))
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
