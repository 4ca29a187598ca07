//! Makes a triangular loop run over its bounding box, with a test in each iteration.
//!
//! `for (j = i; j < n; j++) body` becomes `for (j = 0; j < n; j++) if (i <= j) body`, which can change places with the
//! loop around it.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Terminator, Type, Value};

use super::require;
use crate::analysis::{Guard, Nest, Var};
use crate::edit::{Use, Uses, ValueMap, block_like, remove, split_block, substitute};
use crate::loops::{LoopId, inductions};
use crate::pass::after;
use crate::refusals;

/// A box starts at a multiple of this, so that rows which are aligned stay so.
const ALIGNMENT: i64 = 4;

/// How an iteration of the box is known to be one of the loop's.
enum Test {
    /// The variable runs from this host value, and must have reached its start and not its bound.
    Variable(Value),
    /// The loop's own test says.
    Bound,
    /// Its number is below the loop's count.
    Count,
    Always,
}

/// The nest's function with every such loop changed, if it has one. It ends in `otherwise` where the values do not suit
/// that.
pub fn over_boxes(mut nest: Nest, otherwise: Terminator) -> Option<Function> {
    let mut conditions = Vec::new();
    let mut func = make_rectangular(&mut nest, &[], &mut conditions)?;
    let suits = Builder::at(&mut func, nest.shape.preheader(nest.root)).all(conditions);
    let guard = Guard { any_of: [suits][..].into(), refusal: refusals::counter_wraps(nest.loc()) };
    require(&mut func, &nest, &[guard], otherwise);
    after("boxes", &func);
    Some(func)
}

/// The nest's function, less the `proved` checks, if it has such loops. Adds the host conditions that this needs.
pub fn make_rectangular(nest: &mut Nest, proved: &[Value], conditions: &mut Vec<Value>) -> Option<Function> {
    let mut ids = nest.shape.loops.preorder(nest.root);
    ids.retain(|&id| !nest.is_rectangular(id) && nest.is_simple(id) && nest.known_trip(id).is_some());
    let uses = (!ids.is_empty()).then(|| Uses::new(&nest.func, &nest.shape.cfg))?;
    ids.retain(|&id| keeps_its_counter(nest, &uses, id));
    let boxes: Vec<_> = ids.into_iter().filter_map(|id| Some((id, bounding_box(nest, id, conditions)?))).collect();
    let (mut func, mut values) = ((!boxes.is_empty()).then(|| nest.func.clone())?, ValueMap::default());
    remove(&mut func, nest.blocks(), proved.iter().copied());
    boxes.into_iter().for_each(|(id, (count, test))| rewrite(&mut func, nest, id, count, test, &mut values));
    let blocks: Vec<_> = func.blocks.keys().collect();
    substitute(&mut func, &blocks, &values);
    Some(func)
}

/// Whether nothing after the loop depends on where its counter has ended.
fn keeps_its_counter(nest: &Nest, uses: &Uses, id: LoopId) -> bool {
    let (header, variables) = (&nest.func[nest.shape.header(id)], nest.carried_variables(id));
    let is_inside = |&(block, usage): &(Block, Use)| {
        nest.shape.loops.contains(id, block) && !matches!(usage, Use::Param(it) if !nest.shape.is_inside(id, it))
    };
    header.values().filter(|it| !variables.contains(it)).all(|value| uses.of(value).iter().all(is_inside))
}

/// The box's `I32` count. None unless the loop fills a good share of it.
fn bounding_box(nest: &mut Nest, id: LoopId, conditions: &mut Vec<Value>) -> Option<(Value, Test)> {
    let (counted, trip) = (nest.counted[&id], nest.known_trip(id)?);
    let (variable, ends) = (counted.variable(), [counted.low.start, counted.high.start]);
    let step =
        nest.func.int(variable.step).filter(|_| counted.low.induction.is_none() || counted.high.induction.is_none())?;
    let (count, test) = if nest.fixed_gap(id).is_some() {
        let is_exact = nest.poly(ends[1]).minus(&nest.poly(ends[0])).is_invariant();
        let steady: Option<Vec<_>> = ends.into_iter().map(|end| nest.never_wraps(end).filter(|_| is_exact)).collect();
        let test = if steady.is_some() { Test::Always } else { Test::Count };
        conditions.extend(steady.into_iter().flatten());
        (trip.count, test)
    } else if !ends.into_iter().all(|end| is_diagonal(nest, end)) {
        return None;
    } else if nest.is_invariant(variable.start) {
        (trip.count, Test::Bound)
    } else {
        let span = Some(nest.span(variable.param, nest.body_edge(id).block))
            .filter(|it| it.is_bounded() && step.abs() == 1)?;
        let mut b = nest.host();
        let low = if step > 0 { b.binary_with(BinaryOp::And, span.low, -ALIGNMENT) } else { span.low };
        let width = b.sub(span.high, low);
        (
            b.binary_with(BinaryOp::Add, width, 1),
            Test::Variable(b.convert(Type::I32, if step > 0 { low } else { span.high })),
        )
    };
    let mut b = nest.host();
    conditions.extend([trip.known, trip.ends, b.compare_with(Cond::LeUnsigned, count, i32::MAX.into())]);
    Some((b.convert(Type::I32, count), test))
}

