//! Gives `end = at + n; while (at < end) ... at++` a counter of its own, where `at` goes on into the loop around.
//!
//! As it stands the loop ends at `max(at, at + n)`, so nothing is known of `at` in the next round. Counted, it ends at
//! `at + n`. That is the same unless the sum overflows, which the counted nest shows at launch that it does not.

use cortado_ir::{BinaryOp, Builder, Cond, Function, Op, SourceMap, Terminator, Type, Value};

use crate::analysis::{Nest, Poly};
use crate::edit::{ValueMap, substitute};
use crate::loops::{Counted, LoopId};
use crate::normalise::require;

/// The function ends in `otherwise` where the values do not suit that.
pub fn recount(nest: &Nest, otherwise: Terminator, source: &mut SourceMap) -> Option<Function> {
    let found: Vec<_> = nest.shape.loops.all().filter_map(|it| Some((it.id, length(nest, it.id)?))).collect();
    let mut func = (!found.is_empty()).then(|| nest.func.clone())?;
    let (mut cursors, mut gaps) = (Vec::new(), ValueMap::default());
    for (id, length) in found {
        let (header, counted) = (nest.shape.header(id), nest.counted[&id]);
        let mut b = Builder::at(&mut func, nest.shape.preheader(nest.root));
        let (count, zero) = (length.build(&mut b), b.i32(0));
        let wide = b.convert(Type::I64, count);
        gaps.extend(nest.instructions().filter(|it| is_gap(&nest.func, it.1, counted)).map(|it| (it.1, wide)));
        let counter = nest.shape.carry(&mut func, id, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1));
        let mut b = Builder::at(&mut func, header);
        let more = b.compare(Cond::Lt, counter, count);
        b.branch(more, nest.body_edge(id).clone(), nest.exit_edge(id).clone());
        cursors.push((header, counted.variable().param));
    }
    substitute(&mut func, nest.blocks(), &gaps);
    let (mut counted, mut conditions) = (Nest::new(func, source).ok()?, Vec::new());
    for (header, cursor) in cursors {
        let id = counted.shape.loops.all().find(|it| it.header == header)?.id;
        let [_, _, next] = counted.shape.carried(&counted.func, id).into_iter().find(|it| it[0] == cursor)?;
        conditions.push(counted.never_wraps(next)?);
        let count = counted.counted.get(&id)?.high.start;
        let mut b = counted.is_invariant(count).then(|| counted.host())?;
        let zero = b.i32(0);
        conditions.push(b.compare(Cond::Le, zero, count));
    }
    let suits = counted.host().all(conditions);
    let mut func = counted.func.clone();
    require(&mut func, &counted, counted.silent_guard(suits).as_slice(), otherwise);
    Some(func)
}

/// The invariant number of iterations of such a loop.
fn length(nest: &Nest, id: LoopId) -> Option<Poly> {
    let counted = nest.counted.get(&id).filter(|it| it.cond == Cond::Lt && it.is_plain(&nest.func))?;
    let cursor = counted.low.induction.filter(|_| nest.is_simple(id))?;
    let outer = nest.shape.loops[id].parent?;
    let goes_on = nest.carried_variables(outer).contains(&cursor.start);
    Some(nest.poly(counted.high.start).minus(&nest.poly(cursor.start))).filter(|it| goes_on && it.is_invariant())
}

/// Whether it is the distance between a loop's ends, from which its exit values have been worked out.
fn is_gap(func: &Function, value: Value, counted: Counted) -> bool {
    let widens = |(&wide, narrow): (&Value, Value)| func[wide].op == Op::Convert && func[wide].args[0] == narrow;
    func[value].op == Op::Binary(BinaryOp::Sub)
        && func[value].args.iter().zip([counted.high.start, counted.low.start]).all(widens)
}
