//! Removes anti-dependences. A load that only ever sees what an array held before the nest, as in a triangular product
//! done in place, reads a copy instead, and so no longer keeps the stores in order. A product whose operand is
//! another part of its result's array does the same, since only what no thread writes can be held in a tile.

use cortado_ir::{Builder, Function, Terminator};

use super::carried::copy_of;
use super::require;
use crate::analysis::{Access, Nest, Var};
use crate::edit::before_end;
use crate::loops::LoopId;
use crate::pass::after;

/// The nest's function with such loads redirected, if it has any in a loop that would repay the copy. It ends in
/// `otherwise` where the values do not suit that.
pub fn read_from_copy(mut nest: Nest, otherwise: Terminator) -> Option<Function> {
    let accesses = nest.accesses();
    let stores = |load: &Access| accesses.iter().filter(|it| it.writes() && it.array == load.array).collect::<Vec<_>>();
    let is_early = |load: &&Access| {
        let is_repeated = nest.shape.loops.around(load.block).filter(|&id| nest.is_long(id)).count() > 1;
        let is_overwritten =
            stores(load).iter().any(|store| store.index != load.index && nest.seems_carried(load, store));
        let is_untouched = is_overwritten && !stores(load).iter().any(|store| nest.seems_to_precede(store, load));
        let is_operand = is_reused(&nest, load) && lies_apart(load, &stores(load));
        !load.writes() && nest.is_invariant(load.array) && is_repeated && (is_untouched || is_operand)
    };
    let (loads, mut guards): (Vec<_>, _) = (accesses.iter().filter(is_early).collect(), Vec::new());
    for (load, store) in loads.iter().flat_map(|load| accesses.iter().map(move |store| (load, store))) {
        if store.writes() && nest.func.ty(store.array) == nest.func.ty(load.array) {
            let any_of = [nest.are_distinct(store, load), nest.never_precedes(store, load)];
            guards.extend(nest.silent_guard_of_any(&any_of));
        }
    }
    let mut arrays: Vec<_> = loads.iter().map(|it| it.array).collect();
    arrays.sort_unstable();
    arrays.dedup();
    let mut func = (!arrays.is_empty()).then(|| nest.func.clone())?;
    let start = require(&mut func, &nest, &guards, otherwise);
    before_end(&mut Builder { loc: nest.loc(), ..Builder::at(&mut func, start) }, |b| {
        for array in arrays {
            let copy = copy_of(b, array);
            loads.iter().filter(|it| it.array == array).for_each(|load| b.func[load.inst].args[0] = copy);
        }
    });
    after("snapshot", &func);
    Some(func)
}

/// Whether a load moves with the innermost loop, and every iteration of some outer one makes the same loads.
fn is_reused(nest: &Nest, load: &Access) -> bool {
    let loops: Vec<_> = nest.shape.loops.around(load.block).filter(|&id| nest.is_long(id)).collect();
    let is_counter = |var: &Var| loops.iter().any(|&id| nest.identity(id) == *var);
    let (vars, moves) = (load.index.vars(), |id: &LoopId| load.index.vars().contains(&nest.identity(*id)));
    loops.len() > 2 && vars.iter().all(is_counter) && moves(&loops[0]) && !loops.iter().all(moves)
}

/// Whether there are stores, each at an offset from the load that only the launch knows.
fn lies_apart(load: &Access, stores: &[&Access]) -> bool {
    !stores.is_empty() && stores.iter().all(|it| it.index.base().minus(&load.index.base()).as_constant().is_none())
}
