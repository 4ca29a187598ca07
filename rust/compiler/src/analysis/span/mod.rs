//! Range analysis: host code for the least and the greatest value that an `int` takes anywhere in the nest.

mod operations;
mod sweep;

use cortado_ir::{BinaryOp, Block, Builder, Cond, Type, Value};

use super::facts::Facts;
use super::{Nest, Var};
use crate::loops::LoopId;

/// How many operations deep a value is traced.
const MAX_DEPTH: u32 = 12;

/// Inclusive `I64` limits, which always hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub low: Value,
    pub high: Value,
    /// Whether the limit says more than the type does.
    pub has_low: bool,
    pub has_high: bool,
}

impl Span {
    fn any(b: &mut Builder) -> Span {
        Span { low: b.i64(i32::MIN.into()), high: b.i64(i32::MAX.into()), has_low: false, has_high: false }
    }

    fn between(low: Value, high: Value) -> Span {
        Span { low, high, has_low: true, has_high: true }
    }

    pub fn is_bounded(&self) -> bool {
        self.has_low && self.has_high
    }

    /// This span where the condition holds at launch, and any `int` where not.
    fn provided(self, b: &mut Builder, condition: Value) -> Span {
        let any = Span::any(b);
        if b.func.bits(condition) == Some(0) {
            return any;
        }
        Span { low: b.select(condition, self.low, any.low), high: b.select(condition, self.high, any.high), ..self }
    }

    fn union(self, b: &mut Builder, other: Span) -> Span {
        Span {
            low: b.min(self.low, other.low),
            high: b.max(self.high, other.high),
            has_low: self.has_low && other.has_low,
            has_high: self.has_high && other.has_high,
        }
    }
}

/// Where a value is looked at.
#[derive(Clone)]
struct Place {
    block: Block,
    facts: Facts,
    depth: u32,
}

impl Nest {
    fn place(&self, block: Block) -> Place {
        Place { block, facts: self.facts[block].clone(), depth: MAX_DEPTH }
    }

    /// The span of an `I32` when `block` runs.
    pub fn span(&mut self, value: Value, block: Block) -> Span {
        self.span_at(value, &self.place(block))
    }

    fn span_at(&mut self, value: Value, place: &Place) -> Span {
        if self.is_invariant(value) {
            let wide = self.host().convert(Type::I64, value);
            return Span::between(wide, wide);
        }
        self.sweep_at(&self.poly(value), place).span(&mut self.host())
    }

    /// The span of a variable when `block` runs, and whether a branch on the way narrows it.
    pub(super) fn var_span(&mut self, var: Var, block: Block) -> (Span, bool) {
        let (place, alone) = (self.place(block), super::poly::Poly::var(var));
        if place.facts.constraints.iter().any(|it| it.unit == alone)
            && !matches!(var, Var::Counter(id) if !self.has_int_counter(id))
        {
            (self.sweep_at(&alone, &place).span(&mut self.host()), true)
        } else {
            (self.own_span(var, &place), false)
        }
    }

    /// Takes no account of the place's facts. A counter's span may reach 2^32, which stands for anything beyond.
    fn own_span(&mut self, var: Var, place: &Place) -> Span {
        let counts = self.shape.loops.around(place.block).find(|&id| self.identity(id) == var);
        match (var, counts) {
            (Var::Counter(id), _) => self.counter_span(id, place.block),
            (Var::Value(_), Some(id)) if self.is_in_body(id, place.block) => self.variable_span(id),
            (Var::Value(value), _) => self.operation_span(value, place.depth),
        }
    }

    fn counter_span(&mut self, id: LoopId, block: Block) -> Span {
        let (is_root, in_body, trip) = (id == self.root, self.is_in_body(id, block), self.trip(id));
        let is_int = self.has_int_counter(id);
        let mut b = self.host();
        let (zero, beyond) = (b.i64(0), b.i64(1 << 32));
        let Some(trip) = trip else { return Span { low: zero, high: beyond, has_low: false, has_high: false } };
        // Kernels run no more of the root than its count, and the root's header has no accesses.
        let mut high = b.binary_with(BinaryOp::Add, trip.count, -i64::from(in_body || is_root));
        if !is_root {
            let exact = b.and(trip.known, trip.ends);
            high = b.max(high, zero);
            high = b.select(exact, high, beyond);
        }
        Span::between(zero, if is_int { high } else { b.min(high, beyond) })
    }

    /// In its body, a loop's variable lies between the two sides of the test.
    fn variable_span(&mut self, id: LoopId) -> Span {
        let (counted, preheader, trip) = (self.counted[&id], self.shape.preheader(id), self.trip(id));
        let Some(trip) = trip else { return Span::any(&mut self.host()) };
        let [low, high] = [counted.low, counted.high].map(|side| self.span(side.start, preheader));
        let (mut b, strict) = (self.host(), i64::from(counted.cond == Cond::Lt));
        let span = match counted.low.induction {
            Some(_) => Span::between(low.low, b.binary_with(BinaryOp::Add, high.high, -strict)),
            None => Span::between(b.binary_with(BinaryOp::Add, low.low, strict), high.high),
        };
        let exact = b.and(trip.known, trip.ends);
        span.provided(&mut b, exact)
    }
}
