//! Faults in a grid's kernel. A thread that faults records it and finishes; the hardware does not wait at a barrier or
//! a shuffle for a thread that has finished, so its block goes on.
//!
//! Faults are ranked as the JVM schedules the threads: by block, by barriers passed, by warp, by warp operations
//! since the last barrier, and by lane. So the thread that faults first wins over those that then meet its garbage.

use cortado_ir::{
    Axis, BinaryOp, Block, Builder, Cfg, Cond, Edge, Elem, Function, GridOp, Hazard, Op, Terminator, Type, UnaryOp,
    Value,
};

use crate::edit::{at_start, block_taking, instructions};
use crate::kernel::faults::{FaultSink, ORDINAL_LIMIT, POLL_INTERVAL};
use crate::kernel::threads::{thread_in_block, wide};
use crate::loops::{Counted, counted_shape};
use crate::piece::fault_fields;

const WARP: i64 = 32;

/// The elements of a thread's private counters, which end up in registers.
const BARRIERS: i32 = 0;
const WARP_OPERATIONS: i32 = 1;
const ROUNDS: i32 = 2;
const COUNTERS: i32 = 3;

/// Replaces the checks of a kernel that has a [`GridOp::Watch`].
pub(super) fn report(func: &mut Function) {
    let shape = counted_shape(func);
    let find = |wanted: fn(Op) -> bool| instructions(func, &shape.cfg.order).find(|it| wanted(func[it.1].op));
    let (Some(_), Some((_, watch))) = (find(|op| matches!(op, Op::Check(_))), find(|op| op == Op::Grid(GridOp::Watch)))
    else {
        return;
    };
    let &[record, flag, launch] = &func[watch].args[..] else { unreachable!("a watch has three operands") };
    let sink = FaultSink::Plan { record, flag, launch };
    let open_ended = shape.loops.all().filter(|it| Counted::at(func, &shape, it.id, it.header).is_none());
    let latches: Vec<_> = open_ended.map(|it| shape.latch(it.id)).collect();

    let counters = at_start(func, Function::ENTRY, allocate_counters);
    let quit = func.add_block();
    let mut b = Builder::at(func, quit);
    b.effect(Op::Grid(GridOp::Abandon), &[]);
    b.finish(Terminator::Return(Default::default()));
    let quit = Edge::new(quit, &[]);
    let (report, fields) = block_taking(func, vec![Type::I32; fault_fields(func)]);
    let mut b = Builder::at(func, report);
    let own = ordinal(&mut b, counters);
    sink.report(&mut b, own, &fields, &quit);

    latches.into_iter().for_each(|latch| poll(func, latch, counters, sink, &quit));
    Cfg::new(func).order.into_iter().for_each(|block| rewrite(func, block, counters, report));
}

fn allocate_counters(b: &mut Builder) -> Value {
    let (length, zero) = (b.i32(COUNTERS), b.i32(0));
    let counters = b.op(Op::PrivateArray(COUNTERS as u32), Type::Array(Elem::Int), &[length]);
    (0..COUNTERS).for_each(|counter| set(b, counters, counter, zero));
    counters
}

fn get(b: &mut Builder, counters: Value, counter: i32) -> Value {
    let index = b.i32(counter);
    b.load(counters, index)
}

fn set(b: &mut Builder, counters: Value, counter: i32, value: Value) {
    let index = b.i32(counter);
    b.store(counters, index, value);
}

fn count(b: &mut Builder, counters: Value, counter: i32) -> Value {
    let before = get(b, counters, counter);
    let after = b.binary_with(BinaryOp::Add, before, 1);
    set(b, counters, counter, after);
    after
}

