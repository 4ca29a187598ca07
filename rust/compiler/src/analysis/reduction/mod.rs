//! Variables that a loop carries, and that threads can carry apart and combine afterwards.
//!
//! A variable's chain is every value that it flows into within an iteration. It is a reduction if nothing looks at
//! the chain but the updates themselves, so that no iteration behaves differently for starting from another value.

mod chain;
mod selection;

use chain::Chain;
use cortado_ir::{BinaryOp, Block, Op, Refusal, Value};
use rustc_hash::FxHashSet;

use super::Nest;
use crate::edit::Uses;
use crate::loops::{LoopId, inductions};
use crate::refusals;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// Sum, product, minimum and the like.
    Fold(BinaryOp),
    /// The value from the latest iteration that assigns one.
    Last,
    /// `if (x > best) { best = x; at = i; }`. Of equal values, a strict comparison keeps the earliest.
    Best { greatest: bool, strict: bool },
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub combine: Combine,
    /// Parameters of the loop's header: the variable, then those assigned along with it.
    pub params: Vec<Value>,
    /// The chain of the first.
    pub chain: FxHashSet<Value>,
    /// The chains of all.
    members: FxHashSet<Value>,
    updates: Vec<Block>,
}

impl Reduction {
    /// Whether an iteration that assigns its variables either changes the first, or might as well not have. It is so for a
    /// fold, for a strict comparison, and for a flag that is only ever given one value.
    pub fn shows_its_updates(&self, nest: &Nest) -> bool {
        let choices =
            self.chain.iter().filter(|&&it| matches!(nest.func[it].op, Op::Param | Op::Select) && it != self.params[0]);
        let id = nest.shape.loops.innermost(nest.shape.homes[self.params[0]]).expect("a loop carries it");
        let mut assigned = choices
            .chain(&self.params[..1])
            .flat_map(|&it| nest.choices(id, it))
            .map(|it| it.1)
            .filter(|it| !self.chain.contains(it));
        match self.combine {
            Combine::Fold(_) => true,
            Combine::Best { strict, .. } => strict,
            Combine::Last => {
                assigned.next().is_some_and(|first| !nest.shape.is_inside(id, first) && assigned.all(|it| it == first))
            }
        }
    }

    pub fn describe(&self) -> &'static str {
        match self.combine {
            Combine::Fold(BinaryOp::Add) => "sum",
            Combine::Fold(BinaryOp::Mul) => "product",
            Combine::Fold(BinaryOp::Min) | Combine::Best { greatest: false, .. } => "minimum",
            Combine::Fold(BinaryOp::Max) | Combine::Best { greatest: true, .. } => "maximum",
            Combine::Fold(op) => op.name(),
            Combine::Last => "last value",
        }
    }
}

impl Nest {
    /// The parameters of a loop's header that are not induction variables.
    pub fn carried_variables(&self, id: LoopId) -> Vec<Value> {
        let known = inductions(&self.func, &self.shape, id);
        let params = self.func[self.shape.header(id)].params.iter().copied();
        params.filter(|&param| known.iter().all(|it| it.param != param)).collect()
    }

    /// Whether one of the root's variables is a reduction on its own.
    pub fn is_reduction(&self, variable: Value) -> bool {
        let chain = Chain::trace(self, &Uses::new(&self.func, &self.shape.cfg), self.root, variable);
        chain.is_some_and(|it| it.comparisons.is_empty() && it.plain_combine(self).is_some())
    }

    /// Accounts for every variable that a loop carries.
    pub fn reductions(&self, id: LoopId, uses: &Uses) -> Result<Vec<Reduction>, Refusal> {
        let refuse = |param: Value| refusals::carried(self.name(param), self.func[self.shape.header(id)].loc);
        let trace = |param: Value| Chain::trace(self, uses, id, param).ok_or_else(|| refuse(param));
        let chains: Vec<_> = self.carried_variables(id).into_iter().map(trace).collect::<Result<_, _>>()?;
        let (keys, mut others): (Vec<_>, Vec<_>) = chains.into_iter().partition(|chain| !chain.comparisons.is_empty());
        let mut reductions = Vec::new();
        for key in keys {
            reductions.push(selection::classify(self, uses, &key, &mut others).ok_or_else(|| refuse(key.param))?);
        }
        for chain in others {
            reductions.push(chain.reduction(self, chain.plain_combine(self).ok_or_else(|| refuse(chain.param))?));
        }
        Ok(reductions)
    }

    /// Checks that the iterations of an inner loop pass nothing on but the root's reductions, and that those change
    /// nowhere else: code around the loop will run once for each of its threads.
    pub fn carries_only(&self, id: LoopId, reductions: &[Reduction], uses: &Uses) -> Result<(), Refusal> {
        let header = &self.func[self.shape.header(id)];
        let is_member = |value: &Value| reductions.iter().any(|it| it.members.contains(value));
        let is_inside = |block: Block| self.shape.loops.contains(id, block);
        let leaving = header.end.edges().iter().filter(|edge| !is_inside(edge.block)).flat_map(|edge| &edge.args);
        let escapes =
            |value: &Value| uses.of(*value).iter().any(|it| !is_inside(it.0)) || leaving.clone().any(|it| it == value);
        let returns_late =
            |value: &Value| !self.shape.is_inside(id, *value) && uses.of(*value).iter().any(|it| is_inside(it.0));

        let stray = (self.carried_variables(id).into_iter().find(|param| !is_member(param)))
            .or_else(|| header.params.iter().copied().find(|param| escapes(param) && !is_member(param)))
            .or_else(|| header.insts.iter().copied().find(escapes))
            .or_else(|| {
                let is_local = |it: &&Reduction| {
                    it.updates.iter().all(|&block| is_inside(block)) && !it.members.iter().any(returns_late)
                };
                reductions.iter().find(|it| !is_local(it)).map(|it| it.params[0])
            });
        stray.map_or(Ok(()), |value| Err(refusals::carried(self.name(value), header.loc)))
    }
}
