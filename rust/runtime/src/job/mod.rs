//! One run of a plan on a stream.
//!
//! A job can stop short at any command, because it may not wait or has run out of memory, and go on later from that
//! same command, on any thread.

mod arrays;
mod commands;
mod gates;
mod graph;
mod issuer;
mod libraries;
mod mailbox;
mod totals;

use std::sync::Arc;

use cortado_ir::{Elem, SiteId};
use cortado_plan::{ArrayId, Command, Execution, Fault, Plan, Stop};

pub use self::arrays::Argument;
use self::arrays::Arrays;
pub use self::graph::Graph;
use self::graph::Replay;
use self::issuer::Issuer;
use self::mailbox::Mailbox;
pub use self::totals::Scalars;
use crate::host::check_range;
use crate::verdict::Verdict;
use crate::{Buffer, Doubt, Error, HostArray, Result, Stream, Totals, Wait};

/// How a call of [`Job::run`] ended. The job can go on only after `WouldWait` and [`Error::OutOfMemory`].
pub enum Outcome {
    /// Everything is queued.
    Returned(Returned),
    WouldWait,
    Threw(Fault),
    Refused(SiteId),
    /// The job needs the contents of this array parameter, which was marked as tainted.
    Tainted(usize),
    /// Work in flight that the job relied on has failed.
    Skipped,
}

/// If any of the flags is set, [`Stream::take_finding`] has the last word once the ticket is complete.
pub struct Returned {
    pub ticket: u64,
    /// One of the job's own kernels may fault.
    pub may_throw: bool,
    /// That, or work that it relies on may.
    pub is_in_doubt: bool,
    pub has_late_scalars: bool,
    /// It has written heap arrays, which are left to [`Stream::write_back`].
    pub writes_back: bool,
    pub scalars: Vec<u64>,
    pub arrays: Vec<ResultArray>,
}

pub enum ResultArray {
    Null,
    /// The heap array with this index.
    Heap(usize),
    /// The same array as the earlier result with this index.
    Same(usize),
    Device(Arc<Buffer>, Elem),
}

/// Ends a call of `run`, leaving the step in progress to be tried again.
enum Halt {
    With(Outcome),
    Failed(Error),
}

impl Halt {
    fn unallocated() -> Halt {
        Error::Internal("a plan used an array that it had not allocated".into()).into()
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Halt::Failed(error)
    }
}

type Step<T = ()> = std::result::Result<T, Halt>;

/// What one call of `run` was given.
struct Turn<'a, 'h> {
    heap: &'a mut [&'h mut dyn HostArray],
    wait: Wait,
}

impl Turn<'_, '_> {
    fn may_wait(&self) -> Step {
        if self.wait == Wait::AsNeeded { Ok(()) } else { Err(Halt::With(Outcome::WouldWait)) }
    }
}

pub struct Job {
    execution: Execution,
    commands: Vec<Command>,
    next_command: usize,
    /// What follows `commands`; `None` until the execution has first advanced.
    stop: Option<Stop>,
    issuer: Issuer,
    replay: Option<Box<Replay>>,
    ran_out: bool,
}

impl Job {
    /// `arguments` has an entry for each of the plan's array parameters.
    pub fn new(stream: Arc<Stream>, plan: Arc<Plan>, scalars: &[u64], arguments: &[Argument]) -> Result<Job> {
        if scalars.len() != plan.scalar_count || arguments.len() != plan.arrays.len() {
            return Err(Error::Misuse(format!("the arguments do not match the parameters of {}", plan.name)));
        }
        let (arrays, lengths) = Arrays::new(&plan, arguments)?;
        arrays.order(&stream.timeline)?;
        let execution = Execution::new(plan.clone(), scalars, arrays.parameters(), &lengths);
        let issuer = Issuer::new(stream, plan, arrays);
        Ok(Job {
            execution,
            commands: Vec::with_capacity(2),
            next_command: 0,
            stop: None,
            issuer,
            replay: None,
            ran_out: false,
        })
    }

    /// Makes the job a later stage of one in flight on its stream, so that it has no effect if that fails.
    pub fn follow_stage(&mut self, doubt: Arc<Doubt>) {
        self.issuer.gates.behind_stage(doubt);
    }

    pub fn plan(&self) -> &Plan {
        &self.issuer.plan
    }

    /// Issues as much as `wait` allows. `heap` holds the arrays that [`Argument::Heap`] names.
    pub fn run(&mut self, heap: &mut [&mut dyn HostArray], wait: Wait) -> Result<Outcome> {
        self.issuer.arrays.check_heap(heap)?;
        // What the job's own operations keep alive may be the memory that it lacked.
        if std::mem::take(&mut self.ran_out) && wait == Wait::AsNeeded && !self.issuer.retained.is_empty() {
            self.issuer.drain()?;
        }
        match self.proceed(&mut Turn { heap, wait }) {
            Ok(outcome) | Err(Halt::With(outcome)) => Ok(outcome),
            Err(Halt::Failed(error)) => {
                self.ran_out = matches!(error, Error::OutOfMemory { .. });
                Err(error)
            }
        }
    }

