//! Rewrites `if (a[i] > a[best]) best = i` to carry `a[best]` as well, which makes it an ordinary argmax.

use cortado_ir::{Builder, Cond, Function, Op, Value};

use crate::analysis::{Access, Nest};
use crate::edit::{ValueMap, load_if_present, substitute};

pub fn carry_key(nest: &Nest) -> Option<Function> {
    let (accesses, latch) = (nest.accesses(), nest.shape.latch(nest.root));
    let is_steady = |load: &&Access| {
        let may_change = |it: &Access| it.writes() && nest.func.ty(it.array) == nest.func.ty(load.array);
        nest.is_invariant(load.array) && nest.shape.cfg.dominates(load.block, latch) && !accesses.iter().any(may_change)
    };
    let loads_at =
        |index: Value| accesses.iter().filter(move |it| nest.func[it.inst].args[1] == index).filter(is_steady);
    nest.shape.carried(&nest.func, nest.root).into_iter().find_map(|[best, first, next]| {
        let choice = Some(&nest.func[next]).filter(|it| it.op == Op::Select)?;
        let candidate = *choice.args[1..].iter().find(|&&it| it != best && choice.args[1..].contains(&best))?;
        let current = loads_at(best).next()?;
        let challenger = loads_at(candidate).find(|it| it.array == current.array)?;

        let mut func = nest.func.clone();
        let unknown = func.constant(func.ty(current.inst), 0);
        let key = nest.shape.carry(&mut func, nest.root, unknown, |b, key| {
            let [yes, no] = [1, 2].map(|at| if choice.args[at] == best { key } else { challenger.inst });
            b.select(choice.args[0], yes, no)
        });
        substitute(&mut func, &nest.shape.cfg.order, &ValueMap::from_iter([(current.inst, key)]));
        check_first_only(nest, &mut func, current, [best, first, candidate]);

        let mut entry = std::mem::take(&mut func[nest.shape.preheader(nest.root)].end);
        let mut b = Builder::at(&mut func, nest.shape.preheader(nest.root));
        *entry.edges_mut()[0].args.last_mut()? = load_if_present(&mut b, current.array, first).0;
        b.finish(entry);
        Some(func)
    })
}

/// Every later value of `best` has already indexed the array, so only its first can be out of bounds.
fn check_first_only(nest: &Nest, func: &mut Function, load: &Access, [best, first, candidate]: [Value; 3]) {
    let challenged = |length: Value| {
        let is_bounds = |&(block, check): &(_, Value)| {
            let condition = &nest.func[nest.func[check].args[0]];
            condition.op == Op::Compare(Cond::LtUnsigned)
                && condition.args[..] == [candidate, length]
                && nest.shape.cfg.dominates(block, nest.shape.latch(nest.root))
        };
        nest.is_invariant(length) && nest.checks().iter().any(is_bounds)
    };
    for (block, check) in nest.checks() {
        let condition = &nest.func[nest.func[check].args[0]];
        let is_bounds = condition.op == Op::Compare(Cond::LtUnsigned) && condition.args[0] == best;
        if is_bounds && block == load.block && challenged(condition.args[1]) {
            let mut b = Builder::at(func, nest.shape.preheader(nest.root));
            let holds = b.compare(Cond::LtUnsigned, first, condition.args[1]);
            func[check].args[..2].copy_from_slice(&[holds, first]);
        }
    }
}
