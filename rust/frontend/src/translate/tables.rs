//! Long arrays, lists and linked structures of objects that exist outside the work.
//!
//! At submit, Java numbers their objects as the rows of one table, and makes a column of each field that is used. A
//! reference is then a row. It is held as an immutable object whose one field is that row, so it merges as any record
//! does, and one that may be null or of several classes is a choice.

use std::rc::Rc;

use cortado_ir::{Cond, Elem, FaultKind, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Identity, Kind, Object};
use super::outside::FieldName;
use super::slot::Slot;
use super::{Result, Stop, Translator, UNVERIFIABLE};
use crate::classfile::JavaType;
use crate::{ClassId, InputId, Property, Source, Targets};

/// What holds from one attempt to the next.
#[derive(Default)]
pub struct Tabled {
    /// The fields that are used through a column.
    columns: FxHashSet<FieldName>,
    /// The classes whose single inputs are rows of the table too.
    pub classes: FxHashSet<ClassId>,
    /// For each array of objects and each linked object that has been met, whether it goes into the table.
    pub decisions: FxHashMap<InputId, bool>,
    /// The classes of the arrays of objects that are themselves rows.
    pub nested_arrays: FxHashSet<ClassId>,
    /// The arrays of objects that are stored to: an input, or else any of its class that is a row.
    pub written_arrays: Vec<(Option<InputId>, ClassId)>,
}

/// A sequence of references: the elements of an array, or the values of a field.
#[derive(Clone)]
pub struct References {
    pub targets: Targets,
    pub count: Value,
    /// The first one's row if they are contiguous, and otherwise an `int[]` of rows.
    pub rows: Value,
    /// A `byte[]` of indices into the classes, with null after those. There is none if there is only one option.
    pub kinds: Option<Value>,
}

impl Translator<'_, '_> {
    fn row_object(class: ClassId) -> Object {
        Object { class, kind: Kind::Row, identity: Identity::Copy, origin: None }
    }

    pub(super) fn tabled(&mut self, class: ClassId, row: Value) -> Slot {
        let object = self.allocate(class, Kind::Row, vec![Slot::Number(row)]);
        self.newest_object().identity = Identity::Copy;
        object
    }

    /// The row of an object that is known by that alone.
    pub(super) fn own_row(&self, slot: &Slot) -> Option<Value> {
        let Slot::Object(id) = slot else { return None };
        match (&self.objects[id.0].kind, &self.state.heap.get(id)?[..]) {
            (Kind::Row, &[Slot::Number(row), ..]) => Some(row),
            _ => None,
        }
    }

    /// The row of an object that may be of several classes, or null, which faults. Its fields then need no branch.
    fn common_row(&mut self, slot: &Slot) -> Result<Option<Value>> {
        let Slot::Choice(choice) = slot else { return Ok(self.own_row(slot)) };
        let present = |option: &Slot| if *option == Slot::Null { Slot::Dead } else { option.clone() };
        let objects = Slot::choice(choice.selector, choice.options.iter().map(present).collect());
        if objects.options().next().is_none() || !objects.options().all(|(_, it)| self.own_row(it).is_some()) {
            return Ok(None);
        }
        let row = self.select_by_option(&objects, |this, _, it| Ok(this.own_row(it).ok_or(UNVERIFIABLE)?))?;
        let is_present = self.is_present(slot)?;
        self.check(FaultKind::Null, is_present, &[])?;
        Ok(Some(row))
    }

    /// The row of an object of the table, or of an input, which then joins it.
    pub(super) fn row_of(&mut self, slot: &Slot) -> Result<Option<Value>> {
        let Slot::Input(input) = *slot else { return Ok(self.own_row(slot)) };
        let row = self.input(Source::Row(input))?;
        self.number(&row, Type::I32).map(Some)
    }

