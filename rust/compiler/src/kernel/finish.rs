//! The last steps of every kernel: takes its code out of the host's function, settles its parameters, and optimises it.

use cortado_ir::{Block, Builder, Cfg, Function, Geometry, Kernel, Value};
use cortado_plan::LazyKernel;

use crate::edit::{Uses, extract, extract_with};
use crate::simplify::{simplify, sink};

/// Takes everything that `start` reaches, and gives the host values that it needs.
pub fn extract_draft(mut draft: Function, start: Block) -> (Function, Vec<Value>) {
    let region = region_from(&mut draft, start);
    extract(&draft, &region, &[])
}

/// The same, simplified.
pub(super) fn extract_kernel(draft: Function, start: Block) -> (Function, Vec<Value>) {
    let (mut function, inputs) = extract_draft(draft, start);
    simplify(&mut function);
    (function, inputs)
}

/// The same, for a kernel whose parameters were settled beforehand.
pub(super) fn extract_taking(mut draft: Function, start: Block, inputs: &[Value]) -> Function {
    let region = region_from(&mut draft, start);
    extract_with(&draft, &region, &[], inputs)
}

fn region_from(draft: &mut Function, start: Block) -> Vec<Block> {
    draft[Function::ENTRY] = Default::default();
    Builder::at(draft, Function::ENTRY).jump(start, &[]);
    Cfg::new(draft).order
}

/// Drops the parameters that the code does not use, and their host values.
pub(super) fn drop_unused(function: &mut Function, inputs: &mut Vec<Value>) {
    let uses = Uses::new(function, &Cfg::new(function));
    let mut params = function.params().iter();
    inputs.retain(|_| params.next().is_some_and(|&param| !uses.of(param).is_empty()));
    function[Function::ENTRY].params.retain(|&param| !uses.of(param).is_empty());
}

/// A kernel that is optimised if it is ever launched.
pub(super) fn optimised_later(function: Function, name: &str, geometry: Geometry) -> LazyKernel {
    LazyKernel::drafted(Kernel { name: name.to_owned(), function, geometry }, move |it| optimise(it, geometry))
}

pub(super) fn optimise(function: &mut Function, geometry: Geometry) {
    simplify(function);
    // A tile has laid out its accesses already.
    let last = if matches!(geometry, Geometry::Blocks { .. }) { "expose-offsets" } else { "merge-adjacent" };
    crate::optimise::run(function, "unroll", last);
    sink(function);
}
