//! Mutable objects that a callee may have replaced in a loop, as `hit` does with `record.point = new Vector(..)`.
//!
//! The callee cannot know that nothing else holds the old object, so it leaves a choice between the two. A loop's header
//! has room for one of each class.

use std::rc::Rc;

use crate::translate::choices::Choice;
use crate::translate::loops::Header;
use crate::translate::slot::Slot;
use crate::translate::{Result, Translator};

impl Translator<'_, '_> {
    /// Merges the options of each such choice where the old object has no other holder.
    pub(in crate::translate) fn merge_replaced(&mut self, header: &Header) -> Result<()> {
        if header.carried.is_empty() {
            return Ok(());
        }
        let mut tries = self.replaced_choices(header).len();
        for (local, expected) in self.state.locals.iter_mut().zip(&header.state.locals) {
            if tries > 0 && *expected == Slot::Dead {
                *local = Slot::Dead;
            }
        }
        while let Some(choice) = self.replaced_choices(header).pop().filter(|_| tries > 0) {
            self.for_each_option(&choice, |this, option| {
                this.assume_option(&choice, option);
                this.state.collect_garbage(this.first_own_object());
                Ok(None)
            })?;
            tries -= 1;
        }
        Ok(())
    }

    fn replaced_choices(&self, header: &Header) -> Vec<Rc<Choice>> {
        let is_replaced = |slot: &&Slot| {
            let mut carried =
                slot.objects().filter(|id| header.carried.contains(id) && self.objects[id.0].is_mutable());
            carried.any(|old| slot.objects().any(|new| new != old && self.objects[new.0].is_like(&self.objects[old.0])))
        };
        let slots = self.state.locals.iter().chain(self.state.heap.values().flat_map(|fields| fields.iter()));
        let choice = |slot: &Slot| if let Slot::Choice(choice) = slot { Some(choice.clone()) } else { None };
        slots.filter(is_replaced).filter_map(choice).collect()
    }

    /// Puts an option in the place of its choice, on a path where it is the chosen one.
    pub(super) fn assume_option(&mut self, choice: &Rc<Choice>, option: &Slot) {
        let (whole, state) = (Slot::Choice(choice.clone()), &mut self.state);
        let objects = state.heap.values_mut().filter(|fields| fields.contains(&whole));
        let fields = objects.flat_map(|fields| Rc::make_mut(fields).iter_mut());
        state.locals.iter_mut().chain(fields).filter(|slot| **slot == whole).for_each(|slot| *slot = option.clone());
    }
}
