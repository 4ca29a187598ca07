//! How many iterations each loop of a nest makes.

use cortado_ir::{BinaryOp, Cond, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::{Nest, Poly};
use crate::edit::instructions;
use crate::loops::{LoopId, Trip};

impl Nest {
    /// [`Nest::trip`] with nothing left to build, as it is once the nest is made.
    pub fn known_trip(&self, id: LoopId) -> Option<Trip> {
        *self.trips.get(&id)?
    }

    pub fn constant_trip(&self, id: LoopId) -> Option<i64> {
        self.func.int(self.known_trip(id)?.count)
    }

    /// An invariant limit on the distance between a loop's ends, as in `j = i * 8; j < Math.min(i * 8 + 8, n)`.
    pub fn fixed_gap(&self, id: LoopId) -> Option<Poly> {
        let counted = self.counted.get(&id)?;
        let limits = |value: Value, op: BinaryOp| self.extreme_of(value, op).map_or(vec![value], Vec::from);
        let (lows, highs) = (limits(counted.low.start, BinaryOp::Max), limits(counted.high.start, BinaryOp::Min));
        let pairs = lows.iter().flat_map(|&low| highs.iter().map(move |&high| (low, high)));
        let moving = pairs.filter(|&(low, high)| !self.is_invariant(low) || !self.is_invariant(high));
        moving.map(|(low, high)| self.poly(high).minus(&self.poly(low))).find(Poly::is_invariant)
    }

    /// For a loop whose bounds come from the data: an array of which each iteration loads the next element.
    pub fn walked_array(&self, id: LoopId) -> Option<Value> {
        let inside = instructions(&self.func, &self.shape.loops[id].blocks);
        let mut loads = inside.filter(|&(block, inst)| self.func[inst].op == Op::Load && self.always_runs(id, block));
        let walks =
            |args: &[Value]| self.is_invariant(args[0]) && self.poly(args[1]).unit_stride(self.identity(id)).is_some();
        loads.find(|it| walks(&self.func[it.1].args)).map(|it| self.func[it.1].args[0])
    }

    /// For such a loop, an `I64` host value: its mean count, if all its runs together cover that array once.
    pub fn expected_trip(&self, id: LoopId) -> Option<Value> {
        self.expected_trips.get(&id).copied()
    }

    pub(super) fn estimate_trip(&mut self, id: LoopId) {
        let outer: Option<Vec<_>> =
            self.shape.loops.around(self.shape.preheader(id)).map(|it| self.known_trip(it)).collect();
        if let Some((array, outer)) = self.walked_array(id).zip(outer) {
            let mut b = self.host();
            let length = b.length(array);
            let length = b.convert(Type::I64, length);
            let mean = outer.into_iter().fold(length, |left, trip| b.binary(BinaryOp::Div, left, trip.count));
            let mean = b.binary_with(BinaryOp::Max, mean, 1);
            self.expected_trips.insert(id, mean);
        }
    }

    /// For a loop whose bounds are chosen among a few, as those of a model's layers are: roughly its greatest count.
    pub fn longest_trip(&self, id: LoopId) -> Option<Value> {
        self.longest_trips.get(&id).copied()
    }

    pub(super) fn estimate_longest_trip(&mut self, id: LoopId) {
        let Some(counted) = self.counted.get(&id).copied() else { return };
        let known = &mut FxHashMap::default();
        let sides = [counted.low, counted.high];
        let has_fixed_steps = sides.iter().filter_map(|side| side.induction).all(|it| self.is_invariant(it.step));
        if !has_fixed_steps || counted.cond == Cond::Ne || self.func.ty(counted.low.start) != Type::I32 {
            return;
        }
        if let [Some(low), Some(high)] = sides.map(|side| self.largest_choice(side.start, known)) {
            let mut b = self.host();
            let [low, high] = [low, high].map(|it| b.convert(Type::I64, it));
            let count = counted.trip_between(&mut b, low, high).count;
            self.longest_trips.insert(id, count);
        }
    }

    /// What an int, or the length of an array, would be if each choice on the way to it took its larger option.
    fn largest_choice(&mut self, value: Value, known: &mut FxHashMap<Value, Option<Value>>) -> Option<Value> {
        if let Some(&found) = known.get(&value) {
            return found;
        }
        let (op, args, ty) = (self.func[value].op, self.func[value].args.clone(), self.func.ty(value));
        let mut both = |this: &mut Nest, at: usize| {
            Some((this.largest_choice(args[at], known)?, this.largest_choice(args[at + 1], known)?))
        };
        let found = match op {
            _ if ty != Type::I32 && !ty.is_array() => None,
            _ if self.is_invariant(value) => Some(if ty.is_array() { self.host().length(value) } else { value }),
            Op::Select => both(self, 1).map(|(x, y)| self.host().max(x, y)),
            Op::Binary(op) => both(self, 0).map(|(x, y)| self.host().binary(op, x, y)),
            Op::Length => self.largest_choice(args[0], known),
            _ => None,
        };
        known.insert(value, found);
        found
    }

    /// Whether each iteration of the root chooses among some arrays, for a long loop inside it to go over.
    pub fn goes_over_arguments(&self) -> bool {
        let is_chosen = |array: Value| {
            self.func[array].op == Op::Select && self.shape.loops.innermost(self.shape.homes[array]) == Some(self.root)
        };
        let is_in_long_loop = |block| self.shape.loops.around(block).any(|id| id != self.root && self.is_long(id));
        self.accesses().iter().any(|it| is_chosen(it.array) && is_in_long_loop(it.block))
    }

    /// Host values: a rectangular loop's trip, or the most that another's can be.
    pub fn trip(&mut self, id: LoopId) -> Option<Trip> {
        if !self.trips.contains_key(&id) {
            let trip = self.find_trip(id);
            self.trips.insert(id, trip);
        }
        self.trips[&id]
    }

    fn find_trip(&mut self, id: LoopId) -> Option<Trip> {
        let counted = *self.counted.get(&id)?;
        let sides = [counted.low, counted.high];
        if !sides.iter().filter_map(|side| side.induction).all(|it| self.is_invariant(it.step)) {
            return None;
        }
        if self.is_rectangular(id) {
            return Some(counted.trip(&mut self.host()));
        }
        if counted.cond == Cond::Ne || sides.iter().any(|side| self.func.ty(side.start) != Type::I32) {
            return None;
        }
        let [low, high] = sides.map(|side| self.span(side.start, self.shape.preheader(id)));
        let gap = self.fixed_gap(id);
        let mut b = self.host();
        let widest = counted.trip_between(&mut b, low.low, high.high);
        let Some(gap) = gap else { return (low.has_low && high.has_high).then_some(widest) };
        let (zero, gap) = (b.i64(0), gap.build_wide(&mut b));
        let (trip, forward) = (counted.trip_between(&mut b, zero, gap), b.compare(Cond::Le, zero, gap));
        Some(Trip { count: trip.count, known: b.and(trip.known, forward), ends: widest.ends })
    }
}
