//! What a run of terms does to any total that stays within one binade.
//!
//! Floats of one binade are evenly spaced, and so are their bits. Adding a term moves a total by a whole number of
//! places, which is the same from every start except that a tie goes to the even neighbour. With places of 1, the terms
//! `0.25, 1.5, -3` move an even total by `0 + 2 - 3` and an odd one by `0 + 1 - 3`, and neither is ever more than 2
//! above or below its start. Those four numbers are the summary.

use cortado_ir::Type;

use super::Term;
use crate::classify::Step;
use crate::kernel::script::{Expr, twin};

/// The moves from an even and an odd start, and bounds below and above on the way there. All are integers of the
/// total's size, and count places away from zero.
pub type Summary<'s> = [Expr<'s>; 4];

/// Matches no total's binade.
pub const NO_BINADE: i32 = 0xffff;

fn fraction_bits(float: Type) -> i32 {
    if float == Type::F32 { 23 } else { 52 }
}

/// The sign and the exponent, as an `I32`.
pub fn binade(total: Expr) -> Expr {
    (total.reinterpret() >> fraction_bits(total.ty())).to(Type::I32)
}

/// A total in the middle of a binade, with an even last bit.
pub fn middle(binade: Expr, float: Type) -> Expr {
    ((binade.to(twin(float)) * 2 + 1) << (fraction_bits(float) - 1)).reinterpret()
}

/// Runs the terms from the middle of a binade. If they leave it, the summary fits no total.
pub fn summarise<'s>(step: Step, binade: Expr<'s>, terms: &[Term<'s>]) -> Summary<'s> {
    let (s, first) = (binade.script(), middle(binade, step.total).reinterpret());
    let (mut totals, mut low, mut high) = ([first, first + 1].map(Expr::reinterpret), first, first);
    for term in terms {
        totals = totals.map(|total| step.apply(total, term));
        (low, high) = (low.min(totals[0].reinterpret()), high.max(totals[0].reinterpret()));
    }
    let stays = self::binade(low.reinterpret()).is(binade) & self::binade(high.reinterpret()).is(binade);
    // The odd start's path is never more than one place from the even one's.
    let found =
        [totals[0].reinterpret() - first, totals[1].reinterpret() - first - 1, low - first - 1, high - first + 1];
    let unfit = unfit(s.constant(first.ty(), 0));
    std::array::from_fn(|at| stays.select(found[at], unfit[at]))
}

/// A summary that fits no total, and that makes whatever it is composed into fit none.
pub fn unfit(zero: Expr) -> Summary {
    [zero, zero, zero, (zero + 1) << fraction_bits(twin(zero.ty()))]
}

/// The moves of one run and then another.
pub fn compose_moves<'s>(first: [Expr<'s>; 2], then: [Expr<'s>; 2]) -> [Expr<'s>; 2] {
    [0, 1].map(|start| first[start] + is_odd(first[start] + start as i32).select(then[1], then[0]))
}

/// Up to 256 summaries can be composed before an `I32` overflows.
pub fn compose<'s>([even, odd, low, high]: Summary<'s>, then: Summary<'s>) -> Summary<'s> {
    let moves = compose_moves([even, odd], [then[0], then[1]]);
    [moves[0], moves[1], low.min(even.min(odd) + then[2]), high.max(even.max(odd) + then[3])]
}

/// Whether the total is in the summary's binade, and stays strictly inside it. At its very ends a sum might have been
/// rounded to the next binade's places.
pub fn fits<'s>(summary: Summary<'s>, binade: Expr<'s>, total: Expr<'s>) -> Expr<'s> {
    let size = total.script().constant(twin(total.ty()), 1 << fraction_bits(total.ty()));
    let place = total.reinterpret() & (size - 1);
    self::binade(total).is(binade) & (place + summary[2]).gt(0) & (place + summary[3]).lt(size)
}

pub fn moved<'s>(total: Expr<'s>, [even, odd]: [Expr<'s>; 2]) -> Expr<'s> {
    let bits = total.reinterpret();
    (bits + is_odd(bits).select(odd, even)).reinterpret()
}

fn is_odd(bits: Expr) -> Expr {
    (bits.to(Type::I32) & 1).is_not(0)
}
