//! The entry: its arguments, and the shape of its result.

use cortado_ir::{Terminator, Type, Value, Values};

use super::calls::Call;
use super::columnar::Home;
use super::growing::ARRAY_LIST;
use super::models::escaping_memory;
use super::objects::{Identity, Kind, Object};
use super::slot::{Layout, Slot};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::bytecode::Dispatch;
use crate::classfile::{JavaType, Signature};
use crate::{Entry, Input, InputId, Shape, Source};

/// How deeply objects may be nested in a result.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub struct Returned {
    pub values: Values,
    /// The objects whose shapes are complete, in that order.
    pub complete: Vec<Slot>,
    /// The columnar arrays so far, each by its layout and its first column.
    pub columnar: Vec<(Home, Value)>,
    /// These are the values of one element of such an array.
    pub is_element: bool,
}

impl Translator<'_, '_> {
    pub(super) fn run_entry(&mut self, entry: &Entry) -> Result<Shape> {
        let target = &entry.method;
        self.kernel = format!("{}.{}", self.class_title(target.class)?, target.name);
        let signature = &Signature::parse(&target.descriptor)?;
        let count = signature.parameters.len() as u32 + u32::from(!entry.is_static);
        self.hold_working_copies()?;
        self.hold_written_fields()?;
        self.hold_replaced_references()?;
        self.hold_appended_lists()?;
        let arguments = (0..count).map(|at| self.input(Source::Root(at))).collect::<Result<_>>()?;
        // The agent has entered this very method, perhaps through `super`, so no override takes its place.
        let dispatch = match entry.is_static {
            true => Dispatch::Static,
            false if self.resolve(target)?.member().is_abstract() => Dispatch::Virtual,
            false => Dispatch::Special,
        };

        let result = match self.call(Call { dispatch, target, signature, arguments, is_narrowed: false }) {
            Err(Stop::PathEnded) => return Ok(Shape::Null),
            result => result?.unwrap_or(Slot::Null),
        };
        let mut returned = Returned::default();
        let shape = self.shape(&result, &signature.result, &mut returned, 0)?;
        let shape = self.with_changes(shape, &mut returned)?;
        self.ir().finish(Terminator::Return(returned.values));
        Ok(shape)
    }

    fn with_changes(&mut self, result: Shape, returned: &mut Returned) -> Result<Shape> {
        let mut fields = Vec::new();
        for (object, input, value) in self.changed_fields()? {
            let ty = match self.known.answers.get(input) {
                Input::Scalar(elem) | Input::Constant(elem, _) => JavaType::Primitive(elem),
                _ => JavaType::Void,
            };
            fields.push((input, self.field_shape(&object.map_or(Slot::Null, Slot::Input), &value, &ty, returned, 0)?));
        }
        let columns: Vec<_> = self.written_columns.iter().map(|&column| InputId(column)).collect();
        let references = self.replacement_shapes(returned)?;
        let rows = self.return_working_copies(returned);
        let is_pure = fields.is_empty() && columns.is_empty() && references.is_empty() && rows.is_empty();
        Ok(if is_pure { result } else { Shape::Changes { result: result.into(), fields, columns, references, rows } })
    }

    /// A list's array is returned without its spare room.
    fn field_shape(
        &mut self,
        owner: &Slot,
        value: &Slot,
        ty: &JavaType,
        out: &mut Returned,
        depth: usize,
    ) -> Result<Shape> {
        match self.columnar(value).filter(|array| array.kind.grows) {
            Some(array) if *owner != Slot::Null && self.is_a(owner, ARRAY_LIST)? => {
                let size = self.list_size(owner)?;
                let shape = self.columnar_shape(&array, size, out)?;
                // It has a number among the complete objects, but is of no use without its list.
                out.complete.push(Slot::Dead);
                Ok(shape)
            }
            _ => self.shape(value, ty, out, depth),
        }
    }

    fn is_a(&mut self, slot: &Slot, name: &str) -> Result<bool> {
        let class = self.class_of(slot)?;
        Ok(self.classes().is_a(class, name)?)
    }

    /// The number by which the copies of a stored object become one object again, if there may be several.
    fn origin_to_return(&mut self, slot: &Slot, is_element: bool) -> Result<Option<Value>> {
        let Slot::Object(id) = *slot else { return Ok(None) };
        let object = self.objects[id.0].clone();
        let Kind::Instance(layout) = &object.kind else { return Ok(None) };
        if is_element {
            self.note_escaping(object.class)?;
        } else {
            self.note_returned(id)?;
        }
        let origin = self.state.heap[&id].get(layout.len() + 1);
        origin.map(|origin| self.number(origin, Type::I64)).transpose()
    }

