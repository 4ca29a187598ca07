//! Spares a plan that is run again and again most of its host code.
//!
//! A **trace** is one path through host code. It has the commands, the arithmetic from the inputs that have been seen
//! to vary, and a guard for each decision that depends on those. An execution that passes a trace's guards takes its
//! commands, with the new values patched in. Any other is interpreted, and may leave a further trace. If a guard fails
//! after a read, the interpreter catches up from the start, with the answers that were given.

mod recorder;
mod replay;
mod trace;
mod values;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashSet;

use self::recorder::Recorder;
use self::replay::Replay;
use self::trace::Trace;
use crate::cost::{Card, Choice, Waits};
use crate::execution::Machine;
use crate::{ArrayId, Command, Plan, Stop, Usage};

/// Fewer steps are interpreted about as quickly as a trace is found.
const MIN_STEPS: u64 = 500;
/// For all of a plan's traces together.
const MAX_BYTES: usize = 4 << 20;
const MAX_TRACES: usize = 16;

/// Recording takes a few times as long as interpreting, so it is paid for by the executions before it. One that a
/// trace served earns the most. Work whose traces never serve is thus seldom recorded.
const CREDIT_FOR_A_MISS: u32 = 1;
const CREDIT_FOR_A_HIT: u32 = 32;
const COST_OF_RECORDING: u32 = 64;
const MAX_DEBT: u32 = 16 * COST_OF_RECORDING;

/// All that an execution depends on, but for the contents of arrays.
#[derive(Clone, Debug)]
struct Inputs {
    scalars: Vec<u64>,
    shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
struct Shape {
    /// The handle in each array parameter.
    parameters: Vec<u64>,
    usages: Vec<Usage>,
    tracked: Vec<ArrayId>,
    card: Card,
    waits: Waits,
    forcings: u64,
}

/// The inputs that have been seen to change.
#[derive(Clone, Debug, Default)]
struct Varying {
    scalars: Vec<bool>,
    /// The numbers of steps.
    loads: FxHashSet<usize>,
}

/// What a plan remembers of its executions.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    /// Whether one of them had enough steps.
    is_worthwhile: AtomicBool,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// The last to be used comes first.
    traces: Vec<Arc<Trace>>,
    last_scalars: Vec<u64>,
    varying: Varying,
    debt: u32,
}

/// An execution of a plan that has a memo worth using.
#[derive(Debug)]
pub(crate) struct Memoised {
    inputs: Inputs,
    mode: Mode,
}

#[derive(Debug)]
enum Mode {
    Replaying(Replay),
    Recording(Box<Recorder>),
    Interpreting,
}

impl Memo {
    pub fn is_worthwhile(&self) -> bool {
        self.is_worthwhile.load(Ordering::Relaxed)
    }

