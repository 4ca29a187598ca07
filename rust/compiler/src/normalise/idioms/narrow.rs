//! Carries a `byte`, `short` or `char` as an int. Java narrows it after every update, which hides what the update is.
//!
//! Simplification has widened the totals that are sure to start in range. What is left needs a test at launch.

use cortado_ir::{BinaryOp, Builder, Cond, Edge, Function, Op, Type, Value};

use super::{Rewrite, host};
use crate::analysis::Nest;
use crate::edit::{Narrowing, Use, Uses, ValueMap, keeps_low_bits, substitute};
use crate::loops::Counted;

fn within(b: &mut Builder, value: Value, [least, most]: [i64; 2]) -> Value {
    let above_least = b.binary_with(BinaryOp::Sub, value, least);
    b.compare_with(Cond::LeUnsigned, above_least, most - least)
}

/// `for (char c = 'a'; c <= 'z'; c++)`, where the counter never leaves its type's range.
pub fn widen_counters(nest: &Nest) -> Option<Rewrite> {
    let (shape, mut func, mut conditions) = (&nest.shape, nest.func.clone(), Vec::new());
    for id in shape.loops.all().map(|it| it.id).filter(|id| !nest.counted.contains_key(id)) {
        for (at, [counter, start, next]) in shape.carried(&nest.func, id).into_iter().enumerate() {
            let narrowing = Narrowing::of(&func, next).filter(|_| func.ty(counter) == Type::I32);
            let Some(Narrowing { operand, range }) = narrowing else { continue };
            let pass = |func: &mut Function, value| func[shape.latch(id)].end.edges_mut()[0].args[at] = value;
            pass(&mut func, operand);
            let is_known_early = |it: &Counted| {
                let steps = [it.low, it.high].into_iter().filter_map(|side| Some(side.induction?.step));
                steps.chain([it.low.start, it.high.start]).all(|value| nest.is_invariant(value))
            };
            let counted = Counted::at(&func, shape, id, shape.header(id));
            let Some(counted) = counted.filter(|it| it.variable().param == counter && is_known_early(it)) else {
                pass(&mut func, next);
                continue;
            };
            let mut b = host(nest, &mut func);
            let trip = counted.trip(&mut b);
            let [first, step] = [start, counted.variable().step].map(|value| b.convert(Type::I64, value));
            let distance = b.mul(trip.count, step);
            let last = b.add(first, distance);
            conditions.extend([trip.known, trip.ends, within(&mut b, first, range), within(&mut b, last, range)]);
            break;
        }
    }
    Some(Rewrite { func, conditions })
}

/// `checksum ^= bytes[i]`. The low bits of a total depend on no higher ones, so narrowing once at the end is enough.
pub fn widen_totals(nest: &Nest) -> Option<Rewrite> {
    let (shape, uses) = (&nest.shape, Uses::new(&nest.func, &nest.shape.cfg));
    let [(exit, side)] = shape.exits(&nest.func, nest.root)[..] else { return None };
    let (mut func, mut conditions) = (nest.func.clone(), Vec::new());
    let (after, mut inside, mut outside) = (func.add_block(), ValueMap::default(), ValueMap::default());
    for [total, start, next] in shape.carried(&nest.func, nest.root) {
        let Some(narrowing) = only_narrowing(nest, &uses, total, next) else { continue };
        let Narrowing { operand, range } = Narrowing::of(&nest.func, narrowing)?;
        conditions.push(within(&mut host(nest, &mut func), start, range));
        inside.insert(narrowing, operand);
        let inst = &nest.func[narrowing];
        outside
            .insert(total, Builder::at(&mut func, after).op(inst.op, inst.ty, &[&[total], &inst.args[1..]].concat()));
    }
    let leaving = std::mem::replace(&mut func[exit].end.edges_mut()[side], Edge::new(after, &[]));
    let args: Vec<_> = leaving.args.iter().map(|arg| *outside.get(arg).unwrap_or(arg)).collect();
    Builder::at(&mut func, after).jump(leaving.block, &args);
    let others: Vec<_> = shape.cfg.order.iter().copied().filter(|&it| !shape.loops.contains(nest.root, it)).collect();
    substitute(&mut func, nest.blocks(), &inside);
    substitute(&mut func, &others, &outside);
    (exit == shape.header(nest.root)).then_some(Rewrite { func, conditions })
}

/// The narrowing in `total = narrow(total + x)`, perhaps under a condition, if nothing else in the loop sees the total.
fn only_narrowing(nest: &Nest, uses: &Uses, total: Value, next: Value) -> Option<Value> {
    let func = &nest.func;
    let narrowing = match (func[next].op, &func[next].args[..]) {
        (Op::Select, &[_, yes, no]) if yes == total || no == total => {
            if yes == total {
                no
            } else {
                yes
            }
        }
        _ => next,
    };
    let update = Narrowing::of(func, narrowing)?.operand;
    let members = [total, update, narrowing, next];
    let stays_within = |&(_, usage): &(_, Use)| match usage {
        Use::Inst(user) | Use::Param(user) => members.contains(&user),
        Use::End => false,
    };
    let is_afterwards = |&(block, usage): &(_, Use)| match usage {
        Use::Param(user) => nest.is_invariant(user),
        _ => !nest.shape.loops.contains(nest.root, block),
    };
    let is_private = uses.of(total).iter().all(|it| stays_within(it) || is_afterwards(it))
        && members[1..].iter().flat_map(|&member| uses.of(member)).all(stays_within);
    (keeps_low_bits(func[update].op) && func[update].args.contains(&total) && is_private).then_some(narrowing)
}
