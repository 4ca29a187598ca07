//! The kernels that could run one mapping of a nest. Each says when it is legal and what it costs.

use cortado_ir::{Refusal, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::demand::{self, Layout, Sizes};
use super::mapping::Mapping;
use super::ordered::{Recording, Room};
use super::{Schedule, Scheduler, Tiled};
use crate::analysis::{Guard, Nest, Reduction, Vectors};
use crate::classify::{Order, Ordered};
use crate::kernel::{Bins, PrivateArray, State};

/// How much longer moving data takes a kernel that goes through arrays of different layouts in one order.
const SCATTERING: f64 = 3.0;

/// A nest whose root is counted, has no other exit, and is spread over threads.
#[derive(Clone)]
pub struct Parallel {
    pub nest: Nest,
    /// Those that threads may combine in any order.
    pub reductions: Vec<Reduction>,
    /// If there are any, the host array that takes each block's share of them.
    pub partials: Option<Value>,
    /// The floating-point totals that keep Java's order.
    pub ordered: Vec<Reduction>,
    pub private_arrays: Vec<PrivateArray>,
    pub count_is_known: Option<Guard>,
    /// For every mapping, once there is something to do.
    pub guards: Vec<Guard>,
    /// The checks that a test at launch can stand in for.
    pub provable_checks: Vec<Value>,
    /// The first whose guards hold runs, in the form that the cost model prefers.
    pub mappings: Vec<(Mapping, Vec<Form>)>,
    pub sizes: Sizes,
    /// Of the nest as it is written.
    pub operations: Count,
}

#[derive(Clone)]
pub struct Form {
    /// Ends the kernel's name.
    pub name: String,
    pub kind: Kind,
    /// A host value. Some form is always legal.
    pub is_legal: Value,
    /// It leaves out the provable checks.
    pub is_unchecked: bool,
    pub cost: Cost,
    pub version: u32,
}

#[derive(Clone)]
pub enum Kind {
    Tiled(Box<Tiled>),
    /// The nest keeps its shape, and each spread loop strides by the number of threads.
    Strided {
        vectors: Option<Vectors>,
        bins: Option<Bins>,
    },
    /// The same, with the terms of its ordered totals recorded and then applied.
    Recorded(Recording),
    /// It does nothing but give terms to these totals, so the kernels that apply them compute them too.
    Direct(Vec<Ordered>),
    /// One thread runs every iteration.
    Sequential,
}

/// Collects the forms of one mapping. Those that are likelier to be fastest come first.
pub(super) struct Forms<'a> {
    pub of: &'a mut Parallel,
    pub mapping: &'a Mapping,
    /// The host condition that the provable checks hold.
    pub proved: Value,
    /// The host condition under which threads can keep the order of the nest's totals.
    keeps_order: Option<Value>,
    /// The arrays lie in different orders, so a kernel that keeps the nest's shape would use only parts of cache lines.
    pub scatters: bool,
    found: Vec<Form>,
}

impl Scheduler<'_> {
    pub(super) fn parallel(
        &mut self,
        mut nest: Nest,
        all: Vec<Reduction>,
        mappings: Vec<Mapping>,
    ) -> Result<Schedule, Refusal> {
        let ((private_arrays, guards), count_is_known) = (self.private_arrays(&mut nest)?, nest.count_is_known());
        let ((provable_checks, proved), mut sizes) = (nest.provable_checks(), Sizes::default());
        let (ordered, reductions): (_, Vec<_>) = all.into_iter().partition(|it| it.is_ordered(&nest));
        let partials =
            (!reductions.is_empty()).then(|| State::new(&nest, &reductions).allocate_partials(&mut nest.host()));
        let operations = demand::operations(&nest, &mut sizes);
        let mut parallel = Parallel {
            nest,
            reductions,
            partials,
            ordered,
            private_arrays,
            count_is_known,
            guards,
            provable_checks,
            mappings: Vec::new(),
            sizes,
            operations,
        };
        for mapping in mappings {
            let mut forms = Forms {
                of: &mut parallel,
                mapping: &mapping,
                proved,
                keeps_order: None,
                scatters: false,
                found: Vec::new(),
            };
            match &mapping.order {
                Order::Free => {
                    if !self.is_frugal {
                        forms.add_tiled(self.source);
                    }
                    forms.add_strided();
                }
                Order::Recorded(totals, holds) => {
                    forms.keeps_order = Some(*holds);
                    if totals.is_empty() {
                        forms.add_strided()
                    } else {
                        forms.add_ordered(totals)
                    }
                    forms.keeps_order = None;
                }
                Order::Sequential => {}
            }
            forms.add_sequential();
            let found = forms.found.into_iter().map(|form| Form { version: self.version(), ..form }).collect();
            // No later mapping could be reached.
            let is_last = mapping.guards.is_empty();
            parallel.mappings.push((mapping, found));
            if is_last {
                break;
            }
        }
        Ok(Schedule::Parallel(Box::new(parallel)))
    }
}

