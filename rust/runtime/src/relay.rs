//! A queue that hands a burst of launches to a second thread.
//!
//! The driver takes 3.5 µs to queue a launch, and preparing one takes nearly as long. While a caller launches without
//! pause, a helper makes the driver's calls and the caller prepares the next, so that the two overlap. Any other use of
//! the queue first waits for the helper to catch up, and so sees every operation in order.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};
use std::{hint, thread};

use cortado_ir::LaunchShape;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Error, Event, LoadedKernel, Queue, Result};

/// How far the caller may run ahead of the helper, in operations.
const MAX_PENDING: u64 = 64;

/// Only a launch that asks for more shared memory than this can be refused for its own sake.
const ALWAYS_GRANTED_SHARED_BYTES: u32 = 48 << 10;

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

/// An operation that is left to the helper.
enum Deferred {
    Launch(Arc<dyn LoadedKernel>, LaunchShape, u32, SmallVec<[u64; 24]>),
    Record(Arc<dyn Event>),
}

pub(crate) struct Relay {
    shared: Arc<Handover>,
    /// Launches in a row, with nothing else done or waited for.
    streak: AtomicU32,
}

/// What the caller and the helper share.
struct Handover {
    queue: Box<dyn Queue>,
    policy: Policy,
    state: Mutex<State>,
    /// Counts of the operations given to the helper, and of those that it has passed on.
    handed_over: AtomicU64,
    issued: AtomicU64,
    /// The caller of an operation that failed on the helper has long gone, so the whole queue fails from then on.
    failure: OnceLock<Error>,
}

struct State {
    pending: Vec<Deferred>,
    /// Whether a helper is taking operations.
    relaying: bool,
    last_launch: Instant,
}

impl Relay {
    pub fn new(queue: Box<dyn Queue>) -> Self {
        Self::with_policy(queue, *POLICY)
    }

    fn with_policy(queue: Box<dyn Queue>, policy: Policy) -> Self {
        let state = Mutex::new(State { pending: Vec::new(), relaying: false, last_launch: Instant::now() });
        let (handed_over, issued) = Default::default();
        let shared = Arc::new(Handover { queue, policy, state, handed_over, issued, failure: OnceLock::new() });
        Self { shared, streak: AtomicU32::new(0) }
    }

    /// # Safety
    /// As for [`Queue::launch`].
    pub unsafe fn launch_soon(
        &self,
        kernel: Arc<dyn LoadedKernel>,
        shape: LaunchShape,
        shared_bytes: u32,
        args: &[u64],
    ) -> Result<()> {
        self.check()?;
        if shared_bytes <= ALWAYS_GRANTED_SHARED_BYTES {
            self.shared.wait_until_issued(self.position().saturating_sub(MAX_PENDING));
            let mut state = self.shared.state.lock();
            if state.relaying || self.starts_burst(&mut state) {
                self.shared.push(&mut state, Deferred::Launch(kernel, shape, shared_bytes, args.into()));
                return Ok(());
            }
        }
        self.catch_up();
        // SAFETY: the caller's promise.
        unsafe { self.shared.queue.launch(&*kernel, shape, shared_bytes, args) }
    }

    /// The event means nothing until the relay [has issued](Self::has_issued) the position returned.
    pub fn record_soon(&self, event: &Arc<dyn Event>) -> Result<u64> {
        self.check()?;
        if self.streak.load(Ordering::Relaxed) >= self.shared.policy.launches {
            let mut state = self.shared.state.lock();
            if state.relaying {
                self.shared.push(&mut state, Deferred::Record(event.clone()));
                return Ok(self.position());
            }
        }
        self.catch_up();
        self.shared.queue.record(&**event).map(|()| 0)
    }

    pub fn has_issued(&self, position: u64) -> bool {
        self.shared.issued.load(Ordering::Acquire) >= position
    }

    pub fn wait_until_issued(&self, position: u64) {
        self.shared.wait_until_issued(position);
    }

    /// Somebody is waiting for the device, so launches are not coming without pause.
    pub fn end_burst(&self) {
        if self.streak.swap(0, Ordering::Relaxed) >= self.shared.policy.launches {
            self.shared.state.lock().relaying = false;
        }
    }

    pub fn check(&self) -> Result<()> {
        self.shared.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn position(&self) -> u64 {
        self.shared.handed_over.load(Ordering::Acquire)
    }

    fn catch_up(&self) {
        self.shared.wait_until_issued(self.position());
    }

    fn starts_burst(&self, state: &mut State) -> bool {
        let (now, policy) = (Instant::now(), self.shared.policy);
        let prompt = now - std::mem::replace(&mut state.last_launch, now) <= policy.longest_gap;
        let streak = if prompt { self.streak.load(Ordering::Relaxed).saturating_add(1) } else { 0 };
        self.streak.store(streak, Ordering::Relaxed);
        if streak < policy.launches || HELPER_TAKEN.swap(true, Ordering::Acquire) {
            return false;
        }
        let shared = self.shared.clone();
        state.relaying = thread::Builder::new().name("gpu-launcher".into()).spawn(move || shared.serve()).is_ok();
        if !state.relaying {
            self.streak.store(0, Ordering::Relaxed);
            HELPER_TAKEN.store(false, Ordering::Release);
        }
        state.relaying
    }
}

/// The queue itself, with everything before passed on.
impl Deref for Relay {
    type Target = dyn Queue;

