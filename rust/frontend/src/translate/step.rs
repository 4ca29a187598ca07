//! Sends each instruction to the code for its family.

use cortado_ir::UnaryOp;

use super::body::Body;
use super::slot::Slot;
use super::{Result, Translator};
use crate::bytecode::{Instruction, Operands};

impl Translator<'_, '_> {
    /// Translates a basic block, and passes its state on to its successors.
    pub(super) fn run_block(&mut self, body: &Body, index: usize) -> Result<()> {
        use Instruction::*;
        let mut instructions = &body.flow.instructions[body.flow.blocks[index].instructions.clone()];
        let next = body.flow.blocks.get(index + 1).map_or(0, |block| block.pc);
        self.charge(instructions.len())?;
        while let [(pc, instruction), rest @ ..] = instructions {
            self.move_to(*pc);
            match (instruction, rest) {
                (&Order { ty, unordered }, &[(_, If(Operands::IntAndZero, test, target))]) => {
                    let condition = self.test_order(ty, unordered, test)?;
                    return self.branch(condition, target, next);
                }
                (&If(operands, test, target), _) => {
                    let condition = self.test(operands, test)?;
                    return self.branch(condition, target, next);
                }
                (&Goto(target), _) => return self.go_to(target),
                (Switch { cases, default }, _) => return self.switch(cases, *default),
                (&Return { has_value }, _) => return self.return_from_method(has_value),
                _ => self.step(body, instruction, rest.first().map(|(_, next)| next))?,
            }
            instructions = rest;
        }
        self.go_to(next)
    }

    fn step(&mut self, body: &Body, instruction: &Instruction, next: Option<&Instruction>) -> Result<()> {
        use Instruction::*;
        let pool = &body.method.file.pool;
        let result = match *instruction {
            Number(ty, bits) => Slot::Number(self.func.constant(ty, bits)),
            Null => Slot::Null,
            LoadConstant(index) => self.constant(pool.constant(index)?)?,
            Load(slot) => self.load_local(body, slot)?,
            Store(slot) => return self.store_local(slot),
            Increment(slot, by) => return self.increment(slot, by),
            Pop(words) => return self.pop_words(words).map(drop),
            Duplicate { words, under } => return self.duplicate(words, under),
            Swap => return self.swap(),

            Binary(op, ty) => Slot::Number(self.binary(op, ty)?),
            Negate(ty) => {
                let operand = self.pop_number(ty)?;
                Slot::Number(self.ir().unary(UnaryOp::Neg, operand))
            }
            Convert(from, to) => Slot::Number(self.convert(from, to)?),
            Narrow(elem) => Slot::Number(self.narrow(elem)?),
            Order { ty, unordered } => Slot::Number(self.order(ty, unordered)?),

            NewArray(elem) => self.new_array(elem)?,
            NewObjectArray(index) => self.new_object_array(&pool.class(index)?)?,
            NewRectangular(index, rank) => self.new_rectangular(&pool.class(index)?, rank)?,
            ArrayLength => {
                let array = self.pop()?;
                Slot::Number(self.array_length(&array)?)
            }
            ArrayLoad => self.array_load()?,
            ArrayStore => return self.array_store(),

            New(index) => self.new_object(&pool.class(index)?)?,
            GetStatic(index) => self.get_static(&pool.member(index)?)?,
            PutStatic(index) => return self.put_static(&pool.member(index)?),
            GetField(index) => self.get_field(&pool.member(index)?)?,
            PutField(index) => return self.put_field(&pool.member(index)?),
            Cast(index) => self.cast(&pool.class(index)?)?,
            InstanceOf(index) => Slot::Number(self.instance_of(&pool.class(index)?)?),
            Invoke(dispatch, index) => return self.invoke(dispatch, &pool.member(index)?, next),
            InvokeDynamic(index) => self.invoke_dynamic(&body.method.file, index)?,
            Monitor => return self.pop().and_then(|object| self.lock(Some(&object))),
            Throw => return self.pop().and_then(|exception| self.throw_object(&exception)),
            // Jumps and returns end their blocks, and do not get here.
            Nop | If(..) | Goto(_) | Switch { .. } | Return { .. } => return Ok(()),
        };
        self.state.stack.push(result);
        Ok(())
    }
}
