//! The last steps of every kernel: takes its code out of the host's function, optimises it, and settles its parameters.

use cortado_ir::{Block, Builder, Cfg, Function, Geometry, Kernel, Value};

use crate::edit::{Uses, extract};
use crate::loops::hoist_all;
use crate::optimise::{Unrolling, flatten, merge_adjacent, tighten};
use crate::simplify::{simplify, sink};

/// The size up to which a loop of a few iterations is written out.
const UNROLLED_INSTRUCTIONS: usize = 256;

/// Makes a kernel of everything that `start` reaches, and gives the host values that it needs.
pub fn finish_kernel(draft: Function, start: Block, name: String, geometry: Geometry) -> (Kernel, Vec<Value>) {
    let (mut function, inputs) = extract_kernel(draft, start);
    flatten(&mut function, Unrolling::Short { max_instructions: UNROLLED_INSTRUCTIONS });
    hoist_all(&mut function);
    tighten(&mut function);
    // A tile has laid out its accesses already.
    if !matches!(geometry, Geometry::Blocks { .. }) {
        merge_adjacent(&mut function, &[]);
    }
    seal_kernel(function, inputs, name, geometry)
}

pub(super) fn extract_kernel(mut draft: Function, start: Block) -> (Function, Vec<Value>) {
    draft[Function::ENTRY] = Default::default();
    Builder::at(&mut draft, Function::ENTRY).jump(start, &[]);
    let (mut function, inputs) = extract(&draft, &Cfg::new(&draft).order, &[]);
    simplify(&mut function);
    (function, inputs)
}

/// Drops the parameters that the finished code does not use, and their host values.
pub(super) fn seal_kernel(
    mut function: Function,
    inputs: Vec<Value>,
    name: String,
    geometry: Geometry,
) -> (Kernel, Vec<Value>) {
    // A pass that changes nothing may still leave empty blocks around loops.
    simplify(&mut function);
    sink(&mut function);

    let uses = Uses::new(&function, &Cfg::new(&function));
    let is_used = |param: &Value| !uses.of(*param).is_empty();
    let inputs = inputs.into_iter().zip(function.params()).filter(|(_, param)| is_used(param)).map(|it| it.0).collect();
    function[Function::ENTRY].params.retain(is_used);
    function.name.clone_from(&name);
    (Kernel { name, function, geometry }, inputs)
}
