//! `invokedynamic`, and calls of lambdas.

use std::rc::Rc;

use cortado_ir::{Cond, Elem, Type};

use super::calls::Call;
use super::objects::Kind;
use super::slot::Slot;
use super::{Obstacle, Result, Translator, UNVERIFIABLE};
use crate::bytecode::Dispatch;
use crate::classes::Method;
use crate::classfile::{ClassFile, Constant, JavaType, Signature, boxed_elem, simple_name};
use crate::{ClassId, MethodName, Source};

/// The method behind a lambda that the work creates.
#[derive(PartialEq, Eq)]
pub struct Lambda {
    implementation: MethodName,
    captures: usize,
    pub is_serializable: bool,
}

impl Translator<'_, '_> {
    pub(super) fn invoke_dynamic(&mut self, file: &ClassFile, index: u16) -> Result<Slot> {
        let site = file.pool.dynamic(index)?;
        let signature = Signature::parse(&site.descriptor)?;
        let bootstrap = file.bootstraps.get(usize::from(site.bootstrap)).ok_or(UNVERIFIABLE)?;
        let Constant::Handle(factory) = file.pool.constant(bootstrap.method)? else { return Err(UNVERIFIABLE.into()) };
        let constants =
            bootstrap.arguments.iter().map(|&at| Ok(file.pool.constant(at)?)).collect::<Result<Vec<_>>>()?;
        match (&*factory.class, &*factory.name, &constants[..], &signature.result) {
            (
                "java/lang/invoke/LambdaMetafactory",
                _,
                [_, Constant::Handle(body), ..],
                JavaType::Reference(interface),
            ) => {
                let class = self.class_named(&body.class)?;
                let implementation = MethodName { class, name: body.name.clone(), descriptor: body.descriptor.clone() };
                let captured = self.pop_many(signature.parameters.len())?;
                // The lowest of `altMetafactory`'s flags.
                let is_serializable = matches!(constants.get(3), Some(Constant::Number(_, flags)) if flags & 1 != 0);
                let lambda = Rc::new(Lambda { implementation, captures: captured.len(), is_serializable });
                let interface = self.class_named(interface)?;
                self.initialise_for_lambda(interface)?;
                Ok(self.allocate(interface, Kind::Lambda(lambda), captured))
            }
            ("java/lang/invoke/StringConcatFactory", ..) => self.concatenate(&signature, &constants),
            ("java/lang/runtime/SwitchBootstraps", "typeSwitch", ..) => self.type_switch(&constants),
            ("java/lang/runtime/ObjectMethods", ..) if &*site.name == "hashCode" => self.record_hash(&constants),
            ("java/lang/runtime/ObjectMethods", ..) if &*site.name == "equals" => self.record_equals(&constants),
            ("java/lang/runtime/ObjectMethods", ..) => {
                Err(self.refuse(Obstacle::RecordMethod(format!("{}.{}", simple_name(&file.name), site.name))))
            }
            _ => Err(self.refuse(Obstacle::Dynamic(factory.name))),
        }
    }

    /// A `switch` over patterns: the number of the first label from some one on that matches, or -1 for null.
    fn type_switch(&mut self, labels: &[Constant]) -> Result<Slot> {
        let (first, subject) = (self.pop_number(Type::I32)?, self.pop()?);
        let mut chosen = self.int(labels.len() as i32);
        for (at, label) in labels.iter().enumerate().rev() {
            let Constant::Class(name) = label else { return Err(self.refuse(Obstacle::Dynamic("typeSwitch".into()))) };
            let (class, number) = (self.class_named(name)?, self.int(at as i32));
            let (matches, is_open) = (self.is_instance(&subject, class)?, self.ir().compare(Cond::Le, first, number));
            let taken = self.ir().and(matches, is_open);
            chosen = self.ir().select(taken, number, chosen);
        }
        let (present, none) = (self.is_present(&subject)?, self.int(-1));
        Ok(Slot::Number(self.ir().select(present, chosen, none)))
    }

