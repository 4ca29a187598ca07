//! Dependences through the neighbouring elements of an array that a loop goes along.

use cortado_ir::{BinaryOp, Cond, Function, Type, Value};

use super::{Draft, Otherwise, copy_of};
use crate::analysis::{Access, Family, Nest, Pair, Var};
use crate::edit::{ValueMap, load_if_present, replace, substitute};
use crate::normalise::perfect::{carry_stores, forward_stores, hold};

/// Rewrites `a[i] += a[i - 1]` to carry the element in a variable, which may then be a scan.
pub fn hold_last_stores(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let mut draft = (nest.is_regular(nest.root) && nest.shape.loops[nest.root].children.is_empty())
        .then(|| Draft::of(nest, nest.accesses()))?;
    let firsts =
        Some(carry_stores(&mut draft.nest, &[nest.root], &mut draft.conditions)).filter(|it| !it.is_empty())?;
    draft.require_distinct_arrays();
    let (mut func, mut loaded) = (draft.begin(otherwise, |_| ())?.0, ValueMap::default());
    for first in firsts {
        let args = func[first].args.clone();
        replace(&mut func, first, |b| _ = loaded.insert(first, load_if_present(b, args[0], args[1]).0));
    }
    let blocks: Vec<_> = func.blocks.keys().collect();
    substitute(&mut func, &blocks, &loaded);
    Some(func)
}

/// Rewrites an inner `for (j) x[i] -= u[j] * x[j]` to keep its element in a variable, which makes the loop a reduction.
pub fn hold_accumulators(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let (accesses, mut held) = (nest.accesses(), Vec::new());
    let mut draft = Draft::of(nest, accesses.clone());
    for id in nest.shape.loops.all().filter(|it| it.children.is_empty() && it.id != nest.root).map(|it| it.id) {
        let inside: Vec<_> = accesses.iter().filter(|it| nest.shape.loops.contains(id, it.block)).collect();
        let [store] = inside.iter().copied().filter(|it| it.writes()).collect::<Vec<_>>()[..] else { continue };
        let (array, index) = (store.array, nest.func[store.inst].args[1]);
        let has_own_end = nest.is_simple(id) && nest.shape.cfg.preds(nest.exit_edge(id).block).len() == 1;
        if !has_own_end || !nest.is_long(id) || !nest.is_invariant(array) || nest.shape.is_inside(id, index) {
            continue;
        }
        let (members, others): (Vec<_>, Vec<_>) = inside
            .into_iter()
            .filter(|it| it.may_share(store))
            .partition(|it| it.array == array && it.index == store.index);
        let length = draft.nest.host().length(array);
        let is_within = draft.nest.prove_within(&store.index, nest.shape.preheader(id), length);
        let never_meets = |other: &Access| {
            let pair = Pair::meeting(&mut draft.nest, id, [store, other]);
            (!pair.is_possible(&[])).then_some(pair.conditions)
        };
        if let Some((is_within, apart)) = is_within.zip(others.into_iter().map(never_meets).collect::<Option<Vec<_>>>())
        {
            draft.conditions.extend(apart.concat().into_iter().chain([is_within]));
            held.push((id, [array, index], Vec::from_iter(members.iter().map(|it| it.inst))));
        }
    }
    (!held.is_empty()).then(|| draft.require_distinct_arrays())?;
    held.iter().for_each(|(id, element, members)| hold(&mut draft.nest, *id, *element, members));
    Some(draft.begin(otherwise, |_| ())?.0)
}

/// Drops the loads that a store to another array has made necessary, as in `b[c[key]] = i; c[key]++;`.
pub fn reuse_loads(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let accesses =
        (nest.is_simple(nest.root) && nest.shape.loops[nest.root].children.is_empty()).then(|| nest.accesses())?;
    let mut draft = accesses.iter().all(|it| nest.is_invariant(it.array)).then(|| Draft::of(nest, accesses))?;
    draft.require_distinct_arrays();
    forward_stores(&mut draft.nest).then(|| Some(draft.begin(otherwise, |_| ())?.0))?
}

/// Removes the anti-dependences of one loop whose loads run ahead of its stores, as in a row of a knapsack table or a filter
/// in place. Those loads read a copy.
pub fn read_ahead_of_stores(nest: &Nest, otherwise: Otherwise) -> Option<Function> {
    let accesses =
        (nest.is_simple(nest.root) && nest.shape.loops[nest.root].children.is_empty()).then(|| nest.accesses())?;
    let is_stream = |it: &Access| nest.is_invariant(it.array) && it.index.vars() == [nest.identity(nest.root)];
    let stores = |load: &Access| accesses.iter().filter(|it| it.writes() && it.array == load.array).collect::<Vec<_>>();
    let is_overwritten =
        |load: &&Access| !load.writes() && is_stream(load) && stores(load).iter().any(|it| it.index != load.index);
    let loads: Vec<_> = accesses.iter().filter(is_overwritten).collect();
    let mut draft = (!loads.is_empty()).then(|| Draft::of(nest, accesses.clone()))?;
    for (load, store) in loads.iter().flat_map(|&load| stores(load).into_iter().map(move |store| (load, store))) {
        let is_behind = match is_stream(store) {
            true if store.index.minus(&load.index).as_constant().is_some() && nest.seems_to_precede(store, load) => {
                return None;
            }
            true => draft.nest.never_precedes(store, load),
            false => trails(&mut draft.nest, store, load)?,
        };
        draft.conditions.push(is_behind);
    }
    draft.require_distinct_arrays();
    let mut copies = ValueMap::default();
    let (mut func, ()) = draft.begin(otherwise, |b| {
        loads.iter().for_each(|it| _ = copies.entry(it.array).or_insert_with(|| copy_of(b, it.array)))
    })?;
    loads.iter().for_each(|load| func[load.inst].args[0] = copies[&load.array]);
    Some(func)
}

/// The host condition that a store at a count, which rises by one at most, never gets ahead of a load that rises by one.
fn trails(nest: &mut Nest, store: &Access, load: &Access) -> Option<Value> {
    let [Var::Value(count)] = store.index.vars()[..] else { return None };
    let is_count = nest.recurrences().iter().any(|it| it.variables == [count] && it.family == Some(Family::Count));
    let rise = store.index.unit_stride(Var::Value(count)) == Some(1)
        && load.index.unit_stride(nest.identity(nest.root)) == Some(1);
    (is_count && rise && !nest.follows_within(nest.root, store, load)).then_some(())?;
    let (first, mut b) = (nest.first_of(count), nest.host());
    let (first, [stored, loaded]) =
        (b.convert(Type::I64, first), [store, load].map(|it| it.index.base().build_wide(&mut b)));
    let stored = b.binary(BinaryOp::Add, first, stored);
    let zero = b.i64(0);
    let conditions = [[zero, stored], [stored, loaded]].map(|[x, y]| b.compare(Cond::Le, x, y));
    Some(b.all(conditions))
}
