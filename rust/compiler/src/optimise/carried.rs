//! Gives a variable that is assigned one small array after another, as in `sum = plus(sum, term)`, storage of its own.
//! Each assignment becomes a copy, which is free once both arrays are in registers.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, Op, Origins, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::registers::{live_blocks, small_length};
use crate::edit::{
    Homes, Loops, Use, Uses, ValueMap, at_start, distinct_preds, edges_into, homes, incoming, instructions, reachable,
    replace, resolve, substitute,
};
use crate::loops::Shape;
use crate::simplify::simplify;

/// Longer arrays are cheaper to pass by reference.
const MAX_ELEMENTS: usize = 16;
/// The length of one variable's arrays may follow from that of another's.
const MAX_ROUNDS: usize = 3;

/// A block's parameter, and how long the arrays passed to it are.
type Variable = (Block, Value, usize);

/// All that flows into or out of a variable.
struct Web {
    arrays: Vec<Value>,
    length: usize,
}

/// `func` is the code of one thread.
pub fn copy_carried_arrays(func: &mut Function) {
    let cfg = Cfg::new(func);
    let webs = Flow::new(func, &cfg).webs(|_, web| web.arrays.iter().all(|&it| func[it].op != Op::Select));
    copy(func, &cfg, &webs, |_| Function::ENTRY);
}

/// The same for the whole work, where the variable belongs to one iteration of a loop.
pub fn copy_small_arrays(func: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        let webs = within_iterations(func, &Cfg::new(func));
        if webs.is_empty() {
            return;
        }
        let selects: Vec<_> = webs.iter().flat_map(|it| &it.arrays).filter(|&&it| func[it].op == Op::Select).collect();
        let branched: ValueMap = selects.into_iter().map(|&select| (select, branch_instead(func, select))).collect();
        // A loop's variables are allocated in its preheader, since the header of the loop around must stay pure.
        let cfg = Shape::new(func).cfg;
        substitute(func, &cfg.order, &branched);
        let mut webs = within_iterations(func, &cfg);
        webs.retain(|web| web.arrays.iter().all(|&it| func[it].op != Op::Select));
        copy(func, &cfg, &webs, |block| cfg.idom(block));
        simplify(func);
    }
}

/// Leaves out arrays that a loop only swaps.
fn within_iterations(func: &Function, cfg: &Cfg) -> Vec<Web> {
    let is_small = |(block, inst): (Block, Value)| small_length(func, inst).map(|_| block);
    let (blocks, loops): (Vec<_>, _) = (instructions(func, &cfg.order).filter_map(is_small).collect(), Loops::new(cfg));
    if blocks.iter().all(|&block| loops.innermost(block).is_none()) {
        return Vec::new();
    }
    Flow::new(func, cfg).webs(|flow, web| {
        let homes = |op: Op| web.arrays.iter().filter(move |&&it| func[it].op == op).map(|&it| flow.homes[it]);
        let is_inside = |block: Block| loops.innermost(block).is_some();
        let carrying =
            || homes(Op::Param).filter_map(|block| loops.innermost(block).filter(|&id| loops[id].header == block));
        homes(Op::Param).all(|block| is_inside(block) && is_inside(cfg.idom(block)))
            && homes(Op::NewArray).chain(homes(Op::Select)).all(is_inside)
            && (carrying().next().is_none()
                || carrying().any(|id| homes(Op::NewArray).any(|it| loops.contains(id, it))))
    })
}

/// Gives the parameter that takes the select's place.
fn branch_instead(func: &mut Function, select: Value) -> Value {
    let (after, args) = (func.add_block(), func[select].args.clone());
    let param = func.add_param(after, func.ty(select));
    replace(func, select, |b| {
        let [yes, no] = [args[1], args[2]].map(|array| {
            Edge::new(crate::edit::block_ending(b.func, Terminator::Jump(Edge::new(after, &[array]))), &[])
        });
        b.branch(args[0], yes, no);
        b.block = after;
    });
    param
}

