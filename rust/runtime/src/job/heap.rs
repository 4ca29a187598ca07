//! A job's copy of a heap array. The buffer is as long as the array, but only the ranges that the job uses are filled,
//! each just before its first use. [`crate::write_back`] says how the writes get back.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use cortado_ir::Elem;
use cortado_plan::heap_limits::{MAX_OVERWRITTEN_RANGES, MAX_PIECES, SMALL_BASELINE_BYTES};
use cortado_plan::ranges::{Ranges, rounded};
use cortado_plan::{ArrayId, Part, Touch};

use super::arrays::Origin;
use super::{Caller, Issuer, Step};
use crate::operation::Words;
use crate::parallel_copy::Stores;
use crate::staging::SLOT_BYTES;
use crate::write_back::{Baseline, WriteBack, Writes};
use crate::{Address, Buffer, DeviceCopy, Error, HostArray, Result, changes};

#[derive(Default)]
pub(super) struct HeapArray {
    pub index: usize,
    pub bytes: u64,
    /// Whether the job has written it through windows, or as a streamed array.
    pub is_streamed_to: bool,
    newer: Weak<DeviceCopy>,
    uploads: usize,
    present: Ranges,
    /// What was taken from an earlier stage's copy.
    inherited: Ranges,
    writes: Writes,
    /// All the ranges of those.
    written: Ranges,
}

impl HeapArray {
    pub fn new(index: usize, bytes: u64, elem: Elem, newer: Weak<DeviceCopy>) -> Result<Box<HeapArray>> {
        if newer.upgrade().is_some_and(|copy| copy.buffer.bytes() != bytes) {
            return Err(Error::Misuse("a heap array and its copy differ in size".into()));
        }
        let writes = Writes { element_bytes: elem.bytes() as usize, ..Writes::default() };
        Ok(Box::new(HeapArray { index, bytes, newer, writes, ..HeapArray::default() }))
    }

    /// Forgets what the job has done with it.
    pub fn reset(&mut self) {
        let writes = Writes { element_bytes: self.element_bytes(), ..Writes::default() };
        *self = HeapArray { index: self.index, bytes: self.bytes, writes, ..HeapArray::default() };
    }

    pub fn element_bytes(&self) -> usize {
        self.writes.element_bytes
    }

    /// Whether an earlier stage has yet to give the heap its contents.
    pub fn awaits_write_back(&self) -> bool {
        self.newer.strong_count() > 0
    }

    pub fn is_written(&self) -> bool {
        self.written.count() > 0
    }

    /// Whether the heap has the contents that the job should see.
    pub fn is_current(&self) -> bool {
        !self.is_written() && self.inherited.count() == 0 && !self.awaits_write_back()
    }
}

impl Issuer {
    /// Does nothing unless the array is on the heap.
    pub(super) fn touch_heap(&mut self, id: ArrayId, part: Part, kind: Touch, caller: &Caller) -> Step {
        let Origin::Heap(heap) = &self.arrays.get(id).origin else { return Ok(()) };
        let (index, bytes) = (heap.index, heap.bytes);
        self.await_writes(id, &(0..bytes), caller)?;
        let range = match part {
            Part::Bytes(range) => range,
            Part::Rows(rows) => self.source(index, caller).bytes_of_rows(rows),
        };
        self.take_newer_contents(id)?;
        if kind == Touch::Read {
            return self.fill(id, range, caller);
        }
        let heap = self.heap(id);
        let Some(mut fresh) = heap.written.gaps(range.clone()).hull() else {
            return Ok(());
        };
        if kind == Touch::Overwrite && heap.writes.overwritten.count() < MAX_OVERWRITTEN_RANGES {
            heap.writes.overwritten.add(range.clone());
            heap.present.add(range);
        } else {
            let width = heap.writes.element_bytes as u64;
            fresh = if heap.writes.baselines.len() < MAX_PIECES { rounded(fresh, width) } else { 0..heap.bytes };
            let baseline = self.baseline(id, fresh.clone(), caller)?;
            self.heap(id).writes.baselines.push((fresh.clone(), baseline));
        }
        self.heap(id).written.add(fresh);
        Ok(())
    }

    pub(super) fn heap(&mut self, id: ArrayId) -> &mut HeapArray {
        let Origin::Heap(heap) = &mut self.arrays.get(id).origin else { unreachable!("the array is on the heap") };
        heap
    }

