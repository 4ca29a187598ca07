//! Scalar results that are still to be computed when a job ends: how they leave it, and reach the next stage.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_ir::KernelId;
use cortado_plan::{ArrayId, Tail};
use smallvec::SmallVec;

use super::{Caller, Halt, Issuer, Step};
use crate::operation::Words;
use crate::staging::Slot;
use crate::{Buffer, Direction, Error, Stats};

/// The arguments of a plan's tail.
pub struct Totals {
    /// `None` for a twin, which leaves nothing to compute.
    tail: Option<Tail>,
    scalars: Vec<u64>,
    /// Pinned memory that will hold each array, and how many bytes that has.
    arrays: SmallVec<[(Arc<Slot>, usize); 2]>,
    /// The job's scalar results, but for the tail's.
    results: Vec<u64>,
}

impl Totals {
    pub(super) fn known(results: Vec<u64>) -> Arc<Totals> {
        Arc::new(Totals { tail: None, scalars: Vec::new(), arrays: SmallVec::new(), results })
    }

    /// # Safety
    /// The job has run, so the device only reads the slots now.
    pub(crate) unsafe fn evaluate(&self, stats: &Stats) -> Vec<u64> {
        // SAFETY: the caller's promise.
        let arrays: SmallVec<[&[u8]; 2]> = self.arrays.iter().map(|it| unsafe { &*it.0.contents(it.1) }).collect();
        stats.bytes_to_host.fetch_add(arrays.iter().map(|it| it.len() as u64).sum(), Ordering::Relaxed);
        let mut results = self.results.clone();
        self.tail.iter().for_each(|tail| tail.evaluate(&self.scalars, &arrays, &mut results));
        results
    }
}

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
    pub(super) fn cells_for(&self, totals: &[Option<ArrayId>], caller: &Caller) -> Step<Cells> {
        let context = &self.stream.context;
        let cell_for = |&id: &Option<ArrayId>| match &self.mailbox {
            Some(mailbox) if id.and_then(|id| mailbox.locate(id)).is_some() => Ok(mailbox.slot.clone()),
            _ => Ok(caller.borrow(&context.cells, context)?.expect("the pool has no limit")),
        };
        totals.iter().map(cell_for).collect()
    }

    /// Takes the tail's arguments off the end of `results`.
    pub(super) fn post_totals(
        &mut self,
        tail: Tail,
        results: &mut Vec<u64>,
        totals: &[Option<ArrayId>],
        cells: Cells,
    ) -> Step<Arc<Totals>> {
        let scalars = results.split_off(results.len() - tail.plan.scalar_count);
        let posted = totals.iter().flatten().zip(cells).map(|(&id, cell)| {
            let bytes = self.execution.usage(id).bytes;
            self.post_total(id, &cell).map(|()| (cell, bytes as usize))
        });
        Ok(Arc::new(Totals {
            arrays: posted.collect::<Step<_>>()?,
            tail: Some(tail),
            scalars,
            results: results.clone(),
        }))
    }

    /// Has the stream put a total in its cell, unless a kernel writes it there.
    fn post_total(&mut self, id: ArrayId, cell: &Arc<Slot>) -> Step {
        if let Some(buffer) = self.arrays.get(id).buffer.take() {
            let copy = cell.copy(Direction::ToHost, &buffer, 0..buffer.bytes())?;
            self.retained.push(cell.clone());
            // SAFETY: the job's ticket retains the cell, and the array is freed after the copy.
            let outcome = unsafe { self.queue(copy, None) };
            self.free_in_order(buffer);
            outcome?;
        } else if self.mailbox.as_ref().and_then(|mailbox| mailbox.locate(id)).is_none() {
            return Err(Halt::unallocated());
        }
        Ok(())
    }

    pub(super) fn fetch_scalars(&mut self, scalars: &Scalars, caller: &Caller) -> Step<Arc<Buffer>> {
        match scalars {
            Scalars::Known(bytes) => {
                let buffer = self.new_buffer(scalars.bytes())?;
                self.retained.push(buffer.clone());
                self.write(&buffer, 0, bytes, caller)?;
                Ok(buffer)
            }
            Scalars::Pending(totals) => match &totals.tail {
                Some(tail) => self.run_tail(totals, tail, caller),
                None => {
                    let bytes = totals.results.iter().flat_map(|bits| bits.to_le_bytes()).collect();
                    self.fetch_scalars(&Scalars::Known(Arc::new(bytes)), caller)
                }
            },
        }
    }

    /// If the stage before faults, this computes nonsense that no kernel will read.
    fn run_tail(&mut self, totals: &Arc<Totals>, tail: &Tail, caller: &Caller) -> Step<Arc<Buffer>> {
        let (plan, buffer) = (&tail.plan, self.new_buffer(size_of_val(&totals.results[..]) as u64)?);
        let (mut scalars, mut arrays) = (totals.scalars.iter(), totals.arrays.iter());
        let mut words = Words::new();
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
        self.retained.extend([totals.clone() as _, buffer.clone() as _]);
        // SAFETY: these are the kernel's arguments, and the job's ticket retains the cells, the plan and the buffer.
        unsafe { self.launch_ungated(plan, KernelId::from_u32(0), 1, words, caller)? };
        Ok(buffer)
    }
}
