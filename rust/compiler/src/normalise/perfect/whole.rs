//! Makes a nest that reduces to variables the one point of a space. All its loops are then inner ones, which can be
//! numbered in any order and shared among teams or tiles like those of any other point.

use cortado_ir::{Builder, Edge, Function, SourceMap, Terminator, Value, Values};

use super::perfect_nest;
use crate::analysis::{Combine, Nest, Reduction};
use crate::edit::{for_each, remove};
use crate::kernel::tiled::Space;
use crate::kernel::{State, identity};

/// Also gives the parameter that stands for the host array of partial states, where the point leaves its result.
pub fn as_one_point(
    nest: &Nest,
    reductions: &[Reduction],
    (partials, proved): (Value, &[Value]),
    source: &mut SourceMap,
) -> Option<(Space, Value)> {
    let (mut func, header) = (nest.func.clone(), nest.shape.header(nest.root));
    remove(&mut func, nest.blocks(), proved.iter().copied());
    let stand_in = func.add_param(Function::ENTRY, nest.func.ty(partials));
    let mut b = Builder { loc: nest.loc(), ..Builder::at(&mut func, nest.shape.preheader(nest.root)) };
    let mut entry = b.func[b.block].end.clone();
    for reduction in reductions {
        if let Combine::Fold(op) = reduction.combine {
            let at = nest.func[header].params.iter().position(|&it| it == reduction.params[0])?;
            entry.edges_mut()[0].args[at] = identity(&mut b, op, nest.func.ty(reduction.params[0]));
        }
    }
    let range = [0, 1, 1].map(|it| b.i32(it));
    for_each(&mut b, range, |b, _| {
        b.finish(entry);
        b.block = b.func.add_block();
        b.func[header].end.edges_mut()[nest.counted[&nest.root].leave()] = Edge::new(b.block, &[]);
        let variables: Vec<_> = reductions.iter().flat_map(|it| it.params.clone()).collect();
        State::new(nest, reductions).store_whole(b, &variables, stand_in);
    });
    b.finish(Terminator::Return(Values::new()));
    for block in func.blocks.values_mut().filter(|it| matches!(it.end, Terminator::Return(_))) {
        block.end = Terminator::Return(Values::new());
    }
    let mut once = Nest::new(func, source).ok()?;
    let root = once.root;
    Some((perfect_nest(&mut once, &[root], &[], source)?, stand_in))
}
