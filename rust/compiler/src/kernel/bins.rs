//! Gives each block its own copies of the arrays that it accumulates into, in shared memory.
//!
//! Where they fit there are 32 copies, interleaved, and each lane of a warp uses its own: then no two lanes meet in a
//! bank, whatever the keys are.

use cortado_ir::{AtomicOp, BinaryOp, Builder, Cond, DEFAULT_SHARED_BYTES, Elem, Op, Type, UnaryOp, Value};

use super::Draft;
use super::reduce::{identity, to_word};
use super::threads::thread_in_block;
use crate::analysis::{Access, Nest};
use crate::edit::{for_each, only_if, repeat};

const MAX_COPIES_LOG: i64 = 5;

/// Host values.
#[derive(Clone, Debug)]
pub struct Bins {
    /// Each array, its operation, and the offset of its copies in bytes.
    arrays: Vec<(Value, AtomicOp, Value)>,
    copies_log: Value,
    pub shared_bytes: Value,
    /// The copies fit, and nothing else in the nest touches these arrays.
    pub guard: Value,
}

impl Bins {
    /// The first `reserved` bytes of shared memory are taken.
    pub fn new(nest: &mut Nest, accesses: &[Access], reserved: u32) -> Option<Bins> {
        let mut found: Vec<(&Access, AtomicOp)> = Vec::new();
        for access in accesses.iter().filter(|it| nest.is_invariant(it.array)) {
            if let Some(update) = access.accumulation.filter(|_| found.iter().all(|it| it.0.array != access.array)) {
                found.push((access, update.op));
            }
        }
        let element_bytes = |nest: &Nest, array: Value| i64::from(copy_elem(nest.func.elem(array)).bytes());
        found.sort_by_key(|(access, _)| -element_bytes(nest, access.array));

        let mut guard = nest.host().bool(true);
        let mut ends = vec![nest.host().i64(0)];
        for &(bins, op) in &found {
            let is_alike = |other: &Access| other.accumulation.is_some_and(|it| it.op == op);
            for other in accesses.iter().filter(|it| !is_alike(it)) {
                if nest.func.ty(other.array) == nest.func.ty(bins.array) {
                    let distinct = nest.are_distinct(bins, other);
                    guard = nest.host().and(guard, distinct);
                }
            }
            let size = element_bytes(nest, bins.array);
            let mut b = nest.host();
            let length = usable_length(&mut b, bins.array);
            let length = b.convert(Type::I64, length);
            let bytes = b.binary_with(BinaryOp::Mul, length, size);
            ends.push(b.add(ends[ends.len() - 1], bytes));
        }

        let mut b = nest.host();
        let (room, one_copy) = (
            b.i64(i64::from(DEFAULT_SHARED_BYTES) - i64::from(reserved)),
            b.binary_with(BinaryOp::Max, ends[found.len()], 1),
        );
        let fits = b.compare(Cond::Le, one_copy, room);
        let copies = b.binary(BinaryOp::Div, room, one_copy);
        let (zeros, top) = (b.unary(UnaryOp::LeadingZeros, copies), b.i32(63));
        let copies_log = b.sub(top, zeros);
        let copies_log = b.binary_with(BinaryOp::Min, copies_log, MAX_COPIES_LOG);
        let offsets: Vec<_> = (ends.into_iter())
            .map(|end| {
                let end = b.convert(Type::I32, end);
                let spread = b.binary(BinaryOp::Shl, end, copies_log);
                b.binary_with(BinaryOp::Add, spread, reserved.into())
            })
            .collect();
        let arrays: Vec<_> =
            found.iter().zip(&offsets).map(|(&(bins, op), &offset)| (bins.array, op, offset)).collect();
        let bins = Bins { shared_bytes: offsets[arrays.len()], arrays, copies_log, guard: b.and(guard, fits) };
        (!found.is_empty() && b.func.bits(bins.guard) != Some(0)).then_some(bins)
    }
}

fn usable_length(b: &mut Builder, array: Value) -> Value {
    let length = b.length(array);
    b.binary_with(BinaryOp::Max, length, 0)
}

/// Kernel values.
pub struct Copies {
    /// Each array, its operation, and its copies.
    arrays: Vec<(Value, AtomicOp, Value)>,
    copies_log: Value,
    copies: Value,
    thread: Value,
    threads: Value,
}

impl Draft<'_> {
    pub(super) fn share_bins(&mut self, bins: &Bins) -> Copies {
        let mut b = Builder::at(&mut self.func, self.start);
        let ((thread, threads), one) = (thread_in_block(&mut b), b.i32(1));
        let copies = b.binary(BinaryOp::Shl, one, bins.copies_log);
        let share = |&(array, op, offset): &(Value, AtomicOp, Value)| {
            let length = usable_length(&mut b, array);
            let slots = b.mul(length, copies);
            (array, op, b.op(Op::SharedArray, Type::Array(copy_elem(b.func.elem(array))), &[offset, slots]))
        };
        Copies { arrays: bins.arrays.iter().map(share).collect(), copies_log: bins.copies_log, copies, thread, threads }
    }
}

impl Copies {
    /// Where an update of `array[index]` goes instead.
    pub fn redirect(&self, b: &mut Builder, array: Value, index: Value) -> Option<(Value, Value)> {
        let &(.., shared) = self.arrays.iter().find(|it| it.0 == array)?;
        Some((shared, self.slot(b, index, self.thread)))
    }

    fn slot(&self, b: &mut Builder, bin: Value, copy: Value) -> Value {
        let (first, mask) =
            (b.binary(BinaryOp::Shl, bin, self.copies_log), b.binary_with(BinaryOp::Add, self.copies, -1));
        let copy = b.and(copy, mask);
        b.add(first, copy)
    }

    pub fn clear(&self, b: &mut Builder) {
        for &(_, op, shared) in &self.arrays {
            let (slots, nothing) = (b.func[shared].args[1], nothing(b, op, shared));
            for_each(b, [self.thread, slots, self.threads], |b, slot| b.store(shared, slot, nothing));
        }
        b.effect(Op::Barrier, &[]);
    }

    /// Adds up each bin's copies first, so that a block makes at most one global update to it.
    pub fn flush(&self, b: &mut Builder) {
        b.effect(Op::Barrier, &[]);
        for &(array, op, shared) in &self.arrays {
            let (length, nothing) = (b.length(array), nothing(b, op, shared));
            for_each(b, [self.thread, length, self.threads], |b, bin| {
                let every_copy = [b.i32(0), self.copies, b.i32(1)];
                let total = repeat(b, every_copy, &[nothing], |b, copy, total| {
                    let staggered = b.add(copy, self.thread);
                    let slot = self.slot(b, bin, staggered);
                    let part = b.load(shared, slot);
                    vec![b.binary(arithmetic(op), total[0], part)]
                })[0];
                let [found, unchanged] = [total, nothing].map(|value| to_word(b, value));
                let changed = b.compare(Cond::Ne, found, unchanged);
                only_if(b, changed, |b| b.effect(Op::Atomic(op), &[array, bin, total]));
            });
        }
    }
}

fn nothing(b: &mut Builder, op: AtomicOp, array: Value) -> Value {
    let ty = b.func.elem(array).value_type();
    identity(b, arithmetic(op), ty)
}

fn arithmetic(op: AtomicOp) -> BinaryOp {
    op.arithmetic().expect("no Java update is an unsigned maximum")
}

/// Narrow elements are accumulated as ints, which the hardware can update, and cut down when they are flushed.
fn copy_elem(elem: Elem) -> Elem {
    if elem.bytes() < 4 { Elem::Int } else { elem }
}
