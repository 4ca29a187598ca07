//! Decoupled look-back (Merrill and Garland): how a tile learns the variables' values at its start without a second pass.
//!
//! A tile publishes its summary at once, and the values at its end when it knows them. To find its start, a warp goes back
//! over the tiles before it, 32 at a time, and composes their summaries until it meets one that has its values.
//!
//! Each published word holds 32 bits and a mark of what they are, so it needs no flag and no fence. The values replace the
//! summary in the same words, because the rate of tiles falls with every further word that their warps poll.

use cortado_ir::{AtomicOp, Op, Type, UnaryOp};

use super::summary::Stage;
use crate::kernel::collective::distances;
use crate::kernel::script::{Expr, Variables, WARP};

/// The marks.
const SUMMARY: i64 = 1;
const VALUES: i64 = 2;

/// One stage's words of every tile.
pub struct Board<'s, 'a> {
    pub stage: &'a Stage,
    /// A zeroed `long[]`.
    pub words: Expr<'s>,
    /// Where the first tile's start, and how far apart the tiles' are.
    pub offset: i32,
    pub pitch: i32,
}

pub fn words_of(types: impl IntoIterator<Item = Type>) -> i32 {
    types.into_iter().map(|ty| if matches!(ty, Type::I64 | Type::F64) { 2 } else { 1 }).sum()
}

pub fn select_each<'s>(condition: Expr<'s>, yes: &[Expr<'s>], no: &[Expr<'s>]) -> Vec<Expr<'s>> {
    yes.iter().zip(no).map(|(&yes, &no)| condition.select(yes, no)).collect()
}

impl<'s> Board<'s, '_> {
    /// For a whole warp: gives the values at a tile's start and at its end. `first` are those before the loop.
    pub fn pass(&self, tile: Expr<'s>, summary: &[Expr<'s>], first: &[Expr<'s>]) -> [Vec<Expr<'s>>; 2] {
        let (s, stage) = (tile.script(), self.stage);
        self.publish(tile, SUMMARY, summary);
        let nothing = stage.nothing(s);
        let (between, start, end) = (Variables::new(&nothing), Variables::new(first), s.var(tile));
        s.repeat_while(
            || end.get().gt(0),
            || {
                let (other, seen) =
                    (end.get() - WARP + s.lane(), Variables::new(&[&nothing, first, &[s.int(0)]].concat()));
                let is_early = || {
                    let [(summary, has_summary), (values, has_values)] = self.read(other.max(0), [&nothing, first]);
                    let known = (has_values & other.gt(-1)).ballot();
                    // Only the tiles after the nearest that has its values matter.
                    let nearest = s.int(WARP - 1) - s.op(Op::Unary(UnaryOp::LeadingZeros), Type::I32, &[known]);
                    let matters = s.lane().gt(nearest) & other.gt(-1);
                    seen.set(&[select_each(matters, &summary, &nothing), values, vec![nearest]].concat());
                    (matters & !has_summary).ballot().is_not(0)
                };
                s.repeat_while(is_early, || {});
                let seen = seen.get();
                let (own, rest) = seen.split_at(nothing.len());
                let further = |own: Vec<Expr<'s>>, distance| {
                    stage.compose(&own, &own.iter().map(|it| it.of_higher_lane(distance)).collect::<Vec<_>>())
                };
                let window: Vec<_> =
                    distances().fold(own.to_vec(), further).into_iter().map(|it| it.of_lane(0)).collect();
                between.set(&stage.compose(&window, &between.get()));
                let nearest = rest[first.len()];
                let values: Vec<_> = rest[..first.len()].iter().map(|it| it.of_lane(nearest.max(0))).collect();
                start.set(&select_each(nearest.lt(0), first, &values));
                end.set(nearest.lt(0).select(end.get() - WARP, 0));
            },
        );
        let start = stage.apply(&between.get(), &start.get());
        let after = stage.apply(summary, &start);
        self.publish(tile, VALUES, &after);
        [start, after]
    }

    fn publish(&self, tile: Expr<'s>, mark: i64, values: &[Expr<'s>]) {
        let s = tile.script();
        let halves = values.iter().flat_map(|it| {
            (0..words_of([it.ty()])).map(move |half| (it.to_word() >> (32 * half)) & s.long(u32::MAX.into()))
        });
        s.when(s.lane().is(0), || {
            (0..).zip(halves).for_each(|(at, half)| {
                self.words.update(
                    AtomicOp::MaxUnsigned,
                    tile * self.pitch + self.offset + at,
                    half | s.long(mark << 32),
                )
            });
        });
    }

    /// A tile's words as a summary and as values like some others, and whether they are all marked so.
    fn read(&self, tile: Expr<'s>, likes: [&[Expr<'s>]; 2]) -> [(Vec<Expr<'s>>, Expr<'s>); 2] {
        let (s, count) =
            (tile.script(), likes.iter().fold(0, |most, like| most.max(words_of(like.iter().map(|it| it.ty())))));
        let words: Vec<_> = (0..count).map(|at| self.words.poll(tile * self.pitch + self.offset + at)).collect();
        [(likes[0], SUMMARY), (likes[1], VALUES)].map(|(like, mark)| {
            let (mut words, mut is_there) = (words.iter(), s.bool(true));
            let value = |like: &Expr<'s>| {
                let whole = (0..words_of([like.ty()])).zip(&mut words).fold(s.long(0), |whole, (half, &word)| {
                    is_there = is_there & (word >> 32).is(s.long(mark));
                    whole | (word & s.long(u32::MAX.into())) << (32 * half)
                });
                whole.word_as(like.ty())
            };
            (like.iter().map(value).collect(), is_there)
        })
    }
}
