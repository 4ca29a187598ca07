//! Host code that applies recorded updates to an array, each element's in Java's order.

use cortado_ir::{BinaryOp, Builder, Cond, Type, UnaryOp, Value};

use super::scripts::{READ, Scripted, UPDATE, WRITE, scratch};
use super::{Generator, Owner};
use crate::classify::Step;
use crate::edit::{only_if, repeat};
use crate::kernel::collective::THREADS;
use crate::kernel::ordered::partition::{self, DIGIT_BITS, Records};
use crate::kernel::ordered::segments::Segments;
use crate::kernel::pieces::divide_up;
use crate::kernel::script::{Expr, Script};

/// The fewest updates that a block of the sort takes.
const SORTED_BY_A_BLOCK: i32 = 2048;
/// A segment is long if it has this many records, and at least one for every so many updates.
const LEAST_LONG: i64 = 1024;
const MOST_LONG_SEGMENTS: i64 = 2048;
const MAX_BLOCKS: i64 = 4096;
/// A prime, so that segments of equal length do not all fall to a few of the blocks.
const MAX_FOLDING_BLOCKS: i64 = 397;

/// Host values.
pub struct Updates {
    pub step: Step,
    pub bins: Value,
    /// An `I32` that is not zero.
    pub count: Value,
    pub terms: Value,
    pub elements: Value,
    pub width: Value,
}

impl Generator {
    pub(super) fn apply_updates(&mut self, b: &mut Builder, owner: Owner, updates: &Updates) {
        let Updates { step, bins, count, terms, elements, width } = *updates;
        let length = b.length(bins);
        let (sorted, long) = (
            self.sort(b, owner, [elements, width, count, length]),
            b.binary_with(BinaryOp::DivUnsigned, count, MOST_LONG_SEGMENTS),
        );
        let long = b.binary_with(BinaryOp::Max, long, LEAST_LONG);
        let args = vec![(elements, READ), (width, READ), (sorted, READ), (terms, READ), (bins, UPDATE), (long, READ)];

        let items = b.min(length, count);
        let items = b.binary_with(BinaryOp::Max, items, 1);
        let blocks = divide_up(b, items, THREADS);
        let blocks = b.binary_with(BinaryOp::Min, blocks, MAX_BLOCKS);
        let short = Scripted { name: "short_segments", blocks, resident: 2, shared_bytes: 0, args: args.clone() };
        self.run(b, owner, short, move |s, args| segments(s, step, args).fold_short());

        let may_be_long = b.compare(Cond::Le, long, count);
        only_if(b, may_be_long, |b| {
            let blocks = b.binary(BinaryOp::DivUnsigned, count, long);
            let blocks = b.binary_with(BinaryOp::Min, blocks, MAX_FOLDING_BLOCKS);
            let launch =
                Scripted { name: "long_segments", blocks, resident: 1, shared_bytes: step.shared_bytes(), args };
            self.run(b, owner, launch, move |s, args| segments(s, step, args).fold_long());
        });
    }

    /// Gives the sorted records, after a pass for each digit that a key can have.
    pub(super) fn sort(
        &mut self,
        b: &mut Builder,
        owner: Owner,
        [elements, width, count, greatest]: [Value; 4],
    ) -> Value {
        let blocks = divide_up(b, count, SORTED_BY_A_BLOCK);
        let blocks = b.binary_with(BinaryOp::Min, blocks, partition::MAX_BLOCKS.into());
        let counts = b.binary_with(BinaryOp::Mul, blocks, THREADS.into());
        let (counts, greatest) = (scratch(b, Type::I32, counts), b.binary_with(BinaryOp::Max, greatest, 1));
        let (all_bits, zeros) = (b.i32(32), b.unary(UnaryOp::LeadingZeros, greatest));
        let range = [b.i32(0), b.sub(all_bits, zeros), b.i32(DIGIT_BITS)];
        let buffers = [(); 2].map(|()| scratch(b, Type::I64, count));

        let none_yet = b.func.constant(b.func.ty(buffers[0]), 0);
        let last = repeat(b, range, &[none_yet, buffers[0], buffers[1]], |b, shift, state| {
            let common = [(elements, READ), (width, READ), (state[0], READ), (shift, READ)];
            let launch = |name, own: &[_]| Scripted {
                name,
                blocks,
                resident: 2,
                shared_bytes: partition::SHARED_BYTES,
                args: [&common, own].concat(),
            };
            self.run(b, owner, launch("count_digits", &[(counts, WRITE)]), |s, args| {
                partition::count(s, Records::new(args[0], args[1]), [args[2], args[3], args[4]]);
            });
            self.run(b, owner, launch("partition", &[(counts, READ), (state[1], WRITE)]), |s, args| {
                partition::scatter(s, Records::new(args[0], args[1]), [args[2], args[3], args[4], args[5]]);
            });
            vec![state[1], state[2], state[1]]
        });
        last[0]
    }
}

fn segments<'s>(s: &'s Script, step: Step, args: &[Expr<'s>]) -> Segments<'s> {
    let &[elements, width, sorted, terms, bins, long] = args else { unreachable!("as they were passed") };
    Segments { s, step, records: Records::new(elements, width), sorted, terms, bins, long }
}
