//! Rewrites that take a dependence out of a nest. Most put a pass of their own before it or after it.
//!
//! A pass before the nest throws nothing and writes only arrays of its own. The nest keeps all its checks, so the first
//! exception stays the same.

mod claims;
mod counters;
mod memory;
mod recurrences;
mod rows;
mod scatters;
mod splitting;

pub use claims::claim_first;
pub use counters::rank_by_key;
pub use memory::{hold_accumulators, hold_last_stores, read_ahead_of_stores, reuse_loads};
pub use recurrences::{expand_recurrences, set_recurrence_apart};
pub use rows::{alternate_arrays, total_by_rows};
pub use scatters::keep_last_store;
pub use splitting::split_index_sets;

use cortado_ir::{BinaryOp, Block, Builder, Cond, Function, Op, Terminator, Type, Value};

use super::require;
use super::scratch::Rows;
use crate::analysis::{Access, Guard, Influence, Nest, Var};
use crate::edit::{before_end, for_each, split_edge};
use crate::loops::LoopId;
use crate::piece::{Iteration, Piece};

/// Gives the nest's function in another form, if it applies. That ends in what it is given where the values do not suit it.
pub type Rewrite = fn(&Nest, Otherwise) -> Option<Function>;
pub type Otherwise<'a> = &'a mut dyn FnMut() -> Terminator;

/// No loop that gets an array with an element for each iteration is longer.
const MAX_COUNT: i64 = (1 << 30) - 2;

/// A nest on its way to another form, and what must hold for that.
struct Draft {
    nest: Nest,
    accesses: Vec<Access>,
    conditions: Vec<Value>,
    guards: Vec<Guard>,
}

impl Draft {
    fn of(nest: &Nest, accesses: Vec<Access>) -> Draft {
        Draft { nest: nest.clone(), accesses, conditions: Vec::new(), guards: Vec::new() }
    }

    /// The `I32` number of the root's iterations.
    fn count(&mut self) -> Option<Value> {
        let trip = self.nest.known_trip(self.nest.root).filter(|_| self.nest.is_regular(self.nest.root))?;
        let mut b = self.nest.host();
        self.conditions.extend([trip.known, trip.ends, b.compare_with(Cond::Le, trip.count, MAX_COUNT)]);
        Some(b.convert(Type::I32, trip.count))
    }

    /// Gives a loop an `I32` variable that counts its iterations.
    fn counter(&mut self, id: LoopId) -> Value {
        let (zero, nest) = (self.nest.host().i32(0), &mut self.nest);
        let counter = nest.shape.carry(&mut nest.func, id, zero, |b, it| b.binary_with(BinaryOp::Add, it, 1));
        nest.shape.rehome(&nest.func, &[nest.shape.header(id), nest.shape.latch(id)]);
        counter
    }

    /// Numbers the iterations of a loop and those around it in Java's order. Gives the number, and `times` their `I32` count.
    fn ranks(&mut self, id: LoopId, times: i64) -> Option<[Value; 2]> {
        let nest = &mut self.nest;
        let rises =
            |id: LoopId| matches!(nest.identity(id), Var::Counter(_)) || nest.counted[&id].low.induction.is_some();
        (Rows::exist(nest, id) && nest.shape.loops.around(nest.shape.header(id)).all(rises)).then_some(())?;
        let (rows, width) = (Rows::of(nest, id, &mut self.guards)?, nest.host().i64(times));
        Some([rows.number, rows.length(nest, width, &mut self.guards)])
    }

    fn require_distinct_arrays(&mut self) {
        let distinct = self.nest.arrays_are_distinct(&self.accesses);
        self.conditions.push(distinct);
    }

    /// What a pass without the nest's stores cannot know: some variables, and the loads that may see a store, but for those
    /// that it `may_read`.
    fn unknown(&mut self, variables: Vec<Value>, may_read: impl Fn(&Access) -> bool) -> Influence {
        let (root, mut late) = (self.nest.root, variables);
        for load in self.accesses.iter().filter(|it| !it.writes() && !it.shared.is_empty() && !may_read(it)) {
            match self.nest.is_upward_exposed(root, load, &self.accesses) {
                Some(conditions) => self.conditions.extend(conditions),
                None => late.push(load.inst),
            }
        }
        self.require_distinct_arrays();
        self.nest.influence(root, late)
    }

