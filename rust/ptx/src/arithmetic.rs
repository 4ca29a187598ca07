//! Integer arithmetic, comparisons and casts. The comments mark where PTX's own meaning is not Java's.

use cortado_ir::{BinaryOp, Cond, Inst, Op, UnaryOp};

use crate::operand::{Class, Operand};
use crate::writer::{Parts, Writer};

impl Writer<'_> {
    pub fn arithmetic(&mut self, inst: &Inst) -> Operand {
        let args: Parts = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        let (a, class) = (args[0], Class::of(inst.ty));
        match inst.op {
            Op::Binary(op) if class.is_float() => self.float_binary(op, inst, a, args[1]),
            Op::Binary(op) => self.integer_binary(op, a, args[1]),
            Op::Cell => self.integer_binary(BinaryOp::Add, a, args[1]),
            Op::Unary(UnaryOp::Usually) => a,
            Op::Unary(op) if a.class().is_float() => self.float_unary(op, inst.is_fast(), a),
            Op::Unary(op) => self.integer_unary(op, class, a),
            Op::Compare(cond) => self.compare(cond, a, args[1]),
            Op::Select => self.choose(a, args[1], args[2]),
            Op::Fma => self.compute(class, format_args!("fma.rn.{class}"), &[&a, &args[1], &args[2]]),
            Op::Convert => self.convert(class, a),
            Op::ZeroExtend if class == Class::B32 => self.compute(class, "selp.b32", &[&1, &0, &a]),
            Op::ZeroExtend => self.compute(class, "cvt.u64.u32", &[&a]),
            Op::Bitcast => {
                let a = self.in_register(a);
                self.compute(class, format_args!("mov.b{}", class.width()), &[&a])
            }
            other => unreachable!("{other} is not arithmetic"),
        }
    }

    pub fn integer_binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        let class = a.class();
        let (bits, signed, unsigned) = (&class.to_string()[..], class.signed(), class.unsigned());
        let (opcode, ty) = match op {
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::DivUnsigned | BinaryOp::RemUnsigned => {
                return self.integer_division(op, a, b);
            }
            // For sm_90 the assembler joins `max(max(a, -b), c)` into one instruction and loses the minus. It turns a
            // comparison and a choice back into `max` only where no operand is negated.
            BinaryOp::Min | BinaryOp::Max if class == Class::B32 => {
                let takes_first = self.test(if op == BinaryOp::Min { "lt" } else { "gt" }, a, b);
                return self.choose(takes_first, a, b);
            }
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Min | BinaryOp::Max | BinaryOp::Shr => (op.name(), signed),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Shl => (op.name(), bits),
            BinaryOp::Mul => ("mul.lo", signed),
            BinaryOp::MulHigh => ("mul.hi", signed),
            BinaryOp::MulHighUnsigned => ("mul.hi", unsigned),
            BinaryOp::ShrUnsigned => ("shr", unsigned),
        };
        let b = if op.is_shift() { self.shift_count(b, class) } else { b };
        self.compute(class, format_args!("{opcode}.{ty}"), &[&a, &b])
    }

    /// PTX clamps a count where Java masks it.
    fn shift_count(&mut self, count: Operand, shifted: Class) -> Operand {
        let mask = shifted.width() - 1;
        match count {
            Operand::Immediate(class, bits) => Operand::Immediate(class, bits & u64::from(mask)),
            Operand::Register(..) => self.compute(Class::B32, "and.b32", &[&count, &mask]),
        }
    }

    fn integer_unary(&mut self, op: UnaryOp, result: Class, a: Operand) -> Operand {
        let class = a.class();
        let opcode = match op {
            // The assembler takes `abs` to be never negative, and that of the least integer is.
            UnaryOp::Abs => {
                let negated = self.integer_unary(UnaryOp::Neg, class, a);
                return self.integer_binary(BinaryOp::Max, a, negated);
            }
            UnaryOp::ReverseBytes => return self.reverse_bytes(a),
            UnaryOp::Neg => format!("neg.{}", class.signed()),
            UnaryOp::ToByte => "cvt.s32.s8".into(),
            UnaryOp::ToShort => "cvt.s32.s16".into(),
            UnaryOp::FromHalf => "cvt.f32.f16".into(),
            UnaryOp::ToHalf => "cvt.rn.f16.f32".into(),
            _ => format!("{}.{class}", op.name()),
        };
        let a = self.in_register(a);
        self.compute(result, opcode, &[&a])
    }

    fn reverse_bytes(&mut self, a: Operand) -> Operand {
        let a = self.in_register(a);
        if a.class() == Class::B32 {
            return self.compute(Class::B32, "prmt.b32", &[&a, &0, &"0x0123"]);
        }
        let [low, high] = [(); 2].map(|()| self.new_register(Class::B32));
        emit!(self, "mov.b64 {{{low}, {high}}}, {a}");
        let [low, high] = [high, low].map(|half| self.reverse_bytes(half));
        self.compute(Class::B64, "mov.b64", &[&format_args!("{{{low}, {high}}}")])
    }

    fn compare(&mut self, cond: Cond, a: Operand, b: Operand) -> Operand {
        let mut unsigned =
            |relation| self.compute(Class::Pred, format_args!("setp.{relation}.{}", a.class().unsigned()), &[&a, &b]);
        match cond {
            Cond::LtUnsigned => unsigned("lt"),
            Cond::LeUnsigned => unsigned("le"),
            // Plain `ne` is false on NaN.
            Cond::Ne if a.class().is_float() => self.test("neu", a, b),
            _ => self.test(cond.name(), a, b),
        }
    }

    fn convert(&mut self, to: Class, a: Operand) -> Operand {
        let from = a.class();
        let rounding = match (from, to) {
            (Class::F32, Class::F64) => "",
            (_, Class::F32 | Class::F64) => ".rn",
            (Class::F32 | Class::F64, _) => ".rzi",
            _ => "",
        };
        let converted = self.compute(to, format_args!("cvt{rounding}.{}.{}", to.signed(), from.signed()), &[&a]);
        // Only from 32 bits to 32 bits does NaN become zero; otherwise it becomes the least integer.
        if rounding != ".rzi" || (from, to) == (Class::F32, Class::B32) {
            return converted;
        }
        let is_nan = self.test("nan", a, a);
        self.choose(is_nan, Operand::Immediate(to, 0), converted)
    }
}
