//! Loops that can end early: first match, any, all.
//!
//! One kernel, which writes nothing, finds the first iteration that leaves or faults. The iterations before it then
//! run as an ordinary loop, and that one iteration runs on the host.

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Edge, Elem, Function, Op, Refusal, SiteId, Terminator, Type, Value};
use rustc_hash::FxHashSet;

use super::dispatch::{connect, values_after};
use super::mapping::ordinals_fit;
use super::{Lowering, variants};
use crate::analysis::{Guard, Nest, Sharing};
use crate::edit::{always_take, block_ending, call, remove};
use crate::kernel::{self, FaultSink, Level, Mapping, PrivateArray, Variant};
use crate::refusals;

impl Lowering {
    pub(super) fn search(&mut self, mut nest: Nest) -> Result<Function, Refusal> {
        let mut guards = exits_are_independent(&mut nest)?;
        let level = Level {
            id: nest.root,
            axis: Some(Axis::X),
            count: nest.trip(nest.root).expect("the root is counted").count,
        };
        guards.extend(ordinals_fit(&mut nest, &[level]));
        let has_effects = !nest.carried_variables(nest.root).is_empty()
            || nest.accesses().iter().any(|it| it.writes() && !it.shared.is_empty());
        self.report.search(&nest, has_effects);
        let before = has_effects.then(|| self.relower(iterations_before(&nest), Self::with_slots)).transpose()?;
        let finder = self.relower(finder(&nest), Self::launch_finder)?;

        let start = nest.func.add_block();
        let (count, resume, running) = self.enter(&mut nest, start, &guards, None);
        let mut args = nest.func.params().to_vec();
        let mut b = Builder::at(&mut nest.func, running);
        let Some(found) = call(&mut b, &finder, &args) else { return Ok(connect(nest, start, false)) };
        let (limit, at) = (b.min(found[0], count), b.block);
        args.push(limit);
        let values = values_after(&mut nest, at, limit);
        let params = nest.func[nest.shape.header(nest.root)].params.clone();
        let mut b = Builder::at(&mut nest.func, at);
        let reached = match &before {
            Some(before) => call(&mut b, before, &args),
            None => Some(params.iter().map(|param| values[param]).collect()),
        };
        reached.into_iter().for_each(|reached| b.jump(resume, &reached));
        Ok(connect(nest, start, false))
    }

    /// Gives a function that returns the number of the first iteration to fail a check, or more than there are.
    fn launch_finder(&mut self, mut nest: Nest) -> Result<Function, Refusal> {
        let (private_arrays, fits) = PrivateArray::all(&mut nest)?;
        let (accesses, count) = (nest.accesses(), nest.trip(nest.root).expect("the root is counted").count);
        let levels = vec![Level { id: nest.root, axis: Some(Axis::X), count }];
        let mapping =
            Mapping { levels, accesses: &accesses, reductions: &[], partials: None, private_arrays: &private_arrays };
        let variant = Variant { stops_early: true, ..Variant::default() };

        let start = nest.func.add_block();
        let at = self.require(&mut nest.func, start, &fits, None);
        let mut b = Builder::at(&mut nest.func, at);
        let (one, shape) = (b.i32(1), variants::shape(&mut b, &mapping, variant, 0));
        let record = b.op(Op::NewArray, Type::Array(Elem::Long), &[one]);
        let built =
            kernel::build(&nest, &mapping, variant, FaultSink::Search { record }, self.kernel_name(&nest, "search"));
        self.launch(&mut nest, at, built, shape)?;
        let mut b = Builder::at(&mut nest.func, at);
        let first = FaultSink::first_stop(&mut b, record);
        b.finish(Terminator::Return([first][..].into()));
        nest.host().jump(start, &[]);
        Ok(nest.func)
    }
}

/// The values that decide which way an iteration goes, and whether it faults.
fn deciding_values(nest: &Nest) -> FxHashSet<Value> {
    let func = &nest.func;
    let is_private_store = |inst: Value| func[inst].op == Op::Store && !nest.is_invariant(func[inst].args[0]);
    let kept = nest
        .instructions()
        .map(|it| it.1)
        .filter(|&inst| matches!(func[inst].op, Op::Check(_)) || is_private_store(inst));
    let mut work: Vec<_> =
        kept.chain(nest.blocks().iter().flat_map(|&block| func[block].end.operands().iter().copied())).collect();
    let mut deciding = FxHashSet::default();
    while let Some(value) = work.pop() {
        if !nest.is_invariant(value) && deciding.insert(value) {
            work.extend(&func[value].args);
            if func[value].op == Op::Param {
                work.extend(nest.choices(value).into_iter().map(|it| it.1));
            }
        }
    }
    deciding
}

/// The guards under which an iteration decides alike whether or not any store has happened.
fn exits_are_independent(nest: &mut Nest) -> Result<Vec<Guard>, Refusal> {
    let (deciding, loc) = (deciding_values(nest), nest.loc());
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
fn finder(nest: &Nest) -> Function {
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
fn iterations_before(nest: &Nest) -> Function {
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
