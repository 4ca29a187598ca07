//! From a program to a plan: normalise, classify, schedule, and then generate. `pipeline.rs` holds the order of the
//! passes.
#![forbid(unsafe_code)]

mod analysis;
mod classify;
mod edit;
mod first_values;
mod forecast;
mod generate;
mod kernel;
mod link;
mod loops;
mod merges;
mod normalise;
mod optimise;
mod pass;
mod piece;
mod pipeline;
mod recursion;
mod refusals;
mod schedule;
mod simplify;
mod tail;
mod totals;
mod views;

use cortado_ir::{Program, Refusal, SourceMap};
use cortado_plan::Plan;

pub use crate::forecast::{Arguments, Forecast, Forecaster, Workload};
use crate::pipeline::Unit;
pub use crate::tail::taking_from_device;

#[derive(Debug)]
pub struct Compilation {
    pub outcome: Result<Plan, Refused>,
    /// Loop by loop, with source lines: what runs in parallel, and why or why not. A plan can say more for given
    /// values.
    pub report: String,
}

/// No values could make the program run on a device.
#[derive(Debug)]
pub struct Refused {
    /// The root cause.
    pub refusal: Refusal,
    pub further: Vec<Refusal>,
    pub source: SourceMap,
}

/// # Panics
/// If the program does not verify.
pub fn compile(program: Program) -> Compilation {
    let function = program.function.clone();
    let mut unit = Unit::new(program);
    let (outcome, report) = (unit.run_through(None), unit.report());
    let outcome = match outcome {
        Ok(()) => Ok(pipeline::twin::with_twin(unit.into_plan(), function)),
        Err(mut further) => Err(Refused { refusal: further.remove(0), further, source: unit.into_source() }),
    };
    outcome.iter().for_each(|plan| log::debug!("{report}{plan}"));
    Compilation { outcome, report }
}

/// For file tests: the code, or the schedule, that some passes leave, and any refusal.
///
/// # Panics
/// If no pass has one of the names.
pub fn after_passes(program: Program, names: &[&str]) -> String {
    let mut unit = Unit::new(program);
    let refusals = names.iter().try_for_each(|name| unit.run_named(name)).err().unwrap_or_default();
    refusals.iter().fold(unit.to_string(), |text, refusal| text + &format!("refused: {}\n", refusal.problem))
}
