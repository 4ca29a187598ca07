//! Range analysis for longs, such as the offsets in a memory segment: interval arithmetic that cannot overflow.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Op, Terminator, Type, UnaryOp, Value};

use super::Nest;
use crate::loops::{LoopId, inductions};

/// Leaves and products stay below 2 to this power, so that the sums of as many as are traced cannot overflow.
const LIMIT_BITS: i64 = 55;
const MAX_TRACED: u32 = 96;

/// Inclusive `I64` limits in host code, provided that `holds`.
#[derive(Clone, Copy, Debug)]
pub struct WideSpan {
    pub low: Value,
    pub high: Value,
    pub holds: Value,
}

impl WideSpan {
    fn with(self, b: &mut Builder, other: WideSpan, [low, high]: [Value; 2]) -> WideSpan {
        WideSpan { low, high, holds: b.and(self.holds, other.holds) }
    }

    fn provided(self, b: &mut Builder, condition: Value) -> WideSpan {
        WideSpan { holds: b.and(self.holds, condition), ..self }
    }

    fn plus(self, b: &mut Builder, other: WideSpan) -> WideSpan {
        let ends = [b.add(self.low, other.low), b.add(self.high, other.high)];
        self.with(b, other, ends)
    }

    fn negated(self, b: &mut Builder) -> WideSpan {
        WideSpan { low: b.unary(UnaryOp::Neg, self.high), high: b.unary(UnaryOp::Neg, self.low), ..self }
    }

    /// How many bits its greatest magnitude has, as an `I32`.
    fn bits(self, b: &mut Builder) -> Value {
        let [low, high] = [self.low, self.high].map(|end| b.unary(UnaryOp::Abs, end));
        let (either, all) = (b.or(low, high), b.i32(64));
        let clear = b.unary(UnaryOp::LeadingZeros, either);
        b.sub(all, clear)
    }

    fn times(self, b: &mut Builder, other: WideSpan) -> WideSpan {
        let bits = [self.bits(b), other.bits(b)];
        let bits = b.add(bits[0], bits[1]);
        let fits = b.compare_with(Cond::Le, bits, LIMIT_BITS);
        let ends = if other.low == other.high && b.func.int(other.low).is_some_and(|it| it >= 0) {
            [b.mul(self.low, other.low), b.mul(self.high, other.low)]
        } else {
            let pairs = [self.low, self.high].map(|x| [other.low, other.high].map(|y| b.mul(x, y)));
            [BinaryOp::Min, BinaryOp::Max].map(|op| {
                let [x, y] = pairs.map(|[x, y]| b.binary(op, x, y));
                b.binary(op, x, y)
            })
        };
        self.with(b, other, ends).provided(b, fits)
    }

    fn point(b: &mut Builder, value: Value) -> WideSpan {
        let wide = b.convert(Type::I64, value);
        let shifted = b.binary_with(BinaryOp::Add, wide, 1 << LIMIT_BITS);
        let is_int = b.func.ty(value) == Type::I32;
        let holds = if is_int { b.bool(true) } else { b.compare_with(Cond::LtUnsigned, shifted, 2 << LIMIT_BITS) };
        WideSpan { low: wide, high: wide, holds }
    }
}

impl Nest {
    /// The span of an integer when `block` runs. None if it comes from data.
    pub fn wide_span(&mut self, value: Value, block: Block) -> Option<WideSpan> {
        self.trace(value, block, &mut { MAX_TRACED })
    }

    /// A host condition under which a comparison of longs holds whenever `block` runs.
    pub(super) fn prove_wide(&mut self, cond: Cond, [x, y]: [Value; 2], block: Block) -> Option<Value> {
        let mut limits = |value: Value| match self.is_invariant(value) {
            true => Some(WideSpan { low: value, high: value, holds: self.host().bool(true) }),
            false => self.wide_span(value, block),
        };
        let (x, y) = (limits(x)?, limits(y)?);
        let mut b = self.host();
        let below = matches!(cond, Cond::Lt | Cond::Le).then(|| b.compare(cond, x.high, y.low))?;
        Some(b.all([x.holds, y.holds, below]))
    }

    fn trace(&mut self, value: Value, block: Block, budget: &mut u32) -> Option<WideSpan> {
        *budget = budget.checked_sub(1)?;
        if self.is_invariant(value) {
            return Some(WideSpan::point(&mut self.host(), value));
        }
        if self.func.ty(value) == Type::I32 {
            let span = Some(self.span(value, block)).filter(|it| it.is_bounded())?;
            return Some(WideSpan { low: span.low, high: span.high, holds: self.host().bool(true) });
        }
        let inst = self.func[value].clone();
        match (inst.op, &inst.args[..]) {
            (Op::Convert, &[x]) if self.func.ty(x) == Type::I32 => self.trace(x, block, budget),
            (Op::Unary(UnaryOp::Neg), &[x]) => Some(self.trace(x, block, budget)?.negated(&mut self.host())),
            (Op::Binary(op), &[x, y]) => {
                let (x, y) = (self.trace(x, block, budget)?, self.trace(y, block, budget)?);
                binary(&mut self.host(), op, x, y)
            }
            (Op::Param, _) => {
                let id = self.shape.loops.innermost(self.shape.homes[value])?;
                let span = self.induction_span(id, value, block, budget)?;
                Some(self.narrowed_by_branches(value, span, block))
            }
            _ => None,
        }
    }

