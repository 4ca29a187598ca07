//! Runs a plan's host code to the end, and turns its commands into a graph's operations.

use cortado_plan::{ArrayId, Command, Launch, LaunchArg, Stop};

use super::store::Store;
use super::{Inputs, Recording, Staged, State};
use crate::job::gates::no_gates;
use crate::job::libraries::bind;
use crate::job::{Argument, Halt, Issuer, Job, Outcome, Step, Turn};
use crate::transfer::pinned_bytes;
use crate::{Activity, Address, Direction, Error, Operation, Shared};

/// Recording more would take seconds, and gain nothing over replaying a smaller graph in a loop.
const MAX_COMMANDS: usize = 20_000;

const NEEDS_A_RESULT: &str = "code between its kernels needs a value that the device computes, such as a bound, a \
    condition, a factor or sparse indices. Leave the value in an array, and read it inside the next loop";
const NEEDS_A_VERDICT: &str = "a loop that might never end comes after one that may throw, and must wait to learn \
    whether it did. Capture the two separately";

fn uncapturable(why: &str) -> Halt {
    Error::Uncapturable(format!("the work cannot be captured: {why}.")).into()
}

impl Job {
    /// Returns false, with nothing recorded, if host code throws.
    pub(super) fn record(&mut self, state: &mut State, inputs: &Inputs, turn: &mut Turn) -> Step<bool> {
        let Some((commands, depends_on_contents)) = self.trace(inputs, turn)? else { return Ok(false) };
        let written = |id: &Option<ArrayId>| id.is_some_and(|id| self.execution.usage(id).written);
        let recording = Recording {
            plan: self.issuer.plan.clone(),
            inputs: inputs.clone(),
            depends_on_contents,
            fault_record: None,
            uploads: Vec::new(),
            downloads: Vec::new(),
            read: Vec::new(),
            written: self.issuer.arrays.parameters().iter().map(written).collect(),
            launches: 0,
            library_calls: 0,
            spans: Vec::new(),
        };
        state.store.begin();
        let (operations, arrays) = (Vec::with_capacity(commands.len()), Vec::new());
        let mut recorder = Recorder { job: self, store: &mut state.store, turn, recording, operations, arrays };
        recorder.record(&commands)?;
        let Recorder { recording, operations, .. } = recorder;
        self.issuer.install(state, operations, turn)?;
        state.recording = Some(recording);
        Ok(true)
    }

    /// The commands, and whether they depend on the contents of an array.
    fn trace(&mut self, inputs: &Inputs, turn: &mut Turn) -> Step<Option<(Vec<Command>, bool)>> {
        let (mut commands, mut depends_on_contents) = (Vec::new(), false);
        loop {
            let stop = self.execution.advance(&mut commands);
            if commands.len() > MAX_COMMANDS {
                let why = format!("it has more than {MAX_COMMANDS} steps. Capture one round, and replay it in a loop");
                return Err(uncapturable(&why));
            }
            if let Stop::Read { array, .. } | Stop::Survey { array, .. } = stop {
                if array.0 as usize >= inputs.lengths.len() || self.execution.usage(array).written {
                    return Err(uncapturable(NEEDS_A_RESULT));
                }
                depends_on_contents = true;
            }
            match stop {
                Stop::Returned { .. } => return Ok(Some((commands, depends_on_contents))),
                Stop::Threw(_) => return Ok(None),
                Stop::Refused(site) => return Err(Halt::With(Outcome::Refused(site))),
                Stop::Read { array, offset, bytes } => {
                    let contents = self.read(array, offset, bytes as usize, turn)?;
                    self.execution.supply(&contents);
                }
                Stop::Survey { array, request } => self.survey(array, request, turn)?,
                Stop::Paused => {
                    turn.may_wait()?;
                    self.issuer.stream.context.check_wanted()?;
                }
            }
        }
    }
}

