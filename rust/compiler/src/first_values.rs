//! Makes a total of an element that is only combined with totals, as `sum[0]` is by `sum[0] += a[i]`. A kernel copies it,
//! since the host would have to wait for whatever has written the array. The same goes for the element from which a
//! kernel starts a recurrence along that array.

use cortado_ir::{Block, Builder, Cfg, Function, Op, Value};
use cortado_plan::LazyKernel;
use rustc_hash::FxHashSet;

use crate::analysis::with_footprint_of_load;
use crate::edit::{Use, Uses, ValueMap, at_start, incoming, instructions, replace_with, substitute};
use crate::totals::{can_take_over, dependents};

pub fn copy_on_device(host: &mut Function, kernels: &[LazyKernel]) {
    let cfg = Cfg::new(host);
    let (uses, insts) = (Uses::new(host, &cfg), instructions(host, &cfg.order).collect::<Vec<_>>());
    let movable =
        |value: Value| dependents(host, &uses, &[value], |value, _, usage| can_take_over(host, kernels, value, usage));
    let loads = |op: Op| insts.iter().copied().filter(|it| host[it.1].op == op).collect::<Vec<_>>();
    let of_totals: FxHashSet<_> =
        loads(Op::LoadConstant).into_iter().filter_map(|it| movable(it.1)).flatten().collect();
    let meets_a_total = |value: Value| movable(value).is_some_and(|all| all.iter().any(|it| of_totals.contains(it)));
    let wanted = |(block, load): (Block, Value)| {
        let join = join_with_zero(host, &cfg, &uses, block, load);
        let is_written_by = |&(_, usage): &(Block, Use)| matches!(usage, Use::Inst(it) if matches!(host[it].op, Op::Launch(_)) && host[it].args.contains(&host[load].args[0]));
        let starts_a_kernel =
            |value: Value| movable(value).is_some_and(|all| all.iter().flat_map(|&it| uses.of(it)).any(is_written_by));
        (meets_a_total(join.map_or(load, |it| it.1)) || join.is_some_and(|it| starts_a_kernel(it.1)))
            .then_some((block, load, join))
    };
    let found: Vec<_> = loads(Op::Load).into_iter().filter_map(wanted).collect();

    let mut copied = ValueMap::default();
    for (block, load, join) in found {
        let (array, index, loc, ty) = (host[load].args[0], host[load].args[1], host[load].loc, host.ty(load));
        let (zero, one) = (host.constant(host.ty(index), 0), host.constant(host.ty(index), 1));
        let allocate = |b: &mut Builder| b.op(Op::NewArray, b.func.ty(array), &[one]);
        let mut copy = join.map(|it| allocate(&mut Builder { loc, ..Builder::at(host, cfg.idom(it.0)) }));
        replace_with(host, block, load, |b| {
            b.loc = loc;
            let copy = *copy.get_or_insert_with(|| allocate(b));
            b.effect(Op::Discard, &[copy]);
            with_footprint_of_load(b, array, index, |b| {
                let element = b.op(Op::LoadConstant, ty, &[array, index]);
                b.store(copy, zero, element);
            });
            let rest = if join.is_some() { b.func.constant(ty, 0) } else { b.op(Op::LoadConstant, ty, &[copy, zero]) };
            copied.insert(load, rest);
        });
        if let Some(((block, param), copy)) = join.zip(copy) {
            copied.insert(param, at_start(host, block, |b| b.op(Op::LoadConstant, ty, &[copy, zero])));
        }
    }
    substitute(host, &cfg.order, &copied);
}

/// For a load that is made only if its element exists: the block and the parameter in which it or else zero arrives.
fn join_with_zero(host: &Function, cfg: &Cfg, uses: &Uses, block: Block, load: Value) -> Option<(Block, Value)> {
    let (&[(_, Use::Param(param))], [edge]) = (uses.of(load), host[block].end.edges()) else { return None };
    let inputs = host[edge.block].params.contains(&param).then(|| incoming(host, cfg, edge.block, param))?;
    let is_forward = cfg.preds(edge.block).iter().all(|&pred| !cfg.dominates(edge.block, pred));
    (is_forward && inputs.iter().all(|it| it.1 == load || host.bits(it.1) == Some(0))).then_some((edge.block, param))
}
