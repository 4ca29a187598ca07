//! A loop whose iterations share a generator that now and then rejects a number and draws again.
//!
//! The generator's state is a scan only while no number is rejected. So a rejection leaves the loop, a copy of the code
//! finishes that iteration, and a new loop around both starts the first again from the next one.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, Op, SourceMap, Terminator, Type, UnaryOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The class that calls `Translation.seldom`.
const SAMPLING: &str = "dev.cortado.internal.models.Rejection";

/// Each place that draws has its own copy of the rest of the iteration.
const MAX_COPIED_BLOCKS: usize = 2000;

pub fn leave_loops_to_draw_again(func: &mut Function, source: &SourceMap) {
    let is_draw = |block: &Block| {
        let Terminator::Branch(condition, _) = func[*block].end else { return false };
        func[condition].op == Op::Unary(UnaryOp::Usually)
            && source.frames(func[condition].loc).next().is_some_and(|frame| &*frame.class == SAMPLING)
    };
    let draws: Vec<_> = func.blocks.keys().filter(is_draw).collect();
    if draws.is_empty() || func.values.values().any(|inst| matches!(inst.op, Op::Grid(_))) {
        return;
    }
    let cfg = Cfg::new(func);
    let mut loops: Vec<(Block, Vec<Block>)> = Vec::new();
    for draw in draws.into_iter().filter(|&draw| cfg.position(draw).is_some()) {
        let headers = loops_around(&cfg, draw);
        if headers.last().is_some_and(|&outermost| is_carried(func, &cfg, draw, outermost)) {
            match loops.iter_mut().find(|it| it.0 == headers[0]) {
                Some((_, others)) => others.push(draw),
                None => loops.push((headers[0], vec![draw])),
            }
        }
    }
    loops.iter().for_each(|(header, draws)| restart(func, *header, draws));
}

fn rejection(func: &Function, draw: Block) -> Block {
    func[draw].end.edges()[1].block
}

/// The headers, innermost first.
fn loops_around(cfg: &Cfg, block: Block) -> Vec<Block> {
    let dominators = std::iter::successors(Some(block), |&at| (at != Function::ENTRY).then(|| cfg.idom(at)));
    let contains = |&header: &Block| {
        let latches = cfg.preds(header).iter().copied().filter(|&pred| cfg.dominates(header, pred));
        closure(latches, |at| if at == header { Vec::new() } else { cfg.preds(at).to_vec() }).contains(&block)
    };
    dominators.filter(contains).collect()
}

/// In the order in which they are found.
fn closure<T: Copy + Eq + std::hash::Hash>(start: impl IntoIterator<Item = T>, next: impl Fn(T) -> Vec<T>) -> Vec<T> {
    let (mut unvisited, mut seen, mut found) = (Vec::from_iter(start), FxHashSet::default(), Vec::new());
    while let Some(item) = unvisited.pop() {
        if seen.insert(item) {
            found.push(item);
            unvisited.extend(next(item));
        }
    }
    found
}

/// Whether a rejection in one iteration of a loop changes what later ones draw.
fn is_carried(func: &Function, cfg: &Cfg, draw: Block, header: Block) -> bool {
    let mut incoming = FxHashMap::<Value, Vec<Value>>::default();
    for edge in cfg.order.iter().flat_map(|&block| func[block].end.edges()) {
        func[edge.block]
            .params
            .iter()
            .zip(&edge.args)
            .for_each(|(&to, &from)| incoming.entry(to).or_default().push(from));
    }
    let inputs = |value: Value| incoming.get(&value).cloned().unwrap_or(func[value].args.to_vec());
    let redrawing = cfg.order.iter().filter(|&&block| cfg.dominates(rejection(func, draw), block));
    let redrawn: Vec<_> = redrawing.flat_map(|&block| func[block].insts.iter().copied()).collect();
    let mut variables = closure(redrawn.clone(), inputs).into_iter().filter(|it| func[header].params.contains(it));
    variables.any(|variable| closure([variable], inputs).iter().any(|it| redrawn.contains(it)))
}

