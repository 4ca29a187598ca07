//! Stores into arrays of objects that exist outside the work, and into the reference fields of the table's objects.
//!
//! They go to columns of their own, in which a place starts as "what was there at submit".

use cortado_ir::Value;

use super::layout::Home;
use crate::InputId;
use crate::translate::slot::Slot;
use crate::translate::{Result, Stop, Translator};

impl Translator<'_, '_> {
    /// Makes the columns, at the start of the work.
    pub(in crate::translate) fn hold_replaced_references(&mut self) -> Result<()> {
        for references in self.known.layouts.replaced.clone() {
            let columns = self.new_columns(&Home::Replaced(references), self.references[&references].count)?;
            self.replacements.push((references, columns));
        }
        Ok(())
    }

    fn replacements_of(&self, references: InputId) -> Option<Vec<Value>> {
        self.replacements.iter().find(|(id, _)| *id == references).map(|(_, columns)| columns.clone())
    }

    pub(in crate::translate) fn reference_in(&mut self, references: InputId, at: Value) -> Result<Slot> {
        match self.replacements_of(references) {
            Some(columns) => self.load_variant(&Home::Replaced(references), &columns, at, true),
            None => self.original_reference(references, at),
        }
    }

    pub(in crate::translate) fn replace_reference(&mut self, references: InputId, at: Value, by: &Slot) -> Result<()> {
        let Some(columns) = self.replacements_of(references) else {
            self.known.layouts.replaced.push(references);
            return Err(Stop::Restart);
        };
        self.store_over(&Home::Replaced(references), &columns, at, by)
    }
}
