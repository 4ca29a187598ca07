//! Which columns a place needs, from what has been stored in it.

use std::rc::Rc;

use cortado_ir::Elem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::elem_for;
use crate::translate::merge::MAX_COPY_DEPTH;
use crate::translate::method::CallPath;
use crate::translate::models::escaping_memory;
use crate::translate::objects::{Identity, Kind, Object};
use crate::translate::slot::{Array, Layout, Opaque, Slot};
use crate::translate::{Obstacle, Result, Stop, Translator};
use crate::{ClassId, InputId};
use ColumnType::{Fixed, Stride, Strided};

/// A kind is a `byte`.
const MAX_VARIANTS: usize = 100;
/// An owned array that is longer than this has a column for its length.
const MAX_OWNED: i64 = 1 << 16;

/// Places that share a layout.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Home {
    /// The elements of the arrays of a class, or of those that one instruction creates.
    Array(ClassId, Option<CallPath>),
    /// What the work has put in the place of some references that exist outside it.
    Replaced(InputId),
    /// A field of the stored objects of a class.
    Field(ClassId, usize),
}

/// One kind of thing that a place may hold, in terms that hold from one attempt to the next.
#[derive(Clone)]
pub enum Variant {
    /// What was there at submit.
    Original,
    /// Null, a constant string or a class.
    Constant(Slot),
    Input(InputId),
    /// A row of an array of arrays that is an input. Its columns are its start, length and number.
    RowOf(InputId),
    /// A new array to which nothing else refers, and its length if that is a constant.
    Owned(Elem, Option<u32>),
    /// With a column for each field that is a number. The others are homes of their own.
    Object(Object, Rc<[Option<Elem>]>),
}

impl PartialEq for Variant {
    fn eq(&self, other: &Variant) -> bool {
        use Variant::*;
        match (self, other) {
            (Original, Original) => true,
            (Constant(a), Constant(b)) => a == b,
            (Input(a), Input(b)) | (RowOf(a), RowOf(b)) => a == b,
            (Owned(a, m), Owned(b, n)) => (a, m) == (b, n),
            (Object(a, m), Object(b, n)) => a.is_like(b) && m == n,
            _ => false,
        }
    }
}

#[derive(Clone)]
pub enum ColumnType {
    /// An array, of which each place takes this many elements.
    Fixed(Elem, u32),
    /// No array but a number: the room for each of a home's owned arrays. Their elements come next.
    Stride(Home),
    Strided(Elem),
}

/// What holds from one attempt to the next.
#[derive(Default)]
pub struct Layouts {
    variants: FxHashMap<Home, Vec<Variant>>,
    /// The classes whose objects are written after they have been stored.
    pub mutated: FxHashSet<ClassId>,
    /// Those of which one object may be in several places.
    pub shared: FxHashSet<ClassId>,
    /// Those whose stored objects reach the heap.
    pub escaping: FxHashSet<ClassId>,
    /// The references outside the work that it replaces.
    pub replaced: Vec<InputId>,
    /// The short arrays, by the calls that lead to their creation, that are columnar all the same.
    pub sites: FxHashSet<CallPath>,
}

impl Layouts {
    /// Zeroed columns hold the first.
    pub fn variants(&self, home: &Home) -> Vec<Variant> {
        self.variants.get(home).cloned().unwrap_or_else(|| match home {
            Home::Array(..) => vec![Variant::Constant(Slot::Null)],
            Home::Replaced(_) => vec![Variant::Original],
            Home::Field(..) => Vec::new(),
        })
    }

    pub fn has_kinds(&self, home: &Home) -> bool {
        !matches!(home, Home::Field(..)) || self.variants(home).len() > 1
    }

    /// Whether each stored object of a class has a column that says which object it is a copy of.
    pub fn has_origin(&self, class: ClassId) -> bool {
        self.shared.contains(&class) && self.escaping.contains(&class)
    }

    /// Whether a load gives a reference into the columns themselves, which a later store would change.
    pub fn has_views(&self, variant: &Variant) -> bool {
        match variant {
            Variant::Owned(..) => true,
            Variant::Object(object, parts) => {
                let within = |at| self.variants(&Home::Field(object.class, at)).iter().any(|it| self.has_views(it));
                self.is_viewed(object) || (0..parts.len()).any(|at| parts[at].is_none() && within(at))
            }
            _ => false,
        }
    }

    pub fn is_viewed(&self, object: &Object) -> bool {
        matches!(object.kind, Kind::Instance(_)) && self.mutated.contains(&object.class)
    }
}

impl Translator<'_, '_> {
    pub(super) fn column_types(&self, home: &Home, depth: usize) -> Result<Vec<ColumnType>> {
        if depth > MAX_COPY_DEPTH {
            return Err(self.refuse(Obstacle::LinkedElements));
        }
        let layouts = &self.known.layouts;
        let mut types = Vec::from_iter(layouts.has_kinds(home).then_some(Fixed(Elem::Byte, 1)));
        for variant in layouts.variants(home) {
            types.extend(self.variant_types(home, &variant, depth)?);
        }
        Ok(types)
    }

