//! The messages of `Objects.checkIndex` and its kin. The JDK's own code makes the tests and throws, but it words the
//! message with `String.format`.

use super::slot::Slot;
use super::strings::Text;
use super::{Obstacle, Result, Translator};
use crate::classfile::JavaType;

pub const PRECONDITIONS: &str = "jdk/internal/util/Preconditions";

impl Translator<'_, '_> {
    pub(super) fn is_in_preconditions(&self) -> bool {
        self.activations.last().is_some_and(|caller| &*caller.body.method.file.name == PRECONDITIONS)
    }

    /// `check` names the method that failed, and `boxes` is an array of its arguments, or `Arrays.asList` of one.
    pub(super) fn out_of_bounds_message(&mut self, check: &Text, boxes: &Slot) -> Result<Slot> {
        let mut numbers = Vec::new();
        let class = self.class_of(boxes)?;
        let is_array = self.classes().info(class)?.name.starts_with('[');
        let boxes = if is_array { boxes.clone() } else { self.read_field(boxes, class, &"a".into())? };
        for boxed in self.elements(&boxes)? {
            numbers.push(self.printed_later(&boxed, &JavaType::Void)?);
        }
        let words = Text::constant;
        let (subject, length) = match (&*check.pieces[0], &numbers[..]) {
            ("checkIndex", [index, length]) => (vec![words("Index "), index.clone()], length),
            ("checkFromToIndex", [from, to, length]) => {
                (vec![words("Range ["), from.clone(), words(", "), to.clone(), words(")")], length)
            }
            ("checkFromIndexSize", [from, size, length]) => {
                let end = [from.clone(), words(" + "), size.clone(), words(")")];
                ([words("Range ["), from.clone(), words(", ")].into_iter().chain(end).collect(), length)
            }
            _ => return Err(self.refuse(Obstacle::Strings)),
        };
        let mut message = words("");
        subject.iter().chain([&words(" out of bounds for length "), length]).for_each(|part| message.append(part));
        Ok(Slot::Text(message.into()))
    }
}
