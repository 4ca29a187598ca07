//! Loads a loop's bound once, as in `for (e = start[i]; e < start[i + 1]; e++) row[e] = i`. Only a store to another array
//! of the same type has kept it in the loop, and the launch shows that the two are different.

use cortado_ir::{Cond, Op, Value};

use super::{Rewrite, host};
use crate::analysis::{Access, Nest};
use crate::edit::{ValueMap, before_end, load_if_present, substitute};

pub fn hoist(nest: &Nest) -> Option<Rewrite> {
    let (accesses, mut func, mut conditions) = (nest.accesses(), nest.func.clone(), Vec::new());
    for id in nest.shape.loops.all().map(|it| it.id).filter(|id| !nest.is_regular(*id)) {
        let header = nest.shape.header(id);
        let mut before_any_check =
            nest.func[header].insts.iter().copied().take_while(|&it| !nest.func[it].op.has_effect());
        let is_steady = |inst: Value| nest.func[inst].args.iter().all(|&arg| !nest.shape.is_inside(id, arg));
        let Some(load) = before_any_check.find(|&it| nest.func[it].op == Op::Load && is_steady(it)) else { continue };
        let array = nest.func[load].args[0];
        let stores = accesses.iter().filter(|it| it.writes() && nest.shape.loops.contains(id, it.block));
        let others: Vec<_> = stores.map(|it| it.array).filter(|&it| nest.func.ty(it) == nest.func.ty(array)).collect();
        if nest.is_invariant(array) && others.iter().all(|&it| it != array && nest.is_invariant(it)) {
            func[header].insts.retain(|&it| it != load);
            func[nest.shape.preheader(id)].insts.push(load);
            conditions.extend(others.into_iter().map(|it| host(nest, &mut func).compare(Cond::Ne, it, array)));
        }
    }
    Some(Rewrite { func, conditions })
}

/// Has the host load an element that the nest takes a bound or a subscript from, as in `pixels[y * shape[1] + x]`. Only a
/// store to another array of its type, or a check before it, has kept it inside.
pub fn hoist_fixed(nest: &Nest) -> Option<Rewrite> {
    let accesses = nest.accesses();
    let is_fixed = |load: &&Access| {
        let is_unwritten = accesses.iter().all(|it| !it.writes() || !it.may_share(load));
        is_unwritten
            && nest.func[load.inst].args.iter().all(|&it| nest.is_invariant(it))
            && nest.func.ty(load.inst).is_int()
    };
    let matters = |load: &&Access| {
        let own = nest.influence(nest.root, [load.inst]);
        let mut tests = nest.shape.loops.all().flat_map(|it| nest.func[it.header].end.operands());
        tests.any(|&it| own.reaches(it))
            || accesses.iter().any(|it| it.writes() && own.reaches(nest.func[it.inst].args[1]))
    };
    let loads: Vec<_> = accesses.iter().filter(is_fixed).filter(matters).collect();
    let (mut func, mut loaded) = ((!loads.is_empty()).then(|| nest.func.clone())?, ValueMap::default());
    let mut b = host(nest, &mut func);
    let mut conditions = vec![b.bool(true)];
    for load in &loads {
        let stored = accesses
            .iter()
            .filter(|it| it.writes())
            .flat_map(|it| &it.shared)
            .filter(|&&it| nest.func.ty(it) == nest.func.ty(load.array));
        conditions.extend(stored.map(|&it| b.compare(Cond::Ne, it, load.array)));
    }
    b.loc = nest.loc();
    before_end(&mut b, |b| {
        loaded.extend(loads.iter().map(|it| (it.inst, load_if_present(b, it.array, nest.func[it.inst].args[1]).0)))
    });
    substitute(&mut func, &nest.shape.cfg.order, &loaded);
    Some(Rewrite { func, conditions })
}
