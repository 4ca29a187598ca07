//! Chooses the instruction for each access.

use cortado_ir::{Cond, Elem, Op, UnaryOp, Value};
use rustc_hash::FxHashSet;

use super::Draft;
use super::bins::Copies;
use crate::edit::replace_with;

impl Draft<'_> {
    /// No other iteration writes what one reads, so a load is constant unless it is exposed to a store of its own.
    pub(super) fn mark_constant_loads(&mut self) {
        let vectors = self.spec.vectors;
        let threads: Vec<_> = self.spec.levels.iter().filter(|it| it.axis.is_some()).map(|it| it.id).collect();
        let in_stream = |inst: Value| vectors.is_some_and(|it| it.streams.iter().any(|it| it.accesses.contains(&inst)));
        let accesses = self.spec.accesses;
        for elem in Elem::ALL {
            let of_type = accesses.iter().filter(|it| self.nest.func.ty(it.array).elem() == Some(elem));
            let stores: Vec<_> = of_type.clone().filter(|it| it.writes() && !it.shared.is_empty()).collect();
            let late: FxHashSet<_> =
                self.nest.exposed_to(&stores, accesses, &threads).iter().map(|it| it.inst).collect();
            for load in of_type.filter(|it| !it.writes() && it.private.is_empty()) {
                let is_input = self.spec.inputs_are_apart && !stores.iter().any(|store| store.may_share(load));
                if (is_input || !late.contains(&load.inst)) && !in_stream(load.inst) {
                    self.func[load.inst].op = Op::LoadConstant;
                }
            }
        }
    }

    pub(super) fn make_atomic(&mut self, copies: Option<&Copies>) {
        let spec = self.spec;
        for store in spec.accesses.iter().filter(|it| it.writes() && !spec.leaves_out(it)) {
            let Some(update) = store.accumulation else { continue };
            replace_with(&mut self.func, store.block, store.inst, |b| {
                let index = b.func[store.inst].args[1];
                let (array, index) =
                    copies.and_then(|it| it.redirect(b, store.array, index)).unwrap_or((store.array, index));
                let operand = if update.subtracts { b.unary(UnaryOp::Neg, update.operand) } else { update.operand };
                // Only an update that may be regrouped gets here with a factor or a wider operand.
                let operand = update.factor.map_or(operand, |factor| b.mul(operand, factor));
                let operand = b.convert(b.func.elem(store.array).value_type(), operand);
                b.effect(Op::Atomic(update.op), &[array, index, operand]);
            });
            if let Some((guard, stores_if)) = update.guard {
                // The atomic operation compares for itself, so the test becomes one that always lets it run.
                self.func[guard].op = Op::Compare(if stores_if { Cond::Eq } else { Cond::Ne });
                self.func[guard].args.fill(update.operand);
            }
        }
    }
}
