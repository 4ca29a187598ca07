//! What keeps an execution from being recorded as one graph. The runtime refuses for it, and a dry run foretells it.

use cortado_ir::{Loc, Reason, Refusal};

use crate::Command;

/// Recording more would take seconds, and gain nothing over replaying a smaller graph in a loop.
pub const MAX_GRAPH_STEPS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncapturable {
    /// Host code reads an array that the work has allocated or written.
    NeedsResult,
    /// A [`Command::Confirm`] follows a kernel that may fault.
    NeedsWait,
    TooLong,
}

impl Uncapturable {
    pub fn at(self, loc: Loc) -> Refusal {
        let (problem, advice) = match self {
            Uncapturable::NeedsResult => (
                "code between its kernels needs a value that the device computes, such as a bound, a condition, a \
                 factor or sparse indices"
                    .to_owned(),
                "Leave the value in an array, and read it inside the next loop.",
            ),
            Uncapturable::NeedsWait => (
                "a loop that might never end comes after one that may throw, and must wait to learn whether it did"
                    .to_owned(),
                "Capture the two separately.",
            ),
            Uncapturable::TooLong => {
                (format!("it has more than {MAX_GRAPH_STEPS} steps"), "Capture one round, and replay it in a loop.")
            }
        };
        let problem = format!("the work cannot be captured: {problem}");
        Refusal { reason: Reason::Unsupported, problem, advice: advice.to_owned(), loc }
    }
}

impl Command {
    /// Whether it counts against [`MAX_GRAPH_STEPS`].
    pub fn is_graph_step(&self) -> bool {
        !matches!(self, Command::Touch { .. })
    }
}
