//! Turns a recursion into one loop, whose header sends each iteration to a **resume point**: a procedure's entry, a
//! call's continuation, or the header of a loop with a call in it. Jumping into such a loop would make it irreducible.

use cortado_ir::{
    BinaryOp, Block, Builder, Cfg, Cond, Edge, Function, Op, Procedure, Recursion, SourceMap, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::{Arrays, Depth, Stack};
use super::{continuation, flows, inner_calls, root};
use crate::edit::{Loops, Uses, ValueMap, distinct_preds, edges_into, homes, map_uses};
use crate::optimise::live_blocks;
use crate::refusals;

/// The loop's header. Its parameters are the number of a resume point, the stack's level, and what the points take.
struct Dispatcher {
    header: Block,
    level: Value,
    /// For each resume point, its number, and the positions of its values among the parameters.
    points: FxHashMap<Block, (i32, Vec<usize>)>,
}

/// `stacks` is how many the work has.
pub fn make_loop(func: &mut Function, source: &mut SourceMap, recursion: &Recursion, stacks: u32) {
    let (first, root) = (&recursion.procedures[0], root(recursion));
    let [enter, leave] = [0, 1].map(|side| func[root].end.edges()[side].clone());
    if inner_calls(recursion).next().is_none() {
        func[root].end = Terminator::Jump(enter);
        func[first.exit].end = Terminator::Jump(Edge::new(leave.block, &func[first.exit].params));
        return;
    }
    let cfg = Cfg::new(func);
    let entries: Vec<_> = recursion.procedures.iter().map(|it| it.entry).collect();
    let headers = loops_with_calls(&cfg, recursion, &entries);
    let continuations = inner_calls(recursion).map(|it| continuation(func, it.1));
    let points: Vec<_> = entries.iter().chain(&headers).copied().chain(continuations).collect();
    pass_explicitly(func, &cfg, first.entry, &points);

    let frames: Vec<_> =
        inner_calls(recursion).map(|(callee, call)| frame(func, recursion, callee, call, &points)).collect();
    let arrays = number_arrays(func, &cfg, recursion, &frames);
    let depth = if recursion.is_recursive { Depth::Among(stacks) } else { Depth::Known(entries.len() as u32) };
    let stack = Stack::new(&mut Builder { loc: recursion.loc, ..Builder::at(func, root) }, &frames, arrays, depth);
    let taken = |point: Block| match inner_calls(recursion).find(|it| continuation(func, it.1) == point) {
        Some((callee, _)) => func[callee.exit].params.clone(),
        None => func[point].params.clone(),
    };
    let taken: Vec<_> = points.iter().map(|&point| (point, taken(point))).collect();
    let dispatcher = Dispatcher::new(func, &taken);
    func[dispatcher.header].loc = recursion.loc;

    let calls: FxHashSet<_> = recursion.procedures.iter().flat_map(|it| &it.calls).collect();
    for &point in entries.iter().chain(&headers) {
        for latch in
            distinct_preds(&cfg, point).into_iter().filter(|it| cfg.dominates(point, *it) && !calls.contains(it))
        {
            let edges: Vec<_> = edges_into(func, latch, point).map(|edge| edge.clone()).collect();
            let edges: Vec<_> = edges.iter().map(|edge| dispatcher.edge_to(func, edge, dispatcher.level)).collect();
            edges_into(func, latch, point).zip(edges).for_each(|(edge, new)| *edge = new);
        }
    }

    let site = source.add_conditional_refusal(refusals::too_deep(&recursion.method, stack.depth, recursion.loc));
    let mut b = Builder { loc: recursion.loc, ..Builder::at(func, dispatcher.header) };
    for ((callee, call), frame) in inner_calls(recursion).zip(&frames) {
        let (after, unmatched) = (continuation(b.func, call), b.func.add_block());
        let mut args = dispatcher.continue_if_at(&mut b, after, unmatched);
        args.extend(
            stack.restore(&mut b, dispatcher.level, frame).into_iter().skip(usize::from(has_sites(recursion, callee))),
        );
        b.jump(after, &args);
        b.block = unmatched;
    }
    for &point in entries[1..].iter().chain(&headers) {
        let unmatched = b.func.add_block();
        let args = dispatcher.continue_if_at(&mut b, point, unmatched);
        b.jump(point, &args);
        b.block = unmatched;
    }
    let args = dispatcher.values(b.func, first.entry);
    b.jump(first.entry, &args);

    for procedure in &recursion.procedures {
        b.block = procedure.exit;
        let results = b.func[procedure.exit].params.clone();
        if procedure.entry == first.entry {
            let is_nested = b.compare_with(Cond::Ne, dispatcher.level, 0);
            b.continue_if(is_nested, Edge::new(leave.block, &results));
        }
        let Some((_, call)) = inner_calls(recursion).find(|it| it.0.entry == procedure.entry) else {
            b.jump(leave.block, &results);
            continue;
        };
        // All of a procedure's continuations take their results in the same parameters.
        let (level, after) = (b.binary_with(BinaryOp::Sub, dispatcher.level, 1), continuation(b.func, call));
        let mut edge = dispatcher.edge_to(b.func, &Edge::new(after, &results), level);
        if has_sites(recursion, procedure) {
            edge.args[0] = stack.restore(&mut b, level, &[edge.args[0]])[0];
        }
        b.finish(Terminator::Jump(edge));
    }
    for ((_, call), frame) in inner_calls(recursion).zip(&frames) {
        b.block = call;
        let has_room = b.compare_with(Cond::LtUnsigned, dispatcher.level, stack.depth.into());
        b.check(site, has_room, &[]);
        stack.save(&mut b, dispatcher.level, frame);
        let (level, edge) = (b.binary_with(BinaryOp::Add, dispatcher.level, 1), b.func[call].end.edges()[0].clone());
        let edge = dispatcher.edge_to(b.func, &edge, level);
        b.finish(Terminator::Jump(edge));
    }
    let zero = b.i32(0);
    func[root].end = Terminator::Jump(dispatcher.edge_to(func, &enter, zero));
}

/// Whether a frame must say which call of the procedure it belongs to.
fn has_sites(recursion: &Recursion, callee: &Procedure) -> bool {
    inner_calls(recursion).filter(|it| it.0.entry == callee.entry).count() > 1
}

/// What a call saves: the number of its continuation if there are several, and the values that are needed there.
fn frame(func: &mut Function, recursion: &Recursion, callee: &Procedure, call: Block, points: &[Block]) -> Vec<Value> {
    let edge = func[call].end.edges()[1].clone();
    let number = points.iter().position(|&it| it == edge.block).filter(|_| has_sites(recursion, callee));
    let site = number.map(|number| func.constant(Type::I32, number as u64));
    site.into_iter().chain(edge.args[func[callee.exit].params.len()..].iter().copied()).collect()
}

fn loops_with_calls(cfg: &Cfg, recursion: &Recursion, entries: &[Block]) -> Vec<Block> {
    let loops = Loops::new(cfg);
    let around = inner_calls(recursion).flat_map(|it| loops.around(it.1)).map(|id| loops[id].header);
    let mut headers: Vec<_> = around.filter(|it| cfg.dominates(entries[0], *it) && !entries.contains(it)).collect();
    headers.sort_unstable();
    headers.dedup();
    headers
}

/// Has each value from inside that is live at a resume point pass through the parameters of that point, and of every
/// join on its way. No use then depends on what dominates a point.
fn pass_explicitly(func: &mut Function, cfg: &Cfg, entry: Block, points: &[Block]) {
    let (uses, mut arriving) = (Uses::new(func, cfg), FxHashMap::<Block, Vec<Value>>::default());
    for &home in cfg.order.iter().filter(|&&block| cfg.dominates(entry, block)) {
        for value in func[home].values() {
            let live = live_blocks(cfg, &uses, value, home);
            if points.iter().any(|point| live.contains(point)) {
                live.into_iter().for_each(|block| arriving.entry(block).or_default().push(value));
            }
        }
    }
    let takes = |block: Block| cfg.preds(block).len() > 1 || points.contains(&block);
    let mut renamed = FxHashMap::<Block, ValueMap>::default();
    for &block in &cfg.order {
        let mut names = ValueMap::default();
        for &value in arriving.get(&block).into_iter().flatten() {
            let name = match takes(block) {
                true => func.add_param(block, func.ty(value)),
                false => *renamed[&cfg.preds(block)[0]].get(&value).unwrap_or(&value),
            };
            names.insert(value, name);
        }
        for edge in func[block].end.edges_mut().iter_mut().filter(|edge| takes(edge.block)) {
            edge.args.extend(arriving.get(&edge.block).into_iter().flatten().copied());
        }
        map_uses(func, block, |value| *names.get(&value).unwrap_or(&value));
        renamed.insert(block, names);
    }
}

/// The values from outside that each saved array may be, unless one may have been allocated inside.
fn number_arrays(func: &Function, cfg: &Cfg, recursion: &Recursion, frames: &[Vec<Value>]) -> Arrays {
    let (homes, mut sources) = (homes(func, cfg), FxHashMap::<Value, Vec<Value>>::default());
    for (from, to) in flows(func, cfg, recursion.procedures.iter()) {
        sources.entry(to).or_default().push(from);
    }
    let mut numbered = FxHashMap::default();
    for &array in frames.iter().flatten().filter(|&&value| func.ty(value).is_array()) {
        let (mut work, mut seen, mut candidates) = (vec![array], FxHashSet::default(), Vec::new());
        while let Some(value) = work.pop() {
            match func[value].op {
                _ if !seen.insert(value) => {}
                Op::Param if !func.params().contains(&value) && homes[value] == Function::ENTRY => {}
                _ if !cfg.dominates(recursion.procedures[0].entry, homes[value]) => candidates.push(value),
                Op::Param => work.extend(sources.get(&value).into_iter().flatten()),
                Op::Select => work.extend(&func[value].args[1..]),
                _ => return Arrays::Held,
            }
        }
        numbered.insert(array, candidates);
    }
    Arrays::Numbered(numbered)
}

impl Dispatcher {
    /// Points share parameters for numbers, which saves registers. Sharing those for arrays would hide which is which.
    fn new(func: &mut Function, taken: &[(Block, Vec<Value>)]) -> Dispatcher {
        let header = func.add_block();
        let [_, level] = [(); 2].map(|()| func.add_param(header, Type::I32));
        let (mut points, mut of_arrays) = (FxHashMap::default(), FxHashMap::default());
        for (number, (point, values)) in (0..).zip(taken) {
            let mut positions = Vec::new();
            for &value in values {
                let (ty, params) = (func.ty(value), &func[header].params);
                let is_free = |at: &usize| func.ty(params[*at]) == ty && !positions.contains(at);
                let known =
                    if ty.is_array() { of_arrays.get(&value).copied() } else { (2..params.len()).find(is_free) };
                positions.push(known.unwrap_or(params.len()));
                if known.is_none() {
                    of_arrays.insert(value, params.len());
                    func.add_param(header, ty);
                }
            }
            points.insert(*point, (number, positions));
        }
        Dispatcher { header, level, points }
    }

    fn values(&self, func: &Function, point: Block) -> Vec<Value> {
        self.points[&point].1.iter().map(|&at| func[self.header].params[at]).collect()
    }

    /// Goes on if the iteration is for this point, and gives its values.
    fn continue_if_at(&self, b: &mut Builder, point: Block, otherwise: Block) -> Vec<Value> {
        let is_it = b.compare_with(Cond::Eq, b.func[self.header].params[0], self.points[&point].0.into());
        b.continue_if(is_it, Edge::new(otherwise, &[]));
        self.values(b.func, point)
    }

    /// The edge that leads where this one does, by way of the header.
    fn edge_to(&self, func: &mut Function, edge: &Edge, level: Value) -> Edge {
        let (number, positions) = &self.points[&edge.block];
        let mut args: Vec<_> =
            func[self.header].params.clone().into_iter().map(|it| func.constant(func.ty(it), 0)).collect();
        (args[0], args[1]) = (func.constant(Type::I32, *number as u64), level);
        positions.iter().zip(&edge.args).for_each(|(&at, &arg)| args[at] = arg);
        Edge::new(self.header, &args)
    }
}
