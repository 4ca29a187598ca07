//! Runs a small counted loop several iterations at a time, which the driver's assembler does not do by itself. The
//! original loop stays, for the iterations that are left.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Op, Terminator, Type, Value};

use super::unroll::copyable_region;
use crate::edit::{Copier, Uses, block_like, instructions, when};
use crate::loops::{Counted, LoopId, Shape};

/// How many copies a loop of up to so many instructions gets.
const FACTORS: [(usize, u32); 2] = [(12, 8), (64, 4)];

pub fn unroll_partly(func: &mut Function) -> bool {
    let shape = Shape::new(func);
    let uses = Uses::new(func, &shape.cfg);
    let choose = |id: LoopId| {
        let counted = Counted::at(func, &shape, id, shape.header(id))?;
        let region = copyable_region(func, &shape, &uses, id, counted.stay)?;
        let ops: Vec<_> = instructions(func, &shape.loops[id].blocks).map(|(_, inst)| func[inst].op).collect();
        let (_, factor) = FACTORS.into_iter().find(|&(size, _)| ops.len() <= size)?;
        // A step that is not a constant is a stride over threads, which seldom goes round more than once.
        let is_private = func.ty(counted.variable().param) == Type::I32 && func.int(counted.variable().step).is_some();
        let is_simple = ops.iter().all(|&op| op.is_pure() || op.is_load() || op == Op::Store);
        (is_private && is_simple).then_some((id, counted, region, factor))
    };
    let chosen: Vec<_> = shape.loops.all().filter(|it| it.children.is_empty()).filter_map(|it| choose(it.id)).collect();
    if !chosen.is_empty() {
        let original = func.clone();
        for (id, counted, region, factor) in &chosen {
            let (preheader, header) = (shape.preheader(*id), shape.header(*id));
            let (first, mut b) = (func[preheader].end.edges()[0].args.clone(), Builder::at(func, preheader));
            let count = counted.trip(&mut b).count;
            let rounds = b.binary_with(BinaryOp::ShrUnsigned, count, factor.ilog2().into());
            let rounds = b.convert(Type::I32, rounds);
            let has_rounds = b.compare_with(Cond::Ne, rounds, 0);
            let reached = when(&mut b, has_rounds, &first, |b| {
                let entering = [&first[..], &[rounds]].concat();
                let (top, mut values) = block_like(b.func, &entering);
                b.jump(top, &entering);
                b.block = top;
                let left = b.binary_with(BinaryOp::Add, values.remove(first.len()), -1);
                for _ in 0..*factor {
                    values = iteration(b, &original, region, shape.latch(*id), counted.stay, &values);
                }
                let (again, after) = (b.compare_with(Cond::Ne, left, 0), b.func.add_block());
                b.branch(again, Edge::new(top, &[&values[..], &[left]].concat()), Edge::new(after, &[]));
                b.block = after;
                values
            });
            b.jump(header, &reached);
        }
    }
    !chosen.is_empty()
}

/// Copies one iteration whose test is known to hold, and gives what it passes to the next.
fn iteration(
    b: &mut Builder,
    original: &Function,
    region: &[Block],
    latch: Block,
    stay: usize,
    values: &[Value],
) -> Vec<Value> {
    let mut copier = Copier::default();
    let first = copier.copy(b.func, original, region);
    b.jump(first, values);
    b.func[first].end = Terminator::Jump(b.func[first].end.edges()[stay].clone());
    b.block = copier.blocks[&latch];
    b.func[b.block].end.edges()[0].args.to_vec()
}
