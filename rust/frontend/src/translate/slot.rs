//! What is known, while translating, of a local variable, a stack entry or a field.

use std::collections::BTreeMap;
use std::rc::Rc;

use cortado_ir::{Elem, Value, Values};

use super::choices::Choice;
use super::strings::Text;
use crate::{ClassId, InputId};

/// An object that the work creates. Later objects have larger ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// Not yet written, or never read again.
    Dead,
    Number(Value),
    Null,
    Array(Array),
    /// Its fields are in the [`Heap`].
    Object(ObjectId),
    /// An object that exists at submission, and is only read.
    Input(InputId),
    Choice(Rc<Choice>),
    Text(Rc<Text>),
    /// A reference that may be passed around, but not used.
    Opaque(Opaque),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
    /// Paths that meet here bring references which no one slot can describe.
    Mixed,
    Class(ClassId),
    /// A `MethodType` or the like.
    Reflective,
    /// In place of the message of an exception that was given a cause.
    Cause,
    /// What the JVM will compute once the work has thrown, by the number of its recipe.
    Deferred(u32),
    /// JaCoCo's record of what ran, stores to which are dropped.
    Probes,
}

/// A primitive array, or an array of them. It may be null, which makes its length -1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub form: Form,
    /// As its layout lists them. The first is always the IR array that holds the elements.
    pub parts: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub elem: Elem,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// `[data]`
    Whole,
    /// `[data, start, length, row]`: one row of an array of arrays.
    Row,
    /// `[data, position, dimensions...]`: rectangular, of this rank. If it is part of an array of higher rank,
    /// `position` numbers it among all such parts.
    Rectangular(u8),
    /// `[data, starts, lengths]`: rows of any lengths.
    Ragged,
    /// `[data]`: the bits of small objects, which are made as they are read.
    Wrapped(Wrapper),
    /// `[block, size, address]`: off-heap memory. It takes the place of the scope of a buffer or a segment, which the
    /// JDK hands on to every slice and view, and passes to every access.
    Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrapper {
    Half,
    Pair,
}

impl Wrapper {
    pub fn class(self) -> &'static str {
        if self == Wrapper::Half { "dev/cortado/HalfFloat" } else { "dev/cortado/Half2" }
    }
}

impl Form {
    pub fn rank(self) -> usize {
        match self.layout {
            Layout::Whole | Layout::Row | Layout::Wrapped(_) | Layout::Region => 1,
            Layout::Rectangular(rank) => rank.into(),
            Layout::Ragged => 2,
        }
    }

    /// The form that can stand for both, if there is one.
    pub fn join(self, other: Form) -> Option<Form> {
        let both_flat =
            self.elem == other.elem && [self, other].iter().all(|it| matches!(it.layout, Layout::Whole | Layout::Row));
        if self == other { Some(self) } else { both_flat.then_some(Form { layout: Layout::Row, ..self }) }
    }
}

impl Array {
    pub fn new(elem: Elem, layout: Layout, parts: &[Value]) -> Array {
        Array { form: Form { elem, layout }, parts: Values::from_slice(parts) }
    }

    pub fn data(&self) -> Value {
        self.parts[0]
    }
}

impl Slot {
    pub fn whole(elem: Elem, data: Value) -> Slot {
        Slot::Array(Array::new(elem, Layout::Whole, &[data]))
    }

    /// The objects that it may refer to.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.options().filter_map(|(_, option)| if let Slot::Object(id) = option { Some(*id) } else { None })
    }

    pub fn form(&self) -> Option<Form> {
        match self {
            Slot::Array(array) => Some(array.form),
            _ => None,
        }
    }
}

/// The fields of each object. They are shared between states until one writes to them.
pub type Heap = BTreeMap<ObjectId, Rc<Vec<Slot>>>;

/// Everything that is known at one point of a method.
#[derive(Clone, Default)]
pub struct State {
    pub locals: Vec<Slot>,
    /// One entry for each value, however wide.
    pub stack: Vec<Slot>,
    pub heap: Heap,
}

impl State {
    /// Drops the objects from `first` on that nothing refers to. Callers may hold the earlier ones.
    pub fn collect_garbage(&mut self, first: ObjectId) {
        let mut unreached = self.heap.split_off(&first);
        if unreached.is_empty() {
            return;
        }
        let held = self.heap.values().flat_map(|fields| fields.iter());
        let mut reached: Vec<_> = self.locals.iter().chain(&self.stack).chain(held).flat_map(Slot::objects).collect();
        while let Some(id) = reached.pop() {
            if let Some(fields) = unreached.remove(&id) {
                reached.extend(fields.iter().flat_map(Slot::objects));
                self.heap.insert(id, fields);
            }
        }
    }
}
