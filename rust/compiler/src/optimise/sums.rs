//! Moves the constants in every `int` sum to its outside. The copies of an unrolled loop then share the rest, and
//! hold no register each while they wait for their turn.

use cortado_ir::{BinaryOp, Builder, Cfg, Function, Op, Type, Value};

use crate::edit::{Homes, ValueMap, homes, resolve, substitute};

pub fn factor_out_constants(func: &mut Function) {
    let cfg = Cfg::new(func);
    let (mut homes, mut replaced) = (homes(func, &cfg), ValueMap::default());
    for &block in &cfg.order {
        for value in std::mem::take(&mut func[block].insts) {
            func[value].args.iter_mut().for_each(|arg| *arg = resolve(&replaced, *arg));
            match rebuild(&mut Builder { loc: func[value].loc, ..Builder::at(func, block) }, &cfg, &mut homes, value) {
                Some(sum) => _ = replaced.insert(value, sum),
                None => func[block].insts.push(value),
            }
        }
    }
    substitute(func, &cfg.order, &replaced);
}

/// The operands have been rebuilt already, so each has its constant on the outside.
fn rebuild(b: &mut Builder, cfg: &Cfg, homes: &mut Homes, value: Value) -> Option<Value> {
    let (op, x, y) = b.func.as_binary(value).filter(|_| b.func.ty(value) == Type::I32)?;
    let ((x, from_x), (rest_of_y, from_y)) = (split(b, x), split(b, y));
    let (y, constant) = match (op, b.func.int(y)) {
        (BinaryOp::Add, _) => (rest_of_y, from_x + from_y),
        (BinaryOp::Sub, _) => (rest_of_y, from_x - from_y),
        (BinaryOp::Mul, Some(by)) => (y, from_x * by),
        (BinaryOp::Shl, Some(by)) => (y, from_x << (by & 31)),
        _ => return None,
    };
    let variable = build_early(b, cfg, homes, op, [x, y]);
    let constant = b.i32(constant as i32);
    Some(build_early(b, cfg, homes, BinaryOp::Add, [variable, constant]))
}

/// Builds as soon as the operands exist, where sibling branches can share it. Sinking later undoes what gained nothing.
fn build_early(b: &mut Builder, cfg: &Cfg, homes: &mut Homes, op: BinaryOp, [x, y]: [Value; 2]) -> Value {
    b.block = std::cmp::max_by_key(homes[x], homes[y], |&block| cfg.position(block));
    let value = b.binary(op, x, y);
    if b.func[b.block].insts.last() == Some(&value) {
        homes[value] = b.block;
    }
    value
}

fn split(b: &mut Builder, value: Value) -> (Value, i64) {
    let inst = &b.func[value];
    match (b.func.int(value), inst.op) {
        (Some(constant), _) => (b.i32(0), constant),
        (_, Op::Binary(BinaryOp::Add)) if let Some(constant) = b.func.int(inst.args[1]) => (inst.args[0], constant),
        _ => (value, 0),
    }
}
