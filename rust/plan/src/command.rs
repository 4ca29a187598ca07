//! What an execution asks of the runtime.

use std::ops::Range;

use cortado_ir::{KernelId, Routine, SiteId};
use smallvec::SmallVec;

use crate::pieces::Window;
use crate::{ArrayId, Fault};

/// Commands run in order, on one stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Aligned to 256 bytes, contents undefined. The size may be zero, and the id may be one that was freed.
    Allocate {
        array: ArrayId,
        bytes: u64,
    },
    Zero {
        array: ArrayId,
    },
    /// The offset is in bytes.
    Write {
        array: ArrayId,
        offset: u64,
        bytes: SmallVec<[u8; 16]>,
    },
    /// The same for a streamed array, which is on the host.
    Put {
        array: ArrayId,
        offset: u64,
        bytes: SmallVec<[u8; 16]>,
    },
    /// Allocates a tracked array that stands for part of a streamed one. No two that are open overlap.
    Open {
        array: ArrayId,
        window: Window,
    },
    /// Gives the streamed array what has been written to a window, and frees that.
    Close {
        array: ArrayId,
    },
    /// Comes before each launch or call that uses a tracked array, reads first.
    Touch {
        array: ArrayId,
        part: Part,
        kind: Touch,
    },
    Launch(Launch),
    Call(Call),
    Free {
        array: ArrayId,
    },
    /// Wait for the commands so far, and go on only if no kernel has faulted.
    Confirm,
}

/// A part of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Bytes(Range<u64>),
    /// Rows of an array of arrays, of which the runtime knows where they lie. The range may reach past the last.
    Rows(Range<u64>),
}

/// What is about to be done to a part of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    Read,
    /// Every element is written.
    Overwrite,
    /// Any of the elements may be written.
    Update,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub kernel: KernelId,
    /// Each at least 1; [`cortado_ir::Geometry::shape`] turns it into blocks and threads.
    pub extent: [u64; 3],
    pub shared_bytes: u32,
    pub args: SmallVec<[LaunchArg; 12]>,
}

impl Launch {
    /// The arrays that the kernel may read or write.
    pub fn arrays(&self) -> impl Iterator<Item = ArrayId> {
        self.args.iter().filter_map(|arg| if let LaunchArg::Address(array, _) = *arg { Some(array) } else { None })
    }
}

/// A library call, whose shapes and indices host code has checked. It writes the last array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub routine: Routine,
    pub is_double: bool,
    pub sizes: SmallVec<[i32; 10]>,
    /// Raw bits.
    pub factors: SmallVec<[u64; 2]>,
    pub arrays: SmallVec<[ArrayId; 5]>,
}

/// One 8-byte kernel parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchArg {
    Word(u64),
    /// A scalar parameter, as it is.
    Scalar {
        index: u32,
        bits: u64,
    },
    /// Of the byte at this offset.
    Address(ArrayId, u64),
    /// The address of [`crate::FAULT_RECORD_WORDS`] words of device memory, zero when the execution starts.
    FaultRecord,
    /// The address of a `u32` that the host can see, zero when the execution starts. A faulting kernel sets it.
    FaultFlag,
}

/// Why [`crate::Execution::advance`] came back. A fault in any kernel so far takes precedence over all of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The results, and then the arguments of any [`crate::Tail`]. Every other allocation of the plan has been freed.
    Returned {
        scalars: Vec<u64>,
        arrays: Vec<Option<ArrayId>>,
    },
    Threw(Fault),
    Refused(SiteId),
    /// Needs these bytes of an array, once the commands so far are done.
    Read {
        array: ArrayId,
        offset: u64,
        bytes: u32,
    },
    /// Needs a [`crate::Survey`] of the ints from this byte of an array on, once the commands so far are done.
    Survey {
        array: ArrayId,
        offset: u64,
        request: crate::SurveyRequest,
    },
    /// Needs to know which bytes of a streamed array of arrays some rows take.
    Rows {
        array: ArrayId,
        rows: Range<u64>,
    },
    /// Has done enough for one call.
    Paused,
}
