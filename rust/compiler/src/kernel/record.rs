//! Has a kernel write the terms of ordered totals to memory, each at its place in Java's order, and not apply them.
//!
//! Each point of the spread loops has a stretch of places, and fills it from the start. A term's bits are flipped where
//! the identity's are set, so that a place which is left at zero changes no total. An update of an array also records
//! its element's index plus one.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Elem, Function, Op, Terminator, Type, Value};

use super::finish::{drop_unused, extract_kernel};
use super::script::twin;
use super::{Draft, Order, Spec};
use crate::analysis::{Access, Nest};
use crate::classify::{Ordered, Site};
use crate::edit::{always_take, at_start, only_if, remove, replace_with};
use crate::loops::inductions;

pub struct Sink<'a> {
    pub total: &'a Ordered,
    pub target: Target,
}

/// Host values.
#[derive(Clone, Copy)]
pub enum Target {
    /// The kernel has no other effect than to give this `long[]` the number of each point's terms.
    Counts(Value),
    /// `elements` is an `int[]`, with the `I32` width of the rows that [`super::ordered::partition`] hopes for.
    Terms { place: Place, terms: Value, elements: Option<[Value; 2]> },
}

/// Where a point's stretch starts.
#[derive(Clone, Copy)]
pub enum Place {
    /// At its number times this `I64`.
    Every(Value),
    /// As this `long[]` says.
    Listed(Value),
}

impl Spec<'_> {
    fn sinks(&self) -> &[Sink<'_>] {
        if let Order::Recorded { sinks, .. } = self.order { sinks } else { &[] }
    }

    /// Whether the kernel does not make a store, or not as an atomic update.
    pub(super) fn leaves_out(&self, store: &Access) -> bool {
        let is_it = |site: &Site| matches!(site, Site::Store(it) if it.inst == store.inst);
        matches!(self.order, Order::Sequential(_))
            || self.sinks().iter().any(|it| matches!(it.target, Target::Counts(_)) || it.total.sites.iter().any(is_it))
    }
}

/// A variable of the thread, which ends up in a register.
#[derive(Clone, Copy)]
struct Local(Value);

impl Local {
    fn new(b: &mut Builder, first: Value) -> Local {
        let (one, ty) = (b.i32(1), Type::Array(b.func.ty(first).storage().unwrap_or(Elem::Int)));
        let local = Local(b.op(Op::PrivateArray(1), ty, &[one]));
        local.set(b, first);
        local
    }

    fn get(self, b: &mut Builder) -> Value {
        let zero = b.i32(0);
        b.load(self.0, zero)
    }

    fn set(self, b: &mut Builder, value: Value) {
        let zero = b.i32(0);
        b.store(self.0, zero, value);
    }
}

/// Has `build` put code where a site's terms are known: in place of a store, or at the end of a block.
fn at_site(func: &mut Function, site: &Site, build: impl FnOnce(&mut Builder)) {
    match site {
        Site::Store(store) => replace_with(func, store.block, store.inst, build),
        Site::Block { block, .. } => build(&mut Builder::at(func, *block)),
    }
}

