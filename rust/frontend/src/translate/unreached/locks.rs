//! `synchronized`, which does nothing on an object that no other thread can see.

use cortado_ir::Op;

use crate::translate::objects::Identity;
use crate::translate::slot::{Layout, Slot};
use crate::translate::{Obstacle, Result, Translator};

impl Translator<'_, '_> {
    /// Enters or leaves the monitor of an object, or of a class if there is none.
    pub(in crate::translate) fn lock(&mut self, object: Option<&Slot>) -> Result<()> {
        match object {
            Some(object) if object.options().all(|(_, option)| self.is_private(option)) => Ok(()),
            _ => Err(self.refuse(Obstacle::Synchronized)),
        }
    }

    /// What the work creates reaches other threads only once it has ended. A grid's threads share what came before
    /// the grid, and such objects are not their `Own`.
    fn is_private(&self, object: &Slot) -> bool {
        match object {
            Slot::Object(id) => self.objects[id.0].identity == Identity::Own,
            Slot::Array(array) if array.form.layout == Layout::Whole && self.grid_depth.is_none() => {
                self.func[array.data()].op == Op::NewArray
            }
            _ => false,
        }
    }
}
