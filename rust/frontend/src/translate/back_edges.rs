//! Fits the state at the end of an iteration to the loop's header.

use std::rc::Rc;

use cortado_ir::{BinaryOp, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::choices::Choice;
use super::loops::{Header, Hint, Place};
use super::slot::{Heap, ObjectId, Opaque, Slot, State};
use super::{Result, Stop, Translator, UNVERIFIABLE};

struct Matcher<'t, 'k, 'l> {
    translator: &'t mut Translator<'k, 'l>,
    header: &'t Header,
    after: &'t Heap,
    /// The value for each of the header's parameters.
    arguments: FxHashMap<Value, Value>,
    matched: FxHashSet<ObjectId>,
    /// The mutable objects of the back edge that have a place in the header.
    placed: FxHashSet<ObjectId>,
    unmatched: Vec<(ObjectId, Rc<Vec<Slot>>)>,
    new_hints: Vec<(Place, Hint)>,
}

impl Translator<'_, '_> {
    /// Ends the current path with a jump back to a loop's header.
    pub(super) fn close_loop(&mut self, header: &Header) -> Result<()> {
        let after = std::mem::take(&mut self.state);
        if after.stack.len() != header.state.stack.len() {
            return Err(UNVERIFIABLE.into());
        }
        let mut matcher = Matcher {
            arguments: self.func[header.block].params.iter().map(|&param| (param, param)).collect(),
            translator: self,
            header,
            after: &after.heap,
            matched: FxHashSet::default(),
            placed: FxHashSet::default(),
            unmatched: Vec::new(),
            new_hints: Vec::new(),
        };
        matcher.state(&after)?;
        let Matcher { mut arguments, new_hints, .. } = matcher;
        arguments.extend(header.count.map(|count| (count, self.ir().binary_with(BinaryOp::Add, count, 1))));
        if !new_hints.is_empty() {
            self.known.hints.entry(header.key.clone()).or_default().extend(new_hints);
            return Err(Stop::Restart);
        }
        let arguments: Values = self.func[header.block].params.iter().map(|param| arguments[param]).collect();
        self.ir().jump(header.block, &arguments);
        Ok(())
    }
}

impl Matcher<'_, '_, '_> {
    fn state(&mut self, after: &State) -> Result<()> {
        let expected = &self.header.state;
        for (&id, _) in expected.heap.range(..self.translator.first_own_object()) {
            self.object(id, &Slot::Object(id))?;
        }
        self.row(Place::Local, &expected.locals, &after.locals)?;
        self.row(Place::Stack, &expected.stack, &after.stack)?;
        while let Some((id, fields)) = self.unmatched.pop() {
            let class = self.translator.objects[id.0].class;
            self.row(|at| Place::Field(class, at), &expected.heap[&id], &fields)?;
        }
        Ok(())
    }

    fn row(&mut self, place: impl Fn(usize) -> Place, expected: &[Slot], actual: &[Slot]) -> Result<()> {
        for (at, (expected, actual)) in expected.iter().zip(actual).enumerate() {
            if !self.slot(expected, actual)? {
                self.new_hints.push((place(at), self.next_hint(place(at), expected, actual)));
            }
        }
        Ok(())
    }

    /// The most precise description of a place that has not been tried yet.
    fn next_hint(&self, place: Place, expected: &Slot, actual: &Slot) -> Hint {
        let tried = self.translator.known.hints.get(&self.header.key).and_then(|hints| hints.get(&place));
        let is_object = |slot: &Slot| matches!(slot, Slot::Object(_) | Slot::Input(_));
        let hint = match (actual.form().or(expected.form()), tried) {
            (Some(form), _) => expected.form().unwrap_or(form).join(form).map(Hint::Becomes),
            (None, None) if matches!(expected, Slot::Number(_)) || (is_object(expected) && is_object(actual)) => {
                Some(Hint::Changes)
            }
            (None, Some(Hint::OneOf(cases))) => self.translator.cases(&[actual], cases.clone()).map(Hint::OneOf),
            (None, _) => self.translator.cases(&[expected, actual], Vec::new()).map(Hint::OneOf),
        };
        hint.filter(|hint| Some(hint) != tried).unwrap_or(Hint::Mixed)
    }

    fn slot(&mut self, expected: &Slot, actual: &Slot) -> Result<bool> {
        Ok(match expected {
            Slot::Dead | Slot::Opaque(Opaque::Mixed) => true,
            &Slot::Number(value) => {
                let actual = self.translator.number(actual, self.translator.func.ty(value))?;
                self.value(value, actual)
            }
            Slot::Array(array) => match self.translator.in_form(actual, array.form) {
                Some(actual) => array.parts.iter().zip(actual.parts).all(|(&part, actual)| self.value(part, actual)),
                None => false,
            },
            &Slot::Object(id) => self.object(id, actual)?,
            Slot::Choice(choice) => self.choice(choice, actual)?,
            _ => expected == actual,
        })
    }

    fn value(&mut self, expected: Value, actual: Value) -> bool {
        self.arguments.get_mut(&expected).map(|argument| *argument = actual).is_some() || expected == actual
    }

    fn object(&mut self, id: ObjectId, actual: &Slot) -> Result<bool> {
        let is_carried = self.header.carried.contains(&id);
        if !is_carried && *actual != Slot::Object(id) {
            return Ok(false);
        }
        if self.matched.contains(&id) {
            return Ok(!is_carried);
        }
        let Some((object, fields)) = self.translator.open_to_merge(actual, self.after)? else { return Ok(false) };
        if !self.translator.objects[id.0].stands_for(&object)
            || matches!(actual, Slot::Object(actual) if object.is_mutable() && !self.placed.insert(*actual))
        {
            return Ok(false);
        }
        self.matched.insert(id);
        self.translator.note_merged(id, actual);
        self.unmatched.push((id, fields));
        Ok(true)
    }

    fn choice(&mut self, expected: &Choice, actual: &Slot) -> Result<bool> {
        let mut renumbered = FxHashMap::default();
        'options: for (at, option) in actual.options() {
            for (number, candidate) in expected.options.iter().enumerate() {
                let fits = match (candidate, option) {
                    (&Slot::Object(id), Slot::Object(_)) => self.object(id, option)?,
                    _ => candidate == option,
                };
                if fits {
                    renumbered.insert(at, number as i32);
                    continue 'options;
                }
            }
            return Ok(false);
        }
        let selector = self.translator.renumber(actual, &renumbered)?;
        Ok(self.value(expected.selector, selector))
    }
}
