//! Strip mining: a loop over more memory than a window can span runs as a loop on the host over chunks of it.
//!
//! The chunks run in order, each from the variables that the last one left, so totals keep Java's order.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Terminator, Type, Value};

use super::windows::{Plan, Version};
use crate::analysis::Nest;
use crate::edit::block_like;
use crate::loops::LoopId;

const MAX_ITERATIONS: i64 = 1 << 30;
/// A long chunk is a multiple of this many iterations, so that each starts as aligned as the first.
const ROUND: i64 = 256;

/// The root must be regular. Also gives the header of the loop over the chunks.
pub fn in_chunks(mut nest: Nest, unsuited: Terminator) -> Option<(Function, Block)> {
    let (root, plan) = (nest.root, Plan::new(&mut nest, Version::Aligned));
    let (trip, loc) = (nest.trip(root)?, nest.loc());
    let (preheader, header, leave) = (nest.shape.preheader(root), nest.shape.header(root), nest.counted[&root].leave());
    let mut b = nest.host();
    let parts = plan.parts(&mut b);
    let size = b.binary(BinaryOp::Div, trip.count, parts);
    let (size, rounding) = (b.binary_with(BinaryOp::Max, size, 1), b.compare_with(Cond::Lt, size, 16 * ROUND));
    let longer = b.binary_with(BinaryOp::Add, size, ROUND);
    let rounded = b.binary_with(BinaryOp::And, longer, -ROUND);
    let size = b.select(rounding, size, rounded);
    let size = b.binary_with(BinaryOp::Min, size, MAX_ITERATIONS);

    let (first, carried) = (b.func[preheader].end.edges()[0].args.to_vec(), b.func[header].params.clone());
    let start = [&[b.i64(0)], &first[..]].concat();
    let (outer, state) = block_like(b.func, &start);
    b.func[outer].loc = loc;
    b.block = outer;
    let left = b.sub(trip.count, state[0]);
    let count = b.min(left, size);
    let (done, count) = (b.add(state[0], count), b.convert(Type::I32, count));
    recount(&mut nest, root, count);

    let func = &mut nest.func;
    let zero = func.constant(Type::I32, 0);
    Builder::at(func, outer).jump(header, &[&state[1..], &[zero]].concat());
    let [next, refused] = [(); 2].map(|()| func.add_block());
    func[refused].end = unsuited;
    let exit = std::mem::replace(&mut func[header].end.edges_mut()[leave], Edge::new(next, &[]));
    let mut b = Builder::at(func, next);
    let has_more = b.compare(Cond::Lt, done, trip.count);
    b.branch(has_more, Edge::new(outer, &[&[done], &carried[..]].concat()), exit);
    b.block = preheader;
    let is_counted = b.and(trip.known, trip.ends);
    b.branch(is_counted, Edge::new(outer, &start), Edge::new(refused, &[]));
    Some((nest.func, outer))
}

/// Has each rectangular loop that counts in longs count in ints instead, and gives the host conditions for that.
pub fn count_in_ints(nest: &mut Nest) -> Vec<Value> {
    let mut conditions = Vec::new();
    for id in nest.shape.loops.preorder(nest.root) {
        let is_suited = nest.is_regular(id) && nest.is_rectangular(id) && !nest.has_int_counter(id);
        if let Some(trip) = is_suited.then(|| nest.trip(id)).flatten() {
            let mut b = nest.host();
            conditions.extend([trip.known, trip.ends, b.compare_with(Cond::Le, trip.count, i32::MAX.into())]);
            let count = b.convert(Type::I32, trip.count);
            recount(nest, id, count);
        }
    }
    conditions
}

/// Replaces a loop's test by that of a new counter. The nest then no longer describes its function.
fn recount(nest: &mut Nest, id: LoopId, count: Value) {
    let (zero, header) = (nest.func.constant(Type::I32, 0), nest.shape.header(id));
    let counter = nest.shape.carry(&mut nest.func, id, zero, |b, counter| b.binary_with(BinaryOp::Add, counter, 1));
    let mut b = Builder::at(&mut nest.func, header);
    let goes_on = match nest.counted[&id].stay {
        0 => b.compare(Cond::Lt, counter, count),
        _ => b.compare(Cond::Le, count, counter),
    };
    if let Terminator::Branch(condition, _) = &mut b.func[header].end {
        *condition = goes_on;
    }
}
