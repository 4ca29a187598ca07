//! Addresses that several blocks have in common. The assembler predicates guarded accesses and overlaps them, but
//! works out each one's address anew unless that was done ahead of the guards.

use std::collections::BTreeMap;

use cortado_ir::{Block, Function, Value};

use crate::operand::Operand;
use crate::writer::Writer;

/// The variable part of a subscript, the array, and whether the variable is read without a sign.
pub(crate) type Base = (Value, Value, bool);

/// In the order of first use, which does not depend on how values are numbered.
pub(crate) type Bases = Vec<(Base, Option<Operand>)>;

impl Writer<'_> {
    /// Those of the kernel's own arrays only, which are at hand wherever a subscript is defined.
    pub fn find_common_bases(&mut self) {
        let mut first_blocks = BTreeMap::<Base, Block>::new();
        for &block in &self.cfg.order {
            for inst in self.func[block].insts.iter().map(|&value| &self.func[value]) {
                if (inst.op.is_load() || inst.op.is_store())
                    && self.func[Function::ENTRY].params.contains(&inst.args[0])
                    && let (Some(base), _) = self.base_of(inst.args[0], inst.args[1])
                    && *first_blocks.entry(base).or_insert(block) != block
                    && self.bases.iter().all(|known| known.0 != base)
                {
                    self.bases.push((base, None));
                }
            }
        }
    }

    /// Comes right after a value is defined.
    pub fn compute_common_bases(&mut self, variable: Value) {
        for at in 0..self.bases.len() {
            if self.bases[at].0.0 == variable {
                self.bases[at].1 = Some(self.base_register(self.bases[at].0));
            }
        }
    }
}
