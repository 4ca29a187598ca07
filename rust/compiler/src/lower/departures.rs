//! Where running a nest in parallel changes the order of float arithmetic, without leave of `fastMath`.

use cortado_ir::{BinaryOp, Departure, Op, Refusal, Value};

use super::Lowering;
use super::mapping::Choice;
use crate::analysis::{Combine, Nest, Reduction};
use crate::refusals;

impl Lowering {
    /// Notes the departures of a nest, and drops the choices that make one which is not allowed.
    pub(super) fn admit(
        &mut self,
        nest: &Nest,
        reductions: &[Reduction],
        choices: &mut Vec<Choice>,
    ) -> Result<(), Refusal> {
        let loc = nest.loc();
        let sum = reductions.iter().find(|it| regroups(nest, it));
        if let Some(sum) = sum.filter(|_| !self.allowance.allows(Departure::Reassociation)) {
            return Err(refusals::regrouped_sum(nest.name(sum.params[0]), loc));
        }
        if !self.allowance.allows(Departure::Reassociation) {
            let array = choices.iter().find_map(|it| unordered_array(nest, it));
            choices.retain(|it| unordered_array(nest, it).is_none());
            if choices.is_empty() {
                return Err(refusals::unordered_sums(array.and_then(|it| nest.name(it)), loc));
            }
        }
        let is_unordered = choices.iter().any(|it| unordered_array(nest, it).is_some());
        self.departures.extend(sum.map(|_| Departure::Reassociation));
        self.departures.extend(is_unordered.then_some(Departure::Reassociation));
        Ok(())
    }
}

fn regroups(nest: &Nest, reduction: &Reduction) -> bool {
    matches!(reduction.combine, Combine::Fold(BinaryOp::Add | BinaryOp::Mul))
        && reduction.chain.iter().any(|&value| is_exact(nest, value))
}

/// An array into which a choice accumulates floats atomically.
fn unordered_array(nest: &Nest, choice: &Choice) -> Option<Value> {
    let mut updates = choice.accesses.iter().filter(|it| it.accumulation.is_some());
    updates.find(|it| it.stored.is_some_and(|value| is_exact(nest, value))).map(|it| it.array)
}

fn is_exact(nest: &Nest, value: Value) -> bool {
    let inst = &nest.func[value];
    inst.ty.is_float() && inst.op.is_arithmetic() && inst.op != Op::Select && inst.math == cortado_ir::Math::Exact
}