    pub(super) fn variant_types(&self, home: &Home, variant: &Variant, depth: usize) -> Result<Vec<ColumnType>> {
        let (object, parts) = match variant {
            Variant::Object(object, parts) => (object, parts),
            Variant::RowOf(_) => return Ok(vec![Fixed(Elem::Int, 1); 3]),
            &Variant::Owned(elem, Some(length)) => return Ok(vec![Fixed(elem, length)]),
            &Variant::Owned(elem, None) => return Ok(vec![Stride(home.clone()), Strided(elem), Fixed(Elem::Int, 1)]),
            _ => return Ok(Vec::new()),
        };
        let mut types = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            match *part {
                Some(elem) => types.push(Fixed(elem, 1)),
                None => types.extend(self.column_types(&Home::Field(object.class, at), depth + 1)?),
            }
        }
        types.extend(self.has_original(object).then_some(Fixed(Elem::Int, 1)));
        types.extend(self.has_origin(object).then_some(Fixed(Elem::Long, 1)));
        Ok(types)
    }

    /// Whether it has the field that says which input it is a copy of.
    pub(super) fn has_original(&self, object: &Object) -> bool {
        self.known.returned_classes.contains(&object.class) && object.field_count().is_some()
    }

    /// For a reference that is no choice.
    pub(super) fn variant_of(&mut self, slot: &Slot) -> Result<Variant> {
        match slot {
            Slot::Null | Slot::Opaque(Opaque::Class(_)) => Ok(Variant::Constant(slot.clone())),
            Slot::Text(text) if text.details.is_empty() => Ok(Variant::Constant(slot.clone())),
            Slot::Input(input) => Ok(Variant::Input(*input)),
            Slot::Array(array) if array.form.layout == Layout::Region => Err(self.refuse(escaping_memory())),
            Slot::Array(array) => self.array_variant(array),
            Slot::Object(id) => {
                let (object, fields) = (&self.objects[id.0], &self.state.heap[id]);
                if matches!(object.kind, Kind::View(_)) {
                    return Err(self.refuse(Obstacle::ElementShared));
                }
                if matches!(object.kind, Kind::Columnar(_)) {
                    return Err(self.refuse(Obstacle::ElementsArray));
                }
                let count = object.field_count().unwrap_or(fields.len());
                let part =
                    |field: &Slot| if let Slot::Number(it) = field { Some(elem_for(self.func.ty(*it))) } else { None };
                let parts = fields[..count].iter().map(part).collect();
                Ok(Variant::Object(Object { identity: Identity::Copy, ..object.clone() }, parts))
            }
            _ => Err(self.unusable(slot)),
        }
    }

    fn array_variant(&mut self, array: &Array) -> Result<Variant> {
        let origin = self.sole_origin(array.data());
        let holds = |slot: &Slot| matches!(slot, Slot::Array(it) if Some(it.data()) == origin);
        if let Some(at) = self.inputs.iter().position(holds) {
            let (input, form) = (InputId(at as u32), self.inputs[at].form());
            if form == Some(array.form) && array.form.layout != Layout::Row {
                return Ok(Variant::Input(input));
            } else if array.form.layout == Layout::Row {
                return Ok(Variant::RowOf(input));
            }
        }
        let new = self.fresh_array(array).ok_or_else(|| self.refuse(Obstacle::ElementsArray))?;
        let length = self.func.int(self.func[new].args[0]).filter(|length| (1..=MAX_OWNED).contains(length));
        Ok(Variant::Owned(array.form.elem, length.map(|length| length as u32)))
    }

    /// Starts again unless the layout of a place has room for all that a reference may be.
    pub(super) fn require_room(&mut self, home: &Home, slot: &Slot) -> Result<()> {
        let before = self.known.layouts.variants.clone();
        match self.cover(home, slot, 0).and_then(|has_grown| self.column_types(home, 0).map(|_| has_grown)) {
            Ok(true) => Err(Stop::Restart),
            Ok(false) => Ok(()),
            Err(stop) => {
                // This path may never be taken, and the others still have the columns of the old layout.
                self.known.layouts.variants = before;
                Err(stop)
            }
        }
    }

    fn cover(&mut self, home: &Home, slot: &Slot, depth: usize) -> Result<bool> {
        let mut has_grown = false;
        for (_, option) in slot.options() {
            self.charge(1)?;
            let (variant, mut variants) = (self.variant_of(option)?, self.known.layouts.variants(home));
            if depth > MAX_COPY_DEPTH || variants.len() >= MAX_VARIANTS {
                return Err(self.refuse(Obstacle::LinkedElements));
            }
            if !variants.contains(&variant) {
                variants.push(variant.clone());
                self.known.layouts.variants.insert(home.clone(), variants);
                has_grown = true;
            }
            if let (Variant::Object(object, parts), Slot::Object(id)) = (variant, option) {
                let fields = self.state.heap[id].clone();
                for at in (0..parts.len()).filter(|&at| parts[at].is_none()) {
                    has_grown |= self.cover(&Home::Field(object.class, at), &fields[at], depth + 1)?;
                }
            }
        }
        Ok(has_grown)
    }
}
