//! Keeps in variables what a point would pass to itself through memory. Arrays with different names are different here.
//!
//! Each rewrite says whether it has changed the function, which leaves the nest out of date.

use cortado_ir::{Block, Builder, Cond, Value, Values};

use crate::analysis::{Access, Nest, Sharing, Var};
use crate::edit::{ValueMap, at_start, promote, remove, substitute};
use crate::kernel::tiled::is_uniform;
use crate::loops::{LoopId, inductions};

/// Rewrites `for (k) c[i] += x` as `sum = c[i]; for (k) sum += x; c[i] = sum`. Where the loop might have left the element
/// alone, adds its array to `held`.
pub fn hold_elements(nest: &mut Nest, axes: &[LoopId], held: &mut Vec<Value>) -> bool {
    let (accesses, mut taken) = (nest.accesses(), Vec::new());
    for id in nest.shape.loops.preorder(axes[0]).into_iter().skip(1) {
        if !nest.is_simple(id) || nest.shape.cfg.preds(nest.exit_edge(id).block).len() > 1 {
            continue;
        }
        let inside: Vec<_> = accesses.iter().filter(|it| nest.shape.loops.contains(id, it.block)).collect();
        for &store in inside.iter().filter(|it| it.writes()) {
            let (members, index): (Vec<_>, _) =
                (inside.iter().filter(|it| it.array == store.array).collect(), nest.func[store.inst].args[1]);
            if taken.contains(&store.inst)
                || nest.shape.is_inside(id, index)
                || members.iter().any(|it| it.index != store.index)
            {
                continue;
            }
            if !members.iter().any(|it| it.writes() && is_certain(nest, id, it.block)) {
                if !store.index.vars().into_iter().all(|var| axes.iter().any(|&axis| Var::Counter(axis) == var)) {
                    continue;
                }
                held.push(store.array);
            }
            let insts: Vec<_> = members.iter().map(|it| it.inst).collect();
            hold(nest, id, [store.array, index], &insts);
            taken.extend(insts);
        }
    }
    !taken.is_empty()
}

/// Whether a block runs whenever a loop around it does, given that no uniform loop is empty.
fn is_certain(nest: &Nest, id: LoopId, block: Block) -> bool {
    let mut around = nest.shape.loops.around(block).take_while(|&it| Some(it) != nest.shape.loops[id].parent);
    nest.shape.loops.innermost(block).is_some_and(|own| nest.always_runs(own, block))
        && around.all(|it| is_uniform(nest, it))
}

/// `members` are all the accesses that a loop makes to one element.
pub fn hold(nest: &mut Nest, id: LoopId, [array, index]: [Value; 2], members: &[Value]) {
    let (loc, after) = (nest.func[members[0]].loc, nest.exit_edge(id).block);
    let first = Builder { loc, ..Builder::at(&mut nest.func, nest.shape.preheader(id)) }.load(array, index);
    let at_end = promote(&mut nest.func, &nest.shape.cfg, &nest.shape.loops[id].blocks, members, first);
    let last = at_end[&nest.shape.header(id)];
    at_start(&mut nest.func, after, |b| Builder { loc, ..Builder::at(b.func, b.block) }.store(array, index, last));
}

/// The host condition that every point has elements of its own in the `held` arrays, and so may store what it has loaded.
pub fn may_be_rewritten(nest: &mut Nest, axes: &[LoopId], held: &[Value]) -> Option<Value> {
    let (mut accesses, mut conditions) = (if held.is_empty() { Vec::new() } else { nest.accesses() }, Vec::new());
    accesses.retain(|it| held.contains(&it.array));
    for access in &accesses {
        let length = nest.host().length(access.array);
        conditions.push(nest.prove_within(&access.index, access.block, length)?);
    }
    for &id in axes.iter().filter(|&&id| nest.constant_trip(id) != Some(1)).collect::<Vec<_>>() {
        let guards = nest.independence(&accesses, id, Sharing::None).ok()?;
        conditions.push(nest.all_hold(&guards));
    }
    Some(nest.host().all(conditions))
}

