//! Runs several points in one thread, in step: each segment for one point after another, each loop once for all.

use cortado_ir::{BinaryOp, Block, Builder, Cond, Value};
use rustc_hash::FxHashMap;

use super::Space;
use super::body::Body;
use crate::analysis::{Poly, Var};
use crate::edit::{Copier, repeat};
use crate::loops::{LoopId, inductions};

/// A counter's value, with its constant part apart so that neighbouring points find their common subscripts.
#[derive(Clone, Copy, Debug)]
pub struct Coordinate {
    pub base: Value,
    pub offset: i32,
}

impl From<Value> for Coordinate {
    fn from(base: Value) -> Coordinate {
        Coordinate { base, offset: 0 }
    }
}

impl Coordinate {
    pub fn build(self, b: &mut Builder) -> Value {
        b.binary_with(BinaryOp::Add, self.base, self.offset.into())
    }
}

pub type Point = FxHashMap<LoopId, Coordinate>;

/// One point being run.
#[derive(Clone)]
pub struct Lane {
    pub copier: Copier,
    pub point: Point,
    /// A lane past the end repeats the last point, with its stores turned off.
    pub enabled: Value,
    /// Whether one of its checks has failed, while that is collected to be reported later. Otherwise each segment
    /// reports its own.
    pub has_failed: Option<Value>,
    /// Other threads run the same point in step, and must see each of its stores.
    pub is_watched: bool,
}

/// Builds an index at a point. What the innermost loop does not change is added up first, so that it can be hoisted.
pub fn subscript(b: &mut Builder, index: &Poly, point: &Point) -> Value {
    let innermost = index.vars().into_iter().max();
    let at = |var: Var, with_innermost: bool| {
        let Var::Counter(id) = var else { unreachable!("the index is regular") };
        let Coordinate { base, offset } = point[&id];
        let base = b.func.int(base).map_or_else(|| Poly::invariant(base), |it| Poly::constant(it as i32));
        let is_late = Some(var) == innermost && base.as_constant().is_none();
        if is_late && !with_innermost { Poly::constant(offset) } else { base.plus(&Poly::constant(offset)) }
    };
    let [fixed, whole] = [false, true].map(|with_innermost| index.substituted(|var| at(var, with_innermost)));
    let constant = fixed.constant_term();
    let [fixed, moving] = [fixed.minus(&Poly::constant(constant)), whole.minus(&fixed)].map(|part| part.build(b));
    let sum = b.add(fixed, moving);
    b.binary_with(BinaryOp::Add, sum, constant.into())
}

impl Space {
    /// A counter held below its loop's count, and whether it was below already.
    pub fn clamp(&self, b: &mut Builder, id: LoopId, counter: Value) -> (Coordinate, Value) {
        let last = b.binary_with(BinaryOp::Add, self.count(id), -1);
        (b.min(counter, last).into(), b.compare(Cond::Lt, counter, self.count(id)))
    }

    /// The point `offsets` from `origin` along the first axes, held within the space, and whether it was within.
    pub fn clamped_point(&self, b: &mut Builder, origin: &[Value], offsets: &[Value]) -> (Point, Value) {
        let (mut point, mut inside) = (Point::default(), b.bool(true));
        for (at, (&id, &first)) in self.axes.iter().zip(origin).enumerate() {
            let mut coordinate = first.into();
            if let Some(&offset) = offsets.get(at) {
                let (counter, is_below) = (b.add(first, offset), inside);
                (coordinate, inside) = self.clamp(b, id, counter);
                inside = b.and(inside, is_below);
            }
            point.insert(id, coordinate);
        }
        (point, inside)
    }

    /// Starts a point, with the arithmetic that was hoisted between the axes' loops. The instructions in `provided`
    /// are not run, but have the values given.
    pub fn lane(
        &self,
        b: &mut Builder,
        (point, enabled): (Point, Value),
        provided: impl IntoIterator<Item = (Value, Value)>,
    ) -> Lane {
        let copier = Copier { provided: provided.into_iter().collect(), ..Copier::default() };
        let limits: Vec<_> = self.domain.iter().map(|it| it.holds_at(b, &point)).collect();
        let enabled = b.all(limits.into_iter().chain([enabled]));
        let (mut lane, shape) =
            (Lane { copier, point, enabled, has_failed: None, is_watched: false }, &self.nest.shape);
        for &id in self.axes.iter().rev() {
            self.enter(b, &mut lane, id, &[]);
            let is_before_next = |block: &&Block| shape.cfg.dominates(**block, shape.header(self.axes[0]));
            let own = shape.loops[id].blocks[1..].iter().filter(|&&block| shape.loops.innermost(block) == Some(id));
            own.filter(is_before_next).for_each(|&block| lane.copier.copy_instructions(b, &self.nest.func, block));
        }
        lane
    }

