//! Moves what a loop does not change to just before it.

use cortado_ir::{Function, Op, Origins, Value};

use super::{LoopId, Shape};
use crate::edit::instructions;

pub fn hoist_invariants(func: &mut Function, shape: &mut Shape) {
    let origins = Origins::new(func, &shape.cfg);
    let inside_out: Vec<_> = shape.loops.all().rev().map(|it| (it.id, it.blocks.clone())).collect();
    for (id, blocks) in inside_out {
        let preheader = shape.preheader(id);
        let stored: Vec<_> = instructions(func, &blocks)
            .filter(|&(_, inst)| func[inst].op.is_store())
            .map(|(_, inst)| func[inst].args[0])
            .collect();
        // Other threads, kernels and libraries write arrays with no store to show for it here.
        let others_write = instructions(func, &blocks)
            .any(|(_, inst)| func[inst].op.publishes() || func[inst].op.is_for_the_runtime());
        for &block in &blocks {
            // The header runs at least once, so up to its first check that stays, checks and loads may move too.
            let mut runs_first = block == shape.header(id);
            for inst in std::mem::take(&mut func[block].insts) {
                let movable = match func[inst].op {
                    Op::Check(_) => runs_first,
                    Op::Load => {
                        runs_first
                            && !others_write
                            && !stored.iter().any(|&it| may_alias(func, &origins, it, func[inst].args[0]))
                    }
                    // A nest that was given one view of a block, and made others, could not tell that they overlap.
                    op => op.is_pure() && op != Op::View,
                };
                let target = if movable && is_invariant(func, shape, id, inst) { preheader } else { block };
                let may_throw = matches!(func[inst].op, Op::Check(_)) || func[inst].op.is_for_the_runtime();
                runs_first &= target == preheader || !may_throw;
                shape.homes[inst] = target;
                func[target].insts.push(inst);
            }
        }
    }
}

fn is_invariant(func: &Function, shape: &Shape, id: LoopId, inst: Value) -> bool {
    func[inst].args.iter().all(|&arg| !shape.is_inside(id, arg))
}

fn may_alias(func: &Function, origins: &Origins, a: Value, b: Value) -> bool {
    let same = |x: Value, y: Value| x == y || (func[x].op == Op::Param && func[y].op == Op::Param);
    let is_view = |array: Value| origins.of(array).iter().any(|&it| func.ty(it) != func.ty(array));
    (func.ty(a) == func.ty(b) || is_view(a) || is_view(b))
        && origins.of(a).iter().any(|&x| origins.of(b).iter().any(|&y| same(x, y)))
}
