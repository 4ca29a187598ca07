//! Rewrites of `for (r) for (e = start[r]; e < start[r + 1]; e++)`. A loop before each checks that `start` never falls,
//! and so that each `e` belongs to one `r`.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Op, Terminator, Type, Value};

use crate::analysis::{Access, Guard, Nest, Poly};
use crate::edit::{
    Copier, Use, Uses, ValueMap, always_take, at_start, block_ending, keep, map_uses, remove, repeat, replace_with,
    resolve, substitute,
};
use crate::kernel::tiled::ceil_log2;
use crate::loops::{LoopId, inductions};
use crate::normalise::require;

/// A nest whose rows are taken to follow each other.
struct Rising {
    nest: Nest,
    /// Host values: the root's count, the same as an `I32`, and where in the array the first row's start is.
    count: Value,
    rows: Value,
    first_row: Value,
    starts: Value,
    proved: Vec<Value>,
    guards: Vec<Guard>,
}

/// If a loop directly in the root goes over such a segment: the loads of its two ends.
fn ends<'a>(nest: &Nest, accesses: &'a [Access], id: LoopId) -> Option<[&'a Access; 2]> {
    let (root, counted) = (nest.root, *nest.counted.get(&id)?);
    let [low, high] = [counted.low, counted.high]
        .map(|side| accesses.iter().find(|it| it.inst == side.start && nest.always_runs(root, it.block)));
    let (low, high) = low.zip(high).filter(|(low, high)| low.array == high.array && nest.is_invariant(low.array))?;
    let is_plain = [root, id].iter().all(|&it| nest.is_simple(it))
        && counted.is_plain(&nest.func)
        && (counted.cond, counted.low.induction.is_some()) == (Cond::Lt, true)
        && low.index.unit_stride(nest.identity(root)) == Some(1)
        && high.index == low.index.plus(&Poly::constant(1));
    is_plain.then_some([low, high])
}

impl Rising {
    /// No store may change what the `steady` loads see, of which `low` is one. The checks that are `proved` cannot fail.
    fn new<'a>(
        nest: &Nest,
        accesses: &[Access],
        low: &Access,
        steady: impl Iterator<Item = &'a Access>,
    ) -> Option<Rising> {
        let (mut nest, root) = (nest.clone(), nest.root);
        let (proved, proof) = nest.provable_checks();
        let mut guards = Vec::from_iter(nest.silent_guard(proof).into_iter().chain(nest.ends_as_counted(root)?));
        for (load, store) in steady.flat_map(|load| accesses.iter().map(move |store| (load, store))) {
            if store.writes() && nest.func.ty(store.array) == nest.func.ty(load.array) {
                let is_distinct = nest.are_distinct(load, store);
                guards.extend(nest.silent_guard(is_distinct));
            }
        }
        let (count, mut b) = (nest.trip(root)?.count, nest.host());
        let (first_row, rows, runs) =
            (low.index.base().build(&mut b), b.convert(Type::I32, count), b.compare_with(Cond::Ne, count, 0));
        guards.extend(nest.silent_guard(runs));
        let is_possible = guards.iter().all(|it| nest.func.bits(it.any_of[0]) != Some(0));
        is_possible.then_some(Rising { nest, count, rows, first_row, starts: low.array, proved, guards })
    }

    /// Has a copy of the nest's function end in `otherwise` unless the rows do follow each other. Gives a builder for what
    /// comes next, the jump to the root, and the first start and the last end.
    fn require<'f>(&self, func: &'f mut Function, otherwise: Terminator) -> (Builder<'f>, Terminator, [Value; 2]) {
        let start = require(func, &self.nest, &self.guards, otherwise.clone());
        let (unsuited, entry) = (block_ending(func, otherwise), func[start].end.clone());
        let mut b = Builder { loc: self.nest.loc(), ..Builder::at(func, start) };
        let [begin, end, falls] = survey(&mut b, self.starts, self.first_row, self.rows);
        let rises = b.compare_with(Cond::Eq, falls, 0);
        b.continue_if(rises, Edge::new(unsuited, &[]));
        (b, entry, [begin, end])
    }
}

/// Gives each access at `e` its row, as in an array of arrays, so that rows which write their own entries are seen to be
/// independent.
pub fn set_apart(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let (accesses, children) = (nest.accesses(), nest.shape.loops[nest.root].children.iter());
    let mut loops: Vec<_> = children.filter_map(|&id| Some((id, ends(nest, &accesses, id)?))).collect();
    let [low, high] = loops.first()?.1;
    loops.retain(|(_, [own, _])| (own.array, &own.index) == (low.array, &low.index));
    let row_of = |access: &Access| {
        let index = nest.func[access.inst].args[1];
        let is_at = |id: LoopId| nest.is_in_body(id, access.block) && index == nest.counted[&id].variable().param;
        loops.iter().find(|it| is_at(it.0)).map(|(_, [low, _])| nest.func[low.inst].args[1])
    };
    if accesses.iter().any(|it| it.cell.is_some()) || !accesses.iter().any(|it| it.writes() && row_of(it).is_some()) {
        return None;
    }
    let rising = Rising::new(nest, &accesses, low, [low].into_iter())?;
    let guards_an_end = |check: Value| {
        let tested = &nest.func[nest.func[check].args[0]].args;
        [low, high].iter().any(|it| tested.contains(&nest.func[it.inst].args[1]))
    };
    if nest.checks().iter().any(|it| guards_an_end(it.1) && !rising.proved.contains(&it.1)) {
        return None;
    }
    let mut func = rising.nest.func.clone();
    let (mut b, entry, _) = rising.require(&mut func, otherwise);
    b.finish(entry);
    for (access, row) in accesses.iter().filter_map(|it| Some((it, row_of(it)?))) {
        replace_with(&mut func, access.block, access.inst, |b| {
            let cell = [b.i32(0), b.func[access.inst].args[1], row];
            b.func[access.inst].args[1] = b.op(Op::Cell, Type::I32, &cell);
            keep(b, access.inst);
        });
    }
    Some(func)
}

/// Makes one loop over `e`, which finds its `r` by bisection.
pub fn flatten(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let (root, &[id]) = (nest.root, &nest.shape.loops[nest.root].children[..]) else { return None };
    let (counted, accesses) = (*nest.counted.get(&id)?, nest.accesses());
    let ([low, _], totals) = (ends(nest, &accesses, id)?, passed_through(nest, id)?);
    let around = accesses.iter().filter(|it| !nest.shape.loops.contains(id, it.block));
    if !nest.always_runs(root, nest.shape.preheader(id)) || around.clone().any(Access::writes) {
        return None;
    }

    // The code around the inner loop is run once for each of its iterations, so it must not throw or see their stores.
    let rising = Rising::new(nest, &accesses, low, around)?;
    let Rising { ref nest, count, rows, first_row, .. } = rising;
    let outer: Vec<_> =
        nest.checks().into_iter().filter(|it| !nest.shape.loops.contains(id, it.0)).map(|it| it.1).collect();
    let mut func = outer.iter().all(|it| rising.proved.contains(it)).then(|| nest.func.clone())?;
    remove(&mut func, nest.blocks(), outer);
    let ((mut b, entry, [begin, end]), header) = (rising.require(&mut func, otherwise), nest.shape.header(root));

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
