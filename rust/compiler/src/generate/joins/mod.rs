//! Says of the kernels around products of a matrix and a vector what it takes to join their launches.
//!
//! Such a product is over in microseconds, so the gaps between launches are much of the time of the work around it.

mod iteration;
mod layout;

use std::sync::Arc;

use cortado_plan::joins::{Joinable, Layout};

use self::iteration::Iteration;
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

/// None unless the launch has a team to each point, or is all that a map of elements takes.
pub fn of_tiled(space: &Arc<Space>, blueprint: &Blueprint) -> Option<Joinable> {
    (!space.speculates()).then_some(())?;
    let describer = Describer { nest: &space.nest, inputs: &blueprint.inputs };
    let count = |id: LoopId| space.is_uniform(id).then(|| space.count(id));
    let Some(seats) = blueprint.code.seats(space) else {
        let is_map = space.nest.shape.loops.all().all(|it| space.axes.contains(&it.id) || !space.nest.is_long(it.id));
        (is_map && !blueprint.inputs.iter().any(|&it| space.is_scratch(it))).then_some(())?;
        let (layout, iteration) =
            (describer.layout(&space.accesses, &space.axes, count), blueprint.iteration(space.clone()));
        return Some(Joinable { layout, iteration: Some(iteration), ..single_block(false) });
    };
    let layout = || {
        let layout = describer.layout(&space.accesses, &seats.seating.axes().collect::<Vec<_>>(), count)?;
        let mut stores = space.accesses.iter().filter(|it| it.writes());
        let is_certain = |it: &&Access| space.body.loops.iter().any(|inner| space.nest.always_runs(inner.id, it.block));
        let fills = seats.is_quick && stores.next().filter(is_certain).is_some() && stores.next().is_none();
        Some(Layout { team_log: Some(describer.value(seats.members.log)?), fills, ..layout })
    };
    // A thread with no point of its own repeats the first, whose data another block may be changing.
    Some(Joinable { layout: space.irregular_loops().is_empty().then(layout).flatten(), ..single_block(false) })
}

/// For a kernel that keeps its nest's shape. If that maps elements, the kernel takes more inputs for its iteration's
/// sake.
pub fn describe_strided(nest: &mut Nest, spec: &Spec, built: &mut Built) {
    let is_plain = matches!(spec.order, Order::Free)
        && spec.bins.is_none()
        && spec.private_arrays.is_empty()
        && !(spec.is_vouched || spec.stops_early || built.may_spin)
        && nest.checks().iter().all(|it| spec.proved_checks.contains(&it.1));
    if !is_plain {
        return;
    }
    let is_spread = |id: LoopId| spec.levels.iter().any(|it| it.id == id && it.axis.is_some());
    let is_short = nest.shape.loops.all().all(|it| !nest.is_long(it.id) || is_spread(it.id));
    let size = nest.size(nest.blocks()) as u32 * spec.vectors.map_or(1, |it| it.lanes);
    let mut joinable = Joinable { instructions: is_short.then_some(size), ..single_block(false) };
    if let Some(iteration) = is_short.then(|| Iteration::of(nest, spec)).flatten() {
        let axes: Vec<_> = iteration.counts.iter().map(|it| it.0).collect();
        let count = |id: LoopId| iteration.counts.iter().find(|it| it.0 == id).map(|it| it.1);
        joinable.iteration = Some(iteration.add_to(nest, spec, built));
        joinable.layout = Describer { nest, inputs: &built.inputs }.layout(spec.accesses, &axes, count);
    }
    built.kernel.joinable = Some(joinable.into());
}
