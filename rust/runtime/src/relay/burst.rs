//! Tells when launches are coming without pause.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// What counts as a burst.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub launches: u32,
    pub longest_gap: Duration,
    /// The helper ends when it has had nothing to do for this long.
    pub linger: Duration,
}

pub(super) static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy {
    launches: if thread::available_parallelism().is_ok_and(|cores| cores.get() >= 4) { 64 } else { u32::MAX },
    longest_gap: Duration::from_micros(20),
    linger: Duration::from_micros(200),
});

pub(super) struct Burst {
    policy: Policy,
    /// Launches in a row, with nothing else done or waited for.
    streak: AtomicU32,
    last_launch: Mutex<Instant>,
}

impl Burst {
    pub fn new(policy: Policy) -> Burst {
        Burst { policy, streak: AtomicU32::new(0), last_launch: Mutex::new(Instant::now()) }
    }

    /// Counts a launch, and says whether it is part of a burst.
    pub fn note_launch(&self) -> bool {
        let now = Instant::now();
        let is_prompt = now - std::mem::replace(&mut *self.last_launch.lock(), now) <= self.policy.longest_gap;
        let streak = if is_prompt { self.streak.load(Ordering::Relaxed).saturating_add(1) } else { 0 };
        self.streak.store(streak, Ordering::Relaxed);
        streak >= self.policy.launches
    }

    pub fn is_on(&self) -> bool {
        self.streak.load(Ordering::Relaxed) >= self.policy.launches
    }

    /// Starts counting again, and says whether there was a burst.
    pub fn end(&self) -> bool {
        self.streak.swap(0, Ordering::Relaxed) >= self.policy.launches
    }
}
