//! Keeps an object that is in several places one object on the heap.
//!
//! Columns hold copies, and merges make them. So the objects of a class that is both shared and returned have one more field, their origin: a
//! number made of the instruction that created them and the iterations of the loops around it. It merges as any other
//! number does, and Java makes one object of the copies that agree in it.

use cortado_ir::{BinaryOp, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ClassId;
use crate::translate::objects::{Identity, Kind, Object};
use crate::translate::slot::{ObjectId, Slot};
use crate::translate::{Result, Stop, Translator};

/// Odd and large, so that different counts give different origins.
const SPREAD: i64 = 0x2545_f491_4f6c_dd1d;

/// What shows that two objects may be one.
#[derive(Default)]
pub struct Sharing {
    /// For each object that a merge or a loop has made, those that it stands for.
    sources: FxHashMap<ObjectId, Vec<ObjectId>>,
    /// The objects that are in columns or in the result.
    placed: FxHashSet<ObjectId>,
}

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

    /// Notes that an object stands for another on some path.
    pub(in crate::translate) fn note_merged(&mut self, merged: ObjectId, source: &Slot) {
        if let Slot::Object(source) = *source
            && source != merged
        {
            self.sharing.sources.entry(merged).or_default().push(source);
        }
    }

    pub(super) fn note_loaded(&mut self, id: ObjectId) {
        self.sharing.placed.insert(id);
    }

    /// An object and all that it may stand for.
    fn ancestors(&self, id: ObjectId) -> FxHashSet<ObjectId> {
        let (mut found, mut unvisited) = (FxHashSet::default(), vec![id]);
        while let Some(next) = unvisited.pop() {
            if found.insert(next) {
                unvisited.extend(self.sharing.sources.get(&next).into_iter().flatten());
            }
        }
        found
    }

    pub(super) fn note_stored(&mut self, id: ObjectId) -> Result<()> {
        let (class, ancestors) = (self.objects[id.0].class, self.ancestors(id));
        let is_unknown =
            |id: &ObjectId| self.objects[id.0].identity != Identity::Own && !self.sharing.sources.contains_key(id);
        let is_shared =
            ancestors.iter().any(|id| self.sharing.placed.contains(id) || !self.is_fresh(*id) || is_unknown(id));
        self.sharing.placed.extend(ancestors);
        let is_new = is_shared && self.known.layouts.shared.insert(class);
        self.restart_for_origin(class, is_new)
    }

    /// For an object that is returned other than as an element of columns.
    pub(in crate::translate) fn note_returned(&mut self, id: ObjectId) -> Result<()> {
        let (class, ancestors) = (self.objects[id.0].class, self.ancestors(id));
        let is_shared = !ancestors.is_disjoint(&self.sharing.placed);
        self.sharing.placed.extend(ancestors);
        let layouts = &mut self.known.layouts;
        let is_new = is_shared && (layouts.shared.insert(class) | layouts.escaping.insert(class));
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
