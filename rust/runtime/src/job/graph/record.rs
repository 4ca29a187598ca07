//! A graph as the interpreter's target: a plan's host code runs to the end, and its operations are collected.

use cortado_ir::Loc;
use cortado_plan::{ArrayId, Command, Launch, LaunchArg, MAX_GRAPH_STEPS, Part, Plan, Stop, Touch, Uncapturable};

use super::store::Store;
use super::{Effects, Inputs, Recording, ScalarWord, State};
use crate::job::arrays::Origin;
use crate::job::dependencies::no_gates;
use crate::job::interpreter::{self, Target};
use crate::job::{Caller, Halt, Issuer, Step};
use crate::operation::Words;
use crate::{Activity, Address, Direction, Error, LibraryCall, LibraryPlan, Operation, Shared};

fn uncapturable(why: Uncapturable, loc: Loc, issuer: &Issuer) -> Halt {
    Error::Uncapturable(issuer.execution.plan().source.describe(&why.at(loc))).into()
}

/// Returns false, with nothing recorded, if host code throws.
pub(super) fn record(issuer: &mut Issuer, state: &mut State, inputs: &Inputs, caller: &Caller) -> Step<bool> {
    issuer.execution.avoid_waits();
    let expected = state.executable.as_ref().map_or(0, |executable| executable.operations().len());
    let mut commands = Vec::with_capacity(expected);
    let Some(depends_on_contents) = trace(issuer, &mut commands, caller)? else { return Ok(false) };
    if needs_a_wait(&commands, issuer.execution.plan()) {
        return Err(uncapturable(Uncapturable::NeedsWait, issuer.execution.last_confirmation(), issuer));
    }
    let store = &mut state.store;
    store.begin();
    let constant = store.stage(&constants(&commands), caller)?;
    let operations = Vec::with_capacity(commands.len());
    let mut recorder = Recorder {
        issuer,
        store,
        effects: Effects::default(),
        operations,
        last: Vec::new(),
        arrays: Vec::new(),
        constant,
    };
    for command in &commands {
        interpreter::run(&mut recorder, command, caller)?;
        if let Command::Launch(launch) = command {
            recorder.note_scalars(launch);
        }
    }
    let Recorder { effects, mut operations, last, .. } = recorder;
    operations.extend(last);
    if state.store.end(caller)? {
        state.executable = None;
    }
    install(issuer, state, operations, caller)?;
    let (plan, inputs) = (issuer.execution.plan().clone(), inputs.clone());
    state.recording = Some(Recording { plan, inputs, depends_on_contents, effects });
    Ok(true)
}

/// Gives the recorded launches new values of scalars that do not steer host code, which therefore need not run.
pub(super) fn patch_scalars(issuer: &mut Issuer, state: &mut State, inputs: &Inputs, caller: &Caller) -> Step {
    let (Some(mut recording), Some(executable)) = (state.recording.take(), &state.executable) else { return Ok(()) };
    let mut operations = executable.operations().to_vec();
    for &ScalarWord { operation, word, scalar } in &recording.effects.scalar_words {
        if let Operation::Launch { args, .. } = &mut operations[operation] {
            args[word] = issuer.execution.scalar(scalar);
        }
    }
    install(issuer, state, operations, caller)?;
    recording.inputs.scalars.copy_from_slice(&inputs.scalars);
    state.recording = Some(recording);
    Ok(())
}

