//! The helper thread, and the operations that wait for it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{hint, io, thread};

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};

use crate::{Error, Operation, Queue, Result};

/// The driver takes one call at a time, so a second helper would only burn a core.
static HELPER_TAKEN: AtomicBool = AtomicBool::new(false);

/// The helper collects operations no more often than this. Each visit takes cache lines from the caller.
const VISIT_INTERVAL: Duration = Duration::from_micros(30);

/// What the caller and the helper share. What one of them writes often has a cache line to itself.
pub(super) struct Handover {
    pub queue: Box<dyn Queue>,
    linger: Duration,
    state: CachePadded<Mutex<State>>,
    /// Counts of the operations given to the helper, and of those that it has passed on.
    handed_over: CachePadded<AtomicU64>,
    issued: CachePadded<AtomicU64>,
    /// An earlier value of `issued`, which most often answers a question without reading the helper's line.
    known_issued: CachePadded<AtomicU64>,
    /// Whether a helper is taking operations. It changes under the lock.
    is_open: AtomicBool,
    /// The caller of an operation that failed on the helper has long gone, so the whole queue fails from then on.
    failure: OnceLock<Error>,
}

#[derive(Default)]
struct State {
    pending: Vec<Operation>,
    pushed: u64,
}

/// Where a caller leaves operations. The helper cannot end while this is held.
pub(super) struct Inbox<'a> {
    handover: &'a Arc<Handover>,
    state: MutexGuard<'a, State>,
}

impl Inbox<'_> {
    /// Whether a helper is taking operations.
    pub fn is_open(&self) -> bool {
        self.handover.is_open.load(Ordering::Relaxed)
    }

    /// Starts a helper, unless the process has one already.
    pub fn try_open(&mut self) -> io::Result<()> {
        if !HELPER_TAKEN.swap(true, Ordering::Acquire) {
            let handover = self.handover.clone();
            let started = thread::Builder::new().name("gpu-launcher".into()).spawn(move || handover.serve());
            started.inspect_err(|_| HELPER_TAKEN.store(false, Ordering::Release))?;
            self.handover.is_open.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// The helper still issues what it has been given.
    pub fn close(&mut self) {
        self.handover.is_open.store(false, Ordering::Relaxed);
    }

    /// The inbox is open.
    pub fn push(&mut self, operation: Operation) {
        self.state.pending.push(operation);
        self.state.pushed += 1;
        // A store does not wait for the line that the helper is watching, as an atomic addition would.
        self.handover.handed_over.store(self.state.pushed, Ordering::Release);
    }
}

impl Handover {
    pub fn new(queue: Box<dyn Queue>, linger: Duration) -> Arc<Handover> {
        let (state, handed_over, issued, known_issued, is_open, failure) = Default::default();
        Arc::new(Handover { queue, linger, state, handed_over, issued, known_issued, is_open, failure })
    }

    pub fn inbox(self: &Arc<Self>) -> Inbox<'_> {
        Inbox { handover: self, state: self.state.lock() }
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// How many operations the helper has been given.
    pub fn position(&self) -> u64 {
        self.handed_over.load(Ordering::Acquire)
    }

    pub fn has_issued(&self, position: u64) -> bool {
        if self.known_issued.load(Ordering::Acquire) >= position {
            return true;
        }
        let issued = self.issued.load(Ordering::Acquire);
        self.known_issued.store(issued, Ordering::Release);
        issued >= position
    }

    /// The wait is for a few of the driver's calls, so it is too short to sleep through.
    pub fn wait_until_issued(&self, position: u64) {
        let mut spins = 0u32;
        while !self.has_issued(position) {
            spins = spins.saturating_add(1);
            if spins < 10_000 { hint::spin_loop() } else { thread::yield_now() }
        }
    }

    fn serve(&self) {
        let (mut batch, mut kernels, mut issued) = (Vec::new(), Vec::new(), self.issued.load(Ordering::Acquire));
        loop {
            let idle_since = Instant::now();
            while issued == self.position() && idle_since.elapsed() < self.linger {
                hint::spin_loop();
            }
            let mut state = self.state.lock();
            if state.pending.is_empty() {
                self.is_open.store(false, Ordering::Relaxed);
                HELPER_TAKEN.store(false, Ordering::Release);
                return;
            }
            std::mem::swap(&mut batch, &mut state.pending);
            drop(state);
            let visited = Instant::now();
            for operation in batch.drain(..) {
                // SAFETY: the promise made to `Relay::issue`, which holds until the operation has run.
                let outcome = self.check().and_then(|()| unsafe { operation.issue(&*self.queue) });
                if let Err(error) = outcome {
                    self.failure.get_or_init(|| error);
                }
                match operation {
                    // The caller keeps changing a kernel's reference count, so these are let go together.
                    Operation::Launch { kernel, .. } => kernels.push(kernel),
                    // An event can be used again only if nothing else refers to it once it has been reached.
                    other => drop(other),
                }
                issued += 1;
                self.issued.store(issued, Ordering::Release);
            }
            kernels.clear();
            while visited.elapsed() < VISIT_INTERVAL && self.is_open.load(Ordering::Relaxed) {
                hint::spin_loop();
            }
        }
    }
}
