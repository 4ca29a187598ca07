//! A long total, summarised by the whole device.
//!
//! 1. [`Tiles::estimate`] finds each tile's rough sum and its extreme terms.
//! 2. [`Tiles::summarise`] predicts the total at each tile from those sums, and summarises the tile for that binade. A
//!    float's rounding can bias it by a quarter or more, so floats are summarised for the nearer neighbour too.
//! 3. [`Tiles::walk`] is one block with the true total. It skips a thousand tiles at a time, and folds those whose
//!    summaries do not fit. If the predictions have gone far astray it can give up, so that steps 2 and 3 are done
//!    again from the total that it has reached.
//!
//! A total that has stopped growing needs no summary: if it absorbs a tile's extreme terms, it absorbs them all.

use cortado_ir::Type;

use super::Term;
use super::block::{Folder, Stage};
use super::summary::{self, NO_BINADE, Summary};
use crate::classify::{Operation, Step};
use crate::kernel::collective::{Exchange, THREADS, WARPS, add, reduce_in_warp, select_all, tree};
use crate::kernel::script::{Expr, Script, Variable, WARP, twin};

/// The tiles of a block in steps 1 and 2.
pub const SPAN: i32 = WARPS;
/// The tiles that each thread of the walk takes at a time. There is room for a multiple of so many.
pub const STRIDE: i32 = 4;

/// `notes` is a `double[]`. It starts with the walk's state: the total, its tile, and what to add to a prefix sum to
/// predict a total. The tiles' notes follow, a field at a time, and then each span's sum.
const TOTAL: i32 = 0;
const POSITION: i32 = 1;
const BASE: i32 = 2;
pub const STATE_NOTES: i32 = 4;
/// A tile has its two extreme terms, its rough sum, the sum of those before it, and its lower binade.
const EXTREMES: i32 = 0;
const SUM: i32 = 2;
const PREFIX: i32 = 3;
const BINADE: i32 = 4;
pub const TILE_NOTES: i32 = 5;

impl Step {
    /// How many neighbouring binades each tile is summarised for.
    pub fn binades(self) -> i32 {
        if self.total == Type::F32 { 2 } else { 1 }
    }
}

/// What the three kernels share. Only whole tiles are estimated and summarised.
pub struct Tiles<'s, 't> {
    pub s: &'s Script,
    pub step: Step,
    pub count: Expr<'s>,
    pub term: &'t dyn Fn(Expr<'s>) -> Term<'s>,
    pub notes: Expr<'s>,
    pub summaries: Expr<'s>,
    /// If there is one, the walk leaves in it the total at the start of each tile.
    pub starts: Option<Expr<'s>>,
}

/// What the walk knows of a tile.
struct Known<'s> {
    exists: Expr<'s>,
    binade: Expr<'s>,
    extremes: [Expr<'s>; 2],
    summaries: Vec<Summary<'s>>,
}

