//! Opens a block in its middle.

use cortado_ir::{Block, Builder, Function, Value};

/// Moves a block's instructions from `at` on, and its end, into a new block, and gives that.
pub fn split_block(func: &mut Function, block: Block, at: usize) -> Block {
    let rest = func.add_block();
    func[rest].insts = func[block].insts.split_off(at);
    func[rest].end = std::mem::take(&mut func[block].end);
    rest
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

/// Appends an instruction that is in no block.
pub fn keep(b: &mut Builder, inst: Value) {
    b.func[b.block].insts.push(inst);
}
