//! Places a grid's shared arrays, and zeroes those whose zeros a thread could see.

use cortado_ir::{
    Axis, BinaryOp, Block, Builder, Cfg, Cond, Elem, Function, GridOp, Op, Refusal, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Nest;
use crate::edit::{
    Use, Uses, ValueMap, evaluate, for_each, instructions, only_if, reachable, remove, split_block, substitute,
};
use crate::kernel::threads::thread_in_block;
use crate::loops::LoopId;
use crate::refusals;

/// Each array starts on such a boundary, for wide accesses and for the tensor cores.
const ALIGNMENT: i64 = 16;
/// How many operations deep a subscript is evaluated.
const MAX_DEPTH: u32 = 10;

pub struct SharedLayout {
    /// Each allocation, with its offset in bytes and its length as host values.
    arrays: Vec<[Value; 3]>,
    /// A host value, which stops at `i32::MAX`.
    pub bytes: Value,
}

impl SharedLayout {
    /// `thread` is the loop whose body is one thread's code.
    pub fn new(nest: &mut Nest, thread: LoopId) -> Result<SharedLayout, Refusal> {
        let allocations: Vec<_> =
            nest.instructions().filter(|it| nest.func[it.1].op == Op::Grid(GridOp::NewShared)).collect();
        let (mut arrays, mut end) = (Vec::new(), nest.host().i32(0));
        for (block, array) in allocations {
            let (length, loc) = (nest.func[array].args[0], nest.func[array].loc);
            if nest.shape.loops.innermost(block) != Some(thread) {
                return Err(refusals::grid::shared_array_in_loop(loc));
            }
            if !nest.is_invariant(length) {
                return Err(refusals::grid::shared_size_varies(loc));
            }
            arrays.push([array, end, length]);
            let mut b = nest.host();
            let (start, size) = (b.convert(Type::I64, end), padded_bytes(&mut b, array, length));
            let sum = b.add(start, size);
            end = b.binary_with(BinaryOp::Min, sum, i32::MAX.into());
            end = b.convert(Type::I32, end);
        }
        Ok(SharedLayout { arrays, bytes: end })
    }

    /// Defines the arrays in `start`, in place of their allocations.
    pub(super) fn place(&self, func: &mut Function, start: Block, blocks: &[Block]) {
        let mut b = Builder::at(func, start);
        let view =
            |&[array, offset, length]: &[Value; 3]| (array, b.op(Op::SharedArray, b.func.ty(array), &[offset, length]));
        let views: ValueMap = self.arrays.iter().map(view).collect();
        substitute(func, blocks, &views);
        remove(func, blocks, views.into_keys());
    }
}

/// An `I64`. A negative length takes no room: the thread that comes to allocate it throws.
fn padded_bytes(b: &mut Builder, array: Value, length: Value) -> Value {
    let length = b.binary_with(BinaryOp::Max, length, 0);
    let length = b.convert(Type::I64, length);
    let bytes = b.binary_with(BinaryOp::Mul, length, b.func.elem(array).bytes().into());
    let rounded = b.binary_with(BinaryOp::Add, bytes, ALIGNMENT - 1);
    b.binary_with(BinaryOp::And, rounded, -ALIGNMENT)
}

/// Starts a kernel with the stores and the barrier that this takes. `block` has the sizes that are constants.
pub(super) fn zero(func: &mut Function, block: [Option<i64>; 3]) {
    let cfg = Cfg::new(func);
    let arrays = instructions(func, &cfg.order).map(|it| it.1).filter(|&it| func[it].op == Op::SharedArray);
    let uses = Uses::new(func, &cfg);
    let arrays: Vec<_> =
        arrays.filter(|&array| is_overwritten(func, &cfg, &uses, array, block) != Some(true)).collect();
    if arrays.is_empty() {
        return;
    }
    let body = split_block(func, Function::ENTRY, 0);
    let mut b = Builder::at(func, Function::ENTRY);
    let (thread, threads) = thread_in_block(&mut b);
    let fixed_threads = block.into_iter().product::<Option<i64>>();
    let threads = fixed_threads.map_or(threads, |count| b.i32(count as i32));
    let [first, stride] = [thread, threads].map(|it| b.binary_with(BinaryOp::Mul, it, ALIGNMENT / 4));
    for array in arrays {
        let (offset, length) = (b.func[array].args[0], b.func[array].args[1]);
        let bytes = padded_bytes(&mut b, array, length);
        let bytes = b.convert(Type::I32, bytes);
        let count = b.binary_with(BinaryOp::Shr, bytes, 2);
        let (words, zero) = (b.op(Op::SharedArray, Type::Array(Elem::Int), &[offset, count]), b.i32(0));
        let clear = |b: &mut Builder, index: Value| {
            b.effect(Op::StoreVector, &[words, index, zero, zero, zero, zero]);
        };
        if b.func.int(count).zip(b.func.int(stride)).is_some_and(|(count, stride)| count <= stride) {
            let is_needed = b.compare(Cond::Lt, first, count);
            only_if(&mut b, is_needed, |b| clear(b, first));
        } else {
            for_each(&mut b, [first, count, stride], |b, index| clear(b, index));
        }
    }
    b.effect(Op::Barrier, &[]);
    b.jump(body, &[]);
}

/// Whether the threads between them store every element before the first barrier, and read none until then.
fn is_overwritten(func: &Function, cfg: &Cfg, uses: &Uses, array: Value, block: [Option<i64>; 3]) -> Option<bool> {
    let barrier = instructions(func, &cfg.order).find(|it| func[it.1].op == Op::Barrier)?;
    let position = |(block, inst): (Block, Value)| func[block].insts.iter().position(|&it| it == inst);
    let precedes = |a: (Block, Value), b: (Block, Value)| {
        if a.0 == b.0 { position(a) < position(b) } else { cfg.dominates(a.0, b.0) }
    };
    let returns = |block: &Block| matches!(func[*block].end, Terminator::Return(_));
    if barrier.0 != Function::ENTRY && reachable(func, Function::ENTRY, |it| it == barrier.0).iter().any(returns) {
        return None;
    }
    let mut subscripts = Vec::new();
    for &(home, user) in uses.of(array) {
        let Use::Inst(inst) = user else { return None };
        match func[inst].op {
            Op::Store => subscripts.extend(precedes((home, inst), barrier).then_some(func[inst].args[1])),
            Op::Length => {}
            op if (op.is_load() || op.is_store()) && precedes(barrier, (home, inst)) => {}
            _ => return None,
        }
    }
    let (length, [width, height, depth]) = (func.int(func[array].args[1])?, [block[0]?, block[1]?, block[2]?]);
    let register = |(_, inst): (Block, Value)| match func[inst].op {
        Op::ThreadIndex(axis) => Some((inst, axis)),
        _ => None,
    };
    let registers: Vec<(Value, Axis)> = instructions(func, &cfg.order).filter_map(register).collect();
    let mut stored = FxHashSet::default();
    for thread in 0..width * height * depth {
        let index = [thread % width, thread / width % height, thread / width / height];
        let known: FxHashMap<_, _> =
            registers.iter().map(|&(value, axis)| (value, index[axis as usize] as u64)).collect();
        stored.extend(subscripts.iter().filter_map(|&it| evaluate(func, &known, it, MAX_DEPTH)));
    }
    Some((0..length).all(|element| stored.contains(&(element as u64))))
}
