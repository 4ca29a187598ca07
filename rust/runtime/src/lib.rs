//! Runs plans on a [`Device`].
//!
//! A [`Context`] owns one executor's memory and staging space. A [`Job`] walks a plan and issues its commands to a
//! [`Stream`], and ends with a ticket that completes when the device has run them. Whatever is still to be learnt or
//! done then belongs to its [`InFlight`].
//!
//! The runtime keeps no thread that waits for the device. Whatever may wait takes a [`Wait`]: with [`Wait::Never`] it
//! stops short instead, so that the caller can go on from a thread that may block.

mod bus_errors;
mod changes;
mod context;
mod device;
mod error;
mod faults;
mod graphs;
mod hash;
mod host;
mod in_flight;
mod job;
mod kernels;
mod library;
mod memory;
mod merge;
mod operation;
mod page_locked;
mod parallel_copy;
mod pool;
mod profile;
mod relay;
mod staging;
mod stream;
mod streaming_stores;
mod timeline;
mod transfer;
mod write_back;

pub use bus_errors::without_bus_errors;
pub use context::{Context, Stats};
pub use device::{Address, Card, Device, DeviceInfo, Direction, Event, LoadedKernel, PinnedMemory, Queue};
pub use error::{Error, Result};
pub use host::{Contiguous, HostArray, copy_on_host, range_within};
pub use in_flight::InFlight;
pub use job::{
    Argument, Contents, Dependency, Graph, Halt, Job, Queued, ResultArray, Scalars, Totals, card, may_be_refused,
    require_fit,
};
pub use kernels::observe_kernels;
pub use library::{LibraryCall, LibraryPlan};
pub use memory::Buffer;
pub use merge::Changed;
pub use operation::{Executable, Operation, Shared};
pub use page_locked::PageLocked;
pub use parallel_copy::Stores;
pub use profile::{Activity, ActivityKind};
pub use stream::Stream;
pub use timeline::Timeline;
pub use transfer::Span;
pub use write_back::DeviceCopy;

/// Whether the calling thread may be kept waiting by a kernel, a large copy or the driver's compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Never,
    AsNeeded,
}

/// Unloads the kernels and ends the threads that all contexts share. They come back if they are needed again.
pub fn release_shared() {
    kernels::unload_all();
    parallel_copy::dismiss_helpers();
}