    /// Makes the call if its receiver is a lambda and `selected` is the method that the lambda implements.
    pub(super) fn call_lambda(&mut self, selected: &Method, call: &Call) -> Result<Option<Option<Slot>>> {
        if !selected.member().is_abstract() {
            return Ok(None);
        }
        let receiver = &call.arguments[0];
        let class = self.class_of(receiver)?;
        let (implementation, captured) = match *receiver {
            Slot::Object(id) if let Kind::Lambda(lambda) = &self.objects[id.0].kind => {
                (lambda.implementation.clone(), self.state.heap[&id].to_vec())
            }
            Slot::Input(input) if self.classes().info(class)?.is_lambda => {
                let (implementation, captures) = self.classes().linker.implementation(input)?;
                let capture = |at| Source::Field { object: Some(input), class, name: format!("arg${at}").into() };
                (implementation, (1..=captures).map(|at| self.input(capture(at))).collect::<Result<_>>()?)
            }
            _ => return Ok(None),
        };
        self.charge(1 + captured.len())?;
        // A method reference adds no frame, so a chain of them is not counted as calls are.
        self.forwarding += 1;
        let result = match self.forwarding > 2 * crate::limits::CALL_DEPTH {
            true => Err(self.refuse(Obstacle::CallsTooDeep)),
            false => self.forward(&implementation, captured, call),
        };
        self.forwarding -= 1;
        result.map(Some)
    }

    pub(super) fn forward(
        &mut self,
        target: &MethodName,
        mut arguments: Vec<Slot>,
        call: &Call,
    ) -> Result<Option<Slot>> {
        let signature = Signature::parse(&target.descriptor)?;
        let own_type = JavaType::Reference(self.classes().info(target.class)?.name.clone());
        let is_constructor = &*target.name == "<init>";
        let given = arguments.len() + call.signature.parameters.len();
        let has_receiver = given > signature.parameters.len();

        let wanted = has_receiver.then_some(&own_type).into_iter().chain(&signature.parameters).skip(arguments.len());
        if given != signature.parameters.len() + usize::from(has_receiver) {
            return Err(UNVERIFIABLE.into());
        }
        for ((argument, from), to) in call.arguments[1..].iter().zip(&call.signature.parameters).zip(wanted) {
            arguments.push(self.adapt(argument.clone(), from, to, target.class)?);
        }
        let created = is_constructor.then(|| self.instantiate(target.class)).transpose()?;
        arguments.splice(..0, created.clone());
        let dispatch = match (is_constructor, has_receiver) {
            (true, _) => Dispatch::Special,
            (false, true) => Dispatch::Virtual,
            (false, false) => Dispatch::Static,
        };
        let result = self.call(Call { dispatch, target, signature: &signature, arguments, is_narrowed: false })?;

        match (created.or(result), &call.signature.result) {
            (_, JavaType::Void) => Ok(None),
            (None, _) => Ok(Some(Slot::Null)),
            (Some(result), to) => {
                let from = if is_constructor { &own_type } else { &signature.result };
                self.adapt(result, from, to, call.target.class).map(Some)
            }
        }
    }

    /// Boxes, unboxes, widens or casts, as the JVM does between an interface's method and a lambda's.
    fn adapt(&mut self, slot: Slot, from: &JavaType, to: &JavaType, context: ClassId) -> Result<Slot> {
        match (from, to) {
            (&JavaType::Primitive(from), &JavaType::Primitive(to)) => self.widen(&slot, from, to),
            (&JavaType::Primitive(from), JavaType::Reference(class)) => {
                let elem = boxed_elem(class).unwrap_or(from);
                let number = self.widen(&slot, from, elem)?;
                self.boxed(elem, number)
            }
            (_, JavaType::Primitive(_)) if let Slot::Choice(choice) = &slot => {
                let unbox = |this: &mut Self, option: &Slot| this.adapt(option.clone(), from, to, context).map(Some);
                Ok(self.for_each_option(choice, unbox)?.ok_or(UNVERIFIABLE)?)
            }
            (_, &JavaType::Primitive(to)) => match self.unboxed(&slot)? {
                Some((from, number)) => self.widen(&number, from, to),
                None => {
                    let class = self.class_of(&slot)?;
                    let found = self.class_title(class)?;
                    Err(self.refuse(Obstacle::WrongType { found, wanted: to.java_name().to_owned() }))
                }
            },
            (_, JavaType::Reference(class)) if from != to && &**class != "java/lang/Object" => {
                let class = self.classes().find(context, class)?;
                self.as_class(slot, class)
            }
            _ => Ok(slot),
        }
    }

    fn widen(&mut self, number: &Slot, from: Elem, to: Elem) -> Result<Slot> {
        let value = self.number(number, from.value_type())?;
        Ok(Slot::Number(self.ir().convert(to.value_type(), value)))
    }
}
