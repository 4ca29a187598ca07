//! What one iteration of a loop asks of the thread that runs it, for the cost model.

use cortado_ir::Block;
use cortado_plan::cost::Count;

use crate::analysis::{Access, Nest};
use crate::loops::LoopId;
use crate::schedule::demand::repeated_wait;
use crate::schedule::{Sizes, weight};

/// For a load that finds its element in the second-level cache, as most do that follow a barrier.
pub const NEAR_LOAD_CYCLES: f64 = 300.0;
/// For each instruction of a thread that has its multiprocessor nearly to itself.
pub const LONE_CYCLES: f64 = 5.0;

pub struct Effort<'a> {
    pub nest: &'a Nest,
    pub accesses: &'a [Access],
    pub sizes: &'a mut Sizes,
}

impl Effort<'_> {
    pub fn trip(&mut self, id: LoopId, unit: i32) -> Count {
        self.sizes.trip(self.nest, id, unit as u32)
    }

    /// How often a block runs in one iteration of a loop.
    pub fn runs(&mut self, id: LoopId, block: Block) -> Count {
        let inner = self.nest.shape.loops.around(block).take_while(|&it| it != id);
        inner.fold(Count::constant(1.0), |runs, it| runs.times(&self.sizes.trip(self.nest, it, 1)))
    }

    /// The sum over an iteration's blocks of what each run of one takes.
    pub fn sum(&mut self, id: LoopId, each: impl Fn(Block) -> f64) -> Count {
        let mut all = Count::default();
        for &block in self.nest.shape.loops[id].blocks.iter().filter(|&&it| !self.nest.rare.contains(it)) {
            all.add(each(block), &self.runs(id, block));
        }
        all
    }

    pub fn instructions(&mut self, id: LoopId) -> Count {
        let nest = self.nest;
        self.sum(id, |block| instructions(nest, block))
    }

    /// The cycles for which an iteration waits for the loads of its inner loops, and of its own if it `is_repeated` by one
    /// thread.
    pub fn waits(&mut self, id: LoopId, is_repeated: bool) -> Count {
        let (nest, accesses) = (self.nest, self.accesses);
        self.sum(id, |block| {
            let own = nest.shape.loops.innermost(block).filter(|&it| is_repeated || it != id);
            let each =
                accesses.iter().filter(|it| it.block == block).filter_map(|it| Some(repeated_wait(nest, it, own?)));
            each.fold(0.0, f64::max)
        })
    }

    /// The cycles that an iteration takes a thread that runs it after the one before.
    pub fn in_order(&mut self, id: LoopId) -> Count {
        let mut cycles = self.waits(id, true).scaled(2.0);
        cycles.add(LONE_CYCLES, &self.instructions(id));
        cycles
    }

    /// The cycles for which an iteration keeps its warp's cache busy, where neighbouring threads are `along` a loop.
    pub fn cache_cycles(&mut self, id: LoopId, along: LoopId) -> Count {
        let (nest, accesses) = (self.nest, self.accesses);
        let cycles = |access: &Access| match stride(nest, access, along) {
            Some(0) => 1.0,
            Some(step @ ..8) => f64::from(step * nest.func.elem(access.array).bytes()) / 2.0,
            _ => 32.0,
        };
        self.sum(id, |block| accesses.iter().filter(|it| it.block == block).map(cycles).sum())
    }
}

pub fn instructions(nest: &Nest, block: Block) -> f64 {
    nest.func[block].insts.iter().map(|&it| weight(nest.func[it].op)).sum()
}

/// How many elements apart an access is in successive iterations of a loop, if that is a constant.
pub fn stride(nest: &Nest, access: &Access, id: LoopId) -> Option<u32> {
    let index = access.cell.as_ref().map_or(&access.index, |[column, _]| column);
    let stays_in_row = access.cell.as_ref().is_none_or(|[_, row]| !row.vars().contains(&nest.identity(id)));
    index.coefficient(nest.identity(id)).as_constant().filter(|_| stays_in_row).map(i32::unsigned_abs)
}
