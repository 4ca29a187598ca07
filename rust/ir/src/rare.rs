//! The blocks that hardly ever run, which estimates of time should leave out.

use cranelift_entity::SecondaryMap;

use crate::{Block, Cfg, Function, Op, Terminator, UnaryOp};

/// Those that are reached only where a condition marked [`UnaryOp::Usually`] fails.
#[derive(Clone)]
pub struct RareBlocks(SecondaryMap<Block, bool>);

impl RareBlocks {
    pub fn new(func: &Function, cfg: &Cfg) -> RareBlocks {
        let mut rare = SecondaryMap::new();
        for &block in &cfg.order[1..] {
            let is_exception = matches!(cfg.preds(block), &[pred] if exception(func, pred) == Some(block));
            rare[block] = is_exception || rare[cfg.idom(block)];
        }
        RareBlocks(rare)
    }

    pub fn contains(&self, block: Block) -> bool {
        self.0[block]
    }
}

fn exception(func: &Function, block: Block) -> Option<Block> {
    let Terminator::Branch(condition, [_, otherwise]) = &func[block].end else { return None };
    (func[*condition].op == Op::Unary(UnaryOp::Usually)).then_some(otherwise.block)
}
