//! Who uses each value.

use cortado_ir::{Block, Cfg, Function, Value};
use cranelift_entity::EntityRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Inst(Value),
    /// Passed along an edge to this parameter.
    Param(Value),
    /// An operand of the block's terminator.
    End,
}

#[derive(Debug)]
pub struct Uses {
    /// Sorted by the value that is used.
    all: Vec<(Block, Use)>,
    /// Where each value's start, and then where the last one's end.
    starts: Vec<u32>,
}

impl Uses {
    pub fn new(func: &Function, cfg: &Cfg) -> Uses {
        Uses::within(func, &cfg.order)
    }

    pub fn within(func: &Function, blocks: &[Block]) -> Uses {
        // Each entry is first a count, two places further on, and then where the next use goes, one place further on.
        let mut starts = vec![0; func.values.len() + 2];
        for_each_use(func, blocks, |value, _| starts[value.index() + 2] += 1);
        (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut all = vec![(Function::ENTRY, Use::End); starts.pop().unwrap_or(0) as usize];
        for_each_use(func, blocks, |value, usage| {
            let next = &mut starts[value.index() + 1];
            all[*next as usize] = usage;
            *next += 1;
        });
        Uses { all, starts }
    }

    /// Each use, with the block it is in. A value that was made later has none.
    pub fn of(&self, value: Value) -> &[(Block, Use)] {
        match self.starts.get(value.index()..value.index() + 2) {
            Some(&[start, end]) => &self.all[start as usize..end as usize],
            _ => &[],
        }
    }
}

fn for_each_use(func: &Function, blocks: &[Block], mut visit: impl FnMut(Value, (Block, Use))) {
    for &block in blocks {
        for &inst in &func[block].insts {
            func[inst].args.iter().for_each(|&arg| visit(arg, (block, Use::Inst(inst))));
        }
        let end = &func[block].end;
        end.operands().iter().for_each(|&operand| visit(operand, (block, Use::End)));
        for (&arg, &param) in end.edges().iter().flat_map(|edge| edge.args.iter().zip(&func[edge.block].params)) {
            visit(arg, (block, Use::Param(param)));
        }
    }
}