    /// An input as an object of the table, if all of its class are to be taken so.
    pub(super) fn open_as_row(&mut self, input: &Slot) -> Result<Option<(Object, Rc<Vec<Slot>>)>> {
        let class = self.class_of(input)?;
        let fields = self.classes().layout(class)?;
        fields.iter().try_for_each(|field| self.notice_link(input, &(field.class, field.name.clone())))?;
        let is_shared = fields.iter().any(|field| self.is_written_column(&(field.class, field.name.clone())));
        if !is_shared && !self.known.tabled.classes.contains(&class) {
            return Ok(None);
        }
        Ok(self.row_of(input)?.map(|row| (Self::row_object(class), Rc::new(vec![Slot::Number(row)]))))
    }

    fn is_written_column(&self, field: &FieldName) -> bool {
        self.known.tabled.columns.contains(field) && self.known.writes.fields.contains(field)
    }

    /// The row through which a field of an object is used, if it is used through its column.
    pub(super) fn row_for(&mut self, object: &Slot, field: &FieldName) -> Result<Option<Value>> {
        if !matches!(object, Slot::Input(_)) {
            let row = self.common_row(object)?;
            if row.is_some() && self.known.tabled.columns.insert(field.clone()) && self.is_written_column(field) {
                return Err(Stop::Restart);
            }
            return Ok(row);
        }
        self.notice_link(object, field)?;
        let class = self.class_of(object)?;
        if !self.known.tabled.classes.contains(&class) && !self.is_written_column(field) {
            return Ok(None);
        }
        self.known.tabled.columns.insert(field.clone());
        self.row_of(object)
    }

    /// Starts again if a field is a link of a large structure, whose class is then to be in the table.
    fn notice_link(&mut self, object: &Slot, field: &FieldName) -> Result<()> {
        let (class, &Slot::Input(input)) = (self.class_of(object)?, object) else { return Ok(()) };
        if !self.known.tabled.classes.contains(&class) && self.is_link(class, field)? && self.goes_into_table(input)? {
            self.known.tabled.classes.insert(class);
            return Err(Stop::Restart);
        }
        Ok(())
    }

    /// Whether a field may lead to another object of its own class, as in a list or a tree.
    fn is_link(&mut self, class: ClassId, (owner, name): &FieldName) -> Result<bool> {
        let layout = self.classes().layout(*owner).unwrap_or_default();
        let Some(JavaType::Reference(declared)) = layout.iter().find(|it| it.name == *name).map(|it| &it.ty) else {
            return Ok(false);
        };
        let element = declared.strip_prefix("[L").and_then(|rest| rest.strip_suffix(';')).unwrap_or(declared);
        // Supertypes are matched by name, since the declared type may be one that cannot be loaded.
        let mut unvisited = vec![class];
        while let Some(next) = unvisited.pop() {
            let info = self.classes().info(next)?;
            if &*info.name == element && (!info.is_platform || next == class) {
                return Ok(true);
            }
            unvisited.extend(info.superclass.iter().chain(&info.interfaces));
        }
        Ok(false)
    }

    /// A column, and where a row is in it.
    pub(super) fn column(&mut self, owner: ClassId, property: Property, row: Value) -> Result<(InputId, Value)> {
        let (_, column) = self.input_and_id(Source::Column(owner, property))?;
        let first = self.first_row(owner)?;
        Ok((column, self.ir().sub(row, first)))
    }

    pub(super) fn first_row(&mut self, owner: ClassId) -> Result<Value> {
        let first = self.input(Source::FirstRow(owner))?;
        self.number(&first, Type::I32)
    }

    pub(super) fn read_column(&mut self, owner: ClassId, property: Property, row: Value) -> Result<Slot> {
        let (column, position) = self.column(owner, property, row)?;
        match &self.inputs[column.0 as usize] {
            Slot::Array(values) => {
                let data = values.data();
                Ok(Slot::Number(self.ir().load(data, position)))
            }
            _ => self.reference_in(column, position),
        }
    }

