//! Drops the `else` from `if (v < min) min = v; else if (v > max) max = v;`, which leaves two reductions.
//!
//! Unless `max < min`, no value passes both tests. If that is so at the start, every iteration keeps it so.

use cortado_ir::{BinaryOp, Cond, Function, Op, UnaryOp, Value};

use super::{Rewrite, host};
use crate::analysis::Nest;
use crate::edit::{ValueMap, substitute};
use crate::loops::LoopId;

/// `best = condition == takes_if ? candidate : best`.
#[derive(Clone, Copy)]
struct Update {
    best: Value,
    start: Value,
    condition: Value,
    takes_if: bool,
    candidate: Value,
}

pub fn separate(nest: &Nest) -> Option<Rewrite> {
    let (mut func, starts) = without_else(nest, nest.root, |_| true)?;
    let mut b = host(nest, &mut func);
    let are_in_order = |[min, max]: [Value; 2]| {
        let are_crossed = b.compare(Cond::Lt, max, min);
        b.not(are_crossed)
    };
    let conditions = starts.into_iter().map(are_in_order).collect();
    Some(Rewrite { func, conditions })
}

/// The same for an inner loop, whose starts no test at launch can see. So both must start from one value.
pub fn separate_inside(nest: &Nest, id: LoopId) -> Option<Function> {
    without_else(nest, id, |[min, max]| min == max).map(|it| it.0)
}

/// Separates the pairs whose starts, the minimum's first, are `wanted`, and gives those starts. None if there are none.
fn without_else(nest: &Nest, id: LoopId, wanted: impl Fn([Value; 2]) -> bool) -> Option<(Function, Vec<[Value; 2]>)> {
    let update = |[best, start, next]: [Value; 3]| match (nest.func[next].op, &nest.func[next].args[..]) {
        (Op::Select, &[condition, yes, no]) if yes == best || no == best => {
            let takes_if = no == best;
            Some(Update { best, start, condition, takes_if, candidate: if takes_if { yes } else { no } })
        }
        _ => None,
    };
    let updates: Vec<_> = nest.shape.carried(&nest.func, id).into_iter().filter_map(update).collect();
    let (mut all, mut replaced) = (Vec::new(), ValueMap::default());
    for (first, second) in updates.iter().flat_map(|&first| updates.iter().map(move |&second| (first, second))) {
        if let Some((own_test, starts)) = after_else(&nest.func, first, second).filter(|it| wanted(it.1)) {
            replaced.insert(second.condition, own_test);
            all.push(starts);
        }
    }
    let mut func = (!all.is_empty()).then(|| nest.func.clone())?;
    substitute(&mut func, nest.blocks(), &replaced);
    Some((func, all))
}

/// If `second` seeks the other extreme where `first`'s test fails: its own test, and the starts of the two in order.
fn after_else(func: &Function, first: Update, second: Update) -> Option<(Value, [Value; 2])> {
    let (Op::Binary(BinaryOp::And), &[x, y]) = (func[second.condition].op, &func[second.condition].args[..]) else {
        return None;
    };
    let value = Some(first.candidate).filter(|&it| it == second.candidate && second.takes_if)?;
    let beats_first = as_less(func, first.condition, first.takes_if)?;
    let (beats_second, starts) = match beats_first {
        pair if pair == [value, first.best] => ([second.best, value], [first.start, second.start]),
        pair if pair == [first.best, value] => ([value, second.best], [second.start, first.start]),
        _ => return None,
    };
    let is_else_if = |&(otherwise, own): &(Value, Value)| {
        as_less(func, otherwise, false) == Some(beats_first) && as_less(func, own, true) == Some(beats_second)
    };
    [(x, y), (y, x)].into_iter().find(is_else_if).map(|(_, own)| (own, starts))
}

/// The `[x, y]` such that `x < y` exactly when the condition has the given outcome.
fn as_less(func: &Function, condition: Value, outcome: bool) -> Option<[Value; 2]> {
    match (func[condition].op, &func[condition].args[..]) {
        (Op::Unary(UnaryOp::Not), &[opposite]) => as_less(func, opposite, !outcome),
        (Op::Compare(Cond::Lt), &[x, y]) if outcome => Some([x, y]),
        (Op::Compare(Cond::Le), &[x, y]) if !outcome && func.ty(x).is_int() => Some([y, x]),
        _ => None,
    }
}
