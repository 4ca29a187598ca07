//! One path through host code, with all that did not vary already worked out.

use cortado_ir::{ChoiceId, Elem, Op, Type, eval};

use super::{Inputs, Varying};
use crate::arrays::PAGE_BYTES;
use crate::slow::NOTICEABLE_SECONDS;
use crate::{Command, LaunchArg, Plan, Stop, Usage};

/// The number of one of a trace's values.
pub(super) type Slot = u32;

/// Host code runs again for a loop that is expected to take this many times as long as it did, and may warn of it.
const MAX_SLOWDOWN: f64 = 4.0;

/// How a value that may vary is found.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Scalar(u32),
    Compute {
        op: Op,
        from: Type,
        to: Type,
        args: [Slot; 3],
    },
    Choose {
        choice: ChoiceId,
        operands: Box<[Slot]>,
    },
    Apart(Box<[Slot]>),
    /// From the page that answered the read of this number. The offset is in the whole array.
    Load {
        answer: usize,
        offset: Slot,
        elem: Elem,
        step: usize,
    },
}

impl Node {
    pub fn operands(&self) -> &[Slot] {
        match self {
            Node::Scalar(_) => &[],
            Node::Compute { args, .. } => args,
            Node::Choose { operands, .. } | Node::Apart(operands) => operands,
            Node::Load { offset, .. } => std::slice::from_ref(offset),
        }
    }
}

#[derive(Debug)]
pub(super) struct Definition {
    pub slot: Slot,
    pub node: Node,
    /// The path is taken only if the value is the recorded one.
    pub is_guard: bool,
}

/// Where a value that may vary goes. Commands are numbered within their segment.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Extent {
        command: usize,
        axis: usize,
    },
    SharedBytes {
        command: usize,
    },
    Argument {
        command: usize,
        word: usize,
    },
    /// The value is a length, as it is for the next.
    Allocation {
        command: usize,
        elem: Elem,
    },
    Usage {
        array: usize,
    },
    Stored {
        command: usize,
        at: usize,
        bytes: usize,
    },
    Result(usize),
}

impl Place {
    /// The same, once so many commands have been put before its own.
    pub fn after(mut self, earlier: usize) -> Place {
        match &mut self {
            Place::Extent { command, .. }
            | Place::SharedBytes { command }
            | Place::Argument { command, .. }
            | Place::Allocation { command, .. }
            | Place::Stored { command, .. } => *command += earlier,
            Place::Usage { .. } | Place::Result(_) => {}
        }
        self
    }
}

/// What one call of `advance` gives.
#[derive(Debug)]
pub(super) struct Segment {
    pub commands: Vec<Command>,
    pub stop: Stop,
    pub usages: Vec<Usage>,
    pub patches: Vec<(Place, Slot)>,
    /// The step at which host code has stopped, and that of its last confirmation.
    pub steps: [usize; 2],
}

/// The part of a trace up to a read, or to its end. All its guards are tested before it gives a command.
#[derive(Debug, Default)]
pub(super) struct Phase {
    pub definitions: Vec<Definition>,
    pub segments: Vec<Segment>,
}

#[derive(Debug)]
pub(super) struct Trace {
    pub inputs: Inputs,
    /// For each scalar, whether the trace takes any value of it.
    pub is_free: Vec<bool>,
    /// As they were recorded. Those with no definition are constants.
    pub values: Vec<u64>,
    pub phases: Vec<Phase>,
    /// What the cost model expected of the longest loop.
    pub longest_seconds: f64,
    pub bytes: usize,
}

impl Trace {
    pub fn suits(&self, inputs: &Inputs) -> bool {
        let mut scalars = self.inputs.scalars.iter().zip(&inputs.scalars).zip(&self.is_free);
        scalars.all(|((own, given), &is_free)| is_free || own == given) && self.inputs.shape == inputs.shape
    }

