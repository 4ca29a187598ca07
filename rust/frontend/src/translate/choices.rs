//! References that are one of several objects, or null. Whatever uses one takes a path for each.

use std::rc::Rc;

use cortado_ir::{Cond, FaultKind, Value};
use rustc_hash::FxHashMap;

use super::slot::{Opaque, Slot};
use super::{Obstacle, Result, Stop, Translator};
use crate::ClassId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    /// An index into the options.
    pub selector: Value,
    /// Each is null, an input, an object or a text, or else dead where a cast has ruled it out.
    pub options: Vec<Slot>,
}

impl Slot {
    pub fn choice(selector: Value, options: Vec<Slot>) -> Slot {
        Slot::Choice(Rc::new(Choice { selector, options }))
    }

    pub fn can_be_an_option(&self) -> bool {
        matches!(self, Slot::Null | Slot::Input(_) | Slot::Object(_) | Slot::Text(_) | Slot::Opaque(Opaque::Class(_)))
    }

    /// What a reference may be: the options of a choice, or else the slot itself.
    pub fn options(&self) -> impl Iterator<Item = (usize, &Slot)> {
        let options = match self {
            Slot::Choice(choice) => &choice.options[..],
            other => std::slice::from_ref(other),
        };
        options.iter().enumerate().filter(|(_, option)| **option != Slot::Dead)
    }
}

impl Translator<'_, '_> {
    /// Translates something once for each value that a selector may have, and merges the outcomes.
    pub(super) fn for_each_case(
        &mut self,
        selector: Value,
        cases: &[usize],
        mut action: impl FnMut(&mut Self, usize) -> Result<Option<Slot>>,
    ) -> Result<Option<Slot>> {
        self.charge(cases.len())?;
        let (mut arrivals, mut has_result) = (Vec::new(), false);
        for (at, &case) in cases.iter().enumerate() {
            let others = (at + 1 < cases.len()).then(|| {
                let chosen = self.ir().compare_with(Cond::Eq, selector, case as i64);
                self.fork(chosen)
            });
            match self.unless_refused(|this| action(this, case)) {
                Ok(result) => {
                    has_result = result.is_some();
                    self.state.stack.extend(result);
                    arrivals.push(self.depart());
                }
                Err(Stop::PathEnded) => {}
                Err(stop) => return Err(stop),
            }
            others.into_iter().for_each(|others| self.resume(others));
        }
        self.merge(arrivals)?;
        has_result.then(|| self.pop()).transpose()
    }

    pub(super) fn for_each_option(
        &mut self,
        choice: &Choice,
        mut action: impl FnMut(&mut Self, &Slot) -> Result<Option<Slot>>,
    ) -> Result<Option<Slot>> {
        let cases: Vec<_> = (0..choice.options.len()).filter(|&at| choice.options[at] != Slot::Dead).collect();
        self.for_each_case(choice.selector, &cases, |this, at| action(this, &choice.options[at]))
    }

    /// For a choice between objects and null: faults for null, and gives the other options. What is read from those
    /// then needs no branch, and can leave a loop. The spare room of an `ArrayList` makes its elements such a choice.
    pub(super) fn without_null(&mut self, slot: &Slot) -> Result<Option<Slot>> {
        let Slot::Choice(choice) = slot else { return Ok(None) };
        let nulls = slot.options().filter(|(_, it)| **it == Slot::Null).count();
        if nulls == 0 || nulls == slot.options().count() {
            return Ok(None);
        }
        let is_present = self.is_present(slot)?;
        self.check(FaultKind::Null, is_present, &[])?;
        let present = |option: &Slot| if *option == Slot::Null { Slot::Dead } else { option.clone() };
        Ok(Some(Slot::choice(choice.selector, choice.options.iter().map(present).collect())))
    }

    /// A value that is computed for each option of a reference, with no effect, and then chosen.
    pub(super) fn select_by_option(
        &mut self,
        slot: &Slot,
        mut compute: impl FnMut(&mut Self, usize, &Slot) -> Result<Value>,
    ) -> Result<Value> {
        let mut result = None;
        for (at, option) in slot.options() {
            let value = compute(self, at, option)?;
            result = Some(match (result, slot) {
                (Some(otherwise), Slot::Choice(choice)) => {
                    let chosen = self.ir().compare_with(Cond::Eq, choice.selector, at as i64);
                    self.ir().select(chosen, value, otherwise)
                }
                _ => value,
            });
        }
        result.ok_or_else(|| self.unusable(slot))
    }

    /// The selector of a reference, once its options have been given these numbers.
    pub(super) fn renumber(&mut self, slot: &Slot, numbers: &FxHashMap<usize, i32>) -> Result<Value> {
        match slot {
            Slot::Choice(choice) if numbers.iter().all(|(&old, &new)| old as i32 == new) => Ok(choice.selector),
            _ => self.select_by_option(slot, |this, at, _| Ok(this.int(numbers[&at]))),
        }
    }

    /// Rules out the options that are not of a class. The work is refused if it does come with one of them.
    pub(super) fn cast_choice(&mut self, choice: &Choice, wanted: ClassId) -> Result<Slot> {
        let mut options = choice.options.clone();
        for (at, option) in options.iter_mut().enumerate() {
            if matches!(option, Slot::Null | Slot::Dead) {
                continue;
            }
            let class = self.class_of(option)?;
            if !self.classes().is_subtype(class, wanted)? {
                let obstacle =
                    Obstacle::WrongType { found: self.class_title(class)?, wanted: self.class_title(wanted)? };
                let is_other = self.ir().compare_with(Cond::Ne, choice.selector, at as i64);
                self.refuse_unless(is_other, obstacle)?;
                *option = Slot::Dead;
            }
        }
        let narrowed = Slot::choice(choice.selector, options);
        let remaining: Vec<_> = narrowed.options().map(|(_, option)| option.clone()).collect();
        Ok(match &remaining[..] {
            [] => Slot::Null,
            [only] => only.clone(),
            _ => narrowed,
        })
    }
}
