//! Loads a loop's bound once, as in `for (e = start[i]; e < start[i + 1]; e++) row[e] = i`. Only a store to another array
//! of the same type has kept it in the loop, and the launch shows that the two are different.

use cortado_ir::{Cond, Op, Value};

use super::{Rewrite, host};
use crate::analysis::Nest;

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
