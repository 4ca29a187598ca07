//! Finds the method that a call runs.

use super::objects::Kind;
use super::slot::{Opaque, Slot};
use super::{Obstacle, Result, Stop, Translator, UNVERIFIABLE};
use crate::bytecode::{Dispatch, Instruction};
use crate::classes::{MODELS_PACKAGE, Method};
use crate::classfile::{JavaType, Malformed, MemberRef, Signature, simple_name};
use crate::{ClassId, MethodName};

/// A call whose arguments, the receiver first, are in hand.
pub struct Call<'a> {
    pub dispatch: Dispatch,
    pub target: &'a MethodName,
    pub signature: &'a Signature,
    pub arguments: Vec<Slot>,
    /// The caller casts the result to `float` at once. Later casts are found by [`super::narrowed`].
    pub is_narrowed: bool,
}

impl Translator<'_, '_> {
    pub(super) fn invoke(&mut self, dispatch: Dispatch, member: &MemberRef, next: Option<&Instruction>) -> Result<()> {
        if &*member.name == "$jacocoInit" {
            self.pop_many(Signature::parse(&member.descriptor)?.parameters.len())?;
            self.state.stack.push(Slot::Opaque(Opaque::Probes));
            return Ok(());
        }
        self.tidy_heap();
        let signature = Signature::parse(&member.descriptor)?;
        let arguments = self.pop_many(signature.parameters.len() + usize::from(dispatch != Dispatch::Static))?;
        let class = self.class_named(&member.class)?;
        let target = MethodName { class, name: member.name.clone(), descriptor: member.descriptor.clone() };
        let is_narrowed = matches!(next, Some(Instruction::Convert(_, cortado_ir::Type::F32)));
        let result = self.call(Call { dispatch, target: &target, signature: &signature, arguments, is_narrowed })?;
        if result.is_some() == (signature.result == JavaType::Void) {
            return Err(UNVERIFIABLE.into());
        }
        self.state.stack.extend(result);
        Ok(())
    }

    pub(super) fn call(&mut self, call: Call) -> Result<Option<Slot>> {
        // This one dispatches on its first argument as an instance method would.
        let is_objects_equals =
            &*call.target.name == "equals" && &*self.classes().info(call.target.class)?.name == "java/util/Objects";
        match call.arguments.split_first().filter(|_| call.dispatch != Dispatch::Static || is_objects_equals) {
            Some((Slot::Null, _)) if !is_objects_equals => return Err(self.unusable(&Slot::Null)),
            Some((Slot::Choice(choice), rest)) => {
                return self.for_each_option(choice, |this, receiver| {
                    this.call(Call { arguments: [std::slice::from_ref(receiver), rest].concat(), ..call })
                });
            }
            _ => {}
        }
        if let (&[Slot::Object(id), ..], "<init>") = (&call.arguments[..], &*call.target.name)
            && let Kind::Exception(_) = self.objects[id.0].kind
        {
            let loc = self.loc();
            self.objects[id.0].origin.get_or_insert(loc);
        }
        if let Some(result) = self.call_without_bytecode(&call)? {
            return Ok(result);
        }
        let mut method = self.resolve(call.target)?;
        if method.member().is_static() != (call.dispatch == Dispatch::Static) {
            return Err(UNVERIFIABLE.into());
        }
        if call.dispatch == Dispatch::Static {
            self.initialise(method.class)?;
        } else if call.dispatch == Dispatch::Virtual {
            let receiver = self.class_of(&call.arguments[0])?;
            if let Slot::Array(_) = call.arguments[0] {
                self.array_length(&call.arguments[0])?;
            }
            method = self.classes().select(receiver, &method)?;
            if let Some(result) = self.call_lambda(&method, &call)? {
                return Ok(result);
            }
            if method.class != call.target.class {
                let target = &MethodName { class: method.class, ..call.target.clone() };
                if let Some(result) =
                    self.call_without_bytecode(&Call { target, arguments: call.arguments.clone(), ..call })?
                {
                    return Ok(result);
                }
            }
        }
        let named = call.target.class;
        self.inline_or_model(&method, call).map_err(|stop| self.blame_library(named, &method, stop))
    }

    /// Makes the call if its method is one that is never inlined as it is.
    fn call_without_bytecode(&mut self, call: &Call) -> Result<Option<Option<Slot>>> {
        for attempt in [Self::call_string_model, Self::intrinsic, Self::call_handle] {
            if let Some(result) = attempt(self, call)? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    pub(super) fn call_virtual(&mut self, target: &MethodName, arguments: Vec<Slot>) -> Result<Option<Slot>> {
        let signature = &Signature::parse(&target.descriptor)?;
        self.call(Call { dispatch: Dispatch::Virtual, target, signature, arguments, is_narrowed: false })
    }

    pub(super) fn resolve(&mut self, target: &MethodName) -> Result<Method> {
        let found = self.classes().method(target.class, &target.name, &target.descriptor)?;
        found.ok_or_else(|| match self.classes().info(target.class) {
            // Only `MethodHandle` and `VarHandle` have methods that take any descriptor.
            Ok(info) if info.is_platform => self.refuse(Obstacle::Reflection),
            Ok(_) => Malformed("it calls a method that does not exist").into(),
            Err(error) => error.into(),
        })
    }

    /// An obstacle deep in the JDK means nothing to the user, and differs between versions. The call is what to change.
    fn blame_library(&mut self, named: ClassId, method: &Method, stop: Stop) -> Stop {
        use cortado_ir::Reason::*;
        let Stop::Refused(refusal) = &stop else { return stop };
        let in_library = self.activations.last().is_some_and(|caller| caller.body.is_library);
        let is_platform = self.known.classes.info(method.class).is_ok_and(|info| info.is_platform);
        let own_frames = self.source.frames(refusal.loc).count().saturating_sub(self.activations.len());
        let is_users = |frame: &cortado_ir::Frame| {
            self.known.bodies.values().any(|body| !body.is_library && body.is_in(&frame.class))
        };
        let is_in_model = |frame: &cortado_ir::Frame| frame.class.replace('.', "/").starts_with(MODELS_PACKAGE);
        if in_library
            || !is_platform
            || self.source.frames(refusal.loc).next().is_some_and(is_in_model)
            || !matches!(refusal.reason, Unsupported | TypeMismatch | Recursion)
            || self.source.frames(refusal.loc).take(own_frames).any(is_users)
        {
            return stop;
        }
        let named = self.known.classes.info(named).map_or_else(|_| String::new(), |info| simple_name(&info.name));
        let title = match &*method.member().name {
            "<init>" => format!("new {named}"),
            name => format!("{named}.{name}"),
        };
        self.refuse(Obstacle::library(&method.file.name, title))
    }
}
