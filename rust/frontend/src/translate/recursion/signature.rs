//! What a procedure takes or gives, in terms that hold from one attempt to the next.
//!
//! A signature has a pattern for each slot that crosses the call, and a **port** for each value that the patterns leave
//! open. It starts empty, and widens until every call fits it.

use std::rc::Rc;

use cortado_ir::{Type, Value};
use rustc_hash::FxHashMap;

use crate::translate::Translator;
use crate::translate::objects::Object;
use crate::translate::slot::{Array, Form, ObjectId, Opaque, Slot};
use crate::translate::strings::Text;

/// A slot that crosses a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Argument(usize),
    Result,
    /// The exception that the procedure ends with, or null.
    Thrown,
    /// Of one of the objects that both sides know.
    Field(usize, usize),
}

pub type Port = usize;

#[derive(Clone, Default)]
pub struct Signature {
    pub places: FxHashMap<Place, Pattern>,
    /// The objects that cross field by field.
    pub nodes: Vec<Node>,
    pub ports: Vec<Type>,
    /// Some reference could not be described.
    pub has_lost_track: bool,
}

#[derive(Clone)]
pub struct Node {
    pub object: Object,
    pub fields: Vec<Pattern>,
}

#[derive(Clone, Default)]
pub enum Pattern {
    #[default]
    Unseen,
    Constant(Type, u64),
    Number(Port),
    Array(Form, Vec<Port>),
    /// A reference, with the port of its selector.
    OneOf(Port, Vec<Case>),
    Mixed,
}

#[derive(Clone)]
pub enum Case {
    /// A slot that holds no value, and so means the same everywhere.
    Exactly(Slot),
    Text(Rc<Text>, Vec<Port>),
    /// One of the objects that both sides know.
    Known(usize),
    Node(usize),
    /// A mutable node that an earlier place has.
    Alias(usize),
}

impl Signature {
    pub fn add_port(&mut self, ty: Type) -> Port {
        self.ports.push(ty);
        self.ports.len() - 1
    }
}

/// The side of a call that receives a signature's values.
pub struct Receiver<'s> {
    signature: &'s Signature,
    values: &'s [Value],
    /// None for an object that this call has not passed.
    known: &'s [Option<ObjectId>],
    /// The object that stands for each node.
    pub nodes: Vec<ObjectId>,
}

impl<'s> Receiver<'s> {
    /// Allocates the nodes.
    pub fn new(
        translator: &mut Translator,
        signature: &'s Signature,
        values: &'s [Value],
        known: &'s [Option<ObjectId>],
    ) -> Receiver<'s> {
        let first = translator.objects.len();
        translator.objects.extend(signature.nodes.iter().map(|node| node.object.clone()));
        let receiver =
            Receiver { signature, values, known, nodes: (first..translator.objects.len()).map(ObjectId).collect() };
        for (node, &id) in signature.nodes.iter().zip(&receiver.nodes) {
            let fields = node.fields.iter().map(|field| receiver.slot(translator, field)).collect();
            translator.state.heap.insert(id, Rc::new(fields));
        }
        receiver
    }

    pub fn get(&self, translator: &mut Translator, place: Place) -> Option<Slot> {
        self.signature.places.get(&place).map(|pattern| self.slot(translator, pattern))
    }

    fn slot(&self, translator: &mut Translator, pattern: &Pattern) -> Slot {
        match pattern {
            Pattern::Unseen => Slot::Dead,
            Pattern::Mixed => Slot::Opaque(Opaque::Mixed),
            &Pattern::Constant(ty, bits) => Slot::Number(translator.func.constant(ty, bits)),
            &Pattern::Number(port) => Slot::Number(self.values[port]),
            Pattern::Array(form, ports) => Slot::Array(Array { form: *form, parts: self.read(ports).collect() }),
            Pattern::OneOf(selector, cases) => {
                let choice = Slot::choice(self.values[*selector], cases.iter().map(|it| self.option(it)).collect());
                match choice.options().map(|it| it.1).collect::<Vec<_>>()[..] {
                    [] => Slot::Null,
                    [only] => only.clone(),
                    _ => choice.clone(),
                }
            }
        }
    }

    fn option(&self, case: &Case) -> Slot {
        match case {
            Case::Exactly(slot) => slot.clone(),
            Case::Text(text, ports) => {
                let mut text = text.clone();
                Rc::make_mut(&mut text).details = self.read(ports).collect();
                Slot::Text(text)
            }
            &Case::Known(at) => self.known.get(at).copied().flatten().map_or(Slot::Dead, Slot::Object),
            &Case::Node(at) | &Case::Alias(at) => Slot::Object(self.nodes[at]),
        }
    }

    fn read(&self, ports: &[Port]) -> impl Iterator<Item = Value> {
        ports.iter().map(|&port| self.values[port])
    }
}
