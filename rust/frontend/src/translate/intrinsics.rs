//! Methods that are not compiled from their bytecode.

mod class_values;

use cortado_ir::{Departure, FaultKind};

use super::bounds::PRECONDITIONS;
use super::calls::Call;
use super::grids::GRID_LAUNCH;
use super::halves::SMALL_FLOATS;
use super::lanes::LANE;
use super::narrowed::FLOAT_MATH;
use super::objects::Kind;
use super::slot::{Opaque, Slot};
use super::{Obstacle, Result, Translator};
use crate::classfile::{JavaType, boxed_elem, simple_name};
use crate::{ClassId, Source};

const GPU_ARRAY: &str = "dev/cortado/GpuArray";
const GPU_FUTURE: &str = "dev/cortado/GpuFuture";

impl Translator<'_, '_> {
    /// Makes the call if it is to such a method, and then gives its result.
    pub(super) fn intrinsic(&mut self, call: &Call) -> Result<Option<Option<Slot>>> {
        let class = self.classes().info(call.target.class)?.name.clone();
        if let Some(result) = self.routine(&class, call)? {
            return Ok(Some(result));
        }
        if let Some(result) = self.exception_method(call)? {
            return Ok(Some(result));
        }
        let (name, arguments) = (&*call.target.name, &call.arguments[..]);
        if matches!(&*class, GPU_ARRAY | GPU_FUTURE | "dev/cortado/Grid") {
            self.require_allowed(Departure::DeviceApi, &class, name)?;
        }
        let result = match (&*class, name, arguments) {
            ("java/lang/Object" | "java/lang/Record" | "java/lang/Number", "<init>", _) => None,
            (GRID_LAUNCH, "run", _) => self.run_grid(call).map(|()| None)?,
            (LANE, ..) => self.lane_method(name, arguments)?,
            (SMALL_FLOATS, "toFP16" | "fromFP16", [operand]) => Some(self.convert_half(name, operand)?),
            ("java/lang/Float", "floatToFloat16", [operand]) => Some(self.convert_half("toFP16", operand)?),
            ("java/lang/Float", "float16ToFloat", [operand]) => Some(self.convert_half("fromFP16", operand)?),
            (FLOAT_MATH, "usually", [condition]) => Some(self.usually(condition)?),
            ("scala/runtime/Statics", "releaseFence", _) => None,
            (_, "getClass", [object]) if call.signature.parameters.is_empty() => Some(self.get_class(object)?),
            ("java/lang/Class", ..) => return Ok(self.class_method(name, arguments)?.map(Some)),
            ("java/lang/reflect/Array", "newArray", [class, length]) => Some(self.new_array_of(class, length)?),
            ("java/lang/reflect/Array", "multiNewArray", [class, lengths]) => Some(self.new_arrays_of(class, lengths)?),
            ("java/lang/Object", "clone", [object]) if let Some(copy) = self.clone_object(object)? => Some(copy),
            (_, "clone", [array]) if class.starts_with('[') => Some(self.clone_array(array)?),
            ("java/lang/System", "arraycopy", _) => self.array_copy(arguments).map(|()| None)?,
            ("java/lang/reflect/Array", "getLength", [array]) => Some(Slot::Number(self.array_length(array)?)),
            ("java/lang/String", ..) if self.reads_string_as_data(call) => return Ok(None),
            ("java/lang/String" | "java/lang/StringBuilder", ..) | (_, "toString", [Slot::Text(_)]) => {
                self.string_method(call)?
            }
            ("java/lang/Throwable", "<init>", &[Slot::Object(id), ref rest @ ..]) => {
                let message = match (&*call.target.descriptor, rest) {
                    ("()V", _) => Slot::Null,
                    ("(Ljava/lang/String;)V", [message]) | (_, [message, Slot::Null]) => message.clone(),
                    _ => Slot::Opaque(Opaque::Cause),
                };
                self.assign(id, self.state.heap[&id].len().saturating_sub(1), message)?;
                None
            }
            // That list goes nowhere but into the message, so the array can stand for it.
            ("java/util/List", "of", [boxes]) if self.is_in_preconditions() => Some(boxes.clone()),
            (PRECONDITIONS, "outOfBoundsMessage", [Slot::Text(check), boxes]) => {
                Some(self.out_of_bounds_message(check, boxes)?)
            }
            // Its own way to fail reads the stack trace.
            ("kotlin/jvm/internal/Intrinsics", _, [object, ..]) if is_kotlin_null_check(name) => {
                self.require_present(object).map(|()| None)?
            }
            ("scala/collection/immutable/Range", "foreach$mVc$sp" | "foreach", [range, function])
                if !self.activations.is_empty() =>
            {
                self.for_each_in_range(call, range, function).map(|()| None)?
            }
            (GPU_ARRAY | GPU_FUTURE, ..) => Some(self.resident_method(&class, name, arguments)?),
            (_, "valueOf", [number]) if let Some(elem) = boxed_elem(&class) => {
                if call.signature.parameters != [JavaType::Primitive(elem)] {
                    return Err(self.refuse(Obstacle::Strings));
                }
                Some(self.boxed(elem, number.clone())?)
            }
            (_, "toString" | "toHexString" | "toBinaryString", [Slot::Number(_)]) if boxed_elem(&class).is_some() => {
                Some(self.print_later(call)?)
            }
            _ if let Some(message) = self.word_later(call)? => Some(message),
            _ => return Ok(self.math(&class, call)?.map(Some)),
        };
        Ok(Some(result))
    }

    fn require_present(&mut self, object: &Slot) -> Result<()> {
        let present = self.is_present(object)?;
        self.check(FaultKind::Null, present, &[])
    }

    pub(super) fn is_gpu_array(&mut self, class: ClassId) -> Result<bool> {
        Ok(self.classes().is_a(class, GPU_ARRAY)?)
    }

    fn resident_method(&mut self, class: &str, name: &str, arguments: &[Slot]) -> Result<Slot> {
        match (class, name, arguments) {
            (GPU_ARRAY, "array", &[Slot::Input(array)]) => self.input(Source::Contents(array)),
            (GPU_ARRAY, "length", &[Slot::Input(array)]) => {
                let contents = self.input(Source::Contents(array))?;
                self.array_length(&contents).map(Slot::Number)
            }
            (GPU_ARRAY, "toHost", &[Slot::Input(array)]) => {
                let contents = self.input(Source::Contents(array))?;
                let future = self.classes().find(ClassId::LIBRARY, GPU_FUTURE)?;
                Ok(self.allocate(future, Kind::Download, vec![contents]))
            }
            (GPU_FUTURE, "get", &[Slot::Object(id)]) if matches!(self.objects[id.0].kind, Kind::Download) => {
                Ok(self.state.heap[&id][0].clone())
            }
            (.., [mixed @ Slot::Opaque(Opaque::Mixed), ..]) => Err(self.unusable(mixed)),
            _ => Err(self.refuse(Obstacle::HostOnly(format!("{}.{name}", simple_name(class))))),
        }
    }
}

fn is_kotlin_null_check(name: &str) -> bool {
    name.starts_with("checkNotNull") || matches!(name, "checkParameterIsNotNull" | "checkExpressionValueIsNotNull")
}