impl Issuer {
    fn install(&mut self, state: &mut State, operations: Vec<Operation>, turn: &Turn) -> Step {
        if state.store.end(turn)? {
            state.executable = None;
        }
        if let Some(executable) = &state.executable {
            if executable.operations() == operations {
                return Ok(());
            }
            if !executable.is_quick_to_update(&operations) {
                turn.may_wait()?;
            }
            // Replays in flight still use the library plans that are about to be let go.
            for operation in executable.operations() {
                if let Operation::Call { plan, .. } = operation {
                    self.retained.push(plan.0.clone());
                    self.unsealed += 1;
                }
            }
        } else {
            turn.may_wait()?;
        }
        let mut executable = state.executable.take().map_or_else(|| self.stream.timeline.queue.new_executable(), Ok)?;
        // SAFETY: the operations are the plan's own, on memory that the job and the store hold.
        unsafe { executable.update(operations)? };
        state.executable = Some(executable);
        Ok(())
    }
}

struct Recorder<'a, 't, 'h> {
    job: &'a mut Job,
    store: &'a mut Store,
    turn: &'a Turn<'t, 'h>,
    recording: Recording,
    operations: Vec<Operation>,
    /// The address and bytes of each array that has been mentioned, by its id.
    arrays: Vec<Option<(Address, u64)>>,
}

