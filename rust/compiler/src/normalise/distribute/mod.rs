//! Loop distribution: splits a nest into several, each with just the loops that its own statements need.
//!
//! A **statement** is a store, the result of an inner loop, or what the root carries. Its slice is everything that it
//! needs. Arithmetic and loads are repeated in each slice that needs them, but the result of an inner loop is not: it goes
//! through an array with an element for each iteration of the loops around it, which is scalar expansion.
//!
//! ```text
//! for (i) {                                   for (i) { t = 0; for (j) t += a[i][j] * x[j]; ts[i] = t; }
//!     t = 0; for (j) t += a[i][j] * x[j];
//!     for (j) y[j] += a[i][j] * t;            for (i) for (j) y[j] += a[i][j] * ts[i];
//! }
//! ```
//!
//! No loop of the first form is parallel. In the second `i` is, and then `j`. Guards confirm at launch that no access of
//! a later part would have come before one of an earlier part. The first exception stays the same, since the first part
//! that has a check has them all.

mod parts;
mod slice;

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use cortado_ir::{Block, Builder, Edge, Function, Op, Terminator, Type, Value};
use parts::{Graph, Part};
use rustc_hash::FxHashMap;
use slice::Slicer;

use super::require;
use super::scratch::Rows;
use crate::analysis::{Access, Guard, Nest, Sharing};
use crate::edit::{Copier, Use, Uses, ValueMap, always_take, map_uses, split_edge};
use crate::loops::LoopId;
use crate::pass::after;
use crate::simplify::simplify;

/// Each part starts as a copy of the whole nest, so a limit keeps compile time linear.
const MAX_PARTS: usize = 16;

/// The nest's function with the parts in its place, and how many they are. It ends in `otherwise` where the values do not
/// suit that. None unless there are several parts.
pub fn distribute(mut nest: Nest, otherwise: Terminator) -> Option<(Function, usize)> {
    let is_on_its_own = |(block, inst): (Block, Value)| {
        nest.func[inst].op != Op::Store || nest.shape.loops.around(block).all(|id| nest.is_simple(id))
    };
    if !nest.is_simple(nest.root) || !nest.instructions().all(is_on_its_own) {
        return None;
    }
    reload_stored_results(&mut nest);
    let (accesses, (proved, proof)) = (nest.accesses(), nest.provable_checks());
    let mut checks = nest.checks();
    checks.retain(|it| !proved.contains(&it.1));
    let statements = statements(&mut nest, &accesses, &checks)?;
    let parts = Graph::new(&nest, &accesses, statements).into_parts(&mut nest, &accesses);

    let has_check = |part: &Part, check: &(Block, Value)| part.slice.values.contains(&check.1);
    let first_checking = parts.iter().find(|part| checks.iter().any(|it| has_check(part, it)));
    let all_end = nest.shape.loops.all().all(|it| nest.counted.contains_key(&it.id) || nest.rare.contains(it.header));
    let throws_alike = checks.iter().all(|it| all_end && first_checking.is_some_and(|part| has_check(part, it)));
    if !throws_alike || !(2..=MAX_PARTS).contains(&parts.len()) {
        return None;
    }
    let mut guards = Vec::from_iter(nest.silent_guard(proof));
    for (at, part) in parts.iter().enumerate() {
        guards.extend(own_guards(&mut nest, &accesses, part)?);
        parts[at + 1..].iter().for_each(|later| guards.extend(order_guards(&mut nest, &accesses, [part, later])));
    }
    let expanded = expand_results(&mut nest, &parts, &mut guards)?;
    if guards.iter().any(|it| it.any_of.iter().all(|&it| nest.func.bits(it) == Some(0))) {
        return None;
    }
    let mut func = nest.func.clone();
    let start = require(&mut func, &nest, &guards, otherwise);
    build(&mut Builder::at(&mut func, start), &nest, &parts, &expanded);
    simplify(&mut func);
    after("distribute", &func);
    Some((func, parts.len()))
}

/// Where a value that took a loop to compute is stored and then used again, loads it back. It then needs no array of its
/// own if the two uses end up apart, and value numbering drops the load if they do not.
fn reload_stored_results(nest: &mut Nest) {
    fn took_a_loop(nest: &Nest, value: Value, at: Block, depth: u32) -> bool {
        let Some(id) = nest.shape.loops.innermost(nest.shape.homes[value]) else { return false };
        let is_operand = |&arg: &Value| depth > 0 && took_a_loop(nest, arg, at, depth - 1);
        !nest.shape.loops.contains(id, at) || nest.func[value].args.iter().any(is_operand)
    }
    for Access { inst, block, array, stored, .. } in nest.accesses() {
        let is_whole = |&it: &Value| nest.func.ty(it).storage() == nest.func.ty(array).elem();
        let Some(value) = stored.filter(|it| is_whole(it) && took_a_loop(nest, *it, block, 4)) else { continue };
        let at = nest.func[block].insts.iter().position(|&it| it == inst).expect("the store is in its block");
        let (index, loc, rest) =
            (nest.func[inst].args[1], nest.func[inst].loc, nest.func[block].insts.split_off(at + 1));
        let load = Builder { loc, ..Builder::at(&mut nest.func, block) }.load(array, index);
        let before = std::mem::replace(&mut nest.func[block].insts, rest);
        let cfg = &nest.shape.cfg;
        for &user in nest.shape.loops[nest.root].blocks.iter().filter(|&&it| cfg.dominates(block, it)) {
            map_uses(&mut nest.func, user, |it| if it == value { load } else { it });
        }
        nest.func[block].insts.splice(0..0, before);
        nest.shape.homes[load] = block;
    }
}

