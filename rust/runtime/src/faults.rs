//! Where kernels report faults: a record on the device, and a flag in host memory that says whether to look at it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cortado_ir::gate::GATES;
use cortado_plan::{FAULT_RECORD_WORDS, Fault};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::job::Step;
use crate::memory::Memory;
use crate::pool::{Lease, Pool};
use crate::staging::Pinned;
use crate::timeline::Timeline;
use crate::{Address, Buffer, Context, Error, Halt, Operation, Result};

const RECORD_BYTES: usize = FAULT_RECORD_WORDS * size_of::<u64>();
const RECORDS_PER_SLAB: usize = 256;

pub(crate) struct FaultRecord {
    slab: Arc<Buffer>,
    offset: u64,
    flag: Pinned,
}

impl FaultRecord {
    /// With a pool, work that does not fault costs no allocation and no clearing.
    pub fn pool() -> Arc<Pool<FaultRecord>> {
        Pool::new(usize::MAX, FaultRecord::slab)
    }

    /// A slab does not count towards the executor's limit.
    fn slab(context: &Context) -> Result<Vec<FaultRecord>> {
        let flags = Pinned::slab(context, RECORDS_PER_SLAB, size_of::<u32>())?;
        let (service, limit) = (&context.memory.service, context.device.info().memory_bytes);
        let slab = Memory::new(service.clone(), limit).allocate(service, (RECORDS_PER_SLAB * RECORD_BYTES) as u64);
        let slab = slab.map_err(|error| match error {
            Error::OutOfMemory { requested, .. } => {
                Error::OutOfMemory { requested, in_use: context.bytes_in_use(), limit }
            }
            other => other,
        })?;
        service.zero(&slab).and(service.drain())?;
        let record = |(offset, flag)| FaultRecord { slab: slab.clone(), offset, flag };
        let records = (0..).step_by(RECORD_BYTES).zip(flags).map(record);
        Ok(records.inspect(|record| record.flag().store(0, Ordering::SeqCst)).collect())
    }

    /// Makes the record clear for `timeline`'s later operations.
    ///
    /// # Safety
    /// The caller retains the record until those have run.
    pub unsafe fn clear(&self, timeline: &Timeline) -> Result<()> {
        if self.is_set() {
            // SAFETY: the caller's promise.
            unsafe { timeline.queue.issue(Operation::Zero { address: self.address(), bytes: RECORD_BYTES as u64 })? };
            self.flag().store(0, Ordering::SeqCst);
        }
        Ok(())
    }

    pub fn address(&self) -> Address {
        self.slab.address() + self.offset
    }

    pub fn flag_address(&self) -> Address {
        self.flag.address
    }

    /// Halts with the fault, if there is one. The kernels that were given this record have run.
    pub fn check(&self, context: &Context) -> Step {
        if !self.is_set() {
            return Ok(());
        }
        let mut words = [[0; size_of::<u64>()]; FAULT_RECORD_WORDS];
        context.read_into(None, &self.slab, self.offset, words.as_flattened_mut())?;
        let fault = Fault::decode(&words.map(u64::from_ne_bytes));
        let unrecorded = || Error::Internal("a kernel flagged a fault without recording one".into());
        Err(Halt::Threw(fault.ok_or_else(unrecorded)?))
    }

    pub fn is_set(&self) -> bool {
        self.flag().load(Ordering::SeqCst) != 0
    }

    fn flag(&self) -> &AtomicU32 {
        // SAFETY: the flag is aligned, and lives as long as the record.
        unsafe { AtomicU32::from_ptr(self.flag.address as *mut u32) }
    }
}

pub(crate) type SharedRecord = Arc<Lease<FaultRecord>>;
pub(crate) type Records = SmallVec<[SharedRecord; GATES]>;

/// How a job that is in flight may yet fail: it has if any of these records is set.
pub(crate) struct PendingFault {
    records: Mutex<Records>,
    /// The job's new arrays, which hold nothing of worth if it fails, until something else writes them.
    pub new_arrays: SmallVec<[Address; 2]>,
}

impl PendingFault {
    pub fn new(records: Records, new_arrays: SmallVec<[Address; 2]>) -> Arc<PendingFault> {
        Arc::new(PendingFault { records: records.into(), new_arrays })
    }

    /// Adds the records that are not there yet, and says whether the job has any.
    pub fn add_records_to(&self, all: &mut Records) -> bool {
        let records = self.records.lock();
        for record in records.iter() {
            if !all.iter().any(|known| Arc::ptr_eq(known, record)) {
                all.push(record.clone());
            }
        }
        !records.is_empty()
    }

    pub fn has_happened(&self) -> bool {
        self.records.lock().iter().any(|record| record.is_set())
    }

    /// The job has succeeded. Its buffers may name it for a long time yet, and should not keep its records.
    pub fn rule_out(&self) {
        self.records.lock().clear();
    }
}
