//! Runs one launch of a kernel on the calling thread.
//!
//! It is stricter than a GPU, so that the compiler's mistakes show: blocks and threads run in a scrambled order,
//! shared and private memory start as garbage, and whatever the IR leaves undefined is a [`Trap`].

mod block;
mod code;
mod decode;
mod dependences;
mod grid;
mod memory;
mod proxy;
mod races;
mod thread;
mod warp;
mod warpgroup;

use cortado_ir::{AtomicOp, Elem, Hazard, Kernel, LaunchShape, Loc};
use cortado_plan::Fault;

use self::block::{Block, Progress};
use self::code::Code;
use self::memory::{Access, Memory, Spaces, View};

/// How many blocks may wait unfinished, and how many volatile loads a thread makes in one turn, to begin with.
const FIRST_RESIDENT_BLOCKS: usize = 8;
const FIRST_POLLS: u32 = 16;
const MOST_POLLS: u32 = 1024;

/// A kernel broke a rule of the IR. No Java program should cause one.
#[derive(Debug, thiserror::Error)]
#[error("kernel {kernel}: {violation}")]
pub struct Trap {
    pub kernel: String,
    pub violation: Violation,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("it takes {expected} words of arguments, and was given {given}")]
    Arguments { expected: usize, given: usize },
    #[error("it cannot run as {0:?}")]
    Shape(LaunchShape),
    #[error("`{0}` belongs to host code")]
    HostCode(String),
    #[error("{count} element(s) at index {index} lie outside an array of length {length}")]
    OutOfBounds { index: i32, count: u32, length: i32 },
    #[error("an array reaches byte {end} of {available} bytes of storage")]
    BeyondStorage { end: u64, available: u64 },
    #[error("an access of {bytes} bytes at index {index} is misaligned")]
    Misaligned { index: i32, bytes: u32 },
    #[error("a constant load at index {index} reads what the launch has written")]
    StaleLoad { index: i32 },
    #[error("an atomic operation is on private memory")]
    PrivateAtomic,
    #[error("the threads of a block do not all reach the same barrier")]
    DivergentBarrier,
    #[error("the 32 lanes of a warp do not all reach the same shuffle")]
    DivergentShuffle,
    #[error("{0}")]
    Asynchronous(&'static str),
    /// In a watched kernel it is the user's mistake, and becomes a fault.
    #[error("{0:?}")]
    Hazard(Hazard, [Loc; 2]),
}

/// Runs a launch to its end. `args` holds one word for each scalar, and two for each array: a pointer and a length.
///
/// # Safety
/// Each array of positive length must point to that many initialised elements, which stay valid during the call.
/// No other thread may write them meanwhile, nor read those that the kernel writes.
pub unsafe fn run(kernel: &Kernel, shape: LaunchShape, shared_bytes: u32, args: &[u64]) -> Result<(), Trap> {
    let outcome = check_shape(kernel, shape).and_then(|()| {
        let code = decode::decode(kernel)?;
        let mut memory = Memory::new(code.has_constant_loads);
        // SAFETY: the caller makes the same promise about the arrays.
        let registers = unsafe { code.bind(args, shape, &mut memory) }?;
        let mut launch = Launch { code, memory, registers, shape, shared_bytes };
        match launch.run() {
            Err(Violation::Hazard(hazard, locs)) => launch.report(hazard, locs),
            outcome => outcome,
        }
    });
    outcome.map_err(|violation| Trap { kernel: kernel.name.clone(), violation })
}

fn volume(sizes: [u32; 3]) -> u64 {
    sizes.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

fn check_shape(kernel: &Kernel, shape: LaunchShape) -> Result<(), Violation> {
    let fits =
        (1..=kernel.geometry.max_block_threads().into()).contains(&volume(shape.block)) && volume(shape.grid) > 0;
    if fits { Ok(()) } else { Err(Violation::Shape(shape)) }
}

struct Launch {
    code: Code,
    memory: Memory,
    /// What every thread starts with: constants and arguments.
    registers: Vec<u64>,
    shape: LaunchShape,
    shared_bytes: u32,
}

impl Launch {
    /// Most blocks finish in their first turn. One whose threads poll is set aside, and since it may be waiting for a
    /// block that has not begun, more are let in whenever a round finishes none.
    fn run(&mut self) -> Result<(), Violation> {
        let mut unstarted = scrambled(volume(self.shape.grid)).peekable();
        let (mut waiting, mut spare) = (Vec::<Block>::new(), None);
        let (mut room, mut polls) = (FIRST_RESIDENT_BLOCKS, FIRST_POLLS);
        while !waiting.is_empty() || unstarted.peek().is_some() {
            let mut resumed = std::mem::take(&mut waiting).into_iter();
            let mut any_finished = false;
            while let Some(mut block) = resumed.next().or_else(|| {
                let number = unstarted.next_if(|_| waiting.len() < room)?;
                Some(spare.take().unwrap_or_else(|| Block::new(self)).start(number, self))
            }) {
                match block.take_turn(self, polls)? {
                    Progress::Polling => waiting.push(block),
                    Progress::Finished => (spare, any_finished) = (Some(block), true),
                }
            }
            if !any_finished {
                (room, polls) = (room.saturating_mul(2), (polls * 2).min(MOST_POLLS));
            }
        }
        Ok(())
    }

    /// Records a hazard as the launch's earliest fault, unless an earlier launch has one.
    fn report(&mut self, hazard: Hazard, locs: [Loc; 2]) -> Result<(), Violation> {
        let [record, flag, launch] = self.code.watch.ok_or(Violation::Hazard(hazard, locs))?;
        let fault = Fault::new(hazard.site(), locs.map(|loc| loc.as_u32() as i32));
        let words = fault.encode(self.registers[launch as usize]);
        let mut spaces = Spaces { global: &mut self.memory, shared: &mut [] };
        let element = |array, elem, index| Access { view: View::at(&self.registers, array), index, elem, count: 1 };
        if spaces.elements(&mut [], element(record, Elem::Long, 0), false)?.get(0) <= words[0] {
            for (index, word) in (0..).zip(words) {
                spaces.update(element(record, Elem::Long, index), AtomicOp::MaxUnsigned, word)?;
            }
        }
        spaces.update(element(flag, Elem::Int, 0), AtomicOp::Or, 1)
    }
}

/// Every number below `count` once, the last first, in golden-ratio strides so that neighbours come in either order.
fn scrambled(count: u64) -> impl Iterator<Item = u64> {
    fn gcd(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let golden = ((count as f64 * 0.618) as u64).max(1);
    let stride = (golden..).find(|&stride| gcd(stride, count) == 1).unwrap_or(1);
    std::iter::successors(Some(count - 1), move |at| Some((at + stride) % count)).take(count as usize)
}
