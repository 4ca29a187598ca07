//! The [`Device`](cortado_runtime::Device) that NVIDIA's driver provides, which is found and loaded at run time.
//!
//! This uses cudarc's raw layer: its safe layer records two events for each buffer on every launch.

mod captures;
mod card;
mod device;
mod error;
mod event;
mod graph;
mod libraries;
mod module;
mod pool;
mod queue;
mod registers;

pub use card::{installed_driver, list};
pub use device::CudaDevice;
pub use libraries::find_libraries;
