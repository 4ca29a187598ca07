//! Strings whose characters are data, on which `StringModel.java` builds.

use cortado_ir::{BinaryOp, Cond, Type, Value};

use crate::ClassId;
use crate::bytecode::Dispatch;
use crate::translate::calls::Call;
use crate::translate::slot::Slot;
use crate::translate::{Obstacle, Result, Translator};

const STRING: &str = "java/lang/String";

/// A captured string that is used through these is data. One that is only compared is an option, and is compiled in.
const READERS: [&str; 7] = ["length", "isEmpty", "charAt", "indexOf", "lastIndexOf", "getChars", "codePointAt"];

/// A constant string is indexed by choosing among words of this many characters.
const PER_WORD: usize = 4;

impl Translator<'_, '_> {
    /// Makes the call if it is to a method of `String` that has a model, and its answer cannot be a constant.
    pub(in crate::translate) fn call_string_model(&mut self, call: &Call) -> Result<Option<Option<Slot>>> {
        if call.dispatch == Dispatch::Static || &*self.classes().info(call.target.class)?.name != STRING {
            return Ok(None);
        }
        let varies = |slot: &Slot| match slot {
            Slot::Number(number) => self.func.bits(*number).is_none(),
            Slot::Choice(choice) => choice.options.iter().any(|option| self.own_row(option).is_some()),
            _ => self.own_row(slot).is_some(),
        };
        let name = &*call.target.name;
        let is_data = call.arguments.iter().any(varies)
            || matches!(name, "toCharArray" | "chars")
            || (matches!(call.arguments[0], Slot::Input(_)) && READERS.contains(&name));
        if !is_data {
            return Ok(None);
        }
        let method = self.resolve(call.target)?;
        let model = self.classes().model_of(&method)?;
        model.map(|model| self.inline(&model, call.arguments.clone())).transpose()
    }

    /// `Translation.length`, `charAt` or `isLatin1`.
    pub(super) fn ask_string(&mut self, question: &str, string: &Slot, rest: &[Slot]) -> Result<Slot> {
        match string {
            Slot::Choice(choice) => {
                let ask = |this: &mut Self, option: &Slot| this.ask_string(question, option, rest).map(Some);
                return Ok(self.for_each_option(choice, ask)?.unwrap_or(Slot::Dead));
            }
            Slot::Text(text) if let Some(known) = text.as_constant() => {
                let units: Vec<_> = known.encode_utf16().collect();
                return Ok(Slot::Number(match (question, rest) {
                    ("charAt", [index]) => self.constant_character(&units, index)?,
                    ("length", _) => self.int(units.len() as i32),
                    _ => self.int(units.iter().all(|&unit| unit < 256).into()),
                }));
            }
            _ => {}
        }
        let characters = self.characters(string)?.ok_or_else(|| self.refuse(Obstacle::Strings))?;
        match (question, rest) {
            ("charAt", [index]) => {
                self.state.stack.extend([characters, index.clone()]);
                self.array_load()
            }
            ("length", _) => self.array_length(&characters).map(Slot::Number),
            _ => {
                let class = self.classes().find(ClassId::LIBRARY, STRING)?;
                let coder = self.read_field(string, class, &"coder".into())?;
                let coder = self.number(&coder, Type::I32)?;
                Ok(Slot::Number(self.ir().binary_with(BinaryOp::Xor, coder, 1)))
            }
        }
    }

    fn constant_character(&mut self, units: &[u16], index: &Slot) -> Result<Value> {
        self.charge(units.len())?;
        let index = self.number(index, Type::I32)?;
        let mut ir = self.ir();
        let mut chosen = ir.func.constant(Type::I64, 0);
        for (at, chunk) in units.chunks(PER_WORD).enumerate() {
            let word = ir.func.constant(Type::I64, chunk.iter().rfold(0, |word, &unit| word << 16 | u64::from(unit)));
            let first = ir.i32((at * PER_WORD) as i32);
            let is_reached = ir.compare(Cond::Le, first, index);
            chosen = ir.select(is_reached, word, chosen);
        }
        // A shift takes its count modulo the width of the word.
        let count = ir.binary_with(BinaryOp::Shl, index, 4);
        let shifted = ir.binary(BinaryOp::ShrUnsigned, chosen, count);
        let low = ir.convert(Type::I32, shifted);
        Ok(ir.binary_with(BinaryOp::And, low, 0xffff))
    }
}
