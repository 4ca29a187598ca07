//! Leaves the result of a reduction or a library call on the device when only kernels and arrays need it, so that the
//! host does not wait for it: the arithmetic on it moves into the kernels that use it, and a store of it becomes a
//! kernel.

use cortado_ir::{Block, Builder, Cfg, Function, Geometry, Kernel, KernelId, Op, Terminator, Value, Values};
use cortado_plan::joins::Joinable;
use cortado_plan::{Access, LazyKernel};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::analysis::with_footprint_of_store;
use crate::edit::{Copier, Use, Uses, call, instructions, keep, replace_with};

use crate::generate::single_block;

/// Every thread of a kernel repeats the arithmetic.
const MAX_MOVED: usize = 64;
/// A launch's operands before its arguments.
const SHAPE: usize = 4;

/// Lowering reads totals by constant loads. This makes the loads of a library's results the same.
pub fn mark_library_results(host: &mut Function) {
    let cfg = Cfg::new(host);
    let uses = Uses::new(host, &cfg);
    let results: Vec<_> = instructions(host, &cfg.order).filter(|&it| reads_a_result(host, &cfg, &uses, it)).collect();
    results.into_iter().for_each(|(_, load)| host[load].op = Op::LoadConstant);
}

/// Leaves no constant load in host code.
pub fn keep_on_device(host: &mut Function, kernels: &mut Vec<LazyKernel>) {
    let cfg = Cfg::new(host);
    let (uses, insts) = (Uses::new(host, &cfg), instructions(host, &cfg.order).collect::<Vec<_>>());
    let loads: Vec<_> = insts.iter().map(|it| it.1).filter(|&inst| host[inst].op == Op::LoadConstant).collect();
    let mut moved = FxHashSet::default();
    for of_one_total in loads.chunk_by(|&a, &b| host[a].args[0] == host[b].args[0]) {
        let allows = |value, _, usage| can_take_over(host, kernels, value, usage);
        moved.extend(dependents(host, &uses, of_one_total, allows).into_iter().flatten());
    }
    for (block, inst) in insts {
        match host[inst].op {
            _ if !host[inst].args.iter().any(|arg| moved.contains(arg)) => {}
            Op::Launch(_) => take_over(host, kernels, &moved, inst),
            Op::Store => {
                let (array, index) = (host[inst].args[0], host[inst].args[1]);
                take_over(host, kernels, &moved, inst);
                replace_with(host, block, inst, |b| with_footprint_of_store(b, array, index, |b| keep(b, inst)));
            }
            Op::Footprint => widen(host, inst),
            _ => {}
        }
    }
    loads.into_iter().for_each(|load| host[load].op = Op::Load);
}

/// Whether this loads from a new array that a library has written, and that nothing touches until the value is used.
fn reads_a_result(host: &Function, cfg: &Cfg, uses: &Uses, (block, load): (Block, Value)) -> bool {
    if host[load].op != Op::Load || host[host[load].args[0]].op != Op::NewArray {
        return false;
    }
    let array = host[load].args[0];
    let position = |inst: Value| host[block].insts.iter().position(|&it| it == inst);
    let precedes =
        |home, inst| if home == block { position(inst) < position(load) } else { cfg.dominates(home, block) };
    let mut is_result = false;
    let is_settled = uses.of(array).iter().all(|&(home, usage)| {
        let Use::Inst(user) = usage else { return false };
        match host[user].op {
            Op::Load | Op::Length | Op::Discard | Op::Footprint | Op::Compare(_) => true,
            Op::Library(_) | Op::Launch(_) => {
                is_result |= matches!(host[user].op, Op::Library(_)) && host[user].args.last() == Some(&array);
                precedes(home, user)
            }
            _ => false,
        }
    });
    is_settled && is_result
}

/// The loads and all that is computed from them, if `allows` every other use of those values.
pub fn dependents(
    host: &Function,
    uses: &Uses,
    loads: &[Value],
    allows: impl Fn(Value, Block, Use) -> bool,
) -> Option<Vec<Value>> {
    let (mut found, mut next) = (loads.to_vec(), 0);
    while let Some(&value) = found.get(next) {
        next += 1;
        for &(block, usage) in uses.of(value) {
            match usage {
                Use::Inst(user) if host[user].op.is_arithmetic() && !host.ty(user).is_array() => {
                    found.extend((!found.contains(&user)).then_some(user));
                }
                _ if allows(value, block, usage) => {}
                _ => return None,
            }
        }
        if found.len() > MAX_MOVED {
            return None;
        }
    }
    Some(found)
}

