//! Runs a loop whose variables are scans, in one pass over memory.
//!
//! A block takes a **tile** of iterations, and neighbouring threads take neighbouring ones. For each stage in turn, a thread
//! runs its iterations from the probes with no effects, the block composes those [`summary`]s, and [`look_back`] gives
//! the values at the tile's start. Each iteration then knows its variables, and runs as it is written.

mod look_back;
mod summary;

pub use summary::{Scanned, Stage};

use cortado_ir::{Builder, Function, Type, Value};

use self::look_back::{Board, select_each, words_of};
use super::Whole;
use super::collective::{THREADS, WARPS, distances};
use super::script::{Expr, Script, WARP};
use super::whole::Noted;
use crate::analysis::Family;
use crate::loops::LoopId;
use crate::piece::Piece;

/// The first words of the board, which hold the count of tiles that have begun, have a cache line to themselves.
const FIRST_TILE: i32 = 16;

#[derive(Clone)]
pub struct Scan {
    /// The root, and loops that are each alone in the one before. Their iterations are numbered together.
    pub levels: Vec<LoopId>,
    /// Each depends only on those before it.
    pub stages: Vec<Stage>,
    pub preloads: Vec<Value>,
    /// The iterations of a thread.
    pub items: i32,
}

/// A launch's own values.
pub struct Inputs<'a> {
    /// The `I64` number of all the iterations, and then that of each level but the root.
    pub counts: &'a [Value],
    /// A zeroed `long[]`, as long as [`Scan::board_length`] says.
    pub board: Value,
    /// A `long[]` that gets the last value of each variable from its second word on.
    pub results: Value,
    /// A zeroed `int[]`, whose one element is set if a guess at a family is wrong for the data.
    pub is_wrong: Value,
}

impl Scan {
    pub fn tile(&self) -> i32 {
        THREADS * self.items
    }

    /// The types of each stage's summary, and of its variables.
    fn types(&self) -> Vec<[Vec<Type>; 2]> {
        Script::within(&mut Builder::at(&mut Function::new(""), Function::ENTRY), |s| {
            let variables = |stage: &Stage| stage.0.iter().flat_map(|it| vec![it.ty; it.variables.len()]).collect();
            self.stages.iter().map(|it| [it.nothing(s).into_iter().map(Expr::ty).collect(), variables(it)]).collect()
        })
    }

    /// The 32-bit words of all the summaries and variables.
    pub fn words(&self) -> i32 {
        words_of(self.types().into_iter().flatten().flatten())
    }

    /// Those that a tile publishes for each stage.
    fn published(&self) -> Vec<i32> {
        self.types().into_iter().map(|[summary, variables]| words_of(summary).max(words_of(variables))).collect()
    }

    /// For an `I32` number of tiles.
    pub fn board_length(&self, b: &mut Builder, tiles: Value) -> Value {
        Script::within(b, |s| (s.wrap(tiles) * self.published().iter().sum::<i32>() + FIRST_TILE).value())
    }

    pub fn shared_bytes(&self) -> i32 {
        16 + 8 * WARPS * self.words()
    }

    pub fn is_guessed(&self) -> bool {
        self.stages.iter().flat_map(|it| &it.0).any(|it| matches!(it.family, Family::Modular { .. }))
    }

    /// Whether its last stage's summaries are worked out again after the look-back. A thread then keeps only what it has
    /// loaded, so a tile can be larger, and more of memory's latency is hidden.
    pub fn is_lean(&self) -> bool {
        self.items > 1 && self.stages.last().is_some_and(Stage::commutes)
    }

