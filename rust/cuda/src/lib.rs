//! The [`Device`](cortado_runtime::Device) that NVIDIA's driver provides, which is found and loaded at run time.

mod captures;
mod card;
mod device;
mod driver;
mod event;
mod graph;
mod libraries;
mod module;
mod overlap;
mod pool;
mod queue;
mod registers;
mod shared_library;

pub use card::list;
pub use device::CudaDevice;
pub use driver::installed_driver;
pub use libraries::find_libraries;
