//! Brings a contraction's operands into shared memory, which has two buffers for each.
//!
//! Neighbouring threads copy neighbouring elements, whichever way an operand lies in memory. A thread loads its shares
//! before the block works on a stage, and computes and stores them afterwards, so the loads have that long to arrive.

use cortado_ir::{BinaryOp, Builder, Cond, GridOp, Op, Type, Value};

use super::Operand;
use super::tiles::{Block, Engine, Tiles};
use crate::edit::{ValueMap, only_if, when};
use crate::kernel::pieces::{bytes, join, shared_array, shared_bytes, split, store_adjacent};
use crate::kernel::tiled::Space;
use crate::kernel::tiled::lanes::{Coordinate, Point};
use crate::kernel::tiled::speculation::Speculation;

/// How one operand lies in shared memory. The padding keeps the threads that read it in different banks.
#[derive(Clone, Copy)]
struct Layout {
    /// A point's iterations are adjacent, rather than an iteration's points.
    is_inward: bool,
    pitch: i32,
    /// Of one buffer.
    length: i32,
}

impl Layout {
    fn new(space: &Space, tiles: &Tiles, operand: &Operand) -> Layout {
        let (size, is_tensor) = (tiles.size[operand.side], matches!(tiles.engine, Engine::Tensor { .. }));
        let is_inward = tiles.has_single_points() || (is_tensor && tiles.of.runs_inward(space, operand));
        let padding = if is_tensor && !is_inward && operand.ty(space) == Type::F32 { 8 } else { 4 };
        let (rows, columns) = if is_inward { (size, tiles.depth) } else { (tiles.depth, size) };
        Layout { is_inward, pitch: columns + padding, length: rows * (columns + padding) }
    }

    fn slot(self, b: &mut Builder, buffer: Value, place: Coordinate, depth: Coordinate) -> Value {
        let (row, column) = if self.is_inward { (place, depth) } else { (depth, place) };
        let within = join(b, row.base, self.pitch, column.base);
        Coordinate { base: join(b, buffer, self.length, within), offset: row.offset * self.pitch + column.offset }
            .build(b)
    }
}

/// A run of one operand that this thread copies at each stage.
struct Share {
    operand: usize,
    /// Where it starts in the tile, and in the stage.
    place: Coordinate,
    depth: Coordinate,
    run: i32,
    /// On its side and in the batch.
    point: Point,
    /// Whether the side has such a point. If not, `point` repeats the last.
    exists: Value,
    /// For each element of the run, the loads that are the same in every iteration.
    fixed: Vec<ValueMap>,
}

pub struct Stages<'a> {
    block: &'a Block<'a>,
    arrays: Vec<(Value, Layout)>,
    shares: Vec<Share>,
}

/// Each element of each share that passes through registers, with its loads made.
pub struct Fetched<'a>(Vec<Vec<Speculation<'a>>>);

impl<'a> Stages<'a> {
    pub fn bytes(space: &Space, tiles: &Tiles) -> i32 {
        if let Engine::Narrow(narrow) = &tiles.engine {
            return narrow.ring_bytes();
        }
        tiles.operands.iter().map(|it| shared_bytes(it.ty(space), 2 * Layout::new(space, tiles, it).length)).sum()
    }