    /// The array's buffer, which is allocated in stream order if there is none yet.
    pub(super) fn heap_buffer(&mut self, id: ArrayId) -> Result<Arc<Buffer>> {
        if let Some(buffer) = &self.arrays.get(id).buffer {
            return Ok(buffer.clone());
        }
        let bytes = self.heap(id).bytes;
        let buffer = self.new_buffer(bytes)?;
        let array = self.arrays.get(id);
        array.is_used = true;
        Ok(array.buffer.insert(buffer).clone())
    }

    /// Starts from the copy of an earlier stage, which must itself stay as it is until it has been written back.
    fn take_newer_contents(&mut self, id: ArrayId) -> Result<()> {
        let Some(newer) = self.heap(id).newer.upgrade() else { return Ok(()) };
        let buffer = self.heap_buffer(id)?;
        newer.newer.iter().try_for_each(|range| self.copy_within_device(&buffer, range.start, &newer.buffer, range))?;
        let heap = self.heap(id);
        (heap.present, heap.inherited, heap.newer) = (newer.newer.clone(), newer.newer.clone(), Weak::new());
        Ok(())
    }

    /// Uploads what is missing of a range.
    fn fill(&mut self, id: ArrayId, range: Range<u64>, caller: &Caller) -> Step {
        let heap = self.heap(id);
        let (index, mut gaps) = (heap.index, heap.present.gaps(range));
        if gaps.count() > 0 && heap.uploads >= MAX_PIECES {
            gaps = heap.present.gaps(0..heap.bytes);
        }
        let host = self.source(index, caller);
        gaps.iter().try_for_each(|gap| self.upload(id, gap.clone(), &host, gap.start as usize, caller))
    }

    /// A small range is copied in stream order. A large one goes through a lane, and overlaps the stream's kernels.
    fn upload(&mut self, id: ArrayId, range: Range<u64>, host: &dyn HostArray, start: usize, caller: &Caller) -> Step {
        let (context, bytes) = (self.stream.context.clone(), range.end - range.start);
        let (slot, array_bytes) = (self.slot(bytes as usize, caller)?, self.heap(id).bytes);
        let is_large = slot.is_none() || array_bytes > SLOT_BYTES as u64;
        if self.arrays.get(id).buffer.is_none() && is_large && !self.overflows() {
            caller.may_wait()?;
            self.arrays.get(id).buffer = Some(context.allocate(array_bytes)?);
        }
        let buffer = self.heap_buffer(id)?;
        if slot.is_none() && self.arrays.get(id).is_used {
            self.drain()?;
        }
        self.send(slot, &buffer, range.clone(), host, start)?;
        context.stats.bytes_to_device.fetch_add(bytes, Ordering::Relaxed);
        let heap = self.heap(id);
        heap.present.add(range);
        heap.uploads += 1;
        Ok(())
    }

    /// Fills a range, and keeps what it holds now. That is kept on the device only if the device has room to spare.
    fn baseline(&mut self, id: ArrayId, range: Range<u64>, caller: &Caller) -> Step<Baseline> {
        let (heap, bytes) = (self.heap(id), range.end - range.start);
        let (index, array_bytes, element_bytes) = (heap.index, heap.bytes, heap.writes.element_bytes);
        let is_absent = heap.present.gaps(range.clone()).bytes() == bytes;
        let unallocated = if self.arrays.get(id).buffer.is_none() { array_bytes } else { 0 };
        let has_room = self.stream.context.memory.has_room_to_spare(bytes + unallocated);
        if bytes > SMALL_BASELINE_BYTES || !(is_absent || has_room) {
            caller.may_wait()?;
        }
        if is_absent && (bytes <= SMALL_BASELINE_BYTES || !has_room) {
            // Uploading from the baseline keeps the two equal, whatever other threads write meanwhile.
            let mut contents = zeros(bytes)?;
            self.source(index, caller).copy_out(range.start as usize, &mut contents, Stores::Cached)?;
            self.upload(id, range, &contents, 0, caller)?;
            return Ok(Baseline::OnHost(contents));
        }
        self.fill(id, range.clone(), caller)?;
        let buffer = self.heap_buffer(id)?;
        if has_room && let Ok([contents, mask]) = self.baseline_on_device(&buffer, range.clone(), element_bytes) {
            return Ok(Baseline::OnDevice { contents: Some(contents), mask });
        }
        self.baseline_on_host(&buffer, range, caller)
    }

    fn baseline_on_host(&mut self, buffer: &Arc<Buffer>, range: Range<u64>, caller: &Caller) -> Step<Baseline> {
        caller.may_wait()?;
        let mut contents = zeros(range.end - range.start)?;
        self.read_back(buffer, range.start, &mut contents)?;
        Ok(Baseline::OnHost(contents))
    }

