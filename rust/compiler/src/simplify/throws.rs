//! Turns `if (c) throw ...` into a check, so that it does not count as a way out of a loop.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, Op, SiteId, Terminator, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::edit::{Loops, ValueMap, is_pure, resolve};

/// Up to this much arithmetic for an exception's details is done whether or not it is thrown.
const MAX_SPECULATED: usize = 16;
/// The most instructions and blocks that are copied for one way out of a loop.
const MAX_COPIED: usize = 512;

/// The front end refuses some paths only if they are taken. A fault at such a site is reported as its refusal.
pub fn refusals_into_faults(func: &mut Function) {
    let zero = func.constant(Type::I32, 0);
    for block in func.blocks.values_mut() {
        if let Terminator::Refuse(site) = block.end {
            block.end = Terminator::Throw(site, Values::from_slice(&[zero; 2]));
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
    changed || rejoin_loops(func, cfg, &loops)
}

/// An exception's details may take loads, branches or much arithmetic. That code stays under its condition, on a path
/// that seems to rejoin the loop after a check that fails.
fn rejoin_loops(func: &mut Function, cfg: &Cfg, loops: &Loops) -> bool {
    let mut changed = false;
    let is_inside = |block: &&Block| loops.innermost(**block).is_some() && !ends_outer_loop(func, loops, **block);
    for &block in cfg.order.iter().filter(is_inside).collect::<Vec<_>>() {
        let Terminator::Branch(condition, edges) = func[block].end.clone() else { continue };
        let region = |side: usize| Some((side, throwing_region(func, cfg, loops, edges[side].block)?));
        let Some((side, region)) = region(0).or_else(|| region(1)) else { continue };
        let mut b = Builder::at(func, block);
        let holds = if side == 0 { b.not(condition) } else { condition };
        let blocks: FxHashMap<_, _> = region.iter().map(|&old| (old, b.func.add_block())).collect();
        let mut copies = ValueMap::default();
        for old in region {
            let mut data = b.func[old].clone();
            b.block = blocks[&old];
            copies.extend(data.params.iter().map(|&param| (param, b.func.add_param(b.block, b.func.ty(param)))));
            copy_instructions(&mut b, &data.insts, &mut copies);
            data.end.map_uses(|value| resolve(&copies, value));
            data.end.edges_mut().iter_mut().for_each(|edge| edge.block = blocks[&edge.block]);
            if let Terminator::Throw(site, details) = data.end {
                b.check(site, holds, &details);
                data.end = Terminator::Jump(edges[1 - side].clone());
            }
            b.finish(data.end);
        }
        func[block].end.edges_mut()[side].block = blocks[&edges[side].block];
        changed = true;
    }
    changed
}

/// The blocks from one on, in order, if they are few, write nothing and can only throw.
fn throwing_region(func: &Function, cfg: &Cfg, loops: &Loops, first: Block) -> Option<Vec<Block>> {
    let (mut region, mut work, mut size) = (Vec::new(), vec![first], 0);
    while let Some(block) = work.pop() {
        let data = &func[block];
        if region.contains(&block) {
            continue;
        }
        size += 1 + data.insts.len();
        let reads = |&inst: &Value| func[inst].op.is_pure() || matches!(func[inst].op, Op::Load | Op::Check(_));
        let goes_on = matches!(data.end, Terminator::Jump(_) | Terminator::Branch(..) | Terminator::Throw(..));
        if size > MAX_COPIED || loops.innermost(block).is_some() || !goes_on || !data.insts.iter().all(reads) {
            return None;
        }
        region.push(block);
        work.extend(data.end.edges().iter().map(|edge| edge.block));
    }
    region.sort_by_key(|&block| cfg.position(block));
    Some(region)
}

/// An outermost loop that is followed by a throw must keep its test, or it could not be counted.
fn ends_outer_loop(func: &Function, loops: &Loops, block: Block) -> bool {
    let Some(around) = loops.innermost(block).map(|id| &loops[id]).filter(|it| it.parent.is_none()) else {
        return false;
    };
    let leaves = |edge: &Edge| !loops.contains(around.id, edge.block) && !only_throws(func, edge.block);
    if block != around.header && func[around.header].end.edges().iter().any(leaves) {
        return false;
    }
    let is_carried = |value: &Value| func[around.header].params.contains(value);
    let is_counter =
        |value: &Value| is_carried(value) || (func[*value].op.is_pure() && func[*value].args.iter().any(is_carried));
    let is_at_an_end = block == around.header || around.blocks.iter().rev().take(2).any(|&last| last == block);
    is_at_an_end && func[block].end.operands().iter().any(|&condition| func[condition].args.iter().any(is_counter))
}

fn only_throws(func: &Function, block: Block) -> bool {
    let data = &func[block];
    matches!(data.end, Terminator::Throw(..)) && data.insts.len() <= MAX_SPECULATED && is_pure(func, block)
}

fn copy_throw(b: &mut Builder, edge: &Edge) -> (SiteId, Values) {
    let data = b.func[edge.block].clone();
    let mut copies: ValueMap = data.params.into_iter().zip(edge.args.iter().copied()).collect();
    copy_instructions(&mut Builder::at(b.func, b.block), &data.insts, &mut copies);
    let Terminator::Throw(site, details) = data.end else { unreachable!("the block throws") };
    (site, details.iter().map(|&detail| resolve(&copies, detail)).collect())
}

fn copy_instructions(b: &mut Builder, insts: &[Value], copies: &mut ValueMap) {
    for &value in insts {
        let inst = b.func[value].clone();
        let args: Values = inst.args.iter().map(|&arg| resolve(copies, arg)).collect();
        (b.loc, b.math) = (inst.loc, inst.math);
        copies.insert(value, b.op(inst.op, inst.ty, &args));
    }
}