    /// Brings the values of the phase after these answers up to date, and says whether its guards hold. `varying`
    /// learns of the loads for which they do not.
    pub fn evaluate(&self, values: &mut [u64], run: (&Plan, &Inputs, &[Vec<u8>]), varying: &mut Varying) -> bool {
        let (plan, Inputs { scalars, shape }, answers) = run;
        let (mut holds, mut operands, mut numbers) = (true, Vec::new(), Vec::new());
        for Definition { slot, node, is_guard } in &self.phases[answers.len()].definitions {
            let value = match *node {
                Node::Scalar(index) => scalars[index as usize],
                Node::Compute { op, from, to, args } => eval::apply(op, from, to, args.map(|it| values[it as usize])),
                // These two take long enough to be worth skipping.
                _ if !matches!(node, Node::Load { .. }) && !holds => return false,
                Node::Choose { choice, operands: ref slots } => {
                    operands.clear();
                    operands.extend(slots.iter().map(|&it| values[it as usize]));
                    let choice = &plan.choices[choice.as_u32() as usize];
                    let decision = choice.decide(&shape.card, shape.waits, &operands);
                    holds = decision.time.seconds <= NOTICEABLE_SECONDS.max(MAX_SLOWDOWN * self.longest_seconds);
                    decision.mask.into()
                }
                Node::Apart(ref slots) => {
                    numbers.clear();
                    numbers.extend(slots.iter().map(|&it| values[it as usize] as i64));
                    cortado_ir::apart(&numbers).into()
                }
                Node::Load { answer, offset, elem, .. } => {
                    let start = (values[offset as usize] % PAGE_BYTES) as usize;
                    let Some(bytes) = answers[answer].get(start..start + elem.bytes() as usize) else { return false };
                    crate::arrays::element(elem, bytes)
                }
            };
            values[*slot as usize] = value;
            if *is_guard && value != self.values[*slot as usize] {
                // Going on finds the other loads that have changed.
                let Node::Load { step, .. } = node else { return false };
                varying.loads.insert(*step);
                holds = false;
            }
        }
        holds
    }
}

impl std::fmt::Display for Trace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let definitions = || self.phases.iter().flat_map(|phase| &phase.definitions);
        let (values, guards) = (definitions().count(), definitions().filter(|it| it.is_guard).count());
        let segments = || self.phases.iter().flat_map(|phase| &phase.segments);
        let [commands, patches] = segments().fold([0; 2], |[a, b], it| [a + it.commands.len(), b + it.patches.len()]);
        let reads = self.phases.len() - 1;
        write!(f, "{values} values, {guards} guards, {reads} reads, and {commands} commands with {patches} patches")
    }
}

impl Segment {
    /// Appends its commands, for these values.
    pub fn emit(&self, values: &[u64], commands: &mut Vec<Command>, usages: &mut Vec<Usage>) -> Stop {
        let (first, mut stop) = (commands.len(), self.stop.clone());
        commands.extend_from_slice(&self.commands);
        usages.clone_from(&self.usages);
        let commands = &mut commands[first..];
        for &(place, slot) in &self.patches {
            let value = values[slot as usize];
            match place {
                Place::Extent { command, axis } if let Command::Launch(it) = &mut commands[command] => {
                    it.extent[axis] = value;
                }
                Place::SharedBytes { command } if let Command::Launch(it) = &mut commands[command] => {
                    it.shared_bytes = value as u32;
                }
                Place::Argument { command, word }
                    if let Command::Launch(it) = &mut commands[command]
                        && let LaunchArg::Word(bits) | LaunchArg::Scalar { bits, .. } = &mut it.args[word] =>
                {
                    *bits = value;
                }
                Place::Allocation { command, elem } if let Command::Allocate { bytes, .. } = &mut commands[command] => {
                    *bytes = value * u64::from(elem.bytes());
                }
                Place::Usage { array } => usages[array].bytes = value * u64::from(usages[array].elem.bytes()),
                Place::Stored { command, at, bytes }
                    if let Command::Write { bytes: all, .. } = &mut commands[command] =>
                {
                    all[at..at + bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
                }
                Place::Result(at) if let Stop::Returned { scalars, .. } = &mut stop => scalars[at] = value,
                _ => unreachable!("{place:?} was recorded for another kind of command"),
            }
        }
        stop
    }
}
