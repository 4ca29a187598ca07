//! NVIDIA's driver, loaded at run time.
//!
//! Its interface is declared here with integers in place of C's enums. A newer driver returns values that no header of
//! today lists, and reading such a value as a Rust enum is undefined behaviour.

mod functions;
mod search;
pub mod status;
pub mod types;

pub use functions::Driver;
pub use search::installed_driver;
