//! Writes to static fields, and to fields of single objects that exist outside the work.
//!
//! Each such field is one slot of a made-up object that every method's caller holds. So it merges and is carried by
//! loops as a local would be, and `w.total += x` is a reduction. What the slots hold at the end is part of the result,
//! and Java stores it once the work has succeeded. A write to a field that has no slot yet starts translation again.

use std::sync::Arc;

use cortado_ir::Value;
use rustc_hash::FxHashSet;

use super::objects::{Identity, Kind};
use super::slot::{ObjectId, Slot};
use super::{Obstacle, Result, Stop, Translator};
use crate::{ClassId, Input, InputId, Source};

/// The object whose slots are the written fields.
pub const OUTSIDE: ObjectId = ObjectId(0);

/// A field, by the class that declares it.
pub type FieldName = (ClassId, Arc<str>);

/// What holds from one attempt to the next.
#[derive(Default)]
pub struct Writes {
    /// The fields that are written in any object that exists outside the work.
    pub fields: FxHashSet<FieldName>,
    /// The object and the field of each slot. A static field has no object.
    places: Vec<(Option<InputId>, FieldName)>,
}

pub fn source(object: Option<InputId>, (class, name): &FieldName) -> Source {
    Source::Field { object, class: *class, name: name.clone() }
}

impl Translator<'_, '_> {
    /// Makes [`OUTSIDE`], before any other object.
    pub(super) fn hold_written_fields(&mut self) -> Result<()> {
        let places = self.known.writes.places.clone();
        let slots =
            places.iter().map(|(object, field)| self.at_submit(source(*object, field))).collect::<Result<_>>()?;
        self.allocate(ClassId::LIBRARY, Kind::Outside, slots);
        Ok(())
    }

    /// A field that is set up on first use has usually been set up already. Compiling for the state of its flag or its
    /// array leaves that write out of the loops, which it would otherwise put in order.
    fn at_submit(&mut self, source: Source) -> Result<Slot> {
        let (slot, id) = self.input_and_id(source)?;
        match self.known.answers.get(id) {
            Input::Scalar(cortado_ir::Elem::Boolean) => return self.specialised(id),
            Input::Array(_)
                if let Slot::Array(array) = &slot
                    && self.flag(Source::Present(id))? =>
            {
                self.present.insert(array.data());
            }
            Input::Rectangular(..) | Input::Ragged(_) if let Slot::Array(array) = &slot => {
                self.present.insert(array.data());
            }
            _ => {}
        }
        Ok(slot)
    }

    /// A `boolean` that the work is compiled for.
    pub(super) fn flag(&mut self, source: Source) -> Result<bool> {
        let (_, id) = self.input_and_id(source)?;
        let Slot::Number(value) = self.specialised(id)? else { return Ok(false) };
        Ok(self.func.int(value) != Some(0))
    }

    /// Whether these are the elements of an array that is known not to be null.
    pub(super) fn is_known_present(&self, data: Value) -> bool {
        self.present.contains(&data)
    }

    fn place_of(&mut self, object: Option<InputId>, field: &FieldName) -> Result<Option<usize>> {
        let places = self.known.writes.places.iter().enumerate().filter(|(_, place)| place.1 == *field);
        let candidates: Vec<_> = places.map(|(at, place)| (at, place.0)).collect();
        if let Some(&(at, _)) = candidates.iter().find(|&&(_, other)| other == object) {
            return Ok(Some(at));
        }
        for (at, other) in candidates {
            if let (Some(a), Some(b)) = (object, other)
                && self.flag(Source::Same(a, b))?
            {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    pub(super) fn read_outside(&mut self, object: Option<InputId>, field: &FieldName) -> Result<Slot> {
        match self.place_of(object, field)? {
            Some(at) => Ok(self.state.heap[&OUTSIDE][at].clone()),
            None => self.input(source(object, field)),
        }
    }

    pub(super) fn write_outside(&mut self, object: Option<InputId>, field: &FieldName, value: Slot) -> Result<()> {
        self.require_writable(field)?;
        if let Some(at) = self.place_of(object, field)? {
            return self.assign(OUTSIDE, at, value);
        }
        // A field that cannot be read is refused here, where it is used.
        self.input(source(object, field))?;
        self.known.writes.fields.insert(field.clone());
        self.known.writes.places.push((object, field.clone()));
        Err(Stop::Restart)
    }

    /// A grid's threads all see the same fields, and nothing orders their writes.
    pub(super) fn require_writable(&self, (_, name): &FieldName) -> Result<()> {
        match self.objects[OUTSIDE.0].identity {
            Identity::Own => Ok(()),
            _ => Err(self.refuse(Obstacle::SharedWrite(name.clone()))),
        }
    }

    /// Each field that may have changed: its object, the input that it was at submit, and what it holds now.
    pub(super) fn changed_fields(&mut self) -> Result<Vec<(Option<InputId>, InputId, Slot)>> {
        let mut changed = Vec::new();
        for (at, (object, field)) in self.known.writes.places.clone().iter().enumerate() {
            let (_, id) = self.input_and_id(source(*object, field))?;
            let now = self.state.heap[&OUTSIDE][at].clone();
            if now != self.at_submit(source(*object, field))? {
                changed.push((*object, id, now));
            }
        }
        Ok(changed)
    }
}