impl Forms<'_> {
    /// Takes its own condition, and the one under which it can leave out checks if it does. Leaves out a form that is
    /// never legal, and one with every check where another is always legal.
    pub fn add(&mut self, name: &str, kind: Kind, [is_legal, is_unchecked]: [Option<Value>; 2], cost: Cost) {
        let is_covered = is_unchecked.is_none() && self.has_form_for_all();
        let mut b = self.of.nest.host();
        let legal = b.all(is_legal.into_iter().chain(is_unchecked).chain(self.keeps_order));
        if b.func.bits(legal) != Some(0) && !is_covered {
            let total = (!self.of.reductions.is_empty()).then(|| Demand::idle().into());
            let cost = Cost::Sum([cost].into_iter().chain(total).collect());
            self.found.push(Form {
                name: name.to_owned(),
                kind,
                is_legal: legal,
                is_unchecked: is_unchecked.is_some(),
                cost,
                version: 0,
            });
        }
    }

    /// Of a kernel that keeps the nest's shape.
    pub fn demand(&mut self, layout: Layout) -> Demand {
        let mut spread: Vec<_> = self.mapping.levels.iter().filter_map(|level| Some((level.axis?, level.id))).collect();
        spread.sort_unstable();
        let axes: Vec<_> = spread.into_iter().map(|it| it.1).collect();
        let mut demand =
            Layout { axes: &axes, ..layout }.demand(&mut self.of.nest, &self.mapping.accesses, &mut self.of.sizes);
        demand.chain_cycles.add(1.0, &demand::skew(&self.of.nest, &axes, &mut self.of.sizes));
        if self.scatters {
            [demand.bytes, demand.cache_cycles] = [&demand.bytes, &demand.cache_cycles].map(|it| it.scaled(SCATTERING));
        }
        demand
    }

    /// The host condition under which a kernel needs neither the provable checks nor care for the order of its loads.
    pub fn is_safe(&mut self) -> Value {
        let apart = self.of.nest.inputs_are_apart(&self.mapping.accesses, &self.mapping.threads());
        self.of.nest.host().and(self.proved, apart)
    }

    fn add_strided(&mut self) {
        let (is_safe, Mapping { accesses, is_proved, .. }) = (Some(self.is_safe()), self.mapping);
        let nest = &mut self.of.nest;
        let bins = Bins::new(nest, accesses, State::new(nest, &self.of.reductions).shared_bytes());
        let is_flat = nest.shape.loops[nest.root].children.is_empty() && self.of.private_arrays.is_empty();
        let (vectors, fits) =
            (is_flat.then(|| nest.vectors(accesses, *is_proved)).flatten(), bins.as_ref().map(|it| it.guard));
        let layout = Layout { has_shared_bins: bins.is_some(), ..Layout::default() };
        if let Some(vectors) = vectors {
            let is_legal = self.of.nest.host().all(fits.into_iter().chain([vectors.guard]));
            let cost = self.demand(Layout { lanes: Some(vectors.lanes), ..layout }).into();
            self.add(
                "vector",
                Kind::Strided { vectors: Some(vectors), bins: bins.clone() },
                [Some(is_legal), is_safe],
                cost,
            );
        }
        if bins.is_some() {
            let cost = self.demand(layout).into();
            self.add("binned", Kind::Strided { vectors: None, bins }, [fits, is_safe], cost);
        }
        for (name, is_safe) in [("fast", is_safe), ("checked", None)] {
            let cost = self.demand(Layout { keeps_checks: is_safe.is_none(), ..Layout::default() }).into();
            self.add(name, Kind::Strided { vectors: None, bins: None }, [None, is_safe], cost);
        }
    }

    /// Whether a form so far is always legal, also in a graph, where the host cannot wait for a count of terms.
    fn has_form_for_all(&self) -> bool {
        let waits = |form: &Form| matches!(form.kind, Kind::Recorded(Recording { room: Room::Counted, .. }));
        self.found.iter().any(|it| self.of.nest.func.bits(it.is_legal) == Some(1) && !waits(it))
    }

    fn add_sequential(&mut self) {
        let layout = Layout { keeps_checks: true, ..Layout::default() };
        if !self.has_form_for_all() {
            let cost = layout.demand(&mut self.of.nest, &self.mapping.accesses, &mut self.of.sizes).into();
            self.add("sequential", Kind::Sequential, [None; 2], cost);
        }
    }
}
