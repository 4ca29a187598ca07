//! Which arrays of objects go into [the table](super::tables), and where their elements are in it.

use cortado_ir::{Type, Value};

use super::slot::Slot;
use super::{Result, Stop, Translator};
use crate::{ClassId, InputId, Property, Source};

/// An array of objects in the table: a range of some references.
#[derive(Clone, Copy)]
pub struct TabledArray {
    pub references: InputId,
    pub start: Value,
    pub length: Value,
}

impl Translator<'_, '_> {
    pub(super) fn goes_into_table(&mut self, input: InputId) -> Result<bool> {
        if let Some(&known) = self.known.tabled.decisions.get(&input) {
            return Ok(known);
        }
        let decision = self.classes().linker.is_bulk(input, false)?;
        self.known.tabled.decisions.insert(input, decision);
        Ok(decision)
    }

    /// Has later attempts take a short array as they would a long one. False if they do already.
    pub(super) fn put_into_table(&mut self, array: InputId) -> bool {
        self.known.tabled.decisions.insert(array, true) != Some(true)
    }

    /// Starts again if a loop writes to the elements of a short array. As rows they may be written side by side.
    pub(super) fn notice_written_elements(&mut self, choice: &Slot) -> Result<()> {
        let input = |(_, option): (usize, &Slot)| if let Slot::Input(it) = *option { Some(it) } else { None };
        let array = choice.options().filter_map(input).find_map(|it| self.known.answers.array_around(it));
        match array.filter(|_| self.loop_depth() > 0) {
            Some(array) if self.classes().linker.is_bulk(array, true)? && self.put_into_table(array) => {
                Err(Stop::Restart)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn tabled_array(&mut self, array: &Slot) -> Result<Option<TabledArray>> {
        let class = self.class_of(array)?;
        if !self.classes().info(class)?.name.starts_with('[') {
            return Ok(None);
        }
        if let Slot::Input(input) = *array
            && !self.known.tabled.classes.contains(&class)
        {
            let input = self.written_alias(input, class)?;
            if !self.goes_into_table(input)? {
                return Ok(None);
            }
            let (_, references) = self.input_and_id(Source::Elements(input))?;
            let (start, length) = (self.int(0), self.references[&references].count);
            return Ok(Some(TabledArray { references, start, length }));
        }
        let Some(row) = self.row_of(array)? else { return Ok(None) };
        if self.known.tabled.nested_arrays.insert(class) {
            self.unite_arrays(class)?;
        }
        let (start, length) = if self.flag(Source::Column(class, Property::IsRectangular))? {
            // Subscripts stay affine.
            let (length, first) = (self.input(Source::Column(class, Property::Width))?, self.first_row(class)?);
            let (width, position) = (self.number(&length, Type::I32)?, self.ir().sub(row, first));
            (Slot::Number(self.ir().mul(position, width)), length)
        } else {
            (self.read_column(class, Property::Start, row)?, self.read_column(class, Property::Length, row)?)
        };
        let (_, references) = self.input_and_id(Source::Column(class, Property::Elements))?;
        let (start, length) = (self.number(&start, Type::I32)?, self.number(&length, Type::I32)?);
        Ok(Some(TabledArray { references, start, length }))
    }

    /// The input through which an array is written, if that is another.
    fn written_alias(&mut self, input: InputId, class: ClassId) -> Result<InputId> {
        for (written, of) in self.known.tabled.written_arrays.clone() {
            if of == class && written.is_some_and(|it| it == input) {
                break;
            }
            if let (Some(written), true) = (written, of == class)
                && self.flag(Source::Same(input, written))?
            {
                return Ok(written);
            }
        }
        Ok(input)
    }

    /// Makes ready for a store into an array of objects that exists outside the work.
    pub(super) fn note_written_array(&mut self, array: &Slot) -> Result<()> {
        let class = self.class_of(array)?;
        let input = if let Slot::Input(input) = *array { Some(self.written_alias(input, class)?) } else { None };
        if self.known.tabled.written_arrays.contains(&(input, class)) {
            return Ok(());
        }
        self.known.tabled.written_arrays.push((input, class));
        input.into_iter().for_each(|input| _ = self.put_into_table(input));
        self.unite_arrays(class)?;
        Err(Stop::Restart)
    }

    /// Whether an array of objects may be stored to, under any name.
    pub(super) fn is_written_array(&mut self, array: &Slot) -> Result<bool> {
        let class = self.class_of(array)?;
        Ok(self.known.tabled.written_arrays.iter().any(|&(_, written)| written == class))
    }

    /// An array that is written may be both an input and reached through the table. All are then taken the second way.
    fn unite_arrays(&mut self, class: ClassId) -> Result<()> {
        let tabled = &mut self.known.tabled;
        let is_both = tabled.nested_arrays.contains(&class) && tabled.written_arrays.iter().any(|it| it.1 == class);
        if is_both && tabled.classes.insert(class) { Err(Stop::Restart) } else { Ok(()) }
    }
}
