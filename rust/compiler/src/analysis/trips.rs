//! How many iterations each loop of a nest makes.

use cortado_ir::{BinaryOp, Cond, Type, Value};

use super::{Nest, Poly};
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
    pub(super) fn fixed_gap(&self, id: LoopId) -> Option<Poly> {
        let counted = self.counted.get(&id)?;
        let limits = |value: Value, op: BinaryOp| self.extreme_of(value, op).map_or(vec![value], Vec::from);
        let (lows, highs) = (limits(counted.low.start, BinaryOp::Max), limits(counted.high.start, BinaryOp::Min));
        let pairs = lows.iter().flat_map(|&low| highs.iter().map(move |&high| (low, high)));
        let moving = pairs.filter(|&(low, high)| !self.is_invariant(low) || !self.is_invariant(high));
        moving.map(|(low, high)| self.poly(high).minus(&self.poly(low))).find(Poly::is_invariant)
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
