//! The ranges of elements that a nest reads and writes, so that the runtime need move no others.
//!
//! Range analysis gives host code for the least and greatest value of each subscript. For
//! `for (i = from; i < to; i++) a[i] += b[i + 1]` that makes three footprints: `a` is read from `from` to `to - 1`, `b`
//! is read one further on, and `a` is written where it is read. A subscript that comes from data spans the array.
//!
//! In `rows[i][j]` the subscript comes from data if the rows differ in length, but `i` still has a range. The footprint
//! is then in rows, and the runtime, which knows where each row lies, turns it into elements.

use std::collections::BTreeMap;

use cortado_ir::{BinaryOp, Block, Builder, Cond, GridOp, Op, Type, Value};

use super::{Coverage, Nest};
use crate::edit::{incoming, only_if};

/// An array that is read in more places than this gets one range around them all.
const MAX_READ_RANGES: usize = 8;

/// The least and the greatest index, as `I64`s in host code.
type Ends = [Value; 2];

/// What a group of ranges describes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    array: Value,
    writes: bool,
    counts_rows: bool,
}

/// Has `build` put a launch in host code whose only effect on an argument is to store `array[index]`.
pub fn with_footprint_of_store(b: &mut Builder, array: Value, index: Value, build: impl FnOnce(&mut Builder)) {
    let (index, yes, no) = (b.convert(Type::I64, index), b.bool(true), b.bool(false));
    b.effect(Op::Footprint, &[array, index, index, yes, yes, no]);
    build(b);
    b.effect(Op::EndFootprints, &[]);
}

/// The same for one that only loads it.
pub fn with_footprint_of_load(b: &mut Builder, array: Value, index: Value, build: impl FnOnce(&mut Builder)) {
    let (index, no) = (b.convert(Type::I64, index), b.bool(false));
    b.effect(Op::Footprint, &[array, index, index, no, no, no]);
    build(b);
    b.effect(Op::EndFootprints, &[]);
}

impl Nest {
    /// Builds from `at` the code that declares the footprints, and gives the block in which to go on.
    pub fn declare_footprints(&mut self, coverage: &[Coverage], at: Block) -> Block {
        let all = self.ranges();
        let mut b = Builder::at(&mut self.func, at);
        let wanted = b.op(Op::WantsFootprints, Type::Bool, &[]);
        only_if(&mut b, wanted, |b| {
            for (&Use { array, writes, counts_rows }, ranges) in &all {
                // The count of written elements says that a range is dense only if none of them lies outside it.
                let has_every_write = writes && !all.contains_key(&Use { array, writes, counts_rows: true });
                let mut ranges = ranges.clone();
                if writes || ranges.len() > MAX_READ_RANGES {
                    ranges =
                        ranges.into_iter().reduce(|x, y| [b.min(x[0], y[0]), b.max(x[1], y[1])]).into_iter().collect();
                }
                for [low, high] in ranges {
                    let covered = coverage.iter().find(|it| has_every_write && it.array == array);
                    let is_dense = covered.map(|it| {
                        let (distance, last) = (b.sub(high, low), b.binary_with(BinaryOp::Sub, it.elements, 1));
                        b.compare(Cond::Eq, distance, last)
                    });
                    let flags = [b.bool(writes), is_dense.unwrap_or_else(|| b.bool(false)), b.bool(counts_rows)];
                    b.effect(Op::Footprint, &[array, low, high, flags[0], flags[1], flags[2]]);
                }
            }
        });
        b.block
    }

    /// The distinct ranges of each array from outside the nest.
    fn ranges(&mut self) -> BTreeMap<Use, Vec<Ends>> {
        let whole = [0, i64::MAX].map(|end| self.host().i64(end));
        let mut ranges = BTreeMap::<_, Vec<_>>::new();
        for (block, inst) in self.instructions().collect::<Vec<_>>() {
            let (op, args) = (self.func[inst].op, self.func[inst].args.clone());
            let (reads, writes, is_one_element) = match op {
                Op::Load => (true, false, true),
                Op::Store => (false, true, true),
                Op::Atomic(_) | Op::Grid(GridOp::Fetch(_)) => (true, true, true),
                _ => (op.is_load() || op.is_store(), op.is_store(), false),
            };
            let arrays = args.iter().copied().filter(|&arg| self.func.ty(arg).is_array() && (reads || writes));
            for (array, is_shifted) in arrays.flat_map(|array| self.sources(array)).collect::<Vec<_>>() {
                let bounded = (is_one_element && !is_shifted).then(|| self.bounds(args[1], block));
                let (ends, counts_rows) = bounded.flatten().unwrap_or((whole, false));
                for writes in [reads.then_some(false), writes.then_some(true)].into_iter().flatten() {
                    let key = Use { array, writes, counts_rows };
                    let known = ranges.entry(key).or_default();
                    if !known.contains(&ends) {
                        known.push(ends);
                    }
                }
            }
        }
        ranges
    }

    /// The arrays from outside the nest that a value may be, each with whether it may be a view of that instead.
    pub fn sources(&self, array: Value) -> Vec<(Value, bool)> {
        let (mut seen, mut next) = (vec![(array, false)], 0);
        while let Some(&(value, is_shifted)) = seen.get(next) {
            next += 1;
            let inst = &self.func[value];
            let inputs: Vec<_> = match inst.op {
                _ if self.is_invariant(value) => continue,
                Op::Select => inst.args[1..].iter().map(|&it| (it, is_shifted)).collect(),
                Op::Slice | Op::View => vec![(inst.args[0], true)],
                Op::Param => {
                    let inputs = incoming(&self.func, &self.shape.cfg, self.shape.homes[value], value);
                    inputs.into_iter().map(|it| (it.1, is_shifted)).collect()
                }
                _ => continue,
            };
            for input in inputs {
                seen.extend((!seen.contains(&input)).then_some(input));
            }
        }
        seen.retain(|&(value, _)| self.is_invariant(value) && self.func.bits(value).is_none());
        seen
    }

    /// The range of a subscript or, failing that, of its row; and whether it is the latter.
    pub fn bounds(&mut self, index: Value, block: Block) -> Option<(Ends, bool)> {
        let row = (self.func[index].op == Op::Cell).then(|| (self.func[index].args[2], true));
        [(index, false)].into_iter().chain(row).find_map(|(value, counts_rows)| {
            let span = self.span(value, block);
            span.is_bounded().then_some(([span.low, span.high], counts_rows))
        })
    }
}
