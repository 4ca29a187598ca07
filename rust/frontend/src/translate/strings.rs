//! Strings. The device holds none: one is either known while compiling, or put together by the JVM as the message of
//! an exception that has left the work.

mod constants;
mod formats;
mod recipes;

use cortado_ir::{Elem, MAX_DETAILS, Type, Value};

use super::calls::Call;
use super::objects::Kind;
use super::slot::Slot;
use super::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::bytecode::Dispatch;
use crate::classfile::{Constant, JavaType, Signature};
use recipes::MARKS;

/// Doubling a string in each of many statements must not exhaust memory.
const MAX_LENGTH: usize = 1 << 16;

/// Ends a piece of an exception's message when the detail after it is to be printed without a sign.
pub const UNSIGNED_DETAIL: char = '\0';
/// This and the characters after it stand in a piece for the details, in order, where they appear a second time.
const DETAIL_AGAIN: u32 = 0xfde0;
/// The noncharacters that `Recipe.java` reads as marks.
const RESERVED: std::ops::RangeInclusive<char> = '\u{fdd0}'..='\u{fdef}';

/// The pieces, with the details between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub pieces: Vec<String>,
    pub details: Vec<Value>,
}

impl Text {
    pub fn constant(text: &str) -> Text {
        let mut escaped = Text::verbatim(String::new());
        for part in text.split_inclusive(|letter| RESERVED.contains(&letter)) {
            let mark = part.chars().next_back().filter(|letter| RESERVED.contains(letter));
            escaped.pieces[0].push_str(&part[..part.len() - mark.map_or(0, char::len_utf8)]);
            mark.into_iter().for_each(|mark| escaped.append(&Text::term("char", [Text::of(u32::from(mark))])));
        }
        escaped
    }

    fn verbatim(text: String) -> Text {
        Text { pieces: vec![text], details: Vec::new() }
    }

    /// Its characters, if all are known. A replacement character may have been half of a surrogate pair.
    pub fn as_constant(&self) -> Option<&str> {
        let is_known = self.details.is_empty() && !self.pieces[0].contains([MARKS[0], char::REPLACEMENT_CHARACTER]);
        is_known.then(|| &*self.pieces[0])
    }

    /// The same text with no detail in it twice.
    pub fn compacted(&self) -> Text {
        let mut compact = Text::verbatim(self.pieces[0].clone());
        for (detail, piece) in self.details.iter().zip(&self.pieces[1..]) {
            let earlier = compact.details.iter().take(MAX_DETAILS).position(|other| other == detail);
            let mark = earlier.and_then(|at| char::from_u32(DETAIL_AGAIN + at as u32));
            compact.append(&mark.map_or_else(|| Text::detail(*detail), Text::of));
            compact.append(&Text::of(piece));
        }
        compact
    }

    pub fn fits_a_fault(&self) -> bool {
        self.compacted().details.len() <= MAX_DETAILS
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
            // `append(char[])` would give the characters.
            (_, JavaType::Reference(name)) if &**name == "[C" => return Err(self.refuse(Obstacle::Strings)),
            _ => None,
        };
        text.append(&addition.map_or_else(|| self.printed_later(slot, ty), Ok)?);
        if text.details.len() + text.pieces.iter().map(String::len).sum::<usize>() > MAX_LENGTH {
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
    pub(super) fn string_method(&mut self, call: &Call) -> Result<Option<Slot>> {
        let (name, slots) = (&*call.target.name, &call.arguments[..]);
        let builder = slots.first().filter(|_| call.dispatch != Dispatch::Static);
        let builder = match builder {
            Some(&Slot::Object(id)) if matches!(self.objects[id.0].kind, Kind::Builder) => Some(id),
            _ => None,
        };
        let mut text = match builder.map(|id| &self.state.heap[&id][0]) {
            None => Text::constant(""),
            Some(Slot::Text(text)) => (**text).clone(),
            Some(_) => return Err(self.refuse(Obstacle::Strings)),
        };
        match (name, builder, slots, &call.signature.parameters[..]) {
            ("toString", Some(_), ..) => Ok(Some(Slot::Text(text.into()))),
            ("toString", None, [text @ (Slot::Text(_) | Slot::Input(_))], _) if self.is_string(text)? => {
                Ok(Some(text.clone()))
            }
            ("valueOf", None, [slot], [ty]) => {
                self.append(&mut text, slot, ty)?;
                Ok(Some(Slot::Text(text.into())))
            }
            ("concat", None, [first, second], [ty]) if second.options().all(|option| *option.1 != Slot::Null) => {
                [first, second].into_iter().try_for_each(|part| self.append(&mut text, part, ty))?;
                Ok(Some(Slot::Text(text.into())))
            }
            ("format" | "formatted", None, ..) => self.print_later(call).map(Some),
            (_, None, ..) if call.dispatch == Dispatch::Virtual => self.constant_method(name, slots).map(Some),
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
