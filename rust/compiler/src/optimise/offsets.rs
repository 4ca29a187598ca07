//! Moves the constants in a subscript to its outside, where neighbouring accesses share one address and differ by an
//! immediate offset.

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Function, Value};

use crate::edit::{Homes, homes};
use crate::loops::Loops;

const MAX_DEPTH: u32 = 4;

pub fn expose_offsets(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let splitter = Splitter { loops: Loops::new(&cfg), homes: homes(func, &cfg) };
    let mut changed = false;
    for &block in &cfg.order {
        for inst in std::mem::take(&mut func[block].insts) {
            if func[inst].op.is_load() || func[inst].op.is_store() {
                let (index, mut b) = (func[inst].args[1], Builder::at(func, block));
                let (variable, constant) = splitter.split(&mut b, index, MAX_DEPTH);
                if constant != 0 && b.func[index].args.first() != Some(&variable) {
                    func[inst].args[1] = b.binary_with(BinaryOp::Add, variable, constant.into());
                    changed = true;
                }
            }
            func[block].insts.push(inst);
        }
    }
    changed
}

struct Splitter {
    loops: Loops,
    homes: Homes,
}

impl Splitter {
    fn is_local(&self, value: Value, block: Block) -> bool {
        self.loops.innermost(self.homes[value]) == self.loops.innermost(block)
    }

    /// A value as another plus a constant. What an outer loop has computed stays whole, and so stays outside.
    fn split(&self, b: &mut Builder, value: Value, depth: u32) -> (Value, i32) {
        let (op, x, y) = match b.func.as_binary(value) {
            _ if depth == 0 || !self.is_local(value, b.block) => return (value, 0),
            Some(parts @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl, ..)) => parts,
            _ => return (value, 0),
        };
        let ((x, from_x), by) = (self.split(b, x, depth - 1), b.func.int(y).map(|it| it as i32));
        let (y, constant) = match (op, by) {
            (BinaryOp::Add, Some(by)) => return (x, from_x.wrapping_add(by)),
            (BinaryOp::Mul, Some(by)) => (y, from_x.wrapping_mul(by)),
            (BinaryOp::Shl, Some(by)) => (y, from_x.wrapping_shl(by as u32)),
            (BinaryOp::Mul | BinaryOp::Shl, None) => return (value, 0),
            _ => {
                let (y, from_y) = self.split(b, y, depth - 1);
                (y, if op == BinaryOp::Add { from_x.wrapping_add(from_y) } else { from_x.wrapping_sub(from_y) })
            }
        };
        if constant == 0 { (value, 0) } else { (b.binary(op, x, y), constant) }
    }
}
