//! Runs a small counted loop several iterations at a time, which the driver's assembler does not do by itself. The
//! original loop stays, for the iterations that are left.
//!
//! A loop that writes nothing runs each round with no way out, so that its loads overlap despite the checks between
//! them. If one of the iterations would have left, the round is dropped and the original loop takes over. A
//! search that ends on what it loads is not run that way: it may well end at once, as a probe of a hash table does.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Op, RareBlocks, Terminator, Type, Value};

use super::unroll::copyable_region;
use crate::edit::{Copier, Uses, always_take, block_like, instructions, keep, replace_with};
use crate::loops::{Counted, LoopId, Shape};

/// How many copies a loop of up to so many instructions gets.
const FACTORS: [(usize, u32); 2] = [(16, 8), (64, 4)];
const MAX_JUMPS_TO_REPORT: usize = 8;

struct Unrolled {
    id: LoopId,
    counted: Counted,
    region: Vec<Block>,
    factor: u32,
    /// The exits that a round ignores until its end.
    deferred_exits: Vec<(Block, usize)>,
    /// The loads that those exits guarded, which must now stay in bounds by themselves.
    exposed_loads: Vec<(Block, Value)>,
}

pub fn unroll_partly(func: &mut Function) -> bool {
    let shape = Shape::new(func);
    let uses = Uses::new(func, &shape.cfg);
    let rare = RareBlocks::new(func, &shape.cfg);
    let innermost = shape.loops.all().filter(|it| it.children.is_empty());
    let chosen: Vec<_> = innermost.filter_map(|it| Unrolled::choose(func, &shape, &uses, &rare, it.id)).collect();
    if !chosen.is_empty() {
        let original = func.clone();
        chosen.iter().for_each(|it| it.build(&mut Builder::at(func, shape.preheader(it.id)), &original, &shape));
    }
    !chosen.is_empty()
}

impl Unrolled {
    fn choose(func: &Function, shape: &Shape, uses: &Uses, rare: &RareBlocks, id: LoopId) -> Option<Unrolled> {
        let (header, blocks) = (shape.header(id), &shape.loops[id].blocks);
        let counted = Counted::at(func, shape, id, header)?;
        let ops: Vec<_> = instructions(func, blocks).map(|(_, inst)| func[inst].op).collect();
        let usual = instructions(func, blocks).filter(|&(block, _)| !rare.contains(block)).count();
        let (_, factor) = FACTORS.into_iter().find(|&(size, _)| usual <= size)?;
        // A step that is not a constant is a stride over threads, which seldom goes round more than once.
        let has_own_counter =
            func.ty(counted.variable().param) == Type::I32 && func.int(counted.variable().step).is_some();
        if !has_own_counter || !ops.iter().all(|&op| op.is_pure() || op.is_load() || op == Op::Store) {
            return None;
        }

        let exits: Vec<_> = shape.exits(func, id).into_iter().filter(|it| it.0 != header).collect();
        let is_exposed = |block: Block| exits.iter().any(|exit| !shape.cfg.dominates(block, exit.0));
        let exposed: Vec<_> =
            instructions(func, blocks).filter(|&(block, it)| func[it].op.is_load() && is_exposed(block)).collect();
        let is_check = |&(block, side): &(Block, usize)| reports_fault(func, func[block].end.edges()[side].block);
        let can_defer = !ops.contains(&Op::Store)
            && (!ops.iter().any(|op| op.is_load()) || exits.iter().all(is_check))
            && exits.iter().all(|exit| shape.cfg.dominates(exit.0, shape.latch(id)))
            && exposed
                .iter()
                .all(|&(_, load)| func[load].op == Op::LoadConstant && !shape.is_inside(id, func[load].args[0]));
        let (region, deferred_exits, exposed_loads) = match can_defer {
            true => (blocks.clone(), exits, exposed),
            false => (copyable_region(func, shape, uses, id, counted.stay)?, Vec::new(), Vec::new()),
        };
        Some(Unrolled { id, counted, region, factor, deferred_exits, exposed_loads })
    }

