//! Host code that runs a nest in strips of its root's iterations. Each strip records its terms and then has them
//! applied, so that the memory for them is bounded however many there are.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Op, Terminator, Type, Value};

use super::Generator;
use super::folds::{Source, Strip};
use super::parallel::Launching;
use super::scripts::{READ, Scripted, UPDATE, WRITE, new_array, scratch};
use super::updates::Updates;
use crate::analysis::Nest;
use crate::classify::{Ordered, Subject};
use crate::edit::{block_ending, block_taking, only_if};
use crate::kernel::ordered::offsets;
use crate::kernel::pieces::divide_up;
use crate::kernel::script::twin;
use crate::kernel::{Level, Order, Place, Sink, Spec, Target};
use crate::refusals;
use crate::schedule::{MAX_TERMS, Recording, Room};

/// The most points whose terms are counted at a time.
const COUNTED_POINTS: i64 = 1 << 22;

/// The most terms of a strip, unless one iteration has more. An array's take some 28 bytes each to sort.
fn strip_terms(total: &Ordered) -> i64 {
    if matches!(total.subject, Subject::Variable(_)) { (1 << 26) / i64::from(total.step.operands()) } else { 1 << 24 }
}

/// How many times `each` goes into `limit`, and at least once.
fn times(b: &mut Builder, limit: i64, each: Value) -> Value {
    let (limit, each) = (b.i64(limit), b.binary_with(BinaryOp::Max, each, 1));
    let times = b.binary(BinaryOp::Div, limit, each);
    b.binary_with(BinaryOp::Max, times, 1)
}

/// One strip. All are `I64` host values.
#[derive(Clone, Copy)]
struct Bounds {
    start: Value,
    end: Value,
    points: Value,
}

/// Where a strip's terms of one total go.
#[derive(Clone, Copy)]
struct Terms<'a> {
    total: &'a Ordered,
    place: Place,
    /// An `I64`.
    count: Value,
    /// The kernel records every one of them.
    is_full: bool,
}

impl Bounds {
    fn spec<'a>(self, whole: &Spec<'a>, sinks: &'a [Sink<'a>]) -> Spec<'a> {
        let root = Level { count: self.end, ..whole.levels[0] };
        Spec {
            levels: [&[root], &whole.levels[1..]].concat(),
            order: Order::Recorded { first: self.start, sinks },
            ..whole.clone()
        }
    }
}

impl Generator {
    /// Builds from `at`, and gives the block in which to go on.
    pub(super) fn record_in_strips(
        &mut self,
        nest: &mut Nest,
        at: Block,
        recording: &Recording,
        launching: &Launching,
    ) -> Block {
        let (Recording { totals, room }, levels) = (recording, &launching.spec.levels);
        let (count, mut b) = (levels[0].count, Builder::at(&mut nest.func, at));
        let of_iteration = levels[1..].iter().fold(b.i64(1), |points, level| b.mul(points, level.count));
        let stride = match room {
            Room::Counted => times(&mut b, COUNTED_POINTS, of_iteration),
            Room::Bounded(bounds) => {
                totals.iter().zip(bounds).fold(b.i64(MAX_TERMS), |least, (total, &(capacity, _))| {
                    let capacity = b.binary_with(BinaryOp::Max, capacity, 1);
                    let each = b.mul(of_iteration, capacity);
                    let stride = times(&mut b, strip_terms(total), each);
                    b.min(least, stride)
                })
            }
        };
        let ((header, state), done, zero) = (block_taking(b.func, [Type::I64; 2]), b.func.add_block(), b.i64(0));
        b.jump(header, &[zero, stride]);
        b.block = header;
        let (start, more) = (state[0], b.compare(Cond::Lt, state[0], count));
        b.continue_if(more, Edge::new(done, &[]));
        let next = b.add(start, state[1]);
        let end = b.min(next, count);
        let iterations = b.sub(end, start);
        let (bounds, mut at) = (Bounds { start, end, points: b.mul(iterations, of_iteration) }, b.block);

        let terms: Vec<_> = match room {
            Room::Bounded(all) => {
                let place = |(total, &(each, is_full))| Terms {
                    total,
                    place: Place::Every(each),
                    count: b.mul(bounds.points, each),
                    is_full,
                };
                totals.iter().zip(all).map(place).collect()
            }
            Room::Counted => {
                let terms = self.count_terms(nest, at, totals, bounds, launching);
                let mut b = Builder::at(&mut nest.func, at);
                self.shorten_if_too_many(&mut b, header, bounds, &terms, launching);
                at = b.block;
                terms
            }
        };
        at = self.record_and_apply(nest, at, &terms, bounds, launching);
        Builder::at(&mut nest.func, at).jump(header, &[next, state[1]]);
        done
    }

