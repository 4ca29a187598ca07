//! The library that the JVM loads. It converts arguments and errors and checks handles; the logic is elsewhere.

mod compile;
mod guard;
mod handles;
mod programs;
mod protocol;
mod runtime;
mod unload;
mod version;
