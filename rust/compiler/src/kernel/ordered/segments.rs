//! Applies sorted updates to their elements. The records of one key are a **segment**. A thread takes each element of a
//! short segment, and a block each element of a long one.

use cortado_ir::Type;

use super::Term;
use super::block::Folder;
use super::partition::{Records, key};
use crate::classify::Step;
use crate::kernel::collective::THREADS;
use crate::kernel::script::{Expr, Script};

/// The terms that a thread has in flight.
const BATCH: i32 = 16;

pub struct Segments<'s> {
    pub s: &'s Script,
    pub step: Step,
    pub records: Records<'s>,
    pub sorted: Expr<'s>,
    pub terms: Expr<'s>,
    pub bins: Expr<'s>,
    /// A segment of this many records or more is long.
    pub long: Expr<'s>,
}

impl<'s> Segments<'s> {
    fn key_at(&self, position: Expr<'s>) -> Expr<'s> {
        key(self.sorted.at(position))
    }

    /// The first position from `low` to `high` whose key is above `key`.
    fn after(&self, key: Expr<'s>, low: Expr<'s>, high: Expr<'s>) -> Expr<'s> {
        let (low, high) = (self.s.var(low), self.s.var(high));
        self.s.repeat_while(
            || low.get().lt(high.get()),
            || {
                let middle = (low.get() + high.get()) >> 1;
                let is_above = self.key_at(middle).gt(key);
                low.set(is_above.select(low.get(), middle + 1));
                high.set(is_above.select(middle, high.get()));
            },
        );
        low.get()
    }

    fn term(&self, position: Expr<'s>, column: Expr<'s>) -> Term<'s> {
        let record = self.sorted.at(position).to(Type::I32);
        self.step.recorded(self.s, self.terms, record * self.records.width + column)
    }

    /// An element, and whether it is one. After a fault, a row may reach past the end of the array.
    fn element(&self, key: Expr<'s>, column: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
        let element = (key - 1) * self.records.width + column;
        (element, key.gt(0) & element.gt(-1) & element.lt(self.bins.length()))
    }

    /// Goes through the elements or through the updates, whichever are fewer.
    pub fn fold_short(&self) {
        let Segments { s, step, records: Records { width, count, .. }, .. } = *self;
        let is_by_element = self.bins.length().lt(count * width);
        let items = self.bins.length().min(count * width);
        s.range(s.block() * THREADS + s.thread(), items, s.blocks() * THREADS, |item| {
            let (row, column) = (item / width, item % width);
            let (key, first) = (s.var(row + 1), s.var(row));
            s.either(
                is_by_element,
                || first.set(self.after(row, s.int(0), count)),
                || {
                    let starts_segment = row.is(0) | self.key_at((row - 1).max(0)).is_not(self.key_at(row));
                    key.set(starts_segment.select(self.key_at(row), 0));
                },
            );
            let ((element, exists), first) = (self.element(key.get(), column), first.get());
            s.when(exists, || {
                let end = self.after(key.get(), first, count.min(first + self.long));
                s.when(first.lt(end) & (end - first).lt(self.long), || {
                    let total = s.var(self.bins.at(element));
                    s.range(first, end, BATCH, |start| {
                        let load = |at: Expr<'s>| step.or_nothing(at.lt(end), self.term(at.min(end - 1), column));
                        let terms: Vec<_> = (0..BATCH).map(|at| load(start + at)).collect();
                        total.set(terms.iter().fold(total.get(), |total, term| step.apply(total, term)));
                    });
                    self.bins.set(element, total.get());
                });
            });
        });
    }

    /// A long segment covers a multiple of its least length, so blocks look only there, and the first to find it takes
    /// it.
    pub fn fold_long(&self) {
        let Segments { s, records: Records { width, count, .. }, long, .. } = *self;
        let folder = Folder::new(s, self.step, true);
        s.range(s.block(), count.pieces(long) * width, s.blocks(), |item| {
            let (position, column) = (item / width * long, item % width);
            let key = self.key_at(position);
            let (element, exists) = self.element(key, column);
            s.when(exists & (position.is(0) | self.key_at((position - long).max(0)).is_not(key)), || {
                let first = self.after(key - 1, (position - long).max(0), position);
                let length = self.after(key, position, count) - first;
                s.when(!length.lt(long), || {
                    let total = s.var(self.bins.at(element));
                    folder.fold(total, length, &|at| self.term(first + at, column));
                    s.when(s.thread().is(0), || self.bins.set(element, total.get()));
                });
            });
        });
    }
}
