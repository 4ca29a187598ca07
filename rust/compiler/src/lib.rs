//! From a program to a plan.
#![forbid(unsafe_code)]

use cortado_ir::{Program, Refusal, SourceMap};
use cortado_plan::Plan;

#[derive(Debug)]
pub struct Compilation {
    pub outcome: Result<Plan, Refused>,
    /// Loop by loop, with source lines: what runs in parallel, and why or why not.
    pub report: String,
}

/// No values could make the program run on a device.
#[derive(Debug)]
pub struct Refused {
    pub refusal: Refusal,
    pub source: SourceMap,
}

/// # Panics
/// If the program does not verify.
pub fn compile(program: Program) -> Compilation {
    let plan = Plan::new(program.function, Vec::new(), program.source).expect("the front end emits host code");
    Compilation { outcome: Ok(plan), report: String::new() }
}
