//! Updates of big-endian memory, which is what a `ByteBuffer` holds unless it is told otherwise.
//!
//! `swap(swap(a[k]) + x)` is no accumulation to the analyses, and no atomic instruction makes it. So the nest runs on a
//! copy in the device's byte order, and the elements that then differ are swapped back.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Elem, Function, Op, Terminator, Type, UnaryOp, Value};

use super::require;
use crate::analysis::{Access, Nest};
use crate::edit::{Use, Uses, before_end, for_each, only_if};
use crate::pass::after;

const SWAP: Op = Op::Unary(UnaryOp::ReverseBytes);

/// The nest's function on such copies, if it both reads and writes an array only through swaps. It ends in `otherwise`
/// if an array has two names.
pub fn in_native_order(mut nest: Nest, otherwise: Terminator) -> Option<Function> {
    let (accesses, uses) = (nest.accesses(), Uses::new(&nest.func, &nest.shape.cfg));
    let feeds =
        |value: Value, op: Op| uses.of(value).iter().all(|it| matches!(it.1, Use::Inst(it) if nest.func[it].op == op));
    let is_swapped = |it: &Access| match it.stored {
        Some(value) => nest.func[value].op == SWAP || nest.func.bits(value).is_some(),
        None => feeds(it.inst, SWAP),
    };
    let mut arrays: Vec<_> =
        accesses.iter().filter(|it| it.writes() && nest.is_invariant(it.array)).map(|it| it.array).collect();
    arrays.sort_unstable();
    arrays.dedup();
    arrays.retain(|&array| {
        let mut own = accesses.iter().filter(|it| it.shared.contains(&array));
        own.clone().any(|it| !it.writes()) && own.all(|it| it.array == array && is_swapped(it))
    });
    let holds_floats = |array: Value| {
        let mut swaps = accesses.iter().filter(|it| it.array == array && !it.writes()).flat_map(|it| uses.of(it.inst));
        swaps.all(|it| matches!(it.1, Use::Inst(swap) if feeds(swap, Op::Bitcast)))
    };
    let copies: Vec<_> = arrays.iter().map(|&array| (array, holds_floats(array))).collect();
    (!copies.is_empty()).then_some(())?;
    let ranges: Vec<_> = arrays.iter().map(|&array| range_of(&mut nest, &accesses, array)).collect();
    let distinct = nest.arrays_are_distinct(&accesses);
    let guards = Vec::from_iter(nest.silent_guard(distinct));

    let mut func = nest.func.clone();
    let start = require(&mut func, &nest, &guards, otherwise);
    let returns = |block: &Block| matches!(nest.func[*block].end, Terminator::Return(_));
    let ends: Vec<_> = nest.shape.cfg.order.iter().copied().filter(returns).collect();
    let (mut entry, mut exits) = (start, ends.clone());
    ends.iter().all(|&end| nest.shape.cfg.dominates(nest.shape.header(nest.root), end)).then_some(())?;
    for ((array, are_floats), range) in copies.into_iter().zip(ranges) {
        let elem = match (func.elem(array), are_floats) {
            (Elem::Int, true) => Elem::Float,
            (Elem::Long, true) => Elem::Double,
            (elem @ (Elem::Int | Elem::Long), false) => elem,
            _ => return None,
        };
        let mut b = Builder { loc: nest.loc(), ..Builder::at(&mut func, entry) };
        let copy = before_end(&mut b, |b| copy_in(b, array, elem, range));
        entry = b.block;
        accesses.iter().filter(|it| it.array == array).for_each(|it| redirect(b.func, it, copy[0]));
        for exit in &mut exits {
            b.block = *exit;
            before_end(&mut b, |b| copy_out(b, array, copy, range));
            *exit = b.block;
        }
    }
    after("byte-order", &func);
    Some(func)
}

/// The elements that the nest may touch, as the range of a loop.
fn range_of(nest: &mut Nest, accesses: &[Access], array: Value) -> [Value; 3] {
    let own = accesses.iter().filter(|it| it.array == array);
    let spans: Vec<_> = own.map(|it| nest.span(nest.func[it.inst].args[1], it.block)).collect();
    let mut b = nest.host();
    let (length, zero) = (b.length(array), b.i64(0));
    let (low, high) =
        spans.iter().fold((spans[0].low, spans[0].high), |(low, high), it| (b.min(low, it.low), b.max(high, it.high)));
    let (length, end) = (b.convert(Type::I64, length), b.binary_with(BinaryOp::Add, high, 1));
    let [first, end] = [low, end].map(|index| {
        let index = b.min(index, length);
        let index = b.max(index, zero);
        b.convert(Type::I32, index)
    });
    [first, end, b.i32(1)]
}

/// From an element of the array to one of the copy, or back.
fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    let integer = if matches!(to, Type::I32 | Type::F32) { Type::I32 } else { Type::I64 };
    let bits = if b.func.ty(value) == integer { value } else { b.op(Op::Bitcast, integer, &[value]) };
    let swapped = b.unary(UnaryOp::ReverseBytes, bits);
    if to == integer { swapped } else { b.op(Op::Bitcast, to, &[swapped]) }
}

/// Gives the copy, and the elements as they are.
fn copy_in(b: &mut Builder, array: Value, elem: Elem, range: [Value; 3]) -> [Value; 2] {
    let [copy, baseline] = [Type::Array(elem), b.func.ty(array)].map(|ty| b.op(Op::NewArray, ty, &[range[1]]));
    b.func.names.extend(b.func.names.get(&array).cloned().map(|name| (copy, name)));
    for_each(b, range, |b, index| {
        let element = b.load(array, index);
        b.store(baseline, index, element);
        let element = convert(b, element, elem.value_type());
        b.store(copy, index, element);
    });
    [copy, baseline]
}

/// The array itself cannot serve as the baseline. A view may begin with bytes that the nest writes through another.
fn copy_out(b: &mut Builder, array: Value, [copy, baseline]: [Value; 2], range: [Value; 3]) {
    for_each(b, range, |b, index| {
        let (old, new) = (b.load(baseline, index), b.load(copy, index));
        let ty = b.func.ty(old);
        let new = convert(b, new, ty);
        let differs = b.compare(Cond::Ne, old, new);
        only_if(b, differs, |b| b.store(array, index, new));
    });
}

/// Has an access go to the copy, through a second swap that cancels the first.
fn redirect(func: &mut Function, access: &Access, copy: Value) {
    let at = func[access.block].insts.iter().position(|&it| it == access.inst).expect("it is in its block");
    let (later, inst) = (func[access.block].insts.split_off(at), func[access.inst].clone());
    let mut b = Builder { loc: inst.loc, ..Builder::at(func, access.block) };
    let replacement = match access.stored {
        Some(value) => {
            let ty = b.func.elem(copy).value_type();
            let value = convert(&mut b, value, ty);
            b.store(copy, inst.args[1], value);
            None
        }
        None => {
            let element = b.load(copy, inst.args[1]);
            Some(convert(&mut b, element, inst.ty))
        }
    };
    // The load's value stays what it was, for the code that uses it.
    if let Some(swapped) = replacement {
        func[access.inst] = func[swapped].clone();
        func[access.block].insts.pop();
    }
    func[access.block].insts.extend(&later[usize::from(replacement.is_none())..]);
}
