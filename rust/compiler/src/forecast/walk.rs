//! One pass over a function's blocks that finds how often each runs. A loop is represented by its middle iteration.

use cortado_ir::{Block, ChoiceId, Edge, Function, Inst, Op, Terminator, Value, eval};
use cortado_plan::cost::{Card, Choice, Decision, Waits};
use cranelift_entity::{EntityRef, SecondaryMap};

use super::sketch::Sketch;
use crate::loops::LoopId;
use crate::schedule::GUESSED_ITERATIONS;

/// An array is held as its length above its identity, and null as zero. This bit marks the identity of a new one.
const NEW_ARRAY: u64 = 1 << 31;

/// A call's arguments, each kind in the order of the parameters.
pub struct Arguments<'a> {
    pub scalars: &'a [u64],
    /// For each array that is not null, its length and a number that it shares only with itself.
    pub arrays: &'a [Option<(u32, u16)>],
}

/// What to make of a condition that differs between iterations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Branches {
    /// Either way is as likely. In the middle of a nest `i == j` holds, which it seldom does elsewhere.
    Even,
    /// It goes as in the middle iteration, as guards do.
    Typical,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Known {
    bits: u64,
    varies: bool,
}

pub struct Walk<'a> {
    sketch: &'a Sketch,
    choices: &'a [Choice],
    branches: Branches,
    values: SecondaryMap<Value, Option<Known>>,
    /// How often each block is reached from outside any loop that it heads, and how often it runs.
    arrivals: SecondaryMap<Block, f64>,
    runs: SecondaryMap<Block, f64>,
}