/// Whether the user of a value can be given to a kernel that computes the value itself.
pub fn can_take_over(host: &Function, kernels: &[LazyKernel], value: Value, usage: Use) -> bool {
    let Use::Inst(user) = usage else { return false };
    let args = &host[user].args;
    match host[user].op {
        Op::Store => args[1] != value,
        Op::Footprint => true,
        Op::Launch(kernel) => !args[..SHAPE].contains(&value) && has_room(&kernels[kernel.index()]),
        _ => false,
    }
}

/// Makes a footprint span its array, since no range is worth waiting for a total.
fn widen(host: &mut Function, footprint: Value) {
    let mut b = Builder::at(host, Function::ENTRY);
    let (low, high, is_dense) = (b.i64(0), b.i64(i32::MAX.into()), b.bool(false));
    let args = &mut host[footprint].args;
    (args[1], args[2], args[4]) = (low, high, is_dense);
}

fn has_room(kernel: &LazyKernel) -> bool {
    kernel.params.len() <= MAX_MOVED
}

/// Replaces a store or a launch by the launch of a kernel that first computes the moved values.
fn take_over(host: &mut Function, kernels: &mut Vec<LazyKernel>, moved: &FxHashSet<Value>, inst: Value) {
    let (op, args) = (host[inst].op, host[inst].args.clone());
    let mut func = Function::new("store_total");
    let mut mover = Mover { host, moved, copier: Copier::default(), inputs: Values::new() };
    let mut b = Builder::at(&mut func, Function::ENTRY);
    let skipped = if op == Op::Store { 0 } else { SHAPE };
    let values: Vec<_> = args[skipped..].iter().map(|&arg| mover.bring(&mut b, arg)).collect();
    let inputs = mover.inputs;
    let (kernel, shape) = if let Op::Launch(original) = op {
        (after_prelude(func, values, kernels[original.index()].clone()), args[..SHAPE].to_vec())
    } else {
        b.effect(op, &values);
        b.finish(Terminator::Return(Values::new()));
        let geometry = Geometry::Blocks { threads: 1, resident: 1 };
        let mut kernel = LazyKernel::from(Kernel { name: func.name.clone(), function: func, geometry });
        kernel.loc = host[inst].loc;
        kernel.joinable = kernels.iter().any(|it| it.joinable.is_some()).then(|| single_block(true).into());
        let mut host = Builder::at(host, Function::ENTRY);
        (kernel, vec![host.i64(1), host.i64(1), host.i64(1), host.i32(0)])
    };
    host[inst].op = Op::Launch(KernelId::new(kernels.len()));
    host[inst].args = shape.into_iter().chain(inputs).collect();
    kernels.push(kernel);
}

/// A kernel that runs `prelude`, which is one unfinished block, and then `original` with some of its values.
fn after_prelude(mut prelude: Function, args: Vec<Value>, original: LazyKernel) -> LazyKernel {
    let describe = |&param: &Value| {
        let is_loaded = prelude[Function::ENTRY].insts.iter().any(|&inst| prelude[inst].args[0] == param);
        let mut access = Access { reads: is_loaded && prelude.ty(param).is_array(), writes: false };
        for (_, (_, passed)) in args.iter().zip(&original.params).filter(|it| *it.0 == param) {
            access = Access { reads: access.reads || passed.reads, writes: access.writes || passed.writes };
        }
        (prelude.ty(param), access)
    };
    let (params, inner) = (prelude.params().iter().map(describe).collect(), original.clone());
    let mut kernel = LazyKernel::new(&original.name, original.geometry, params, move || {
        let mut b = Builder::at(&mut prelude, Function::ENTRY);
        call(&mut b, &inner.function, &args);
        b.finish(Terminator::Return(Values::new()));
        prelude
    });
    (kernel.loc, kernel.version) = (original.loc, original.version);
    kernel.joinable = original.joinable.map(|it| Joinable { layout: None, iteration: None, ..*it }.into());
    kernel
}

struct Mover<'a> {
    host: &'a Function,
    moved: &'a FxHashSet<Value>,
    copier: Copier,
    /// What the host passes for each of the kernel's parameters.
    inputs: Values,
}

impl Mover<'_> {
    /// A host value in the kernel: computed there if it has moved, and passed if not.
    fn bring(&mut self, b: &mut Builder, value: Value) -> Value {
        if self.host.bits(value).is_none() && !self.copier.values.contains_key(&value) {
            if self.moved.contains(&value) {
                self.host[value].args.iter().for_each(|&arg| _ = self.bring(b, arg));
                self.copier.copy_instruction(b, self.host, value);
            } else {
                self.copier.values.insert(value, b.func.add_param(Function::ENTRY, self.host.ty(value)));
                self.inputs.push(value);
            }
        }
        self.copier.value(b.func, self.host, value)
    }
}
