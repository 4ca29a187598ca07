//! Loads neighbouring bytes or shorts whose alignment is not known, such as those of a 34-byte block, as the 16-byte
//! vectors that cover them, and shifts them into place in registers.

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Cond, Elem, Function, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::subscripts::{Alignments, Family, split};
use crate::edit::{ValueMap, replace_with, substitute};

/// Fewer loads are cheaper than the shifting.
const MIN_LOADS: usize = 6;
const MAX_BYTES: i32 = 256;

/// A block's constant loads from one array that are a constant apart, in order, each with its place in the family.
struct Span {
    array: Value,
    family: Family,
    loads: Vec<(Value, i32)>,
}

/// An aligned vector that holds an element which is loaded from one of the `arrays` lies within that array.
pub fn load_spans(func: &mut Function, arrays: &[Value]) {
    let cfg = Cfg::new(func);
    let (alignments, mut replaced) = (Alignments::new(func, &cfg, &[]), ValueMap::default());
    for &block in &cfg.order {
        for span in spans(func, block, arrays) {
            let (elem, places) = (func.elem(span.array), || span.loads.iter().map(|it| it.1));
            let (low, high) = (places().min().unwrap_or(0), places().max().unwrap_or(0));
            let (size, distinct) = (elem.bytes() as i32, places().collect::<FxHashSet<_>>().len());
            if distinct < MIN_LOADS || (high - low + 1) * size > MAX_BYTES.min(4 * size * distinct as i32) {
                continue;
            }
            let divides = |count: &i32| alignments.divides(func, &span.family, low, *count);
            let alignment = [16, 8, 4, 2].map(|bytes| bytes / size).into_iter().find(divides).unwrap_or(1) * size;
            let (first, place) = span.loads[0];
            replace_with(func, block, first, |b| {
                b.loc = b.func[first].loc;
                let start = b.binary_with(BinaryOp::Add, b.func[first].args[1], (low - place).into());
                let words = load_words(b, span.array, start, high - low + 1, alignment);
                replaced
                    .extend(span.loads.iter().map(|&(load, place)| (load, element_of(b, elem, &words, place - low))));
            });
        }
    }
    substitute(func, &cfg.order, &replaced);
}

fn spans(func: &Function, block: Block, arrays: &[Value]) -> Vec<Span> {
    let mut spans = Vec::<Span>::new();
    for &load in func[block].insts.iter().filter(|&&it| func[it].op == Op::LoadConstant) {
        let array = func[load].args[0];
        let Some((family, place)) = arrays.contains(&array).then(|| split(func, func[load].args[1])).flatten() else {
            continue;
        };
        match spans.iter_mut().find(|it| it.array == array && it.family == family) {
            Some(span) => span.loads.push((load, place)),
            None => spans.push(Span { array, family, loads: vec![(load, place)] }),
        }
    }
    spans
}

