//! Lets a total stay on the device where the versions of a loop meet.
//!
//! After `total = fused ? first : second`, only the host could tell which it is, and it would have to wait for it. So
//! each side stores its value in one small array by a kernel, and the code after them loads it as it would any total.

use cortado_ir::{
    Block, Builder, Cfg, Elem, Function, Geometry, Kernel, KernelId, Op, Terminator, Type, Value, Values,
};
use cortado_plan::LazyKernel;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::edit::{Use, Uses, ValueMap, at_start, distinct_preds, incoming, instructions, split_edge, substitute};
use crate::generate::single_block;
use crate::kernel::{from_word, to_word};
use crate::totals::{can_take_over, dependents};

const WORDS: Type = Type::Array(Elem::Long);

pub fn merge_on_device(host: &mut Function, kernels: &mut Vec<LazyKernel>) {
    let cfg = Cfg::new(host);
    let (merged, mut loaded) = (merged_totals(host, &cfg, kernels), ValueMap::default());
    for &block in &cfg.order {
        let params: Vec<_> = host[block].params.iter().copied().filter(|it| merged.contains(it)).collect();
        if !params.is_empty() {
            pass_through_memory(host, &cfg, kernels, block, &params, &mut loaded);
        }
    }
    let blocks: Vec<_> = host.blocks.keys().collect();
    substitute(host, &blocks, &loaded);
}

/// The parameters that a total can arrive in, where the host needs neither them nor that total.
fn merged_totals(host: &Function, cfg: &Cfg, kernels: &[LazyKernel]) -> FxHashSet<Value> {
    let (uses, mut unneeded) = (Uses::new(host, cfg), FxHashSet::default());
    let staying = |values: &[Value], unneeded: &FxHashSet<Value>| {
        dependents(host, &uses, values, |value, block: Block, usage| match usage {
            Use::End => matches!(host[block].end, Terminator::Return(_)),
            Use::Param(param) => unneeded.contains(&param),
            Use::Inst(_) => can_take_over(host, kernels, value, usage),
        })
    };
    let is_join = |&&block: &&Block| cfg.preds(block).iter().all(|&pred| !cfg.dominates(block, pred));
    let params = || cfg.order[1..].iter().filter(is_join).flat_map(|&it| host[it].params.iter().map(move |&p| (it, p)));
    for (_, param) in params().rev() {
        if host.ty(param).is_number() && staying(&[param], &unneeded).is_some() {
            unneeded.insert(param);
        }
    }

    let insts = instructions(host, &cfg.order).map(|it| it.1);
    let loads: Vec<_> = insts.filter(|&inst| host[inst].op == Op::LoadConstant).collect();
    let totals = loads.chunk_by(|&a, &b| host[a].args[0] == host[b].args[0]);
    let mut on_device: FxHashSet<_> = totals.filter_map(|loads| staying(loads, &unneeded)).flatten().collect();
    let mut merged = FxHashSet::default();
    for (block, param) in params().filter(|it| unneeded.contains(&it.1)) {
        if incoming(host, cfg, block, param).iter().any(|it| on_device.contains(&it.1)) {
            on_device.extend(staying(&[param], &unneeded).into_iter().flatten());
            merged.insert(param);
        }
    }
    merged
}

/// Leaves the parameters unused, and notes in `loaded` what takes the place of each.
fn pass_through_memory(
    host: &mut Function,
    cfg: &Cfg,
    kernels: &mut Vec<LazyKernel>,
    block: Block,
    params: &[Value],
    loaded: &mut ValueMap,
) {
    let mut b = Builder::at(host, cfg.idom(block));
    let length = b.i32(params.len() as i32);
    let words = b.op(Op::NewArray, WORDS, &[length]);
    b.effect(Op::Discard, &[words]);
    let (kernel, loc) = (KernelId::new(kernels.len()), host[block].loc);
    kernels.push(storing_kernel(params.iter().map(|&it| host.ty(it))).into());
    kernels[kernel.index()].loc = loc;
    kernels[kernel.index()].joinable =
        kernels.iter().any(|it| it.joinable.is_some()).then(|| single_block(true).into());

    let positions: Vec<_> = (0..).zip(&host[block].params).filter(|it| params.contains(it.1)).map(|it| it.0).collect();
    for pred in distinct_preds(cfg, block) {
        for side in 0..host[pred].end.edges().len() {
            let edge = host[pred].end.edges()[side].clone();
            if edge.block == block {
                let between = split_edge(host, pred, side);
                let mut b = Builder { loc, ..Builder::at(host, between) };
                let fixed = [b.i64(1), b.i64(1), b.i64(1), b.i32(0), words];
                let args: Vec<_> = fixed.into_iter().chain(positions.iter().map(|&at: &usize| edge.args[at])).collect();
                b.effect(Op::Launch(kernel), &args);
            }
        }
    }
    at_start(host, block, |b| {
        b.loc = loc;
        for (at, &param) in (0..).zip(params) {
            let (index, ty) = (b.i32(at), b.func.ty(param));
            let word = b.op(Op::LoadConstant, Type::I64, &[words, index]);
            loaded.insert(param, from_word(b, ty, word));
        }
    });
}

/// Takes a `long[]`, and then a value for each of its elements.
fn storing_kernel(types: impl Iterator<Item = Type>) -> Kernel {
    let mut function = Function::new("merge_totals");
    let words = function.add_param(Function::ENTRY, WORDS);
    let values: Vec<_> = types.map(|ty| function.add_param(Function::ENTRY, ty)).collect();
    let mut b = Builder::at(&mut function, Function::ENTRY);
    for (at, value) in (0..).zip(values) {
        let (index, word) = (b.i32(at), to_word(&mut b, value));
        b.store(words, index, word);
    }
    b.finish(Terminator::Return(Values::new()));
    Kernel { name: function.name.clone(), function, geometry: Geometry::Blocks { threads: 1, resident: 1 } }
}