/// Gives whether the commands depend on the contents of an array, or `None` if host code throws.
fn trace(issuer: &mut Issuer, commands: &mut Vec<Command>, caller: &Caller) -> Step<Option<bool>> {
    let (mut depends_on_contents, mut steps) = (false, 0);
    loop {
        let known = commands.len();
        let stop = issuer.execution.advance(commands);
        steps += commands[known..].iter().filter(|command| command.is_graph_step()).count();
        if steps > MAX_GRAPH_STEPS {
            return Err(uncapturable(Uncapturable::TooLong, issuer.execution.loc(), issuer));
        }
        match stop {
            Stop::Returned { .. } => return Ok(Some(depends_on_contents)),
            Stop::Threw(_) => return Ok(None),
            Stop::Refused(site) => return Err(Halt::Refused(site)),
            Stop::Read { array, .. } | Stop::Survey { array, .. } => {
                if array.0 as usize >= issuer.arrays.lengths.len() || issuer.execution.usage(array).written {
                    return Err(uncapturable(Uncapturable::NeedsResult, issuer.execution.loc(), issuer));
                }
                depends_on_contents = true;
                issuer.answer(&stop, caller)?;
            }
            Stop::Rows { .. } => unreachable!("a graph is never in pieces"),
            Stop::Paused => {
                caller.may_wait()?;
                issuer.stream.context.check_wanted()?;
            }
        }
    }
}

/// A kernel that only watches takes the fault flag for the simulator to use, which must capture what a GPU would.
fn needs_a_wait(commands: &[Command], plan: &Plan) -> bool {
    let may_throw = |command: &Command| match command {
        Command::Launch(launch) if launch.args.contains(&LaunchArg::FaultFlag) => {
            !plan.kernels[launch.kernel.as_u32() as usize].only_watches()
        }
        _ => false,
    };
    let last_wait = commands.iter().rposition(|command| matches!(command, Command::Confirm));
    last_wait.is_some_and(|at| commands[..at].iter().any(may_throw))
}

/// All that host code stores into arrays, in order.
fn constants(commands: &[Command]) -> Vec<u8> {
    commands
        .iter()
        .flat_map(|it| if let Command::Write { bytes, .. } = it { &bytes[..] } else { &[] })
        .copied()
        .collect()
}

fn install(issuer: &mut Issuer, state: &mut State, operations: Vec<Operation>, caller: &Caller) -> Step {
    if let Some(executable) = &state.executable {
        if executable.operations() == operations {
            return Ok(());
        }
        if !executable.is_quick_to_update(&operations) {
            caller.may_wait()?;
        }
        // Replays in flight still use the library plans that are about to be let go.
        for operation in executable.operations() {
            if let Operation::Call { plan, .. } = operation {
                issuer.retained.push(plan.0.clone());
                issuer.unsealed += 1;
            }
        }
    } else {
        caller.may_wait()?;
    }
    let mut executable = state.executable.take().map_or_else(|| issuer.stream.timeline.queue.new_executable(), Ok)?;
    // SAFETY: the operations are the plan's own, on memory that the job and the store hold.
    unsafe { executable.update(operations)? };
    state.executable = Some(executable);
    Ok(())
}

struct Recorder<'a> {
    issuer: &'a mut Issuer,
    store: &'a mut Store,
    effects: Effects,
    operations: Vec<Operation>,
    /// Those that come after all others: they copy back the parts of buffers that are not aligned.
    last: Vec<Operation>,
    /// The address and bytes of each array that has been mentioned, by its id.
    arrays: Vec<Option<(Address, u64)>>,
    /// Where the bytes of host code's next store are.
    constant: Address,
}

impl Recorder<'_> {
    /// For the launch that has just been recorded.
    fn note_scalars(&mut self, launch: &Launch) {
        let operation = self.operations.iter().rposition(|it| matches!(it, Operation::Launch { .. }));
        self.effects.scalar_words.extend(launch.args.iter().enumerate().filter_map(|(word, arg)| match *arg {
            LaunchArg::Scalar { index, .. } => Some(ScalarWord { operation: operation?, word, scalar: index }),
            _ => None,
        }));
    }

    fn place(&mut self, id: ArrayId) -> &mut Option<(Address, u64)> {
        self.arrays.resize(self.arrays.len().max(id.0 as usize + 1), None);
        &mut self.arrays[id.0 as usize]
    }
}

