//! Scalar results that are still to be computed when a job ends: how they leave it, and reach the next stage.

use std::sync::Arc;

use cortado_ir::KernelId;
use cortado_plan::{ArrayId, MAX_TOTAL_BYTES, Tail};
use smallvec::SmallVec;

use super::gates::no_gates;
use super::{Halt, Issuer, Step, Turn};
use crate::staging::Slot;
use crate::{Buffer, Direction, Error, Totals, kernels};

/// The scalar results of the stage before, as a `long[]` that kernels read.
#[derive(Clone)]
pub enum Scalars {
    Known(Arc<Vec<u8>>),
    Pending(Arc<Totals>),
}

impl Scalars {
    pub(super) fn bytes(&self) -> u64 {
        match self {
            Scalars::Known(bytes) => bytes.len() as u64,
            Scalars::Pending(totals) => size_of_val(&totals.results[..]) as u64,
        }
    }
}

pub(super) type Cells = SmallVec<[Arc<Slot>; 2]>;

impl Issuer {
    /// Pinned memory for each total.
    pub(super) fn cells_for(&self, totals: &[Option<ArrayId>], turn: &Turn) -> Step<Cells> {
        let context = &self.stream.context;
        let cell_for = |&id: &Option<ArrayId>| match &self.mailbox {
            Some(mailbox) if id.and_then(|id| mailbox.address_of(id)).is_some() => Ok(mailbox.slot.clone()),
            _ => match context.cells.take() {
                Some(cell) => Ok(cell),
                None => {
                    turn.may_wait()?;
                    let cell = context.cells.take_or_grow(&*context.device)?;
                    Ok(cell.ok_or(Error::OutOfHostMemory { requested: MAX_TOTAL_BYTES as usize })?)
                }
            },
        };
        totals.iter().map(cell_for).collect()
    }

    /// Has the stream put a total in its cell, unless a kernel writes it there.
    pub(super) fn post_total(&mut self, id: ArrayId, cell: &Arc<Slot>) -> Step {
        if let Some(buffer) = self.arrays.get(id).buffer.clone() {
            self.retained.push(cell.clone());
            self.unsealed += 1;
            // SAFETY: a tail's arrays fit a cell, and the job's ticket retains both ends.
            unsafe {
                self.stream.timeline.queue.copy(Direction::ToHost, cell.address, buffer.address(), buffer.bytes())?
            };
            drop(buffer);
            self.free(id);
        } else if self.mailbox.as_ref().and_then(|mailbox| mailbox.address_of(id)).is_none() {
            return Err(Halt::unallocated());
        }
        Ok(())
    }

    pub(super) fn fetch_scalars(&mut self, scalars: &Scalars, turn: &Turn) -> Step<Arc<Buffer>> {
        match scalars {
            Scalars::Known(bytes) => {
                let buffer = self.allocate(scalars.bytes())?;
                self.retained.push(buffer.clone());
                self.write(&buffer, 0, bytes, turn)?;
                Ok(buffer)
            }
            Scalars::Pending(totals) => self.run_tail(totals, scalars.bytes(), turn),
        }
    }

    /// If the stage before faults, this computes nonsense that no kernel will read.
    fn run_tail(&mut self, totals: &Arc<Totals>, bytes: u64, turn: &Turn) -> Step<Arc<Buffer>> {
        let (Tail { plan, .. }, id) = (&totals.tail, KernelId::from_u32(0));
        let device = &*self.stream.context.device;
        let loaded = match kernels::get(device, plan, id) {
            Some(loaded) => loaded,
            None => turn.may_wait().and_then(|()| Ok(kernels::load(device, plan, id)?))?,
        };
        let buffer = self.allocate(bytes)?;
        let (mut scalars, mut arrays) = (totals.scalars.iter(), totals.arrays.iter());
        let mut words = Vec::new();
        for &param in plan.host.params() {
            let missing = || Error::Internal("a tail lacks an argument".into());
            if let Some(elem) = plan.host.ty(param).elem() {
                let (cell, bytes) = arrays.next().ok_or_else(missing)?;
                words.extend([cell.address, *bytes as u64 / u64::from(elem.bytes())]);
            } else {
                words.push(*scalars.next().ok_or_else(missing)?);
            }
        }
        words.extend([buffer.address(), totals.results.len() as u64]);
        words.extend(no_gates(words.len()));
        self.retained.extend([totals.clone() as _, buffer.clone() as _]);
        let shape = plan.kernels[0].shape([1; 3], loaded.occupancy());
        // SAFETY: these are the kernel's arguments, and the job's ticket retains the cells, the plan and the buffer.
        unsafe { self.stream.timeline.queue.launch_soon(loaded, shape, 0, &words)? };
        Ok(buffer)
    }
}
