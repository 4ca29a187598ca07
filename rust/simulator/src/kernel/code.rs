//! A kernel in a form that is quick to interpret: a flat list of steps over numbered registers.

use cortado_ir::{AtomicOp, Elem, LaunchShape, Loc, Op, Type};

use super::Violation;

use super::memory::{Access, Memory, View};

/// A register. An array takes two in a row, for its place and its length, and a vector one for each lane.
pub(super) type Slot = u32;

/// The first of three registers each, for x, y and z.
pub(super) const THREAD_INDEX: Slot = 0;
pub(super) const BLOCK_INDEX: Slot = 3;
pub(super) const BLOCK_SIZE: Slot = 6;
pub(super) const GRID_SIZE: Slot = 9;
pub(super) const RESERVED_SLOTS: usize = 12;

/// Adjacent elements of an array, named by registers.
#[derive(Clone, Copy)]
pub(super) struct Subscript {
    pub array: Slot,
    pub index: Slot,
    pub elem: Elem,
    pub count: u8,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// A common operation, specialised for its type.
    Binary {
        to: Slot,
        apply: fn(u64, u64) -> u64,
        a: Slot,
        b: Slot,
    },
    /// Any other arithmetic: one of [`Code::forms`].
    Arithmetic {
        to: Slot,
        form: u32,
        args: [Slot; 3],
    },
    Select {
        to: Slot,
        condition: Slot,
        a: Slot,
        b: Slot,
    },
    Copy {
        to: Slot,
        from: Slot,
    },
    Jump {
        target: u32,
    },
    JumpUnless {
        condition: Slot,
        target: u32,
    },
    Load {
        to: Slot,
        at: Subscript,
        constant: bool,
    },
    Store {
        at: Subscript,
        from: Slot,
    },
    Atomic {
        op: AtomicOp,
        at: Subscript,
        from: Slot,
    },
    SameArray {
        to: Slot,
        a: Slot,
        b: Slot,
    },
    Shared {
        to: Slot,
        byte_offset: Slot,
    },
    /// The place of part of an array, `start` elements of `size` bytes on.
    Slice {
        to: Slot,
        array: Slot,
        start: Slot,
        size: u8,
    },
    /// The place of a view, so many bytes into an array in global memory.
    View {
        to: Slot,
        array: Slot,
        byte_offset: Slot,
    },
    Private {
        to: Slot,
        start: u32,
        bytes: u32,
    },
    /// Comes before a load, in a kernel that relies on `@Parallel`.
    NoteLoad {
        at: Subscript,
        constant: bool,
        loc: Loc,
    },
    /// Likewise before a store.
    NoteStore {
        at: Subscript,
        from: Slot,
        loc: Loc,
    },
    /// Comes before a volatile load, and now and then lets other threads run.
    Poll,
    Barrier,
    WarpBarrier,
    /// One of [`Code::grid_steps`].
    Grid(u32),
    Ballot {
        to: Slot,
        condition: Slot,
    },
    Shuffle {
        to: Slot,
        number: Slot,
        source: Slot,
        is_relative: bool,
    },
    Return,
}

/// An instruction for which a thread stops. A plain access to shared memory has one before it, to note it.
pub(super) struct GridStep {
    pub op: Op,
    pub ty: Type,
    pub to: Slot,
    pub args: Vec<Slot>,
    pub types: Vec<Type>,
    pub loc: Loc,
    /// The conditions of the branches that can lead past it, innermost first.
    pub guards: Vec<(Slot, Loc)>,
}

impl GridStep {
    pub fn elem(&self, array: usize) -> Elem {
        self.types[array].elem().expect("an array")
    }

    pub fn operand(&self, registers: &[u64], at: usize) -> u64 {
        registers[self.args[at] as usize]
    }

    /// The elements named by the operand at `array` and the next.
    pub fn access(&self, registers: &[u64], array: usize, count: u32) -> Access {
        let view = View::at(registers, self.args[array]);
        Access { view, index: self.operand(registers, array + 1) as i32, elem: self.elem(array), count }
    }
}

#[derive(Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    /// An operation, the type of its first operand and that of its result.
    pub forms: Vec<(Op, Type, Type)>,
    /// The registers with their constants in place.
    pub registers: Vec<u64>,
    pub params: Vec<(Slot, Type)>,
    pub private_bytes: usize,
    pub has_constant_loads: bool,
    /// Empty unless the kernel is a grid's.
    pub grid_steps: Vec<GridStep>,
    /// The fault record, the fault flag and the launch's number, if hazards are to be reported.
    pub watch: Option<[Slot; 3]>,
    /// The array parameters that a kernel which relies on `@Parallel` may store to.
    pub stored: Vec<Slot>,
}

impl Code {
    /// The registers with the launch's arguments and sizes in place.
    ///
    /// # Safety
    /// As for [`super::run`], for as long as `memory` lives.
    pub unsafe fn bind(&self, args: &[u64], shape: LaunchShape, memory: &mut Memory) -> Result<Vec<u64>, Violation> {
        let expected = self.params.iter().map(|(_, ty)| 1 + usize::from(ty.is_array())).sum();
        if args.len() != expected {
            return Err(Violation::Arguments { expected, given: args.len() });
        }
        let mut registers = self.registers.clone();
        registers[BLOCK_SIZE as usize..][..3].copy_from_slice(&shape.block.map(u64::from));
        registers[GRID_SIZE as usize..][..3].copy_from_slice(&shape.grid.map(u64::from));
        let mut words = args.iter().copied();
        let mut word = || words.next().unwrap_or_default();
        for &(slot, ty) in &self.params {
            let slot = slot as usize;
            if let Type::Array(elem) = ty {
                let (address, length) = (word(), word() as i32);
                // SAFETY: the caller promises that the array is this long.
                registers[slot] = unsafe { memory.add(address, elem, length) };
                registers[slot + 1] = u64::from(length as u32);
            } else {
                registers[slot] = ty.truncate(word());
            }
        }
        self.stored.iter().for_each(|&array| memory.dependences.watch(View::at(&registers, array)));
        Ok(registers)
    }

    /// The result, number and source of the shuffle at which a thread has stopped, and whether the source is relative.
    pub fn shuffle_before(&self, next: usize) -> ([usize; 3], bool) {
        let Step::Shuffle { to, number, source, is_relative } = self.steps[next - 1] else {
            unreachable!("not at a shuffle")
        };
        ([to, number, source].map(|slot| slot as usize), is_relative)
    }
}
