//! Arrays allocated inside a parallel loop, which live in the thread's own memory.

use cortado_ir::{Block, Cond, Function, Op, Origins, Refusal, Value};

use crate::analysis::{Guard, Nest};
use crate::edit::{for_each, keep, reachable, replace_with};
use crate::refusals;

/// The driver reserves a kernel's private memory for every thread that the device can hold.
const MAX_CONSTANT_BYTES: u32 = 16 * 1024;
/// The room given to an array whose length is not a constant.
const VARIABLE_BYTES: u32 = 2 * 1024;

#[derive(Clone, Copy, Debug)]
pub struct PrivateArray {
    allocation: Value,
    capacity: u32,
}

impl PrivateArray {
    /// Every allocation in a nest, and the guards under which each fits its storage.
    pub fn all(nest: &mut Nest) -> Result<(Vec<PrivateArray>, Vec<Guard>), Refusal> {
        let allocations: Vec<_> = nest.instructions().filter(|&(_, inst)| nest.func[inst].op == Op::NewArray).collect();
        let origins = Origins::new(&nest.func, &nest.shape.cfg);
        let (mut arrays, mut guards) = (Vec::new(), Vec::new());
        for (block, allocation) in allocations {
            let (length, loc) = (nest.func[allocation].args[0], nest.func[allocation].loc);
            let is_carried =
                |id| nest.func[nest.shape.header(id)].params.iter().any(|&it| origins.of(it).contains(&allocation));
            if nest.shape.loops.around(block).any(is_carried) {
                return Err(refusals::private_array_outlives(loc));
            }
            let bytes = if nest.func.int(length).is_some() { MAX_CONSTANT_BYTES } else { VARIABLE_BYTES };
            let limit = bytes / nest.func.elem(allocation).bytes();
            let (span, refusal) = (nest.span(length, block), refusals::private_array_too_large(limit, loc));
            let fits = nest.host().compare_with(Cond::Le, span.high, limit.into());
            if !span.has_high || nest.func.bits(fits) == Some(0) {
                return Err(refusal);
            }
            guards.extend(nest.guard(&[fits], refusal));
            arrays.push(PrivateArray {
                allocation,
                capacity: nest.func.int(span.high).map_or(limit, |most| most.max(1) as u32),
            });
        }
        Ok((arrays, guards))
    }

    /// Makes the allocation, in a copy of the nest's function, a private array and a loop that zeroes it.
    pub(super) fn zero(self, func: &mut Function, nest: &Nest) {
        let PrivateArray { allocation, capacity } = self;
        let blocks = reachable(func, nest.shape.homes[allocation], |_| false);
        let holds_it = |&block: &Block| func[block].insts.contains(&allocation);
        let block = blocks.into_iter().find(holds_it).expect("splitting a block keeps its parts reachable");
        func[allocation].op = Op::PrivateArray(capacity);
        let (length, zero) = (func[allocation].args[0], func.constant(func.elem(allocation).value_type(), 0));
        replace_with(func, block, allocation, |b| {
            keep(b, allocation);
            let range = [b.i32(0), length, b.i32(1)];
            for_each(b, range, |b, index| b.store(allocation, index, zero));
        });
    }
}
