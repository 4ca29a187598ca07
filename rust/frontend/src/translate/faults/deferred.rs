//! Exceptions that the JVM constructs after the work has failed, from the arguments that the device has recorded.
//!
//! Until it is thrown, such an exception holds its recipe in place of a message, and none of its fields can be used.

use cortado_ir::{Author, Loc};

use crate::ClassId;
use crate::bytecode::Dispatch;
use crate::classfile::JavaType;
use crate::translate::calls::Call;
use crate::translate::objects::Kind;
use crate::translate::slot::{ObjectId, Opaque, Slot};
use crate::translate::strings::Text;
use crate::translate::{Obstacle, Result, Translator};

const UNKNOWN: Slot = Slot::Opaque(Opaque::Mixed);
const STRING: &str = "java/lang/String";

/// Marks a text that stands for a whole exception, and not for its message.
pub const THROWN: &str = "thrown";

impl Translator<'_, '_> {
    /// Whether the current path ends in an exception that leaves the work, so that its effects are never seen.
    /// `thrown` is the class of that exception, if it is known.
    pub(in crate::translate) fn will_fail(&mut self, thrown: Option<ClassId>) -> Result<bool> {
        let may_recover = self.activations.iter().any(|call| {
            let (flow, handlers) = (&call.body.flow, &call.body.code.handlers);
            let mut covering = handlers.iter().filter(|handler| handler.covers.contains(&call.pc));
            covering.any(|handler| !flow.blocks[flow.block_at(handler.target)].is_doomed)
        });
        Ok(match thrown {
            _ if !self.is_throwing() => false,
            Some(class) if may_recover => self.catcher(class)?.is_none(),
            _ => !may_recover,
        })
    }

    /// Makes the call if it constructs such an exception or is made on one, and then gives its result.
    pub(in crate::translate) fn exception_method(&mut self, call: &Call) -> Result<Option<Option<Slot>>> {
        let (id, rest) = match &call.arguments[..] {
            _ if call.dispatch == Dispatch::Static => return Ok(None),
            [Slot::Opaque(Opaque::Deferred(_)), ..] => return self.ask_later(call).map(Some),
            &[Slot::Object(id), ref rest @ ..] if matches!(self.objects[id.0].kind, Kind::Exception(_)) => (id, rest),
            _ => return Ok(None),
        };
        match (&*call.target.name, rest) {
            ("<init>", _) => self.construct_later(id, call),
            ("initCause", [_]) => {
                let recipe = if self.will_fail(None)? { self.call_recipe(call)? } else { None };
                self.hold(id, recipe.ok_or_else(|| self.refuse(Obstacle::Strings))?)?;
                Ok(Some(Some(Slot::Object(id))))
            }
            (name, []) if self.held_recipe(id).is_some() || matches!(name, "getMessage" | "toString") => {
                if name == "getClass" { Ok(None) } else { self.ask_later(call).map(Some) }
            }
            _ => Ok(None),
        }
    }

    fn construct_later(&mut self, id: ObjectId, call: &Call) -> Result<Option<Option<Slot>>> {
        let class = self.objects[id.0].class;
        let is_chained = self.activations.last().is_some_and(|caller| {
            &*caller.body.method.member().name == "<init>" && caller.receiver == Some(Slot::Object(id))
        });
        let info = self.classes().info(class)?;
        // An exception that holds only a message is rebuilt without reflection, which a module may not allow.
        let is_exception = |id: ObjectId| matches!(self.objects[id.0].kind, Kind::Exception(_));
        let takes_cause = call.arguments[1..].iter().flat_map(Slot::objects).any(is_exception);
        let is_others = info.author == Author::Library && !info.is_platform;
        let is_plain = self.message_position(id) == 0 && !takes_cause && !is_others;
        if is_chained || is_plain || call.target.class != class || !self.will_fail(Some(class))? {
            return Ok(None);
        }
        let Some(arguments) = self.recipes(&call.arguments[1..], &call.signature.parameters)? else { return Ok(None) };
        let recipe = Text::call("new", call.target, arguments);
        if !recipe.fits_a_fault() {
            return Ok(None);
        }
        let recipe = self.with_trace(recipe, self.loc());
        self.hold(id, recipe).map(|()| Some(None))
    }

