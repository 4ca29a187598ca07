//! Turns checks into jumps to code that records the earliest fault, in the format that `cortado_plan::Fault` reads.

use cortado_ir::{AtomicOp, BinaryOp, Block, Builder, Cond, Edge, Elem, Function, GridOp, Op, Type, Value};
use cortado_plan::FAULT_CHUNK_BITS;

use super::Draft;
use crate::edit::{block_taking, only_if, split_block};
use crate::piece::{check_fields, fault_fields};

/// Ordinals stay below this, so that one fits in a word beside a chunk.
pub const ORDINAL_LIMIT: i64 = 1 << (63 - FAULT_CHUNK_BITS);
/// A loop that may never end looks at the record once in this many iterations.
pub(super) const POLL_INTERVAL: i64 = 256;

/// Host values.
#[derive(Clone, Copy, Debug)]
pub enum FaultSink {
    /// The fault fails the work.
    Plan { record: Value, flag: Value, launch: Value },
    /// The host only wants to know which iteration is the first to stop. The record is one zeroed `long`.
    Search { record: Value },
}

impl FaultSink {
    /// Host code: the plan's own record, for the next launch.
    pub fn of_plan(b: &mut Builder) -> FaultSink {
        let record = b.op(Op::FaultRecord, Type::Array(Elem::Long), &[]);
        let flag = b.op(Op::FaultFlag, Type::Array(Elem::Int), &[]);
        FaultSink::Plan { record, flag, launch: b.op(Op::LaunchCount, Type::I64, &[]) }
    }

    pub fn values(self) -> Vec<Value> {
        match self {
            FaultSink::Plan { record, flag, launch } => vec![record, flag, launch],
            FaultSink::Search { record } => vec![record],
        }
    }

    /// Gives the simulator a place to report a false `@Parallel`. The kernel takes `inputs` of `host`, and the code
    /// that a GPU runs stays the same.
    pub fn watch(self, func: &mut Function, inputs: &mut Vec<Value>, host: &Function) {
        let FaultSink::Plan { record, flag, launch } = self else { return };
        let params = [record, flag, launch].map(|value| match inputs.iter().position(|&input| input == value) {
            Some(at) => func.params()[at],
            None => {
                inputs.push(value);
                func.add_param(Function::ENTRY, host.ty(value))
            }
        });
        Builder::at(func, Function::ENTRY).effect(Op::Grid(GridOp::Watch), &params);
    }

    /// Whether an iteration before `ordinal` has recorded a fault.
    pub(super) fn is_overtaken(self, b: &mut Builder, ordinal: Value) -> Value {
        let (record, word) = match self {
            FaultSink::Plan { record, .. } => (record, b.i32(1)),
            FaultSink::Search { record } => (record, b.i32(0)),
        };
        let (recorded, zero) = (b.op(Op::LoadVolatile, Type::I64, &[record, word]), b.i64(0));
        let own = ranked(b, ordinal, zero);
        b.compare(Cond::LtUnsigned, own, recorded)
    }

    /// Ends a block: records the fault unless an earlier one is there already, and leaves by `quit`.
    pub(super) fn report(self, b: &mut Builder, ordinal: Value, fields: &[Value], quit: &Edge) {
        let is_overtaken = self.is_overtaken(b, ordinal);
        let leads = b.not(is_overtaken);
        b.continue_if(leads, quit.clone());
        self.record(b, ordinal, fields);
        b.jump(quit.block, &quit.args);
    }

    fn record(self, b: &mut Builder, ordinal: Value, fields: &[Value]) {
        let raise = |b: &mut Builder, record: Value, word: usize, value: Value| {
            let word = b.i32(word as i32);
            b.effect(Op::Atomic(AtomicOp::MaxUnsigned), &[record, word, value]);
        };
        let (zero, first, one) = (b.i64(0), b.i32(0), b.i32(1));
        let (record, flag, launch) = match self {
            FaultSink::Plan { record, flag, launch } => (record, flag, launch),
            FaultSink::Search { record } => {
                let value = ranked(b, ordinal, zero);
                return raise(b, record, 0, value);
            }
        };
        let own = b.binary_with(BinaryOp::Xor, launch, -1);
        raise(b, record, 0, own);
        let earliest = b.op(Op::LoadVolatile, Type::I64, &[record, first]);
        let is_earliest = b.compare(Cond::Eq, earliest, own);
        only_if(b, is_earliest, |b| {
            for (at, (&field, shift)) in fields.iter().flat_map(|it| [(it, 0), (it, FAULT_CHUNK_BITS)]).enumerate() {
                let half = b.binary_with(BinaryOp::ShrUnsigned, field, shift.into());
                let half = b.binary_with(BinaryOp::And, half, (1 << FAULT_CHUNK_BITS) - 1);
                let chunk = b.op(Op::ZeroExtend, Type::I64, &[half]);
                let value = ranked(b, ordinal, chunk);
                raise(b, record, 1 + at, value);
            }
            b.store(flag, first, one);
        });
    }

