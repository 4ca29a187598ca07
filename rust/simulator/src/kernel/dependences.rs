//! Finds iterations of a `@Parallel` loop that depend on each other, by noting who touches each element of the arrays
//! that the kernel writes.
//!
//! Two threads run different iterations, so an element that one writes and another touches shows a dependence. So
//! does a constant load of an element that any thread has written, since the compiler makes a load constant only if
//! no store of the same iteration can come before it.

use std::num::NonZeroU32;

use cortado_ir::{Hazard, Loc};

use super::Violation;
use super::memory::{Access, View};

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub thread: NonZeroU32,
    pub loc: Loc,
}

/// The touches of up to two different threads, which is enough to find one that is not the next to come.
#[derive(Clone, Copy, Default)]
struct Touches([Option<Touch>; 2]);

impl Touches {
    fn by_other_than(self, touch: Touch) -> Option<Touch> {
        self.0.into_iter().flatten().find(|earlier| earlier.thread != touch.thread)
    }

    fn add(&mut self, touch: Touch) {
        let is_other = self.0[0].is_some_and(|first| first.thread != touch.thread);
        self.0[usize::from(is_other)] = Some(touch);
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    reads: Touches,
    writes: Touches,
    /// What was written last. Iterations may all write the same value.
    bits: u64,
}

/// For the place of each array that the kernel may write, the history of its elements.
#[derive(Default)]
pub(super) struct Dependences(Vec<(u64, Vec<History>)>);

impl Dependences {
    pub fn watch(&mut self, array: View) {
        if array.length > 0 && self.0.iter().all(|(place, _)| *place != array.place) {
            self.0.push((array.place, vec![History::default(); array.length as usize]));
        }
    }

    /// Empty for an array that is not watched, and for an access that is out of bounds.
    fn histories(&mut self, access: Access) -> &mut [History] {
        let array = self.0.iter_mut().find(|(place, _)| *place == access.view.place);
        let elements =
            array.and_then(|(_, all)| all.get_mut(access.index as usize..)?.get_mut(..access.count as usize));
        elements.unwrap_or_default()
    }

    pub fn read(&mut self, access: Access, touch: Touch, is_constant: bool) -> Result<(), Violation> {
        for history in self.histories(access) {
            if let Some(write) = history.writes.by_other_than(touch).or(history.writes.0[0].filter(|_| is_constant)) {
                return Err(Violation::Hazard(Hazard::ReadDepends, [write.loc, touch.loc]));
            }
            history.reads.add(touch);
        }
        Ok(())
    }

    pub fn write(&mut self, access: Access, touch: Touch, values: &[u64]) -> Result<(), Violation> {
        for (history, &bits) in self.histories(access).iter_mut().zip(values) {
            if let Some(read) = history.reads.by_other_than(touch) {
                return Err(Violation::Hazard(Hazard::ReadDepends, [touch.loc, read.loc]));
            }
            if let Some(write) = history.writes.by_other_than(touch).filter(|_| history.bits != bits) {
                return Err(Violation::Hazard(Hazard::WritesDepend, [write.loc, touch.loc]));
            }
            history.writes.add(touch);
            history.bits = bits;
        }
        Ok(())
    }
}