/// In the order in which they were written. None unless there are a few.
fn statements(nest: &mut Nest, accesses: &[Access], checks: &[(Block, Value)]) -> Option<Vec<Part>> {
    let uses = Uses::new(&nest.func, &nest.shape.cfg);
    let results = |nest: &Nest, id: LoopId| {
        let is_after = |&(block, usage): &(Block, Use)| {
            !nest.shape.loops.contains(id, block) || matches!(usage, Use::Param(it) if !nest.shape.is_inside(id, it))
        };
        Vec::from_iter(nest.carried_variables(id).into_iter().filter(|&it| uses.of(it).iter().any(is_after)))
    };
    let is_cut = |id: &LoopId| {
        let (own, header) = (results(nest, *id), nest.shape.header(*id));
        let mut outer = nest.shape.loops.around(nest.shape.preheader(*id)).flat_map(|it| nest.carried_variables(it));
        nest.is_long(*id)
            && Rows::exist(nest, *id)
            && !own.is_empty()
            && own.iter().all(|&it| nest.func.ty(it).is_number())
            && {
                let whole = Slicer { nest, cuts: &[], checks }.slice(&own, header);
                !outer.any(|it| whole.values.contains(&it))
            }
    };
    let cuts: Vec<_> = nest.shape.loops.all().skip(1).map(|it| it.id).filter(is_cut).collect();
    let (slicer, mut found) = (Slicer { nest, cuts: &cuts, checks }, Vec::new());
    found.extend(
        accesses.iter().filter(|it| it.writes()).map(|it| (it.block, slicer.slice(&[it.inst], it.block), None)),
    );
    for id in cuts.iter().copied().chain([nest.root]).filter(|&id| !results(nest, id).is_empty()) {
        let slice = slicer.slice(&results(nest, id), nest.shape.header(id));
        found.push((nest.shape.preheader(id), slice, Some(id)));
    }
    found.sort_by_cached_key(|it| {
        (it.2 == Some(nest.root), nest.shape.rank(it.2.map_or(it.0, |id| nest.shape.latch(id))))
    });
    let part = |(block, slice, id): (_, _, Option<LoopId>)| {
        let mut part = Part::new(nest, accesses, slice, block);
        part.returns = id == Some(nest.root);
        part.results = id.filter(|_| !part.returns).map_or_else(Vec::new, |id| results(nest, id));
        part
    };
    (2..=Graph::MAX_STATEMENTS).contains(&found.len()).then(|| found.into_iter().map(part).collect())
}

/// What must hold for a part to be parallel, since it cannot decline once another has run. None if it never is.
fn own_guards(nest: &mut Nest, accesses: &[Access], part: &Part) -> Option<Vec<Guard>> {
    let own = part.accesses(accesses);
    if own.iter().any(|it| it.private.iter().any(|&array| nest.func.int(nest.func[array].args[0]).is_none())) {
        return None;
    }
    if !part.axes.is_empty() {
        return Some(part.guards.clone());
    }
    let mut guards = nest.independence(&own, nest.root, Sharing::Commuting).ok()?;
    guards.extend(nest.ends_as_counted(nest.root)?);
    Some(guards)
}

/// What must hold for one part to run whole before another.
fn order_guards(nest: &mut Nest, accesses: &[Access], parts: [&Part; 2]) -> Vec<Guard> {
    let ([earlier, later], mut guards) = (parts.map(|it| it.accesses(accesses)), Vec::new());
    for (a, b) in earlier.iter().flat_map(|a| later.iter().map(move |b| (a, b))) {
        if (a.writes() || b.writes()) && nest.func.ty(a.array) == nest.func.ty(b.array) {
            let any_of = [nest.are_distinct(a, b), nest.never_precedes(b, a)];
            guards.extend(nest.silent_guard_of_any(&any_of));
        }
    }
    guards
}

