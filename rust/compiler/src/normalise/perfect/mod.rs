//! Brings a nest into one form, whatever order its loops were written in: the parallel loops outermost, each counting
//! from zero over a box, and whatever an inner loop keeps in memory held in variables.

mod guards;
mod registers;
mod whole;

pub use registers::{carry_stores, forward_stores, hold};
pub use whole::as_one_point;

use cortado_ir::{Builder, Cond, Edge, Function, SourceMap, Terminator, Type, Value, Values};

use super::boxes;
use crate::analysis::Nest;
use crate::edit::{ValueMap, always_take, at_start, for_each, remove, substitute};
use crate::kernel::tiled::{MAX_COUNT, Space, axis_loops, is_uniform};
use crate::loops::{LoopId, inductions};
use crate::pass::after;

/// The space's function is a changed copy of the nest's, whose outermost loops stand for `axes`, x innermost.
/// It means the same where the `proved` checks hold, [`Nest::arrays_are_distinct`] does, and so does
/// the space's own guard.
pub fn perfect_nest(nest: &mut Nest, axes: &[LoopId], proved: &[Value], source: &mut SourceMap) -> Option<Space> {
    if !nest.accesses().iter().all(|it| nest.is_invariant(it.array)) {
        return None;
    }
    let (headers, mut conditions): (Vec<_>, _) = (axes.iter().map(|&id| nest.shape.header(id)).collect(), Vec::new());
    let boxed = match boxes::make_rectangular(nest, proved, &mut conditions) {
        Some(func) => Some(Nest::new(func, source).ok()?),
        None => None,
    };
    let mut nest = boxed.unwrap_or_else(|| nest.clone());
    let find = |&header| nest.shape.loops.all().find(|it| it.header == header).map(|it| it.id);
    let axes: Vec<_> = headers.iter().map(find).collect::<Option<_>>()?;
    let func = interchange(&mut nest, &axes, proved, &mut conditions)?;

    let count = axes.len();
    let mut again = |func: Function| {
        after("perfect", &func);
        let nest = Nest::new(func, source).ok()?;
        Some((axis_loops(&nest, count)?, nest))
    };
    let (mut axes, mut nest) = again(func)?;
    let (domain, mut held) = (guards::take_domain(&mut nest, &axes), Vec::new());
    if !domain.is_empty() {
        (axes, nest) = again(nest.func)?;
    }
    while guards::sink_into_loop(&mut nest, &axes) {
        (axes, nest) = again(nest.func)?;
    }
    if registers::hold_elements(&mut nest, &axes, &mut held) {
        (axes, nest) = again(nest.func)?;
    }
    if registers::forward_stores(&mut nest) {
        (axes, nest) = again(nest.func)?;
    }
    let uniform: Vec<_> =
        nest.shape.loops.preorder(nest.root).into_iter().filter(|&id| is_uniform(&nest, id)).collect();
    if !carry_stores(&mut nest, &uniform, &mut conditions).is_empty() {
        (axes, nest) = again(nest.func)?;
    }
    conditions.push(registers::may_be_rewritten(&mut nest, &axes, &held)?);
    let mut space = Space::new(nest, count, domain)?;
    space.guard = space.nest.host().all(conditions.into_iter().chain([space.guard]));
    Some(space)
}

fn interchange(nest: &mut Nest, axes: &[LoopId], proved: &[Value], conditions: &mut Vec<Value>) -> Option<Function> {
    let mut counts = Vec::new();
    for &id in axes {
        let trip = nest.known_trip(id).filter(|_| nest.is_rectangular(id) && nest.is_simple(id))?;
        let mut b = nest.host();
        conditions.extend([trip.known, trip.ends, b.compare_with(Cond::Le, trip.count, MAX_COUNT)]);
        counts.push(b.convert(Type::I32, trip.count));
    }
    let mut func = nest.func.clone();
    remove(&mut func, nest.blocks(), proved.iter().copied());
    let mut b = Builder::at(&mut func, nest.shape.preheader(nest.root));
    wrap(&mut b, nest, axes, &counts, &mut Vec::new());
    b.finish(Terminator::Return(Values::new()));
    for block in func.blocks.values_mut().filter(|it| matches!(it.end, Terminator::Return(_))) {
        block.end = Terminator::Return(Values::new());
    }
    Some(func)
}

/// Builds a loop for each count from the last, and inside them all, one point of the nest.
fn wrap(b: &mut Builder, nest: &Nest, axes: &[LoopId], counts: &[Value], counters: &mut Vec<Value>) {
    let Some((&count, inner)) = counts.split_last() else { return one_point(b, nest, axes, counters) };
    let range = [b.i32(0), count, b.i32(1)];
    for_each(b, range, |b, counter| {
        counters.push(counter);
        wrap(b, nest, axes, inner, counters);
    });
}

/// Runs the nest with each parallel loop making only the iteration that its counter names.
fn one_point(b: &mut Builder, nest: &Nest, axes: &[LoopId], counters: &[Value]) {
    let (shape, done) = (&nest.shape, b.func.add_block());
    b.finish(nest.func[shape.preheader(nest.root)].end.clone());
    let root_exit = nest.counted[&nest.root].leave();
    b.func[shape.header(nest.root)].end.edges_mut()[root_exit] = Edge::new(done, &[]);
    let mut values = ValueMap::default();
    for (&id, &counter) in axes.iter().rev().zip(counters) {
        let (header, counted) = (shape.header(id), nest.counted[&id]);
        at_start(b.func, header, |b| {
            values.extend(inductions(&nest.func, shape, id).iter().map(|it| (it.param, it.after(b, counter))))
        });
        b.func[shape.latch(id)].end = Terminator::Jump(b.func[header].end.edges()[counted.leave()].clone());
        always_take(b.func, header, counted.stay);
    }
    substitute(b.func, nest.blocks(), &values);
    b.block = done;
}
