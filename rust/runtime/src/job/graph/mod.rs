//! A job that runs as one graph.
//!
//! A replay with the arguments of the one before is a single launch. Any other first runs the plan's host code to the
//! end, with no device, and the operations that come of it update the graph. That attempt starts afresh whenever the
//! job stops short, and keeps what it has allocated so far.

mod record;
mod store;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_plan::{ArrayId, Execution, Plan};
use parking_lot::Mutex;
use smallvec::SmallVec;

use self::store::Store;
use super::{Argument, Job, Outcome, Returned, Step, Turn};
use crate::parallel_copy::Stores;
use crate::profile::Span;
use crate::staging::SLOT_BYTES;
use crate::transfer::pinned_bytes;
use crate::verdict::Verdict;
use crate::{Address, Executable, Result, Stream, parallel_copy};

/// A visit to a heap array holds up the garbage collector.
const PIECE_BYTES: usize = 16 << 20;

/// Its replays are issued one at a time, to its own stream. Dropping it waits for the last.
pub struct Graph {
    stream: Arc<Stream>,
    state: Mutex<State>,
}

struct State {
    /// `None` unless it describes the executable.
    recording: Option<Recording>,
    executable: Option<Box<dyn Executable>>,
    store: Store,
}

/// What a recording depends on, but for the contents of arrays.
#[derive(Clone, PartialEq, Eq)]
struct Inputs {
    scalars: SmallVec<[u64; 8]>,
    lengths: SmallVec<[i32; 8]>,
    places: SmallVec<[Place; 8]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Null,
    Heap(usize),
    Device(Address),
}

/// A heap array's page-locked twin.
struct Staged {
    index: usize,
    address: Address,
    bytes: usize,
}

struct Recording {
    plan: Arc<Plan>,
    inputs: Inputs,
    /// Host code has looked into an array, so it must run at every replay.
    depends_on_contents: bool,
    /// The address of the record that the kernels were given, if any can fault.
    fault_record: Option<Address>,
    uploads: Vec<Staged>,
    downloads: Vec<Staged>,
    /// The resident arrays whose contents are needed.
    read: Vec<ArrayId>,
    /// For each array parameter.
    written: Arc<[bool]>,
    launches: u64,
    library_calls: u64,
    spans: Vec<Span>,
}

/// A job's part in a graph.
pub(super) struct Replay {
    graph: Arc<Graph>,
    inputs: Inputs,
    launches: bool,
    /// Set once the graph has been launched.
    written: Option<Arc<[bool]>>,
}

impl Replay {
    pub fn wrote(&self, parameter: usize) -> bool {
        self.written.as_ref().is_some_and(|written| written[parameter])
    }
}

impl Graph {
    pub fn new(stream: Arc<Stream>) -> Arc<Graph> {
        let state = State { recording: None, executable: None, store: Store::new(stream.clone()) };
        Arc::new(Graph { stream, state: Mutex::new(state) })
    }

    pub fn stream(&self) -> &Arc<Stream> {
        &self.stream
    }

    /// A job that brings the graph up to date with these arguments, and then launches it if asked to. Its result is
    /// dropped. A graph has no gates, so the arguments must not depend on how work in flight turns out.
    pub fn job(
        self: Arc<Self>,
        plan: Arc<Plan>,
        scalars: &[u64],
        arguments: &[Argument],
        launches: bool,
    ) -> Result<Job> {
        let mut job = Job::new(self.stream.clone(), plan, scalars, arguments)?;
        let place = |argument: &Argument| match argument {
            Argument::Null | Argument::Scalars(_) => Place::Null,
            Argument::Heap { index, .. } => Place::Heap(*index),
            Argument::Resident { buffer, .. } => Place::Device(buffer.address()),
        };
        let distinct = job.issuer.arrays.parameters().iter().flatten().map(|id| id.0 + 1).max().unwrap_or(0);
        let lengths = (0..distinct).map(|id| job.execution.usage(ArrayId(id)).length).collect();
        let inputs = Inputs { scalars: scalars.into(), lengths, places: arguments.iter().map(place).collect() };
        job.replay = Some(Box::new(Replay { graph: self, inputs, launches, written: None }));
        Ok(job)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.store.finish();
    }
}

