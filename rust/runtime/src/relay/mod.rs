//! A queue that hands a burst of launches to a second thread.
//!
//! The driver takes 3.5 µs to queue a launch, and preparing one takes nearly as long. While a caller launches without
//! pause, a helper makes the driver's calls and the caller prepares the next, so that the two overlap. Any other use of
//! the queue first waits for the helper to catch up, and so sees every operation in order.

mod burst;
mod handover;

use std::ops::Deref;
use std::sync::Arc;

use cortado_ir::DEFAULT_SHARED_BYTES;

use self::burst::{Burst, POLICY, Policy};
use self::handover::Handover;
use crate::{Event, Operation, Queue, Result, Shared};

/// How far the caller may run ahead of the helper, in operations.
const MAX_PENDING: u64 = 64;

pub(crate) struct Relay {
    handover: Arc<Handover>,
    burst: Burst,
}

impl Relay {
    pub fn new(queue: Box<dyn Queue>) -> Self {
        Self::with_policy(queue, *POLICY)
    }

    fn with_policy(queue: Box<dyn Queue>, policy: Policy) -> Self {
        Self { handover: Handover::new(queue, policy.linger), burst: Burst::new(policy) }
    }

    /// # Safety
    /// As for [`Operation::issue`].
    pub unsafe fn issue(&self, operation: Operation) -> Result<()> {
        self.check()?;
        // Only a launch that asks for more shared memory can be refused for its own sake.
        if matches!(operation, Operation::Launch { shared_bytes: ..=DEFAULT_SHARED_BYTES, .. }) {
            self.handover.wait_until_issued(self.handover.position().saturating_sub(MAX_PENDING));
            let mut inbox = self.handover.inbox();
            if !inbox.is_open() && self.burst.note_launch() && inbox.try_open().is_err() {
                self.burst.end();
            }
            if inbox.is_open() {
                inbox.push(operation);
                return Ok(());
            }
        } else {
            self.end_burst();
        }
        self.catch_up();
        // SAFETY: the caller's promise.
        unsafe { operation.issue(&*self.handover.queue) }
    }

    /// The event means nothing until the relay [has issued](Self::has_issued) the position returned.
    pub fn record_soon(&self, event: &Arc<dyn Event>) -> Result<u64> {
        self.check()?;
        if self.burst.is_on() {
            let mut inbox = self.handover.inbox();
            if inbox.is_open() {
                inbox.push(Operation::Record(Shared(event.clone())));
                return Ok(self.handover.position());
            }
        }
        self.catch_up();
        self.handover.queue.record(&**event).map(|()| 0)
    }

    pub fn has_issued(&self, position: u64) -> bool {
        self.handover.has_issued(position)
    }

    pub fn wait_until_issued(&self, position: u64) {
        self.handover.wait_until_issued(position);
    }

    /// Somebody is waiting for the device, so launches are not coming without pause.
    pub fn end_burst(&self) {
        if self.burst.end() {
            self.handover.inbox().close();
        }
    }

    pub fn check(&self) -> Result<()> {
        self.handover.check()
    }

    fn catch_up(&self) {
        self.handover.wait_until_issued(self.handover.position());
    }
}

/// The queue itself, with everything before passed on.
impl Deref for Relay {
    type Target = dyn Queue;

    fn deref(&self) -> &Self::Target {
        self.end_burst();
        self.catch_up();
        &*self.handover.queue
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use cortado_ir::{LaunchShape, Occupancy};
    use parking_lot::Mutex;

    use super::*;
    use crate::{Address, Direction, Error, Executable, LibraryCall, LibraryPlan, LoadedKernel};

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
        while !relay.handover.inbox().is_open() {
            launch(&relay, 0).unwrap();
        }
        launch(&relay, REFUSED).unwrap();
        relay.catch_up();
        assert_eq!(launch(&relay, 0), Err(Error::Driver("refused".into())));
    }
}
