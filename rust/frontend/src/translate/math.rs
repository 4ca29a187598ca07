//! `Math`, and the bit methods of the boxes. Whatever is not here is compiled from the JDK's own bytecode.

use cortado_ir::{BinaryOp, Builder, Cond, Departure, Math, Op, Type, UnaryOp, Value};

use super::approximate::approximate;
use super::calls::Call;
use super::slot::Slot;
use super::{Result, Translator};
use crate::ClassId;
use crate::bytecode::Dispatch;
use crate::classfile::JavaType;

pub const LIBRARY_PACKAGE: &str = "dev/cortado/internal/math/";
const DEVICE_MATH: &str = "dev/cortado/internal/math/DeviceMath";

impl Translator<'_, '_> {
    /// Makes the call if the IR has an operation for it, or the device's math library a method.
    pub(super) fn math(&mut self, class: &str, call: &Call) -> Result<Option<Slot>> {
        let Some(class @ ("Math" | "StrictMath" | "Integer" | "Long" | "Float" | "Double")) =
            class.strip_prefix("java/lang/").filter(|_| call.dispatch == Dispatch::Static)
        else {
            return Ok(None);
        };
        let mut operands = Vec::new();
        for (argument, parameter) in call.arguments.iter().zip(&call.signature.parameters) {
            let JavaType::Primitive(elem) = parameter else { return Ok(None) };
            operands.push(self.number(argument, elem.value_type())?);
        }
        let name = &*call.target.name;
        // A method that the JDK lacks has no meaning to reproduce.
        self.resolve(call.target)?;
        if let Some(result) = self.operation(name, &operands) {
            return Ok(Some(Slot::Number(result)));
        }
        let is_narrowed = class == "Math" && self.is_narrowed(call);
        if is_narrowed && let Some(result) = self.approximation(name, &operands) {
            return Ok(Some(Slot::Number(self.ir().convert(Type::F64, result))));
        }
        // `StrictMath` promises the very bits of fdlibm, which the library gives only where the result is exact.
        if class == "Math" || (class, name) == ("StrictMath", "IEEEremainder") {
            let library = self.classes().find(ClassId::LIBRARY, DEVICE_MATH)?;
            let own = self.classes().method(library, &call.target.name, &call.target.descriptor)?;
            if let Some(method) = own.filter(|method| method.class == library && !method.member().is_private()) {
                if name != "IEEEremainder" && self.ir().math != Math::Fast {
                    if let Some(square) = self.exact_square(name, &operands) {
                        return Ok(Some(Slot::Number(square)));
                    }
                    self.require_allowed(Departure::Transcendentals, class, name)?;
                }
                if is_narrowed && let Some(result) = self.in_floats(name, &operands)? {
                    return Ok(Some(Slot::Number(self.ir().convert(Type::F64, result))));
                }
                let result = self.inline(&method, call.arguments.clone())?;
                self.note_wide_call(name, &operands, result.as_ref())?;
                return Ok(result);
            }
        }
        Ok(None)
    }

    /// HotSpot and fdlibm both give `x * x` for `pow(x, 2)`, so that needs no departure.
    fn exact_square(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        let ("pow", &[x, power]) = (name, operands) else { return None };
        let is_needed = !self.known.allowance.allows(Departure::Transcendentals);
        (is_needed && self.func.bits(power) == Some(2f64.to_bits())).then(|| self.ir().mul(x, x))
    }

    fn operation(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        let mut ir = self.ir();
        Some(match (name, operands) {
            ("min", &[a, b]) => ir.min(a, b),
            ("max", &[a, b]) => ir.max(a, b),
            ("multiplyHigh", &[a, b]) => ir.binary(BinaryOp::MulHigh, a, b),
            ("unsignedMultiplyHigh", &[a, b]) => ir.binary(BinaryOp::MulHighUnsigned, a, b),
            ("fma", &[a, _, _]) => ir.op(Op::Fma, ir.func.ty(a), operands),
            ("abs", &[a]) => ir.unary(UnaryOp::Abs, a),
            ("sqrt", &[a]) => ir.unary(UnaryOp::Sqrt, a),
            ("floor", &[a]) => ir.unary(UnaryOp::Floor, a),
            ("ceil", &[a]) => ir.unary(UnaryOp::Ceil, a),
            ("rint", &[a]) => ir.unary(UnaryOp::Rint, a),
            ("bitCount", &[a]) => ir.unary(UnaryOp::BitCount, a),
            ("reverseBytes", &[a]) => ir.unary(UnaryOp::ReverseBytes, a),
            ("reverse", &[a]) => ir.unary(UnaryOp::ReverseBits, a),
            ("numberOfLeadingZeros", &[a]) => ir.unary(UnaryOp::LeadingZeros, a),
            ("numberOfTrailingZeros", &[a]) => {
                let reversed = ir.unary(UnaryOp::ReverseBits, a);
                ir.unary(UnaryOp::LeadingZeros, reversed)
            }
            ("compare", &[a, b]) => {
                let [a, b] = [a, b].map(|it| if ir.func.ty(it).is_float() { total_order_key(&mut ir, it) } else { it });
                let (is_less, is_equal) = (ir.compare(Cond::Lt, a, b), ir.compare(Cond::Eq, a, b));
                let [less, equal, greater] = [-1, 0, 1].map(|it| ir.i32(it));
                let otherwise = ir.select(is_equal, equal, greater);
                ir.select(is_less, less, otherwise)
            }
            ("floatToRawIntBits", _) => ir.op(Op::Bitcast, Type::I32, operands),
            ("intBitsToFloat", _) => ir.op(Op::Bitcast, Type::F32, operands),
            ("doubleToRawLongBits", _) => ir.op(Op::Bitcast, Type::I64, operands),
            ("longBitsToDouble", _) => ir.op(Op::Bitcast, Type::F64, operands),
            _ => return None,
        })
    }

    /// The hardware's function under `fastMath`, where each operand is a widened float or a constant of float's range.
    fn approximation(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        let mut ir = Some(self.ir()).filter(|ir| ir.math == Math::Fast)?;
        let is_float = |&operand: &Value| match ir.func[operand].op {
            _ if ir.func.ty(operand) != Type::F64 => false,
            Op::Const(bits) => (f64::from_bits(bits) as f32).is_normal(),
            op => op == Op::Convert && ir.func.ty(ir.func[operand].args[0]) == Type::F32,
        };
        if !operands.iter().all(is_float) || operands.iter().all(|&operand| ir.func.bits(operand).is_some()) {
            return None;
        }
        let floats: Vec<_> = operands.iter().map(|&operand| ir.convert(Type::F32, operand)).collect();
        approximate(&mut ir, name, &floats)
    }
}

/// An integer that orders floats as `Float.compare` does: a negative zero below a positive one, and any NaN last.
fn total_order_key(ir: &mut Builder, float: Value) -> Value {
    let (ty, sign, most) =
        if ir.func.ty(float) == Type::F32 { (Type::I32, 31, i32::MAX.into()) } else { (Type::I64, 63, i64::MAX) };
    let bits = ir.op(Op::Bitcast, ty, &[float]);
    let signs = ir.binary_with(BinaryOp::Shr, bits, sign);
    let flips = ir.binary_with(BinaryOp::ShrUnsigned, signs, 1);
    let (key, is_nan) = (ir.binary(BinaryOp::Xor, bits, flips), ir.compare(Cond::Ne, float, float));
    let last = ir.func.constant(ty, most as u64);
    ir.select(is_nan, last, key)
}