    fn hold(&mut self, id: ObjectId, recipe: Text) -> Result<()> {
        let last = self.message_position(id);
        (0..last).try_for_each(|at| self.assign(id, at, UNKNOWN))?;
        self.assign(id, last, Slot::Text(Text::term(THROWN, [recipe]).into()))
    }

    /// An exception that has been written to since is no longer what its recipe gives.
    pub(super) fn held_recipe(&self, id: ObjectId) -> Option<Text> {
        let (fields, message) = self.state.heap[&id].split_at(self.message_position(id));
        match message.first() {
            Some(Slot::Text(text)) if text.is_term(THROWN) && fields.iter().all(|field| *field == UNKNOWN) => {
                Some((**text).clone())
            }
            _ => None,
        }
    }

    /// The recipe of an exception that is given to another, or asked something.
    pub(in crate::translate) fn exception_recipe(&mut self, id: ObjectId) -> Result<Option<Text>> {
        if let Some(recipe) = self.held_recipe(id) {
            return Ok(Some(recipe));
        }
        let (object, message) = (self.objects[id.0].clone(), self.message_of(id));
        // The JVM words the message of a NullPointerException from the bytecode around it.
        let is_worded_by_jvm =
            message == Slot::Null && self.classes().is_a(object.class, "java/lang/NullPointerException")?;
        let is_whole = self.holds_only_a_message(id) && !is_worded_by_jvm;
        let (Some(origin), Some(message)) = (object.origin, self.recipe(&message, &JavaType::Void)?) else {
            return Ok(None);
        };
        Ok(is_whole.then(|| self.with_trace(Text::term("plain", [Text::of(object.class.0), message]), origin)))
    }

    fn with_trace(&self, exception: Text, origin: Loc) -> Text {
        let frames = self.source.frames(origin).flat_map(|frame| {
            let names = [&*frame.class, &*frame.method, frame.file.as_deref().unwrap_or_default()];
            names.map(Text::constant).into_iter().chain([Text::of(frame.line.map_or(-1, i64::from))])
        });
        Text::term("trace", [exception].into_iter().chain(frames))
    }

    pub(in crate::translate) fn call_recipe(&mut self, call: &Call) -> Result<Option<Text>> {
        let is_static = call.dispatch == Dispatch::Static;
        let receiver = (!is_static).then_some(JavaType::Void);
        let types: Vec<_> = receiver.into_iter().chain(call.signature.parameters.iter().cloned()).collect();
        let arguments = self.recipes(&call.arguments, &types)?;
        Ok(arguments.map(|arguments| Text::call(if is_static { "static" } else { "virtual" }, call.target, arguments)))
    }

    /// Leaves a getter to the JVM. Its result can only be printed, or given to another exception.
    fn ask_later(&mut self, call: &Call) -> Result<Option<Slot>> {
        let is_getter = call.signature.parameters.is_empty() && call.dispatch == Dispatch::Virtual;
        let recipe = if is_getter && self.will_fail(None)? { self.call_recipe(call)? } else { None };
        let (Some(recipe), JavaType::Reference(_)) = (recipe, &call.signature.result) else {
            let class = self.class_title(call.target.class)?;
            return Err(self.refuse(Obstacle::HiddenField(format!("behind {class}.{}", call.target.name).into())));
        };
        Ok(Some(self.deferred(recipe)))
    }

    fn deferred(&mut self, recipe: Text) -> Slot {
        self.unreached.deferred.push(recipe);
        Slot::Opaque(Opaque::Deferred(self.unreached.deferred.len() as u32 - 1))
    }

    /// Leaves to the JVM a library's helper that words the message of an exception which is about to be thrown.
    pub(in crate::translate) fn word_later(&mut self, call: &Call) -> Result<Option<Slot>> {
        let gives_text = matches!(&call.signature.result, JavaType::Reference(name) if &**name == STRING);
        if !gives_text || call.dispatch == Dispatch::Special || !self.will_fail(None)? {
            return Ok(None);
        }
        let is_others = self.classes().info(call.target.class)?.author == Author::Library;
        let recipe = if is_others { self.call_recipe(call)? } else { None };
        Ok(recipe.filter(Text::fits_a_fault).map(|recipe| self.deferred(recipe)))
    }
}
