//! Takes out of procedures whatever need not be passed or saved: arguments that never change, results that are
//! arguments, values that nothing uses, and arithmetic on values from outside.

use cortado_ir::{Block, Cfg, Function, Procedure, Recursion, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{all_procedures, continuation, flows, root};
use crate::edit::{Homes, ValueMap, homes, instructions, substitute};
use crate::simplify::retain_params;

pub fn remove(func: &mut Function, recursions: &[Recursion]) {
    let cfg = Cfg::new(func);
    let copies = Copies::new(func, &cfg, recursions).solve();
    substitute(func, &cfg.order, &copies);
    remove_dead(func, &cfg, recursions);
    recursions.iter().for_each(|recursion| hoist(func, &cfg, recursion));
}

/// Optimistic copy propagation, which also sees through calls.
struct Copies<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    homes: Homes,
    sources: FxHashMap<Value, Vec<Value>>,
    /// By continuation.
    calls: FxHashMap<Block, (&'a Procedure, Block)>,
    /// What each parameter is a copy of, which may be itself. One that is missing has had no value yet.
    originals: ValueMap,
}

impl<'a> Copies<'a> {
    fn new(func: &'a Function, cfg: &'a Cfg, recursions: &'a [Recursion]) -> Copies<'a> {
        let mut sources = FxHashMap::<Value, Vec<Value>>::default();
        for (from, to) in flows(func, cfg, all_procedures(recursions)) {
            sources.entry(to).or_default().push(from);
        }
        let of_callee = |it: &'a Procedure| it.calls.iter().map(move |&call| (continuation(func, call), (it, call)));
        let calls = all_procedures(recursions).flat_map(of_callee).collect();
        Copies { func, cfg, homes: homes(func, cfg), sources, calls, originals: ValueMap::default() }
    }

    fn solve(mut self) -> ValueMap {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.cfg.order[1..] {
                for &param in &self.func[block].params {
                    let known = self.originals.get(&param).copied();
                    if let Some(found) =
                        self.evaluate(block, param).filter(|&it| known != Some(param) && known != Some(it))
                    {
                        self.originals.insert(param, found);
                        changed = true;
                    }
                }
            }
        }
        self.originals.retain(|param, original| param != original);
        self.originals
    }

    fn original(&self, value: Value) -> Option<Value> {
        if self.sources.contains_key(&value) { self.originals.get(&value).copied() } else { Some(value) }
    }

    fn evaluate(&self, block: Block, param: Value) -> Option<Value> {
        let mut inputs = self.sources.get(&param)?.iter().filter_map(|&source| self.original(source));
        let first = inputs.next()?;
        let Some(&(callee, call)) = self.calls.get(&block) else {
            return Some(if inputs.all(|input| input == first) { first } else { param });
        };
        match self.func[callee.entry].params.iter().position(|&it| it == first) {
            Some(at) => self.original(self.func[call].end.edges()[0].args[at]),
            None if self.cfg.position(callee.exit).is_none() || self.cfg.dominates(callee.entry, self.homes[first]) => {
                Some(param)
            }
            None => Some(first),
        }
    }
}

fn remove_dead(func: &mut Function, cfg: &Cfg, recursions: &[Recursion]) {
    let mut sources = FxHashMap::<Value, Vec<Value>>::default();
    for (from, to) in flows(func, cfg, all_procedures(recursions)) {
        sources.entry(to).or_default().push(from);
    }
    let effects = instructions(func, &cfg.order).map(|it| it.1).filter(|&inst| func[inst].op.has_effect());
    let ends = cfg.order.iter().flat_map(|&block| func[block].end.operands().iter().copied());
    let (mut work, mut live): (Vec<_>, _) = (effects.chain(ends).collect(), FxHashSet::default());
    while let Some(value) = work.pop() {
        if live.insert(value) {
            work.extend(func[value].args.iter().chain(sources.get(&value).into_iter().flatten()));
        }
    }
    // A continuation keeps a parameter for each of its callee's results.
    let mut unreached_exits = Vec::new();
    for procedure in all_procedures(recursions) {
        for &call in &procedure.calls {
            let pairs = func[procedure.exit].params.iter().zip(&func[continuation(func, call)].params);
            let kept: Vec<_> = pairs.filter(|it| live.contains(it.0)).map(|it| *it.1).collect();
            live.extend(kept);
        }
        unreached_exits.extend(cfg.position(procedure.exit).is_none().then_some(procedure.exit));
    }
    for &block in cfg.order[1..].iter().chain(&unreached_exits) {
        retain_params(func, cfg, block, |param| live.contains(&param));
    }
    cfg.order.iter().for_each(|&block| func[block].insts.retain(|inst| live.contains(inst)));
}

fn hoist(func: &mut Function, cfg: &Cfg, recursion: &Recursion) {
    let (entry, root, mut homes) = (recursion.procedures[0].entry, root(recursion), homes(func, cfg));
    for &block in cfg.order.iter().filter(|&&block| cfg.dominates(entry, block)) {
        for inst in std::mem::take(&mut func[block].insts) {
            let is_invariant =
                func[inst].op.is_pure() && func[inst].args.iter().all(|&arg| !cfg.dominates(entry, homes[arg]));
            homes[inst] = if is_invariant { root } else { block };
            func[homes[inst]].insts.push(inst);
        }
    }
}
