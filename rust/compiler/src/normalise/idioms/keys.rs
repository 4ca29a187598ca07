//! Rewrites `if (a[i] > a[best]) best = i` to carry `a[best]` as well, which makes it an ordinary argmax. Where both
//! sides go through a function first, as through `Math.abs` in the search for a pivot, its result is what is carried.

use cortado_ir::{Builder, Cond, Function, Op, UnaryOp, Value, Values};

use crate::analysis::{Access, Nest, Poly, Var};
use crate::edit::{ValueMap, before_end, load_if_present, substitute};
use crate::loops::LoopId;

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
        let current = loads.iter().find(|it| it.index.vars().contains(&Var::Value(best)))?;
        let gap = nest.poly(candidate).minus(&Poly::var(Var::Value(best)));
        let index = current.index.plus(&current.index.coefficient(Var::Value(best)).times(&gap)?);
        let challenger = loads.iter().find(|it| it.array == current.array && it.index == index)?;

        let (mut func, preheader) = (nest.func.clone(), nest.shape.preheader(id));
        let mut b = Builder::at(&mut func, preheader);
        let first_index = with_first(&mut b, nest, id, nest.func[current.inst].args[1], [best, first])?;
        check_first_only(&mut b, nest, id, [current, challenger], first_index);
        let keys: Vec<_> =
            std::iter::successors(Some([current.inst, challenger.inst]), |&it| next_alike(nest, id, it)).collect();
        let [held, offered] = keys[keys.len() - 1];
        let unknown = func.constant(func.ty(held), 0);
        let key = nest.shape.carry(&mut func, id, unknown, |b, key| {
            let [yes, no] = [1, 2].map(|at| if choice.args[at] == best { key } else { offered });
            b.select(choice.args[0], yes, no)
        });
        substitute(&mut func, &nest.shape.cfg.order, &ValueMap::from_iter([(held, key)]));
        let mut b = Builder::at(&mut func, preheader);
        let (element, _) = before_end(&mut b, |b| load_if_present(b, current.array, first_index));
        let steps = keys[1..].iter().map(|it| &nest.func[it[0]]);
        let first_key = steps.fold(element, |value, step| b.op(step.op, step.ty, &[value]));
        *b.func[b.block].end.edges_mut()[0].args.last_mut()? = first_key;
        Some(func)
    })
}

/// The results of one function of one operand, if every iteration applies it to both values and the first has no other use.
fn next_alike(nest: &Nest, id: LoopId, [held, offered]: [Value; 2]) -> Option<[Value; 2]> {
    let users = |value: Value| nest.instructions().filter(move |it| nest.func[it.1].args.contains(&value));
    let [(_, own)] = users(held).collect::<Vec<_>>()[..] else { return None };
    let function =
        Some(&nest.func[own]).filter(|it| matches!(it.op, Op::Unary(UnaryOp::Abs | UnaryOp::Neg) | Op::Convert))?;
    let is_alike = |&(block, it): &(_, Value)| {
        nest.always_runs(id, block) && (nest.func[it].op, nest.func[it].ty) == (function.op, function.ty)
    };
    users(offered).find(is_alike).map(|it| [own, it.1])
}

/// Builds what some arithmetic on `best` gives before the loop. None if it needs anything else from inside.
fn with_first(b: &mut Builder, nest: &Nest, id: LoopId, value: Value, [best, first]: [Value; 2]) -> Option<Value> {
    let inst = &nest.func[value];
    if value == best || !nest.shape.is_inside(id, value) {
        return Some(if value == best { first } else { value });
    }
    let operands = inst.op.is_arithmetic().then_some(&inst.args)?.iter();
    let args: Values = operands.map(|&arg| with_first(b, nest, id, arg, [best, first])).collect::<Option<_>>()?;
    Some(b.op(inst.op, inst.ty, &args))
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
