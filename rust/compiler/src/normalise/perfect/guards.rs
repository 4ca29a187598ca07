//! Takes tests of the counters from around inner loops, so that every point runs those loops alike.

use cortado_ir::{Block, Builder, Edge, Op, Terminator, Type, Value};

use crate::analysis::{Nest, Relation};
use crate::edit::{ValueMap, always_take, is_pure, split_edge, substitute};
use crate::kernel::tiled::Limit;
use crate::loops::{LoopId, inductions};
use crate::normalise::boxes::add_skip;

/// The comparisons of the axes' counters without which a point has no effect. The function then takes them to hold, and
/// the nest is out of date. A point with no long loop is better off with the branch of a border test.
pub fn take_domain(nest: &mut Nest, axes: &[LoopId]) -> Vec<Limit> {
    let is_long = |id: LoopId| !axes.contains(&id) && nest.is_long(id);
    let effects: Vec<_> = nest.instructions().filter(|it| nest.func[it.1].op.has_effect()).map(|it| it.0).collect();
    let has_long_loop = nest.shape.loops.all().any(|it| is_long(it.id));
    let all_end = nest.shape.loops.all().all(|it| nest.counted.contains_key(&it.id));
    let comparisons = nest.instructions().filter(|_| all_end).flat_map(|it| [(it.1, true), (it.1, false)]);
    let is_needed = |relation: &Relation| effects.iter().all(|&block| nest.relations(block).any(|it| it == *relation));
    let needed: Vec<_> = comparisons
        .filter_map(|(inst, truth)| Some((inst, truth, Relation::of(&nest.func, inst, truth).filter(is_needed)?)))
        .collect();
    let limit = |(comparison, truth, relation)| Some((Limit::new(nest, relation, axes)?, (comparison, truth)));
    let (domain, taken): (Vec<_>, Vec<_>) = needed.into_iter().filter_map(limit).unzip();
    if !has_long_loop && !domain.iter().any(Limit::is_diagonal) {
        return Vec::new();
    }
    let outcomes: ValueMap =
        taken.into_iter().map(|(it, truth): (_, bool)| (it, nest.func.constant(Type::Bool, truth.into()))).collect();
    let blocks = nest.blocks().to_vec();
    substitute(&mut nest.func, &blocks, &outcomes);
    domain
}

/// Rewrites one `if (test) for (...) body` as `for (...) if (test) body`, and says whether it found one.
pub fn sink_into_loop(nest: &mut Nest, axes: &[LoopId]) -> bool {
    let mut inner = nest.shape.loops.all().map(|it| it.id).filter(|id| !axes.contains(id));
    let Some((id, (before, side, skipping))) = inner.find_map(|id| Some((id, guarded(nest, id)?))) else {
        return false;
    };
    let (mut func, header, counted) = (nest.func.clone(), nest.shape.header(id), nest.counted[&id]);
    let condition = func[before].end.operands()[0];
    always_take(&mut func, before, side);

    let (skip, test) = (add_skip(&mut func, nest, id), split_edge(&mut func, header, counted.stay));
    let mut edges = [nest.body_edge(id).clone(), skip];
    edges.rotate_left(side);
    func[test].end = Terminator::Branch(condition, edges);

    let (carried, leaving) = (nest.shape.carried(&nest.func, id), through_empty(nest, nest.exit_edge(id)));
    let after = split_edge(&mut func, header, counted.leave());
    let (mut b, variables) = (Builder::at(&mut func, after), nest.carried_variables(id));
    let choose = |(&own, &other): (&Value, &Value)| match side {
        _ if variables.contains(&own) && carried.iter().any(|it| it[..2] == [own, other]) => own,
        0 => b.select(condition, own, other),
        _ => b.select(condition, other, own),
    };
    let args: Vec<_> = leaving.args.iter().zip(&skipping.args).map(choose).collect();
    b.jump(leaving.block, &args);
    nest.func = func;
    true
}

/// The block that decides by the counters alone whether a rectangular loop runs, the side on which it does, and where
/// the other side goes. That is where the loop goes too.
fn guarded(nest: &Nest, id: LoopId) -> Option<(Block, usize, Edge)> {
    let preheader = nest.shape.preheader(id);
    let &[before] = nest.shape.cfg.preds(preheader) else { return None };
    let Terminator::Branch(condition, edges) = &nest.func[before].end else { return None };
    let side = edges.iter().position(|edge| edge.block == preheader)?;
    let is_plain = nest.is_simple(id) && nest.is_rectangular(id) && is_pure(&nest.func, preheader);
    let skipping = through_empty(nest, &edges[1 - side]);
    let is_own_test = nest.shape.loops.innermost(before).is_some_and(|outer| nest.shape.header(outer) == before);
    let meet = || through_empty(nest, nest.exit_edge(id)).block == skipping.block;
    (is_plain && !is_own_test && meet() && is_of_counters(nest, *condition, 8)).then_some((before, side, skipping))
}

fn through_empty(nest: &Nest, edge: &Edge) -> Edge {
    match &nest.func[edge.block] {
        block
            if let Terminator::Jump(onward) = &block.end
                && block.values().count() == 0
                && nest.shape.cfg.preds(edge.block).len() == 1 =>
        {
            onward.clone()
        }
        _ => edge.clone(),
    }
}

fn is_of_counters(nest: &Nest, value: Value, depth: u32) -> bool {
    let inst = &nest.func[value];
    match nest.shape.loops.innermost(nest.shape.homes[value]) {
        None => depth < 8,
        Some(id) if inst.op == Op::Param => inductions(&nest.func, &nest.shape, id).iter().any(|it| it.param == value),
        Some(_) => {
            depth > 0 && inst.op.is_arithmetic() && inst.args.iter().all(|&arg| is_of_counters(nest, arg, depth - 1))
        }
    }
}
