//! Turns accesses at byte offsets into loads and stores of typed views, so that every schedule for arrays applies.
//!
//! `segment.get(JAVA_FLOAT, base + 4L * i)` becomes `floats[i + base / 4]`. The rest of the compiler takes two arrays to
//! be the same or disjoint, and two of different types to be disjoint. So wherever a nest writes some memory, it uses
//! one type for all of that memory, the **unit**, and assembles wider numbers from it.
//!
//! | Accesses | Are lowered |
//! |---|---|
//! | Whose unit is known, in memory that an `int` can index | Before scheduling, by [`lower_certain`] |
//! | Whose alignment is known only at launch, or that are in larger memory | For each version of their nest, by [`lower_nest`] |
//! | Others of that memory, which the host makes | At the end, by [`lower_remaining`] |

mod arithmetic;
mod chunks;
mod emit;
mod groups;
mod offsets;
mod retype;
mod sites;
mod windows;
mod zeros;

pub use chunks::in_chunks;
use cortado_ir::{Function, GridOp, Op, SourceMap};
use emit::Lowering;
use offsets::{Assume, Splitter};
use rustc_hash::FxHashSet;
use sites::{Site, Unit};
pub use windows::{Version, lower_nest};

use crate::edit::has_op;
use crate::loops::{Shape, counted_shape};
use crate::simplify::simplify;

pub fn has_byte_accesses(func: &Function) -> bool {
    has_op(func, |op| op.byte_access().is_some())
}

/// Finds which accesses can meet. A grid is not scheduled, so work that has one is lowered here, with no guards.
pub fn group(func: &mut Function, source: &mut SourceMap) {
    if !has_byte_accesses(func) {
        return;
    }
    groups::assign(func);
    if has_op(func, |op| op == Op::Grid(GridOp::Begin)) {
        let shape = Shape::new(func);
        let (sites, splitter) = (Site::all(func, &shape.cfg), Splitter::new(func, &shape));
        let scales: Vec<_> = sites.iter().map(|it| splitter.widest(func, it, Assume::Nothing)).collect();
        let units = Unit::of_all(func, &shape.cfg, &sites, &scales);
        lower(func, source, &shape, &splitter, sites.iter().zip(units));
    }
}

/// Lowers what needs no guard, unless the same memory is written and has an access that does.
pub fn lower_certain(func: &mut Function, source: &mut SourceMap) {
    if !has_byte_accesses(func) {
        return;
    }
    let shape = counted_shape(func);
    groups::note_alignments(func, &shape.cfg);
    let (sites, splitter) = (Site::all(func, &shape.cfg), Splitter::new(func, &shape));
    let scales: Vec<_> = sites.iter().map(|it| splitter.widest(func, it, Assume::Nothing)).collect();
    let units = Unit::of_all(func, &shape.cfg, &sites, &scales);
    let could_do_better = |site: &Site, unit: Unit| {
        let is_in_loop = shape.loops.innermost(site.block).is_some();
        let best = splitter.split(func, site, splitter.widest(func, site, Assume::Alignment), Assume::Alignment);
        let is_nested = shape.loops.around(site.block).nth(1).is_some();
        let gains =
            best.scale > unit.scale || !best.conditions.is_empty() || (is_nested && splitter.is_irregular(func, site));
        site.access.group != groups::OWN && is_in_loop && (site.access.window > 0 || gains)
    };
    let waits: Vec<_> = sites.iter().zip(&units).map(|(site, &unit)| could_do_better(site, unit)).collect();
    let each = || sites.iter().zip(units.iter().copied()).zip(&waits);
    let waiting: FxHashSet<_> =
        each().filter(|((_, unit), waits)| **waits && unit.is_shared).map(|it| it.0.0.access.group).collect();
    let is_certain = |site: &Site| site.access.window == 0 && !waiting.contains(&site.access.group);
    let certain = each().filter(|((site, _), waits)| !**waits && is_certain(site)).map(|it| it.0);
    lower(func, source, &shape, &splitter, certain);
    simplify(func);
}

/// Host code that has a view is never taken to have disjoint arrays, so each access has the unit that suits it.
pub fn lower_remaining(func: &mut Function, source: &mut SourceMap) {
    if has_byte_accesses(func) {
        let shape = Shape::new(func);
        let (sites, splitter) = (Site::all(func, &shape.cfg), Splitter::new(func, &shape));
        let units: Vec<_> =
            sites.iter().map(|it| Unit::alone(func, it, splitter.widest(func, it, Assume::Nothing))).collect();
        lower(func, source, &shape, &splitter, sites.iter().zip(units));
    }
}

fn lower<'s>(
    func: &mut Function,
    source: &mut SourceMap,
    shape: &Shape,
    splitter: &Splitter,
    sites: impl Iterator<Item = (&'s Site, Unit)>,
) {
    let sites: Vec<_> =
        sites.map(|(it, unit)| (it, unit, splitter.split(func, it, unit.scale, Assume::Nothing))).collect();
    let mut lowering = Lowering::new(func, source, shape);
    sites.iter().for_each(|(site, unit, split)| lowering.lower(site, *unit, split, None));
    lowering.finish();
}
