//! The scratch arrays of an operand that is packed, and how the threads that fill them are arranged.

use cortado_ir::{BinaryOp, Builder, Elem, Type, Value};

use super::super::Contraction;
use super::{CHUNKS, Encoding, Narrow, streams_along};
use crate::analysis::Access;
use crate::edit::saturating_product;
use crate::kernel::pieces::{divide_up, join};
use crate::kernel::tiled::{Space, THREADS};

#[derive(Clone)]
pub struct Packed {
    /// Scratch arrays. If the side is scaled, the second has a unit and a loss for each point and run.
    pub numbers: Value,
    pub records: Option<Value>,
    /// The loads that move a chunk at a time.
    pub streams: Vec<Access>,
    /// Neighbouring threads take neighbouring chunks, rather than neighbouring points.
    pub(super) is_inward: bool,
    /// The threads of a team, and the chunks of each.
    pub(super) members: i32,
    pub(super) chunks: i32,
}

/// Where a packed side's data are: by batch, tile, stage, part and point. The values are all `I32` or all `I64`.
pub struct Layout {
    batches: Value,
    /// Rounded up to whole tiles.
    points: Value,
    /// Of one term.
    pub(super) stages: Value,
    pub runs: Value,
    /// The numbers of one point in one stage of one term.
    pub(super) pitch: i32,
    pub(super) terms: i32,
    pub(super) size: i32,
}

impl Layout {
    fn new(
        b: &mut Builder,
        encoding: &Encoding,
        (side, size): (usize, i32),
        [batches, points, summed]: [Value; 3],
    ) -> Layout {
        let (tiles, terms) = (divide_up(b, points, size), encoding.terms.len() as i32);
        let [stages, runs] = [encoding.depth(), encoding.run()].map(|each| divide_up(b, summed, each));
        let (points, pitch) =
            (b.binary_with(BinaryOp::Mul, tiles, size.into()), encoding.parts[side] * encoding.depth());
        Layout { batches, points, stages, runs, pitch, terms, size }
    }

    /// Where a stage starts, for the tile that starts at a point.
    pub fn stage(&self, b: &mut Builder, [batch, origin, stage]: [Value; 3]) -> Value {
        let (earlier, stages) =
            (b.mul(batch, self.points), b.binary_with(BinaryOp::Mul, self.stages, self.terms.into()));
        let points = b.add(earlier, origin);
        let before = b.mul(points, stages);
        let lines = join(b, stage, self.size, before);
        b.binary_with(BinaryOp::Mul, lines, self.pitch.into())
    }

    pub fn record(&self, b: &mut Builder, [batch, point, run]: [Value; 3]) -> Value {
        let earlier = b.mul(batch, self.runs);
        let runs = b.add(earlier, run);
        let before = b.mul(runs, self.points);
        let number = b.add(before, point);
        b.add(number, number)
    }
}

impl Narrow {
    pub(super) fn layout(&self, b: &mut Builder, space: &Space, of: &Contraction, side: usize) -> Layout {
        let extents = [&of.batch, &of.sides[side], &of.summed].map(|loops| space.total(b, loops));
        Layout::new(b, &self.encoding, (side, self.size[side]), extents)
    }
}

impl Packed {
    /// For tiles of `size` points along a side. Also gives the `I64` host values for its numbers and its blocks.
    pub fn new(
        space: &mut Space,
        of: &Contraction,
        encoding: &Encoding,
        (side, size): (usize, i32),
    ) -> (Packed, [Value; 2]) {
        let loads: Vec<_> = encoding.terms.iter().flat_map(|it| of.loads(space, &it[side], true)).collect();
        let [inward, sideways] =
            [of.summed[0], of.sides[side][0]].map(|id| loads.iter().any(|it| it.is_adjacent_along(id)));
        let is_inward = inward || !sideways;
        let members = match (is_inward, encoding.is_scaled(side)) {
            (true, true) => (encoding.run() / encoding.chunk() / 2).max(32),
            (false, false) => 8,
            _ => 32,
        };
        let chunks = if encoding.is_scaled(side) { encoding.run() / encoding.chunk() / members } else { 2 };
        let extents = [&of.batch, &of.sides[side], &of.summed].map(|loops| space.extent(loops).0);
        let mut b = space.nest.host();
        let layout = Layout::new(&mut b, encoding, (side, size), extents);
        let (zero, each) =
            (b.i64(0), b.binary_with(BinaryOp::Mul, layout.stages, (layout.terms * layout.pitch).into()));
        let count =
            [layout.points, each].into_iter().fold(layout.batches, |count, it| saturating_product(&mut b, count, it));
        let lengths = [count, layout.record(&mut b, [layout.batches, zero, zero])].map(|it| b.convert(Type::I32, it));
        let numbers = space.new_scratch(encoding.elem(), lengths[0]);
        let records = encoding.is_scaled(side).then(|| space.new_scratch(Elem::Float, lengths[1]));
        let packed = Packed { numbers, records, streams: Vec::new(), is_inward, members, chunks };
        let blocks = packed.blocks(&mut space.nest.host(), &layout)[2];
        (packed, [count, blocks])
    }

    /// The same for [`Tiles::is_aligned`], and the host condition that its chunks are.
    pub fn with_streams(
        &self,
        space: &mut Space,
        of: &Contraction,
        encoding: &Encoding,
        side: usize,
    ) -> (Packed, Value) {
        let along = of.summed[0];
        let loads = encoding.terms.iter().flat_map(|it| of.loads(space, &it[side], true));
        let loads: Vec<_> = loads.filter(|it| space.is_affine(it) && streams_along(it, along)).cloned().collect();
        let aligned =
            |load: Access| encoding.are_chunks_aligned(space, &load, along).map(|condition| (load, condition));
        let (streams, mut conditions): (_, Vec<_>) = loads.into_iter().filter_map(aligned).unzip();
        conditions.push(space.are_multiples(&[space.count(along)], encoding.chunk()));
        (Packed { streams, ..self.clone() }, space.nest.host().all(conditions))
    }

    pub fn arrays(&self) -> impl Iterator<Item = Value> {
        [self.numbers].into_iter().chain(self.records)
    }

    pub(super) fn teams(&self) -> i32 {
        THREADS / self.members
    }

    /// Along the points, along the iterations, and in all.
    pub(super) fn blocks(&self, b: &mut Builder, layout: &Layout) -> [Value; 3] {
        let across = divide_up(b, layout.points, self.teams());
        let along = divide_up(b, layout.stages, self.members * self.chunks / CHUNKS);
        let each = b.mul(across, along);
        [across, along, b.mul(each, layout.batches)]
    }
}
