//! Loop headers and back edges.
//!
//! A header is made before its body is seen, so it guesses: locals that the loop assigns, and numbers and arrays in
//! fields that are not final, get parameters, and all else stays as it is. A back edge that does not fit leaves a hint
//! about the place that changed, and translation starts again.

use std::rc::Rc;

use cortado_ir::{Block, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::MAX_COPY_DEPTH;
use super::objects::Object;
use super::slot::{Array, Form, Heap, ObjectId, Opaque, Slot, State};
use super::{Result, Stop, Translator, UNVERIFIABLE};
use crate::ClassId;
use crate::bytecode::Loop;

/// For each loop, by the positions of the calls that lead to it, what earlier attempts found.
pub type Hints = FxHashMap<Vec<u32>, FxHashMap<Place, Hint>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Local(usize),
    Stack(usize),
    /// In every object of the class.
    Field(ClassId, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Changes,
    /// It changes, and needs this form to hold every array that it is given.
    Becomes(Form),
    /// Nothing describes all that it holds.
    Mixed,
}

pub struct Header {
    block: Block,
    state: State,
    key: Vec<u32>,
    /// The objects that stand for a different one in each iteration.
    carried: FxHashSet<ObjectId>,
}

struct Widener<'t, 'k, 'l> {
    translator: &'t mut Translator<'k, 'l>,
    before: &'t Heap,
    hints: FxHashMap<Place, Hint>,
    header: Header,
    arguments: Values,
    kept: FxHashSet<ObjectId>,
    /// The mutable objects that a carried one has replaced.
    replaced: FxHashSet<ObjectId>,
    unwidened: Vec<(ObjectId, Rc<Vec<Slot>>, usize)>,
}

struct Matcher<'t, 'k, 'l> {
    translator: &'t mut Translator<'k, 'l>,
    header: &'t Header,
    after: &'t Heap,
    arguments: FxHashMap<Value, Value>,
    matched: FxHashSet<ObjectId>,
    /// The mutable objects of the back edge that have a place in the header.
    placed: FxHashSet<ObjectId>,
    unmatched: Vec<(ObjectId, Rc<Vec<Slot>>)>,
    misfits: Vec<(Place, Hint)>,
}

impl Translator<'_, '_> {
    /// Starts a loop: one of the bytecode's, or else one that assigns no local and counts on top of the stack.
    pub(super) fn enter_loop(&mut self, found: Option<&Loop>) -> Result<Header> {
        let key: Vec<_> = self.activations.iter().map(|activation| activation.pc).collect();
        let before = std::mem::take(&mut self.state);
        let block = self.func.add_block();
        self.func[block].loc = self.loc();
        self.func[block].vouched = found.is_some_and(|found| found.vouched);
        let mut widener = Widener {
            hints: self.known.hints.get(&key).cloned().unwrap_or_default(),
            translator: self,
            before: &before.heap,
            header: Header { block, state: State::default(), key, carried: FxHashSet::default() },
            arguments: Values::new(),
            kept: FxHashSet::default(),
            replaced: FxHashSet::default(),
            unwidened: Vec::new(),
        };
        widener.state(&before, found)?;
        let Widener { header, arguments, .. } = widener;
        self.ir().jump(block, &arguments);
        (self.block, self.state) = (block, header.state.clone());
        Ok(header)
    }

    /// Starts a loop with a counter, whose next value must be pushed before the loop is closed.
    pub(super) fn enter_counted_loop(&mut self, first: Value) -> Result<(Header, Value)> {
        self.state.stack.push(Slot::Number(first));
        let header = self.enter_loop(None)?;
        Ok((header, self.pop_number(Type::I32)?))
    }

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
            misfits: Vec::new(),
        };
        matcher.state(&after)?;
        let Matcher { arguments, misfits, .. } = matcher;
        if misfits.is_empty() {
            let arguments: Values = self.func[header.block].params.iter().map(|param| arguments[param]).collect();
            self.ir().jump(header.block, &arguments);
            return Ok(());
        }
        let hints = self.known.hints.entry(header.key.clone()).or_default();
        let tried = hints.clone();
        for (place, hint) in misfits {
            hints.insert(place, if tried.get(&place) == Some(&hint) { Hint::Mixed } else { hint });
        }
        Err(Stop::Restart)
    }
}

