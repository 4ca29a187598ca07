//! A tiled wavefront: runs a nest in which each point needs only points above it and to its left, in one launch.
//!
//! A **row** is an iteration of the root, and a **column** an iteration of a loop inside it. Points of one diagonal are
//! independent, and so are tiles of one diagonal. A block takes a tile, waits for the diagonal of tiles before it, and goes
//! through its own diagonals with a barrier after each. If a point also needs the one above and to the right, each row is
//! **skewed** one column further than the last.
//!
//! A point of a factorisation has a long loop of its own, whose first iterations need only points that are far behind.
//! Such an **early** loop runs as far as it can whenever the wavefront moves, so that only its last iteration is left
//! for the point's turn. That turns a left-looking algorithm into a right-looking one, and each element still gets its
//! updates in Java's order. A triangular solve is the same with one column.

mod parts;
mod points;

pub use parts::{Early, Lag, Part, Rows};

use cortado_ir::{AtomicOp, Builder, Type, Value};

use self::points::Points;
use super::Whole;
use super::script::{Expr, Script, Variables, WARP};
use super::whole::Noted;

/// The words of the array in which tiles meet, each on a cache line of its own: how many have begun, how many diagonals
/// have ended, and from there on how many of each diagonal have.
const BEGUN: i32 = 0;
const ENDED: i32 = 32;
pub const DIAGONALS: i32 = 64;

#[derive(Clone)]
pub struct Wavefront {
    pub rows: Rows,
    pub skew: i32,
}

/// A launch's own values. All the numbers are `I32`s.
pub struct Inputs<'a> {
    pub rows: Value,
    /// The first skewed column, and how many there are.
    pub first_column: Value,
    pub columns: Value,
    /// A zeroed `int[]`, with [`DIAGONALS`] elements and one for each diagonal, and one more.
    pub meeting: Value,
    /// A `long[]` with a word for each row and each value that its points pass on.
    pub state: Value,
    /// For each [`Lag`] in order, its base.
    pub bases: &'a [Value],
}

impl Wavefront {
    pub fn has_early_loops(&self) -> bool {
        self.rows.parts.iter().any(|it| it.early.is_some())
    }

    /// The rows and the columns of a tile.
    pub fn tile(&self) -> [i32; 2] {
        match self.rows.parts.iter().any(|it| it.id.is_some()) {
            false => [128, 1],
            true if self.has_early_loops() => [16; 2],
            true => [WARP; 2],
        }
    }

    /// A point with an early loop has a thread to itself. Otherwise a thread takes a row of its tile.
    pub fn threads(&self) -> i32 {
        self.tile()[0] * if self.has_early_loops() { self.tile()[1] } else { 1 }
    }

