//! The methods of `Class`, and of `java.lang.reflect.Array`, on classes that are known while compiling.

use cortado_ir::{Elem, FaultKind, Op, Type};

use crate::classfile::{JavaType, array_name, box_class};
use crate::translate::objects::Kind;
use crate::translate::slot::{Opaque, Slot};
use crate::translate::strings::Text;
use crate::translate::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::{ClassId, Source};

/// As many as the JVM allows an array.
const MAX_RANK: i64 = 255;

fn class_slot(class: ClassId) -> Slot {
    Slot::Opaque(Opaque::Class(class))
}

impl Translator<'_, '_> {
    /// `getClass()`. An object that only stands in for the JVM's has a class that may not be looked at.
    pub(super) fn get_class(&mut self, object: &Slot) -> Result<Slot> {
        let present = self.is_present(object)?;
        self.check(FaultKind::Null, present, &[])?;
        let stands_in = match object {
            Slot::Object(id) => matches!(self.objects[id.0].kind, Kind::Lambda(_) | Kind::Download),
            other => matches!(other, Slot::Opaque(opaque) if !matches!(opaque, Opaque::Class(_))),
        };
        let class = if stands_in { None } else { Some(self.class_of(object)?) };
        Ok(match class {
            Some(class) if !self.classes().info(class)?.name.starts_with("dev/cortado/internal/") => class_slot(class),
            _ => Slot::Opaque(Opaque::Reflective),
        })
    }

    fn known_class(&mut self, slot: &Slot) -> Result<ClassId> {
        match self.class_value(slot)? {
            Some(class) => Ok(class),
            None if *slot == Slot::Null => Err(self.unusable(slot)),
            None => Err(self.refuse(Obstacle::Reflection)),
        }
    }

    fn primitive_of(&mut self, class: ClassId) -> Result<Option<Elem>> {
        let info = self.classes().info(class)?;
        Ok(Elem::ALL.into_iter().find(|elem| info.is_platform && elem.java_name() == &*info.name))
    }

    /// Gives nothing for a method that is to be compiled from its bytecode.
    pub(super) fn class_method(&mut self, name: &str, arguments: &[Slot]) -> Result<Option<Slot>> {
        let Some((receiver, rest)) = arguments.split_first() else { return Err(self.refuse(Obstacle::Reflection)) };
        let class = self.known_class(receiver)?;
        let info = self.classes().info(class)?;
        let holds = match (name, rest) {
            ("isAssignableFrom", [other]) => {
                let other = self.known_class(other)?;
                self.classes().is_subtype(other, class)?
            }
            ("isArray", []) => info.name.starts_with('['),
            ("isPrimitive", []) => self.primitive_of(class)?.is_some() || &*info.name == "void",
            ("isInstance", [object]) => {
                let holds = self.is_instance(object, class)?;
                return Ok(Some(Slot::Number(self.ir().op(Op::ZeroExtend, Type::I32, &[holds]))));
            }
            ("cast", [object]) => return self.as_class(object.clone(), class).map(Some),
            ("getComponentType" | "componentType", []) => return self.component_type(class).map(Some),
            // The name of a hidden class has a slash of its own.
            ("getName", []) if !info.name.contains("/0x") => {
                return Ok(Some(Slot::Text(Text::constant(&info.name.replace('/', ".")).into())));
            }
            ("getSimpleName" | "getTypeName" | "toString", []) => {
                return self.ask_class_later(class, name).map(Some);
            }
            ("equals", [_]) => return Ok(None),
            _ => return Err(self.refuse(Obstacle::Reflection)),
        };
        Ok(Some(Slot::Number(self.int(holds.into()))))
    }

    fn component_type(&mut self, class: ClassId) -> Result<Slot> {
        let info = self.classes().info(class)?;
        match info.name.strip_prefix('[').map(JavaType::parse).transpose()? {
            Some(JavaType::Reference(name)) => Ok(class_slot(self.classes().find(class, &name)?)),
            Some(JavaType::Primitive(elem)) => {
                let class = self.classes().find(ClassId::LIBRARY, box_class(elem))?;
                let primitive = self.input(Source::Field { object: None, class, name: "TYPE".into() })?;
                self.known_class(&primitive).map(class_slot)
            }
            _ => Ok(Slot::Null),
        }
    }

    /// `Array.newInstance` with one length.
    pub(super) fn new_array_of(&mut self, component: &Slot, length: &Slot) -> Result<Slot> {
        let component = self.known_class(component)?;
        let (elem, info) = (self.primitive_of(component)?, self.classes().info(component)?);
        if &*info.name == "void" {
            return Err(self.refuse(Obstacle::Reflection));
        }
        self.state.stack.push(length.clone());
        match elem {
            Some(elem) => self.new_array(elem),
            None => self.new_object_array_from(component, &info.name),
        }
    }

    /// `Array.newInstance` with an array of lengths.
    pub(super) fn new_arrays_of(&mut self, component: &Slot, lengths: &Slot) -> Result<Slot> {
        let (class, rank) = (self.known_class(component)?, self.array_length(lengths)?);
        let rank = self.func.int(rank).filter(|rank| (1..=MAX_RANK).contains(rank));
        let (Some(elem), Some(rank)) = (self.primitive_of(class)?, rank) else {
            return Err(self.refuse(Obstacle::Reflection));
        };
        let Slot::Array(lengths) = lengths else { return Err(UNVERIFIABLE.into()) };
        for at in 0..rank as i32 {
            let index = self.int(at);
            let position = self.position(lengths, index);
            let length = self.ir().load(lengths.data(), position);
            self.state.stack.push(Slot::Number(length));
        }
        if rank == 1 {
            self.new_array(elem)
        } else {
            self.new_rectangular(&array_name(elem, rank as usize), rank as u8)
        }
    }
}
