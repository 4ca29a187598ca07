//! The methods of strings whose characters are known while compiling: literals, and inputs that are specialised on.

use super::Text;
use crate::bytecode::Dispatch;
use crate::translate::calls::Call;
use crate::translate::slot::Slot;
use crate::translate::{Obstacle, Result, Translator};
use crate::{ClassId, Source};

/// Where `I` and `i` are not each other's cases.
const DOTLESS_LANGUAGES: [&str; 3] = ["tr", "az", "lt"];

fn units(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn text_slot(text: &str) -> Slot {
    Slot::Text(Text::constant(text).into())
}

fn compare(a: &[u16], b: &[u16]) -> i32 {
    let difference = a.iter().zip(b).map(|(&a, &b)| i32::from(a) - i32::from(b)).find(|&it| it != 0);
    difference.unwrap_or(a.len() as i32 - b.len() as i32)
}

impl Translator<'_, '_> {
    /// A reference as a text, if it is a string. The work is specialised on one that is an input.
    pub(in crate::translate) fn text_of(&mut self, slot: &Slot) -> Result<Option<Text>> {
        match *slot {
            Slot::Text(ref text) => Ok(Some((**text).clone())),
            Slot::Input(input) if self.is_string(slot)? => {
                let known = self.specialised(input)?;
                self.text_of(&known)
            }
            _ => Ok(None),
        }
    }

    pub(in crate::translate) fn is_string(&mut self, slot: &Slot) -> Result<bool> {
        let class = self.class_of(slot)?;
        Ok(&*self.classes().info(class)?.name == "java/lang/String")
    }

    fn known_characters(&mut self, slot: &Slot) -> Result<String> {
        let text = self.text_of(slot)?;
        text.as_ref().and_then(Text::as_constant).map(str::to_owned).ok_or_else(|| self.refuse(Obstacle::Strings))
    }

    /// Whether a call on a string treats it as data, which the work is not specialised on. An input is an option
    /// instead if it is held against a literal, or prepared for that.
    pub(in crate::translate) fn reads_string_as_data(&self, call: &Call) -> bool {
        let is_row = |slot: &Slot| slot.options().any(|(_, option)| self.own_row(option).is_some());
        match (&*call.target.name, &call.arguments[..]) {
            _ if call.dispatch != Dispatch::Virtual => false,
            (_, arguments) if arguments.iter().any(is_row) => true,
            ("hashCode" | "trim" | "toLowerCase" | "toUpperCase" | "toString" | "concat" | "formatted", _) => false,
            ("equals" | "equalsIgnoreCase" | "startsWith" | "endsWith", [_, Slot::Text(_)]) => false,
            (_, arguments) => matches!(arguments, [Slot::Input(_), ..]),
        }
    }

    /// An instance method of `String`.
    pub(super) fn constant_method(&mut self, name: &str, slots: &[Slot]) -> Result<Slot> {
        if let [receiver, Slot::Choice(choice)] = slots {
            let call = |this: &mut Self, option: &Slot| {
                this.constant_method(name, &[receiver.clone(), option.clone()]).map(Some)
            };
            return self.for_each_option(choice, call)?.ok_or_else(|| self.refuse(Obstacle::Strings));
        }
        let Some((receiver, rest)) = slots.split_first() else { return Err(self.refuse(Obstacle::Strings)) };
        let own = self.known_characters(receiver)?;
        let number = match (name, rest) {
            ("length", []) => units(&own).len() as i32,
            ("isEmpty", []) => own.is_empty().into(),
            ("hashCode", []) => units(&own).iter().fold(0i32, |sum, &it| sum.wrapping_mul(31).wrapping_add(it.into())),
            ("equals" | "equalsIgnoreCase", [Slot::Null]) => 0,
            ("equals", [other]) if !self.is_string(other)? => 0,
            ("charAt", &[Slot::Number(index)]) => {
                let unit = self.func.int(index).and_then(|at| units(&own).get(at as usize).copied());
                unit.ok_or_else(|| self.refuse(Obstacle::Strings))?.into()
            }
            ("indexOf" | "lastIndexOf", &[Slot::Number(code)]) => {
                let letter = self.func.int(code).and_then(|code| char::from_u32(code as u32));
                let found = letter.and_then(|letter| Self::relation(name, &own, &letter.to_string()));
                found.ok_or_else(|| self.refuse(Obstacle::Strings))?
            }
            ("trim", []) => return Ok(text_slot(own.trim_matches(|letter| letter <= ' '))),
            ("toLowerCase" | "toUpperCase", _) => return self.change_case(&own, name == "toUpperCase", rest.first()),
            ("substring", bounds) => return self.substring(&own, bounds),
            (_, [other]) => {
                let other = self.known_characters(other)?;
                Self::relation(name, &own, &other).ok_or_else(|| self.refuse(Obstacle::Strings))?
            }
            _ => return Err(self.refuse(Obstacle::Strings)),
        };
        Ok(Slot::Number(self.int(number)))
    }

    fn relation(name: &str, own: &str, other: &str) -> Option<i32> {
        let position = |found: Option<usize>| found.map_or(-1, |at| units(&own[..at]).len() as i32);
        Some(match name {
            "equals" | "contentEquals" => (own == other).into(),
            // Beyond ASCII, the answer depends on the JDK's version of Unicode.
            "equalsIgnoreCase" if own == other || (own.is_ascii() && other.is_ascii()) => {
                own.eq_ignore_ascii_case(other).into()
            }
            "startsWith" => own.starts_with(other).into(),
            "endsWith" => own.ends_with(other).into(),
            "contains" => own.contains(other).into(),
            "indexOf" => position(own.find(other)),
            "lastIndexOf" => position(own.rfind(other)),
            "compareTo" => compare(&units(own), &units(other)),
            _ => return None,
        })
    }

    fn substring(&mut self, own: &str, bounds: &[Slot]) -> Result<Slot> {
        let units = units(own);
        let bound = |at: usize| match bounds.get(at) {
            Some(&Slot::Number(value)) => self.func.int(value).map(|bound| bound as usize),
            _ => Some(units.len()),
        };
        let part = bound(0).zip(bound(1)).and_then(|(from, to)| String::from_utf16(units.get(from..to)?).ok());
        part.as_deref().map(text_slot).ok_or_else(|| self.refuse(Obstacle::Strings))
    }

    fn change_case(&mut self, own: &str, to_upper: bool, locale: Option<&Slot>) -> Result<Slot> {
        let needs_locale = own.contains(if to_upper { 'i' } else { 'I' }) || locale.is_some();
        if !own.is_ascii() || (needs_locale && DOTLESS_LANGUAGES.contains(&&*self.language(locale)?)) {
            return Err(self.refuse(Obstacle::Strings));
        }
        Ok(text_slot(&if to_upper { own.to_ascii_uppercase() } else { own.to_ascii_lowercase() }))
    }

    /// Of a locale, or else of the default one.
    fn language(&mut self, locale: Option<&Slot>) -> Result<String> {
        let class = self.classes().find(ClassId::LIBRARY, "java/util/Locale")?;
        let locale = match locale {
            Some(locale) => locale.clone(),
            None => self.input(Source::Field { object: None, class, name: "defaultLocale".into() })?,
        };
        let base = self.read_field(&locale, class, &"baseLocale".into())?;
        let class = self.class_of(&base)?;
        let language = self.read_field(&base, class, &"language".into())?;
        self.known_characters(&language)
    }
}
