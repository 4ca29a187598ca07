//! The stream as the interpreter's target: each operation is queued, or held back with the rest of its stretch.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_ir::KernelId;
use cortado_plan::{ArrayId, Part, Plan, Touch};

use super::arrays::{Array, Origin};
use super::dependencies::no_gates;
use super::interpreter::Target;
use super::{Caller, Halt, Issuer, ResultArray, Step};
use crate::host::check_range;
use crate::operation::Words;
use crate::parallel_copy::Stores;
use crate::profile::Profile;
use crate::staging::{SLOT_BYTES, Slot};
use crate::{
    Activity, Address, Buffer, Direction, Error, HostArray, LibraryCall, LibraryPlan, Operation, Result, Shared,
};

impl Target for Issuer {
    fn issuer(&mut self) -> &mut Issuer {
        self
    }

    fn allocate(&mut self, id: ArrayId, bytes: u64, _: &Caller) -> Step {
        if self.in_mailbox(id).is_none() {
            let buffer = if self.spills(bytes) { self.buffer_on_host(bytes) } else { self.new_buffer(bytes) };
            self.arrays.get(id).buffer = Some(buffer?);
        }
        Ok(())
    }

    fn free(&mut self, id: ArrayId) {
        if let Some(buffer) = self.arrays.get(id).buffer.take() {
            self.free_in_order(buffer);
        }
    }

    fn locate(&mut self, id: ArrayId, caller: &Caller) -> Step<(Address, u64)> {
        self.in_mailbox(id).map_or_else(|| self.buffer(id, caller).map(|it| (it.address(), it.bytes())), Ok)
    }

    fn touch(&mut self, id: ArrayId, part: Part, kind: Touch, caller: &Caller) -> Step {
        if self.is_window(id) {
            self.touch_window(id, part, kind, caller)
        } else {
            self.touch_heap(id, part, kind, caller)
        }
    }

    fn store(&mut self, id: ArrayId, offset: u64, bytes: &[u8], caller: &Caller) -> Step {
        let buffer = self.buffer(id, caller)?.clone();
        self.write(&buffer, offset, &bytes.to_vec(), caller)?;
        self.note_use(id);
        Ok(())
    }

    /// The one that the stream keeps for this shape, or else one that is freed after this call.
    fn workspace(&mut self, call: &LibraryCall, plan: &dyn LibraryPlan, _: &Caller) -> Step<Address> {
        let stream = &self.stream;
        if let Some(kept) = stream.library_plans.workspace(call, &stream.timeline, &stream.context.memory.service) {
            self.retained.push(kept.clone());
            return Ok(kept.address());
        }
        let scratch = self.new_buffer(plan.workspace_bytes())?;
        Ok(self.scratch.insert(scratch).address())
    }

    fn gate(&mut self, words: &mut Words, may_fault: bool, caller: &Caller) -> Step {
        self.append_gates(words, caller)?;
        self.is_unconfirmed |= may_fault;
        Ok(())
    }

