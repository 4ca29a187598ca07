//! Rewrites `if (a[i] > a[best]) best = i` to carry `a[best]` as well, which makes it an ordinary argmax. Where both sides
//! go through one function first, as through `Math.abs` in the search for a pivot or through `Float.compare`, its result is
//! what is carried.

use cortado_ir::{Builder, Cond, Function, Op, Type, Value, Values};

use crate::analysis::{Access, Nest, Poly, Var};
use crate::edit::{ValueMap, before_end, load_if_present, substitute};
use crate::loops::LoopId;

/// How many operations deep a key is followed.
const MAX_DEPTH: u32 = 8;

pub fn carry_key(nest: &Nest, id: LoopId) -> Option<Function> {
    let mut accesses = nest.accesses();
    accesses.retain(|it| nest.shape.loops.contains(id, it.block));
    let is_steady = |load: &&Access| {
        let may_change = |it: &Access| it.writes() && nest.func.ty(it.array) == nest.func.ty(load.array);
        !nest.shape.is_inside(id, load.array) && nest.always_runs(id, load.block) && !accesses.iter().any(may_change)
    };
    let loads: Vec<_> = accesses.iter().filter(is_steady).collect();
    nest.shape.carried(&nest.func, id).into_iter().find_map(|[best, first, next]| {
        let choice = Some(&nest.func[next]).filter(|it| it.op == Op::Select)?;
        let candidate = *choice.args[1..].iter().find(|&&it| it != best && choice.args[1..].contains(&best))?;
        let current = loads.iter().find(|it| it.index.vars().contains(&Var::Value(best)));
        let challenger = |current: &Access| {
            let gap = nest.poly(candidate).minus(&Poly::var(Var::Value(best)));
            let index = current.index.plus(&current.index.coefficient(Var::Value(best)).times(&gap)?);
            loads.iter().find(|it| it.array == current.array && it.index == index)
        };
        let pair = current.map_or(Some(None), |&it| Some(Some([it, *challenger(it)?])))?;
        let sources = pair.map_or([best, candidate], |it| it.map(|load| load.inst));
        let [held, offered] = compared(nest, id, choice.args[0], sources, MAX_DEPTH).unwrap_or(sources);
        let (mut func, preheader) = ((held != best).then(|| nest.func.clone())?, nest.shape.preheader(id));
        let (mut b, mut first_index) = (Builder::at(&mut func, preheader), first);
        if let Some(pair) = pair {
            first_index = with_first(&mut b, nest, id, nest.func[pair[0].inst].args[1], [best, first])?;
            check_first_only(&mut b, nest, id, pair, first_index);
        }
        let unknown = func.constant(func.ty(held), 0);
        let key = nest.shape.carry(&mut func, id, unknown, |b, key| {
            let [yes, no] = [1, 2].map(|at| if choice.args[at] == best { key } else { offered });
            b.select(choice.args[0], yes, no)
        });
        substitute(&mut func, &nest.shape.cfg.order, &ValueMap::from_iter([(held, key)]));
        let mut b = Builder::at(&mut func, preheader);
        let source = pair.map_or(first, |it| before_end(&mut b, |b| load_if_present(b, it[0].array, first_index)).0);
        let first_key = with_first(&mut b, nest, id, held, [sources[0], source])?;
        *b.func[b.block].end.edges_mut()[0].args.last_mut()? = first_key;
        Some(func)
    })
}

/// The sides of a comparison in a condition that are one function of each of two values, and that every iteration computes.
fn compared(nest: &Nest, id: LoopId, condition: Value, sources: [Value; 2], depth: u32) -> Option<[Value; 2]> {
    match (nest.func[condition].op, &nest.func[condition].args[..]) {
        (Op::Compare(Cond::Lt | Cond::Le), &[x, y]) => [[x, y], [y, x]].into_iter().find(|&sides| {
            x != y
                && are_alike(nest, sides, sources, MAX_DEPTH)
                && sides.iter().all(|&it| it == sources[0] || nest.always_runs(id, nest.shape.homes[it]))
        }),
        (op, args) if op.is_arithmetic() && nest.func.ty(condition) == Type::Bool => {
            args.iter().find_map(|&it| compared(nest, id, it, sources, depth.checked_sub(1)?))
        }
        _ => None,
    }
}

fn are_alike(nest: &Nest, values: [Value; 2], sources: [Value; 2], depth: u32) -> bool {
    let [x, y] = values.map(|it| &nest.func[it]);
    let have_alike_operands = || x.args.iter().zip(&y.args).all(|(&x, &y)| are_alike(nest, [x, y], sources, depth - 1));
    values == sources
        || (values[0] == values[1] && nest.is_invariant(values[0]))
        || (depth > 0 && x.op.is_arithmetic() && (x.op, x.ty, x.math) == (y.op, y.ty, y.math) && have_alike_operands())
}

/// Builds what some arithmetic on `best` gives before the loop. None if it needs anything else from inside.
fn with_first(b: &mut Builder, nest: &Nest, id: LoopId, value: Value, [best, first]: [Value; 2]) -> Option<Value> {
    let inst = &nest.func[value];
    if value == best || !nest.shape.is_inside(id, value) {
        return Some(if value == best { first } else { value });
    }
    let operands = inst.op.is_arithmetic().then_some(&inst.args)?.iter();
    let args: Values = operands.map(|&arg| with_first(b, nest, id, arg, [best, first])).collect::<Option<_>>()?;
    Some(Builder { func: b.func, block: b.block, loc: inst.loc, math: inst.math }.op(inst.op, inst.ty, &args))
}

/// Every later value of `best` has already indexed the array, so only its first can be out of bounds.
fn check_first_only(b: &mut Builder, nest: &Nest, id: LoopId, loads: [&Access; 2], first_index: Value) {
    let [current, challenger] = loads.map(|it| nest.func[it.inst].args[1]);
    let limit = |check: Value, index: Value| {
        let condition = &nest.func[nest.func[check].args[0]];
        (condition.op == Op::Compare(Cond::LtUnsigned) && condition.args[0] == index).then(|| condition.args[1])
    };
    let mut checks = nest.checks();
    checks.retain(|it| nest.always_runs(id, it.0));
    for &(_, check) in &checks {
        let is_challenged = |&length: &Value| checks.iter().any(|it| limit(it.1, challenger) == Some(length));
        if let Some(length) = limit(check, current).filter(|it| !nest.shape.is_inside(id, *it) && is_challenged(it)) {
            let holds = b.compare(Cond::LtUnsigned, first_index, length);
            b.func[check].args[..2].copy_from_slice(&[holds, first_index]);
        }
    }
}
