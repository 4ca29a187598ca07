//! The code before and after a contraction's loops, for each point of a tile.
//!
//! The variables pass through shared memory, a band of rows at a time, and the threads take the band's points in a loop.
//! So that code is not copied for every point that a thread holds, however long it is, and its stores coalesce.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, UnaryOp, Value};

use super::narrow::{Ledger, Narrow};
use super::stages::Stages;
use super::tiles::{Block, Engine, Tiles};
use crate::edit::{only_if, repeat, when};
use crate::kernel::pieces::{join, load_adjacent, shared_array, shared_bytes, split, store_adjacent};
use crate::kernel::tiled::lanes::{Coordinate, Lane};
use crate::kernel::tiled::speculation::Speculation;
use crate::kernel::tiled::{Space, Totals, Walk};

/// Added to a band's rows, so that they start in different banks.
const PADDING: i32 = 8;

/// Adjacent points of a thread: their first slot, and their positions among its cells.
type Run = (Value, Vec<usize>);

pub struct Results<'a> {
    block: &'a Block<'a>,
    cells: &'a [[Coordinate; 2]],
    /// One for each variable.
    arrays: Vec<Value>,
    rows: i32,
}

/// As many as fit in the memory that the stages need anyway, and at least enough for every thread.
fn rows(space: &Space, tiles: &Tiles) -> i32 {
    let fewest = (tiles.threads_to_a_column()).max(8);
    let mut halved =
        std::iter::successors(Some(tiles.size[1]), |rows| Some(rows / 2)).take_while(|&rows| rows > fewest);
    halved.find(|&rows| band_bytes(space, tiles, rows) <= Stages::bytes(space, tiles)).unwrap_or(fewest)
}

fn band_bytes(space: &Space, tiles: &Tiles, rows: i32) -> i32 {
    tiles
        .of
        .chain
        .variables
        .iter()
        .map(|&it| shared_bytes(space.nest.func.ty(it), rows * (tiles.size[0] + PADDING)))
        .sum()
}

impl<'a> Results<'a> {
    pub fn bytes(space: &Space, tiles: &Tiles) -> i32 {
        let states = tiles.of.shared_totals().filter(|_| tiles.of.gathers(0)).into_iter().flat_map(Totals::types);
        band_bytes(space, tiles, rows(space, tiles)).max(states.map(|ty| shared_bytes(ty, tiles.threads())).sum())
    }