    /// Whether a command issued so far may have changed this array parameter on the device.
    pub fn wrote(&self, parameter: usize) -> bool {
        if let Some(replay) = &self.replay {
            return replay.wrote(parameter);
        }
        let arrays = &self.issuer.arrays;
        arrays.parameters()[parameter].is_some_and(|id| arrays.was_used(id) && self.execution.usage(id).written)
    }

    /// Whether the job fails if the work in flight that wrote this array parameter does.
    pub fn relied_on(&self, parameter: usize) -> bool {
        self.issuer.arrays.parameters()[parameter].is_some_and(|id| self.issuer.arrays.was_relied_on(id))
    }

    fn proceed(&mut self, turn: &mut Turn) -> Step<Outcome> {
        if self.stop.is_none() && !self.issuer.stream.has_room()? {
            turn.may_wait()?;
            self.issuer.stream.wait_for_room()?;
        }
        if let Some(mut replay) = self.replay.take() {
            let outcome = self.replay(&mut replay, turn).transpose();
            if let Some(outcome) = outcome {
                self.replay = Some(replay);
                return outcome;
            }
        }
        loop {
            while let Some(command) = self.commands.get(self.next_command) {
                self.issuer.issue(command, &self.execution, turn)?;
                self.next_command += 1;
            }
            match self.stop {
                None => {}
                Some(Stop::Paused) => self.issuer.pause(turn)?,
                Some(Stop::Read { array, offset, bytes }) => {
                    let contents = self.read(array, offset, bytes as usize, turn)?;
                    self.execution.supply(&contents);
                }
                Some(Stop::Survey { array, ref request }) => self.survey(array, request.clone(), turn)?,
                Some(Stop::Threw(fault)) => return self.issuer.confirm(turn).map(|()| Outcome::Threw(fault)),
                Some(Stop::Refused(site)) => return self.issuer.confirm(turn).map(|()| Outcome::Refused(site)),
                Some(Stop::Returned { .. }) => return self.finish(turn).map(Outcome::Returned),
            }
            self.commands.clear();
            self.next_command = 0;
            let stop = self.execution.advance(&mut self.commands);
            if let Some(mailbox) = self.issuer.mailbox.take() {
                // SAFETY: the last stop was its read, which waited.
                unsafe { mailbox.close(&mut self.commands) };
            }
            let cells = &self.issuer.stream.context.cells;
            self.issuer.mailbox = Mailbox::open(&self.commands, &stop, &self.issuer.plan, cells);
            self.stop = Some(stop);
        }
    }

    fn read(&mut self, array: ArrayId, offset: u64, bytes: usize, turn: &mut Turn) -> Step<Vec<u8>> {
        let mut contents = vec![0; bytes];
        if let Some(index) = self.issuer.arrays.only_on_heap(array) {
            self.issuer.confirm_own(turn)?;
            check_range(offset, bytes as u64, turn.heap[index].byte_len() as u64)?;
            turn.heap[index].read(&mut |all| contents.copy_from_slice(&all[offset as usize..][..bytes]))?;
        } else {
            self.issuer.read(array, offset, &mut contents, &self.execution, turn)?;
        }
        Ok(contents)
    }

    fn finish(&mut self, turn: &mut Turn) -> Step<Returned> {
        let Some(Stop::Returned { scalars, arrays: returned }) = &mut self.stop else { unreachable!("it returned") };
        let (issuer, execution) = (&mut self.issuer, &self.execution);
        let tail = execution.plan().tail.as_ref();
        let (returned, for_tail) = tail.map_or((&returned[..], &[][..]), |tail| tail.split_arrays(returned));
        issuer.limit_gates(turn)?;
        let cells = issuer.cells_for(for_tail, turn)?;
        let mut arrays = Vec::with_capacity(returned.len());
        for (position, &id) in returned.iter().enumerate() {
            arrays.push(match (id, returned[..position].iter().position(|&earlier| earlier == id)) {
                (None, _) => ResultArray::Null,
                (_, Some(earlier)) => ResultArray::Same(earlier),
                (Some(id), None) => issuer.result(id, execution.usage(id).elem)?,
            });
        }
        let (mut results, mut verdict) = (std::mem::take(scalars), Verdict::default());
        if let Some(tail) = tail {
            let scalars = results.split_off(results.len() - tail.plan.scalar_count);
            let posted = for_tail.iter().flatten().zip(cells).map(|(&id, cell)| {
                let usage = execution.usage(id);
                issuer.post_total(id, &cell).map(|()| (cell, usage.length as usize * usage.elem.bytes() as usize))
            });
            let arrays = posted.collect::<Step<_>>()?;
            verdict.totals = Some(Arc::new(Totals { tail: tail.clone(), scalars, arrays, results: results.clone() }));
        }
        let written = issuer.arrays.heap_copies().filter(|(id, ..)| execution.usage(*id).written);
        verdict.write_backs = written.map(|(_, index, buffer)| (index, buffer)).collect();
        Ok(issuer.conclude(results, arrays, verdict)?)
    }
}