    fn deref(&self) -> &Self::Target {
        self.end_burst();
        self.catch_up();
        &*self.shared.queue
    }
}

impl Handover {
    fn push(&self, state: &mut State, operation: Deferred) {
        state.pending.push(operation);
        self.handed_over.fetch_add(1, Ordering::Release);
    }

    /// The wait is for a few of the driver's calls, so it is too short to sleep through.
    fn wait_until_issued(&self, position: u64) {
        let mut spins = 0u32;
        while self.issued.load(Ordering::Acquire) < position {
            spins = spins.saturating_add(1);
            if spins < 10_000 { hint::spin_loop() } else { thread::yield_now() }
        }
    }

    fn serve(&self) {
        let mut batch = Vec::new();
        loop {
            let idle_since = Instant::now();
            while self.issued.load(Ordering::Relaxed) == self.handed_over.load(Ordering::Acquire)
                && idle_since.elapsed() < self.policy.linger
            {
                hint::spin_loop();
            }
            let mut state = self.state.lock();
            if state.pending.is_empty() {
                state.relaying = false;
                HELPER_TAKEN.store(false, Ordering::Release);
                return;
            }
            std::mem::swap(&mut batch, &mut state.pending);
            drop(state);
            for operation in batch.drain(..) {
                if self.failure.get().is_none()
                    && let Err(error) = self.issue(operation)
                {
                    self.failure.get_or_init(|| error);
                }
                self.issued.fetch_add(1, Ordering::Release);
            }
        }
    }

    fn issue(&self, operation: Deferred) -> Result<()> {
        match operation {
            // SAFETY: the promise made to `launch_soon`, which holds until the kernel has run.
            Deferred::Launch(kernel, shape, shared, args) => unsafe {
                self.queue.launch(&*kernel, shape, shared, &args)
            },
            Deferred::Record(event) => self.queue.record(&*event),
        }
    }
}

#[cfg(test)]
mod tests {
    use cortado_ir::Occupancy;

    use super::*;
    use crate::{Address, Direction, Executable, LibraryCall, LibraryPlan};

    const RECORD: u64 = u64::MAX;
    const REFUSED: u64 = u64::MAX - 1;
    const EAGER: Policy = Policy { launches: 3, longest_gap: Duration::MAX, linger: Duration::from_millis(1) };

    /// Each operation's word, and whether the helper made the call.
    type Log = Arc<Mutex<Vec<(u64, bool)>>>;

    struct Fake(Log);

    impl Fake {
        fn note(&self, word: u64) -> Result<()> {
            self.0.lock().push((word, thread::current().name() == Some("gpu-launcher")));
            if word == REFUSED { Err(Error::Driver("refused".into())) } else { Ok(()) }
        }
    }

    impl Queue for Fake {
        fn handle(&self) -> u64 {
            self.0.lock().len() as u64
        }

        fn record(&self, _: &dyn Event) -> Result<()> {
            self.note(RECORD)
        }

        fn wait_for(&self, _: &dyn Event) -> Result<()> {
            unreachable!()
        }

        fn plan(&self, _: &LibraryCall) -> Result<Arc<dyn LibraryPlan>> {
            unreachable!()
        }

        unsafe fn call(&self, _: &dyn LibraryPlan, _: &LibraryCall) -> Result<()> {
            unreachable!()
        }

        fn new_executable(&self) -> Result<Box<dyn Executable>> {
            unreachable!()
        }

        fn allocate(&self, _: u64) -> Result<Option<Address>> {
            unreachable!()
        }

        unsafe fn free(&self, _: Address) {}

        unsafe fn zero(&self, _: Address, _: u64) -> Result<()> {
            unreachable!()
        }

        unsafe fn copy(&self, _: Direction, _: Address, _: Address, _: u64) -> Result<()> {
            unreachable!()
        }

        unsafe fn launch(&self, _: &dyn LoadedKernel, _: LaunchShape, _: u32, args: &[u64]) -> Result<()> {
            self.note(args[0])
        }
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

    fn launch(relay: &Relay, word: u64) -> Result<()> {
        // SAFETY: the fake touches no memory.
        unsafe { relay.launch_soon(Arc::new(Inert), LaunchShape { grid: [1; 3], block: [1; 3] }, 0, &[word]) }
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
        while !relay.shared.state.lock().relaying {
            launch(&relay, 0).unwrap();
        }
        launch(&relay, REFUSED).unwrap();
        relay.catch_up();
        assert_eq!(launch(&relay, 0), Err(Error::Driver("refused".into())));
    }
}
