//! Delays and failures on demand.

use std::time::Duration;

use cortado_runtime::{Error, Result};
use parking_lot::{Condvar, Mutex, RwLock};

/// What a test can do to one executor's simulated device.
#[derive(Default)]
pub struct Controls {
    state: Mutex<State>,
    changed: Condvar,
    /// Shared by the operations that are touching memory, so that a loss can wait for them.
    running: RwLock<()>,
}

#[derive(Default)]
struct State {
    held_queues: Vec<u64>,
    all_held: bool,
    /// A random state, and the longest delay in microseconds.
    jitter: Option<(u64, u64)>,
    failing_launches: u32,
    failing_allocations: u32,
    capability: Option<(u32, u32)>,
    lost: Option<String>,
}

impl Controls {
    /// Stops or resumes the kernels of the queue with this handle, or of every queue. Copies go on.
    pub fn hold(&self, queue: Option<u64>, held: bool) {
        let mut state = self.state.lock();
        match queue {
            Some(queue) if held => state.held_queues.push(queue),
            Some(queue) => state.held_queues.retain(|&other| other != queue),
            None if held => state.all_held = true,
            None => (state.all_held, state.held_queues) = (false, Vec::new()),
        }
        self.changed.notify_all();
    }

    /// Puts a random delay of up to `longest` before some operations.
    pub fn jitter(&self, seed: u64, longest: Duration) {
        self.state.lock().jitter = Some((seed, longest.as_micros().max(1) as u64));
    }

    /// Makes the driver refuse the next `count` launches.
    pub fn fail_launches(&self, count: u32) {
        self.state.lock().failing_launches = count;
    }

    /// Makes the next `count` allocations find no room.
    pub fn fail_allocations(&self, count: u32) {
        self.state.lock().failing_allocations = count;
    }

    /// Loads kernels as a card of this compute capability would.
    pub fn limit_capability(&self, major: u32, minor: u32) {
        self.state.lock().capability = Some((major, minor));
    }

    pub(crate) fn capability(&self) -> Option<(u32, u32)> {
        self.state.lock().capability
    }

    /// Fails everything in flight and everything later.
    pub fn lose(&self, cause: String) {
        let _alone = self.running.write();
        self.state.lock().lost.get_or_insert(cause);
        self.changed.notify_all();
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.state.lock().lost.clone().map_or(Ok(()), |cause| Err(Error::DeviceLost(cause)))
    }

    pub(crate) fn admit_launch(&self) -> Result<()> {
        let mut state = self.state.lock();
        let Some(left) = state.failing_launches.checked_sub(1) else { return Ok(()) };
        state.failing_launches = left;
        Err(Error::Driver("the simulator was told to refuse this launch".into()))
    }

    pub(crate) fn admits_allocation(&self) -> bool {
        let failing = &mut self.state.lock().failing_allocations;
        std::mem::replace(failing, failing.saturating_sub(1)) == 0
    }

    pub(crate) fn wait_while_held(&self, queue: u64) {
        let held = |state: &mut State| state.lost.is_none() && (state.all_held || state.held_queues.contains(&queue));
        self.changed.wait_while(&mut self.state.lock(), held);
    }

    /// Runs an operation that touches memory, unless the device is lost.
    pub(crate) fn run<T>(&self, operation: impl FnOnce() -> T) -> Option<T> {
        if let Some(delay) = self.next_delay() {
            std::thread::sleep(delay);
        }
        let _running = self.running.read();
        self.check().ok().map(|()| operation())
    }

    fn next_delay(&self) -> Option<Duration> {
        let mut state = self.state.lock();
        let (random, longest) = state.jitter.as_mut()?;
        *random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (*random >> 62 == 0).then(|| Duration::from_micros((*random >> 24) % *longest))
    }
}
