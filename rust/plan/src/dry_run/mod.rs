//! Runs a plan's host code with no device, to say what a submission of the same arguments will do.
//!
//! The interpreter is the one that submissions use, driven a step at a time. No kernel runs, so what kernels would
//! compute is *unknown*: each register and array element is either known, or marked with the line that read the value
//! on which it depends. An unknown value that only flows into results or kernels changes nothing. At a branch on one,
//! the run skips to where the two sides meet again, and notes what it left out as depending on that value. For
//!
//! ```java
//! do { error = relax(grid); } while (error > limit);
//! scale(grid);
//! ```
//!
//! it counts one `relax`, one wait and `scale`, and notes that further launches of `relax` depend on `error`.
//!
//! It assumes that no kernel throws, and that every check of an unknown value passes.

mod account;
mod contents;
mod copies;
mod memory;
mod region;
mod text;
mod unknown;
mod windows;
mod work;

use std::ops::Range;

use cortado_ir::{KernelId, Loc, Reason};
use rustc_hash::FxHashMap;

pub use self::account::{Account, Ending};
use self::account::{Event, Wait};
use self::contents::Contents;
use self::copies::Copies;
use self::region::Regions;
pub(crate) use self::work::Budget;
pub use self::work::Work;
use crate::code::{Register, Step};
use crate::cost::Card;
use crate::execution::{COMMANDS_PER_CALL, JUMPS_PER_CALL, Machine};
use crate::joins::Joiner;
use crate::pieces::{Cutting, WindowContents};
use crate::views::View;
use crate::{ArrayId, Command, Execution, Launch, LaunchArg, MAX_GRAPH_STEPS, Part, Plan, Stop, Touch, Uncapturable};

/// The run is cut short after so many launches, calls and stores, or so many steps, to keep it well under a second.
pub const MAX_OPERATIONS: u64 = 100_000;
pub const MAX_STEPS: u64 = 10_000_000;

/// The same for a brief run.
const BRIEF_OPERATIONS: u64 = 64;
const BRIEF_STEPS: u64 = 20_000;

/// A survey takes in a heap array in pieces of this size.
const PIECE_BYTES: u64 = 1 << 20;

/// A distinct array among the arguments.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub length: i64,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Heap,
    Device,
    /// It belongs on the device, and has yet to be uploaded.
    BoundForDevice,
}

/// What a dry run may ask of the heap and the device.
pub trait Surroundings {
    type Error;

    fn card(&self) -> Card;
    fn memory_limit(&self) -> u64;
    fn read(&self, array: ArrayId, offset: u64, into: &mut [u8]) -> Result<(), Self::Error>;
    fn bytes_of_rows(&self, array: ArrayId, rows: Range<u64>) -> Range<u64>;
    /// Why the device cannot run a launch of a grid, if it cannot.
    fn misfit(&self, launch: &Launch) -> Result<Option<(Reason, String)>, Self::Error>;
}

fn follow<S: Surroundings>(
    mut execution: Execution,
    work: &Work<S>,
    cutting: Option<Cutting>,
    budget: Budget,
) -> Result<Account, S::Error> {
    let Work { arguments, surroundings, .. } = *work;
    let plan = &execution.plan().clone();
    let ids = || (0..).map(ArrayId).zip(arguments);
    ids().filter(|it| it.1.home == Home::Heap).for_each(|(id, _)| execution.track(id));
    cutting.into_iter().for_each(|cutting| execution.cut(cutting));
    let may_write = |id| work.parameters_of(id).any(|at| plan.arrays[at].may_write);
    let mut run = Run {
        plan,
        arguments,
        surroundings,
        cutting,
        budget,
        windows: FxHashMap::default(),
        unknown: vec![None; plan.code.initial.len()],
        unknown_held: None,
        contents: ids().map(|(id, it)| Contents::of_argument(it.home, may_write(id))).collect(),
        copies: ids().map(|(id, _)| Copies::new(execution.usage(id))).collect(),
        machine: execution.into_machine(),
        regions: Regions::new(&plan.code),
        commands: Vec::new(),
        locs: Vec::new(),
        joiner: Joiner::default(),
        graph_steps: 0,
        is_unconfirmed: false,
        grids: FxHashMap::default(),
        account: Account::default(),
    };
    for (id, _) in ids().filter(|it| it.1.home == Home::BoundForDevice) {
        run.account.add(Event::ToDevice, plan.source.entry(), run.bytes_of(id));
    }
    run.account.ending = run.run()?;
    run.account.slowness = run.machine.slowness(plan);
    run.account.kernel_seconds = run.machine.expectation.device_seconds;
    Ok(run.account)
}

