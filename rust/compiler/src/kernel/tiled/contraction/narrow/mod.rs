//! Sums of products on tensor cores, in numbers of 16 or 8 bits.
//!
//! An operand that lies in memory as tensor cores take it is read **in place**. Any other is first **packed** by a
//! kernel of its own, which computes it once, [encodes](encoding) it, and leaves it as the stages will need it. So a
//! block only ever copies. Hopper multiplies with `wgmma`, and other cards with `mma.sync`, from the same layout.
//!
//! Tensor cores round a float sum toward zero, which over many terms would add up. So where there are registers for it,
//! they sum only one **run** of iterations, and ordinary arithmetic **promotes** that into the total. Where floats are
//! split, the products of their first parts are promoted after every stage.

mod encoding;
mod ledger;
mod multiply;
mod pack;
mod packed;
mod ring;

use std::sync::Arc;

use cortado_ir::warpgroup::LINE_BYTES;
use cortado_ir::{BinaryOp, Builder, Elem, Op, Type, UnaryOp, Value};
pub use encoding::Encoding;
pub(super) use ledger::Ledger;
use multiply::Multiplier;
pub use pack::Pack;
pub use packed::Packed;
use ring::Ring;

use super::Contraction;
use super::tiles::Block;
use crate::analysis::{Access, Var};
use crate::edit::repeat;
use crate::kernel::tiled::Space;
use crate::loops::LoopId;

/// A stage has a line for each point and part, of this many chunks of 16 bytes.
const CHUNKS: i32 = 8;
const LINE_WORDS: i32 = LINE_BYTES as i32 / 4;
/// At most. The tensor cores stand idle at the end of each run.
const RUN_STAGES: i32 = 16;
/// A thread that has more points has no registers for totals beside its sums.
const MAX_PROMOTED_POINTS: i32 = 64;

#[derive(Clone)]
pub enum Source {
    /// Its neighbours in memory belong to successive iterations, or else to neighbouring points.
    InPlace {
        load: Access,
        is_inward: bool,
    },
    Packed(Packed),
}

#[derive(Clone)]
pub struct Narrow {
    pub encoding: Arc<Encoding>,
    /// The points of a block along each side, and its warps.
    pub size: [i32; 2],
    pub warps: [i32; 2],
    /// Warpgroups multiply, and packed operands come by bulk copies.
    pub is_grouped: bool,
    /// The stages that shared memory holds.
    pub buffers: i32,
    pub sources: [Source; 2],
}

impl Encoding {
    pub fn elem(&self) -> Elem {
        if self.is_float() { Elem::Short } else { Elem::Byte }
    }

    /// The iterations of a chunk, of a stage and of a run. Each term of an iteration has stages of its own.
    pub fn chunk(&self) -> i32 {
        self.elem().max_lanes() as i32
    }

    pub fn depth(&self) -> i32 {
        CHUNKS * self.chunk()
    }

    pub fn run(&self) -> i32 {
        self.depth() * RUN_STAGES / self.terms.len().next_power_of_two() as i32
    }

    pub fn stage_bytes(&self, size: [i32; 2]) -> i32 {
        (size[0] * self.parts[0] + size[1] * self.parts[1]) * LINE_BYTES as i32
    }

    /// How a side could be read in place, and the host condition that its chunks are aligned.
    pub fn in_place(&self, space: &mut Space, of: &Contraction, side: usize) -> Option<(Source, Value)> {
        let element = self.element(&space.nest.func, side).filter(|_| of.checks.is_empty())?;
        let load = space.accesses.iter().find(|it| it.inst == element && space.is_affine(it))?.clone();
        let is_inward = streams_along(&load, of.summed[0]);
        // Tensor cores cannot transpose bytes.
        let along = Some(if is_inward { of.summed[0] } else { of.sides[side][0] });
        let along = along.filter(|&id| streams_along(&load, id) && (is_inward || self.is_float()))?;
        let is_aligned = self.are_chunks_aligned(space, &load, along)?;
        Some((Source::InPlace { load, is_inward }, is_aligned))
    }

