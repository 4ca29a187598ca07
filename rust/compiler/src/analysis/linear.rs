//! Reads each integer of a nest as a polynomial that is linear in the loops' counters.

use cortado_ir::{BinaryOp, Block, Op, Type, UnaryOp, Value};

use super::{Nest, Poly, Var};
use crate::loops::{Counted, LoopId, inductions};

impl Nest {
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

    pub(super) fn find_polys(&mut self, block: Block) {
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
}
