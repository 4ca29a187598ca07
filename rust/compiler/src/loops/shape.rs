//! Gives every loop one way in and one way round.

use cortado_ir::{Block, Builder, Cfg, Edge, Function, Terminator, Value};

use super::{LoopId, Loops};
use crate::edit::{Homes, distinct_preds, edges_into, homes, reachable};

/// The control flow of a function in which each loop has a preheader and a latch: the only blocks that lead to its
/// header, from outside and from inside, each by a jump.
#[derive(Clone, Debug)]
pub struct Shape {
    pub cfg: Cfg,
    pub loops: Loops,
    /// A pass that adds or moves an instruction keeps this true.
    pub homes: Homes,
}

impl Shape {
    pub fn new(func: &mut Function) -> Shape {
        let cfg = Cfg::new(func);
        for &header in cfg.order.iter().filter(|&&block| super::is_header(&cfg, block)) {
            let preds = distinct_preds(&cfg, header).into_iter();
            let (inside, outside): (Vec<_>, Vec<_>) = preds.partition(|&pred| cfg.dominates(header, pred));
            funnel(func, &inside, header);
            funnel(func, &outside, header);
        }
        let cfg = Cfg::new(func);
        Shape { loops: Loops::new(&cfg), homes: homes(func, &cfg), cfg }
    }

    pub fn header(&self, id: LoopId) -> Block {
        self.loops[id].header
    }

    pub fn preheader(&self, id: LoopId) -> Block {
        self.cfg.preds(self.header(id))[0]
    }

    pub fn latch(&self, id: LoopId) -> Block {
        self.cfg.preds(self.header(id))[1]
    }

    pub fn is_inside(&self, id: LoopId, value: Value) -> bool {
        self.loops.contains(id, self.homes[value])
    }

    /// Orders blocks as one iteration of the loops around them would run them. Reverse postorder alone may put a
    /// loop's body after what follows the loop.
    pub fn rank(&self, block: Block) -> Vec<Option<u32>> {
        let headers = self.loops.around(block).map(|id| self.header(id));
        let mut rank: Vec<_> = [block].into_iter().chain(headers).map(|it| self.cfg.position(it)).collect();
        rank.reverse();
        rank
    }

    /// Each parameter of the header, with its first value and its next.
    pub fn carried(&self, func: &Function, id: LoopId) -> Vec<[Value; 3]> {
        let [first, next] = [self.preheader(id), self.latch(id)].map(|block| &func[block].end.edges()[0].args);
        func[self.header(id)].params.iter().enumerate().map(|(at, &param)| [param, first[at], next[at]]).collect()
    }

    /// Adds a parameter to the header, and gives it. `next` builds in the latch.
    pub fn carry(
        &self,
        func: &mut Function,
        id: LoopId,
        first: Value,
        next: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let param = func.add_param(self.header(id), func.ty(first));
        let next = next(&mut Builder::at(func, self.latch(id)), param);
        func[self.preheader(id)].end.edges_mut()[0].args.push(first);
        func[self.latch(id)].end.edges_mut()[0].args.push(next);
        param
    }

    /// Records where the values of some blocks are, after adding to them.
    pub fn rehome(&mut self, func: &Function, blocks: &[Block]) {
        for &block in blocks {
            func[block].values().for_each(|value| self.homes[value] = block);
        }
    }

    /// The edges that leave a loop, as a block and the index of its edge.
    pub fn exits(&self, func: &Function, id: LoopId) -> Vec<(Block, usize)> {
        let sides = |block: Block| (0..func[block].end.edges().len()).map(move |side| (block, side));
        let leaves = |&(block, side): &(Block, usize)| !self.loops.contains(id, func[block].end.edges()[side].block);
        self.loops[id].blocks.iter().copied().flat_map(sides).filter(leaves).collect()
    }

    /// Whether no iteration completes without passing one of `blocks`.
    pub fn always_passes(&self, func: &Function, id: LoopId, blocks: &[Block]) -> bool {
        let stops = |block: Block| blocks.contains(&block) || !self.loops.contains(id, block);
        blocks.iter().any(|&block| self.loops.contains(id, block) && self.cfg.dominates(block, self.latch(id)))
            || !reachable(func, self.header(id), stops).contains(&self.latch(id))
    }
}

/// Makes the edges from `preds` reach `header` through one jump.
fn funnel(func: &mut Function, preds: &[Block], header: Block) {
    if !matches!(preds, [only] if matches!(func[*only].end, Terminator::Jump(_))) {
        let (block, mut passed) = (func.add_block(), Edge::new(header, &[]));
        let mut inputs = Vec::new();
        preds.iter().for_each(|&pred| inputs.extend(edges_into(func, pred, header).map(|it| it.args.clone())));
        // A parameter for a value that every edge passes would hide it from the analyses.
        let differs = |at: &usize| inputs.iter().any(|args| args[*at] != inputs[0][*at]);
        for (at, param) in func[header].params.clone().into_iter().enumerate() {
            let is_needed = inputs.is_empty() || differs(&at);
            passed.args.push(if is_needed { func.add_param(block, func.ty(param)) } else { inputs[0][at] });
        }
        for &pred in preds {
            for edge in edges_into(func, pred, header) {
                let args = (0..edge.args.len()).filter(differs).map(|at| edge.args[at]).collect();
                *edge = Edge { block, args };
            }
        }
        func[block].end = Terminator::Jump(passed);
    }
}
