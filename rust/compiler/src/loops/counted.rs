//! Loops whose number of iterations can be worked out before they start.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Function, Op, Terminator, Type, Value};

use super::{Induction, LoopId, Shape, inductions};
use crate::edit::is_pure;

/// Longs are counted only this far from zero, so that the arithmetic on them cannot overflow.
const LONG_LIMIT: i64 = 1 << 61;

/// One side of a loop's test.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub start: Value,
    /// None for a side that does not change.
    pub induction: Option<Induction>,
}

/// A loop that goes on while `low cond high`, the two sides closing in on each other.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub low: Side,
    pub high: Side,
    /// `Lt`, `Le` or `Ne`.
    pub cond: Cond,
    /// Which edge of the test's branch stays in the loop.
    pub stay: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Trip {
    /// How often the test certainly holds, an `I64`, provided that `known`.
    pub count: Value,
    pub known: Value,
    /// The test then fails. Otherwise a counter wraps around, and the loop goes on.
    pub ends: Value,
}

impl Counted {
    /// Reads the test at the end of `block`, which runs in every iteration.
    pub fn at(func: &Function, shape: &Shape, id: LoopId, block: Block) -> Option<Counted> {
        let (cond, [low, high], stay) = staying_test(func, shape, id, block)?;
        let known = inductions(func, shape, id);
        let side = |tested: Value| {
            let narrow = widened_from(func, tested).unwrap_or(tested);
            match known.iter().find(|it| it.param == narrow) {
                Some(&induction) => Some(Side { start: induction.start, induction: Some(induction) }),
                None => (!shape.is_inside(id, tested)).then_some(Side { start: tested, induction: None }),
            }
        };
        let (mut low, mut high) = (side(low)?, side(high)?);
        let sign = |side: Side| side.induction.and_then(|it| func.int(it.step)).map_or(0, i64::signum);
        if cond == Cond::Ne && (sign(low) < 0 || sign(high) > 0) {
            (low, high) = (high, low);
        }
        let moves = low.induction.or(high.induction).is_some();
        (moves && sign(low) >= 0 && sign(high) <= 0).then_some(Counted { low, high, cond, stay })
    }

    /// Which edge of the test's branch leaves the loop.
    pub fn leave(&self) -> usize {
        1 - self.stay
    }

    /// The side that moves, the lower if both do.
    pub fn variable(&self) -> Induction {
        self.low.induction.or(self.high.induction).expect("one side moves")
    }

    /// Whether it goes over ints by steps of one, up or down, to a bound that it cannot miss: `i < n`, `i != n`, or
    /// `i >= 0`.
    pub fn is_plain(&self, func: &Function) -> bool {
        let is_passable =
            |side: &Side| side.induction.is_none() && func.int(side.start).is_some_and(|it| it.abs() < i32::MAX.into());
        self.steps_by_one(func) && (self.cond != Cond::Le || [self.low, self.high].iter().any(is_passable))
    }

    /// The same, but its bound may be the last `int`, which it would never pass: `j <= i`.
    pub fn steps_by_one(&self, func: &Function) -> bool {
        let ints = [self.low, self.high].iter().all(|side| func.ty(side.start) == Type::I32);
        let one_moves = self.low.induction.is_none() || self.high.induction.is_none();
        ints && one_moves && matches!(func.int(self.variable().step), Some(1 | -1))
    }

    /// Builds the count where the starts and steps are available.
    pub fn trip(&self, b: &mut Builder) -> Trip {
        if self.is_plain(b.func) && self.cond == Cond::Ne {
            let gap = b.sub(self.high.start, self.low.start);
            return Trip { count: b.op(Op::ZeroExtend, Type::I64, &[gap]), known: b.bool(true), ends: b.bool(true) };
        }
        let [low, high] = [self.low.start, self.high.start].map(|start| b.convert(Type::I64, start));
        let Trip { count, known, mut ends } = self.trip_between(b, low, high);
        if !self.is_plain(b.func) {
            let [last_low, last_high] = [(self.low, low), (self.high, high)].map(|(side, start)| {
                let step = side.step(b);
                let distance = b.mul(count, step);
                b.add(start, distance)
            });
            ends = self.fit(b, last_low, last_high);
            if self.cond == Cond::Ne {
                let meet = b.compare(Cond::Eq, last_low, last_high);
                ends = b.and(ends, meet);
            }
        }
        Trip { count, known, ends }
    }

