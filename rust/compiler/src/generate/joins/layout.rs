//! Puts a kernel's subscripts in terms of its inputs.

use cortado_ir::Value;
use cortado_plan::joins::{Formula, Layout, Subscript};

use crate::analysis::{Access, Nest, Poly, Var};
use crate::loops::LoopId;

pub struct Describer<'a> {
    pub nest: &'a Nest,
    pub inputs: &'a [Value],
}

impl Describer<'_> {
    pub fn value(&self, value: Value) -> Option<Formula> {
        self.formula(&Poly::invariant(value))
    }

    fn formula(&self, poly: &Poly) -> Option<Formula> {
        let term = |(values, factor): (&[Value], i32)| {
            let constant = values
                .iter()
                .filter_map(|&it| self.nest.func.int(it))
                .fold(factor, |it, by| it.wrapping_mul(by as i32));
            let variables = values.iter().filter(|&&it| self.nest.func.bits(it).is_none());
            Some((
                constant,
                variables.map(|it| self.inputs.iter().position(|input| input == it)).collect::<Option<_>>()?,
            ))
        };
        poly.monomials().map(term).collect::<Option<_>>().map(Formula)
    }

    /// `axes` number the points, the fastest first. `count` gives the `I32` count of a loop that has the same for all.
    pub fn layout(
        &self,
        accesses: &[Access],
        axes: &[LoopId],
        count: impl Fn(LoopId) -> Option<Value>,
    ) -> Option<Layout> {
        let subscript = |access: &Access| {
            let stride = |id: LoopId| self.formula(&access.index.coefficient(Var::Counter(id)));
            let within = |var: Var| match var {
                Var::Counter(id) => Some([stride(id)?, self.value(count(id)?)?]),
                Var::Value(_) => None,
            };
            let inner = access.index.vars().into_iter().filter(|&var| axes.iter().all(|&id| Var::Counter(id) != var));
            Some(Subscript {
                start: self.formula(&access.index.base())?,
                axes: axes.iter().map(|&id| stride(id)).collect::<Option<_>>()?,
                inner: inner.map(within).collect::<Option<_>>()?,
            })
        };
        let mut subscripts = Vec::new();
        for access in accesses {
            let params = access.shared.iter().filter_map(|array| self.inputs.iter().position(|it| it == array));
            subscripts.extend(params.map(|param| (param, subscript(access))));
        }
        let counts = axes.iter().map(|&id| self.value(count(id)?)).collect::<Option<_>>()?;
        Some(Layout { counts, team_log: None, fills: false, subscripts })
    }
}
