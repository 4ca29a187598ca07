//! Brings a nest into one form, whatever order its loops were written in: the parallel loops outermost, each
//! counting from zero, and elements that an inner loop keeps updating held in a variable.

use cortado_ir::{Builder, Cond, Edge, Function, SourceMap, Terminator, Type, Value, Values};

use crate::analysis::{Access, Nest, Poly, Var};
use crate::edit::{ValueMap, always_take, at_start, for_each, promote, remove, split_edge, substitute};
use crate::kernel::Level;
use crate::kernel::tiled::{MAX_COUNT, Space, axis_loops, is_uniform};
use crate::loops::{LoopId, inductions};

/// The space's function is a changed copy of the nest's, whose outermost loops stand for the axes, x innermost. It
/// means the same where all the nest's checks are proved, [`is_interchangeable`] holds, and so does the space's own
/// guard.
pub fn perfect_nest(nest: &Nest, levels: &[Level], source: &mut SourceMap) -> Option<Space> {
    let accesses = nest.accesses();
    let always_enters =
        |pair: &[Level]| nest.shape.always_passes(&nest.func, pair[0].id, &[nest.shape.header(pair[1].id)]);
    let is_regular = levels.iter().all(|level| nest.is_rectangular(level.id)) && levels.windows(2).all(always_enters);
    if !is_regular || !accesses.iter().all(|it| nest.is_invariant(it.array)) {
        return None;
    }
    let mut threads: Vec<_> = levels.iter().filter(|level| level.axis.is_some()).copied().collect();
    threads.sort_by_key(|level| level.axis);
    let interchanged = Nest::new(interchange(nest, &threads), source).ok()?;
    let innermost = axis_loops(&interchanged, threads.len())?[0];
    match keep_in_registers(interchanged, innermost) {
        Ok(promoted) => Space::new(Nest::new(promoted, source).ok()?, threads.len(), true),
        Err(unchanged) => Space::new(*unchanged, threads.len(), false),
    }
}

/// The host condition that arrays with different names are different, and that the levels can be counted in ints.
pub fn is_interchangeable(nest: &mut Nest, levels: &[Level], accesses: &[Access]) -> Value {
    let mut b = nest.host();
    let mut conditions: Vec<_> = levels.iter().map(|level| b.compare_with(Cond::Le, level.count, MAX_COUNT)).collect();
    for (store, other) in
        accesses.iter().filter(|it| it.writes()).flat_map(|it| accesses.iter().map(move |other| (it, other)))
    {
        if other.array != store.array && b.func.ty(other.array) == b.func.ty(store.array) {
            conditions.push(b.compare(Cond::Ne, store.array, other.array));
        }
    }
    b.all(conditions)
}

fn interchange(nest: &Nest, threads: &[Level]) -> Function {
    let mut func = nest.func.clone();
    remove(&mut func, nest.blocks(), nest.checks().into_iter().map(|(_, check)| check));
    let mut b = Builder::at(&mut func, nest.shape.preheader(nest.root));
    wrap(&mut b, nest, threads, &mut Vec::new());
    b.finish(Terminator::Return(Values::new()));
    for block in func.blocks.values_mut().filter(|it| matches!(it.end, Terminator::Return(_))) {
        block.end = Terminator::Return(Values::new());
    }
    func
}

/// Builds a loop for the last of `threads` that has no counter yet, and inside them all, one point of the nest.
fn wrap(b: &mut Builder, nest: &Nest, threads: &[Level], counters: &mut Vec<Value>) {
    let Some(level) = threads.iter().rev().nth(counters.len()) else { return one_point(b, nest, threads, counters) };
    let range = [b.i32(0), b.convert(Type::I32, level.count), b.i32(1)];
    for_each(b, range, |b, counter| {
        counters.push(counter);
        wrap(b, nest, threads, counters);
    });
}

/// Runs the nest with each parallel loop making only the iteration that its counter names.
fn one_point(b: &mut Builder, nest: &Nest, threads: &[Level], counters: &[Value]) {
    let (shape, done) = (&nest.shape, b.func.add_block());
    b.finish(nest.func[shape.preheader(nest.root)].end.clone());
    let root_exit = nest.counted[&nest.root].leave();
    b.func[shape.header(nest.root)].end.edges_mut()[root_exit] = Edge::new(done, &[]);
    let mut values = ValueMap::default();
    for (level, &counter) in threads.iter().rev().zip(counters) {
        let (header, counted) = (shape.header(level.id), nest.counted[&level.id]);
        at_start(b.func, header, |b| {
            values.extend(inductions(&nest.func, shape, level.id).iter().map(|it| (it.param, it.after(b, counter))))
        });
        b.func[shape.latch(level.id)].end = Terminator::Jump(b.func[header].end.edges()[counted.leave()].clone());
        always_take(b.func, header, counted.stay);
    }
    substitute(b.func, nest.blocks(), &values);
    b.block = done;
}

/// Rewrites `for k: c[i] += ...` as `sum = c[i]; for k: sum += ...; c[i] = sum`. Gives the nest back if there is none.
/// The loop must have iterations.
fn keep_in_registers(mut nest: Nest, innermost: LoopId) -> Result<Function, Box<Nest>> {
    let accesses = nest.accesses();
    let axes: Vec<_> = nest.shape.loops.around(nest.shape.header(innermost)).collect();
    let is_fixed =
        |store: &Access| store.index.vars().iter().all(|var| axes.iter().any(|&id| Var::Counter(id) == *var));
    let mut found: Vec<(LoopId, Vec<&Access>)> = Vec::new();
    for &id in nest.shape.loops[innermost].children.iter().filter(|&&id| is_uniform(&nest, id)) {
        let inside = || accesses.iter().filter(|it| nest.shape.loops.contains(id, it.block));
        for store in
            inside().filter(|it| it.writes() && is_fixed(it) && nest.shape.always_passes(&nest.func, id, &[it.block]))
        {
            let same_array: Vec<_> = inside().filter(|it| it.array == store.array).collect();
            let is_new = !found.iter().any(|(other, known)| *other == id && known[0].array == store.array);
            if is_new && same_array.iter().all(|it| it.index == store.index) {
                found.push((id, same_array));
            }
        }
    }
    if found.is_empty() {
        return Err(Box::new(nest));
    }

    found.iter().for_each(|(id, members)| hold(&mut nest, *id, members));
    Ok(nest.func)
}

fn hold(nest: &mut Nest, id: LoopId, members: &[&Access]) {
    let (header, exit) = (nest.shape.header(id), nest.counted[&id].leave());
    let counter = |var: Var| match var {
        Var::Counter(axis) => Poly::invariant(nest.counted[&axis].variable().param),
        Var::Value(_) => unreachable!("the index is fixed by the axes"),
    };
    let (array, index) = (members[0].array, members[0].index.substituted(counter));
    let mut b = Builder::at(&mut nest.func, nest.shape.preheader(id));
    let index = index.build(&mut b);
    let first = b.load(array, index);
    let insts: Vec<_> = members.iter().map(|it| it.inst).collect();
    let at_end = promote(&mut nest.func, &nest.shape.cfg, &nest.shape.loops[id].blocks, &insts, first);
    let after = split_edge(&mut nest.func, header, exit);
    Builder::at(&mut nest.func, after).store(array, index, at_end[&header]);
}
