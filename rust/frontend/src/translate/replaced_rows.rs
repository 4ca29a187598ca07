//! Rows that are replaced by new ones, or swapped.
//!
//! Row `i` always stays at place `i` of its flat array, which keeps the loops around it affine. So a new row is copied
//! in, and a swap exchanges the contents of two rows. References to the rows follow their contents, or else become
//! unusable. An input is worked on as a copy, beside a list of which of its rows is where. Each row's contents go back
//! to that row in the end, and Java puts the rows in their new order.

use cortado_ir::{Block, Cond, Edge, Elem, Loc, Op, Value};

use super::results::Returned;
use super::slot::{Array, Layout, Slot};
use super::{Obstacle, Result, Stop, Translator};
use crate::{InputId, Source};

#[derive(Default)]
pub struct ReplacedRows {
    copies: Vec<WorkingCopy>,
    /// The first store of a swap, which is put off until the second.
    half_swap: Option<HalfSwap>,
    /// Each value whose rows have been replaced, and the one array that it was taken to be.
    assumed: Vec<(Value, Value, Loc)>,
}

#[derive(Clone)]
struct WorkingCopy {
    input: InputId,
    original: Array,
    copy: Array,
    /// For each place, the number of the input's row that is there, or -1 for a new one.
    order: Value,
    has_new_rows: bool,
}

struct HalfSwap {
    origin: Value,
    from: Value,
    to: Value,
    block: Block,
    instructions: usize,
    loc: Loc,
}

impl Translator<'_, '_> {
    /// Makes the working copies, at the start of the work.
    pub(super) fn hold_working_copies(&mut self) -> Result<()> {
        for input in self.known.reordered_inputs.clone() {
            let Slot::Array(original) = self.inputs[input.0 as usize].clone() else { continue };
            let (elem, count) = (original.form.elem, original.parts[2]);
            let total = self.ir().mul(count, original.parts[3]);
            let (data, zero) = (self.zeroed(elem, total).data(), self.int(0));
            let copy = Array::new(elem, original.form.layout, &[data, zero, count, original.parts[3]]);
            let order = self.zeroed(Elem::Int, count).data();
            self.counted_loop(count, false, |this, index| {
                let [from, to] = [&original, &copy].map(|array| this.row(array, index));
                this.copy_back(&from, &to);
                this.ir().store(order, index, index);
            });
            self.replaced_rows.copies.push(WorkingCopy { input, original, copy, order, has_new_rows: false });
        }
        Ok(())
    }

    /// What stands for an input in the work.
    pub(super) fn working_copy(&mut self, input: InputId, slot: Slot) -> Result<Slot> {
        for held in self.replaced_rows.copies.clone() {
            let may_be = slot.form() == Some(held.original.form);
            if may_be && (input == held.input || self.flag(Source::Same(input, held.input))?) {
                return Ok(Slot::Array(held.copy));
            }
        }
        Ok(slot)
    }

    /// Stores a row that is new, or that is one half of a swap. Each row has room for `stride` elements.
    pub(super) fn replace_row(&mut self, array: &Array, stride: Value, index: Value, row: &Slot) -> Result<()> {
        let origin = self.sole_origin(array.data()).filter(|_| !self.is_in_procedure());
        let origin = origin.ok_or_else(|| self.refuse(Obstacle::RowReplaced))?;
        if self.func[origin].op != Op::NewArray {
            let is_it = |slot: &Slot| matches!(slot, Slot::Array(it) if it.data() == origin && it.form == array.form);
            let input = self.inputs.iter().position(is_it).filter(|_| array.form.layout == Layout::Rectangular(2));
            self.known.reordered_inputs.push(InputId(input.ok_or_else(|| self.refuse(Obstacle::RowReplaced))? as u32));
            return Err(Stop::Restart);
        }
        self.replaced_rows.assumed.push((array.data(), origin, self.loc()));
        let place = self.row_number(array, index);
        match row {
            Slot::Array(row) if row.form.layout == Layout::Row && self.sole_origin(row.data()) == Some(origin) => {
                self.store_half_swap(array, origin, stride, [row.parts[3], place])
            }
            _ if self.replaced_rows.half_swap.is_some() => Err(self.refuse(Obstacle::RowReplaced)),
            Slot::Array(row) if row.form.elem == array.form.elem && self.fresh_array(row).is_some() => {
                self.copy_row_in(array, origin, stride, place, row)
            }
            Slot::Null if array.form.layout == Layout::Ragged => {
                self.forget_rows(origin, |_| None);
                let none = self.int(-1);
                self.ir().store(array.parts[2], index, none);
                Ok(())
            }
            _ => Err(self.refuse(Obstacle::RowReplaced)),
        }
    }

