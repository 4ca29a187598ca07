//! The device's time for each kernel, copy and library call, between two of its own events.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use cortado_ir::Routine;

use crate::relay::Relay;
use crate::{Device, Direction, Event, Operation, Result, Shared};

/// A long host loop gives back its events this many spans at a time.
const SPANS_PER_SWEEP: usize = 256;

/// A transfer's last event may trail it by a moment.
const LAST_EVENT_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActivityKind {
    Kernel,
    LibraryCall,
    CopyToDevice,
    CopyToHost,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity {
    pub kind: ActivityKind,
    pub name: String,
    /// Zero but for a copy.
    pub bytes: u64,
}

impl Activity {
    pub(crate) fn kernel(name: &str) -> Activity {
        Activity { kind: ActivityKind::Kernel, name: name.to_owned(), bytes: 0 }
    }

    pub(crate) fn call(routine: Routine) -> Activity {
        let name = format!("{} {}", routine.library().name(), routine.name());
        Activity { kind: ActivityKind::LibraryCall, name, bytes: 0 }
    }

    pub(crate) fn copy(direction: Direction, bytes: u64) -> Activity {
        let (kind, name) = match direction {
            Direction::ToHost => (ActivityKind::CopyToHost, "download"),
            _ => (ActivityKind::CopyToDevice, "upload"),
        };
        Activity { kind, name: name.to_owned(), bytes }
    }
}

pub(crate) type Span = (Activity, [Arc<dyn Event>; 2]);

pub(crate) struct Profile {
    device: Arc<dyn Device>,
    measured: Vec<(Activity, Duration)>,
    pending: VecDeque<Span>,
}

impl Profile {
    pub fn new(device: &Arc<dyn Device>) -> Box<Profile> {
        Box::new(Profile { device: device.clone(), measured: Vec::new(), pending: VecDeque::new() })
    }

    /// Runs `operation`, and times it on `queue` if there is a profile.
    #[inline]
    pub fn time<T>(
        profile: &mut Option<Box<Profile>>,
        queue: &Arc<Relay>,
        activity: impl FnOnce() -> Activity,
        operation: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(profile) = profile else { return operation() };
        let timers = [profile.device.new_timer()?, profile.device.new_timer()?];
        // SAFETY: recording names no memory.
        let record = |timer: &Arc<dyn Event>| unsafe { queue.issue(Operation::Record(Shared(timer.clone()))) };
        record(&timers[0])?;
        let result = operation()?;
        record(&timers[1])?;
        profile.pending.push_back((activity(), timers));
        if profile.pending.len() % SPANS_PER_SWEEP == 0 {
            profile.sweep(Duration::ZERO)?;
        }
        Ok(result)
    }

    /// Reads spans that follow all others so far. Their events have been reached, and are about to be used again.
    pub fn append(&mut self, spans: &[Span]) -> Result<()> {
        self.pending.extend(spans.iter().cloned());
        self.sweep(LAST_EVENT_PATIENCE)
    }

    /// For work that has run.
    pub fn finish(mut self) -> Result<Vec<(Activity, Duration)>> {
        self.sweep(LAST_EVENT_PATIENCE)?;
        Ok(self.measured)
    }

    fn sweep(&mut self, patience: Duration) -> Result<()> {
        while let Some((activity, [start, end])) = self.pending.front()
            && end.wait(patience)?
        {
            self.measured.push((activity.clone(), end.since(&**start)?));
            self.pending.pop_front();
        }
        Ok(())
    }
}
