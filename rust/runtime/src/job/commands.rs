//! Issues a plan's commands. A command that halts has queued nothing that trying it again would repeat.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_ir::Elem;
use cortado_plan::{ArrayId, Command, Execution, Launch, LaunchArg};
use smallvec::SmallVec;

use super::{Argument, Halt, Issuer, Outcome, ResultArray, Step, Turn};
use crate::faults::FaultRecord;
use crate::host::check_range;
use crate::memory::Access;
use crate::profile::Profile;
use crate::staging::{SLOT_BYTES, Slot};
use crate::transfer::pinned_bytes;
use crate::{Activity, Address, Buffer, Direction, Error, HostArray, LoadedKernel, Result, Wait, kernels};

impl Issuer {
    pub(super) fn issue(&mut self, command: &Command, execution: &Execution, turn: &Turn) -> Step {
        match command {
            Command::Allocate { array, .. } if self.mailbox_address(*array).is_some() => {}
            Command::Allocate { array, bytes } => self.arrays.get(*array).buffer = Some(self.allocate(*bytes)?),
            Command::Zero { array } => {
                let buffer = self.buffer(*array, execution, turn)?.clone();
                self.unsealed += 1;
                // SAFETY: the job's ticket retains the buffer.
                unsafe { self.stream.timeline.queue.zero(buffer.address(), buffer.bytes())? };
            }
            Command::Write { array, offset, bytes } => {
                self.before_ungated_write(*array, turn)?;
                let buffer = self.buffer(*array, execution, turn)?.clone();
                self.write(&buffer, *offset, &bytes.to_vec(), turn)?;
                self.arrays.get(*array).used = true;
            }
            Command::Launch(launch) => self.launch(launch, execution, turn)?,
            Command::Call(call) => self.call(call, execution, turn)?,
            Command::Free { array } => self.free(*array),
            Command::Confirm => self.confirm_own(turn)?,
        }
        Ok(())
    }

    fn mailbox_address(&self, id: ArrayId) -> Option<Address> {
        self.mailbox.as_ref()?.address_of(id)
    }

    /// The array on the device. A heap array gets there at its first mention.
    pub(super) fn buffer(&mut self, id: ArrayId, execution: &Execution, turn: &Turn) -> Step<&Arc<Buffer>> {
        let needs_contents = execution.usage(id).needs_contents;
        if needs_contents {
            self.rely_on(id)?;
        }
        let array = self.arrays.get(id);
        if array.buffer.is_none() {
            let buffer = match (array.origin.clone(), array.access) {
                (Argument::Heap { bytes, .. }, _) if !needs_contents => self.allocate(bytes)?,
                (Argument::Heap { index, newer, .. }, access) => match (newer.upgrade(), access) {
                    (Some(newer), Access::Read) => newer,
                    // That one is still to be written back, whatever becomes of this job.
                    (Some(newer), Access::Write) => self.copy_of(&newer)?,
                    (None, _) => self.upload(turn.heap[index], turn)?,
                },
                (Argument::Scalars(scalars), _) => self.fetch_scalars(&scalars, turn)?,
                _ => return Err(Halt::unallocated()),
            };
            self.arrays.get(id).buffer = Some(buffer);
        }
        self.arrays.get(id).buffer.as_ref().ok_or_else(Halt::unallocated)
    }

    pub(super) fn result(&mut self, id: ArrayId, elem: Elem) -> Step<ResultArray> {
        if !self.arrays.get(id).used {
            self.rely_on(id)?;
        }
        let array = self.arrays.get(id);
        match (array.origin.clone(), array.buffer.clone()) {
            (Argument::Heap { index, .. }, _) => Ok(ResultArray::Heap(index)),
            (Argument::Resident { buffer, copy_if_returned: true, .. }, _) => {
                let copy = self.copy_of(&buffer)?;
                self.arrays.add_copy(copy.clone());
                Ok(ResultArray::Device(copy, elem))
            }
            (_, Some(buffer)) => Ok(ResultArray::Device(buffer, elem)),
            (_, None) => Err(Halt::unallocated()),
        }
    }

    fn copy_of(&mut self, buffer: &Arc<Buffer>) -> Result<Arc<Buffer>> {
        let copy = self.allocate(buffer.bytes())?;
        self.retained.extend([buffer.clone() as _, copy.clone() as _]);
        let queue = &self.stream.timeline.queue;
        // SAFETY: the two are of one size, and the job's ticket retains both.
        unsafe { queue.copy(Direction::WithinDevice, copy.address(), buffer.address(), buffer.bytes())? };
        Ok(copy)
    }

    pub(super) fn allocate(&mut self, bytes: u64) -> Result<Arc<Buffer>> {
        let buffer = self.stream.context.memory.allocate(&self.stream.timeline, bytes)?;
        self.unsealed += 1;
        Ok(buffer)
    }

    pub(super) fn free(&mut self, id: ArrayId) {
        match self.arrays.get(id).buffer.take().map(Arc::try_unwrap) {
            // SAFETY: the plan allocated it, so only this job's operations use it.
            Some(Ok(buffer)) => unsafe { buffer.free_on(&self.stream.timeline) },
            Some(Err(shared)) => self.retained.push(shared),
            None => {}
        }
    }