/// The words that hold `count` elements from index `start` on, whose offset is a multiple of `alignment` bytes.
fn load_words(b: &mut Builder, array: Value, start: Value, count: i32, alignment: i32) -> Vec<Value> {
    let (elem, view) = (b.func.elem(array), words_of(b, array));
    let (lanes, bytes) = (elem.max_lanes() as i32, count * elem.bytes() as i32);
    let vector_at = |b: &mut Builder, element: i32| {
        let index = b.binary_with(BinaryOp::Add, start, element.into());
        let number = b.binary_with(BinaryOp::Shr, index, lanes.ilog2().into());
        b.binary_with(BinaryOp::Shl, number, 2)
    };
    let (first, mut words) = (vector_at(b, 0), Vec::new());
    for offset in (0..bytes + 16 - alignment).step_by(16) {
        // Only some alignments reach the last vector, which may not exist for the others.
        let index = if offset < bytes {
            b.binary_with(BinaryOp::Add, first, (offset / 4).into())
        } else {
            vector_at(b, count - 1)
        };
        words.extend(load_constants(b, view, index));
    }
    let offset = b.binary_with(BinaryOp::Mul, start, elem.bytes().into());
    for step in [8, 4].into_iter().filter(|&step| step >= alignment) {
        let bit = b.binary_with(BinaryOp::And, offset, step.into());
        let (is_clear, moved) = (b.compare_with(Cond::Eq, bit, 0), words.iter().skip(step as usize / 4));
        let chosen: Vec<_> = words.iter().zip(moved).map(|(&stays, &moves)| b.select(is_clear, stays, moves)).collect();
        words[..chosen.len()].copy_from_slice(&chosen);
    }
    if alignment >= 4 {
        return words;
    }
    let odd = b.binary_with(BinaryOp::And, offset, 3);
    let bits = b.binary_with(BinaryOp::Shl, odd, 3);
    words.push(b.i32(0));
    let funnel = |pair: &[Value]| {
        let [low, high] = [pair[0], pair[1]].map(|it| b.op(Op::ZeroExtend, Type::I64, &[it]));
        let high = b.binary_with(BinaryOp::Shl, high, 32);
        let both = b.or(high, low);
        let shifted = b.binary(BinaryOp::ShrUnsigned, both, bits);
        b.convert(Type::I32, shifted)
    };
    words.windows(2).map(funnel).collect()
}

/// An array of bytes or shorts as an `int[]`.
pub fn words_of(b: &mut Builder, array: Value) -> Value {
    let (length, start) = (b.length(array), b.i64(0));
    let length = b.binary_with(BinaryOp::Shr, length, (4 / b.func.elem(array).bytes()).ilog2().into());
    b.op(Op::View, Type::Array(Elem::Int), &[array, start, length])
}

/// Loads 16 aligned bytes that the kernel does not write.
pub fn load_constants(b: &mut Builder, array: Value, index: Value) -> Vec<Value> {
    let elem = b.func.elem(array);
    let vector = b.op(Op::LoadVector, Type::Vector(elem, elem.max_lanes() as u8), &[array, index]);
    (0..elem.max_lanes()).map(|lane| b.op(Op::Lane(lane as u8), elem.value_type(), &[vector])).collect()
}

/// What a load would give for one of the elements that some words hold.
pub fn element_of(b: &mut Builder, elem: Elem, words: &[Value], at: i32) -> Value {
    let byte = at * elem.bytes() as i32;
    let moved = b.binary_with(BinaryOp::ShrUnsigned, words[byte as usize / 4], (byte % 4 * 8).into());
    b.narrow(if elem == Elem::Boolean { Elem::Byte } else { elem }, moved)
}

/// Moves each block's constant loads, and the arithmetic that they need, ahead of its first barrier, so that they are
/// in flight while the threads wait.
pub fn load_early(func: &mut Function) {
    for block in Cfg::new(func).order {
        let mut insts = std::mem::take(&mut func[block].insts);
        let barrier = insts.iter().position(|&it| func[it].op == Op::Barrier).unwrap_or(insts.len());
        let is_constant = |inst: Value| matches!(func[inst].op, Op::LoadConstant | Op::LoadVector);
        let (mut fixed, mut needed) = (FxHashSet::default(), FxHashSet::default());
        for &inst in &insts[barrier..] {
            let can_move = func[inst].op.is_pure() || is_constant(inst);
            fixed.extend((!can_move || func[inst].args.iter().any(|arg| fixed.contains(arg))).then_some(inst));
        }
        for &inst in insts[barrier..].iter().rev() {
            if needed.contains(&inst) || (is_constant(inst) && !fixed.contains(&inst)) {
                needed.extend(func[inst].args.iter().copied().chain([inst]));
            }
        }
        insts[barrier..].sort_by_key(|inst| !needed.contains(inst));
        // The assembler would put a constant load off again, to save a register.
        for &inst in insts[barrier..].iter().filter(|it| needed.contains(it)) {
            match func[inst].op {
                Op::LoadConstant => func[inst].op = Op::Load,
                Op::LoadVector => func[inst].op = Op::LoadAdjacent,
                _ => {}
            }
        }
        func[block].insts = insts;
    }
}
