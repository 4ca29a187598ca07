//! Objects that the work creates.

use std::rc::Rc;

use cortado_ir::{Elem, Loc, Type, Value};

use super::columnar::Columnar;
use super::lambdas::Lambda;
use super::slot::{Heap, ObjectId, Slot};
use super::strings::Text;
use super::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::classes::Field;
use crate::classfile::{JavaType, box_class, boxed_elem, simple_name};
use crate::{ClassId, Input, Source};

/// What never changes about an object.
#[derive(Clone)]
pub struct Object {
    pub class: ClassId,
    pub kind: Kind,
    pub identity: Identity,
    /// Where an exception was constructed, which is where its stack trace starts.
    pub origin: Option<Loc>,
}

#[derive(Clone)]
pub enum Kind {
    Instance(Rc<[Field]>),
    /// Like an instance, with its message as one more field.
    Exception(Rc<[Field]>),
    /// An array of objects, of this length.
    Elements(usize),
    /// Its class is its interface, and its fields are what it captured.
    Lambda(Rc<Lambda>),
    /// A `StringBuilder`, with the text so far as its field.
    Builder,
    /// The future of `GpuArray.toHost()`, with the array as its field.
    Download,
    /// An object of the table, with its row as its field.
    Row,
    /// An array of objects that is held as columns.
    Columnar(Rc<Columnar>),
    /// An instance in such an array. Its fields are its position there, and its columns.
    View(Rc<[Field]>),
    /// Its fields are those outside the work that the work writes.
    Outside,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Identity {
    /// No other slot means the same object, unless it has the same id.
    Own,
    /// It has the fields of an immutable object, which may have other ids too.
    Copy,
    /// It has the fields of an input that the JVM could write to.
    MutableInput,
}

impl Object {
    pub fn field(&self, at: usize) -> Option<&Field> {
        match &self.kind {
            Kind::Instance(fields) | Kind::Exception(fields) => fields.get(at),
            _ => None,
        }
    }

    /// How many fields or elements Java gives it, if it is of a kind that can be returned.
    pub fn field_count(&self) -> Option<usize> {
        match &self.kind {
            Kind::Instance(fields) => Some(fields.len()),
            Kind::Elements(count) => Some(*count),
            _ => None,
        }
    }

    /// Whether a loop should be expected to change a field.
    pub fn may_assign(&self, at: usize) -> bool {
        // Few loops write a field outside the work, so those are left to the hints.
        self.is_mutable() && !matches!(self.kind, Kind::Outside) && self.field(at).is_none_or(|field| !field.is_final)
    }

    /// A copy of an input is never written, but may stand for an object that is.
    pub fn is_mutable(&self) -> bool {
        match &self.kind {
            _ if self.identity == Identity::Copy => false,
            Kind::Instance(fields) => fields.iter().any(|field| !field.is_final),
            Kind::Exception(_) | Kind::Elements(_) | Kind::Builder | Kind::Outside => true,
            Kind::Lambda(_) | Kind::Download | Kind::Row | Kind::Columnar(_) | Kind::View(_) => false,
        }
    }

    /// Whether this object's slot may hold the other, with nothing lost but its fields' values.
    pub fn stands_for(&self, other: &Object) -> bool {
        self.is_like(other) && self.identity >= other.identity
    }

    /// Whether the two have the same fields and methods.
    pub fn is_like(&self, other: &Object) -> bool {
        let same_kind = match (&self.kind, &other.kind) {
            (Kind::Elements(a), Kind::Elements(b)) => a == b,
            (Kind::Exception(a), Kind::Exception(b)) => a.len() == b.len(),
            (Kind::Lambda(a), Kind::Lambda(b)) => a == b,
            (Kind::Columnar(a), Kind::Columnar(b)) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        same_kind && self.class == other.class && self.origin == other.origin
    }
}

impl Translator<'_, '_> {
    pub(super) fn allocate(&mut self, class: ClassId, kind: Kind, fields: Vec<Slot>) -> Slot {
        let id = ObjectId(self.objects.len());
        self.objects.push(Object { class, kind, identity: Identity::Own, origin: None });
        self.state.heap.insert(id, Rc::new(fields));
        Slot::Object(id)
    }

    /// The object that was allocated last.
    pub(super) fn newest_object(&mut self) -> &mut Object {
        self.objects.last_mut().expect("an object has been allocated")
    }