    /// A small array is copied in stream order. A large one goes through a lane, and overlaps the stream's kernels.
    fn upload(&mut self, host: &dyn HostArray, turn: &Turn) -> Step<Arc<Buffer>> {
        let (context, bytes) = (self.stream.context.clone(), host.byte_len() as u64);
        if let Some(slot) = self.slot(host.byte_len(), turn)? {
            let buffer = self.allocate(bytes)?;
            let staged = self.stage(slot, &buffer, 0, host);
            staged.inspect_err(|_| self.retained.push(buffer.clone()))?;
            context.stats.bytes_to_device.fetch_add(bytes, Ordering::Relaxed);
            return Ok(buffer);
        }
        let buffer = context.allocate(bytes)?;
        self.transfer(Direction::ToDevice, bytes, |context| context.upload(&buffer, 0, host))?;
        Ok(buffer)
    }

    pub(super) fn write(&mut self, buffer: &Arc<Buffer>, offset: u64, bytes: &Vec<u8>, turn: &Turn) -> Step {
        if let Some(slot) = self.slot(bytes.len(), turn)? {
            return Ok(self.stage(slot, buffer, offset, bytes)?);
        }
        self.drain()?;
        Ok(self.stream.context.copy_to_device(buffer, offset, bytes)?)
    }

    /// `None` only on a turn that may wait.
    fn slot(&self, bytes: usize, turn: &Turn) -> Step<Option<Arc<Slot>>> {
        let context = &self.stream.context;
        match turn.wait {
            Wait::AsNeeded => Ok(context.slot_for(bytes)?),
            Wait::Never => {
                let slot = (bytes <= SLOT_BYTES).then(|| context.slots.take()).flatten();
                slot.map(Some).ok_or(Halt::With(Outcome::WouldWait))
            }
        }
    }

    fn stage(&mut self, slot: Arc<Slot>, buffer: &Buffer, offset: u64, host: &dyn HostArray) -> Result<()> {
        let bytes = host.byte_len();
        check_range(offset, bytes as u64, buffer.bytes())?;
        // SAFETY: the slot is this job's alone, and was chosen to fit.
        let staged = unsafe { pinned_bytes(slot.address, bytes) };
        host.read(&mut |contents| staged.copy_from_slice(contents))?;
        let (to, from) = (buffer.address() + offset, slot.address);
        self.retained.push(slot);
        self.unsealed += 1;
        let queue = &self.stream.timeline.queue;
        // SAFETY: the range was checked, and the job's ticket retains both ends.
        let copy = || unsafe { queue.copy(Direction::ToDevice, to, from, bytes as u64) };
        Profile::time(&mut self.profile, queue, || Activity::copy(Direction::ToDevice, bytes as u64), copy)
    }

    pub(super) fn kernel(&self, launch: &Launch, turn: &Turn) -> Step<Arc<dyn LoadedKernel>> {
        let context = &self.stream.context;
        let loaded = match kernels::get(&*context.device, &self.plan, launch.kernel) {
            Some(loaded) => loaded,
            None => {
                turn.may_wait()?;
                kernels::load(&*context.device, &self.plan, launch.kernel)?
            }
        };
        if launch.shared_bytes > loaded.max_shared_bytes() {
            let (limit, device) = (loaded.max_shared_bytes(), context.device.info().name.clone());
            return Err(Error::TooMuchSharedMemory { needed: launch.shared_bytes, limit, device }.into());
        }
        Ok(loaded)
    }

    fn launch(&mut self, launch: &Launch, execution: &Execution, turn: &Turn) -> Step {
        let loaded = self.kernel(launch, turn)?;
        let mut words = SmallVec::<[u64; 24]>::new();
        for &arg in &launch.args {
            words.push(match arg {
                LaunchArg::Word(word) => word,
                LaunchArg::Address(id) => match self.mailbox_address(id) {
                    Some(pinned) => pinned,
                    None => self.buffer(id, execution, turn)?.address(),
                },
                LaunchArg::FaultRecord | LaunchArg::FaultFlag if loaded.never_faults() => 0,
                LaunchArg::FaultRecord => self.fault_record(turn)?.address(),
                LaunchArg::FaultFlag => self.fault_record(turn)?.flag_address(),
            });
        }
        self.append_gates(&mut words, turn)?;
        for &arg in &launch.args {
            match arg {
                LaunchArg::Address(id) => self.arrays.get(id).used = true,
                LaunchArg::FaultFlag => self.unconfirmed |= !loaded.never_faults(),
                _ => {}
            }
        }
        let (kernel, queue) = (&self.plan.kernels[launch.kernel.as_u32() as usize], &self.stream.timeline.queue);
        let shape = kernel.shape(launch.extent, loaded.occupancy());
        self.unsealed += 1;
        // SAFETY: these are the plan's own arguments, and the job's ticket retains what they name.
        let run = || unsafe { queue.launch_soon(loaded, shape, launch.shared_bytes, &words) };
        Profile::time(&mut self.profile, queue, || Activity::kernel(&kernel.name), run)?;
        self.stream.context.stats.kernel_launches.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    pub(super) fn fault_record(&mut self, turn: &Turn) -> Step<&FaultRecord> {
        let context = &self.stream.context;
        while self.fault_record.is_none() {
            self.fault_record = context.fault_records.take(&self.stream.timeline)?;
            if self.fault_record.is_none() {
                turn.may_wait()?;
                context.fault_records.grow(context)?;
            } else {
                self.unsealed += 1;
            }
        }
        Ok(self.fault_record.as_deref().expect("the loop found one"))
    }
}
