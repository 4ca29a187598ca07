//! Estimates what one call will cost, from its scalars and the lengths of its arrays alone. It finds how often each
//! part of the host code runs, without running it, and asks the cost model about the kernels.

mod sketch;
mod walk;

use cortado_ir::{Op, Program, SiteId, Terminator};
use cortado_plan::Plan;
use cortado_plan::cost::LAUNCH_SECONDS;
use cranelift_entity::EntityRef;
use sketch::Sketch;
pub use walk::Arguments;
use walk::{Branches, Walk};

use crate::schedule::weight;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Forecast {
    /// Of the program as written.
    pub operations: f64,
    /// Launches, library calls and host code's stores.
    pub commands: f64,
    /// How often host code waits for an element.
    pub reads: f64,
    /// Of host code, which is interpreted.
    pub host_operations: f64,
    /// What the cost model expects its kernels to take on an H100, beyond being launched.
    pub kernel_seconds: f64,
    /// Of the new arrays that are returned.
    pub result_bytes: f64,
    /// Where the plan's guards will refuse these arguments.
    pub refusal: Option<SiteId>,
}

/// A program's loops as written, kept until its plan exists.
pub struct Workload(Sketch);

impl Workload {
    pub fn of(program: &Program) -> Workload {
        let Program { function: mut func, mut source } = program.clone();
        if crate::recursion::lower(&mut func, &mut source).is_err() {
            // The work is refused, so nothing will ask for its forecast.
            func = crate::edit::signature_of(&func);
            func[cortado_ir::Function::ENTRY].end = Terminator::Return(Default::default());
        }
        crate::simplify::refusals_into_faults(&mut func);
        Workload(Sketch::new(func, &source))
    }
}

pub struct Forecaster {
    written: Sketch,
    host: Sketch,
}

impl Forecaster {
    pub fn new(workload: Workload, plan: &Plan) -> Forecaster {
        Forecaster { written: workload.0, host: Sketch::new(plan.host.clone(), &plan.source) }
    }

    /// Takes time in proportion to the size of the code, whatever the arguments. `plan` is the one given to `new`.
    pub fn forecast(&self, plan: &Plan, arguments: &Arguments) -> Forecast {
        let written = Walk::through(&self.written, &[], arguments, Branches::Even);
        let operations = written.instructions().map(|(inst, runs)| runs * weight(inst.op)).sum();
        let mut forecast = Forecast { operations, ..Forecast::default() };

        let host = Walk::through(&self.host, &plan.choices, arguments, Branches::Typical);
        let mut loads = 0.0;
        for (inst, runs) in host.instructions() {
            forecast.host_operations += runs;
            match inst.op {
                Op::Launch(_) => {
                    forecast.commands += runs;
                    forecast.kernel_seconds -= runs * LAUNCH_SECONDS;
                }
                Op::Choose(choice) if plan.choices[choice.index()].operations.is_some() => {
                    forecast.kernel_seconds += runs * host.decide(choice, &inst.args).time.seconds;
                }
                Op::Library(_) | Op::Store => forecast.commands += runs,
                Op::Load | Op::Survey(_) => loads += runs,
                _ => {}
            }
        }
        forecast.kernel_seconds = forecast.kernel_seconds.max(0.0);
        // One read brings back many elements, which last until the next command.
        forecast.reads = forecast.commands.min(loads + f64::from(u8::from(plan.tail.is_some())));
        for (end, runs) in host.terminators() {
            match end {
                Terminator::Return(values) => {
                    forecast.result_bytes += runs * values.iter().map(|&it| host.new_bytes(it)).sum::<f64>();
                }
                Terminator::Refuse(site) if runs >= 1.0 => forecast.refusal = Some(*site),
                _ => {}
            }
        }
        forecast
    }
}
