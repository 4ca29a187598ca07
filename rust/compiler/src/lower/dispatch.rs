//! Host code that tests a nest's guards, launches a kernel, and goes on from where the loop would have ended.

use cortado_ir::{Block, Builder, Cond, Edge, Function, Op, Refusal, Value};

use super::Lowering;
use super::mapping::{Choice, choices};
use super::variants::Shared;
use crate::analysis::{Guard, Nest, Reduction};
use crate::edit::{Uses, ValueMap, always_take, block_like};
use crate::kernel::{PrivateArray, State};
use crate::loops::inductions;
use crate::refusals;

impl Lowering {
    /// Lowers a nest whose root is counted and has no other exit.
    pub(super) fn dispatch(&mut self, mut nest: Nest) -> Result<Function, Refusal> {
        let uses = Uses::new(&nest.func, &nest.shape.cfg);
        let reductions = nest.reductions(&uses)?;
        let choices = choices(&mut nest, &reductions, &uses)?;
        self.dispatch_among(nest, reductions, choices)
    }

    /// Launches the first of the choices whose guards hold.
    pub(super) fn dispatch_among(
        &mut self,
        mut nest: Nest,
        reductions: Vec<Reduction>,
        mut choices: Vec<Choice>,
    ) -> Result<Function, Refusal> {
        self.admit(&nest, &reductions, &mut choices)?;
        let (private_arrays, fits) = PrivateArray::all(&mut nest)?;
        let state = State::new(&nest, &reductions);
        let partials = (!reductions.is_empty()).then(|| state.allocate_partials(&mut nest.host()));
        self.report.parallel(&nest, &choices[0], &reductions);

        let (start, launched) = (nest.func.add_block(), nest.func.add_block());
        let (count, resume, mut at) = self.enter(&mut nest, start, &fits, partials.map(|_| launched));
        partials.into_iter().for_each(|partials| Builder::at(&mut nest.func, at).effect(Op::Discard, &[partials]));
        let proofs = nest.provable_checks();
        for (number, choice) in choices.iter().enumerate() {
            // A choice with no guards is the last that can be reached.
            let next = (number + 1 < choices.len() && !choice.guards.is_empty()).then(|| nest.func.add_block());
            let passed = self.require(&mut nest.func, at, &choice.guards, next);
            let shared = Shared { reductions: &reductions, partials, private_arrays: &private_arrays, proofs: &proofs };
            self.launch_variants(&mut nest, choice, &shared, [passed, launched])?;
            let Some(next) = next else { break };
            at = next;
        }

        Builder::at(&mut nest.func, launched).effect(Op::EndFootprints, &[]);
        let mut values = values_after(&mut nest, launched, count);
        if let Some(partials) = partials {
            let name = self.kernel_name(&nest, "total");
            let mut b = Builder::at(&mut nest.func, launched);
            let (total, shape) = (state.allocate_total(&mut b), state.total_launch(&mut b));
            let (kernel, inputs) = state.total_kernel(name, partials, total);
            b.effect(Op::Launch(self.add_kernel(kernel)), &[&shape[..], &inputs].concat());
            state.apply_total(&mut b, &reductions, total, &mut values);
        }
        let last: Vec<_> = nest.func[nest.shape.header(nest.root)].params.iter().map(|param| values[param]).collect();
        Builder::at(&mut nest.func, launched).jump(resume, &last);
        let ends = nest.trip(nest.root).is_some_and(|trip| nest.func.bits(trip.ends) == Some(1));
        Ok(connect(nest, start, ends))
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
        let known = nest.guard(&[trip.known], refusals::counter_wraps(nest.func[header].loc));
        let counted = self.require(&mut nest.func, start, known.as_slice(), None);
        let mut b = Builder::at(&mut nest.func, counted);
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
