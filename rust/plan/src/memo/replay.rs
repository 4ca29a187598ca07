//! An execution that takes its commands from a trace.

use std::collections::VecDeque;
use std::sync::Arc;

use super::CREDIT_FOR_A_HIT;
use super::trace::{Segment, Trace};
use crate::execution::Machine;
use crate::{Command, Plan, Stop, Usage};

/// A replay gives this many commands first, and then twice as many each time. The device works on those meanwhile.
const FIRST_SLICE: usize = 20;

/// The machine stays at its start meanwhile.
#[derive(Debug, Default)]
pub(super) struct Replay {
    pub trace: Option<Arc<Trace>>,
    pub values: Vec<u64>,
    pub answers: Vec<Vec<u8>>,
    /// How many segments of the present phase have been given.
    pub given: usize,
    /// What is left of the last of those.
    ready: VecDeque<Command>,
    pub stop: Option<Stop>,
    /// How many commands have been given.
    commands: usize,
    pub usages: Vec<Usage>,
    pub steps: [usize; 2],
}

impl Replay {
    pub fn advance(&mut self, plan: &Plan, machine: &mut Machine, commands: &mut Vec<Command>) -> Stop {
        let stop = self.stop.take().unwrap_or_else(|| self.next_segment(plan, machine));
        // The last launches stay together with the stop, since the runtime looks at both to place their results.
        let slice = FIRST_SLICE + self.commands;
        let is_whole = self.ready.len() < slice + FIRST_SLICE || !self.answers.is_empty();
        let count = if is_whole { self.ready.len() } else { slice };
        commands.extend(self.ready.drain(..count));
        self.commands += count;
        if self.ready.is_empty() {
            return stop;
        }
        self.stop = Some(stop);
        Stop::Paused
    }

    fn next_segment(&mut self, plan: &Plan, machine: &mut Machine) -> Stop {
        let trace = self.trace.as_ref().expect("one has been found");
        let segment = &trace.phases[self.answers.len()].segments[self.given];
        (self.given, self.steps) = (self.given + 1, segment.steps);
        let mut commands = Vec::from(std::mem::take(&mut self.ready));
        let stop = segment.emit(&self.values, &mut commands, &mut self.usages);
        self.ready = commands.into();
        if matches!(stop, Stop::Returned { .. }) {
            let mut state = plan.memo.state();
            state.debt = state.debt.saturating_sub(CREDIT_FOR_A_HIT);
            drop(state);
            if cfg!(debug_assertions) {
                self.compare_with(plan, machine, trace.phases.iter().flat_map(|phase| &phase.segments));
            }
        }
        stop
    }

    /// Has every test of a debug build hold its traces against the interpreter.
    fn compare_with<'t>(&self, plan: &Plan, machine: &mut Machine, segments: impl Iterator<Item = &'t Segment>) {
        let mut answers = self.answers.iter();
        for segment in segments {
            let (mut replayed, mut usages, mut interpreted) = Default::default();
            let stop = segment.emit(&self.values, &mut replayed, &mut usages);
            let mut advance = |all: &mut Vec<Command>| {
                let mut own = Vec::new();
                let stop = machine.advance(plan, &mut own, &mut ());
                all.append(&mut own);
                stop
            };
            let mut own = advance(&mut interpreted);
            while own == Stop::Paused && (stop != own || interpreted.len() < replayed.len()) {
                own = advance(&mut interpreted);
            }
            assert_eq!((&replayed, &stop), (&interpreted, &own), "a trace of {} went astray", plan.name);
            if stop != Stop::Paused {
                assert_eq!(usages, machine.arrays.usages(), "a trace of {} went astray", plan.name);
                answers.next().inspect(|answer| machine.arrays.supply(answer));
            }
        }
    }
}
