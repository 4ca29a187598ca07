//! Loop headers.
//!
//! A header is made before its body is seen, so it guesses: locals that the loop assigns, and numbers and arrays in
//! fields that are not final, get parameters, and all else stays as it is. A back edge that does not fit leaves a hint
//! about the place that changed, and translation starts again.

use std::rc::Rc;
use std::sync::Arc;

use cortado_ir::{Block, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::MAX_COPY_DEPTH;
use super::method::CallPath;
use super::objects::{Kind, Object};
use super::slot::{Array, Form, Heap, ObjectId, Opaque, Slot, State};
use super::{Result, Translator};
use crate::bytecode::Loop;
use crate::{ClassId, InputId};

/// For each loop, what earlier attempts found.
pub type Hints = FxHashMap<CallPath, FxHashMap<Place, Hint>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Local(usize),
    Stack(usize),
    /// In every object of the class.
    Field(ClassId, usize),
}

#[derive(Clone, PartialEq)]
pub enum Hint {
    Changes,
    /// It changes, and needs this form to hold every array that it is given.
    Becomes(Form),
    /// It changes, and needs to be a choice between these.
    OneOf(Vec<Case>),
    /// Nothing describes all that it holds.
    Mixed,
}

/// An option of a choice, in terms that hold from one attempt to the next.
#[derive(Clone)]
pub enum Case {
    Null,
    Input(InputId),
    Like(Object),
}

impl PartialEq for Case {
    fn eq(&self, other: &Case) -> bool {
        match (self, other) {
            (Case::Null, Case::Null) => true,
            (Case::Input(a), Case::Input(b)) => a == b,
            (Case::Like(a), Case::Like(b)) => a.is_like(b),
            _ => false,
        }
    }
}

pub struct Header {
    pub block: Block,
    pub state: State,
    pub key: CallPath,
    /// The objects that stand for a different one in each iteration.
    pub carried: FxHashSet<ObjectId>,
    /// The parameter that counts the iterations, if objects need that for their origins.
    pub count: Option<Value>,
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

impl Translator<'_, '_> {
    /// Starts a loop: one of the bytecode's, or else one that assigns no local and counts on top of the stack.
    pub(super) fn enter_loop(&mut self, found: Option<&Loop>) -> Result<Header> {
        let key = self.call_path();
        let before = std::mem::take(&mut self.state);
        let block = self.func.add_block();
        self.func[block].loc = self.loc();
        self.func[block].vouched = found.is_some_and(|found| found.vouched);
        let mut widener = Widener {
            hints: self.known.hints.get(&key).cloned().unwrap_or_default(),
            translator: self,
            before: &before.heap,
            header: Header { block, state: State::default(), key, carried: FxHashSet::default(), count: None },
            arguments: Values::new(),
            kept: FxHashSet::default(),
            replaced: FxHashSet::default(),
            unwidened: Vec::new(),
        };
        widener.state(&before, found)?;
        if widener.translator.needs_origins() {
            let zero = widener.translator.func.constant(Type::I64, 0);
            widener.header.count = Some(widener.parameter(zero));
        }
        let Widener { header, arguments, .. } = widener;
        self.ir().jump(block, &arguments);
        (self.block, self.state) = (block, header.state.clone());
        self.note_loop(header.count);
        Ok(header)
    }

    /// Starts a loop with a counter, whose next value must be pushed before the loop is closed.
    pub(super) fn enter_counted_loop(&mut self, first: Value) -> Result<(Header, Value)> {
        self.state.stack.push(Slot::Number(first));
        let header = self.enter_loop(None)?;
        Ok((header, self.pop_number(Type::I32)?))
    }

    /// The cases that cover all of these references, if each is null, an input, an object or a choice.
    pub(super) fn cases(&self, slots: &[&Slot], mut cases: Vec<Case>) -> Option<Vec<Case>> {
        for (_, option) in slots.iter().flat_map(|slot| slot.options()) {
            let case = self.case(option)?;
            if !cases.contains(&case) {
                cases.push(case);
            }
        }
        Some(cases)
    }

