//! Vectors of bytes and shorts travel as whole 32-bit words, taken apart and put together by `prmt`.
//!
//! At memory speed a byte map has time for about eight instructions an element, and the assembler removes no
//! redundant extension, so masks and casts next to a lane or a store are absorbed here.

use cortado_ir::{BinaryOp, Elem, Inst, Op, Type, UnaryOp, Value};

use crate::operand::{Class, Operand};
use crate::writer::Writer;

/// Each digit of a selector names the source of one byte of the result: 0 to 3 in the first operand, 4 to 7 in the
/// second.
const SECOND: u32 = 4;
/// Added to a digit: that byte's sign in place of the byte.
const SIGN_OF: u32 = 8;
const JOIN_BYTES: &str = "0x0040";
const JOIN_HALVES: &str = "0x5410";

/// The truth table of `(a & b) ^ c`.
const AND_THEN_XOR: &str = "0x6a";

#[derive(PartialEq)]
pub(crate) enum Extension {
    AsLoaded,
    Zero,
}

fn mask_of(elem: Elem) -> Option<i64> {
    (elem.bytes() < 4).then(|| (1 << (8 * elem.bytes())) - 1)
}

impl Writer<'_> {
    fn vector_elem(&self, vector: Value) -> Elem {
        let Type::Vector(elem, _) = self.func.ty(vector) else { unreachable!("a lane of no vector") };
        elem
    }

    pub fn lane(&mut self, vector: Value, lane: u8, extension: Extension) -> Operand {
        let (elem, words) = (self.vector_elem(vector), self.parts(vector));
        let size = elem.bytes();
        if size >= 4 {
            return words[usize::from(lane)];
        }
        let (word, first) = (u32::from(lane) * size / 4, u32::from(lane) * size % 4);
        let unsigned = elem == Elem::Char || extension == Extension::Zero;
        let fill = if unsigned { SECOND } else { SIGN_OF + first + size - 1 };
        let selector: u32 = (0..4).map(|byte| (if byte < size { first + byte } else { fill }) << (4 * byte)).sum();
        self.compute(Class::B32, "prmt.b32", &[&words[word as usize], &0, &format_args!("{selector:#06x}")])
    }

    /// The result of an `And`, if it is `lane & 0xff` or its like, or if it sets a field among constant bits.
    pub fn masked_lane(&mut self, and: &Inst) -> Option<Operand> {
        let (source, mask) = self.masked(and)?;
        let Inst { op: Op::Lane(lane), args, .. } = &self.func[source] else { return self.set_field(source, mask) };
        (mask_of(self.vector_elem(args[0])) == Some(mask)).then(|| self.lane(args[0], *lane, Extension::Zero))
    }

    /// `((word | ones) ^ flips) & mask` as one instruction, of which the assembler would make two.
    fn set_field(&mut self, source: Value, mask: i64) -> Option<Operand> {
        let operands = |value: Value, op: BinaryOp| {
            let inst = &self.func[value];
            (inst.op == Op::Binary(op) && inst.ty == Type::I32).then(|| self.masked(inst))?
        };
        let (source, flips) = operands(source, BinaryOp::Xor).unwrap_or((source, 0));
        let (word, ones) = operands(source, BinaryOp::Or)?;
        let (word, [kept, flipped]) = (self.scalar(word), [mask & !ones, mask & (ones ^ flips)].map(|it| it as u32));
        Some(self.compute(Class::B32, "lop3.b32", &[&word, &kept, &flipped, &AND_THEN_XOR]))
    }

    fn masked(&self, and: &Inst) -> Option<(Value, i64)> {
        let (a, b) = (and.args[0], and.args[1]);
        self.func.int(b).map(|mask| (a, mask)).or_else(|| self.func.int(a).map(|mask| (b, mask)))
    }

    /// The words that hold adjacent elements.
    pub fn pack(&mut self, elem: Elem, values: &[Value]) -> Vec<Operand> {
        let mut words: Vec<_> = values.iter().map(|&value| self.scalar(self.before_narrowing(elem, value))).collect();
        if elem.bytes() == 1 {
            words = self.join_pairs(&words, JOIN_BYTES);
        }
        if elem.bytes() <= 2 {
            words = self.join_pairs(&words, JOIN_HALVES);
        }
        words
    }

    /// Looks through a cast that leaves alone the bytes which a store keeps.
    fn before_narrowing(&self, elem: Elem, value: Value) -> Value {
        let (inst, Some(stored)) = (&self.func[value], mask_of(elem)) else { return value };
        let cast = match inst.op {
            Op::Unary(UnaryOp::ToByte) => Some((inst.args[0], 0xff)),
            Op::Unary(UnaryOp::ToShort) => Some((inst.args[0], 0xffff)),
            Op::Binary(BinaryOp::And) => self.masked(inst),
            _ => None,
        };
        cast.filter(|&(_, kept)| kept & stored == stored).map_or(value, |(source, _)| source)
    }

    fn join_pairs(&mut self, words: &[Operand], selector: &str) -> Vec<Operand> {
        let join = |pair: &[Operand]| match pair {
            [low, high] => self.compute(Class::B32, "prmt.b32", &[low, high, &selector]),
            _ => pair[0],
        };
        words.chunks(2).map(join).collect()
    }
}
