//! Undoes the scaling of floats, and finds the sums that cannot be trusted.
//!
//! A sum is **reviewed**, which means computed again as written, if it is not finite: a split infinity or a masked
//! factor may have made a NaN. So is one that is not far larger than all that underflow can have cost it.

use cortado_ir::{BinaryOp, Builder, Cond, GridOp, Op, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use super::super::tiles::Block;
use super::Narrow;
use super::encoding::{SCALED_EXPONENT, float, times_power};
use crate::edit::{only_if, repeat};
use crate::kernel::pieces::{load_adjacent, shared_array, split};
use crate::kernel::tiled::lanes::{Coordinate, Lane, Point};
use crate::kernel::tiled::speculation::Speculation;

/// Underflow must leave this many of a sum's bits alone.
const TRUSTED_BITS: i32 = 20;

/// For each point of a scaled side.
#[derive(Clone, Copy)]
struct Columns {
    /// What a one of the present run is worth.
    units: Value,
    /// Over all the runs: the largest unit, and the sum of what the operands have lost.
    largest: Value,
    losses: Value,
}

pub struct Ledger<'a> {
    block: &'a Block<'a>,
    narrow: &'a Narrow,
    /// Its one element says whether the tile may have a sum to review.
    doubt: Value,
    sides: [Option<Columns>; 2],
}

impl Narrow {
    pub fn needs_review(&self) -> bool {
        let has_masks = self.encoding.terms.iter().flatten().any(|it| !it.masks.is_empty());
        self.encoding.is_float() && (self.encoding.is_split() || has_masks)
    }
}

impl<'a> Ledger<'a> {
    pub fn bytes(narrow: &Narrow) -> i32 {
        16 + (0..2).filter(|&side| narrow.encoding.is_scaled(side)).map(|side| 12 * narrow.size[side]).sum::<i32>()
    }

