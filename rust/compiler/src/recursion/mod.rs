//! Turns the front end's procedures into loops, so that no other pass need know of calls.
//!
//! A tail call becomes a jump. Any other call saves what is needed after it on a stack, which is an ordinary array: it
//! belongs to the thread where the recursion is in a parallel loop, and to the host where it is around such loops.

mod dispatch;
mod frames;
mod host;
mod invariants;
mod pool;
mod tails;
mod totals;
mod web;

use cortado_ir::{Block, Cfg, Function, Procedure, Recursion, Refusal, SourceMap, Value};

use crate::edit::{ValueMap, substitute};

pub fn lower(func: &mut Function, source: &mut SourceMap) -> Result<(), Refusal> {
    if func.recursions.is_empty() {
        return Ok(());
    }
    let (mut recursions, cfg) = (std::mem::take(&mut func.recursions), Cfg::new(func));
    for recursion in &mut recursions {
        let procedures = &mut recursion.procedures;
        procedures.iter_mut().for_each(|it| it.calls.retain(|&call| cfg.position(call).is_some()));
        procedures.retain(|it| !it.calls.is_empty());
    }
    recursions.retain(|it| !it.procedures.is_empty());
    for call in all_procedures(&recursions).flat_map(|it| it.calls.iter().copied()) {
        let stand_ins: Vec<_> = std::mem::take(&mut func[call].insts).into_iter().map(|it| (it, func.ty(it))).collect();
        let nulls: ValueMap = stand_ins.into_iter().map(|(it, ty)| (it, func.constant(ty, 0))).collect();
        substitute(func, &[call], &nulls);
    }

    invariants::remove(func, &recursions);
    recursions.iter().for_each(|recursion| totals::count_from_zero(func, &recursions, recursion));
    let on_host: Vec<_> = recursions.iter().map(|it| host::is_on_host(func, &cfg, &recursions, it)).collect();
    if pool::allocate(func, source, &recursions, &on_host)? {
        invariants::remove(func, &recursions);
    }
    recursions.iter_mut().for_each(|recursion| tails::make_jumps(func, source, recursion));
    recursions.iter().for_each(|recursion| source.add_recursion(recursion.loc, &recursion.method));
    let stacks = recursions.iter().filter(|it| inner_calls(it).next().is_some()).count() as u32;
    recursions.iter().for_each(|recursion| dispatch::make_loop(func, source, recursion, stacks));
    Ok(())
}

/// The one call from outside.
fn root(recursion: &Recursion) -> Block {
    recursion.procedures[0].calls[0]
}

/// Every call but the root, with its callee.
fn inner_calls(recursion: &Recursion) -> impl Iterator<Item = (&Procedure, Block)> {
    recursion.procedures.iter().flat_map(|callee| callee.calls.iter().map(move |&call| (callee, call))).skip(1)
}

fn continuation(func: &Function, call: Block) -> Block {
    func[call].end.edges()[1].block
}

/// Each value that is passed to a parameter, and that parameter. Results go from exits to continuations.
fn flows<'r>(func: &Function, cfg: &Cfg, procedures: impl Iterator<Item = &'r Procedure>) -> Vec<(Value, Value)> {
    let (mut flows, mut results) = (Vec::new(), rustc_hash::FxHashSet::default());
    for procedure in procedures {
        for &call in &procedure.calls {
            let pairs = func[procedure.exit].params.iter().zip(&func[continuation(func, call)].params);
            flows.extend(pairs.map(|(&from, &to)| (from, to)).inspect(|it| _ = results.insert(it.1)));
        }
    }
    for edge in cfg.order.iter().flat_map(|&block| func[block].end.edges()) {
        let pairs = edge.args.iter().copied().zip(func[edge.block].params.iter().copied());
        flows.extend(pairs.filter(|it| !results.contains(&it.1)));
    }
    flows
}

fn all_procedures(recursions: &[Recursion]) -> impl Iterator<Item = &Procedure> {
    recursions.iter().flat_map(|it| &it.procedures)
}
