//! Lets a loop be counted whose test is on a value that is linear in its counter.

use cortado_ir::{BinaryOp, Builder, Function, Op, Terminator, Type, UnaryOp, Value};

use super::Counted;
use super::counted::{bottom, staying_test};
use super::{Induction, LoopId, Shape, inductions};

/// Where a loop tests a value such as `2 * i + 1`, makes that an induction variable of its own.
pub fn name_tested_values(func: &mut Function, shape: &mut Shape) {
    for id in shape.loops.all().map(|it| it.id).collect::<Vec<_>>() {
        let touched = [shape.preheader(id), shape.header(id), shape.latch(id)];
        for block in std::iter::once(shape.header(id)).chain(bottom(func, shape, id)) {
            if Counted::at(func, shape, id, block).is_some() {
                break;
            }
            let Some((_, tested, _)) = staying_test(func, shape, id, block) else { continue };
            let known = inductions(func, shape, id);
            let mut b = Builder::at(func, shape.preheader(id));
            let lines = tested.map(|value| line(&mut b, shape, id, &known, value, 8));
            shape.rehome(func, &touched);
            let [Some(x), Some(y)] = lines else { continue };
            let condition = func[block].end.operands()[0];
            let mut args = func[condition].args.clone();
            for (value, (start, step)) in tested.into_iter().zip([x, y]) {
                if shape.is_inside(id, value) && func[value].op != Op::Param && func.int(step) != Some(0) {
                    let named = shape.carry(func, id, start, |b, param| b.add(param, step));
                    args.iter_mut().filter(|arg| **arg == value).for_each(|arg| *arg = named);
                }
            }
            let op = func[condition].op;
            let renamed = Builder::at(func, block).op(op, Type::Bool, &args);
            if let Terminator::Branch(condition, _) = &mut func[block].end {
                *condition = renamed;
            }
            shape.rehome(func, &touched);
            shape.rehome(func, &[block]);
        }
    }
}

/// The first value and the step of a value that is linear in the loop's induction variables.
fn line(
    b: &mut Builder,
    shape: &Shape,
    id: LoopId,
    known: &[Induction],
    value: Value,
    depth: u32,
) -> Option<(Value, Value)> {
    if !shape.is_inside(id, value) {
        return Some((value, b.func.constant(b.func.ty(value), 0)));
    }
    if let Some(induction) = known.iter().find(|it| it.param == value) {
        return Some((induction.start, induction.step));
    }
    let inst = b.func[value].clone();
    let mut operand = |at: usize| line(b, shape, id, known, inst.args[at], depth.checked_sub(1)?);
    match inst.op {
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) => {
            let (x, y) = (operand(0)?, operand(1)?);
            Some((b.binary(op, x.0, y.0), b.binary(op, x.1, y.1)))
        }
        Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl)) => {
            let fixed =
                [1, 0].into_iter().find(|&at| !shape.is_inside(id, inst.args[at]) && (at == 1 || op.commutes()))?;
            let (start, step) = operand(1 - fixed)?;
            Some((b.binary(op, start, inst.args[fixed]), b.binary(op, step, inst.args[fixed])))
        }
        Op::Unary(UnaryOp::Neg) => {
            operand(0).map(|(start, step)| (b.unary(UnaryOp::Neg, start), b.unary(UnaryOp::Neg, step)))
        }
        _ => None,
    }
}
