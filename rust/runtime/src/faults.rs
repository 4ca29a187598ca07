//! Where kernels report faults: a record on the device, and a flag in host memory that says whether to look at it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cortado_ir::gate::GATES;
use cortado_plan::{FAULT_RECORD_WORDS, Fault};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::timeline::Timeline;
use crate::transfer::filling;
use crate::{Address, Context, Error, PinnedMemory, Result};

const RECORD_BYTES: usize = FAULT_RECORD_WORDS * size_of::<u64>();
const RECORDS_PER_SLAB: usize = 256;

/// A pool, so that work which does not fault costs no allocation and no clearing.
pub(crate) struct FaultRecords {
    service: Arc<Timeline>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    slabs: Vec<(Address, Box<dyn PinnedMemory>)>,
    free: Vec<Location>,
}

#[derive(Clone, Copy)]
struct Location {
    record: Address,
    flag: Address,
}

impl Location {
    fn flag(&self) -> &AtomicU32 {
        // SAFETY: the flag is aligned, within a slab that lives as long as the pool.
        unsafe { AtomicU32::from_ptr(self.flag as *mut u32) }
    }
}

impl FaultRecords {
    pub fn new(service: Arc<Timeline>) -> Arc<Self> {
        Arc::new(Self { service, state: Mutex::default() })
    }

    /// A record that is clear for `timeline`'s later operations, or `None` until the pool has grown.
    pub fn take(self: &Arc<Self>, timeline: &Timeline) -> Result<Option<Arc<FaultRecord>>> {
        let Some(location) = self.state.lock().free.pop() else { return Ok(None) };
        let record = FaultRecord { pool: self.clone(), location };
        if record.is_set() {
            // SAFETY: the caller retains the record, and with it the slab, until its operations have run.
            unsafe { timeline.queue.zero(location.record, RECORD_BYTES as u64)? };
            location.flag().store(0, Ordering::SeqCst);
        }
        Ok(Some(Arc::new(record)))
    }

    pub fn grow(&self, context: &Context) -> Result<()> {
        let flags = context.device.allocate_pinned(RECORDS_PER_SLAB * size_of::<u32>())?;
        let bytes = (RECORDS_PER_SLAB * RECORD_BYTES) as u64;
        let Some(records) = self.service.queue.allocate(bytes)? else {
            let limit = context.device.info().memory_bytes;
            return Err(Error::OutOfMemory { requested: bytes, in_use: context.bytes_in_use(), limit });
        };
        let first_flag = flags.start() as Address;
        self.state.lock().slabs.push((records, flags));
        // SAFETY: the slab is freed only when the pool drops, on the same queue.
        unsafe { self.service.queue.zero(records, bytes)? };
        self.service.drain()?;
        let locations = (0..RECORDS_PER_SLAB).map(|index| Location {
            record: records + (index * RECORD_BYTES) as u64,
            flag: first_flag + (index * size_of::<u32>()) as u64,
        });
        self.state.lock().free.extend(locations.inspect(|location| location.flag().store(0, Ordering::SeqCst)));
        Ok(())
    }
}

impl Drop for FaultRecords {
    fn drop(&mut self) {
        for (records, _) in &self.state.get_mut().slabs {
            // SAFETY: each record in use holds the pool, so none is.
            unsafe { self.service.queue.free(*records) };
        }
    }
}

pub(crate) struct FaultRecord {
    pool: Arc<FaultRecords>,
    location: Location,
}

impl FaultRecord {
    pub fn address(&self) -> Address {
        self.location.record
    }

    pub fn flag_address(&self) -> Address {
        self.location.flag
    }

    /// The fault, if any, once the kernels that were given this record have run.
    pub fn read(self: &Arc<Self>, context: &Context) -> Result<Option<Fault>> {
        if !self.is_set() {
            return Ok(None);
        }
        let mut bytes = vec![0; RECORD_BYTES];
        // SAFETY: `self` keeps the record allocated.
        unsafe { context.copy_to_host(self.clone(), self.address(), RECORD_BYTES, &mut filling(&mut bytes))? };
        let (words, _) = bytes.as_chunks();
        let fault = Fault::decode(&std::array::from_fn(|index| u64::from_ne_bytes(words[index])));
        fault.map(Some).ok_or_else(|| Error::Internal("a kernel flagged a fault without recording one".into()))
    }

    pub fn is_set(&self) -> bool {
        self.location.flag().load(Ordering::SeqCst) != 0
    }
}

impl Drop for FaultRecord {
    fn drop(&mut self) {
        self.pool.state.lock().free.push(self.location);
    }
}

pub(crate) type Records = SmallVec<[Arc<FaultRecord>; GATES]>;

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
