//! Arrays allocated inside a parallel loop, which belong to a thread.
//!
//! A small one is in the thread's own memory. A large one is **spilled**: the host allocates a slice of global memory
//! for each thread, and launches no more threads than it has room for. If earlier arrays from the same line may still
//! be in use, there is room for each of those as well, and the new one takes whichever is free.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Function, Op, Origins, Refusal, Type, UnaryOp, Value};

use super::threads::{linear_index, thread_in_block};
use crate::analysis::{Guard, Nest};
use crate::edit::{Uses, at_start, for_each, keep, reachable, replace_with};
use crate::optimise::live_blocks;
use crate::refusals;

/// The driver reserves a kernel's private memory for every thread that the device can hold.
pub const MAX_CONSTANT_BYTES: u32 = 16 << 10;
/// The room that a thread's own memory gives an array whose length has no constant bound.
const VARIABLE_BYTES: u32 = 2 << 10;
/// The room for arrays whose length has no bound at all.
pub const UNBOUNDED_BYTES: u32 = 64 << 10;
/// What a launch may set aside for spilled arrays, but that it always has a warp.
const SPILL_BYTES: i64 = 1 << 30;
pub const MAX_SPILLED_BYTES: u32 = 32 << 20;
const MIN_THREADS: i64 = 32;
const MAX_THREADS: i64 = 1 << 18;

#[derive(Clone, Debug)]
pub struct PrivateArray {
    allocation: Value,
    room: Room,
    /// The values that may be its earlier arrays, and a block before the loops that carry those.
    earlier: Option<(Vec<Value>, Block)>,
}

#[derive(Clone, Copy, Debug)]
enum Room {
    Own(u32),
    /// Host values: the `I32` capacity, and once a launch has set it aside, the array of all threads' slices.
    Spilled(Value, Option<Value>),
}

/// Every allocation in a nest.
pub struct PrivateArrays {
    pub all: Vec<PrivateArray>,
    /// Under which each fits its room.
    pub guards: Vec<Guard>,
    /// The host condition that none needs to be spilled.
    pub are_small: Value,
}

impl PrivateArrays {
    pub fn of(nest: &mut Nest, may_spill: bool) -> Result<PrivateArrays, Refusal> {
        let allocations: Vec<_> = nest.instructions().filter(|&(_, inst)| nest.func[inst].op == Op::NewArray).collect();
        let origins = Origins::new(&nest.func, &nest.shape.cfg);
        let mut found = PrivateArrays { all: Vec::new(), guards: Vec::new(), are_small: nest.host().bool(true) };
        for (block, allocation) in allocations {
            let (length, loc) = (nest.func[allocation].args[0], nest.func[allocation].loc);
            let earlier = earlier_arrays(nest, &origins, block, allocation)?;
            let (span, bytes) = (nest.span(length, block), nest.func.elem(allocation).bytes());
            let most = nest.func.int(span.high);
            let own_limit = if most.is_some() { MAX_CONSTANT_BYTES } else { VARIABLE_BYTES } / bytes;
            let mut b = nest.host();
            let is_small = b.compare_with(Cond::Le, span.high, own_limit.into());
            found.are_small = b.and(found.are_small, is_small);

            let copies = earlier.as_ref().map_or(1, |it| 1 + it.0.len() as u32);
            let (room, limit) = if may_spill && b.func.bits(is_small) != Some(1) {
                let capacity = b.binary_with(BinaryOp::Max, span.high, 1);
                (Room::Spilled(b.convert(Type::I32, capacity), None), MAX_SPILLED_BYTES / bytes / copies)
            } else {
                (Room::Own(most.map_or(own_limit, |most| most.max(1) as u32)), own_limit)
            };
            let (fits, refusal) =
                (b.compare_with(Cond::Le, span.high, limit.into()), refusals::private_array_too_large(limit, loc));
            if !span.has_high || nest.func.bits(fits) == Some(0) {
                return Err(refusal);
            }
            found.guards.extend(nest.guard(&[fits], refusal));
            found.all.push(PrivateArray { allocation, room, earlier });
        }
        Ok(found)
    }
}

/// Fails if one iteration of the root hands such an array to the next.
fn earlier_arrays(
    nest: &Nest,
    origins: &Origins,
    block: Block,
    allocation: Value,
) -> Result<Option<(Vec<Value>, Block)>, Refusal> {
    let (func, shape) = (&nest.func, &nest.shape);
    let may_be_it = |value: &Value| *value != allocation && origins.of(*value).contains(&allocation);
    let carrying = shape.loops.around(block).filter(|&id| func[shape.header(id)].params.iter().any(may_be_it));
    let Some(outermost) = carrying.last() else { return Ok(None) };
    if outermost == nest.root {
        return Err(refusals::private_array_outlives(func[allocation].loc));
    }
    let uses = Uses::new(func, &shape.cfg);
    let earlier_in_block: Vec<_> = func[block].values().take_while(|&it| it != allocation).collect();
    let is_live = |value: &Value| {
        earlier_in_block.contains(value) || live_blocks(&shape.cfg, &uses, *value, shape.homes[*value]).contains(&block)
    };
    let values = shape.loops[outermost].blocks.iter().flat_map(|&it| func[it].values());
    Ok(Some((values.filter(may_be_it).filter(is_live).collect(), shape.preheader(outermost))))
}

impl PrivateArray {
    pub fn is_carried(&self) -> bool {
        self.earlier.is_some()
    }

    pub fn is_spilled(&self) -> bool {
        matches!(self.room, Room::Spilled(..))
    }

    fn copies(&self) -> i64 {
        self.earlier.as_ref().map_or(1, |it| 1 + it.0.len() as i64)
    }

