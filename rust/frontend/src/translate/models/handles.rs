//! A `VarHandle` for the elements of an array, for a view of bytes, or for a value in a memory layout.

use cortado_ir::{Elem, Reason};

use crate::classfile::{JavaType, Signature, array_name};
use crate::translate::calls::Call;
use crate::translate::slot::Slot;
use crate::translate::{Obstacle, Result, Translator};
use crate::{ClassId, MethodName};

/// How the names of the JDK's classes for such handles end. Each has a static method for each access mode.
const KINDS: [&str; 3] = ["$Array", "$ArrayHandle", "$ByteBufferHandle"];

impl Translator<'_, '_> {
    /// Makes the call if it is a plain read or write through such a handle.
    pub(in crate::translate) fn call_handle(&mut self, call: &Call) -> Result<Option<Option<Slot>>> {
        if !matches!(&*call.target.name, "get" | "set")
            || &*self.classes().info(call.target.class)?.name != "java/lang/invoke/VarHandle"
        {
            return Ok(None);
        }
        let handle = &call.arguments[0];
        let class = self.class_of(handle)?;
        let name = self.classes().info(class)?.name.clone();
        if &*name == "java/lang/invoke/SegmentVarHandle" {
            return self.call_segment_handle(class, call);
        }
        if &*name == "java/lang/invoke/IndirectVarHandle" {
            let problem =
                "a VarHandle that takes indices, or has been adapted, cannot be used on the device".to_owned();
            let advice = "Compute the offset, and give it to an accessor or to a handle that takes only an offset.";
            return Err(self.refuse(Obstacle::Stated(Reason::Unsupported, problem, advice)));
        }
        if !KINDS.iter().any(|kind| name.ends_with(kind)) {
            return Ok(None);
        }
        let start = format!("{}(L", call.target.name);
        let mode = self.classes().method_like(class, &start)?;
        let Some(mode) = mode.filter(|mode| mode.member().is_static()) else { return Ok(None) };
        let descriptor = mode.member().descriptor.clone();
        // A call with other types is converted or rejected by the JVM, depending on how the handle was made.
        let own = Signature::parse(&descriptor)?;
        let is_exact = own.parameters.get(2..) == call.signature.parameters.get(1..)
            && own.result == call.signature.result
            && matches!(call.signature.parameters.first(), Some(JavaType::Reference(_)));
        if !is_exact {
            return Ok(None);
        }
        let target = MethodName { class, name: call.target.name.clone(), descriptor };
        self.forward(&target, vec![handle.clone()], call).map(Some)
    }

    /// One class serves every type, and the handle's form names the one that has its access modes.
    fn call_segment_handle(&mut self, own: ClassId, call: &Call) -> Result<Option<Option<Slot>>> {
        let (handle, signature) = (&call.arguments[0], call.signature);
        let [JavaType::Reference(_), JavaType::Primitive(offset @ (Elem::Int | Elem::Long)), value @ ..] =
            &signature.parameters[..]
        else {
            return Ok(None);
        };
        let letter = |ty: &JavaType| match *ty {
            JavaType::Primitive(elem) => array_name(elem, 0),
            JavaType::Void => "V".to_owned(),
            JavaType::Reference(_) => "Ljava/lang/Object;".to_owned(),
        };
        let is_exact = self.read_field(handle, call.target.class, &"exact".into())? != Slot::Number(self.int(0));
        if value.len() != usize::from(&*call.target.name == "set") || (is_exact && *offset != Elem::Long) {
            return Ok(None);
        }
        let form = self.read_field(handle, call.target.class, &"vform".into())?;
        let of_forms = self.classes().find(own, "java/lang/invoke/VarForm")?;
        let modes = self.read_field(&form, of_forms, &"implClass".into())?;
        let Some(class) = self.class_value(&modes)? else { return Ok(None) };
        let (value, result) = (value.iter().map(letter).collect::<String>(), letter(&signature.result));
        let descriptor = format!("(Ljava/lang/invoke/VarHandle;Ljava/lang/Object;J{value}){result}").into();
        let target = MethodName { class, name: call.target.name.clone(), descriptor };
        match self.classes().method(class, &target.name, &target.descriptor)? {
            Some(_) => self.forward(&target, vec![handle.clone()], call).map(Some),
            None => Ok(None),
        }
    }
}
