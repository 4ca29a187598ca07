//! The only strings there are: exceptions' messages, made of constants and up to two `int`s.

use cortado_ir::{Elem, Type, Value};

use super::objects::Kind;
use super::slot::Slot;
use super::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::classfile::{Constant, JavaType, Signature};

/// As many as a fault records.
pub const MAX_DETAILS: usize = 2;
/// Doubling a string in each of many statements must not exhaust memory.
const MAX_LENGTH: usize = 1 << 16;

/// Ends a piece of an exception's message when the detail after it is to be printed without a sign.
pub const UNSIGNED_DETAIL: char = '\0';
/// Stands in a piece for the first detail. `Faults.java` reads both marks.
pub const FIRST_DETAIL_AGAIN: &str = "\u{ffff}";

/// The pieces, with the details between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub pieces: Vec<String>,
    pub details: Vec<Value>,
}

impl Text {
    pub fn constant(text: &str) -> Text {
        Text { pieces: vec![text.to_owned()], details: Vec::new() }
    }

    /// An `I32` that is known only when the fault happens.
    pub fn detail(value: Value) -> Text {
        Text { pieces: vec![String::new(); 2], details: vec![value] }
    }

    pub fn append(&mut self, other: &Text) {
        let joint = self.pieces.pop().unwrap_or_default() + &other.pieces[0];
        self.pieces.push(joint);
        self.pieces.extend_from_slice(&other.pieces[1..]);
        self.details.extend(&other.details);
    }
}

impl Translator<'_, '_> {
    /// Appends a value as `String.valueOf` gives it.
    fn append(&mut self, text: &mut Text, slot: &Slot, ty: &JavaType) -> Result<()> {
        let addition = match (slot, ty) {
            (Slot::Text(other), _) => Some((**other).clone()),
            (Slot::Null, _) => Some(Text::constant("null")),
            (&Slot::Number(value), &JavaType::Primitive(elem)) => match (elem, self.func.int(value)) {
                (Elem::Char, Some(code)) => {
                    char::from_u32(code as u32).map(|letter| Text::constant(&letter.to_string()))
                }
                (Elem::Boolean, Some(bit)) => Some(Text::constant(&(bit != 0).to_string())),
                (_, Some(number)) => Some(Text::constant(&number.to_string())),
                (Elem::Byte | Elem::Short | Elem::Int, None) => Some(Text::detail(self.number(slot, Type::I32)?)),
                _ => None,
            },
            _ => None,
        };
        text.append(&addition.ok_or_else(|| self.refuse(Obstacle::Strings))?);
        if text.details.len() > MAX_DETAILS || text.pieces.iter().any(|piece| piece.len() > MAX_LENGTH) {
            return Err(self.refuse(Obstacle::Strings));
        }
        Ok(())
    }

    /// `StringConcatFactory`. In its recipe, 1 stands for the next argument and 2 for the next constant.
    pub(super) fn concatenate(&mut self, signature: &Signature, constants: &[Constant]) -> Result<Slot> {
        let slots = self.pop_many(signature.parameters.len())?;
        let mut arguments = slots.iter().zip(&signature.parameters);
        let mut constants = constants.iter();
        let Some(Constant::String(recipe)) = constants.next() else { return Err(self.refuse(Obstacle::Strings)) };
        let mut text = Text::constant("");
        for step in recipe.split_inclusive(['\u{1}', '\u{2}']) {
            text.append(&Text::constant(step.trim_end_matches(['\u{1}', '\u{2}'])));
            if step.ends_with('\u{1}') {
                let (slot, ty) = arguments.next().ok_or(UNVERIFIABLE)?;
                self.append(&mut text, slot, ty)?;
            } else if step.ends_with('\u{2}') {
                let Some(Constant::String(constant)) = constants.next() else { return Err(UNVERIFIABLE.into()) };
                text.append(&Text::constant(constant));
            }
        }
        Ok(Slot::Text(text.into()))
    }

    /// A method of `String` or `StringBuilder`.
    pub(super) fn string_method(&mut self, name: &str, signature: &Signature, slots: &[Slot]) -> Result<Option<Slot>> {
        let builder = match slots.first() {
            Some(&Slot::Object(id)) if matches!(self.objects[id.0].kind, Kind::Builder) => Some(id),
            _ => None,
        };
        let mut text = match builder.map(|id| &self.state.heap[&id][0]) {
            None => Text::constant(""),
            Some(Slot::Text(text)) => (**text).clone(),
            Some(_) => return Err(self.refuse(Obstacle::Strings)),
        };
        match (name, builder, slots, &signature.parameters[..]) {
            ("toString", Some(_), ..) => Ok(Some(Slot::Text(text.into()))),
            ("toString", None, [text @ Slot::Text(_)], _) => Ok(Some(text.clone())),
            ("valueOf", None, [slot], [ty]) => {
                self.append(&mut text, slot, ty)?;
                Ok(Some(Slot::Text(text.into())))
            }
            ("<init>", Some(_), [_] | [_, Slot::Number(_)], _) => Ok(None),
            ("<init>" | "append", Some(id), [_, slot], [ty]) => {
                self.append(&mut text, slot, ty)?;
                self.assign(id, 0, Slot::Text(text.into()))?;
                Ok((name == "append").then_some(Slot::Object(id)))
            }
            _ => Err(self.refuse(Obstacle::Strings)),
        }
    }
}
