//! Remembers which iteration assigned a variable.

use cortado_ir::{Builder, Op, Type, Value};

use super::NEVER;
use crate::analysis::Reduction;
use crate::edit::{ValueMap, distinct_preds, edges_into};
use crate::kernel::Draft;

impl Draft<'_> {
    /// Gives each value of the variable's chain a shadow, chosen as it is chosen. Gives the shadow in the header.
    pub(super) fn track_ordinal(&mut self, reduction: &Reduction) -> Value {
        let (nest, mut shadows, mut merges) = (self.nest, ValueMap::default(), Vec::new());
        for &block in nest.blocks() {
            for (at, &param) in nest.func[block].params.iter().enumerate().filter(|it| reduction.chain.contains(it.1)) {
                shadows.insert(param, self.func.add_param(block, Type::I64));
                merges.push((block, at));
            }
            for &select in nest.func[block].insts.iter().filter(|inst| reduction.chain.contains(inst)) {
                let now = self.ordinal(block, block);
                let [yes, no] = [1, 2].map(|at| *shadows.get(&nest.func[select].args[at]).unwrap_or(&now));
                let condition = self.func[select].args[0];
                shadows.insert(
                    select,
                    Builder::at(&mut self.func, block).op(Op::Select, Type::I64, &[condition, yes, no]),
                );
            }
        }
        for (block, at) in merges {
            for pred in distinct_preds(&nest.shape.cfg, block) {
                let is_inside = nest.shape.loops.contains(nest.root, pred);
                let now =
                    if is_inside { self.ordinal(pred, pred) } else { self.func.constant(Type::I64, NEVER as u64) };
                for edge in edges_into(&mut self.func, pred, block) {
                    edge.args.push(*shadows.get(&edge.args[at]).unwrap_or(&now));
                }
            }
        }
        shadows[&reduction.params[0]]
    }
}
