//! A queue that hands a burst of launches to a second thread.
//!
//! The driver takes 3.5 µs to queue a launch, and preparing one takes nearly as long. While a caller launches without
//! pause, a helper makes the driver's calls and the caller prepares the next, so that the two overlap. Any other use of
//! the queue first waits for the helper to catch up, and so sees every operation in order.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};
use std::{hint, thread};

use cortado_ir::DEFAULT_SHARED_BYTES;
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use crate::{Error, Event, Operation, Queue, Result, Shared};

/// How far the caller may run ahead of the helper, in operations.
const MAX_PENDING: u64 = 64;
/// The helper collects operations no more often than this. Each visit takes cache lines from the caller.
const VISIT_INTERVAL: Duration = Duration::from_micros(30);

/// The driver takes one call at a time, so a second helper would only burn a core.
static HELPER_TAKEN: AtomicBool = AtomicBool::new(false);

/// What counts as a burst.
#[derive(Clone, Copy)]
struct Policy {
    launches: u32,
    longest_gap: Duration,
    /// The helper ends when it has had nothing to do for this long.
    linger: Duration,
}

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy {
    launches: if thread::available_parallelism().is_ok_and(|cores| cores.get() >= 4) { 64 } else { u32::MAX },
    longest_gap: Duration::from_micros(20),
    linger: Duration::from_micros(200),
});

/// What the caller or the helper writes often has a cache line to itself.
pub(crate) struct Relay {
    queue: Box<dyn Queue>,
    policy: Policy,
    /// The helper cannot end while this is locked.
    inbox: CachePadded<Mutex<Inbox>>,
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
struct Inbox {
    pending: Vec<Operation>,
    /// Launches in a row, with nothing else done or waited for.
    streak: u32,
    last_launch: Option<Instant>,
}

impl Relay {
    pub fn new(queue: Box<dyn Queue>) -> Arc<Self> {
        Self::with_policy(queue, *POLICY)
    }

    fn with_policy(queue: Box<dyn Queue>, policy: Policy) -> Arc<Self> {
        let (inbox, handed_over, issued, known_issued, is_open, failure) = Default::default();
        Arc::new(Self { queue, policy, inbox, handed_over, issued, known_issued, is_open, failure })
    }

    /// # Safety
    /// As for [`Queue::issue`].
    pub unsafe fn issue(self: &Arc<Self>, operation: Operation) -> Result<()> {
        self.check()?;
        // Only a launch that asks for more shared memory can be refused for its own sake.
        if matches!(operation, Operation::Launch { shared_bytes: ..=DEFAULT_SHARED_BYTES, .. }) {
            self.wait_until_issued(self.position().saturating_sub(MAX_PENDING));
            let mut inbox = self.inbox.lock();
            if self.is_open() || self.open_if_bursting(&mut inbox) {
                self.hand_over(&mut inbox, operation);
                return Ok(());
            }
        } else {
            self.end_burst();
        }
        // SAFETY: the caller's promise.
        unsafe { self.caught_up().issue(&operation) }
    }

