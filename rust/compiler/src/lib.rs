//! From a program to a plan. [`compile`] holds the order of the passes.
#![forbid(unsafe_code)]

mod analysis;
mod edit;
mod forecast;
mod kernel;
mod link;
mod loops;
mod lower;
mod optimise;
mod refusals;
mod simplify;
mod tail;
mod tiles;
mod totals;

use cortado_ir::{Allowance, Program, Refusal, SourceMap};
use cortado_plan::Plan;

pub use crate::forecast::{Arguments, Forecast, Forecaster, Workload};
use crate::lower::Lowering;
pub use crate::tail::taking_from_device;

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
pub fn compile(program: Program, allowance: Allowance) -> Compilation {
    let Program { function: mut host, source } = program;
    let mut lowering = Lowering::new(source, allowance);
    simplify::refusals_into_faults(&mut host);
    let mut lowered = lowering.lower_grids(&mut host).and_then(|()| {
        simplify::simplify(&mut host);
        simplify::widen_totals(&mut host);
        log::trace!("simplified:\n{host}");
        lowering.lower(&mut host)
    });
    let Lowering { source, mut kernels, mut report, first_sequential, .. } = lowering;
    if let Some(refusal) = first_sequential.filter(|_| lowered.is_ok() && !lower::launches_kernels(&host)) {
        report.refuse_all();
        lowered = Err(refusal);
    }
    let report = report.render(&source) + &lower::describe_library_calls(&host, &source);
    let outcome = match lowered {
        Ok(()) => {
            simplify::simplify(&mut host);
            totals::mark_library_results(&mut host);
            let tail = tail::split_off(&mut host, &kernels);
            if tail.is_some() {
                simplify::simplify(&mut host);
            }
            totals::keep_on_device(&mut host, &mut kernels);
            simplify::simplify(&mut host);
            let plan = link::plan(host, kernels, Default::default(), source, tail);
            log::debug!("{report}{plan}");
            Ok(plan)
        }
        Err(refusal) => Err(Refused { refusal, source }),
    };
    Compilation { outcome, report }
}
