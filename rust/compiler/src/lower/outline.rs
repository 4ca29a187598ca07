//! Takes loops out into functions of their own, and puts what becomes of them back.

use cortado_ir::{Block, Builder, Cond, Edge, Function, Terminator, Type, Value, Values};

use crate::edit::{Uses, ValueMap, block_ending, call, extract, substitute};
use crate::loops::{LoopId, Shape};

/// `lower` gets a function that returns the number of the exit taken and then every value used after the loop. If
/// it gives nothing back, `func` is left unusable. No loop of `ids` may contain another.
pub fn replace_loops(
    func: &mut Function,
    shape: &Shape,
    ids: &[LoopId],
    mut lower: impl FnMut(Function) -> Option<Function>,
) {
    let uses = Uses::new(func, &shape.cfg);
    let mut replaced = ValueMap::default();
    for &id in ids {
        let exits = shape.exits(func, id);
        let edges: Vec<_> = exits.iter().map(|&(block, side)| func[block].end.edges()[side].clone()).collect();
        let defined =
            shape.loops[id].blocks.iter().flat_map(|&block| func[block].params.iter().chain(&func[block].insts));
        let is_result = |value: &Value| {
            uses.of(*value).iter().any(|it| !shape.loops.contains(id, it.0))
                || edges.iter().any(|edge| edge.args.contains(value))
        };
        let results: Vec<_> = defined.copied().filter(is_result).collect();

        let mut region = shape.loops[id].blocks.clone();
        region.extend(exits.iter().enumerate().map(|(number, &exit)| return_from(func, shape, exit, number, &results)));
        let preheader = shape.preheader(id);
        let (nest, inputs) = extract(func, &region, &func[preheader].end.edges()[0].args);
        let Some(lowered) = lower(nest) else { continue };

        let mut b = Builder::at(func, preheader);
        let (Some(returned), Some((last, others))) = (call(&mut b, &lowered, &inputs), edges.split_last()) else {
            continue;
        };
        for (number, edge) in others.iter().enumerate() {
            let is_other = b.compare_with(Cond::Ne, returned[0], number as i64);
            b.continue_if(is_other, edge.clone());
        }
        b.finish(Terminator::Jump(last.clone()));
        for (&result, &value) in results.iter().zip(&returned[1..]) {
            replaced.insert(result, value);
            if let Some(name) = func.names.get(&result).cloned() {
                func.names.insert(value, name);
            }
        }
    }
    substitute(func, &func.blocks.keys().collect::<Vec<_>>(), &replaced);
}

/// Makes an exit return instead. A result that has not been computed on the way there is not used after it either.
fn return_from(
    func: &mut Function,
    shape: &Shape,
    (block, side): (Block, usize),
    number: usize,
    results: &[Value],
) -> Block {
    let mut values = Values::from_slice(&[func.constant(Type::I32, number as u64)]);
    for &result in results {
        let is_computed = shape.cfg.dominates(shape.homes[result], block);
        values.push(if is_computed { result } else { func.constant(func.ty(result), 0) });
    }
    let returning = block_ending(func, Terminator::Return(values));
    func[block].end.edges_mut()[side] = Edge::new(returning, &[]);
    returning
}
