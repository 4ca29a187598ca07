//! One block takes a total through its terms, a tile at a time.
//!
//! The block loads a tile into shared memory. Each thread summarises one **leaf** of adjacent terms, for the binade
//! that a prefix sum from the true total predicts, and each warp composes its leaves into **runs**. The first thread
//! then walks the runs, so that it adds only the leaves in which the total changes binade.

use cortado_ir::{DEFAULT_SHARED_BYTES, Type};

use super::summary::{self, NO_BINADE, Summary};
use super::{Term, bytes};
use crate::classify::{Operation, Step};
use crate::kernel::collective::{Exchange, THREADS, add, distances, select_all, tree};
use crate::kernel::script::{Expr, Script, Variable, WARP, twin};

/// Room for what a kernel keeps in shared memory beside the tile and the runs.
const SPARE_BYTES: i32 = 1024;
/// A link has the end of a run in its low half, and the run's binade in its high half.
const LINK_SHIFT: i32 = 16;
/// Stepping to a run takes about as long as adding this many bytes of terms, and a leaf more.
const RUN_BYTES: i32 = 128;
/// A walk that has lost the time of this many leaves to short or unfit runs adds the rest of the tile one by one.
const MAX_DEBT: i32 = 12;

impl Step {
    pub(super) fn leaf(self) -> i32 {
        (128 / (self.operands() * bytes(self.term))).min(16)
    }

    /// The terms of a tile.
    pub fn tile(self) -> i32 {
        THREADS * self.leaf()
    }

    /// Only sums move a total by the same amount from every start.
    pub fn has_summaries(self) -> bool {
        self.operation != Operation::Multiply
    }

    /// Padded, where there is room, so that threads which each read a leaf meet in no bank.
    fn pitch(self) -> i32 {
        let padded = self.leaf() + 16 / bytes(self.term);
        if self.bytes_at(padded) <= DEFAULT_SHARED_BYTES as i32 { padded } else { self.leaf() }
    }

    fn bytes_at(self, pitch: i32) -> i32 {
        THREADS * (pitch * self.operands() * bytes(self.term) + 4 * bytes(self.total) + 4) + SPARE_BYTES
    }

    /// For a kernel with a [`Folder`] or a [`Stage`].
    pub fn shared_bytes(self) -> i32 {
        self.bytes_at(self.pitch())
    }
}

/// A tile in shared memory, through which terms that were loaded side by side reach the thread of their leaf.
pub struct Stage<'s> {
    step: Step,
    operands: Vec<Expr<'s>>,
}

impl<'s> Stage<'s> {
    pub fn new(s: &'s Script, step: Step) -> Stage<'s> {
        Stage { step, operands: (0..step.operands()).map(|_| s.shared(step.term, THREADS * step.pitch())).collect() }
    }

    /// The positions of the terms that this thread loads of a tile.
    pub fn positions(&self, tile: Expr<'s>) -> impl Iterator<Item = Expr<'s>> {
        let first = tile * self.step.tile() + tile.script().thread();
        (0..self.step.leaf()).map(move |round| first + round * THREADS)
    }

    /// Stores the terms at [`Stage::positions`], and waits for the block. No thread may still be reading the last tile.
    pub fn publish(&self, terms: &[Term<'s>]) {
        let (s, leaf, pitch) = (terms[0][0].script(), self.step.leaf(), self.step.pitch());
        let first = s.thread() / leaf * pitch + s.thread() % leaf;
        for (round, term) in (0..).zip(terms) {
            self.operands
                .iter()
                .zip(term)
                .for_each(|(array, &it)| array.set(first + round * THREADS / leaf * pitch, it));
        }
        s.barrier();
    }

    pub fn leaf(&self, number: Expr<'s>) -> Vec<Term<'s>> {
        let load = |array: &Expr<'s>| array.run_at(number * self.step.pitch(), self.step.leaf());
        let columns: Vec<_> = self.operands.iter().map(load).collect();
        (0..self.step.leaf() as usize).map(|at| columns.iter().map(|column| column[at]).collect()).collect()
    }
}

/// Terms held in variables, so that they can be loaded a round before they are used.
struct Prefetched<'s>(Vec<Vec<Variable<'s>>>);

impl<'s> Prefetched<'s> {
    fn new(terms: Vec<Term<'s>>) -> Self {
        Prefetched(terms.into_iter().map(|term| term.into_iter().map(|it| it.script().var(it)).collect()).collect())
    }

    fn get(&self) -> Vec<Term<'s>> {
        self.0.iter().map(|term| term.iter().map(|it| it.get()).collect()).collect()
    }

    fn set(&self, terms: Vec<Term<'s>>) {
        self.0.iter().flatten().zip(terms.into_iter().flatten()).for_each(|(variable, value)| variable.set(value));
    }
}

/// For each leaf, the run from there on.
struct Runs<'s> {
    links: Expr<'s>,
    summaries: Expr<'s>,
    sums: Exchange<'s, 1>,
}

pub struct Folder<'s> {
    s: &'s Script,
    step: Step,
    stage: Stage<'s>,
    /// None if every term is applied in turn.
    runs: Option<Runs<'s>>,
    /// Passes the walk's result to the other threads.
    result: Expr<'s>,
}

