//! Instance fields and static fields.

use std::rc::Rc;
use std::sync::Arc;

use super::objects::{Identity, Kind};
use super::slot::{ObjectId, Slot};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::classfile::{JavaType, Malformed, MemberRef};
use crate::{ClassId, Property};

impl Translator<'_, '_> {
    fn field_owner(&mut self, field: &MemberRef) -> Result<ClassId> {
        let named = self.class_named(&field.class)?;
        Ok(self.classes().field_owner(named, &field.name)?.ok_or(Malformed("it uses a field that does not exist"))?)
    }

    pub(super) fn get_static(&mut self, field: &MemberRef) -> Result<Slot> {
        if &*field.class == "java/lang/System" {
            return Err(self.refuse(Obstacle::InputOutput(format!("System.{}", field.name))));
        }
        let class = self.field_owner(field)?;
        self.initialise(class)?;
        let slot = self.read_outside(None, &(class, field.name.clone()))?;
        self.name_array(&slot, &field.name);
        Ok(slot)
    }

    pub(super) fn put_static(&mut self, field: &MemberRef) -> Result<()> {
        let value = self.pop_for(field)?;
        let class = self.field_owner(field)?;
        self.initialise(class)?;
        self.write_outside(None, &(class, field.name.clone()), value)
    }

    pub(super) fn get_field(&mut self, field: &MemberRef) -> Result<Slot> {
        let object = self.pop()?;
        let class = self.field_owner(field)?;
        let slot = self.read_field(&object, class, &field.name)?;
        self.name_array(&slot, &field.name);
        self.name_memory(&object, &slot);
        Ok(slot)
    }

    /// Reads a field that `class` declares.
    pub(super) fn read_field(&mut self, object: &Slot, class: ClassId, name: &Arc<str>) -> Result<Slot> {
        let field = (class, name.clone());
        if let Some(row) = self.row_for(object, &field)? {
            return self.read_column(class, Property::Field(name.clone()), row);
        }
        match *object {
            Slot::Object(id) if self.is_view(id) => self.use_viewed_field(id, (class, name), None),
            Slot::Object(id) => Ok(self.state.heap[&id][self.field_index(id, class, name)?].clone()),
            Slot::Input(input) => self.read_outside(Some(input), &field),
            Slot::Choice(_) if let Some(present) = self.without_null(object)? => self.read_field(&present, class, name),
            Slot::Choice(ref choice) => {
                let read = |this: &mut Self, option: &Slot| this.read_field(option, class, name).map(Some);
                Ok(self.for_each_option(choice, read)?.ok_or(UNVERIFIABLE)?)
            }
            _ => Err(self.unusable(object)),
        }
    }

    fn pop_for(&mut self, field: &MemberRef) -> Result<Slot> {
        let value = self.pop()?;
        if let JavaType::Primitive(elem) = JavaType::parse(&field.descriptor)? {
            self.number(&value, elem.value_type())?;
        }
        Ok(value)
    }

    pub(super) fn put_field(&mut self, field: &MemberRef) -> Result<()> {
        let (value, object) = (self.pop_for(field)?, self.pop()?);
        let class = self.field_owner(field)?;
        self.write_field(&object, class, &field.name, &value)
    }

    /// Writes a field that `class` declares.
    pub(super) fn write_field(&mut self, object: &Slot, class: ClassId, name: &Arc<str>, value: &Slot) -> Result<()> {
        let field = (class, name.clone());
        if let Some(row) = self.row_for(object, &field)? {
            return self.write_column(&field, row, value);
        }
        match *object {
            Slot::Object(id) if self.objects[id.0].identity == Identity::Own => {
                let at = self.field_index(id, class, name)?;
                self.assign(id, at, value.clone())
            }
            Slot::Object(id) if self.is_view(id) => self.use_viewed_field(id, (class, name), Some(value)).map(drop),
            Slot::Object(id) => {
                self.require_writable(&field)?;
                // This is a copy, of an input or of a stored object, and the next attempt makes none.
                match self.known.writes.fields.insert(field)
                    | self.known.layouts.mutated.insert(self.objects[id.0].class)
                {
                    true => Err(Stop::Restart),
                    false => Err(self.refuse(Obstacle::MixedReference)),
                }
            }
            Slot::Input(input) => self.write_outside(Some(input), &field, value.clone()),
            Slot::Choice(ref choice) => {
                self.notice_written_elements(object)?;
                let write =
                    |this: &mut Self, option: &Slot| this.write_field(option, class, name, value).map(|()| None);
                self.for_each_option(choice, write).map(drop)
            }
            _ => Err(self.unusable(object)),
        }
    }

    pub(super) fn assign(&mut self, object: ObjectId, at: usize, value: Slot) -> Result<()> {
        let fields = self.state.heap.get_mut(&object).map(Rc::make_mut);
        *fields.and_then(|fields| fields.get_mut(at)).ok_or(UNVERIFIABLE)? = value;
        Ok(())
    }

    fn is_view(&self, id: ObjectId) -> bool {
        matches!(self.objects[id.0].kind, Kind::View(_))
    }

    fn field_index(&self, object: ObjectId, class: ClassId, name: &str) -> Result<usize> {
        let object = &self.objects[object.0];
        let found =
            (0..).map_while(|at| object.field(at)).position(|field| field.class == class && &*field.name == name);
        found.ok_or_else(|| self.refuse(Obstacle::HiddenField(name.into())))
    }
}
