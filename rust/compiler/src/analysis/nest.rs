//! A function that holds one loop nest, with what is known about its loops and integers.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Loc, Op, SourceMap, Type, UnaryOp, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::poly::{Poly, Var};
use super::span::Span;
use crate::edit::{incoming, instructions, is_pure};
use crate::loops::{self, Counted, LoopId, Shape, Trip, inductions};

#[derive(Clone)]
pub struct Nest {
    pub func: Function,
    pub shape: Shape,
    pub root: LoopId,
    /// The loops that are counted by the test in their header.
    pub counted: FxHashMap<LoopId, Counted>,
    pub(super) facts: SecondaryMap<Block, Facts>,
    pub(super) spans: FxHashMap<Value, Span>,
    polys: FxHashMap<Value, Poly>,
    identities: FxHashMap<LoopId, Var>,
    trips: FxHashMap<LoopId, Option<Trip>>,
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

    /// [`Nest::trip`] with nothing left to build, as it is once the nest is made.
    pub fn known_trip(&self, id: LoopId) -> Option<Trip> {
        *self.trips.get(&id)?
    }

    pub fn constant_trip(&self, id: LoopId) -> Option<i64> {
        self.func.int(self.known_trip(id)?.count)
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

    /// The variable that tells one iteration of a loop from another.
    pub fn identity(&self, id: LoopId) -> Var {
        self.identities[&id]
    }

    pub fn poly(&self, value: Value) -> Poly {
        match (self.func.int(value), self.polys.get(&value)) {
            (Some(constant), _) => Poly::constant(constant as i32),
            (_, Some(poly)) => poly.clone(),
            _ if self.is_invariant(value) => Poly::invariant(value),
            _ => Poly::var(Var::Value(value)),
        }
    }

    fn find_polys(&mut self, block: Block) {
        if let Some(id) = self.shape.loops.innermost(block).filter(|&id| self.shape.header(id) == block) {
            self.describe_inductions(id);
        }
        for &value in self.func[block].insts.iter().filter(|&&value| self.func.ty(value).is_int()) {
            let inst = &self.func[value];
            let operand = |at: usize| self.poly(inst.args[at]);
            let poly = match inst.op {
                Op::Binary(BinaryOp::Add) | Op::Cell => Some(operand(0).plus(&operand(1))),
                Op::Binary(BinaryOp::Or) if self.fills_low_bits(value) => Some(operand(0).plus(&operand(1))),
                Op::Binary(BinaryOp::Sub) => Some(operand(0).minus(&operand(1))),
                Op::Binary(BinaryOp::Mul) => operand(0).times(&operand(1)),
                Op::Binary(BinaryOp::Shl) => self
                    .func
                    .int(inst.args[1])
                    .filter(|count| (0..32).contains(count))
                    .map(|it| operand(0).scaled(1 << it)),
                Op::Unary(UnaryOp::Neg) => Some(operand(0).scaled(-1)),
                Op::Convert | Op::ZeroExtend if self.func.ty(inst.args[0]).is_int() => Some(operand(0)),
                _ => None,
            };
            if let Some(poly) = poly.filter(Poly::is_manageable) {
                self.polys.insert(value, poly);
            }
        }
    }

    /// Whether an `or` is an addition, as in `i << 2 | 1`.
    fn fills_low_bits(&self, or: Value) -> bool {
        let (high, low) = (&self.func[self.func[or].args[0]], self.func.int(self.func[or].args[1]));
        let zeros = match (high.op, high.args.get(1).and_then(|&by| self.func.int(by))) {
            (Op::Binary(BinaryOp::Shl), Some(count @ 0..32)) => count as u32,
            (Op::Binary(BinaryOp::Mul), Some(factor)) => factor.trailing_zeros().min(31),
            _ => 0,
        };
        low.is_some_and(|low| (0..1 << zeros).contains(&low))
    }

    /// In `for (j = i; j < n; j++)`, `j` itself has tighter limits than `i` plus a counter would have.
    fn describe_inductions(&mut self, id: LoopId) {
        let own_limits = self.counted.get(&id).map(Counted::variable).filter(|variable| {
            self.func.ty(variable.param) == Type::I32
                && !self.is_invariant(variable.start)
                && self.fixed_gap(id).is_none()
        });
        self.identities.insert(id, own_limits.map_or(Var::Counter(id), |variable| Var::Value(variable.param)));
        for induction in inductions(&self.func, &self.shape, id).into_iter().filter(|_| own_limits.is_none()) {
            if let Some(distance) = self.poly(induction.step).times(&Poly::var(Var::Counter(id))) {
                self.polys.insert(induction.param, self.poly(induction.start).plus(&distance));
            }
        }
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

    /// An invariant limit on the distance between a loop's ends, as in `j = i * 8; j < Math.min(i * 8 + 8, n)`.
    fn fixed_gap(&self, id: LoopId) -> Option<Poly> {
        let counted = self.counted.get(&id)?;
        let limits = |value: Value, op: BinaryOp| self.extreme_of(value, op).map_or(vec![value], Vec::from);
        let (lows, highs) = (limits(counted.low.start, BinaryOp::Max), limits(counted.high.start, BinaryOp::Min));
        let pairs = lows.iter().flat_map(|&low| highs.iter().map(move |&high| (low, high)));
        let moving = pairs.filter(|&(low, high)| !self.is_invariant(low) || !self.is_invariant(high));
        moving.map(|(low, high)| self.poly(high).minus(&self.poly(low))).find(Poly::is_invariant)
    }

    /// Host values: a rectangular loop's trip, or the most that another's can be.
    pub fn trip(&mut self, id: LoopId) -> Option<Trip> {
        if !self.trips.contains_key(&id) {
            let trip = self.find_trip(id);
            self.trips.insert(id, trip);
        }
        self.trips[&id]
    }

    fn find_trip(&mut self, id: LoopId) -> Option<Trip> {
        let counted = *self.counted.get(&id)?;
        let sides = [counted.low, counted.high];
        if !sides.iter().filter_map(|side| side.induction).all(|it| self.is_invariant(it.step)) {
            return None;
        }
        if self.is_rectangular(id) {
            return Some(counted.trip(&mut self.host()));
        }
        if counted.cond == Cond::Ne || sides.iter().any(|side| self.func.ty(side.start) != Type::I32) {
            return None;
        }
        let [low, high] = sides.map(|side| self.span(side.start, self.shape.preheader(id)));
        let gap = self.fixed_gap(id);
        let mut b = self.host();
        let widest = counted.trip_between(&mut b, low.low, high.high);
        let Some(gap) = gap else { return (low.has_low && high.has_high).then_some(widest) };
        let (zero, gap) = (b.i64(0), gap.build_wide(&mut b));
        let (trip, forward) = (counted.trip_between(&mut b, zero, gap), b.compare(Cond::Le, zero, gap));
        Some(Trip { count: trip.count, known: b.and(trip.known, forward), ends: widest.ends })
    }

    /// A value's name in the source, for messages.
    pub fn name(&self, value: Value) -> Option<&str> {
        self.func.names.get(&value).map(|name| &**name)
    }
}
