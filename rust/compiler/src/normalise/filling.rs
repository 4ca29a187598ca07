//! Shows that an iteration writes each element of a scratch array before it reads it.
//!
//! One store **fills** a range in loops of its own. Single stores may add an element at either end, before or after, and
//! the filling loop may read the element that it wrote last: `c[0] = x; for (j = 1; j < n; j++) c[j] = f(c[j - 1])`.

use cortado_ir::{BinaryOp, Builder, Cond, Type, Value};

use crate::analysis::{Access, Guard, Nest, Poly, Sharing, Var};
use crate::kernel::tiled::is_uniform;
use crate::loops::LoopId;

/// The least and the greatest index, as `I64` host values.
type Range = [Value; 2];

/// The range that an array's accesses use, and the host conditions under which they read nothing stale. They come in
/// order. `inner` are the fill's own loops, innermost first.
pub fn filled_range(
    nest: &mut Nest,
    accesses: &[&Access],
    (fill, inner): (&Access, &[LoopId]),
    guards: &mut Vec<Guard>,
) -> Option<(Range, Vec<Value>)> {
    let (filling, is_box) = (*inner.last()?, inner.iter().all(|&it| is_uniform(nest, it)));
    let (around, filled) = (nest.shape.loops[filling].parent?, range_of(nest, fill)?);
    let mut conditions = if is_box { vec![is_dense(nest, (fill, inner), filled, guards)?] } else { Vec::new() };
    // What has been written before the filling loop, and by the time of the access in hand.
    let (mut seeded, mut written, mut has_filled) = (None, None, false);
    for &access in accesses {
        let is_inside = nest.shape.loops.contains(filling, access.block);
        let is_in_step = inner.iter().all(|&id| nest.is_in_body(id, access.block));
        let is_single = access.writes() && access.index.is_invariant() && nest.always_runs(around, access.block);
        let is_alike =
            if is_inside { is_in_step && access.index == fill.index } else { walks_alike(nest, [fill, access], inner) };
        if access.inst == fill.inst {
            (seeded, has_filled) = (written, true);
            written = Some(join(&mut nest.host(), written, filled, &mut conditions));
        } else if is_single && is_box {
            let index = access.index.build_wide(&mut nest.host());
            written = Some(join(&mut nest.host(), written, [index; 2], &mut conditions));
        } else if !(has_filled && is_alike) {
            let known = if is_inside && has_filled { seeded } else { written }.filter(|_| is_box)?;
            let step = step_behind(fill, access, inner).filter(|_| is_in_step && !access.writes());
            let needed = match step {
                Some(step) => [nest.host().binary_with(BinaryOp::Sub, filled[usize::from(step < 0)], step.into()); 2],
                // Its own check keeps any other subscript within the array.
                None => range_of(nest, access).unwrap_or_else(|| whole(&mut nest.host(), access.array)),
            };
            let mut b = nest.host();
            conditions.extend([b.compare(Cond::Le, known[0], needed[0]), b.compare(Cond::Le, needed[1], known[1])]);
        }
    }
    Some((written?, conditions))
}

fn range_of(nest: &mut Nest, access: &Access) -> Option<Range> {
    let span = nest.span(nest.func[access.inst].args[1], access.block);
    span.is_bounded().then_some([span.low, span.high])
}

fn whole(b: &mut Builder, array: Value) -> Range {
    let length = b.length(array);
    let length = b.convert(Type::I64, length);
    [b.i64(0), b.binary_with(BinaryOp::Sub, length, 1)]
}

/// Adds the conditions that no gap lies between the two.
fn join(b: &mut Builder, old: Option<Range>, new: Range, conditions: &mut Vec<Value>) -> Range {
    let Some(old) = old else { return new };
    for (first, second) in [(old, new), (new, old)] {
        let next = b.binary_with(BinaryOp::Add, first[1], 1);
        conditions.push(b.compare(Cond::Le, second[0], next));
    }
    [b.min(old[0], new[0]), b.max(old[1], new[1])]
}

/// The host condition that the fill writes as many different elements as its range has, and so all of them.
fn is_dense(
    nest: &mut Nest,
    (fill, inner): (&Access, &[LoopId]),
    [low, high]: Range,
    guards: &mut Vec<Guard>,
) -> Option<Value> {
    let mut stores = nest.host().i64(1);
    for &id in inner {
        guards.extend(nest.independence(std::slice::from_ref(fill), id, Sharing::None).ok()?);
        guards.extend(nest.ends_as_counted(id)?);
        let count = nest.trip(id)?.count;
        stores = nest.host().mul(stores, count);
    }
    let mut b = nest.host();
    let distance = b.sub(high, low);
    let width = b.binary_with(BinaryOp::Add, distance, 1);
    Some(b.compare(Cond::Eq, stores, width))
}

/// The step of a fill in one loop, if an access is to the element of the iteration before.
fn step_behind(fill: &Access, access: &Access, inner: &[LoopId]) -> Option<i32> {
    let &[id] = inner else { return None };
    let step = fill.index.unit_stride(Var::Counter(id))?;
    (access.index.plus(&Poly::constant(step)) == fill.index).then_some(step)
}

/// Whether a later access goes over just the elements that the fill has, in a loop with the same bounds.
fn walks_alike(nest: &Nest, [fill, other]: [&Access; 2], inner: &[LoopId]) -> bool {
    let &[filling] = inner else { return false };
    let shape = |access: &Access, id: LoopId| {
        let (counted, var) = (nest.counted.get(&id).filter(|_| nest.is_in_body(id, access.block))?, nest.identity(id));
        let factor = access.index.coefficient(var);
        let rest = access.index.minus(&factor.times(&Poly::var(var))?);
        let bounds = (counted.low.start, counted.high.start, counted.cond, counted.variable().step);
        rest.is_invariant().then_some((bounds, matches!(var, Var::Counter(_)), factor, rest))
    };
    let own = shape(fill, filling);
    own.is_some() && nest.shape.loops.around(other.block).any(|id| shape(other, id) == own)
}