impl Recorder<'_, '_, '_> {
    fn record(&mut self, commands: &[Command]) -> Step {
        let mut constant = self.stage_constants(commands)?;
        let mut unconfirmed = 0;
        for (at, command) in commands.iter().enumerate() {
            match *command {
                Command::Allocate { array, bytes } => {
                    *self.slot(array) = Some((self.store.buffer(bytes, self.turn)?, bytes))
                }
                Command::Zero { array } => {
                    let (address, bytes) = self.array(array)?;
                    self.operations.push(Operation::Zero { address, bytes });
                }
                Command::Write { array, offset, ref bytes } => {
                    let to = self.array(array)?.0 + offset;
                    self.copy(Direction::ToDevice, to, constant, bytes.len() as u64)?;
                    constant += bytes.len() as u64;
                }
                Command::Launch(ref launch) => self.launch(launch)?,
                Command::Call(ref call) => self.call(call)?,
                Command::Free { array } => {
                    let (address, _) = self.array(array)?;
                    self.store.give_back(address);
                }
                Command::Confirm if commands[unconfirmed..at].iter().any(|it| self.may_throw(it)) => {
                    return Err(uncapturable(NEEDS_A_VERDICT));
                }
                Command::Confirm => unconfirmed = at,
            }
        }
        self.write_back()
    }

    /// A grid whose checks were all made at launch takes the fault flag only for the simulator to use.
    fn may_throw(&self, command: &Command) -> bool {
        let Command::Launch(launch) = command else { return false };
        launch.args.contains(&LaunchArg::FaultFlag)
            && !self.job.issuer.plan.kernels[launch.kernel.as_u32() as usize].only_watches()
    }

    /// Puts all that host code stores into arrays, in order, where the graph can copy it from.
    fn stage_constants(&mut self, commands: &[Command]) -> Step<Address> {
        let mut constants = Vec::new();
        for command in commands {
            if let Command::Write { bytes, .. } = command {
                constants.extend_from_slice(bytes);
            }
        }
        if constants.is_empty() {
            return Ok(0);
        }
        let address = self.store.pinned(constants.len(), self.turn)?;
        self.store.wait_until_idle(self.turn)?;
        // SAFETY: the store owns the memory, and no replay is in flight.
        unsafe { pinned_bytes(address, constants.len()) }.copy_from_slice(&constants);
        Ok(address)
    }

    fn slot(&mut self, id: ArrayId) -> &mut Option<(Address, u64)> {
        self.arrays.resize(self.arrays.len().max(id.0 as usize + 1), None);
        &mut self.arrays[id.0 as usize]
    }

    /// A heap array is uploaded at its first mention.
    fn array(&mut self, id: ArrayId) -> Step<(Address, u64)> {
        if let Some(known) = *self.slot(id) {
            return Ok(known);
        }
        let needs_contents = self.job.execution.usage(id).needs_contents;
        let found = match self.job.issuer.arrays.get(id).origin {
            Argument::Resident { ref buffer, .. } => {
                self.recording.read.extend(needs_contents.then_some(id));
                (buffer.address(), buffer.bytes())
            }
            Argument::Heap { index, bytes, .. } => {
                let address = self.store.buffer(bytes, self.turn)?;
                if needs_contents && bytes > 0 {
                    let staged = self.store.pinned(bytes as usize, self.turn)?;
                    self.copy(Direction::ToDevice, address, staged, bytes)?;
                    self.recording.uploads.push(Staged { index, address: staged, bytes: bytes as usize });
                }
                (address, bytes)
            }
            Argument::Null | Argument::Scalars(_) => return Err(Halt::unallocated()),
        };
        Ok(*self.slot(id).insert(found))
    }

    fn write_back(&mut self) -> Step {
        for id in (0..self.recording.inputs.lengths.len() as u32).map(ArrayId) {
            let (Argument::Heap { index, .. }, Some((from, bytes @ 1..))) =
                (self.job.issuer.arrays.get(id).origin.clone(), *self.slot(id))
            else {
                continue;
            };
            if self.job.execution.usage(id).written {
                let uploaded = self.recording.uploads.iter().find(|upload| upload.index == index).map(|it| it.address);
                let address = uploaded.map_or_else(|| self.store.pinned(bytes as usize, self.turn), Ok)?;
                self.copy(Direction::ToHost, address, from, bytes)?;
                self.recording.downloads.push(Staged { index, address, bytes: bytes as usize });
            }
        }
        Ok(())
    }

    fn copy(&mut self, direction: Direction, to: Address, from: Address, bytes: u64) -> Step {
        self.push(Operation::Copy { direction, to, from, bytes }, || Activity::copy(direction, bytes))
    }

    fn launch(&mut self, launch: &Launch) -> Step {
        let kernel = self.job.issuer.kernel(launch, self.turn)?;
        let mut args = Vec::with_capacity(launch.args.len());
        for &arg in &launch.args {
            args.push(match arg {
                LaunchArg::Word(word) => word,
                LaunchArg::Address(id) => self.array(id)?.0,
                LaunchArg::FaultRecord | LaunchArg::FaultFlag if kernel.never_faults() => 0,
                LaunchArg::FaultRecord | LaunchArg::FaultFlag => {
                    let record = self.job.issuer.fault_record(self.turn)?;
                    self.recording.fault_record = Some(record.address());
                    if arg == LaunchArg::FaultFlag { record.flag_address() } else { record.address() }
                }
            });
        }
        args.extend(no_gates(args.len()));
        let plan = self.recording.plan.clone();
        let code = &plan.kernels[launch.kernel.as_u32() as usize];
        let (shape, shared_bytes) = (code.shape(launch.extent, kernel.occupancy()), launch.shared_bytes);
        self.recording.launches += 1;
        self.push(Operation::Launch { kernel: Shared(kernel), shape, shared_bytes, args }, || {
            Activity::kernel(&code.name)
        })
    }

    fn call(&mut self, call: &cortado_plan::Call) -> Step {
        let mut bound = Box::new(bind(call, |id| self.array(id))?);
        let plan = self.job.issuer.library_plan(&bound, self.turn)?;
        if plan.workspace_bytes() > 0 {
            bound.workspace = self.store.buffer(plan.workspace_bytes(), self.turn)?;
            self.store.give_back(bound.workspace);
        }
        self.recording.library_calls += 1;
        self.push(Operation::Call { plan: Shared(plan), call: bound }, || Activity::call(call.routine))
    }

    fn push(&mut self, operation: Operation, activity: impl FnOnce() -> Activity) -> Step {
        if self.job.issuer.profile.is_none() {
            self.operations.push(operation);
            return Ok(());
        }
        let timers = [self.store.timer()?, self.store.timer()?];
        let [start, end] = timers.clone().map(|timer| Operation::Record(Shared(timer)));
        self.operations.extend([start, operation, end]);
        self.recording.spans.push((activity(), timers));
        Ok(())
    }
}
