//! Joins consecutive launches into one, as the commands go by.
//!
//! Which kernels a loop gets, and which arrays are the same, is known only then. So this costs nothing to compile until
//! it happens, and sees through any host code between the loops.
//!
//! | Launches | Become |
//! |---|---|
//! | That are independent | **Sections** of the blocks of one launch |
//! | That depend only point by point | One section, whose blocks run both with a barrier between |
//! | Of which the first is one block that fills a short array for the others | A **prologue** of each of their blocks |
//! | That have next to nothing to do | One block, which runs all of theirs in turn |

mod group;
mod kernels;
mod launch;
mod layout;
mod member;
mod prologue;

use cortado_ir::{Function, Geometry, Loc};
use smallvec::SmallVec;

use self::group::Group;
pub use self::kernels::Kernels;
pub use self::layout::{Formula, Layout, Subscript};
use self::member::Member;
use crate::{Command, LazyKernel, Plan};

/// What the compiler says of a kernel that can be part of another. It cannot fault, and has barriers only if its
/// geometry is `Resident`, or `Blocks` of more than one thread.
#[derive(Clone)]
pub struct Joinable {
    /// About how many a thread runs for each point of the extent, unless it has long loops.
    pub instructions: Option<u32>,
    pub layout: Option<Layout>,
    /// Of a kernel that maps elements: the code of one point, which takes its number after the kernel's parameters.
    pub iteration: Option<LazyKernel>,
    /// Generates the joined kernel, given that of each part.
    pub join: fn(&Recipe, &[LazyKernel]) -> Function,
}

/// A joined kernel. It takes the arguments of each part, then the [`Part::numbers`] of each, and then each section's
/// number of blocks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// Of a block.
    pub threads: u32,
    /// By section, and within one in the order in which they run.
    pub parts: SmallVec<[Part; 4]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub kernel: usize,
    pub section: usize,
    pub role: Role,
    /// Its blocks and threads lie along more than one axis.
    pub is_solid: bool,
    /// The positions of its parameters whose arrays another part of the section writes.
    pub changing: SmallVec<[u16; 4]>,
    /// The positions of those that are the prologue's output, which is in shared memory.
    pub shared: SmallVec<[u16; 4]>,
}

/// What a block of a section runs of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The block with the same number.
    Block,
    AllBlocks,
    /// Its one block. It comes first, and every section has it.
    Prologue,
    /// The [`Joinable::iteration`] for each of the block's points.
    Iterations,
}

impl Part {
    /// How many `I32` say what it runs: its iterations and a block's; the offset of its output in shared
    /// memory; or its blocks along each axis that it uses, and then its threads unless its geometry has those.
    pub fn numbers(&self, geometry: Geometry) -> usize {
        match geometry {
            _ if self.role == Role::Iterations => 2,
            _ if self.role == Role::Prologue => 1,
            Geometry::Blocks { .. } => 1,
            _ if self.is_solid => 6,
            _ => 2,
        }
    }
}

/// Holds launches back until it is known that no more will join them.
#[derive(Debug, Default)]
pub struct Joiner {
    group: Group,
}

impl Joiner {
    /// Rewrites the commands from `first` on. Unless there are `more` to come at once, it holds nothing back.
    pub fn filter(&mut self, plan: &Plan, commands: &mut Vec<Command>, first: usize, more: bool) {
        if plan.kernels.can_join() {
            let located = commands.split_off(first).into_iter().map(|command| (command, Loc::UNKNOWN));
            self.pass(plan, located, more, &mut |command, _| commands.push(command));
        }
    }

    /// The same for commands with lines. A joined launch has that of its first part.
    pub(crate) fn pass(
        &mut self,
        plan: &Plan,
        commands: impl Iterator<Item = (Command, Loc)>,
        more: bool,
        out: &mut impl FnMut(Command, Loc),
    ) {
        for (command, loc) in commands {
            let can_overtake = match command {
                Command::Launch(launch) if Member::is_possible(plan, &launch) => {
                    self.group.add(plan, Member::new(plan, launch, loc), out);
                    continue;
                }
                // It uploads only what no launch so far has written.
                Command::Touch { .. } => true,
                Command::Allocate { array, .. } | Command::Zero { array } | Command::Free { array } => {
                    !self.group.uses(array)
                }
                _ => false,
            };
            if !can_overtake {
                self.group.flush(plan, out);
            }
            out(command, loc);
        }
        if !more {
            self.group.flush(plan, out);
        }
    }
}
