//! Runs a plan's host code.

use std::ops::Range;
use std::sync::Arc;

use cortado_ir::{Elem, Loc, Routine, SiteId, Type, eval};
use smallvec::SmallVec;

use crate::arrays::{self, Arrays};
use crate::code::{Argument, Code, Jump, Register, Step};
use crate::cost::{Card, Choice, Decision, Limit, WAIT_SECONDS, Waits};
use crate::footprints::Footprints;
use crate::joins::Joiner;
use crate::memo::Memoised;
use crate::pieces::Cutting;
use crate::pieces::sizing::Pieces;
use crate::plan::Access;
use crate::slow::{Cause, HostTime, STORE_SECONDS};
use crate::views::View;
use crate::{ArrayId, Call, Command, Fault, Launch, LaunchArg, Plan, Slowness, Stop, Survey, Usage};

/// One call of `advance` stops at about this many commands or jumps, whichever comes first.
pub(crate) const COMMANDS_PER_CALL: usize = 256;
pub(crate) const JUMPS_PER_CALL: usize = 4096;
const MANY_REGISTERS: usize = 1024;

#[derive(Debug)]
pub struct Execution {
    plan: Arc<Plan>,
    machine: Machine,
    /// Whether it has yet to start, and may use its plan's memo.
    may_memoise: bool,
    memoised: Option<Box<Memoised>>,
    joiner: Joiner,
}

/// Is shown each step that has run, with the commands so far, and each jump that is about to be taken.
pub(crate) trait Observer {
    fn stepped(&mut self, _: &Machine, _: &Step, _: &[Command]) {}
    fn jumped(&mut self, _: &Jump) {}
}

impl Observer for () {}

#[derive(Debug)]
pub(crate) struct Machine {
    pub next: usize,
    registers: Vec<u64>,
    pub arrays: Arrays,
    /// The arrays in the frames of a recursion.
    held: Vec<u64>,
    pub footprints: Footprints,
    pub pieces: Pieces,

    launches: u64,
    /// Since the last confirmation.
    may_have_faulted: bool,
    /// The step of the last confirmation.
    pub confirmed_at: usize,
    pub card: Card,
    pub waits: Waits,
    /// The most that the cost model has expected of one choice.
    pub longest_seconds: f64,
    pub expectation: Expectation,
    pub host_time: HostTime,
}

/// What the cost model expects of the loops that an execution has launched so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Expectation {
    pub device_seconds: f64,
    /// On one core.
    pub jvm_seconds: f64,
    /// The line of the loop that loses the most time to the JVM in one go, what limits it, and that loss.
    pub worst: Option<(Loc, Limit, f64)>,
}

impl Expectation {
    pub fn add(&mut self, choice: &Choice, decision: Decision) {
        if choice.operations.is_some() {
            self.device_seconds += decision.time.seconds;
            self.jvm_seconds += decision.jvm_seconds;
            let loss = decision.time.seconds - decision.jvm_seconds;
            if self.worst.is_none_or(|it| it.2 < loss) {
                self.worst = Some((choice.loc, decision.time.limit, loss));
            }
        }
    }
}

impl Execution {
    /// `arrays` has an entry for each array parameter, the same id for the same array, and `lengths` one for each id.
    ///
    /// # Panics
    /// If an id has no length.
    pub fn new(
        plan: Arc<Plan>,
        scalars: &[u64],
        arrays: &[Option<ArrayId>],
        lengths: &[impl Into<i64> + Copy],
    ) -> Execution {
        // An execution that is replayed from a trace needs only the parameters, which are the first registers.
        let (initial, parameters) = (&plan.code.initial, plan.host.params().len());
        let mut registers = initial[..if initial.len() > MANY_REGISTERS { parameters } else { initial.len() }].to_vec();
        let types = plan.host.params().iter().map(|&param| plan.host.ty(param)).filter(|ty| !ty.is_array());
        for ((&register, &bits), ty) in plan.code.scalar_params.iter().zip(scalars).zip(types) {
            registers[register as usize] = ty.truncate(bits);
        }
        let mut elems: SmallVec<[Elem; 16]> = SmallVec::from_elem(Elem::Byte, lengths.len());
        for ((&register, &id), param) in plan.code.array_params.iter().zip(arrays).zip(&plan.arrays) {
            registers[register as usize] = arrays::handle(id);
            if let Some(id) = id {
                elems[id.0 as usize] = param.elem;
            }
        }
        let arrays = Arrays::new(elems.into_iter().zip(lengths.iter().map(|&length| length.into())));
        let footprints = Footprints::default();
        Execution {
            plan,
            may_memoise: false,
            memoised: None,
            joiner: Joiner::default(),
            machine: Machine {
                next: 0,
                registers,
                arrays,
                held: Vec::new(),
                footprints,
                pieces: Pieces::default(),
                launches: 0,
                may_have_faulted: false,
                confirmed_at: 0,
                card: Card::H100,
                waits: Waits::Allowed,
                longest_seconds: 0.0,
                expectation: Expectation::default(),
                host_time: HostTime::default(),
            },
        }
    }

