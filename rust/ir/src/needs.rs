//! What a kernel needs of the device and of the runtime.

use crate::{Cfg, GridOp, Kernel, MatrixType, Op};

/// Something that not every supported card has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    /// The least compute capability that has it.
    pub capability: (u32, u32),
    /// Later cards do not have it either.
    pub is_specific: bool,
    pub name: &'static str,
}

impl Feature {
    pub fn suits(&self, capability: (u32, u32)) -> bool {
        if self.is_specific { capability == self.capability } else { capability >= self.capability }
    }
}

impl Kernel {
    fn operations(&self) -> impl Iterator<Item = Op> {
        let func = &self.function;
        Cfg::new(func).order.into_iter().flat_map(|block| &func[block].insts).map(|&inst| func[inst].op)
    }

    /// Whether it cannot fault, and takes a fault record only for the simulator to use.
    pub fn only_watches(&self) -> bool {
        let func = &self.function;
        let blocks = Cfg::new(func).order;
        let insts = || blocks.iter().flat_map(|&block| &func[block].insts).map(|&inst| &func[inst]);
        let Some(watch) = insts().find(|inst| inst.op == Op::Grid(GridOp::Watch)) else { return false };
        let passed = blocks.iter().flat_map(|&block| func[block].end.edges()).flat_map(|edge| &edge.args);
        let mut used = insts().filter(|inst| inst.op != watch.op).flat_map(|inst| &inst.args).chain(passed);
        !used.any(|value| watch.args[..2].contains(value))
    }

    /// The size of a thread's arrays that are not in registers.
    pub fn private_bytes(&self) -> u32 {
        let func = &self.function;
        let bytes = |&inst: &crate::Value| match (func[inst].op, func.ty(inst).elem()) {
            (Op::PrivateArray(capacity), Some(elem)) => capacity * elem.bytes(),
            _ => 0,
        };
        Cfg::new(func).order.into_iter().flat_map(|block| &func[block].insts).map(bytes).sum()
    }

    /// The most demanding of the features that it uses.
    pub fn newest_feature(&self) -> Option<Feature> {
        let feature = |op: Op| match op {
            _ if op.needs_warpgroup() => Some(((9, 0), "a warpgroup's tensor-core products")),
            Op::Grid(GridOp::Bulk(_)) => Some(((9, 0), "bulk copies")),
            Op::Grid(GridOp::Multiply(MatrixType::E4m3 | MatrixType::E5m2)) => {
                Some(((8, 9), "FP8 tensor-core products"))
            }
            Op::Grid(GridOp::Multiply(MatrixType::F64)) => Some(((9, 0), "tensor-core products of doubles")),
            Op::Grid(GridOp::Multiply(_)) => Some(((8, 0), "tensor-core products")),
            Op::Grid(GridOp::Copy | GridOp::CommitCopies | GridOp::AwaitCopies) => {
                Some(((8, 0), "asynchronous copies"))
            }
            Op::Grid(op) if op.loads_matrices() => Some(((7, 5), "tensor-core loads")),
            _ => None,
        };
        // Bulk copies are only ever made for a warpgroup.
        let is_specific = |op: Op| op.needs_warpgroup() || matches!(op, Op::Grid(GridOp::Bulk(_)));
        let described =
            |op: Op| feature(op).map(|(capability, name)| Feature { capability, is_specific: is_specific(op), name });
        self.operations().filter_map(described).max()
    }
}
