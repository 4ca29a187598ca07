//! Finds the floating-point totals whose terms must be applied in Java's order, and where each gets its terms.
//!
//! In `for (i) { if (a[i] > 0) s += a[i]; bins[k[i]] -= w[i]; }` there are two: the variable `s`, whose term is `a[i]`
//! or nothing, and the elements of `bins`, whose term is `-w[i]`. Threads compute the terms in any order, and record
//! each at its place in Java's.

use cortado_ir::{AtomicOp, BinaryOp, Block, Builder, Math, Op, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use super::Classification;
use crate::analysis::{Access, Combine, Nest, Reduction, Sharing, Var};
use crate::edit::{Use, Uses, instructions};
use crate::loops::LoopId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    /// `Math.fma(a, b, total)`, whose term is the pair.
    FusedAdd,
    Multiply,
}

/// How a total takes in one term. In `floatSum += doubleValue` the term is wider, and the result is narrowed again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub operation: Operation,
    pub total: Type,
    pub term: Type,
}

impl Step {
    pub fn operands(self) -> i32 {
        if self.operation == Operation::FusedAdd { 2 } else { 1 }
    }

    /// The bits of a term that changes no total. Adding a positive zero would change a negative one.
    pub fn identity(self) -> Vec<u64> {
        let operands: &[f32] = match self.operation {
            Operation::Add => &[-0.0],
            Operation::FusedAdd => &[-0.0, 1.0],
            Operation::Multiply => &[1.0],
        };
        let bits = |&it: &f32| if self.term == Type::F32 { it.to_bits().into() } else { f64::from(it).to_bits() };
        operands.iter().map(bits).collect()
    }
}

/// A variable or an array, and the places that update it.
#[derive(Clone)]
pub struct Ordered {
    pub subject: Subject,
    pub step: Step,
    pub sites: Vec<Site>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// A parameter of the root's header.
    Variable(Value),
    /// If there is a `row`, each of that loop's iterations updates the next element.
    Elements { array: Value, row: Option<LoopId> },
}

#[derive(Clone)]
pub enum Site {
    /// The part of a variable's chain that one block computes, from the value that arrives to the one that leaves.
    Block {
        block: Block,
        first: Value,
        chain: Vec<Value>,
        last: Value,
    },
    Store(Box<Access>),
}

/// What spreading some loops over threads must keep in order.
#[derive(Clone)]
pub enum Order {
    Free,
    /// The totals' terms can be recorded, where a host condition holds.
    Recorded(Vec<Ordered>, Value),
    /// Only running the iterations in turn keeps it.
    Sequential,
}

fn is_exact(nest: &Nest, value: Value) -> bool {
    let inst = &nest.func[value];
    inst.ty.is_float() && matches!(inst.op, Op::Binary(_) | Op::Fma) && inst.math == Math::Exact
}

impl Reduction {
    pub fn is_ordered(&self, nest: &Nest) -> bool {
        matches!(self.combine, Combine::Fold(BinaryOp::Add | BinaryOp::Mul))
            && self.chain.iter().any(|&value| is_exact(nest, value))
    }
}

impl Classification {
    /// `levels` are the nested loops down to the innermost of `threads`. `accesses` have marks on the accumulations
    /// that iterations may share.
    pub fn order(&self, nest: &mut Nest, accesses: &[Access], levels: &[LoopId], threads: &[LoopId]) -> Order {
        let variables = self.reductions.iter().filter(|it| it.is_ordered(nest));
        let variables: Option<Vec<_>> = variables.map(|it| variable(nest, &self.uses, it, levels)).collect();
        match variables.zip(arrays(nest, accesses, threads)) {
            Some((variables, (arrays, holds))) => match [variables, arrays].concat() {
                all if all.is_empty() && nest.func.bits(holds) == Some(1) => Order::Free,
                all => Order::Recorded(all, holds),
            },
            None => Order::Sequential,
        }
    }
}

