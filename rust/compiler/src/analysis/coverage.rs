//! How many elements of an array a nest is certain to write. An array that it overwrites whole needs no upload and no
//! zeroing, and a range that it overwrites can be copied back as it is.

use cortado_ir::{BinaryOp, Value};

use super::{Access, Nest};
use crate::loops::LoopId;

#[derive(Clone, Copy)]
pub struct Coverage {
    pub array: Value,
    /// An `I64` in host code: the nest writes at least this many different elements, unless it faults.
    pub elements: Value,
    pub is_also_read: bool,
}

impl Nest {
    /// `levels` are nested loops whose iterations write different elements.
    pub fn coverage(&mut self, accesses: &[Access], levels: &[LoopId]) -> Vec<Coverage> {
        let Some((&innermost, _)) = levels.split_last() else { return Vec::new() };
        let always_enters =
            |pair: &[LoopId]| self.shape.always_passes(&self.func, pair[0], &[self.shape.header(pair[1])]);
        if !levels.iter().all(|&id| self.is_rectangular(id)) || !levels.windows(2).all(always_enters) {
            return Vec::new();
        }
        let mut covered: Vec<Coverage> = Vec::new();
        for store in accesses.iter().filter(|it| it.writes() && self.is_invariant(it.array)).collect::<Vec<_>>() {
            let array = store.array;
            let (stores, loads): (Vec<_>, Vec<_>) =
                accesses.iter().filter(|it| it.shared.contains(&array)).partition(|it| it.writes());
            // Iterations may share the elements that they accumulate into.
            if covered.iter().any(|it| it.array == array) || stores.iter().any(|it| it.accumulation.is_some()) {
                continue;
            }
            let written = self.elements_written(&stores, store, innermost);
            let trips: Option<Vec<_>> = levels.iter().map(|&id| self.trip(id)).collect();
            let (Some(trips), 1..) = (trips, written) else { continue };
            let mut b = self.host();
            let elements = trips.iter().fold(b.i64(written), |total, trip| b.binary(BinaryOp::Mul, total, trip.count));
            covered.push(Coverage { array, elements, is_also_read: !loads.is_empty() });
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