    fn row_number(&mut self, array: &Array, index: Value) -> Value {
        if array.form.layout == Layout::Ragged { index } else { self.row(array, index).parts[3] }
    }

    fn row_at(&mut self, array: &Array, stride: Value, place: Value, length: Value) -> Array {
        let start = self.ir().mul(place, stride);
        Array::new(array.form.elem, Layout::Row, &[array.data(), start, length, place])
    }

    /// Replaces the references to an array's rows, or makes them unusable.
    fn forget_rows(&mut self, origin: Value, replacement: impl Fn(&Slot) -> Option<Slot>) {
        let origins = self.origins();
        let is_row = |it: &Array| it.form.layout == Layout::Row && origins.of(it.data()).contains(&origin);
        self.redirect(|slot| matches!(slot, Slot::Array(it) if is_row(it)), replacement);
    }

    fn copy_row_in(&mut self, array: &Array, origin: Value, stride: Value, place: Value, row: &Array) -> Result<()> {
        let (length, is_ragged) = (self.length_or_null(row), array.form.layout == Layout::Ragged);
        let fits = self.ir().compare(if is_ragged { Cond::LeUnsigned } else { Cond::Eq }, length, stride);
        self.refuse_at_run_time(fits, if is_ragged { Obstacle::RowsNotInTurn } else { Obstacle::RowResized });
        let target = self.row_at(array, stride, place, if is_ragged { length } else { stride });
        if is_ragged {
            self.ir().store(array.parts[1], place, target.parts[1]);
            self.ir().store(array.parts[2], place, length);
        }
        if let Some(held) = self.replaced_rows.copies.iter_mut().find(|held| held.copy.data() == origin) {
            held.has_new_rows = true;
            let (held, none) = (held.clone(), self.int(-1));
            self.give_row_back(&held, place);
            self.ir().store(held.order, place, none);
        }
        self.forget_rows(origin, |_| None);
        self.move_array(row, &target);
        Ok(())
    }

    /// Copies what is at a place to the input's row that it stands for, if there is one.
    fn give_row_back(&mut self, held: &WorkingCopy, place: Value) {
        let (number, zero) = (self.ir().load(held.order, place), self.int(0));
        let is_old = self.ir().compare(Cond::Le, zero, number);
        let [copying, done] = [(); 2].map(|()| self.func.add_block());
        self.ir().branch(is_old, Edge::new(copying, &[]), Edge::new(done, &[]));
        self.block = copying;
        let (from, to) = (self.row(&held.copy, place), self.row(&held.original, number));
        self.copy_back(&from, &to);
        self.ir().jump(done, &[]);
        self.block = done;
    }

    fn store_half_swap(&mut self, array: &Array, origin: Value, stride: Value, [from, to]: [Value; 2]) -> Result<()> {
        let (block, instructions) = (self.block, self.func[self.block].insts.len());
        let Some(first) = self.replaced_rows.half_swap.take() else {
            self.replaced_rows.half_swap = Some(HalfSwap { origin, from, to, block, instructions, loc: self.loc() });
            return Ok(());
        };
        let origins = self.origins();
        let is_harmless = |&value: &Value| match self.func[value].op {
            Op::Load | Op::Store => !origins.of(self.func[value].args[0]).contains(&origin),
            op => op.is_pure() || matches!(op, Op::Check(_)),
        };
        if (first.origin, first.block) != (origin, block)
            || !self.func[block].insts[first.instructions..].iter().all(is_harmless)
        {
            return Err(self.refuse(Obstacle::RowReplaced));
        }
        let undoes = [(from, first.to), (to, first.from)].map(|(a, b)| self.ir().compare(Cond::Eq, a, b));
        let is_swap = self.ir().all(undoes);
        self.refuse_at_run_time(is_swap, Obstacle::RowReplaced);
        self.swap_rows(array, origin, stride, [first.from, first.to]);
        Ok(())
    }

    /// A row that is taken between the two stores of a swap would be the wrong one.
    pub(super) fn require_no_half_swap(&self, array: &Array) -> Result<()> {
        match &self.replaced_rows.half_swap {
            Some(half) if self.origins().of(array.data()).contains(&half.origin) => {
                Err(self.refuse(Obstacle::RowReplaced))
            }
            _ => Ok(()),
        }
    }

