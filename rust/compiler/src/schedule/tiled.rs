//! The forms of a mapping that see its nest as a space of points, brought over into the nest's own host code.

use std::sync::Arc;

use cortado_ir::{Builder, Loc, Op, SourceMap, Value};

use super::demand::bytes;
use super::forms::{Forms, Kind, Parallel};
use super::tilings::{Candidate, Planner};
use crate::analysis::Nest;
use crate::edit::Importer;
use crate::kernel::fits_parameters;
use crate::kernel::tiled::{Blueprint, Space};
use crate::normalise::perfect::{as_one_point, perfect_nest};

/// A choice has 32 alternatives at most, and the forms that keep the nest's shape need the rest.
const MAX_CANDIDATES: usize = 26;

#[derive(Clone)]
pub struct Tiled {
    pub space: Arc<Space>,
    pub description: String,
    /// The lines of the loops inside a point whose iterations go to different threads.
    pub shared: Vec<Loc>,
    /// The first whose condition holds runs. The last one's always does.
    pub variants: Vec<Variant>,
}

/// Its values are those of the nest's host code.
#[derive(Clone)]
pub struct Variant {
    pub condition: Value,
    /// Allocations that are in no block yet, and that the first launch fills.
    pub scratch: Vec<Value>,
    /// Another, for [`Space::suspect`].
    pub suspect: Option<Value>,
    /// Each with its number of blocks, and what is passed for its inputs.
    pub launches: Vec<(Blueprint, Value, Vec<Value>)>,
}

impl Forms<'_> {
    pub(super) fn add_tiled(&mut self, source: &mut SourceMap) {
        let (Parallel { nest, reductions, private_arrays, partials, provable_checks, sizes, .. }, mapping) =
            (&mut *self.of, self.mapping);
        let is_plain = (reductions.is_empty() || mapping.threads().len() > 1)
            && private_arrays.is_empty()
            && mapping.accesses.iter().all(|access| access.accumulation.is_none())
            && !nest.shape.loops[nest.root].children.is_empty();
        let Some((axes, guards)) = mapping.axes.as_ref().filter(|_| is_plain) else { return };
        let bytes = bytes(nest, &mapping.accesses, sizes);
        // The space starts as a copy, so the host values that exist now mean the same in it.
        let mut common: Vec<_> =
            nest.func.values.keys().filter(|&it| nest.is_invariant(it)).map(|it| (it, Some(it))).collect();
        let space = match *partials {
            Some(partials) => {
                as_one_point(nest, reductions, (partials, provable_checks), source).map(|(space, own)| {
                    common.push((own, Some(partials)));
                    space
                })
            }
            None => perfect_nest(nest, axes, provable_checks, source),
        };
        let Some(mut space) = space else { return };
        let mut own_sizes = sizes.clone();
        let (candidates, scatters) = Planner::new(&mut space, &mut own_sizes, bytes).candidates();

        let (suits, space) = ([nest.arrays_are_distinct(&mapping.accesses), nest.all_hold(guards)], Arc::new(space));
        let mut importer = Importer::new(&space.nest.func, common);
        let Some(further) = import(&mut importer, nest, &own_sizes.0[sizes.0.len()..]) else { return };
        sizes.0.extend(further);
        self.scatters = scatters;
        for Candidate { name, description, shared, guard, cost, variants } in
            candidates.into_iter().take(MAX_CANDIDATES)
        {
            let nest = &mut self.of.nest;
            let variants = variants
                .into_iter()
                .map(|(condition, launches)| variant(&mut importer, nest, &space, condition, launches));
            let Some(variants) = variants.collect() else { continue };
            let Some(guards) = import(&mut importer, nest, &[space.guard, guard]) else { continue };
            let shared = shared.into_iter().map(|id| space.nest.func[space.nest.shape.header(id)].loc).collect();
            let (is_legal, tiled) = (
                nest.host().all(suits.into_iter().chain(guards)),
                Tiled { space: space.clone(), description, shared, variants },
            );
            self.add(&name, Kind::Tiled(Box::new(tiled)), [Some(is_legal), Some(self.proved)], cost);
        }
    }
}

fn import(importer: &mut Importer, nest: &mut Nest, values: &[Value]) -> Option<Vec<Value>> {
    values.iter().map(|&value| importer.import(&mut nest.host(), value)).collect()
}

fn variant(
    importer: &mut Importer,
    nest: &mut Nest,
    space: &Space,
    condition: Value,
    blueprints: Vec<Blueprint>,
) -> Option<Variant> {
    let condition = importer.import(&mut nest.host(), condition)?;
    let mut variant = Variant { condition, scratch: Vec::new(), suspect: None, launches: Vec::new() };
    for &array in blueprints[0].inputs.iter().filter(|&&it| space.is_scratch(it)) {
        let (length, nowhere) = (import(importer, nest, &space.nest.func[array].args)?, nest.func.add_block());
        let own = Builder::at(&mut nest.func, nowhere).op(Op::NewArray, space.nest.func.ty(array), &length);
        importer.give(array, Some(own));
        if Some(array) == space.suspect { variant.suspect = Some(own) } else { variant.scratch.push(own) }
    }
    for blueprint in blueprints {
        let passed = import(importer, nest, &blueprint.inputs).filter(|it| fits_parameters(&nest.func, it))?;
        let blocks = importer.import(&mut nest.host(), blueprint.blocks)?;
        variant.launches.push((blueprint, blocks, passed));
    }
    Some(variant)
}