impl Draft<'_> {
    /// Comes after the loops are spread, and splits no block of the nest.
    pub(super) fn record_terms(&mut self) {
        let Order::Recorded { first, sinks } = self.spec.order else { return };
        let (nest, levels) = (self.nest, &self.spec.levels);
        let innermost = levels[levels.len() - 1].id;
        let (body, counters) = (nest.body_edge(innermost).block, self.counters.clone());
        let point = at_start(&mut self.func, body, |b| {
            let inner = levels.iter().zip(&counters).skip(1);
            let point = inner.fold(b.sub(counters[0], first), |point, (level, &counter)| {
                let before = b.mul(point, level.count);
                b.add(before, counter)
            });
            b.convert(Type::I32, point)
        });
        sinks.iter().for_each(|sink| self.record(sink, point, body, nest.shape.latch(innermost)));
        if sinks.iter().any(|it| matches!(it.target, Target::Counts(_))) {
            let stores = self.spec.accesses.iter().filter(|it| it.writes() && it.private.is_empty());
            remove(&mut self.func, nest.blocks(), stores.map(|it| it.inst));
        }
    }

    /// `point` is computed at the start of `body`.
    fn record(&mut self, sink: &Sink, point: Value, body: Block, latch: Block) {
        let (nest, step) = (self.nest, sink.total.step);
        let mut b = Builder::at(&mut self.func, self.start);
        let (zero, no_count) = (b.i32(0), b.i64(0));
        let first = if matches!(sink.target, Target::Counts(_)) { no_count } else { zero };
        let (position, is_misaligned) = (Local::new(&mut b, first), Local::new(&mut b, zero));

        let after_point = self.func[body].insts.iter().position(|&it| it == point).map_or(0, |at| at + 1);
        let rest = self.func[body].insts.split_off(after_point);
        let mut b = Builder::at(&mut self.func, body);
        let start = match sink.target {
            Target::Counts(_) => first,
            Target::Terms { place: Place::Every(capacity), .. } => {
                let capacity = b.convert(Type::I32, capacity);
                b.mul(point, capacity)
            }
            Target::Terms { place: Place::Listed(offsets), .. } => {
                let offset = b.op(Op::LoadConstant, Type::I64, &[offsets, point]);
                b.convert(Type::I32, offset)
            }
        };
        position.set(&mut b, start);
        self.func[body].insts.extend(rest);

        for site in &sink.total.sites {
            at_site(&mut self.func, site, |b| {
                let at = position.get(b);
                let next = b.binary_with(BinaryOp::Add, at, site.terms(nest) as i64);
                position.set(b, next);
                let Target::Terms { terms, elements, .. } = sink.target else { return };
                let first = b.binary_with(BinaryOp::Mul, at, step.operands().into());
                let operands =
                    site.build_terms(b, step).into_iter().flat_map(|term| term.into_iter().zip(step.identity()));
                for (offset, (operand, identity)) in (0..).zip(operands.collect::<Vec<_>>()) {
                    let bits = b.op(Op::Bitcast, twin(step.term), &[operand]);
                    let (index, bits) = (
                        b.binary_with(BinaryOp::Add, first, offset),
                        b.binary_with(BinaryOp::Xor, bits, identity as i64),
                    );
                    b.store(terms, index, bits);
                }
                if let (Some([elements, width]), Site::Store(store)) = (elements, site) {
                    let index = b.func[store.inst].args[1];
                    let (recorded, distance) = (b.binary_with(BinaryOp::Add, index, 1), b.sub(index, at));
                    b.store(elements, at, recorded);
                    let (excess, so_far) = (b.binary(BinaryOp::Rem, distance, width), is_misaligned.get(b));
                    let any = b.or(so_far, excess);
                    is_misaligned.set(b, any);
                }
            });
        }

        match sink.target {
            Target::Counts(counts) => {
                let mut b = Builder::at(&mut self.func, latch);
                let count = position.get(&mut b);
                b.store(counts, point, count);
            }
            Target::Terms { elements: Some([elements, _]), .. } => self.flags.push((is_misaligned.0, elements)),
            Target::Terms { .. } => {}
        }
    }
}

/// At the end of a thread: sets the last element of each array whose rows it has found misaligned.
pub(super) fn report_misaligned(b: &mut Builder, flags: &[(Value, Value)]) {
    for &(local, elements) in flags {
        let found = Local(local).get(b);
        let is_misaligned = b.compare_with(Cond::Ne, found, 0);
        only_if(b, is_misaligned, |b| {
            let (length, one) = (b.length(elements), b.i32(1));
            let last = b.sub(length, one);
            b.store(elements, last, one);
        });
    }
}

/// For a nest of one loop that writes nothing and has one site for a total: a function that gives an iteration's term,
/// with no checks. It takes the host values that come with it, and then the `I64` number of the iteration.
pub fn term_function(nest: &Nest, total: &Ordered) -> (Function, Vec<Value>) {
    let (mut func, shape, step) = (nest.func.clone(), &nest.shape, total.step);
    let (header, start, number) =
        (shape.header(nest.root), func.add_block(), func.add_param(Function::ENTRY, Type::I64));
    remove(&mut func, nest.blocks(), nest.checks().into_iter().map(|(_, check)| check));
    for (_, load) in nest.instructions().filter(|it| nest.func[it.1].op == Op::Load) {
        func[load].op = Op::LoadConstant;
    }

    let mut b = Builder::at(&mut func, start);
    let nothing: Vec<_> = step.identity().into_iter().map(|bits| b.func.constant(step.term, bits)).collect();
    let operands: Vec<_> = nothing.into_iter().map(|it| Local::new(&mut b, it)).collect();
    let known = inductions(&nest.func, shape, nest.root);
    let value_of = |&param: &Value| match known.iter().find(|it| it.param == param) {
        Some(induction) => induction.after(&mut b, number),
        None => b.func.constant(nest.func.ty(param), 0),
    };
    let args: Vec<_> = nest.func[header].params.iter().map(value_of).collect();
    b.jump(header, &args);
    always_take(&mut func, header, nest.counted[&nest.root].stay);
    for site in &total.sites {
        at_site(&mut func, site, |b| {
            operands.iter().zip(site.build_terms(b, step).concat()).for_each(|(local, value)| local.set(b, value));
        });
    }
    let mut b = Builder::at(&mut func, shape.latch(nest.root));
    let term = operands.iter().map(|it| it.get(&mut b)).collect();
    b.finish(Terminator::Return(term));

    let (mut function, mut inputs) = extract_kernel(func, start);
    drop_unused(&mut function, &mut inputs);
    let own = inputs
        .iter()
        .position(|&it| it == number)
        .map(|at| (inputs.remove(at), function[Function::ENTRY].params.remove(at)));
    match own {
        Some((_, param)) => function[Function::ENTRY].params.push(param),
        None => _ = function.add_param(Function::ENTRY, Type::I64),
    }
    (function, inputs)
}
