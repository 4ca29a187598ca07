//! Objects that the work creates, and the identity and class of any reference.

use std::rc::Rc;

use cortado_ir::{Cond, Elem, FaultKind, Loc, Op, Type, Value};

use super::lambdas::Lambda;
use super::slot::{Heap, Layout, ObjectId, Opaque, Slot};
use super::strings::Text;
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::classes::Field;
use crate::classfile::{JavaType, array_name, box_class, boxed_elem, simple_name};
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

    /// Whether a field can change once the object is constructed.
    pub fn may_assign(&self, at: usize) -> bool {
        self.is_mutable() && self.field(at).is_none_or(|field| !field.is_final)
    }

    /// A copy of an input is never written, but may stand for an object that is.
    pub fn is_mutable(&self) -> bool {
        match &self.kind {
            _ if self.identity == Identity::Copy => false,
            Kind::Instance(fields) => fields.iter().any(|field| !field.is_final),
            Kind::Exception(_) | Kind::Elements(_) | Kind::Builder => true,
            Kind::Lambda(_) | Kind::Download => false,
        }
    }

    /// Whether this object's slot may hold the other, with nothing lost but its fields' values.
    pub fn stands_for(&self, other: &Object) -> bool {
        let same_kind = match (&self.kind, &other.kind) {
            (Kind::Elements(a), Kind::Elements(b)) => a == b,
            (Kind::Lambda(a), Kind::Lambda(b)) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        same_kind && self.class == other.class && self.origin == other.origin && self.identity >= other.identity
    }
}

impl Translator<'_, '_> {
    pub(super) fn allocate(&mut self, class: ClassId, kind: Kind, fields: Vec<Slot>) -> Slot {
        let id = ObjectId(self.objects.len());
        self.objects.push(Object { class, kind, identity: Identity::Own, origin: None });
        self.state.heap.insert(id, Rc::new(fields));
        Slot::Object(id)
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
        let layout = self.classes().layout(class)?;
        self.charge(layout.len())?;
        let mut fields: Vec<_> = layout.iter().map(|field| self.default_value(&field.ty)).collect();
        if self.classes().is_a(class, "java/lang/Throwable")? {
            fields.push(Slot::Null);
            return Ok(self.allocate(class, Kind::Exception(layout), fields));
        }
        Ok(self.allocate(class, Kind::Instance(layout), fields))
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
        self.objects.last_mut().into_iter().for_each(|object| object.identity = Identity::Copy);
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
            let count = self.element_count(slot)?;
            let elements = (0..count).map(|at| self.element(slot, at)).collect::<Result<_>>()?;
            let copy = Object { class, kind: Kind::Elements(count), identity: Identity::Copy, origin: None };
            return Ok(Some((copy, Rc::new(elements))));
        }
        let is_enum = self.classes().is_a(class, "java/lang/Enum")?;
        let is_transparent = !info.is_platform || is_enum || boxed_elem(&info.name).is_some();
        if !is_transparent || info.is_lambda || info.name.starts_with('[') || self.is_gpu_array(class)? {
            return Ok(None);
        }
        let layout = self.classes().layout(class)?;
        let read = |field: &Field| {
            self.input(Source::Field { object: Some(input), class: field.class, name: field.name.clone() })
        };
        let fields = layout.iter().map(read).collect::<Result<_>>()?;
        let is_immutable = is_enum || layout.iter().all(|field| field.is_final);
        let identity = if is_immutable || is_pending { Identity::Copy } else { Identity::MutableInput };
        Ok(Some((Object { class, kind: Kind::Instance(layout), identity, origin: None }, Rc::new(fields))))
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

    /// What stops the use of a slot that is null, opaque or no reference at all.
    pub(super) fn unusable(&mut self, slot: &Slot) -> Stop {
        match slot {
            Slot::Null => self.throw(FaultKind::Null, self.loc(), &[]),
            Slot::Opaque(Opaque::Mixed) => self.refuse(Obstacle::MixedReference),
            Slot::Opaque(_) => self.refuse(Obstacle::Reflection),
            Slot::Text(_) => self.refuse(Obstacle::Strings),
            _ => UNVERIFIABLE.into(),
        }
    }

