//! Sorts the recorded updates of an array by their element, keeping the order of each element's: a radix sort from the
//! lowest byte up.
//!
//! A **record** is a row of adjacent updates, as in `for (d) sums[k * width + d] += x[d]`, so that only rows need be
//! sorted. Its **key** is the row's number plus one, or zero where nothing was recorded. Sorted records are `long`s
//! with the key above the record's number.

use cortado_ir::{AtomicOp, Op, Type};

use crate::kernel::collective::{Exchange, THREADS, WARPS, add};
use crate::kernel::script::{Expr, Script};

pub const DIGIT_BITS: i32 = THREADS.ilog2() as i32;
/// Each block adds up the counts of all, so that no kernel need scan them.
pub const MAX_BLOCKS: i32 = 256;
pub const SHARED_BYTES: i32 = 2 * WARPS * THREADS * 4 + 64;

/// The updates that a kernel has recorded.
#[derive(Clone, Copy)]
pub struct Records<'s> {
    /// For each update, the index of its element plus one, or zero. A last element is set if the rows were not aligned.
    elements: Expr<'s>,
    pub width: Expr<'s>,
    pub count: Expr<'s>,
}

impl<'s> Records<'s> {
    /// Rows that overlap in part have no common order, and then each update is a record.
    pub fn new(elements: Expr<'s>, width: Expr<'s>) -> Records<'s> {
        let updates = elements.length() - 1;
        let width = elements.at(updates).is(0).select(width, 1);
        Records { elements, width, count: updates / width }
    }

    /// The record at a position: in the order of the pass before or, with a shift of zero, as recorded.
    fn at(self, sorted: Expr<'s>, shift: Expr<'s>, position: Expr<'s>) -> Expr<'s> {
        let (s, position) = (shift.script(), position.min(self.count - 1));
        let record = s.var(position.to(Type::I64));
        s.either(
            shift.is(0),
            || {
                record.set(
                    (self.elements.at(position * self.width).pieces(self.width).to(Type::I64) << 32) | record.get(),
                )
            },
            || record.set(sorted.at(position)),
        );
        record.get()
    }

    /// The positions that this block takes. They start at a multiple of its threads.
    fn span(self, s: &'s Script) -> (Expr<'s>, Expr<'s>) {
        let size = self.count.pieces(s.blocks() * THREADS) * THREADS;
        (s.block() * size, (s.block() * size + size).min(self.count))
    }
}

pub fn key(record: Expr) -> Expr {
    (record >> 32).to(Type::I32)
}

fn digit<'s>(record: Expr<'s>, shift: Expr<'s>) -> Expr<'s> {
    (key(record) >> shift) & (THREADS - 1)
}

/// Gives `counts` a row for each block, with the number of its records that have each digit.
pub fn count<'s>(s: &'s Script, records: Records<'s>, [sorted, shift, counts]: [Expr<'s>; 3]) {
    let (own, (first, end)) = (s.shared(Type::I32, THREADS), records.span(s));
    own.set(s.thread(), 0);
    s.barrier();
    s.range(first + s.thread(), end, THREADS, |position| {
        s.op(
            Op::Atomic(AtomicOp::Add),
            Type::Void,
            &[own, digit(records.at(sorted, shift, position), shift), s.int(1)],
        );
    });
    s.barrier();
    counts.set(s.block() * THREADS + s.thread(), own.at(s.thread()));
}

/// Moves each record to its place by one digit. Thread `d` keeps track of where the block's next record of digit `d`
/// goes.
pub fn scatter<'s>(s: &'s Script, records: Records<'s>, [sorted, shift, counts, target]: [Expr<'s>; 4]) {
    const IN_FLIGHT: i32 = 16;
    let (in_warps, places) = (s.shared(Type::I32, WARPS * THREADS), s.shared(Type::I32, WARPS * THREADS));
    let (earlier, all) = (s.var(s.int(0)), s.var(s.int(0)));
    s.range(s.int(0), s.blocks(), IN_FLIGHT, |first| {
        for block in (0..IN_FLIGHT).map(|at| first + at) {
            let count = block.lt(s.blocks()).select(counts.at(block.min(s.blocks() - 1) * THREADS + s.thread()), 0);
            earlier.set(earlier.get() + block.lt(s.block()).select(count, 0));
            all.set(all.get() + count);
        }
    });
    (0..WARPS).for_each(|warp| in_warps.set(s.thread() + warp * THREADS, 0));
    let [[of_lower_digits], _] = Exchange::new(s, [all.get()]).scan([all.get()], [s.int(0)], add);
    let (place, (first, end)) = (s.var(of_lower_digits + earlier.get()), records.span(s));

    let ahead = s.var(records.at(sorted, shift, first + s.thread()));
    s.range(first, end, THREADS, |round| {
        let (record, exists) = (ahead.get(), (round + s.thread()).lt(end));
        ahead.set(records.at(sorted, shift, round + s.thread() + THREADS));
        let digit = digit(record, shift);
        let peers = (0..DIGIT_BITS).fold(exists.ballot(), |peers, bit| {
            let is_set = (digit & (1 << bit)).is_not(0);
            peers & (is_set.ballot() ^ is_set.select(s.int(0), -1))
        });
        let (rank, slot) = ((peers & ((s.int(1) << s.lane()) - 1)).bit_count(), s.warp() * THREADS + digit);
        s.when(exists & rank.is(0), || in_warps.set(slot, peers.bit_count()));
        s.barrier();
        let slots: Vec<_> = (0..WARPS).map(|warp| s.thread() + warp * THREADS).collect();
        for (&slot, count) in slots.iter().zip(slots.iter().map(|&slot| in_warps.at(slot)).collect::<Vec<_>>()) {
            places.set(slot, place.get());
            place.set(place.get() + count);
            in_warps.set(slot, 0);
        }
        s.barrier();
        s.when(exists, || target.set(places.at(slot) + rank, record));
    });
}
