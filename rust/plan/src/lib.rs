//! A compiled submission, and the interpreter that runs its host code.
//!
//! An [`Execution`] touches no device: it turns a [`Plan`] and its arguments into [`Command`]s for one stream, and
//! stops when it needs an element back or is done.
#![forbid(unsafe_code)]

mod arrays;
mod capture;
mod code;
mod command;
pub mod cost;
pub mod dry_run;
mod execution;
mod fault;
mod footprints;
pub mod heap_limits;
pub mod joins;
mod kernel;
mod memo;
pub mod pieces;
mod plan;
pub mod ranges;
mod repeats;
mod report;
mod slow;
mod survey;
mod tail;
mod views;

pub use arrays::{ArrayId, Usage, VECTOR_BYTES};
pub use capture::{MAX_GRAPH_STEPS, Uncapturable};
pub use command::{Call, Command, Launch, LaunchArg, Part, Stop, Touch};
pub use execution::{Execution, Expectation};
pub use fault::{FAULT_CHUNK_BITS, FAULT_RECORD_WORDS, Fault};
pub use kernel::LazyKernel;
pub use plan::{Access, ArrayParam, Plan, PlanError};
pub use report::{Entry, Report};
pub use slow::Slowness;
pub use survey::{Survey, SurveyRequest};
pub use tail::{MAX_TOTAL_BYTES, Tail};
