//! The kernels that are legal for a space, by the form of its subscripts. The cost model chooses among them.
//!
//! How many threads and blocks share a point follows from the sizes alone, and not from the card, so that a regrouped sum
//! comes out the same wherever its form is chosen. The aim is to fill a large card.

mod borders;
mod contractions;
mod packed;
mod rectangles;
mod segments;
mod shareable;
mod splits;
mod teams;
mod walks;

use cortado_ir::{BinaryOp, Builder, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::demand::Sizes;
use crate::edit::Uses;
use crate::kernel::tiled::{Blueprint, Space};
use crate::loops::LoopId;

/// Of a large card.
const MULTIPROCESSORS: i64 = 132;
/// The base-2 logarithm of the threads that fill a large card.
const FULL_CARD: i32 = 18;

/// Its values are those of the space's host code.
pub struct Candidate {
    pub name: String,
    /// For the user.
    pub description: String,
    /// The loops inside a point whose iterations go to different threads.
    pub shared: Vec<LoopId>,
    /// What it needs besides the space's guard.
    pub guard: Value,
    pub cost: Cost,
    /// The launches of the first whose condition holds are made. The last one's always does.
    pub variants: Vec<(Value, Vec<Blueprint>)>,
}

pub struct Planner<'a> {
    space: &'a mut Space,
    uses: Uses,
    sizes: &'a mut Sizes,
    /// What the nest moves to and from the card's memory.
    bytes: Count,
    found: Vec<Candidate>,
    /// The arrays lie in different orders, so a kernel that keeps the nest's shape would use only parts of cache lines.
    scatters: bool,
}

impl<'a> Planner<'a> {
    pub fn new(space: &'a mut Space, sizes: &'a mut Sizes, bytes: Count) -> Planner<'a> {
        Planner {
            uses: Uses::new(&space.nest.func, &space.nest.shape.cfg),
            space,
            sizes,
            bytes,
            found: Vec::new(),
            scatters: false,
        }
    }

    /// Those that are likelier to be fastest come first, since the cost model needs a clear gain to prefer a later one.
    /// Also says whether the nest scatters.
    pub fn candidates(mut self) -> (Vec<Candidate>, bool) {
        self.add_segmented();
        self.add_contractions();
        self.add_rectangles();
        self.add_packed();
        self.add_teams();
        self.add_flat();
        (self.found, self.scatters)
    }

    /// A candidate that is one launch, and has its name.
    fn add_single(&mut self, launch: Blueprint, description: &str, shared: Vec<LoopId>, guard: Value, demand: Demand) {
        let (name, description, cost) = (launch.name.clone(), description.to_owned(), self.cost(demand));
        let variants = vec![(self.space.nest.host().bool(true), vec![launch])];
        self.found.push(Candidate { name, description, shared, guard, cost, variants });
    }

    /// Of one launch over the whole space, and of what a check left in it takes besides.
    fn cost(&self, mut demand: Demand) -> Cost {
        demand.bytes = self.bytes.clone();
        let further = self.space.suspect.iter().flat_map(|_| [(); 2].map(|()| Demand::idle().into()));
        Cost::Sum([demand.into()].into_iter().chain(further).collect())
    }

    /// An `I64` host value, for the cost model.
    fn count(&mut self, value: Value) -> Count {
        self.sizes.pieces(&self.space.nest.func, value, 1)
    }

    /// Whether a kernel may run the code before a point's one loop with no stores, and leave that code's effects to a
    /// later one.
    fn can_put_off_start(&self) -> bool {
        let (space, body) = (&self.space, &self.space.body);
        let before: Vec<_> = space.accesses.iter().filter(|it| it.is_in(&body.segments[0].blocks)).collect();
        let meets = |at: usize| {
            let later = before[at + 1..].iter().copied().filter(|it| !it.writes() && before[at].writes());
            let inside = space.accesses_in(body.loops[0].id).filter(|it| it.writes() || before[at].writes());
            later.chain(inside).any(|it| it.array == before[at].array)
        };
        let repeats = space
            .irregular_loops()
            .into_iter()
            .any(|id| before.iter().any(|it| it.writes() && space.nest.shape.loops.contains(id, it.block)));
        body.loops.len() == 1 && !repeats && !(0..before.len()).any(meets)
    }
}

/// Host code: a value held between two others, of which the lower prevails.
fn clamp(b: &mut Builder, value: Value, least: i64, most: Value) -> Value {
    let below = b.min(value, most);
    b.binary_with(BinaryOp::Max, below, least)
}
