//! The shape of a function's control flow: order, predecessors and dominators.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Function};

/// A snapshot, which any change to a terminator outdates.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// The reachable blocks in reverse postorder: each comes after its dominators.
    pub order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    position: Option<u32>,
    preds: SmallVec<[Block; 2]>,
    idom: Block,
    /// The numbers of this block and those it dominates, in a preorder walk of the dominator tree.
    first: u32,
    size: u32,
}

impl Cfg {
    pub fn new(func: &Function) -> Cfg {
        let mut cfg = Cfg { order: reverse_postorder(func), nodes: SecondaryMap::new() };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.nodes[block].position = Some(position as u32);
            for edge in func[block].end.edges() {
                cfg.nodes[edge.block].preds.push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_dominator_tree();
        cfg
    }

    /// Where a reachable block stands in [`Cfg::order`].
    pub fn position(&self, block: Block) -> Option<u32> {
        self.nodes[block].position
    }

    /// One entry for each edge that leads here from a reachable block.
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.nodes[block].preds
    }

    /// The nearest other dominator; the entry's is itself.
    pub fn idom(&self, block: Block) -> Block {
        self.nodes[block].idom
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.nodes[a], &self.nodes[b]);
        a.first <= b.first && b.first < a.first + a.size
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self) {
        let mut first_round = true;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                // Latest first: the answer so far then only climbs, however many predecessors there are.
                let preds = self.preds(block).iter().rev().copied();
                let known = preds.filter(|&pred| !first_round || self.position(pred) < self.position(block));
                let idom = known.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(Function::ENTRY);
                changed |= first_round || self.nodes[block].idom != idom;
                self.nodes[block].idom = idom;
            }
            first_round = false;
        }
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.position(a) > self.position(b) { a = self.idom(a) } else { b = self.idom(b) }
        }
        a
    }

    fn number_dominator_tree(&mut self) {
        for &block in self.order.iter().rev() {
            self.nodes[block].size += 1;
            let Node { idom, size, .. } = self.nodes[block];
            if idom != block {
                self.nodes[idom].size += size;
            }
        }
        let mut taken = SecondaryMap::<Block, u32>::new();
        for &block in &self.order[1..] {
            let Node { idom, size, .. } = self.nodes[block];
            self.nodes[block].first = self.nodes[idom].first + 1 + taken[idom];
            taken[idom] += size;
        }
    }
}

/// Visits a branch's second edge first, so that the first edge's target comes first in the result.
fn reverse_postorder(func: &Function) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(Function::ENTRY, func[Function::ENTRY].end.edges().iter())];
    seen[Function::ENTRY] = true;
    while let Some((block, edges)) = stack.last_mut() {
        match edges.next_back() {
            Some(edge) if std::mem::replace(&mut seen[edge.block], true) => {}
            Some(edge) => stack.push((edge.block, func[edge.block].end.edges().iter())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
