//! Comparisons of counters, such as `j <= i`, by which a whole tile can be found to have nothing to do.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, UnaryOp, Value};

use super::chain::Chain;
use super::lanes::{Point, subscript};
use super::space::Space;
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

impl Space {
    /// Whether a box, given by its least and its greatest corner, may have a point of the domain.
    pub fn meets_domain(&self, b: &mut Builder, corners: &[Point; 2]) -> Value {
        let (slacks, zero): (Vec<_>, _) =
            (self.domain.iter().filter_map(|it| it.slack(b, corners)).collect(), b.i64(0));
        let tests: Vec<_> = slacks.into_iter().map(|slack| b.compare(Cond::Le, zero, slack)).collect();
        b.all(tests)
    }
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

    /// The comparisons of counters without which no variable changes.
    pub fn of_chain(space: &mut Space, chain: &Chain) -> Vec<Limit> {
        let needed = |(&next, &variable): (&Value, &Value)| {
            let (mut value, mut found) = (next, Vec::new());
            loop {
                value = space.merges.get(&value).copied().unwrap_or(value);
                match (space.nest.func[value].op, &space.nest.func[value].args[..]) {
                    (Op::Select, &[condition, yes, no]) if yes == variable || no == variable => {
                        found.extend(conjuncts(space, condition, no == variable, &|_| false));
                        value = if no == variable { yes } else { no };
                    }
                    _ => return found,
                }
            }
        };
        let common = chain.nexts.iter().zip(&chain.variables).map(needed).reduce(|mut all: Vec<_>, own| {
            all.retain(|it| own.contains(it));
            all
        });
        let loops = [&space.axes[..], &chain.loops].concat();
        let limit = |(condition, truth): (Value, bool)| {
            // A kernel is given only the outcome of a comparison that the host makes, and not its sides.
            let relation =
                Relation::of(&space.nest.func, condition, truth).filter(|_| !space.nest.is_invariant(condition))?;
            Limit::new(&mut space.nest, relation, &loops)
        };
        common.unwrap_or_default().into_iter().filter_map(limit).collect()
    }

    /// Narrows an `I64` range of a loop's iterations to those in which some limits can hold in a box. Its ends move by
    /// multiples of `grain`, so that runs stay aligned. Gives it as `I32`.
    pub fn narrow(
        b: &mut Builder,
        limits: &[Limit],
        (id, mut corners): (LoopId, [Point; 2]),
        [mut begin, mut end]: [Value; 2],
        grain: i64,
    ) -> [Value; 2] {
        corners.iter_mut().for_each(|corner| _ = corner.insert(id, b.i32(0).into()));
        for limit in limits {
            match (limit.slope(id), limit.slack(b, &corners)) {
                (Some(1), Some(slack)) => {
                    let first = b.unary(UnaryOp::Neg, slack);
                    let first = b.binary_with(BinaryOp::And, first, -grain);
                    begin = b.max(begin, first);
                }
                (Some(-1), Some(slack)) => {
                    let beyond = b.binary_with(BinaryOp::Add, slack, grain);
                    let beyond = b.binary_with(BinaryOp::And, beyond, -grain);
                    end = b.min(end, beyond);
                }
                _ => {}
            }
        }
        let end = b.binary_with(BinaryOp::Max, end, 0);
        [b.min(begin, end), end].map(|it| b.convert(Type::I32, it))
    }

    /// Whether it depends on several counters.
    pub fn is_diagonal(&self) -> bool {
        self.sides[1].minus(&self.sides[0]).vars().len() > 1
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

/// The conditions, each with its truth, that together say that one has a truth. One that `is_whole` is not taken apart.
pub fn conjuncts(space: &Space, condition: Value, truth: bool, is_whole: &dyn Fn(Value) -> bool) -> Vec<(Value, bool)> {
    let inst = &space.nest.func[condition];
    match (inst.op, truth) {
        _ if is_whole(condition) => vec![(condition, truth)],
        (Op::Unary(UnaryOp::Not), _) => conjuncts(space, inst.args[0], !truth, is_whole),
        (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) => {
            inst.args.iter().flat_map(|&part| conjuncts(space, part, truth, is_whole)).collect()
        }
        _ => vec![(condition, truth)],
    }
}
