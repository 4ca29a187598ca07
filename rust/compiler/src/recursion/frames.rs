//! The stack, on which a call keeps the values that are needed after it.

use cortado_ir::{BinaryOp, Builder, Cond, Elem, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

/// The depth is the greatest power of two between these whose frames fit the bytes.
const MAX_DEPTH: u32 = 2048;
const MIN_DEPTH: u32 = 64;
const STACK_BYTES: u32 = 16 << 10;
/// The driver reserves a kernel's stacks for every thread that the device can hold. So many stacks share these bytes,
/// as far as that leaves each the usual depth.
const ALL_STACKS_BYTES: u32 = 32 << 10;
const USUAL_DEPTH: u32 = 256;

/// How deep a stack is.
#[derive(Clone, Copy)]
pub enum Depth {
    Known(u32),
    /// As deep as fits, as one of so many.
    Among(u32),
}

impl Depth {
    fn for_frames_of(self, bytes: u32) -> u32 {
        match self {
            Depth::Known(depth) => depth,
            Depth::Among(stacks) => {
                let fitting = (ALL_STACKS_BYTES / stacks / bytes).max(USUAL_DEPTH).min(STACK_BYTES / bytes);
                1 << fitting.clamp(MIN_DEPTH, MAX_DEPTH).ilog2()
            }
        }
    }
}

/// Where a value of a frame is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Store {
    Words,
    DoubleWords,
    /// The host's table of arrays.
    Arrays,
}

/// How a frame keeps arrays.
pub enum Arrays {
    /// As its position among the values from outside that each may be.
    Numbered(FxHashMap<Value, Vec<Value>>),
    Held,
}

pub struct Stack {
    arrays: Arrays,
    /// For each store, the size of a frame, and for the first two the array.
    widths: [u32; 3],
    storage: [Option<Value>; 2],
    pub depth: u32,
}

impl Stack {
    /// Allocates room for frames with any of these lists of values.
    pub fn new(b: &mut Builder, frames: &[Vec<Value>], arrays: Arrays, depth: Depth) -> Stack {
        let mut stack = Stack { arrays, widths: [0; 3], storage: [None; 2], depth: MAX_DEPTH };
        for frame in frames {
            for (store, offset) in stack.layout(b.func, frame) {
                stack.widths[store as usize] = stack.widths[store as usize].max(offset + 1);
            }
        }
        let bytes = 4 * stack.widths[0] + 8 * stack.widths[1];
        stack.depth = depth.for_frames_of(bytes.max(1));
        stack.storage = [(0, Elem::Int), (1, Elem::Long)].map(|(at, elem)| {
            let length = b.i32((stack.widths[at] * stack.depth) as i32);
            (stack.widths[at] > 0).then(|| b.scratch(elem, length))
        });
        stack
    }

    fn layout(&self, func: &Function, frame: &[Value]) -> Vec<(Store, u32)> {
        let mut used = [0; 3];
        let place = |&value: &Value| {
            let store = match func.ty(value) {
                Type::I64 | Type::F64 => Store::DoubleWords,
                Type::Array(_) if matches!(self.arrays, Arrays::Held) => Store::Arrays,
                _ => Store::Words,
            };
            used[store as usize] += 1;
            (store, used[store as usize] - 1)
        };
        frame.iter().map(place).collect()
    }

    fn index(&self, b: &mut Builder, level: Value, (store, offset): (Store, u32)) -> Value {
        let start = b.binary_with(BinaryOp::Mul, level, self.widths[store as usize].into());
        b.binary_with(BinaryOp::Add, start, offset.into())
    }

    fn candidates(&self, array: Value) -> &[Value] {
        match &self.arrays {
            Arrays::Numbered(candidates) => &candidates[&array],
            Arrays::Held => &[],
        }
    }

    /// `level` is below the depth.
    pub fn save(&self, b: &mut Builder, level: Value, frame: &[Value]) {
        for (&value, place) in frame.iter().zip(self.layout(b.func, frame)) {
            let index = self.index(b, level, place);
            let Some(&Some(storage)) = self.storage.get(place.0 as usize) else {
                b.effect(Op::Hold, &[index, value]);
                continue;
            };
            let word = match b.func.ty(value) {
                Type::Bool => b.op(Op::ZeroExtend, Type::I32, &[value]),
                Type::F32 | Type::F64 => b.op(Op::Bitcast, b.func.elem(storage).value_type(), &[value]),
                Type::Array(_) => {
                    (0..).zip(self.candidates(value)).skip(1).fold(b.i32(0), |found, (at, &candidate)| {
                        let (is_it, number) = (b.compare(Cond::Eq, value, candidate), b.i32(at));
                        b.select(is_it, number, found)
                    })
                }
                _ => value,
            };
            b.store(storage, index, word);
        }
    }

    /// Gives what [`Self::save`] kept of these values, or of the first few of a frame.
    pub fn restore(&self, b: &mut Builder, level: Value, frame: &[Value]) -> Vec<Value> {
        let places = self.layout(b.func, frame);
        let restore = |(&value, place): (&Value, (Store, u32))| {
            let (index, ty) = (self.index(b, level, place), b.func.ty(value));
            let Some(&Some(storage)) = self.storage.get(place.0 as usize) else { return b.op(Op::Held, ty, &[index]) };
            let word = b.load(storage, index);
            match ty {
                Type::Bool => b.compare_with(Cond::Ne, word, 0),
                Type::F32 | Type::F64 => b.op(Op::Bitcast, ty, &[word]),
                Type::Array(_) => {
                    let first = self.candidates(value).first().copied().unwrap_or_else(|| b.func.constant(ty, 0));
                    (0..).zip(self.candidates(value)).skip(1).fold(first, |found, (at, &candidate)| {
                        let is_it = b.compare_with(Cond::Eq, word, at);
                        b.select(is_it, candidate, found)
                    })
                }
                _ => word,
            }
        };
        frame.iter().zip(places).map(restore).collect()
    }
}