    pub(super) fn write_column(&mut self, field: &FieldName, row: Value, value: &Slot) -> Result<()> {
        self.require_identity(field.0)?;
        if self.known.writes.fields.insert(field.clone()) {
            return Err(Stop::Restart);
        }
        let (column, position) = self.column(field.0, Property::Field(field.1.clone()), row)?;
        let Slot::Array(values) = self.inputs[column.0 as usize].clone() else {
            return self.replace_reference(column, position, value);
        };
        let value = self.number(value, values.form.elem.value_type())?;
        self.ir().store(values.data(), position, value);
        self.written_columns.insert(column.0);
        Ok(())
    }

    /// Has each object of a class get one row, however often it is reached. Gives the input that stands for the table.
    pub(super) fn require_identity(&mut self, class: ClassId) -> Result<InputId> {
        Ok(self.input_and_id(Source::Identity(class))?.1)
    }

    /// An input that stands for the table, and asks nothing of it: no object is a `Void`.
    pub(super) fn table(&mut self) -> Result<InputId> {
        let class = self.classes().find(ClassId::LIBRARY, "java/lang/Void")?;
        self.require_identity(class)
    }

    /// Whether two references are one object, if either is known only by its row.
    pub(super) fn same_row(&mut self, a: &Slot, b: &Slot) -> Result<Option<Value>> {
        let is_outside = |slot: &Slot| matches!(slot, Slot::Input(_)) || self.own_row(slot).is_some();
        if self.own_row(a).or(self.own_row(b)).is_none() || !is_outside(a) || !is_outside(b) {
            return Ok(None);
        }
        let class = self.class_of(a)?;
        if class != self.class_of(b)? {
            return Ok(Some(self.ir().bool(false)));
        }
        self.require_identity(class)?;
        let rows = self.row_of(a)?.zip(self.row_of(b)?);
        Ok(rows.map(|(a, b)| self.ir().compare(Cond::Eq, a, b)))
    }

    /// One of a sequence of references, as it was at submit.
    pub(super) fn original_reference(&mut self, id: InputId, position: Value) -> Result<Slot> {
        let References { targets, rows, kinds, .. } = self.references[&id].clone();
        let row = if targets.is_contiguous { self.ir().add(rows, position) } else { self.ir().load(rows, position) };
        if targets.are_rows {
            let Slot::Array(arrays) = self.input(Source::Rows(id))? else { return Err(UNVERIFIABLE.into()) };
            return Ok(Slot::Array(self.row(&arrays, row)));
        }
        let mut options: Vec<_> = targets.classes.iter().map(|&class| self.tabled(class, row)).collect();
        options.extend((targets.has_null || options.is_empty()).then_some(Slot::Null));
        self.charge(options.len())?;
        Ok(match kinds {
            Some(kinds) => Slot::choice(self.ir().load(kinds, position), options),
            None => options.swap_remove(0),
        })
    }

    /// The characters of a string that exists outside the work, as a `char[]` that must not be written.
    pub(super) fn characters(&mut self, string: &Slot) -> Result<Option<Slot>> {
        let class = self.class_of(string)?;
        match (string, self.own_row(string)) {
            (&Slot::Input(input), _) => self.input(Source::Characters(input)).map(Some),
            (_, Some(row)) => self.read_column(class, Property::Characters, row).map(Some),
            _ => Ok(None),
        }
    }

    pub(super) fn bind_references(&mut self, id: InputId, targets: Targets) {
        let count = self.parameter(Type::I32);
        let rows = self.parameter(if targets.is_contiguous { Type::I32 } else { Type::Array(Elem::Int) });
        let has_options = targets.classes.len() + usize::from(targets.has_null) > 1;
        let kinds = has_options.then(|| self.parameter(Type::Array(Elem::Byte)));
        self.references.insert(id, References { targets, count, rows, kinds });
    }
}
