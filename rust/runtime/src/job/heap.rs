//! A job's copy of a heap array. The buffer is as long as the array, but only the ranges that the job uses are filled,
//! each just before its first use. [`crate::write_back`] says how the writes get back.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use cortado_ir::Elem;
use cortado_plan::heap_limits::{MAX_OVERWRITTEN_RANGES, MAX_PIECES, SMALL_BASELINE_BYTES};
use cortado_plan::{ArrayId, Part, Touch};

use super::arrays::Origin;
use super::gates::no_gates;
use super::{Caller, Issuer, Step};
use crate::operation::Words;
use crate::parallel_copy::Stores;
use crate::profile::Profile;
use crate::ranges::Ranges;
use crate::staging::SLOT_BYTES;
use crate::write_back::{Changes, WriteBack};
use crate::{Activity, Buffer, DeviceCopy, Direction, Error, HostArray, Operation, Result, Shared, changes};

pub(super) struct HeapArray {
    pub index: usize,
    pub bytes: u64,
    element_bytes: usize,
    newer: Weak<DeviceCopy>,
    /// Whether the buffer may differ from the heap.
    has_diverged: bool,
    /// Whether a lane may fill the buffer without waiting for the stream, as long as no operation has used it.
    is_open_to_lanes: bool,
    uploads: usize,
    present: Ranges,
    /// What was taken from an earlier stage's copy.
    inherited: Ranges,
    overwritten: Ranges,
    baselines: Vec<(Range<u64>, Baseline)>,
    /// The union of the two before.
    written: Ranges,
}

enum Baseline {
    OnHost(Vec<u8>),
    OnDevice {
        contents: Arc<Buffer>,
        mask: Arc<Buffer>,
    },
    /// The kernel that compares has been queued.
    Compared(Arc<Buffer>),
}

impl HeapArray {
    pub fn new(index: usize, bytes: u64, elem: Elem, newer: Weak<DeviceCopy>) -> Result<Box<HeapArray>> {
        if newer.upgrade().is_some_and(|copy| copy.buffer.bytes() != bytes) {
            return Err(Error::Misuse("a heap array and its copy differ in size".into()));
        }
        let (present, inherited, overwritten, baselines, written) = Default::default();
        Ok(Box::new(HeapArray {
            index,
            bytes,
            element_bytes: elem.bytes() as usize,
            newer,
            has_diverged: false,
            is_open_to_lanes: true,
            uploads: 0,
            present,
            inherited,
            overwritten,
            baselines,
            written,
        }))
    }

    pub fn is_written(&self) -> bool {
        self.written.count() > 0
    }

    /// Whether the heap has the contents that the job should see.
    pub fn is_current(&self) -> bool {
        !self.has_diverged && self.newer.strong_count() == 0
    }
}

impl Issuer {
    /// Does nothing unless the array is on the heap.
    pub(super) fn touch_heap(&mut self, id: ArrayId, part: Part, kind: Touch, caller: &Caller) -> Step {
        let Origin::Heap(heap) = &self.arrays.get(id).origin else { return Ok(()) };
        let range = match part {
            Part::Bytes(range) => range,
            Part::Rows(rows) => {
                let range = caller.heap[heap.index].bytes_of_rows(rows.start as usize..rows.end as usize);
                range.start as u64..range.end as u64
            }
        };
        self.take_newer_contents(id)?;
        if kind == Touch::Read {
            return self.fill(id, range, caller);
        }
        let heap = self.heap(id);
        let Some(mut fresh) = heap.written.gaps(range.clone()).hull() else { return Ok(()) };
        if kind == Touch::Overwrite && heap.overwritten.count() < MAX_OVERWRITTEN_RANGES {
            heap.overwritten.add(range.clone());
            heap.present.add(range);
        } else {
            fresh = if heap.baselines.len() < MAX_PIECES { fresh } else { 0..heap.bytes };
            let baseline = self.baseline(id, fresh.clone(), caller)?;
            self.heap(id).baselines.push((fresh.clone(), baseline));
        }
        let heap = self.heap(id);
        heap.written.add(fresh);
        heap.has_diverged = true;
        Ok(())
    }

