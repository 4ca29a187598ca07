//! One run of a plan on a stream.
//!
//! A job can stop short at any command, because it may not wait or has run out of memory, and go on later from that
//! same command, on any thread.

mod arrays;
mod commands;
mod dependencies;
mod dry_run;
mod graph;
mod heap;
mod held;
mod interpreter;
mod issuer;
mod loading;
mod mailbox;
mod pieces;
mod reads;
mod stretches;
mod totals;

use std::cell::RefCell;
use std::sync::Arc;

use cortado_ir::{Elem, SiteId};
use cortado_plan::{ArrayId, Command, Fault, Plan, Stop};
use smallvec::SmallVec;

pub use self::arrays::{Argument, Contents};
pub(crate) use self::dependencies::Dependencies;
pub use self::dependencies::Dependency;
pub use self::dry_run::{card, may_be_refused, require_fit};
pub use self::graph::Graph;
use self::graph::Replay;
use self::issuer::Issuer;
use self::mailbox::Mailbox;
pub(crate) use self::pieces::Belts;
use self::pieces::Division;
use self::stretches::Stretches;
pub use self::totals::{Scalars, Totals};
use crate::pool::{Lease, Pool};
use crate::{Buffer, Context, Error, HostArray, InFlight, Result, Stream, Wait};

/// A long job gets a ticket this often, so that its progress shows and it is not taken for stuck.
const OPERATIONS_PER_TICKET: usize = 12;

/// Why a job has not gone on, or has not succeeded. It can go on only after `WouldWait` and [`Error::OutOfMemory`], and
/// then tries again the step that was in progress.
#[derive(Clone)]
pub enum Halt {
    WouldWait,
    Threw(Fault),
    Refused(SiteId),
    /// That job has failed, or has left an array [`Contents::Poisoned`].
    Skipped(Dependency),
    Failed(Error),
}

/// Work of which everything is queued.
pub struct Queued {
    pub ticket: u64,
    /// `None` if the work has succeeded once the ticket is complete, and nothing more is to be said of it.
    pub in_flight: Option<Arc<InFlight>>,
    pub scalars: Vec<u64>,
    pub arrays: Vec<ResultArray>,
}

pub enum ResultArray {
    Null,
    /// The very array that was given for this parameter.
    Argument(usize),
    /// The same array as the earlier result with this index.
    Same(usize),
    New(Arc<Buffer>, Elem),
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

pub(crate) type Step<T = ()> = std::result::Result<T, Halt>;

/// The arrays that [`Argument::Heap`] names.
type Heap<'a> = SmallVec<[&'a mut dyn HostArray; 8]>;

/// What one call of `run` was given.
struct Caller<'a> {
    heap: RefCell<Heap<'a>>,
    wait: Wait,
}

impl Caller<'_> {
    fn may_wait(&self) -> Step {
        if self.wait == Wait::AsNeeded { Ok(()) } else { Err(Halt::WouldWait) }
    }

    /// Growing a pool may wait. `None` if the pool has nothing left, and may not grow.
    fn borrow<T>(&self, pool: &Arc<Pool<T>>, context: &Context) -> Step<Option<Arc<Lease<T>>>> {
        let lease = match pool.take() {
            None => self.may_wait().and_then(|()| Ok(pool.take_or_grow(context)?))?,
            some => some,
        };
        Ok(lease.map(Arc::new))
    }
}

pub struct Job {
    /// The one that was submitted, whose twin may run instead.
    plan: Arc<Plan>,
    commands: Vec<Command>,
    next_command: usize,
    /// What follows `commands`; `None` until the execution has first advanced.
    stop: Option<Stop>,
    issuer: Issuer,
    replay: Option<Replay>,
    stretches: Stretches,
    division: Division,
    /// Why the last call of `run` could not go on, unless it only had to wait.
    setback: Option<Halt>,
}

impl Job {
    /// `arguments` has an entry for each of the plan's array parameters.
    pub fn new(
        stream: Arc<Stream>,
        plan: Arc<Plan>,
        scalars: &[u64],
        arguments: impl Iterator<Item = Argument>,
    ) -> Result<Job> {
        let issuer = Issuer::new(stream, plan.clone(), scalars, arguments)?;
        let (commands, stretches, division) = Default::default();
        Ok(Job {
            plan,
            commands,
            next_command: 0,
            stop: None,
            issuer,
            replay: None,
            stretches,
            division,
            setback: None,
        })
    }

