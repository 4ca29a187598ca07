//! Applies the inputs that a team's lanes hold to a recurrence, in Java's order. Every lane ends with the state.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Value};

use super::WARP;
use crate::edit::repeat;
use crate::kernel::pieces::select_each;

fn shuffle_each(b: &mut Builder, values: &[Value], source: Value) -> Vec<Value> {
    values.iter().map(|&it| b.op(Op::Shuffle, b.func.ty(it), &[it, source])).collect()
}

/// For a warp of which the first `count` lanes have one iteration each. No shuffle waits for the state.
pub fn gather_inputs(
    b: &mut Builder,
    inputs: &[Value],
    count: Value,
    state: Vec<Value>,
    apply: impl Fn(&mut Builder, &[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    (0..WARP).fold(state, |state, source| {
        let source = b.i32(source);
        let (theirs, exists) = (shuffle_each(b, inputs, source), b.compare(Cond::Lt, source, count));
        let next = apply(b, &theirs, &state);
        select_each(b, exists, &next, &state)
    })
}

/// For teams of a few `lanes`, of which the first `count` have many iterations each. In each turn all apply their own,
/// and the one whose turn it is passes its state on.
pub fn pass_state(
    b: &mut Builder,
    inputs: &[Vec<Value>],
    (thread, lanes): (Value, i32),
    count: Value,
    state: &[Value],
    apply: impl Fn(&mut Builder, &[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let first = b.binary_with(BinaryOp::And, thread, (WARP - lanes).into());
    let range = [b.i32(0), b.binary_with(BinaryOp::Min, count, lanes.into()), b.i32(1)];
    repeat(b, range, state, |b, turn, state| {
        let own = inputs.iter().fold(state.to_vec(), |state, inputs| apply(b, inputs, &state));
        let source = b.add(first, turn);
        shuffle_each(b, &own, source)
    })
}