    fn heap(&mut self, id: ArrayId) -> &mut HeapArray {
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
        self.heap(id).is_open_to_lanes = false;
        Ok(self.arrays.get(id).buffer.insert(buffer).clone())
    }

    /// Starts from the copy of an earlier stage, which must itself stay as it is until it has been written back.
    pub(super) fn take_newer_contents(&mut self, id: ArrayId) -> Result<()> {
        let Some(newer) = self.heap(id).newer.upgrade() else { return Ok(()) };
        let buffer = self.heap_buffer(id)?;
        newer.newer.iter().try_for_each(|range| self.copy_within_device(&buffer, range.start, &newer.buffer, range))?;
        let heap = self.heap(id);
        (heap.present, heap.inherited) = (newer.newer.clone(), newer.newer.clone());
        (heap.newer, heap.has_diverged) = (Weak::new(), true);
        Ok(())
    }

    /// Uploads what is missing of a range.
    fn fill(&mut self, id: ArrayId, range: Range<u64>, caller: &Caller) -> Step {
        let heap = self.heap(id);
        let (host, mut gaps) = (caller.heap[heap.index], heap.present.gaps(range));
        if gaps.count() > 0 && heap.uploads >= MAX_PIECES {
            gaps = heap.present.gaps(0..heap.bytes);
        }
        gaps.iter().try_for_each(|gap| self.upload(id, gap.clone(), host, gap.start as usize, caller))
    }

    /// A small range is copied in stream order. A large one goes through a lane, and overlaps the stream's kernels.
    fn upload(&mut self, id: ArrayId, range: Range<u64>, host: &dyn HostArray, start: usize, caller: &Caller) -> Step {
        let (context, bytes) = (self.stream.context.clone(), range.end - range.start);
        let (slot, array_bytes) = (self.slot(bytes as usize, caller)?, self.heap(id).bytes);
        if self.arrays.get(id).buffer.is_none() && (slot.is_none() || array_bytes > SLOT_BYTES as u64) {
            caller.may_wait()?;
            self.arrays.get(id).buffer = Some(context.allocate(array_bytes)?);
        }
        let buffer = self.heap_buffer(id)?;
        if let Some(slot) = slot {
            self.stage(slot, &buffer, range.clone(), host, start)?;
        } else {
            if self.arrays.get(id).is_used || !self.heap(id).is_open_to_lanes {
                self.drain()?;
            }
            let copy = || context.copy_to_device(&buffer, range.clone(), host, start);
            let activity = || Activity::copy(Direction::ToDevice, bytes);
            Profile::time(&mut self.profile, &context.memory.service.queue, activity, copy)?;
        }
        context.stats.bytes_to_device.fetch_add(bytes, Ordering::Relaxed);
        let heap = self.heap(id);
        heap.present.add(range);
        heap.uploads += 1;
        Ok(())
    }

    /// Fills a range, and keeps what it holds now. That is kept on the device only if the device has room to spare.
    fn baseline(&mut self, id: ArrayId, range: Range<u64>, caller: &Caller) -> Step<Baseline> {
        let (heap, bytes) = (self.heap(id), range.end - range.start);
        let (host, array_bytes, element_bytes) = (caller.heap[heap.index], heap.bytes, heap.element_bytes);
        let is_absent = heap.present.gaps(range.clone()).iter().eq([range.clone()]);
        let unallocated = if self.arrays.get(id).buffer.is_none() { array_bytes } else { 0 };
        let has_room = self.stream.context.memory.has_room_to_spare(bytes + unallocated);
        if bytes > SMALL_BASELINE_BYTES || !(is_absent || has_room) {
            caller.may_wait()?;
        }
        if is_absent && (bytes <= SMALL_BASELINE_BYTES || !has_room) {
            // Uploading from the baseline keeps the two equal, whatever other threads write meanwhile.
            let mut contents = zeros(bytes)?;
            host.copy_out(range.start as usize, &mut contents, Stores::Cached)?;
            self.upload(id, range, &contents, 0, caller)?;
            return Ok(Baseline::OnHost(contents));
        }
        self.fill(id, range.clone(), caller)?;
        let buffer = self.heap_buffer(id)?;
        if has_room && let Ok(baseline) = self.baseline_on_device(&buffer, range.clone(), element_bytes) {
            return Ok(baseline);
        }
        self.baseline_on_host(&buffer, range, caller)
    }

