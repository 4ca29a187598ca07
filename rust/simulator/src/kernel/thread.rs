//! One thread: an interpreter that can stop and resume.

use std::num::NonZeroU32;

use cortado_ir::eval;

use super::code::{BLOCK_INDEX, Code, Slot, Step, Subscript, THREAD_INDEX};
use super::dependences::Touch;
use super::memory::{Access, GARBAGE, Spaces, VIEW_OFFSETS, View};
use super::{Launch, Violation};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    AtBarrier,
    AtWarpOperation,
    AtGridStep,
    Finished,
}

pub(super) struct Thread {
    pub state: State,
    /// The number of the next step.
    pub next: usize,
    pub registers: Vec<u64>,
    private: Vec<u8>,
    /// Tells its accesses from those of the launch's other threads.
    id: NonZeroU32,
}

impl Thread {
    pub fn new(launch: &Launch, index: [u64; 3]) -> Thread {
        let mut registers = launch.registers.clone();
        registers[THREAD_INDEX as usize..][..3].copy_from_slice(&index);
        let private = vec![0; launch.code.private_bytes];
        Thread { state: State::Ready, next: 0, registers, private, id: NonZeroU32::MIN }
    }

    pub fn start(&mut self, block_index: [u64; 3], number: u32) {
        self.id = NonZeroU32::MIN.saturating_add(number);
        self.registers[BLOCK_INDEX as usize..][..3].copy_from_slice(&block_index);
        (self.state, self.next) = (State::Ready, 0);
    }

    /// Runs until the thread must wait for others, or has made `polls` volatile loads.
    pub fn run(&mut self, code: &Code, spaces: &mut Spaces<'_>, mut polls: u32) -> Result<(), Violation> {
        let (r, private, steps) = (&mut Registers(&mut self.registers), &mut self.private[..], &code.steps[..]);
        let mut next = self.next;
        self.state = loop {
            next += 1;
            match steps[next - 1] {
                Step::Binary { to, apply, a, b } => r.set(to, apply(r.get(a), r.get(b))),
                Step::Arithmetic { to, form, args: [a, b, c] } => {
                    let (op, from, result) = code.forms[form as usize];
                    r.set(to, eval::apply(op, from, result, [r.get(a), r.get(b), r.get(c)]));
                }
                Step::Select { to, condition, a, b } => r.set(to, r.get(if r.get(condition) != 0 { a } else { b })),
                Step::Copy { to, from } => r.set(to, r.get(from)),
                Step::Jump { target } => next = target as usize,
                Step::JumpUnless { condition, target } if r.get(condition) == 0 => next = target as usize,
                Step::JumpUnless { .. } => {}
                Step::Load { to, at, constant } => {
                    let elements = spaces.elements(private, r.access(at), constant)?;
                    (0..at.count.into()).for_each(|lane| r.set(to + lane, elements.get(lane)));
                }
                Step::Store { at, from } => {
                    let elements = spaces.elements_to_write(private, r.access(at))?;
                    (0..at.count.into()).for_each(|lane| elements.set(lane, r.get(from + lane)));
                }
                Step::Atomic { op, at, from } => spaces.update(r.access(at), op, r.get(from))?,
                Step::SameArray { to, a, b } => r.set(to, r.view(a).is(r.view(b)).into()),
                Step::Shared { to, byte_offset } => r.set(to, View::shared_place(r.get(byte_offset))),
                Step::Slice { to, array, start, size } => {
                    r.set(to, r.view(array).place_from(u64::from(r.get(start) as u32) * u64::from(size)));
                }
                Step::View { to, array, byte_offset } => {
                    r.set(to, r.view(array).place_from(r.get(byte_offset) & VIEW_OFFSETS));
                }
                Step::Private { to, start, bytes } => {
                    private[start as usize..][..bytes as usize].fill(GARBAGE);
                    r.set(to, View::private_place(start, bytes));
                }
                Step::NoteLoad { at, constant, loc } => {
                    spaces.global.dependences.read(r.access(at), Touch { thread: self.id, loc }, constant)?;
                }
                Step::NoteStore { at, from, loc } => {
                    let values = &r.0[from as usize..];
                    spaces.global.dependences.write(r.access(at), Touch { thread: self.id, loc }, values)?;
                }
                Step::Poll if polls == 0 => break State::Ready,
                Step::Poll => polls -= 1,
                Step::Grid(_) => break State::AtGridStep,
                Step::Barrier => break State::AtBarrier,
                Step::Shuffle { .. } | Step::Ballot { .. } | Step::WarpBarrier => break State::AtWarpOperation,
                Step::Return => break State::Finished,
            }
        };
        self.next = next;
        Ok(())
    }
}

struct Registers<'t>(&'t mut [u64]);

impl Registers<'_> {
    fn get(&self, slot: Slot) -> u64 {
        self.0[slot as usize]
    }

    fn set(&mut self, slot: Slot, bits: u64) {
        self.0[slot as usize] = bits;
    }

    fn view(&self, array: Slot) -> View {
        View::at(self.0, array)
    }

    fn access(&self, at: Subscript) -> Access {
        Access { view: self.view(at.array), index: self.get(at.index) as i32, elem: at.elem, count: at.count.into() }
    }
}