    /// Writes the kernel in the builder's copy of the nest's function.
    pub fn write(&self, b: &mut Builder, whole: &Whole, inputs: &Inputs) {
        let (nest, innermost) = (&*whole.nest, self.levels[self.levels.len() - 1]);
        let (variables, noted) = (nest.carried_variables(nest.root), Script::within(b, Noted::new));
        let (ordinal, is_safe) = (Script::within(b, |s| s.var(s.long(0)).storage()), !whole.has_checks_in(nest.root));
        let place = |variable: &Value| variables.iter().position(|it| it == variable).expect("the root carries it");
        let probing = |at: usize| {
            let unknown = nest.influence(nest.root, self.stages[at..].iter().flat_map(Stage::variables));
            let iteration = whole.iteration(b, &self.levels).quiet(nest, &unknown).taking(&self.preloads);
            let (nexts, own) = (iteration.nexts(), self.stages[at].variables());
            let mut piece = iteration.returning(&own.iter().map(|it| nexts[place(it)]).collect::<Vec<_>>());
            (!is_safe).then(|| piece.return_at_stray_access(None));
            piece
        };
        let probing: Vec<_> = (0..self.stages.len()).map(probing).collect();
        let preload = whole.iteration(b, &self.levels).preloading(nest, innermost, &self.preloads, is_safe);
        let report = |b: &mut Builder, fields: &[Value]| {
            Script::within(b, |s| noted.note(s.wrap(ordinal).as_variable().get(), fields))
        };
        let body = whole.iteration(b, &self.levels).taking(&self.preloads).reporting(report).finish();
        Script::within(b, |s| {
            let first: Vec<_> = variables.iter().map(|&it| s.wrap(nest.first_of(it))).collect();
            let (tile, left, mut items) = self.begin(s, inputs, &preload, &first);
            let (published, mut foreseen, mut lean) = (self.published(), vec![Vec::new(); items.len()], None);
            for (nth, (stage, probing)) in self.stages.iter().zip(&probing).enumerate() {
                let places: Vec<_> = stage.variables().iter().map(place).collect();
                let summaries: Vec<_> = items.iter().map(|it| it.summarise(stage, probing, &places)).collect();
                let (offset, pitch) = (FIRST_TILE + published[..nth].iter().sum::<i32>(), published.iter().sum());
                let board = Board { stage, words: s.wrap(inputs.board), offset, pitch };
                let start_of_warp = |of_warp: &[_]| {
                    let own: Vec<_> = places.iter().map(|&at| first[at]).collect();
                    scan_tile(&board, tile, of_warp, &own, |last| {
                        let results = places.iter().map(|&at| at as i32 + 1).zip(last);
                        s.when(tile.is(s.blocks() - 1), || {
                            results.for_each(|(at, it)| s.wrap(inputs.results).set(at, it.to_word()))
                        });
                    })
                };
                if self.is_lean() && nth + 1 == self.stages.len() {
                    let own = summaries.iter().fold(stage.nothing(s), |all, it| stage.compose(&all, it));
                    lean = Some((stage, probing, start_of_warp(&scan_warp(stage, &own, false)[1]), places));
                    break;
                }
                let mut before = Vec::new();
                let start = start_of_warp(&summaries.iter().fold(stage.nothing(s), |so_far, own| {
                    let [lower, all] = scan_warp(stage, own, true);
                    before.push(stage.compose(&so_far, &lower));
                    stage.compose(&so_far, &all)
                }));
                for (((item, before), summary), foreseen) in
                    items.iter_mut().zip(before).zip(&summaries).zip(&mut foreseen)
                {
                    let start = stage.apply(&before, &start);
                    foreseen.extend(places.iter().copied().zip(stage.apply(summary, &start)));
                    item.assign(&places, start);
                }
            }
            let guessed =
                self.stages.iter().flat_map(|it| &it.0).filter(|it| matches!(it.family, Family::Modular { .. }));
            let guessed: Vec<_> = guessed.flat_map(|it| &it.variables).map(place).collect();
            // The shuffles keep ptxas from holding every iteration's number and test in registers until now.
            let [left, lead] = [left, items[0].number].map(|it| it.of_lane(s.lane()));
            for ((nth, item), foreseen) in (0..).zip(&mut items).zip(foreseen) {
                (item.exists, item.number) = (left.gt(nth * WARP), lead + nth * WARP);
                if let [only] = &mut item.numbers[..] {
                    *only = item.number;
                }
                if let Some((stage, probing, start, places)) = &mut lean {
                    let [lower, all] = scan_warp(stage, &item.summarise(stage, probing, places), true);
                    item.assign(places, stage.apply(&lower, start));
                    *start = stage.apply(&all, start);
                }
                s.when(item.exists, || {
                    s.wrap(ordinal).as_variable().set(item.number);
                    let next = item.run(&body, &item.variables);
                    for (at, value) in foreseen.into_iter().filter(|it| guessed.contains(&it.0)) {
                        s.when(next[at].is_not(value), || s.wrap(inputs.is_wrong).set(0, 1));
                    }
                });
            }
            noted.report(s, whole.sink);
        });
    }

    /// Takes the next tile, so that every earlier one has begun whatever the order of the blocks, and starts its loads.
    /// Gives it, how many of its iterations are left from the thread's first on, and the thread's.
    fn begin<'s>(
        &self,
        s: &'s Script,
        inputs: &Inputs,
        preload: &Piece,
        first: &[Expr<'s>],
    ) -> (Expr<'s>, Expr<'s>, Vec<Item<'s>>) {
        let (ticket, counts) = (s.shared(Type::I32, 1), s.wrap_all(inputs.counts));
        s.when(s.thread().is(0), || ticket.set(0, s.wrap(inputs.board).fetch_add(0, 1).to(Type::I32)));
        s.barrier();
        let (tile, own) = (ticket.at(0), s.warp() * (WARP * self.items) + s.lane());
        let start = tile.to(Type::I64) * self.tile();
        let left = (counts[0] - start).min(self.tile()).to(Type::I32) - own;
        let item = |nth: i32| {
            let (number, exists) = (start + own.to(Type::I64) + nth * WARP, left.gt(nth * WARP));
            let mut numbers = vec![number];
            for count in counts[1..].iter().rev().map(|it| it.to(Type::I32)) {
                let (rest, outer) = (numbers[0].to(Type::I32), numbers[0].to(Type::I32) / count);
                numbers.splice(..1, [outer, rest - outer * count].map(|it| it.to(Type::I64)));
            }
            let loaded = s.if_so(exists, &s.zeros(&self.preloads), || s.run(preload, &[&numbers, first].concat()));
            Item { number, exists, numbers, variables: first.to_vec(), loaded }
        };
        (tile, left, (0..self.items).map(item).collect())
    }
}