    fn case(&self, option: &Slot) -> Option<Case> {
        match option {
            Slot::Null => Some(Case::Null),
            Slot::Input(input) => Some(Case::Input(*input)),
            Slot::Object(id) => Some(Case::Like(self.objects[id.0].clone())),
            _ => None,
        }
    }
}

impl Widener<'_, '_, '_> {
    fn state(&mut self, before: &State, found: Option<&Loop>) -> Result<()> {
        let activation = self.translator.activation();
        let (body, pc, first_object) = (activation.body.clone(), activation.pc, activation.first_object);
        for (&id, _) in before.heap.range(..first_object) {
            self.keep(&Slot::Object(id));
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
                self.name(first_new, object.field(at).map(|field| &field.name));
            }
            self.header.state.heap.insert(id, Rc::new(widened));
        }
        Ok(())
    }

    fn name(&mut self, parameter: usize, name: Option<&Arc<str>>) {
        let func = &mut self.translator.func;
        if let (Some(&param), Some(name)) = (func[self.header.block].params.get(parameter), name) {
            func.names.insert(param, name.clone());
        }
    }

    fn slot(&mut self, place: Place, slot: &Slot, changes: bool, depth: usize) -> Result<Slot> {
        let hint = self.hints.get(&place).cloned();
        let changes = changes || hint.is_some();
        let reformed = match hint {
            Some(Hint::Becomes(form)) => self.translator.in_form(slot, form).map(Slot::Array),
            _ => None,
        };
        let widened = match (reformed.as_ref().unwrap_or(slot), hint) {
            (&Slot::Number(value), _) if changes => Some(Slot::Number(self.parameter(value))),
            (_, Some(Hint::Mixed)) => None,
            (Slot::Array(array), _) if changes => {
                let parts = array.parts.iter().map(|&part| self.parameter(part)).collect();
                Some(Slot::Array(Array { form: array.form, parts }))
            }
            (_, Some(Hint::OneOf(cases))) => self.carry_choice(slot, cases, depth)?,
            (Slot::Object(_) | Slot::Input(_), _) if changes => self.carry(slot, depth)?.or_else(|| self.keep(slot)),
            _ => self.keep(slot),
        };
        Ok(widened.unwrap_or(Slot::Opaque(Opaque::Mixed)))
    }

    fn parameter(&mut self, initial: Value) -> Value {
        self.arguments.push(initial);
        let func = &mut self.translator.func;
        func.add_param(self.header.block, func.ty(initial))
    }

    /// Takes a slot as fixed, though the fields of its objects may change.
    fn keep(&mut self, slot: &Slot) -> Option<Slot> {
        for id in slot.objects() {
            if self.replaced.contains(&id) {
                return None;
            }
            if self.kept.insert(id) {
                self.unwidened.push((id, self.before[&id].clone(), 0));
            }
        }
        Some(slot.clone())
    }

    fn carry(&mut self, slot: &Slot, depth: usize) -> Result<Option<Slot>> {
        let opened = self.translator.open_to_merge(slot, self.before)?.filter(|_| depth < MAX_COPY_DEPTH);
        let Some((object, fields)) = opened else { return Ok(None) };
        if let (Slot::Object(id), true) = (slot, object.is_mutable())
            && (self.kept.contains(id) || !self.replaced.insert(*id))
        {
            return Ok(None);
        }
        let carried = self.add_carried(object, fields, depth)?;
        carried.iter().flat_map(Slot::objects).for_each(|id| self.translator.note_merged(id, slot));
        Ok(carried)
    }

    fn add_carried(&mut self, object: Object, fields: Rc<Vec<Slot>>, depth: usize) -> Result<Option<Slot>> {
        let Some(id) = self.translator.add_merged(&[object])? else { return Ok(None) };
        self.header.carried.insert(id);
        self.unwidened.push((id, fields, depth + 1));
        Ok(Some(Slot::Object(id)))
    }

    fn carry_choice(&mut self, slot: &Slot, hinted: Vec<Case>, depth: usize) -> Result<Option<Slot>> {
        let Some(cases) = self.translator.cases(&[slot], hinted) else { return Ok(None) };
        let (mut options, mut renumbered) = (Vec::new(), FxHashMap::default());
        for case in cases {
            let initial = slot.options().find(|(_, option)| self.translator.case(option).as_ref() == Some(&case));
            renumbered.extend(initial.map(|(at, _)| (at, options.len() as i32)));
            let option = match (case, initial) {
                (Case::Null, _) => Some(Slot::Null),
                (Case::Input(input), _) => Some(Slot::Input(input)),
                (Case::Like(_), Some((_, object))) => self.carry(object, depth)?,
                (Case::Like(object), None) => self.blank(object, depth)?,
            };
            let Some(option) = option else { return Ok(None) };
            options.push(option);
        }
        if renumbered.len() < slot.options().count() {
            return Ok(None);
        }
        let selector = self.translator.renumber(slot, &renumbered)?;
        Ok(Some(Slot::choice(self.parameter(selector), options)))
    }

    /// An option that the first iteration does not start with.
    fn blank(&mut self, object: Object, depth: usize) -> Result<Option<Slot>> {
        match &object.kind {
            Kind::Instance(layout) if depth < MAX_COPY_DEPTH => {
                let fields = layout.iter().map(|field| self.translator.default_value(&field.ty)).collect();
                let mut fields = Rc::new(fields);
                self.translator.add_original(&object, &mut fields, 0);
                self.add_carried(object, fields, depth)
            }
            Kind::View(_) | Kind::Columnar(_) if let Some(fields) = self.translator.blank_columns(&object) => {
                self.add_carried(object, Rc::new(fields), depth)
            }
            Kind::Row => {
                let row = Slot::Number(self.translator.int(0));
                self.add_carried(object, Rc::new(vec![row]), depth)
            }
            _ => Ok(None),
        }
    }
}
