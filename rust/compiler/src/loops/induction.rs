//! Induction variables: integers that every iteration advances by the same amount.

use cortado_ir::{BinaryOp, Builder, Function, Op, Type, Value};

use super::{LoopId, Shape};
use crate::edit::incoming;

/// How far back a step is traced.
const MAX_DEPTH: u32 = 24;

#[derive(Clone, Copy, Debug)]
pub struct Induction {
    pub param: Value,
    pub start: Value,
    pub step: Value,
}

impl Induction {
    /// Its value after `count` iterations, an `I64`.
    pub fn after(&self, b: &mut Builder, count: Value) -> Value {
        let count = b.convert(b.func.ty(self.param), count);
        let distance = b.mul(count, self.step);
        b.add(distance, self.start)
    }
}

pub fn inductions(func: &Function, shape: &Shape, id: LoopId) -> Vec<Induction> {
    let induction = |[param, start, next]: [Value; 3]| match func[next].args[..] {
        [from, step] if func[next].op == Op::Binary(BinaryOp::Add) && from == param && func.ty(param).is_int() => {
            (!shape.is_inside(id, step)).then_some(Induction { param, start, step })
        }
        _ => None,
    };
    shape.carried(func, id).into_iter().filter_map(induction).collect()
}

/// A constant plus or minus some values that the loop does not change.
#[derive(Clone, Default, PartialEq, Eq)]
struct Step {
    constant: i64,
    terms: Vec<(BinaryOp, Value)>,
}

/// Rewrites a variable that advances in several places, or on several paths, to advance by one addition.
pub fn gather_steps(func: &mut Function, shape: &mut Shape) {
    for id in shape.loops.all().map(|it| it.id).collect::<Vec<_>>() {
        let (preheader, latch) = (shape.preheader(id), shape.latch(id));
        let known = inductions(func, shape, id);
        for (at, [param, _, next]) in shape.carried(func, id).into_iter().enumerate() {
            let open = func.ty(param).is_int() && known.iter().all(|it| it.param != param);
            let tracer = Tracer { func, shape, id, param };
            let Some(step) = open.then(|| tracer.step_to(next, &mut { MAX_DEPTH })).flatten() else { continue };
            let ty: Type = func.ty(param);
            let mut b = Builder::at(func, preheader);
            let constant = b.func.constant(ty, step.constant as u64);
            let step = step.terms.into_iter().fold(constant, |sum, (op, term)| b.binary(op, sum, term));
            b.block = latch;
            func[latch].end.edges_mut()[0].args[at] = b.add(param, step);
            shape.rehome(func, &[preheader, latch]);
        }
    }
}

struct Tracer<'a> {
    func: &'a Function,
    shape: &'a Shape,
    id: LoopId,
    param: Value,
}

impl Tracer<'_> {
    /// `value - param`, if it is the same in every iteration.
    fn step_to(&self, value: Value, budget: &mut u32) -> Option<Step> {
        *budget = budget.checked_sub(1)?;
        let (inst, home) = (&self.func[value], self.shape.homes[value]);
        let invariant = |value: Value| !self.shape.is_inside(self.id, value);
        let paths = match (inst.op, &inst.args[..]) {
            _ if value == self.param => return Some(Step::default()),
            _ if invariant(value) => return None,
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), &[from, by]) if invariant(by) => {
                return Some(self.extend(self.step_to(from, budget)?, op, by));
            }
            (Op::Binary(BinaryOp::Add), &[by, from]) if invariant(by) => {
                return Some(self.extend(self.step_to(from, budget)?, BinaryOp::Add, by));
            }
            (Op::Select, [_, arms @ ..]) => arms.to_vec(),
            (Op::Param, _) if !super::is_header(&self.shape.cfg, home) => {
                incoming(self.func, &self.shape.cfg, home, value).into_iter().map(|(_, input)| input).collect()
            }
            _ => return None,
        };
        let first = self.step_to(paths[0], budget)?;
        paths[1..].iter().all(|&path| self.step_to(path, budget).as_ref() == Some(&first)).then_some(first)
    }

    fn extend(&self, mut step: Step, op: BinaryOp, by: Value) -> Step {
        match self.func.int(by) {
            Some(by) if op == BinaryOp::Add => step.constant = step.constant.wrapping_add(by),
            Some(by) => step.constant = step.constant.wrapping_sub(by),
            None => step.terms.push((op, by)),
        }
        step
    }
}