    /// Has the cost model choose for this card.
    pub fn on(mut self, card: Card) -> Execution {
        self.machine.card = card;
        self
    }

    /// Has the cost model choose what a graph can hold, wherever there is a choice.
    pub fn avoid_waits(&mut self) {
        self.machine.waits = Waits::Impossible;
    }

    /// Lets it take its commands from earlier executions of the plan, and leave its own to later ones.
    pub fn memoised(mut self) -> Execution {
        self.may_memoise = true;
        self
    }

    /// Asks for a [`Command::Touch`] ahead of each use of an argument, so that only those ranges need be moved.
    pub fn track(&mut self, array: ArrayId) {
        self.machine.footprints.track(array);
    }

    /// For a plan's twin, once its arrays are tracked.
    pub fn cut(&mut self, cutting: Cutting) {
        self.may_memoise = false;
        let Machine { arrays, footprints, pieces, .. } = &mut self.machine;
        pieces.cutting = cutting;
        for &id in footprints.tracked() {
            if arrays.usage(id).bytes > cutting.streams_above {
                arrays.stream(id);
            }
        }
    }

    /// The line at which host code has stopped.
    pub fn loc(&self) -> Loc {
        self.plan.code.locs[self.steps()[0]]
    }

    /// The line of the latest [`Command::Confirm`].
    pub fn last_confirmation(&self) -> Loc {
        self.plan.code.locs[self.steps()[1]]
    }

    fn steps(&self) -> [usize; 2] {
        self.replayed().map_or([self.machine.next, self.machine.confirmed_at], |it| it.1)
    }

    fn replayed(&self) -> Option<(&[Usage], [usize; 2])> {
        self.memoised.as_ref()?.replayed()
    }

    pub(crate) fn into_machine(mut self) -> Machine {
        self.machine.complete_registers(&self.plan.code);
        self.machine
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// The bits of a scalar parameter, as a kernel is given them.
    pub fn scalar(&self, index: u32) -> u64 {
        self.machine.get(index)
    }

    /// Appends commands until there is a reason to stop. A return, a throw or a refusal is the end.
    pub fn advance(&mut self, commands: &mut Vec<Command>) -> Stop {
        let Execution { plan, machine, may_memoise, memoised, joiner } = self;
        if std::mem::take(may_memoise) && plan.memo.is_worthwhile() {
            *memoised = Some(Box::new(Memoised::new(plan, machine)));
        }
        let first = commands.len();
        let stop = match memoised {
            Some(memoised) => memoised.advance(plan, machine, commands),
            None => machine.advance(plan, commands, &mut ()),
        };
        joiner.filter(plan, commands, first, stop == Stop::Paused);
        stop
    }

    /// Whether the last [`Stop::Paused`] was only to get the device going, so that there is no cause to wait.
    pub fn has_more_ready(&self) -> bool {
        self.memoised.as_ref().is_some_and(|it| it.has_more_ready())
    }

    /// Answers [`Stop::Read`].
    pub fn supply(&mut self, bytes: &[u8]) {
        if !self.memoised.as_mut().is_some_and(|it| it.supply(bytes)) {
            self.machine.arrays.supply(bytes);
        }
    }

    /// Answers [`Stop::Survey`].
    pub fn supply_survey(&mut self, array: ArrayId, offset: u64, survey: Survey) {
        self.machine.arrays.supply_survey(array, offset, survey);
    }

    /// Answers [`Stop::Rows`].
    pub fn supply_rows(&mut self, bytes: Range<u64>) {
        self.machine.pieces.rows = Some(bytes);
    }

    pub fn usage(&self, id: ArrayId) -> Usage {
        self.replayed().map_or_else(|| self.machine.arrays.usage(id), |it| it.0[id.0 as usize])
    }
}

impl Machine {
    pub fn advance(&mut self, plan: &Plan, commands: &mut Vec<Command>, observer: &mut impl Observer) -> Stop {
        self.complete_registers(&plan.code);
        let stop = self.run(plan, commands, observer);
        self.host_time.sample(self.next);
        match &stop {
            Stop::Returned { arrays, .. } => {
                if let Some(slowness) = self.slowness(plan) {
                    plan.slowness.get_or_init(|| slowness);
                }
                plan.memo.consider(plan, self);
                arrays.iter().flatten().for_each(|&id| self.arrays.keep(id, commands));
                self.arrays.free_unless(arrays, commands);
            }
            Stop::Threw(_) | Stop::Refused(_) => self.arrays.free_unless(&[], commands),
            Stop::Read { .. } | Stop::Survey { .. } | Stop::Rows { .. } | Stop::Paused => {}
        }
        stop
    }

