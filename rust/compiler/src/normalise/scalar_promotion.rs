//! Scalar promotion: turns an array element that every iteration updates, as in `total[0] += a[i]`, into a carried
//! variable.

use cortado_ir::{Function, Terminator, Value};

use crate::analysis::{Access, Guard, Nest};
use crate::edit::{promote, remove};
use crate::pass::after;
use crate::refusals;

#[derive(Clone)]
pub struct Slot {
    pub array: Value,
    /// A host value.
    pub index: Value,
    accesses: Vec<Value>,
}

/// The elements that are written at a fixed index, and the guards under which nothing else touches them.
pub fn find_slots(nest: &mut Nest) -> (Vec<Slot>, Vec<Guard>) {
    let accesses = nest.accesses();
    let (mut slots, mut guards) = (Vec::<Slot>::new(), Vec::new());
    let is_slot = |it: &&Access| it.writes() && it.index.is_invariant() && nest.is_invariant(it.array);
    for store in accesses.iter().filter(is_slot).collect::<Vec<_>>() {
        if slots.iter().any(|slot| slot.accesses.contains(&store.inst)) {
            continue;
        }
        let same_type = accesses.iter().filter(|it| nest.func.ty(it.array) == nest.func.ty(store.array));
        let (own, others): (Vec<_>, Vec<_>) =
            same_type.partition(|it| it.array == store.array && it.index == store.index);
        let mut needed = Vec::new();
        for (other, &array) in others.into_iter().flat_map(|other| other.shared.iter().map(move |array| (other, array)))
        {
            let any_of = nest.escapes([store, other], [store.array, array], None);
            let refusal = refusals::dependence(
                nest.touch(store, store.array),
                nest.touch(other, array),
                array == store.array,
                false,
            );
            needed.extend(nest.guard(&any_of, refusal));
        }
        if needed.iter().all(|guard| !guard.any_of.is_empty()) {
            guards.extend(needed);
            let index = store.index.build(&mut nest.host());
            slots.push(Slot { array: store.array, index, accesses: own.iter().map(|it| it.inst).collect() });
        }
    }
    (slots, guards)
}

/// The checks that come out the same in every iteration, as those of slots do, and the host condition that all pass.
pub fn invariant_checks(nest: &mut Nest) -> (Vec<Value>, Value) {
    let each = nest.checks().into_iter().map(|(_, check)| (check, nest.func[check].args[0]));
    let (checks, conditions): (Vec<_>, Vec<_>) = each.filter(|it| nest.is_invariant(it.1)).unzip();
    (checks, nest.host().all(conditions))
}

/// The nest less the `proved` checks, with each slot's first value as a further parameter and its last as a further
/// result.
pub fn without_slots(nest: &Nest, slots: &[Slot], proved: &[Value]) -> Function {
    let (mut func, cfg) = (nest.func.clone(), &nest.shape.cfg);
    remove(&mut func, nest.blocks(), proved.iter().copied());
    for slot in slots {
        let ty = func.elem(slot.array).value_type();
        let first = func.add_param(Function::ENTRY, ty);
        let at_end = promote(&mut func, cfg, &cfg.order[1..], &slot.accesses, first);
        let header = nest.shape.header(nest.root);
        if let (Some(name), Some(&param)) = (nest.name(slot.array), func[header].params.last()) {
            let index = func.int(slot.index).map_or_else(|| "...".to_owned(), |index| index.to_string());
            func.names.insert(param, format!("{name}[{index}]").into());
        }
        for block in &cfg.order {
            if let Terminator::Return(values) = &mut func[*block].end {
                values.push(*at_end.get(block).unwrap_or(&first));
            }
        }
    }
    after("promote-scalars", &func);
    func
}
