//! Rewrites `for (r) for (e = start[r]; e < start[r + 1]; e++)` as one loop over `e`, which finds its `r` by bisection.
//! A loop before it checks that `start` never falls, and so that each `e` comes once.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Op, Terminator, Type, Value};

use crate::analysis::{Nest, Poly};
use crate::edit::{
    Copier, Use, Uses, ValueMap, always_take, at_start, block_ending, map_uses, remove, repeat, resolve, substitute,
};
use crate::kernel::tiled::ceil_log2;
use crate::loops::{LoopId, inductions};
use crate::normalise::require;

/// The function ends in `otherwise` unless the segments follow each other.
pub fn flatten(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let (root, &[id]) = (nest.root, &nest.shape.loops[nest.root].children[..]) else { return None };
    let (counted, accesses) = (*nest.counted.get(&id)?, nest.accesses());
    let [low, high] = [counted.low, counted.high]
        .map(|side| accesses.iter().find(|it| it.inst == side.start && nest.always_runs(root, it.block)));
    let (low, high) = low.zip(high).filter(|(low, high)| low.array == high.array && nest.is_invariant(low.array))?;
    let is_plain = [root, id].iter().all(|&it| nest.is_simple(it))
        && counted.is_plain(&nest.func)
        && (counted.cond, counted.low.induction.is_some()) == (Cond::Lt, true)
        && nest.always_runs(root, nest.shape.preheader(id))
        && low.index.unit_stride(nest.identity(root)) == Some(1)
        && high.index == low.index.plus(&Poly::constant(1))
        && accesses.iter().all(|it| !it.writes() || nest.shape.loops.contains(id, it.block));

    let totals = passed_through(nest, id)?;

    // The code around the inner loop is run once for each of its iterations, so it must not throw or see their stores.
    let mut nest = is_plain.then(|| nest.clone())?;
    let (proved, proof) = nest.provable_checks();
    let outer: Vec<_> =
        nest.checks().into_iter().filter(|it| !nest.shape.loops.contains(id, it.0)).map(|it| it.1).collect();
    let mut guards = Vec::from_iter(nest.silent_guard(proof).into_iter().chain(nest.ends_as_counted(root)?));
    for load in accesses.iter().filter(|it| !nest.shape.loops.contains(id, it.block)).collect::<Vec<_>>() {
        for store in accesses
            .iter()
            .filter(|it| it.writes() && nest.func.ty(it.array) == nest.func.ty(load.array))
            .collect::<Vec<_>>()
        {
            let is_distinct = nest.are_distinct(load, store);
            guards.extend(nest.silent_guard(is_distinct));
        }
    }
    let (count, mut b) = (nest.trip(root)?.count, nest.host());
    let (first_row, rows, runs) =
        (low.index.base().build(&mut b), b.convert(Type::I32, count), b.compare_with(Cond::Ne, count, 0));
    guards.extend(nest.silent_guard(runs));
    let is_possible =
        guards.iter().all(|it| nest.func.bits(it.any_of[0]) != Some(0)) && outer.iter().all(|it| proved.contains(it));

    let mut func = is_possible.then(|| nest.func.clone())?;
    remove(&mut func, nest.blocks(), outer);
    let (start, unsuited) = (require(&mut func, &nest, &guards, otherwise.clone()), block_ending(&mut func, otherwise));
    let (entry, header) = (func[start].end.clone(), nest.shape.header(root));
    let mut b = Builder { loc: nest.loc(), ..Builder::at(&mut func, start) };
    let [begin, end, falls] = survey(&mut b, low.array, first_row, rows);
    let rises = b.compare_with(Cond::Eq, falls, 0);
    b.continue_if(rises, Edge::new(unsuited, &[]));

    let (range, steps) = ([begin, end, b.i32(1)], ceil_log2(&mut b, rows));
    b.loc = nest.func[nest.shape.header(id)].loc;
    let firsts: Vec<_> = totals.iter().map(|it| it.first).collect();
    let lasts = repeat(&mut b, range, &firsts, |b, element, state| {
        b.loc = nest.loc();
        let (row, done, mut values) =
            (find_row(b, low.array, [first_row, rows, steps], element), b.func.add_block(), ValueMap::default());
        b.finish(entry);
        for it in [root, id] {
            let (own, counted) = (nest.shape.header(it), nest.counted[&it]);
            at_start(b.func, own, |b| {
                let done = if it == root { row } else { b.sub(element, counted.low.start) };
                values.extend(inductions(&nest.func, &nest.shape, it).iter().map(|it| (it.param, it.after(b, done))));
            });
            b.func[nest.shape.latch(it)].end = Terminator::Jump(Edge::new(done, &[]));
            always_take(b.func, own, counted.stay);
        }
        values.insert(counted.variable().param, element);
        values.extend(totals.iter().map(|it| it.inner).zip(state.iter().copied()));
        substitute(b.func, nest.blocks(), &values);
        b.block = done;
        totals.iter().map(|it| resolve(&values, it.next)).collect()
    });
    let mut after = Copier::default();
    after.values.extend(inductions(&nest.func, &nest.shape, root).iter().map(|it| (it.param, it.after(&mut b, count))));
    after.values.extend(totals.iter().map(|it| it.outer).zip(lasts));
    after.copy_instructions(&mut b, &nest.func, header);
    b.finish(Terminator::Jump(nest.exit_edge(root).clone()));
    let later = nest
        .shape
        .cfg
        .order
        .iter()
        .copied()
        .filter(|&it| nest.shape.cfg.dominates(header, it) && !nest.shape.loops.contains(root, it));
    later.chain([b.block]).for_each(|block| map_uses(b.func, block, |it| *after.values.get(&it).unwrap_or(&it)));
    Some(func)
}