    pub(super) fn class_of(&mut self, slot: &Slot) -> Result<ClassId> {
        let name = match slot {
            Slot::Object(id) => return Ok(self.objects[id.0].class),
            Slot::Input(input) => match self.known.answers.get(*input) {
                Input::Object { class, .. } => return Ok(class),
                _ => return Err(UNVERIFIABLE.into()),
            },
            Slot::Array(array) => array_name(array.form.elem, array.form.rank()),
            Slot::Text(_) => "java/lang/String".to_owned(),
            _ => return Err(self.unusable(slot)),
        };
        Ok(self.classes().find(ClassId::LIBRARY, &name)?)
    }

    /// Whether a reference is not null.
    pub(super) fn is_present(&mut self, slot: &Slot) -> Result<Value> {
        match slot {
            Slot::Array(array) => {
                let (zero, length) = (self.int(0), self.length_or_null(array));
                Ok(self.ir().compare(Cond::Le, zero, length))
            }
            Slot::Dead | Slot::Number(_) | Slot::Opaque(Opaque::Mixed) => Err(self.unusable(slot)),
            _ => Ok(self.ir().bool(*slot != Slot::Null)),
        }
    }

    pub(super) fn same_object(&mut self, a: &Slot, b: &Slot) -> Result<Value> {
        if let (Slot::Null, other) | (other, Slot::Null) = (a, b) {
            let present = self.is_present(other)?;
            return Ok(self.ir().not(present));
        }
        let class = self.class_of(a)?;
        let is_own = |slot: &Slot| matches!(slot, Slot::Object(id) if self.objects[id.0].identity == Identity::Own);
        let is_copy = |slot: &Slot| matches!(slot, Slot::Object(_)) && !is_own(slot);
        let (has_own, has_copy) = (is_own(a) || is_own(b), is_copy(a) || is_copy(b));
        match (a, b) {
            (Slot::Array(a), Slot::Array(b)) if a.form == b.form && a.form.layout == Layout::Whole => {
                return Ok(self.ir().compare(Cond::Eq, a.data(), b.data()));
            }
            _ if a == b && !matches!(a, Slot::Text(_)) => return Ok(self.ir().bool(true)),
            (&Slot::Input(a), &Slot::Input(b)) => {
                let same = self.input(Source::Same(a, b))?;
                let same = self.number(&same, Type::I32)?;
                return Ok(self.ir().compare_with(Cond::Ne, same, 0));
            }
            _ => {}
        }
        if class != self.class_of(b)? || (has_own && !has_copy) {
            // Even so, two arrays may both be null.
            let (a, b) = (self.is_present(a)?, self.is_present(b)?);
            let either = self.ir().or(a, b);
            return Ok(self.ir().not(either));
        }
        if self.classes().is_a(class, "java/lang/Enum")? {
            let (a, b) = (self.ordinal(a)?, self.ordinal(b)?);
            return Ok(self.ir().compare(Cond::Eq, a, b));
        }
        let class = self.class_title(class)?;
        Err(self.refuse(Obstacle::Identity(class)))
    }

    pub(super) fn ordinal(&mut self, constant: &Slot) -> Result<Value> {
        let base = self.classes().find(ClassId::LIBRARY, "java/lang/Enum")?;
        let ordinal = self.read_field(constant, base, &"ordinal".into())?;
        self.number(&ordinal, Type::I32)
    }

    pub(super) fn instance_of(&mut self, name: &str) -> Result<Value> {
        let slot = self.pop()?;
        let wanted = self.class_named(name)?;
        let holds = self.is_instance(&slot, wanted)?;
        Ok(self.ir().op(Op::ZeroExtend, Type::I32, &[holds]))
    }

    pub(super) fn is_instance(&mut self, slot: &Slot, wanted: ClassId) -> Result<Value> {
        if *slot != Slot::Null {
            let class = self.class_of(slot)?;
            if self.classes().is_subtype(class, wanted)? {
                return self.is_present(slot);
            }
        }
        Ok(self.ir().bool(false))
    }

    pub(super) fn cast(&mut self, name: &str) -> Result<Slot> {
        let slot = self.pop()?;
        let wanted = self.class_named(name)?;
        self.require_class(&slot, wanted)?;
        Ok(slot)
    }

    pub(super) fn require_class(&mut self, slot: &Slot, wanted: ClassId) -> Result<()> {
        if matches!(slot, Slot::Null | Slot::Opaque(Opaque::Probes | Opaque::Reflective)) {
            return Ok(());
        }
        let class = self.class_of(slot)?;
        if self.classes().is_subtype(class, wanted)? {
            return Ok(());
        }
        let obstacle = Obstacle::WrongType { found: self.class_title(class)?, wanted: self.class_title(wanted)? };
        Err(self.refuse(obstacle))
    }
}