impl Target for Recorder<'_> {
    fn issuer(&mut self) -> &mut Issuer {
        self.issuer
    }

    fn allocate(&mut self, id: ArrayId, bytes: u64, caller: &Caller) -> Step {
        *self.place(id) = Some((self.store.buffer(bytes, caller)?.address(), bytes));
        Ok(())
    }

    fn free(&mut self, id: ArrayId) {
        self.place(id).take().into_iter().for_each(|(address, _)| self.store.give_back(address));
    }

    fn locate(&mut self, id: ArrayId, caller: &Caller) -> Step<(Address, u64)> {
        if let Some(known) = *self.place(id) {
            return Ok(known);
        }
        let (usage, array) = (self.issuer.execution.usage(id), self.issuer.arrays.get(id));
        let buffer = match (&array.origin, &array.buffer) {
            (Origin::Resident { .. }, Some(buffer)) => buffer,
            (Origin::Heap(heap), _) => {
                &self.effects.heap_buffers.push_mut((id, self.store.unshared_buffer(heap.bytes, caller)?)).1
            }
            _ => return Err(Halt::unallocated()),
        };
        let (mut found, is_part) = ((buffer.address(), buffer.bytes()), buffer.is_part());
        if !buffer.is_aligned() {
            let ((part, bytes), direction) = (found, Direction::WithinDevice);
            found.0 = self.store.buffer(bytes, caller)?.address();
            self.operations.push(Operation::Copy { direction, to: found.0, from: part, bytes });
            self.last.extend(usage.written.then_some(Operation::Copy { direction, to: part, from: found.0, bytes }));
        }
        self.effects.read.extend((usage.needs_contents || is_part).then_some(id));
        self.effects.written.extend(usage.written.then_some(id));
        Ok(*self.place(id).insert(found))
    }

    /// A range is uploaded before its first use, so no earlier operation changes it, and it can go before them all.
    fn touch(&mut self, id: ArrayId, part: Part, kind: Touch, _: &Caller) -> Step {
        if matches!(self.issuer.arrays.get(id).origin, Origin::Heap(_)) {
            self.effects.touches.push((id, part, kind));
        }
        Ok(())
    }

    fn store(&mut self, id: ArrayId, offset: u64, bytes: &[u8], caller: &Caller) -> Step {
        let (direction, bytes) = (Direction::ToDevice, bytes.len() as u64);
        let copy = Operation::Copy { direction, to: self.locate(id, caller)?.0 + offset, from: self.constant, bytes };
        self.constant += bytes;
        self.emit(copy, &[id], self.issuer.profile.is_some().then(|| Activity::copy(direction, bytes)))
    }

    fn workspace(&mut self, _: &LibraryCall, plan: &dyn LibraryPlan, caller: &Caller) -> Step<Address> {
        let address = self.store.buffer(plan.workspace_bytes(), caller)?.address();
        self.store.give_back(address);
        Ok(address)
    }

    /// The job itself launches nothing, so it has no fault to wait for. [`needs_a_wait`] has found that none is needed.
    fn gate(&mut self, words: &mut Words, may_fault: bool, _: &Caller) -> Step {
        words.extend(no_gates(words.len()));
        if may_fault {
            self.effects.fault_record = self.issuer.fault_record.as_ref().map(|record| record.address());
        }
        Ok(())
    }

    fn emit(&mut self, operation: Operation, _: &[ArrayId], activity: Option<Activity>) -> Step {
        self.effects.launches += u64::from(matches!(operation, Operation::Launch { .. }));
        self.effects.library_calls += u64::from(matches!(operation, Operation::Call { .. }));
        let Some(activity) = activity else {
            self.operations.push(operation);
            return Ok(());
        };
        let timers = [self.store.timer()?, self.store.timer()?];
        let [start, end] = timers.clone().map(|timer| Operation::Record(Shared(timer)));
        self.operations.extend([start, operation, end]);
        self.effects.spans.push((activity, timers));
        Ok(())
    }
}
