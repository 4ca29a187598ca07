//! The stages in shared memory, which are copied into a ring of buffers some turns before they are multiplied.

use cortado_ir::{BinaryOp, Builder, BulkOp, Cond, GridOp, Op, Type, Value};

use super::super::tiles::Block;
use super::{CHUNKS, LINE_WORDS, Narrow, Packed, Source};
use crate::analysis::Access;
use crate::edit::{for_each, only_if};
use crate::kernel::pieces::{divide_up, join, shared_array, split};
use crate::kernel::tiled::lanes::Coordinate;
use crate::kernel::tiled::speculation::Speculation;

/// A transposed operand lies in panels of this many points, with a line for each iteration.
pub const PANEL: i32 = 64;
pub const PANEL_WORDS: i32 = PANEL * LINE_WORDS;
pub const CHUNK_WORDS: i32 = LINE_WORDS / CHUNKS;

pub struct Ring<'a> {
    block: &'a Block<'a>,
    narrow: &'a Narrow,
    range: [Value; 2],
    /// How many the block multiplies.
    pub stages: Value,
    pub words: Value,
    counters: Value,
}

/// Where a chunk of a line is, in units of which a chunk has `size`.
pub fn swizzled(b: &mut Builder, line: Value, chunk: Value, size: i32) -> Value {
    let pattern = split(b, line, CHUNKS).1;
    let moved = b.binary(BinaryOp::Xor, chunk, pattern);
    let number = join(b, line, CHUNKS, moved);
    b.binary_with(BinaryOp::Mul, number, size.into())
}

fn bulk(b: &mut Builder, op: BulkOp, args: &[Value]) {
    b.effect(Op::Grid(GridOp::Bulk(op)), args);
}

