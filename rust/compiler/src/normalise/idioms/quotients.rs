//! Gives `i / 2` a counter of its own where `i` goes up by a multiple of two, which makes `out[i / 2]` linear.

use cortado_ir::{BinaryOp, Cond, Op, Type, Value};

use super::{Rewrite, host};
use crate::analysis::Nest;
use crate::edit::{ValueMap, substitute};

pub fn count(nest: &Nest) -> Option<Rewrite> {
    let (mut func, mut conditions, mut replaced) = (nest.func.clone(), Vec::new(), ValueMap::default());
    for id in nest.shape.loops.all().map(|it| it.id).filter(|&id| nest.is_rectangular(id)) {
        let counter = nest.counted[&id].variable();
        let step = nest.func.int(counter.step).filter(|&step| step > 1 && nest.func.ty(counter.param) == Type::I32);
        let Some((step, trip)) = step.zip(nest.known_trip(id)) else { continue };
        for (block, inst) in nest.instructions() {
            let divisor = divisor(nest, inst, counter.param).filter(|it| step % it == 0 && nest.is_in_body(id, block));
            let Some(divisor) = divisor else { continue };
            let mut b = host(nest, &mut func);
            let (zero, first) = (b.i32(0), b.binary_with(BinaryOp::Div, counter.start, divisor));
            // Division rounds towards zero, so the quotient is linear only while the counter is not negative.
            conditions.extend([b.compare(Cond::Le, zero, counter.start), trip.known, trip.ends]);
            let quotient =
                nest.shape.carry(&mut func, id, first, |b, it| b.binary_with(BinaryOp::Add, it, step / divisor));
            replaced.insert(inst, quotient);
        }
    }
    substitute(&mut func, nest.blocks(), &replaced);
    Some(Rewrite { func, conditions })
}

/// The constant that an instruction divides `counter` by, perhaps with a shift.
fn divisor(nest: &Nest, inst: Value, counter: Value) -> Option<i64> {
    let (Op::Binary(op), &[x, y]) = (nest.func[inst].op, &nest.func[inst].args[..]) else { return None };
    let by = nest.func.int(y).filter(|&by| x == counter && by > 0)?;
    match op {
        BinaryOp::Div => Some(by),
        BinaryOp::Shr | BinaryOp::ShrUnsigned if by < 31 => Some(1 << by),
        _ => None,
    }
}
