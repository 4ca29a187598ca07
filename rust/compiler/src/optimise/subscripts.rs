//! Subscripts as a variable part and a constant, and what is known of their alignment.

use std::collections::BTreeMap;

use cortado_ir::{BinaryOp, Cfg, Function, Op, Type, Value};
use cranelift_entity::SecondaryMap;

use crate::edit::incoming;

/// What a launch may find a parameter to be a multiple of: the floats in 16 bytes.
pub const LAUNCH_ALIGNMENT: i64 = 4;
/// Sums deeper than this count as one unknown.
const MAX_DEPTH: u32 = 12;
/// Two subscripts within bounds whose constants are this close cannot differ by a wrap-around as well.
const NEAR: i32 = 1 << 20;

/// Subscripts with the same family are a constant apart.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Family {
    terms: BTreeMap<Value, i32>,
    /// The sum is shifted right by this much, as a byte offset is to name a word.
    shift: u32,
    /// The bits of the constant that the shift drops.
    dropped: i32,
}

/// A subscript's family, and its place in it.
pub fn split(func: &Function, index: Value) -> Option<(Family, i32)> {
    let shift = (func[index].op == Op::Binary(BinaryOp::Shr)).then(|| func.int(func[index].args[1])).flatten();
    let (sum, shift) = shift.map_or((index, 0), |shift| (func[index].args[0], shift as u32 & 31));
    let mut family = Family { shift, ..Family::default() };
    let constant = gather(func, sum, 1, &mut family.terms, MAX_DEPTH);
    family.terms.retain(|_, factor| *factor != 0);
    family.dropped = constant & !(-1 << shift);
    (-NEAR..NEAR).contains(&constant).then_some((family, constant >> shift))
}

/// Adds the variables of `factor * value` to `terms`, and gives its constant.
fn gather(func: &Function, value: Value, factor: i32, terms: &mut BTreeMap<Value, i32>, depth: u32) -> i32 {
    let inst = &func[value];
    let mut operand = |at: usize, by: i32| gather(func, inst.args[at], factor.wrapping_mul(by), terms, depth - 1);
    match (inst.op, inst.args.get(1).and_then(|&arg| func.int(arg))) {
        (Op::Const(bits), _) => factor.wrapping_mul(bits as i32),
        (Op::Binary(BinaryOp::Add) | Op::Cell, _) if depth > 0 => operand(0, 1).wrapping_add(operand(1, 1)),
        (Op::Binary(BinaryOp::Sub), _) if depth > 0 => operand(0, 1).wrapping_add(operand(1, -1)),
        (Op::Binary(BinaryOp::Mul), Some(by)) if depth > 0 => operand(0, by as i32),
        (Op::Binary(BinaryOp::Shl), Some(by)) if depth > 0 => operand(0, 1 << (by & 31)),
        _ => {
            let sum = terms.entry(value).or_default();
            *sum = sum.wrapping_add(factor);
            0
        }
    }
}

/// For each `I32`, how many of its low bits are certainly zero.
pub struct Alignments(SecondaryMap<Value, u32>);

impl Alignments {
    /// Starts from the best case and lowers it until nothing changes, so that a counter keeps its step's alignment.
    pub fn new(func: &Function, cfg: &Cfg, aligned: &[Value]) -> Alignments {
        let mut known = Alignments(SecondaryMap::with_default(i32::BITS));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                for value in func[block].values().filter(|&it| func.ty(it) == Type::I32) {
                    let zeros = match func[value].op {
                        Op::Param if aligned.contains(&value) => Some(LAUNCH_ALIGNMENT.ilog2()),
                        Op::Param => incoming(func, cfg, block, value).iter().map(|it| known.of(func, it.1)).min(),
                        _ => Some(known.of_operation(func, value)),
                    };
                    let zeros = zeros.unwrap_or(0).min(known.0[value]);
                    changed |= std::mem::replace(&mut known.0[value], zeros) != zeros;
                }
            }
        }
        known
    }

    fn of(&self, func: &Function, value: Value) -> u32 {
        func.bits(value).map_or(self.0[value], |bits| (bits as u32).trailing_zeros())
    }

    fn of_operation(&self, func: &Function, value: Value) -> u32 {
        let inst = &func[value];
        let operand = |at: usize| self.of(func, inst.args[at]);
        match inst.op {
            Op::Binary(
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Min | BinaryOp::Max,
            )
            | Op::Cell => operand(0).min(operand(1)),
            Op::Binary(BinaryOp::And) => operand(0).max(operand(1)),
            Op::Binary(BinaryOp::Mul) => operand(0) + operand(1),
            Op::Binary(BinaryOp::Shl) => operand(0) + func.int(inst.args[1]).map_or(0, |count| count as u32 & 31),
            Op::Select => operand(1).min(operand(2)),
            _ => 0,
        }
    }

    /// Whether the subscript at a place in a family is a multiple of `count`, a power of two.
    pub fn divides(&self, func: &Function, family: &Family, place: i32, count: i32) -> bool {
        let zeros = |(&value, factor): (&Value, &i32)| self.of(func, value) + factor.trailing_zeros();
        place % count == 0 && family.terms.iter().map(zeros).all(|it| it >= count.trailing_zeros() + family.shift)
    }
}
