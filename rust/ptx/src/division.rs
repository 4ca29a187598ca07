//! Quotients and remainders, where PTX leaves cases open or has no instruction.

use cortado_ir::{BinaryOp, UnaryOp};

use crate::operand::{Class, Operand};
use crate::reciprocal;
use crate::writer::Writer;

impl Writer<'_> {
    pub fn integer_division(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        let signed = matches!(op, BinaryOp::Div | BinaryOp::Rem);
        let apply = |op, a, b| self.integer_binary(op, a, b);
        let quotient = match (b, b.integer()) {
            // Never used, since a check has come first.
            (_, Some(0)) => return b,
            (_, Some(divisor)) if signed => reciprocal::signed(apply, a, divisor),
            (Operand::Immediate(_, divisor), _) => reciprocal::unsigned(apply, a, divisor),
            _ if signed => self.signed_quotient(a, b),
            _ => self.compute(a.class(), format_args!("div.{}", a.class().unsigned()), &[&a, &b]),
        };
        if matches!(op, BinaryOp::Div | BinaryOp::DivUnsigned) {
            return quotient;
        }
        // The sign of `rem` is not specified for negative operands.
        let multiple = self.integer_binary(BinaryOp::Mul, quotient, b);
        self.integer_binary(BinaryOp::Sub, a, multiple)
    }

    /// The least integer divided by -1 is not specified.
    fn signed_quotient(&mut self, a: Operand, b: Operand) -> Operand {
        let (class, ty) = (a.class(), a.class().signed());
        let quotient = self.compute(class, format_args!("div.{ty}"), &[&a, &b]);
        let negated = self.compute(class, format_args!("neg.{ty}"), &[&a]);
        let by_minus_one = self.test("eq", b, -1);
        self.choose(by_minus_one, negated, quotient)
    }

    /// Long division whose digits are nearly as wide as the significand, so that most operands take one step.
    ///
    /// The divisor is scaled up until the first digit is exact. A rounded quotient is at most one too large, and what
    /// is left after taking that multiple away is always representable, so no step rounds.
    pub fn float_remainder(&mut self, a: Operand, b: Operand) -> Operand {
        let class = a.class();
        let digit_bits = if class == Class::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 2;
        let radix = (1u64 << digit_bits) as f64;
        let [scale_up, step, done] = ["scale", "digit", "remainder"].map(|purpose| self.new_label(purpose));
        let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|value| class.float(value));

        let [dividend, divisor] = [a, b].map(|x| self.float_unary(UnaryOp::Abs, false, x));
        let finite = self.test("lt", dividend, infinity);
        let defined = self.compute(Class::Pred, format_args!("setp.gt.and.{class}"), &[&divisor, &zero, &finite]);
        let rest = self.choose(defined, dividend, nan);
        let divisible = self.test("ge", rest, divisor);
        emit!(self, "@!{divisible} bra {done}");

        let larger = self.copy(divisor);
        self.label(&scale_up);
        let scaled = self.copy(larger);
        emit!(self, "mul.rn.{class} {larger}, {scaled}, {}", class.float(radix));
        let fits = self.test("le", larger, rest);
        emit!(self, "@{fits} bra {scale_up}");

        self.label(&step);
        let ratio = self.compute(class, format_args!("div.rn.{class}"), &[&rest, &scaled]);
        let digit = self.compute(class, format_args!("cvt.rzi.{class}.{class}"), &[&ratio]);
        let negated = self.compute(class, format_args!("neg.{class}"), &[&digit]);
        emit!(self, "fma.rn.{class} {rest}, {negated}, {scaled}, {rest}");
        let overshot = self.test("lt", rest, zero);
        emit!(self, "@{overshot} add.rn.{class} {rest}, {rest}, {scaled}");
        let more = self.test("gt", scaled, divisor);
        emit!(self, "mul.rn.{class} {scaled}, {scaled}, {}", class.float(1.0 / radix));
        emit!(self, "@{more} bra {step}");

        self.label(&done);
        self.compute(class, format_args!("copysign.{class}"), &[&a, &rest])
    }
}
