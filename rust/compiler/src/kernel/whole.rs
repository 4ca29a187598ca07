//! What the kernels have in common that run a nest with dependences: they take all its values, and note faults for later.

use std::sync::Arc;

use cortado_ir::{Builder, Edge, Function, Geometry, MAX_DETAILS, Op, Terminator, Type, Value};
use cortado_plan::{Access, LazyKernel};

use super::finish::{extract_taking, optimise};
use super::script::{Expr, Script, values};
use super::{Built, FaultSink, PrivateArray};
use crate::analysis::Nest;
use crate::loops::LoopId;
use crate::optimise::promote_arrays;
use crate::piece::Iteration;
use crate::piece::fault_fields;
use crate::simplify::simplify;

/// A nest as one of its kernels runs it.
#[derive(Clone)]
pub struct Whole {
    pub nest: Arc<Nest>,
    pub private_arrays: Vec<PrivateArray>,
    /// The checks that it leaves out.
    pub proved: Vec<Value>,
    /// If it has any other.
    pub sink: Option<FaultSink>,
}

impl Whole {
    /// A kernel that `write` gives when it is first needed, in a copy of the nest's function. It takes the nest's host
    /// values and its `own`, which may be newer than that function: `write` is given what stands for those.
    pub fn kernel(
        &self,
        (host, name): (&Function, &str),
        [threads, resident]: [i32; 2],
        own: Vec<(Value, Access)>,
        write: impl FnOnce(&mut Builder, &Whole, &[Value]) + Send + 'static,
    ) -> Built {
        let (nest, geometry) = (&self.nest, Geometry::Blocks { threads: threads as u32, resident: resident as u32 });
        let sink = self.sink.iter().flat_map(|it| it.values()).map(|it| (it, Access { reads: true, writes: true }));
        let (inputs, own) = (self.inputs(), own.into_iter().chain(sink).collect::<Vec<_>>());
        let describe = |&(value, access): &(Value, Access)| {
            (host.ty(value), if host.ty(value).is_array() { access } else { Access::default() })
        };
        let (params, passed): (Vec<_>, Vec<_>) = inputs.iter().chain(&own).map(|it| (describe(it), it.0)).unzip();
        let (mut whole, types) = (self.clone(), Vec::from_iter(own.iter().map(|it| host.ty(it.0))));
        let kernel = LazyKernel::new(name, geometry, params, move || {
            let mut func = whole.nest.func.clone();
            let ((_, own), start) = (crate::edit::block_taking(&mut func, types), func.add_block());
            func[Function::ENTRY] = Default::default();
            Builder::at(&mut func, Function::ENTRY).jump(start, &[]);
            if let (Some(sink), &[.., record, flag, launch]) = (&mut whole.sink, &own[..]) {
                *sink = FaultSink::Plan { record, flag, launch };
            }
            let mut b = Builder::at(&mut func, start);
            write(&mut b, &whole, &own);
            b.finish(Terminator::Return(Default::default()));
            let all: Vec<_> = inputs.into_iter().map(|it| it.0).chain(own).collect();
            let mut function = extract_taking(func, start, &all);
            simplify(&mut function);
            promote_arrays(&mut function);
            optimise(&mut function, geometry);
            function
        });
        let may_spin = nest.shape.loops.all().any(|it| !nest.counted.contains_key(&it.id));
        Built { kernel, inputs: passed, may_spin }
    }

    /// The host values that the loop uses, and what it may do to each.
    fn inputs(&self) -> Vec<(Value, Access)> {
        let (nest, func) = (&self.nest, &self.nest.func);
        let ends =
            nest.blocks().iter().copied().chain([nest.shape.preheader(nest.root)]).flat_map(|it| func[it].end.uses());
        let looked_at =
            nest.instructions().filter(|it| func[it.1].op != Op::Length).flat_map(|it| func[it.1].args.iter().copied());
        let used: Vec<_> = ends.chain(looked_at).collect();
        let mut all: Vec<_> =
            nest.instructions().flat_map(|it| func[it.1].args.iter().copied()).chain(used.iter().copied()).collect();
        all.retain(|&it| nest.is_invariant(it) && func.bits(it).is_none());
        all.sort_unstable();
        all.dedup();
        let stores: Vec<_> = nest.accesses().into_iter().filter(|it| it.writes()).flat_map(|it| it.shared).collect();
        let origins = cortado_ir::Origins::new(func, &nest.shape.cfg);
        let is_written =
            |value: Value| stores.contains(&value) || origins.of(value).iter().any(|it| stores.contains(it));
        all.into_iter().map(|it| (it, Access { reads: used.contains(&it), writes: is_written(it) })).collect()
    }

    /// Leaves out the proved checks, and gives private arrays their storage.
    pub(super) fn prepare(&self, func: &mut Function) {
        crate::edit::remove(func, self.nest.blocks(), self.proved.iter().copied());
        self.private_arrays.iter().for_each(|it| it.zero(func, &self.nest));
    }

    /// An iteration of some of the nest's loops, in the builder's copy of its function.
    pub(super) fn iteration(&self, b: &Builder, levels: &[LoopId]) -> Iteration {
        let mut iteration = Iteration::within(b.func.clone(), &self.nest.func, &self.nest.shape, levels);
        self.prepare(&mut iteration.func);
        iteration
    }

    pub(super) fn has_checks_in(&self, id: LoopId) -> bool {
        self.nest.checks().iter().any(|it| self.nest.shape.loops.contains(id, it.0) && !self.proved.contains(&it.1))
    }
}

/// The variables in which a thread keeps its earliest fault until it ends: the ordinal, the site and the details.
#[derive(Clone, Copy)]
pub struct Noted {
    variables: [Value; 2 + MAX_DETAILS],
    count: usize,
}

impl Noted {
    pub fn new(s: &Script) -> Noted {
        let count = 1 + s.build(|b| fault_fields(b.func));
        let initial: Vec<_> = (0..count).map(|at| if at == 0 { s.long(i64::MAX) } else { s.int(0) }).collect();
        let mut variables = [Value::default(); 2 + MAX_DETAILS];
        variables.iter_mut().zip(initial).for_each(|(variable, initial)| *variable = s.var(initial).storage());
        Noted { variables, count }
    }

    pub fn note(self, ordinal: Expr, fields: &[Value]) {
        let s = ordinal.script();
        let (variables, is_earlier) =
            (s.wrap_all(&self.variables[..self.count]), ordinal.lt(s.wrap(self.variables[0]).as_variable().get()));
        for (variable, value) in
            variables.into_iter().map(Expr::as_variable).zip([ordinal].into_iter().chain(s.wrap_all(fields)))
        {
            variable.set(is_earlier.select(value, variable.get()));
        }
    }

    pub fn report(self, s: &Script, sink: Option<FaultSink>) {
        let Some(sink) = sink else { return };
        let noted: Vec<_> =
            s.wrap_all(&self.variables[..self.count]).into_iter().map(|it| it.as_variable().get()).collect();
        s.when(noted[0].is_not(s.constant(Type::I64, i64::MAX as u64)), || {
            s.build(|b| {
                let done = b.func.add_block();
                sink.report(b, noted[0].value(), &values(&noted[1..]), &Edge::new(done, &[]));
                b.block = done;
            });
        });
    }
}
