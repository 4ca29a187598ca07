//! A `VarHandle` for the elements of an array, or for a view of bytes.

use crate::MethodName;
use crate::classfile::{JavaType, Signature};
use crate::translate::calls::Call;
use crate::translate::slot::Slot;
use crate::translate::{Result, Translator};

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
}
