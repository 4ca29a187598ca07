//! Takes loops out into functions of their own, and puts what becomes of them back.

use cortado_ir::{Block, Builder, Cond, Edge, Function, Terminator, Type, Value, Values};

use crate::edit::{OnDecline, Uses, ValueMap, block_ending, block_taking, call_or, extract};
use crate::loops::{LoopId, Shape};

/// Where code was taken from. The function that stands for it takes the inputs, and returns the number of the exit
/// taken and then the results.
#[derive(Clone)]
pub struct Gap {
    pub preheader: Block,
    pub inputs: Vec<Value>,
    /// The values that it defines and that are used after it.
    pub results: Vec<Value>,
    pub exits: Vec<Edge>,
}

pub struct Outlined {
    pub id: LoopId,
    pub func: Function,
    pub gap: Gap,
}

/// Later code may share what a loop's test computes, such as an array's length. Computed before the loop instead, it
/// does not have to wait for the loop's end.
pub fn hoist_shared(func: &mut Function, shape: &mut Shape, ids: &[LoopId]) {
    let uses = Uses::new(func, &shape.cfg);
    for &id in ids {
        let (header, preheader) = (shape.header(id), shape.preheader(id));
        let mut invariant = Vec::new();
        for &inst in func[header].insts.iter().filter(|&&inst| func[inst].op.is_pure()) {
            if func[inst].args.iter().all(|arg| !shape.is_inside(id, *arg) || invariant.contains(arg)) {
                invariant.push(inst);
            }
        }
        if invariant.iter().flat_map(|&inst| uses.of(inst)).any(|it| !shape.loops.contains(id, it.0)) {
            func[header].insts.retain(|inst| !invariant.contains(inst));
            func[preheader].insts.extend(invariant);
            shape.rehome(func, &[preheader]);
        }
    }
}

/// Leaves `func` unusable until the gap is filled.
pub fn take_out(func: &mut Function, shape: &Shape, uses: &Uses, id: LoopId) -> Outlined {
    let sides = shape.exits(func, id);
    let exits: Vec<_> = sides.iter().map(|&(block, side)| func[block].end.edges()[side].clone()).collect();
    let defined = shape.loops[id].blocks.iter().flat_map(|&block| func[block].values());
    let is_result = |value: &Value| {
        uses.of(*value).iter().any(|it| !shape.loops.contains(id, it.0))
            || exits.iter().any(|edge| edge.args.contains(value))
    };
    let results: Vec<_> = defined.filter(is_result).collect();

    let mut region = shape.loops[id].blocks.clone();
    region.extend(sides.iter().enumerate().map(|(number, &exit)| return_from(func, shape, exit, number, &results)));
    let preheader = shape.preheader(id);
    let (nest, inputs) = extract(func, &region, &func[preheader].end.edges()[0].args);
    Outlined { id, func: nest, gap: Gap { preheader, inputs, results, exits } }
}

impl Gap {
    /// Leaves a gap where the builder stands, for a function whose results are like `model`, and goes on after it.
    pub fn open(b: &mut Builder, inputs: Vec<Value>, model: &[Type]) -> Gap {
        let (_, results) = block_taking(b.func, model.iter().copied());
        let (preheader, after) = (b.block, b.func.add_block());
        b.jump(after, &[]);
        b.block = after;
        Gap { preheader, inputs, results, exits: vec![Edge::new(after, &[])] }
    }

    /// Inlines `generated`, and notes what takes the place of each result.
    pub fn fill(&self, func: &mut Function, generated: &Function, replaced: &mut ValueMap) {
        let mut b = Builder::at(func, self.preheader);
        if let Some(returned) = call_or(&mut b, generated, &self.inputs, OnDecline::Refuse) {
            self.leave(&mut b, &returned, replaced);
        }
    }

    /// Goes on by the exit that the first of the `returned` values names, with the others as the results.
    pub fn leave(&self, b: &mut Builder, returned: &[Value], replaced: &mut ValueMap) {
        let Some((last, others)) = self.exits.split_last() else { return };
        for (number, edge) in others.iter().enumerate() {
            let is_other = b.compare_with(Cond::Ne, returned[0], number as i64);
            b.continue_if(is_other, edge.clone());
        }
        b.finish(Terminator::Jump(last.clone()));
        for (&result, &value) in self.results.iter().zip(&returned[1..]) {
            replaced.insert(result, value);
            if let Some(name) = b.func.names.get(&result).cloned() {
                b.func.names.insert(value, name);
            }
        }
    }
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