    /// Builds the rounds in the loop's preheader.
    fn build(&self, b: &mut Builder, original: &Function, shape: &Shape) {
        let first = original[b.block].end.edges()[0].args.clone();
        let count = self.counted.trip(b).count;
        let rounds = b.binary_with(BinaryOp::ShrUnsigned, count, self.factor.ilog2().into());
        let rounds = b.convert(Type::I32, rounds);
        let can_start = self.exposed_loads.iter().fold(b.compare_with(Cond::Ne, rounds, 0), |all, &(_, load)| {
            let (zero, length) = (b.i32(0), b.length(original[load].args[0]));
            let has_elements = b.compare(Cond::Lt, zero, length);
            b.and(all, has_elements)
        });
        let entering = [&first[..], &[rounds]].concat();
        let ((top, mut before), (rest, reached)) = (block_like(b.func, &entering), block_like(b.func, &first));
        b.branch(can_start, Edge::new(top, &entering), Edge::new(rest, &first));

        b.block = top;
        let (left, mut stayed) = (b.binary_with(BinaryOp::Add, before.remove(first.len()), -1), b.bool(true));
        let latch = shape.latch(self.id);
        let after =
            (0..self.factor).fold(before.clone(), |values, _| self.iteration(b, original, latch, &values, &mut stayed));
        b.continue_if(stayed, Edge::new(rest, &before));
        let again = b.compare_with(Cond::Ne, left, 0);
        b.branch(again, Edge::new(top, &[&after[..], &[left]].concat()), Edge::new(rest, &after));
        b.block = rest;
        b.jump(shape.header(self.id), &reached);
    }

    /// Copies one iteration whose counted test is known to hold, and gives what it passes to the next.
    fn iteration(
        &self,
        b: &mut Builder,
        original: &Function,
        latch: Block,
        values: &[Value],
        stayed: &mut Value,
    ) -> Vec<Value> {
        let mut copier = Copier::default();
        let first = copier.copy(b.func, original, &self.region);
        b.jump(first, values);
        always_take(b.func, first, self.counted.stay);
        for &(block, load) in &self.exposed_loads {
            keep_in_bounds(b.func, copier.blocks[&block], copier.values[&load]);
        }
        for &(block, side) in &self.deferred_exits {
            b.block = copier.blocks[&block];
            let Terminator::Branch(condition, edges) = b.func[b.block].end.clone() else {
                unreachable!("an exit branches")
            };
            let stays = if side == 0 { b.not(condition) } else { condition };
            *stayed = b.and(*stayed, stays);
            b.finish(Terminator::Jump(edges[1 - side].clone()));
        }
        b.block = copier.blocks[&latch];
        b.func[b.block].end.edges()[0].args.to_vec()
    }
}

/// Whether a failed check leads to `block`. Its report begins with a volatile load of the fault record, a few jumps on.
fn reports_fault(func: &Function, block: Block) -> bool {
    let next = |&block: &Block| match &func[block].end {
        Terminator::Jump(edge) => Some(edge.block),
        _ => None,
    };
    let mut blocks = std::iter::successors(Some(block), next).take(MAX_JUMPS_TO_REPORT);
    blocks.any(|block| func[block].insts.iter().any(|&inst| func[inst].op == Op::LoadVolatile))
}

/// Sends a load to the first element if its index is out of bounds. That element may be one that another thread
/// writes, so the load is no longer constant.
fn keep_in_bounds(func: &mut Function, block: Block, load: Value) {
    replace_with(func, block, load, |b| {
        let (index, length, zero) = (b.func[load].args[1], b.length(b.func[load].args[0]), b.i32(0));
        let is_within = b.compare(Cond::LtUnsigned, index, length);
        b.func[load].args[1] = b.select(is_within, index, zero);
        b.func[load].op = Op::Load;
        keep(b, load);
    });
}