impl<'s> Folder<'s> {
    pub fn new(s: &'s Script, step: Step, summarises: bool) -> Folder<'s> {
        let runs = (summarises && step.has_summaries()).then(|| Runs {
            links: s.shared(Type::I32, THREADS),
            summaries: s.shared(twin(step.total), 4 * THREADS),
            sums: Exchange::new(s, [s.constant(step.term, 0)]),
        });
        Folder { s, step, stage: Stage::new(s, step), runs, result: s.shared(step.total, 1) }
    }

    /// Applies all of `count` terms, which is not zero. The whole block calls this with the same values.
    pub fn fold(&self, total: Variable<'s>, count: Expr<'s>, term: &dyn Fn(Expr<'s>) -> Term<'s>) {
        let never = self.s.constant(Type::Bool, 0);
        self.fold_until(total, self.s.var(self.s.int(0)), count, term, |_| move |_| never);
    }

    /// Applies the terms of `tile`, which has some, and goes on until they end or there is a reason to stop. `reason`
    /// is given the next tile early, so that what it loads arrives in time, and its result is given the total there.
    pub fn fold_until<R: FnOnce(Expr<'s>) -> Expr<'s>>(
        &self,
        total: Variable<'s>,
        tile: Variable<'s>,
        count: Expr<'s>,
        term: &dyn Fn(Expr<'s>) -> Term<'s>,
        reason: impl FnOnce(Expr<'s>) -> R,
    ) {
        let (s, step) = (self.s, self.step);
        let load = |tile: Expr<'s>| self.stage.positions(tile).map(|at| term(at.min(count - 1))).collect();
        let (ahead, end) = (Prefetched::new(load(tile.get())), s.var(count.pieces(step.tile())));
        s.repeat_while(
            || tile.get().lt(end.get()),
            || {
                let (now, next) = (tile.get(), tile.get() + 1);
                let loaded = self.stage.positions(now).zip(ahead.get());
                self.stage.publish(&loaded.map(|(at, term)| step.or_nothing(at.lt(count), term)).collect::<Vec<_>>());
                ahead.set(load(next));
                let stops = reason(next);
                let leaves = (count - now * step.tile()).pieces(step.leaf()).min(THREADS);
                total.set(self.fold_staged(total.get(), leaves));
                tile.set(next);
                end.set(stops(total.get()).select(next, end.get()));
            },
        );
    }

    fn fold_staged(&self, first: Expr<'s>, leaves: Expr<'s>) -> Expr<'s> {
        let s = self.s;
        self.runs.iter().for_each(|runs| self.find_runs(runs, first));
        s.when(s.thread().is(0), || {
            let total = s.var(first);
            match &self.runs {
                Some(runs) => self.walk(runs, total, leaves),
                None => self.chain(total, s.int(0), leaves),
            }
            self.result.set(0, total.get());
        });
        s.barrier();
        self.result.at(0)
    }

    fn find_runs(&self, runs: &Runs<'s>, total: Expr<'s>) {
        let (s, step, terms) = (self.s, self.step, self.stage.leaf(self.s.thread()));
        let estimates: Vec<_> = terms.iter().map(|term| step.estimate(term)).collect();
        let [[before], _] = runs.sums.scan([tree(&estimates, &|a, b| a + b)], [s.constant(step.term, 0)], add);
        let start = (total.to(step.term) + before).to(step.total);
        let mut run = summary::summarise(step, summary::binade(start), &terms);
        let binade = summary::fits(run, summary::binade(start), start).select(summary::binade(start), NO_BINADE);

        let mut link = (binade << LINK_SHIFT) + s.thread() + 1;
        for distance in distances() {
            let (further, other) = (link.of_higher_lane(distance), run.map(|it| it.of_higher_lane(distance)));
            let reaches_it = link.is((binade << LINK_SHIFT) + s.thread() + distance) & s.lane().lt(WARP - distance);
            let joins = reaches_it & (further >> LINK_SHIFT).is(binade);
            (link, run) = (joins.select(further, link), select_all(joins, summary::compose(run, other), run));
        }
        runs.links.set(s.thread(), link);
        (0..).zip(run).for_each(|(at, value)| runs.summaries.set(s.thread() * 4 + at, value));
        s.barrier();
    }

    fn walk(&self, runs: &Runs<'s>, total: Variable<'s>, leaves: Expr<'s>) {
        let s = self.s;
        let describe = |leaf: Expr<'s>| vec![vec![runs.links.at(leaf)], runs.summaries.run_at(leaf * 4, 4)];
        let (leaf, ahead) = (s.var(s.int(0)), Prefetched::new(describe(s.int(0))));
        // What stepping from run to run has cost beyond what skipping has saved, in leaves.
        let (debt, each_run) = (s.var(s.int(0)), RUN_BYTES / (self.step.leaf() * bytes(self.step.term)) + 1);
        s.repeat_while(
            || leaf.get().lt(leaves),
            || {
                let found = ahead.get();
                let (link, run): (_, Summary) = (found[0][0], std::array::from_fn(|at| found[1][at]));
                let gives_up = debt.get().gt(MAX_DEBT);
                let end = gives_up.select(leaves, link & ((1 << LINK_SHIFT) - 1));
                let fits = !gives_up & summary::fits(run, link >> LINK_SHIFT, total.get());
                debt.set(debt.get() + each_run - fits.select(end - leaf.get(), 0));
                ahead.set(describe(end.min(THREADS - 1)));
                s.either(
                    fits,
                    || total.set(summary::moved(total.get(), [run[0], run[1]])),
                    || self.chain(total, leaf.get(), end.min(leaves)),
                );
                leaf.set(end);
            },
        );
    }

    /// Applies the terms of some leaves one by one. Each leaf is loaded while the one before is applied.
    fn chain(&self, total: Variable<'s>, first: Expr<'s>, end: Expr<'s>) {
        let ahead = Prefetched::new(self.stage.leaf(first));
        self.s.range(first, end, 1, |leaf| {
            let terms = ahead.get();
            ahead.set(self.stage.leaf((leaf + 1).min(THREADS - 1)));
            total.set(terms.iter().fold(total.get(), |total, term| self.step.apply(total, term)));
        });
    }
}
