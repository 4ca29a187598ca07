//! What a nest's control flow depends on.

use cortado_ir::{Op, Value};
use rustc_hash::FxHashSet;

use super::Nest;

impl Nest {
    /// The values that decide which way an iteration goes, and whether it faults.
    pub fn deciding_values(&self) -> FxHashSet<Value> {
        let func = &self.func;
        let is_private_store = |inst: Value| func[inst].op == Op::Store && !self.is_invariant(func[inst].args[0]);
        let kept = self
            .instructions()
            .map(|it| it.1)
            .filter(|&inst| matches!(func[inst].op, Op::Check(_)) || is_private_store(inst));
        let mut work: Vec<_> =
            kept.chain(self.blocks().iter().flat_map(|&block| func[block].end.operands().iter().copied())).collect();
        let mut deciding = FxHashSet::default();
        while let Some(value) = work.pop() {
            if !self.is_invariant(value) && deciding.insert(value) {
                work.extend(&func[value].args);
                if func[value].op == Op::Param {
                    work.extend(self.choices(self.root, value).into_iter().map(|it| it.1));
                }
            }
        }
        deciding
    }
}