    pub(super) fn shape(&mut self, slot: &Slot, ty: &JavaType, returned: &mut Returned, depth: usize) -> Result<Shape> {
        match (slot, ty) {
            (_, &JavaType::Primitive(elem)) => {
                returned.values.push(self.number(slot, elem.value_type())?);
                Ok(Shape::Scalar(elem))
            }
            (Slot::Null, _) => Ok(Shape::Null),
            (Slot::Text(text), _) if let Some(text) = text.as_constant() => Ok(Shape::Text(text.into())),
            (Slot::Array(array), _) if let Some(input) = self.copied_input(array)? => Ok(Shape::Input(input)),
            (Slot::Array(array), _) => {
                returned.values.extend_from_slice(&array.parts);
                Ok(match array.form.layout {
                    Layout::Whole => Shape::Array(array.form.elem),
                    Layout::Row => Shape::Row(array.form.elem),
                    Layout::Rectangular(rank) => Shape::Rectangular(array.form.elem, rank),
                    Layout::Region => return Err(self.refuse(escaping_memory())),
                    Layout::Wrapped(_) => unreachable!("nothing leaves a grid"),
                    Layout::Ragged => Shape::Ragged(array.form.elem),
                })
            }
            (&Slot::Input(id), _) if let Input::Object { pending: false, .. } = self.known.answers.get(id) => {
                Ok(Shape::Input(id))
            }
            (Slot::Object(_) | Slot::Input(_), _) => self.object_shape(slot, returned, depth),
            (Slot::Choice(choice), _) => {
                returned.values.push(choice.selector);
                let option = |option: &Slot| match option {
                    Slot::Dead => Ok(Shape::Null),
                    _ => self.shape(option, ty, returned, depth),
                };
                choice.options.iter().map(option).collect::<Result<_>>().map(Shape::Choice)
            }
            _ => Err(self.unusable(slot)),
        }
    }

    fn object_shape(&mut self, slot: &Slot, returned: &mut Returned, depth: usize) -> Result<Shape> {
        let columns = |slot| self.columnar(slot).map(|array| (array.position, array.kind.rank, array.columns));
        let is_same = |other| other == slot || columns(slot).is_some_and(|own| columns(other) == Some(own));
        if let Some(at) = returned.complete.iter().position(is_same) {
            return Ok(Shape::Again(at as u32));
        }
        // This may be an option that is not chosen, whose row is in no column. So not even a box's number is read.
        if let Some(row) = self.own_row(slot) {
            returned.values.push(row);
            return Ok(Shape::Tabled(self.table()?));
        }
        if let Some((elem, number)) = self.unboxed(slot)? {
            return self.shape(&number, &JavaType::Primitive(elem), returned, depth);
        }
        let class = self.class_of(slot)?;
        if self.is_segment(class)? {
            return Err(self.refuse(escaping_memory()));
        }
        if self.classes().is_a(class, "java/lang/Enum")? {
            returned.values.push(self.ordinal(slot)?);
            return Ok(Shape::Enum(class));
        }
        if let Some(array) = self.columnar(slot).filter(|array| !array.kind.grows) {
            let shape = self.columnar_shape(&array, array.dimensions[0], returned)?;
            returned.complete.push(slot.clone());
            return Ok(shape);
        }
        let (given, slot) = (slot, &self.snapshot(slot)?);
        let origin = self.origin_to_return(slot, returned.is_element)?;
        returned.values.extend(origin);
        let heap = std::mem::take(&mut self.state.heap);
        let opened = self.open(slot, &heap);
        self.state.heap = heap;
        let opened = opened?.filter(|_| depth < MAX_DEPTH);
        let may_change = opened.as_ref().is_some_and(|(object, _)| object.identity == Identity::MutableInput);
        let is_copy = matches!(slot, Slot::Object(id) if self.objects[id.0].identity != Identity::Own);
        let originals = self.copied_inputs.get(&class).filter(|_| is_copy).cloned();
        if originals.is_some() && self.known.returned_classes.insert(class) {
            return Err(Stop::Restart);
        }
        if let (Some(_), Some((object, values))) = (&originals, &opened)
            && let Some(count) = object.field_count()
        {
            returned.values.push(self.number(values.get(count).ok_or(UNVERIFIABLE)?, Type::I32)?);
        }
        let shape = match opened {
            Some((Object { kind: Kind::Instance(layout), .. }, values)) => {
                let mut fields = Vec::new();
                for (field, value) in layout.iter().zip(values.iter()) {
                    fields.push((
                        field.class,
                        field.name.clone(),
                        self.field_shape(slot, value, &field.ty, returned, depth + 1)?,
                    ));
                }
                Shape::Object(class, fields)
            }
            Some((Object { kind: Kind::Elements(count), .. }, values)) => {
                let element = |value| self.shape(value, &JavaType::Void, returned, depth + 1);
                Shape::Elements(class, values[..count].iter().map(element).collect::<Result<_>>()?)
            }
            _ => {
                let class = self.class_title(class)?;
                return Err(self.refuse(Obstacle::Unreturnable(class)));
            }
        };
        returned.complete.push(given.clone());
        let shape = match (slot, originals) {
            (&Slot::Input(id), _) => Shape::Earlier(id, shape.into()),
            (_, Some(inputs)) => Shape::Merged { inputs, contents: shape.into(), may_change },
            _ => shape,
        };
        Ok(if origin.is_some() { Shape::Interned(shape.into()) } else { shape })
    }
}