    fn swap_rows(&mut self, array: &Array, origin: Value, stride: Value, places: [Value; 2]) {
        let rows = places.map(|place| self.row_at(array, stride, place, stride));
        self.counted_loop(stride, false, |this, column| {
            let cells = rows.each_ref().map(|row| this.position(row, column));
            this.exchange(array.data(), cells);
        });
        if array.form.layout == Layout::Ragged {
            self.exchange(array.parts[2], places);
            rows.iter().for_each(|row| self.ir().store(array.parts[1], row.parts[3], row.parts[1]));
        }
        if let Some(order) = self.replaced_rows.copies.iter().find(|it| it.copy.data() == origin).map(|it| it.order) {
            self.exchange(order, places);
        }

        let slots =
            self.state.locals.iter().chain(&self.state.stack).chain(self.state.heap.values().flat_map(|it| it.iter()));
        let held: Vec<_> =
            slots.filter_map(|slot| if let Slot::Array(it) = slot { Some(it.clone()) } else { None }).collect();
        let mut moved = Vec::new();
        for row in held.into_iter().filter(|it| it.form.layout == Layout::Row && it.form.elem == array.form.elem) {
            if self.sole_origin(row.data()) == Some(origin) {
                let [is_first, is_second] = places.map(|place| self.ir().compare(Cond::Eq, row.parts[3], place));
                let otherwise = self.ir().select(is_second, places[0], row.parts[3]);
                let place = match places.iter().position(|&place| place == row.parts[3]) {
                    Some(at) => places[1 - at],
                    None => self.ir().select(is_first, places[1], otherwise),
                };
                let new = self.row_at(array, stride, place, row.parts[2]);
                moved.push((Slot::Array(row), Slot::Array(new)));
            }
        }
        self.forget_rows(origin, |slot| moved.iter().find(|(old, _)| old == slot).map(|(_, new)| new.clone()));
    }

    fn exchange(&mut self, data: Value, [a, b]: [Value; 2]) {
        let [first, second] = [a, b].map(|at| self.ir().load(data, at));
        self.ir().store(data, a, second);
        self.ir().store(data, b, first);
    }

    pub(super) fn is_working_copy(&self, origin: Value) -> bool {
        self.replaced_rows.copies.iter().any(|held| held.copy.data() == origin)
    }

    /// The input that an array is the working copy of. One of its rows cannot be returned.
    pub(super) fn copied_input(&mut self, array: &Array) -> Result<Option<InputId>> {
        if self.replaced_rows.copies.is_empty() {
            return Ok(None);
        }
        let origin = self.sole_origin(array.data());
        match self.replaced_rows.copies.iter().find(|held| Some(held.copy.data()) == origin) {
            Some(held) if held.copy.form != array.form => {
                Err(self.refuse(Obstacle::Unreturnable("row of an argument whose rows change places".to_owned())))
            }
            found => Ok(found.map(|held| held.input)),
        }
    }

    /// Gives each input's rows their contents back. Returns its order, and its copy if that has new rows.
    pub(super) fn return_working_copies(&mut self, returned: &mut Returned) -> Vec<(InputId, bool)> {
        let mut inputs = Vec::new();
        for held in self.replaced_rows.copies.clone() {
            let header = Block::from_u32(self.func.blocks.len() as u32);
            self.counted_loop(held.copy.parts[2], false, |this, place| this.give_row_back(&held, place));
            // No row is in two places.
            self.func[header].vouched = true;
            returned.values.extend([held.order].into_iter().chain(held.has_new_rows.then(|| held.copy.data())));
            inputs.push((held.input, held.has_new_rows));
        }
        inputs
    }

    /// Checks, now that the loops are whole, that no reference to such an array may also be to another.
    pub(super) fn settle_replaced_rows(&mut self) -> Result<()> {
        let refusal = |loc| Err(Stop::Refused(Obstacle::RowReplaced.at(loc).into()));
        if let Some(half) = &self.replaced_rows.half_swap {
            return refusal(half.loc);
        }
        let copies = self.replaced_rows.copies.iter().map(|held| (held.copy.data(), held.copy.data(), self.exit));
        let assumed: Vec<_> = self.replaced_rows.assumed.iter().copied().chain(copies).collect();
        if assumed.is_empty() {
            return Ok(());
        }
        let origins = self.origins();
        let mixed: Vec<_> = self.func.values.keys().map(|value| origins.of(value)).filter(|of| of.len() > 1).collect();
        match assumed
            .iter()
            .find(|(data, origin, _)| origins.of(*data).len() > 1 || mixed.iter().any(|of| of.contains(origin)))
        {
            Some(&(.., loc)) => refusal(loc),
            None => Ok(()),
        }
    }
}
