//! Narrows the range of a subscript for one piece, in ways that are not worth their host code for a whole loop.
//!
//! Over a whole loop `(i + 1) % n` and `i == 0 ? n - 1 : i - 1` span their arrays, but over most pieces they do not.
//! And `for (k = starts[i]; k < starts[i + 1]; k++)` stays between two elements of `starts`, if those never fall.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Elem, Op, Statistic, Type, UnaryOp, Value};

use crate::analysis::Nest;
use crate::edit::when;

/// How many operations deep a subscript is traced.
const MAX_DEPTH: u32 = 8;

/// The least and the greatest value, as `I64` host values.
pub type Ends = [Value; 2];

/// Where a value is looked at.
#[derive(Clone, Copy)]
struct Place {
    block: Block,
    depth: u32,
    /// Whether it bounds a loop. Reading any other index from data would take the host as long as the work.
    is_bound: bool,
}

pub struct Narrower<'n> {
    pub nest: &'n mut Nest,
    /// Where its host code goes, which comes after the nest's own.
    pub block: Block,
}

impl Narrower<'_> {
    /// The ends of an `I32` when `block` runs, if there is more to say than range analysis does.
    pub fn narrowed(&mut self, value: Value, block: Block) -> Option<Ends> {
        self.narrow(value, Place { block, depth: MAX_DEPTH, is_bound: false })
    }

    pub fn host(&mut self) -> Builder<'_> {
        Builder::at(&mut self.nest.func, self.block)
    }

    fn span(&mut self, value: Value, block: Block) -> Ends {
        let span = self.nest.span(value, block);
        [span.low, span.high]
    }

    fn ends(&mut self, value: Value, place: Place) -> Ends {
        self.narrow(value, place).unwrap_or_else(|| self.span(value, place.block))
    }

    fn narrow(&mut self, value: Value, place: Place) -> Option<Ends> {
        let (inst, place) = (self.nest.func[value].clone(), Place { depth: place.depth.checked_sub(1)?, ..place });
        if self.nest.is_invariant(value) || inst.ty != Type::I32 {
            return None;
        }
        let ([low, high], holds) = match (inst.op, &inst.args[..]) {
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Xor)), &[x, y]) => {
                self.arithmetic(op, [x, y], place)?
            }
            (Op::Cell, &[x, y, _]) => self.arithmetic(BinaryOp::Add, [x, y], place)?,
            (Op::Binary(BinaryOp::Shl), &[x, count]) => {
                let factor = self.nest.func.int(count).filter(|it| (0..31).contains(it))?;
                let factor = self.host().i32(1 << factor);
                self.arithmetic(BinaryOp::Mul, [x, factor], place)?
            }
            (Op::Binary(op @ (BinaryOp::Rem | BinaryOp::And)), &[x, y]) if self.nest.is_invariant(y) => {
                let (ends, mut b) = (self.ends(x, place), self.host());
                let y = b.convert(Type::I64, y);
                within_a_period(&mut b, op, ends, y)
            }
            (Op::Select, &[condition, yes, no]) => {
                let ([may_hold, may_fail], arms) =
                    (self.truth(condition, place)?, [yes, no].map(|it| self.ends(it, place)));
                let mut b = self.host();
                let [first, second] = [(may_hold, 0), (may_fail, 1)]
                    .map(|(may, at)| [0, 1].map(|end| b.select(may, arms[at][end], arms[1 - at][end])));
                ([b.min(first[0], second[0]), b.max(first[1], second[1])], b.bool(true))
            }
            (Op::Param, _) => (self.counter(value, place)?, self.host().bool(true)),
            (Op::Load, &[array, index]) if place.is_bound => self.rising(array, index, value, place)?,
            _ => return None,
        };
        let ([least, most], mut b) = (self.span(value, place.block), self.host());
        let (low, high) = (b.max(low, least), b.min(high, most));
        Some([b.select(holds, low, least), b.select(holds, high, most)])
    }

    /// With the condition under which the ends hold.
    fn arithmetic(&mut self, op: BinaryOp, operands: [Value; 2], place: Place) -> Option<(Ends, Value)> {
        let found = operands.map(|it| self.narrow(it, place));
        (op == BinaryOp::Xor || found[0].or(found[1]).is_some()).then_some(())?;
        let [x, y] = [0, 1].map(|at| found[at].unwrap_or_else(|| self.span(operands[at], place.block)));
        let mut b = self.host();
        let [least, most, zero, minus_one] = [i32::MIN, i32::MAX, 0, -1].map(|it| b.i64(it.into()));
        if op == BinaryOp::Xor {
            // Only its sign is known, which is what `Math.floorMod` asks for.
            let [x_is_natural, y_is_natural] = [x, y].map(|it| b.compare(Cond::Le, zero, it[0]));
            let x_is_negative = b.compare(Cond::Lt, x[1], zero);
            let has_sign = b.or(x_is_natural, x_is_negative);
            let ends = [b.select(x_is_natural, zero, least), b.select(x_is_natural, most, minus_one)];
            return Some((ends, b.and(has_sign, y_is_natural)));
        }
        let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(at, other)| b.binary(op, x[at], y[other]));
        let [low, high] =
            [BinaryOp::Min, BinaryOp::Max].map(|op| corners.iter().fold(corners[0], |all, &it| b.binary(op, all, it)));
        let fits = [b.compare(Cond::Le, least, low), b.compare(Cond::Le, high, most)];
        Some(([low, high], b.all(fits)))
    }

    /// Whether a condition may hold, and whether it may fail.
    fn truth(&mut self, condition: Value, place: Place) -> Option<[Value; 2]> {
        let (inst, place) = (self.nest.func[condition].clone(), Place { depth: place.depth.checked_sub(1)?, ..place });
        match (inst.op, &inst.args[..]) {
            _ if self.nest.is_invariant(condition) => Some([condition, self.host().not(condition)]),
            (Op::Unary(UnaryOp::Not), &[x]) => self.truth(x, place).map(|[holds, fails]| [fails, holds]),
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[x, y]) => {
                let (x, y) = (self.truth(x, place)?, self.truth(y, place)?);
                let (dual, mut b) = (if op == BinaryOp::And { BinaryOp::Or } else { BinaryOp::And }, self.host());
                Some([b.binary(op, x[0], y[0]), b.binary(dual, x[1], y[1])])
            }
            (Op::Compare(cond), &[x, y]) if self.nest.func.ty(x) == Type::I32 => {
                let ([x, y], mut b) = ([x, y].map(|it| self.ends(it, place)), self.host());
                let [below, above] = [(x, y), (y, x)].map(|(x, y)| b.compare(Cond::Lt, x[0], y[1]));
                let [at_most, at_least] = [(x, y), (y, x)].map(|(x, y)| b.compare(Cond::Le, x[0], y[1]));
                let (equal, unequal) = (b.and(at_most, at_least), b.or(below, above));
                match cond {
                    Cond::Lt => Some([below, at_least]),
                    Cond::Le => Some([at_most, above]),
                    Cond::Eq => Some([equal, unequal]),
                    Cond::Ne => Some([unequal, equal]),
                    Cond::LtUnsigned | Cond::LeUnsigned => None,
                }
            }
            _ => None,
        }
    }

    /// In its body, the variable of an inner loop that counts up lies between the loop's bounds.
    fn counter(&mut self, variable: Value, place: Place) -> Option<Ends> {
        let nest = &*self.nest;
        let id =
            nest.shape.loops.innermost(nest.shape.homes[variable]).filter(|&id| nest.is_in_body(id, place.block))?;
        let counted = *nest.counted.get(&id).filter(|it| it.cond == Cond::Lt && it.is_plain(&nest.func))?;
        counted.low.induction.filter(|it| it.param == variable)?;
        let place = Place { block: nest.shape.preheader(id), is_bound: true, ..place };
        let [first, end] = [counted.low.start, counted.high.start];
        let found = [first, end].map(|it| self.narrow(it, place));
        found[0].or(found[1])?;
        let [low, high] =
            [(0, first), (1, end)].map(|(at, it)| found[at].unwrap_or_else(|| self.span(it, place.block))[at]);
        Some([low, self.host().binary_with(BinaryOp::Add, high, -1)])
    }

    /// An element of an `int[]` that never falls, and that the nest does not write.
    fn rising(&mut self, array: Value, index: Value, load: Value, place: Place) -> Option<(Ends, Value)> {
        let nest = &*self.nest;
        let stores = nest.instructions().filter(|it| nest.func[it.1].op == Op::Store).map(|it| nest.func[it.1].args[0]);
        let written: Vec<_> =
            stores.filter(|&it| nest.func.ty(it) == nest.func.ty(array)).flat_map(|it| nest.sources(it)).collect();
        let is_ints = nest.func.elem(array) == Elem::Int;
        (is_ints && nest.is_invariant(array) && written.iter().all(|it| !it.1)).then_some(())?;
        let place = Place { block: nest.shape.homes[load], is_bound: false, ..place };
        let (indices, mut b) = (self.ends(index, place), self.host());
        let (length, zero, no) = (b.length(array), b.i64(0), b.bool(false));
        let mut conditions: Vec<_> = written.into_iter().map(|it| b.compare(Cond::Ne, it.0, array)).collect();
        let none = b.i32(0);
        conditions.push(b.compare(Cond::Lt, none, length));
        let is_readable = b.all(conditions);
        let found = when(&mut b, is_readable, &[zero, zero, no], |b| {
            let (descent, last) =
                (b.op(Op::Survey(Statistic::Descent), Type::I32, &[array, length]), b.convert(Type::I64, length));
            let last = b.binary_with(BinaryOp::Add, last, -1);
            let [low, high] = indices.map(|index| {
                let index = b.min(index, last);
                let index = b.max(index, zero);
                let index = b.convert(Type::I32, index);
                let element = b.load(array, index);
                b.convert(Type::I64, element)
            });
            vec![low, high, b.compare(Cond::Lt, descent, none)]
        });
        self.block = b.block;
        Some(([found[0], found[1]], found[2]))
    }
}

/// A remainder rises with its dividend until that reaches the next multiple, and so do the low bits of a number.
fn within_a_period(b: &mut Builder, op: BinaryOp, x: Ends, y: Value) -> (Ends, Value) {
    let (ends, zero) = (x.map(|end| b.binary(op, end, y)), b.i64(0));
    let [first, last] = [0, 1].map(|at| b.sub(x[at], ends[at]));
    let mut conditions = vec![b.compare(Cond::Eq, first, last), b.compare(Cond::Lt, zero, y)];
    if op == BinaryOp::And {
        let next = b.binary_with(BinaryOp::Add, y, 1);
        let shared = b.and(y, next);
        conditions.push(b.compare(Cond::Eq, shared, zero));
    }
    (ends, b.all(conditions))
}
