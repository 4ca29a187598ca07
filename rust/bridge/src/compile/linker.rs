//! Puts the front end's questions to `Linkage.java`.

use std::sync::mpsc::{Receiver, Sender};

use cortado_frontend::{
    ClassId, ClassInfo, Initialisation, Input, InputId, LinkError, Linker, MethodName, Property, RegionFacts, Source,
    Targets,
};

use super::wire::{Reader, Writer};
use crate::protocol::{InputKind, PropertyKind, Question};

type Result<T> = std::result::Result<T, LinkError>;

/// The compiling thread's line to the thread that called from Java, which hangs up if Java throws.
pub struct JavaLinker {
    pub questions: Sender<Vec<u8>>,
    pub answers: Receiver<Vec<u8>>,
}

impl JavaLinker {
    fn ask<T>(&mut self, question: &mut Writer, read: impl FnOnce(&mut Reader) -> Option<T>) -> Result<T> {
        self.questions.send(std::mem::take(&mut question.0)).map_err(|_| LinkError::Aborted)?;
        let answer = self.answers.recv().map_err(|_| LinkError::Aborted)?;
        let mut answer = Reader(&answer);
        let outcome = match answer.flag() {
            Some(true) => read(&mut answer).map(Ok),
            _ => read_refusal(&mut answer).map(Err),
        };
        outcome.unwrap_or(Err(LinkError::Aborted))
    }
}

fn read_refusal(answer: &mut Reader) -> Option<LinkError> {
    Some(LinkError::Refused {
        reason: answer.constant()?,
        problem: answer.text()?.into(),
        advice: answer.text()?.into(),
    })
}

fn read_input(answer: &mut Reader) -> Option<Input> {
    Some(match answer.constant()? {
        InputKind::Null => Input::Null,
        InputKind::Text => Input::Text(answer.text()?.into()),
        InputKind::Class => Input::Class(answer.class()?),
        InputKind::Constant => Input::Constant(answer.constant()?, answer.long()?),
        InputKind::Scalar => Input::Scalar(answer.constant()?),
        InputKind::Address => Input::Address(answer.int()? as u8),
        InputKind::Region => Input::Region,
        InputKind::Array => Input::Array(answer.constant()?),
        InputKind::Rectangular => Input::Rectangular(answer.constant()?, answer.int()?.try_into().ok()?),
        InputKind::Part => Input::Part(answer.constant()?, answer.int()?.try_into().ok()?),
        InputKind::Ragged => Input::Ragged(answer.constant()?),
        InputKind::References => Input::References(Targets {
            classes: answer.classes()?,
            has_null: answer.flag()?,
            is_contiguous: answer.flag()?,
            are_rows: answer.flag()?,
        }),
        InputKind::Object => Input::Object { class: answer.class()?, pending: false },
        InputKind::PendingObject => Input::Object { class: answer.class()?, pending: true },
    })
}

fn write_property<'w>(out: &'w mut Writer, property: &Property) -> &'w mut Writer {
    match property {
        Property::Field(name) => out.constant(PropertyKind::Field).text(name),
        Property::Characters => out.constant(PropertyKind::Characters),
        Property::Length => out.constant(PropertyKind::Length),
        Property::IsRectangular => out.constant(PropertyKind::IsRectangular),
        Property::Width => out.constant(PropertyKind::Width),
        Property::Start => out.constant(PropertyKind::Start),
        Property::Elements => out.constant(PropertyKind::Elements),
    }
}

impl Linker for JavaLinker {
    fn find_class(&mut self, from: ClassId, name: &str) -> Result<ClassId> {
        self.ask(Writer::default().constant(Question::FindClass).int(from.0).text(name), |answer| answer.class())
    }

    fn describe(&mut self, class: ClassId) -> Result<ClassInfo> {
        self.ask(Writer::default().constant(Question::Describe).int(class.0), |answer| {
            Some(ClassInfo {
                name: answer.text()?.into(),
                superclass: answer.classes()?.pop(),
                interfaces: answer.classes()?,
                is_platform: answer.flag()?,
                is_lambda: answer.flag()?,
                author: answer.constant()?,
            })
        })
    }

    fn class_file(&mut self, class: ClassId) -> Result<Vec<u8>> {
        self.ask(Writer::default().constant(Question::ClassFile).int(class.0), |answer| {
            answer.bytes().map(<[u8]>::to_vec)
        })
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Result<bool> {
        self.ask(Writer::default().constant(Question::IsSubtype).int(class.0).int(of.0), |answer| answer.flag())
    }

    fn is_bulk(&mut self, input: InputId, are_written: bool) -> Result<bool> {
        self.ask(Writer::default().constant(Question::IsBulk).int(input.0).flag(are_written), |answer| answer.flag())
    }

    fn regions(&mut self) -> Result<Vec<RegionFacts>> {
        self.ask(Writer::default().constant(Question::Regions).int(0), |answer| {
            let read = |answer: &mut Reader| {
                let (first, zeros, window) = (answer.int()? as usize, answer.int()? as u8, answer.int()? as u8);
                Some(RegionFacts { first, zeros, window })
            };
            (0..answer.int()?).map(|_| read(answer)).collect()
        })
    }

    fn implementation(&mut self, lambda: InputId) -> Result<(MethodName, u32)> {
        self.ask(Writer::default().constant(Question::Implementation).int(lambda.0), |answer| {
            Some((answer.method()?, answer.int()?))
        })
    }

    fn initialise(&mut self, class: ClassId) -> Result<Initialisation> {
        self.ask(Writer::default().constant(Question::Initialise).int(class.0), |answer| match answer.flag()? {
            true => Some(Initialisation::Succeeded),
            false => Some(Initialisation::Failed { errors: [answer.class()?, answer.class()?] }),
        })
    }

    fn input(&mut self, source: &Source) -> Result<Input> {
        let mut question = Writer::default();
        match source {
            Source::Root(at) => question.constant(Question::Root).int(*at),
            Source::Field { object, class, name } => question
                .constant(Question::Field)
                .int(object.map_or(u32::MAX, |object| object.0))
                .int(class.0)
                .text(name),
            Source::Length(array) => question.constant(Question::Length).int(array.0),
            Source::Element(array, at) => question.constant(Question::Element).int(array.0).int(*at),
            Source::Contents(array) => question.constant(Question::Contents).int(array.0),
            Source::Value(input) => question.constant(Question::Value).int(input.0),
            Source::Present(array) => question.constant(Question::Present).int(array.0),
            Source::Characters(string) => question.constant(Question::Characters).int(string.0),
            Source::Elements(array) => question.constant(Question::Elements).int(array.0),
            Source::Row(object) => question.constant(Question::Row).int(object.0),
            Source::Column(owner, property) => {
                write_property(question.constant(Question::Column).int(owner.0), property)
            }
            Source::FirstRow(owner) => question.constant(Question::FirstRow).int(owner.0),
            Source::Rows(references) => question.constant(Question::Rows).int(references.0),
            Source::Identity(class) => question.constant(Question::Identity).int(class.0),
            Source::Same(a, b) => question.constant(Question::Same).int(a.0).int(b.0),
        };
        self.ask(&mut question, read_input)
    }
}