    fn baseline_on_host(&mut self, buffer: &Arc<Buffer>, range: Range<u64>, caller: &Caller) -> Step<Baseline> {
        caller.may_wait()?;
        let mut contents = zeros(range.end - range.start)?;
        self.read_back(buffer, range.start, &mut contents)?;
        Ok(Baseline::OnHost(contents))
    }

    fn baseline_on_device(
        &mut self,
        buffer: &Arc<Buffer>,
        range: Range<u64>,
        element_bytes: usize,
    ) -> Result<Baseline> {
        let bytes = range.end - range.start;
        let mask = self.new_buffer((bytes / element_bytes as u64).div_ceil(8))?;
        self.retained.push(mask.clone());
        let contents = self.new_buffer(bytes)?;
        self.copy_within_device(&contents, 0, buffer, range)?;
        Ok(Baseline::OnDevice { contents, mask })
    }

    /// Makes room on the device, for a job that has run out.
    pub(super) fn move_baselines_to_host(&mut self, caller: &Caller) -> Step {
        for (id, at) in self.baselines() {
            let Baseline::OnDevice { contents, .. } = &self.heap(id).baselines[at].1 else { continue };
            let contents = contents.clone();
            let baseline = self.baseline_on_host(&contents, 0..contents.bytes(), caller)?;
            self.heap(id).baselines[at].1 = baseline;
        }
        Ok(())
    }

    fn baselines(&self) -> Vec<(ArrayId, usize)> {
        self.arrays.on_heap().flat_map(|(id, heap)| (0..heap.baselines.len()).map(move |at| (id, at))).collect()
    }

    /// Queues the kernels that compare each baseline on the device with what the job has left there.
    pub(super) fn find_changes(&mut self, caller: &Caller) -> Step {
        for (id, at) in self.baselines() {
            let heap = self.heap(id);
            let (range, Baseline::OnDevice { contents, mask }) = &heap.baselines[at] else { continue };
            let (start, contents, mask) = (range.start, contents.clone(), mask.clone());
            let (count, (plan, kernel)) =
                (contents.bytes() / heap.element_bytes as u64, changes::kernel(heap.element_bytes));
            let loaded = self.kernel(plan, kernel, caller)?;
            let shape = plan.kernels[kernel.as_u32() as usize].geometry.shape([mask.bytes(), 1, 1], loaded.occupancy());
            let now = self.heap_buffer(id)?.address() + start;
            let mut args = Words::from_slice(&[now, count, contents.address(), count, mask.address(), mask.bytes()]);
            args.extend(no_gates(args.len()));
            self.retained.extend([contents as _, mask.clone() as _]);
            // SAFETY: these are the kernel's arguments, and the job's ticket retains the three buffers.
            unsafe { self.queue(Operation::Launch { kernel: Shared(loaded), shape, shared_bytes: 0, args }, None)? };
            self.heap(id).baselines[at].1 = Baseline::Compared(mask);
        }
        Ok(())
    }

    /// For a job that has found its changes.
    pub(super) fn take_write_backs(&mut self) -> Vec<Arc<WriteBack>> {
        let mut write_backs = Vec::new();
        for array in &mut self.arrays.all {
            let (Origin::Heap(heap), Some(buffer)) = (&mut array.origin, &array.buffer) else { continue };
            let changes = |(range, baseline)| match baseline {
                Baseline::OnHost(contents) => (range, Changes::Baseline(contents)),
                Baseline::Compared(mask) => (range, Changes::Mask(mask)),
                Baseline::OnDevice { .. } => unreachable!("the baseline has been compared"),
            };
            if heap.is_written() {
                let mut newer = heap.inherited.clone();
                heap.overwritten.iter().for_each(|range| newer.add(range));
                write_backs.push(Arc::new(WriteBack {
                    index: heap.index,
                    element_bytes: heap.element_bytes,
                    copy: Arc::new(DeviceCopy { buffer: buffer.clone(), newer }),
                    overwritten: heap.overwritten.clone(),
                    updated: heap.baselines.drain(..).map(changes).collect(),
                }));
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
