//! Replaces a loop that runs a known, small number of times by that many copies of its body.

use cortado_ir::{Block, Cfg, Edge, Function, Op, Terminator, Value, eval};
use rustc_hash::{FxHashMap, FxHashSet};

use super::registers::could_be_registers;
use crate::edit::{Copier, Uses, instructions};
use crate::loops::{Counted, LoopId, Shape, is_header};

/// The limits for a loop whose unrolling only saves its own overhead.
const MAX_TRIP: usize = 32;
/// The assembler gains little from a long run of branches, and spends registers on it.
const MAX_BRANCHING_INSTRUCTIONS: usize = 400;
/// The limits for a loop that keeps a private array out of registers.
const MAX_PRIVATE_TRIP: usize = 256;
const MAX_PRIVATE_INSTRUCTIONS: usize = 12_000;
/// How many operations deep a loop's test is evaluated.
const MAX_DEPTH: u32 = 8;

/// Which loops to unroll.
#[derive(Clone, Copy)]
pub enum Unrolling {
    /// Those such as `for (half = 128; half > 0; half /= 2)`, whose variables range analysis cannot follow.
    Uncounted { max_instructions: usize },
    /// Those that subscript a small private array, and innermost ones that stay within a size.
    Short { max_instructions: usize },
}

struct Candidate {
    id: LoopId,
    trip: usize,
    /// Which edge of the header stays in the loop.
    stay: usize,
    /// The loop, and the blocks that only its other exits lead to.
    region: Vec<Block>,
}

/// Unrolls one layer of loops, and says whether there were any. The copies are left for simplification to fold.
pub fn unroll(func: &mut Function, policy: Unrolling) -> bool {
    let shape = Shape::new(func);
    let uses = Uses::new(func, &shape.cfg);
    let (mut chosen, mut outdated) = (Vec::new(), FxHashSet::default());
    for id in shape.loops.all().rev().map(|it| it.id) {
        let found = (!outdated.contains(&id)).then(|| candidate(func, &shape, &uses, id)).flatten();
        if let Some(found) = found.filter(|it| is_wanted(func, &shape, it, policy)) {
            outdated.extend(shape.loops.around(shape.header(id)));
            chosen.push(found);
        }
    }
    if !chosen.is_empty() {
        let original = func.clone();
        chosen.iter().for_each(|it| copy_iterations(func, &original, &shape, it));
    }
    !chosen.is_empty()
}

fn is_wanted(func: &Function, shape: &Shape, it: &Candidate, policy: Unrolling) -> bool {
    let size = it.trip * instructions(func, &it.region).count();
    let subscripts_private = |(_, inst): (_, Value)| match (func[inst].op, &func[inst].args[..]) {
        (Op::Load | Op::Store, &[array, index, ..]) => could_be_registers(func, array) && func.int(index).is_none(),
        _ => false,
    };
    match policy {
        Unrolling::Uncounted { max_instructions } => {
            size <= max_instructions && Counted::at(func, shape, it.id, shape.header(it.id)).is_none()
        }
        Unrolling::Short { max_instructions } => {
            let branches = it.region.len() > 2;
            let limit = if branches { max_instructions.min(MAX_BRANCHING_INSTRUCTIONS) } else { max_instructions };
            (it.trip <= MAX_TRIP && size <= limit && shape.loops[it.id].children.is_empty())
                || (size <= MAX_PRIVATE_INSTRUCTIONS && instructions(func, &it.region).any(subscripts_private))
        }
    }
}

fn candidate(func: &Function, shape: &Shape, uses: &Uses, id: LoopId) -> Option<Candidate> {
    let Terminator::Branch(condition, edges) = &func[shape.header(id)].end else { return None };
    let stay = 1 - edges.iter().position(|edge| !shape.loops.contains(id, edge.block))?;
    let trip = count_iterations(func, &shape.carried(func, id), *condition, stay == 0)?;
    Some(Candidate { id, trip, stay, region: copyable_region(func, shape, uses, id, stay)? })
}

/// The blocks of one iteration, if copies of them can run before the loop with no value losing its definition.
pub fn copyable_region(func: &Function, shape: &Shape, uses: &Uses, id: LoopId, stay: usize) -> Option<Vec<Block>> {
    let (header, cfg) = (shape.header(id), &shape.cfg);
    let side_exits = shape.exits(func, id).into_iter().filter(|&(block, _)| block != header);
    let targets = side_exits.map(|(block, side)| func[block].end.edges()[side].block);
    let mut region = shape.loops[id].blocks.clone();
    region.extend(targets.filter(|&target| can_copy_with_loop(func, cfg, target)));

    // The header itself stays, as the last test, so its values remain good after the ordinary exit.
    let after = func[header].end.edges()[1 - stay].block;
    let is_available = |home: Block, user: Block| {
        region.contains(&user) || (home == header && cfg.preds(after).len() == 1 && cfg.dominates(after, user))
    };
    let stays_defined = |&home: &Block| {
        let mut values = func[home].params.iter().chain(&func[home].insts);
        values.all(|&value| uses.of(value).iter().all(|&(user, _)| is_available(home, user)))
    };
    region.iter().all(stays_defined).then_some(region)
}

fn can_copy_with_loop(func: &Function, cfg: &Cfg, target: Block) -> bool {
    cfg.preds(target).len() == 1 && func[target].end.edges().iter().all(|edge| !is_header(cfg, edge.block))
}

/// Runs the loop's test, which must follow from constants alone.
fn count_iterations(func: &Function, carried: &[[Value; 3]], condition: Value, stays_if: bool) -> Option<usize> {
    let mut known: FxHashMap<_, _> =
        carried.iter().filter_map(|&[param, first, _]| Some((param, func.bits(first)?))).collect();
    for trip in 0..=MAX_PRIVATE_TRIP {
        if (evaluate(func, &known, condition, MAX_DEPTH)? != 0) != stays_if {
            return Some(trip);
        }
        let advanced = |&[param, _, next]: &[Value; 3]| Some((param, evaluate(func, &known, next, MAX_DEPTH)?));
        known = carried.iter().filter_map(advanced).collect();
    }
    None
}

/// The bits of a value that is arithmetic on constants and `known` values, at most `depth` operations deep.
pub fn evaluate(func: &Function, known: &FxHashMap<Value, u64>, value: Value, depth: u32) -> Option<u64> {
    let inst = &func[value];
    func.bits(value).or_else(|| known.get(&value).copied()).or_else(|| {
        let depth = depth.checked_sub(1).filter(|_| inst.op.is_arithmetic())?;
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(&inst.args) {
            *operand = evaluate(func, known, arg, depth).filter(|_| !func.ty(arg).is_array())?;
        }
        Some(eval::apply(inst.op, func.ty(inst.args[0]), inst.ty, operands))
    })
}

fn copy_iterations(func: &mut Function, original: &Function, shape: &Shape, it: &Candidate) {
    let header = shape.header(it.id);
    let follow = |func: &mut Function, block: Block, side: usize| {
        let edge: Edge = func[block].end.edges()[side].clone();
        func[block].end = Terminator::Jump(edge);
    };
    let mut previous = shape.preheader(it.id);
    for _ in 0..it.trip {
        let mut copier = Copier::default();
        let first = copier.copy(func, original, &it.region);
        follow(func, first, it.stay);
        func[previous].end.edges_mut()[0].block = first;
        previous = copier.blocks[&shape.latch(it.id)];
    }
    func[previous].end.edges_mut()[0].block = header;
    follow(func, header, 1 - it.stay);
}
