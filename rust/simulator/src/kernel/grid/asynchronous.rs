//! Performs bulk copies and a warpgroup's products, and tells the searches for races and missing waits of them.

use cortado_ir::{BulkOp, GridOp, Loc, Op};

use super::Watcher;
use crate::kernel::Violation;
use crate::kernel::block::WARP;
use crate::kernel::code::GridStep;
use crate::kernel::memory::{Access, Spaces};
use crate::kernel::proxy::{CHUNK_BYTES, require};
use crate::kernel::races::{Kind, Touch};
use crate::kernel::thread::{State, Thread};
use crate::kernel::warpgroup::WARPS;

impl Watcher {
    pub(super) fn bulk(
        &mut self,
        op: BulkOp,
        step: &GridStep,
        (thread, registers): (usize, &[u64]),
        spaces: &mut Spaces,
    ) -> Result<(), Violation> {
        let mut counter = |array: usize| {
            let access = step.access(registers, array, 1);
            spaces.elements(&mut [], access, false)?;
            access.shared_offsets().next().ok_or(Violation::Asynchronous("a counter is not in shared memory"))
        };
        match op {
            BulkOp::Fence => self.proxy.fence(thread),
            BulkOp::NewCounter => self.proxy.new_counter(thread, counter(0)?, step.operand(registers, 2) as u32),
            BulkOp::Await => self.proxy.await_phase(thread, counter(0)?, step.operand(registers, 2) as u32)?,
            BulkOp::Copy => {
                let (counter, bytes, mut offsets) = (counter(5)?, step.operand(registers, 4) as usize, Vec::new());
                require(bytes.is_multiple_of(CHUNK_BYTES), "a bulk copy is no multiple of 16 bytes")?;
                for nth in 0..(bytes / CHUNK_BYTES) as i32 {
                    let [to, from] = [0, 2].map(|array| {
                        let first = step.access(registers, array, step.elem(array).max_lanes());
                        Access { index: first.index.saturating_add(nth * first.count as i32), ..first }
                    });
                    let contents = spaces.read_bytes(from)?;
                    spaces.write_bytes(to, contents)?;
                    offsets.extend(to.shared_offsets().next());
                }
                for &offset in &offsets {
                    self.races.touch(offset, Touch { thread: thread as u32, kind: Kind::Copy, loc: step.loc })?;
                    self.races.finish_copy(offset);
                }
                self.proxy.copy(thread, counter, offsets.into_iter())?;
            }
        }
        Ok(())
    }

    /// `first` numbers the warp's lane 0, which stands for all the lanes.
    pub(super) fn group(
        &mut self,
        step: &GridStep,
        first: usize,
        lanes: &mut [Thread],
        shared: &[u8],
    ) -> Result<(), Violation> {
        require(self.products.len().is_multiple_of(WARPS), "a block is no whole number of warpgroups")?;
        let products = &mut self.products[first / WARP];
        match step.op {
            Op::Grid(GridOp::MultiplyGroup(factors)) => {
                for offset in products.multiply(factors, step, (first / WARP % WARPS, lanes), shared)? {
                    self.proxy.start_reading(first, offset)?;
                    self.note_read(first, offset, step.loc)?;
                }
            }
            // Other warps know that it has finished only after a barrier that follows the wait.
            Op::Grid(GridOp::Group(op)) => {
                for offset in products.perform(op, step, lanes)? {
                    self.proxy.finish_reading(offset);
                    self.note_read(first, offset, step.loc)?;
                }
            }
            other => unreachable!("{other} is not a warpgroup's"),
        }
        lanes.iter_mut().for_each(|lane| lane.state = State::Ready);
        Ok(())
    }

    fn note_read(&mut self, thread: usize, offset: usize, loc: Loc) -> Result<(), Violation> {
        self.races.touch(offset, Touch { thread: thread as u32, kind: Kind::Read, loc })
    }
}
