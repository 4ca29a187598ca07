//! A thread's place in the launch, and exchange within its warp.

use cortado_ir::{Axis, Value};

use crate::operand::{Class, Operand};
use crate::writer::Writer;

const LAST_LANE: u32 = 31;
pub(crate) const ALL_LANES: &str = "0xffffffff";

impl Writer<'_> {
    pub fn special_register(&mut self, name: &str, axis: Axis) -> Operand {
        self.compute(Class::B32, "mov.u32", &[&format_args!("%{name}.{}", axis.name())])
    }

    /// `mode` says how `source` names a lane: `down` by its distance, `idx` by its number.
    pub fn shuffle(&mut self, mode: &str, number: Value, source: Value) -> Operand {
        let (number, source) = (self.scalar(number), self.scalar(source));
        let number = self.in_register(number);
        let shuffle = |writer: &mut Self, word: Operand| {
            writer.compute(
                word.class(),
                format_args!("shfl.sync.{mode}.b32"),
                &[&word, &source, &LAST_LANE, &ALL_LANES],
            )
        };
        if number.class().width() == 32 {
            return shuffle(self, number);
        }
        let [low, high] = [Class::B32; 2].map(|class| self.new_register(class));
        emit!(self, "mov.b64 {{{low}, {high}}}, {number}");
        let [low, high] = [low, high].map(|half| shuffle(self, half));
        self.compute(number.class(), "mov.b64", &[&format_args!("{{{low}, {high}}}")])
    }
}