/// A variable that only the inner loop looks at or changes.
struct Total {
    outer: Value,
    inner: Value,
    first: Value,
    /// What it is at the end of an inner iteration.
    next: Value,
}

/// None unless every variable that either loop carries is one.
fn passed_through(nest: &Nest, id: LoopId) -> Option<Vec<Total>> {
    let uses = Uses::new(&nest.func, &nest.shape.cfg);
    let [outer, inner] = [nest.root, id].map(|it| {
        let variables = nest.carried_variables(it);
        Vec::from_iter(nest.shape.carried(&nest.func, it).into_iter().filter(|it| variables.contains(&it[0])))
    });
    let total = |&[outer, first, returned]: &[Value; 3]| {
        let &[inner, _, next] = inner.iter().find(|it| it[..2] == [returned, outer])?;
        let is_passed = |&(block, usage): &(Block, Use)| match usage {
            Use::Param(param) => param == inner || nest.is_invariant(param),
            _ => !nest.shape.loops.contains(nest.root, block),
        };
        uses.of(outer).iter().all(is_passed).then_some(Total { outer, inner, first, next })
    };
    (outer.len() == inner.len()).then(|| outer.iter().map(total).collect())?
}

/// The first start, the last end, and how often the starts fall, which is all that the host needs to know of them.
fn survey(b: &mut Builder, starts: Value, first_row: Value, rows: Value) -> [Value; 3] {
    let (range, nothing) = ([b.i32(0), rows, b.i32(1)], [i32::MAX, i32::MIN, 0].map(|it| b.i32(it)));
    let found = repeat(b, range, &nothing, |b, row, found| {
        let own = b.add(first_row, row);
        let [low, high] = [own, b.binary_with(BinaryOp::Add, own, 1)].map(|index| b.load(starts, index));
        let falls = b.compare(Cond::Lt, high, low);
        let falls = b.op(Op::ZeroExtend, Type::I32, &[falls]);
        vec![b.min(found[0], low), b.max(found[1], high), b.or(found[2], falls)]
    });
    [found[0], found[1], found[2]]
}

/// The last row that starts at or before an element.
fn find_row(b: &mut Builder, starts: Value, [first_row, rows, steps]: [Value; 3], element: Value) -> Value {
    let (range, last) = ([b.i32(0), steps, b.i32(1)], b.binary_with(BinaryOp::Add, rows, -1));
    let found = repeat(b, range, &range[..1], |b, step, found| {
        let (taken, one) = (b.binary_with(BinaryOp::Add, step, 1), b.i32(1));
        let bit = b.sub(steps, taken);
        let distance = b.binary(BinaryOp::Shl, one, bit);
        let further = b.add(found[0], distance);
        let further = b.min(further, last);
        let index = b.add(first_row, further);
        let start = b.load(starts, index);
        let is_before = b.compare(Cond::Le, start, element);
        vec![b.select(is_before, further, found[0])]
    });
    // It is within these anyway, but range analysis cannot follow the search.
    let row = b.max(found[0], range[0]);
    b.min(row, last)
}
