//! The natural loops of a function, and how they nest.

use std::ops::Index;

use cortado_ir::{Block, Cfg};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

/// An outer loop has a lower id than those inside it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Debug)]
pub struct Loop {
    pub id: LoopId,
    pub header: Block,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
    pub parent: Option<LoopId>,
    pub children: Vec<LoopId>,
}

#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<Block, Option<LoopId>>,
}

pub fn is_header(cfg: &Cfg, block: Block) -> bool {
    cfg.preds(block).iter().any(|&pred| cfg.dominates(block, pred))
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Loops {
        let mut found = Loops { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in cfg.order.iter().filter(|&&block| is_header(cfg, block)) {
            let (id, parent) = (found.loops.next_key(), found.innermost[header]);
            found.innermost[header] = Some(id);
            let mut blocks = vec![header];
            let mut work: Vec<_> = cfg.preds(header).iter().filter(|&&pred| cfg.dominates(header, pred)).collect();
            while let Some(&block) = work.pop() {
                if found.innermost[block].replace(id) != Some(id) {
                    blocks.push(block);
                    work.extend(cfg.preds(block));
                }
            }
            blocks.sort_unstable_by_key(|&block| cfg.position(block));
            found.loops.push(Loop { id, header, blocks, parent, children: Vec::new() });
            if let Some(parent) = parent {
                found.loops[parent].children.push(id);
            }
        }
        found
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Loop> {
        self.loops.values()
    }

    /// A loop, and then each loop inside it followed by those inside that.
    pub fn preorder(&self, id: LoopId) -> Vec<LoopId> {
        std::iter::once(id).chain(self.loops[id].children.iter().flat_map(|&child| self.preorder(child))).collect()
    }

    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }
}

impl Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}