    pub(super) fn new(b: &mut Builder, block: &'a Block<'a>) -> Stages<'a> {
        let (&Block { space, tiles, .. }, mut offset) = (block, 0);
        let mut stages = Stages { block, arrays: Vec::new(), shares: Vec::new() };
        for (at, operand) in tiles.operands.iter().enumerate() {
            let layout = Layout::new(space, tiles, operand);
            stages.arrays.push((shared_array(b, &mut offset, operand.ty(space), 2 * layout.length), layout));
            stages.add_shares(b, at, operand);
        }
        stages
    }

    fn add_shares(&mut self, b: &mut Builder, at: usize, operand: &Operand) {
        let (&Block { space, tiles, thread, .. }, threads) = (self.block, self.block.tiles.threads());
        let (is_inward, size) = (tiles.of.runs_inward(space, operand), tiles.size[operand.side]);
        let run = if tiles.is_aligned { tiles.of.streams(space, operand).1 } else { 1 };
        let (runs, width) = (size * tiles.depth / run, if is_inward { tiles.depth } else { size } / run);
        // Spare threads repeat the work of others.
        let own = if runs < threads { split(b, thread, runs).1 } else { thread };
        let (row, column) = split(b, own, width);
        let column = b.binary_with(BinaryOp::Mul, column, run.into());
        for first in (0..runs).step_by(threads as usize) {
            let [row, column] =
                [(row, first / width), (column, first % width * run)].map(|(base, offset)| Coordinate { base, offset });
            let ((place, depth), mut point) =
                (if is_inward { (row, column) } else { (column, row) }, self.block.batch.clone());
            let number = place.build(b);
            let exists = self.block.locate(b, operand.side, number, if is_inward { 1 } else { run }, &mut point);
            let fixed = vec![ValueMap::default(); run as usize];
            let mut share = Share { operand: at, place, depth, run, point, exists, fixed };
            let mut elements = self.elements(&share, share.point.clone());
            for load in tiles.of.loads(space, operand, false) {
                elements.iter_mut().for_each(|it| _ = it.value(b, load.inst));
            }
            share.fixed = elements.into_iter().map(|it| it.known).collect();
            self.shares.push(share);
        }
    }

    /// One for each element of a share whose first is at a point.
    fn elements(&self, share: &Share, point: Point) -> Vec<Speculation<'a>> {
        let Block { space, tiles, .. } = *self.block;
        let along = tiles.of.direction(space, &tiles.operands[share.operand]);
        let element = |(step, fixed): (i32, &ValueMap)| {
            let mut element = Speculation::at(space, tiles.of.chain.innermost(), point.clone());
            element.point.entry(along).and_modify(|it| it.offset += step);
            element.known.clone_from(fixed);
            element
        };
        (0..).zip(&share.fixed).map(element).collect()
    }

    fn elements_at(&self, b: &mut Builder, share: &Share, number: Coordinate) -> Vec<Speculation<'a>> {
        let mut point = share.point.clone();
        self.block.space.locate(b, &self.block.tiles.of.summed, number, &mut point);
        self.elements(share, point)
    }

    /// The loads of a share, one after another for each element.
    fn load(&self, b: &mut Builder, share: &Share, elements: &mut [Speculation]) -> Vec<Value> {
        let (&Block { space, tiles, .. }, operand) = (self.block, &self.block.tiles.operands[share.operand]);
        let (streams, loads) = (tiles.of.streams(space, operand).0, tiles.of.loads(space, operand, true));
        for stream in streams.into_iter().filter(|_| share.run > 1) {
            let values = elements[0].load(b, stream, share.run);
            elements.iter_mut().zip(values).for_each(|(element, value)| _ = element.known.insert(stream.inst, value));
        }
        elements
            .iter_mut()
            .flat_map(|element| loads.iter().map(|it| element.value(b, it.inst)).collect::<Vec<_>>())
            .collect()
    }

    /// Computes a share, and stores it. It is zero unless it `exists`.
    fn store(&self, b: &mut Builder, share: &Share, elements: &mut [Speculation], [buffer, exists]: [Value; 2]) {
        let (&Block { space, tiles, .. }, operand) = (self.block, &self.block.tiles.operands[share.operand]);
        let compute = |element: &mut Speculation| operand.compute(b, element, operand.ty(space), exists);
        let (values, (array, layout)): (Vec<_>, _) =
            (elements.iter_mut().map(compute).collect(), self.arrays[share.operand]);
        if tiles.operands.iter().position(|it| it.side == operand.side) == Some(share.operand) {
            tiles.of.report_checks(b, space, operand.side, elements);
        }
        let is_turned = layout.is_inward != tiles.of.runs_inward(space, operand);
        for (step, part) in (0..).zip(values.chunks(if is_turned { 1 } else { values.len() })) {
            let [mut place, mut depth] = [share.place, share.depth];
            if layout.is_inward {
                place.offset += step
            } else {
                depth.offset += step
            }
            let slot = layout.slot(b, buffer, place, depth);
            store_adjacent(b, array, slot, part);
        }
    }

    /// Whether a share goes straight to shared memory.
    fn is_copied(&self, share: &Share) -> bool {
        let (&Block { space, tiles, .. }, operand) = (self.block, &self.block.tiles.operands[share.operand]);
        let has_own_shares = tiles.size[operand.side] * tiles.depth / share.run >= tiles.threads();
        let is_tensor = matches!(tiles.engine, Engine::Tensor { .. });
        is_tensor && tiles.is_aligned && has_own_shares && tiles.is_plain(space, operand)
    }

    /// Puts the iterations from one number up to another, which are at most a stage, in the first buffer.
    pub fn fill(&self, b: &mut Builder, [begin, end]: [Value; 2]) {
        let load = |share: &Share| {
            let depth = share.depth.build(b);
            let number = b.add(begin, depth);
            let exists = b.compare(Cond::Lt, number, end);
            let number = b.select(exists, number, begin);
            let mut elements = self.elements_at(b, share, number.into());
            self.load(b, share, &mut elements);
            (elements, exists)
        };
        let loaded: Vec<_> = self.shares.iter().map(load).collect();
        let (zero, is_tensor) = (b.i32(0), matches!(self.block.tiles.engine, Engine::Tensor { .. }));
        for (share, (mut elements, exists)) in self.shares.iter().zip(loaded) {
            // Tensor cores take the whole stage, and threads only what there is of it.
            let exists = if is_tensor { exists } else { b.bool(true) };
            self.store(b, share, &mut elements, [zero, exists]);
        }
        b.effect(Op::Barrier, &[]);
    }

    /// Starts to bring the whole stage from iteration `first` into a buffer, if it `exists`.
    pub fn fetch(&self, b: &mut Builder, exists: Value, first: Value, buffer: Value) -> Fetched<'a> {
        let Block { space, tiles, .. } = *self.block;
        let loads = |share: &Share| tiles.of.loads(space, &tiles.operands[share.operand], true);
        let at_stage = |b: &mut Builder, share: &Share| {
            let base = b.add(first, share.depth.base);
            self.elements_at(b, share, Coordinate { base, ..share.depth })
        };
        let (copied, held): (Vec<_>, Vec<_>) = self.shares.iter().partition(|share| self.is_copied(share));
        let each_load = held.iter().flat_map(|share| (0..share.run).flat_map(move |_| loads(share)));
        let nothing: Vec<_> = each_load.map(|it| b.func.constant(space.nest.func.ty(it.inst), 0)).collect();
        let loaded = when(b, exists, &nothing, |b| {
            for &share in &copied {
                let ((array, layout), load) = (self.arrays[share.operand], loads(share)[0]);
                let index = at_stage(b, share)[0].index(b, load);
                let index = space.safe_index(b, load, index, share.run);
                let (slot, size) =
                    (layout.slot(b, buffer, share.place, share.depth), b.i32(share.run * bytes(b.func, load.inst)));
                // Copies bypass the first-level cache, so repeats of the last point would queue for one line of the second.
                only_if(b, share.exists, |b| b.effect(Op::Grid(GridOp::Copy), &[array, slot, load.array, index, size]));
            }
            let load = |&share: &&Share| {
                let mut elements = at_stage(b, share);
                self.load(b, share, &mut elements)
            };
            held.iter().flat_map(load).collect()
        });
        let mut loaded = loaded.into_iter();
        let with_loads = |share: &Share| {
            let mut elements = at_stage(b, share);
            elements.iter_mut().for_each(|it| it.known.extend(loads(share).iter().map(|it| it.inst).zip(&mut loaded)));
            elements
        };
        Fetched(held.into_iter().map(with_loads).collect())
    }

    /// Completes what [`Stages::fetch`] has started, for every thread to see.
    pub fn publish(&self, b: &mut Builder, Fetched(fetched): Fetched, buffer: Value) {
        let (always, none) = (b.bool(true), b.i32(0));
        only_if(b, self.block.loads, |b| {
            for (share, mut elements) in self.shares.iter().filter(|share| !self.is_copied(share)).zip(fetched) {
                self.store(b, share, &mut elements, [buffer, always]);
            }
        });
        if self.shares.iter().any(|share| self.is_copied(share)) {
            b.effect(Op::Grid(GridOp::CommitCopies), &[]);
            b.effect(Op::Grid(GridOp::AwaitCopies), &[none]);
        }
        b.effect(Op::Barrier, &[]);
    }

    /// An operand's array, and where it holds one iteration of one point.
    pub fn slot(
        &self,
        b: &mut Builder,
        operand: usize,
        buffer: Value,
        place: Coordinate,
        depth: Coordinate,
    ) -> [Value; 2] {
        let (array, layout) = self.arrays[operand];
        [array, layout.slot(b, buffer, place, depth)]
    }
}
