//! Issues the small launches of a long host loop as a graph, a **stretch** of them at a time.
//!
//! The driver takes about a quarter as long for a kernel of a graph as for a launch of its own, and less than half where the
//! arguments have to be changed first. So a stretch needs only to have the same kernels as the one before.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cortado_ir::KernelId;
use cortado_plan::{ArrayId, Command, Part, Touch};

use super::interpreter::{self, Target};
use super::{Caller, Issuer, Step};
use crate::operation::Words;
use crate::{Activity, Address, Executable, LibraryCall, LibraryPlan, Operation};

/// Making a graph takes as long as many launches, so a job first issues this many one by one.
const PATIENCE: usize = 256;
/// The most launches of a stretch.
const LENGTH: usize = 32;
/// A launch with more points takes longer to run than to issue.
const MAX_POINTS: u64 = 1 << 22;

#[derive(Default)]
pub(super) struct Stretches {
    /// The launches that have been issued one by one since the graph was last used or made.
    singles: usize,
    /// With the kernels that it launches.
    graph: Option<(Box<dyn Executable>, Vec<KernelId>)>,
}

impl Stretches {
    /// Issues a stretch from the start of `commands`, or else the first alone. Gives how many commands that has done.
    pub fn issue(&mut self, issuer: &mut Issuer, commands: &[Command], caller: &Caller) -> Step<usize> {
        let is_launch = matches!(commands[0], Command::Launch(_));
        if is_launch && issuer.profile.is_none() && (self.graph.is_some() || self.singles >= PATIENCE) {
            let upcoming = small_launches(commands);
            if let Some(length) = self.length(&upcoming) {
                let (stretch, kernels) = (&commands[..=upcoming[length - 1].0], &upcoming[..length]);
                if self.launch(issuer, stretch, kernels.iter().map(|it| it.1).collect(), caller)? {
                    return Ok(stretch.len());
                }
            }
        }
        interpreter::run(issuer, &commands[0], caller)?;
        self.singles += usize::from(is_launch);
        Ok(1)
    }

    /// How many of some launches make a stretch.
    fn length(&self, upcoming: &[(usize, KernelId)]) -> Option<usize> {
        let kernels = || upcoming.iter().map(|it| it.1);
        match &self.graph {
            Some((_, own)) if kernels().take(own.len()).eq(own.iter().copied()) => Some(own.len()),
            _ if self.singles < PATIENCE || upcoming.len() < LENGTH => None,
            _ => {
                let repeats = |&period: &usize| kernels().zip(kernels().skip(period)).all(|(a, b)| a == b);
                // Steps often take turns with two arrays, and an even number of them then needs no change of arguments.
                let period = (1..=upcoming.len() / 2).find(repeats)?;
                let period = if 2 * period <= LENGTH { 2 * period } else { period };
                Some(LENGTH / period * period)
            }
        }
    }

    /// False if nothing was launched. A graph is only a short cut, so the failure to make one is not the job's.
    fn launch(
        &mut self,
        issuer: &mut Issuer,
        stretch: &[Command],
        kernels: Vec<KernelId>,
        caller: &Caller,
    ) -> Step<bool> {
        caller.may_wait()?;
        let Some(operations) = collect(issuer, stretch, caller)? else { return Ok(false) };
        let (queue, count) = (&issuer.stream.timeline.queue, operations.len());
        self.singles = 0;
        let graph = self.graph.take().map_or_else(|| queue.new_executable(), |it| Ok(it.0));
        // SAFETY: these are the plan's own operations, and the job's ticket retains what they name.
        let Ok(graph) = graph.and_then(|mut it| unsafe { it.update(operations) }.map(|()| it)) else {
            return Ok(false);
        };
        issuer.unsealed += count;
        // SAFETY: as above.
        unsafe { graph.launch(&***queue)? };
        self.graph = Some((graph, kernels));
        let stats = &issuer.stream.context.stats;
        stats.graph_launches.fetch_add(1, Ordering::Relaxed);
        stats.kernel_launches.fetch_add(count as u64, Ordering::Relaxed);
        Ok(true)
    }
}

/// The position and kernel of each launch, up to the first command that cannot be in a stretch.
fn small_launches(commands: &[Command]) -> Vec<(usize, KernelId)> {
    let kernel = |(position, command): (usize, &Command)| match command {
        Command::Launch(it) if it.extent.into_iter().fold(1, u64::saturating_mul) <= MAX_POINTS => {
            Some(Some((position, it.kernel)))
        }
        Command::Touch { .. } => Some(None),
        _ => None,
    };
    commands.iter().enumerate().map_while(kernel).flatten().take(2 * LENGTH).collect()
}

/// None if the job's dependencies have changed meanwhile, since earlier operations may name the records of former ones.
fn collect(issuer: &mut Issuer, stretch: &[Command], caller: &Caller) -> Step<Option<Vec<Operation>>> {
    let before = issuer.dependencies.records.clone();
    let mut collector = Collector { issuer, operations: Vec::with_capacity(LENGTH) };
    stretch.iter().try_for_each(|command| interpreter::run(&mut collector, command, caller))?;
    let after = &collector.issuer.dependencies.records;
    Ok(before.iter().map(Arc::as_ptr).eq(after.iter().map(Arc::as_ptr)).then_some(collector.operations))
}

/// Keeps a stretch's launches back. A range of a heap array is uploaded before its first use, so it can go before them
/// all, and touching it again does nothing.
struct Collector<'a> {
    issuer: &'a mut Issuer,
    operations: Vec<Operation>,
}

impl Target for Collector<'_> {
    fn issuer(&mut self) -> &mut Issuer {
        self.issuer
    }

    fn allocate(&mut self, _: ArrayId, _: u64, _: &Caller) -> Step {
        unreachable!("a stretch allocates nothing")
    }

    fn free(&mut self, _: ArrayId) {
        unreachable!("a stretch frees nothing")
    }

    fn locate(&mut self, id: ArrayId, caller: &Caller) -> Step<(Address, u64)> {
        self.issuer.locate(id, caller)
    }

    fn touch(&mut self, id: ArrayId, part: Part, kind: Touch, caller: &Caller) -> Step {
        self.issuer.touch(id, part, kind, caller)
    }

    fn store(&mut self, _: ArrayId, _: u64, _: &[u8], _: &Caller) -> Step {
        unreachable!("a stretch has no stores of host code")
    }

    fn workspace(&mut self, _: &LibraryCall, _: &dyn LibraryPlan, _: &Caller) -> Step<Address> {
        unreachable!("a stretch calls no library")
    }

    fn gate(&mut self, words: &mut Words, may_fault: bool, caller: &Caller) -> Step {
        self.issuer.gate(words, may_fault, caller)
    }

    fn emit(&mut self, operation: Operation, arrays: &[ArrayId], _: Option<Activity>) -> Step {
        arrays.iter().for_each(|&id| self.issuer.note_use(id));
        self.operations.push(operation);
        Ok(())
    }
}