    /// Builds a bound on the count for any starts from `low` up to `high`, both `I64`. Not for `Ne`.
    pub fn trip_between(&self, b: &mut Builder, low: Value, high: Value) -> Trip {
        let (zero, mut known) = (b.i64(0), b.bool(true));
        let [rise, fall] = [self.low, self.high].map(|side| side.step(b));
        let speed = b.sub(rise, fall);
        for (side, start, step) in [(self.low, low, rise), (self.high, high, fall)] {
            if b.func.ty(side.start) == Type::I64 {
                let [start, step] = [start, step].map(|value| is_countable(b, value));
                let both = b.and(start, step);
                known = b.and(known, both);
            }
        }
        let gap = b.sub(high, low);
        let gap = b.binary_with(BinaryOp::Add, gap, i64::from(self.cond == Cond::Le));
        let gap = b.max(gap, zero);
        let directions = [(Cond::Le, zero, rise), (Cond::Le, fall, zero), (Cond::Lt, zero, speed)]
            .map(|(cond, x, y)| b.compare(cond, x, y));
        let closes = b.all(directions);
        let empty = b.compare(Cond::Eq, gap, zero);
        let countable = b.or(empty, closes);
        let slack = b.binary_with(BinaryOp::Add, speed, -1);
        let rounded = b.add(gap, slack);
        let count = b.binary(BinaryOp::Div, rounded, speed);
        let count = b.select(closes, count, zero);

        let overshoot = b.binary_with(BinaryOp::Add, slack, i64::from(self.cond == Cond::Le));
        let (highest, lowest) = (b.add(high, overshoot), b.sub(low, overshoot));
        let ends = if self.is_plain(b.func) { b.bool(true) } else { self.fit(b, highest, lowest) };
        Trip { count, known: b.and(known, countable), ends }
    }

    /// Whether the sides that move can hold these last values.
    fn fit(&self, b: &mut Builder, last_low: Value, last_high: Value) -> Value {
        let (most, least) = (b.i64(i32::MAX.into()), b.i64(i32::MIN.into()));
        let limits = [(self.low, last_low, most), (self.high, least, last_high)];
        limits.into_iter().fold(b.bool(true), |all, (side, x, y)| {
            let can_wrap = side.induction.is_some() && b.func.ty(side.start) == Type::I32;
            let fits = if can_wrap { b.compare(Cond::Le, x, y) } else { all };
            b.and(all, fits)
        })
    }
}

impl Side {
    fn step(&self, b: &mut Builder) -> Value {
        match self.induction {
            Some(induction) => b.convert(Type::I64, induction.step),
            None => b.i64(0),
        }
    }
}

fn is_countable(b: &mut Builder, value: Value) -> Value {
    let shifted = b.binary_with(BinaryOp::Add, value, LONG_LIMIT);
    b.compare_with(Cond::LtUnsigned, shifted, 2 * LONG_LIMIT)
}

fn widened_from(func: &Function, value: Value) -> Option<Value> {
    func[value].args.first().copied().filter(|&from| func[value].op == Op::Convert && func.ty(from) == Type::I32)
}

/// The integer comparison under which the branch at the end of `block` stays in the loop, and the edge that does.
pub fn staying_test(func: &Function, shape: &Shape, id: LoopId, block: Block) -> Option<(Cond, [Value; 2], usize)> {
    let Terminator::Branch(condition, edges) = &func[block].end else { return None };
    let (Op::Compare(cond), &[x, y]) = (func[*condition].op, &func[*condition].args[..]) else { return None };
    let stays = edges.each_ref().map(|edge| shape.loops.contains(id, edge.block));
    match (cond, stays) {
        _ if !func.ty(x).is_int() => None,
        (Cond::Lt | Cond::Le | Cond::Ne, [true, false]) => Some((cond, [x, y], 0)),
        (Cond::Lt, [false, true]) => Some((Cond::Le, [y, x], 1)),
        (Cond::Le, [false, true]) => Some((Cond::Lt, [y, x], 1)),
        (Cond::Eq, [false, true]) => Some((Cond::Ne, [x, y], 1)),
        _ => None,
    }
}

/// The block whose test ends each iteration of a `do`-`while` loop.
pub fn bottom(func: &Function, shape: &Shape, id: LoopId) -> Option<Block> {
    let latch = shape.latch(id);

    match shape.cfg.preds(latch) {
        [test] if is_pure(func, latch) && shape.loops.innermost(*test) == Some(id) => Some(*test),
        _ => None,
    }
}
