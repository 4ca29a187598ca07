//! `new int[n][]`, filled by a loop that gives each row a new array.
//!
//! The rows share one flat array, in which each has room for the longest. That length is needed before any row is
//! created, so a loop ahead of the allocation repeats the computation of each row's length. It only estimates: a row
//! that turns out longer has the work refused.

use cortado_ir::{Block, Builder, Cond, Elem, Loc, Op, SiteId, Type, Value};

use super::slot::{Array, Layout, Slot};
use super::{Obstacle, Result, Stop, Translator, placement};

pub struct NewRows {
    pub array: Array,
    pub count: Value,
    /// Left empty for the estimating loop, which passes the longest length on to `allocation`.
    pub sizing: Block,
    pub allocation: Block,
    pub loc: Loc,
    filling: Option<Filling>,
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

        let [sizing, allocation] = [(); 2].map(|()| self.func.add_block());
        let (zero, longest) = (self.int(0), self.func.add_param(allocation, Type::I32));
        self.ir().jump(sizing, &[]);
        Builder::at(&mut self.func, sizing).jump(allocation, &[zero]);
        self.block = allocation;
        let total = self.element_total(count, longest)?;
        let array = Array::new(elem, Layout::Ragged, &[self.zeroed(elem, total).data(), starts, lengths]);
        self.new_rows.push(NewRows { array: array.clone(), count, sizing, allocation, loc: self.loc(), filling: None });
        Ok(array)
    }

    /// Stores a row at an index that has been checked. Whether that can be done is known only once the loop is whole.
    pub(super) fn store_row(&mut self, array: &Array, index: Value, row: &Slot) -> Result<()> {
        let at = self.new_rows.iter().position(|rows| rows.array == *array && rows.filling.is_none());
        let Some(at) = at else { return Err(self.row_replaced(array)) };
        let is_taken = |row| self.new_rows.iter().any(|rows| rows.filling.is_some_and(|filling| filling.row == row));
        let row = match row {
            Slot::Array(row) if (row.form.elem, row.form.layout) == (array.form.elem, Layout::Whole) => {
                Some(row.data())
            }
            _ => None,
        };
        let Some(row) = row.filter(|&row| self.func[row].op == Op::NewArray && !is_taken(row)) else {
            return Err(self.refuse(Obstacle::RowsNotInTurn));
        };
        let (length, longest) = (self.func[row].args[0], self.func[self.new_rows[at].allocation].params[0]);
        let (site, mut ir) = (self.misjudged(self.loc()), self.ir());
        let (fits, start) = (ir.compare(Cond::Le, length, longest), ir.mul(index, longest));
        ir.check(site, fits, &[]);
        ir.store(array.parts[1], index, start);
        ir.store(array.parts[2], index, length);
        self.new_rows[at].filling = Some(Filling { index, row, block: self.block, loc: self.loc() });
        Ok(())
    }

    fn misjudged(&mut self, loc: Loc) -> SiteId {
        self.source.add_conditional_refusal(Obstacle::RowsNotInTurn.at(loc))
    }

    /// Moves every stored row into its flat array.
    pub(super) fn place_rows(&mut self) -> Result<()> {
        for rows in std::mem::take(&mut self.new_rows) {
            let Some(filling) = rows.filling else { continue };
            self.charge(self.func.blocks.len() / 8)?;
            let site = self.misjudged(filling.loc);
            if !placement::place(&mut self.func, &rows, filling, site) {
                return Err(Stop::Refused(Obstacle::RowsNotInTurn.at(filling.loc).into()));
            }
        }
        Ok(())
    }
}
