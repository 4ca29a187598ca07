//! Float arithmetic: exact by default, and by the hardware's approximations under fast math.

use cortado_ir::{BinaryOp, Inst, Op, UnaryOp};

use crate::operand::{Class, Operand};
use crate::writer::Writer;

/// As with nvcc's fast math, these treat subnormals as zero. Keeping them would triple the instructions.
const APPROXIMATE: &str = "approx.ftz.f32";

impl Writer<'_> {
    pub fn float_binary(&mut self, op: BinaryOp, inst: &Inst, a: Operand, b: Operand) -> Operand {
        match op {
            BinaryOp::Rem => self.float_remainder(a, b),
            BinaryOp::Min | BinaryOp::Max => self.extreme(op, a, b),
            BinaryOp::Div => self.quotient(inst, a, b),
            _ => self.rounded(op, inst.is_fast(), a, b),
        }
    }

    /// Naming the rounding is what forbids the assembler to fuse a product into a sum.
    fn rounded(&mut self, op: BinaryOp, fusible: bool, a: Operand, b: Operand) -> Operand {
        let rounding = if fusible { "" } else { ".rn" };
        self.compute(a.class(), format_args!("{}{rounding}.{}", op.name(), a.class()), &[&a, &b])
    }

    /// PTX orders the zeros as Java does, but prefers a number to NaN.
    fn extreme(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        let class = a.class();
        let extreme = self.compute(class, format_args!("{}.{class}", op.name()), &[&a, &b]);
        let either_is_nan = self.test("nan", a, b);
        self.choose(either_is_nan, class.float(f64::NAN), extreme)
    }

    fn quotient(&mut self, inst: &Inst, a: Operand, b: Operand) -> Operand {
        let (class, divisor) = (a.class(), &self.func[inst.args[1]]);
        let is_one = a == class.float(1.0);
        let reciprocal = if let Some(constant) = constant_reciprocal(b, inst.is_fast()) {
            constant
        } else if !inst.is_fast() || class != Class::F32 {
            return if is_one {
                self.compute(class, format_args!("rcp.rn.{class}"), &[&b])
            } else {
                self.rounded(BinaryOp::Div, false, a, b)
            };
        } else if divisor.op == Op::Unary(UnaryOp::Sqrt) && divisor.is_fast() {
            let square = self.scalar(divisor.args[0]);
            self.approximate("rsqrt", square)
        } else {
            self.approximate("rcp", b)
        };
        if is_one { reciprocal } else { self.rounded(BinaryOp::Mul, inst.is_fast(), a, reciprocal) }
    }

    fn approximate(&mut self, function: &str, a: Operand) -> Operand {
        self.compute(Class::F32, format_args!("{function}.{APPROXIMATE}"), &[&a])
    }

    pub fn float_unary(&mut self, op: UnaryOp, fast: bool, a: Operand) -> Operand {
        let class = a.class();
        let a = self.in_register(a);
        let opcode = match op {
            // The assembler takes `abs.f32` to be at least zero, even of NaN.
            UnaryOp::Abs if class == Class::F32 => return self.compute(class, "and.b32", &[&a, &"0x7fffffff"]),
            UnaryOp::Neg | UnaryOp::Abs => format!("{}.{class}", op.name()),
            UnaryOp::Sqrt if fast && class == Class::F32 => return self.approximate("sqrt", a),
            UnaryOp::Sqrt => format!("sqrt.rn.{class}"),
            UnaryOp::Floor => format!("cvt.rmi.{class}.{class}"),
            UnaryOp::Ceil => format!("cvt.rpi.{class}.{class}"),
            UnaryOp::Rint => format!("cvt.rni.{class}.{class}"),
            UnaryOp::FastSin => return self.approximate("sin", a),
            UnaryOp::FastCos => return self.approximate("cos", a),
            UnaryOp::FastExp2 => return self.approximate("ex2", a),
            UnaryOp::FastLog2 => return self.approximate("lg2", a),
            other => unreachable!("{other:?} on floats"),
        };
        self.compute(class, opcode, &[&a])
    }
}

/// The number to multiply by in place of dividing by a constant. It is exact only for a power of two.
fn constant_reciprocal(divisor: Operand, may_round: bool) -> Option<Operand> {
    let (value, least_normal) = match divisor {
        Operand::Immediate(Class::F32, bits) => (f32::from_bits(bits as u32).into(), f32::MIN_POSITIVE.into()),
        Operand::Immediate(_, bits) => (f64::from_bits(bits), f64::MIN_POSITIVE),
        Operand::Register(..) => return None,
    };
    let is_power_of_two = value.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    let in_range = (least_normal..=1.0 / least_normal).contains(&value.abs());
    (in_range && (is_power_of_two || may_round)).then(|| divisor.class().float(1.0 / value))
}
