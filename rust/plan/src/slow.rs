//! Finds an execution that is expected to be much slower than one core of a JVM, and says why.
//!
//! The cost model rates the loops that are launched. This adds what host code costs: its steps, which are interpreted,
//! its stores, each a copy of its own, and its waits for the device.

use cortado_ir::{Loc, SourceMap};

use crate::code::Step;
use crate::cost::{JVM_OPERATION_SECONDS, Limit, STEP_SECONDS};
use crate::{Expectation, Plan};

/// The model is rough, so only work that it expects to take this many times as long as the JVM is called slow.
const MARGIN: f64 = 4.0;
/// Nobody misses less time than this.
pub(crate) const NOTICEABLE_SECONDS: f64 = 10e-3;

pub(crate) const STORE_SECONDS: f64 = 3e-6;
/// Steps are put down to the line at which host code next stops, once there are this many.
const STEPS_PER_SAMPLE: u64 = 4096;

/// What the most time is lost to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Kernel(Limit),
    Interpreting,
    Storing,
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slowness {
    pub seconds: f64,
    pub jvm_seconds: f64,
    pub loc: Loc,
    pub cause: Cause,
}

/// What one execution's host code has cost so far.
#[derive(Debug, Default)]
pub(crate) struct HostTime {
    pub steps: u64,
    sampled_steps: u64,
    /// The seconds of all the charges.
    charged: f64,
    /// By the step at which they arose.
    charges: Vec<(usize, Cause, f64)>,
}

impl HostTime {
    pub fn charge(&mut self, step: usize, cause: Cause, seconds: f64) {
        self.charged += seconds;
        match self.charges.iter_mut().find(|it| (it.0, it.1) == (step, cause)) {
            Some(known) => known.2 += seconds,
            None => self.charges.push((step, cause, seconds)),
        }
    }

    /// Host code has stopped at `step`. A long loop stops many times, so most of its steps are put down to its lines.
    pub fn sample(&mut self, step: usize) {
        let steps = self.steps - self.sampled_steps;
        if steps >= STEPS_PER_SAMPLE {
            self.sampled_steps = self.steps;
            self.charge(step, Cause::Interpreting, steps as f64 * STEP_SECONDS);
        }
    }

    pub fn slowness(&self, loops: &Expectation, plan: &Plan) -> Option<Slowness> {
        let seconds = loops.device_seconds + self.charged;
        let jvm_seconds = loops.jvm_seconds + self.steps as f64 * JVM_OPERATION_SECONDS;
        if seconds <= NOTICEABLE_SECONDS || seconds <= MARGIN * jvm_seconds || has_unrated_work(plan) {
            return None;
        }
        let of_host = [Cause::Interpreting, Cause::Storing, Cause::Waiting].into_iter().filter_map(|cause| {
            let charges = || self.charges.iter().filter(move |it| it.1 == cause);
            let heaviest = charges().max_by(|a, b| a.2.total_cmp(&b.2))?;
            Some((charges().map(|it| it.2).sum(), plan.code.locs[heaviest.0], cause))
        });
        let loss = loops.device_seconds - loops.jvm_seconds;
        let of_kernels = loops.worst.map(|(loc, limit, _)| (loss, loc, Cause::Kernel(limit)));
        let (_, loc, cause) = of_host.chain(of_kernels).max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Slowness { seconds, jvm_seconds, loc, cause })
    }
}

/// The model does not know what a grid or a library call would take on the JVM, which may be any amount.
fn has_unrated_work(plan: &Plan) -> bool {
    plan.kernels.iter().any(|kernel| kernel.geometry.is_grid())
        || plan.code.steps.iter().any(|step| matches!(step, Step::Call { .. }))
}

impl Cause {
    fn sentence(self) -> &'static str {
        match self {
            Cause::Kernel(Limit::Launches) => {
                "This loop is launched many times, and each launch has too little to do to be worth its cost."
            }
            Cause::Kernel(Limit::Waits) | Cause::Waiting => {
                "The host waits here for the device again and again, and the device stands idle each time."
            }
            Cause::Kernel(Limit::Chain) => {
                "This loop gives the device too few threads, each with a long run of steps that must be done in order."
            }
            Cause::Kernel(Limit::Memory) => "This loop moves far more bytes of device memory than it has work for.",
            Cause::Kernel(Limit::Cache) => {
                "Neighbouring threads of this loop use elements that are far apart, so each access is made by itself."
            }
            Cause::Kernel(Limit::Arithmetic) => {
                "To run in parallel, this loop needs far more arithmetic than it does as written."
            }
            Cause::Kernel(Limit::Doubles) => "This loop computes with doubles, at which this device is slow.",
            Cause::Interpreting => {
                "This line is in a long loop that cannot run in parallel, and is interpreted on the host."
            }
            Cause::Storing => {
                "This line stores elements from the host one at a time, and each store is a copy to the device."
            }
        }
    }
}

impl Slowness {
    /// The words of the log's warning, and of `explain`.
    pub fn describe(&self, source: &SourceMap) -> String {
        let (place, own, jvm) = (source.place(self.loc), duration(self.seconds), duration(self.jvm_seconds));
        let reason = self.cause.sentence();
        format!("{place}: the work is expected to take about {own}, where one JVM core would take {jvm}. {reason}")
    }
}

/// To two figures, which is more than the model knows.
fn duration(seconds: f64) -> String {
    let (value, unit) = if seconds >= 1.0 { (seconds, "s") } else { (seconds * 1e3, "ms") };
    let magnitude = value.max(0.001).log10().floor() as i32 - 1;
    let rounded = (value / 10_f64.powi(magnitude)).round() * 10_f64.powi(magnitude);
    format!("{rounded:.*} {unit}", (-magnitude).max(0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slowness(device_seconds: f64, jvm_seconds: f64, host: &HostTime) -> Option<Cause> {
        let plan = Plan::parse("function host\nb0():\nreturn\n").unwrap();
        let loops = Expectation { device_seconds, jvm_seconds, worst: Some((Loc::UNKNOWN, Limit::Chain, 0.0)) };
        host.slowness(&loops, &plan).map(|it| it.cause)
    }

    #[test]
    fn work_is_slow_only_if_it_is_both_long_and_far_behind_the_jvm() {
        let host = &HostTime::default();
        assert_eq!(slowness(0.011, 0.002, host), Some(Cause::Kernel(Limit::Chain)));
        assert_eq!([slowness(0.009, 0.0, host), slowness(1.0, 0.3, host)], [None, None]);
    }

    #[test]
    fn the_greatest_loss_is_the_cause() {
        let mut host = HostTime::default();
        host.charge(0, Cause::Storing, 0.02);
        (0..3).for_each(|_| host.charge(0, Cause::Waiting, 0.01));
        assert_eq!(slowness(0.02, 0.001, &host), Some(Cause::Waiting));
        assert_eq!(slowness(0.04, 0.001, &host), Some(Cause::Kernel(Limit::Chain)));
        assert_eq!(slowness(0.001, 1.0, &host), None);
    }

    #[test]
    fn durations_have_two_figures() {
        assert_eq!([0.072_34, 0.000_456, 0.987, 12.34].map(duration), ["72 ms", "0.46 ms", "990 ms", "12 s"]);
    }
}