    /// Host code: allocates the slices of the arrays that are spilled, and cuts a launch's extents down to them.
    pub fn set_aside(b: &mut Builder, arrays: &[PrivateArray], extents: &mut [Value]) -> Vec<PrivateArray> {
        let mut arrays = arrays.to_vec();
        let mut spilled = Vec::new();
        for array in &mut arrays {
            let (copies, elem) = (array.copies(), b.func.elem(array.allocation));
            if let Room::Spilled(capacity, storage) = &mut array.room {
                let capacity = b.convert(Type::I64, *capacity);
                spilled.push((b.binary_with(BinaryOp::Mul, capacity, copies), elem, storage));
            }
        }
        if spilled.is_empty() {
            return arrays;
        }
        let bytes = spilled.iter().fold(b.i64(0), |all, &(elements, elem, _)| {
            let own = b.binary_with(BinaryOp::Mul, elements, elem.bytes().into());
            b.add(all, own)
        });
        let budget = b.i64(SPILL_BYTES);
        let most = b.binary(BinaryOp::Div, budget, bytes);
        let most = b.binary_with(BinaryOp::Max, most, MIN_THREADS);
        let most = b.binary_with(BinaryOp::Min, most, MAX_THREADS);
        // Extents that are powers of two fill their blocks, so a launch has no thread beyond them or one warp.
        let (mut left, mut threads) = (power_of_two_within(b, most), b.i64(1));
        for extent in extents {
            let twice = b.add(*extent, *extent);
            let below_twice = b.binary_with(BinaryOp::Sub, twice, 1);
            let wanted = b.min(below_twice, left);
            *extent = power_of_two_within(b, wanted);
            (left, threads) = (b.binary(BinaryOp::Div, left, *extent), b.mul(threads, *extent));
        }
        let threads = b.binary_with(BinaryOp::Max, threads, MIN_THREADS);
        for (elements, elem, storage) in spilled {
            let length = b.mul(elements, threads);
            let length = b.convert(Type::I32, length);
            *storage = Some(b.scratch(elem, length));
        }
        arrays
    }

    /// Gives the allocation its room, in a copy of the nest's function, and a loop that zeroes it.
    pub(super) fn zero(&self, func: &mut Function, nest: &Nest) {
        let allocation = self.allocation;
        let blocks = reachable(func, nest.shape.homes[allocation], |_| false);
        let holds_it = |&block: &Block| func[block].insts.contains(&allocation);
        let block = blocks.into_iter().find(holds_it).expect("splitting a block keeps its parts reachable");
        let (length, is_scratch, ty) = (func[allocation].args[0], func.is_scratch(allocation), func.ty(allocation));
        let own = match (self.room, &self.earlier) {
            (Room::Own(capacity), Some((_, before))) => Some(at_start(func, *before, |b| {
                let all = b.i32(capacity as i32 * self.copies() as i32);
                b.op(Op::PrivateArray(capacity * self.copies() as u32), ty, &[all])
            })),
            _ => None,
        };
        replace_with(func, block, allocation, |b| {
            let (op, args) = match (self.room, own) {
                (Room::Own(capacity), None) => (Op::PrivateArray(capacity), vec![length]),
                (Room::Own(capacity), Some(storage)) => {
                    let [first, capacity] = [b.i32(0), b.i32(capacity as i32)];
                    (Op::Slice, vec![storage, self.free_start(b, storage, first, capacity), length])
                }
                (Room::Spilled(capacity, storage), _) => {
                    let storage = storage.expect("the launch has set room aside");
                    let ((thread, threads), (block, _)) =
                        (thread_in_block(b), linear_index(b, Op::BlockIndex, Op::GridSize));
                    let (before, share) =
                        (b.mul(block, threads), b.binary_with(BinaryOp::Mul, capacity, self.copies()));
                    let number = b.add(before, thread);
                    let first = b.mul(number, share);
                    (Op::Slice, vec![storage, self.free_start(b, storage, first, capacity), length])
                }
            };
            (b.func[allocation].op, b.func[allocation].args) = (op, args.into());
            keep(b, allocation);
            if !is_scratch {
                let (range, zero) =
                    ([b.i32(0), length, b.i32(1)], b.func.constant(b.func.elem(allocation).value_type(), 0));
                for_each(b, range, |b, index| b.store(allocation, index, zero));
            }
        });
    }

    /// The start of one of the thread's copies that no earlier array is in.
    fn free_start(&self, b: &mut Builder, storage: Value, first: Value, capacity: Value) -> Value {
        let (mut start, mut chosen) = (first, first);
        let earlier = self.earlier.as_ref().map_or(&[][..], |it| &it.0);
        // The first is taken only if all the others are in use, and then it is not.
        for _ in earlier {
            start = b.add(start, capacity);
            let is_elsewhere = |&array: &Value| {
                let length = b.length(array);
                let view = b.op(Op::Slice, b.func.ty(array), &[storage, start, length]);
                let (differs, is_null) = (b.compare(Cond::Ne, view, array), b.compare_with(Cond::Lt, length, 0));
                b.or(differs, is_null)
            };
            let each: Vec<_> = earlier.iter().map(is_elsewhere).collect();
            let is_free = b.all(each);
            chosen = b.select(is_free, start, chosen);
        }
        chosen
    }
}

/// The greatest that is no more than a positive `I64`.
fn power_of_two_within(b: &mut Builder, limit: Value) -> Value {
    let (top, zeros) = (b.i64(i64::MIN), b.unary(UnaryOp::LeadingZeros, limit));
    b.binary(BinaryOp::ShrUnsigned, top, zeros)
}