/// Within an iteration, gives a load the value that has just been stored there or loaded from there, and drops a store
/// that is overwritten before anything can read it.
pub fn forward_stores(nest: &mut Nest) -> bool {
    let (accesses, mut values, mut dropped) = (nest.accesses(), ValueMap::default(), Vec::new());
    let shape = &nest.shape;
    for id in shape.loops.preorder(nest.root) {
        // The accesses whose elements are known, and the stores that nothing has read since.
        let (mut known, mut unread) = (Vec::<&Access>::new(), Vec::<&Access>::new());
        let inside = accesses.iter().filter(|it| shape.loops.contains(id, it.block));
        for access in inside.filter(|it| !dropped.contains(&it.inst)).collect::<Vec<_>>() {
            let (is_own, is_same) = (nest.always_runs(id, access.block), |it: &&Access| {
                it.array == access.array && it.index == access.index
            });
            let is_wide = nest.func.elem(access.array).bytes() >= 4;
            let earlier =
                known.iter().copied().find(is_same).filter(|_| shape.loops.innermost(access.block) == Some(id));
            match (access.writes(), earlier) {
                (false, Some(earlier)) => {
                    values.insert(access.inst, earlier.stored.unwrap_or(earlier.inst));
                    dropped.push(access.inst);
                    continue;
                }
                (false, None) => unread.retain(|it| it.array != access.array),
                (true, _) => {
                    known.retain(|it| it.array != access.array);
                    dropped.extend(unread.extract_if(.., |it| is_own && is_same(&&**it)).map(|it| it.inst));
                    unread.extend(is_own.then_some(access));
                }
            }
            known.extend((is_own && (is_wide || !access.writes())).then_some(access));
        }
    }
    let blocks = nest.blocks().to_vec();
    remove(&mut nest.func, &blocks, dropped.iter().copied());
    substitute(&mut nest.func, &blocks, &values);
    !dropped.is_empty()
}

/// Rewrites `for (k) p[k] = f(p[k - 1])` to carry the element in a variable: predictive commoning. Gives the
/// loads that it has put before the loops, of elements that their first iterations would have loaded.
pub fn carry_stores(nest: &mut Nest, loops: &[LoopId], conditions: &mut Vec<Value>) -> Vec<Value> {
    const MAX_DISTANCE: i32 = 4;
    let (accesses, mut values, mut firsts) = (nest.accesses(), ValueMap::default(), Vec::new());
    for &id in loops {
        let inside: Vec<_> = accesses.iter().filter(|it| nest.shape.loops.contains(id, it.block)).collect();
        for store in inside.iter().filter(|it| it.writes() && nest.always_runs(id, it.block)).collect::<Vec<_>>() {
            let (step, mut same_array) =
                (store.index.coefficient(Var::Counter(id)), inside.iter().filter(|it| it.array == store.array));
            let is_affine = !nest.shape.is_inside(id, store.array)
                && store.index.vars().into_iter().all(|var| matches!(var, Var::Counter(_)));
            if !is_affine || step.as_constant() == Some(0) || same_array.any(|it| it.writes() && it.inst != store.inst)
            {
                continue;
            }
            let mut next = None;
            for distance in 1..=MAX_DISTANCE {
                let index = store.index.minus(&step.scaled(distance));
                let loads: Vec<_> = inside.iter().filter(|it| it.array == store.array && it.index == index).collect();
                let Some(load) = loads.iter().find(|it| nest.always_runs(id, it.block)) else { break };
                let Some(index) = at_first_iteration(nest, id, nest.func[load.inst].args[1]) else { break };
                let (elem, stored) = (nest.func.elem(store.array), nest.func[store.inst].args[2]);
                let first = Builder::at(&mut nest.func, nest.shape.preheader(id)).load(store.array, index);
                let carried =
                    nest.shape.carry(&mut nest.func, id, first, |b, _| next.unwrap_or_else(|| b.narrow(elem, stored)));
                values.extend(loads.iter().map(|it| (it.inst, carried)));
                let name = nest.func.names.get(&store.array).cloned();
                nest.func.names.extend(name.map(|it| (carried, it)));
                next = Some(carried);
                firsts.push(first);
                let mut b = nest.host();
                let step = step.build(&mut b);
                conditions.push(b.compare_with(Cond::Ne, step, 0));
            }
        }
    }
    let blocks = nest.blocks().to_vec();
    substitute(&mut nest.func, &blocks, &values);
    firsts
}

/// Builds, before a loop, what some arithmetic on its counter gives in its first iteration.
fn at_first_iteration(nest: &mut Nest, id: LoopId, value: Value) -> Option<Value> {
    let inst = nest.func[value].clone();
    if !nest.shape.is_inside(id, value) {
        return Some(value);
    }
    if !inst.op.is_arithmetic() {
        return inductions(&nest.func, &nest.shape, id).into_iter().find(|it| it.param == value).map(|it| it.start);
    }
    let args: Values = inst.args.iter().map(|&arg| at_first_iteration(nest, id, arg)).collect::<Option<_>>()?;
    Some(Builder::at(&mut nest.func, nest.shape.preheader(id)).op(inst.op, inst.ty, &args))
}