/// For each result that passes from one part to another: its index, and the length of its array.
fn expand_results(nest: &mut Nest, parts: &[Part], guards: &mut Vec<Guard>) -> Option<Vec<(Value, [Value; 2])>> {
    let is_passed =
        |result: &&Value| parts.iter().any(|it| it.slice.taken.contains(result) && !it.results.contains(result));
    let (mut known, mut expanded) = (FxHashMap::default(), Vec::new());
    for &result in parts.iter().flat_map(|it| &it.results).filter(is_passed) {
        let around = nest.shape.loops.around(nest.shape.homes[result]).nth(1)?;
        if let Entry::Vacant(entry) = known.entry(around) {
            let (rows, one) = (Rows::of(nest, around, guards)?, nest.host().i64(1));
            entry.insert([rows.number, rows.length(nest, one, guards)]);
        }
        expanded.push((result, known[&around]));
    }
    Some(expanded)
}

/// Builds the parts one after another, in place of the jump to the root with which the builder's block ends.
fn build(b: &mut Builder, nest: &Nest, parts: &[Part], expanded: &[(Value, [Value; 2])]) {
    let (from, header, leave) = (&nest.func, nest.shape.header(nest.root), nest.counted[&nest.root].leave());
    let (first, onward) = (b.func[b.block].end.edges()[0].args.clone(), ways_out(nest));
    let allocate = |&(result, [_, length]): &(Value, [Value; 2])| {
        let ty = Type::Array(from.ty(result).storage().expect("a number"));
        Builder { loc: nest.loc(), ..Builder::at(b.func, b.block) }.op(Op::NewArray, ty, &[length])
    };
    let (arrays, mut last): (Vec<_>, _) = (expanded.iter().map(allocate).collect(), ValueMap::default());
    for (at, part) in parts.iter().enumerate() {
        let dropped = nest
            .instructions()
            .map(|it| it.1)
            .filter(|it| from[*it].op.has_effect() && !part.slice.values.contains(it));
        let mut copier = Copier { provided: dropped.map(|it| (it, it)).collect(), ..Copier::default() };
        let next = b.func.add_block();
        let start = copier.copy(b.func, from, nest.blocks());
        b.jump(start, &first);
        b.func[start].end.edges_mut()[leave] = Edge::new(next, &[]);
        for (&(result, [index, _]), &array) in expanded.iter().zip(&arrays) {
            let id = nest.shape.loops.innermost(nest.shape.homes[result]).expect("a loop has the result");
            let ([own, before], index) = (
                [nest.shape.header(id), nest.shape.preheader(id)].map(|it| copier.blocks[&it]),
                copier.value(b.func, from, index),
            );
            if part.results.contains(&result) {
                let after = split_edge(b.func, own, nest.counted[&id].leave());
                Builder::at(b.func, after).store(array, index, copier.values[&result]);
            } else if part.slice.taken.contains(&result) {
                // The loop may still run for the sake of its other statements, so the value goes round it.
                let loaded = Builder::at(b.func, before).load(array, index);
                let outside: Vec<_> = nest
                    .blocks()
                    .iter()
                    .filter(|&&it| !nest.shape.loops.contains(id, it))
                    .map(|it| copier.blocks[it])
                    .collect();
                let replace = |it: Value| if it == copier.values[&result] { loaded } else { it };
                outside.into_iter().for_each(|block| map_uses(b.func, block, replace));
                b.func[own].end.edges_mut()[nest.counted[&id].leave()]
                    .args
                    .iter_mut()
                    .for_each(|arg| *arg = replace(*arg));
            }
        }
        for (block, &side) in onward.iter().filter(|it| !part.slice.branches.contains(it.0)) {
            always_take(b.func, copier.blocks[block], side);
        }
        if part.returns || (at + 1 == parts.len() && last.is_empty()) {
            last = from[header].values().map(|value| (value, copier.values[&value])).collect();
        }
        b.block = next;
    }
    b.finish(Terminator::Jump(nest.exit_edge(nest.root).clone()));
    let after = nest
        .shape
        .cfg
        .order
        .iter()
        .copied()
        .filter(|&it| nest.shape.cfg.dominates(header, it) && !nest.shape.loops.contains(nest.root, it));
    after.chain([b.block]).for_each(|block| map_uses(b.func, block, |it| *last.get(&it).unwrap_or(&it)));
}

/// For each branch of the nest, the side on which the root's end is nearest.
fn ways_out(nest: &Nest) -> FxHashMap<Block, usize> {
    let (mut sides, mut work) = (FxHashMap::default(), VecDeque::from([nest.exit_edge(nest.root).block]));
    while let Some(block) = work.pop_front() {
        for &pred in nest.shape.cfg.preds(block).iter().filter(|&&it| nest.shape.loops.contains(nest.root, it)) {
            sides.entry(pred).or_insert_with(|| {
                work.push_back(pred);
                nest.func[pred].end.edges().iter().position(|edge| edge.block == block).expect("it is a predecessor")
            });
        }
    }
    sides
}
