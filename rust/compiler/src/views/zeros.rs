//! How many of each integer's low bits are certainly clear.

use cortado_ir::{BinaryOp, Cfg, Function, Op, UnaryOp, Value};
use cranelift_entity::SecondaryMap;

use crate::edit::incoming;

/// More would matter to no access.
const MOST: u32 = 8;

pub struct Zeros(SecondaryMap<Value, u32>);

impl Zeros {
    /// Starts from the best for each variable of a loop, so that one which steps by 4 from 0 keeps its two bits.
    pub fn new(func: &Function, cfg: &Cfg) -> Zeros {
        let mut zeros = Zeros(SecondaryMap::with_default(MOST));
        func.params().iter().for_each(|&param| zeros.0[param] = 0);
        func.placement.addresses.iter().for_each(|&(param, known)| zeros.0[param] = known.into());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                let params = if block == Function::ENTRY { &[] } else { &func[block].params[..] };
                for &value in params.iter().chain(&func[block].insts).filter(|&&it| func.ty(it).is_int()) {
                    let found = match func[value].op {
                        Op::Param => incoming(func, cfg, block, value).iter().map(|it| zeros.of(func, it.1)).min(),
                        _ => Some(zeros.of_instruction(func, value)),
                    };
                    let found = found.unwrap_or(0).min(zeros.0[value]);
                    changed |= std::mem::replace(&mut zeros.0[value], found) != found;
                }
            }
        }
        zeros
    }

    pub fn of(&self, func: &Function, value: Value) -> u32 {
        func.int(value).map_or(self.0[value], |constant| constant.trailing_zeros().min(MOST))
    }

    fn of_instruction(&self, func: &Function, value: Value) -> u32 {
        use BinaryOp::*;
        let inst = &func[value];
        let operand = |at: usize| self.of(func, inst.args[at]);
        match inst.op {
            Op::Binary(Add | Sub | Or | Xor | Min | Max) | Op::Cell => operand(0).min(operand(1)),
            Op::Binary(Mul) => operand(0) + operand(1),
            Op::Binary(And) => operand(0).max(operand(1)),
            Op::Binary(Shl) => operand(0) + func.int(inst.args[1]).map_or(0, |count| count as u32 & 31),
            Op::Select => operand(1).min(operand(2)),
            Op::Unary(UnaryOp::Neg) | Op::Convert | Op::ZeroExtend if func.ty(inst.args[0]).is_int() => operand(0),
            _ => 0,
        }
    }
}