/// Whether a bound moves by one with the variables of outer loops, perhaps up to a limit.
fn is_diagonal(nest: &Nest, bound: Value) -> bool {
    let extreme = [BinaryOp::Min, BinaryOp::Max].into_iter().find_map(|op| nest.extreme_of(bound, op));
    match extreme.filter(|_| !nest.is_invariant(bound)) {
        Some(limits) => limits.into_iter().all(|it| is_diagonal(nest, it)),
        None => {
            let (poly, is_counter) =
                (nest.poly(bound), |var: Var| nest.shape.loops.all().any(|it| nest.identity(it.id) == var));
            poly.vars()
                .into_iter()
                .all(|var| is_counter(var) && matches!(poly.coefficient(var).as_constant(), Some(1 | -1)))
        }
    }
}

fn rewrite(func: &mut Function, nest: &Nest, id: LoopId, count: Value, test: Test, values: &mut ValueMap) {
    let (counted, header, exit) = (nest.counted[&id], nest.shape.header(id), nest.exit_edge(id).clone());
    let (skip, zero) = (add_skip(func, nest, id), func.constant(Type::I32, 0));
    let (counter, own_test) = (func.add_param(header, Type::I32), split_block(func, header, 0));
    func[nest.shape.preheader(id)].end.edges_mut()[0].args.push(zero);
    let mut b = Builder::at(func, skip.block);
    let next = b.binary_with(BinaryOp::Add, counter, 1);
    b.func[skip.block].end.edges_mut()[0].args.push(next);
    b.func[own_test].end.edges_mut()[counted.leave()] = skip.clone();

    b.block = header;
    let more = b.compare(Cond::Lt, counter, count);
    b.continue_if(more, exit);
    let (variable, mut done, mut exists) = (counted.variable(), counter, b.bool(true));
    let mut others = inductions(&nest.func, &nest.shape, id);
    match test {
        Test::Variable(first) => {
            let distance = b.mul(counter, variable.step);
            let now = b.add(distance, first);
            let [low, high] =
                if counted.low.induction.is_some() { [variable.start, now] } else { [now, variable.start] };
            (done, exists) = (b.sub(high, low), b.compare(Cond::Le, low, high));
            others.retain(|it| it.param != variable.param);
            values.insert(variable.param, now);
        }
        Test::Count => {
            let (count, wide) = (counted.trip(&mut b).count, b.convert(Type::I64, counter));
            exists = b.compare(Cond::Lt, wide, count);
        }
        Test::Bound | Test::Always => {}
    }
    values.extend(others.iter().map(|it| (it.param, it.after(&mut b, done))));
    b.branch(exists, Edge::new(own_test, &[]), skip);
    if matches!(test, Test::Count | Test::Always) {
        b.func[own_test].end = Terminator::Jump(nest.body_edge(id).clone());
    }
}

/// Gives a loop a new latch, and an edge to it that leaves out the rest of an iteration.
pub fn add_skip(func: &mut Function, nest: &Nest, id: LoopId) -> Edge {
    let (header, known) = (nest.shape.header(id), inductions(&nest.func, &nest.shape, id));
    let params = nest.func[header].params.clone();
    let (latch, mut next) = block_like(func, &params);
    func[nest.shape.latch(id)].end.edges_mut()[0].block = latch;
    let mut b = Builder::at(func, latch);
    for (next, param) in next.iter_mut().zip(&params) {
        known.iter().filter(|it| it.param == *param).for_each(|it| *next = b.add(it.param, it.step));
    }
    b.jump(header, &next);
    Edge::new(latch, &params)
}
