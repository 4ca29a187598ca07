//! Running totals in Java's order: each term of an array is replaced by the total up to and including it.

use crate::classify::Step;
use crate::kernel::collective::THREADS;
use crate::kernel::script::{Expr, Script};

/// Added to each thread's terms in shared memory, so that they start in different banks and stay aligned.
const PADDING: i32 = 4;

pub fn shared_bytes(step: Step) -> i32 {
    (step.tile() + (PADDING + 1) * THREADS) * super::bytes(step.total)
}

/// A block takes a tile, whose start the walk has left in `starts` unless it is the first. One thread adds its way through
/// the tile for the start of each leaf, and each thread then goes through its own leaf.
pub fn add_tile<'s>(s: &'s Script, step: Step, terms: Expr<'s>, starts: Expr<'s>) {
    let (leaf, pitch) = (step.leaf(), step.leaf() + PADDING);
    let (staged, of_leaves) = (s.shared(step.total, THREADS * pitch), s.shared(step.total, THREADS));
    let place = |round: i32| {
        let within = s.thread() + round * THREADS;
        (s.block() * step.tile() + within, within / leaf * pitch + within % leaf)
    };
    let places: Vec<_> = (0..leaf).map(place).collect();
    let loaded: Vec<_> = places.iter().map(|it| terms.at(it.0.min(terms.length() - 1))).collect();
    places.iter().zip(loaded).for_each(|(it, term)| staged.set(it.1, term));
    s.barrier();
    s.when(s.thread().is(0), || {
        let total = s.var(s.if_so(s.block().gt(0), &[s.double(-0.0).to(step.total)], || vec![starts.at(s.block())])[0]);
        s.range(s.int(0), (terms.length() - s.block() * step.tile()).pieces(leaf).min(THREADS), 1, |number| {
            of_leaves.set(number, total.get());
            total.set(staged.run_at(number * pitch, leaf).into_iter().fold(total.get(), |total, term| total + term));
        });
    });
    s.barrier();
    (0..).zip(staged.run_at(s.thread() * pitch, leaf)).fold(of_leaves.at(s.thread()), |total, (at, term)| {
        staged.set(s.thread() * pitch + at, total + term);
        total + term
    });
    s.barrier();
    places.into_iter().for_each(|(index, slot)| s.when(index.lt(terms.length()), || terms.set(index, staged.at(slot))));
}

/// The thread at the first term, and each at a restart, goes on to the next restart.
pub fn add_segments<'s>(s: &'s Script, terms: Expr<'s>, restarts: Expr<'s>) {
    const IN_FLIGHT: i32 = 8;
    let (first, last) = (s.block() * THREADS + s.thread(), terms.length() - 1);
    s.when(first.lt(last) & (first.is(0) | restarts.at(first.min(last)).is_not(0)), || {
        let (total, next) = (s.var(terms.at(first)), s.var(first + 1));
        s.repeat_while(
            || !next.get().gt(last),
            || {
                // What lies past the segment's end is loaded too, and not used.
                let places: Vec<_> = (0..IN_FLIGHT).map(|at| next.get() + at).collect();
                let loaded: Vec<_> =
                    places.iter().map(|it| [terms, restarts].map(|array| array.at(it.min(last)))).collect();
                let goes_on = places.into_iter().zip(loaded).fold(s.bool(true), |goes_on, (place, [term, restart])| {
                    let goes_on = goes_on & restart.is(0) & !place.gt(last);
                    total.set(total.get() + term);
                    s.when(goes_on, || terms.set(place, total.get()));
                    goes_on
                });
                next.set(goes_on.select(next.get() + IN_FLIGHT, last + 1));
            },
        );
    });
}
