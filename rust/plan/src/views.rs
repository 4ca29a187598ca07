//! Views: parts of arrays that host code uses as arrays of their own. Commands name only the arrays.

use std::ops::Range;

use cortado_ir::Elem;
use rustc_hash::FxHashMap;

use crate::ArrayId;

/// A register holds a view as its number with this bit set.
const VIEW_BIT: u64 = 1 << 62;
/// The table is not worth sweeping while it has fewer entries.
const LEAST_SWEPT: usize = 1024;

/// All or part of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct View {
    pub array: ArrayId,
    pub offset: u64,
    /// A whole number of elements.
    pub bytes: u64,
    pub elem: Elem,
}

impl View {
    fn width(&self) -> u64 {
        self.elem.bytes().into()
    }

    pub fn length(&self) -> i32 {
        i32::try_from(self.bytes / self.width()).unwrap_or(i32::MAX)
    }

    /// Where an element is in the array.
    pub fn offset_of(&self, index: u64) -> u64 {
        self.offset + index * self.width()
    }

    /// The bytes of the array that some elements take. The ends are inclusive, and may lie outside the view.
    pub fn range_of(&self, [low, high]: [i64; 2]) -> Range<u64> {
        let offset = |index: i64| self.offset_of((index.max(0) as u64).min(self.bytes / self.width()));
        offset(low)..offset(high.saturating_add(1))
    }

    /// Takes the operands of an [`cortado_ir::Op::View`].
    pub fn part(&self, offset: i64, length: i32, elem: Elem) -> View {
        let (offset, width) = ((offset as u64).min(self.bytes), u64::from(elem.bytes()));
        let length = (length.max(0) as u64).min((self.bytes - offset) / width);
        View { array: self.array, offset: self.offset + offset, bytes: length * width, elem }
    }
}

/// Gives equal views the same handle, since host code compares arrays by theirs.
#[derive(Debug, Default)]
pub(crate) struct Views {
    all: Vec<View>,
    numbers: FxHashMap<View, usize>,
    unused: Vec<usize>,
    /// How many the last sweep kept.
    kept: usize,
}

fn number(handle: u64) -> Option<usize> {
    (handle >> 62 == 1).then_some((handle ^ VIEW_BIT) as usize)
}

impl Views {
    pub fn get(&self, handle: u64) -> Option<View> {
        number(handle).map(|number| self.all[number])
    }

    pub fn handle(&mut self, view: View) -> u64 {
        let number = *self.numbers.entry(view).or_insert_with(|| match self.unused.pop() {
            Some(number) => {
                self.all[number] = view;
                number
            }
            None => {
                self.all.push(view);
                self.all.len() - 1
            }
        });
        VIEW_BIT | number as u64
    }

    pub fn needs_sweep(&self) -> bool {
        self.numbers.len() >= LEAST_SWEPT.max(2 * self.kept)
    }

    /// Forgets all but these, so that a long loop that makes views takes no more memory than a short one.
    pub fn sweep(&mut self, held: impl Iterator<Item = u64>) {
        self.numbers = held.filter_map(number).map(|number| (self.all[number], number)).collect();
        let is_unused = |number: &usize| self.numbers.get(&self.all[*number]) != Some(number);
        self.unused = (0..self.all.len()).filter(is_unused).collect();
        self.kept = self.numbers.len();
    }
}
