//! How a thread goes through numbered iterations: in **rounds** of a few **runs**, each of a few adjacent iterations.
//!
//! A round makes all its loads first and all its stores last, so that many are in flight at once. A run whose accesses
//! are aligned moves up to 16 bytes with each.

use cortado_ir::{BinaryOp, Builder, Cond, Type, Value};

use super::Space;
use super::bricks::Bricks;
use super::lanes::{Coordinate, Lane, Point, subscript};
use crate::analysis::{Access, Var};
use crate::kernel::pieces::store_adjacent;
use crate::loops::LoopId;

#[derive(Clone)]
pub struct Walk {
    /// The one that counts fastest first.
    pub loops: Vec<LoopId>,
    pub bricks: Option<Bricks>,
    /// The iterations of a run, and the runs of a round.
    pub run: i32,
    pub runs: i32,
    /// The loads that a round starts with, and the stores that it ends with.
    pub(super) early: Vec<Access>,
    pub(super) late: Vec<Access>,
    /// Those of them that move a run at a time.
    vectors: Vec<Value>,
}

impl Walk {
    /// With runs of one iteration. The iterations are independent, and `innermost` holds their code.
    pub fn new(space: &Space, loops: Vec<LoopId>, innermost: LoopId, runs: i32) -> Walk {
        let inside: Vec<_> = space.accesses_in(innermost).collect();
        let (mut early, mut late) = (Vec::new(), Vec::<Access>::new());
        for (at, &access) in inside.iter().enumerate().rev() {
            let same_array = |it: &&&Access| it.array == access.array;
            let is_late = |it: &&Access| late.iter().any(|late| late.inst == it.inst);
            if !access.writes() {
                let is_first = !inside[..at].iter().filter(same_array).any(|it| it.writes());
                early.extend((is_first && space.is_regular(access, innermost)).then(|| access.clone()));
            } else if space.nest.always_runs(innermost, access.block)
                && inside[at + 1..].iter().filter(same_array).all(is_late)
            {
                late.push(access.clone());
            }
        }
        [&mut early, &mut late].into_iter().for_each(|list| list.reverse());
        Walk { loops, bricks: None, run: 1, runs, early, late, vectors: Vec::new() }
    }

    /// The same, with the loads that only some iterations make among the early ones too, so that no branch keeps them
    /// from being in flight together. Also gives the host condition that they can be.
    pub fn speculating(mut self, space: &mut Space, innermost: LoopId) -> (Walk, Value) {
        let is_own = |it: &&Access| space.nest.shape.loops.innermost(it.block) == Some(innermost);
        let is_free = |it: &&Access| !space.is_written(it.array) && space.is_affine(it) && space.is_conditional(it);
        let loads: Vec<_> = space.accesses.iter().filter(is_own).filter(is_free).cloned().collect();
        let can_load = space.can_load(&Vec::from_iter(loads.iter().map(|it| it.inst)));
        self.early.extend(loads);
        (self, can_load)
    }

    /// The same in the order that suits the accesses inside a loop best.
    pub fn reordered(mut self, space: &mut Space, around: LoopId) -> Walk {
        let accesses: Vec<_> = space.accesses_in(around).cloned().collect();
        self.bricks = Bricks::arrange(space, &mut self.loops, &accesses);
        self
    }

    /// Like [`Space::extent`].
    pub fn extent(&self, space: &mut Space) -> (Value, Value) {
        self.bricks.as_ref().map_or_else(|| space.extent(&self.loops), |it| (it.total, it.fit))
    }

    /// Like [`Space::total`].
    pub fn total(&self, b: &mut Builder, space: &Space) -> Value {
        match &self.bricks {
            Some(bricks) => b.convert(Type::I32, bricks.total),
            None => space.total(b, &self.loops),
        }
    }

