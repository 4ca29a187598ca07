//! Arrays of primitives, and the instructions that all arrays share.

use cortado_ir::{Cond, Elem, FaultKind, Op, Type, Value};

use super::slot::{Array, Form, Layout, Opaque, Slot};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};

impl Translator<'_, '_> {
    pub(super) fn new_array(&mut self, elem: Elem) -> Result<Slot> {
        let length = self.pop_number(Type::I32)?;
        self.check_size(length)?;
        Ok(Slot::Array(self.zeroed(elem, length)))
    }

    pub(super) fn zeroed(&mut self, elem: Elem, length: Value) -> Array {
        Array::new(elem, Layout::Whole, &[self.ir().op(Op::NewArray, Type::Array(elem), &[length])])
    }

    pub(super) fn check_size(&mut self, length: Value) -> Result<()> {
        let zero = self.int(0);
        let holds = self.ir().compare(Cond::Le, zero, length);
        self.check(FaultKind::NegativeSize, holds, &[length])
    }

    /// The length, or -1 for null.
    pub(super) fn length_or_null(&mut self, array: &Array) -> Value {
        match array.form.layout {
            Layout::Whole | Layout::Wrapped(_) | Layout::Region => self.ir().length(array.data()),
            Layout::Row | Layout::Rectangular(_) => array.parts[2],
            Layout::Ragged => self.ir().length(array.parts[1]),
        }
    }

    /// The length, after a check for null.
    pub(super) fn array_length(&mut self, slot: &Slot) -> Result<Value> {
        match slot {
            Slot::Array(array) => {
                let (zero, length) = (self.int(0), self.length_or_null(array));
                if array.form.layout == Layout::Row || self.func[array.data()].op != Op::NewArray {
                    let present = self.ir().compare(Cond::Le, zero, length);
                    self.check(FaultKind::Null, present, &[])?;
                }
                Ok(length)
            }
            Slot::Choice(choice) => {
                let length = self.for_each_option(choice, |this, it| Ok(Some(Slot::Number(this.array_length(it)?))))?;
                self.number(&length.ok_or(UNVERIFIABLE)?, Type::I32)
            }
            _ if let Some(array) = self.columnar(slot) => Ok(array.dimensions[0]),
            _ if let Some(array) = self.tabled_array(slot)? => Ok(array.length),
            _ => self.element_count(slot).map(|count| self.int(count as i32)),
        }
    }

    pub(super) fn not_an_array(&mut self, slot: &Slot) -> Stop {
        match self.class_of(slot).and_then(|class| self.class_title(class)) {
            Ok(class) => self.refuse(Obstacle::ObjectArray(class)),
            Err(stop) => stop,
        }
    }

    fn check_index(&mut self, array: &Slot, index: Value) -> Result<()> {
        let length = self.array_length(array)?;
        let within = self.ir().compare(Cond::LtUnsigned, index, length);
        self.check(FaultKind::Index, within, &[index, length])
    }

    /// Where an element of an array of primitives is in its data.
    pub(super) fn position(&mut self, array: &Array, index: Value) -> Value {
        match *array.parts {
            [_, start, _, row] => self.ir().op(Op::Cell, Type::I32, &[start, index, row]),
            _ => index,
        }
    }

    pub(super) fn array_load(&mut self) -> Result<Slot> {
        let (index, slot) = (self.pop_number(Type::I32)?, self.pop()?);
        self.load_from(slot, index)
    }

    pub(super) fn load_from(&mut self, slot: Slot, index: Value) -> Result<Slot> {
        if let Slot::Choice(choice) = &slot {
            let element = self.for_each_option(choice, |this, array| this.load_from(array.clone(), index).map(Some))?;
            return Ok(element.ok_or(UNVERIFIABLE)?);
        }
        self.check_index(&slot, index)?;
        match slot {
            Slot::Array(array) if array.form.rank() == 1 => {
                let position = self.position(&array, index);
                let element = self.ir().load(array.data(), position);
                match array.form.layout {
                    Layout::Wrapped(wrapper) => self.wrap(wrapper, element),
                    _ => Ok(Slot::Number(element)),
                }
            }
            Slot::Array(array) => self.require_no_half_swap(&array).map(|()| Slot::Array(self.row(&array, index))),
            _ if let Some(array) = self.columnar(&slot) => self.load_columnar(array, index),
            _ if let Some(array) = self.tabled_array(&slot)? => {
                let position = self.ir().add(array.start, index);
                self.reference_in(array.references, position)
            }
            _ => self.load_element(&slot, index),
        }
    }

    pub(super) fn array_store(&mut self) -> Result<()> {
        let (value, index, slot) = (self.pop()?, self.pop_number(Type::I32)?, self.pop()?);
        if slot == Slot::Opaque(Opaque::Probes) {
            return Ok(());
        }
        self.store_into(slot, index, value)
    }

    pub(super) fn store_into(&mut self, slot: Slot, index: Value, value: Slot) -> Result<()> {
        if let Slot::Choice(choice) = &slot {
            let store =
                |this: &mut Self, array: &Slot| this.store_into(array.clone(), index, value.clone()).map(|()| None);
            return self.for_each_option(choice, store).map(drop);
        }
        match self.columnar(&slot).filter(|array| array.kind.grows) {
            Some(array) => self.require_capacity(array.dimensions[0], index),
            None => self.check_index(&slot, index)?,
        }
        match slot {
            Slot::Array(array) if array.form.rank() == 1 => {
                let value = match array.form.layout {
                    Layout::Wrapped(wrapper) => self.unwrap(wrapper, &value)?,
                    _ => value,
                };
                let value = self.number(&value, array.form.elem.value_type())?;
                let position = self.position(&array, index);
                self.ir().store(array.data(), position, value);
                Ok(())
            }
            Slot::Array(array) => self.store_row(&array, index, &value),
            _ => self.store_element(&slot, index, value),
        }
    }

    /// An array, or null, described in the given form.
    pub(super) fn in_form(&mut self, slot: &Slot, form: Form) -> Option<Array> {
        let (zero, none) = (self.int(0), self.int(-1));
        let nowhere = self.func.constant(Type::I64, 0);
        let mut null = |elem| self.func.constant(Type::Array(elem), 0);
        let parts = match (slot, form.layout) {
            (Slot::Array(array), _) if array.form == form => return Some(array.clone()),
            (Slot::Array(array), Layout::Row) if array.form.join(form).is_some() => {
                vec![array.data(), zero, self.length_or_null(array), zero]
            }
            (Slot::Null, Layout::Whole | Layout::Wrapped(_)) => vec![null(form.elem)],
            (Slot::Null, Layout::Region) => vec![null(form.elem), nowhere, nowhere],
            (Slot::Null, Layout::Row) => vec![null(form.elem), zero, none, zero],
            (Slot::Null, Layout::Rectangular(rank)) => [vec![null(form.elem), zero], vec![none; rank.into()]].concat(),
            (Slot::Null, Layout::Ragged) => vec![null(form.elem), null(Elem::Int), null(Elem::Int)],
            _ => return None,
        };
        Some(Array { form, parts: parts.into() })
    }
}
