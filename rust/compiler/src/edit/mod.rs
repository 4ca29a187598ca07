//! Ways to look at and change a function that several passes share.

mod control;
mod copy;
mod evaluate;
mod forest;
mod import;
mod insert;
mod narrowing;
mod promote;

mod sizes;
mod uses;

pub use control::{for_each, load_if_present, only_if, repeat, require_any, when};
pub use copy::{Copier, OnDecline, call, call_or, extract, extract_with, tail_call};
use cortado_ir::{Block, Cfg, Edge, Function, Op, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
pub use evaluate::evaluate;
pub use forest::{LoopId, Loops, is_header};
pub use import::{Computed, Importer};
pub use insert::{at_start, before_end, keep, replace, replace_with, split_block, split_edge};
pub use narrowing::{Narrowing, cast, fits, keeps_low_bits};
pub use promote::promote;
use rustc_hash::{FxHashMap, FxHashSet};

pub use sizes::saturating_product;
pub use uses::{Use, Uses};

pub type ValueMap = FxHashMap<Value, Value>;

/// The block that defines each value. Constants count as the entry's.
pub type Homes = SecondaryMap<Value, Block>;

pub fn homes(func: &Function, cfg: &Cfg) -> Homes {
    let mut homes = Homes::with_default(Function::ENTRY);
    for &block in &cfg.order {
        func[block].values().for_each(|value| homes[value] = block);
    }
    homes
}

/// Follows replacements to their end.
pub fn resolve(map: &ValueMap, mut value: Value) -> Value {
    while let Some(&next) = map.get(&value) {
        value = next;
    }
    value
}

pub fn map_uses(func: &mut Function, block: Block, mut map: impl FnMut(Value) -> Value) {
    let Function { blocks, values, .. } = func;
    blocks[block].insts.iter().for_each(|&inst| values[inst].args.iter_mut().for_each(|arg| *arg = map(*arg)));
    blocks[block].end.map_uses(map);
}

pub fn substitute(func: &mut Function, blocks: &[Block], map: &ValueMap) {
    if !map.is_empty() {
        blocks.iter().for_each(|&block| map_uses(func, block, |value| resolve(map, value)));
    }
}

pub fn instructions<'f>(func: &'f Function, blocks: &'f [Block]) -> impl Iterator<Item = (Block, Value)> + 'f {
    blocks.iter().flat_map(|&block| func[block].insts.iter().map(move |&inst| (block, inst)))
}

pub fn has_op(func: &Function, is_wanted: impl Fn(Op) -> bool) -> bool {
    instructions(func, &Cfg::new(func).order).any(|(_, inst)| is_wanted(func[inst].op))
}

pub fn may_decline(func: &Function) -> bool {
    Cfg::new(func).order.into_iter().any(|block| matches!(func[block].end, Terminator::Decline(_)))
}

/// A function with the same parameters, and nothing in it.
pub fn signature_of(func: &Function) -> Function {
    let mut empty = Function::new(func.name.clone());
    func.params().iter().for_each(|&param| _ = empty.add_param(Function::ENTRY, func.ty(param)));
    empty
}

/// Whether a block does nothing but compute.
pub fn is_pure(func: &Function, block: Block) -> bool {
    func[block].insts.iter().all(|&inst| func[inst].op.is_pure())
}

/// Takes instructions out of those of `blocks` that hold them.
pub fn remove(func: &mut Function, blocks: &[Block], insts: impl IntoIterator<Item = Value>) {
    let insts: FxHashSet<_> = insts.into_iter().collect();
    blocks.iter().for_each(|&block| func[block].insts.retain(|inst| !insts.contains(inst)));
}

/// Turns a block's branch into a jump along one of its edges.
pub fn always_take(func: &mut Function, block: Block, side: usize) {
    func[block].end = Terminator::Jump(func[block].end.edges()[side].clone());
}

pub fn edges_into(func: &mut Function, from: Block, to: Block) -> impl Iterator<Item = &mut Edge> {
    func[from].end.edges_mut().iter_mut().filter(move |edge| edge.block == to)
}

/// Each predecessor of a block, once.
pub fn distinct_preds(cfg: &Cfg, block: Block) -> Vec<Block> {
    let mut preds = cfg.preds(block).to_vec();
    preds.dedup();
    preds
}

/// What each edge into `block` passes for one of its parameters, and from where.
pub fn incoming(func: &Function, cfg: &Cfg, block: Block, param: Value) -> Vec<(Block, Value)> {
    let at = func[block].params.iter().position(|&other| other == param).expect("a parameter of the block");
    let passed = |pred: Block| {
        func[pred].end.edges().iter().filter(move |edge| edge.block == block).map(move |edge| (pred, edge.args[at]))
    };
    distinct_preds(cfg, block).into_iter().flat_map(passed).collect()
}

/// A new block with a parameter of each type.
pub fn block_taking(func: &mut Function, types: impl IntoIterator<Item = Type>) -> (Block, Vec<Value>) {
    let block = func.add_block();
    (block, types.into_iter().map(|ty| func.add_param(block, ty)).collect())
}

/// A new block that can be passed `values`.
pub fn block_like(func: &mut Function, values: &[Value]) -> (Block, Vec<Value>) {
    let types: Vec<_> = values.iter().map(|&value| func.ty(value)).collect();
    block_taking(func, types)
}

pub fn block_ending(func: &mut Function, end: Terminator) -> Block {
    let block = func.add_block();
    func[block].end = end;
    block
}

/// The blocks that `from` reaches without entering one where `stops` holds, itself included.
pub fn reachable(func: &Function, from: Block, stops: impl Fn(Block) -> bool) -> FxHashSet<Block> {
    let mut seen = FxHashSet::from_iter([from]);
    let mut work = vec![from];
    while let Some(block) = work.pop() {
        let next = func[block].end.edges().iter().map(|edge| edge.block);
        work.extend(next.filter(|&next| !stops(next) && seen.insert(next)));
    }
    seen
}