    /// An iteration of the root for a pass before it. None if it might not end for values that Java never reaches.
    fn rehearsal(&self, unknown: &Influence) -> Option<Iteration> {
        let nest = &self.nest;
        let ends = |id: LoopId| {
            nest.counted.contains_key(&id)
                || nest.rare.contains(nest.shape.header(id))
                || unknown.blocks.contains(&nest.shape.header(id))
        };
        nest.shape.loops.all().all(|it| ends(it.id)).then(|| Iteration::of(nest, &[nest.root]).quiet(nest, unknown))
    }

    /// Keeps a rehearsal's accesses within their arrays: by a test at launch, or else by its returning these of its parameters.
    fn make_safe(&mut self, piece: &mut Piece, results: std::ops::Range<usize>, unknown: &Influence) {
        let is_made = |it: &&Access| !it.writes() && !unknown.reaches(it.inst);
        let proof = |load: &Access| {
            let length = self.nest.is_invariant(load.array).then(|| self.nest.host().length(load.array))?;
            let holds = self.nest.prove_within(&load.index, load.block, length)?;
            Some(self.nest.unless_skipped(load.block, holds))
        };
        match self.accesses.iter().filter(is_made).map(proof).collect::<Option<Vec<_>>>() {
            Some(proofs) => self.conditions.extend(proofs),
            None => piece.return_at_stray_access(Some(results)),
        }
    }

    /// A copy of the function that tests the conditions, with what `build` makes just before the root.
    fn begin<T>(&mut self, otherwise: Otherwise, build: impl FnOnce(&mut Builder) -> T) -> Option<(Function, T)> {
        let suits = self.nest.host().all(std::mem::take(&mut self.conditions));
        (self.nest.func.bits(suits) != Some(0)).then(|| self.guards.extend(self.nest.silent_guard(suits)))?;
        let mut func = self.nest.func.clone();
        let start = require(&mut func, &self.nest, &self.guards, otherwise());
        let built = before_end(&mut Builder { loc: self.nest.loc(), ..Builder::at(&mut func, start) }, build);
        Some((func, built))
    }

    /// Has `build` put code after a root that has one exit, and gives the block in which that code starts.
    fn end(&self, func: &mut Function, build: impl FnOnce(&mut Builder)) -> Block {
        let after =
            split_edge(func, self.nest.shape.header(self.nest.root), self.nest.counted[&self.nest.root].leave());
        before_end(&mut Builder { loc: self.nest.loc(), ..Builder::at(func, after) }, build);
        after
    }
}

fn new_array(b: &mut Builder, ty: Type, length: Value) -> Value {
    b.op(Op::NewArray, Type::Array(ty.storage().expect("a number")), &[length])
}

/// An array's length, or zero if it is null.
fn elements(b: &mut Builder, array: Value) -> Value {
    let length = b.length(array);
    b.binary_with(BinaryOp::Max, length, 0)
}

fn count_up(b: &mut Builder, count: Value, body: impl FnOnce(&mut Builder, Value)) {
    let range = [b.i32(0), count, b.i32(1)];
    for_each(b, range, body);
}

pub(super) fn copy_of(b: &mut Builder, array: Value) -> Value {
    let length = elements(b, array);
    let copy = b.op(Op::NewArray, b.func.ty(array), &[length]);
    count_up(b, length, |b, index| {
        let value = b.load(array, index);
        b.store(copy, index, value);
    });
    copy
}

/// Whether a subscript has a part that analysis cannot follow.
fn is_scattered(nest: &Nest, access: &Access) -> bool {
    nest.is_scattered(access)
        && access.cell.as_ref().is_none_or(|cell| cell.iter().any(|it| !nest.opaque_vars(it).is_empty()))
}