    pub(in super::super) fn new(b: &mut Builder, block: &'a Block<'a>, narrow: &'a Narrow) -> Ledger<'a> {
        let mut offset = narrow.ledger_offset();
        let doubt = shared_array(b, &mut offset, Type::I32, 1);
        let sides = [0, 1].map(|side| {
            narrow.encoding.is_scaled(side).then(|| {
                let [units, largest, losses] =
                    [(); 3].map(|()| shared_array(b, &mut offset, Type::F32, narrow.size[side]));
                Columns { units, largest, losses }
            })
        });
        Ledger { block, narrow, doubt, sides }
    }

    fn scaled(&self) -> impl Iterator<Item = (usize, Columns)> {
        (0..2).filter_map(|side| Some((side, self.sides[side]?)))
    }

    /// The point of a side whose records a thread keeps. Spare threads repeat the work of others.
    fn own(&self, b: &mut Builder, side: usize) -> Value {
        split(b, self.block.thread, self.narrow.size[side]).1
    }

    /// Gives a thread's first **entries**, which become its point's `largest` and `losses`. A barrier follows.
    pub fn open(&self, b: &mut Builder) -> Vec<Value> {
        let zero = b.i32(0);
        self.narrow.needs_review().then(|| b.store(self.doubt, zero, zero));
        vec![float(b, 0.0); 2 * self.scaled().count()]
    }

    /// The unit and the loss of a thread's own point on each scaled side. They are those of the `nth` run from
    /// iteration `begin` on, or of the last.
    pub fn load(&self, b: &mut Builder, begin: Value, nth: Value) -> Vec<Value> {
        let Block { space, tiles, origin, batch, .. } = self.block;
        let before = split(b, begin, self.narrow.encoding.run()).0;
        let (run, batch) = (b.add(before, nth), space.number(b, &tiles.of.batch, batch));
        let load = |(side, records): (usize, Value)| {
            let (own, layout) = (self.own(b, side), self.narrow.layout(b, space, &tiles.of, side));
            let (point, last) = (b.add(origin[side], own), b.binary_with(BinaryOp::Add, layout.runs, -1));
            let run = b.min(run, last);
            let index = layout.record(b, [batch, point, run]);
            load_adjacent(b, records, index, 2)
        };
        self.narrow.packed().filter_map(|(side, packed)| Some((side, packed.records?))).flat_map(load).collect()
    }

    /// Starts a run with what [`Ledger::load`] gave for it, and gives the next entries. A barrier follows.
    pub fn enter(&self, b: &mut Builder, records: &[Value], entries: &[Value]) -> Vec<Value> {
        (!records.is_empty()).then(|| b.effect(Op::Barrier, &[]));
        let enter = |(nth, (side, columns)): (usize, (usize, Columns))| {
            let (own, new, old) = (self.own(b, side), &records[2 * nth..], &entries[2 * nth..]);
            b.store(columns.units, own, new[0]);
            [b.max(old[0], new[0]), b.add(old[1], new[1])]
        };
        self.scaled().enumerate().flat_map(enter).collect()
    }

    /// Adds sums of the present run to the totals.
    pub fn promote(&self, b: &mut Builder, cells: &[[Coordinate; 2]], sums: &[Value], totals: &[Value]) -> Vec<Value> {
        let mut loaded = FxHashMap::default();
        let promote = |(at, cell): (usize, &[Coordinate; 2])| {
            // A thread's points come in adjacent pairs along x.
            let unit = |(side, columns): (usize, Columns)| {
                let (count, own) = (2 - side as i32, cell[side].offset);
                let first = Coordinate { offset: own / count * count, ..cell[side] };
                loaded.entry((side, first.offset)).or_insert_with(|| {
                    let index = first.build(b);
                    load_adjacent(b, columns.units, index, count)
                })[(own % count) as usize]
            };
            // The product of the two units alone could underflow.
            match self.scaled().map(unit).collect::<Vec<_>>()[..] {
                [] => b.add(totals[at], sums[at]),
                [ref others @ .., unit] => {
                    let sum = others.iter().fold(sums[at], |sum, &unit| b.mul(sum, unit));
                    b.op(Op::Fma, Type::F32, &[sum, unit, totals[at]])
                }
            }
        };
        cells.iter().enumerate().map(promote).collect()
    }

    /// A barrier follows.
    pub fn close(&self, b: &mut Builder, totals: &[Value], entries: &[Value]) {
        if !self.narrow.needs_review() {
            return;
        }
        let (zero, infinity) = (float(b, 0.0), float(b, f32::INFINITY));
        let size = totals.iter().fold(zero, |size, &total| {
            let own = b.unary(UnaryOp::Abs, total);
            b.add(size, own)
        });
        let mut is_sure = b.compare(Cond::Lt, size, infinity);
        for ((side, columns), entries) in self.scaled().zip(entries.chunks(2)) {
            let (own, is_whole) = (self.own(b, side), b.compare(Cond::Eq, entries[1], zero));
            b.store(columns.largest, own, entries[0]);
            b.store(columns.losses, own, entries[1]);
            is_sure = b.and(is_sure, is_whole);
        }
        let (has_doubt, [first, one]) = (b.not(is_sure), [0, 1].map(|it| b.i32(it)));
        only_if(b, has_doubt, |b| b.store(self.doubt, first, one));
    }

    pub fn has_doubt(&self, b: &mut Builder) -> Value {
        let first = b.i32(0);
        let flag = b.load(self.doubt, first);
        b.compare_with(Cond::Ne, flag, 0)
    }

    fn is_trusted(&self, b: &mut Builder, sum: Value, place: [Value; 2]) -> Value {
        let (size, infinity) = (b.unary(UnaryOp::Abs, sum), float(b, f32::INFINITY));
        let lost = self.scaled().fold(float(b, 0.0), |lost, (side, columns)| {
            let (loss, other) = (b.load(columns.losses, place[side]), 1 - side);
            let unit = match self.sides[other] {
                Some(columns) => b.load(columns.largest, place[other]),
                None => float(b, self.narrow.encoding.largest[other] * 2f32.powi(-SCALED_EXPONENT)),
            };
            let loss = times_power(b, loss, SCALED_EXPONENT + TRUSTED_BITS);
            b.op(Op::Fma, Type::F32, &[loss, unit, lost])
        });
        let tests = [b.compare(Cond::Le, lost, size), b.compare(Cond::Lt, size, infinity)];
        b.all(tests)
    }

    /// Gives the sum of a lane at a place in the tile, reviewed if it must be. Its whole warp helps with that.
    pub fn review(&self, b: &mut Builder, (lane, place): (&Lane, [Value; 2]), sum: Value, range: [Value; 2]) -> Value {
        let (is_trusted, member) = (self.is_trusted(b, sum, place), split(b, self.block.thread, 32).1);
        let is_doubted = b.not(is_trusted);
        let is_wanted = b.and(is_doubted, lane.enabled);
        let wanted = b.op(Op::Grid(GridOp::Ballot), Type::I32, &[is_wanted]);
        let turns = [b.i32(0), b.unary(UnaryOp::BitCount, wanted), b.i32(1)];
        repeat(b, turns, &[sum, wanted], |b, _, carried| {
            let (zeros, one) = (b.unary(UnaryOp::LeadingZeros, carried[1]), b.i32(1));
            let owner = b.binary_with(BinaryOp::Xor, zeros, 31);
            let mut point = Point::default();
            for &id in &self.block.space.axes {
                let own = lane.point[&id].build(b);
                point.insert(id, b.op(Op::Shuffle, Type::I32, &[own, owner]).into());
            }
            let (again, is_owner) = (self.as_written(b, point, member, range), b.compare(Cond::Eq, member, owner));
            let bit = b.binary(BinaryOp::Shl, one, owner);
            vec![b.select(is_owner, again, carried[0]), b.binary(BinaryOp::Xor, carried[1], bit)]
        })[0]
    }

    fn as_written(&self, b: &mut Builder, mut point: Point, member: Value, [begin, end]: [Value; 2]) -> Value {
        let (space, of) = (self.block.space, &self.block.tiles.of);
        let (range, zero) = ([b.add(begin, member), end, b.i32(32)], float(b, 0.0));
        let share = repeat(b, range, &[zero], |b, number, sum| {
            space.locate(b, &of.summed, number.into(), &mut point);
            let mut iteration = Speculation::at(space, of.chain.innermost(), point);
            iteration.known.insert(of.chain.variables[0], sum[0]);
            vec![iteration.value(b, of.chain.nexts[0])]
        });
        super::pack::among_lanes(b, (BinaryOp::Add, share[0]), member, 1)
    }
}
