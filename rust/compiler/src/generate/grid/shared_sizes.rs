//! The size of a shared array that a thread works out with a loop, or from an element of an array. The launch needs it,
//! so the host repeats that part of the thread's code.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, GridOp, Op, Terminator, Type, Value, Values};
use rustc_hash::FxHashSet;

use crate::edit::{ValueMap, block_ending, instructions, substitute};
use crate::simplify::simplify;

/// Makes each such size a new parameter of the thread. Gives, for each, a function of the parameters before it.
pub(super) fn take_out(thread: &mut Function) -> Vec<Function> {
    let cfg = Cfg::new(thread);
    let allocations = instructions(thread, &cfg.order).filter(|it| thread[it.1].op == Op::Grid(GridOp::NewShared));
    let mut sizings = Vec::new();
    for (block, array) in allocations.collect::<Vec<_>>() {
        let size = thread[array].args[0];
        let Some(sizing) =
            needs_more_than_arithmetic(thread, size).then(|| sizing(thread, &cfg, block, array)).flatten()
        else {
            continue;
        };
        sizings.push(sizing);
        let param = thread.add_param(Function::ENTRY, Type::I32);
        let later: Vec<_> = cfg.order.iter().copied().filter(|&it| it != block && cfg.dominates(block, it)).collect();
        substitute(thread, &later, &ValueMap::from_iter([(size, param)]));
        for inst in thread[block].insts.clone().into_iter().skip_while(|&it| it != array) {
            thread[inst].args.iter_mut().filter(|arg| **arg == size).for_each(|arg| *arg = param);
        }
    }
    sizings
}

fn needs_more_than_arithmetic(thread: &Function, size: Value) -> bool {
    let (mut seen, mut work) = (FxHashSet::default(), vec![size]);
    while let Some(value) = work.pop() {
        if thread.bits(value).is_none() && !thread.params().contains(&value) && seen.insert(value) {
            if !thread[value].op.is_pure() {
                return true;
            }
            work.extend(&thread[value].args);
        }
    }
    false
}

/// The thread's code as far as an allocation, without all that differs between threads. It returns the size, or zero
/// where no thread gets that far.
fn sizing(thread: &Function, cfg: &Cfg, home: Block, array: Value) -> Option<Function> {
    let (mut func, before) = (thread.clone(), blocks_before(cfg, home)?);
    let position = func[home].insts.iter().position(|&it| it == array)?;
    func[home].insts.truncate(position);
    func[home].end = Terminator::Return(Values::from_slice(&[func[array].args[0]]));
    let zero = func.constant(Type::I32, 0);
    let unreached = Edge::new(block_ending(&mut func, Terminator::Return(Values::from_slice(&[zero]))), &[]);
    let blocks: Vec<_> = cfg.order.iter().copied().filter(|it| before.contains(it)).collect();
    let varying = varying_values(&func, &blocks);
    for block in blocks {
        let (insts, mut end) = (std::mem::take(&mut func[block].insts), std::mem::take(&mut func[block].end));
        if let Terminator::Branch(condition, edges) = &end
            && varying.contains(condition)
        {
            let onward: Vec<_> = edges.iter().filter(|edge| before.contains(&edge.block)).cloned().collect();
            let [only] = <[Edge; 1]>::try_from(onward).ok()?;
            end = Terminator::Jump(only);
        }
        end.edges_mut().iter_mut().filter(|edge| !before.contains(&edge.block)).for_each(|it| *it = unreached.clone());
        let mut b = Builder::at(&mut func, block);
        for inst in insts {
            match b.func[inst].op {
                Op::Check(_) if !varying.contains(&b.func[inst].args[0]) => {
                    b.continue_if(b.func[inst].args[0], unreached.clone());
                }
                op if op.is_store() && !varying.contains(&b.func[inst].args[0]) => return None,
                op if op.has_effect() && b.func.ty(inst) == Type::Void => {}
                _ => b.func[b.block].insts.push(inst),
            }
        }
        b.finish(end);
    }
    simplify(&mut func);
    let order = Cfg::new(&func).order;
    let returns = order.iter().any(|&block| matches!(func[block].end, Terminator::Return(_)));
    (returns && varying_values(&func, &order).is_empty()).then_some(func)
}

/// The blocks that lead to one, and itself. None if it is in a loop.
fn blocks_before(cfg: &Cfg, home: Block) -> Option<FxHashSet<Block>> {
    let (mut before, mut work) = (FxHashSet::default(), cfg.preds(home).to_vec());
    while let Some(block) = work.pop() {
        if before.insert(block) {
            work.extend(cfg.preds(block));
        }
    }
    before.insert(home).then_some(before)
}

/// What only a thread can compute, and all that follows from it.
fn varying_values(func: &Function, blocks: &[Block]) -> FxHashSet<Value> {
    let mut varying = FxHashSet::default();
    loop {
        let known = varying.len();
        for &block in blocks {
            for &inst in &func[block].insts {
                let op = func[inst].op;
                let suits_the_host = op.is_arithmetic() || matches!(op, Op::Length | Op::Load);
                if !suits_the_host || func[inst].args.iter().any(|arg| varying.contains(arg)) {
                    varying.insert(inst);
                }
            }
            for edge in func[block].end.edges() {
                let passed = edge.args.iter().zip(&func[edge.block].params).filter(|(arg, _)| varying.contains(*arg));
                varying.extend(passed.map(|(_, &param)| param).collect::<Vec<_>>());
            }
        }
        if varying.len() == known {
            return varying;
        }
    }
}
