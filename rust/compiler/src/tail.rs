//! Lets work return numbers that its kernels compute without waiting for them, and the next stage take them from the
//! device. [`Tail`] says what becomes of them.

use cortado_ir::{
    Block, Builder, Cfg, Elem, Function, Geometry, Kernel, Loc, Math, Op, Terminator, Type, UnaryOp, Value, Values,
};
use cortado_plan::{LazyKernel, MAX_TOTAL_BYTES, Plan, Tail};
use rustc_hash::FxHashSet;

use crate::edit::{Use, Uses, ValueMap, call, extract, instructions, reachable, substitute};
use crate::kernel::{from_word, to_word};
use crate::simplify::{simplify, sink};
use crate::totals;

const WORDS: Type = Type::Array(Elem::Long);

/// Takes out of host code the arithmetic between its totals and its results, and returns what that needs instead.
pub fn split_off(host: &mut Function, kernels: &[LazyKernel]) -> Option<Tail> {
    let cfg = Cfg::new(host);
    let mut exits = cfg.order.iter().filter(|&&block| matches!(host[block].end, Terminator::Return(_)));
    let (Some(&exit), None) = (exits.next(), exits.next()) else { return None };
    let returned = Values::from_slice(host[exit].end.operands());
    let late = late_values(host, &cfg, kernels);
    let results: Values = returned.iter().copied().filter(|value| late.contains(value)).collect();
    if results.is_empty() {
        return None;
    }

    let (function, inputs) = slice(host, &cfg, &late, &results);
    let scalars = returned.iter().filter(|&&value| !host.ty(value).is_array());
    let positions: Vec<_> = scalars.enumerate().filter(|(_, value)| late.contains(value)).map(|it| it.0).collect();
    let stand_in = |value: Value| if late.contains(&value) { host.constant(host.ty(value), 0) } else { value };
    let values = returned.into_iter().map(stand_in).chain(inputs).collect();
    host[exit].end = Terminator::Return(values);
    let kernel = storing_kernel(&function, &positions);
    let plan = Plan::new(function, vec![kernel.into()], Default::default(), Default::default(), None)
        .expect("a tail is valid host code");
    Some(Tail { plan: plan.into(), positions })
}

/// The loads from each total that the host needs for nothing but its results, and all that is computed from them.
fn late_values(host: &Function, cfg: &Cfg, kernels: &[LazyKernel]) -> FxHashSet<Value> {
    let (uses, mut late) = (Uses::new(host, cfg), FxHashSet::default());
    for (_, array) in instructions(host, &cfg.order).filter(|&(_, inst)| is_small_array(host, inst)) {
        let Some(loads) = final_loads(host, &uses, array) else { continue };
        let can_move = loads.iter().all(|&load| host[load].op == Op::LoadConstant);
        let allows = |value, block: Block, usage| match usage {
            Use::End => matches!(host[block].end, Terminator::Return(_)),
            _ => can_move && totals::can_take_over(host, kernels, value, usage),
        };
        let found = totals::dependents(host, &uses, &loads, allows);
        late.extend(found.filter(|found| !found.iter().any(|&it| is_approximate(host[it].op))).into_iter().flatten());
    }
    late
}

/// The host and the device may both run a tail, and must agree.
fn is_approximate(op: Op) -> bool {
    matches!(op, Op::Unary(UnaryOp::FastSin | UnaryOp::FastCos | UnaryOp::FastExp2 | UnaryOp::FastLog2))
}

fn is_small_array(host: &Function, inst: Value) -> bool {
    let (Op::NewArray, Type::Array(elem)) = (host[inst].op, host[inst].ty) else { return false };
    host.bits(host[inst].args[0]).is_some_and(|length| length * u64::from(elem.bytes()) <= MAX_TOTAL_BYTES)
}