fn restart(func: &mut Function, header: Block, draws: &[Block]) {
    let cfg = Cfg::new(func);
    let onward =
        |block: Block| func[block].end.edges().iter().map(|edge| edge.block).filter(|&it| it != header).collect();
    let rests: Vec<_> = draws.iter().map(|&draw| closure([rejection(func, draw)], onward)).collect();
    // After a `break`, the rest of the iteration would be the rest of the work.
    let goes_on = |&block: &Block| matches!(func[block].end, Terminator::Return(_)) || cfg.dominates(block, header);
    if rests.iter().flatten().any(goes_on) || rests.iter().flatten().count() > MAX_COPIED_BLOCKS {
        return;
    }
    let leaves = |edge: &Edge| !loops_around(&cfg, edge.block).contains(&header);
    let Some(exit) = func[header].end.edges().iter().position(leaves) else { return };

    // The scheduler needs each loop to have an exit of its own, so both ways out of the inner one meet at a test.
    let [outer, again, test] = [(); 3].map(|()| add_like(func, header, &mut FxHashMap::default()));
    let [own, first, next, last] = [header, outer, again, test].map(|block| func[block].params.clone());
    let (is_done, [no, yes]) = (func.add_param(test, Type::Bool), [0, 1].map(|bit| func.constant(Type::Bool, bit)));
    let done = Edge::new(test, &[own, vec![yes]].concat());
    let after = std::mem::replace(&mut func[header].end.edges_mut()[exit], done);
    Builder::at(func, outer).jump(header, &first);
    Builder::at(func, again).jump(test, &[next, vec![no]].concat());
    Builder::at(func, test).branch(is_done, after, Edge::new(outer, &last));
    for &entry in cfg.preds(header).iter().filter(|&&pred| !cfg.dominates(header, pred)) {
        func[entry].end.edges_mut().iter_mut().filter(|edge| edge.block == header).for_each(|edge| edge.block = outer);
    }
    let copies: Vec<_> = rests.iter().map(|rest| copy(func, rest, again)).collect();
    for (&draw, copy) in draws.iter().zip(copies) {
        func[draw].end.edges_mut()[1] = Edge::new(copy, &[]);
    }
}

/// An empty block with parameters like another's.
fn add_like(func: &mut Function, original: Block, copies: &mut FxHashMap<Value, Value>) -> Block {
    let block = func.add_block();
    func[block].loc = func[original].loc;
    for param in func[original].params.clone() {
        let copy = func.add_param(block, func.ty(param));
        func.names.extend(func.names.get(&param).cloned().map(|name| (copy, name)));
        copies.insert(param, copy);
    }
    block
}

/// Copies some blocks, whose only other successor becomes `next`, and gives the copy of the first.
fn copy(func: &mut Function, originals: &[Block], next: Block) -> Block {
    let mut values = FxHashMap::default();
    let blocks: FxHashMap<_, _> = originals.iter().map(|&block| (block, add_like(func, block, &mut values))).collect();
    for &original in originals {
        for inst in func[original].insts.clone() {
            let copy = func.values.push(func[inst].clone());
            func[blocks[&original]].insts.push(copy);
            values.insert(inst, copy);
        }
    }
    let copied = |value: Value| values.get(&value).copied().unwrap_or(value);
    for (&original, &block) in &blocks {
        for inst in func[block].insts.clone() {
            func[inst].args.iter_mut().for_each(|arg| *arg = copied(*arg));
        }
        let mut end = func[original].end.clone();
        end.map_uses(copied);
        end.edges_mut().iter_mut().for_each(|edge| edge.block = blocks.get(&edge.block).copied().unwrap_or(next));
        func[block].end = end;
    }
    blocks[&originals[0]]
}
