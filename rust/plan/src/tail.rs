//! The results that a plan leaves to be worked out once its kernels have run.

use std::sync::Arc;

use crate::{ArrayId, Execution, Plan, Stop};

/// The size of the largest array from which a tail reads.
pub const MAX_TOTAL_BYTES: u64 = 256;

/// The arithmetic from a plan's totals to some of its scalar results. The plan returns zeros for those, and after its
/// results the tail's arguments.
#[derive(Clone, Debug)]
pub struct Tail {
    /// Its host code gives the results. Its one kernel takes the same arguments and then a `long[]`, in which it
    /// stores each result at its position, for the next stage.
    pub plan: Arc<Plan>,
    /// Where each result goes among the plan's scalar results.
    pub positions: Vec<usize>,
}

impl Tail {
    /// Parts the arrays that a plan has returned into its results and the tail's arguments.
    pub fn split_arrays<'a, T>(&self, returned: &'a [T]) -> (&'a [T], &'a [T]) {
        returned.split_at(returned.len() - self.plan.arrays.len())
    }

    /// Fills in the missing `results`, given the tail's scalars and the contents of its arrays.
    pub fn evaluate(&self, scalars: &[u64], totals: &[&[u8]], results: &mut [u64]) {
        let ids: Vec<_> = (0..totals.len() as u32).map(|id| Some(ArrayId(id))).collect();
        let sized = totals.iter().zip(&self.plan.arrays);
        let lengths: Vec<_> = sized.map(|(total, param)| total.len() as i32 / param.elem.bytes() as i32).collect();
        let mut execution = Execution::new(self.plan.clone(), scalars, &ids, &lengths);
        loop {
            match execution.advance(&mut Vec::new()) {
                Stop::Read { array, .. } => execution.supply(totals[array.0 as usize]),
                Stop::Returned { scalars, .. } => {
                    return self.positions.iter().zip(scalars).for_each(|(&position, bits)| results[position] = bits);
                }
                other => unreachable!("a tail only computes, and stopped with {other:?}"),
            }
        }
    }
}
