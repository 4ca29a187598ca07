//! Instance fields and static fields.

use std::rc::Rc;
use std::sync::Arc;

use super::objects::Identity;
use super::slot::{ObjectId, Slot};
use super::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::classfile::{JavaType, Malformed, MemberRef};
use crate::{ClassId, Source};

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
        let slot = self.input(Source::Field { object: None, class, name: field.name.clone() })?;
        self.name_array(&slot, &field.name);
        Ok(slot)
    }

    pub(super) fn put_static(&mut self, field: &MemberRef) -> Result<()> {
        Err(self.refuse(Obstacle::StaticWrite(field.name.clone())))
    }

    pub(super) fn get_field(&mut self, field: &MemberRef) -> Result<Slot> {
        let object = self.pop()?;
        let class = self.field_owner(field)?;
        let slot = self.read_field(&object, class, &field.name)?;
        self.name_array(&slot, &field.name);
        Ok(slot)
    }

    /// Reads a field that `class` declares.
    pub(super) fn read_field(&mut self, object: &Slot, class: ClassId, name: &Arc<str>) -> Result<Slot> {
        match *object {
            Slot::Object(id) => Ok(self.state.heap[&id][self.field_index(id, class, name)?].clone()),
            Slot::Input(input) => self.input(Source::Field { object: Some(input), class, name: name.clone() }),
            Slot::Choice(ref choice) => {
                let read = |this: &mut Self, option: &Slot| this.read_field(option, class, name).map(Some);
                Ok(self.for_each_option(choice, read)?.ok_or(UNVERIFIABLE)?)
            }
            _ => Err(self.unusable(object)),
        }
    }

    pub(super) fn put_field(&mut self, field: &MemberRef) -> Result<()> {
        let (value, object) = (self.pop()?, self.pop()?);
        if let JavaType::Primitive(elem) = JavaType::parse(&field.descriptor)? {
            self.number(&value, elem.value_type())?;
        }
        self.write_field(&object, field, &value)
    }

    fn write_field(&mut self, object: &Slot, field: &MemberRef, value: &Slot) -> Result<()> {
        match *object {
            Slot::Object(id) if self.objects[id.0].identity == Identity::Own => {
                let class = self.field_owner(field)?;
                let at = self.field_index(id, class, &field.name)?;
                self.assign(id, at, value.clone())
            }
            Slot::Object(_) | Slot::Input(_) => Err(self.refuse(Obstacle::InputWrite(field.name.clone()))),
            Slot::Choice(ref choice) => self
                .for_each_option(choice, |this, option| this.write_field(option, field, value).map(|()| None))
                .map(drop),
            _ => Err(self.unusable(object)),
        }
    }

    pub(super) fn assign(&mut self, object: ObjectId, at: usize, value: Slot) -> Result<()> {
        let fields = self.state.heap.get_mut(&object).map(Rc::make_mut);
        *fields.and_then(|fields| fields.get_mut(at)).ok_or(UNVERIFIABLE)? = value;
        Ok(())
    }

    fn field_index(&self, object: ObjectId, class: ClassId, name: &str) -> Result<usize> {
        let object = &self.objects[object.0];
        let found =
            (0..).map_while(|at| object.field(at)).position(|field| field.class == class && &*field.name == name);
        found.ok_or_else(|| self.refuse(Obstacle::HiddenField(name.into())))
    }
}
