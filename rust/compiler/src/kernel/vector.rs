//! Runs several iterations of the root loop in each thread, so that it loads and stores 16 bytes at a time.
//!
//! The iterations before the first aligned vector and after the last run one to a thread.

use cortado_ir::{Axis, BinaryOp, Block, Builder, Cfg, Cond, Function, Op, Terminator, Type, Value};

use super::Draft;
use super::threads::position;
use crate::analysis::{Stream, Vectors};
use crate::edit::{Copier, block_like, promote, reachable, repeat, when};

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
        let (count, mut carried) = (self.mapping.levels[0].count, self.func[entry].end.edges()[0].args.to_vec());
        let iteration = self.iteration(header, &vectors.streams);

        let mut b = Builder::at(&mut self.func, entry);
        let ((thread, threads), (head, groups)) = (position(&mut b, Axis::X), vectors.divide(&mut b, count));
        let vectored = b.binary_with(BinaryOp::Mul, groups, vectors.lanes.into());
        let tail = b.add(head, vectored);
        let one_each = |b: &mut Builder, from: Value, end: Value, carried: &[Value]| {
            let counter = b.add(from, thread);
            let is_left = b.compare(Cond::Lt, counter, end);
            when(b, is_left, carried, |b| run_lanes(b, &iteration, &vectors.streams, counter, 1, carried))
        };
        let one_vector = |b: &mut Builder, group: Value, carried: &[Value]| {
            let skipped = b.binary_with(BinaryOp::Mul, group, vectors.lanes.into());
            let counter = b.add(head, skipped);
            run_lanes(b, &iteration, &vectors.streams, counter, vectors.lanes as usize, carried)
        };

        if b.func.int(head) != Some(0) {
            let zero = b.i64(0);
            carried = one_each(&mut b, zero, head, &carried);
        }
        carried = if is_covered {
            let has_vector = b.compare(Cond::Lt, thread, groups);
            when(&mut b, has_vector, &carried, |b| one_vector(b, thread, &carried))
        } else {
            repeat(&mut b, [thread, groups, threads], &carried, one_vector)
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
        func[header].end = Terminator::Jump(func[header].end.edges()[0].clone());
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

/// Runs `lanes` iterations from `counter` on, and gives what they carry.
fn run_lanes(
    b: &mut Builder,
    iteration: &Iteration,
    streams: &[Stream],
    counter: Value,
    lanes: usize,
    carried: &[Value],
) -> Vec<Value> {
    let offset = b.convert(Type::I32, counter);
    let lowest = |stream: &Stream| match stream.descends {
        false => b.add(stream.first, offset),
        true => {
            let highest = b.sub(stream.first, offset);
            b.binary_with(BinaryOp::Add, highest, 1 - lanes as i64)
        }
    };
    let indices: Vec<_> = streams.iter().map(lowest).collect();
    let mut vectors: Vec<_> =
        streams.iter().zip(&indices).map(|(stream, &index)| load(b, stream, index, lanes)).collect();
    let mut carried = carried.to_vec();
    for lane in 0..lanes {
        let place = |stream: &Stream| if stream.descends { lanes - 1 - lane } else { lane };
        let mut elements: Vec<_> = streams.iter().zip(&vectors).map(|(stream, vector)| vector[place(stream)]).collect();
        let counter = b.binary_with(BinaryOp::Add, counter, lane as i64);
        iteration.run(b, counter, &mut carried, &mut elements);
        streams
            .iter()
            .zip(&mut vectors)
            .zip(elements)
            .for_each(|((stream, vector), element)| vector[place(stream)] = element);
    }
    for ((stream, vector), index) in streams.iter().zip(vectors).zip(indices).filter(|((stream, _), _)| stream.writes) {
        b.effect(if lanes == 1 { Op::Store } else { Op::StoreVector }, &[&[stream.array, index], &vector[..]].concat());
    }
    carried
}

fn load(b: &mut Builder, stream: &Stream, index: Value, lanes: usize) -> Vec<Value> {
    let ty = stream.elem.value_type();
    match (stream.reads, lanes) {
        (false, _) => vec![b.func.constant(ty, 0); lanes],
        (true, 1) => vec![b.op(Op::LoadConstant, ty, &[stream.array, index])],
        (true, _) => {
            let vector = b.op(Op::LoadVector, Type::Vector(stream.elem, lanes as u8), &[stream.array, index]);
            (0..lanes).map(|lane| b.op(Op::Lane(lane as u8), ty, &[vector])).collect()
        }
    }
}