    fn complete_registers(&mut self, code: &Code) {
        self.registers.extend_from_slice(&code.initial[self.registers.len()..]);
    }

    pub fn scalars(&self, plan: &Plan) -> Vec<u64> {
        self.registers[..plan.scalar_count].to_vec()
    }

    pub fn get(&self, register: Register) -> u64 {
        self.registers[register as usize]
    }

    pub fn set(&mut self, register: Register, bits: u64) {
        self.registers[register as usize] = bits;
    }

    pub fn slowness(&self, plan: &Plan) -> Option<Slowness> {
        self.host_time.slowness(&self.expectation, plan)
    }

    /// A question about a heap array that nothing has written is answered from the heap. Any other waits.
    #[cold]
    fn asking(&mut self, question: Stop) -> Stop {
        if let Stop::Read { array, .. } | Stop::Survey { array, .. } = question
            && !self.arrays.is_streamed(array)
            && (!self.footprints.tracks(array) || self.arrays.usage(array).written)
        {
            self.host_time.charge(self.next, Cause::Waiting, WAIT_SECONDS);
        }
        question
    }

    fn checked_array(&self, register: Register) -> View {
        self.arrays.view(self.get(register)).expect("a null check comes before an access")
    }

    fn threw(&self, site: SiteId, details: &[Register]) -> Stop {
        Stop::Threw(Fault::new(site, details.iter().map(|&detail| self.get(detail) as i32)))
    }

    fn run(&mut self, plan: &Plan, commands: &mut Vec<Command>, observer: &mut impl Observer) -> Stop {
        let enough_commands = commands.len() + COMMANDS_PER_CALL;
        for _ in 0..JUMPS_PER_CALL {
            match self.run_block(plan, commands, observer) {
                Ok(jump) => {
                    observer.jumped(jump);
                    self.take(jump);
                }
                Err(stop) => return stop,
            }
            if commands.len() >= enough_commands {
                break;
            }
        }
        Stop::Paused
    }

    pub fn take(&mut self, jump: &Jump) {
        if !jump.moves.is_empty() {
            let moved: SmallVec<[u64; 16]> = jump.moves.iter().map(|&(from, _)| self.get(from)).collect();
            jump.moves.iter().zip(moved).for_each(|(&(_, to), bits)| self.set(to, bits));
        }
        self.next = jump.step;
    }

