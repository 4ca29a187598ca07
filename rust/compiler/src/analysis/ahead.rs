//! What can be loaded or computed for an iteration before its turn comes, and by any thread.

use cortado_ir::{Op, Type, Value};
use rustc_hash::FxHashSet;

use super::{Access, Influence, Nest};
use crate::edit::incoming;
use crate::loops::{LoopId, inductions};

/// How many operations deep a subscript is followed.
const MAX_DEPTH: u32 = 12;

impl Nest {
    /// At most so many of a loop's own loads whose subscripts follow from the counters and from each other, and which no
    /// store of the same iteration comes before. The `unknown` reaches none of them.
    pub fn preloads(&self, id: LoopId, accesses: &[Access], unknown: &Influence, most: usize) -> Vec<Value> {
        let (counters, mut found) = (inductions(&self.func, &self.shape, id), Vec::new());
        let inside: Vec<_> = accesses.iter().filter(|it| self.shape.loops.contains(id, it.block)).collect();
        for load in inside.iter().filter(|it| !it.writes() && it.private.is_empty()) {
            let is_late =
                |it: &&Access| it.writes() && self.may_alias(id, it, load) && self.follows_within(id, it, load);
            let is_given = |it: Value| {
                found.contains(&it)
                    || counters.iter().any(|own| own.param == it)
                    || (!self.shape.is_inside(id, it) && !unknown.reaches(it))
            };
            let is_known = self.func[load.inst].args.iter().all(|&arg| self.follows_from(arg, &is_given, MAX_DEPTH));
            if is_known
                && self.shape.loops.innermost(load.block) == Some(id)
                && !self.rare.contains(load.block)
                && !inside.iter().any(is_late)
            {
                found.push(load.inst);
            }
        }
        found.truncate(most);
        found
    }

    /// Whether a value is arithmetic on some that are given.
    pub fn follows_from(&self, value: Value, is_given: &dyn Fn(Value) -> bool, depth: u32) -> bool {
        let inst = &self.func[value];
        is_given(value)
            || (depth > 0
                && inst.op.is_pure()
                && inst.args.iter().all(|&arg| self.follows_from(arg, is_given, depth - 1)))
    }

    /// The values that the variables and the stores of a loop need, that every iteration computes, that take a load or a
    /// branch to compute, and that the `unknown` does not reach. None of them is needed only for another.
    pub fn inputs_of_recurrence(&self, id: LoopId, accesses: &[Access], unknown: &Influence) -> Vec<Value> {
        let (func, counters) = (&self.func, inductions(&self.func, &self.shape, id));
        let is_cheap = |value: Value| {
            let is_given = |it: Value| !self.shape.is_inside(id, it) || counters.iter().any(|own| own.param == it);
            self.follows_from(value, &is_given, MAX_DEPTH)
        };
        let stores = accesses
            .iter()
            .filter(|it| it.writes() && !it.shared.is_empty() && self.shape.loops.contains(id, it.block));
        let mut work: Vec<_> =
            stores.map(|it| it.inst).chain(self.shape.carried(func, id).into_iter().map(|it| it[2])).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(value) = work.pop() {
            let home = self.shape.homes[value];
            if !seen.insert(value) || !self.is_in_body(id, home) || is_cheap(value) {
                continue;
            }
            if !unknown.reaches(value)
                && self.always_runs(id, home)
                && (func.ty(value).is_number() || func.ty(value) == Type::Bool)
            {
                found.push(value);
                continue;
            }
            work.extend(&func[value].args);
            if func[value].op == Op::Param {
                work.extend(incoming(func, &self.shape.cfg, home, value).into_iter().map(|it| it.1));
            }
            if func[value].op == Op::Param || !self.always_runs(id, home) {
                work.extend(func[self.shape.cfg.idom(home)].end.operands());
            }
        }
        found.sort_unstable();
        found
    }
}