/// None unless the variable has one current value throughout, so that every update that a block makes counts.
fn variable(nest: &Nest, uses: &Uses, reduction: &Reduction, levels: &[LoopId]) -> Option<Ordered> {
    let (func, chain, total) = (&nest.func, &reduction.chain, nest.func.ty(reduction.params[0]));
    let uses_inside = |value: Value| uses.of(value).iter().filter(|it| nest.shape.loops.contains(nest.root, it.0));
    let mut arriving = FxHashMap::<Block, Value>::default();
    let mut leaving = FxHashMap::<Block, Value>::default();
    for &value in chain {
        let home = nest.shape.homes[value];
        let mut work: Vec<_> = uses_inside(value).map(|it| it.0).filter(|&block| block != home).collect();
        let is_passed = uses_inside(value).any(|&(block, usage)| block == home && matches!(usage, Use::Param(_)));
        if (is_passed || !work.is_empty()) && leaving.insert(home, value).is_some_and(|other| other != value) {
            return None;
        }
        work.extend((func[value].op == Op::Param).then_some(home));
        while let Some(block) = work.pop() {
            match arriving.insert(block, value) {
                Some(other) if other != value => return None,
                None if block != home => work.extend(nest.shape.cfg.preds(block).iter().filter(|&&pred| pred != home)),
                _ => {}
            }
        }
    }

    let (mut sites, mut steps) = (Vec::new(), Vec::new());
    for &block in nest.blocks() {
        let own: Vec<_> = func[block].insts.iter().copied().filter(|inst| chain.contains(inst)).collect();
        let Some(&first) = arriving.get(&block).filter(|_| !own.is_empty()) else { continue };
        let last = *leaving.get(&block).filter(|&&last| func.ty(last) == total)?;
        let still_arrives = |next: Block| arriving.get(&next) == Some(&first) && next != nest.shape.homes[first];
        let outlives = func[block].end.edges().iter().any(|it| it.args.contains(&first) || still_arrives(it.block));
        if outlives || levels.iter().any(|&id| nest.shape.header(id) == block) {
            return None;
        }
        for &update in own.iter().filter(|&&it| is_update(func[it].op)) {
            steps.push(step_of(nest, uses, update, reduction)?);
        }
        sites.push(Site::Block { block, first, chain: own, last });
    }
    Some(Ordered { subject: Subject::Variable(reduction.params[0]), step: covering(&steps)?, sites })
}

/// The step that can stand for all of one total's. An addition is a fused one with a factor of one, and a float's is
/// the same done in doubles and narrowed.
fn covering(steps: &[Step]) -> Option<Step> {
    let step = *steps.iter().max_by_key(|it| (it.operation == Operation::FusedAdd, it.term != it.total))?;
    let is_covered = |it: &Step| it.term == step.term || (it.term == it.total && it.operation != Operation::FusedAdd);
    steps.iter().all(is_covered).then_some(step)
}

/// The step of a store that adds to its element or multiplies it.
fn step_of_store(nest: &Nest, store: &Access) -> Option<Step> {
    let update = store.accumulation.filter(|_| store.writes())?;
    let operation = match (update.op, update.factor) {
        (AtomicOp::Add, None) => Operation::Add,
        (AtomicOp::Add, Some(_)) => Operation::FusedAdd,
        (AtomicOp::Mul, _) => Operation::Multiply,
        _ => return None,
    };
    Some(Step { operation, total: nest.func.elem(store.array).value_type(), term: nest.func.ty(update.operand) })
}

fn step_of(nest: &Nest, uses: &Uses, update: Value, reduction: &Reduction) -> Option<Step> {
    let (inst, total) = (&nest.func[update], nest.func.ty(reduction.params[0]));
    let narrows = |&(_, usage): &(Block, Use)| matches!(usage, Use::Inst(it) if nest.func[it].op == Op::Convert);
    let operation = match inst.op {
        Op::Fma => Operation::FusedAdd,
        Op::Binary(BinaryOp::Mul) => Operation::Multiply,
        _ => Operation::Add,
    };
    (inst.ty == total || uses.of(update).iter().all(narrows)).then_some(Step { operation, total, term: inst.ty })
}

/// The arrays whose elements get exact updates from several threads, and the host condition that nothing else touches
/// them. None if something does.
fn arrays(nest: &mut Nest, accesses: &[Access], threads: &[LoopId]) -> Option<(Vec<Ordered>, Value)> {
    let is_exact_update = |it: &&Access| {
        let result = |value: Value| if nest.func[value].op == Op::Convert { nest.func[value].args[0] } else { value };
        step_of_store(nest, it).is_some() && it.stored.is_some_and(|value| is_exact(nest, result(value)))
    };
    let mut updates: Vec<_> = accesses.iter().filter(is_exact_update).collect();
    updates.sort_by_key(|it| it.array);
    updates.dedup_by_key(|it| it.array);

    let (mut found, mut conditions) = (Vec::new(), Vec::new());
    for update in updates {
        let (array, op) = (Some(update.array).filter(|&it| nest.is_invariant(it))?, update.accumulation?.op);
        let (own, others): (Vec<_>, Vec<_>) = accesses.iter().cloned().partition(|it| it.array == array);
        for other in others {
            conditions
                .extend((nest.func.ty(other.array) == nest.func.ty(array)).then(|| nest.are_distinct(update, &other)));
        }
        // One thread's updates of its own element are in order as they are.
        let guards: Result<Vec<_>, _> = threads.iter().map(|&id| nest.independence(&own, id, Sharing::None)).collect();
        let only_accumulates = own.iter().all(|it| it.accumulation.is_some_and(|it| it.op == op));
        // An atomic operation rounds as Java does only in a plain update.
        let is_plain = |step: Step| step.operands() == 1 && step.term == step.total;
        let are_plain = own.iter().filter_map(|it| step_of_store(nest, it)).all(is_plain);
        match guards.ok().filter(|_| are_plain).map(|it| it.concat()) {
            Some(guards) if guards.is_empty() || !only_accumulates => conditions.push(nest.all_hold(&guards)),
            _ if only_accumulates => found.push(elements(nest, own)?),
            _ => return None,
        }
    }
    Some((found, nest.host().all(conditions)))
}

