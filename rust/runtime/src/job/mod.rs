//! One run of a plan on a stream.
//!
//! A job can stop short at any command, because it may not wait or has run out of memory, and go on later from that
//! same command, on any thread.

mod arrays;
mod commands;
mod graph;
mod issuer;
mod libraries;
mod mailbox;

use std::sync::Arc;

use cortado_ir::{Elem, SiteId};
use cortado_plan::{ArrayId, Command, Execution, Fault, Plan, Stop};
use smallvec::SmallVec;

pub use self::arrays::Argument;
use self::arrays::Arrays;
pub use self::graph::Graph;
use self::graph::Replay;
use self::issuer::Issuer;
use self::mailbox::Mailbox;
use crate::host::check_range;
use crate::{Buffer, Context, Direction, Error, HostArray, Result, Stream, Wait};

/// How a call of [`Job::run`] ended. The job can go on only after `WouldWait` and [`Error::OutOfMemory`].
pub enum Outcome {
    /// Everything is queued, and heap arrays are written back.
    Returned(Returned),
    WouldWait,
    Threw(Fault),
    Refused(SiteId),
    /// The job needs the contents of this array parameter, which was marked as tainted.
    Tainted(usize),
}

pub struct Returned {
    pub ticket: u64,
    /// Whether the result stands only if [`Stream::take_fault`] finds nothing once the ticket is complete.
    pub may_fault: bool,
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
        Ok(Job { execution, commands: Vec::with_capacity(2), next_command: 0, stop: None, issuer, replay: None })
    }

    pub fn plan(&self) -> &Plan {
        &self.issuer.plan
    }

    /// Issues as much as `wait` allows. `heap` holds the arrays that [`Argument::Heap`] names.
    pub fn run(&mut self, heap: &mut [&mut dyn HostArray], wait: Wait) -> Result<Outcome> {
        self.issuer.arrays.check_heap(heap)?;
        match self.proceed(&mut Turn { heap, wait }) {
            Ok(outcome) | Err(Halt::With(outcome)) => Ok(outcome),
            Err(Halt::Failed(error)) => Err(error),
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
                Some(Stop::Survey { array, count }) => self.survey(array, count, turn)?,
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
            self.issuer.mailbox = Mailbox::open(&self.commands, &stop, &self.issuer.stream.context.slots);
            self.stop = Some(stop);
        }
    }

    fn read(&mut self, array: ArrayId, offset: u64, bytes: usize, turn: &mut Turn) -> Step<Vec<u8>> {
        let mut contents = vec![0; bytes];
        if let Some(index) = self.issuer.arrays.only_on_heap(array) {
            self.issuer.confirm(turn)?;
            check_range(offset, bytes as u64, turn.heap[index].byte_len() as u64)?;
            turn.heap[index].read(&mut |all| contents.copy_from_slice(&all[offset as usize..][..bytes]))?;
        } else {
            self.issuer.read(array, offset, &mut contents, &self.execution, turn)?;
        }
        Ok(contents)
    }

    fn finish(&mut self, turn: &mut Turn) -> Step<Returned> {
        let Some(Stop::Returned { scalars, arrays: returned }) = &mut self.stop else { unreachable!("it returned") };
        let issuer = &mut self.issuer;
        let written: SmallVec<[_; 4]> =
            issuer.arrays.heap_copies().filter(|(id, ..)| self.execution.usage(*id).written).collect();
        if !written.is_empty() {
            turn.may_wait()?;
        }
        let mut arrays = Vec::with_capacity(returned.len());
        for (position, &id) in returned.iter().enumerate() {
            arrays.push(match (id, returned[..position].iter().position(|&earlier| earlier == id)) {
                (None, _) => ResultArray::Null,
                (_, Some(earlier)) => ResultArray::Same(earlier),
                (Some(id), None) => issuer.result(id, self.execution.usage(id).elem)?,
            });
        }
        if !written.is_empty() {
            issuer.drain()?;
            issuer.confirm(turn)?;
            issuer.stream.context.check_wanted()?;
            for (_, index, buffer) in written {
                let download = |context: &Context| context.download(&buffer, 0, turn.heap[index]);
                issuer.transfer(Direction::ToHost, buffer.bytes(), download)?;
            }
        }
        Ok(issuer.conclude(std::mem::take(scalars), arrays)?)
    }
}
