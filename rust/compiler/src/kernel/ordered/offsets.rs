//! Turns the number of terms of each iteration into the position of its first, by an exclusive prefix sum.
//!
//! `counts` is a `long[]` with one more element than there are iterations. That last one becomes the number of all
//! terms.

use cortado_ir::Type;

use crate::kernel::collective::{Exchange, THREADS, add};
use crate::kernel::script::{Expr, Script};

const EACH: i32 = 8;
/// The counts that a block takes.
pub const SPAN: i32 = EACH * THREADS;
pub const SHARED_BYTES: i32 = 256;

fn own_counts<'s>(s: &'s Script, counts: Expr<'s>) -> Vec<(Expr<'s>, Expr<'s>)> {
    let load = |at: i32| {
        let index = s.block() * SPAN + s.thread() * EACH + at;
        (index, index.lt(counts.length()).select(counts.at(index.min(counts.length() - 1)), 0))
    };
    (0..EACH).map(load).collect()
}

/// Gives `sums` the sum of each block's counts.
pub fn sum_spans<'s>(s: &'s Script, counts: Expr<'s>, sums: Expr<'s>) {
    let zero = s.constant(Type::I64, 0);
    let own = own_counts(s, counts).into_iter().fold(zero, |sum, (_, count)| sum + count);
    let [sum] = Exchange::new(s, [zero]).reduce([own], add);
    s.when(s.thread().is(0), || sums.set(s.block(), sum));
}

pub fn scan<'s>(s: &'s Script, counts: Expr<'s>, sums: Expr<'s>) {
    let zero = s.constant(Type::I64, 0);
    let (share, own) = (s.var(zero), own_counts(s, counts));
    s.range(s.thread(), s.block(), THREADS, |span| share.set(share.get() + sums.at(span)));
    let [of_earlier_blocks] = Exchange::new(s, [zero]).reduce([share.get()], add);
    let [[before], _] = Exchange::new(s, [zero]).scan([own.iter().fold(zero, |sum, it| sum + it.1)], [zero], add);
    own.into_iter().fold(of_earlier_blocks + before, |offset, (index, count)| {
        s.when(index.lt(counts.length()), || counts.set(index, offset));
        offset + count
    });
}
