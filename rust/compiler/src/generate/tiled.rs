//! Launches a tiled form. If its kernels leave a check to be noted rather than reported, one more finds the exception.

use cortado_ir::{Block, Builder, Edge, Op, Value};

use super::parallel::Launching;
use super::{Generator, joins};
use crate::analysis::Nest;
use crate::edit::keep;
use crate::kernel::{self, Built, FaultSink, Spec, State};
use crate::schedule::Tiled;

/// The nest in its own shape with its checks and no stores, which runs only if a check has failed. It is drafted once,
/// with these values standing for the flag and for the three of the [`FaultSink`].
pub struct Diagnosis {
    built: Built,
    stand_ins: [Value; 4],
}

impl Generator {
    /// Builds from `at`, and gives the block in which to go on.
    pub(super) fn tiled(&mut self, nest: &mut Nest, mut at: Block, tiled: &Tiled, launching: &Launching) -> Block {
        let done = nest.func.add_block();
        for (number, variant) in tiled.variants.iter().enumerate() {
            let mut b = Builder::at(&mut nest.func, at);
            if number + 1 < tiled.variants.len() {
                at = b.func.add_block();
                b.continue_if(variant.condition, Edge::new(at, &[]));
            }
            variant.suspect.iter().chain(&variant.scratch).for_each(|&array| keep(&mut b, array));
            variant.scratch.iter().for_each(|&array| b.effect(Op::Discard, &[array]));

            for (blueprint, blocks, passed) in variant.launches.iter().cloned() {
                let shape = [blocks, b.i64(1), b.i64(1), b.i32(blueprint.shared_bytes)];
                let joinable = self.joins.then(|| joins::of_tiled(&tiled.space, &blueprint)).flatten();
                let mut built =
                    Built { kernel: blueprint.kernel(tiled.space.clone()), inputs: passed, may_spin: false };
                built.kernel.joinable = joinable.map(Into::into);
                self.launch(&mut b, launching.owner, built, shape);
            }
            let launched = b.block;
            variant.suspect.into_iter().for_each(|suspect| self.diagnose(nest, launched, suspect, launching));
            Builder::at(&mut nest.func, launched).jump(done, &[]);
        }
        done
    }

    fn diagnose(&mut self, nest: &mut Nest, at: Block, suspect: Value, launching: &Launching) {
        let spec = Spec {
            only_if_set: Some(suspect),
            stops_early: true,
            is_vouched: false,
            reductions: &[],
            partials: None,
            ..launching.spec.clone()
        };
        let (state, mut b) = (State::new(nest, &[]), Builder::at(&mut nest.func, at));
        let (sink, shape) = (FaultSink::of_plan(&mut b), spec.shape(&mut b, &state));
        let FaultSink::Plan { record, flag, launch } = sink else { unreachable!("it is the plan's") };
        let own = [suspect, record, flag, launch];
        let Diagnosis { built, stand_ins } = launching
            .diagnosis
            .get_or_init(|| Diagnosis { built: kernel::build(nest, &spec, sink, "diagnose"), stand_ins: own });
        let input = |&input: &Value| stand_ins.iter().position(|&it| it == input).map_or(input, |at| own[at]);
        let built = Built { kernel: built.kernel.clone(), inputs: built.inputs.iter().map(input).collect(), ..*built };
        self.launch(&mut Builder::at(&mut nest.func, at), launching.owner, built, shape);
    }
}
