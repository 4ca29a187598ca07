//! Turns a few bits of a word into a float with no conversion, which the card is slow at: `(float) (byte) (w >> 8)`
//! sets those bits in the fraction of a power of two, and subtracts. The result is exact.

use cortado_ir::{BinaryOp, Builder, Cfg, Function, Op, Type, UnaryOp, Value};

use crate::edit::{ValueMap, substitute};

const FRACTION_BITS: u32 = 23;
const MAX_DEPTH: u32 = 8;

/// An integer that is `width` bits of a word from bit `start` on, extended.
#[derive(Clone, Copy)]
struct Field {
    word: Value,
    start: u32,
    width: u32,
    is_signed: bool,
}

impl Field {
    fn of(func: &Function, value: Value, depth: u32) -> Field {
        let (inst, whole) = (&func[value], Field { word: value, start: 0, width: i32::BITS, is_signed: true });
        let inner = || Field::of(func, inst.args[0], depth - 1);
        let found = match (inst.op, inst.args.get(1).and_then(|&it| func.int(it))) {
            _ if depth == 0 => None,
            (Op::Unary(UnaryOp::ToByte), _) => inner().low(8, true),
            (Op::Unary(UnaryOp::ToShort), _) => inner().low(16, true),
            (Op::Binary(BinaryOp::And), Some(mask)) if mask > 0 && (mask + 1).count_ones() == 1 => {
                // The bits that a mask keeps are the same after either shift.
                let (source, width) = (inst.args[0], mask.count_ones());
                let unshifted = func.as_binary(source).filter(|it| it.0 == BinaryOp::ShrUnsigned);
                let direct = unshifted.and_then(|(_, from, by)| {
                    let by = func.int(by)? as u32 & 31;
                    Field::of(func, from, depth - 1).above(by).filter(|it| it.width >= width)
                });
                direct.unwrap_or_else(inner).low(width, false)
            }
            (Op::Binary(BinaryOp::Shr), Some(by)) => inner().above(by as u32 & 31),
            (Op::Binary(BinaryOp::ShrUnsigned), Some(by)) if by & 31 != 0 => {
                let field = Some(inner()).filter(|it| !it.is_signed || it.width == i32::BITS);
                field.and_then(|it| Field { is_signed: false, ..it }.above(by as u32 & 31))
            }
            _ => None,
        };
        found.unwrap_or(whole)
    }

    fn low(self, width: u32, is_signed: bool) -> Option<Field> {
        match self.width >= width {
            true => Some(Field { width, is_signed, ..self }),
            false => (is_signed || !self.is_signed).then_some(self),
        }
    }

    fn above(self, count: u32) -> Option<Field> {
        (count < self.width).then(|| Field { start: self.start + count, width: self.width - count, ..self })
    }

    /// The float of this plus a small constant.
    fn to_float(self, b: &mut Builder, added: i64) -> Value {
        // Fields share a shift where they can.
        let shift = [0, 16, self.start]
            .into_iter()
            .find(|&it| it <= self.start && self.start - it + self.width <= FRACTION_BITS);
        let shift = shift.expect("the field is narrow");
        let (word, start) = (b.binary_with(BinaryOp::ShrUnsigned, self.word, shift.into()), self.start - shift);
        let (power, bias) = (1i64 << (FRACTION_BITS - start), i64::from(self.is_signed) << (self.width - 1));
        let exponent = i64::from((power as f32).to_bits());
        let bits = b.binary_with(BinaryOp::Or, word, exponent);
        let bits = b.binary_with(BinaryOp::Xor, bits, bias << start);
        let bits = b.binary_with(BinaryOp::And, bits, exponent | ((1 << self.width) - 1) << start);
        let (sum, excess) = (b.op(Op::Bitcast, Type::F32, &[bits]), (power + bias - added) as f32);
        let excess = b.func.constant(Type::F32, excess.to_bits().into());
        b.sub(sum, excess)
    }
}

pub fn convert_fields(func: &mut Function) {
    let (order, mut replaced) = (Cfg::new(func).order, ValueMap::default());
    for &block in &order {
        for inst in std::mem::take(&mut func[block].insts) {
            let better = rewrite(&mut Builder { loc: func[inst].loc, ..Builder::at(func, block) }, inst);
            match better {
                Some(better) => _ = replaced.insert(inst, better),
                None => func[block].insts.push(inst),
            }
        }
    }
    substitute(func, &order, &replaced);
}

fn rewrite(b: &mut Builder, value: Value) -> Option<Value> {
    let inst = b.func[value].clone();
    let operand = *inst.args.first().filter(|&&it| b.func.ty(it) == Type::I32)?;
    // Of a short, these two use no bit that its extension sets.
    let short = || Some(Field::of(b.func, operand, MAX_DEPTH)).filter(|it| it.width == 16);
    match inst.op {
        Op::Convert if inst.ty == Type::F32 => {
            let small = |it: Value| b.func.int(it).filter(|it| it.abs() < 1 << 16);
            let (source, added) = match b.func.as_binary(operand) {
                Some((BinaryOp::Add, source, by)) if let Some(by) = small(by) => (source, by),
                Some((BinaryOp::Sub, source, by)) if let Some(by) = small(by) => (source, -by),
                _ => (operand, 0),
            };
            Some(Field::of(b.func, source, MAX_DEPTH)).filter(|it| it.width <= 16).map(|it| it.to_float(b, added))
        }
        Op::Unary(UnaryOp::FromHalf) => {
            let field = short()?;
            let bits = b.binary_with(BinaryOp::ShrUnsigned, field.word, field.start.into());
            Some(b.unary(UnaryOp::FromHalf, bits))
        }
        Op::Binary(BinaryOp::Shl) if b.func.int(inst.args[1]) == Some(16) => match short()? {
            Field { word, start: 0, .. } => Some(b.binary_with(BinaryOp::Shl, word, 16)),
            Field { word, start: 16, .. } => Some(b.binary_with(BinaryOp::And, word, -1 << 16)),
            _ => None,
        },
        _ => None,
    }
}
