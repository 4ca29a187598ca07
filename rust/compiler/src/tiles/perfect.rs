//! Brings a nest into one form, whatever order its loops were written in: the parallel loops outermost, each
//! counting from zero, and elements that an inner loop keeps updating held in a variable.

use cortado_ir::{Builder, Cond, Edge, Function, SourceMap, Terminator, Type, Value, Values};

use super::body::is_uniform;
use super::space::{MAX_COUNT, Space, axis_loops};
use crate::analysis::{Access, Nest, Poly, Var};
use crate::edit::{
    ValueMap, always_take, at_start, before_end, block_ending, for_each, promote, remove, split_edge, substitute,
};
use crate::kernel::Level;
use crate::loops::{LoopId, inductions};

/// The nest's function takes the same parameters, and returns false if the values do not suit this form. Its
/// outermost loops stand for the axes, x innermost. All the checks of `nest` must be proved.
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
    let interchanged = Nest::new(interchange(nest, &threads, &accesses), source).ok()?;
    let innermost = axis_loops(&interchanged, threads.len())?[0];
    match keep_in_registers(interchanged, innermost) {
        Ok(promoted) => Space::new(Nest::new(promoted, source).ok()?, threads.len(), true),
        Err(unchanged) => Space::new(*unchanged, threads.len(), false),
    }
}

fn decline_unless(b: &mut Builder, condition: Value) {
    let declined = Values::from_slice(&[b.bool(false)]);
    let declined = block_ending(b.func, Terminator::Return(declined));
    b.continue_if(condition, Edge::new(declined, &[]));
}

fn interchange(nest: &Nest, threads: &[Level], accesses: &[Access]) -> Function {
    let mut func = nest.func.clone();
    remove(&mut func, nest.blocks(), nest.checks().into_iter().map(|(_, check)| check));
    let mut b = Builder::at(&mut func, nest.shape.preheader(nest.root));
    let mut suits = b.bool(true);
    for store in accesses.iter().filter(|it| it.writes()) {
        let may_alias = |it: &&Access| it.array != store.array && nest.func.ty(it.array) == nest.func.ty(store.array);
        for other in accesses.iter().filter(may_alias) {
            let distinct = b.compare(Cond::Ne, store.array, other.array);
            suits = b.and(suits, distinct);
        }
    }
    for level in threads {
        let fits = b.compare_with(Cond::Le, level.count, MAX_COUNT);
        suits = b.and(suits, fits);
    }
    decline_unless(&mut b, suits);
    wrap(&mut b, nest, threads, &mut Vec::new());
    let launched = b.bool(true);
    b.finish(Terminator::Return(Values::from_slice(&[launched])));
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

    let mut runs = nest.host().bool(true);
    for (id, members) in &found {
        let count = nest.trip(*id).expect("a uniform loop is counted").count;
        let mut b = nest.host();
        let is_entered = b.compare_with(Cond::Ne, count, 0);
        runs = b.and(runs, is_entered);
        hold(&mut nest, *id, members);
    }
    before_end(&mut nest.host(), |b| decline_unless(b, runs));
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
