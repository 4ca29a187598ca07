//! Keeps a row in a team's registers from one pass over it to the next.
//!
//! Where one round covers each loop, a member meets the same elements in all of them. It loads each once, and stores
//! only the last value that it gives to one.

use cortado_ir::{Builder, Value};

use super::SharedLoop;
use crate::analysis::{Access, Poly, Var};
use crate::kernel::tiled::lanes::Lane;
use crate::kernel::tiled::{Space, Walk};

/// An array, the distance between the elements of successive iterations, and where they start.
type Row = (Value, Poly, Poly);

pub struct Held<'a> {
    space: &'a Space,
    /// Each is one loop directly inside the point. All have the same count and the same rounds.
    loops: &'a [SharedLoop],
    /// With the member's element for each iteration of a round.
    rows: Vec<(Row, Vec<Value>)>,
}

fn row(walk: &Walk, access: &Access) -> Option<Row> {
    let counter = Var::Counter(walk.loops[0]);
    let stride = access.index.coefficient(counter);
    let start = access.index.minus(&stride.times(&Poly::var(counter))?);
    start.vars().iter().all(|it| matches!(it, Var::Counter(_))).then_some((access.array, stride, start))
}

impl<'a> Held<'a> {
    pub fn new(space: &'a Space, loops: &'a [SharedLoop]) -> Held<'a> {
        Held { space, loops, rows: Vec::new() }
    }

    /// The row of an access, if nothing but rounds over that row could see or change what a member holds of it.
    fn own_row(&self, walk: &Walk, access: &Access) -> Option<Row> {
        let own = row(walk, access)?;
        let is_alike = |other: &Access| {
            self.loops.iter().map(|it| &it.walk).any(|walk| {
                walk.early.iter().chain(&walk.late).any(|it| it.inst == other.inst)
                    && row(walk, other).as_ref() == Some(&own)
            })
        };
        let mut of_array = self.space.accesses.iter().filter(|it| it.array == access.array);
        (!self.space.is_written(access.array) || of_array.all(is_alike)).then_some(own)
    }

    /// The registers that all the rows take for each iteration of a round. None if no row is met twice.
    pub fn words(&self) -> Option<u32> {
        let (mut seen, mut again) = (Vec::new(), Vec::new());
        for walk in self.loops.iter().map(|it| &it.walk) {
            again.extend(
                walk.early.iter().filter_map(|it| self.own_row(walk, it)).filter(|it| seen.contains(it)).map(|it| it.0),
            );
            seen.extend(walk.early.iter().chain(&walk.late).filter_map(|it| self.own_row(walk, it)));
        }
        again.sort_unstable();
        again.dedup();
        again.into_iter().map(|array| self.space.nest.func.elem(array).bytes().div_ceil(4)).reduce(|x, y| x + y)
    }

    /// Replaces what a round has `loaded` by what is held, and holds the rest.
    pub fn reuse(&mut self, walk: &Walk, loaded: &mut [Value]) {
        for (access, values) in walk.early.iter().zip(loaded.chunks_mut(walk.length() as usize)) {
            let Some(own) = self.own_row(walk, access) else { continue };
            match self.rows.iter().rfind(|it| it.0 == own) {
                Some((_, held)) => values.copy_from_slice(held),
                None => self.rows.push((own, values.to_vec())),
            }
        }
    }

    /// Holds what the lanes of a round store. Gives the walk without the stores that a later loop overwrites.
    pub fn absorb(&mut self, b: &mut Builder, walk: &Walk, lanes: &[Lane]) -> Walk {
        let (func, mut rest) = (&self.space.nest.func, walk.clone());
        let later = self.loops.iter().skip_while(|it| it.walk.loops != walk.loops).skip(1);
        for store in &walk.late {
            let Some(own) = self.own_row(walk, store) else { continue };
            let stored = |lane: &Lane| {
                let value = lane.copier.value(b.func, func, func[store.inst].args[2]);
                b.narrow(func.elem(store.array), value)
            };
            self.rows.push((own, lanes.iter().map(stored).collect()));
            if later.clone().flat_map(|it| &it.walk.late).any(|it| it.array == store.array) {
                rest.late.retain(|it| it.inst != store.inst);
            }
        }
        rest
    }
}
