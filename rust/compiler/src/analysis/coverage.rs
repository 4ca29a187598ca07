//! Arrays that a nest overwrites whole, which need no upload and no zeroing.

use cortado_ir::{BinaryOp, Cond, Type, Value};

use super::{Access, Nest};
use crate::loops::LoopId;

impl Nest {
    /// Each array that may be covered, with the host condition under which it is, unless the nest faults.
    ///
    /// `levels` are nested loops whose iterations write different elements. If they write as many as the array has,
    /// they write them all.
    pub fn covered_arrays(&mut self, accesses: &[Access], levels: &[LoopId]) -> Vec<(Value, Value)> {
        let Some((&innermost, _)) = levels.split_last() else { return Vec::new() };
        let always_enters =
            |pair: &[LoopId]| self.shape.always_passes(&self.func, pair[0], &[self.shape.header(pair[1])]);
        if !levels.iter().all(|&id| self.is_rectangular(id)) || !levels.windows(2).all(always_enters) {
            return Vec::new();
        }
        let mut covered: Vec<(Value, Value)> = Vec::new();
        for store in accesses.iter().filter(|it| it.writes() && self.is_invariant(it.array)).collect::<Vec<_>>() {
            if covered.iter().any(|&(array, _)| array == store.array) {
                continue;
            }
            let same_array: Vec<_> = accesses.iter().filter(|it| it.shared.contains(&store.array)).collect();
            let written = if same_array.iter().all(|it| it.writes()) {
                self.elements_written(&same_array, store, innermost)
            } else {
                0
            };
            let trips: Option<Vec<_>> = levels.iter().map(|&id| self.trip(id)).collect();
            let (Some(trips), 1..) = (trips, written) else { continue };
            let mut b = self.host();
            let total = trips.iter().fold(b.i64(written), |total, trip| b.binary(BinaryOp::Mul, total, trip.count));
            let length = b.length(store.array);
            let length = b.convert(Type::I64, length);
            covered.push((store.array, b.compare(Cond::Eq, total, length)));
        }
        covered
    }

    /// How many elements at fixed distances from `first` every iteration of a loop certainly writes.
    fn elements_written(&self, stores: &[&Access], first: &Access, id: LoopId) -> i64 {
        let distance =
            |store: &Access| store.index.minus(&first.index).as_constant().filter(|_| store.array == first.array);
        let mut placed: Vec<_> = stores.iter().filter_map(|store| Some((distance(store)?, store.block))).collect();
        placed.sort_unstable();
        let is_certain = |same: &&[(i32, _)]| {
            self.shape.always_passes(&self.func, id, &same.iter().map(|it| it.1).collect::<Vec<_>>())
        };
        let certain = placed.chunk_by(|a, b| a.0 == b.0).filter(is_certain).count() as i64;
        // Within an inner loop, two such stores could land on one element in different rounds.
        let is_direct = placed.iter().all(|&(_, block)| self.shape.loops.innermost(block) == Some(id));
        if is_direct { certain } else { certain.min(1) }
    }
}
