//! Replaces a loop that runs a known, small number of times by that many copies of its body.

use cortado_ir::{Block, Cfg, Cond, Function, GridOp, Op, Origins, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::registers::could_be_registers;
use crate::edit::{Copier, Uses, always_take, evaluate, instructions};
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
    /// Those that allocate shared arrays, or that pick one of several private arrays by their counter.
    OverArrays,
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
        Unrolling::OverArrays => {
            let allocates = instructions(func, &it.region).any(|it| func[it.1].op == Op::Grid(GridOp::NewShared));
            size <= MAX_PRIVATE_INSTRUCTIONS && (allocates || picks_private_array(func, shape, it))
        }
        Unrolling::Short { max_instructions } => {
            let branches = it.region.len() > 2;
            let limit = if branches { max_instructions.min(MAX_BRANCHING_INSTRUCTIONS) } else { max_instructions };
            (it.trip <= MAX_TRIP && size <= limit && shape.loops[it.id].children.is_empty())
                || (size <= MAX_PRIVATE_INSTRUCTIONS && instructions(func, &it.region).any(subscripts_private))
        }
    }
}

/// Whether paths within an iteration that the counter tells apart bring different private arrays to one place.
fn picks_private_array(func: &Function, shape: &Shape, it: &Candidate) -> bool {
    let counters = &func[shape.header(it.id)].params;
    let insts = || instructions(func, &it.region).map(|it| it.1);
    let tests_counter = insts().any(|inst| {
        func[inst].op == Op::Compare(Cond::Eq)
            && func[inst].args.iter().any(|&arg| func.int(arg).is_some())
            && depends_on(func, inst, counters, MAX_DEPTH)
    });
    let merges = it.region[1..].iter().flat_map(|&block| func[block].params.iter().copied());
    let mut picked = merges.chain(insts().filter(|&it| func[it].op == Op::Select)).filter(|&it| func.ty(it).is_array());
    tests_counter && {
        let origins = Origins::new(func, &shape.cfg);
        picked.any(|array| origins.of(array).iter().any(|&origin| could_be_registers(func, origin)))
    }
}

fn depends_on(func: &Function, value: Value, sources: &[Value], depth: u32) -> bool {
    let is_derived = || func[value].args.iter().any(|&arg| depends_on(func, arg, sources, depth - 1));
    sources.contains(&value) || (depth > 0 && func[value].op.is_arithmetic() && is_derived())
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
        func[home].values().all(|value| uses.of(value).iter().all(|&(user, _)| is_available(home, user)))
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

fn copy_iterations(func: &mut Function, original: &Function, shape: &Shape, it: &Candidate) {
    let header = shape.header(it.id);

    let mut previous = shape.preheader(it.id);
    for _ in 0..it.trip {
        let mut copier = Copier::default();
        let first = copier.copy(func, original, &it.region);
        always_take(func, first, it.stay);
        func[previous].end.edges_mut()[0].block = first;
        previous = copier.blocks[&shape.latch(it.id)];
    }
    func[previous].end.edges_mut()[0].block = header;
    always_take(func, header, 1 - it.stay);
}