/// Counts a block's barriers and warp operations, and makes its checks branches.
fn rewrite(func: &mut Function, block: Block, counters: Value, report: Block) {
    let (insts, end) = (std::mem::take(&mut func[block].insts), std::mem::take(&mut func[block].end));
    let mut b = Builder::at(func, block);
    let mut is_warp_whole = false;
    for value in insts {
        let inst = b.func[value].clone();
        b.loc = inst.loc;

        if let Op::Check(site) = inst.op {
            let site = b.i32(site.as_u32() as i32);
            leave_unless(&mut b, inst.args[0], report, [&[site], &inst.args[1..]].concat());
            is_warp_whole = false;
            continue;
        } else if inst.op == Op::Barrier {
            let zero = b.i32(0);
            count(&mut b, counters, BARRIERS);
            set(&mut b, counters, WARP_OPERATIONS, zero);
        } else if inst.op.is_warp_operation() {
            count(&mut b, counters, WARP_OPERATIONS);
        }
        // The tensor cores are not defined for a warp that has lost a lane, so the rest of it stops too.
        if inst.op.needs_whole_warp() && !std::mem::replace(&mut is_warp_whole, true) {
            let always = b.bool(true);
            let present = b.op(Op::Grid(GridOp::Ballot), Type::I32, &[always]);
            let is_whole = b.compare_with(Cond::Eq, present, -1);
            let [site, loc] = [Hazard::WarpIncomplete.site().as_u32(), inst.loc.as_u32()].map(|it| b.i32(it as i32));
            leave_unless(&mut b, is_whole, report, vec![site, loc, loc]);
        }
        b.func[b.block].insts.push(value);
    }
    b.finish(end);
}

fn leave_unless(b: &mut Builder, holds: Value, report: Block, mut fields: Vec<Value>) {
    fields.resize(b.func[report].params.len(), b.i32(0));
    let failed = b.func.add_block();
    Builder::at(b.func, failed).jump(report, &fields);
    b.continue_if(holds, Edge::new(failed, &[]));
}

/// A loop that meets another thread's garbage may never end, so now and then it looks for an earlier fault.
fn poll(func: &mut Function, latch: Block, counters: Value, sink: FaultSink, quit: &Edge) {
    let onward = func.add_block();
    func[onward].end = std::mem::take(&mut func[latch].end);
    let mut b = Builder::at(func, latch);
    let rounds = count(&mut b, counters, ROUNDS);
    let phase = b.binary_with(BinaryOp::And, rounds, POLL_INTERVAL - 1);
    let is_due = b.compare_with(Cond::Eq, phase, 0);
    b.continue_if(is_due, Edge::new(onward, &[]));
    let own = ordinal(&mut b, counters);
    let is_overtaken = sink.is_overtaken(&mut b, own);
    b.branch(is_overtaken, quit.clone(), Edge::new(onward, &[]));
}

/// The two counts get the bits that the grid's size leaves over, and stop at the most that those hold.
fn ordinal(b: &mut Builder, counters: Value) -> Value {
    let (block, blocks) = Axis::ALL.iter().rev().fold((b.i64(0), b.i64(1)), |(number, count), &axis| {
        let [index, size] = [Op::BlockIndex, Op::GridSize].map(|register| wide(b, register(axis)));
        let higher = b.mul(number, size);
        (b.add(higher, index), b.mul(count, size))
    });
    let (thread, threads) = thread_in_block(b);
    let [thread, threads] = [thread, threads].map(|it| b.convert(Type::I64, it));
    let (warp, lane) = (b.binary_with(BinaryOp::Div, thread, WARP), b.binary_with(BinaryOp::And, thread, WARP - 1));
    let warps = b.binary_with(BinaryOp::Add, threads, WARP - 1);
    let warps = b.binary_with(BinaryOp::Div, warps, WARP);

    let all_warps = b.mul(blocks, warps);
    let unused = b.unary(UnaryOp::LeadingZeros, all_warps);
    let spare = b.binary_with(BinaryOp::Sub, unused, (ORDINAL_LIMIT / WARP).leading_zeros() as i64 + 1);
    let (one, bits) = (b.i64(1), b.binary_with(BinaryOp::Shr, spare, 1));
    let radix = b.binary(BinaryOp::Shl, one, bits);
    let most = b.sub(radix, one);
    let [barriers, operations] = [BARRIERS, WARP_OPERATIONS].map(|counter| {
        let count = get(b, counters, counter);
        let count = b.op(Op::ZeroExtend, Type::I64, &[count]);
        b.min(count, most)
    });
    let digits = [(radix, barriers), (warps, warp), (radix, operations), (b.i64(WARP), lane)];
    let rank = digits.into_iter().fold(block, |higher, (radix, digit)| {
        let shifted = b.mul(higher, radix);
        b.add(shifted, digit)
    });
    b.add(rank, one)
}
