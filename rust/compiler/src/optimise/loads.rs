//! Loads what a loop reads in every iteration once, before it.

use cortado_ir::{Builder, Function, Op, Terminator, Value};

use crate::edit::{Copier, ValueMap, before_end, instructions, is_pure, substitute, when};
use crate::loops::{LoopId, Shape, hoist_all};

/// More would crowd out the loop's own registers.
const MAX_HOISTED: usize = 48;

pub fn hoist_loads(func: &mut Function) -> bool {
    let shape = Shape::new(func);
    let mut replaced = ValueMap::default();
    for id in shape.loops.all().filter(|it| it.children.is_empty()).map(|it| it.id) {
        let loads = invariant_loads(func, &shape, id);
        let (preheader, header) = (shape.preheader(id), shape.header(id));
        let Terminator::Branch(condition, [stay, leave]) = func[header].end.clone() else { continue };
        if loads.is_empty() || shape.loops.contains(id, stay.block) == shape.loops.contains(id, leave.block) {
            continue;
        }
        // A loop that never runs may have no such element, so its first test comes first.
        let original = func.clone();
        let mut copier = Copier::default();
        copier.values.extend(shape.carried(func, id).into_iter().map(|[param, first, _]| (param, first)));
        let mut b = Builder::at(func, preheader);
        copier.copy_instructions(&mut b, &original, header);
        let holds = copier.value(b.func, &original, condition);
        let runs = if shape.loops.contains(id, stay.block) { holds } else { b.not(holds) };
        let unused: Vec<_> = loads.iter().map(|&load| b.func.constant(original.ty(load), 0)).collect();
        let load = |b: &mut Builder| {
            let copy = |&it: &Value| {
                let mut b = Builder { loc: original[it].loc, ..Builder::at(b.func, b.block) };
                b.op(Op::LoadConstant, original.ty(it), &original[it].args)
            };
            loads.iter().map(copy).collect()
        };
        let loaded = before_end(&mut b, |b| when(b, runs, &unused, load));
        replaced.extend(loads.into_iter().zip(loaded));
    }
    substitute(func, &func.blocks.keys().collect::<Vec<_>>(), &replaced);
    if !replaced.is_empty() {
        hoist_all(func);
    }
    !replaced.is_empty()
}

/// Those that the first iteration makes before it can leave by any test but the header's.
fn invariant_loads(func: &Function, shape: &Shape, id: LoopId) -> Vec<Value> {
    let header = shape.header(id);
    if !is_pure(func, header) {
        return Vec::new();
    }
    let mut ends: Vec<_> = shape.exits(func, id).into_iter().map(|it| it.0).filter(|&block| block != header).collect();
    ends.push(shape.latch(id));
    let is_hoistable = |&(block, inst): &(_, Value)| {
        func[inst].op == Op::LoadConstant
            && func[inst].args.iter().all(|&arg| !shape.is_inside(id, arg))
            && ends.iter().all(|&end| shape.cfg.dominates(block, end))
    };
    instructions(func, &shape.loops[id].blocks).filter(is_hoistable).map(|it| it.1).take(MAX_HOISTED).collect()
}
