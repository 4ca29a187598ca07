//! Stored objects that are written: a reference to one is its position and its columns.

use std::sync::Arc;

use cortado_ir::Value;

use super::layout::{Home, Variant};
use super::{elem_for, values_of};
use crate::ClassId;
use crate::classes::Field;
use crate::classfile::JavaType;
use crate::translate::objects::{Identity, Kind, Object};
use crate::translate::slot::{ObjectId, Slot};
use crate::translate::{Result, Translator, UNVERIFIABLE};

pub fn viewed_variant(view: &Object) -> Option<Variant> {
    let Kind::View(layout) = &view.kind else { return None };
    let part = |field: &Field| match field.ty {
        JavaType::Primitive(elem) => Some(elem_for(elem.value_type())),
        _ => None,
    };
    let viewed = Object { kind: Kind::Instance(layout.clone()), ..view.clone() };
    Some(Variant::Object(viewed, layout.iter().map(part).collect()))
}

impl Translator<'_, '_> {
    pub(super) fn view(&mut self, object: &Object, columns: &[Value], at: Value) -> Slot {
        let Kind::Instance(layout) = &object.kind else { return Slot::Dead };
        let fields = [Slot::Number(at)].into_iter().chain(self.column_slots(columns)).collect();
        let view = self.allocate(object.class, Kind::View(layout.clone()), fields);
        self.newest_object().identity = Identity::Copy;
        view
    }

    /// The variant that a view is of, its position and its columns.
    fn open_view(&self, id: ObjectId) -> Result<(Variant, Value, Vec<Value>)> {
        let (variant, values) =
            viewed_variant(&self.objects[id.0]).zip(values_of(&self.state.heap[&id])).ok_or(UNVERIFIABLE)?;
        Ok((variant, values[0], values[1..].to_vec()))
    }

    /// Reads a field of a view, or writes it if there is a value.
    pub(in crate::translate) fn use_viewed_field(
        &mut self,
        id: ObjectId,
        (owner, name): (ClassId, &Arc<str>),
        value: Option<&Slot>,
    ) -> Result<Slot> {
        let (variant, at, columns) = self.open_view(id)?;
        let Variant::Object(object, parts) = &variant else { return Err(UNVERIFIABLE.into()) };
        let is_named = |field: &usize| object.field(*field).is_some_and(|it| it.class == owner && it.name == *name);
        let field = (0..parts.len()).find(is_named).ok_or(UNVERIFIABLE)?;
        let (own, home) = (self.divide_fields(&variant, &columns)?[field], Home::Field(object.class, field));
        match (parts[field], value) {
            (Some(_), None) => return Ok(Slot::Number(self.ir().load(own[0], at))),
            (None, None) => return self.load_variant(&home, own, at, true),
            (Some(elem), Some(value)) => {
                let value = self.number(value, elem.value_type())?;
                self.ir().store(own[0], at, value);
            }
            (None, Some(value)) => self.store_over(&home, own, at, value)?,
        }
        Ok(Slot::Dead)
    }

    /// What a view holds now, as a copy; and any other reference as it is.
    pub(in crate::translate) fn snapshot(&mut self, slot: &Slot) -> Result<Slot> {
        match *slot {
            Slot::Object(id) if matches!(self.objects[id.0].kind, Kind::View(_)) => {
                let (variant, at, columns) = self.open_view(id)?;
                self.load_copy(&variant, &columns, at, false)
            }
            _ => Ok(slot.clone()),
        }
    }
}