    /// A copy of a range, and a mask for it.
    pub(super) fn baseline_on_device(
        &mut self,
        buffer: &Arc<Buffer>,
        range: Range<u64>,
        width: usize,
    ) -> Result<[Arc<Buffer>; 2]> {
        let bytes = range.end - range.start;
        let mask = self.new_buffer((bytes / width as u64).div_ceil(8))?;
        self.retained.push(mask.clone());
        let contents = self.new_buffer(bytes)?;
        self.copy_within_device(&contents, 0, buffer, range)?;
        Ok([contents, mask])
    }

    /// Makes room on the device, for a job that has run out.
    pub(super) fn move_baselines_to_host(&mut self, caller: &Caller) -> Step {
        while let Some((id, at, contents, _)) = self.next_uncompared() {
            self.heap(id).writes.baselines[at].1 = self.baseline_on_host(&contents, 0..contents.bytes(), caller)?;
        }
        Ok(())
    }

    /// Queues the kernels that compare each baseline on the device with what the job has left there.
    pub(super) fn find_changes(&mut self, caller: &Caller) -> Step {
        while let Some((id, at, contents, mask)) = self.next_uncompared() {
            let (buffer, writes) = (self.heap_buffer(id)?, &self.heap(id).writes);
            let (now, width) = (buffer.address() + writes.baselines[at].0.start, writes.element_bytes);
            // SAFETY: the job's ticket retains the buffer, in which the baseline's range lies.
            unsafe { self.compare(now, &contents, &mask, width, caller)? };
            self.heap(id).writes.baselines[at].1 = Baseline::OnDevice { contents: None, mask };
        }
        Ok(())
    }

    /// Sets a bit in `mask` for each element of a baseline that differs from the one at `now`.
    ///
    /// # Safety
    /// The job's ticket retains as many bytes from `now` on as the baseline has.
    pub(super) unsafe fn compare(
        &mut self,
        now: Address,
        baseline: &Arc<Buffer>,
        mask: &Arc<Buffer>,
        width: usize,
        caller: &Caller,
    ) -> Step {
        let ((plan, kernel), count) = (changes::kernel(width), baseline.bytes() / width as u64);
        self.retained.extend([baseline.clone() as _, mask.clone() as _]);
        for first in (0..count).step_by(changes::MAX_ELEMENTS as usize) {
            let (skipped, count) = (first * width as u64, (count - first).min(changes::MAX_ELEMENTS));
            let (before, bits, bytes) = (baseline.address() + skipped, mask.address() + first / 8, count.div_ceil(8));
            let args = Words::from_slice(&[now + skipped, count, before, count, bits, bytes]);
            // SAFETY: these are the kernel's arguments, and the job's ticket retains the three buffers.
            unsafe { self.launch_ungated(plan, kernel, bytes, args, caller)? };
        }
        Ok(())
    }

    /// A baseline whose contents are on the device: its array, its position there, the contents and the mask.
    fn next_uncompared(&self) -> Option<(ArrayId, usize, Arc<Buffer>, Arc<Buffer>)> {
        self.arrays.on_heap().find_map(|(id, heap)| {
            heap.writes.baselines.iter().enumerate().find_map(|(at, (_, baseline))| match baseline {
                Baseline::OnDevice { contents, mask } => Some((id, at, contents.clone()?, mask.clone())),
                Baseline::OnHost(_) => None,
            })
        })
    }

    /// For a job that has found its changes.
    pub(super) fn take_write_backs(&mut self) -> Vec<Arc<WriteBack>> {
        let mut write_backs = Vec::new();
        for array in &mut self.arrays.all {
            if let (Origin::Heap(heap), Some(buffer)) = (&mut array.origin, &array.buffer)
                && heap.is_written()
            {
                let (writes, mut newer) = (std::mem::take(&mut heap.writes), std::mem::take(&mut heap.inherited));
                writes.overwritten.iter().for_each(|range| newer.add(range));
                let copy = Arc::new(DeviceCopy { buffer: buffer.clone(), newer });
                write_backs.push(Arc::new(WriteBack { index: heap.index, copy, writes }));
            }
        }
        write_backs
    }
}

/// A failed allocation must not end the process.
fn zeros(bytes: u64) -> Result<Vec<u8>> {
    let (mut zeros, requested) = (Vec::new(), bytes as usize);
    zeros.try_reserve_exact(requested).map_err(|_| Error::OutOfHostMemory { requested })?;
    zeros.resize(requested, 0);
    Ok(zeros)
}
