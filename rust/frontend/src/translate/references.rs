//! The class and the identity of any reference.

use cortado_ir::{Cond, FaultKind, Op, Type, Value};

use super::objects::{Identity, Kind};
use super::slot::{Array, Layout, ObjectId, Opaque, Slot};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::classfile::array_name;
use crate::{ClassId, Input, Source};

impl Translator<'_, '_> {
    /// What stops the use of a slot that is null, opaque or no reference at all.
    pub(super) fn unusable(&mut self, slot: &Slot) -> Stop {
        match slot {
            Slot::Null => self.throw(FaultKind::Null, &[]),
            Slot::Opaque(Opaque::Mixed) | Slot::Choice(_) => self.refuse(Obstacle::MixedReference),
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
            Slot::Array(array) if let Layout::Wrapped(wrapper) = array.form.layout => format!("[L{};", wrapper.class()),
            Slot::Array(array) => array_name(array.form.elem, array.form.rank()),
            Slot::Text(_) => "java/lang/String".to_owned(),
            Slot::Opaque(Opaque::Class(_)) => "java/lang/Class".to_owned(),
            _ => return Err(self.unusable(slot)),
        };
        Ok(self.classes().find(ClassId::LIBRARY, &name)?)
    }

    /// Whether a reference is not null.
    pub(super) fn is_present(&mut self, slot: &Slot) -> Result<Value> {
        match slot {
            Slot::Array(array) if array.form.layout != Layout::Row && self.is_known_present(array.data()) => {
                Ok(self.ir().bool(true))
            }
            Slot::Array(array) => {
                let (zero, length) = (self.int(0), self.length_or_null(array));
                Ok(self.ir().compare(Cond::Le, zero, length))
            }
            Slot::Choice(_) => self.select_by_option(slot, |this, _, option| this.is_present(option)),
            Slot::Dead | Slot::Number(_) | Slot::Opaque(Opaque::Mixed | Opaque::Deferred(_)) => {
                Err(self.unusable(slot))
            }
            _ => Ok(self.ir().bool(*slot != Slot::Null)),
        }
    }