impl<'s> Tiles<'s, '_> {
    fn whole_tiles(&self) -> Expr<'s> {
        self.count / self.step.tile()
    }

    fn slots(&self) -> Expr<'s> {
        self.whole_tiles().pieces(STRIDE) * STRIDE
    }

    /// Tiles are kept in an order in which the threads of the walk read side by side.
    fn slot(&self, tile: Expr<'s>) -> Expr<'s> {
        tile % STRIDE * (self.slots() / STRIDE) + tile / STRIDE
    }

    fn note(&self, tile: Expr<'s>, field: i32) -> Expr<'s> {
        self.slots() * field + self.slot(tile) * if field == EXTREMES { 2 } else { 1 } + STATE_NOTES
    }

    fn span_note(&self, span: Expr<'s>) -> Expr<'s> {
        self.slots() * TILE_NOTES + span + STATE_NOTES
    }

    /// Where a tile's summary for the `nth` of its binades starts.
    fn summary_at(&self, tile: Expr<'s>, nth: Expr<'s>) -> Expr<'s> {
        (self.slots() * nth + self.slot(tile)) * 4
    }

    /// A warp takes a tile. `first` is the total before any term.
    pub fn estimate(&self, first: Expr<'s>) {
        let Tiles { s, step, notes, .. } = *self;
        let (tile, bits) = (s.block() * SPAN + s.warp(), twin(step.term));
        let sign = s.constant(bits, 1 << (8 * super::bytes(bits) - 1));
        // As integers, the greatest bits are the greatest positive term's, and with the sign flipped the most
        // negative's.
        let (sum, extremes) = (s.var(s.double(0.0)), [sign; 2].map(|least| s.var(least)));
        s.when(tile.lt(self.whole_tiles()), || {
            let start = tile * step.tile() + s.lane();
            s.range(start, start + step.tile(), step.leaf() * WARP, |at| {
                let terms: Vec<_> =
                    (0..step.leaf()).map(|round| step.estimate(&(self.term)(at + round * WARP))).collect();
                sum.set(sum.get() + tree(&terms, &|a, b| a + b).to(Type::F64));
                for term in terms.into_iter().map(Expr::reinterpret) {
                    extremes[0].set(extremes[0].get().max(term));
                    extremes[1].set(extremes[1].get().max(term ^ sign));
                }
            });
        });
        let own = [sum.get(), extremes[0].get(), extremes[1].get()];
        let [sum, high, low] = reduce_in_warp(own, WARP, |a, b| [a[0] + b[0], a[1].max(b[1]), a[2].max(b[2])]);
        s.when(s.lane().is(0) & tile.lt(self.whole_tiles()), || {
            notes.set(self.note(tile, SUM), sum);
            notes.set(self.note(tile, EXTREMES), high.reinterpret().to(Type::F64));
            notes.set(self.note(tile, EXTREMES) + 1, (low ^ sign).reinterpret().to(Type::F64));
            notes.set(self.note(tile, BINADE), NO_BINADE);
        });
        let [of_span] = Exchange::new(s, [sum]).reduce([s.lane().is(0).select(sum, 0)], add);
        s.when(s.thread().is(0), || {
            notes.set(self.span_note(s.block()), of_span);
            s.when(s.block().is(0), || self.save(first, s.int(0), first.to(Type::F64)));
        });
    }

    fn save(&self, total: Expr<'s>, tile: Expr<'s>, base: Expr<'s>) {
        self.notes.set(TOTAL, total.to(Type::F64));
        self.notes.set(POSITION, tile.to(Type::F64));
        self.notes.set(BASE, base);
    }

    /// Whether no term between two extremes changes the total. Rounding is monotonic, so the extremes decide that.
    fn absorbs(&self, total: Expr<'s>, extremes: [Expr<'s>; 2]) -> Expr<'s> {
        let (step, is_nan) = (self.step, total.is_not(total));
        let keeps = |term: Expr<'s>| step.apply(total, &[term.to(step.term)]).reinterpret().is(total.reinterpret());
        // The estimate of a fused term is rounded, and so no bound on it.
        if step.operation == Operation::Add { is_nan | (keeps(extremes[0]) & keeps(extremes[1])) } else { is_nan }
    }

    /// A block takes a span, and leaves out the tiles that are behind the walk or that already have their summaries.
    pub fn summarise(&self) {
        let Tiles { s, step, notes, .. } = *self;
        let (first, position, zero) = (s.block() * SPAN, notes.at(POSITION).to(Type::I32), s.double(0.0));
        let end = (first + SPAN).min(self.whole_tiles());
        let (stage, sums) = (Stage::new(s, step), Exchange::new(s, [zero]));
        let of_warps = s.shared(twin(step.total), step.binades() * WARPS * 4);
        s.when(position.lt(end), || {
            let (share, base) = (s.var(zero), notes.at(BASE));
            s.range(s.thread(), s.block(), THREADS, |span| share.set(share.get() + notes.at(self.span_note(span))));
            let prefix = s.var(sums.reduce([share.get()], add)[0]);
            s.range(first, end, 1, |tile| {
                let [sum, tried] = [SUM, BINADE].map(|field| notes.at(self.note(tile, field)));
                let [high, low] = [0, 1].map(|at| notes.at(self.note(tile, EXTREMES) + at));
                let reach = s.double(if step.binades() == 2 { std::f64::consts::FRAC_1_SQRT_2 } else { 1.0 });
                let binade = summary::binade(((base + prefix.get()) * reach).to(step.total));
                let is_absorbed = self.absorbs(summary::middle(binade, step.total), [high, low]);
                s.when(s.thread().is(0), || notes.set(self.note(tile, PREFIX), prefix.get()));
                prefix.set(prefix.get() + sum);
                s.when(!(tile.lt(position) | is_absorbed | binade.is(tried.to(Type::I32))), || {
                    self.summarise_tile(&stage, of_warps, tile, binade);
                });
            });
        });
    }

    fn summarise_tile(&self, stage: &Stage<'s>, of_warps: Expr<'s>, tile: Expr<'s>, binade: Expr<'s>) {
        let Tiles { s, step, .. } = *self;
        stage.publish(&stage.positions(tile).map(self.term).collect::<Vec<_>>());
        let terms = stage.leaf(s.thread());
        for nth in 0..step.binades() {
            let of_warp = reduce_in_warp(summary::summarise(step, binade + nth, &terms), WARP, summary::compose);
            s.when(s.lane().is(0), || {
                (0..).zip(of_warp).for_each(|(at, value)| of_warps.set((s.warp() + nth * WARPS) * 4 + at, value));
            });
        }
        s.barrier();
        s.when(s.warp().lt(step.binades()), || {
            let own = of_warps.run_at((s.warp() * WARPS + s.lane() % WARPS) * 4, 4);
            let whole = reduce_in_warp(std::array::from_fn(|at| own[at]), WARPS, summary::compose);
            s.when(s.lane().is(0), || {
                let place = self.summary_at(tile, s.warp());
                (0..).zip(whole).for_each(|(at, value)| self.summaries.set(place + at, value));
                s.when(s.warp().is(0), || self.notes.set(self.note(tile, BINADE), binade.to(Type::F64)));
            });
        });
    }

    fn look_up(&self, tile: Expr<'s>) -> Known<'s> {
        let (exists, tile) = (tile.lt(self.whole_tiles()), tile.min(self.whole_tiles() - 1));
        let extremes = self.notes.run_at(self.note(tile, EXTREMES), 2);
        let load = |nth: i32| self.summaries.run_at(self.summary_at(tile, self.s.int(nth)), 4);
        Known {
            exists,
            binade: self.notes.at(self.note(tile, BINADE)).to(Type::I32),
            extremes: [extremes[0], extremes[1]],
            summaries: (0..self.step.binades()).map(load).map(|it| std::array::from_fn(|at| it[at])).collect(),
        }
    }

    /// The tile's summary for a binade. If it has none, one that moves nothing and fits nothing.
    fn summary_for(&self, known: &Known<'s>, binade: Expr<'s>) -> Summary<'s> {
        let unfit = summary::unfit(self.s.constant(twin(self.step.total), 0));
        (0..)
            .zip(&known.summaries)
            .fold(unfit, |found, (nth, &it)| select_all(binade.is(known.binade + nth), it, found))
    }

    /// Whether `summary`, which is for `binade`, gives the tile's effect on this total.
    fn can_skip(&self, known: &Known<'s>, summary: Summary<'s>, binade: Expr<'s>, total: Expr<'s>) -> Expr<'s> {
        let stays = summary::moved(total, [summary[0], summary[1]]).reinterpret().is(total.reinterpret());
        known.exists & (summary::fits(summary, binade, total) | (stays & self.absorbs(total, known.extremes)))
    }

    /// Gives the total, which is final unless `may_give_up`. There is at least one whole tile.
    pub fn walk(&self, may_give_up: Expr<'s>) -> Expr<'s> {
        let Tiles { s, step, notes, .. } = *self;
        let (total, tile) = (s.var(notes.at(TOTAL).to(step.total)), s.var(notes.at(POSITION).to(Type::I32)));
        let (base, end) = (notes.at(BASE), s.var(self.count.pieces(step.tile())));
        let prefix = |tile: Expr<'s>| notes.at(self.note(tile.min(self.whole_tiles() - 1), PREFIX));
        let is_astray = move |prefix: Expr<'s>, total: Expr<'s>| {
            let predicted = base + prefix;
            may_give_up & (total.to(Type::F64) - predicted).abs().gt(predicted.abs() * s.double(0.25))
        };
        let (folder, zero) = (Folder::new(s, step, true), s.constant(twin(step.total), 0));
        let exchanges = (Exchange::new(s, [zero; 2]), Exchange::new(s, [s.int(0), total.get()]));
        s.repeat_while(
            || tile.get().lt(end.get()),
            || {
                let limit = tile.get() + STRIDE * THREADS;
                self.skip(&exchanges, total, tile);
                s.when(tile.get().lt(limit.min(end.get())), || {
                    s.either(
                        is_astray(prefix(tile.get()), total.get()),
                        || end.set(tile.get()),
                        || {
                            folder.fold_until(total, tile, self.count, self.term, |next| {
                                let (known, prefix) = (self.look_up(next), prefix(next));
                                move |total| {
                                    self.note_start(s.thread().is(0), next, total);
                                    let binade = summary::binade(total);
                                    self.can_skip(&known, self.summary_for(&known, binade), binade, total)
                                        | is_astray(prefix, total)
                                }
                            });
                        },
                    );
                });
            },
        );
        let base = total.get().to(Type::F64) - prefix(tile.get());
        // Every thread has read the state by now.
        s.barrier();
        s.when(s.thread().is(0), || self.save(total.get(), tile.get(), base));
        total.get()
    }

    fn note_start(&self, is_right: Expr<'s>, tile: Expr<'s>, total: Expr<'s>) {
        self.starts.into_iter().for_each(|starts| self.s.when(is_right, || starts.set(tile, total)));
    }

    /// Moves on over as many tiles as need no folding, up to `STRIDE` for each thread.
    fn skip(&self, (moves, stops): &(Exchange<'s, 2>, Exchange<'s, 2>), total: Variable<'s>, tile: Variable<'s>) {
        let (s, binade) = (self.s, summary::binade(total.get()));
        let first = tile.get() + s.thread() * STRIDE;
        let known: Vec<_> = (0..STRIDE).map(|at| self.look_up(first + at)).collect();
        let summaries: Vec<_> = known.iter().map(|it| self.summary_for(it, binade)).collect();
        let nothing = [s.constant(twin(self.step.total), 0); 2];
        let own = summaries.iter().fold(nothing, |moves, it| summary::compose_moves(moves, [it[0], it[1]]));
        let [before, _] = moves.scan(own, nothing, summary::compose_moves);

        // A thread's start is right if every tile before it can be skipped, so the earliest stop is right.
        let (mut reached, mut at, mut goes_on) =
            (summary::moved(total.get(), before), first, s.constant(Type::Bool, 1));
        let mut starts = Vec::new();
        for (known, &summary) in known.iter().zip(&summaries) {
            starts.push(reached);
            goes_on = goes_on & self.can_skip(known, summary, binade, reached);
            reached = goes_on.select(summary::moved(reached, [summary[0], summary[1]]), reached);
            at = goes_on.select(at + 1, at);
        }
        let stop = (goes_on & s.thread().lt(THREADS - 1)).select(s.int(i32::MAX), at);
        let earlier = |a: [Expr<'s>; 2], b: [Expr<'s>; 2]| select_all(b[0].lt(a[0]), b, a);
        let [stop, reached] = stops.reduce([stop, reached], earlier);
        (0..).zip(starts).for_each(|(at, start)| self.note_start(!(first + at).gt(stop), first + at, start));
        tile.set(stop);
        total.set(reached);
    }
}
