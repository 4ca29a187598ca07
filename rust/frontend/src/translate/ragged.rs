//! `new int[n][]`, whose rows are given new arrays.
//!
//! The rows share one flat array, in which each has room for the longest. That length is needed before any row is
//! created, so a loop ahead of the allocation repeats the computation of each row's length. It only estimates: a row
//! that turns out longer has the work refused.
//!
//! If one loop gives row `i` its array, that array is made in its place. Rows that come in any other way are copied in,
//! as `replaced_rows` does, and the longest is estimated from the expressions for their lengths.

use cortado_ir::{Block, Cond, Elem, Loc, Op, SiteId, Value};

use super::estimate::Sizing;
use super::method::CallPath;
use super::slot::{Array, Layout, Slot};
use super::{Obstacle, Result, Stop, Translator, placement};

pub struct NewRows {
    pub array: Array,
    pub count: Value,
    /// Of the longest row.
    pub sizing: Sizing,
    pub loc: Loc,
    path: CallPath,
    filling: Option<Filling>,
    /// The lengths of the rows that are copied in.
    lengths: Vec<(Value, Loc)>,
}

/// The one place where rows are stored.
#[derive(Clone, Copy)]
pub struct Filling {
    pub index: Value,
    pub row: Value,
    pub block: Block,
    pub loc: Loc,
}

impl Translator<'_, '_> {
    pub(super) fn new_rows(&mut self, elem: Elem, count: Value) -> Result<Array> {
        let [starts, lengths] = [(); 2].map(|()| self.zeroed(Elem::Int, count).data());
        let null = self.int(-1);
        self.counted_loop(count, false, |this, index| this.ir().store(lengths, index, null));

        let sizing = self.size_later();
        let total = self.element_total(count, sizing.size)?;
        let array = Array::new(elem, Layout::Ragged, &[self.zeroed(elem, total).data(), starts, lengths]);
        let (loc, path, lengths) = (self.loc(), self.call_path(), Vec::new());
        self.new_rows.push(NewRows { array: array.clone(), count, sizing, loc, path, filling: None, lengths });
        Ok(array)
    }

    /// Stores a row at an index that has been checked. Whether that can be done is known only once the loop is whole.
    pub(super) fn store_row(&mut self, array: &Array, index: Value, row: &Slot) -> Result<()> {
        if let Some(path) = self.thread_rows.get(&array.data()).filter(|_| !self.is_filled_in_turn(array)).cloned() {
            // A thread may replace the rows of a short array of its own, as in `sums[j] = ctx.mma(a, b, sums[j])`.
            self.known.separate_rows.insert(path);
            return Err(Stop::Restart);
        }
        let origin = self.sole_origin(array.data());
        let Some(at) = self.new_rows.iter().position(|rows| Some(rows.array.data()) == origin) else {
            return match *array.parts {
                [_, _, _, columns] if self.grid_depth.is_none() => self.replace_row(array, columns, index, row),
                _ => Err(self.refuse(Obstacle::RowReplaced)),
            };
        };
        let path = self.new_rows[at].path.clone();
        if let Slot::Array(row) = row
            && self.sole_origin(row.data()).is_some_and(|origin| self.func[origin].op != Op::NewArray)
        {
            // The rows are those of an input, so only references to them are stored.
            self.known.layouts.sites.insert(path);
            return Err(Stop::Restart);
        }
        if self.known.copied_rows.contains(&path) {
            if let Slot::Array(row) = row
                && row.form.layout == Layout::Whole
            {
                let length = self.sole_origin(row.data()).map(|new| (self.ir().length(new), self.loc()));
                self.new_rows[at].lengths.extend(length);
            }
            return self.replace_row(array, self.new_rows[at].sizing.size, index, row);
        }
        let row = match row {
            Slot::Array(row) if (row.form.elem, row.form.layout) == (array.form.elem, Layout::Whole) => {
                Some(row.data())
            }
            _ => None,
        };
        let is_new = |&row: &Value| self.func[row].op == Op::NewArray && !self.is_made_in_place(row);
        let Some(row) = row.filter(is_new).filter(|_| self.is_filled_in_turn(array)) else {
            self.known.copied_rows.insert(path);
            return Err(Stop::Restart);
        };
        let (length, longest) = (self.func[row].args[0], self.new_rows[at].sizing.size);
        let (site, mut ir) = (self.misjudged(self.loc()), self.ir());
        let (fits, start) = (ir.compare(Cond::Le, length, longest), ir.mul(index, longest));
        ir.check(site, fits, &[]);
        ir.store(array.parts[1], index, start);
        ir.store(array.parts[2], index, length);
        self.new_rows[at].filling = Some(Filling { index, row, block: self.block, loc: self.loc() });
        Ok(())
    }

    /// Whether a new array will be a row of some array from its start.
    pub(super) fn is_made_in_place(&self, row: Value) -> bool {
        self.new_rows.iter().any(|rows| rows.filling.is_some_and(|filling| filling.row == row))
    }

    /// Whether a store of a row would be the array's first.
    fn is_filled_in_turn(&self, array: &Array) -> bool {
        self.new_rows.iter().any(|rows| rows.array == *array && rows.filling.is_none())
    }

    fn misjudged(&mut self, loc: Loc) -> SiteId {
        self.source.add_conditional_refusal(Obstacle::RowsNotInTurn.at(loc))
    }

    /// Moves every stored row into its flat array.
    pub(super) fn place_rows(&mut self) -> Result<()> {
        for rows in std::mem::take(&mut self.new_rows) {
            self.charge(self.func.blocks.len() / 8)?;
            let Some(filling) = rows.filling else {
                self.size_for_longest(rows.sizing, &rows.lengths)?;
                continue;
            };
            let site = self.misjudged(filling.loc);
            if !placement::place(&mut self.func, &rows, filling, site) {
                self.known.copied_rows.insert(rows.path);
                return Err(Stop::Restart);
            }
        }
        Ok(())
    }
}
