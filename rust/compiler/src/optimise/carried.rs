//! Gives a variable that is assigned one small array after another, as in `sum = ctx.mma(a, b, sum)`, storage of its
//! own. Each assignment becomes a copy, which is free once both arrays are in registers.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, Op, Origins, Value};

use super::registers::{live_blocks, small_length};
use crate::edit::{Homes, Use, Uses, ValueMap, at_start, distinct_preds, homes, incoming, resolve, substitute};

/// Longer arrays are cheaper to pass by reference.
const MAX_ELEMENTS: usize = 16;

/// A block's parameter, and how long the arrays passed to it are.
type Variable = (Block, Value, usize);

/// `func` is the code of one thread.
pub fn copy_carried_arrays(func: &mut Function) {
    let cfg = Cfg::new(func);
    let flow = Flow { func, cfg: &cfg, uses: Uses::new(func, &cfg), homes: homes(func, &cfg) };
    let origins = Origins::new(func, &cfg);
    let params = cfg.order[1..].iter().flat_map(|&block| func[block].params.iter().map(move |&param| (block, param)));
    let variable = |(block, param): (Block, Value)| {
        let length = small_length(func, *origins.of(param).first()?).filter(|&length| length <= MAX_ELEMENTS)?;
        let web = flow.web(param)?;
        let is_alike = |&array: &Value| flow.is_variable(array) || small_length(func, array) == Some(length);
        let keeps_meaning = web.iter().all(|&it| flow.is_frozen(it)) || web.iter().all(|&it| flow.is_sole_owner(it));
        (web.iter().all(is_alike) && keeps_meaning).then_some((block, param, length))
    };
    let variables: Vec<Variable> = params.filter_map(variable).collect();

    let storage: ValueMap = at_start(func, Function::ENTRY, |b| {
        let allocate = |&(_, param, length): &Variable| {
            let length = b.i32(length as i32);
            (param, b.op(Op::NewArray, b.func.ty(param), &[length]))
        };
        variables.iter().map(allocate).collect()
    });
    for of_block in variables.chunk_by(|a, b| a.0 == b.0) {
        distinct_preds(&cfg, of_block[0].0).into_iter().for_each(|pred| copy_along(func, pred, of_block, &storage));
    }
    substitute(func, &cfg.order, &storage);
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
            for at in 0..length {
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

impl Flow<'_> {
    fn is_variable(&self, array: Value) -> bool {
        self.func[array].op == Op::Param && self.homes[array] != Function::ENTRY
    }

    fn sources(&self, array: Value) -> Vec<(Block, Value)> {
        if self.is_variable(array) { incoming(self.func, self.cfg, self.homes[array], array) } else { Vec::new() }
    }

    /// All that flows into or out of a variable, provided that nothing looks at the identity of any of it.
    fn web(&self, param: Value) -> Option<Vec<Value>> {
        let (mut web, mut work) = (Vec::new(), vec![param]);
        while let Some(array) = work.pop() {
            if !web.contains(&array) {
                web.push(array);
                work.extend(self.sources(array).into_iter().map(|it| it.1));
                for &(_, user) in self.uses.of(array) {
                    match user {
                        Use::Param(param) => work.push(param),
                        Use::Inst(inst) if matches!(self.func[inst].op, Op::Load | Op::Store | Op::Length) => {}
                        _ => return None,
                    }
                }
            }
        }
        Some(web)
    }

    /// Whether it is written only before it is passed anywhere.
    fn is_frozen(&self, array: Value) -> bool {
        self.uses.of(array).iter().all(|&(block, user)| {
            !matches!(user, Use::Inst(inst) if self.func[inst].op == Op::Store)
                || (block == self.homes[array] && !self.is_variable(array))
        })
    }

    /// Whether an array that is passed to it can no longer be reached in any other way.
    fn is_sole_owner(&self, array: Value) -> bool {
        let block = self.homes[array];
        self.sources(array).into_iter().all(|(pred, source)| {
            let mut edges = self.func[pred].end.edges().iter().filter(|edge| edge.block == block);
            edges.all(|edge| edge.args.iter().filter(|&&arg| arg == source).count() <= 1)
                && !live_blocks(self.cfg, &self.uses, source, self.homes[source]).contains(&block)
        })
    }
}