    fn run_block<'c>(
        &mut self,
        plan: &'c Plan,
        commands: &mut Vec<Command>,
        observer: &mut impl Observer,
    ) -> Result<&'c Jump, Stop> {
        let first = self.next;
        let outcome = loop {
            let (step, outcome) = (&plan.code.steps[self.next], self.step(plan, commands));
            if outcome.is_ok() {
                observer.stepped(self, step, commands);
            }
            if let Some(outcome) = outcome.transpose() {
                break outcome;
            }
        };
        self.host_time.steps += (self.next - first + 1) as u64;
        outcome
    }

    /// Runs the next step. If that is a jump, it is left to the caller to take.
    #[inline(always)]
    pub fn step<'c>(&mut self, plan: &'c Plan, commands: &mut Vec<Command>) -> Result<Option<&'c Jump>, Stop> {
        let code = &plan.code;
        match code.steps[self.next] {
            Step::Compute { op, from, to, args, result } => {
                self.set(result, eval::apply(op, from, to, args.map(|arg| self.get(arg))));
            }
            Step::Length { array, result } => self.set(result, u64::from(self.arrays.length(self.get(array)) as u32)),
            Step::View { elem, operands, result } => self.make_view(code, elem, operands, result),
            Step::Load { array, index, result } => {
                let element = self.arrays.load(self.checked_array(array), self.get(index), commands);
                let element = element.map_err(|question| self.asking(question))?;
                self.set(result, element);
            }
            Step::Store { array, index, value } => {
                let known = commands.len();
                self.arrays.store(self.checked_array(array), self.get(index), self.get(value), commands);
                // A store next to the one before joins its copy.
                if commands.len() > known {
                    self.host_time.charge(self.next, Cause::Storing, STORE_SECONDS);
                }
            }
            Step::New { elem, length, is_scratch, result } => {
                self.make_room(code, result, commands);
                let array = self.arrays.create(elem, self.get(length) as i32, is_scratch);
                self.set(result, array);
            }
            Step::Hold { index, array } => {
                let index = self.get(index) as usize;
                self.held.resize(self.held.len().max(index + 1), arrays::handle(None));
                self.held[index] = self.get(array);
            }
            Step::Held { index, result } => {
                let index = self.get(index) as usize;
                let array = self.held.get_mut(index).map(std::mem::take);
                self.set(result, array.unwrap_or_default());
            }
            Step::Discard { array } => self.arrays.discard(self.get(array)),
            Step::Footprint { array, ends, flags } => {
                if let Some(view) = self.arrays.view(self.get(array)) {
                    let (ends, flags) = (ends.map(|end| self.get(end) as i64), flags.map(|it| self.get(it) != 0));
                    self.footprints.declare(view, ends, flags);
                }
            }
            Step::EndFootprints => self.footprints.end(),
            Step::WantsFootprints { result } => self.set(result, self.footprints.are_wanted().into()),
            Step::Piece { op, operands, result } => {
                self.piece_step(code, (op, operands, result.unwrap_or_default()), commands)?;
            }
            Step::Check { site, holds, ref details } if self.get(holds) == 0 => return Err(self.threw(site, details)),
            Step::Check { .. } => {}
            Step::Launch { kernel, shape, ref args } => {
                let [x, y, z, shared] = shape.map(|register| self.get(register));
                let args = self.launch_args(code, args, commands);
                commands.push(Command::Launch(Launch { kernel, extent: [x, y, z], shared_bytes: shared as u32, args }));
                self.launches += 1;
            }
            Step::Call { routine, ref operands } => self.call(routine, operands, commands),
            Step::Survey { statistic, operands, result } => {
                let operand = |at: usize| (self.checked_array(operands[at]), self.get(operands[at + 1]) as i32);
                let (elements, row_starts) = (operand(0), statistic.takes_rows().then(|| operand(2)));
                let answer = crate::survey::answer(statistic, elements, row_starts, &mut self.arrays, commands);
                let answer = answer.map_err(|question| self.asking(question))?;
                self.set(result, u64::from(answer as u32));
            }
            Step::Choose { choice, ref operands, result } => {
                let operands: SmallVec<[u64; 16]> = operands.iter().map(|&operand| self.get(operand)).collect();
                let choice = &plan.choices[choice.as_u32() as usize];
                let decision = choice.decide(&self.card, self.waits, &operands);
                self.expectation.add(choice, decision);
                self.longest_seconds = self.longest_seconds.max(decision.time.seconds);
                self.set(result, decision.mask.into());
            }
            Step::LaunchCount { result } => self.set(result, self.launches),
            Step::Apart { ref numbers, result } => {
                let numbers: SmallVec<[i64; 32]> = numbers.iter().map(|&number| self.get(number) as i64).collect();
                self.set(result, cortado_ir::apart(&numbers).into());
            }
            Step::Confirm if std::mem::take(&mut self.may_have_faulted) => {
                commands.push(Command::Confirm);
                self.confirmed_at = self.next;
                self.host_time.charge(self.next, Cause::Waiting, WAIT_SECONDS);
            }
            Step::Confirm => {}
            Step::Jump(ref jump) => return Ok(Some(jump)),
            Step::Branch { condition, ref jumps } => return Ok(Some(&jumps[usize::from(self.get(condition) == 0)])),
            Step::Return { ref scalars, ref arrays } => {
                return Err(Stop::Returned {
                    scalars: scalars.iter().map(|&scalar| self.get(scalar)).collect(),
                    arrays: arrays.iter().map(|&array| self.arrays.id(self.get(array))).collect(),
                });
            }
            Step::Throw { site, ref details } => return Err(self.threw(site, details)),
            Step::Refuse(site) => return Err(Stop::Refused(site)),
        }
        self.next += 1;
        Ok(None)
    }

    /// An allocation in a loop first frees what no register holds any more, so that memory stays flat.
    fn make_room(&mut self, code: &Code, result: Register, commands: &mut Vec<Command>) {
        if std::mem::replace(&mut self.registers[result as usize], arrays::handle(None)) != arrays::handle(None) {
            let held: SmallVec<[_; 32]> = self.handles(code).map(|handle| self.arrays.id(handle)).collect();
            self.arrays.free_unless(&held, commands);
        }
    }

    /// Of all the arrays that host code can still reach.
    fn handles(&self, code: &Code) -> impl Iterator<Item = u64> {
        code.array_registers.iter().map(|&register| self.get(register)).chain(self.held.iter().copied())
    }

    fn make_view(&mut self, code: &Code, elem: Elem, operands: [Register; 3], result: Register) {
        let [array, offset, length] = operands.map(|register| self.get(register));
        let view = self.arrays.view(array).map(|whole| whole.part(offset as i64, length as i32, elem));
        self.set_view(code, result, view);
    }

    pub fn set_view(&mut self, code: &Code, register: Register, view: Option<View>) {
        if self.arrays.views.needs_sweep() {
            let held: Vec<_> = self.handles(code).collect();
            self.arrays.views.sweep(held.into_iter());
        }
        let handle = view.map_or(arrays::handle(None), |view| self.arrays.handle_of(view));
        self.set(register, handle);
    }

    fn call(&mut self, routine: Routine, operands: &[(Register, Type)], commands: &mut Vec<Command>) {
        let (sizes, factors, arrays) = Default::default();
        let access = |position| Access { reads: position + 1 < operands.len(), writes: position + 1 == operands.len() };
        let mut call = Call { routine, is_double: false, sizes, factors, arrays };
        for (position, &(register, ty)) in operands.iter().enumerate() {
            match ty {
                Type::Array(elem) => {
                    self.arrays.address(self.get(register), access(position), commands);
                    let view = self.checked_array(register);
                    assert_eq!(view, self.arrays.whole(view.array), "a library is given no view");
                    call.arrays.push(view.array);
                    call.is_double = elem == Elem::Double;
                }
                Type::I32 => call.sizes.push(self.get(register) as i32),
                _ => call.factors.push(self.get(register)),
            }
        }
        if self.footprints.are_wanted() {
            self.footprints.announce_call(&call, &self.arrays, commands);
        }
        commands.push(Command::Call(call));
    }

    /// Says which ranges of the tracked arrays the next command uses.
    fn announce(&mut self, uses: impl Iterator<Item = (Register, Access)>, commands: &mut Vec<Command>) {
        if self.footprints.are_wanted() {
            let uses = uses.filter_map(|(register, access)| Some((self.arrays.view(self.get(register))?, access)));
            self.footprints.announce(uses, &self.arrays, commands);
        }
    }

    fn launch_args(
        &mut self,
        code: &Code,
        args: &[Argument],
        commands: &mut Vec<Command>,
    ) -> SmallVec<[LaunchArg; 12]> {
        self.announce(args.iter().filter_map(|&(register, access)| Some((register, access?))), commands);
        for &(register, access) in args {
            if let Some(access) = access {
                self.arrays.prepare_input(self.get(register), access, commands);
            }
        }
        let mut words = SmallVec::new();
        for &(register, access) in args {
            let bits = self.get(register);
            match access {
                Some(access) => {
                    self.may_have_faulted |= bits == arrays::FAULT_FLAG;
                    words.push(self.arrays.address(bits, access, commands));
                    words.push(LaunchArg::Word(u64::from(self.arrays.length(bits) as u32)));
                }
                None if (register as usize) < code.scalar_params.len() => {
                    words.push(LaunchArg::Scalar { index: register, bits })
                }
                None => words.push(LaunchArg::Word(bits)),
            }
        }
        words
    }
}