/// The storage of a block's variables is allocated in the block that `place` gives for it.
fn copy(func: &mut Function, cfg: &Cfg, webs: &[Web], place: impl Fn(Block) -> Block) {
    let lengths: FxHashMap<_, _> = webs.iter().flat_map(|web| web.arrays.iter().map(|&it| (it, web.length))).collect();
    let params = cfg.order[1..].iter().flat_map(|&block| func[block].params.iter().map(move |&param| (block, param)));
    let variables: Vec<Variable> = params.filter_map(|(block, it)| Some((block, it, *lengths.get(&it)?))).collect();
    let mut replaced = ValueMap::default();
    for web in webs {
        settle_lengths(func, cfg, web, &variables, &mut replaced);
    }
    for of_block in variables.chunk_by(|a, b| place(a.0) == place(b.0)) {
        at_start(func, place(of_block[0].0), |b| {
            for &(_, param, length) in of_block {
                let length = b.i32(length as i32);
                replaced.insert(param, b.op(Op::NewArray, b.func.ty(param), &[length]));
            }
        });
    }
    for of_block in variables.chunk_by(|a, b| a.0 == b.0) {
        distinct_preds(cfg, of_block[0].0).into_iter().for_each(|pred| copy_along(func, pred, of_block, &replaced));
    }
    let blocks: Vec<_> = func.blocks.keys().collect();
    substitute(func, &blocks, &replaced);
}

/// Gives every allocation its constant length. If a variable may be null, a parameter beside it has its length.
fn settle_lengths(func: &mut Function, cfg: &Cfg, web: &Web, variables: &[Variable], replaced: &mut ValueMap) {
    let [length, none] = [web.length as u64, u64::MAX].map(|bits| func.constant(Type::I32, bits));
    let allocations: Vec<_> = web.arrays.iter().copied().filter(|&it| func[it].op == Op::NewArray).collect();
    allocations.iter().for_each(|&allocation| func[allocation].args[0] = length);
    if web.arrays.iter().all(|&array| func.bits(array).is_none()) {
        return;
    }
    let own: Vec<_> = variables.iter().filter(|it| web.arrays.contains(&it.1)).collect();
    let companions: ValueMap = own.iter().map(|it| (it.1, func.add_param(it.0, Type::I32))).collect();
    for &&(block, param, _) in &own {
        let at = func[block].params.iter().position(|&it| it == param).expect("it is a parameter");
        for pred in distinct_preds(cfg, block) {
            for edge in edges_into(func, pred, block) {
                let otherwise = if allocations.contains(&edge.args[at]) { length } else { none };
                edge.args.push(*companions.get(&edge.args[at]).unwrap_or(&otherwise));
            }
        }
    }
    for (_, inst) in instructions(func, &cfg.order).filter(|it| func[it.1].op == Op::Length) {
        replaced.extend(companions.get(&func[inst].args[0]).map(|&companion| (inst, companion)));
    }
}

/// The variables all change at once, so every element is read before any is written.
fn copy_along(func: &mut Function, pred: Block, variables: &[Variable], storage: &ValueMap) {
    for side in 0..func[pred].end.edges().len() {
        let edge = func[pred].end.edges()[side].clone();
        if edge.block != variables[0].0 {
            continue;
        }
        let between = func.add_block();
        func[pred].end.edges_mut()[side] = Edge::new(between, &[]);
        let args: Vec<_> = edge.args.iter().map(|&arg| resolve(storage, arg)).collect();
        let mut b = Builder::at(func, between);
        let mut stores = Vec::new();
        for &(block, param, length) in variables {
            let source = args[b.func[block].params.iter().position(|&it| it == param).expect("it is a parameter")];
            for at in 0..if b.func.bits(source).is_none() { length } else { 0 } {
                let index = b.i32(at as i32);
                stores.push((storage[&param], index, b.load(source, index)));
            }
        }
        stores.into_iter().for_each(|(array, index, element)| b.store(array, index, element));
        b.jump(edge.block, &args);
    }
}

struct Flow<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    uses: Uses,
    homes: Homes,
}