    /// For an execution that has returned without its help.
    #[inline]
    pub fn consider(&self, plan: &Plan, machine: &Machine) {
        if machine.host_time.steps >= MIN_STEPS && !self.is_worthwhile() {
            self.state().observe(&machine.scalars(plan));
            self.is_worthwhile.store(true, Ordering::Relaxed);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl State {
    fn observe(&mut self, scalars: &[u64]) {
        self.varying.scalars.resize(scalars.len(), false);
        let pairs = self.last_scalars.iter().zip(scalars);
        self.varying.scalars.iter_mut().zip(pairs).for_each(|(varies, (old, new))| *varies |= old != new);
        self.last_scalars = scalars.to_vec();
    }

    /// Makes the first trace that serves up to the next read the replay's own.
    fn find(&mut self, plan: &Plan, inputs: &Inputs, replay: &mut Replay) -> bool {
        let Replay { trace: own, values, answers, .. } = replay;
        if own.as_ref().is_some_and(|it| it.evaluate(values, (plan, inputs, answers), &mut self.varying)) {
            return true;
        }
        let found = self.traces.iter().position(|trace| {
            let is_other = own.as_ref().is_none_or(|own| !Arc::ptr_eq(own, trace));
            is_other && trace.phases.len() > answers.len() && trace.suits(inputs) && {
                values.clone_from(&trace.values);
                (0..=answers.len()).all(|it| trace.evaluate(values, (plan, inputs, &answers[..it]), &mut self.varying))
            }
        });
        found.inspect(|&at| self.traces[..=at].rotate_right(1));
        *own = found.map(|_| self.traces[0].clone());
        found.is_some()
    }

    fn recorder(&mut self, plan: &Plan, inputs: &Inputs, machine: &Machine) -> Option<Recorder> {
        self.observe(&inputs.scalars);
        self.debt = self.debt.saturating_sub(CREDIT_FOR_A_MISS);
        (self.debt + COST_OF_RECORDING <= MAX_DEBT).then(|| {
            self.debt += COST_OF_RECORDING;
            Recorder::new(&plan.code, machine, self.varying.clone())
        })
    }

    fn keep(&mut self, trace: Trace) {
        self.traces.insert(0, Arc::new(trace));
        while self.traces.len() > MAX_TRACES || self.traces.iter().map(|it| it.bytes).sum::<usize>() > MAX_BYTES {
            self.traces.pop();
        }
    }
}

impl Memoised {
    /// For a machine that has not started.
    pub fn new(plan: &Plan, machine: &Machine) -> Memoised {
        let shape = Shape {
            parameters: plan.code.array_params.iter().map(|&register| machine.get(register)).collect(),
            usages: machine.arrays.usages(),
            tracked: machine.footprints.tracked().to_vec(),
            card: machine.card,
            waits: machine.waits,
            forcings: Choice::forcings(),
        };
        let replay = Replay::default();
        Memoised { inputs: Inputs { scalars: machine.scalars(plan), shape }, mode: Mode::Replaying(replay) }
    }

    pub fn advance(&mut self, plan: &Plan, machine: &mut Machine, commands: &mut Vec<Command>) -> Stop {
        if let Mode::Replaying(replay) = &mut self.mode {
            if replay.given > 0 || plan.memo.state().find(plan, &self.inputs, replay) {
                return replay.advance(plan, machine, commands);
            }
            let answers = std::mem::take(&mut replay.answers);
            let recorder = plan.memo.state().recorder(plan, &self.inputs, machine);
            self.mode = recorder.map_or(Mode::Interpreting, |it| Mode::Recording(Box::new(it)));
            for answer in answers {
                while self.advance(plan, machine, &mut Vec::new()) == Stop::Paused {}
                machine.arrays.supply(&answer);
            }
        }
        let Mode::Recording(recorder) = &mut self.mode else { return machine.advance(plan, commands, &mut ()) };
        let mut own = Vec::new();
        let stop = machine.advance(plan, &mut own, &mut **recorder);
        if !recorder.stopped(machine, &plan.code.steps[machine.next], &own, &stop) {
            self.mode = Mode::Interpreting;
        } else if matches!(stop, Stop::Returned { .. })
            && let Mode::Recording(recorder) = std::mem::replace(&mut self.mode, Mode::Interpreting)
        {
            let trace = recorder.finish(self.inputs.clone(), machine.longest_seconds);
            log::debug!(target: "trace", "{}: {} steps leave {trace}", plan.name, machine.host_time.steps);
            plan.memo.state().keep(trace);
        }
        commands.append(&mut own);
        stop
    }

    /// Whether the last pause was only to get the device going, and more commands are ready.
    pub fn has_more_ready(&self) -> bool {
        matches!(&self.mode, Mode::Replaying(replay) if replay.stop.is_some())
    }

    /// False if the answer is for the machine.
    pub fn supply(&mut self, bytes: &[u8]) -> bool {
        let Mode::Replaying(replay) = &mut self.mode else { return false };
        replay.answers.push(bytes.to_vec());
        replay.given = 0;
        true
    }

    /// What the machine would have by now, if it has not run: each array's usage, its step and its last confirmation's.
    pub fn replayed(&self) -> Option<(&[Usage], [usize; 2])> {
        if let Mode::Replaying(replay) = &self.mode { Some((&replay.usages, replay.steps)) } else { None }
    }
}
