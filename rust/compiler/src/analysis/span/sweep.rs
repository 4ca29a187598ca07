//! The values that a polynomial sweeps modulo 2^32, narrowed by the branches that guard it.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Block, Builder, Cond, Op, Type, UnaryOp, Value};

use super::{Place, Span};
use crate::analysis::Nest;
use crate::analysis::facts::{Constraint, Facts, Relation};
use crate::analysis::poly::Poly;

const ALL: i64 = u32::MAX as i64;

/// From `start`, an `I32`, up to `width` more, an `I64` that is not negative. Exact under wrapping.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub start: Value,
    pub width: Value,
    pub has_low: bool,
    pub has_high: bool,
}

impl Sweep {
    fn of(b: &mut Builder, span: Span) -> Sweep {
        let width = b.sub(span.high, span.low);
        let width = b.binary_with(BinaryOp::Max, width, 0);
        Sweep { start: b.convert(Type::I32, span.low), width, has_low: span.has_low, has_high: span.has_high }
    }

    pub fn is_bounded(&self) -> bool {
        self.has_low && self.has_high
    }

    /// The least and the greatest as `I64`, the second past `Integer.MAX_VALUE` if the values wrap.
    pub fn ends(&self, b: &mut Builder) -> (Value, Value) {
        let low = b.convert(Type::I64, self.start);
        (low, b.add(low, self.width))
    }

    pub(super) fn span(self, b: &mut Builder) -> Span {
        let (low, high) = self.ends(b);
        let fits = b.compare_with(Cond::Le, high, i32::MAX.into());
        Span { low, high, has_low: self.has_low, has_high: self.has_high }.provided(b, fits)
    }

    fn shifted(self, b: &mut Builder, by: &Poly) -> Sweep {
        let by = by.build(b);
        Sweep { start: b.add(self.start, by), ..self }
    }

    fn scaled(self, b: &mut Builder, by: &Poly) -> Sweep {
        if by.as_constant() == Some(1) {
            return self;
        }
        let factor = by.build(b);
        let (width, falls) = (b.convert(Type::I32, self.width), b.compare_with(Cond::Lt, factor, 0));
        let end = b.add(self.start, width);
        let first = b.select(falls, end, self.start);
        let factor_wide = b.convert(Type::I64, factor);
        let (size, steps) = (b.unary(UnaryOp::Abs, factor_wide), b.binary_with(BinaryOp::Min, self.width, ALL));
        let width = b.mul(steps, size);
        let (has_low, has_high) = if by.as_constant() == Some(-1) {
            (self.has_high, self.has_low)
        } else {
            (self.is_bounded(), self.is_bounded())
        };
        Sweep { start: b.mul(first, factor), width: b.binary_with(BinaryOp::Min, width, ALL), has_low, has_high }
    }

    fn plus(self, b: &mut Builder, other: Sweep) -> Sweep {
        let bounded = self.is_bounded() && other.is_bounded();
        Sweep {
            start: b.add(self.start, other.start),
            width: b.add(self.width, other.width),
            has_low: bounded,
            has_high: bounded,
        }
    }
}

impl Nest {
    pub fn sweep(&mut self, poly: &Poly, block: Block) -> Sweep {
        self.sweep_at(poly, &self.place(block))
    }

    /// What a value would sweep if no branch stood in its way.
    pub fn sweep_unguarded(&mut self, value: Value) -> Sweep {
        self.sweep_under(&self.poly(value), &[], &self.place(self.shape.homes[value]))
    }

    pub(super) fn sweep_at(&mut self, poly: &Poly, place: &Place) -> Sweep {
        self.sweep_under(poly, &place.facts.constraints, place)
    }

    fn sweep_under(&mut self, poly: &Poly, constraints: &[Arc<Constraint>], place: &Place) -> Sweep {
        let mut rest = poly.varying();
        let mut parts = Vec::new();
        for (at, unit) in constraints.iter().map(|it| &it.unit).enumerate() {
            let factor = rest.coefficient(constraints[at].pivot);
            if factor == Poly::default() {
                continue;
            }
            let Some(without) = unit.times(&factor).map(|multiple| rest.minus(&multiple)) else { continue };
            if unit.vars().iter().all(|var| !without.vars().contains(var)) {
                let shorter = constraints[at..].iter().position(|it| it.unit.vars().len() < unit.vars().len());
                let whole = self.sweep_under(unit, shorter.map_or(&[], |from| &constraints[at + from..]), place);
                let narrowed = constraints
                    .iter()
                    .filter(|it| it.unit == *unit)
                    .fold(whole, |sweep, it| self.narrow(sweep, it, place));
                parts.push((narrowed, factor));
                rest = without;
            }
        }
        for var in rest.vars() {
            let span = self.own_span(var, place);
            parts.push((Sweep::of(&mut self.host(), span), rest.coefficient(var)));
        }
        let mut b = self.host();
        let scaled: Vec<_> = parts.into_iter().map(|(part, factor)| part.scaled(&mut b, &factor)).collect();
        let point = Sweep { start: b.i32(0), width: b.i64(0), has_low: true, has_high: true };
        scaled.into_iter().reduce(|sum, part| sum.plus(&mut b, part)).unwrap_or(point).shifted(&mut b, &poly.base())
    }

    fn narrow(&mut self, unit: Sweep, constraint: &Constraint, place: &Place) -> Sweep {
        let Relation { cond, x, y } = constraint.relation;
        let (sign, strict) = (Poly::constant(constraint.sign), i64::from(cond == Cond::Lt));
        let fixed = [y, x].into_iter().find(|&side| self.is_invariant(side));
        // A difference is what it seems only if it cannot overflow.
        let least_x = fixed.is_none().then(|| self.span_at(x, &Place { facts: Facts::default(), ..place.clone() }).low);
        let mut b = self.host();
        let mut span = unit.scaled(&mut b, &sign).shifted(&mut b, &constraint.base).span(&mut b);
        let limit = fixed.map(|limit| b.convert(Type::I64, limit)).unwrap_or_else(|| b.i64(0));
        if cond == Cond::Ne {
            let [at_low, at_high] = [span.low, span.high].map(|end| {
                let touches = b.compare(Cond::Eq, end, limit);
                let one = b.op(Op::ZeroExtend, Type::I32, &[touches]);
                b.convert(Type::I64, one)
            });
            (span.low, span.high) = (b.add(span.low, at_low), b.sub(span.high, at_high));
        }
        if cond == Cond::Eq || (cond != Cond::Ne && fixed == Some(y)) {
            let high = b.binary_with(BinaryOp::Add, limit, -strict);
            (span.high, span.has_high) = (b.min(span.high, high), true);
        }
        if cond == Cond::Eq || (cond != Cond::Ne && fixed != Some(y)) {
            let low = b.binary_with(BinaryOp::Add, limit, strict);
            let raised = b.max(span.low, low);
            let overflows = least_x.map(|least| b.compare_with(Cond::Lt, least, 0)).unwrap_or_else(|| b.bool(false));
            (span.low, span.has_low) = (b.select(overflows, span.low, raised), span.has_low || fixed.is_some());
        }
        Sweep::of(&mut b, span).shifted(&mut b, &constraint.base.scaled(-1)).scaled(&mut b, &sign)
    }
}
