//! Comparisons of counters, such as `j <= i`, by which a whole tile can be found to have nothing to do.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, Value};

use super::lanes::{Point, subscript};
use crate::analysis::{Nest, Poly, Relation, Var};
use crate::loops::LoopId;

/// `sides[0] cond sides[1]`, both linear in the counters of rectangular loops.
#[derive(Clone, PartialEq)]
pub struct Limit {
    pub cond: Cond,
    pub sides: [Poly; 2],
    /// The host condition that neither side overflows.
    pub is_steady: Value,
}

impl Limit {
    /// None unless it depends on the counters of `loops` alone.
    pub fn new(nest: &mut Nest, Relation { cond, x, y }: Relation, loops: &[LoopId]) -> Option<Limit> {
        let sides = [x, y].map(|side| nest.poly(side));
        let is_known = |var: Var| loops.iter().any(|&id| Var::Counter(id) == var);
        if !sides.iter().flat_map(Poly::vars).all(is_known) {
            return None;
        }
        let [x, y] = [x, y]
            .map(|side| if nest.is_invariant(side) { Some(nest.host().bool(true)) } else { nest.never_wraps(side) });
        Some(Limit { cond, sides, is_steady: nest.host().and(x?, y?) })
    }

    pub fn holds_at(&self, b: &mut Builder, point: &Point) -> Value {
        let sides = self.sides.each_ref().map(|side| subscript(b, side, point));
        b.op(Op::Compare(self.cond), Type::Bool, &sides)
    }

    /// By how much an iteration of a loop brings it nearer to holding. None if that is not a constant.
    pub fn slope(&self, id: LoopId) -> Option<i32> {
        self.sides[1].minus(&self.sides[0]).coefficient(Var::Counter(id)).as_constant()
    }

    /// The most by which it holds in a box, as an `I64` that is negative if it holds nowhere. The box is given by its
    /// least and its greatest corner. None if that cannot be told from them.
    pub fn slack(&self, b: &mut Builder, corners: &[Point; 2]) -> Option<Value> {
        let best = |id: &LoopId| Some((*id, corners[usize::from(self.slope(*id)? > 0)][id]));
        let point: Point = corners[0].keys().map(best).collect::<Option<_>>()?;
        matches!(self.cond, Cond::Lt | Cond::Le).then(|| {
            let [x, y] = self.sides.each_ref().map(|side| {
                let narrow = subscript(b, side, &point);
                b.convert(Type::I64, narrow)
            });
            let gap = b.sub(y, x);
            b.binary_with(BinaryOp::Sub, gap, (self.cond == Cond::Lt).into())
        })
    }
}
