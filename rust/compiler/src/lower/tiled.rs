//! Host code that launches a tiled kernel, where a nest and its sizes suit one.

use cortado_ir::{Builder, Edge, Function, Op, Terminator, Values};

use super::Lowering;
use super::mapping::Choice;
use super::variants::{Shared, fits_parameters};
use crate::analysis::Nest;
use crate::tiles::{perfect_nest, tilings};

impl Lowering {
    /// A function with the nest's parameters, which says whether it has launched a kernel for the nest, and a
    /// description of that kernel. It may be called once the choice's guards and the proofs of the checks hold.
    pub(super) fn tiled(&mut self, nest: &Nest, choice: &Choice, shared: &Shared) -> Option<(Function, &'static str)> {
        let is_plain = shared.reductions.is_empty()
            && shared.private_arrays.is_empty()
            && shared.proofs.0.len() == nest.checks().len()
            && choice.accesses.iter().all(|access| access.accumulation.is_none());
        if !is_plain || choice.is_last_resort || nest.shape.loops[nest.root].children.is_empty() {
            return None;
        }
        let mut space = perfect_nest(nest, &choice.levels, &mut self.source)?;
        let (tilings, description) = tilings(&mut space)?;

        let mut b = space.nest.host();
        for mut tiling in tilings {
            if b.func.bits(tiling.guard) != Some(0) && fits_parameters(b.func, &tiling.inputs) {
                let next = b.func.add_block();
                b.continue_if(tiling.guard, Edge::new(next, &[]));
                tiling.kernel.name = self.kernel_name(nest, &tiling.kernel.name);
                let shape = [tiling.blocks, b.i64(1), b.i64(1), b.i32(tiling.shared_bytes)];
                b.effect(Op::Launch(self.add_kernel(tiling.kernel)), &[&shape[..], &tiling.inputs].concat());
                answer(&mut b, true);
                b.block = next;
            }
        }
        answer(&mut b, false);
        super::launches_kernels(&space.nest.func).then_some((space.nest.func, description))
    }
}

fn answer(b: &mut Builder, launched: bool) {
    let values = Values::from_slice(&[b.bool(launched)]);
    b.finish(Terminator::Return(values));
}
