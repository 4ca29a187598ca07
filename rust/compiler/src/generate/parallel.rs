//! Host code that tests a nest's guards, launches one of its forms, and goes on from where the loop would have ended.

use std::cell::OnceCell;

use cortado_ir::{Block, Builder, Cond, Edge, Function, Op, Type, Value};
use cortado_plan::cost::{Alternative, Choice};

use super::folds::Variable;
use super::tiled::Diagnosis;
use super::{Generator, Owner, continue_if_chosen, joins};
use crate::analysis::{Coverage, Guard, Nest};
use crate::edit::{ValueMap, always_take, block_like, only_if};
use crate::kernel::{self, Built, FaultSink, Level, Order, PrivateArray, Spec, State};
use crate::loops::inductions;
use crate::schedule::{Form, Kind, Mapping, Parallel};

/// One form being generated, and what it shares with the others.
pub struct Launching<'a> {
    pub(super) owner: Owner,
    pub name: &'a str,
    /// With no order, vectors or bins yet.
    pub spec: Spec<'a>,
    pub variables: &'a [Variable],
    /// For the tiled forms of the mapping, once one has needed it.
    pub(super) diagnosis: &'a OnceCell<Diagnosis>,
}

impl Generator {
    pub(super) fn parallel(&mut self, parallel: Parallel) -> Function {
        let Parallel { mut nest, reductions, partials, private_arrays, provable_checks, mappings, .. } = parallel;
        let state = State::new(&nest, &reductions);
        let variables: Vec<_> = parallel.ordered.iter().map(|it| Variable::new(&mut nest, it.params[0])).collect();

        let (start, launched) = (nest.func.add_block(), nest.func.add_block());
        let if_empty = (partials.is_some() || !variables.is_empty()).then_some(launched);
        let counted = self.require(&mut nest.func, start, parallel.count_is_known.as_slice(), None);
        let (count, resume, mut at) = self.enter(&mut nest, counted, &parallel.guards, if_empty);
        for written in partials.into_iter().chain(variables.iter().flat_map(|it| [it.result, it.carried])) {
            Builder::at(&mut nest.func, at).effect(Op::Discard, &[written]);
        }
        for (number, (mapping, forms)) in mappings.iter().enumerate() {
            let next = (number + 1 < mappings.len()).then(|| nest.func.add_block());
            let passed = self.require(&mut nest.func, at, &mapping.guards, next);
            let diagnosis = OnceCell::new();
            let mut rung = describe_accesses(&mut nest, mapping, passed);
            let weigh = |form: &Form| Alternative { label: form.name.clone(), cost: form.cost.clone() };
            let choice = Choice::new(nest.loc(), forms.iter().map(weigh).collect(), Some(parallel.operations.clone()));
            let legal: Vec<_> = forms.iter().map(|form| form.is_legal).collect();
            let mask = self.choose(&mut Builder::at(&mut nest.func, rung), choice, &legal, &parallel.sizes.0);
            for (number, form) in forms.iter().enumerate() {
                let mut b = Builder::at(&mut nest.func, rung);
                if number + 1 < forms.len() {
                    rung = b.func.add_block();
                    continue_if_chosen(&mut b, mask, number, rung);
                }
                let spec = Spec {
                    levels: mapping.levels.clone(),
                    accesses: &mapping.accesses,
                    reductions: &reductions,
                    partials,
                    private_arrays: &private_arrays,
                    is_vouched: mapping.is_vouched,
                    proved_checks: if form.is_unchecked { &provable_checks } else { &[] },
                    inputs_are_apart: form.is_unchecked,
                    stops_early: !form.is_unchecked,
                    ..Spec::default()
                };
                let (chosen, owner) = (b.block, Owner { loc: nest.loc(), version: Some(form.version) });
                let done = self.form(
                    &mut nest,
                    chosen,
                    &form.kind,
                    &Launching { owner, name: &form.name, spec, variables: &variables, diagnosis: &diagnosis },
                );
                Builder::at(&mut nest.func, done).jump(launched, &[]);
            }
            at = next.unwrap_or(at);
        }

        Builder::at(&mut nest.func, launched).effect(Op::EndFootprints, &[]);
        let (mut values, owner) = (values_after(&mut nest, launched, count), Owner { loc: nest.loc(), version: None });
        let mut b = Builder { loc: owner.loc, ..Builder::at(&mut nest.func, launched) };
        if let Some(partials) = partials {
            let (total, shape) = (state.allocate_total(&mut b), state.total_launch(&mut b));
            let mut built =
                Built { kernel: state.total_kernel("total"), inputs: vec![partials, total], may_spin: false };
            built.kernel.joinable = self.joins.then(|| joins::single_block(true).into());
            self.launch(&mut b, owner, built, shape);
            state.apply_total(&mut b, &reductions, total, &mut values);
        }
        values.extend(variables.iter().map(|it| (it.param, it.last(&mut b, count))));
        let last: Vec<_> = nest.func[nest.shape.header(nest.root)].params.iter().map(|param| values[param]).collect();
        Builder::at(&mut nest.func, launched).jump(resume, &last);
        let ends = nest.trip(nest.root).is_some_and(|trip| nest.func.bits(trip.ends) == Some(1));
        connect(nest, start, ends)
    }

