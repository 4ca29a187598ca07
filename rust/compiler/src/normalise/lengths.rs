//! Gives a bound to each array that a nest allocates with a length from its data, so that room can be set aside for it.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Elem, Function, Op, SourceMap, Statistic, Type, Value};

use crate::analysis::{Access, Nest};
use crate::edit::{keep, replace};
use crate::kernel::{MAX_SPILLED_BYTES, UNBOUNDED_BYTES};
use crate::refusals;

/// How many operations deep a length is followed.
const MAX_DEPTH: u32 = 8;

/// The nest's function, if it has such arrays. One that outgrows its bound refuses the work.
pub fn bound_lengths(mut nest: Nest, source: &mut SourceMap) -> Option<Function> {
    let allocations: Vec<_> = nest.instructions().filter(|&(_, inst)| nest.func[inst].op == Op::NewArray).collect();
    let (accesses, mut bounds) = (nest.accesses(), Vec::new());
    for (block, allocation) in allocations {
        let (length, bytes) = (nest.func[allocation].args[0], nest.func.elem(allocation).bytes());
        let span = nest.span(length, block);
        if span.has_high && (nest.is_invariant(length) || nest.func.bits(span.high).is_some()) {
            continue;
        }
        let estimate = (!span.has_high).then(|| estimate(&mut nest, &accesses, length, block, MAX_DEPTH)).flatten();
        let limit = if estimate.is_some() { MAX_SPILLED_BYTES / 2 } else { UNBOUNDED_BYTES } / bytes;
        let mut b = nest.host();
        let most = b.i64(limit.into());
        let bound = match estimate {
            Some(estimate) => b.min(estimate, most),
            // A span is that of any `int` where the values at launch defeat the analysis.
            None => {
                let is_known = b.compare_with(Cond::Lt, span.high, if span.has_high { 1 << 30 } else { i64::MIN });
                b.select(is_known, span.high, most)
            }
        };
        bounds.push((allocation, b.convert(Type::I32, bound), limit));
    }
    let mut func = (!bounds.is_empty()).then_some(nest.func)?;
    for (allocation, bound, limit) in bounds {
        let (length, loc) = (func[allocation].args[0], func[allocation].loc);
        let site = source.add_conditional_refusal(refusals::private_array_too_large(limit, loc));
        replace(&mut func, allocation, |b: &mut Builder| {
            let fits = b.compare(Cond::Le, length, bound);
            b.check(site, fits, &[]);
            b.func[allocation].args[0] = b.min(length, bound);
            keep(b, allocation);
        });
    }
    Some(func)
}

/// An `I64` host value that a length does not exceed, from the greatest element of each array that it is read from.
fn estimate(nest: &mut Nest, accesses: &[Access], value: Value, block: Block, depth: u32) -> Option<Value> {
    let (span, inst) = (nest.span(value, block), nest.func[value].clone());
    let part = |nest: &mut Nest, at: usize| estimate(nest, accesses, inst.args[at], block, depth.checked_sub(1)?);
    let found = match inst.op {
        _ if span.has_high => span.high,
        Op::Load => {
            let array = inst.args[0];
            let is_written = accesses.iter().any(|it| it.writes() && it.shared.contains(&array));
            (nest.is_invariant(array) && nest.func.elem(array) == Elem::Int && !is_written).then_some(())?;
            greatest(&mut nest.host(), array)
        }
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Max)) => {
            let (x, y) = (part(nest, 0)?, part(nest, 1)?);
            nest.host().binary(op, x, y)
        }
        Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Sub | BinaryOp::Div | BinaryOp::Shr)) => {
            let (x, y) = (part(nest, 0)?, nest.func.int(inst.args[1]).filter(|&it| (1..1 << 16).contains(&it))?);
            nest.host().binary_with(op, x, if op.is_shift() { y & 31 } else { y })
        }
        Op::Select => {
            let (x, y) = (part(nest, 1)?, part(nest, 2)?);
            nest.host().max(x, y)
        }
        _ => return None,
    };
    let mut b = nest.host();
    let found = b.binary_with(BinaryOp::Max, found, 0);
    Some(b.binary_with(BinaryOp::Min, found, i32::MAX.into()))
}

/// Zero if the array is null or empty.
fn greatest(b: &mut Builder, array: Value) -> Value {
    let (length, one) = (b.length(array), b.i32(1));
    let (has_any, zeros) = (b.compare(Cond::Le, one, length), b.op(Op::NewArray, Type::Array(Elem::Int), &[one]));
    let (array, count) = (b.select(has_any, array, zeros), b.max(length, one));
    let greatest = b.op(Op::Survey(Statistic::Greatest), Type::I32, &[array, count]);
    b.convert(Type::I64, greatest)
}
