//! A job that runs as one graph.
//!
//! A replay with the arguments of the one before is a single launch. If only scalars differ that host code just passes
//! on, the launches that take them are patched. Any other replay first runs the plan's host code to the end, with no
//! device, and the operations that come of it update the graph. That attempt starts afresh whenever the job stops
//! short, and keeps what it has allocated so far. Heap arrays move around the graph, as they do for any job.

mod record;
mod store;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_plan::{ArrayId, Part, Plan, Touch};
use parking_lot::Mutex;
use smallvec::SmallVec;

use self::store::Store;
use super::{Caller, Issuer, Job, Queued, Step};
use crate::profile::Span;
use crate::{Address, Buffer, Error, Executable, Result, Stream};

/// Its replays are issued one at a time, to its own stream, each after the last has written its heap arrays back.
/// Dropping it waits for the last.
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
#[derive(Clone)]
struct Inputs {
    scalars: SmallVec<[u64; 8]>,
    parameters: SmallVec<[Option<ArrayId>; 4]>,
    /// Of each distinct argument: its length, and its address unless it is on the heap.
    arrays: SmallVec<[(i64, Option<Address>); 4]>,
}

struct Recording {
    plan: Arc<Plan>,
    inputs: Inputs,
    /// Host code has looked into an array, so it must run at every replay.
    depends_on_contents: bool,
    effects: Effects,
}

/// What a replay must know of the recorded operations.
#[derive(Default)]
struct Effects {
    /// The address of the record that the kernels were given, if any can fault.
    fault_record: Option<Address>,
    /// The buffers that stand for heap arrays, and what the operations do to those.
    heap_buffers: Vec<(ArrayId, Arc<Buffer>)>,
    touches: Vec<(ArrayId, Part, Touch)>,
    /// The arguments whose contents are needed, and those that are written.
    read: SmallVec<[ArrayId; 4]>,
    written: SmallVec<[ArrayId; 4]>,
    launches: u64,
    library_calls: u64,
    spans: Vec<Span>,
    scalar_words: Vec<ScalarWord>,
}

/// An argument of a recorded launch that is one of the plan's scalar parameters.
struct ScalarWord {
    operation: usize,
    word: usize,
    scalar: u32,
}

/// A job's part in a graph.
pub(super) struct Replay {
    graph: Arc<Graph>,
    inputs: Inputs,
    launches: bool,
}

impl Graph {
    pub fn new(stream: Arc<Stream>) -> Arc<Graph> {
        let state = State { recording: None, executable: None, store: Store::new(stream.clone()) };
        Arc::new(Graph { stream, state: Mutex::new(state) })
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.store.finish();
    }
}

impl Job {
    /// Has a new job bring the graph up to date with its arguments, and then launch it if asked to. Its result is
    /// dropped. A graph has no gates, so the arguments must not depend on how work in flight turns out.
    pub fn run_as(&mut self, graph: Arc<Graph>, scalars: &[u64], launches: bool) -> Result<()> {
        if !Arc::ptr_eq(&graph.stream, &self.issuer.stream) {
            return Err(Error::Misuse("the graph belongs to another stream".into()));
        }
        let arrays = &self.issuer.arrays;
        let addresses = arrays.all.iter().map(|array| array.buffer.as_ref().map(|buffer| buffer.address()));
        let inputs = Inputs {
            scalars: scalars.into(),
            parameters: arrays.parameters.clone(),
            arrays: arrays.lengths.iter().copied().zip(addresses).collect(),
        };
        self.replay = Some(Replay { graph, inputs, launches });
        Ok(())
    }
}

impl Replay {
    /// `None` if host code throws. The job then runs command by command, so that an earlier fault still comes first.
    pub fn run(&self, issuer: &mut Issuer, caller: &Caller) -> Step<Option<Queued>> {
        let mut state = self.graph.state.lock();
        if !self.is_recorded(&state, issuer, caller)? {
            state.recording = None;
            let recorded = record::record(issuer, &mut state, &self.inputs, caller);
            issuer.restart(&self.inputs.scalars);
            if !recorded? && self.launches {
                return Ok(None);
            }
        } else if state.recording.as_ref().is_some_and(|recording| recording.inputs.scalars != self.inputs.scalars) {
            record::patch_scalars(issuer, &mut state, &self.inputs, caller)?;
        }
        match &mut *state {
            State { recording: Some(recording), executable: Some(executable), store } if self.launches => {
                recording.effects.prepare(issuer, caller)?;
                recording.effects.launch(issuer, &**executable, store, caller).map(Some)
            }
            _ => Ok(Some(issuer.conclude(Vec::new(), Vec::new(), None)?)),
        }
    }

    /// Whether host code would give the commands that were recorded, but for scalars that it passes on.
    fn is_recorded(&self, state: &State, issuer: &mut Issuer, caller: &Caller) -> Step<bool> {
        let Some(recording) = &state.recording else { return Ok(false) };
        let (old, new) = (&recording.inputs, &self.inputs);
        let mut scalars = old.scalars.iter().zip(&new.scalars).zip(&recording.plan.steers_host);
        if !Arc::ptr_eq(&recording.plan, issuer.execution.plan())
            || (&old.parameters, &old.arrays) != (&new.parameters, &new.arrays)
            || scalars.any(|((old, new), &steers_host)| steers_host && old != new)
        {
            return Ok(false);
        }
        // Each replay has a fault record of its own, which is most often the one before's.
        let same_record = match recording.effects.fault_record {
            Some(address) => issuer.fault_record(caller)?.address() == address,
            None => true,
        };
        Ok(same_record && !recording.depends_on_contents)
    }
}

impl Effects {
    /// Everything that can stop a replay short comes here, before the launch.
    fn prepare(&self, issuer: &mut Issuer, caller: &Caller) -> Step {
        self.read.iter().try_for_each(|&id| issuer.depend_on_contents(id))?;
        // The buffers are there already, so a caller that may wait gets through the uploads and the launch in one go.
        if !self.spans.is_empty() || !self.touches.is_empty() {
            caller.may_wait()?;
        }
        for (id, buffer) in &self.heap_buffers {
            issuer.arrays.get(*id).buffer = Some(buffer.clone());
        }
        self.touches.iter().try_for_each(|(id, part, kind)| issuer.touch_heap(*id, part.clone(), *kind, caller))
    }

    fn launch(&self, issuer: &mut Issuer, graph: &dyn Executable, store: &mut Store, caller: &Caller) -> Step<Queued> {
        issuer.unsealed += 1;
        issuer.is_unconfirmed = self.fault_record.is_some();
        self.written.iter().for_each(|&id| issuer.arrays.get(id).is_written = true);
        store.note_launch(None);
        // SAFETY: the job's ticket retains the resident arrays, and the store keeps the rest until that is complete.
        unsafe { graph.launch(&**issuer.stream.timeline.queue)? };
        let stats = &issuer.stream.context.stats;
        stats.graph_launches.fetch_add(1, Ordering::Relaxed);
        stats.kernel_launches.fetch_add(self.launches, Ordering::Relaxed);
        stats.library_calls.fetch_add(self.library_calls, Ordering::Relaxed);
        issuer.find_changes(caller)?;
        if !self.spans.is_empty() {
            // The next replay records the same events again.
            issuer.drain()?;
            issuer.profile.iter_mut().try_for_each(|profile| profile.append(&self.spans))?;
        }
        let queued = issuer.conclude(Vec::new(), Vec::new(), None)?;
        store.note_launch(Some(queued.ticket));
        Ok(queued)
    }
}
