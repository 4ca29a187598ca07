//! Estimates what one call will cost, from its scalars and the lengths of its arrays alone.

mod sketch;
mod walk;

use cortado_ir::{BinaryOp, Occupancy, Op, Program, SiteId, Terminator, UnaryOp};
use cortado_plan::Plan;
use cranelift_entity::EntityRef;
use sketch::Sketch;
pub use walk::Arguments;
use walk::{Branches, Walk};

/// What a division or a square root counts for, where an addition counts for one.
const SLOW_OPERATION: f64 = 8.0;
/// More than any device holds, so that a launch's threads are limited only by its work.
const AMPLE: Occupancy = Occupancy { block_threads: 256, resident_blocks: 4096 };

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
    /// Of the widest launch.
    pub threads: f64,
    /// Of the new arrays that are returned.
    pub result_bytes: f64,
    /// Where the plan's guards will refuse these arguments.
    pub refusal: Option<SiteId>,
}

/// A program's loops as written, kept until its plan exists.
pub struct Workload(Sketch);

impl Workload {
    pub fn of(program: &Program) -> Workload {
        let mut func = program.function.clone();
        crate::simplify::refusals_into_faults(&mut func);
        Workload(Sketch::new(func, &program.source))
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
        let written = Walk::through(&self.written, arguments, Branches::Even);
        let weight = |op| match op {
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => SLOW_OPERATION,
            // The JVM proves most checks away, or makes them beside other work.
            Op::Check(_) | Op::Length => 0.0,
            _ => 1.0,
        };
        let operations = written.instructions().map(|(inst, runs)| runs * weight(inst.op)).sum();
        let mut forecast = Forecast { operations, threads: 1.0, ..Forecast::default() };

        let host = Walk::through(&self.host, arguments, Branches::Typical);
        let mut loads = 0.0;
        for (inst, runs) in host.instructions() {
            forecast.host_operations += runs;
            match inst.op {
                Op::Launch(kernel) => {
                    let extent = [0, 1, 2].map(|axis| host.bits(inst.args[axis]).unwrap_or(1).clamp(1, 1 << 31));
                    let shape = plan.kernels[kernel.index()].geometry.shape(extent, AMPLE);
                    let threads = shape.grid.iter().chain(&shape.block).map(|&count| f64::from(count)).product();
                    forecast.threads = forecast.threads.max(threads);
                    forecast.commands += runs;
                }
                Op::Library(_) => {
                    forecast.threads = f64::from(AMPLE.block_threads * AMPLE.resident_blocks);
                    forecast.commands += runs;
                }
                Op::Store => forecast.commands += runs,
                Op::Load | Op::Survey(_) => loads += runs,
                _ => {}
            }
        }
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
