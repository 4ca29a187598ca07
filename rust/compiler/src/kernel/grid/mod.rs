//! Turns a grid's nest, which has a loop for each axis of its blocks and of their threads, into a kernel.

mod faults;
mod shared;

use cortado_ir::{BinaryOp, Builder, Cfg, Cond, Elem, Function, Geometry, GridOp, Kernel, Op, Terminator, Type, Value};

pub use shared::SharedLayout;

use super::finish::{drop_unused, extract_kernel};
use super::{Built, PrivateArray};
use crate::analysis::Nest;
use crate::edit::{always_take, instructions, remove};
use crate::loops::{LoopId, dwindles};
use crate::optimise::{
    self, LAUNCH_ALIGNMENT, Unrolling, factor_out_constants, flatten, merge_adjacent, promote_arrays, worth_aligning,
};
use crate::simplify::{simplify, sink};

/// Authors of such kernels count on short loops being written out, as a CUDA compiler does.
const UNROLLED_INSTRUCTIONS: usize = 3000;
const MAX_BLOCK_THREADS: u32 = 1024;

/// What a grid's kernels have in common.
pub struct GridNest {
    pub nest: Nest,
    /// The loops that stand for the threads, outermost first, each with the register that takes its counter's place.
    pub levels: Vec<(LoopId, Op)>,
    /// Host values.
    pub block: [Value; 3],
    pub shared: SharedLayout,
    pub private_arrays: Vec<PrivateArray>,
}

/// What a launch has made sure of.
#[derive(Clone, Copy, Default)]
pub struct Promises<'a> {
    pub proved_checks: &'a [Value],
    /// Loads from arrays that no thread writes.
    pub constant_loads: &'a [Value],
}

impl GridNest {
    /// Gives kernels, the better first, each with a host condition that it needs beyond the promises. The last needs
    /// none.
    pub fn build(&mut self, promises: Option<Promises>, name: &str) -> Vec<(Value, Built)> {
        let mut b = self.nest.host();
        let sink = [
            b.op(Op::FaultRecord, Type::Array(Elem::Long), &[]),
            b.op(Op::FaultFlag, Type::Array(Elem::Int), &[]),
            b.op(Op::LaunchCount, Type::I64, &[]),
        ];
        let (mut func, inputs) = self.one_thread(promises.unwrap_or_default(), sink);
        flatten(&mut func, Unrolling::Short { max_instructions: UNROLLED_INSTRUCTIONS });
        factor_out_constants(&mut func);
        simplify(&mut func);
        shared::zero(&mut func, self.block.map(|size| self.nest.func.int(size)));
        let aligned = if promises.is_some() { worth_aligning(&func) } else { Vec::new() };
        let mut b = self.nest.host();
        let passed = func.params().iter().zip(&inputs).filter(|(param, _)| aligned.contains(param));
        let bits = passed.fold(b.i32(0), |bits, (_, &input)| b.or(bits, input));
        let low_bits = b.binary_with(BinaryOp::And, bits, LAUNCH_ALIGNMENT - 1);
        let (is_aligned, always) = (b.compare_with(Cond::Eq, low_bits, 0), b.bool(true));

        let finish = |aligned: &[Value], name: String| self.finish(func.clone(), inputs.clone(), aligned, name);
        let better = (!aligned.is_empty()).then(|| (is_aligned, finish(&aligned, format!("{name}_aligned"))));
        better.into_iter().chain([(always, finish(&[], name.to_owned()))]).collect()
    }

    fn finish(&self, mut func: Function, mut inputs: Vec<Value>, aligned: &[Value], name: String) -> Built {
        merge_adjacent(&mut func, aligned);
        faults::report(&mut func);
        promote_arrays(&mut func);
        simplify(&mut func);
        optimise::run(&mut func, "hoist", "expose-offsets");
        unwatch_if_independent(&mut func);
        simplify(&mut func);
        sink(&mut func);
        drop_unused(&mut func, &mut inputs);
        let kernel =
            Kernel { name, function: func, geometry: Geometry::Exact { max_threads: MAX_BLOCK_THREADS } }.into();
        let may_spin =
            self.nest.shape.loops.all().any(|it| {
                !self.nest.counted.contains_key(&it.id) && !dwindles(&self.nest.func, &self.nest.shape, it.id)
            });
        Built { kernel, inputs, may_spin }
    }

    /// The nest with each level entered once, at the thread's own index.
    fn one_thread(&self, promises: Promises, sink: [Value; 3]) -> (Function, Vec<Value>) {
        let Nest { shape, counted, root, .. } = &self.nest;
        let mut func = self.nest.func.clone();
        remove(&mut func, self.nest.blocks(), promises.proved_checks.iter().copied());
        promises.constant_loads.iter().for_each(|&load| func[load].op = Op::LoadConstant);

        let start = func.add_block();
        func[start].end = func[shape.preheader(*root)].end.clone();
        Builder::at(&mut func, start).effect(Op::Grid(GridOp::Watch), &sink);
        for &(id, register) in &self.levels {
            let before = if id == *root { start } else { shape.preheader(id) };
            let index = Builder::at(&mut func, start).op(register, Type::I32, &[]);
            func[before].end.edges_mut()[0].args[0] = index;
            always_take(&mut func, shape.header(id), counted[&id].stay);
            func[shape.latch(id)].end = Terminator::Return(Default::default());
        }
        self.shared.place(&mut func, start, self.nest.blocks());
        self.private_arrays.iter().for_each(|array| array.zero(&mut func, &self.nest));
        extract_kernel(func, start)
    }
}

/// Threads that only read and write global memory need no fault record for the simulator to report in.
fn unwatch_if_independent(func: &mut Function) {
    let watch = Op::Grid(GridOp::Watch);
    let cooperates = |op: Op| op != watch && matches!(op, Op::Grid(_) | Op::Barrier | Op::Shuffle | Op::SharedArray);
    let order = Cfg::new(func).order;
    if !instructions(func, &order).any(|(_, inst)| cooperates(func[inst].op)) {
        let Function { blocks, values, .. } = func;
        order.iter().for_each(|&block| blocks[block].insts.retain(|&inst| values[inst].op != watch));
    }
}
