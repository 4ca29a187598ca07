//! Takes slots apart into the values of a signature's ports, and widens the signature where they do not fit.
//!
//! An object that only one side knows is copied. One that is mutable is copied once however many references lead to it,
//! and the procedure gives its fields back, so that neither side can tell.

use cortado_ir::{Type, Value};
use rustc_hash::FxHashMap;

use super::signature::{Case, Node, Pattern, Place, Port, Signature};
use crate::translate::merge::MAX_COPY_DEPTH;
use crate::translate::objects::{Identity, Kind, Object};
use crate::translate::slot::{Form, ObjectId, Opaque, Slot};
use crate::translate::{Result, Translator};

/// How many things one reference may be.
const MAX_CASES: usize = 128;

/// What one side of a call passes.
#[derive(Default)]
pub struct Passed {
    /// For each port.
    pub values: Vec<Value>,
    /// The mutable objects that were copied, each with its node.
    pub nodes: FxHashMap<ObjectId, usize>,
    /// The signature had to change, which makes the values useless.
    pub has_widened: bool,
    /// One of the arrays is straight from a `new`.
    pub has_new_array: bool,
}

struct Sender<'t, 'k, 'l> {
    translator: &'t mut Translator<'k, 'l>,
    signature: &'t mut Signature,
    known: &'t [Option<ObjectId>],
    values: FxHashMap<Port, Value>,
    passed: Passed,
}

impl Translator<'_, '_> {
    /// Passes some slots, and whatever can change in the objects that both sides know.
    pub(super) fn pass(
        &mut self,
        signature: &mut Signature,
        known: &[Option<ObjectId>],
        slots: impl IntoIterator<Item = (Place, Slot)>,
    ) -> Result<Passed> {
        let fields =
            self.assignable(known).into_iter().map(|(place, id, at)| (place, self.state.heap[&id][at].clone()));
        let slots: Vec<_> = slots.into_iter().chain(fields).collect();
        self.charge(slots.len())?;
        let mut sender =
            Sender { translator: self, signature, known, values: FxHashMap::default(), passed: Passed::default() };
        for (place, slot) in slots {
            let pattern = sender.signature.places.remove(&place).unwrap_or_default();
            let pattern = sender.slot(pattern, &slot, 0)?;
            sender.signature.places.insert(place, pattern);
        }
        let Sender { values, passed, .. } = sender;
        let value = |(port, &ty)| values.get(&port).copied().unwrap_or_else(|| self.func.constant(ty, 0));
        Ok(Passed { values: signature.ports.iter().enumerate().map(value).collect(), ..passed })
    }

    /// The fields of some objects that a procedure can write.
    pub(super) fn assignable(&self, objects: &[Option<ObjectId>]) -> Vec<(Place, ObjectId, usize)> {
        let present = objects.iter().enumerate().filter_map(|(number, id)| Some((number, (*id)?)));
        let fields = |(number, id): (usize, ObjectId)| {
            let count = self.state.heap.get(&id).map_or(0, |fields| fields.len());
            let object = &self.objects[id.0];
            let can_change = move |&at: &usize| object.may_assign(at) || matches!(object.kind, Kind::Outside);
            (0..count).filter(can_change).map(move |at| (Place::Field(number, at), id, at))
        };
        present.flat_map(fields).collect()
    }
}

