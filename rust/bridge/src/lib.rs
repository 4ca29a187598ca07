//! The library that the JVM loads. It converts arguments and errors and checks handles; the logic is elsewhere.

mod compile;
pub mod guard;
pub mod handles;
pub mod programs;
mod runtime;
mod unload;
