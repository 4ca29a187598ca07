//! Loops that stay on the host: time steps around kernels, and a little scalar work between them.

use cortado_ir::{Departure, Function, Op, Refusal, Value};

use super::mapping::SHORT_TRIP;
use super::{Lowering, Outcome};
use crate::analysis::Nest;

/// The most iterations for which a loop may go through array elements on the host, such as a sum over 256 bins.
const MAX_HOST_TRIP: i64 = 1024;

impl Lowering {
    /// `refusal` says why the root cannot be parallel.
    pub(super) fn on_host(&mut self, nest: Nest, refusal: Refusal) -> Result<Function, Refusal> {
        let line = self.report.sequential(&nest, &refusal);
        self.host_loops += 1;
        let is_scalar = !nest.instructions().any(|(_, inst)| matches!(nest.func[inst].op, Op::Load | Op::Store));
        let is_short = nest.constant_trip(nest.root).is_some_and(|it| it <= MAX_HOST_TRIP);
        let result = match self.around_kernels(&nest) {
            Err(None) if is_scalar || is_short => {
                self.report.rewind(line + 1);
                self.first_sequential.get_or_insert(refusal);
                Ok(nest.func)
            }
            result => result.map_err(|inner| inner.unwrap_or(refusal)),
        };
        if result.is_err() {
            self.report.refused(line);
        }
        result
    }

    /// The root on the host, for values with which it turns out not to be parallel. None if that would regroup a
    /// float sum which other values keep in order.
    pub(super) fn fallback(&mut self, nest: &Nest) -> Option<Function> {
        let (mark, departures) = (self.report.mark(), self.departures.len());
        let lowered = self.around_kernels(nest).ok();
        self.report.rewind(mark);
        let is_faithful = !self.departures[departures..].contains(&Departure::Reassociation);
        let root_sums = |&variable: &Value| nest.func.ty(variable).is_float();
        let kept = lowered.filter(|_| is_faithful || nest.carried_variables(nest.root).iter().any(root_sums));
        if kept.is_none() {
            // What is thrown away must not count against the loops around this one.
            self.departures.truncate(departures);
        }
        kept
    }

    /// Lowers the loops inside the root. Fails with a refusal if one of those is what stands in the way, and with
    /// none if they do not do the root's work.
    fn around_kernels(&mut self, nest: &Nest) -> Result<Function, Option<Refusal>> {
        let accesses = nest.accesses();
        let is_own = |block| nest.shape.loops.innermost(block) == Some(nest.root);
        let [writes_itself, inner_writes] =
            [true, false].map(|own| accesses.iter().any(|it| it.writes() && is_own(it.block) == own));
        let is_short = |id| nest.constant_trip(id).is_some_and(|count| count <= SHORT_TRIP);
        // A launch for each element would be slower than the JVM, and would regroup sums that belong to one element.
        let is_elementwise = writes_itself && !inner_writes;
        let has_only_short_loops = nest.shape.loops.all().skip(1).all(|it| is_short(it.id)) && !is_short(nest.root);
        if is_elementwise || has_only_short_loops {
            return Err(None);
        }

        let (func, outcome) = self.lower_inner_loops(nest);
        match outcome.refusal {
            None if outcome.has_kernels => Ok(func),
            inner => Err(inner.filter(|_| outcome.has_kernels || inner_writes)),
        }
    }

    pub(super) fn lower_inner_loops(&mut self, nest: &Nest) -> (Function, Outcome) {
        let (mut func, sequential) = (nest.func.clone(), self.first_sequential.clone());
        self.report.descend();
        let outcome = self.lower_loops(&mut func, Some(nest.shape.header(nest.root)));
        self.report.ascend();
        self.first_sequential = sequential;
        (func, outcome)
    }
}
