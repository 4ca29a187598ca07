//! Splits a loop in two at the iteration that sets a flag for good, as in `found = found || a[i] == key`.
//!
//! The flag is a constant in each half, so neither carries it, and the first half becomes a search.

use cortado_ir::BinaryOp::{And, Or};
use cortado_ir::{Block, Builder, Cond, Edge, Function, Op, Terminator, Value, eval};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Nest;
use crate::edit::{Copier, Use, Uses, ValueMap, block_ending, substitute};

/// The nest's function as two loops, if the root carries such a flag. It ends in `otherwise` if the flag starts
/// at neither of its two values, which a `boolean` cannot.
pub fn split_at_flag(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let uses = Uses::new(&nest.func, &nest.shape.cfg);
    let is_test = |usage: &(Block, Use)| matches!(usage.1, Use::Inst(it) if matches!(nest.func[it].op, Op::Compare(_)));
    let (carried, states) = nest.shape.carried(&nest.func, nest.root).into_iter().find_map(|[flag, first, next]| {
        let (mut constants, copies) = sources(nest, flag).filter(|_| nest.func.ty(flag).is_int())?;
        constants.extend(nest.func.bits(first).map_or(vec![0, 1], |bits| vec![bits]));
        let is_tested = copies.iter().any(|&copy| uses.of(copy).iter().any(is_test));
        let [a, b] = constants.into_iter().collect::<Vec<_>>().try_into().ok().filter(|_| is_tested)?;
        let is_final = |&[unset, set]: &[u64; 2]| {
            nest.func.bits(first).is_none_or(|it| it == unset) && value_given(nest, flag, set, next) == Some(set)
        };
        Some(([flag, first, next], [[a, b], [b, a]].into_iter().find(is_final)?))
    })?;
    Some(split(nest, carried, states, otherwise))
}

/// The constants that the loop can assign to a carried variable, and the values that it passes through.
fn sources(nest: &Nest, flag: Value) -> Option<(FxHashSet<u64>, FxHashSet<Value>)> {
    let (mut constants, mut copies, mut work) = (FxHashSet::default(), FxHashSet::default(), vec![flag]);
    while let Some(value) = work.pop() {
        let inst = &nest.func[value];
        match inst.op {
            Op::Const(bits) => _ = constants.insert(bits),
            _ if nest.is_invariant(value) => return None,
            _ if !copies.insert(value) => {}
            Op::ZeroExtend if !nest.func.ty(inst.args[0]).is_int() => constants.extend([0, 1]),
            Op::Select | Op::Param => work.extend(nest.choices(nest.root, value).iter().map(|it| it.1)),
            _ => return None,
        }
    }
    Some((constants, copies))
}

/// Propagates constants through an iteration that starts with `flag` at `bits`. A value maps to none once it may vary.
fn value_given(nest: &Nest, flag: Value, bits: u64, wanted: Value) -> Option<u64> {
    let (func, header) = (&nest.func, nest.shape.header(nest.root));
    let mut known = FxHashMap::from_iter([(flag, Some(bits))]);
    let mut reached = FxHashSet::from_iter([header]);
    let look_up =
        |known: &FxHashMap<Value, Option<u64>>, value: Value| func.bits(value).or_else(|| *known.get(&value)?);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in nest.blocks() {
            if !reached.contains(&block) {
                continue;
            }
            for &inst in &func[block].insts {
                let args: Vec<_> = func[inst].args.iter().map(|&arg| look_up(&known, arg)).collect();
                known.insert(inst, evaluate(func, inst, &args));
            }
            let taken = func[block].end.operands().first().and_then(|&condition| look_up(&known, condition));
            let edges = func[block].end.edges().iter().zip([1, 0]);
            for (edge, _) in edges.filter(|(edge, when)| edge.block != header && taken.is_none_or(|it| it == *when)) {
                changed |= reached.insert(edge.block);
                for (&param, &arg) in func[edge.block].params.iter().zip(&edge.args) {
                    let passed = look_up(&known, arg);
                    let merged = passed.filter(|_| known.get(&param).is_none_or(|before| *before == passed));
                    changed |= known.insert(param, merged) != Some(merged);
                }
            }
        }
    }
    if reached.contains(&nest.shape.latch(nest.root)) { look_up(&known, wanted) } else { Some(bits) }
}

fn evaluate(func: &Function, value: Value, args: &[Option<u64>]) -> Option<u64> {
    let inst = &func[value];
    match (inst.op, args) {
        (Op::Select, &[Some(condition), yes, no]) => [no, yes][condition as usize],
        (Op::Select, &[None, yes, no]) => yes.filter(|_| yes == no),
        (Op::Binary(And), _) if args.contains(&Some(0)) => Some(0),
        (Op::Binary(Or), _) if args.contains(&Some(inst.ty.truncate(u64::MAX))) => Some(inst.ty.truncate(u64::MAX)),
        (op, _) if op.is_arithmetic() && !args.contains(&None) => {
            let operands = [0, 1, 2].map(|at| args.get(at).copied().flatten().unwrap_or(0));
            Some(eval::apply(op, func.ty(inst.args[0]), inst.ty, operands))
        }
        _ => None,
    }
}

fn split(nest: &Nest, [flag, first, next]: [Value; 3], states: [u64; 2], otherwise: Terminator) -> Function {
    let (mut func, shape) = (nest.func.clone(), &nest.shape);
    let (header, preheader, latch) = (shape.header(nest.root), shape.preheader(nest.root), shape.latch(nest.root));
    let from_header: Vec<_> = shape.cfg.order.iter().copied().filter(|&it| shape.cfg.dominates(header, it)).collect();
    let mut copier = Copier::default();
    let second = copier.copy(&mut func, &nest.func, &from_header);
    let [unset, set] = states.map(|bits| func.constant(func.ty(flag), bits));

    let [enter, again] = [preheader, latch].map(|block| func[block].end.edges()[0].clone());
    let neither = block_ending(&mut func, otherwise);
    let mut b = Builder::at(&mut func, preheader);
    let (starts_set, starts_unset) = (b.compare(Cond::Eq, first, set), b.compare(Cond::Eq, first, unset));
    let is_either = b.or(starts_set, starts_unset);
    b.continue_if(is_either, Edge::new(neither, &[]));
    b.branch(starts_unset, enter.clone(), Edge { block: second, ..enter });
    b.block = latch;
    let stays_unset = b.compare(Cond::Eq, next, unset);
    b.branch(stays_unset, again.clone(), Edge { block: second, ..again });

    let both: Vec<_> = from_header.iter().flat_map(|block| [*block, copier.blocks[block]]).collect();
    substitute(&mut func, &both, &ValueMap::from_iter([(flag, unset), (copier.values[&flag], set)]));
    func
}