    /// Builds from `at` the launches of one form, and gives the block in which to go on.
    fn form(&mut self, nest: &mut Nest, at: Block, kind: &Kind, launching: &Launching) -> Block {
        let Launching { owner, name, ref spec, variables, .. } = *launching;
        match kind {
            Kind::Tiled(tiled) => return self.tiled(nest, at, tiled, launching),
            Kind::Strided { vectors, bins } => {
                self.strided(
                    nest,
                    at,
                    owner,
                    name,
                    &Spec { vectors: vectors.as_ref(), bins: bins.as_ref(), ..spec.clone() },
                );
            }
            Kind::Sequential => {
                let levels = spec.levels.iter().map(|&level| Level { axis: None, ..level }).collect();
                let results: Vec<_> = variables.iter().map(|it| [it.param, it.result]).collect();
                let spec = Spec {
                    levels,
                    order: Order::Sequential(&results),
                    is_vouched: false,
                    stops_early: false,
                    ..spec.clone()
                };
                self.strided(nest, at, owner, name, &spec);
            }
            Kind::Recorded(recording) => return self.record_in_strips(nest, at, recording, launching),
            Kind::Direct(totals) => return self.fold_directly(nest, at, totals, launching),
        }
        at
    }

    /// Launches a kernel that keeps the nest's shape, and whose faults fail the work.
    pub(super) fn strided(&mut self, nest: &mut Nest, at: Block, owner: Owner, name: &str, spec: &Spec) {
        let state = State::new(nest, spec.reductions);
        let mut b = Builder::at(&mut nest.func, at);
        let (sink, mut shape) = (FaultSink::of_plan(&mut b), spec.shape(&mut b, &state));
        let private_arrays = &PrivateArray::set_aside(&mut b, spec.private_arrays, &mut shape[..3]);
        let mut built = kernel::build(nest, &Spec { private_arrays, ..spec.clone() }, sink, name);
        if self.joins {
            joins::describe_strided(nest, spec, &mut built);
        }
        self.launch(&mut Builder::at(&mut nest.func, at), owner, built, shape);
    }

    /// Builds in `start` what comes before any launch. Gives the root's count, a block that takes the values of its
    /// header after the launches, and the block that is reached if there is anything to do. An empty
    /// reduction goes on at `if_empty`, so that its result has one source and can stay on the device.
    pub(super) fn enter(
        &mut self,
        nest: &mut Nest,
        start: Block,
        guards: &[Guard],
        if_empty: Option<Block>,
    ) -> (Value, Block, Block) {
        let (header, trip) = (nest.shape.header(nest.root), nest.trip(nest.root).expect("the root is counted"));
        let first = nest.func[nest.shape.preheader(nest.root)].end.edges()[0].args.clone();
        let (resume, params) = block_like(&mut nest.func, &first);
        Builder::at(&mut nest.func, resume).jump(header, &params);
        let mut b = Builder::at(&mut nest.func, start);
        let runs = b.compare_with(Cond::Ne, trip.count, 0);
        b.continue_if(runs, if_empty.map_or_else(|| Edge::new(resume, &first), |block| Edge::new(block, &[])));
        let running = b.block;
        (trip.count, resume, self.require(&mut nest.func, running, guards, None))
    }
}

/// The parameters of the root's header after `count` iterations, those of reductions still at their first values.
pub fn values_after(nest: &mut Nest, block: Block, count: Value) -> ValueMap {
    let carried = nest.shape.carried(&nest.func, nest.root);
    let mut values: ValueMap = carried.into_iter().map(|[param, first, _]| (param, first)).collect();
    let known = inductions(&nest.func, &nest.shape, nest.root);
    let mut b = Builder::at(&mut nest.func, block);
    values.extend(known.iter().map(|it| (it.param, it.after(&mut b, count))));
    values
}

/// Puts the launches before the loop, which stays to compute the results from its header's values. Unless it `ends`
/// there, it also runs what is left on the host: an iteration that leaves early, or those after a counter wraps.
pub fn connect(mut nest: Nest, start: Block, ends: bool) -> Function {
    if ends {
        always_take(&mut nest.func, nest.shape.header(nest.root), nest.counted[&nest.root].leave());
    }
    nest.host().jump(start, &[]);
    nest.func
}

/// Tells the runtime which elements the nest uses, and which arrays it overwrites. Gives the block in which to go on.
fn describe_accesses(nest: &mut Nest, mapping: &Mapping, at: Block) -> Block {
    let coverage = coverage(nest, mapping);
    let at = nest.declare_footprints(&coverage, at);
    discard_covered(&coverage, Builder::at(&mut nest.func, at))
}

pub fn coverage(nest: &mut Nest, mapping: &Mapping) -> Vec<Coverage> {
    let threads = mapping.threads();
    let is_exclusive = mapping.is_proved && threads.len() == mapping.levels.len();
    if is_exclusive { nest.coverage(&mapping.accesses, &threads) } else { Vec::new() }
}

pub fn discard_covered(coverage: &[Coverage], mut b: Builder) -> Block {
    for &Coverage { array, elements, .. } in coverage.iter().filter(|it| !it.is_also_read) {
        let length = b.length(array);
        let length = b.convert(Type::I64, length);
        let is_covered = b.compare(Cond::Eq, elements, length);
        only_if(&mut b, is_covered, |b| b.effect(Op::Discard, &[array]));
    }
    b.block
}
