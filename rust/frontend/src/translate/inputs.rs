//! Values that are read at submission, which become the function's parameters.

use cortado_ir::{Elem, Function, Type, Value};
use rustc_hash::FxHashMap;

use super::slot::{Array, Layout, Opaque, Slot};
use super::strings::Text;
use super::{Result, Translator};
use crate::{Input, InputId, Source};

/// The linker's answers so far. It has given each its parameters, so a new attempt starts with them all.
#[derive(Default)]
pub struct Answers {
    ids: FxHashMap<Source, InputId>,
    inputs: Vec<Input>,
}

impl Answers {
    /// The array of objects from one of whose elements an input is reached.
    pub fn array_around(&self, id: InputId) -> Option<InputId> {
        match *self.ids.iter().find(|&(_, &it)| it == id)?.0 {
            Source::Element(array, _) => Some(array),
            Source::Field { object, .. } => self.array_around(object?),
            _ => None,
        }
    }

    pub fn get(&self, id: InputId) -> Input {
        self.inputs[id.0 as usize].clone()
    }
}

impl Translator<'_, '_> {
    pub(super) fn input(&mut self, source: Source) -> Result<Slot> {
        Ok(self.input_and_id(source)?.0)
    }

    pub(super) fn input_and_id(&mut self, source: Source) -> Result<(Slot, InputId)> {
        if let Some(&id) = self.known.answers.ids.get(&source) {
            return Ok((self.working_copy(id, self.inputs[id.0 as usize].clone())?, id));
        }
        self.charge(1)?;
        let input = self.classes().linker.input(&source)?;
        let answers = &mut self.known.answers;
        let id = InputId(answers.inputs.len() as u32);
        answers.ids.insert(source, id);
        answers.inputs.push(input.clone());
        let slot = self.bind(input);
        Ok((self.working_copy(id, slot)?, id))
    }

    /// The input that a parameter stands for, if that is a single number.
    pub(super) fn input_of(&self, parameter: Value) -> Option<InputId> {
        let found = self.inputs.iter().position(|slot| *slot == Slot::Number(parameter));
        found.filter(|_| self.func.bits(parameter).is_none()).map(|at| InputId(at as u32))
    }

    /// What a number, a `String` or a `Class` is now. The work is compiled again for any other value.
    pub(super) fn specialised(&mut self, input: InputId) -> Result<Slot> {
        self.input(Source::Value(input))
    }

    pub(super) fn replay_inputs(&mut self) {
        for input in self.known.answers.inputs.clone() {
            self.bind(input);
        }
    }

    fn bind(&mut self, input: Input) -> Slot {
        let id = InputId(self.inputs.len() as u32);
        let slot = match input {
            Input::Null => Slot::Null,
            Input::Text(text) => Slot::Text(Text::constant(&text).into()),
            Input::Class(class) => Slot::Opaque(Opaque::Class(class)),
            Input::Constant(elem, bits) => Slot::Number(self.func.constant(elem.value_type(), bits)),
            Input::Scalar(elem) => Slot::Number(self.parameter(elem.value_type())),
            Input::Address(zeros) => Slot::Number(self.address_parameter(zeros)),
            Input::Region => self.bind_region(),
            Input::Array(elem) => Slot::whole(elem, self.parameter(Type::Array(elem))),
            Input::Rectangular(elem, rank) => {
                let mut parts = vec![self.parameter(Type::Array(elem)), self.int(0)];
                parts.extend((0..rank).map(|_| self.parameter(Type::I32)));
                Slot::Array(Array::new(elem, Layout::Rectangular(rank), &parts))
            }
            Input::Part(elem, rank) => {
                let (layout, scalars) =
                    if rank == 1 { (Layout::Row, 3) } else { (Layout::Rectangular(rank), 1 + rank) };
                let mut parts = vec![self.parameter(Type::Array(elem))];
                parts.extend((0..scalars).map(|_| self.parameter(Type::I32)));
                Slot::Array(Array::new(elem, layout, &parts))
            }
            Input::Ragged(elem) => {
                let parts = [elem, Elem::Int, Elem::Int].map(|elem| self.parameter(Type::Array(elem)));
                Slot::Array(Array::new(elem, Layout::Ragged, &parts))
            }
            Input::References(targets) => {
                self.bind_references(id, targets);
                Slot::Dead
            }
            Input::Object { .. } => Slot::Input(id),
        };
        self.inputs.push(slot.clone());
        slot
    }

    pub(super) fn parameter(&mut self, ty: Type) -> Value {
        self.func.add_param(Function::ENTRY, ty)
    }
}