    /// Gives a loop's header its values for the lane's counter, `state` being the variables that it carries.
    pub fn enter(&self, b: &mut Builder, lane: &mut Lane, id: LoopId, state: &[Value]) {
        let (nest, counter) = (&self.nest, lane.point[&id].build(b));
        for mut induction in inductions(&nest.func, &nest.shape, id) {
            [induction.start, induction.step] =
                [induction.start, induction.step].map(|it| lane.copier.value(b.func, &nest.func, it));
            lane.copier.values.insert(induction.param, induction.after(b, counter));
        }
        lane.copier.values.extend(nest.carried_variables(id).into_iter().zip(state.iter().copied()));
        lane.copier.copy_instructions(b, &nest.func, nest.shape.header(id));
    }

    /// The variables that a loop carries as the lane has them: before the loop, or at the end of an iteration.
    pub fn state(&self, b: &mut Builder, lane: &Lane, id: LoopId, is_next: bool) -> Vec<Value> {
        let (nest, variables) = (&self.nest, self.nest.carried_variables(id));
        let carried = nest.shape.carried(&nest.func, id).into_iter().filter(|it| variables.contains(&it[0]));
        carried.map(|it| lane.copier.value(b.func, &nest.func, it[1 + usize::from(is_next)])).collect()
    }

    /// Runs one iteration of a loop for each lane, with `run_loop` for the loops inside.
    pub fn run_body(
        &self,
        b: &mut Builder,
        lanes: &mut [Lane],
        body: &Body,
        mut run_loop: impl FnMut(&mut Builder, &mut [Lane], &Body),
    ) {
        for (at, segment) in body.segments.iter().enumerate() {
            lanes.iter_mut().for_each(|lane| self.run_segment(b, lane, segment));
            body.loops.get(at).into_iter().for_each(|inner| run_loop(b, lanes, inner));
        }
    }

    pub fn run_point(&self, b: &mut Builder, lanes: &mut [Lane]) {
        self.run_body(b, lanes, &self.body, |b, lanes, inner| self.run_loop(b, lanes, inner));
    }

    pub fn run_loop(&self, b: &mut Builder, lanes: &mut [Lane], body: &Body) {
        let (first, zero) = (self.states(b, lanes, body.id, false), b.i32(0));
        let last = match self.unrolled_trip(body) {
            Some(trip) => (0..trip as i32)
                .fold(first, |state, offset| self.step(b, lanes, body, Coordinate { base: zero, offset }, &state)),
            None => {
                let range = [zero, self.count(body.id), b.i32(1)];
                repeat(b, range, &first, |b, counter, state| self.step(b, lanes, body, counter.into(), state))
            }
        };
        self.leave(b, lanes, body.id, &last);
    }

    /// Every lane's [`Space::state`], one after another.
    pub fn states(&self, b: &mut Builder, lanes: &[Lane], id: LoopId, is_next: bool) -> Vec<Value> {
        lanes.iter().flat_map(|lane| self.state(b, lane, id, is_next)).collect()
    }

    fn enter_all(&self, b: &mut Builder, lanes: &mut [Lane], id: LoopId, counter: Coordinate, states: &[Value]) {
        let each = states.len() / lanes.len();
        for (at, lane) in lanes.iter_mut().enumerate() {
            lane.point.insert(id, counter);
            self.enter(b, lane, id, &states[at * each..][..each]);
        }
    }

    /// Runs one iteration of a loop, and gives the lanes' next states.
    pub fn step(
        &self,
        b: &mut Builder,
        lanes: &mut [Lane],
        body: &Body,
        counter: Coordinate,
        states: &[Value],
    ) -> Vec<Value> {
        self.step_with(b, lanes, body, counter, states, |b, lanes, inner| self.run_loop(b, lanes, inner))
    }

    /// The same, with `run_loop` for the loops inside.
    pub fn step_with(
        &self,
        b: &mut Builder,
        lanes: &mut [Lane],
        body: &Body,
        counter: Coordinate,
        states: &[Value],
        run_loop: impl FnMut(&mut Builder, &mut [Lane], &Body),
    ) -> Vec<Value> {
        let collected: Vec<_> = lanes.iter_mut().map(|lane| lane.has_failed.take()).collect();
        self.enter_all(b, lanes, body.id, counter, states);
        self.run_body(b, lanes, body, run_loop);
        lanes.iter_mut().zip(collected).for_each(|(lane, collected)| lane.has_failed = collected);
        self.states(b, lanes, body.id, true)
    }

    /// Gives the code after a loop the values that it ends with.
    pub fn leave(&self, b: &mut Builder, lanes: &mut [Lane], id: LoopId, states: &[Value]) {
        self.enter_all(b, lanes, id, self.count(id).into(), states);
    }
}
