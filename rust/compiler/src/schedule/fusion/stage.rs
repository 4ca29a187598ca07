//! One of a run of consecutive loops, with the code between it and the one before.

use cortado_ir::{Builder, Cond, Function, Type, Value};
use rustc_hash::FxHashSet;

use super::glue::Glue;
use crate::edit::ValueMap;
use crate::loops::outline::Outlined;

pub struct Stage<'a> {
    pub outlined: &'a Outlined,
    pub glue: Glue,
}

impl Stage<'_> {
    fn typed_inputs(&self) -> impl Iterator<Item = (Value, Type)> {
        let Outlined { func, gap, .. } = self.outlined;
        gap.inputs.iter().copied().zip(func.params().iter().map(|&param| func.ty(param)))
    }

    fn arrays(&self) -> impl Iterator<Item = (Value, Type)> {
        self.typed_inputs().filter(|(_, ty)| ty.is_array())
    }

    /// Whether it names one of the same arrays.
    pub fn is_related_to(&self, other: &Stage) -> bool {
        self.arrays().any(|array| other.arrays().any(|it| it == array))
    }

    /// Builds the conditions under which the two have no array in common.
    pub fn apart_from(&self, other: &Stage, b: &mut Builder, params: &ValueMap) -> Vec<Value> {
        let pairs = self.arrays().flat_map(|own| other.arrays().map(move |it| (own, it)));
        pairs.filter(|(x, y)| x.1 == y.1).map(|(x, y)| b.compare(Cond::Ne, params[&x.0], params[&y.0])).collect()
    }

    /// The loop's arguments, given the parameter that stands for each input.
    pub fn args(&self, params: &ValueMap) -> Vec<Value> {
        self.outlined.gap.inputs.iter().map(|input| params[input]).collect()
    }
}

/// What some stages take from the code around, each once.
pub fn inputs(stages: &[Stage]) -> Vec<(Value, Type)> {
    let mut seen = FxHashSet::default();
    let all = stages.iter().flat_map(|stage| stage.glue.typed_inputs().chain(stage.typed_inputs()));
    all.filter(|&(input, _)| seen.insert(input)).collect()
}

/// A function with nothing in it but a parameter for each of the inputs, and those parameters.
pub fn signature(stages: &[Stage]) -> (Function, ValueMap) {
    let mut func = Function::new(stages[0].outlined.func.name.clone());
    let params = inputs(stages).into_iter().map(|(input, ty)| (input, func.add_param(Function::ENTRY, ty))).collect();
    (func, params)
}
