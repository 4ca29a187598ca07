//! Turns `if (c) throw ...` into a check, so that it does not count as a way out of a loop.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, SiteId, Terminator, Type, Value, Values};

use crate::edit::{Loops, ValueMap, is_pure, resolve};

const MAX_COPIED: usize = 16;

/// The front end refuses some paths only if they are taken. A fault at such a site is reported as its refusal.
pub fn refusals_into_faults(func: &mut Function) {
    let zero = func.constant(Type::I32, 0);
    for block in func.blocks.values_mut() {
        if let Terminator::Refuse(site) = block.end {
            block.end = Terminator::Throw(site, [zero; 2]);
        }
    }
}

pub fn turn_into_checks(func: &mut Function, cfg: &Cfg) -> bool {
    let loops = Loops::new(cfg);
    let mut changed = false;
    for &block in cfg.order.iter().rev().filter(|&&block| !ends_outer_loop(func, &loops, block)).collect::<Vec<_>>() {
        let end = func[block].end.clone();
        let Some(side) = end.edges().iter().position(|edge| only_throws(func, edge.block)) else { continue };
        let mut b = Builder::at(func, block);
        let (site, details) = copy_throw(&mut b, &end.edges()[side]);
        match &end {
            Terminator::Branch(condition, edges) => {
                let holds = if side == 0 { b.not(*condition) } else { *condition };
                b.check(site, holds, &details);
                b.finish(Terminator::Jump(edges[1 - side].clone()));
            }
            _ => b.finish(Terminator::Throw(site, details)),
        }
        changed = true;
    }
    changed
}

/// An outermost loop that is followed by a throw must keep its test, or it could not be counted.
fn ends_outer_loop(func: &Function, loops: &Loops, block: Block) -> bool {
    let Some(around) = loops.innermost(block).map(|id| &loops[id]).filter(|it| it.parent.is_none()) else {
        return false;
    };
    let is_carried = |value: &Value| func[around.header].params.contains(value);
    let is_counter =
        |value: &Value| is_carried(value) || (func[*value].op.is_pure() && func[*value].args.iter().any(is_carried));
    let is_at_an_end = block == around.header || around.blocks.iter().rev().take(2).any(|&last| last == block);
    is_at_an_end && func[block].end.operands().iter().any(|&condition| func[condition].args.iter().any(is_counter))
}

fn only_throws(func: &Function, block: Block) -> bool {
    let data = &func[block];
    matches!(data.end, Terminator::Throw(..)) && data.insts.len() <= MAX_COPIED && is_pure(func, block)
}

fn copy_throw(b: &mut Builder, edge: &Edge) -> (SiteId, [Value; 2]) {
    let data = b.func[edge.block].clone();
    let mut copies: ValueMap = data.params.into_iter().zip(edge.args.iter().copied()).collect();
    for value in data.insts {
        let inst = b.func[value].clone();
        let args: Values = inst.args.iter().map(|&arg| resolve(&copies, arg)).collect();
        copies.insert(value, b.op(inst.op, inst.ty, &args));
    }
    let Terminator::Throw(site, details) = data.end else { unreachable!("the block throws") };
    (site, details.map(|detail| resolve(&copies, detail)))
}