    pub(super) fn same_object(&mut self, a: &Slot, b: &Slot) -> Result<Value> {
        if let (Slot::Null, other) | (other, Slot::Null) = (a, b) {
            let present = self.is_present(other)?;
            return Ok(self.ir().not(present));
        }
        if let (choice @ Slot::Choice(_), other) | (other, choice @ Slot::Choice(_)) = (a, b) {
            return self.select_by_option(choice, |this, _, option| this.same_object(option, other));
        }
        if let Some(same) = self.same_columnar(a, b)? {
            return Ok(same);
        }
        if let Some(same) = self.same_row(a, b)? {
            return Ok(same);
        }
        if let Some(same) = self.same_class(a, b)? {
            return Ok(self.ir().bool(same));
        }
        if let Some(same) = self.same_operand(a, b)? {
            return Ok(same);
        }
        let class = self.class_of(a)?;
        let is_own = |slot: &Slot| matches!(slot, Slot::Object(id) if self.objects[id.0].identity == Identity::Own);
        let is_copy = |slot: &Slot| matches!(slot, Slot::Object(_)) && !is_own(slot);
        let (has_own, has_copy) = (is_own(a) || is_own(b), is_copy(a) || is_copy(b));
        match (a, b) {
            (Slot::Array(a), Slot::Array(b)) if a.form == b.form && a.parts.len() == 1 => {
                return Ok(self.ir().compare(Cond::Eq, a.data(), b.data()));
            }
            (Slot::Array(a), Slot::Array(b)) if let Some(same) = self.same_row_of(a, b) => return Ok(same),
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
        if self.copied_inputs.contains_key(&class) && self.known.compared_classes.insert(class) {
            return Err(Stop::Restart);
        }
        let class = self.class_title(class)?;
        Err(self.refuse(Obstacle::Identity(class)))
    }

    /// Whether a row is another array, where that can be told. An input's rows may be anywhere among the inputs.
    fn same_row_of(&mut self, a: &Array, b: &Array) -> Option<Value> {
        let is_flat = |array: &Array| matches!(array.form.layout, Layout::Whole | Layout::Row);
        let origins =
            self.sole_origin(a.data()).zip(self.sole_origin(b.data())).filter(|_| is_flat(a) && is_flat(b))?;
        let is_new = |origin: Value| self.func[origin].op == Op::NewArray && !self.is_working_copy(origin);
        if (!is_new(origins.0) && !is_new(origins.1))
            || self.is_made_in_place(origins.0)
            || self.is_made_in_place(origins.1)
        {
            return None;
        }
        let (zero, lengths) = (self.int(0), [a, b].map(|array| self.length_or_null(array)));
        let [a_is_null, b_is_null] = lengths.map(|length| self.ir().compare(Cond::Lt, length, zero));
        let [a_row, b_row] = [a, b].map(|array| array.parts.get(3).copied().unwrap_or(zero));
        let mut ir = self.ir();
        let is_one = if origins.0 == origins.1 { ir.compare(Cond::Eq, a_row, b_row) } else { ir.bool(false) };
        let (either, both) = (ir.or(a_is_null, b_is_null), ir.and(a_is_null, b_is_null));
        Some(ir.select(either, both, is_one))
    }

    /// The class that a reference stands for, if it is a `Class`.
    pub(super) fn class_value(&mut self, slot: &Slot) -> Result<Option<ClassId>> {
        match *slot {
            Slot::Opaque(Opaque::Class(class)) => Ok(Some(class)),
            Slot::Input(input)
                if self.class_of(slot)? == self.classes().find(ClassId::LIBRARY, "java/lang/Class")? =>
            {
                let known = self.specialised(input)?;
                self.class_value(&known)
            }
            _ => Ok(None),
        }
    }

    fn same_class(&mut self, a: &Slot, b: &Slot) -> Result<Option<bool>> {
        let Some(a) = self.class_value(a)? else { return Ok(None) };
        Ok(self.class_value(b)?.map(|b| a == b))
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
        if let Slot::Choice(_) = slot {
            return self.select_by_option(slot, |this, _, option| this.is_instance(option, wanted));
        }
        if *slot != Slot::Null {
            let class = self.class_of(slot)?;
            if self.is_of(slot, class, wanted)? {
                return self.is_present(slot);
            }
        }
        Ok(self.ir().bool(false))
    }

    /// The class of a lambda that the work creates is its interface, though it may have been made serializable too.
    fn is_of(&mut self, slot: &Slot, class: ClassId, wanted: ClassId) -> Result<bool> {
        let is_marked = |id: ObjectId| matches!(&self.objects[id.0].kind, Kind::Lambda(it) if it.is_serializable);
        let is_serializable =
            slot.objects().any(is_marked) && &*self.classes().info(wanted)?.name == "java/io/Serializable";
        Ok(is_serializable || self.classes().is_subtype(class, wanted)?)
    }

    pub(super) fn cast(&mut self, name: &str) -> Result<Slot> {
        let slot = self.pop()?;
        let wanted = self.class_named(name)?;
        self.as_class(slot, wanted)
    }

    pub(super) fn as_class(&mut self, slot: Slot, wanted: ClassId) -> Result<Slot> {
        let class = match &slot {
            Slot::Null | Slot::Opaque(Opaque::Probes | Opaque::Reflective | Opaque::Deferred(_)) => return Ok(slot),
            Slot::Choice(choice) => return self.cast_choice(choice, wanted),
            _ => self.class_of(&slot)?,
        };
        if self.is_of(&slot, class, wanted)? {
            return Ok(slot);
        }
        let obstacle = Obstacle::WrongType { found: self.class_title(class)?, wanted: self.class_title(wanted)? };
        Err(self.refuse_this_path(obstacle))
    }
}
