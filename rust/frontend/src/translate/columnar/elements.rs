//! Moves one reference into its columns, or out of them.

use cortado_ir::{Cond, Value};

use super::layout::{Home, Variant};
use crate::translate::objects::{Identity, Kind, Object};
use crate::translate::slot::{Array, Layout, ObjectId, Slot};
use crate::translate::{Obstacle, Result, Translator, UNVERIFIABLE};

impl Translator<'_, '_> {
    /// The column of kinds, if there is one, and each variant with its own columns.
    #[expect(clippy::type_complexity)]
    fn divide<'c>(&self, home: &Home, columns: &'c [Value]) -> Result<(Option<Value>, Vec<(Variant, &'c [Value])>)> {
        let (kinds, mut rest) = columns.split_at(usize::from(self.known.layouts.has_kinds(home)));
        let mut variants = Vec::new();
        for variant in self.known.layouts.variants(home) {
            let own = rest.split_off(..self.variant_types(home, &variant, 0)?.len()).ok_or(UNVERIFIABLE)?;
            variants.push((variant, own));
        }
        Ok((kinds.first().copied(), variants))
    }

    /// The columns of each of an object's fields, and those that follow them.
    pub(super) fn divide_fields<'c>(&self, variant: &Variant, mut rest: &'c [Value]) -> Result<Vec<&'c [Value]>> {
        let Variant::Object(object, parts) = variant else { return Err(UNVERIFIABLE.into()) };
        let mut fields = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            let count = if part.is_some() { 1 } else { self.column_types(&Home::Field(object.class, at), 0)?.len() };
            fields.push(rest.split_off(..count).ok_or(UNVERIFIABLE)?);
        }
        fields.push(rest);
        Ok(fields)
    }

    /// Without `views`, the result is a copy throughout, and what was there at submit reads as null.
    pub(super) fn load_variant(&mut self, home: &Home, columns: &[Value], at: Value, views: bool) -> Result<Slot> {
        let (kinds, variants) = self.divide(home, columns)?;
        self.charge(columns.len())?;
        let kind = kinds.map(|kinds| self.ir().load(kinds, at));
        let mut options = Vec::new();
        for (variant, own) in &variants {
            options.push(match (variant, home) {
                (Variant::Original, &Home::Replaced(references)) if views => self.original_reference(references, at)?,
                _ => self.load_one(variant, own, at, views)?,
            });
        }
        let Some(kind) = kind.filter(|_| options.len() > 1) else { return Ok(options.pop().unwrap_or(Slot::Null)) };
        // A result only needs to know which of them each element is.
        if !views || options.iter().all(Slot::can_be_an_option) {
            return Ok(Slot::choice(kind, options));
        }
        if let [Slot::Null, Slot::Array(row)] | [Slot::Array(row), Slot::Null] = &options[..]
            && let [data, start, length, number] = row.parts[..]
            && row.form.layout == Layout::Row
        {
            // The data stays the same for null, so that the compiler still knows which array this is.
            let is_null = self.ir().compare_with(Cond::Eq, kind, i64::from(options[0] != Slot::Null));
            let none = self.int(-1);
            let length = self.ir().select(is_null, none, length);
            return Ok(Slot::Array(Array::new(row.form.elem, Layout::Row, &[data, start, length, number])));
        }
        let cases: Vec<_> = (0..options.len()).collect();
        Ok(self.for_each_case(kind, &cases, |_, at| Ok(Some(options[at].clone())))?.ok_or(UNVERIFIABLE)?)
    }

    fn load_one(&mut self, variant: &Variant, columns: &[Value], at: Value, views: bool) -> Result<Slot> {
        Ok(match variant {
            Variant::Original => Slot::Null,
            Variant::Constant(slot) => slot.clone(),
            Variant::Input(input) => self.inputs[input.0 as usize].clone(),
            Variant::RowOf(input) => {
                let Slot::Array(whole) = self.inputs[input.0 as usize].clone() else { return Err(UNVERIFIABLE.into()) };
                let [start, length, row] = [0, 1, 2].map(|part| self.ir().load(columns[part], at));
                Slot::Array(Array::new(whole.form.elem, Layout::Row, &[whole.data(), start, length, row]))
            }
            &Variant::Owned(_, constant) => {
                let length = if constant.is_some() { None } else { Some(self.ir().load(columns[2], at)) };
                Slot::Array(self.owned_array(columns, constant, length, at))
            }
            Variant::Object(object, _) if views && self.known.layouts.is_viewed(object) => {
                self.view(object, columns, at)
            }
            Variant::Object(..) => self.load_copy(variant, columns, at, views)?,
        })
    }

    /// Its length is the constant if there is one, and otherwise `length`.
    fn owned_array(&mut self, columns: &[Value], constant: Option<u32>, length: Option<Value>, at: Value) -> Array {
        let (stride, data) = constant.map_or_else(|| (columns[0], columns[1]), |it| (self.int(it as i32), columns[0]));
        let start = self.ir().mul(at, stride);
        Array::new(self.func.elem(data), Layout::Row, &[data, start, length.unwrap_or(stride), at])
    }

    pub(super) fn load_copy(&mut self, variant: &Variant, columns: &[Value], at: Value, views: bool) -> Result<Slot> {
        let Variant::Object(object, parts) = variant else { return Err(UNVERIFIABLE.into()) };
        let divided = self.divide_fields(variant, columns)?;
        // The fields wait on the stack, where the merges of later ones keep them.
        for (field, (part, own)) in parts.iter().zip(&divided).enumerate() {
            let value = match part {
                Some(_) => Slot::Number(self.ir().load(own[0], at)),
                None => self.load_variant(&Home::Field(object.class, field), own, at, views)?,
            };
            self.state.stack.push(value);
        }
        let mut fields = self.pop_many(parts.len())?;
        fields.extend(divided[parts.len()].iter().map(|&column| Slot::Number(self.ir().load(column, at))));
        let copy = self.allocate(object.class, object.kind.clone(), fields);
        *self.newest_object() = object.clone();
        copy.objects().for_each(|id| self.note_loaded(id));
        Ok(copy)
    }

    /// Stores a reference in a place that may hold another.
    pub(super) fn store_over(&mut self, home: &Home, columns: &[Value], at: Value, slot: &Slot) -> Result<()> {
        self.require_room(home, slot)?;
        for (kind, variant) in self.known.layouts.variants(home).iter().enumerate() {
            if !self.known.layouts.has_views(variant) {
                continue;
            }
            if !self.known.layouts.has_kinds(home) {
                return Err(self.refuse(Obstacle::ElementShared));
            }
            let held = self.ir().load(columns[0], at);
            let is_other = self.ir().compare_with(Cond::Ne, held, kind as i64);
            self.refuse_at_run_time(is_other, Obstacle::ElementShared);
        }
        self.store_variant(home, columns, at, slot)
    }

    fn store_variant(&mut self, home: &Home, columns: &[Value], at: Value, slot: &Slot) -> Result<()> {
        if let Slot::Choice(choice) = slot {
            let store = |this: &mut Self, it: &Slot| this.store_variant(home, columns, at, it).map(|()| None);
            return self.for_each_option(choice, store).map(drop);
        }
        let (wanted, (kinds, variants)) = (self.variant_of(slot)?, self.divide(home, columns)?);
        let kind = variants.iter().position(|(variant, _)| *variant == wanted);
        let kind = kind.ok_or_else(|| self.refuse(Obstacle::ElementShared))?;
        let own = variants[kind].1;
        self.charge(own.len())?;
        if let Some(kinds) = kinds {
            let kind = self.int(kind as i32);
            self.ir().store(kinds, at, kind);
        }
        match (&wanted, slot) {
            (Variant::RowOf(_), Slot::Array(row)) => {
                own.iter().zip(&row.parts[1..]).for_each(|(&column, &part)| self.ir().store(column, at, part));
            }
            (&Variant::Owned(_, constant), Slot::Array(array)) => {
                let new = self.sole_origin(array.data()).filter(|_| constant.is_none());
                let length = new.map(|new| self.ir().length(new));
                if let Some(length) = length {
                    self.strides.lengths.push((home.clone(), length, self.loc()));
                    let fits = self.ir().compare(Cond::LeUnsigned, length, own[0]);
                    self.refuse_at_run_time(fits, Obstacle::RowsNotInTurn);
                    self.ir().store(own[2], at, length);
                }
                let place = self.owned_array(own, constant, length, at);
                self.move_array(array, &place);
            }
            (Variant::Object(object, _), &Slot::Object(id)) => self.store_object(&wanted, object, id, own, at)?,
            _ => {}
        }
        Ok(())
    }

    fn store_object(
        &mut self,
        variant: &Variant,
        object: &Object,
        id: ObjectId,
        own: &[Value],
        at: Value,
    ) -> Result<()> {
        let (is_viewed, is_fresh) = (self.known.layouts.is_viewed(object), self.is_fresh(id));
        let is_mutable = self.objects[id.0].identity == Identity::Own && self.objects[id.0].is_mutable();
        if (is_mutable && !is_fresh) || (is_viewed && !is_mutable) {
            return Err(self.refuse(Obstacle::ElementShared));
        }
        if matches!(object.kind, Kind::Instance(_)) {
            self.note_stored(id)?;
        }
        let (mut fields, divided) = (self.state.heap[&id].clone(), self.divide_fields(variant, own)?);
        let Some((hidden, divided)) = divided.split_last() else { return Err(UNVERIFIABLE.into()) };
        self.add_original(object, &mut fields, 0);
        for (&column, value) in hidden.iter().zip(&fields[divided.len()..]) {
            let value = self.number(value, self.func.elem(column).value_type())?;
            self.ir().store(column, at, value);
        }

        // The object waits on the stack, since storing a choice merges paths, which may give its fields other slots.
        self.state.stack.push(Slot::Object(id));
        for (field, own) in divided.iter().enumerate() {
            let Some(Slot::Object(current)) = self.state.stack.last() else {
                return Err(self.refuse(Obstacle::ElementShared));
            };
            match self.state.heap[current][field].clone() {
                Slot::Number(value) => self.ir().store(own[0], at, value),
                reference => self.store_variant(&Home::Field(object.class, field), own, at, &reference)?,
            }
        }
        self.pop()?;
        if is_mutable {
            // A write through this slot would now miss the columns, so it has the next attempt use views.
            self.objects[id.0].identity = Identity::Copy;
        }
        if is_viewed {
            let view = self.view(object, own, at);
            self.redirect(
                |slot| slot.objects().any(|it| it == id),
                |slot| (*slot == Slot::Object(id)).then(|| view.clone()),
            );
        }
        Ok(())
    }
}
