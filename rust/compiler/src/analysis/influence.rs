//! What some values affect within one iteration of a loop, by data and by control: a forward slice.

use cortado_ir::{Block, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Nest;
use crate::edit::{incoming, reachable};
use crate::loops::LoopId;

#[derive(Clone, Default)]
pub struct Influence {
    /// Stores and checks too, and everything in the `blocks`.
    pub values: FxHashSet<Value>,
    /// Those for which it decides whether they run.
    pub blocks: FxHashSet<Block>,
    /// Those in which the paths that it decides among meet.
    pub joins: FxHashSet<Block>,
}

impl Influence {
    pub fn reaches(&self, value: Value) -> bool {
        self.values.contains(&value)
    }
}

impl Nest {
    /// A branch that leaves the loop is taken to stay. What goes through a shared array is not followed.
    pub fn influence(&self, id: LoopId, sources: impl IntoIterator<Item = Value>) -> Influence {
        let (func, blocks) = (&self.func, &self.shape.loops[id].blocks);
        let mut found = Influence { values: sources.into_iter().collect(), ..Influence::default() };
        let (mut post_dominators, mut steering, mut private) = (None, FxHashSet::default(), FxHashSet::default());
        let mut count = 0;
        while std::mem::replace(&mut count, found.values.len() + steering.len()) < count {
            for &block in blocks {
                for value in func[block].values().filter(|&it| block != blocks[0] || func[it].op != Op::Param) {
                    let inst = &func[value];
                    let is_reached = found.blocks.contains(&block)
                        || match inst.op {
                            Op::Param => {
                                let inputs = incoming(func, &self.shape.cfg, block, value);
                                found.joins.contains(&block) || inputs.iter().any(|it| found.reaches(it.1))
                            }
                            Op::Load if private.contains(&inst.ty) && !self.is_invariant(inst.args[0]) => true,
                            _ => inst.args.iter().any(|&arg| found.reaches(arg)),
                        };
                    if is_reached {
                        found.values.insert(value);
                        private.extend(
                            (inst.op == Op::Store && !self.is_invariant(inst.args[0])).then(|| func.ty(inst.args[2])),
                        );
                    }
                }
                let onward = self.onward(id, block);
                if onward.len() > 1 && found.reaches(func[block].end.operands()[0]) && steering.insert(block) {
                    let after = &post_dominators.get_or_insert_with(|| self.post_dominators(id))[&block];
                    let stops =
                        |it: Block| (it != block && after.contains(&it)) || it == blocks[0] || !blocks.contains(&it);
                    let region = onward.iter().filter(|&&it| !stops(it)).flat_map(|&it| reachable(func, it, stops));
                    let region: Vec<_> = region.collect();
                    let ends = region.iter().flat_map(|&it| self.onward(id, it)).chain(onward);
                    found.joins.extend(ends.filter(|&it| stops(it)));
                    found.blocks.extend(region);
                }
            }
        }
        found
    }

    /// A block's successors within an iteration.
    fn onward(&self, id: LoopId, block: Block) -> Vec<Block> {
        self.func[block].end.edges().iter().map(|it| it.block).filter(|&it| self.is_in_body(id, it)).collect()
    }

    /// For each block, those that every path from it to the iteration's end goes through.
    fn post_dominators(&self, id: LoopId) -> FxHashMap<Block, FxHashSet<Block>> {
        let (mut found, mut changed) = (FxHashMap::<Block, FxHashSet<Block>>::default(), true);
        while std::mem::take(&mut changed) {
            for &block in self.shape.loops[id].blocks.iter().rev() {
                let known = self.onward(id, block).into_iter().filter_map(|it| found.get(&it).cloned());
                let common = known
                    .reduce(|all, it| &all & &it)
                    .or_else(|| (block == self.shape.latch(id)).then(FxHashSet::default));
                if let Some(mut common) = common {
                    common.insert(block);
                    let length = common.len();
                    changed |= found.insert(block, common).is_none_or(|before| before.len() != length);
                }
            }
        }
        found
    }
}
