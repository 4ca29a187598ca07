//! Takes the code of a grid's thread out of the host's, and makes a loop nest of it.

use cortado_ir::{
    Axis, Block, Builder, Cfg, Edge, Function, GridOp, Loc, Op, Origins, Refusal, Terminator, Type, Value,
};

use crate::edit::{ValueMap, block_ending, extract, for_each, instructions, reachable, split_block, substitute};
use crate::optimise::{Unrolling, copy_carried_arrays, flatten};
use crate::refusals;
use crate::simplify::simplify;

/// A tree reduction's rounds fit in this, and have subscripts that can be proved once they are written out.
const UNCOUNTED_INSTRUCTIONS: usize = 1000;

/// The code of one thread as a function, and the host values that it takes.
pub fn outline(host: &mut Function, begin: Block, body: &Edge, after: Block) -> (Function, Vec<Value>) {
    let done = block_ending(host, Terminator::Return(Default::default()));
    host[begin].end = Terminator::Jump(body.clone());
    let mut region = reachable(host, begin, |block| block == after);
    for &block in &region {
        host[block].end.edges_mut().iter_mut().filter(|edge| edge.block == after).for_each(|edge| edge.block = done);
    }
    region.insert(done);
    let blocks: Vec<_> = Cfg::new(host).order.into_iter().filter(|block| region.contains(block)).collect();
    extract(host, &blocks, &[])
}

/// Writes out the loops that hide which array is which, or what a variable's range is.
pub fn prepare(thread: &mut Function) {
    simplify(thread);
    flatten(thread, Unrolling::OverArrays);
    copy_carried_arrays(thread);
    simplify(thread);
    flatten(thread, Unrolling::Uncounted { max_instructions: UNCOUNTED_INSTRUCTIONS });
}

/// Refuses an operation on memory that the hardware cannot apply it to.
pub fn check_operands(func: &Function) -> Result<(), Refusal> {
    let cfg = Cfg::new(func);
    let origins = Origins::new(func, &cfg);
    let is_all = |array: Value, op: Op| origins.of(array).iter().all(|&origin| func[origin].op == op);
    let is_shared = |array: Value| is_all(array, Op::Grid(GridOp::NewShared)) && !origins.of(array).is_empty();
    for inst in instructions(func, &cfg.order).map(|it| &func[it.1]) {
        if inst.op.is_for_the_runtime() {
            return Err(refusals::grid::library_call(inst.loc));
        }
        let Op::Grid(op) = inst.op else { continue };
        let refusal = match (op, &inst.args[..]) {
            (GridOp::Fetch(_), &[array, ..]) if origins.of(array).iter().any(|&it| func[it].op == Op::NewArray) => {
                refusals::grid::atomic_on_private
            }
            (_, &[tile, ..]) if (op.loads_matrices() || op == GridOp::Copy) && !is_shared(tile) => {
                refusals::grid::tile_not_shared
            }
            (GridOp::Copy, &[_, _, source, ..]) if !is_all(source, Op::Param) => refusals::grid::source_not_global,
            (GridOp::Copy | GridOp::AwaitCopies, &[.., count]) if func.int(count).is_none() => {
                refusals::grid::count_not_constant
            }
            _ => continue,
        };
        return Err(refusal(inst.loc));
    }
    Ok(())
}

/// Gives the numbers of blocks and of threads along each axis, and the register that each loop counts for.
pub fn wrap_in_loops(func: &mut Function, loc: Loc) -> Result<(Vec<Value>, Vec<Op>), Refusal> {
    let mut blocks = Cfg::new(func).order;
    let (body, done) = (split_block(func, Function::ENTRY, 0), func.add_block());
    blocks[0] = body;
    let marker = func[body].insts.iter().position(|&inst| func[inst].op == Op::Grid(GridOp::Begin));
    let marker = func[body].insts.remove(marker.expect("a thread begins with its marker"));
    let sizes = func[marker].args.to_vec();

    let ends: Vec<_> = blocks.iter().copied().filter(|&block| func[block].end.edges().is_empty()).collect();
    if ends.is_empty() {
        return Err(refusals::grid::never_ends(loc));
    }
    for block in ends {
        let mut b = Builder::at(func, block);
        if let Terminator::Throw(site, details) = b.func[block].end.clone() {
            let never = b.bool(false);
            b.check(site, never, &details);
        }
        b.jump(done, &[]);
    }

    let is_needed = |&(register, size): &(Op, Value)| register == Op::ThreadIndex(Axis::X) || func.int(size) != Some(1);
    let levels: Vec<_> = GridOp::registers().zip(sizes.iter().copied()).filter(is_needed).collect();
    let mut counters = Vec::new();
    let mut b = Builder::at(func, Function::ENTRY);
    nest_loops(&mut b, &levels, &mut counters, [body, done], loc);
    b.finish(Terminator::Return(Default::default()));

    let zero = func.constant(Type::I32, 0);
    let counter = |(_, inst): (Block, Value)| {
        let level = levels.iter().position(|level| level.0 == func[inst].op);
        matches!(func[inst].op, Op::BlockIndex(_) | Op::ThreadIndex(_))
            .then(|| (inst, level.map_or(zero, |at| counters[at])))
    };
    let replaced: ValueMap = instructions(func, &blocks).filter_map(counter).collect();
    substitute(func, &blocks, &replaced);
    Ok((sizes, levels.into_iter().map(|level| level.0).collect()))
}

fn nest_loops(b: &mut Builder, levels: &[(Op, Value)], counters: &mut Vec<Value>, [body, done]: [Block; 2], loc: Loc) {
    let Some((&(_, size), inner)) = levels.split_first() else {
        b.jump(body, &[]);
        b.block = done;
        return;
    };
    let (before, range) = (b.block, [b.i32(0), size, b.i32(1)]);
    for_each(b, range, |b, counter| {
        counters.push(counter);
        nest_loops(b, inner, counters, [body, done], loc);
    });
    let header = b.func[before].end.edges()[0].block;
    b.func[header].loc = loc;
}
