//! Replaces branches around a little arithmetic by selects, and `a && b` by one condition.

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Edge, Function, Op, Terminator, UnaryOp, Value, Values};
use cranelift_entity::SecondaryMap;

use crate::edit::is_header;

/// The most work that is done on a path that may not need it.
const MAX_COST: u32 = 24;

pub fn convert_branches(func: &mut Function, cfg: &Cfg) -> bool {
    // Counts only fall as blocks are absorbed, so a stale one errs on the safe side.
    let mut preds = SecondaryMap::<Block, usize>::new();
    cfg.order.iter().for_each(|&block| preds[block] = cfg.preds(block).len());
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        let Terminator::Branch(condition, edges) = func[block].end.clone() else { continue };
        // Every thread would do the work that the branch is there to spare it.
        if func[condition].op == Op::Unary(UnaryOp::Usually) && edges.iter().any(|it| has_work(func, it, &preds)) {
            continue;
        }
        let arms =
            edges.each_ref().map(|edge| (preds[edge.block] == 1 && is_cheap(func, edge.block)).then_some(edge.block));
        let mut b = Builder::at(func, block);
        // A loop's own test stays apart from other conditions, so that the loop can be counted.
        let joined = join_arms(&mut b, condition, &edges, arms)
            .or_else(|| (!is_header(cfg, block)).then(|| join_conditions(&mut b, condition, &edges, arms)).flatten());
        if let Some(target) = joined {
            preds[target] -= 1;
            changed = true;
        }
    }
    changed
}

fn has_work(func: &Function, edge: &Edge, preds: &SecondaryMap<Block, usize>) -> bool {
    preds[edge.block] == 1 && !func[edge.block].insts.is_empty()
}

fn is_cheap(func: &Function, block: Block) -> bool {
    let cost = |&inst: &Value| match func[inst].op {
        Op::Binary(BinaryOp::Rem) if func.ty(inst).is_float() => None,
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => Some(MAX_COST / 2),
        Op::Apart => None,
        op => op.is_pure().then_some(1),
    };
    func[block].params.is_empty()
        && func[block].insts.iter().map(cost).sum::<Option<u32>>().is_some_and(|it| it <= MAX_COST)
}

fn absorb(b: &mut Builder, arm: Block) {
    let insts = std::mem::take(&mut b.func[arm].insts);
    b.func[b.block].insts.extend(insts);
}

fn choose(b: &mut Builder, condition: Value, yes: &Edge, no: &Edge) -> Edge {
    let args: Values = yes.args.iter().zip(&no.args).map(|(&yes, &no)| b.select(condition, yes, no)).collect();
    Edge { block: yes.block, args }
}

/// Both sides reach one block, directly or through a cheap arm. Gives that block.
fn join_arms(b: &mut Builder, condition: Value, edges: &[Edge; 2], arms: [Option<Block>; 2]) -> Option<Block> {
    let onward = [0, 1].map(|side| match arms[side].map(|arm| (arm, &b.func[arm].end)) {
        Some((arm, Terminator::Jump(edge))) => (Some(arm), edge.clone()),
        _ => (None, edges[side].clone()),
    });
    let [(_, yes), (_, no)] = &onward;
    if yes.block != no.block {
        return None;
    }
    onward.iter().filter_map(|(arm, _)| *arm).for_each(|arm| absorb(b, arm));
    let edge = choose(b, condition, yes, no);
    b.finish(Terminator::Jump(edge));
    Some(yes.block)
}

/// One side is a cheap arm that may branch to where the other side goes. Gives that block.
fn join_conditions(b: &mut Builder, condition: Value, edges: &[Edge; 2], arms: [Option<Block>; 2]) -> Option<Block> {
    (0..2).find_map(|side| {
        let (arm, shared) = (arms[side]?, &edges[1 - side]);
        let Terminator::Branch(second, next) = b.func[arm].end.clone() else { return None };
        let again = next.iter().position(|edge| edge.block == shared.block)?;
        absorb(b, arm);
        let enters = if side == 0 { condition } else { b.not(condition) };
        let passes = if again == 1 { second } else { b.not(second) };
        let both = b.and(enters, passes);
        let otherwise = choose(b, enters, &next[again], shared);
        b.branch(both, next[1 - again].clone(), otherwise);
        Some(shared.block)
    })
}