impl<'a> Ring<'a> {
    pub fn new(b: &mut Builder, block: &'a Block<'a>, narrow: &'a Narrow, range: [Value; 2]) -> Ring<'a> {
        let (length, mut offset) = (b.sub(range[1], range[0]), 0);
        let each = divide_up(b, length, narrow.encoding.depth());
        let stages = b.binary_with(BinaryOp::Mul, each, narrow.encoding.terms.len() as i64);
        let words = shared_array(b, &mut offset, Type::I32, narrow.ring_bytes() / 4);
        Ring { block, narrow, range, stages, words, counters: shared_array(b, &mut offset, Type::I64, narrow.buffers) }
    }

    /// For each stage. Every thread makes a share of the other copies.
    fn bulk_copies(&self) -> i32 {
        if self.narrow.is_grouped { self.narrow.packed().count() as i32 } else { 0 }
    }

    fn buffer(&self, b: &mut Builder, stage: Value) -> Value {
        b.binary_with(BinaryOp::RemUnsigned, stage, self.narrow.buffers.into())
    }

    /// The word at which a part of a side starts in a stage.
    pub fn start_of(&self, b: &mut Builder, stage: Value, side: usize, part: i32) -> Coordinate {
        let (Narrow { size, encoding, .. }, buffer) = (self.narrow, self.buffer(b, stage));
        let base = b.binary_with(BinaryOp::Mul, buffer, (encoding.stage_bytes(*size) / 4).into());
        Coordinate { base, offset: (side as i32 * encoding.parts[0] * size[0] + part * size[side]) * LINE_WORDS }
    }

    fn as_leader(&self, b: &mut Builder, build: impl FnOnce(&mut Builder)) {
        let is_leader = b.compare_with(Cond::Eq, self.block.thread, 0);
        only_if(b, is_leader, build);
    }

    pub fn start(&self, b: &mut Builder) {
        if self.bulk_copies() > 0 {
            self.as_leader(b, |b| {
                for buffer in 0..self.narrow.buffers {
                    let args = [self.counters, b.i32(buffer), b.i32(self.bulk_copies())];
                    bulk(b, BulkOp::NewCounter, &args);
                }
                bulk(b, BulkOp::Fence, &[]);
            });
        }
        let range = [-self.narrow.lead(), 0, 1].map(|it| b.i32(it));
        for_each(b, range, |b, stage| self.fetch_after(b, stage));
        b.effect(Op::Barrier, &[]);
    }

    /// Waits for a stage to arrive, and starts to refill the buffer that every thread is done with. That comes before
    /// the products, since a warp that starts those waits for its turn on the tensor cores.
    pub fn acquire(&self, b: &mut Builder, stage: Value) {
        if self.bulk_copies() < 2 {
            let later = b.i32(self.narrow.lead() - 1);
            b.effect(Op::Grid(GridOp::AwaitCopies), &[later]);
            self.narrow.is_grouped.then(|| bulk(b, BulkOp::Fence, &[]));
        }
        b.effect(Op::Barrier, &[]);
        if self.bulk_copies() > 0 {
            let phase = b.binary_with(BinaryOp::DivUnsigned, stage, self.narrow.buffers.into());
            let args = [self.counters, self.buffer(b, stage), split(b, phase, 2).1];
            bulk(b, BulkOp::Await, &args);
        }
        self.fetch_after(b, stage);
    }

    /// Starts the copies that are due when a stage has been acquired.
    fn fetch_after(&self, b: &mut Builder, stage: Value) {
        let stage = b.binary_with(BinaryOp::Add, stage, self.narrow.lead().into());
        let exists = b.compare(Cond::Lt, stage, self.stages);
        only_if(b, exists, |b| {
            self.narrow.packed().for_each(|(side, packed)| self.fetch_packed(b, stage, side, packed));
            for (side, source) in self.narrow.sources.iter().enumerate() {
                if let Source::InPlace { load, is_inward } = source {
                    self.fetch_in_place(b, stage, side, (load, *is_inward));
                }
            }
        });
        if self.bulk_copies() < 2 {
            b.effect(Op::Grid(GridOp::CommitCopies), &[]);
        }
    }

    fn fetch_packed(&self, b: &mut Builder, stage: Value, side: usize, packed: &Packed) {
        let (Block { space, tiles, origin, batch, thread, .. }, Narrow { size, encoding, .. }) =
            (self.block, self.narrow);
        let (batch, first) = (space.number(b, &tiles.of.batch, batch), split(b, self.range[0], encoding.depth()).0);
        let number = join(b, first, encoding.terms.len() as i32, stage);
        let from = self.narrow.layout(b, space, &tiles.of, side).stage(b, [batch, origin[side], number]);
        let (to, chunks) = (self.start_of(b, stage, side, 0), encoding.parts[side] * size[side] * CHUNKS);
        if self.narrow.is_grouped {
            return self.as_leader(b, |b| {
                let (to, bytes, buffer) = (to.build(b), b.i32(16 * chunks), self.buffer(b, stage));
                bulk(b, BulkOp::Copy, &[self.words, to, packed.numbers, from, bytes, self.counters, buffer]);
            });
        }
        let (base, from) = (join(b, *thread, CHUNK_WORDS, to.base), join(b, *thread, encoding.chunk(), from));
        for chunk in (0..chunks).step_by(self.narrow.threads() as usize) {
            let to = Coordinate { base, offset: to.offset + chunk * CHUNK_WORDS }.build(b);
            let (from, bytes) = (Coordinate { base: from, offset: chunk * encoding.chunk() }.build(b), b.i32(16));
            b.effect(Op::Grid(GridOp::Copy), &[self.words, to, packed.numbers, from, bytes]);
        }
    }

    /// What lies beyond the last point or the last iteration becomes zeros.
    fn fetch_in_place(&self, b: &mut Builder, stage: Value, side: usize, (load, is_inward): (&Access, bool)) {
        let (&Block { space, tiles, thread, .. }, encoding) = (self.block, &self.narrow.encoding);
        let (of, size, chunk) = (&tiles.of, self.narrow.size[side], encoding.chunk());
        let (lines, width) = if is_inward { (size, CHUNKS) } else { (encoding.depth(), size / chunk) };
        let ((line, column), start) = (split(b, thread, width), self.start_of(b, stage, side, 0));
        let ((panel, within), along) = (split(b, column, CHUNKS), b.binary_with(BinaryOp::Mul, column, chunk.into()));
        let own = swizzled(b, line, within, CHUNK_WORDS);
        let own = if is_inward { own } else { join(b, panel, PANEL_WORDS, own) };
        let (slot, first) = (b.add(start.base, own), join(b, stage, encoding.depth(), self.range[0]));
        let (place, depth) = if is_inward { (line, along) } else { (along, line) };
        let bases = [b.add(self.block.origin[side], place), b.add(first, depth)];
        let ends = [space.total(b, &of.sides[side]), self.range[1]];
        // The step is a multiple of 8 lines, so all of a thread's chunks are swizzled alike.
        for step in (0..lines).step_by((self.narrow.threads() / width) as usize) {
            let (mut point, mut exists) = (self.block.batch.clone(), b.bool(true));
            for (at, loops) in [&of.sides[side], &of.summed].into_iter().enumerate() {
                let number = Coordinate { base: bases[at], offset: if is_inward == (at == 0) { step } else { 0 } };
                space.locate(b, loops, number, &mut point);
                let number = number.build(b);
                let is_inside = b.compare(Cond::Lt, number, ends[at]);
                exists = b.and(exists, is_inside);
            }
            let index = Speculation::at(space, of.chain.innermost(), point).index(b, load);
            let (index, bytes) = (space.safe_index(b, load, index, chunk), b.i32(16));
            let to = Coordinate { base: slot, offset: start.offset + step * LINE_WORDS }.build(b);
            b.effect(Op::Grid(GridOp::Copy), &[self.words, to, load.array, index, bytes, exists]);
        }
    }
}
