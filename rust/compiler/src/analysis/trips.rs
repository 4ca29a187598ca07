//! How many iterations each loop of a nest makes.

use cortado_ir::{BinaryOp, Cond, Op, Type, Value};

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
