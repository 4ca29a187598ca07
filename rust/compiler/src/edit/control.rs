//! Builds branches and loops.

use cortado_ir::{Block, Builder, Cond, Edge, Function, Value};

use super::block_like;

/// Builds `if (condition) { then }`, which gives the results of `then` or else those of `otherwise`.
pub fn when(
    b: &mut Builder,
    condition: Value,
    otherwise: &[Value],
    then: impl FnOnce(&mut Builder) -> Vec<Value>,
) -> Vec<Value> {
    let (after, results) = block_like(b.func, otherwise);
    b.continue_if(condition, Edge::new(after, otherwise));
    let values = then(b);
    b.jump(after, &values);
    b.block = after;
    results
}

/// A [`when`] that gives nothing.
pub fn only_if(b: &mut Builder, condition: Value, then: impl FnOnce(&mut Builder)) {
    when(b, condition, &[], |b| {
        then(b);
        Vec::new()
    });
}

/// Builds `for (i = first; i < end; i += stride) state = body(i, state)`, which gives the last state.
pub fn repeat(
    b: &mut Builder,
    [first, end, stride]: [Value; 3],
    state: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let initial = [&[first], state].concat();
    let (header, params) = block_like(b.func, &initial);
    b.func[header].loc = b.loc;
    let after = b.func.add_block();
    b.jump(header, &initial);
    b.block = header;
    let more = b.compare(Cond::Lt, params[0], end);
    b.continue_if(more, Edge::new(after, &[]));
    let mut next = body(b, params[0], &params[1..]);
    next.insert(0, b.add(params[0], stride));
    b.jump(header, &next);
    b.block = after;
    params[1..].to_vec()
}

/// A [`repeat`] that carries nothing.
pub fn for_each(b: &mut Builder, range: [Value; 3], body: impl FnOnce(&mut Builder, Value)) {
    repeat(b, range, &[], |b, counter, _| {
        body(b, counter);
        Vec::new()
    });
}

/// An element, or zero if there is none; and whether there is.
pub fn load_if_present(b: &mut Builder, array: Value, index: Value) -> (Value, Value) {
    let ty = b.func.elem(array).value_type();
    let (length, zero, nothing) = (b.length(array), b.i32(0), b.func.constant(ty, 0));
    let length = b.max(length, zero);
    let exists = b.compare(Cond::LtUnsigned, index, length);
    (when(b, exists, &[nothing], |b| vec![b.load(array, index)])[0], exists)
}

/// Tests conditions in order from `at` on, and gives the block reached as soon as one holds.
pub fn require_any(func: &mut Function, at: Block, any_of: &[Value], failed: Block) -> Block {
    let passed = func.add_block();
    let mut b = Builder::at(func, at);
    for &holds in any_of {
        let fails = b.not(holds);
        b.continue_if(fails, Edge::new(passed, &[]));
    }
    b.jump(failed, &[]);
    passed
}
