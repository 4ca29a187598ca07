//! The entry: its arguments, and the shape of its result.

use std::rc::Rc;

use cortado_ir::{Terminator, Values};

use super::calls::Call;
use super::choices::Choice;
use super::objects::{Identity, Kind, Object};
use super::slot::{Layout, Slot};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::bytecode::Dispatch;
use crate::classfile::{JavaType, Signature};
use crate::{Entry, Input, Shape, Source};

/// How deeply objects may be nested in a result.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
struct Returned {
    values: Values,
    /// The objects whose shapes are complete, in that order.
    complete: Vec<Slot>,
}

impl Translator<'_, '_> {
    pub(super) fn run_entry(&mut self, entry: &Entry) -> Result<Shape> {
        let target = &entry.method;
        self.kernel = format!("{}.{}", self.class_title(target.class)?, target.name);
        let signature = &Signature::parse(&target.descriptor)?;
        let count = signature.parameters.len() as u32 + u32::from(!entry.is_static);
        let arguments = (0..count).map(|at| self.input(Source::Root(at))).collect::<Result<_>>()?;
        let dispatch = if entry.is_static { Dispatch::Static } else { Dispatch::Virtual };

        let result = match self.call(Call { dispatch, target, signature, arguments, is_narrowed: false }) {
            Err(Stop::PathEnded) => return Ok(Shape::Null),
            result => result?.unwrap_or(Slot::Null),
        };
        let mut returned = Returned::default();
        let shape = self.shape(&result, &signature.result, &mut returned, 0)?;
        self.ir().finish(Terminator::Return(returned.values));
        Ok(shape)
    }

    fn shape(&mut self, slot: &Slot, ty: &JavaType, returned: &mut Returned, depth: usize) -> Result<Shape> {
        match (slot, ty) {
            (_, &JavaType::Primitive(elem)) => {
                returned.values.push(self.number(slot, elem.value_type())?);
                Ok(Shape::Scalar(elem))
            }
            (Slot::Null, _) => Ok(Shape::Null),
            (Slot::Array(array), _) => {
                returned.values.extend_from_slice(&array.parts);
                Ok(match array.form.layout {
                    Layout::Whole => Shape::Array(array.form.elem),
                    Layout::Row => Shape::Row(array.form.elem),
                    Layout::Rectangular(rank) => Shape::Rectangular(array.form.elem, rank),
                    Layout::Wrapped(_) => unreachable!("nothing leaves a grid"),
                    Layout::Ragged => Shape::Ragged(array.form.elem),
                })
            }
            (&Slot::Input(id), _) if let Input::Object { pending: false, .. } = self.known.answers.get(id) => {
                Ok(Shape::Input(id))
            }
            (Slot::Object(_) | Slot::Input(_), _) => self.object_shape(slot, returned, depth),
            (Slot::Choice(choice), _) => self.choice_shape(choice, ty, returned, depth),
            _ => Err(self.unusable(slot)),
        }
    }

    fn choice_shape(&mut self, choice: &Choice, ty: &JavaType, returned: &mut Returned, depth: usize) -> Result<Shape> {
        let is_merged = self.is_between_like_objects(choice)?;
        returned.values.push(choice.selector);
        let option = |option: &Slot| match *option {
            Slot::Dead => Ok(Shape::Null),
            Slot::Input(id) if is_merged => Ok(Shape::Input(id)),
            _ => self.shape(option, ty, returned, depth),
        };
        let options = choice.options.iter().map(option).collect::<Result<_>>()?;
        if !is_merged {
            return Ok(Shape::Choice(options));
        }
        // A merge drops the objects that it cannot reach, and the rest of the result still needs them.
        let state = self.state.clone();
        let merged = self.for_each_option(choice, |this, option| {
            let (object, fields) = this.open_now(option)?.ok_or(UNVERIFIABLE)?;
            let copy = this.allocate(object.class, object.kind, fields.to_vec());
            this.newest_object().identity = Identity::Copy;
            Ok(Some(copy))
        })?;
        let contents = self.object_shape(&merged.ok_or(UNVERIFIABLE)?, returned, depth)?;
        self.state = state;
        Ok(Shape::Merged(options, contents.into()))
    }

    /// Whether the options would have merged field by field, were it not for the identity of the inputs among them.
    fn is_between_like_objects(&mut self, choice: &Choice) -> Result<bool> {
        let mut objects: Vec<Object> = Vec::new();
        for option in choice.options.iter().filter(|option| **option != Slot::Dead) {
            let is_kept = matches!(option, Slot::Object(_) | Slot::Input(_)) && {
                let class = self.class_of(option)?;
                self.known.returned_classes.contains(&class)
            };
            match if is_kept { self.open_now(option)? } else { None } {
                Some((object, _)) if object.identity != Identity::MutableInput => objects.push(object),
                _ => return Ok(false),
            }
        }
        Ok(objects.iter().all(|object| object.is_like(&objects[0])))
    }

    fn open_now(&mut self, slot: &Slot) -> Result<Option<(Object, Rc<Vec<Slot>>)>> {
        let heap = std::mem::take(&mut self.state.heap);
        let opened = self.open(slot, &heap);
        self.state.heap = heap;
        opened
    }

    fn object_shape(&mut self, slot: &Slot, returned: &mut Returned, depth: usize) -> Result<Shape> {
        if let Some(at) = returned.complete.iter().position(|other| other == slot) {
            return Ok(Shape::Again(at as u32));
        }
        if let Some((elem, number)) = self.unboxed(slot)? {
            return self.shape(&number, &JavaType::Primitive(elem), returned, depth);
        }
        let class = self.class_of(slot)?;
        if self.classes().is_a(class, "java/lang/Enum")? {
            returned.values.push(self.ordinal(slot)?);
            return Ok(Shape::Enum(class));
        }
        let is_copy = matches!(slot, Slot::Object(id) if self.objects[id.0].identity != Identity::Own);
        if is_copy && self.copied_classes.contains(&class) && self.known.returned_classes.insert(class) {
            // It may stand for an input, which has to be returned as the very same object.
            self.known.hints.clear();
            return Err(Stop::Restart);
        }
        let opened = self.open_now(slot)?;
        let shape = match opened.filter(|(object, _)| depth < MAX_DEPTH && object.identity != Identity::MutableInput) {
            Some((Object { kind: Kind::Instance(layout), .. }, values)) => {
                let mut fields = Vec::new();
                for (field, value) in layout.iter().zip(values.iter()) {
                    fields.push((field.class, field.name.clone(), self.shape(value, &field.ty, returned, depth + 1)?));
                }
                Shape::Object(class, fields)
            }
            Some((Object { kind: Kind::Elements(_), .. }, values)) => {
                let element = |value| self.shape(value, &JavaType::Void, returned, depth + 1);
                Shape::Elements(class, values.iter().map(element).collect::<Result<_>>()?)
            }
            _ => {
                let class = self.class_title(class)?;
                return Err(self.refuse(Obstacle::Unreturnable(class)));
            }
        };
        returned.complete.push(slot.clone());
        Ok(if let Slot::Input(id) = *slot { Shape::Earlier(id, shape.into()) } else { shape })
    }
}