impl Job {
    /// `None` if host code throws. The job then runs command by command, so that an earlier fault still comes first.
    pub(super) fn replay(&mut self, replay: &mut Replay, turn: &mut Turn) -> Step<Option<Outcome>> {
        let mut state = replay.graph.state.lock();
        if !self.is_recorded(&state, &replay.inputs, turn)? {
            state.recording = None;
            let recorded = self.record(&mut state, &replay.inputs, turn);
            self.restart(&replay.inputs);
            if !recorded? && replay.launches {
                return Ok(None);
            }
        }
        let returned = match &mut *state {
            State { recording: Some(recording), executable: Some(executable), store } if replay.launches => {
                self.stage(recording, store, turn)?;
                replay.written = Some(recording.written.clone());
                self.launch(recording, &**executable, store, turn)?
            }
            _ => self.issuer.conclude(Vec::new(), Vec::new(), Verdict::default())?,
        };
        Ok(Some(Outcome::Returned(returned)))
    }

    fn restart(&mut self, inputs: &Inputs) {
        let parameters = self.issuer.arrays.parameters();
        self.execution = Execution::new(self.issuer.plan.clone(), &inputs.scalars, parameters, &inputs.lengths);
    }

    fn is_recorded(&mut self, state: &State, inputs: &Inputs, turn: &Turn) -> Step<bool> {
        let Some(recording) = &state.recording else { return Ok(false) };
        if !Arc::ptr_eq(&recording.plan, &self.issuer.plan) || recording.inputs != *inputs {
            return Ok(false);
        }
        // Each replay has a fault record of its own, which is most often the one before's.
        let same_record = match recording.fault_record {
            Some(address) => self.issuer.fault_record(turn)?.address() == address,
            None => true,
        };
        Ok(same_record && !recording.depends_on_contents)
    }

    /// Everything that can stop a replay short comes here, before the launch.
    fn stage(&mut self, recording: &Recording, store: &Store, turn: &Turn) -> Step {
        for &id in &recording.read {
            self.issuer.rely_on(id)?;
        }
        if recording.is_awaited() || recording.uploads.iter().any(|upload| upload.bytes > SLOT_BYTES) {
            turn.may_wait()?;
        }
        for upload in &recording.uploads {
            store.wait_until_idle(turn)?;
            for (offset, staged) in upload.pieces() {
                turn.heap[upload.index]
                    .read(&mut |all| parallel_copy::copy(staged, &all[offset..][..staged.len()], Stores::Streaming))?;
            }
        }
        Ok(())
    }

    fn launch(
        &mut self,
        recording: &Recording,
        graph: &dyn Executable,
        store: &mut Store,
        turn: &mut Turn,
    ) -> Step<Returned> {
        let issuer = &mut self.issuer;
        issuer.unsealed += 1;
        issuer.unconfirmed = recording.fault_record.is_some();
        store.note_launch(None);
        // SAFETY: the job's ticket retains the resident arrays, and the store keeps the rest until that is complete.
        unsafe { graph.launch(&*issuer.stream.timeline.queue)? };
        recording.count(&issuer.stream);
        if recording.is_awaited() {
            issuer.drain()?;
            issuer.confirm(turn)?;
            issuer.stream.context.check_wanted()?;
            for download in &recording.downloads {
                for (offset, staged) in download.pieces() {
                    let heap = &mut turn.heap[download.index];
                    let stores = Stores::to_fill(heap.byte_len());
                    heap.write(&mut |all| parallel_copy::copy(&mut all[offset..][..staged.len()], staged, stores))?;
                }
            }
            if let Some(profile) = &mut issuer.profile {
                recording.spans.iter().try_for_each(|span| profile.read(span))?;
            }
        }
        let returned = issuer.conclude(Vec::new(), Vec::new(), Verdict::default())?;
        store.note_launch(Some(returned.ticket));
        Ok(returned)
    }
}

impl Recording {
    /// Whether a replay leaves something that the next would overwrite.
    fn is_awaited(&self) -> bool {
        !self.downloads.is_empty() || !self.spans.is_empty()
    }

    fn count(&self, stream: &Stream) {
        let stats = &stream.context.stats;
        let bytes = |copies: &[Staged]| copies.iter().map(|copy| copy.bytes as u64).sum();
        let amounts = [
            (&stats.graph_launches, 1),
            (&stats.kernel_launches, self.launches),
            (&stats.library_calls, self.library_calls),
            (&stats.bytes_to_device, bytes(&self.uploads)),
            (&stats.bytes_to_host, bytes(&self.downloads)),
        ];
        for (counter, amount) in amounts.into_iter().filter(|&(_, amount)| amount > 0) {
            counter.fetch_add(amount, Ordering::Relaxed);
        }
    }
}

impl Staged {
    /// For use while no replay is in flight.
    fn pieces(&self) -> impl Iterator<Item = (usize, &mut [u8])> {
        // SAFETY: the store owns the memory, and its lock is held.
        let staged = unsafe { pinned_bytes(self.address, self.bytes) };
        (0..).step_by(PIECE_BYTES).zip(staged.chunks_mut(PIECE_BYTES))
    }
}
