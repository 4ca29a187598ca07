//! Constants, local variables and the operand stack.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Type, Value};

use super::body::Body;
use super::slot::{Opaque, Slot};
use super::strings::Text;
use super::{Result, Translator, UNVERIFIABLE};
use crate::classfile::Constant;

impl Translator<'_, '_> {
    pub(super) fn pop(&mut self) -> Result<Slot> {
        Ok(self.state.stack.pop().filter(|slot| *slot != Slot::Dead).ok_or(UNVERIFIABLE)?)
    }

    pub(super) fn pop_number(&mut self, ty: Type) -> Result<Value> {
        let slot = self.pop()?;
        self.number(&slot, ty)
    }

    /// The top `count` entries, deepest first.
    pub(super) fn pop_many(&mut self, count: usize) -> Result<Vec<Slot>> {
        let rest = self.state.stack.len().checked_sub(count).ok_or(UNVERIFIABLE)?;
        Ok(self.state.stack.split_off(rest))
    }

    pub(super) fn number(&self, slot: &Slot, ty: Type) -> Result<Value> {
        match *slot {
            Slot::Number(value) if self.func.ty(value) == ty => Ok(value),
            _ => Err(UNVERIFIABLE.into()),
        }
    }

    /// How many of the JVM's slots a value takes.
    pub(super) fn words(&self, slot: &Slot) -> u8 {
        1 + u8::from(matches!(*slot, Slot::Number(value) if matches!(self.func.ty(value), Type::I64 | Type::F64)))
    }

    pub(super) fn pop_words(&mut self, mut words: u8) -> Result<Vec<Slot>> {
        let mut slots = Vec::new();
        while words > 0 {
            slots.insert(0, self.pop()?);
            words = words.checked_sub(self.words(&slots[0])).ok_or(UNVERIFIABLE)?;
        }
        Ok(slots)
    }

    pub(super) fn duplicate(&mut self, words: u8, under: u8) -> Result<()> {
        let (top, below) = (self.pop_words(words)?, self.pop_words(under)?);
        self.state.stack.extend([top.clone(), below, top].into_iter().flatten());
        Ok(())
    }

    pub(super) fn swap(&mut self) -> Result<()> {
        let swapped = [self.pop()?, self.pop()?];
        self.state.stack.extend(swapped);
        Ok(())
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Result<Slot> {
        Ok(match constant {
            Constant::Number(ty, bits) => Slot::Number(self.func.constant(ty, bits)),
            Constant::String(text) => Slot::Text(Text::constant(&text).into()),
            Constant::Dynamic(dynamic) if &*dynamic.name == "$jacocoData" => Slot::Opaque(Opaque::Probes),
            Constant::Dynamic(dynamic) => return Err(self.refuse(super::Obstacle::Dynamic(dynamic.name))),
            Constant::Class(name) => Slot::Opaque(Opaque::Class(self.class_named(&name)?)),
            Constant::Handle(_) | Constant::MethodType => Slot::Opaque(Opaque::Reflective),
        })
    }

    pub(super) fn load_local(&mut self, body: &Body, slot: u16) -> Result<Slot> {
        let local = self.state.locals[usize::from(slot)].clone();
        if let Slot::Array(_) | Slot::Input(_) = local
            && let Some(name) = body.code.variable_name(slot, self.activation().pc)
        {
            self.name_array(&local, name);
        }
        Ok(local)
    }

    /// Messages call an array what the user's code last called it. A row is not worth renaming its array for.
    pub(super) fn name_array(&mut self, slot: &Slot, name: &Arc<str>) {
        if let Slot::Array(array) = slot
            && array.form.layout != super::slot::Layout::Row
            && !self.activation().body.is_library
        {
            self.func.names.insert(array.data(), name.clone());
        }
        if let Slot::Input(input) = slot
            && !self.activation().body.is_library
        {
            self.input_names.insert(*input, name.clone());
        }
    }

    pub(super) fn store_local(&mut self, slot: u16) -> Result<()> {
        self.state.locals[usize::from(slot)] = self.pop()?;
        Ok(())
    }

    pub(super) fn increment(&mut self, slot: u16, by: i32) -> Result<()> {
        let old = self.number(&self.state.locals[usize::from(slot)], Type::I32)?;
        self.state.locals[usize::from(slot)] = Slot::Number(self.ir().binary_with(BinaryOp::Add, old, by.into()));
        Ok(())
    }
}
