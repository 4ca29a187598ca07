//! Runs several iterations of the root loop in each thread, so that it loads and stores 16 bytes at a time.
//!
//! The iterations before the first aligned vector and after the last run one to a thread.

use cortado_ir::{Axis, BinaryOp, Block, Builder, Cfg, Cond, Function, Op, Type, Value};

use super::Draft;
use super::threads::position;
use crate::analysis::{Stream, Vectors};
use crate::edit::{Copier, always_take, block_like, promote, reachable, repeat, when};

/// A thread that strides over an array keeps this many vectors in flight, if each needs few enough instructions.
const IN_FLIGHT: i64 = 4;
const LIGHT: usize = 96;

impl Vectors {
    /// Of `count` iterations, how many come before the first vector and how many vectors there are, all `I64`.
    pub fn divide(&self, b: &mut Builder, count: Value) -> (Value, Value) {
        let head = b.convert(Type::I64, self.head);
        let head = if b.func.int(head) == Some(0) { head } else { b.min(head, count) };
        let rest = b.sub(count, head);
        (head, b.binary_with(BinaryOp::ShrUnsigned, rest, self.lanes.ilog2().into()))
    }
}

/// One iteration, with each stream's element in a register.
struct Iteration {
    func: Function,
    /// Its first block takes the header's parameters and then the elements.
    region: Vec<Block>,
    /// Takes the same, as the iteration leaves them.
    next: Block,
    counter_at: usize,
}

impl Iteration {
    /// Updates the carried values and the elements.
    fn run(&self, b: &mut Builder, counter: Value, carried: &mut Vec<Value>, elements: &mut [Value]) {
        carried[self.counter_at] = counter;
        let args = [&carried[..], elements].concat();
        let (next, results) = block_like(b.func, &args);
        let mut copier = Copier::default();
        copier.blocks.insert(self.next, next);
        let first = copier.copy(b.func, &self.func, &self.region);
        b.jump(first, &args);
        b.block = next;
        elements.copy_from_slice(&results[carried.len()..]);
        *carried = results[..carried.len()].to_vec();
    }
}

impl Draft<'_> {
    /// Replaces the root loop, which `entry` jumps to.
    pub(super) fn vectorise(&mut self, entry: Block, vectors: &Vectors, is_covered: bool) {
        let header = self.nest.shape.header(self.nest.root);
        let (params, exit) = (self.func[header].params.clone(), self.func[header].end.edges()[1].clone());
        let (count, mut carried) = (self.spec.levels[0].count, self.func[entry].end.edges()[0].args.to_vec());
        let iteration = self.iteration(header, &vectors.streams);

        let is_light = self.nest.instructions().count() * vectors.lanes as usize <= LIGHT;

        let mut b = Builder::at(&mut self.func, entry);
        let ((thread, threads), (head, groups)) = (position(&mut b, Axis::X), vectors.divide(&mut b, count));
        let vectored = b.binary_with(BinaryOp::Mul, groups, vectors.lanes.into());
        let tail = b.add(head, vectored);
        let one_each = |b: &mut Builder, from: Value, end: Value, carried: &[Value]| {
            let counter = b.add(from, thread);
            let is_left = b.compare(Cond::Lt, counter, end);
            when(b, is_left, carried, |b| Batch::load(b, &vectors.streams, counter, 1).run(b, &iteration, carried))
        };
        // The vectors numbered `group`, `group + threads` and so on, all loaded before any is used.
        let several = |b: &mut Builder, group: Value, count: i64, carried: &[Value]| {
            let load = |at: i64| {
                let further = b.binary_with(BinaryOp::Mul, threads, at);
                let group = b.add(group, further);
                let skipped = b.binary_with(BinaryOp::Mul, group, vectors.lanes.into());
                let counter = b.add(head, skipped);
                Batch::load(b, &vectors.streams, counter, vectors.lanes as usize)
            };
            let batches: Vec<_> = (0..count).map(load).collect();
            batches.into_iter().fold(carried.to_vec(), |carried, batch| batch.run(b, &iteration, &carried))
        };

        if b.func.int(head) != Some(0) {
            let zero = b.i64(0);
            carried = one_each(&mut b, zero, head, &carried);
        }
        carried = if is_covered {
            let has_vector = b.compare(Cond::Lt, thread, groups);
            when(&mut b, has_vector, &carried, |b| several(b, thread, 1, &carried))
        } else {
            let mut state = [&[thread], &carried[..]].concat();
            if is_light {
                let stride = b.binary_with(BinaryOp::Mul, threads, IN_FLIGHT);
                let reach = b.sub(stride, threads);
                let range = [thread, b.sub(groups, reach), stride];
                state = repeat(&mut b, range, &state, |b, group, state| {
                    [vec![b.add(group, stride)], several(b, group, IN_FLIGHT, &state[1..])].concat()
                });
            }
            repeat(&mut b, [state[0], groups, threads], &state[1..], |b, group, carried| several(b, group, 1, carried))
        };
        carried = one_each(&mut b, tail, count, &carried);
        let last = |arg: &Value| params.iter().position(|param| param == arg).map_or(*arg, |at| carried[at]);
        b.jump(exit.block, &exit.args.iter().map(last).collect::<Vec<_>>());
    }

    fn iteration(&mut self, header: Block, streams: &[Stream]) -> Iteration {
        let mut func = self.func.clone();
        let params = func[header].params.clone();
        let counter_at = params.iter().position(|&param| param == self.counters[0]).expect("the counter is carried");
        let (first, first_params) = block_like(&mut func, &params);
        let next = func.add_block();
        always_take(&mut func, header, 0);
        let leaves = |block: Block| [Some(self.finish), self.report].contains(&Some(block));
        let inside = reachable(&func, header, leaves);
        let goes_round = |block: &Block| func[*block].end.edges().iter().any(|edge| edge.block == header);
        let latch = inside.iter().copied().find(goes_round).expect("the loop has a latch");
        func[latch].end.edges_mut()[0].block = next;
        Builder::at(&mut func, first).jump(header, &first_params);
        Builder::at(&mut func, Function::ENTRY).jump(first, &[]);

        let cfg = Cfg::new(&func);
        let region: Vec<_> =
            cfg.order.iter().copied().filter(|block| *block == first || inside.contains(block)).collect();
        for stream in streams {
            let element = func.add_param(first, stream.elem.value_type());
            let at_end = promote(&mut func, &cfg, &region, &stream.accesses, element);
            func[latch].end.edges_mut()[0].args.push(at_end[&latch]);
        }
        Iteration { func, region, next, counter_at }
    }
}

