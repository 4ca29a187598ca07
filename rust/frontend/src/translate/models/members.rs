//! A model's native methods, which stand for the JDK's private fields and methods.

use std::sync::Arc;

use cortado_ir::{Departure, Reason};

use crate::bytecode::Dispatch;
use crate::classfile::{JavaType, MemberRef, Signature, simple_name};
use crate::translate::calls::Call;
use crate::translate::objects::Identity;
use crate::translate::slot::Slot;
use crate::translate::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::{ClassId, MethodName};

impl Translator<'_, '_> {
    /// The first argument is the object that has the member, or the name of a class for a static method.
    pub(super) fn reach_member(&mut self, call: &Call) -> Result<Option<Slot>> {
        let ([subject, rest @ ..], [JavaType::Reference(declared), parameters @ ..]) =
            (&call.arguments[..], &call.signature.parameters[..])
        else {
            return Err(UNVERIFIABLE.into());
        };
        if let Slot::Choice(choice) = subject {
            return self.for_each_option(choice, |this, option| {
                this.reach_member(&Call { arguments: [std::slice::from_ref(option), rest].concat(), ..*call })
            });
        }
        let (class, dispatch) = match (&**declared, subject) {
            ("java/lang/String", Slot::Text(name)) => (self.class_named(&name.pieces[0])?, Dispatch::Static),
            ("java/lang/Object", _) => (self.class_of(subject)?, Dispatch::Special),
            (name, _) => (self.class_named(name)?, Dispatch::Special),
        };
        let name = call.target.name.clone();
        let descriptor: Arc<str> = call.target.descriptor.replacen(&format!("L{declared};"), "", 1).into();
        let signature = &Signature { parameters: parameters.to_vec(), result: call.signature.result.clone() };
        let exact = self.classes().method(class, &name, &descriptor)?;
        let Some(mut method) = exact.or(self.classes().method_stood_for(class, &name, signature)?) else {
            if dispatch == Dispatch::Static {
                let class = self.classes().info(class)?.name.clone();
                let name = name.chars().flat_map(|it| [it.is_uppercase().then_some('_'), Some(it)]).flatten();
                let name = name.collect::<String>().to_uppercase().into();
                return self.get_static(&MemberRef { class, name, descriptor }).map(Some);
            }
            return self.reach_field(class, call);
        };
        if dispatch != Dispatch::Static {
            let receiver = self.class_of(subject)?;
            method = self.classes().select(receiver, &method)?;
        }
        let target = &MethodName { class, name, descriptor: method.member().descriptor.clone() };
        let arguments = if dispatch == Dispatch::Static { rest.to_vec() } else { call.arguments.clone() };
        self.inline_or_model(&method, Call { dispatch, target, signature, arguments, is_narrowed: false })
    }

    /// Reads the field, or writes a second argument to it.
    fn reach_field(&mut self, class: ClassId, call: &Call) -> Result<Option<Slot>> {
        let Some((name, descriptor)) = self.classes().field_like(class, &call.target.name)? else {
            return Err(self.refuse(Obstacle::HiddenField(call.target.name.clone())));
        };
        let class = self.classes().info(class)?.name.clone();
        if class.starts_with("java/util/concurrent/") {
            self.require_unshared(&call.arguments[0], &class)?;
        }
        let field = MemberRef { class, name, descriptor };
        self.state.stack.extend(call.arguments.iter().cloned());
        if call.arguments.len() == 1 { self.get_field(&field).map(Some) } else { self.put_field(&field).map(|()| None) }
    }

    /// Whoever submits work knows that it runs on copies. A program under the agent does not, and its other threads
    /// may rely on these updates being atomic.
    fn require_unshared(&mut self, object: &Slot, class: &str) -> Result<()> {
        let is_own = matches!(object, Slot::Object(id) if self.objects[id.0].identity == Identity::Own);
        if is_own || self.known.allowance.allows(Departure::DeviceApi) {
            return Ok(());
        }
        let problem = format!("other threads may be using this {}", simple_name(class));
        Err(self.refuse(Obstacle::Stated(Reason::Unsupported, problem, Departure::DeviceApi.advice())))
    }
}
