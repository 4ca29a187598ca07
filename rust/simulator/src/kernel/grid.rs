//! Runs a block whose threads cooperate as the user's code says, and watches for that code's mistakes.

mod asynchronous;

use std::collections::VecDeque;

use cortado_ir::{AtomicOp, FetchOp, GridOp, Hazard, Loc, Op, Type};

use super::block::WARP;
use super::code::{Code, GridStep, Slot, Step};
use super::memory::{Access, Spaces};
use super::proxy::Proxy;
use super::races::{Kind, Races, Touch};
use super::thread::{State, Thread};
use super::warpgroup::Products;
use super::{Violation, warp};

/// The branch at which `absent` went another way than `waiting`, which has stopped at `step`.
fn parting(step: &GridStep, waiting: &Thread, absent: Option<&Thread>) -> Loc {
    let differs = |slot: Slot| absent.is_some_and(|it| it.registers[slot as usize] != waiting.registers[slot as usize]);
    step.guards.iter().find(|it| differs(it.0)).or(step.guards.first()).map_or(step.loc, |it| it.1)
}

fn step_of<'c>(code: &'c Code, thread: &Thread) -> &'c GridStep {
    let Step::Grid(number) = code.steps[thread.next - 1] else { unreachable!("the thread is not waiting") };
    &code.grid_steps[number as usize]
}

/// A thread's unfinished copies, by the offset of each element that they write.
#[derive(Default)]
struct Copies {
    committed: VecDeque<Vec<(usize, Loc)>>,
    open: Vec<(usize, Loc)>,
}

#[derive(Default)]
pub(super) struct Watcher {
    races: Races,
    copies: Vec<Copies>,
    proxy: Proxy,
    /// For each warp.
    products: Vec<Products>,
    /// After a fault the other threads run on with whatever they find, and nothing they do is a mistake.
    has_faulted: bool,
}

impl Watcher {
    pub fn start(&mut self, threads: usize, shared_bytes: usize) {
        for copies in self.copies.drain(..) {
            copies.committed.iter().flatten().chain(&copies.open).for_each(|it| self.races.finish_copy(it.0));
        }
        self.copies.resize_with(threads, Copies::default);
        self.races.pass_barrier();
        self.has_faulted = false;
        self.proxy = Proxy::new(threads, shared_bytes);
        self.products = (0..threads.div_ceil(WARP)).map(|_| Products::default()).collect();
    }

    pub fn finish(&self) -> Result<(), Violation> {
        self.proxy.finish()
    }

    fn touch(
        &mut self,
        thread: usize,
        access: Access,
        loc: Loc,
        kind: impl Fn(usize) -> Kind,
    ) -> Result<(), Violation> {
        for (at, offset) in access.shared_offsets().enumerate().filter(|_| !self.has_faulted) {
            let touch = Touch { thread: thread as u32, kind: kind(at), loc };
            self.races.touch(offset, touch)?;
            self.proxy.access(thread, offset, touch.kind != Kind::Read)?;
            self.copies[thread].open.extend((touch.kind == Kind::Copy).then_some((offset, loc)));
        }
        Ok(())
    }

    /// Performs the step at which thread `number` has stopped, unless it must wait for others.
    pub fn attend(
        &mut self,
        code: &Code,
        number: usize,
        thread: &mut Thread,
        spaces: &mut Spaces,
    ) -> Result<(), Violation> {
        let step = step_of(code, thread);
        match step.op {
            Op::Barrier => {
                thread.state = State::AtBarrier;
                return Ok(());
            }
            op if op.is_warp_operation() => {
                thread.state = State::AtWarpOperation;
                return Ok(());
            }
            Op::Grid(GridOp::Fetch(op)) => {
                let access = step.access(&thread.registers, 0, 1);
                self.touch(number, access, step.loc, |_| Kind::Atomic)?;
                let operands = [2, step.args.len() - 1].map(|at| step.operand(&thread.registers, at));
                thread.registers[step.to as usize] = fetch(spaces, access, op, operands)?;
            }
            Op::Grid(GridOp::Copy) => {
                let bytes = step.operand(&thread.registers, 4) as u32;
                let [to, from] =
                    [0, 2].map(|array| step.access(&thread.registers, array, bytes / step.elem(array).bytes()));
                self.touch(number, to, step.loc, |_| Kind::Copy)?;
                let exists = step.args.len() == 5 || step.operand(&thread.registers, 5) != 0;
                let contents = if exists { spaces.read_bytes(from)? } else { [0; 16] };
                spaces.write_bytes(to, contents)?;
            }
            Op::Grid(GridOp::Bulk(op)) => self.bulk(op, step, (number, &thread.registers), spaces)?,
            Op::Grid(GridOp::CommitCopies) => {
                let Copies { committed, open } = &mut self.copies[number];
                committed.push_back(std::mem::take(open));
            }
            Op::Grid(GridOp::AwaitCopies) => self.await_copies(number, step.operand(&thread.registers, 0) as usize)?,
            Op::Grid(GridOp::Abandon) => self.has_faulted = true,
            Op::Grid(GridOp::Watch) => {}
            Op::Store | Op::StoreVector => {
                let access = step.access(&thread.registers, 0, step.args.len() as u32 - 2);
                self.touch(number, access, step.loc, |at| Kind::Write(step.operand(&thread.registers, 2 + at)))?;
            }
            _ => self.touch(number, step.access(&thread.registers, 0, step.ty.lanes()), step.loc, |_| Kind::Read)?,
        }
        thread.state = State::Ready;
        Ok(())
    }