/// Some consecutive iterations, with their streams' elements loaded.
struct Batch<'a> {
    streams: &'a [Stream],
    counter: Value,
    /// For each stream, its lowest index and the elements from there on.
    vectors: Vec<(Value, Vec<Value>)>,
}

impl<'a> Batch<'a> {
    fn load(b: &mut Builder, streams: &'a [Stream], counter: Value, lanes: usize) -> Batch<'a> {
        let offset = b.convert(Type::I32, counter);
        let fetch = |stream: &Stream| {
            let first = b.binary(if stream.descends { BinaryOp::Sub } else { BinaryOp::Add }, stream.first, offset);
            let lowest = b.binary_with(BinaryOp::Add, first, if stream.descends { 1 - lanes as i64 } else { 0 });
            (lowest, load(b, stream, lowest, lanes))
        };
        Batch { streams, counter, vectors: streams.iter().map(fetch).collect() }
    }

    /// Gives what the iterations carry.
    fn run(mut self, b: &mut Builder, iteration: &Iteration, carried: &[Value]) -> Vec<Value> {
        let (lanes, mut carried) = (self.vectors[0].1.len(), carried.to_vec());
        for lane in 0..lanes {
            let places = self.streams.iter().map(|stream| if stream.descends { lanes - 1 - lane } else { lane });
            let slots: Vec<_> = places.zip(&mut self.vectors).map(|(place, (_, vector))| &mut vector[place]).collect();
            let mut elements: Vec<_> = slots.iter().map(|slot| **slot).collect();
            let counter = b.binary_with(BinaryOp::Add, self.counter, lane as i64);
            iteration.run(b, counter, &mut carried, &mut elements);
            slots.into_iter().zip(elements).for_each(|(slot, element)| *slot = element);
        }
        for (stream, (index, vector)) in self.streams.iter().zip(self.vectors).filter(|(stream, _)| stream.writes) {
            let op = if lanes == 1 { Op::Store } else { Op::StoreVector };
            let mut b = Builder { loc: stream.store_loc, ..Builder::at(b.func, b.block) };
            b.effect(op, &[&[stream.array, index], &vector[..]].concat());
        }
        carried
    }
}

fn load(b: &mut Builder, stream: &Stream, index: Value, lanes: usize) -> Vec<Value> {
    let (ty, mut b) = (stream.elem.value_type(), Builder { loc: stream.load_loc, ..Builder::at(b.func, b.block) });
    match (stream.reads, lanes) {
        (false, _) => vec![b.func.constant(ty, 0); lanes],
        (true, 1) => vec![b.op(Op::LoadConstant, ty, &[stream.array, index])],
        (true, _) => {
            let vector = b.op(Op::LoadVector, Type::Vector(stream.elem, lanes as u8), &[stream.array, index]);
            (0..lanes).map(|lane| b.op(Op::Lane(lane as u8), ty, &[vector])).collect()
        }
    }
}