    /// The tiles down and across, and the blocks for each diagonal.
    pub fn tiles<'s>(&self, rows: Expr<'s>, columns: Expr<'s>) -> [Expr<'s>; 3] {
        let (down, across) = (rows.pieces(self.tile()[0]), columns.pieces(self.tile()[1]));
        [down, across, down.min(across)]
    }

    /// Writes the kernel in the builder's copy of the nest's function.
    pub fn write(&self, b: &mut Builder, whole: &Whole, inputs: &Inputs) {
        let (noted, ordinal) = Script::within(b, |s| (Noted::new(s), s.var(s.long(0)).storage()));
        let points = Points { whole, rows: &self.rows, inputs, noted, ordinal };
        let pieces = points.pieces(b);
        Script::within(b, |s| {
            let ([height, width], notices, meeting) = (self.tile(), s.shared(Type::I32, 4), s.wrap(inputs.meeting));
            s.when(s.thread().is(0), || {
                [meeting.fetch_add(BEGUN, 1), s.int(0)].into_iter().zip(0..).for_each(|(it, at)| notices.set(at, it))
            });
            s.barrier();
            let (rows, columns) = (s.wrap(inputs.rows), s.wrap(inputs.columns));
            let [down, across, each] = self.tiles(rows, columns);
            let (diagonal, nth) = (notices.at(0) / each, notices.at(0) % each);
            let [tile_row, tile_column] =
                [down.gt(across), !down.gt(across)].map(|is_longer| is_longer.select(diagonal - nth, nth));
            let ([row_in_tile, first_in_tile], own_width) = self.seat(s);
            let (row, offset) = (tile_row * height + row_in_tile, tile_column * width + first_in_tile);
            let exists = tile_row.gt(-1) & row.lt(rows) & tile_column.gt(-1) & tile_column.lt(across);
            let (row, column) = (exists.select(row, 0), offset + s.wrap(inputs.first_column) - row * self.skew);
            let ranges: Vec<_> =
                points.ranges(row).into_iter().map(|[first, end]| [first, exists.select(end, first)]).collect();
            let has_points = ranges
                .iter()
                .fold(s.bool(false), |any, &[first, end]| any | first.max(column).lt(end.min(column + own_width)));
            s.when(has_points, || notices.set(1, 1));
            s.barrier();
            let saved: Vec<_> = pieces.iter().map(|it| Variables::new(&points.unbegun(s, it))).collect();
            // The diagonal within the tile that may run next, which is negative until the tiles before have all ended.
            let (step, seen) = (s.var(notices.at(1).is(0).select(s.int(height + width), -1)), s.var(s.int(-1)));
            s.repeat_while(
                || step.get().lt(height + width - 1),
                || {
                    s.when(step.get().lt(0), || {
                        let wanted = if self.has_early_loops() { seen.get() + 1 } else { diagonal };
                        seen.set(await_diagonals(meeting, notices, wanted));
                        step.set((seen.get() - diagonal).min(0).max(-(1 << 30) / height) * height);
                    });
                    let (behind, further) = (
                        row_in_tile + first_in_tile - step.get(),
                        if own_width > 1 { step.get() - row_in_tile } else { s.int(0) },
                    );
                    let is_due = if own_width > 1 { further.gt(-1) & further.lt(own_width) } else { behind.gt(-1) };
                    for (at, ((piece, saved), &[first, end])) in pieces.iter().zip(&saved).zip(&ranges).enumerate() {
                        let (column, may_run) = (
                            column + further,
                            s.bool(own_width > 1 || self.rows.parts[at].early.is_some()) | behind.is(0),
                        );
                        s.when(is_due & may_run & !column.lt(first) & column.lt(end), || {
                            let place = row.to(Type::I64) * columns.to(Type::I64) + (offset + further).to(Type::I64);
                            s.wrap(ordinal).as_variable().set(place * pieces.len() as i32 + at as i32);
                            saved.set(&s.run(piece, &[vec![row, column, behind], saved.get()].concat()));
                        });
                    }
                    step.set(step.get().lt(0).select(step.get(), step.get() + 1));
                    s.barrier();
                },
            );
            s.when(s.thread().is(0), || end_tile(meeting, diagonal, each));
            noted.report(s, whole.sink);
        });
    }

    /// A thread's row and first column within its tile, and how many columns it has. A warp of points is four rows of
    /// eight, whose loads along a row or a column touch few cache lines.
    fn seat<'s>(&self, s: &'s Script) -> ([Expr<'s>; 2], i32) {
        let thread = s.thread();
        match self.tile() {
            [_, width] if self.threads() == self.tile()[0] => ([thread, s.int(0)], width),
            _ => ([((thread >> 3) & 3) | ((thread >> 6) << 2), (thread & 7) | ((thread >> 2) & 8)], 1),
        }
    }
}

/// Has the block wait until so many diagonals have ended, and gives how many have.
fn await_diagonals<'s>(meeting: Expr<'s>, notices: Expr<'s>, wanted: Expr<'s>) -> Expr<'s> {
    let s = meeting.script();
    s.when(s.thread().is(0), || {
        let seen = s.var(s.int(0));
        let is_early = || {
            seen.set(meeting.poll(ENDED));
            seen.get().lt(wanted)
        };
        s.repeat_while(is_early, || {});
        s.fence();
        notices.set(2, seen.get());
    });
    s.barrier();
    notices.at(2)
}

/// An empty tile ends without waiting. So a diagonal ends only when the one before has been counted as one more of its tiles.
fn end_tile<'s>(meeting: Expr<'s>, diagonal: Expr<'s>, each: Expr<'s>) {
    let (s, diagonal) = (meeting.script(), meeting.script().var(diagonal));
    let is_last = || {
        s.fence();
        meeting.fetch_add(diagonal.get() + DIAGONALS, 1).is(diagonal.get().is(0).select(each - 1, each))
    };
    s.repeat_while(is_last, || {
        s.fence();
        diagonal.set(diagonal.get() + 1);
        meeting.update(AtomicOp::Max, ENDED, diagonal.get());
    });
}