    /// A host condition. None if it never holds.
    fn are_chunks_aligned(&self, space: &mut Space, load: &Access, along: LoopId) -> Option<Value> {
        let mut multiples = space.strides(load, along, space.may_stray(load));
        multiples.push(space.count(along));
        Some(space.are_multiples(&multiples, self.chunk())).filter(|&it| space.nest.func.bits(it) != Some(0))
    }
}

fn streams_along(load: &Access, id: LoopId) -> bool {
    load.index.coefficient(Var::Counter(id)).as_constant() == Some(1)
}

impl Narrow {
    pub fn threads(&self) -> i32 {
        32 * self.warps[0] * self.warps[1]
    }

    pub fn points_to_a_thread(&self) -> i32 {
        self.size[0] * self.size[1] / self.threads()
    }

    pub fn is_promoted(&self) -> bool {
        self.encoding.is_float() && self.points_to_a_thread() <= MAX_PROMOTED_POINTS
    }

    /// By how many stages the copies lead. A warpgroup is still reading one stage when it starts on the next.
    pub fn lead(&self) -> i32 {
        self.buffers - 1 - i32::from(self.is_grouped)
    }

    pub fn ring_bytes(&self) -> i32 {
        self.buffers * self.encoding.stage_bytes(self.size)
    }

    /// The buffers come first, and later hold the results. The counters of bulk copies and the ledger follow.
    pub fn shared_bytes(&self) -> i32 {
        self.ledger_offset() + Ledger::bytes(self)
    }

    fn ledger_offset(&self) -> i32 {
        self.ring_bytes() + 16 * self.buffers
    }

    pub fn packed(&self) -> impl Iterator<Item = (usize, &Packed)> {
        (0..2).filter_map(|side| if let Source::Packed(it) = &self.sources[side] { Some((side, it)) } else { None })
    }

    fn is_transposed(&self, side: usize) -> bool {
        matches!(self.sources[side], Source::InPlace { is_inward: false, .. })
    }
}

impl Block<'_> {
    /// The sums of a thread's points over a range of iterations, which starts with a run.
    pub(super) fn sum_narrow(&self, b: &mut Builder, narrow: &Narrow, range: [Value; 2]) -> Vec<Value> {
        let (ring, ledger, zero) = (Ring::new(b, self, narrow, range), Ledger::new(b, self, narrow), b.i32(0));
        let (multiplier, blank) = (Multiplier::new(b, self, narrow, &ring), ledger.open(b));
        let records = ledger.load(b, range[0], zero);
        ring.start(b);
        let (totals, entries) = if narrow.is_promoted() {
            let (encoding, cells) = (&narrow.encoding, self.tensor_cells(b, narrow.warps));
            let each = b.i32(encoding.run() / encoding.depth() * encoding.terms.len() as i32);
            let first = [&vec![b.func.constant(Type::F32, 0); cells.len()][..], &blank, &records].concat();
            let mut last = repeat(b, [zero, ring.stages, each], &first, |b, first, carried| {
                let ((totals, rest), beyond) = (carried.split_at(cells.len()), b.add(first, each));
                let entries = ledger.enter(b, &rest[blank.len()..], &rest[..blank.len()]);
                let (end, run) = (b.min(beyond, ring.stages), b.binary(BinaryOp::DivUnsigned, beyond, each));
                let next = ledger.load(b, range[0], run);
                let promote =
                    |b: &mut Builder, sums: &[Value], totals: &[Value]| ledger.promote(b, &cells, sums, totals);
                let (sums, totals) = multiplier.sum(b, [first, end], totals, &promote);
                let sums: Vec<_> = sums.into_iter().map(|sum| encoding.weigh_last_level(b, sum)).collect();
                [promote(b, &sums, &totals), entries, next].concat()
            });
            let entries = last.split_off(cells.len())[..blank.len()].to_vec();
            (last, entries)
        } else {
            (multiplier.sum(b, [zero, ring.stages], &[], &|_, _, _| Vec::new()).0, blank)
        };
        ledger.close(b, &totals, &entries);
        b.effect(Op::Barrier, &[]);
        totals.into_iter().map(|it| if narrow.encoding.is_negated { b.unary(UnaryOp::Neg, it) } else { it }).collect()
    }
}
