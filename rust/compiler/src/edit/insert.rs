//! Adds code to a block that is finished, or to one of its edges.

use cortado_ir::{Block, Builder, Edge, Function, Terminator, Value};

use super::block_ending;

/// Moves a block's instructions from `at` on, and its end, into a new block, and gives that.
pub fn split_block(func: &mut Function, block: Block, at: usize) -> Block {
    let rest = func.add_block();
    func[rest].insts = func[block].insts.split_off(at);
    func[rest].end = std::mem::take(&mut func[block].end);
    rest
}

/// Puts an empty block on one of the edges that leave `block`, and gives it.
pub fn split_edge(func: &mut Function, block: Block, side: usize) -> Block {
    let between = block_ending(func, Terminator::Jump(func[block].end.edges()[side].clone()));
    func[block].end.edges_mut()[side] = Edge::new(between, &[]);
    between
}

/// Has `build` put code ahead of a block's instructions. That code must not branch.
pub fn at_start<T>(func: &mut Function, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
    let rest = std::mem::take(&mut func[block].insts);
    let built = build(&mut Builder::at(func, block));
    func[block].insts.extend(rest);
    built
}

/// Has `build` put code between the builder's block and its end. That code may branch.
pub fn before_end<T>(b: &mut Builder, build: impl FnOnce(&mut Builder) -> T) -> T {
    let end = std::mem::take(&mut b.func[b.block].end);
    let built = build(b);
    b.finish(end);
    built
}

/// Takes an instruction out of its block, and has `build` put code in its place. That code may branch, and may [`keep`]
/// the instruction.
pub fn replace_with(func: &mut Function, block: Block, inst: Value, build: impl FnOnce(&mut Builder)) {
    let at = func[block].insts.iter().position(|&it| it == inst).expect("the instruction is in the block");
    let (rest, end) = (func[block].insts.split_off(at), std::mem::take(&mut func[block].end));
    let mut b = Builder::at(func, block);
    build(&mut b);
    b.func[b.block].insts.extend(&rest[1..]);
    b.finish(end);
}

/// [`replace_with`] for an instruction whose block may have been split since.
pub fn replace(func: &mut Function, inst: Value, build: impl FnOnce(&mut Builder)) {
    let block =
        func.blocks.keys().find(|&block| func[block].insts.contains(&inst)).expect("the instruction is in a block");
    replace_with(func, block, inst, build);
}

/// Appends an instruction that is in no block.
pub fn keep(b: &mut Builder, inst: Value) {
    b.func[b.block].insts.push(inst);
}
