//! Who uses each value.

use cortado_ir::{Block, Cfg, Function, Value};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Inst(Value),
    /// Passed along an edge to this parameter.
    Param(Value),
    /// An operand of the block's terminator.
    End,
}

#[derive(Debug)]
pub struct Uses(SecondaryMap<Value, SmallVec<[(Block, Use); 2]>>);

impl Uses {
    pub fn new(func: &Function, cfg: &Cfg) -> Uses {
        let mut uses = SecondaryMap::<Value, SmallVec<_>>::new();
        for &block in &cfg.order {
            for &inst in &func[block].insts {
                func[inst].args.iter().for_each(|&arg| uses[arg].push((block, Use::Inst(inst))));
            }
            let end = &func[block].end;
            end.operands().iter().for_each(|&operand| uses[operand].push((block, Use::End)));
            for (&arg, &param) in end.edges().iter().flat_map(|edge| edge.args.iter().zip(&func[edge.block].params)) {
                uses[arg].push((block, Use::Param(param)));
            }
        }
        Uses(uses)
    }

    /// Each use, with the block it is in.
    pub fn of(&self, value: Value) -> &[(Block, Use)] {
        &self.0[value]
    }
}