    /// Host code: from a search's record, the number of the first iteration that stops, or more than there are.
    pub fn first_stop(b: &mut Builder, record: Value) -> Value {
        let first = b.i32(0);
        let word = b.load(record, first);
        let ranked = b.binary_with(BinaryOp::Xor, word, -1);
        let ordinal = b.binary_with(BinaryOp::ShrUnsigned, ranked, FAULT_CHUNK_BITS.into());
        b.binary_with(BinaryOp::Add, ordinal, -1)
    }
}

fn ranked(b: &mut Builder, ordinal: Value, chunk: Value) -> Value {
    let shifted = b.binary_with(BinaryOp::Shl, ordinal, FAULT_CHUNK_BITS.into());
    let joined = b.or(shifted, chunk);
    b.binary_with(BinaryOp::Xor, joined, -1)
}

impl Draft<'_> {
    /// A thread that faults still goes on to `finish`, where the rest of its block may be waiting for it. Says
    /// whether the kernel has a loop that may never end.
    pub(super) fn report_faults(&mut self, sink: FaultSink, stops_early: bool, idle_state: &[Value]) -> bool {
        let nest = self.nest;
        let quit = Edge::new(self.finish, idle_state);
        let open_ended: Vec<_> =
            nest.shape.loops.all().filter(|it| !nest.counted.contains_key(&it.id)).map(|it| it.id).collect();
        let is_check = |draft: &Draft, inst: Value| matches!(draft.func[inst].op, Op::Check(_));
        if !nest.blocks().iter().any(|&block| self.func[block].insts.iter().any(|&inst| is_check(self, inst))) {
            return !open_ended.is_empty();
        }

        let fields = vec![Type::I32; fault_fields(&self.func)];
        let (report, params) = block_taking(&mut self.func, [Type::I64].into_iter().chain(fields));
        sink.report(&mut Builder::at(&mut self.func, report), params[0], &params[1..], &quit);
        self.report = Some(report);

        // Java would never have reached a later iteration, so that one need not end.
        let levels = self.spec.levels.iter().filter(|_| stops_early).map(|it| it.id);
        let zero = self.func.constant(Type::I32, 0);
        let count_rounds =
            |id| (id, nest.shape.carry(&mut self.func, id, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1)));
        for (id, rounds) in levels.chain(open_ended.iter().copied()).map(count_rounds).collect::<Vec<_>>() {
            self.poll(nest.shape.latch(id), rounds, sink, &quit);
        }
        for &block in nest.blocks() {
            while let Some(at) = self.func[block].insts.iter().rposition(|&inst| is_check(self, inst)) {
                self.branch_on_check(block, at, report);
            }
        }
        !open_ended.is_empty()
    }

    fn poll(&mut self, latch: Block, rounds: Value, sink: FaultSink, quit: &Edge) {
        let end = self.func[latch].insts.len();
        let onward = split_block(&mut self.func, latch, end);
        let mut b = Builder::at(&mut self.func, latch);
        let phase = b.binary_with(BinaryOp::And, rounds, POLL_INTERVAL - 1);
        let is_due = b.compare_with(Cond::Eq, phase, POLL_INTERVAL - 1);
        b.continue_if(is_due, Edge::new(onward, &[]));
        let due = b.block;
        let ordinal = self.ordinal(latch, due);
        let mut b = Builder::at(&mut self.func, due);
        let is_overtaken = sink.is_overtaken(&mut b, ordinal);
        b.branch(is_overtaken, quit.clone(), Edge::new(onward, &[]));
    }

    fn branch_on_check(&mut self, block: Block, at: usize, report: Block) {
        let (passed, failed) = (split_block(&mut self.func, block, at + 1), self.func.add_block());
        let check = self.func[block].insts.remove(at);
        let count = self.func[report].params.len() - 1;
        let (holds, fields) = check_fields(&mut self.func, check, count);
        let ordinal = self.ordinal(block, failed);
        Builder::at(&mut self.func, failed).jump(report, &[&[ordinal], &fields[..]].concat());
        Builder::at(&mut self.func, block).branch(holds, Edge::new(passed, &[]), Edge::new(failed, &[]));
    }
}