    /// The host values that it needs besides the space's.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.bricks.iter().flat_map(Bricks::values)
    }

    /// The same with vectors and up to `most` iterations to a round, and the host condition that they are aligned.
    pub fn with_vectors(&self, space: &mut Space, most: i32) -> Option<(Walk, Value)> {
        let along = self.loops[0];
        let is_stream =
            |it: &&Access| space.is_affine(it) && it.index.coefficient(Var::Counter(along)).as_constant() == Some(1);
        let mut streams: Vec<_> = self.early.iter().chain(&self.late).filter(is_stream).collect();
        let run = streams.iter().map(|it| space.nest.func.elem(it.array).max_lanes() as i32).min()?.min(most);
        streams.retain(|it| it.index.constant_term() % run == 0);
        // A late store that moved a run at a time could overtake another to the same array.
        let is_alone = |it: &Access| self.late.iter().filter(|other| other.array == it.array).count() == 1;
        streams.retain(|it| !it.writes() || is_alone(it));
        let mut multiples = vec![space.count(along)];
        for stream in &streams {
            multiples.extend(space.strides(stream, along, space.may_stray(stream)));
        }
        let is_aligned = space.are_multiples(&multiples, run);
        let vectors = streams.iter().map(|it| it.inst).collect();
        let is_possible = run > 1 && !streams.is_empty() && space.nest.func.bits(is_aligned) != Some(0);
        is_possible.then(|| (Walk { run, runs: most / run, vectors, ..self.clone() }, is_aligned))
    }

    /// The iterations of a round.
    pub fn length(&self) -> i32 {
        self.run * self.runs
    }

    pub fn is_vector(&self, access: &Access) -> bool {
        self.vectors.contains(&access.inst)
    }

    /// The points of the runs that start at these numbers, and whether each is below `end`, if there is one. Any other
    /// repeats the first.
    pub fn points(
        &self,
        b: &mut Builder,
        space: &Space,
        around: &Point,
        firsts: &[Value],
        end: Option<Value>,
    ) -> Vec<(Point, Value)> {
        let mut points = Vec::new();
        for &first in firsts {
            let mut exists = end.map(|end| b.compare(Cond::Lt, first, end)).unwrap_or_else(|| b.bool(true));
            let (zero, mut point) = (b.i32(0), around.clone());
            let number = b.select(exists, first, zero);
            match &self.bricks {
                Some(bricks) => {
                    let is_inside = bricks.locate(b, space, &self.loops, number, &mut point);
                    exists = b.and(exists, is_inside);
                }
                None => space.locate(b, &self.loops, number.into(), &mut point),
            }
            let start = point[&self.loops[0]];
            for offset in start.offset..start.offset + self.run {
                point.insert(self.loops[0], Coordinate { offset, ..start });
                points.push((point.clone(), exists));
            }
        }
        points
    }

    /// Makes the early loads of a round, for [`Walk::provide`].
    pub fn load<'p>(
        &self,
        b: &mut Builder,
        space: &Space,
        points: impl Iterator<Item = &'p Point> + Clone,
    ) -> Vec<Value> {
        let mut loaded = Vec::new();
        for access in &self.early {
            let count = if self.is_vector(access) { self.run } else { 1 };
            for point in points.clone().step_by(count as usize) {
                let index = subscript(b, &access.index, point);
                loaded.extend(space.load(b, access, index, count));
            }
        }
        loaded
    }

    /// Takes the early loads, the late stores and the reports of failed checks out of the lanes' code.
    pub fn provide(&self, b: &mut Builder, lanes: &mut [Lane], loaded: &[Value]) {
        let count = lanes.len();
        for (at, lane) in lanes.iter_mut().enumerate() {
            let loads = self.early.iter().enumerate().map(|(nth, it)| (it.inst, loaded[nth * count + at]));
            lane.copier.provided.extend(loads.chain(self.late.iter().map(|it| (it.inst, it.inst))));
            lane.has_failed = Some(b.bool(false));
        }
    }

    /// Does what [`Walk::provide`] has put off, once the lanes have run.
    pub fn finish(&self, b: &mut Builder, space: &Space, lanes: &[Lane]) {
        let func = &space.nest.func;
        for store in &self.late {
            // The points of one run may differ in whether they are in the domain.
            let is_whole = self.is_vector(store)
                && lanes.chunks(self.run as usize).all(|run| run.iter().all(|it| it.enabled == run[0].enabled));
            for run in lanes.chunks(if is_whole { self.run as usize } else { 1 }) {
                let operand =
                    |b: &mut Builder, lane: &Lane, at| lane.copier.value(b.func, func, func[store.inst].args[at]);
                let index = space.subscript_for(b, store, &run[0]).unwrap_or_else(|| operand(b, &run[0], 1));
                let values: Vec<_> = run.iter().map(|lane| operand(b, lane, 2)).collect();
                space.guard_store(b, run[0].enabled, store.array, index, |b| {
                    let mut b = Builder { loc: func[store.inst].loc, ..Builder::at(b.func, b.block) };
                    store_adjacent(&mut b, store.array, index, &values);
                });
            }
        }
        let has_failed = lanes.iter().filter_map(|it| it.has_failed).fold(b.bool(false), |any, it| b.or(any, it));
        space.report(b, has_failed);
    }
}

impl Space {
    /// The host values that must be multiples of a run's length for an access to move runs along a loop. If it
    /// `may_stray`, the array's length is one.
    pub fn strides(&mut self, access: &Access, along: LoopId, may_stray: bool) -> Vec<Value> {
        let (index, mut b) = (&access.index, self.nest.host());
        let others = index.vars().into_iter().filter(|&var| var != Var::Counter(along));
        let mut strides: Vec<_> =
            others.map(|var| index.coefficient(var)).chain([index.base()]).map(|it| it.build(&mut b)).collect();
        strides.extend(may_stray.then(|| b.length(access.array)));
        strides
    }

    /// A host condition. `of` is a power of two.
    pub fn are_multiples(&mut self, values: &[Value], of: i32) -> Value {
        let mut b = self.nest.host();
        let is_never = values.iter().any(|&it| b.func.int(it).is_some_and(|it| it % i64::from(of) != 0));
        let bits = values.iter().fold(b.i32(0), |bits, &value| b.or(bits, value));
        let excess = b.binary_with(BinaryOp::And, bits, (of - 1).into());
        if is_never { b.bool(false) } else { b.compare_with(Cond::Eq, excess, 0) }
    }
}