/// The loads from an array, if the device has had it and nothing can write it after any of them.
fn final_loads(host: &Function, uses: &Uses, array: Value) -> Option<Vec<Value>> {
    let (mut loads, mut writers) = (Vec::new(), Vec::new());
    for &(block, usage) in uses.of(array) {
        let Use::Inst(user) = usage else { return None };
        match host[user].op {
            Op::Load | Op::LoadConstant if host.bits(host[user].args[1]).is_some() => loads.push((block, user)),
            Op::Launch(_) | Op::Library(_) | Op::Store => writers.push((block, user)),
            Op::Length | Op::Discard | Op::Footprint | Op::Compare(_) => {}
            _ => return None,
        }
    }
    let is_final = |&(block, load): &(Block, Value)| {
        let after = || host[block].insts.iter().skip_while(|&&inst| inst != load);
        let edges = host[block].end.edges().iter();
        let later: FxHashSet<_> = edges.flat_map(|edge| reachable(host, edge.block, |_| false)).collect();
        writers.iter().all(|(home, writer)| !later.contains(home) && !after().any(|inst| inst == writer))
    };
    let is_on_device = writers.iter().any(|&(_, writer)| host[writer].op != Op::Store);
    (is_on_device && loads.iter().all(is_final)).then(|| loads.iter().map(|it| it.1).collect())
}

/// A function that computes `results`, and the host's values for its parameters.
fn slice(host: &Function, cfg: &Cfg, late: &FxHashSet<Value>, results: &Values) -> (Function, Vec<Value>) {
    let mut insts: Vec<_> = instructions(host, &cfg.order).map(|it| it.1).filter(|it| late.contains(it)).collect();
    let mut needed: FxHashSet<_> = results.iter().copied().collect();
    for inst in insts.iter().rev() {
        if needed.contains(inst) {
            needed.extend(&host[*inst].args);
        }
    }
    insts.retain(|inst| needed.contains(inst));

    let mut draft = host.clone();
    let block = draft.add_block();
    for &inst in &insts {
        // A tail's plan has no source map of its own.
        (draft[inst].math, draft[inst].loc) = (Math::Exact, Loc::UNKNOWN);
        if draft[inst].op == Op::LoadConstant {
            draft[inst].op = Op::Load;
        }
    }
    (draft[block].insts, draft[block].end) = (insts, Terminator::Return(results.clone()));
    extract(&draft, &[block], &[])
}

fn storing_kernel(tail: &Function, positions: &[usize]) -> Kernel {
    let mut function = Function::new("pass_on_totals");
    let args: Vec<_> = tail.params().iter().map(|&it| function.add_param(Function::ENTRY, tail.ty(it))).collect();
    let words = function.add_param(Function::ENTRY, WORDS);
    let mut b = Builder::at(&mut function, Function::ENTRY);
    for (value, &position) in call(&mut b, tail, &args).into_iter().flatten().zip(positions) {
        let (index, word) = (b.i32(position as i32), to_word(&mut b, value));
        b.store(words, index, word);
    }
    b.finish(Terminator::Return(Values::new()));
    simplify(&mut function);
    Kernel { name: function.name.clone(), function, geometry: Geometry::Blocks { threads: 1, resident: 1 } }
}

/// The plan with one more parameter, a `long[]` from which its kernels load some of its scalars. `sources` has for
/// each scalar its index there, if it is one of those. `None` if host code needs one itself.
pub fn taking_from_device(plan: &Plan, sources: &[Option<usize>]) -> Option<Plan> {
    let (mut host, mut kernels) = (plan.host.clone(), plan.kernels.to_vec());
    let scalars: Vec<_> = host.params().iter().copied().filter(|&param| !host.ty(param).is_array()).collect();
    let (words, order) = (host.add_param(Function::ENTRY, WORDS), Cfg::new(&host).order);
    let body = std::mem::take(&mut host[Function::ENTRY].insts);
    let (mut b, mut loaded) = (Builder::at(&mut host, Function::ENTRY), ValueMap::default());
    for (&param, &source) in scalars.iter().zip(sources) {
        let Some(source) = source else { continue };
        let (index, ty) = (b.i32(source as i32), b.func.ty(param));
        let word = b.op(Op::LoadConstant, Type::I64, &[words, index]);
        loaded.insert(param, from_word(&mut b, ty, word));
    }
    host[Function::ENTRY].insts.extend(body);
    substitute(&mut host, &order, &loaded);
    totals::keep_on_device(&mut host, &mut kernels);
    simplify(&mut host);
    let reads_them = |(_, inst): (_, Value)| host[inst].op == Op::Load && host[inst].args[0] == words;
    if instructions(&host, &Cfg::new(&host).order).any(reads_them) {
        return None;
    }
    sink(&mut host);
    let mut taking = crate::link::plan(host, kernels, plan.choices.clone(), plan.source.clone(), plan.tail.clone());
    taking.loops = plan.loops.clone();
    taking.twin = crate::pipeline::twin::taking_from_device(&plan.twin, sources);
    Some(taking)
}
