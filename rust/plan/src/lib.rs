//! A compiled submission, and the interpreter that runs its host code.
//!
//! An [`Execution`] touches no device: it turns a [`Plan`] and its arguments into [`Command`]s for one stream, and
//! stops when it needs an element back or is done.
#![forbid(unsafe_code)]

mod arrays;
mod code;
mod command;
pub mod cost;
mod execution;
mod fault;
mod footprints;
mod kernel;
mod plan;
mod repeats;
mod report;
mod survey;
mod tail;

pub use arrays::{ArrayId, Usage};
pub use command::{Call, Command, Launch, LaunchArg, Part, Stop, Touch};
pub use execution::{Execution, Expectation};
pub use fault::{FAULT_CHUNK_BITS, FAULT_RECORD_WORDS, Fault};
pub use kernel::LazyKernel;
pub use plan::{Access, ArrayParam, Plan, PlanError};
pub use report::{Entry, Report};
pub use survey::{Survey, SurveyRequest};
pub use tail::{MAX_TOTAL_BYTES, Tail};
