//! Loops that can end early: first match, any, all.
//!
//! One kernel, which writes nothing, finds the first iteration that leaves or faults. The iterations before it then
//! run as an ordinary loop, and that one iteration runs on the host.

use cortado_ir::{BinaryOp, Builder, Cond, Edge, Function, Refusal, SiteId, Terminator, Type, Value};

use crate::analysis::{Guard, Nest, Sharing};
use crate::edit::{always_take, block_ending, remove};
use crate::refusals;

/// The guards under which an iteration decides alike whether or not any store has happened.
pub fn exits_are_independent(nest: &mut Nest) -> Result<Vec<Guard>, Refusal> {
    let (deciding, loc) = (nest.deciding_values(), nest.loc());
    if let Some(variable) = nest.carried_variables(nest.root).into_iter().find(|it| deciding.contains(it)) {
        return Err(refusals::exit_depends_on(nest.name(variable), loc));
    }
    let accesses = nest.accesses();
    let mut guards = nest.independence_of(&accesses, nest.root, Sharing::None, |other| {
        !other.writes() && deciding.contains(&other.inst)
    })?;
    for store in accesses.iter().filter(|it| it.writes() && !it.shared.is_empty()) {
        let refusal = refusals::exit_depends_on_stores(nest.touch(store, store.array));
        if !store.private.is_empty() {
            return Err(refusal);
        }
        for load in nest.following(&[store], &accesses, &[nest.root]) {
            if !load.writes() && deciding.contains(&load.inst) && nest.func.ty(load.array) == nest.func.ty(store.array)
            {
                let distinct = nest.are_distinct(store, load);
                if nest.func.bits(distinct) == Some(0) {
                    return Err(refusal);
                }
                guards.extend(nest.guard(&[distinct], refusal.clone()));
            }
        }
    }
    Ok(guards)
}

/// The nest with no early exits. Its counted exit returns `results`.
fn without_exits(nest: &Nest, results: &[Value]) -> Function {
    let (mut func, header) = (nest.func.clone(), nest.shape.header(nest.root));
    for (block, side) in nest.shape.exits(&nest.func, nest.root) {
        if block == header {
            let returning = block_ending(&mut func, Terminator::Return(results.into()));
            func[block].end.edges_mut()[side] = Edge::new(returning, &[]);
        } else {
            always_take(&mut func, block, 1 - side);
        }
    }
    func
}

/// The nest with no stores but private ones, in which leaving early is a fault.
pub fn finder(nest: &Nest) -> Function {
    let mut func = without_exits(nest, &[]);
    for (block, side) in
        nest.shape.exits(&nest.func, nest.root).into_iter().filter(|it| it.0 != nest.shape.header(nest.root))
    {
        let (mut b, condition) = (Builder::at(&mut func, block), nest.func[block].end.operands()[0]);
        let stays = if side == 0 { b.not(condition) } else { condition };
        b.check(SiteId::from_u32(0), stays, &[]);
    }
    for store in nest.accesses().iter().filter(|it| it.writes() && it.private.is_empty()) {
        func[store.block].insts.retain(|&inst| inst != store.inst);
    }
    func
}

/// The nest with a further parameter that says how many iterations to run, none of which leaves or faults. It
/// returns the values of its header.
pub fn iterations_before(nest: &Nest) -> Function {
    let header = nest.shape.header(nest.root);
    let mut func = without_exits(nest, &nest.func[header].params);
    let (limit, zero) = (func.add_param(Function::ENTRY, Type::I64), func.constant(Type::I64, 0));
    let counter = nest.shape.carry(&mut func, nest.root, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1));

    let (edges, counted) = (func[header].end.edges().to_vec(), nest.counted[&nest.root]);
    let mut b = Builder::at(&mut func, header);
    let more = b.compare(Cond::Lt, counter, limit);
    b.branch(more, edges[counted.stay].clone(), edges[counted.leave()].clone());
    remove(&mut func, nest.blocks(), nest.checks().into_iter().map(|(_, check)| check));
    func
}
