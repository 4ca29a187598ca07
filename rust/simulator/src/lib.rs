//! A device that runs kernel IR on the CPU, so that the whole stack can be tested without a GPU.
//!
//! Each queue is a thread, so work really is asynchronous. [`Controls`] delay it and make it fail.

mod controls;
mod device;
mod event;
mod gate;
mod graph;
pub mod kernel;
mod library;
mod memory;
mod queue;

pub use controls::Controls;
pub use device::Simulator;
pub use library::Definitions;