    /// The class that a name means in the current method.
    pub(super) fn class_named(&mut self, name: &str) -> Result<ClassId> {
        let from = self.activations.last().map_or(ClassId::LIBRARY, |activation| activation.body.method.class);
        Ok(self.classes().find(from, name)?)
    }

    pub(super) fn class_title(&mut self, class: ClassId) -> Result<String> {
        Ok(simple_name(&self.classes().info(class)?.name))
    }

    pub(super) fn new_object(&mut self, name: &str) -> Result<Slot> {
        let class = self.class_named(name)?;
        self.instantiate(class)
    }

    /// An object as it is before its constructor runs.
    pub(super) fn instantiate(&mut self, class: ClassId) -> Result<Slot> {
        match &*self.classes().info(class)?.name {
            "java/lang/String" => return Err(self.refuse(Obstacle::Strings)),
            "java/lang/StringBuilder" => {
                return Ok(self.allocate(class, Kind::Builder, vec![Slot::Text(Text::constant("").into())]));
            }
            _ => {}
        }
        self.initialise(class)?;
        let layout = self.classes().layout(class)?;
        self.charge(layout.len())?;
        let mut fields: Vec<_> = layout.iter().map(|field| self.default_value(&field.ty)).collect();
        if self.classes().is_a(class, "java/lang/Throwable")? {
            fields.push(Slot::Null);
            return Ok(self.allocate(class, Kind::Exception(layout), fields));
        }
        fields.extend(self.hidden_fields(class));
        Ok(self.allocate(class, Kind::Instance(layout), fields))
    }

    /// `Object.clone`, for an instance that allows it.
    pub(super) fn clone_object(&mut self, original: &Slot) -> Result<Option<Slot>> {
        let class = self.class_of(original)?;
        let info = self.classes().info(class)?;
        if info.is_platform
            || info.name.starts_with('[')
            || !self.classes().is_a(class, "java/lang/Cloneable")?
            || self.classes().is_a(class, "java/lang/Throwable")?
        {
            return Ok(None);
        }
        // Each waits on the stack, where the merges of later reads keep it.
        let layout = self.classes().layout(class)?;
        let first = self.state.stack.len();
        self.state.stack.push(original.clone());
        for field in layout.iter() {
            let value = self.read_field(&self.state.stack[first].clone(), field.class, &field.name)?;
            self.state.stack.push(value);
        }
        let values = self.pop_many(1 + layout.len())?;
        let Slot::Object(copy) = self.instantiate(class)? else { return Err(UNVERIFIABLE.into()) };
        values.into_iter().skip(1).enumerate().try_for_each(|(at, value)| self.assign(copy, at, value))?;
        Ok(Some(Slot::Object(copy)))
    }

    /// An object of one of Cortado's own classes, whose fields are these numbers.
    pub(super) fn library_object(&mut self, class: &str, fields: &[Value]) -> Result<Slot> {
        let class = self.classes().find(ClassId::LIBRARY, class)?;
        let Slot::Object(id) = self.instantiate(class)? else { return Err(UNVERIFIABLE.into()) };
        fields.iter().enumerate().try_for_each(|(at, &field)| self.assign(id, at, Slot::Number(field)))?;
        Ok(Slot::Object(id))
    }

    pub(super) fn default_value(&mut self, ty: &JavaType) -> Slot {
        match ty {
            JavaType::Primitive(elem) => Slot::Number(self.func.constant(elem.value_type(), 0)),
            _ => Slot::Null,
        }
    }

    /// As `Integer.valueOf` and its kin, whose caches leave a box's identity open.
    pub(super) fn boxed(&mut self, elem: Elem, number: Slot) -> Result<Slot> {
        self.number(&number, elem.value_type())?;
        let class = self.classes().find(ClassId::LIBRARY, box_class(elem))?;
        let value = Field { class, name: "value".into(), ty: JavaType::Primitive(elem), is_final: true };
        let boxed = self.allocate(class, Kind::Instance([value].into()), vec![number]);
        self.newest_object().identity = Identity::Copy;
        Ok(boxed)
    }

    /// The number in a box.
    pub(super) fn unboxed(&mut self, boxed: &Slot) -> Result<Option<(Elem, Slot)>> {
        let class = self.class_of(boxed)?;
        let Some(elem) = boxed_elem(&self.classes().info(class)?.name) else { return Ok(None) };
        Ok(Some((elem, self.read_field(boxed, class, &"value".into())?)))
    }