impl<'a> Flow<'a> {
    fn new(func: &'a Function, cfg: &'a Cfg) -> Flow<'a> {
        Flow { func, cfg, uses: Uses::new(func, cfg), homes: homes(func, cfg) }
    }

    /// Those in which copying keeps the meaning.
    fn webs(&self, is_wanted: impl Fn(&Flow, &Web) -> bool) -> Vec<Web> {
        let (func, origins) = (self.func, Origins::new(self.func, self.cfg));
        let (mut webs, mut seen) = (Vec::new(), FxHashSet::default());
        for variable in self.cfg.order.iter().flat_map(|&block| func[block].values()).filter(|&it| self.is_variable(it))
        {
            let length = origins.of(variable).iter().find_map(|&origin| small_length(func, origin));
            let Some(length) = length.filter(|&it| it <= MAX_ELEMENTS && !seen.contains(&variable)) else { continue };
            let Some(arrays) = self.web(variable) else { continue };
            seen.extend(arrays.iter().copied());
            let is_as_long = |size: Value| func[size].op == Op::Length && arrays.contains(&func[size].args[0]);
            let is_alike = |&array: &Value| match func[array].op {
                Op::NewArray if is_as_long(func[array].args[0]) => true,
                _ => self.is_variable(array) || func.bits(array).is_some() || small_length(func, array) == Some(length),
            };
            let real = || arrays.iter().copied().filter(|&it| func.bits(it).is_none());
            if arrays.iter().all(is_alike)
                && (real().all(|it| self.is_frozen(it)) || real().all(|it| self.is_sole_owner(it)))
            {
                webs.extend(Some(Web { arrays, length }).filter(|web| is_wanted(self, web)));
            }
        }
        webs
    }

    fn is_variable(&self, array: Value) -> bool {
        let is_param = self.func[array].op == Op::Param && self.homes[array] != Function::ENTRY;
        self.func.ty(array).is_array() && (is_param || self.func[array].op == Op::Select)
    }

    fn sources(&self, array: Value) -> Vec<(Block, Value)> {
        match self.func[array].op {
            _ if !self.is_variable(array) => Vec::new(),
            Op::Select => self.func[array].args[1..].iter().map(|&it| (self.homes[array], it)).collect(),
            _ => incoming(self.func, self.cfg, self.homes[array], array),
        }
    }

    /// All that flows into or out of a variable, provided that nothing looks at the identity of any of it.
    fn web(&self, param: Value) -> Option<Vec<Value>> {
        let (mut web, mut work) = (Vec::new(), vec![param]);
        while let Some(array) = work.pop() {
            if web.contains(&array) {
                continue;
            }
            web.push(array);
            work.extend(self.sources(array).into_iter().map(|it| it.1));
            for &(_, user) in self.uses.of(array).iter().filter(|_| self.func.bits(array).is_none()) {
                match user {
                    Use::Param(param) => work.push(param),
                    Use::Inst(inst) if self.func[inst].op == Op::Select => work.push(inst),
                    Use::Inst(inst) if matches!(self.func[inst].op, Op::Load | Op::Store | Op::Length) => {}
                    _ => return None,
                }
            }
        }
        Some(web)
    }

    /// Whether it is written only before it is passed anywhere.
    fn is_frozen(&self, array: Value) -> bool {
        let (func, home, uses) = (self.func, self.homes[array], self.uses.of(array));
        let after = |block: Block| reachable(func, block, |it| it == home);
        let is_before_passing = |block: Block, store: Value| {
            uses.iter().all(|&(at, usage)| match usage {
                Use::Param(param) => self.homes[param] == home || !after(self.homes[param]).contains(&block),
                Use::Inst(user) if func[user].op == Op::Select => {
                    let is_later = func[at].insts.iter().skip_while(|&&it| it != user).any(|&it| it == store);
                    let mut onward = func[at].end.edges().iter().filter(|edge| edge.block != home);
                    !is_later && onward.all(|edge| !after(edge.block).contains(&block))
                }
                _ => true,
            })
        };
        uses.iter().all(|&(block, usage)| match usage {
            Use::Inst(inst) if func[inst].op == Op::Store => !self.is_variable(array) && is_before_passing(block, inst),
            _ => true,
        })
    }

    /// Whether an array that is passed to it can no longer be reached in any other way.
    fn is_sole_owner(&self, array: Value) -> bool {
        let block = self.homes[array];
        // A select is judged once it is a branch.
        self.func[array].op == Op::Select
            || self.sources(array).into_iter().filter(|it| self.func.bits(it.1).is_none()).all(|(pred, source)| {
                let mut edges = self.func[pred].end.edges().iter().filter(|edge| edge.block == block);
                edges.all(|edge| edge.args.iter().filter(|&&arg| arg == source).count() <= 1)
                    && !live_blocks(self.cfg, &self.uses, source, self.homes[source]).contains(&block)
            })
    }
}
