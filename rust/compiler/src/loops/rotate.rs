//! Gives a counted `do`-`while` loop, which is how Kotlin and Scala compile ranges, a test at the top.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, SourceMap, Terminator, Value};

use super::counted::bottom;
use super::{Counted, LoopId, Shape};
use crate::edit::{Uses, ValueMap, always_take, before_end, block_ending, is_pure, map_uses, split_block};
use crate::refusals;

/// Outdates the shape if it changes anything.
pub fn move_tests_up(func: &mut Function, shape: &Shape, source: &mut SourceMap) -> bool {
    let mut moved = false;
    let headers: Vec<_> = shape.loops.all().map(|it| it.header).collect();
    let mut shape = shape.clone();
    for header in headers {
        let Some(id) = shape.loops.innermost(header) else { continue };
        if rotate(func, &shape, id, source).is_some() {
            moved = true;
            shape = Shape::new(func);
        } else {
            shape.rehome(func, &[shape.preheader(id)]);
        }
    }
    moved
}

fn rotate(func: &mut Function, shape: &Shape, id: LoopId, source: &mut SourceMap) -> Option<()> {
    let (header, preheader) = (shape.header(id), shape.preheader(id));
    let test = bottom(func, shape, id)?;
    if is_pure(func, header) && Counted::at(func, shape, id, header).is_some() {
        return None;
    }
    let counted = Counted::at(func, shape, id, test)?;
    let exit = func[test].end.edges()[counted.leave()].clone();
    let after = blocks_after(func, shape, id, &exit)?;

    let mut b = Builder::at(func, preheader);
    let trip = counted.trip(&mut b);
    let exact = b.and(trip.known, trip.ends);
    if b.func.bits(exact) != Some(1) && shape.loops[id].parent.is_some() {
        return None;
    }
    let count = b.binary_with(BinaryOp::Add, trip.count, 1);
    let zero = b.i64(0);
    let last_values = carry_results(func, shape, id, &exit, &after);
    let counter = shape.carry(func, id, zero, |b, counter| b.binary_with(BinaryOp::Add, counter, 1));
    let last = |value: Value| *last_values.get(&value).unwrap_or(&value);
    after.iter().for_each(|&block| map_uses(func, block, last));

    always_take(func, test, counted.stay);
    let body = split_block(func, header, 0);
    let mut b = Builder::at(func, header);
    let more = b.compare(Cond::Lt, counter, count);
    b.branch(more, Edge::new(body, &[]), Edge { block: exit.block, args: exit.args.into_iter().map(last).collect() });

    if func.bits(exact) != Some(1) {
        let wraps = source.add_refusal(refusals::counter_wraps(func[header].loc));
        let refuse = Edge::new(block_ending(func, Terminator::Decline(wraps)), &[]);
        before_end(&mut Builder::at(func, preheader), |b| b.continue_if(exact, refuse));
    }
    Some(())
}

/// The blocks in which the loop's values mean those of its last iteration. None where exits meet again.
fn blocks_after(func: &Function, shape: &Shape, id: LoopId, exit: &Edge) -> Option<Vec<Block>> {
    let exits = shape.exits(func, id);
    if exits.len() == 1 {
        return Some(shape.cfg.order.iter().copied().filter(|&block| !shape.loops.contains(id, block)).collect());
    }
    let returns = shape.cfg.preds(exit.block).len() == 1 && func[exit.block].end.edges().is_empty();
    returns.then(|| vec![exit.block])
}

/// Carries each value that is used after the loop to the header. Gives the parameter that holds it there.
fn carry_results(func: &mut Function, shape: &Shape, id: LoopId, exit: &Edge, after: &[Block]) -> ValueMap {
    let uses = Uses::new(func, &shape.cfg);
    let carried = shape.carried(func, id);
    let defined = shape.loops[id].blocks.iter().flat_map(|&block| func[block].values());
    let is_result = |value: &Value| exit.args.contains(value) || uses.of(*value).iter().any(|it| after.contains(&it.0));
    let results: Vec<_> = defined.filter(is_result).collect();
    let holder = |result: Value| {
        let existing = carried.iter().find(|[.., next]| *next == result).map(|[param, ..]| *param);
        let unused = func.constant(func.ty(result), 0);
        (result, existing.unwrap_or_else(|| shape.carry(func, id, unused, |_, _| result)))
    };
    results.into_iter().map(holder).collect()
}
