//! A device that runs kernel IR on the CPU, so that the whole stack can be tested without a GPU.

pub mod kernel;
