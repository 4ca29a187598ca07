//! Everything that a statement needs in order to run without the rest of its nest.

use cortado_ir::{Block, Op, Value};
use rustc_hash::FxHashSet;

use crate::analysis::Nest;
use crate::edit::incoming;
use crate::loops::LoopId;

#[derive(Clone, Default)]
pub struct Slice {
    pub values: FxHashSet<Value>,
    /// The blocks whose branches decide whether those are computed.
    pub branches: FxHashSet<Block>,
    pub loops: FxHashSet<LoopId>,
    /// The variables of inner loops whose last values it takes from another statement.
    pub taken: FxHashSet<Value>,
    blocks: FxHashSet<Block>,
}

pub struct Slicer<'a> {
    pub nest: &'a Nest,
    /// The loops whose results are statements of their own.
    pub cuts: &'a [LoopId],
    /// Those that are not made at launch. An access keeps every one that it comes after.
    pub checks: &'a [(Block, Value)],
}

impl Slice {
    pub fn add(&mut self, other: &Slice) {
        self.values.extend(&other.values);
        self.branches.extend(&other.branches);
        self.loops.extend(&other.loops);
        self.taken.extend(&other.taken);
    }
}

impl Slicer<'_> {
    /// Of some values, as they are used in a block.
    pub fn slice(&self, values: &[Value], at: Block) -> Slice {
        let (nest, mut slice) = (self.nest, Slice::default());
        let mut work: Vec<_> = values.iter().map(|&value| (value, at)).collect();
        self.reach(at, &mut slice, &mut work);
        while let Some((value, user)) = work.pop() {
            let (home, inst) = (nest.shape.homes[value], &nest.func[value]);
            let Some(id) = nest.shape.loops.innermost(home) else { continue };
            let is_result = self.cuts.contains(&id)
                && !nest.shape.loops.contains(id, user)
                && nest.carried_variables(id).contains(&value);
            if is_result {
                slice.taken.insert(value);
                self.reach(nest.shape.preheader(id), &mut slice, &mut work);
            } else if slice.values.insert(value) {
                self.reach(home, &mut slice, &mut work);
                work.extend(inst.args.iter().map(|&arg| (arg, home)));
                if inst.op == Op::Param {
                    for (pred, input) in incoming(&nest.func, &nest.shape.cfg, home, value) {
                        // What a loop passes along its exit is used after it.
                        let leaves =
                            nest.shape.loops.innermost(pred).filter(|&it| !nest.shape.loops.contains(it, home));
                        match leaves.filter(|it| self.cuts.contains(it)) {
                            Some(id) => self.reach(nest.shape.preheader(id), &mut slice, &mut work),
                            None => self.decide(pred, &mut slice, &mut work),
                        }
                        work.push((input, if leaves.is_some() { home } else { pred }));
                    }
                }
                if matches!(inst.op, Op::Load | Op::Store | Op::NewArray) {
                    work.extend(self.checks.iter().filter(|it| self.comes_before(it, value)).map(|it| (it.1, it.0)));
                }
            }
        }
        slice
    }

    fn comes_before(&self, &(block, check): &(Block, Value), inst: Value) -> bool {
        let (nest, home) = (self.nest, self.nest.shape.homes[inst]);
        let position = |value: Value| nest.func[block].insts.iter().position(|&it| it == value);
        if block == home { position(check) < position(inst) } else { nest.shape.cfg.dominates(block, home) }
    }

    /// Keeps a block's branch.
    fn decide(&self, block: Block, slice: &mut Slice, work: &mut Vec<(Value, Block)>) {
        if self.nest.shape.loops.innermost(block).is_some() && slice.branches.insert(block) {
            work.extend(self.nest.func[block].end.operands().iter().map(|&it| (it, block)));
            self.reach(block, slice, work);
        }
    }

    /// Keeps what decides whether a block runs, and how often.
    fn reach(&self, block: Block, slice: &mut Slice, work: &mut Vec<(Value, Block)>) {
        let (func, shape) = (&self.nest.func, &self.nest.shape);
        let Some(id) = shape.loops.innermost(block).filter(|_| slice.blocks.insert(block)) else { return };
        if slice.loops.insert(id) {
            shape.exits(func, id).into_iter().for_each(|exit| self.decide(exit.0, slice, work));
            self.reach(shape.preheader(id), slice, work);
        }
        // Back to the last block that every iteration runs, whatever lies on the way may lead elsewhere.
        let (mut seen, mut behind) = (FxHashSet::default(), vec![block]);
        while let Some(at) = behind.pop() {
            let is_inner = |it: Block| shape.loops.innermost(it) != Some(id);
            if at != block
                && (!is_inner(at) || shape.loops.innermost(at).is_some_and(|it| shape.exits(func, it).len() > 1))
            {
                self.decide(at, slice, work);
            }
            if at != shape.header(id) && (is_inner(at) || !shape.cfg.dominates(at, shape.latch(id))) {
                behind.extend(shape.cfg.preds(at).iter().filter(|&&pred| seen.insert(pred)));
            }
        }
    }
}
