//! Says of the kernels around products of a matrix and a vector what it takes to join their launches.
//!
//! Such a product is over in microseconds, so the gaps between launches are much of the time of the work around it.

mod iteration;
mod layout;

use std::cell::OnceCell;

use cortado_plan::joins::{Joinable, Layout};

pub use self::iteration::Iteration;
use self::layout::Describer;
use crate::analysis::{Access, Nest};
use crate::kernel::tiled::{Blueprint, Space};
use crate::kernel::{Built, Order, Spec, join_kernels};
use crate::loops::LoopId;
use crate::schedule::{Kind, Schedule, Why};

/// Whether it has such a product. Inside a loop on the host, a product with any number of vectors counts.
pub fn has_product(schedule: &Schedule) -> bool {
    finds_product(schedule, false, false)
}

/// A schedule `is_spare` if it stands by for another.
fn finds_product(schedule: &Schedule, mut is_repeated: bool, is_spare: bool) -> bool {
    if let Schedule::Host(host) = schedule
        && let Some(around) = &host.around
    {
        // A product of two matrices, with its outer loop on the host, has one with a vector inside.
        if (is_spare || matches!(around.why, Why::FewIterations)) && host.parts.len() <= 2 {
            return false;
        }
        is_repeated = true;
    }
    let Schedule::Parallel(parallel) = schedule else {
        let is_spare = |at: usize| is_spare || (at > 0 && matches!(schedule, Schedule::FirstLegal(_)));
        return schedule
            .children()
            .into_iter()
            .enumerate()
            .any(|(at, it)| finds_product(it, is_repeated, is_spare(at)));
    };
    let mut forms = parallel.mappings.iter().flat_map(|it| &it.1);
    let space = forms.find_map(|form| if let Kind::Tiled(tiled) = &form.kind { Some(&tiled.space) } else { None });
    space.is_some_and(|space| is_product(space, usize::from(is_repeated && space.axes.len() > 1)))
}

/// The vector moves with at most `batch` of the axes.
fn is_product(space: &Space, batch: usize) -> bool {
    let [body] = &space.body.loops[..] else { return false };
    let is_long = |id: &LoopId| space.nest.constant_trip(*id) != Some(1);
    let axes = |it: &Access| it.layout(&space.axes).into_iter().filter(is_long).count();
    let is_vector = |it: &Access| space.is_affine(it) && !it.layout(&[body.id]).is_empty() && axes(it) <= batch;
    let mut loads = space.accesses_in(body.id).filter(|it| !it.writes());
    space.unrolled_trip(body).is_none()
        && loads.clone().any(is_vector)
        && loads.any(|it| !space.is_affine(it) || axes(it) > 0)
}

/// For a kernel of one block, which runs no long loop if it `is_short`.
pub fn single_block(is_short: bool) -> Joinable {
    Joinable { instructions: is_short.then_some(0), layout: None, iteration: None, join: join_kernels }
}

/// None unless the launch has a team to each point.
pub fn of_team(space: &Space, blueprint: &Blueprint) -> Option<Joinable> {
    let seats = blueprint.code.seats(space).filter(|_| !space.speculates())?;
    let describer = Describer { nest: &space.nest, inputs: &blueprint.inputs };
    let layout = || {
        let count = |id: LoopId| space.is_uniform(id).then(|| space.count(id));
        let layout = describer.layout(&space.accesses, &seats.seating.axes().collect::<Vec<_>>(), count)?;
        let mut stores = space.accesses.iter().filter(|it| it.writes());
        let is_certain = |it: &&Access| space.body.loops.iter().any(|inner| space.nest.always_runs(inner.id, it.block));
        let fills = seats.is_quick && stores.next().filter(is_certain).is_some() && stores.next().is_none();
        Some(Layout { team_log: Some(describer.value(seats.members.log)?), fills, ..layout })
    };
    // A thread with no point of its own repeats the first, whose data another block may be changing.
    Some(Joinable { layout: space.irregular_loops().is_empty().then(layout).flatten(), ..single_block(false) })
}

/// Whether a form can neither fault nor fail to end, and needs nothing besides its arrays.
fn is_plain(nest: &Nest, spec: &Spec) -> bool {
    matches!(spec.order, Order::Free)
        && spec.bins.is_none()
        && spec.private_arrays.is_empty()
        && !(spec.is_vouched || spec.stops_early)
        && nest.checks().iter().all(|it| spec.proved_checks.contains(&it.1))
}

/// For a kernel that keeps its nest's shape.
pub fn describe_strided(nest: &mut Nest, spec: &Spec, built: &mut Built) {
    if is_plain(nest, spec) && !built.may_spin {
        let is_spread = |id: LoopId| spec.levels.iter().any(|it| it.id == id && it.axis.is_some());
        let is_short = nest.shape.loops.all().all(|it| !nest.is_long(it.id) || is_spread(it.id));
        let size = nest.size(nest.blocks()) as u32 * spec.vectors.map_or(1, |it| it.lanes);
        let joinable = Joinable { instructions: is_short.then_some(size), ..single_block(false) };
        built.kernel.joinable = Some(joinable.into());
        describe_map(nest, spec, &OnceCell::new(), built);
    }
}

/// For the only kernel of any form, if the nest maps elements. The kernel takes more inputs for the sake of its iteration.
pub fn describe_map(nest: &mut Nest, spec: &Spec, known: &OnceCell<Option<Iteration>>, built: &mut Built) {
    let Some(iteration) = is_plain(nest, spec).then(|| known.get_or_init(|| Iteration::of(nest, spec))) else { return };
    let Some(iteration) = iteration else { return };
    let instructions = built.kernel.joinable.as_ref().and_then(|it| it.instructions);
    let code = iteration.add_to(nest, spec, built);
    let axes: Vec<_> = iteration.counts.iter().map(|it| it.0).collect();
    let count = |id: LoopId| iteration.counts.iter().find(|it| it.0 == id).map(|it| it.1);
    let layout = Describer { nest, inputs: &built.inputs }.layout(spec.accesses, &axes, count);
    built.kernel.joinable = Some(Joinable { instructions, layout, iteration: Some(code), join: join_kernels }.into());
}
