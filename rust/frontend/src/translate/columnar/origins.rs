//! Keeps an object that is in several places one object on the heap.
//!
//! Columns hold copies. So the objects of a class that is both shared and returned have one more field, their origin: a
//! number made of the instruction that created them and the iterations of the loops around it. It merges as any other
//! number does, and Java makes one object of the copies that agree in it.

use cortado_ir::{BinaryOp, Type, Value};

use crate::ClassId;
use crate::translate::objects::{Identity, Kind, Object};
use crate::translate::slot::{ObjectId, Slot};
use crate::translate::{Result, Stop, Translator};

/// Odd and large, so that different counts give different origins.
const SPREAD: i64 = 0x2545_f491_4f6c_dd1d;

impl Translator<'_, '_> {
    pub(in crate::translate) fn has_origin(&self, object: &Object) -> bool {
        self.known.layouts.has_origin(object.class) && matches!(object.kind, Kind::Instance(_))
    }

    /// Whether loops must count their iterations.
    pub(in crate::translate) fn needs_origins(&self) -> bool {
        self.known.layouts.shared.iter().any(|&class| self.known.layouts.has_origin(class))
    }

    /// A number for the current iteration of all the loops, and then `own`, an `I64`.
    pub(in crate::translate) fn serial(&mut self, own: Value) -> Value {
        let Some(outer) = self.iteration_serial() else { return own };
        let spread = self.ir().binary_with(BinaryOp::Mul, outer, SPREAD);
        self.ir().add(spread, own)
    }

    /// The fields that an object of this class has beyond Java's, when it is new.
    pub(in crate::translate) fn hidden_fields(&mut self, class: ClassId) -> Vec<Slot> {
        if !self.known.layouts.has_origin(class) {
            return Vec::new();
        }
        let site = self.func.constant(Type::I64, (self.objects.len() as u64) << 32);
        vec![Slot::Number(self.int(0)), Slot::Number(self.serial(site))]
    }

    /// Notes that an object is being stored or returned.
    pub(in crate::translate) fn note_placed(&mut self, id: ObjectId, is_first: bool) -> Result<()> {
        let (class, is_copy) = (self.objects[id.0].class, self.objects[id.0].identity != Identity::Own);
        let is_new = (!self.placed.insert(id) || is_copy || !is_first) && self.known.layouts.shared.insert(class);
        self.restart_for_origin(class, is_new)
    }

    pub(in crate::translate) fn note_escaping(&mut self, class: ClassId) -> Result<()> {
        let is_new = self.known.layouts.escaping.insert(class);
        self.restart_for_origin(class, is_new)
    }

    fn restart_for_origin(&mut self, class: ClassId, is_new: bool) -> Result<()> {
        if is_new && self.known.layouts.has_origin(class) {
            self.known.returned_classes.insert(class);
            return Err(Stop::Restart);
        }
        Ok(())
    }
}