/// One of a thread's iterations.
struct Item<'s> {
    number: Expr<'s>,
    exists: Expr<'s>,
    /// Its number in each level.
    numbers: Vec<Expr<'s>>,
    /// Those of the stages so far are right.
    variables: Vec<Expr<'s>>,
    loaded: Vec<Expr<'s>>,
}

impl<'s> Item<'s> {
    fn run(&self, piece: &Piece, variables: &[Expr<'s>]) -> Vec<Expr<'s>> {
        self.number.script().run(piece, &[&self.numbers, variables, &self.loaded].concat())
    }

    fn assign(&mut self, places: &[usize], values: Vec<Expr<'s>>) {
        places.iter().zip(values).for_each(|(&at, value)| self.variables[at] = value);
    }

    /// `places` are those of the stage's variables among all.
    fn summarise(&self, stage: &Stage, probing: &Piece, places: &[usize]) -> Vec<Expr<'s>> {
        let s = self.number.script();
        let from = |probe: &[Expr<'s>]| {
            let mut variables = self.variables.clone();
            places.iter().zip(probe).for_each(|(&at, &value)| variables[at] = value);
            self.run(probing, &variables)
        };
        s.if_so(self.exists, &stage.nothing(s), || stage.summarise(s, from))
    }
}

/// Gives the stage's values at the start of a warp's iterations, from their summary. One thread runs `finish` with those at the tile's end.
fn scan_tile<'s>(
    board: &Board<'s, '_>,
    tile: Expr<'s>,
    of_warp: &[Expr<'s>],
    first: &[Expr<'s>],
    finish: impl FnOnce(&[Expr<'s>]),
) -> Vec<Expr<'s>> {
    let (s, stage) = (tile.script(), board.stage);
    let nothing = stage.nothing(s);
    let [totals, starts] =
        [&nothing[..], first].map(|like| like.iter().map(|it| s.shared(it.ty(), WARPS)).collect::<Vec<_>>());
    s.when(s.lane().is(0), || totals.iter().zip(of_warp).for_each(|(array, &it)| array.set(s.warp(), it)));
    s.barrier();
    s.when(s.warp().is(0), || {
        let own: Vec<_> = totals.iter().map(|it| it.at(s.lane() % WARPS)).collect();
        let [lower, all] = scan_warp(stage, &select_each(s.lane().lt(WARPS), &own, &nothing), false);
        let [start, end] = board.pass(tile, &all, first);
        s.when(s.lane().lt(WARPS), || {
            starts.iter().zip(stage.apply(&lower, &start)).for_each(|(array, it)| array.set(s.lane(), it))
        });
        s.when(s.lane().is(0), || finish(&end));
    });
    s.barrier();
    starts.iter().map(|it| it.at(s.warp())).collect()
}

/// The summary of the lower lanes, and that of all. Counts of one iteration each are bits, which a ballot gathers.
fn scan_warp<'s>(stage: &Stage, own: &[Expr<'s>], is_of_one: bool) -> [Vec<Expr<'s>>; 2] {
    let s = own[0].script();
    if is_of_one && stage.0.iter().all(|it| it.family == Family::Count) {
        let votes: Vec<_> = own.iter().map(|it| it.is_not(0).ballot()).collect();
        return [(s.int(1) << s.lane()) - 1, s.int(-1)]
            .map(|lanes| votes.iter().zip(own).map(|(&it, own)| (it & lanes).bit_count().to(own.ty())).collect());
    }
    let of_lower = |summary: &[Expr<'s>], distance: i32| {
        let lower: Vec<_> = summary.iter().map(|it| it.of_lane((s.lane() - distance) & (WARP - 1))).collect();
        select_each(s.lane().lt(distance), &stage.nothing(s), &lower)
    };
    let inclusive = distances().fold(own.to_vec(), |own, distance| stage.compose(&of_lower(&own, distance), &own));
    [of_lower(&inclusive, 1), inclusive.iter().map(|it| it.of_lane(WARP - 1)).collect()]
}