impl Widener<'_, '_, '_> {
    fn state(&mut self, before: &State, found: Option<&Loop>) -> Result<()> {
        let activation = self.translator.activation();
        let (body, pc, first_object) = (activation.body.clone(), activation.pc, activation.first_object);
        for (&id, _) in before.heap.range(..first_object) {
            self.keep(id);
        }
        for (at, local) in before.locals.iter().enumerate() {
            let first_new = self.arguments.len();
            let changes = found.is_some_and(|found| found.assigned.contains(at));
            let widened = self.slot(Place::Local(at), local, changes, 0)?;
            self.name(first_new, body.code.variable_name(at as u16, pc));
            self.header.state.locals.push(widened);
        }
        for (at, entry) in before.stack.iter().enumerate() {
            let is_counter = found.is_none() && at + 1 == before.stack.len();
            let widened = self.slot(Place::Stack(at), entry, is_counter, 0)?;
            self.header.state.stack.push(widened);
        }
        while let Some((id, fields, depth)) = self.unwidened.pop() {
            let object = self.translator.objects[id.0].clone();
            let mut widened = Vec::new();
            for (at, field) in fields.iter().enumerate() {
                let first_new = self.arguments.len();
                let is_data = matches!(field, Slot::Number(_) | Slot::Array(_));
                let changes = is_data && (self.header.carried.contains(&id) || object.may_assign(at));
                widened.push(self.slot(Place::Field(object.class, at), field, changes, depth)?);
                self.name(first_new, object.field(at).map(|field| &field.name).filter(|_| is_data));
            }
            self.header.state.heap.insert(id, Rc::new(widened));
        }
        Ok(())
    }

    fn name(&mut self, parameter: usize, name: Option<&std::sync::Arc<str>>) {
        let func = &mut self.translator.func;
        if let (Some(&param), Some(name)) = (func[self.header.block].params.get(parameter), name) {
            func.names.insert(param, name.clone());
        }
    }

    fn slot(&mut self, place: Place, slot: &Slot, changes: bool, depth: usize) -> Result<Slot> {
        let hint = self.hints.get(&place).copied();
        let changes = changes || hint.is_some();
        let reformed = match hint {
            Some(Hint::Becomes(form)) => self.translator.in_form(slot, form).map(Slot::Array),
            _ => None,
        };
        let widened = match reformed.as_ref().unwrap_or(slot) {
            &Slot::Number(value) if changes => Some(Slot::Number(self.parameter(value))),
            _ if hint == Some(Hint::Mixed) => None,
            Slot::Array(array) if changes => {
                let parts = array.parts.iter().map(|&part| self.parameter(part)).collect();
                Some(Slot::Array(Array { form: array.form, parts }))
            }
            Slot::Object(_) | Slot::Input(_) if changes => self.carry(slot, depth)?,
            &Slot::Object(id) => self.keep(id),
            other => Some(other.clone()),
        };
        Ok(widened.unwrap_or(Slot::Opaque(Opaque::Mixed)))
    }

    fn parameter(&mut self, initial: Value) -> Value {
        self.arguments.push(initial);
        let func = &mut self.translator.func;
        func.add_param(self.header.block, func.ty(initial))
    }

    fn keep(&mut self, id: ObjectId) -> Option<Slot> {
        if self.replaced.contains(&id) {
            return None;
        }
        if self.kept.insert(id) {
            self.unwidened.push((id, self.before[&id].clone(), 0));
        }
        Some(Slot::Object(id))
    }

    fn carry(&mut self, slot: &Slot, depth: usize) -> Result<Option<Slot>> {
        let opened = self.translator.open(slot, self.before)?.filter(|_| depth < MAX_COPY_DEPTH);
        let Some((object, fields)) = opened else { return Ok(None) };
        if let (Slot::Object(id), true) = (slot, object.is_mutable())
            && (self.kept.contains(id) || !self.replaced.insert(*id))
        {
            return Ok(None);
        }
        let Some(id) = self.translator.add_merged(&[object])? else { return Ok(None) };
        self.header.carried.insert(id);
        self.unwidened.push((id, fields, depth + 1));
        Ok(Some(Slot::Object(id)))
    }
}

impl Matcher<'_, '_, '_> {
    fn state(&mut self, after: &State) -> Result<()> {
        let expected = &self.header.state;
        for (&id, _) in expected.heap.range(..self.translator.activation().first_object) {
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
                let joined = actual.form().and_then(|form| expected.form().unwrap_or(form).join(form));
                self.misfits.push((place(at), joined.map_or(Hint::Changes, Hint::Becomes)));
            }
        }
        Ok(())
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
            _ => expected == actual,
        })
    }

    fn value(&mut self, expected: Value, actual: Value) -> bool {
        self.arguments.get_mut(&expected).map(|argument| *argument = actual).is_some() || expected == actual
    }

    fn object(&mut self, id: ObjectId, actual: &Slot) -> Result<bool> {
        if !self.header.carried.contains(&id) && *actual != Slot::Object(id) {
            return Ok(false);
        }
        if !self.matched.insert(id) {
            return Ok(true);
        }
        let Some((object, fields)) = self.translator.open(actual, self.after)? else { return Ok(false) };
        let is_taken = matches!(actual, Slot::Object(actual) if object.is_mutable() && !self.placed.insert(*actual));
        if is_taken || !Object::stands_for(&self.translator.objects[id.0], &object) {
            return Ok(false);
        }
        self.unmatched.push((id, fields));
        Ok(true)
    }
}
