//! The part of an inner loop that must run in Java's order, and what it needs from the rest.
//!
//! In `for (k) t += a[k] * x[k]` the recurrence is the addition, and its one **input** is the product. Many threads
//! compute the inputs and leave them in shared memory, and one thread applies them to the variables. If a store needs a
//! variable, as in `y[k] = t`, that thread leaves each iteration's variables there too, and the others go on from them.

use cortado_ir::{BinaryOp, Builder, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::lanes::{Lane, Point};
use super::speculation::Speculation;
use super::{Chain, Space};
use crate::analysis::Access;
use crate::edit::incoming;
use crate::kernel::pieces::{from_number, number_type, to_number};

#[derive(Clone)]
pub struct Recurrence {
    pub inputs: Vec<Value>,
    /// The operations that depend on the variables and lead to their next values.
    pub steps: Vec<Value>,
    /// A store or a check depends on the variables, so the iterations have their effects after the recurrence has run.
    pub has_late_effects: bool,
    /// The host condition under which the inputs can be computed.
    pub guard: Value,
}

impl Recurrence {
    pub fn of(space: &mut Space, chain: &Chain) -> Option<Recurrence> {
        let (id, nest) = (chain.innermost(), &space.nest);
        let mut dependent = dependent_values(space, chain)?;
        let (func, blocks) = (&nest.func, &nest.shape.loops[id].blocks);
        let steers = blocks.iter().any(|&block| func[block].end.operands().iter().any(|it| dependent.contains(it)));
        let mut effects = blocks.iter().flat_map(|&block| &func[block].insts).filter(|&&it| func[it].op.has_effect());
        let has_late_effects = effects.any(|inst| steers || dependent.contains(inst));

        let needed =
            space.slice(&chain.nexts, id, |value| chain.variables.contains(&value) || !dependent.contains(&value))?;
        chain.variables.iter().for_each(|variable| _ = dependent.remove(variable));
        let needed = needed.into_iter().filter(|value| !chain.variables.contains(value));
        let (steps, inputs): (Vec<_>, Vec<_>) = needed.partition(|value| dependent.contains(value));
        let mut speculated = space.slice(&inputs, id, |value| space.is_computed(value, id))?;
        speculated.retain(|&value| !space.is_computed(value, id));
        let are_numbers = inputs.iter().chain(&chain.variables).all(|&it| number_type(func.ty(it)).is_number())
            && chain.variables.iter().all(|&it| func.ty(it).is_number());
        // Inputs are computed before any late store is made.
        let inside: Vec<_> = space.accesses_in(id).collect();
        let reads_back = |(at, store): (usize, &&Access)| {
            store.writes() && inside[at..].iter().any(|it| !it.writes() && it.array == store.array)
        };
        (are_numbers && !(has_late_effects && inside.iter().enumerate().any(reads_back))).then(|| {
            let guard = space.can_load(&[speculated, steps.clone()].concat());
            Recurrence { inputs, steps, has_late_effects, guard }
        })
    }

    /// The types in which shared memory holds an iteration's inputs, and then its variables if it must.
    pub fn channels(&self, space: &Space, chain: &Chain) -> Vec<Type> {
        let variables = chain.variables.iter().filter(|_| self.has_late_effects);
        self.inputs.iter().chain(variables).map(|&it| number_type(space.nest.func.ty(it))).collect()
    }

    /// Runs a lane's iteration from made-up variables, and gives its inputs as numbers. It has its effects unless they
    /// are late. `visit` runs it from a state.
    pub fn compute_inputs(
        &self,
        b: &mut Builder,
        space: &Space,
        chain: &Chain,
        lane: &mut Lane,
        visit: impl FnOnce(&mut Builder, &mut Lane, &[Value]),
    ) -> Vec<Value> {
        let made_up: Vec<_> = chain.variables.iter().map(|&it| b.func.constant(space.nest.func.ty(it), 0)).collect();
        let mut quiet = self.has_late_effects.then(|| Lane { enabled: b.bool(false), ..lane.clone() });
        let lane = quiet.as_mut().unwrap_or(lane);
        visit(b, lane, &made_up);
        let mut speculation = Speculation::after(space, chain.innermost(), lane);
        let number = |&input: &Value| {
            let value = speculation.value(b, input);
            to_number(b, value)
        };
        self.inputs.iter().map(number).collect()
    }

    /// The variables after an iteration with these inputs.
    pub fn apply(
        &self,
        b: &mut Builder,
        space: &Space,
        chain: &Chain,
        inputs: &[Value],
        state: &[Value],
    ) -> Vec<Value> {
        let mut speculation = Speculation::at(space, chain.innermost(), Point::default());
        for (&input, &number) in self.inputs.iter().zip(inputs) {
            speculation.known.insert(input, from_number(b, space.nest.func.ty(input), number));
        }
        speculation.known.extend(chain.variables.iter().copied().zip(state.iter().copied()));
        chain.nexts.iter().map(|&next| speculation.value(b, next)).collect()
    }

    /// About how many cycles an iteration takes, as its operations wait for each other.
    pub fn cycles(&self, space: &Space) -> f64 {
        let cycles = |&step: &Value| {
            let inst = &space.nest.func[step];
            let operations = match inst.op {
                Op::Param => 0.0,
                Op::Load | Op::Binary(BinaryOp::Div | BinaryOp::Rem) => 12.0,
                _ => 1.0,
            };
            operations * if inst.ty == Type::F64 { 8.0 } else { 4.0 }
        };
        self.steps.iter().map(cycles).sum::<f64>().max(4.0)
    }
}

/// The values of an iteration that depend on the chain's variables, also by which way it goes. None if an inner loop has
/// any.
fn dependent_values(space: &Space, chain: &Chain) -> Option<FxHashSet<Value>> {
    fn by_choice(space: &Space, value: Value, dependent: &mut FxHashSet<Value>, seen: &mut FxHashSet<Value>) -> bool {
        if space.nest.func[value].op == Op::Select && seen.insert(value) {
            let operands = space.nest.func[value].args.iter();
            let depends = operands.fold(false, |any, &it| by_choice(space, it, dependent, seen) | any);
            dependent.extend(depends.then_some(value));
        }
        dependent.contains(&value)
    }
    let (nest, id) = (&space.nest, chain.innermost());
    let (mut dependent, mut seen) = (FxHashSet::from_iter(chain.variables.iter().copied()), FxHashSet::default());
    let mut steers = false;
    for &block in &nest.shape.loops[id].blocks {
        let is_inner = nest.shape.loops.innermost(block) != Some(id);
        for value in nest.func[block].values().filter(|it| !chain.variables.contains(it)) {
            let depends = match space.merges.get(&value) {
                Some(&chosen) => by_choice(space, chosen, &mut dependent, &mut seen),
                None if is_inner && nest.func[value].op == Op::Param => {
                    incoming(&nest.func, &nest.shape.cfg, block, value).iter().any(|it| dependent.contains(&it.1))
                }
                None => nest.func[value].args.iter().any(|arg| dependent.contains(arg)),
            };
            if depends && is_inner {
                return None;
            }
            dependent.extend(depends.then_some(value));
        }
        let end = &nest.func[block].end;
        steers |= end.operands().iter().any(|it| dependent.contains(it));
        if is_inner && (steers || end.uses().any(|it| dependent.contains(&it))) {
            return None;
        }
    }
    Some(dependent)
}
