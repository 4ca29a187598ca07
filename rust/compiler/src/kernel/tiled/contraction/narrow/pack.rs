//! The kernel that computes operands once, and leaves them in scratch memory just as a stage has them in shared memory.
//!
//! A **team** of threads takes some chunks of one point. If the operand is scaled, those are one run.

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Op, Type, UnaryOp, Value};

use super::super::tiles::{Engine, Tiles};
use super::encoding::{SCALED_EXPONENT, float, times_power};
use super::packed::{Layout, Packed};
use super::ring::swizzled;
use super::{CHUNKS, Encoding};
use crate::edit::only_if;
use crate::kernel::pieces::{join, shared_array, split, store_adjacent};
use crate::kernel::tiled::lanes::{Coordinate, Point};
use crate::kernel::tiled::speculation::Speculation;
use crate::kernel::tiled::{Code, Space, THREADS};

/// Two halves are off by no more than two to this power, and so keep 20 bits of any number from the next power on.
const ERROR_EXPONENT: i32 = -36;
const WHOLE_EXPONENT: i32 = ERROR_EXPONENT + 20;
const FRACTION_BITS: i64 = 23;
const BIAS: i32 = 127;

impl Packed {
    /// Combines a number of each member, for all of them. `nth` tells the uses of shared memory apart.
    fn among_team(&self, b: &mut Builder, own @ (op, _): (BinaryOp, Value), thread: Value, nth: i32) -> Value {
        let (lane, apart) = (split(b, thread, 32).1, if self.is_inward { 1 } else { self.teams() });
        let warps = among_lanes(b, own, lane, apart);
        let span = self.members * apart;
        if span == 32 {
            return warps;
        }
        let array = shared_array(b, &mut (4 * THREADS * nth), b.func.ty(warps), THREADS);
        b.store(array, thread, warps);
        b.effect(Op::Barrier, &[]);
        let base = b.binary_with(BinaryOp::And, thread, (!(span - 32)).into());
        let slots: Vec<_> = (0..span).step_by(32).map(|offset| Coordinate { base, offset }.build(b)).collect();
        let all: Vec<_> = slots.into_iter().map(|slot| b.load(array, slot)).collect();
        all[1..].iter().fold(all[0], |total, &it| b.binary(op, total, it))
    }
}

/// Combines a number of the lanes that are a multiple of `apart` from this one, for all of them.
pub fn among_lanes(b: &mut Builder, (op, value): (BinaryOp, Value), lane: Value, apart: i32) -> Value {
    (apart.ilog2()..5).fold(value, |value, bit| {
        let partner = b.binary_with(BinaryOp::Xor, lane, 1 << bit);
        let other = b.op(Op::Shuffle, b.func.ty(value), &[value, partner]);
        b.binary(op, value, other)
    })
}

/// Its first blocks pack one side, and the rest the other.
pub struct Pack(pub Tiles);

impl Pack {
    pub const SHARED_BYTES: i32 = 8 * THREADS;
}

impl Code for Pack {
    fn build(&self, b: &mut Builder, space: &Space) {
        let Engine::Narrow(narrow) = &self.0.engine else { unreachable!("only narrow operands are packed") };
        let mut number = b.op(Op::BlockIndex(Axis::X), Type::I32, &[]);
        for (side, packed) in narrow.packed() {
            let layout = narrow.layout(b, space, &self.0.of, side);
            let blocks = packed.blocks(b, &layout);
            let (is_own, encoding) = (b.compare(Cond::LtUnsigned, number, blocks[2]), &narrow.encoding);
            let packer = Packer { space, tiles: &self.0, encoding, side, packed, layout };
            only_if(b, is_own, |b| packer.build(b, number, blocks));
            number = b.sub(number, blocks[2]);
        }
    }
}

struct Packer<'a> {
    space: &'a Space,
    tiles: &'a Tiles,
    encoding: &'a Encoding,
    side: usize,
    packed: &'a Packed,
    layout: Layout,
}

