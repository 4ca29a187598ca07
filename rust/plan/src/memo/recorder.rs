//! Follows the interpreter, and notes what depends on the inputs that vary. Wherever a trace could not follow another
//! value, as in a branch or a view, the present one becomes a guard.

use cortado_ir::{BinaryOp, Cond, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::trace::{Definition, Node, Phase, Place, Segment, Slot, Trace};
use super::values::{Tag, Values};
use super::{Inputs, MAX_BYTES, Varying};
use crate::arrays::PAGE_BYTES;
use crate::code::{Argument, Code, Jump, Register, Step};
use crate::execution::{COMMANDS_PER_CALL, Machine, Observer};
use crate::views::View;
use crate::{ArrayId, Command, Stop, Usage};

#[derive(Debug, Default)]
struct Array {
    /// Of one that the plan allocates. A guard keeps it above zero.
    length: Tag,
    /// What host code has stored in it, and may load again.
    stored: Vec<Slot>,
    /// By its offset, the number of the answer that each page came with. `None` once host code has stored to the array.
    answers: FxHashMap<u64, Option<usize>>,
}

#[derive(Debug)]
pub(super) struct Recorder {
    varying: Varying,
    values: Values,
    tags: Vec<Tag>,
    arrays: FxHashMap<ArrayId, Array>,
    phases: Vec<Phase>,
    /// For the commands since host code last stopped, so many of which have been looked at.
    patches: Vec<(Place, Slot)>,
    seen: usize,
    bytes: usize,
    /// Whether host code has done what no trace can.
    is_lost: bool,
}

impl Recorder {
    pub fn new(code: &Code, machine: &Machine, varying: Varying) -> Recorder {
        let (mut values, mut tags) = (Values::default(), vec![None; code.initial.len()]);
        for index in (0..).zip(&varying.scalars).filter_map(|(index, &varies)| varies.then_some(index)) {
            tags[index as usize] = values.define(Node::Scalar(index), machine.get(index));
        }
        let (arrays, patches, phases) = (FxHashMap::default(), Vec::new(), vec![Phase::default()]);
        Recorder { varying, values, tags, arrays, phases, patches, seen: 0, bytes: 0, is_lost: false }
    }

    /// Takes all the commands since the last stop. False if there will be no trace.
    pub fn stopped(&mut self, machine: &Machine, step: &Step, commands: &[Command], stop: &Stop) -> bool {
        self.look_at(machine, commands);
        match (step, stop) {
            (_, Stop::Paused) => {}
            (&Step::Load { array, index, .. }, &Stop::Read { array: id, offset, .. }) => {
                self.offset(machine, array, index);
                self.arrays.entry(id).or_default().answers.insert(offset, Some(self.phases.len() - 1));
            }
            (Step::Return { scalars, .. }, _) => {
                scalars.iter().enumerate().for_each(|(at, &it)| self.patch(Place::Result(at), self.tags[it as usize]));
            }
            _ => return false,
        }
        let lengths: Vec<_> = self.arrays.iter().map(|(id, array)| (id.0 as usize, array.length)).collect();
        lengths.into_iter().for_each(|(array, length)| self.patch(Place::Usage { array }, length));
        let (patches, usages) = (std::mem::take(&mut self.patches), machine.arrays.usages());
        let steps = [machine.next, machine.confirmed_at];
        self.add(Segment { commands: commands.to_vec(), stop: stop.clone(), usages, patches, steps });
        if matches!(stop, Stop::Read { .. }) {
            self.phases.push(Phase::default());
            self.values.phase += 1;
        }
        self.seen = 0;
        !self.is_lost && self.bytes() <= MAX_BYTES
    }

    pub fn finish(mut self, inputs: Inputs, longest_seconds: f64) -> Trace {
        let (bytes, values) = (self.bytes(), self.values.finish(&mut self.phases));
        Trace { inputs, is_free: self.varying.scalars, values, phases: self.phases, longest_seconds, bytes }
    }

    fn bytes(&self) -> usize {
        self.bytes + self.values.count() * size_of::<(Definition, u64)>()
    }

    /// The interpreter also pauses after many jumps, which cost a trace nothing.
    fn add(&mut self, mut segment: Segment) {
        let spilled = |command: &Command| match command {
            Command::Launch(launch) => size_of_val(&launch.args[..]),
            Command::Write { bytes, .. } => bytes.len(),
            _ => 0,
        };
        self.bytes += size_of_val(&segment.commands[..]) + segment.commands.iter().map(spilled).sum::<usize>();
        self.bytes +=
            size_of_val(&segment.patches[..]) + size_of_val::<[Usage]>(&segment.usages) + size_of::<Segment>();
        let segments = &mut self.phases.last_mut().expect("there is a phase").segments;
        let room = COMMANDS_PER_CALL.saturating_sub(segment.commands.len());
        if let Some(mut earlier) = segments.pop_if(|it| it.commands.len() <= room) {
            earlier.patches.retain(|it| !matches!(it.0, Place::Usage { .. }));
            earlier.patches.extend(segment.patches.iter().map(|&(it, slot)| (it.after(earlier.commands.len()), slot)));
            earlier.commands.append(&mut segment.commands);
            (segment.commands, segment.patches) = (earlier.commands, earlier.patches);
        }
        segments.push(segment);
    }

    fn patch(&mut self, place: Place, tag: Tag) {
        self.patches.extend(self.values.varying(tag).map(|slot| (place, slot)));
    }

    fn pin(&mut self, registers: impl IntoIterator<Item = Register>) {
        registers.into_iter().for_each(|register| self.values.pin(self.tags[register as usize]));
    }

    fn length(&self, machine: &Machine, array: Register) -> Tag {
        self.arrays.get(&machine.arrays.id(machine.get(array))?)?.length
    }

    /// What an array's register holds, from here on with the present length.
    fn fixed(&mut self, machine: &Machine, array: Register) -> Option<View> {
        self.values.pin(self.length(machine, array));
        machine.arrays.view(machine.get(array))
    }

    /// An array is allocated by the first step that needs it.
    fn look_at(&mut self, machine: &Machine, commands: &[Command]) {
        for (command, it) in commands.iter().enumerate().skip(self.seen) {
            if let Command::Allocate { array, .. } = *it {
                let length = self.arrays.get(&array).and_then(|it| it.length);
                self.patch(Place::Allocation { command, elem: machine.arrays.usage(array).elem }, length);
            }
        }
        self.seen = commands.len();
    }

    /// `None` if no operand varies.
    fn operands<T: FromIterator<Slot>>(&mut self, machine: &Machine, registers: &[Register]) -> Option<T> {
        let (values, tags) = (&mut self.values, &self.tags);
        let varies = registers.iter().any(|&it| values.varying(tags[it as usize]).is_some());
        varies.then(|| registers.iter().map(|&it| values.slot(tags[it as usize], machine.get(it))).collect())
    }

    /// Where an element is in its array. A guard keeps that in the present page.
    fn offset(&mut self, machine: &Machine, array: Register, index: Register) -> (View, Slot) {
        let view = self.fixed(machine, array).expect("a null check comes before an access");
        let Some(index) = self.values.varying(self.tags[index as usize]) else {
            return (view, self.values.slot(None, view.offset_of(machine.get(index))));
        };
        let mut derive = |op, value, constant| self.values.derive(Op::Binary(op), [Type::I64; 2], value, constant);
        let scaled = derive(BinaryOp::Mul, index, view.elem.bytes().into());
        let offset = derive(BinaryOp::Add, scaled, view.offset);
        let page = derive(BinaryOp::DivUnsigned, offset, PAGE_BYTES);
        self.values.pin(Some(page));
        (view, offset)
    }

    fn load(&mut self, machine: &Machine, [array, index, result]: [Register; 3]) -> Tag {
        let ((view, offset), step) = (self.offset(machine, array, index), machine.next - 1);
        let known = self.arrays.entry(view.array).or_default();
        match known.answers.get(&(view.offset_of(machine.get(index)) / PAGE_BYTES * PAGE_BYTES)) {
            Some(&Some(answer)) => {
                let tag = self.values.define(Node::Load { answer, offset, elem: view.elem, step }, machine.get(result));
                let varies =
                    self.varying.loads.contains(&step) || self.values.varying(self.tags[index as usize]).is_some();
                self.values.pin(tag.filter(|_| !varies));
                return tag;
            }
            Some(None) => self.is_lost = true,
            None => known.stored.drain(..).chain([offset]).for_each(|slot| self.values.pin(Some(slot))),
        }
        None
    }

    fn store(&mut self, machine: &Machine, [array, index, value]: [Register; 3], commands: &[Command]) {
        let view = self.fixed(machine, array).expect("a null check comes before an access");
        let (known, tag) = (self.arrays.entry(view.array).or_default(), self.tags[value as usize]);
        known.answers.values_mut().for_each(|answer| *answer = None);
        known.stored.extend(tag);
        self.pin([index]);
        match commands.last() {
            Some(Command::Write { bytes: all, .. }) if machine.arrays.is_on_device(view.array) => {
                let bytes = view.elem.bytes() as usize;
                self.patch(Place::Stored { command: commands.len() - 1, at: all.len() - bytes, bytes }, tag);
            }
            _ => self.pin([value]),
        }
    }

    fn create(&mut self, machine: &Machine, length: Register, result: Register) {
        let tag = self.values.varying(self.tags[length as usize]);
        let is_empty = tag.map(|it| self.values.derive(Op::Compare(Cond::Le), [Type::I32, Type::Bool], it, 0));
        self.values.pin(is_empty);
        let array = Array { length: tag.filter(|_| machine.get(length) as i32 > 0), ..Array::default() };
        self.arrays.insert(machine.arrays.id(machine.get(result)).expect("it is new"), array);
    }

    fn launch(&mut self, machine: &Machine, shape: [Register; 4], args: &[Argument], command: usize) {
        (0..3).for_each(|axis| self.patch(Place::Extent { command, axis }, self.tags[shape[axis] as usize]));
        self.patch(Place::SharedBytes { command }, self.tags[shape[3] as usize]);
        let mut word = 0;
        for &(register, access) in args {
            // An array takes two words, of which the second is its length.
            word += usize::from(access.is_some());
            let tag = if access.is_some() { self.length(machine, register) } else { self.tags[register as usize] };
            self.patch(Place::Argument { command, word }, tag);
            word += 1;
        }
    }
}

impl Observer for Recorder {
    fn stepped(&mut self, machine: &Machine, step: &Step, commands: &[Command]) {
        self.look_at(machine, commands);
        let mut node = None;
        let mut tag = None;
        match *step {
            Step::Compute { op: Op::Select, to, args: [condition, yes, no], .. }
                if to.is_array() || self.values.varying(self.tags[condition as usize]).is_none() =>
            {
                self.pin([condition]);
                tag = self.tags[if machine.get(condition) != 0 { yes } else { no } as usize];
            }
            Step::Compute { op, from, to, ref args, .. } => {
                let slots: Option<SmallVec<[Slot; 3]>> = self.operands(machine, args);
                node = slots.map(|it| Node::Compute { op, from, to, args: [it[0], it[1], it[2]] });
            }
            Step::Choose { choice, ref operands, .. } => {
                node = self.operands(machine, operands).map(|operands| Node::Choose { choice, operands });
            }
            Step::Apart { ref numbers, .. } => node = self.operands(machine, numbers).map(Node::Apart),
            Step::Length { array, .. } => tag = self.length(machine, array),
            Step::Load { array, index, result } => tag = self.load(machine, [array, index, result]),
            Step::Store { array, index, value } => self.store(machine, [array, index, value], commands),
            Step::New { length, result, .. } => self.create(machine, length, result),
            Step::Launch { shape, ref args, .. } => self.launch(machine, shape, args, commands.len() - 1),
            Step::View { operands: [array, offset, length], .. } => {
                self.fixed(machine, array);
                self.pin([offset, length]);
            }
            Step::Footprint { array, ends, flags } => {
                if machine.arrays.id(machine.get(array)).is_some_and(|id| machine.footprints.tracks(id)) {
                    self.pin(ends.into_iter().chain(flags));
                }
            }
            Step::Call { ref operands, .. } => {
                self.pin(operands.iter().map(|it| it.0));
                operands.iter().filter(|it| it.1.is_array()).for_each(|it| _ = self.fixed(machine, it.0));
            }
            Step::Hold { index, .. } | Step::Held { index, .. } => self.pin([index]),
            Step::Check { holds: condition, .. } | Step::Branch { condition, .. } => self.pin([condition]),
            Step::Survey { .. } | Step::Piece { .. } => self.is_lost = true,
            Step::Discard { .. } | Step::EndFootprints | Step::WantsFootprints { .. } | Step::LaunchCount { .. } => {}
            Step::Confirm | Step::Jump(_) | Step::Return { .. } | Step::Throw { .. } | Step::Refuse(_) => {}
        }
        if let Some(result) = step.result() {
            self.tags[result as usize] = node.map_or(tag, |node| self.values.define(node, machine.get(result)));
        }
    }

    fn jumped(&mut self, jump: &Jump) {
        let moved: SmallVec<[Tag; 16]> = jump.moves.iter().map(|it| self.tags[it.0 as usize]).collect();
        jump.moves.iter().zip(moved).for_each(|(&(_, to), tag)| self.tags[to as usize] = tag);
    }
}
