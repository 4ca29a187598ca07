//! What the branches on the way to a block have established.

use std::cmp::Reverse;
use std::sync::Arc;

use cortado_ir::{BinaryOp, Block, Cond, Function, Op, Terminator, Type, UnaryOp, Value};

use super::{Nest, Poly, Var};

const MAX_FACTS: usize = 16;

/// `x cond y` holds, for two `I32` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation {
    pub cond: Cond,
    pub x: Value,
    pub y: Value,
}

impl Relation {
    /// What it says that a condition has this truth, if that is a signed comparison of ints.
    pub fn of(func: &Function, condition: Value, truth: bool) -> Option<Relation> {
        let (Op::Compare(cond), &[x, y]) = (func[condition].op, &func[condition].args[..]) else { return None };
        Some(match cond {
            _ if func.ty(x) != Type::I32 => return None,
            Cond::LtUnsigned | Cond::LeUnsigned => return None,
            _ if truth => Relation { cond, x, y },
            Cond::Eq => Relation { cond: Cond::Ne, x, y },
            Cond::Ne => Relation { cond: Cond::Eq, x, y },
            Cond::Lt => Relation { cond: Cond::Le, x: y, y: x },
            Cond::Le => Relation { cond: Cond::Lt, x: y, y: x },
        })
    }
}

/// A relation, read as a limit on `sign * unit + base`.
#[derive(Debug)]
pub struct Constraint {
    /// A sum of variables, of which `pivot` is the first to have the factor 1.
    pub unit: Poly,
    pub pivot: Var,
    pub sign: i32,
    pub base: Poly,
    pub relation: Relation,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Longer sums come first, and `!=` last since it only trims an end.
    pub constraints: Arc<Vec<Arc<Constraint>>>,
    /// Conditions that the nest does not change, and their truth.
    pub invariants: Arc<Vec<(Value, bool)>>,
}

impl Nest {
    /// Comparisons that hold whenever a block runs.
    pub fn relations(&self, block: Block) -> impl Iterator<Item = Relation> {
        self.facts[block].constraints.iter().map(|it| it.relation)
    }

    pub(super) fn find_facts(&self, block: Block) -> Facts {
        match self.shape.cfg.preds(block) {
            [pred] => self.facts_along(*pred, block),
            _ => self.facts[self.shape.cfg.idom(block)].clone(),
        }
    }

    pub(super) fn facts_along(&self, from: Block, to: Block) -> Facts {
        let mut facts = self.facts[from].clone();
        // The limits of a counter already say what the test of a rectangular loop does, and that a loop has ended
        // says little.
        let tells_more =
            |id| self.shape.header(id) != from || (!self.is_rectangular(id) && self.shape.loops.contains(id, to));
        if let Terminator::Branch(condition, [yes, no]) = &self.func[from].end
            && yes.block != no.block
            && self.shape.loops.innermost(from).is_some_and(tells_more)
        {
            self.assume(&mut facts, *condition, yes.block == to, MAX_FACTS);
        }
        facts
    }

    pub(super) fn assume(&self, facts: &mut Facts, condition: Value, truth: bool, depth: usize) {
        let inst = &self.func[condition];
        match (inst.op, truth) {
            _ if depth == 0 || facts.constraints.len() + facts.invariants.len() >= MAX_FACTS => {}
            _ if self.is_invariant(condition) => Arc::make_mut(&mut facts.invariants).push((condition, truth)),
            (Op::Unary(UnaryOp::Not), _) => self.assume(facts, inst.args[0], !truth, depth - 1),
            (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) => {
                inst.args.iter().for_each(|&part| self.assume(facts, part, truth, depth - 1));
            }
            _ if let Some(relation) = Relation::of(&self.func, condition, truth) => {
                let constraints = Arc::make_mut(&mut facts.constraints);
                let implied = self.fixed_limit(relation);
                constraints
                    .extend([relation].into_iter().chain(implied).filter_map(|it| self.constraint(it)).map(Arc::new));
                constraints.sort_by_cached_key(|it| (Reverse(it.unit.vars().len()), it.relation.cond == Cond::Ne));
            }
            _ => {}
        }
    }

    /// `j < n` from `j < Math.min(start + 16, n)`, as in a loop over one block of many.
    fn fixed_limit(&self, relation: Relation) -> Option<Relation> {
        let limits =
            self.extreme_of(relation.y, BinaryOp::Min).filter(|_| matches!(relation.cond, Cond::Lt | Cond::Le))?;
        let y = limits.into_iter().find(|&it| self.is_invariant(it))?;
        (!self.is_invariant(relation.x) && !self.is_invariant(relation.y)).then_some(Relation { y, ..relation })
    }

    fn constraint(&self, relation: Relation) -> Option<Constraint> {
        let [x, y] = [relation.x, relation.y].map(|side| self.poly(side));
        let limited = match [relation.x, relation.y].map(|side| self.is_invariant(side)) {
            [false, true] => x,
            [true, false] => y,
            _ => y.minus(&x),
        };
        let signed = |var| Some((var, limited.coefficient(var).as_constant().filter(|it| matches!(it, 1 | -1))?));
        let (pivot, sign) = limited.vars().into_iter().find_map(signed)?;
        Some(Constraint { unit: limited.varying().scaled(sign), pivot, sign, base: limited.base(), relation })
    }

    /// Whether a block runs only for some values of the root loop's counter.
    pub(super) fn depends_on_position(&self, block: Block) -> bool {
        let moves = |value: Value| self.poly(value).vars().contains(&self.identity(self.root));
        let facts = &self.facts[block];
        !facts.invariants.is_empty() || facts.constraints.iter().any(|it| moves(it.relation.x) || moves(it.relation.y))
    }
}