impl Packer<'_> {
    fn build(&self, b: &mut Builder, mut batch: Value, blocks: [Value; 3]) {
        let (&Packer { space, encoding, side, packed, .. }, of) = (self, &self.tiles.of);
        let [across, along] = [0, 1].map(|at| {
            let digit = b.binary(BinaryOp::RemUnsigned, batch, blocks[at]);
            batch = b.binary(BinaryOp::DivUnsigned, batch, blocks[at]);
            digit
        });
        let thread = b.op(Op::ThreadIndex(Axis::X), Type::I32, &[]);
        let (high, low) = split(b, thread, if packed.is_inward { packed.members } else { packed.teams() });
        let (team, member) = if packed.is_inward { (high, low) } else { (low, high) };
        let (number, total) = (join(b, across, packed.teams(), team), space.total(b, &of.sides[side]));
        let (exists, zero, mut point) = (b.compare(Cond::Lt, number, total), b.i32(0), Point::default());
        let held = b.select(exists, number, zero);
        space.locate(b, &of.batch, batch.into(), &mut point);
        space.locate(b, &of.sides[side], held.into(), &mut point);

        let (own, step) = if packed.is_inward { (1, packed.members) } else { (packed.chunks, 1) };
        let first = b.binary_with(BinaryOp::Mul, along, (packed.members * packed.chunks).into());
        let base = join(b, member, own, first);
        let chunks: Vec<_> = (0..packed.chunks).map(|nth| Coordinate { base, offset: nth * step }.build(b)).collect();
        let mut values: Vec<_> = chunks.iter().flat_map(|&chunk| self.compute(b, (&point, exists), chunk)).collect();
        if let Some(records) = packed.records {
            let (record, index) = (self.scale(b, &mut values, thread), self.layout.record(b, [batch, number, along]));
            let is_first = b.compare_with(Cond::Eq, member, 0);
            only_if(b, is_first, |b| store_adjacent(b, records, index, &record));
        }
        for (&chunk, values) in chunks.iter().zip(values.chunks(encoding.terms.len() * encoding.chunk() as usize)) {
            self.store(b, [batch, number, chunk], values);
        }
    }

    /// A chunk of each term. What lies beyond the last point or the last iteration is zero.
    fn compute(&self, b: &mut Builder, (point, has_point): (&Point, Value), chunk: Value) -> Vec<Value> {
        let (&Packer { space, encoding, side, .. }, of) = (self, &self.tiles.of);
        let (first, total) = (b.binary_with(BinaryOp::Mul, chunk, encoding.chunk().into()), space.total(b, &of.summed));
        let element = |step: i32| {
            let [apart, within] = if self.tiles.is_aligned { [0, step] } else { [step, 0] };
            let (number, zero, mut point) =
                (b.binary_with(BinaryOp::Add, first, apart.into()), b.i32(0), point.clone());
            let exists = b.compare(Cond::Lt, number, total);
            let held = b.select(exists, number, zero);
            space.locate(b, &of.summed, held.into(), &mut point);
            point.entry(of.summed[0]).and_modify(|it| it.offset += within);
            (Speculation::at(space, of.chain.innermost(), point), b.and(exists, has_point))
        };
        let (mut elements, exist): (Vec<_>, Vec<_>) = (0..encoding.chunk()).map(element).unzip();
        for stream in &self.packed.streams {
            let values = elements[0].load(b, stream, encoding.chunk());
            elements.iter_mut().zip(values).for_each(|(element, value)| _ = element.known.insert(stream.inst, value));
        }
        let (ty, mut values) = (encoding.matrix.accumulator().value_type(), Vec::new());
        for operand in encoding.terms.iter().map(|it| &it[side]) {
            values.extend(elements.iter_mut().zip(&exist).map(|(it, &exists)| operand.compute(b, it, ty, exists)));
        }
        of.report_checks(b, space, side, &mut elements);
        values
    }

    /// Scales a run. Gives what a one is then worth, and how much its smallest numbers will lose in all.
    fn scale(&self, b: &mut Builder, values: &mut [Value], thread: Value) -> [Value; 2] {
        let sizes: Vec<_> = values.iter().map(|&it| b.unary(UnaryOp::Abs, it)).collect();
        let own = sizes.iter().fold(b.i32(0), |most, &size| {
            let bits = b.op(Op::Bitcast, Type::I32, &[size]);
            b.max(most, bits)
        });
        let most = self.packed.among_team(b, (BinaryOp::Max, own), thread, 0);
        let exponent = b.binary_with(BinaryOp::ShrUnsigned, most, FRACTION_BITS);
        let exponent = b.binary_with(BinaryOp::Sub, exponent, (SCALED_EXPONENT - 1).into());
        let (exponent, twice) = (b.binary_with(BinaryOp::Max, exponent, 1), b.i32(2 * BIAS));
        let [unit, factor] = [exponent, b.sub(twice, exponent)].map(|exponent| {
            let bits = b.binary_with(BinaryOp::Shl, exponent, FRACTION_BITS);
            b.op(Op::Bitcast, Type::F32, &[bits])
        });
        values.iter_mut().for_each(|value| *value = b.mul(*value, factor));
        let ([least, error], zero) =
            ([WHOLE_EXPONENT, ERROR_EXPONENT].map(|it| times_power(b, unit, it)), float(b, 0.0));
        let loss = sizes.into_iter().fold(zero, |loss, size| {
            let (is_small, is_tiny) = (b.compare(Cond::Lt, size, least), b.compare(Cond::Lt, size, error));
            let lost = b.select(is_small, error, zero);
            let lost = b.select(is_tiny, size, lost);
            b.add(loss, lost)
        });
        [unit, self.packed.among_team(b, (BinaryOp::Add, loss), thread, 1)]
    }

    fn store(&self, b: &mut Builder, [batch, number, chunk]: [Value; 3], values: &[Value]) {
        let (Packer { encoding, layout, .. }, (stage, within)) = (self, split(b, chunk, CHUNKS));
        let (line, exists) = (split(b, number, layout.size).1, b.compare(Cond::Lt, stage, layout.stages));
        let (origin, first) = (b.sub(number, line), b.binary_with(BinaryOp::Mul, stage, layout.terms.into()));
        let (start, own) = (layout.stage(b, [batch, origin, first]), swizzled(b, line, within, encoding.chunk()));
        let base = b.add(start, own);
        only_if(b, exists, |b| {
            for (term, values) in (0..).zip(values.chunks(encoding.chunk() as usize)) {
                let encoded: Vec<_> = values.iter().map(|&value| encoding.encode(b, self.side, value)).collect();
                for part in 0..encoding.parts[self.side] {
                    let offset = (term * layout.pitch + part * encoding.depth()) * layout.size;
                    let (index, numbers) =
                        (Coordinate { base, offset }.build(b), encoded.iter().map(|it| it[part as usize]));
                    store_adjacent(b, self.packed.numbers, index, &Vec::from_iter(numbers));
                }
            }
        });
    }
}
