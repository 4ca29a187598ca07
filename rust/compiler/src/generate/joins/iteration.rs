//! One point of a nest that maps elements, for another kernel to run as its epilogue.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Builder, Function, Geometry, Terminator, Type, Value};
use cortado_plan::{Access as Permission, LazyKernel};

use crate::analysis::{Access, Nest};
use crate::edit::{always_take, remove};
use crate::kernel::{Built, Level, Spec, extract_draft};
use crate::loops::{LoopId, inductions};
use crate::simplify::simplify;

pub struct Iteration {
    function: Arc<Function>,
    /// What it takes for each parameter: a host value, or the point's number.
    inputs: Vec<Option<Value>>,
    /// The loops from the innermost out, each with its count as an `I32` host value.
    pub counts: Vec<(LoopId, Value)>,
}

impl Iteration {
    pub fn of(nest: &mut Nest, spec: &Spec) -> Option<Iteration> {
        let (levels, innermost) = (&spec.levels, spec.levels.last()?.id);
        let is_box = |it: &Level| {
            let ends = nest.known_trip(it.id).is_some_and(|trip| nest.func.bits(trip.ends) == Some(1));
            let always_runs =
                nest.shape.loops[it.id].parent.is_none_or(|id| nest.always_runs(id, nest.shape.preheader(it.id)));
            it.axis.is_some()
                && (ends || it.id == nest.root)
                && always_runs
                && (it.id == nest.root || nest.is_simple(it.id))
                && nest.is_rectangular(it.id)
                && nest.has_int_counter(it.id)
                && nest.carried_variables(it.id).is_empty()
        };
        let is_inside = |it: &Access| !it.writes() || nest.shape.loops.contains(innermost, it.block);
        let is_map =
            levels.iter().all(is_box) && spec.accesses.iter().all(|it| it.accumulation.is_none() && is_inside(it));
        is_map.then_some(())?;

        // A count that an `int` cannot hold becomes negative, which no launch is joined with.
        let mut b = nest.host();
        let mut narrow = |count: Value| {
            let count = b.binary_with(BinaryOp::Min, count, 1 << 31);
            b.convert(Type::I32, count)
        };
        let counts: Vec<_> = levels.iter().rev().map(|it| (it.id, narrow(it.count))).collect();
        let (mut func, shape) = (nest.func.clone(), &nest.shape);
        remove(&mut func, nest.blocks(), spec.proved_checks.iter().copied());
        let (start, nowhere) = (func.add_block(), func.add_block());
        func[start].end = func[shape.preheader(nest.root)].end.clone();
        let number = func.add_param(nowhere, Type::I32);
        let (mut b, mut rest) = (Builder::at(&mut func, start), number);
        let mut digit = |&(id, count): &(LoopId, Value)| {
            let digit = if id == nest.root { rest } else { b.binary(BinaryOp::RemUnsigned, rest, count) };
            rest = if id == nest.root { rest } else { b.binary(BinaryOp::DivUnsigned, rest, count) };
            (id, digit)
        };
        for (id, counter) in counts.iter().map(&mut digit).collect::<Vec<_>>() {
            let (before, header) = (if id == nest.root { start } else { shape.preheader(id) }, shape.header(id));
            for induction in inductions(&nest.func, shape, id) {
                let at = func[header].params.iter().position(|&it| it == induction.param)?;
                func[before].end.edges_mut()[0].args[at] =
                    induction.after(&mut Builder::at(&mut func, before), counter);
            }
            always_take(&mut func, header, nest.counted[&id].stay);
        }
        func[shape.latch(innermost)].end = Terminator::Return(Default::default());
        let (function, inputs) = extract_draft(func, start);
        let inputs = inputs.into_iter().map(|it| (it != number).then_some(it)).collect();
        Some(Iteration { function: Arc::new(function), inputs, counts })
    }

    /// Gives a kernel of the nest all the inputs that this and its layout need. Gives this with the same parameters,
    /// and then the point's number.
    pub fn add_to(&self, nest: &Nest, spec: &Spec, built: &mut Built) -> LazyKernel {
        let (narrow, subscripts) = (built.kernel.clone(), spec.accesses.iter().flat_map(|it| it.index.invariants()));
        let needed = self.inputs.iter().flatten().copied().chain(subscripts).chain(self.counts.iter().map(|it| it.1));
        for input in needed.filter(|&it| nest.func.bits(it).is_none()) {
            built.inputs.extend((!built.inputs.contains(&input)).then_some(input));
        }
        let describe = |(at, &input): (usize, &Value)| {
            let has = |writes| spec.accesses.iter().any(|it| it.shared.contains(&input) && it.writes() == writes);
            let own = narrow.params.get(at).map(|it| it.1).unwrap_or_default();
            (nest.func.ty(input), Permission { reads: own.reads || has(false), writes: own.writes || has(true) })
        };
        let mut params: Vec<_> = built.inputs.iter().enumerate().map(describe).collect();
        let further = params[narrow.params.len()..].to_vec();
        built.kernel = LazyKernel::new(narrow.name.clone(), narrow.geometry, params.clone(), move || {
            let mut func = narrow.function.clone();
            further.iter().for_each(|it| _ = func.add_param(Function::ENTRY, it.0));
            func
        });

        params.push((Type::I32, Permission::default()));
        let given = built.inputs.iter().copied().map(Some).chain([None]);
        let positions = given.map(|input| self.inputs.iter().position(|&it| it == input));
        let (wanted, function): (Vec<_>, _) =
            (positions.zip(params.iter().map(|it| it.0)).collect(), self.function.clone());
        LazyKernel::new("iteration", Geometry::Covering, params, move || {
            let (mut func, own) = (Function::clone(&function), function.params());
            let param =
                |(at, ty): (Option<usize>, Type)| at.map_or_else(|| func.add_param(Function::ENTRY, ty), |at| own[at]);
            func[Function::ENTRY].params = wanted.into_iter().map(param).collect();
            simplify(&mut func);
            func
        })
    }
}