impl<'a> Walk<'a> {
    pub fn through(sketch: &'a Sketch, choices: &'a [Choice], arguments: &Arguments, branches: Branches) -> Walk<'a> {
        let (values, arrivals, runs) = Default::default();
        let mut walk = Walk { sketch, choices, branches, values, arrivals, runs };
        let (mut scalars, mut arrays) = (arguments.scalars.iter(), arguments.arrays.iter());
        for &param in sketch.func.params() {
            let ty = sketch.func.ty(param);
            let bits = if ty.is_array() {
                arrays.next().map(|array| array.map_or(0, |(length, id)| u64::from(length) << 32 | (u64::from(id) + 1)))
            } else {
                scalars.next().map(|&bits| ty.truncate(bits))
            };
            walk.values[param] = bits.map(|bits| Known { bits, varies: false });
        }
        walk.arrivals[Function::ENTRY] = 1.0;
        for &block in &sketch.shape.cfg.order {
            if walk.arrivals[block] > 0.0 {
                walk.visit(block);
            }
        }
        walk
    }

    /// Each instruction that runs, and how often.
    pub fn instructions(&self) -> impl Iterator<Item = (&Inst, f64)> {
        let func = &self.sketch.func;
        self.blocks().flat_map(move |(block, runs)| func[block].insts.iter().map(move |&inst| (&func[inst], runs)))
    }

    pub fn terminators(&self) -> impl Iterator<Item = (&Terminator, f64)> {
        self.blocks().map(|(block, runs)| (&self.sketch.func[block].end, runs))
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        self.get(value).map(|known| known.bits)
    }

    /// An alternative counts as legal unless it is known not to be.
    pub fn decide(&self, choice: ChoiceId, operands: &[Value]) -> Decision {
        let guess = |value: Value| if self.sketch.func.ty(value).is_int() { GUESSED_ITERATIONS as u64 } else { 1 };
        let operands: Vec<_> = operands.iter().map(|&it| self.bits(it).unwrap_or_else(|| guess(it))).collect();
        self.choices[choice.index()].decide(&Card::H100, Waits::Allowed, &operands)
    }

    /// The size of an array that the function creates, and zero for any other value.
    pub fn new_bytes(&self, value: Value) -> f64 {
        match (self.sketch.func.ty(value).elem(), self.bits(value)) {
            (Some(elem), Some(bits)) if bits & NEW_ARRAY != 0 => (bits >> 32) as f64 * f64::from(elem.bytes()),
            _ => 0.0,
        }
    }

    fn blocks(&self) -> impl Iterator<Item = (Block, f64)> {
        self.runs.iter().map(|(block, &runs)| (block, runs)).filter(|&(_, runs)| runs > 0.0)
    }

    fn get(&self, value: Value) -> Option<Known> {
        self.sketch.func.bits(value).map(|bits| Known { bits, varies: false }).or(self.values[value])
    }

    fn visit(&mut self, block: Block) {
        let Sketch { func, shape, .. } = self.sketch;
        let headed = shape.loops.innermost(block).filter(|&id| shape.header(id) == block);
        self.runs[block] = self.arrivals[block] * headed.map_or(1.0, |id| self.enter(id));
        for &value in &func[block].insts {
            self.values[value] = self.evaluate(value);
        }
        for (edge, runs) in func[block].end.edges().iter().zip(self.split(block)) {
            if runs > 0.0 && !shape.cfg.dominates(edge.block, block) {
                self.arrive(edge, runs);
            }
        }
    }

    /// Gives the header's parameters their middle values, and returns how often it runs.
    fn enter(&mut self, id: LoopId) -> f64 {
        let Sketch { func, shape, loops, .. } = self.sketch;
        let course = &loops[&id];
        let count = course.count.and_then(|count| self.bits(count)).map(|count| (count as i64).max(0));
        for &param in &func[shape.header(id)].params {
            let first = self.bits(param);
            let middle = match course.inductions.iter().find(|it| it.param == param) {
                Some(induction) => first.zip(self.bits(induction.step)).map(|(first, step)| {
                    func.ty(param).truncate(first.wrapping_add(step.wrapping_mul(count.unwrap_or(0) as u64 / 2)))
                }),
                // Arrays that are swapped between steps have one length.
                None => first.filter(|_| func.ty(param).is_array() || count == Some(0)),
            };
            self.values[param] = middle.map(|bits| Known { bits, varies: true });
        }
        let share = if course.exits > 1 { 0.5 } else { 1.0 };
        count.map_or(GUESSED_ITERATIONS, |count| count as f64 * share)
    }

    fn evaluate(&self, value: Value) -> Option<Known> {
        let func = &self.sketch.func;
        let inst = &func[value];
        let operand = |at: usize| self.get(inst.args[at]);
        if let Op::Choose(choice) = inst.op {
            return Some(Known { bits: self.decide(choice, &inst.args).mask.into(), varies: false });
        }
        if inst.op == Op::Select
            && let Some(condition) = operand(0)
        {
            let chosen = operand(if condition.bits != 0 { 1 } else { 2 })?;
            return Some(Known { varies: chosen.varies || condition.varies, ..chosen });
        }
        if !inst.op.is_arithmetic() && !matches!(inst.op, Op::Length | Op::NewArray | Op::View | Op::Apart) {
            return None;
        }
        let (mut operands, mut varies) = (smallvec::SmallVec::<[u64; 4]>::new(), false);
        for at in 0..inst.args.len() {
            let known = operand(at)?;
            operands.push(known.bits);
            varies |= known.varies;
        }
        let bits = match inst.op {
            Op::Length if operands[0] == 0 => u64::from(u32::MAX),
            Op::Length => operands[0] >> 32,
            Op::NewArray => u64::from((operands[0] as i32).max(0) as u32) << 32 | NEW_ARRAY | value.index() as u64,
            Op::View if operands[0] == 0 => 0,
            Op::View => {
                let identity = (operands[0] ^ operands[1].wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 33) % NEW_ARRAY;
                u64::from((operands[2] as i32).max(0) as u32) << 32 | identity.max(1)
            }
            Op::Apart => cortado_ir::apart(&operands.iter().map(|&it| it as i64).collect::<Vec<_>>()).into(),
            op => {
                let operands = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(0));
                eval::apply(op, func.ty(inst.args[0]), inst.ty, operands)
            }
        };
        Some(Known { bits, varies })
    }

    /// How often each edge out of a block is taken.
    fn split(&self, block: Block) -> [f64; 2] {
        let Sketch { func, shape, loops, returns } = self.sketch;
        let runs = self.runs[block];
        let Terminator::Branch(condition, edges) = &func[block].end else { return [runs, 0.0] };
        let goes_on = edges.each_ref().map(|edge| returns[edge.block]);
        let left = [0, 1].map(|side| self.sketch.left_by(block, edges[side].block).filter(|_| goes_on[side]));
        if left.iter().any(Option::is_some) {
            let leaving = |id: LoopId| self.arrivals[shape.header(id)] / loops[&id].exits.max(1) as f64;
            return [0, 1].map(|side| left[side].map_or(if goes_on[side] { runs } else { 0.0 }, leaving));
        }
        let decided = self.get(*condition).filter(|it| !it.varies || self.branches == Branches::Typical);
        let first = match decided {
            Some(known) => f64::from(known.bits != 0),
            None if goes_on[0] != goes_on[1] => f64::from(goes_on[0]),
            None => 0.5,
        };
        [runs * first, runs * (1.0 - first)]
    }

    /// Where paths meet with different values, the first that is known stands for them all.
    fn arrive(&mut self, edge: &Edge, runs: f64) {
        let is_first = self.arrivals[edge.block] == 0.0;
        for (&param, &arg) in self.sketch.func[edge.block].params.iter().zip(&edge.args) {
            let (before, now) = (self.values[param], self.get(arg));
            let merged = before.or(now).map(|known| Known { varies: true, ..known });
            self.values[param] = if is_first || before == now { now } else { merged };
        }
        self.arrivals[edge.block] += runs;
    }
}
