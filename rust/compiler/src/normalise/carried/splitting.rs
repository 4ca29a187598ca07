//! Index-set splitting. In `for (i) for (j) d[i][j] = min(d[i][j], d[i][k] + d[k][j])` every iteration of `i` reads the row
//! that one of them writes. The iterations before that one are independent, and so are those after it, so the loop becomes
//! three: before `k`, at `k` and after it. The same then goes for `j`.

use cortado_ir::{BinaryOp, Block, Cond, Function, Type, Value};

use super::Otherwise;
use crate::analysis::{Access, Nest, Pair, Poly};
use crate::edit::{repeat, when};
use crate::loops::{LoopId, Shape};
use crate::piece::{Iteration, replace_loop};

/// Each split triples the code inside its loop.
const MAX_SPLITS: usize = 2;

/// It holds for all values.
pub fn split_index_sets(nest: &Nest, _: Otherwise) -> Option<Function> {
    let (accesses, mut analysed) = (nest.accesses(), None);
    let mut point_of = |id: LoopId| {
        let counted = nest
            .counted
            .get(&id)
            .filter(|it| it.is_plain(&nest.func) && it.cond == Cond::Lt && it.low.induction.is_some())?;
        let conflicts = (nest.is_simple(id) && nest.is_long(id)).then(|| nest.conflicts(id, &accesses))?;
        let candidates = conflicts.iter().filter(|[store, load]| store.writes() && !load.writes());
        let mut candidates =
            candidates.filter_map(|&[store, load]| meeting_point(nest, id, counted.variable().param, [store, load]));
        let nest = candidates.clone().next().map(|_| analysed.get_or_insert_with(|| nest.clone()))?;
        let point = candidates.find(|&point| conflicts.iter().all(|&pair| meet_only_across(nest, id, pair, point)))?;
        nest.is_parallel_inside(id, &accesses).is_none().then(|| (nest.shape.header(id), point))
    };
    let splits: Vec<_> = nest.shape.loops.all().rev().filter_map(|it| point_of(it.id)).collect();
    let mut func = (1..=MAX_SPLITS).contains(&splits.len()).then(|| nest.func.clone())?;
    splits.into_iter().for_each(|(header, point)| split(&mut func, header, point));
    Some(func)
}

/// The value of a loop's variable at which a store is in the row or the column that a load keeps to, if the code has it.
fn meeting_point(nest: &Nest, id: LoopId, variable: Value, [store, load]: [&Access; 2]) -> Option<Value> {
    let (own, preheader) = (nest.identity(id), nest.shape.preheader(id));
    let moves = |it: &Access| {
        it.cell.as_ref().map_or(std::slice::from_ref(&it.index), |it| &it[..]).iter().any(|it| it.vars().contains(&own))
    };
    let mut work = (moves(store) && !moves(load)).then(|| nest.func[load.inst].args[1..].to_vec())?;
    while let Some(value) = work.pop() {
        let is_available =
            !nest.shape.is_inside(id, value) && nest.shape.cfg.dominates(nest.shape.homes[value], preheader);
        let gap = nest.poly(value).minus(&nest.poly(variable));
        let is_it = |(stored, loaded): (&Poly, &Poly)| {
            stored.coefficient(own).times(&gap).is_some_and(|it| it != Poly::default() && stored.plus(&it) == *loaded)
        };
        let mut subscripts =
            store.cell.iter().flatten().zip(load.cell.iter().flatten()).chain([(&store.index, &load.index)]);
        if is_available && nest.func.ty(value) == Type::I32 && subscripts.any(is_it) {
            return Some(value);
        }
        work.extend(nest.func[value].args.iter().filter(|_| nest.func[value].op.is_arithmetic()));
    }
    None
}

/// Whether two accesses meet in different iterations only if those are not on one side of a point.
fn meet_only_across(nest: &mut Nest, id: LoopId, accesses: [&Access; 2], point: Value) -> bool {
    let variable = nest.counted[&id].variable().param;
    let mut pair = Pair::meeting(nest, id, accesses);
    let [first, second, point] =
        [(variable, 0), (variable, 1), (point, 0)].map(|(value, side)| pair.value(value, side));
    let later = second.above(&first);
    !pair.is_possible(&[later.clone(), point.above(&second)]) && !pair.is_possible(&[later, first.above(&point)])
}

fn split(func: &mut Function, header: Block, point: Value) {
    let shape = Shape::new(func);
    let id = shape.loops.innermost(header).expect("it heads a loop");
    let (body, loc) = (Iteration::new(func, &shape, &[id]).finish(), func[header].loc);
    replace_loop(func, &shape, id, |b, counted, _, firsts| {
        let (start, end, one) = (counted.low.start, counted.high.start, b.i32(1));
        b.loc = loc;
        let run = |b: &mut cortado_ir::Builder, at: Value, variables: &[Value]| {
            let number = b.sub(at, start);
            let number = b.convert(Type::I64, number);
            body.call(b, &[&[number], variables].concat())
        };
        let (first_end, is_before_end) = (b.min(end, point), b.compare(Cond::Lt, point, end));
        let variables = repeat(b, [start, first_end, one], firsts, run);
        when(b, is_before_end, &variables, |b| {
            let (is_reached, next) = (b.compare(Cond::Le, start, point), b.binary_with(BinaryOp::Add, point, 1));
            let (variables, resumed) =
                (when(b, is_reached, &variables, |b| run(b, point, &variables)), b.max(start, next));
            repeat(b, [resumed, end, one], &variables, run)
        })
    });
}