impl Sender<'_, '_, '_> {
    /// Every kind of slot that holds values has an arm here, and a pattern that [`super::signature::Receiver`] reads.
    fn slot(&mut self, pattern: Pattern, slot: &Slot, depth: usize) -> Result<Pattern> {
        let is_only_null =
            matches!(&pattern, Pattern::OneOf(_, cases) if matches!(cases[..], [Case::Exactly(Slot::Null)]));
        let fitted = match (pattern, slot) {
            (Pattern::Mixed, _) => return Ok(Pattern::Mixed),
            (pattern, &Slot::Number(value)) => self.number(pattern, value),
            (Pattern::Array(form, ports), _) => self.array(Some((form, ports)), slot),
            (Pattern::Unseen, Slot::Array(_)) => self.array(None, slot),
            (_, Slot::Array(_)) if is_only_null => self.array(None, slot),
            (Pattern::Unseen, _) => {
                let selector = self.widen(Type::I32);
                self.reference(selector, Vec::new(), slot, depth)?
            }
            (Pattern::OneOf(selector, cases), _) => self.reference(selector, cases, slot, depth)?,
            _ => None,
        };
        Ok(fitted.unwrap_or_else(|| {
            (self.passed.has_widened, self.signature.has_lost_track) = (true, true);
            Pattern::Mixed
        }))
    }

    fn widen(&mut self, ty: Type) -> Port {
        self.passed.has_widened = true;
        self.signature.add_port(ty)
    }

    /// Gives values their ports, which are new unless there are some already.
    fn fill(&mut self, ports: Option<Vec<Port>>, values: &[Value]) -> Vec<Port> {
        self.passed.has_widened |= ports.is_none();
        let ports: Vec<_> =
            ports.unwrap_or_else(|| values.iter().map(|&it| self.widen(self.translator.func.ty(it))).collect());
        self.values.extend(ports.iter().copied().zip(values.iter().copied()));
        ports
    }

    fn number(&mut self, pattern: Pattern, value: Value) -> Option<Pattern> {
        let (ty, bits) = (self.translator.func.ty(value), self.translator.func.bits(value));
        let port = match (&pattern, bits) {
            (Pattern::Unseen, Some(bits)) => {
                self.passed.has_widened = true;
                return Some(Pattern::Constant(ty, bits));
            }
            (&Pattern::Constant(wanted, same), Some(bits)) if (wanted, same) == (ty, bits) => return Some(pattern),
            (Pattern::Unseen | Pattern::Constant(..), _) => self.widen(ty),
            (&Pattern::Number(port), _) if self.signature.ports[port] == ty => port,
            _ => return None,
        };
        self.values.insert(port, value);
        Some(Pattern::Number(port))
    }

    fn array(&mut self, known: Option<(Form, Vec<Port>)>, slot: &Slot) -> Option<Pattern> {
        let forms = [known.as_ref().map(|it| it.0), slot.form()];
        let form = forms[0].or(forms[1])?.join(forms[1].or(forms[0])?)?;
        let array = self.translator.in_form(slot, form)?;
        self.passed.has_new_array |= self.translator.func[array.data()].op == cortado_ir::Op::NewArray;
        Some(Pattern::Array(form, self.fill(known.filter(|it| it.0 == form).map(|it| it.1), &array.parts)))
    }

    fn reference(
        &mut self,
        selector: Port,
        mut cases: Vec<Case>,
        slot: &Slot,
        depth: usize,
    ) -> Result<Option<Pattern>> {
        let mut numbers = FxHashMap::default();
        for (at, option) in slot.options() {
            let taken: Vec<_> = numbers.values().map(|&number| number as usize).collect();
            let Some(number) = self.option(&mut cases, &taken, option, depth)? else { return Ok(None) };
            numbers.insert(at, number as i32);
        }
        let has_opaque = cases.iter().any(|case| matches!(case, Case::Exactly(it) if !it.can_be_an_option()));
        if numbers.is_empty() || cases.len() > MAX_CASES || (has_opaque && cases.len() > 1) {
            return Ok(None);
        }
        let chosen = self.translator.renumber(slot, &numbers)?;
        self.values.insert(selector, chosen);
        Ok(Some(Pattern::OneOf(selector, cases)))
    }

    /// Finds or adds the case for one option of a reference. Those that are `taken` have their values already.
    fn option(&mut self, cases: &mut Vec<Case>, taken: &[usize], option: &Slot, depth: usize) -> Result<Option<usize>> {
        let case = match *option {
            Slot::Opaque(Opaque::Mixed | Opaque::Deferred(_)) => return Ok(None),
            Slot::Null | Slot::Opaque(_) | Slot::Input(_) => Case::Exactly(option.clone()),
            Slot::Object(id) if let Some(at) = self.known.iter().position(|&it| it == Some(id)) => Case::Known(at),
            Slot::Object(id) if let Some(&node) = self.passed.nodes.get(&id) => Case::Alias(node),
            Slot::Object(_) => return self.copy(cases, taken, option, depth, true),
            Slot::Text(ref text) => {
                let ports_of = |(at, case): (usize, &Case)| match case {
                    Case::Text(other, ports) if other.pieces == text.pieces && !taken.contains(&at) => {
                        Some((at, ports.clone()))
                    }
                    _ => None,
                };
                let (found, ports) = cases.iter().enumerate().find_map(ports_of).unzip();
                let ports = self.fill(ports, &text.details);
                return Ok(Some(found.unwrap_or_else(|| self.add_case(cases, Case::Text(text.clone(), ports)))));
            }
            _ => return Ok(None),
        };
        // One copy serves where there would otherwise be a choice between an outer record and those made inside.
        if matches!(option, Slot::Input(_) | Slot::Object(_))
            && !matches!(case, Case::Alias(_))
            && let Some(number) = self.copy(cases, taken, option, depth, false)?
        {
            return Ok(Some(number));
        }
        let is_it = |other: &Case| match (&case, other) {
            (Case::Exactly(a), Case::Exactly(b)) => a == b,
            (Case::Known(a), Case::Known(b)) | (Case::Alias(a), Case::Alias(b)) => a == b,
            _ => false,
        };
        Ok(Some(cases.iter().position(is_it).unwrap_or_else(|| self.add_case(cases, case))))
    }

    fn add_case(&mut self, cases: &mut Vec<Case>, case: Case) -> usize {
        self.passed.has_widened = true;
        cases.push(case);
        cases.len() - 1
    }

    /// Passes an object field by field. Unless it `is_needed`, only an immutable one, and only into a node that exists.
    fn copy(
        &mut self,
        cases: &mut Vec<Case>,
        taken: &[usize],
        slot: &Slot,
        depth: usize,
        is_needed: bool,
    ) -> Result<Option<usize>> {
        let class = self.translator.class_of(slot)?;
        let candidates: Vec<_> = (cases.iter().enumerate().filter(|it| !taken.contains(&it.0)))
            .filter_map(|(at, case)| if let &Case::Node(node) = case { Some((at, node)) } else { None })
            .filter(|&(_, node)| {
                let object = &self.signature.nodes[node].object;
                object.class == class && (is_needed || !object.is_mutable())
            })
            .collect();
        if depth >= MAX_COPY_DEPTH || (!is_needed && candidates.is_empty()) {
            return Ok(None);
        }
        let heap = self.translator.state.heap.clone();
        let Some((object, fields)) = self.translator.open_to_merge(slot, &heap)? else { return Ok(None) };
        let object = if object.is_mutable() { object } else { Object { identity: Identity::Copy, ..object } };
        let suits = |&(_, node): &(usize, usize)| {
            let other = &self.signature.nodes[node].object;
            other.is_like(&object) && other.identity == object.identity
        };
        let (number, node) = match candidates.into_iter().find(suits) {
            Some(found) => found,
            None if is_needed => {
                self.signature.nodes.push(Node { object: object.clone(), fields: Vec::new() });
                if !object.is_mutable() {
                    self.drop_outer_cases(cases, &object)?;
                }
                (self.add_case(cases, Case::Node(self.signature.nodes.len() - 1)), self.signature.nodes.len() - 1)
            }
            None => return Ok(None),
        };
        if let (&Slot::Object(id), true) = (slot, object.is_mutable()) {
            self.passed.nodes.insert(id, node);
        }
        self.translator.charge(fields.len())?;
        let mut patterns = std::mem::take(&mut self.signature.nodes[node].fields).into_iter();
        let fit = |field| self.slot(patterns.next().unwrap_or_default(), field, depth + 1);
        self.signature.nodes[node].fields = fields.iter().map(fit).collect::<Result<_>>()?;
        Ok(Some(number))
    }

    /// The outer objects of a class will fit its new node.
    fn drop_outer_cases(&mut self, cases: &mut Vec<Case>, like: &Object) -> Result<()> {
        for case in std::mem::take(cases) {
            let outer = match &case {
                Case::Exactly(slot @ Slot::Input(_)) => Some(slot.clone()),
                &Case::Known(at) => self.known.get(at).copied().flatten().map(Slot::Object),
                _ => None,
            };
            let class = outer.map(|slot| self.translator.class_of(&slot)).transpose()?;
            cases.extend((class != Some(like.class)).then_some(case));
        }
        Ok(())
    }
}