struct Run<'a, S> {
    plan: &'a Plan,
    arguments: &'a [Argument],
    surroundings: &'a S,
    cutting: Option<Cutting>,
    budget: Budget,
    /// Those that are open, each with the line that last wrote it.
    windows: FxHashMap<ArrayId, (WindowContents, Loc)>,
    machine: Machine,
    /// For each register whose value is unknown, the line of the read on which it depends.
    unknown: Vec<Option<Loc>>,
    /// The same for all the arrays that a recursion holds.
    unknown_held: Option<Loc>,
    /// By [`ArrayId`], as is the next, which is only of the arguments.
    contents: Vec<Contents>,
    copies: Vec<Copies>,
    regions: Regions<'a>,
    /// Those that have yet to be counted, and the line of each.
    commands: Vec<Command>,
    locs: Vec<Loc>,
    joiner: Joiner,
    graph_steps: usize,
    /// Whether a kernel that may fault has been launched since the last wait.
    is_unconfirmed: bool,
    /// For each grid, the most shared memory with which it has been found to fit the device, and whether it can fault.
    grids: FxHashMap<KernelId, (u32, bool)>,
    account: Account,
}

impl<S: Surroundings> Run<'_, S> {
    fn run(&mut self) -> Result<Ending, S::Error> {
        let mut jumps = 0;
        loop {
            let (at, known) = (self.machine.next, self.commands.len());
            let outcome = self.step();
            self.machine.host_time.steps += 1;
            self.note_commands(at, known);
            let stop = match outcome {
                Ok(false) => continue,
                Ok(true) if jumps + 1 < JUMPS_PER_CALL && self.commands.len() < COMMANDS_PER_CALL => {
                    jumps += 1;
                    continue;
                }
                Ok(true) => Some(Stop::Paused),
                Err(stop) => stop,
            };
            // A submission issues its commands at the same points, so it joins the same stores into one copy.
            jumps = 0;
            self.machine.host_time.sample(self.machine.next);
            if let Some(ending) = self.count_commands(stop == Some(Stop::Paused))? {
                return Ok(ending);
            }
            let loc = self.plan.code.locs[at];
            match stop {
                None => return Ok(Ending::Undecided),
                Some(Stop::Returned { arrays, .. }) => {
                    self.count_results(&arrays, at);
                    return Ok(Ending::Returned);
                }
                Some(Stop::Threw(fault)) => return Ok(Ending::Threw(fault)),
                Some(Stop::Refused(site)) => return Ok(Ending::Refused(site)),
                Some(Stop::Rows { array, rows }) => {
                    self.machine.pieces.rows = Some(self.surroundings.bytes_of_rows(array, rows));
                }
                Some(Stop::Survey { .. }) if self.budget.is_brief => return Ok(Ending::CutShort),
                Some(question @ (Stop::Read { .. } | Stop::Survey { .. })) => self.answer(question, loc)?,
                Some(Stop::Paused) => {}
            }
            let (operations, steps) =
                if self.budget.is_brief { (BRIEF_OPERATIONS, BRIEF_STEPS) } else { (MAX_OPERATIONS, MAX_STEPS) };
            if self.account.operations() > operations || self.machine.host_time.steps > steps {
                return Ok(Ending::CutShort);
            }
        }
    }

    fn is_on_heap(&self, id: ArrayId) -> bool {
        self.arguments.get(id.0 as usize).is_some_and(|it| it.home == Home::Heap)
    }

    /// Whether host code reads the array from the heap, with no copy from the device.
    fn is_current(&self, id: ArrayId) -> bool {
        self.is_on_heap(id) && !self.copies[id.0 as usize].is_written()
    }

    fn bytes_of(&self, id: ArrayId) -> u64 {
        self.machine.arrays.usage(id).bytes
    }

    fn range_of(&self, id: ArrayId, part: &Part) -> Range<u64> {
        match part {
            Part::Bytes(range) => range.clone(),
            Part::Rows(rows) => self.surroundings.bytes_of_rows(id, rows.clone()),
        }
    }

    /// What is in a register, if that is known and is not null.
    fn view(&self, register: Register) -> Option<View> {
        self.machine.arrays.view(self.machine.get(register)).filter(|_| self.unknown[register as usize].is_none())
    }

    fn array(&self, register: Register) -> Option<ArrayId> {
        self.view(register).map(|view| view.array)
    }

    /// Gives a line to the commands from `first` on, which step `at` has made, and forgets what they overwrite.
    fn note_commands(&mut self, at: usize, first: usize) {
        for index in first..self.commands.len() {
            self.locs.push(self.plan.code.locs[at]);
            if let Command::Touch { array, ref part, kind: Touch::Overwrite | Touch::Update } = self.commands[index]
                && self.is_on_heap(array)
            {
                let range = self.range_of(array, part);
                self.contents[array.0 as usize].forget(range);
            }
        }
    }

    /// Gives the device's refusal of a grid or the lack of memory, which is the end.
    fn count_commands(&mut self, is_paused: bool) -> Result<Option<Ending>, S::Error> {
        let (commands, mut joined) = (self.commands.drain(..).zip(self.locs.drain(..)), Vec::new());
        self.joiner.pass(self.plan, commands, is_paused, &mut |command, loc| joined.push((command, loc)));
        for (command, loc) in joined {
            self.graph_steps += usize::from(command.is_graph_step());
            if self.graph_steps > MAX_GRAPH_STEPS {
                self.account.uncapturable.get_or_insert((Uncapturable::TooLong, loc));
            }
            match command {
                Command::Open { array, window } => self.open(array, window, loc),
                Command::Close { array } => self.close(array),
                Command::Touch { array, part, kind } if self.windows.contains_key(&array) => {
                    self.touch_window(array, &part, kind, loc);
                }
                Command::Touch { array, part, kind } => self.touch(array, self.range_of(array, &part), kind, loc),
                Command::Write { array, offset, bytes } => {
                    self.touch(array, offset..offset + bytes.len() as u64, Touch::Overwrite, loc);
                    self.account.add(Event::Store, loc, 1);
                }
                Command::Launch(launch) => {
                    if let Some((reason, problem)) = self.misfit(&launch)? {
                        return Ok(Some(Ending::Unfit(reason, problem, loc)));
                    }
                    launch.arrays().for_each(|array| self.hold_whole(array, loc));
                    self.account.add_launch(&launch, loc);
                    let can_fault = self.grids.get(&launch.kernel).is_none_or(|grid| grid.1);
                    self.is_unconfirmed |= can_fault && launch.args.contains(&LaunchArg::FaultFlag);
                    self.account.may_throw |= self.is_unconfirmed;
                }
                Command::Call(call) => self.account.add(Event::Call(call.routine), loc, 1),
                Command::Confirm => {
                    self.confirm(loc);
                    if self.account.may_throw {
                        self.account.needs_wait = Some(loc);
                    }
                }
                Command::Allocate { array, bytes } => self.allocate(array, bytes, loc),
                Command::Free { array } => self.account.memory.release(array),
                Command::Zero { .. } | Command::Put { .. } => {}
            }
            if self.account.memory.peak > self.budget.bytes {
                return Ok(Some(Ending::OutOfMemory));
            }
        }
        Ok(None)
    }

    /// A grid is the one kind of kernel that is generated here, since only its code says whether it fits and can fault.
    fn misfit(&mut self, launch: &Launch) -> Result<Option<(Reason, String)>, S::Error> {
        let kernel = &self.plan.kernels[launch.kernel.as_u32() as usize];
        let known = self.grids.get(&launch.kernel).copied();
        if !kernel.geometry.is_grid() || known.is_some_and(|grid| grid.0 >= launch.shared_bytes) {
            return Ok(None);
        }
        let can_fault = known.map_or_else(|| !kernel.only_watches(), |grid| grid.1);
        self.grids.insert(launch.kernel, (launch.shared_bytes, can_fault));
        self.surroundings.misfit(launch)
    }

    fn touch(&mut self, id: ArrayId, range: Range<u64>, kind: Touch, loc: Loc) {
        if self.is_on_heap(id) {
            self.hold_whole(id, loc);
            let uploaded = self.copies[id.0 as usize].touch(range, kind, loc);
            self.account.add(Event::ToDevice, loc, uploaded);
        }
    }

    fn confirm(&mut self, loc: Loc) {
        if std::mem::take(&mut self.is_unconfirmed) {
            self.account.add(Event::Wait(Wait::Fault), loc, 1);
        }
    }

    /// Answers a read or a survey. What is supplied matters only where [`Contents`] says that it is the heap's.
    fn answer(&mut self, question: Stop, loc: Loc) -> Result<(), S::Error> {
        let (id, range) = match &question {
            Stop::Read { array, offset, bytes } => (*array, *offset..offset + u64::from(*bytes)),
            Stop::Survey { array, offset, request } => {
                (*array, *offset..offset + request.count as u64 * size_of::<i32>() as u64)
            }
            _ => unreachable!("the stop asks nothing"),
        };
        let is_changed = id.0 as usize >= self.arguments.len() || self.machine.arrays.usage(id).written;
        if is_changed {
            self.account.uncapturable.get_or_insert((Uncapturable::NeedsResult, loc));
        }
        let bytes = range.end - range.start;
        if self.is_current(id) {
            self.confirm(loc);
        } else if !is_changed && matches!(question, Stop::Survey { .. }) {
            // The survey of an array on the device is kept until something writes the array.
            self.account.add(Event::Wait(Wait::Indices), loc, 1);
            self.account.add_range(Event::ToHost, loc, 0..=bytes);
        } else {
            self.is_unconfirmed = false;
            self.touch(id, range.clone(), Touch::Read, loc);
            self.account.add(Event::Wait(Wait::Value), loc, 1);
            self.account.add(Event::ToHost, loc, bytes);
        }
        let read = |range: Range<u64>| {
            let mut contents = vec![0; (range.end - range.start) as usize];
            if self.is_on_heap(id) {
                self.surroundings.read(id, range.start, &mut contents)?;
            }
            Ok(contents)
        };
        match question {
            Stop::Survey { request, .. } if self.is_current(id) => {
                let mut survey = request.resume(None);
                for start in range.clone().step_by(PIECE_BYTES as usize) {
                    survey.extend(&read(start..range.end.min(start + PIECE_BYTES))?);
                }
                self.machine.arrays.supply_survey(id, range.start, survey);
            }
            Stop::Survey { request, .. } => self.machine.arrays.supply_survey(id, range.start, request.placeholder()),
            _ => {
                let contents = read(range)?;
                self.machine.arrays.supply(&contents);
            }
        }
        Ok(())
    }

    /// Counts what goes back to the heap once step `at` has returned.
    fn count_results(&mut self, returned: &[Option<ArrayId>], at: usize) {
        for (loc, bytes) in self.copies.iter().flat_map(Copies::downloads) {
            self.account.add_range(Event::ToHost, loc, bytes);
        }
        let results = self.plan.tail.as_ref().map_or(returned.len(), |tail| tail.split_arrays(returned).0.len());
        for (position, &id) in returned.iter().enumerate() {
            let is_new = position >= results || !returned[..position].contains(&id);
            if let Some(id) = id.filter(|&id| is_new && !self.is_on_heap(id)) {
                let loc = self.contents[id.0 as usize].written_at.unwrap_or(self.plan.source.entry());
                self.account.add(Event::Result, loc, self.bytes_of(id));
            }
        }
        if let Step::Return { arrays, .. } = &self.plan.code.steps[at] {
            self.note_if_unknown(arrays.iter().copied(), account::Dependent::Copies, self.plan.source.entry());
        }
    }
}
