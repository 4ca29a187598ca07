//! Works out where each row of a packed triangle starts, as in `for (i) for (j = i + 1; j < n; j++) out[next++] = ...`.
//!
//! The rows' lengths rise or fall by one, so `next` is a quadratic in `i`. Subscript analysis cannot follow that. But the
//! rows lie end to end, so each access is given its row and column, as in an array of arrays.

use cortado_ir::{BinaryOp, Builder, Cond, Function, Op, Type, Value};

use super::{Rewrite, host};
use crate::analysis::{Access, Nest, Poly, Var};
use crate::edit::{ValueMap, at_start, keep, replace_with, substitute};
use crate::loops::{LoopId, inductions};

/// The ends of a row are nearer to zero than this, so that their distance cannot overflow.
const MAX_BOUND: i64 = 1 << 29;

pub fn pack(nest: &Nest) -> Option<Rewrite> {
    let (root, &[id]) = (nest.root, &nest.shape.loops[nest.root].children[..]) else { return None };
    let counted = *nest.counted.get(&id).filter(|it| it.cond != Cond::Ne && it.high.induction.is_none())?;
    let length = nest.poly(counted.high.start).minus(&nest.poly(counted.low.start));
    let length = length.plus(&Poly::constant((counted.cond == Cond::Le).into()));
    let slope = length.unit_stride(Var::Counter(root))?;
    let is_unit = |step: Value| nest.func.int(step) == Some(1);
    let is_plain = nest.is_simple(root) && nest.is_simple(id) && nest.always_runs(root, nest.shape.preheader(id));
    let cursors = inductions(&nest.func, &nest.shape, id).into_iter().filter(|it| is_plain && is_unit(it.step));
    let (cursor, [start, first, _]) = cursors.into_iter().find_map(|cursor| {
        let carried = nest.shape.carried(&nest.func, root).into_iter().find(|it| it[0] == cursor.start)?;
        (carried[2] == cursor.param || advance(nest, carried).as_ref() == Some(&length)).then_some((cursor, carried))
    })?;
    (is_unit(counted.variable().step) && nest.func.ty(start) == Type::I32).then_some(())?;

    let mut nest = nest.clone();
    let mut conditions = fit(&mut nest, id, [counted.low.start, counted.high.start])?;
    let is_packed = |it: &Access| nest.is_in_body(id, it.block) && nest.func[it.inst].args[1] == cursor.param;
    let (packed, others): (Vec<_>, Vec<_>) = nest.accesses().into_iter().partition(is_packed);
    // The same row and column are another element for another cursor, so the two must not meet in one array.
    for (own, other) in packed.iter().flat_map(|own| others.iter().map(move |other| (own, other))) {
        let is_alike = nest.func.ty(own.array) == nest.func.ty(other.array);
        if is_alike && other.cell.is_some() && (own.writes() || other.writes()) {
            conditions.push(nest.are_distinct(own, other));
        }
    }
    let (rows, mut func) = (nest.trip(root)?.count, nest.func.clone());
    let mut b = host(&nest, &mut func);
    let (opening, zero, last) = (length.base().build_wide(&mut b), b.i64(0), b.binary_with(BinaryOp::Sub, rows, 1));
    let change = b.binary_with(BinaryOp::Mul, last, slope.into());
    let (closing, total) = (b.add(opening, change), before(&mut b, opening, slope, rows));
    conditions.extend([opening, closing].map(|it| b.compare(Cond::Le, zero, it)));
    conditions.extend([rows, total].map(|it| b.compare_with(Cond::Le, it, i32::MAX.into())));

    let zero = func.constant(Type::I32, 0);
    let row = nest.shape.carry(&mut func, root, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1));
    let own = at_start(&mut func, nest.shape.header(root), |b| {
        let wide = b.convert(Type::I64, row);
        let distance = before(b, opening, slope, wide);
        let distance = b.convert(Type::I32, distance);
        b.add(first, distance)
    });
    for access in &packed {
        replace_with(&mut func, access.block, access.inst, |b| {
            let origin = b.sub(own, counted.low.start);
            b.func[access.inst].args[1] = b.op(Op::Cell, Type::I32, &[origin, counted.variable().param, row]);
            keep(b, access.inst);
        });
    }
    substitute(&mut func, &nest.shape.cfg.order, &ValueMap::from_iter([(start, own)]));
    Some(Rewrite { func, conditions })
}

/// The host conditions that both loops run as they are counted, between ends that are not too far from zero.
fn fit(nest: &mut Nest, id: LoopId, ends: [Value; 2]) -> Option<Vec<Value>> {
    let guards: Vec<_> = nest.ends_as_counted(nest.root)?.into_iter().chain(nest.ends_as_counted(id)?).collect();
    let mut conditions = vec![nest.all_hold(&guards)];
    for end in ends {
        let span = Some(nest.span(end, nest.shape.preheader(id))).filter(|it| it.is_bounded())?;
        let mut b = nest.host();
        let (least, most) = (b.i64(-MAX_BOUND), b.i64(MAX_BOUND));
        conditions.extend([b.compare(Cond::Le, least, span.low), b.compare(Cond::Le, span.high, most)]);
    }
    Some(conditions)
}

/// What an iteration adds to a variable, if that is a count which stops at zero. It is taken not to be negative.
fn advance(nest: &Nest, [variable, _, next]: [Value; 3]) -> Option<Poly> {
    fn count(nest: &Nest, func: &Function, value: Value) -> Option<Poly> {
        match (func[value].op, &func[value].args[..]) {
            (Op::Convert, &[narrow]) if func.ty(narrow) == Type::I32 => Some(nest.poly(narrow)),
            (Op::Binary(BinaryOp::Sub), &[x, y]) => Some(count(nest, func, x)?.minus(&count(nest, func, y)?)),
            (Op::Binary(BinaryOp::Add), &[x, y]) => Some(count(nest, func, x)?.plus(&count(nest, func, y)?)),
            _ => func.int(value).and_then(|it| it.try_into().ok()).map(Poly::constant),
        }
    }
    let func = &nest.func;
    let (Op::Binary(BinaryOp::Add), &[x, y]) = (func[next].op, &func[next].args[..]) else { return None };
    let step = [[x, y], [y, x]].into_iter().find(|it| it[0] == variable && func[it[1]].op == Op::Convert)?[1];
    match (func[func[step].args[0]].op, &func[func[step].args[0]].args[..]) {
        (Op::Binary(BinaryOp::Max), &[gap, zero]) if func.int(zero) == Some(0) => count(nest, func, gap),
        _ => None,
    }
}

/// How many elements some rows have, if the first has `opening` and each has `slope` more. All are `I64`.
fn before(b: &mut Builder, opening: Value, slope: i32, rows: Value) -> Value {
    let (level, fewer) = (b.mul(opening, rows), b.binary_with(BinaryOp::Sub, rows, 1));
    let twice = b.mul(rows, fewer);
    let pairs = b.binary_with(BinaryOp::Shr, twice, 1);
    let change = b.binary_with(BinaryOp::Mul, pairs, slope.into());
    b.add(level, change)
}