    /// Makes the job a later stage of one in flight on its stream, so that it has no effect if that fails.
    pub fn follow_stage(&mut self, before: &InFlight) {
        if let Some(fault) = &before.faults.pending {
            self.issuer.dependencies.add(Dependency::StageBefore, fault.clone());
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Issues as much as `wait` allows. A job in pieces also stores to the heap.
    pub fn run(&mut self, heap: Heap, wait: Wait) -> Step<Queued> {
        self.issuer.arrays.check_heap(&heap)?;
        let caller = &Caller { heap: heap.into(), wait };
        self.issuer.held.may_wait = wait == Wait::AsNeeded;
        let halt = match self.retry(caller).and_then(|()| self.persist(caller)) {
            outcome @ (Ok(_) | Err(Halt::WouldWait)) => return outcome,
            // The launches before a halt must run, since their faults come first.
            Err(halt) => self.setback.insert(self.issuer.flush().map_or_else(Halt::from, |()| halt)).clone(),
        };
        // Had the job waited for its dependencies and its own kernels, a fault of theirs would have ended it first.
        match self.issuer.confirm(caller) {
            Ok(()) | Err(Halt::Failed(_)) => Err(halt),
            Err(earlier) => Err(earlier),
        }
    }

    /// For a job that has stopped short: the type and length of each array result that the plan allocates. It is empty
    /// unless host code has already returned.
    pub fn expected_results(&self) -> Vec<Option<(Elem, u64)>> {
        let Some(Stop::Returned { arrays, .. }) = &self.stop else { return Vec::new() };
        let results =
            self.issuer.execution.plan().tail.as_ref().map_or(&arrays[..], |tail| tail.split_arrays(arrays).0);
        let describe = |(position, id): (usize, &Option<ArrayId>)| {
            let id = id.filter(|_| !results[..position].contains(id));
            let usage = self.issuer.execution.usage(id.filter(|id| id.0 as usize >= self.issuer.arrays.lengths.len())?);
            Some((usage.elem, usage.bytes / u64::from(usage.elem.bytes())))
        };
        results.iter().enumerate().map(describe).collect()
    }

    /// Whether a command issued so far may have changed this array parameter on the device.
    pub fn wrote(&self, parameter: usize) -> bool {
        self.issuer.arrays.wrote(parameter)
    }

    /// Only a lack of memory can pass. What the job's own operations keep alive may be the memory that it lacked.
    fn retry(&mut self, caller: &Caller) -> Step {
        match self.setback.take() {
            Some(Halt::Failed(Error::OutOfMemory { requested, in_use, limit })) => {
                if !self.issuer.retained.is_empty() {
                    caller.may_wait()?;
                    self.issuer.drain()?;
                }
                self.issuer.move_baselines_to_host(caller)?;
                self.make_do(requested, requested <= limit.saturating_sub(in_use), caller)
            }
            None => Ok(()),
            Some(lasting) => Err(lasting),
        }
    }

    fn persist(&mut self, caller: &Caller) -> Step<Queued> {
        loop {
            match self.proceed(caller) {
                Err(Halt::Failed(Error::OutOfMemory { .. })) if self.relieve(caller)? => {}
                Err(Halt::Failed(lack @ Error::OutOfMemory { .. })) => return Err(self.explained(lack).into()),
                outcome => return outcome,
            }
        }
    }

    fn proceed(&mut self, caller: &Caller) -> Step<Queued> {
        let issuer = &mut self.issuer;
        if self.stop.is_none() && !issuer.stream.timeline.has_room()? {
            caller.may_wait()?;
            issuer.stream.timeline.wait_for_room()?;
        }
        if let Some(replay) = &self.replay {
            if let Some(queued) = replay.run(issuer, caller)? {
                return Ok(queued);
            }
            self.replay = None;
        }
        loop {
            // Host code has run ahead by now, so that the caller can prepare for the results while the job waits.
            if !self.commands.is_empty() {
                self.divide(caller)?;
                if caller.wait == Wait::AsNeeded {
                    self.load_ahead();
                }
            }
            let issuer = &mut self.issuer;
            while self.next_command < self.commands.len() {
                self.stretches.issue(issuer, &self.commands, &mut self.next_command, caller)?;
                self.division.has_settled = false;
                issuer.mark_progress(OPERATIONS_PER_TICKET)?;
            }
            match &mut self.stop {
                None => {}
                Some(Stop::Paused) if issuer.execution.has_more_ready() => {}
                Some(Stop::Paused) => {
                    // The device must not wait for a long loop of host code.
                    if self.commands.is_empty() {
                        issuer.flush()?;
                    }
                    issuer.pause(caller)?;
                }
                Some(Stop::Returned { scalars, arrays }) => {
                    return issuer.finish(scalars, arrays, self.plan.tail.is_some(), caller);
                }
                Some(Stop::Threw(fault)) => return Err(Halt::Threw(*fault)),
                Some(Stop::Refused(site)) => return Err(Halt::Refused(*site)),
                Some(question) => {
                    issuer.flush()?;
                    issuer.answer(question, caller)?;
                    if issuer.unsealed == 0 {
                        self.stretches.start_afresh();
                    }
                }
            }
            self.commands.clear();
            self.next_command = 0;
            let stop = issuer.execution.advance(&mut self.commands);
            if let Some(mailbox) = issuer.mailbox.take() {
                // SAFETY: the last stop was its read, which waited.
                unsafe { mailbox.close(&mut self.commands) };
            }
            issuer.mailbox =
                Mailbox::open(&self.commands, &stop, issuer.execution.plan(), &issuer.stream.context.cells);
            self.stop = Some(stop);
        }
    }
}

impl Issuer {
    /// Ends a job whose host code has returned. Later stages look for its totals if the submitted plan `has_tail`.
    fn finish(
        &mut self,
        scalars: &mut Vec<u64>,
        returned: &[Option<ArrayId>],
        has_tail: bool,
        caller: &Caller,
    ) -> Step<Queued> {
        let tail = self.execution.plan().tail.clone();
        let (returned, for_tail) = tail.as_ref().map_or((returned, &[][..]), |tail| tail.split_arrays(returned));
        self.flush()?;
        self.held.is_open = false;
        self.limit_dependencies(caller)?;
        self.find_changes(caller)?;
        self.restore_parts()?;
        let cells = self.cells_for(for_tail, caller)?;
        let mut arrays = Vec::with_capacity(returned.len());
        for (position, &id) in returned.iter().enumerate() {
            arrays.push(match (id, returned[..position].iter().position(|&earlier| earlier == id)) {
                (None, _) => ResultArray::Null,
                (_, Some(earlier)) => ResultArray::Same(earlier),
                (Some(id), None) => self.result(id)?,
            });
        }
        self.finish_pieces(caller)?;
        let mut scalars = std::mem::take(scalars);
        let totals = tail.map(|tail| self.post_totals(tail, &mut scalars, for_tail, cells)).transpose()?;
        let totals = totals.or_else(|| has_tail.then(|| Totals::known(scalars.clone())));
        Ok(self.conclude(scalars, arrays, totals)?)
    }
}