    /// Takes in the tests on the way to a block that compare a variable, give or take a constant, with an invariant.
    fn narrowed_by_branches(&mut self, variable: Value, mut span: WideSpan, mut block: Block) -> WideSpan {
        let mut tests = Vec::new();
        while block != self.shape.homes[variable] && self.shape.loops.contains(self.root, block) {
            if let &[pred] = self.shape.cfg.preds(block)
                && let Terminator::Branch(condition, [yes, _]) = &self.func[pred].end
                && pred != self.shape.homes[variable]
            {
                tests.push((*condition, yes.block == block));
            }
            block = self.shape.cfg.idom(block);
        }
        while let Some((condition, truth)) = tests.pop() {
            let inst = self.func[condition].clone();
            match (inst.op, &inst.args[..], truth) {
                (Op::Unary(UnaryOp::Not), &[inner], _) => tests.push((inner, !truth)),
                (Op::Binary(BinaryOp::And), parts, true) | (Op::Binary(BinaryOp::Or), parts, false) => {
                    tests.extend(parts.iter().map(|&part| (part, truth)));
                }
                (Op::Compare(cond @ (Cond::Lt | Cond::Le)), &[x, y], _) => {
                    let (below, above) = if truth { (x, y) } else { (y, x) };
                    let gap = i64::from((cond == Cond::Lt) == truth);
                    if let Some(limit) = self.limit_on(variable, below, above, -gap) {
                        span.high = self.host().min(span.high, limit);
                    }
                    if let Some(limit) = self.limit_on(variable, above, below, gap) {
                        span.low = self.host().max(span.low, limit);
                    }
                }
                _ => {}
            }
        }
        span
    }

    /// What a variable is when `side` equals `limit + gap`.
    fn limit_on(&mut self, variable: Value, side: Value, limit: Value, gap: i64) -> Option<Value> {
        let added = match self.func.as_binary(side) {
            _ if side == variable => 0,
            Some((BinaryOp::Add, x, y)) if x == variable => i32::try_from(self.func.int(y)?).ok()?,
            _ => return None,
        };
        let mut b = self.is_invariant(limit).then(|| self.host())?;
        let limit = b.binary_with(BinaryOp::Min, limit, 2 << LIMIT_BITS);
        let limit = b.binary_with(BinaryOp::Max, limit, -2 << LIMIT_BITS);
        Some(b.binary_with(BinaryOp::Add, limit, gap - i64::from(added)))
    }

    fn induction_span(&mut self, id: LoopId, param: Value, block: Block, budget: &mut u32) -> Option<WideSpan> {
        let induction = inductions(&self.func, &self.shape, id).into_iter().find(|it| it.param == param)?;
        let (preheader, is_in_body) = (self.shape.preheader(id), self.is_in_body(id, block));
        let (start, step) =
            (self.trace(induction.start, preheader, budget)?, self.trace(induction.step, preheader, budget)?);
        if let Some(trip) = self.trip(id) {
            let mut b = self.host();
            let last = b.binary_with(BinaryOp::Sub, trip.count, is_in_body.into());
            let counter = WideSpan {
                low: b.i64(0),
                high: b.binary_with(BinaryOp::Max, last, 0),
                holds: b.and(trip.known, trip.ends),
            };
            let distance = counter.times(&mut b, step);
            return Some(start.plus(&mut b, distance));
        }
        // The bounds move with a loop around it. In its body, its variable still lies between them.
        let counted = *self.counted.get(&id).filter(|it| it.high.induction.is_none() && it.cond != Cond::Ne)?;
        (is_in_body && counted.variable().param == param).then_some(())?;
        let bound = self.trace(counted.high.start, preheader, budget)?;
        let mut b = self.host();
        let (zero, high) = (b.i64(0), b.binary_with(BinaryOp::Sub, bound.high, (counted.cond == Cond::Lt).into()));
        let rises = [step.holds, b.compare(Cond::Le, zero, step.low)];
        let (rises, high) = (b.all(rises), b.max(high, start.low));
        Some(start.with(&mut b, bound, [start.low, high]).provided(&mut b, rises))
    }
}

fn binary(b: &mut Builder, op: BinaryOp, x: WideSpan, y: WideSpan) -> Option<WideSpan> {
    let (zero, is_fixed) = (b.i64(0), y.low == y.high);
    let count = b.func.int(y.low).filter(|count| is_fixed && (0..LIMIT_BITS).contains(count));
    Some(match op {
        BinaryOp::Add => x.plus(b, y),
        BinaryOp::Sub => {
            let negated = y.negated(b);
            x.plus(b, negated)
        }
        BinaryOp::Mul => x.times(b, y),
        BinaryOp::Shl => {
            let factor = b.i64(1 << count?);
            let factor = WideSpan::point(b, factor);
            x.times(b, factor)
        }
        BinaryOp::Shr => {
            let count = count?;
            let ends = [x.low, x.high].map(|end| b.binary_with(op, end, count));
            x.with(b, y, ends)
        }
        BinaryOp::Min | BinaryOp::Max => {
            let ends = [b.binary(op, x.low, y.low), b.binary(op, x.high, y.high)];
            x.with(b, y, ends)
        }
        BinaryOp::Div | BinaryOp::Rem | BinaryOp::And if is_fixed => {
            let ends = match op {
                BinaryOp::Div => [x.low, x.high].map(|end| b.binary(op, end, y.low)),
                BinaryOp::Rem => [b.min(x.low, zero), b.binary_with(BinaryOp::Sub, y.low, 1)],
                _ => [zero, y.low],
            };
            let is_positive = b.compare(Cond::Lt, zero, y.low);
            x.with(b, y, ends).provided(b, is_positive)
        }
        _ => return None,
    })
}