    /// Other threads see a copy only after a barrier that follows the wait, so it counts as written now.
    fn await_copies(&mut self, thread: usize, unfinished: usize) -> Result<(), Violation> {
        let committed = &mut self.copies[thread].committed;
        for (offset, loc) in committed.drain(..committed.len().saturating_sub(unfinished)).flatten() {
            self.races.finish_copy(offset);
            if !self.has_faulted {
                self.races.touch(offset, Touch { thread: thread as u32, kind: Kind::Copy, loc })?;
                self.races.finish_copy(offset);
                self.proxy.access(thread, offset, true)?;
            }
        }
        Ok(())
    }

    /// Performs the operation at which some lanes of a warp wait, when none can go on. `first` numbers its lane 0.
    pub fn meet(
        &mut self,
        code: &Code,
        first: usize,
        lanes: &mut [Thread],
        spaces: &mut Spaces,
    ) -> Result<(), Violation> {
        let leader = lanes.iter().find(|it| it.state == State::AtWarpOperation).expect("a lane is waiting");
        let step = step_of(code, leader);
        let absent = lanes.iter().find(|it| it.state == State::Finished);
        let hazard = match lanes.iter().find(|it| it.state != State::Finished && it.next != leader.next) {
            Some(other) => Some((Hazard::WarpDiverges, step_of(code, other).loc)),
            None if step.op.needs_whole_warp() && (absent.is_some() || lanes.len() < WARP) => {
                Some((Hazard::WarpIncomplete, parting(step, leader, absent)))
            }
            None => None,
        };
        match hazard {
            Some(_) if self.has_faulted => {
                lanes.iter_mut().for_each(|lane| lane.state = State::Finished);
                return Ok(());
            }
            Some((hazard, other)) => return Err(Violation::Hazard(hazard, [step.loc, other])),
            None => {}
        }
        if step.op.needs_warpgroup() {
            return self.group(step, first, lanes, spaces.shared);
        }
        if let (Op::Grid(op), Type::Vector(_, matrices)) = (step.op, step.ty)
            && op.loads_matrices()
        {
            for (lane, thread) in lanes.iter().enumerate().take(8 * usize::from(matrices)) {
                self.touch(first + lane, warp::matrix_row(step, thread), step.loc, |_| Kind::Read)?;
            }
        }
        warp::perform(step, lanes, spaces)
    }

    /// Lets a block go on, when some of its threads are at a barrier and the rest have finished.
    pub fn release(&mut self, code: &Code, threads: &mut [Thread]) -> Result<(), Violation> {
        let leader = threads.iter().find(|it| it.state == State::AtBarrier).expect("a thread is waiting");
        if let Some(other) = threads.iter().find(|it| it.next != leader.next).filter(|_| !self.has_faulted) {
            let step = step_of(code, leader);
            return Err(match other.state {
                State::Finished => {
                    Violation::Hazard(Hazard::BarrierSkipped, [step.loc, parting(step, leader, Some(other))])
                }
                _ => Violation::Hazard(Hazard::BarriersDiffer, [step.loc, step_of(code, other).loc]),
            });
        }
        threads.iter_mut().filter(|it| it.state == State::AtBarrier).for_each(|it| it.state = State::Ready);
        self.races.pass_barrier();
        self.proxy.pass_barrier();
        Ok(())
    }
}

fn fetch(spaces: &mut Spaces, access: Access, op: FetchOp, [first, last]: [u64; 2]) -> Result<u64, Violation> {
    let old = spaces.elements(&mut [], access, false)?.get(0);
    match op {
        FetchOp::Add => spaces.update(access, AtomicOp::Add, first)?,
        FetchOp::Min => spaces.update(access, AtomicOp::Min, first)?,
        FetchOp::Max => spaces.update(access, AtomicOp::Max, first)?,
        FetchOp::CompareAndSet if old != first => {}
        FetchOp::Exchange | FetchOp::CompareAndSet => spaces.elements_to_write(&mut [], access)?.set(0, last),
    }
    Ok(old)
}