    /// An object and its fields. For an input, all of them are read, and the object is a copy.
    pub(super) fn open(&mut self, slot: &Slot, heap: &Heap) -> Result<Option<(Object, Rc<Vec<Slot>>)>> {
        let input = match *slot {
            Slot::Object(id) => return Ok(Some((self.objects[id.0].clone(), heap[&id].clone()))),
            Slot::Input(input) => input,
            _ => return Ok(None),
        };
        let class = self.class_of(slot)?;
        let info = self.classes().info(class)?;
        let is_pending = matches!(self.known.answers.get(input), Input::Object { pending: true, .. });
        if is_pending && info.name.starts_with('[') {
            let elements = self.elements(slot)?;
            let copy = Object { class, kind: Kind::Elements(elements.len()), identity: Identity::Copy, origin: None };
            return Ok(Some((copy, Rc::new(elements))));
        }
        let is_enum = self.classes().is_a(class, "java/lang/Enum")?;
        let is_transparent =
            !info.is_platform || is_enum || boxed_elem(&info.name).is_some() || self.is_memory(class)?;
        if info.is_lambda || info.name.starts_with('[') || self.is_gpu_array(class)? {
            return Ok(None);
        }
        if !is_pending && let Some(opened) = self.open_as_row(slot)? {
            return Ok(Some(opened));
        }
        if !is_transparent {
            return Ok(None);
        }
        let layout = self.classes().layout(class)?;
        // A copy would miss later writes, and cannot be compared. Such an input stays itself, as an option of a choice.
        let is_written = |field: &Field| self.known.writes.fields.contains(&(field.class, field.name.clone()));
        if !is_pending && (layout.iter().any(is_written) || self.known.compared_classes.contains(&class)) {
            return Ok(None);
        }
        let read = |field: &Field| {
            self.input(Source::Field { object: Some(input), class: field.class, name: field.name.clone() })
        };
        let fields = layout.iter().map(read).collect::<Result<_>>()?;
        let is_immutable = is_enum || layout.iter().all(|field| field.is_final);
        let identity = if is_immutable || is_pending { Identity::Copy } else { Identity::MutableInput };
        Ok(Some((Object { class, kind: Kind::Instance(layout), identity, origin: None }, Rc::new(fields))))
    }

    /// As [`Self::open`], for an object that is about to lose its identity.
    pub(super) fn open_to_merge(&mut self, slot: &Slot, heap: &Heap) -> Result<Option<(Object, Rc<Vec<Slot>>)>> {
        let Some((object, mut fields)) = self.open(slot, heap)? else { return Ok(None) };
        let mut position = 0;
        if let (Slot::Input(input), Some(_)) = (slot.clone(), object.field_count()) {
            let copied = self.copied_inputs.entry(object.class).or_default();
            position = 1 + copied.iter().position(|&other| other == input).unwrap_or_else(|| {
                copied.push(input);
                copied.len() - 1
            });
        }
        self.add_original(&object, &mut fields, position);
        Ok(Some((object, fields)))
    }

    /// Gives an object that may be returned one more field, unless it has that already: the position of the input that
    /// it is a copy of, counting from 1, or else 0. It merges as any other number does.
    pub(super) fn add_original(&mut self, object: &Object, fields: &mut Rc<Vec<Slot>>, position: usize) {
        if self.known.returned_classes.contains(&object.class) && object.field_count() == Some(fields.len()) {
            Rc::make_mut(fields).push(Slot::Number(self.int(position as i32)));
            if self.has_origin(object) {
                Rc::make_mut(fields).push(Slot::Number(self.func.constant(Type::I64, 0)));
            }
        }
    }

    /// Adds an object that stands for any of these, if one can. Its fields are left to the caller.
    pub(super) fn add_merged(&mut self, objects: &[Object]) -> Result<Option<ObjectId>> {
        self.charge(1)?;
        let least = if objects[0].is_mutable() { Identity::Own } else { Identity::Copy };
        let identity = objects.iter().map(|object| object.identity).fold(least, Ord::max);
        let merged = Object { identity, ..objects[0].clone() };
        let fits = objects.iter().all(|object| merged.stands_for(object));
        Ok(fits.then(|| {
            self.objects.push(merged);
            ObjectId(self.objects.len() - 1)
        }))
    }
}
