//! The kernels for one choice of threads, from the fastest to the one that checks everything. The driver compiles
//! only those that are launched.

use cortado_ir::gate::MAX_PARAMETER_WORDS;
use cortado_ir::{Axis, BinaryOp, Block, Builder, Cond, Edge, Function, Op, Refusal, Type, Value};

use super::Lowering;
use super::mapping::Choice;
use crate::analysis::{Coverage, Nest, Reduction};
use crate::edit::{call, only_if, when};
use crate::kernel::{self, Bins, Built, FaultSink, Mapping, PrivateArray, State, Variant};
use crate::refusals;

/// What does not depend on the choice.
pub struct Shared<'a> {
    pub reductions: &'a [Reduction],
    pub partials: Option<Value>,
    pub private_arrays: &'a [PrivateArray],
    /// The checks that can be left out, and the condition for that.
    pub proofs: &'a (Vec<Value>, Value),
}

impl Lowering {
    /// Builds from `at` the code that launches one of the variants and goes to `launched`.
    pub(super) fn launch_variants(
        &mut self,
        nest: &mut Nest,
        choice: &Choice,
        shared: &Shared,
        [at, launched]: [Block; 2],
    ) -> Result<(), Refusal> {
        let Shared { reductions, partials, private_arrays, proofs: (proved_checks, proved) } = *shared;
        let mapping =
            Mapping { levels: choice.levels.clone(), accesses: &choice.accesses, reductions, partials, private_arrays };
        let scratch = State::new(nest, reductions).shared_bytes();
        let bins = Bins::new(nest, &choice.accesses, scratch);
        let is_flat = nest.shape.loops[nest.root].children.is_empty() && private_arrays.is_empty();
        let vectors = is_flat.then(|| nest.vectors(&choice.accesses, choice.is_proved)).flatten();

        let fast = Variant { proved_checks, inputs_are_apart: true, bins: bins.as_ref(), ..Variant::default() };
        let (apart, mut b) = (nest.inputs_are_apart(&choice.accesses, &choice.threads()), nest.host());
        let is_safe = b.and(*proved, apart);
        let fits = bins.as_ref().map_or(is_safe, |bins| b.and(is_safe, bins.guard));
        let ladder = [
            vectors.as_ref().map(|it| ("vector", b.and(fits, it.guard), Variant { vectors: Some(it), ..fast })),
            bins.as_ref().map(|_| ("binned", fits, fast)),
            Some(("fast", is_safe, Variant { bins: None, ..fast })),
            Some(("checked", b.bool(true), Variant { stops_early: true, ..Variant::default() })),
        ];

        let mut at = describe_accesses(nest, choice, at);
        let tiled = self.tiled(nest, choice, shared);
        if let Some((attempt, _)) = &tiled {
            let (args, mut b) = (nest.func.params().to_vec(), Builder::at(&mut nest.func, at));
            let no = b.bool(false);
            let is_done = when(&mut b, *proved, &[no], |b| call(b, attempt, &args).expect("the attempt answers"))[0];
            let is_left = b.not(is_done);
            b.continue_if(is_left, Edge::new(launched, &[]));
            at = b.block;
        }
        for (kind, guard, variant) in ladder.into_iter().flatten() {
            let (chosen, next, name) = (nest.func.add_block(), nest.func.add_block(), self.kernel_name(nest, kind));
            if nest.func.bits(guard) == Some(0) {
                continue;
            }
            let mut b = Builder::at(&mut nest.func, chosen);
            let sink = FaultSink::of_plan(&mut b);
            let shape = shape(&mut b, &mapping, variant, scratch);
            let mut built = kernel::build(nest, &mapping, variant, sink, name);
            if choice.is_vouched {
                sink.watch(&mut built.kernel, &mut built.inputs, &nest.func);
            }
            self.launch(nest, chosen, built, shape)?;
            Builder::at(&mut nest.func, chosen).jump(launched, &[]);
            if nest.func.bits(guard) == Some(1) {
                Builder::at(&mut nest.func, at).jump(chosen, &[]);
                break;
            }
            Builder::at(&mut nest.func, at).branch(guard, Edge::new(chosen, &[]), Edge::new(next, &[]));
            at = next;
        }
        self.report.tuned(
            tiled.map(|it| it.1),
            vectors.as_ref().map(|it| it.lanes),
            bins.is_some(),
            proved_checks.len(),
            nest.checks().len(),
        );
        Ok(())
    }

    pub(super) fn launch(
        &mut self,
        nest: &mut Nest,
        block: Block,
        built: Built,
        shape: [Value; 4],
    ) -> Result<(), Refusal> {
        if !fits_parameters(&nest.func, &built.inputs) {
            return Err(refusals::too_many_inputs(MAX_PARAMETER_WORDS / 2, nest.loc()));
        }
        let mut b = Builder::at(&mut nest.func, block);
        if built.may_spin {
            b.effect(Op::Confirm, &[]);
        }
        b.effect(Op::Launch(self.add_kernel(built.kernel)), &[&shape[..], &built.inputs].concat());
        Ok(())
    }
}

pub fn fits_parameters(func: &Function, inputs: &[Value]) -> bool {
    inputs.iter().map(|&input| 1 + usize::from(func.ty(input).is_array())).sum::<usize>() <= MAX_PARAMETER_WORDS
}

/// The extent along each axis, and the shared bytes.
pub fn shape(b: &mut Builder, mapping: &Mapping, variant: Variant, scratch: u32) -> [Value; 4] {
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| {
        let count = mapping.levels.iter().find(|level| level.axis == Some(axis)).map(|level| level.count);
        let points = count.map(|count| variant.vectors.map_or(count, |vectors| vectors.divide(b, count).1));
        points.map(|points| b.binary_with(BinaryOp::Max, points, 1)).unwrap_or_else(|| b.i64(1))
    });
    [x, y, z, variant.bins.map_or_else(|| b.i32(scratch as i32), |bins| bins.shared_bytes)]
}

/// Tells the runtime which elements the nest uses, and which arrays it overwrites. Gives the block in which to go on.
fn describe_accesses(nest: &mut Nest, choice: &Choice, at: Block) -> Block {
    let threads = choice.threads();
    let is_exclusive = choice.is_proved && threads.len() == choice.levels.len();
    let coverage = if is_exclusive { nest.coverage(&choice.accesses, &threads) } else { Vec::new() };
    let at = nest.declare_footprints(&coverage, at);
    let mut b = Builder::at(&mut nest.func, at);
    for &Coverage { array, elements, .. } in coverage.iter().filter(|it| !it.is_also_read) {
        let length = b.length(array);
        let length = b.convert(Type::I64, length);
        let is_covered = b.compare(Cond::Eq, elements, length);
        only_if(&mut b, is_covered, |b| b.effect(Op::Discard, &[array]));
    }
    b.block
}
