//! Reads a sum of scaled subtotals as one sum, as block-quantised weights need.
//!
//! `for (b) { p = 0; for (i) p += q[b][i] * x[b][i]; t += p * s[b]; }` is taken as `t += q[b][i] * x[b][i] * s[b]` over
//! both loops. That expression is in no block, and only [speculation](super::super::speculation) ever computes it.

use cortado_ir::{BinaryOp, Builder, Cond, Op, UnaryOp, Value};

use super::Contraction;
use super::bounds::{bounds, magnitude};
use crate::edit::Uses;
use crate::kernel::tiled::{Chain, Space, Totals};

impl Contraction {
    /// None unless a point has one sum, whose terms are each a multiple of an inner loop's one sum.
    pub fn of_subtotals(space: &mut Space, uses: &Uses) -> Option<Contraction> {
        let body = space.body.clone();
        let [outermost] = &body.loops[..] else { return None };
        let outer = Chain::longest(space, uses, outermost);
        let [summing] = &space.body_of(outer.innermost()).loops[..] else { return None };
        let (inner, nest) = (Chain::longest(space, uses, summing), &space.nest);
        let (&[_], &[part]) = (&outer.variables[..], &inner.variables[..]) else { return None };
        let result = nest.carried_variables(summing.id)[0];
        let [_, first, _] = nest.shape.carried(&nest.func, summing.id).into_iter().find(|it| it[0] == result)?;
        if nest.func.bits(first) != Some(0) || !space.body_of(inner.innermost()).loops.is_empty() {
            return None;
        }
        // A scale must not use anything else that the inner loops leave, such as a counter's last value.
        space.slice(&outer.nexts, outer.innermost(), |it| it == result || it == outer.variables[0])?;
        let (totals, nowhere) =
            (Totals::of(space, uses, &outer).filter(Totals::only_folds)?, space.nest.func.add_block());
        let mut b = Builder::at(&mut space.nest.func, nowhere);
        let term = without(&mut b, inner.nexts[0], part);
        let next = term.and_then(|term| updated(&mut b, outer.nexts[0], outer.variables[0], [result, term]));
        for new in std::mem::take(&mut space.nest.func[nowhere].insts) {
            space.nest.shape.homes[new] = space.nest.shape.latch(inner.innermost());
        }

        // Floats do not wrap where an `int` would have.
        let (term, next, mut never_wraps) = (term?, next?, space.nest.host().bool(true));
        if space.nest.func.ty(term) != space.nest.func.ty(next) {
            let most = i64::from(i32::MAX) / magnitude(bounds(&space.nest.func, term)?).max(1);
            let count = space.extent(&inner.loops).0;
            never_wraps = space.nest.host().compare_with(Cond::Le, count, most);
        }
        let chain = Chain { loops: [outer.loops, inner.loops].concat(), variables: outer.variables, nexts: vec![next] };
        let checked = chain.loops.clone();
        let mut found = Contraction::over(space, (chain, &checked), None, Some(totals))?;
        found.guard = space.nest.host().and(found.guard, never_wraps);
        Some(found)
    }
}

/// The operation of a value that may be regrouped, and its operands.
fn loose(b: &Builder, value: Value) -> Option<(Op, Vec<Value>)> {
    let inst = &b.func[value];
    (inst.is_fast() || inst.ty.is_int() || inst.op == Op::Convert).then(|| (inst.op, inst.args.to_vec()))
}

fn like(b: &mut Builder, model: Value, op: Op, args: &[Value]) -> Value {
    let (ty, math) = (b.func.ty(model), b.func[model].math);
    Builder { math, ..Builder::at(b.func, b.block) }.op(op, ty, args)
}

/// What a value adds to a variable.
fn without(b: &mut Builder, value: Value, variable: Value) -> Option<Value> {
    let (op, args) = loose(b, value)?;
    match (op, &args[..]) {
        (Op::Binary(BinaryOp::Add), &[x, y]) if x == variable || y == variable => {
            Some(if x == variable { y } else { x })
        }
        (Op::Binary(BinaryOp::Sub), &[x, y]) if x == variable => Some(like(b, value, Op::Unary(UnaryOp::Neg), &[y])),
        (Op::Binary(BinaryOp::Add | BinaryOp::Sub), &[x, y]) => {
            without(b, x, variable).map(|x| like(b, value, op, &[x, y]))
        }
        (Op::Fma, &[x, y, total]) if total == variable => Some(like(b, value, Op::Binary(BinaryOp::Mul), &[x, y])),
        _ => None,
    }
}

/// A variable plus a multiple of the subtotal, with one of its terms in the subtotal's place.
fn updated(b: &mut Builder, value: Value, variable: Value, change: [Value; 2]) -> Option<Value> {
    let added = without(b, value, variable)?;
    let added = scaled(b, added, change)?;
    Some(like(b, value, Op::Binary(BinaryOp::Add), &[variable, added]))
}

/// The subtotal is replaced once. If another factor has it too, the result cannot be computed, and is refused later.
fn scaled(b: &mut Builder, value: Value, change @ [subtotal, term]: [Value; 2]) -> Option<Value> {
    if value == subtotal {
        return Some(term);
    }
    let (op, mut args) = loose(b, value)?;
    let is_linear = match op {
        Op::Convert => args[0] == subtotal && b.func.ty(subtotal).is_int() && b.func.ty(value).is_float(),
        _ => matches!(op, Op::Binary(BinaryOp::Mul) | Op::Unary(UnaryOp::Neg)),
    };
    let (at, new) = (0..args.len()).filter(|_| is_linear).find_map(|at| Some((at, scaled(b, args[at], change)?)))?;
    args[at] = new;
    Some(like(b, value, op, &args))
}
