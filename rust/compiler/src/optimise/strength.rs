//! Carries a multiple of a loop's counter, such as `k * n + j`, from one iteration to the next by one addition.

use cortado_ir::{BinaryOp, Builder, Function, Op, Type, Value};

use crate::edit::{Use, Uses, ValueMap, instructions, substitute};
use crate::loops::{Induction, LoopId, Shape, inductions};

/// Each takes a register or two for the whole loop.
const MAX_CARRIED: usize = 4;

/// `value = counter * factor + addend`, where the loop changes only the counter.
struct Multiple {
    value: Value,
    counter: Induction,
    factor: Value,
    addend: Option<Value>,
}

pub fn reduce_strength(func: &mut Function) -> bool {
    let shape = Shape::new(func);
    let uses = Uses::new(func, &shape.cfg);
    let innermost = shape.loops.all().filter(|it| it.children.is_empty()).map(|it| it.id);
    let found: Vec<_> = innermost.map(|id| (id, multiples(func, &shape, &uses, id))).collect();
    let mut replaced = ValueMap::default();
    for (id, multiples) in found {
        for Multiple { value, counter, factor, addend } in multiples {
            let mut b = Builder::at(func, shape.preheader(id));
            let [first, step] = [counter.start, counter.step].map(|value| b.mul(value, factor));
            let first = addend.map_or(first, |addend| b.add(first, addend));
            replaced.insert(value, shape.carry(func, id, first, |b, carried| b.add(carried, step)));
        }
    }
    substitute(func, &shape.cfg.order, &replaced);
    !replaced.is_empty()
}

/// Those that every iteration computes.
fn multiples(func: &Function, shape: &Shape, uses: &Uses, id: LoopId) -> Vec<Multiple> {
    // A step that is not a constant is a stride over threads, which seldom goes round more than once.
    let counters: Vec<_> = inductions(func, shape, id).into_iter().filter(|it| func.int(it.step).is_some()).collect();
    let with_invariant = |value: Value, wanted: BinaryOp| match (func[value].op, &func[value].args[..]) {
        (Op::Binary(op), &[x, y]) if op == wanted && shape.is_inside(id, value) => {
            [(x, y), (y, x)].into_iter().find(|&(_, invariant)| !shape.is_inside(id, invariant))
        }
        _ => None,
    };
    let multiple = |product: Value| {
        let (counter, factor) = with_invariant(product, BinaryOp::Mul)?;
        let counter = *counters.iter().find(|it| it.param == counter)?;
        // Unrolling turns the constant multiples in a subscript into immediate offsets, which cost nothing.
        if func.ty(product) == Type::I32 && func.int(factor).is_some() {
            return None;
        }
        let sum = match uses.of(product) {
            &[(_, Use::Inst(user))] => with_invariant(user, BinaryOp::Add).map(|(_, addend)| (user, addend)),
            _ => None,
        };
        Some(Multiple { value: sum.map_or(product, |it| it.0), counter, factor, addend: sum.map(|it| it.1) })
    };
    let always = instructions(func, &shape.loops[id].blocks).filter(|it| shape.cfg.dominates(it.0, shape.latch(id)));
    always.filter_map(|(_, inst)| multiple(inst)).take(MAX_CARRIED).collect()
}
