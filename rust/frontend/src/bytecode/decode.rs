//! Bytes to instructions.

use cortado_ir::{BinaryOp, Elem, Type};

use super::{Dispatch, Instruction, Operands, Test};
use crate::classfile::{Malformed, Reader};

/// The order in which opcodes come for each type.
const TYPES: [Type; 4] = [Type::I32, Type::I64, Type::F32, Type::F64];
const TESTS: [Test; 6] = [Test::Eq, Test::Ne, Test::Lt, Test::Ge, Test::Gt, Test::Le];
const UNKNOWN: Malformed = Malformed("an instruction is unknown");

/// Each instruction with its position.
pub fn decode(code: &[u8]) -> Result<Vec<(u32, Instruction)>, Malformed> {
    let mut reader = Reader::new(code);
    let mut instructions = Vec::new();
    while !reader.is_done() {
        let pc = reader.position() as u32;
        instructions.push((pc, instruction(&mut reader, pc)?));
    }
    Ok(instructions)
}

fn instruction(reader: &mut Reader, pc: u32) -> Result<Instruction, Malformed> {
    use Instruction::*;
    let opcode = reader.u8()?;
    let past = |first: u8| usize::from(opcode - first);
    let int = |value: i32| Number(Type::I32, value as u64);
    let target = |reader: &mut Reader| reader.u16().map(|offset| pc.wrapping_add_signed((offset as i16).into()));
    Ok(match opcode {
        0x00 => Nop,
        0x01 => Null,
        0x02..=0x08 => int(i32::from(opcode) - 3),
        0x09..=0x0A => Number(Type::I64, past(0x09) as u64),
        0x0B..=0x0D => Number(Type::F32, f32::from(opcode - 0x0B).to_bits().into()),
        0x0E..=0x0F => Number(Type::F64, f64::from(opcode - 0x0E).to_bits()),
        0x10 => int((reader.u8()? as i8).into()),
        0x11 => int((reader.u16()? as i16).into()),
        0x12 => LoadConstant(reader.u8()?.into()),
        0x13..=0x14 => LoadConstant(reader.u16()?),
        0x15..=0x19 => Load(reader.u8()?.into()),
        0x1A..=0x2D => Load(past(0x1A) as u16 % 4),
        0x2E..=0x35 => ArrayLoad,
        0x36..=0x3A => Store(reader.u8()?.into()),
        0x3B..=0x4E => Store(past(0x3B) as u16 % 4),
        0x4F..=0x56 => ArrayStore,
        0x57..=0x58 => Pop(opcode - 0x56),
        0x59..=0x5E => Duplicate { words: 1 + (opcode - 0x59) / 3, under: (opcode - 0x59) % 3 },
        0x5F => Swap,
        0x60..=0x73 => {
            let ops = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
            Binary(ops[past(0x60) / 4], TYPES[past(0x60) % 4])
        }
        0x74..=0x77 => Negate(TYPES[past(0x74)]),
        0x78..=0x83 => {
            let ops = [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::ShrUnsigned, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor];
            Binary(ops[past(0x78) / 2], TYPES[past(0x78) % 2])
        }
        0x84 => Increment(reader.u8()?.into(), (reader.u8()? as i8).into()),
        0x85..=0x90 => {
            // Each type converts to the three others in turn.
            let (from, other) = (past(0x85) / 3, past(0x85) % 3);
            Convert(TYPES[from], TYPES[other + usize::from(other >= from)])
        }
        0x91..=0x93 => Narrow([Elem::Byte, Elem::Char, Elem::Short][past(0x91)]),
        0x94 => Order { ty: Type::I64, unordered: 0 },
        0x95..=0x98 => Order { ty: TYPES[2 + past(0x95) / 2], unordered: [-1, 1][past(0x95) % 2] },
        0x99..=0x9E => If(Operands::IntAndZero, TESTS[past(0x99)], target(reader)?),
        0x9F..=0xA4 => If(Operands::Ints, TESTS[past(0x9F)], target(reader)?),
        0xA5..=0xA6 => If(Operands::References, TESTS[past(0xA5)], target(reader)?),
        0xA7 => Goto(target(reader)?),
        0xA8 | 0xA9 | 0xC9 => return Err(Malformed("it has subroutines, which no compiler has made since Java 6")),
        0xAA..=0xAB => switch(reader, pc, opcode == 0xAA)?,
        0xAC..=0xB1 => Return { has_value: opcode != 0xB1 },
        0xB2 => GetStatic(reader.u16()?),
        0xB3 => PutStatic(reader.u16()?),
        0xB4 => GetField(reader.u16()?),
        0xB5 => PutField(reader.u16()?),
        0xB6 => Invoke(Dispatch::Virtual, reader.u16()?),
        0xB7 => Invoke(Dispatch::Special, reader.u16()?),
        0xB8 => Invoke(Dispatch::Static, reader.u16()?),
        // In the next two, the index is followed by two bytes that tell nothing new.
        0xB9 => Invoke(Dispatch::Virtual, (reader.u32()? >> 16) as u16),
        0xBA => InvokeDynamic((reader.u32()? >> 16) as u16),
        0xBB => New(reader.u16()?),
        0xBC => {
            use Elem::*;
            let elems = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
            NewArray(*elems.get(usize::from(reader.u8()?).wrapping_sub(4)).ok_or(UNKNOWN)?)
        }
        0xBD => NewObjectArray(reader.u16()?),
        0xBE => ArrayLength,
        0xBF => Throw,
        0xC0 => Cast(reader.u16()?),
        0xC1 => InstanceOf(reader.u16()?),
        0xC2..=0xC3 => Monitor,
        0xC4 => match reader.u8()? {
            0x15..=0x19 => Load(reader.u16()?),
            0x36..=0x3A => Store(reader.u16()?),
            0x84 => Increment(reader.u16()?, (reader.u16()? as i16).into()),
            _ => return Err(UNKNOWN),
        },
        0xC5 => NewRectangular(reader.u16()?, reader.u8()?),
        0xC6..=0xC7 => If(Operands::ReferenceAndNull, TESTS[past(0xC6)], target(reader)?),
        0xC8 => Goto(pc.wrapping_add_signed(reader.i32()?)),
        _ => return Err(UNKNOWN),
    })
}

fn switch(reader: &mut Reader, pc: u32, is_table: bool) -> Result<Instruction, Malformed> {
    reader.take(reader.position().next_multiple_of(4) - reader.position())?;
    let target = |reader: &mut Reader| reader.i32().map(|offset| pc.wrapping_add_signed(offset));
    let default = target(reader)?;
    let cases: Vec<_> = if is_table {
        (reader.i32()?..=reader.i32()?).map(|key| Ok((key, target(reader)?))).collect::<Result<_, _>>()?
    } else {
        (0..reader.i32()?).map(|_| Ok((reader.i32()?, target(reader)?))).collect::<Result<_, _>>()?
    };
    if !cases.is_sorted_by(|a, b| a.0 < b.0) {
        return Err(Malformed("the cases of a switch are out of order"));
    }
    Ok(Instruction::Switch { cases, default })
}
