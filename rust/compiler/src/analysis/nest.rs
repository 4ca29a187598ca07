//! A function that holds one loop nest, with what is known about its loops and integers.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Loc, Op, RareBlocks, SourceMap, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::poly::{Poly, Var};
use super::span::Span;
use crate::edit::{incoming, instructions, is_pure};
use crate::loops::{self, Counted, LoopId, Shape, Trip};

/// A loop this short is better unrolled in each thread.
const SHORT_TRIP: i64 = 16;

#[derive(Clone)]
pub struct Nest {
    pub func: Function,
    pub shape: Shape,
    pub root: LoopId,
    /// The loops that are counted by the test in their header.
    pub counted: FxHashMap<LoopId, Counted>,
    pub rare: RareBlocks,
    pub(super) facts: SecondaryMap<Block, Facts>,
    pub(super) spans: FxHashMap<Value, Span>,
    pub(super) polys: FxHashMap<Value, Poly>,
    pub(super) identities: FxHashMap<LoopId, Var>,
    pub(super) trips: FxHashMap<LoopId, Option<Trip>>,
    pub(super) expected_trips: FxHashMap<LoopId, Value>,
    pub(super) longest_trips: FxHashMap<LoopId, Value>,
}

impl Nest {
    /// Gives the function back if simplifying it leaves no loop, or more than one at the top.
    pub fn new(mut func: Function, source: &mut SourceMap) -> Result<Nest, Box<Function>> {
        let shape = loops::normalise(&mut func, source);
        let roots: Vec<_> = shape.loops.all().filter(|it| it.parent.is_none()).map(|it| it.id).collect();
        let [root] = roots[..] else { return Err(Box::new(func)) };
        let count = |id, header| Some((id, Counted::at(&func, &shape, id, header)?));
        let mut nest = Nest {
            counted: shape.loops.all().filter_map(|it| count(it.id, it.header)).collect(),
            rare: RareBlocks::new(&func, &shape.cfg),
            func,
            shape,
            root,
            facts: SecondaryMap::new(),
            spans: FxHashMap::default(),
            polys: FxHashMap::default(),
            identities: FxHashMap::default(),
            trips: FxHashMap::default(),
            expected_trips: FxHashMap::default(),
            longest_trips: FxHashMap::default(),
        };
        for block in nest.shape.cfg.order.clone() {
            nest.find_polys(block);
            nest.facts[block] = nest.find_facts(block);
        }
        for id in nest.shape.loops.preorder(root) {
            if nest.trip(id).is_none() {
                nest.estimate_trip(id);
                nest.estimate_longest_trip(id);
            }
        }
        Ok(nest)
    }

    /// Appends to the code that runs before the nest.
    pub fn host(&mut self) -> Builder<'_> {
        Builder::at(&mut self.func, self.shape.preheader(self.root))
    }

    /// The line of the root loop.
    pub fn loc(&self) -> Loc {
        self.func[self.shape.header(self.root)].loc
    }

    pub fn blocks(&self) -> &[Block] {
        &self.shape.loops[self.root].blocks
    }

    pub fn instructions(&self) -> impl Iterator<Item = (Block, Value)> {
        instructions(&self.func, self.blocks())
    }

    /// About how many instructions some blocks have. Those that hardly ever run take no time, but still take room.
    pub fn size(&self, blocks: &[Block]) -> usize {
        blocks.iter().map(|&block| self.func[block].insts.len() / if self.rare.contains(block) { 4 } else { 1 }).sum()
    }

    /// Whether a loop may have too many iterations to be written out, and is not rare.
    pub fn is_long(&self, id: LoopId) -> bool {
        self.constant_trip(id).is_none_or(|count| count > SHORT_TRIP) && !self.rare.contains(self.shape.header(id))
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.shape.is_inside(self.root, value)
    }

    /// Whether a loop is counted, and its header does nothing but arithmetic before the test.
    pub fn is_regular(&self, id: LoopId) -> bool {
        self.counted.contains_key(&id) && is_pure(&self.func, self.shape.header(id))
    }

    /// The edge from a counted loop's header into its body.
    pub fn body_edge(&self, id: LoopId) -> &Edge {
        &self.func[self.shape.header(id)].end.edges()[self.counted[&id].stay]
    }

    /// The edge by which a counted loop ends.
    pub fn exit_edge(&self, id: LoopId) -> &Edge {
        &self.func[self.shape.header(id)].end.edges()[self.counted[&id].leave()]
    }

    /// Whether a block runs only after a loop's test has held.
    pub fn is_in_body(&self, id: LoopId, block: Block) -> bool {
        block != self.shape.header(id) && self.shape.loops.contains(id, block)
    }

    /// Whether a counted loop runs over the same values each time.
    pub fn is_rectangular(&self, id: LoopId) -> bool {
        self.counted.get(&id).is_some_and(|it| [it.low, it.high].iter().all(|side| self.is_invariant(side.start)))
    }

    /// Whether a loop is counted in ints, and so has at most 2^32 iterations.
    pub fn has_int_counter(&self, id: LoopId) -> bool {
        self.counted.get(&id).is_some_and(|it| self.func.ty(it.variable().param) == Type::I32)
    }

    /// Whether a loop is regular, and ends only by its test.
    pub fn is_simple(&self, id: LoopId) -> bool {
        self.is_regular(id) && self.shape.exits(&self.func, id).len() == 1
    }

    /// Whether every iteration of a loop runs a block of its own.
    pub fn always_runs(&self, id: LoopId, block: Block) -> bool {
        self.shape.loops.innermost(block) == Some(id) && self.shape.cfg.dominates(block, self.shape.latch(id))
    }

    pub fn checks(&self) -> Vec<(Block, Value)> {
        self.instructions().filter(|&(_, inst)| matches!(self.func[inst].op, Op::Check(_))).collect()
    }

    /// What a select or a block parameter chooses from within an iteration of a loop, and in which block each is chosen.
    pub fn choices(&self, id: LoopId, value: Value) -> Vec<(Block, Value)> {
        let home = self.shape.homes[value];
        if self.func[value].op == Op::Select {
            return self.func[value].args[1..].iter().map(|&input| (home, input)).collect();
        }
        let mut inputs = incoming(&self.func, &self.shape.cfg, home, value);
        inputs.retain(|&(pred, _)| self.shape.loops.contains(id, pred));
        inputs
    }

    /// The integers of which a value is the `Min` or the `Max`, be it written so or as `a < b ? a : b`.
    pub fn extreme_of(&self, value: Value, op: BinaryOp) -> Option<[Value; 2]> {
        match (self.func[value].op, &self.func[value].args[..]) {
            (found, &[x, y]) if found == Op::Binary(op) => Some([x, y]),
            (Op::Select, &[test, yes, no]) if matches!(self.func[test].op, Op::Compare(Cond::Lt | Cond::Le)) => {
                let compared = if op == BinaryOp::Min { [yes, no] } else { [no, yes] };
                (self.func[test].args[..] == compared).then_some(compared)
            }
            _ => None,
        }
    }

    /// A value's name in the source, for messages.
    pub fn name(&self, value: Value) -> Option<&str> {
        self.func.names.get(&value).map(|name| &**name)
    }
}
