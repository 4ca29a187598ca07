//! The graphs that a stream makes by itself, of stretches of launches that it has been given before.
//!
//! The driver takes about a quarter as long for a kernel of a graph as for a launch of its own, and less than half
//! where the arguments have to be changed first. So a stretch needs only to have the same kernels as an earlier one. A
//! graph owns no memory, and is given the present arguments before each launch.

mod kind;

use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use cortado_plan::Plan;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use self::kind::Kind;
use crate::{Executable, Operation, Result, Stream, Wait};

/// Making a graph takes as long as many launches, so a stretch gets one when it comes for this time.
const PATIENCE: u8 = 3;
/// A job's first stretches have graphs of their own, whose arguments seldom change. Later ones share theirs.
const POSITIONS: usize = 8;
const MAX_GRAPHS: usize = 64;
/// A graph makes way for another only if this many stretches have come since its last, so that work with too many
/// different stretches does not go on making graphs.
const STALE_AFTER: u64 = 1024;
const MAX_SIGHTINGS: usize = 1024;
/// Not every job has the same stretches, so this many get the chance to make a graph that is due.
const JOBS_THAT_MAY_WAIT: u8 = 32;

pub(crate) struct Stretch<'a> {
    pub plan: &'a Arc<Plan>,
    /// How many came before it in its job.
    pub position: usize,
    pub kinds: &'a [Kind],
    pub operations: &'a [Operation],
}

#[derive(Default)]
pub(crate) struct Graphs(Mutex<State>);

#[derive(Default)]
struct State {
    /// By a hash of the position and the kinds. Two stretches that shared one would only be slow.
    graphs: FxHashMap<u64, Entry>,
    sightings: FxHashMap<u64, u8>,
    /// Counts the stretches.
    clock: u64,
    /// By its address, each plan with a stretch that was due a graph when its caller could not wait, and how many of
    /// its jobs are still to go on from a thread that can.
    wanting: FxHashMap<usize, u8>,
}

struct Entry {
    plan: Weak<Plan>,
    executable: Box<dyn Executable>,
    last_used: u64,
}

impl Graphs {
    /// Whether a job should go on from a thread that may wait, so that its graphs can be made.
    pub fn wants_time(&self, plan: &Arc<Plan>, wait: Wait) -> bool {
        let wanting = &mut self.0.lock().wanting;
        let Some(left) = wanting.get_mut(&Arc::as_ptr(plan).addr()).filter(|left| **left > 0) else { return false };
        *left -= 1;
        wait == Wait::Never
    }

    /// False if nothing was launched. A graph is only a short cut, so the failure to make one is not the job's.
    ///
    /// # Safety
    /// As for [`crate::Queue::issue`], of each operation.
    pub unsafe fn launch(&self, stretch: &Stretch, stream: &Stream, wait: Wait) -> Result<bool> {
        let (key, state) =
            (FxBuildHasher.hash_one((stretch.position.min(POSITIONS), stretch.kinds)), &mut *self.0.lock());
        state.clock += 1;
        let Some(mut executable) = state.take(key, stretch.plan, stream, wait) else { return Ok(false) };
        let Ok(launches) = stretch.operations.iter().map(|it| kind::as_launch(it, &*stream.context.device)).collect()
        else {
            return Ok(false);
        };
        // SAFETY: the caller's promise.
        if unsafe { executable.update(launches) }.is_err() {
            return Ok(false);
        }
        // SAFETY: as above.
        unsafe { executable.launch(&**stream.timeline.queue)? };
        state.graphs.insert(key, Entry { plan: Arc::downgrade(stretch.plan), executable, last_used: state.clock });
        Ok(true)
    }
}

impl State {
    /// The stretch's graph, or an empty one if it is due that.
    fn take(&mut self, key: u64, plan: &Arc<Plan>, stream: &Stream, wait: Wait) -> Option<Box<dyn Executable>> {
        if let Some(entry) = self.graphs.remove(&key) {
            return Some(entry.executable);
        }
        if self.sightings.len() >= MAX_SIGHTINGS {
            self.sightings.clear();
            self.wanting.clear();
        }
        let seen = self.sightings.entry(key).or_default();
        *seen = seen.saturating_add(1);
        if *seen < PATIENCE || !self.can_make_room() {
            return None;
        }
        if wait == Wait::Never {
            self.wanting.insert(Arc::as_ptr(plan).addr(), JOBS_THAT_MAY_WAIT);
            return None;
        }
        // A graph keeps its kernels loaded, and unloading them may wait.
        self.graphs.retain(|_, entry| entry.plan.strong_count() > 0);
        if self.graphs.len() >= MAX_GRAPHS {
            let oldest = self.graphs.iter().min_by_key(|it| it.1.last_used).map(|it| *it.0)?;
            self.graphs.remove(&oldest);
        }
        self.sightings.remove(&key);
        self.wanting.remove(&Arc::as_ptr(plan).addr());
        stream.timeline.queue.new_executable().ok()
    }

    fn can_make_room(&self) -> bool {
        let is_stale = |entry: &Entry| entry.plan.strong_count() == 0 || self.clock - entry.last_used >= STALE_AFTER;
        self.graphs.len() < MAX_GRAPHS || self.graphs.values().any(is_stale)
    }
}
