//! The messages of `Objects.checkIndex` and its kin. The JDK's own code makes the tests and throws, but it words the
//! message with `String.format`.

use cortado_ir::{Op, Type, Value};

use super::slot::Slot;
use super::strings::{FIRST_DETAIL_AGAIN, MAX_DETAILS, Text};
use super::{Obstacle, Result, Translator, UNVERIFIABLE};

pub const PRECONDITIONS: &str = "jdk/internal/util/Preconditions";

/// Stands for a number that a fault has no room to record.
const UNRECORDED: &str = "?";

impl Translator<'_, '_> {
    pub(super) fn is_in_preconditions(&self) -> bool {
        self.activations.last().is_some_and(|caller| &*caller.body.method.file.name == PRECONDITIONS)
    }

    /// `check` names the method that failed, and `boxes` is an array of its arguments, or `Arrays.asList` of one.
    pub(super) fn out_of_bounds_message(&mut self, check: &Text, boxes: &Slot) -> Result<Slot> {
        let mut numbers = Vec::new();
        let mut room = MAX_DETAILS;
        let class = self.class_of(boxes)?;
        let is_array = self.classes().info(class)?.name.starts_with('[');
        let boxes = if is_array { boxes.clone() } else { self.read_field(boxes, class, &"a".into())? };
        for boxed in self.elements(&boxes)? {
            let Some((_, Slot::Number(number))) = self.unboxed(&boxed)? else { return Err(UNVERIFIABLE.into()) };
            numbers.push(self.number_as_text(number, &mut room));
        }
        let words = Text::constant;
        let (subject, length) = match (&*check.pieces[0], &numbers[..]) {
            ("checkIndex", [index, length]) => (vec![words("Index "), index.clone()], length),
            ("checkFromToIndex", [from, to, length]) => {
                (vec![words("Range ["), from.clone(), words(", "), to.clone(), words(")")], length)
            }
            ("checkFromIndexSize", [from, size, length]) => {
                let again = if from.details.is_empty() { from.clone() } else { words(FIRST_DETAIL_AGAIN) };
                let end = [again, words(" + "), size.clone(), words(")")];
                ([words("Range ["), from.clone(), words(", ")].into_iter().chain(end).collect(), length)
            }
            _ => return Err(self.refuse(Obstacle::Strings)),
        };
        let mut message = words("");
        subject.iter().chain([&words(" out of bounds for length "), length]).for_each(|part| message.append(part));
        Ok(Slot::Text(message.into()))
    }

    fn number_as_text(&self, number: Value, room: &mut usize) -> Text {
        if let Some(constant) = self.func.int(number) {
            return Text::constant(&constant.to_string());
        }
        let inst = &self.func[number];
        let before_widening = if inst.op == Op::Convert && inst.ty == Type::I64 { inst.args[0] } else { number };
        if self.func.ty(before_widening) != Type::I32 || *room == 0 {
            return Text::constant(UNRECORDED);
        }
        *room -= 1;
        Text::detail(before_widening)
    }
}
