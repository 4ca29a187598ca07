//! Works out a value whose inputs are known.

use cortado_ir::{Function, Value, eval};
use rustc_hash::FxHashMap;

/// The bits of a value that is arithmetic on constants and `known` values, at most `depth` operations deep.
pub fn evaluate(func: &Function, known: &FxHashMap<Value, u64>, value: Value, depth: u32) -> Option<u64> {
    let inst = &func[value];
    func.bits(value).or_else(|| known.get(&value).copied()).or_else(|| {
        let depth = depth.checked_sub(1).filter(|_| inst.op.is_arithmetic())?;
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(&inst.args) {
            *operand = evaluate(func, known, arg, depth).filter(|_| !func.ty(arg).is_array())?;
        }
        Some(eval::apply(inst.op, func.ty(inst.args[0]), inst.ty, operands))
    })
}
