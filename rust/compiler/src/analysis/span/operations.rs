//! The spans of operations that are not linear: clamps, masks, shifts, quotients and choices.

use cortado_ir::{BinaryOp, Builder, Cond, Op, Type, UnaryOp, Value};

use super::{Place, Span};
use crate::analysis::Nest;
use crate::edit::incoming;
use crate::loops::is_header;

/// A shift this long leaves few enough values to index a table.
const TABLE_SHIFT: i64 = 16;

impl Nest {
    /// What the data holds is never guessed from its type: a guard that fails on good input costs the fast kernel.
    pub(super) fn operation_span(&mut self, value: Value, depth: u32) -> Span {
        if let Some(&known) = self.spans.get(&value) {
            return known;
        }
        let found = depth
            .checked_sub(1)
            .filter(|_| self.func.ty(value) == Type::I32)
            .and_then(|depth| self.find_span(value, Place { depth, ..self.place(self.shape.homes[value]) }));
        let span = found.unwrap_or_else(|| Span::any(&mut self.host()));
        self.spans.insert(value, span);
        span
    }

    fn find_span(&mut self, value: Value, place: Place) -> Option<Span> {
        let inst = self.func[value].clone();
        let choices = match (inst.op, &inst.args[..]) {
            (Op::Binary(op), &[x, y]) if has_rule(op) => {
                let [x, y] = [x, y].map(|operand| self.span_at(operand, &place));
                return binary(&mut self.host(), op, x, y);
            }
            (Op::Select, &[condition, yes, no]) => Vec::from([(yes, true), (no, false)].map(|(choice, truth)| {
                let mut place = place.clone();
                self.assume(&mut place.facts, condition, truth, 4);
                (choice, place)
            })),
            (Op::Param, _) if !is_header(&self.shape.cfg, place.block) => {
                let inputs = incoming(&self.func, &self.shape.cfg, place.block, value).into_iter();
                let along =
                    |pred| Place { block: pred, facts: self.facts_along(pred, place.block), depth: place.depth };
                inputs.map(|(pred, input)| (input, along(pred))).collect()
            }
            _ => return None,
        };
        let spans: Vec<_> = choices.iter().map(|(choice, place)| self.span_at(*choice, place)).collect();
        spans.into_iter().reduce(|all, span| all.union(&mut self.host(), span))
    }
}

fn has_rule(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Min | Max | And | Or | Xor | Shr | ShrUnsigned | Div | Rem | Mul)
}

fn binary(b: &mut Builder, op: BinaryOp, x: Span, y: Span) -> Option<Span> {
    let zero = b.i64(0);
    let is_fixed = y.low == y.high;
    let shift = b.func.int(y.low).filter(|_| is_fixed).map(|count| count & 31);
    let both_ends = |b: &mut Builder, op: BinaryOp| (b.binary(op, x.low, y.low), b.binary(op, x.high, y.high));
    Some(match op {
        BinaryOp::Min => {
            let (low, high) = both_ends(b, op);
            Span { low, high, has_low: x.has_low && y.has_low, has_high: x.has_high || y.has_high }
        }
        BinaryOp::Max => {
            let (low, high) = both_ends(b, op);
            Span { low, high, has_low: x.has_low || y.has_low, has_high: x.has_high && y.has_high }
        }
        BinaryOp::And => {
            let mask = [y, x].into_iter().find(Span::is_bounded)?;
            let positive = b.compare(Cond::Le, zero, mask.low);
            Span::between(zero, mask.high).provided(b, positive)
        }
        BinaryOp::Or | BinaryOp::Xor => {
            let ends = [x.low, x.high, y.low, y.high].map(|end| u64::try_from(b.func.int(end)?).ok());
            let most = ends.into_iter().try_fold(0, |most, end| Some(end?.max(most)))?;
            Span::between(zero, b.i64((most + 1).next_power_of_two() as i64 - 1))
        }
        BinaryOp::Shr | BinaryOp::ShrUnsigned if x.is_bounded() => {
            let count = shift?;
            let [low, high] = [x.low, x.high].map(|end| b.binary_with(BinaryOp::Shr, end, count));
            let alike = if op == BinaryOp::Shr { b.bool(true) } else { b.compare(Cond::Le, zero, x.low) };
            if count < TABLE_SHIFT {
                return Some(Span::between(low, high).provided(b, alike));
            }
            // A product that wraps, as a multiplicative hash does, still leaves only so many bits.
            let most = b.i64(i64::from(u32::MAX) >> count);
            Span::between(b.select(alike, low, zero), b.select(alike, high, most))
        }
        BinaryOp::ShrUnsigned => {
            Span::between(zero, b.i64(i64::from(u32::MAX) >> shift.filter(|&it| it >= TABLE_SHIFT)?))
        }
        BinaryOp::Div if is_fixed && x.is_bounded() => {
            let ((low, high), positive) = (both_ends(b, op), b.compare(Cond::Lt, zero, y.low));
            Span::between(low, high).provided(b, positive)
        }
        BinaryOp::Rem if is_fixed && x.has_low => {
            let size = b.unary(UnaryOp::Abs, y.low);
            let most = b.binary_with(BinaryOp::Add, size, -1);
            let (least, low, high) = (b.unary(UnaryOp::Neg, most), b.min(x.low, zero), b.max(x.high, zero));
            Span::between(b.max(low, least), b.min(high, most))
        }
        BinaryOp::Mul if x.is_bounded() && y.is_bounded() => {
            let corners =
                [(x.low, y.low), (x.low, y.high), (x.high, y.low), (x.high, y.high)].map(|(x, y)| b.mul(x, y));
            let span = corners.map(|it| Span::between(it, it)).into_iter().reduce(|all, it| all.union(b, it))?;
            let any = Span::any(b);
            let (above, below) = (b.compare(Cond::Le, any.low, span.low), b.compare(Cond::Le, span.high, any.high));
            let fits = b.and(above, below);
            span.provided(b, fits)
        }
        _ => return None,
    })
}