    pub(super) fn new(b: &mut Builder, block: &'a Block<'a>, cells: &'a [[Coordinate; 2]]) -> Results<'a> {
        let (&Block { space, tiles, .. }, mut offset) = (block, 0);
        let (rows, types) = (rows(space, tiles), tiles.of.chain.variables.iter().map(|&it| space.nest.func.ty(it)));
        let arrays = types.map(|ty| shared_array(b, &mut offset, ty, rows * (tiles.size[0] + PADDING))).collect();
        Results { block, cells, arrays, rows }
    }

    fn slot(&self, b: &mut Builder, [x, y]: [Coordinate; 2]) -> Value {
        let pitch = self.block.tiles.size[0] + PADDING;
        Coordinate { base: join(b, y.base, pitch, x.base), offset: y.offset * pitch + x.offset }.build(b)
    }

    /// For each row in which a thread has points: whether it is in the band that starts at row `top`, and its runs.
    fn own_rows(&self, b: &mut Builder, top: Value) -> Vec<(Value, Vec<Run>)> {
        let mut order: Vec<_> = (0..self.cells.len()).collect();
        order.sort_by_key(|&at| (self.cells[at][1].offset, self.cells[at][0].offset));
        let base = b.sub(self.cells[0][1].base, top);
        let row = |row: &[usize]| {
            let y = Coordinate { base, ..self.cells[row[0]][1] };
            let (place, runs) =
                (y.build(b), row.chunk_by(|&a, &b| self.cells[a][0].offset + 1 == self.cells[b][0].offset));
            let runs = runs.map(|run| (self.slot(b, [self.cells[run[0]][0], y]), run.to_vec())).collect();
            let is_inside = b.compare_with(Cond::LtUnsigned, place, self.rows.into());
            (b.and(is_inside, self.block.computes), runs)
        };
        order.chunk_by(|&a, &b| self.cells[a][1].offset == self.cells[b][1].offset).map(row).collect()
    }

    /// Has the threads go through a band, and gives `visit` up to `most` lanes at a time with their slots, and the
    /// state that it carries.
    fn for_points(
        &self,
        b: &mut Builder,
        (top, most): (Value, i32),
        state: &[Value],
        visit: impl FnOnce(&mut Builder, &mut [Lane], &[Value], &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let Block { space, tiles, thread, .. } = *self.block;
        let ((row, x), step) = (split(b, thread, tiles.size[0]), tiles.threads_to_a_column());
        let together = match space.size(&space.body) {
            ..=96 => 8,
            97..=256 => 2,
            _ => 1,
        };
        let (together, mut column) = (together.min(most).min(self.rows / step), self.block.batch.clone());
        let is_inside = self.block.locate(b, 0, x, 1, &mut column);
        let range = [row, b.i32(self.rows), b.i32(step * together)];
        repeat(b, range, state, |b, base, state| {
            let start = |nth: i32| {
                let (y, mut point) = (Coordinate { base, offset: nth * step }, column.clone());
                let place = Coordinate { base: b.add(top, base), ..y }.build(b);
                let exists = self.block.locate(b, 1, place, 1, &mut point);
                let exists = b.all([is_inside, exists, self.block.computes]);
                (space.lane(b, (point, exists), []), self.slot(b, [x.into(), y]))
            };
            let (mut lanes, slots): (Vec<_>, Vec<_>) = (0..together).map(start).unzip();
            visit(b, &mut lanes, &slots, state)
        })
    }

    fn bands(&self, b: &mut Builder) -> [Value; 3] {
        [0, self.block.tiles.size[1], self.rows].map(|it| b.i32(it))
    }

    /// The variables that a thread starts with, point by point.
    pub fn first_values(&self, b: &mut Builder) -> Vec<Value> {
        let (&Block { space, tiles, .. }, id) = (self.block, self.block.tiles.of.chain.loops[0]);
        let carried = space.nest.shape.carried(&space.nest.func, id).into_iter();
        let variables = space.nest.carried_variables(id);
        let mut first: Vec<_> = carried.filter(|it| variables.contains(&it[0])).map(|it| it[1]).collect();
        if let Some(totals) = &tiles.of.totals {
            first = totals.variables(&totals.neutral(b));
        }
        if first.iter().all(|&it| space.nest.is_invariant(it)) {
            return first.repeat(self.cells.len());
        }
        let nothing: Vec<_> = first.iter().map(|&it| b.func.constant(b.func.ty(it), 0)).collect();
        let range = self.bands(b);
        repeat(b, range, &nothing.repeat(self.cells.len()), |b, top, state| {
            self.for_points(b, (top, i32::MAX), &[], |b, lanes, slots, _| {
                let mut starts = Vec::new();
                for lane in &*lanes {
                    self.block.run_around(b, lane, |_, first| {
                        starts.push(first.clone());
                        first
                    });
                }
                for (values, &slot) in starts.into_iter().zip(slots) {
                    self.arrays.iter().zip(values).for_each(|(&array, value)| b.store(array, slot, value));
                }
                Vec::new()
            });
            b.effect(Op::Barrier, &[]);
            let state = self.own_rows(b, top).into_iter().fold(state.to_vec(), |state, (is_inside, runs)| {
                when(b, is_inside, &state.clone(), |b| {
                    let mut state = state;
                    for ((slot, run), (variable, &array)) in
                        runs.iter().flat_map(|run| self.arrays.iter().enumerate().map(move |it| (run, it)))
                    {
                        let loaded = load_adjacent(b, array, *slot, run.len() as i32);
                        run.iter().zip(loaded).for_each(|(cell, value)| state[cell * first.len() + variable] = value);
                    }
                    state
                })
            });
            b.effect(Op::Barrier, &[]);
            state
        })
    }

    /// Runs the rest of each point from the variables that the threads hold, after the iterations in `range`.
    pub fn finish(&self, b: &mut Builder, state: &[Value], range: [Value; 2]) {
        let (bands, tiles) = (self.bands(b), self.block.tiles);
        let gathering = tiles.partials.as_ref().zip(tiles.of.shared_totals()).filter(|_| tiles.of.gathers(1));
        let nothing = gathering.map_or_else(Vec::new, |it| it.1.neutral(b));
        let gathered = repeat(b, bands, &nothing, |b, top, gathered| {
            for (is_inside, runs) in self.own_rows(b, top) {
                only_if(b, is_inside, |b| {
                    for ((slot, run), (variable, &array)) in
                        runs.iter().flat_map(|run| self.arrays.iter().enumerate().map(move |it| (run, it)))
                    {
                        let values: Vec<_> =
                            run.iter().map(|cell| state[cell * self.arrays.len() + variable]).collect();
                        store_adjacent(b, array, *slot, &values);
                    }
                });
            }
            b.effect(Op::Barrier, &[]);
            if let Engine::Narrow(narrow) = &tiles.engine {
                narrow.needs_review().then(|| self.review_band(b, narrow, top, range));
            }
            let gathered = self.for_points(b, (top, i32::MAX), gathered, |b, lanes, slots, gathered| {
                let last: Vec<_> = slots
                    .iter()
                    .flat_map(|&slot| self.arrays.iter().map(move |&array| (array, slot)))
                    .map(|(array, slot)| b.load(array, slot))
                    .collect();
                self.finish_points(b, lanes, last, range, gathered)
            });
            b.effect(Op::Barrier, &[]);
            gathered
        });
        gathering.into_iter().for_each(|sharing| self.block.leave_gathered(b, sharing, &gathered));
    }

    /// Each thread replaces only sums that it will itself go on with.
    fn review_band(&self, b: &mut Builder, narrow: &Narrow, top: Value, range: [Value; 2]) {
        let (ledger, pitch) = (Ledger::new(b, self.block, narrow), narrow.size[0] + PADDING);
        let has_doubt = ledger.has_doubt(b);
        only_if(b, has_doubt, |b| {
            self.for_points(b, (top, 1), &[], |b, lanes, slots, _| {
                let [x, row] =
                    [BinaryOp::RemUnsigned, BinaryOp::DivUnsigned].map(|op| b.binary_with(op, slots[0], pitch.into()));
                let (place, sum) = ([x, b.add(top, row)], b.load(self.arrays[0], slots[0]));
                let sum = ledger.review(b, (&lanes[0], place), sum, range);
                b.store(self.arrays[0], slots[0], sum);
                Vec::new()
            });
        });
    }

    fn finish_points(
        &self,
        b: &mut Builder,
        lanes: &mut [Lane],
        mut last: Vec<Value>,
        range: [Value; 2],
        gathered: &[Value],
    ) -> Vec<Value> {
        let (&Block { space, tiles, .. }, each) = (self.block, self.arrays.len());
        if matches!(&tiles.engine, Engine::Tensor { products, .. } if products.needs_review(space)) {
            last = self.review(b, lanes, last, range);
        }
        if let Some(sharing) = tiles.partials.as_ref().zip(tiles.of.shared_totals()) {
            let own: Vec<_> = lanes
                .iter()
                .zip(last.chunks(each))
                .map(|(lane, last)| self.block.contribution(b, lane, last))
                .collect();
            let contribute = |gathered: Vec<_>, (lane, own): (&Lane, Vec<_>)| {
                self.block.contribute(b, sharing, lane, [&own, &gathered])
            };
            return lanes.iter().zip(own).fold(gathered.to_vec(), contribute);
        }
        let walk = Walk::new(space, space.axes.clone(), space.axes[0], lanes.len() as i32);
        let loaded = walk.load(b, space, lanes.iter().map(|it| &it.point));
        walk.provide(b, lanes, &loaded);
        space.run_body(b, lanes, &space.body, |b, lanes, inner| {
            if let Some(totals) = &tiles.of.totals {
                let first = space.states(b, lanes, inner.id, false);
                let finish = |(first, last): (&[Value], &[Value])| {
                    let total = totals.state(b, last);
                    totals.finish(b, first, &total)
                };
                last = first.chunks(each).zip(last.chunks(each)).flat_map(finish).collect();
            }
            space.leave(b, lanes, inner.id, &last);
        });
        walk.finish(b, space, lanes);
        Vec::new()
    }

    /// Computes the lanes' sums again as they are written, if one of them is not finite.
    fn review(&self, b: &mut Builder, lanes: &[Lane], sums: Vec<Value>, [begin, end]: [Value; 2]) -> Vec<Value> {
        let (space, of, ty) = (self.block.space, &self.block.tiles.of, b.func.ty(sums[0]));
        let infinity = b.func.constant(Type::F64, f64::INFINITY.to_bits());
        let (infinity, zero) = (b.convert(ty, infinity), b.func.constant(ty, 0));
        let mut is_wrong = b.bool(false);
        for (lane, sums) in lanes.iter().zip(sums.chunks(self.arrays.len())) {
            for &sum in sums {
                let size = b.unary(UnaryOp::Abs, sum);
                let is_finite = b.compare(Cond::Lt, size, infinity);
                let is_not = b.not(is_finite);
                let counts = b.and(is_not, lane.enabled);
                is_wrong = b.binary(BinaryOp::Or, is_wrong, counts);
            }
        }
        when(b, is_wrong, &sums, |b| {
            let range = [begin, end, b.i32(1)];
            repeat(b, range, &vec![zero; sums.len()], |b, number, state| {
                let step = |(lane, variables): (&Lane, &[Value])| {
                    let mut point = lane.point.clone();
                    space.locate(b, &of.summed, number.into(), &mut point);
                    let mut point = Speculation::at(space, of.chain.innermost(), point);
                    point.known.extend(of.chain.variables.iter().copied().zip(variables.iter().copied()));
                    of.chain.nexts.iter().map(|&next| point.value(b, next)).collect::<Vec<_>>()
                };
                lanes.iter().zip(state.chunks(self.arrays.len())).flat_map(step).collect()
            })
        })
    }
}