fn elements(nest: &Nest, mut accesses: Vec<Access>) -> Option<Ordered> {
    accesses.retain(Access::writes);
    let steps: Vec<_> = accesses.iter().filter_map(|it| step_of_store(nest, it)).collect();
    let (first, step) = (&accesses[0], covering(&steps)?);
    let is_row = |&id: &LoopId| {
        let varies_otherwise = |var| matches!(var, Var::Value(it) if !is_steady(nest, id, it, 8));
        accesses.len() == 1
            && id != nest.root
            && nest.is_rectangular(id)
            && nest.is_regular(id)
            && nest.shape.exits(&nest.func, id).len() == 1
            && nest.shape.always_passes(&nest.func, id, &[first.block])
            && first.index.coefficient(nest.identity(id)).as_constant() == Some(1)
            && !first.index.vars().into_iter().any(varies_otherwise)
    };
    let subject = Subject::Elements { array: first.array, row: nest.shape.loops.innermost(first.block).filter(is_row) };
    let sites = accesses.into_iter().map(|it| Site::Store(Box::new(it))).collect();
    Some(Ordered { subject, step, sites })
}

/// Whether a value is the same in every iteration of a loop, though it may be computed or loaded in each.
fn is_steady(nest: &Nest, id: LoopId, value: Value, depth: u32) -> bool {
    let (func, inst) = (&nest.func, &nest.func[value]);
    let stores_to = |ty: Type| {
        let mut inside = instructions(func, &nest.shape.loops[id].blocks);
        inside.any(|(_, it)| func[it].op == Op::Store && func.ty(func[it].args[0]) == ty)
    };
    !nest.shape.is_inside(id, value)
        || (depth > 0
            && (inst.op.is_pure() || (inst.op == Op::Load && !stores_to(func.ty(inst.args[0]))))
            && inst.args.iter().all(|&arg| is_steady(nest, id, arg, depth - 1)))
}

impl Site {
    pub fn block(&self) -> Block {
        match self {
            Site::Block { block, .. } => *block,
            Site::Store(access) => access.block,
        }
    }

    /// How many terms it gives each time that it runs.
    pub fn terms(&self, nest: &Nest) -> usize {
        match self {
            Site::Block { chain, .. } => chain.iter().filter(|&&it| is_update(nest.func[it].op)).count(),
            Site::Store(_) => 1,
        }
    }

    /// Builds its terms, in order, in a copy of the nest's function. An update whose result is not selected gives the
    /// identity.
    pub fn build_terms(&self, b: &mut Builder, step: Step) -> Vec<Vec<Value>> {
        let nothing: Vec<_> = step.identity().into_iter().map(|bits| b.func.constant(step.term, bits)).collect();
        let (first, chain, last) = match self {
            Site::Block { first, chain, last, .. } => (first, chain, last),
            Site::Store(access) => {
                let update = access.accumulation.expect("a site accumulates");
                let operand = if update.subtracts { b.unary(UnaryOp::Neg, update.operand) } else { update.operand };
                let mut term = nothing;
                for (slot, value) in term.iter_mut().zip([operand].into_iter().chain(update.factor)) {
                    *slot = b.convert(step.term, value);
                }
                return vec![term];
            }
        };
        let updates: Vec<_> = chain.iter().copied().filter(|&it| is_update(b.func[it].op)).collect();
        // For each value, the terms that have gone into it within the block.
        let mut taken = FxHashMap::<Value, Vec<Vec<Value>>>::default();
        for &value in chain {
            let inst = b.func[value].clone();
            let of = |arg: &Value| taken.get(arg).cloned().unwrap_or_else(|| vec![nothing.clone(); updates.len()]);
            let is_total = |arg: &&Value| chain.contains(arg) || *arg == first;
            let terms = if inst.op == Op::Select {
                let choose = |(yes, no): (Vec<Value>, Vec<Value>)| {
                    yes.into_iter().zip(no).map(|(yes, no)| b.select(inst.args[0], yes, no)).collect()
                };
                of(&inst.args[1]).into_iter().zip(of(&inst.args[2])).map(choose).collect()
            } else {
                let mut terms = of(inst.args.iter().find(is_total).expect("the value is in the chain"));
                if let Some(at) = updates.iter().position(|&it| it == value) {
                    for (operand, &arg) in terms[at].iter_mut().zip(inst.args.iter().filter(|arg| !is_total(arg))) {
                        let arg = if inst.op == Op::Binary(BinaryOp::Sub) { b.unary(UnaryOp::Neg, arg) } else { arg };
                        *operand = b.convert(step.term, arg);
                    }
                }
                terms
            };
            taken.insert(value, terms);
        }
        taken.remove(last).expect("the last value is in the chain")
    }
}

fn is_update(op: Op) -> bool {
    !matches!(op, Op::Convert | Op::Select)
}
