//! Short arrays of objects, which are held element by element.

use cortado_ir::{FaultKind, Type, Value};

use super::objects::{Identity, Kind};
use super::slot::{ObjectId, Slot};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::classfile::JavaType;
use crate::{ClassId, Source, limits};

impl Translator<'_, '_> {
    pub(super) fn new_object_array(&mut self, component: &str) -> Result<Slot> {
        let from = self.activation().body.method.class;
        self.new_object_array_from(from, component)
    }

    /// `component` is a name as the code of `from` means it.
    pub(super) fn new_object_array_from(&mut self, from: ClassId, component: &str) -> Result<Slot> {
        let name = if component.starts_with('[') { format!("[{component}") } else { format!("[L{component};") };
        let length = self.pop_number(Type::I32)?;
        let class = self.classes().find(from, &name)?;
        self.new_reference_array(class, length)
    }

    /// A new array of objects, or of arrays.
    pub(super) fn new_reference_array(&mut self, class: ClassId, length: Value) -> Result<Slot> {
        self.check_size(length)?;
        let (name, path) = (self.classes().info(class)?.name.clone(), self.call_path());
        let short = self.short_length(length);
        if self.known.layouts.sites.contains(&path) {
            return self.new_columnar(class, &[length], false);
        }
        if let Some(Ok(JavaType::Primitive(elem))) = name.strip_prefix("[[").map(JavaType::parse)
            && !self.known.separate_rows.contains(&path)
        {
            if short.is_none() || self.known.looped_rows.contains(&path) {
                let rows = self.new_rows(elem, length)?;
                return Ok(self.noting_short_rows(rows, short));
            }
            self.short_rows.insert(ObjectId(self.objects.len()), path.clone());
        }
        let Some(length) = short else { return self.new_columnar(class, &[length], false) };
        self.short_arrays.insert(ObjectId(self.objects.len()), path);
        Ok(self.allocate(class, Kind::Elements(length), vec![Slot::Null; length]))
    }

    /// A length that an array which is held element by element may have.
    pub(super) fn short_length(&self, length: Value) -> Option<usize> {
        self.func.int(length).map(|length| length as usize).filter(|&length| length <= limits::OBJECT_ARRAY_LENGTH)
    }

    /// The length of an array of objects.
    pub(super) fn element_count(&mut self, array: &Slot) -> Result<usize> {
        let class = self.class_of(array)?;
        let count = match *array {
            Slot::Object(id) if let Kind::Elements(count) = self.objects[id.0].kind => Some(count),
            Slot::Input(input) if self.classes().info(class)?.name.starts_with('[') => {
                let length = self.input(Source::Length(input))?;
                self.func.int(self.number(&length, Type::I32)?).map(|length| length as usize)
            }
            _ => None,
        };
        let is_given = matches!(*array, Slot::Input(id) if self.known.tabled.decisions.get(&id) == Some(&false));
        let most = if is_given { limits::INPUT_ARRAY_LENGTH } else { limits::OBJECT_ARRAY_LENGTH };
        count.filter(|&count| count <= most).ok_or_else(|| self.not_an_array(array))
    }

    pub(super) fn elements(&mut self, array: &Slot) -> Result<Vec<Slot>> {
        if matches!(array, Slot::Input(_)) && self.is_written_array(array)? {
            return Err(self.not_an_array(array));
        }
        (0..self.element_count(array)?).map(|at| self.element(array, at)).collect()
    }

    fn element(&mut self, array: &Slot, at: usize) -> Result<Slot> {
        match *array {
            Slot::Object(id) => Ok(self.state.heap[&id][at].clone()),
            Slot::Input(input) => self.input(Source::Element(input, at as u32)),
            _ => Err(self.not_an_array(array)),
        }
    }

    /// An index that is not constant takes one path for each element, and merges them.
    pub(super) fn load_element(&mut self, array: &Slot, index: Value) -> Result<Slot> {
        let count = self.element_count(array)?;
        if let Some(at) = self.func.int(index) {
            return self.element(array, at as usize);
        }
        if count == 0 {
            let length = self.int(0);
            return Err(self.throw(FaultKind::Index, &[index, length]));
        }
        let cases: Vec<_> = (0..count).collect();
        Ok(self.for_each_case(index, &cases, |this, at| this.element(array, at).map(Some))?.ok_or(UNVERIFIABLE)?)
    }

    pub(super) fn store_element(&mut self, array: &Slot, index: Value, mut element: Slot) -> Result<()> {
        let class = self.class_of(array)?;
        let name = self.classes().info(class)?.name.clone();
        if let JavaType::Reference(component) = JavaType::parse(&name[1..])? {
            let component = self.classes().find(class, &component)?;
            element = self.as_class(element, component)?;
        }
        if let Some(array) = self.columnar(array) {
            return self.store_columnar(&array, index, &element);
        }
        if matches!(array, Slot::Input(_)) || self.own_row(array).is_some() {
            self.note_written_array(array)?;
            let array = self.tabled_array(array)?.ok_or(UNVERIFIABLE)?;
            let position = self.ir().add(array.start, index);
            return self.replace_reference(array.references, position, &element);
        }
        let count = self.element_count(array)?;
        let (array, places) = match (array, self.func.int(index)) {
            (&Slot::Object(id), _) if self.objects[id.0].identity != Identity::Own => {
                return Err(self.refuse(Obstacle::ElementShared));
            }
            (&Slot::Object(id), Some(at)) => (id, vec![at as usize]),
            (Slot::Object(id), None) if let Some(path) = self.short_rows.remove(id) => {
                self.known.looped_rows.insert(path);
                return Err(Stop::Restart);
            }
            // A thread's loops are never spread, so they may carry the elements along.
            (Slot::Object(id), None) if let (None, Some(path)) = (self.grid_depth, self.short_arrays.remove(id)) => {
                self.known.layouts.sites.insert(path);
                return Err(Stop::Restart);
            }
            (&Slot::Object(id), None) => (id, (0..count).collect()),
            _ => return Err(self.not_an_array(array)),
        };
        if let [at] = places[..] {
            return self.assign(array, at, element);
        }
        self.for_each_case(index, &places, |this, at| this.assign(array, at, element.clone()).map(|()| None)).map(drop)
    }
}
