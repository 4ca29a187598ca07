//! Perfectly nested inner loops that pass their variables straight through, and so can be treated as one.

use cortado_ir::{Builder, Value};

use super::Space;
use super::body::Body;
use super::lanes::Lane;
use crate::edit::{Use, Uses, is_pure};
use crate::loops::LoopId;

#[derive(Clone)]
pub struct Chain {
    /// Outermost first.
    pub loops: Vec<LoopId>,
    /// The variables that the innermost carries, in the order in which the outermost has them.
    pub variables: Vec<Value>,
    /// What each is at the end of an iteration.
    pub nexts: Vec<Value>,
}

impl Chain {
    /// The loop of `body`, and as many inside it as can join it.
    pub fn longest(space: &Space, uses: &Uses, body: &Body) -> Chain {
        let own = Chain::single(space, body.id);
        let [inner] = &body.loops[..] else { return own };
        let (nest, rest) = (&space.nest, Chain::longest(space, uses, inner));
        let (carried, inner_variables) = (nest.shape.carried(&nest.func, inner.id), nest.carried_variables(inner.id));
        let passed = |(&variable, &next): (&Value, &Value)| {
            let is_elsewhere = |usage: &(_, Use)| {
                nest.shape.loops.contains(body.id, usage.0)
                    && !matches!(usage.1, Use::Param(it) if it == next || !nest.shape.is_inside(body.id, it))
            };
            let is_passed =
                carried.iter().any(|it| it[..2] == [next, variable]) && !uses.of(variable).iter().any(is_elsewhere);
            inner_variables.iter().position(|&it| it == next).filter(|_| is_passed)
        };
        let has_no_effect = body.segments[0]
            .blocks
            .iter()
            .all(|&block| nest.func[block].insts.iter().all(|&inst| !nest.func[inst].op.is_store()))
            && body.last().blocks.iter().all(|&block| is_pure(&nest.func, block));
        let order: Option<Vec<_>> = own.variables.iter().zip(&own.nexts).map(passed).collect();
        match order.filter(|it| has_no_effect && it.len() == inner_variables.len()) {
            Some(order) => Chain {
                loops: [own.loops, rest.loops].concat(),
                variables: order.iter().map(|&at| rest.variables[at]).collect(),
                nexts: order.iter().map(|&at| rest.nexts[at]).collect(),
            },
            None => own,
        }
    }

    pub fn single(space: &Space, id: LoopId) -> Chain {
        let (nest, variables) = (&space.nest, space.nest.carried_variables(id));
        let carried = nest.shape.carried(&nest.func, id).into_iter().filter(|it| variables.contains(&it[0]));
        Chain { loops: vec![id], nexts: carried.map(|it| it[2]).collect(), variables }
    }

    pub fn innermost(&self) -> LoopId {
        self.loops[self.loops.len() - 1]
    }

    /// The loops as [`Space::locate`] takes them, to number the iterations in Java's order.
    pub fn in_order(&self) -> Vec<LoopId> {
        self.loops.iter().rev().copied().collect()
    }

    /// Runs the one iteration that the lane's point names, and gives the next state. `body` is the outermost loop's.
    pub fn visit(&self, b: &mut Builder, space: &Space, body: &Body, lane: &mut Lane, state: &[Value]) -> Vec<Value> {
        self.visit_with(b, (space, body), lane, state, |b, lanes, inner| space.run_loop(b, lanes, inner))
    }

    /// The same, with `run_loop` for the loops inside.
    pub fn visit_with(
        &self,
        b: &mut Builder,
        (space, mut body): (&Space, &Body),
        lane: &mut Lane,
        state: &[Value],
        run_loop: impl FnMut(&mut Builder, &mut [Lane], &Body),
    ) -> Vec<Value> {
        lane.copier.values.extend(self.variables.iter().copied().zip(state.iter().copied()));
        while body.id != self.innermost() {
            space.enter(b, lane, body.id, &[]);
            let passed = space.nest.carried_variables(body.id).into_iter();
            // Only the jump to the next loop uses them, and that is not followed.
            passed.for_each(|it| _ = lane.copier.values.insert(it, b.func.constant(space.nest.func.ty(it), 0)));
            space.run_segment(b, lane, &body.segments[0]);
            body = &body.loops[0];
        }
        space.enter(b, lane, body.id, &[]);
        space.run_body(b, std::slice::from_mut(lane), body, run_loop);
        self.nexts.iter().map(|&next| lane.copier.value(b.func, &space.nest.func, next)).collect()
    }
}