    fn emit(&mut self, operation: Operation, arrays: &[ArrayId], activity: Option<Activity>) -> Step {
        arrays.iter().for_each(|&id| self.note_use(id));
        let (is_launch, is_call) =
            (matches!(operation, Operation::Launch { .. }), matches!(operation, Operation::Call { .. }));
        if let Operation::Call { plan, .. } = &operation {
            self.retained.push(plan.0.clone());
        }
        // SAFETY: these are the plan's own arguments, and the job's ticket retains what they name.
        let outcome = unsafe { self.queue(operation, activity) };
        if let Some(scratch) = self.scratch.take() {
            self.free_in_order(scratch);
        }
        outcome?;
        let stats = &self.stream.context.stats;
        if is_launch || is_call {
            if is_call { &stats.library_calls } else { &stats.kernel_launches }.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Issuer {
    /// # Safety
    /// As for [`crate::Queue::issue`].
    pub(super) unsafe fn queue(&mut self, mut operation: Operation, activity: Option<Activity>) -> Result<()> {
        if self.held.is_open {
            self.unsealed = self.unsealed.max(1);
            let Some(unfit) = self.held.push(operation) else { return Ok(()) };
            self.flush()?;
            operation = unfit;
        }
        self.unsealed += 1;
        let queue = &self.stream.timeline.queue;
        // SAFETY: the caller's promise.
        let issue = || unsafe { queue.issue(operation) };
        match activity {
            Some(activity) => Profile::time(&mut self.profile, queue, || activity, issue),
            None => issue(),
        }
    }

    /// Launches a kernel that is no part of the job's plan, over `extent` points.
    ///
    /// # Safety
    /// `args` are the kernel's own, and the job's ticket retains what they name.
    pub(super) unsafe fn launch_ungated(
        &mut self,
        plan: &Arc<Plan>,
        id: KernelId,
        extent: u64,
        mut args: Words,
        caller: &Caller,
    ) -> Step {
        let kernel = Shared(self.kernel(plan, id, caller)?);
        let shape = plan.kernels[id.as_u32() as usize].geometry.shape([extent, 1, 1], kernel.0.occupancy());
        args.extend(no_gates(args.len()));
        // SAFETY: the caller's promise.
        unsafe { self.queue(Operation::Launch { kernel, shape, shared_bytes: 0, args }, None) }.map_err(Halt::from)
    }

    pub(super) fn note_use(&mut self, id: ArrayId) {
        let is_written = self.execution.usage(id).written;
        let array = self.arrays.get(id);
        array.is_used = true;
        array.is_written |= is_written;
    }

    fn in_mailbox(&self, id: ArrayId) -> Option<(Address, u64)> {
        self.mailbox.as_ref()?.locate(id)
    }

    /// The array on the device.
    pub(super) fn buffer(&mut self, id: ArrayId, caller: &Caller) -> Step<&Arc<Buffer>> {
        if self.execution.usage(id).needs_contents || self.arrays.get(id).is_part() {
            self.depend_on_contents(id)?;
        }
        let array = self.arrays.get(id);
        match (&array.origin, &array.buffer) {
            (Origin::Heap(_), None) => _ = self.heap_buffer(id)?,
            (Origin::Scalars(scalars), None) => {
                let scalars = scalars.clone();
                self.arrays.get(id).buffer = Some(self.fetch_scalars(&scalars, caller)?);
            }
            (_, Some(part)) if !part.is_aligned() && array.aligned.is_none() => {
                let part = part.clone();
                let aligned = self.new_buffer(part.bytes())?;
                self.copy_within_device(&aligned, 0, &part, 0..part.bytes())?;
                self.arrays.get(id).aligned = Some(aligned);
            }
            _ => {}
        }
        let array = self.arrays.get(id);
        array.aligned.as_ref().or(array.buffer.as_ref()).ok_or_else(Halt::unallocated)
    }

    /// Gives each part that is not aligned what the job has written to its copy.
    pub(super) fn restore_parts(&mut self) -> Result<()> {
        for at in 0..self.arrays.lengths.len() {
            if let Array { buffer: Some(part), aligned: Some(aligned), is_written: true, .. } = &self.arrays.all[at] {
                self.copy_within_device(&part.clone(), 0, &aligned.clone(), 0..part.bytes())?;
            }
        }
        Ok(())
    }

    pub(super) fn result(&mut self, id: ArrayId) -> Step<ResultArray> {
        if !self.arrays.get(id).is_used {
            self.depend_on_contents(id)?;
        }
        let elem = self.execution.usage(id).elem;
        let array = self.arrays.get(id);
        match (&array.origin, array.buffer.clone()) {
            (Origin::Resident { copy_if_returned: true, .. }, Some(buffer)) => {
                let copy = self.new_buffer(buffer.bytes())?;
                self.copy_within_device(&copy, 0, &buffer, 0..buffer.bytes())?;
                self.arrays.copies.push(copy.clone());
                Ok(ResultArray::New(copy, elem))
            }
            (Origin::Heap(_) | Origin::Resident { .. }, _) => {
                Ok(ResultArray::Argument(self.arrays.first_parameter(id)))
            }
            (_, buffer) => Ok(ResultArray::New(buffer.ok_or_else(Halt::unallocated)?, elem)),
        }
    }

    pub(super) fn copy_within_device(
        &mut self,
        to: &Arc<Buffer>,
        offset: u64,
        from: &Arc<Buffer>,
        range: Range<u64>,
    ) -> Result<()> {
        let bytes = range.end - range.start;
        check_range(offset, bytes, to.bytes()).and(check_range(range.start, bytes, from.bytes()))?;
        self.retained.extend([from.clone() as _, to.clone() as _]);
        let (to, from) = (to.address() + offset, from.address() + range.start);
        // SAFETY: both ranges were checked, and the job's ticket retains both.
        unsafe { self.queue(Operation::Copy { direction: Direction::WithinDevice, to, from, bytes }, None) }
    }

    /// A buffer that the stream's later operations may use.
    pub(super) fn new_buffer(&mut self, bytes: u64) -> Result<Arc<Buffer>> {
        if self.overflows() {
            return self.buffer_on_host(bytes);
        }
        if let Some(buffer) = self.held.take_freed(bytes) {
            return Ok(buffer);
        }
        let buffer = match self.stream.context.memory.allocate(&self.stream.timeline, bytes) {
            Err(Error::OutOfMemory { .. }) if !self.held.freed.is_empty() => {
                self.flush()?;
                self.stream.context.memory.allocate(&self.stream.timeline, bytes)
            }
            outcome => outcome,
        }?;
        self.unsealed += 1;
        Ok(buffer)
    }

    /// For a buffer that the job has made. The stream's next allocation can have its memory.
    pub(super) fn free_in_order(&mut self, buffer: Arc<Buffer>) {
        if !self.held.is_empty() {
            return self.held.freed.push(buffer);
        }
        // SAFETY: if nothing else refers to it, only this job's operations use it.
        let kept = unsafe { buffer.free_on(&self.stream.timeline) };
        self.retained.extend(kept.map(|buffer| buffer as _));
    }

    pub(super) fn write(&mut self, buffer: &Arc<Buffer>, offset: u64, bytes: &Vec<u8>, caller: &Caller) -> Step {
        let slot = self.slot(bytes.len(), caller)?;
        if slot.is_none() {
            self.drain()?;
        }
        Ok(self.send(slot, buffer, offset..offset + bytes.len() as u64, bytes, 0)?)
    }

    /// `None` only for a caller that may wait.
    pub(super) fn slot(&self, bytes: usize, caller: &Caller) -> Step<Option<Arc<Slot>>> {
        let context = &self.stream.context;
        if bytes <= SLOT_BYTES { caller.borrow(&context.slots, context) } else { caller.may_wait().map(|()| None) }
    }

    /// Fills a range of `buffer` with the bytes of `host` from `start` on. Only with a slot is that in stream order.
    pub(super) fn send(
        &mut self,
        slot: Option<Arc<Slot>>,
        buffer: &Arc<Buffer>,
        range: Range<u64>,
        host: &dyn HostArray,
        start: usize,
    ) -> Result<()> {
        if slot.is_none() {
            // The launches so far run while the host copies.
            self.flush()?;
        }
        let (direction, bytes) = (Direction::ToDevice, range.end - range.start);
        let (context, activity) = (&self.stream.context, || Activity::copy(direction, bytes));
        let Some(slot) = slot else {
            let copy = || context.copy_to_device(buffer, range, host, start);
            return Profile::time(&mut self.profile, &context.memory.service.queue, activity, copy);
        };
        let copy = slot.copy(direction, buffer, range)?;
        // SAFETY: the slot is this job's alone.
        host.copy_out(start, unsafe { slot.contents(bytes as usize) }, Stores::Cached)?;
        self.retained.push(slot);
        // SAFETY: the job's ticket retains both ends.
        unsafe { self.queue(copy, self.profile.is_some().then(activity)) }
    }
}
