//! A function that holds one loop nest, with what is known about its loops and integers.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Loc, Op, SourceMap, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::poly::{Poly, Var};
use super::span::Span;
use crate::edit::{incoming, instructions, is_pure};
use crate::loops::{self, Counted, LoopId, Shape, Trip};

#[derive(Clone)]
pub struct Nest {
    pub func: Function,
    pub shape: Shape,
    pub root: LoopId,
    /// The loops that are counted by the test in their header.
    pub counted: FxHashMap<LoopId, Counted>,
    pub(super) facts: SecondaryMap<Block, Facts>,
    pub(super) spans: FxHashMap<Value, Span>,
    pub(super) polys: FxHashMap<Value, Poly>,
    pub(super) identities: FxHashMap<LoopId, Var>,
    pub(super) trips: FxHashMap<LoopId, Option<Trip>>,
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
            func,
            shape,
            root,
            facts: SecondaryMap::new(),
            spans: FxHashMap::default(),
            polys: FxHashMap::default(),
            identities: FxHashMap::default(),
            trips: FxHashMap::default(),
        };
        for block in nest.shape.cfg.order.clone() {
            nest.find_polys(block);
            nest.facts[block] = nest.find_facts(block);
        }
        nest.shape.loops.all().map(|it| it.id).collect::<Vec<_>>().into_iter().for_each(|id| _ = nest.trip(id));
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

    pub fn checks(&self) -> Vec<(Block, Value)> {
        self.instructions().filter(|&(_, inst)| matches!(self.func[inst].op, Op::Check(_))).collect()
    }

    /// What a select or a block parameter chooses from within an iteration, and in which block each is chosen.
    pub fn choices(&self, value: Value) -> Vec<(Block, Value)> {
        let home = self.shape.homes[value];
        if self.func[value].op == Op::Select {
            return self.func[value].args[1..].iter().map(|&input| (home, input)).collect();
        }
        let mut inputs = incoming(&self.func, &self.shape.cfg, home, value);
        inputs.retain(|&(pred, _)| self.shape.loops.contains(self.root, pred));
        inputs
    }

    /// The integers of which a value is the `Min` or the `Max`, be it written so or as `a < b ? a : b`.
    pub(super) fn extreme_of(&self, value: Value, op: BinaryOp) -> Option<[Value; 2]> {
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