    /// The event means nothing until the relay [has issued](Self::has_issued) the position returned.
    pub fn record_soon(&self, event: &Arc<dyn Event>) -> Result<u64> {
        self.check()?;
        let record = Operation::Record(Shared(event.clone()));
        if let Some(mut inbox) = self.is_open().then(|| self.inbox.lock()).filter(|_| self.is_open()) {
            return Ok(self.hand_over(&mut inbox, record));
        }
        // SAFETY: recording names no memory.
        unsafe { self.caught_up().issue(&record) }.map(|()| 0)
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

    /// For when launches have stopped coming without pause. The helper still issues what it has been given.
    pub fn end_burst(&self) {
        let mut inbox = self.inbox.lock();
        inbox.streak = 0;
        self.is_open.store(false, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    /// How many operations the helper has been given.
    fn position(&self) -> u64 {
        self.handed_over.load(Ordering::Acquire)
    }

    fn caught_up(&self) -> &(dyn Queue + 'static) {
        self.wait_until_issued(self.position());
        &*self.queue
    }

    /// Counts a launch. If that makes a burst, starts a helper, unless the process has one already.
    fn open_if_bursting(self: &Arc<Self>, inbox: &mut Inbox) -> bool {
        let now = Instant::now();
        let is_prompt = inbox.last_launch.replace(now).is_some_and(|last| now - last <= self.policy.longest_gap);
        inbox.streak = if is_prompt { inbox.streak.saturating_add(1) } else { 0 };
        if inbox.streak >= self.policy.launches && !HELPER_TAKEN.swap(true, Ordering::Acquire) {
            let relay = self.clone();
            if thread::Builder::new().name("gpu-launcher".into()).spawn(move || relay.serve()).is_ok() {
                self.is_open.store(true, Ordering::Relaxed);
            } else {
                HELPER_TAKEN.store(false, Ordering::Release);
                inbox.streak = 0;
            }
        }
        self.is_open()
    }

    fn hand_over(&self, inbox: &mut Inbox, operation: Operation) -> u64 {
        inbox.pending.push(operation);
        let position = self.position() + 1;
        // A store does not wait for the line that the helper is watching, as an atomic addition would.
        self.handed_over.store(position, Ordering::Release);
        position
    }

    /// The helper's loop.
    fn serve(&self) {
        let (mut batch, mut kernels, mut issued) = (Vec::new(), Vec::new(), self.issued.load(Ordering::Acquire));
        loop {
            let idle_since = Instant::now();
            while issued == self.position() && idle_since.elapsed() < self.policy.linger {
                hint::spin_loop();
            }
            let mut inbox = self.inbox.lock();
            if inbox.pending.is_empty() {
                self.is_open.store(false, Ordering::Relaxed);
                HELPER_TAKEN.store(false, Ordering::Release);
                return;
            }
            std::mem::swap(&mut batch, &mut inbox.pending);
            drop(inbox);
            let visited = Instant::now();
            for operation in batch.drain(..) {
                // SAFETY: the promise made to `Relay::issue`, which holds until the operation has run.
                let outcome = self.check().and_then(|()| unsafe { self.queue.issue(&operation) });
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
            while visited.elapsed() < VISIT_INTERVAL && self.is_open() {
                hint::spin_loop();
            }
        }
    }
}

/// The queue itself, with everything before passed on.
impl Deref for Relay {
    type Target = dyn Queue;

    fn deref(&self) -> &Self::Target {
        self.end_burst();
        self.caught_up()
    }
}

#[cfg(test)]
mod tests {
    use cortado_ir::{LaunchShape, Occupancy};

    use super::*;
    use crate::{Address, Executable, LibraryCall, LibraryPlan, LoadedKernel};

    const RECORD: u64 = u64::MAX;
    const REFUSED: u64 = u64::MAX - 1;
    const EAGER: Policy = Policy { launches: 3, longest_gap: Duration::MAX, linger: Duration::from_millis(1) };

    /// Each operation's word, and whether the helper made the call.
    type Log = Arc<Mutex<Vec<(u64, bool)>>>;

    struct Fake(Log);

    impl Queue for Fake {
        fn handle(&self) -> u64 {
            self.0.lock().len() as u64
        }

        unsafe fn issue(&self, operation: &Operation) -> Result<()> {
            let word = if let Operation::Launch { args, .. } = operation { args[0] } else { RECORD };
            self.0.lock().push((word, thread::current().name() == Some("gpu-launcher")));
            if word == REFUSED { Err(Error::Driver("refused".into())) } else { Ok(()) }
        }

        fn wait_for(&self, _: &dyn Event) -> Result<()> {
            unreachable!()
        }

        fn plan(&self, _: &LibraryCall) -> Result<Arc<dyn LibraryPlan>> {
            unreachable!()
        }

        fn new_executable(&self) -> Result<Box<dyn Executable>> {
            unreachable!()
        }

        fn allocate(&self, _: u64) -> Result<Option<Address>> {
            unreachable!()
        }

        unsafe fn free(&self, _: Address) {}
    }

    struct Inert;

    impl LoadedKernel for Inert {
        fn max_shared_bytes(&self) -> u32 {
            unreachable!()
        }

        fn occupancy(&self) -> Occupancy {
            unreachable!()
        }
    }

    impl Event for Inert {
        fn wait(&self, _: Duration) -> Result<bool> {
            Ok(true)
        }

        fn since(&self, _: &dyn Event) -> Result<Duration> {
            unreachable!()
        }
    }

    fn launch(relay: &Arc<Relay>, word: u64) -> Result<()> {
        let (shape, args) = (LaunchShape { grid: [1; 3], block: [1; 3] }, [word][..].into());
        // SAFETY: the fake touches no memory.
        unsafe { relay.issue(Operation::Launch { kernel: Shared(Arc::new(Inert)), shape, shared_bytes: 0, args }) }
    }

    /// One test, since the process has one helper.
    #[test]
    fn bursts_keep_their_order_and_their_failures() {
        let log = Log::default();
        let relay = Relay::with_policy(Box::new(Fake(log.clone())), EAGER);
        let event: Arc<dyn Event> = Arc::new(Inert);
        for word in 0..3000 {
            launch(&relay, word).unwrap();
            let position = relay.record_soon(&event).unwrap();
            match word % 500 {
                100 => assert_eq!(relay.handle(), 2 * word + 2, "any other use comes after all before it"),
                200 => relay.end_burst(),
                300 => thread::sleep(3 * EAGER.linger),
                499 => relay.wait_until_issued(position),
                _ => {}
            }
        }
        let (words, relayed): (Vec<_>, Vec<_>) = log.lock().iter().copied().unzip();
        assert!(words.into_iter().eq((0..3000).flat_map(|word| [word, RECORD])));
        assert!(!relayed[0] && relayed.contains(&true));

        let relay = Relay::with_policy(Box::new(Fake(log)), Policy { linger: Duration::from_secs(1), ..EAGER });
        while !relay.is_open() {
            launch(&relay, 0).unwrap();
        }
        launch(&relay, REFUSED).unwrap();
        relay.caught_up();
        assert_eq!(launch(&relay, 0), Err(Error::Driver("refused".into())));
    }
}
