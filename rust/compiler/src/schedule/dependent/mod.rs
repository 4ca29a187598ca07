//! The kernels for a nest whose root has iterations that depend on each other. Each runs the whole nest in one launch.

mod effort;
mod persistent;
mod scans;
mod wavefronts;

pub use wavefronts::is_wavefront;

use cortado_ir::{Refusal, Value};
use cortado_plan::cost::{Cost, Count};

use super::demand::operations;
use super::{Schedule, Scheduler, Sizes};
use crate::analysis::{Guard, Nest};
use crate::kernel::persistent::{Crew, Mode, Phase};
use crate::kernel::scan::Scan;
use crate::kernel::wavefront::Wavefront;
use crate::kernel::{PrivateArray, PrivateArrays};

#[derive(Clone)]
pub struct Dependent {
    pub nest: Nest,
    pub method: Method,
    /// Why its root is not simply parallel.
    pub refusal: Refusal,
    pub guards: Vec<Guard>,
    pub private_arrays: Vec<PrivateArray>,
    /// None if the nest has not been analysed, so that it also has no footprints.
    pub provable_checks: Option<Vec<Value>>,
    pub forms: Vec<DependentForm>,
    pub sizes: Sizes,
    /// Of the nest as it is written.
    pub operations: Count,
}

/// Its values are the host's.
#[derive(Clone)]
pub enum Method {
    /// With the `I32` number of blocks that a grid would have.
    Persistent(Vec<Phase>, Value),
    /// With the `I64` counts of [`crate::kernel::scan::Inputs`].
    Scan(Scan, Vec<Value>),
    /// With the number of rows, the first skewed column and the number of columns, as `I32`s.
    Wavefront(Wavefront, [Value; 3]),
}

#[derive(Clone)]
pub struct DependentForm {
    pub name: String,
    /// For a persistent kernel.
    pub crew: Crew,
    pub is_legal: Value,
    /// It leaves out the provable checks.
    pub is_unchecked: bool,
    pub cost: Cost,
    pub version: u32,
}

/// What a planner has found for a nest.
struct Found {
    method: Method,
    /// Host conditions, and guards.
    conditions: Vec<Value>,
    guards: Vec<Guard>,
    kernels: Vec<(&'static str, Crew, Cost)>,
    sizes: Sizes,
    /// An iteration that Java would never have reached may run, and has a loop that might not end.
    may_overrun: bool,
}

impl Dependent {
    /// Whether different threads run some of its iterations.
    pub fn is_parallel(&self) -> bool {
        let is_in_order = |it: &Phase| it.id == self.nest.root && matches!(it.mode, Mode::InOrder { .. });
        !matches!(&self.method, Method::Persistent(phases, _) if phases.iter().all(is_in_order))
    }

    pub fn may_decline(&self) -> bool {
        let is_guessed = matches!(&self.method, Method::Scan(scan, _) if scan.is_guessed());
        is_guessed || !self.guards.is_empty()
    }
}

impl Scheduler<'_> {
    /// For a nest that has been analysed. It declines with `refusal`.
    fn dependent(&mut self, mut nest: Nest, mut found: Found, refusal: &Refusal) -> Option<Schedule> {
        let trip = nest.known_trip(nest.root);
        found.conditions.extend(trip.into_iter().flat_map(|it| [it.known, it.ends]));
        let (checks, mut proved) = nest.provable_checks();
        if found.may_overrun {
            (checks.len() == nest.checks().len()).then(|| found.conditions.push(proved))?;
            proved = nest.host().bool(true);
        }
        self.with_forms(nest, found, Some((checks, proved)), refusal)
    }

    fn with_forms(
        &mut self,
        mut nest: Nest,
        found: Found,
        proved: Option<(Vec<Value>, Value)>,
        refusal: &Refusal,
    ) -> Option<Schedule> {
        let Found { method, conditions, mut guards, kernels, mut sizes, .. } = found;
        // These kernels copy an iteration's code piece by piece, which leaves no place for an array that a loop carries.
        let PrivateArrays { all: private_arrays, guards: fit, .. } =
            PrivateArrays::of(&mut nest, false).ok().filter(|it| !it.all.iter().any(PrivateArray::is_carried))?;
        let (suits, always) = (nest.host().all(conditions), nest.host().bool(true));
        (nest.func.bits(suits) != Some(0))
            .then(|| guards.extend(nest.guard(&[suits], refusal.clone()).into_iter().chain(fit)))?;
        let unchecked = proved.as_ref().map(|it| (it.1, true)).filter(|it| nest.func.bits(it.0) != Some(0));
        let ways = unchecked.into_iter().chain(unchecked.is_none_or(|it| it.0 != always).then_some((always, false)));
        let form = |((is_legal, is_unchecked), (name, crew, cost)): ((Value, bool), &(&str, Crew, Cost))| {
            let name = if is_unchecked || proved.is_none() { name.to_string() } else { format!("checked_{name}") };
            DependentForm { name, crew: *crew, is_legal, is_unchecked, cost: cost.clone(), version: self.version() }
        };
        let forms = ways.flat_map(|way| kernels.iter().map(move |it| (way, it))).map(form).collect();
        let (operations, provable_checks, refusal) =
            (operations(&nest, &mut sizes), proved.map(|it| it.0), refusal.clone());
        Some(Schedule::Dependent(Box::new(Dependent {
            nest,
            method,
            refusal,
            guards,
            private_arrays,
            provable_checks,
            forms,
            sizes,
            operations,
        })))
    }
}

/// Whether a loop inside this one might not end.
fn has_open_loop(nest: &Nest, id: crate::loops::LoopId) -> bool {
    let mut inner = nest.shape.loops.preorder(id).into_iter().skip(1);
    inner.any(|it| !nest.counted.contains_key(&it) && !nest.rare.contains(nest.shape.header(it)))
}
