//! The operations that a job holds back until their stretch is complete. Whatever else uses the stream flushes them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Issuer, OPERATIONS_PER_TICKET};
use crate::graphs::{Kind, Stretch};
use crate::{Buffer, Error, Operation, Result, Wait};

/// Fewer launches are issued one by one about as quickly.
const SHORTEST_GRAPH: usize = 4;
/// The most memory that stays allocated only because the operations that use it are held back.
const MAX_FREED_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct Held {
    /// Whether the job has begun to hold operations back.
    pub is_open: bool,
    /// Whether its present caller can spare the time to make a graph.
    pub may_wait: bool,
    operations: Vec<Operation>,
    pub kinds: Vec<Kind>,
    /// Temporaries that they may use. A later allocation of the same size takes one over.
    pub freed: Vec<Arc<Buffer>>,
    /// How many stretches came before.
    position: usize,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// Gives the operation back if it cannot be in a stretch.
    pub fn push(&mut self, operation: Operation) -> Option<Operation> {
        let Some(kind) = Kind::of(&operation) else { return Some(operation) };
        self.kinds.push(kind);
        self.operations.push(operation);
        None
    }

    pub fn take_freed(&mut self, bytes: u64) -> Option<Arc<Buffer>> {
        let at = self.freed.iter().rposition(|it| it.bytes() == bytes && Arc::strong_count(it) == 1)?;
        Some(self.freed.remove(at))
    }

    fn forget(&mut self, count: usize) {
        self.operations.drain(..count);
        self.kinds.drain(..count);
    }
}

impl Issuer {
    /// Queues all that is held back. After a lack of memory the rest is still held, and after any other failure it is
    /// gone.
    #[inline]
    pub(super) fn flush(&mut self) -> Result<()> {
        if self.held.is_empty() { Ok(()) } else { self.flush_stretch() }
    }

    /// Whether temporaries keep so much memory that their stretch should end.
    pub(super) fn holds_much_memory(&self) -> bool {
        let bytes: u64 = self.held.freed.iter().map(|buffer| buffer.bytes()).sum();
        bytes > MAX_FREED_BYTES || (bytes > 0 && !self.stream.context.memory.has_room_to_spare(0))
    }

    fn flush_stretch(&mut self) -> Result<()> {
        let outcome = self.launch_graph().and_then(|launched| if launched { Ok(()) } else { self.launch_each() });
        if !matches!(outcome, Err(Error::OutOfMemory { .. })) {
            self.held.forget(self.held.operations.len());
            std::mem::take(&mut self.held.freed).into_iter().for_each(|buffer| self.free_in_order(buffer));
        }
        outcome
    }

    fn launch_graph(&mut self) -> Result<bool> {
        let Held { operations, kinds, position, may_wait, .. } = &mut self.held;
        if operations.len() < SHORTEST_GRAPH {
            return Ok(false);
        }
        let stretch = Stretch { plan: self.execution.plan(), position: *position, kinds, operations };
        *position += 1;
        let wait = if *may_wait { Wait::AsNeeded } else { Wait::Never };
        // SAFETY: the promise that was made to `Issuer::queue` for each, which holds until the job's ticket.
        let launched = unsafe { self.stream.graphs.launch(&stretch, &self.stream, wait)? };
        if launched {
            self.unsealed += operations.len();
            self.stream.context.stats.graph_launches.fetch_add(1, Ordering::Relaxed);
        }
        Ok(launched)
    }

    fn launch_each(&mut self) -> Result<()> {
        for at in 0..self.held.operations.len() {
            let marked =
                if at % OPERATIONS_PER_TICKET == 0 { self.mark_progress_now(OPERATIONS_PER_TICKET) } else { Ok(()) };
            self.unsealed += 1;
            let (queue, operation) = (&self.stream.timeline.queue, self.held.operations[at].clone());
            // SAFETY: as above.
            marked.and_then(|()| unsafe { queue.issue(operation) }).inspect_err(|_| self.held.forget(at))?;
        }
        Ok(())
    }
}
