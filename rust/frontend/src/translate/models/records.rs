//! A record's generated `equals` and `hashCode`, which take its components one by one through `Components.java`.

use cortado_ir::{Elem, Op, Type};

use crate::bytecode::Dispatch;
use crate::classfile::{Constant, JavaType, MemberRef, Signature};
use crate::translate::calls::Call;
use crate::translate::slot::Slot;
use crate::translate::{Result, Translator, UNVERIFIABLE};
use crate::{ClassId, MethodName};

const COMPONENTS: &str = "dev/cortado/internal/models/Components";

impl Translator<'_, '_> {
    /// `constants` are the arguments of the bootstrap method, and the record is on the stack.
    pub(in crate::translate) fn record_hash(&mut self, constants: &[Constant]) -> Result<Slot> {
        let mut hash = Slot::Number(self.int(0));
        for field in components(constants) {
            let component = self.component(1, field)?;
            hash = self.fold_component("hash", "(ILjava/lang/Object;)I", vec![hash, component])?;
        }
        self.pop().map(|_| hash)
    }

    /// The record and the other object are on the stack.
    pub(in crate::translate) fn record_equals(&mut self, constants: &[Constant]) -> Result<Slot> {
        let Some(Constant::Class(name)) = constants.first() else { return Err(UNVERIFIABLE.into()) };
        let (class, other) = (self.class_named(name)?, self.pop()?);
        let is_like = self.is_instance(&other, class)?;
        let known = self.func.bits(is_like);
        let cases = known.map_or(vec![1, 0], |bit| vec![bit as usize]);
        let selector = self.ir().op(Op::ZeroExtend, Type::I32, &[is_like]);
        let equal = self.for_each_case(selector, &cases, |this, is_like| {
            let mut equal = Slot::Number(this.int(is_like as i32));
            if is_like == 0 {
                return Ok(Some(equal));
            }
            let other = this.as_class(other.clone(), class)?;
            this.state.stack.push(other);
            for field in components(constants) {
                let arguments = vec![equal, this.component(2, field)?, this.component(1, field)?];
                equal = this.fold_component("equal", "(ZLjava/lang/Object;Ljava/lang/Object;)Z", arguments)?;
            }
            this.pop().map(|_| Some(equal))
        })?;
        self.pop()?;
        Ok(equal.ok_or(UNVERIFIABLE)?)
    }

    /// A component, boxed if need be, of the record that is this far down the stack.
    fn component(&mut self, depth: usize, field: &MemberRef) -> Result<Slot> {
        let record = self.state.stack.iter().rev().nth(depth - 1).cloned().ok_or(UNVERIFIABLE)?;
        self.state.stack.push(record);
        let value = self.get_field(field)?;
        let elem: Elem = match JavaType::parse(&field.descriptor)? {
            JavaType::Primitive(elem) => elem,
            _ => return Ok(value),
        };
        self.boxed(elem, value)
    }

    fn fold_component(&mut self, name: &str, descriptor: &str, arguments: Vec<Slot>) -> Result<Slot> {
        if let Slot::Choice(choice) = &arguments[1] {
            let fold = |this: &mut Self, option: &Slot| {
                let mut arguments = arguments.clone();
                arguments[1] = option.clone();
                this.fold_component(name, descriptor, arguments).map(Some)
            };
            return Ok(self.for_each_option(choice, fold)?.ok_or(UNVERIFIABLE)?);
        }
        let class = self.classes().find(ClassId::LIBRARY, COMPONENTS)?;
        let target = &MethodName { class, name: name.into(), descriptor: descriptor.into() };
        let signature = &Signature::parse(descriptor)?;
        let call = Call { dispatch: Dispatch::Static, target, signature, arguments, is_narrowed: false };
        Ok(self.call(call)?.ok_or(UNVERIFIABLE)?)
    }
}

fn components(constants: &[Constant]) -> impl Iterator<Item = &MemberRef> {
    constants.iter().filter_map(|constant| if let Constant::Handle(field) = constant { Some(field) } else { None })
}