    fn count_terms<'a>(
        &mut self,
        nest: &mut Nest,
        at: Block,
        totals: &'a [Ordered],
        bounds: Bounds,
        launching: &Launching,
    ) -> Vec<Terms<'a>> {
        let mut b = Builder::at(&mut nest.func, at);
        let points = b.convert(Type::I32, bounds.points);
        let length = b.binary_with(BinaryOp::Add, points, 1);
        let arrays: Vec<_> = totals.iter().map(|_| new_array(&mut b, Type::I64, length)).collect();
        let sinks: Vec<_> =
            totals.iter().zip(&arrays).map(|(total, &counts)| Sink { total, target: Target::Counts(counts) }).collect();
        let spec = Spec { reductions: &[], partials: None, is_vouched: false, ..bounds.spec(&launching.spec, &sinks) };
        self.strided(nest, at, launching.owner, "count_terms", &spec);

        let mut b = Builder { loc: launching.owner.loc, ..Builder::at(&mut nest.func, at) };
        let blocks = divide_up(&mut b, length, offsets::SPAN);
        for &counts in &arrays {
            let sums = scratch(&mut b, Type::I64, blocks);
            let launch = |name, args| Scripted { name, blocks, resident: 2, shared_bytes: offsets::SHARED_BYTES, args };
            let summing = launch("sum_counts", vec![(counts, READ), (sums, WRITE)]);
            self.run(&mut b, launching.owner, summing, |s, args| offsets::sum_spans(s, args[0], args[1]));
            let scanning = launch("scan_counts", vec![(counts, UPDATE), (sums, READ)]);
            self.run(&mut b, launching.owner, scanning, |s, args| offsets::scan(s, args[0], args[1]));
        }
        let listed = |(total, offsets)| Terms {
            total,
            place: Place::Listed(offsets),
            count: b.load(offsets, points),
            is_full: true,
        };
        totals.iter().zip(arrays).map(listed).collect()
    }

    /// Goes back to `header` with a shorter strip if a total has more terms than a strip may.
    fn shorten_if_too_many(
        &mut self,
        b: &mut Builder,
        header: Block,
        bounds: Bounds,
        terms: &[Terms],
        launching: &Launching,
    ) {
        let (iterations, refusal) =
            (b.sub(bounds.end, bounds.start), self.source.add_refusal(refusals::too_many_terms(launching.owner.loc)));
        let (is_single, refuse) =
            (b.compare_with(Cond::Eq, iterations, 1), block_ending(b.func, Terminator::Refuse(refusal)));
        for &Terms { total, count, .. } in terms {
            let is_few = b.compare_with(Cond::Le, count, strip_terms(total));
            let (can_stay, parts) = (b.or(is_few, is_single), b.binary_with(BinaryOp::Div, count, strip_terms(total)));
            let parts = b.binary_with(BinaryOp::Add, parts, 1);
            let shorter = b.binary(BinaryOp::Div, iterations, parts);
            let shorter = b.binary_with(BinaryOp::Max, shorter, 1);
            b.continue_if(can_stay, Edge::new(header, &[bounds.start, shorter]));
            let fits = b.compare_with(Cond::Le, count, MAX_TERMS);
            b.continue_if(fits, Edge::new(refuse, &[]));
        }
    }

    fn record_and_apply(
        &mut self,
        nest: &mut Nest,
        at: Block,
        all: &[Terms],
        bounds: Bounds,
        launching: &Launching,
    ) -> Block {
        let row = |it: &Terms| match it.total.subject {
            Subject::Elements { row, .. } => Some(row.and_then(|id| nest.known_trip(id)).map(|trip| trip.count)),
            Subject::Variable(_) => None,
        };
        let rows: Vec<_> = all.iter().map(row).collect();
        let (mut b, mut sinks, mut counts) = (Builder::at(&mut nest.func, at), Vec::new(), Vec::new());
        for (&Terms { total, place, count, is_full }, row) in all.iter().zip(rows) {
            // With no terms there is one that changes nothing.
            let (has_terms, count) = (b.compare_with(Cond::Ne, count, 0), b.binary_with(BinaryOp::Max, count, 1));
            let count = b.convert(Type::I32, count);
            let length = b.binary_with(BinaryOp::Mul, count, total.step.operands().into());
            let terms = new_array(&mut b, twin(total.step.term), length);
            if is_full || row.is_some() {
                only_if(&mut b, has_terms, |b| b.effect(Op::Discard, &[terms]));
            }
            let elements = row.map(|row| {
                let (length, width) = (b.binary_with(BinaryOp::Add, count, 1), row.unwrap_or_else(|| b.i64(1)));
                let (width, one) = (b.convert(Type::I32, width), b.i32(1));
                [new_array(&mut b, Type::I32, length), b.select(has_terms, width, one)]
            });
            sinks.push(Sink { total, target: Target::Terms { place, terms, elements } });
            counts.push(count);
        }
        let is_last = b.compare(Cond::Eq, bounds.end, launching.spec.levels[0].count);
        let (strip, at) = (Strip { is_first: b.compare_with(Cond::Eq, bounds.start, 0), is_last }, b.block);
        self.strided(nest, at, launching.owner, launching.name, &bounds.spec(&launching.spec, &sinks));

        let mut b = Builder::at(&mut nest.func, at);
        for (Sink { total, target }, count) in sinks.into_iter().zip(counts) {
            match (total.subject, target) {
                (Subject::Elements { array, .. }, Target::Terms { terms, elements: Some([elements, width]), .. }) => {
                    let updates = Updates { step: total.step, bins: array, count, terms, elements, width };
                    self.apply_updates(&mut b, launching.owner, &updates);
                }
                (_, Target::Terms { terms, .. }) => {
                    self.fold(&mut b, launching, total, strip, count, (Source::Recorded, &[terms]))
                }
                (_, Target::Counts(_)) => unreachable!("the terms have been counted"),
            }
        }
        b.block
    }
}
