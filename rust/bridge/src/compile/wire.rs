//! The messages between the compiler's Java and Rust halves. `Wire.java` is the other end.
//!
//! Numbers are big-endian, a string is its length and its UTF-8, and a list is its length and its items.

use cortado_frontend::{ClassId, MethodName};

use crate::protocol::JavaEnum;

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn int(&mut self, value: u32) -> &mut Self {
        self.0.extend(value.to_be_bytes());
        self
    }

    pub fn flag(&mut self, value: bool) -> &mut Self {
        self.int(value.into())
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.int(text.len() as u32).0.extend(text.as_bytes());
        self
    }

    pub fn constant(&mut self, constant: impl JavaEnum) -> &mut Self {
        self.int(constant.ordinal())
    }

    pub fn list<T>(&mut self, items: &[T], write: impl for<'w> Fn(&'w mut Self, &T) -> &'w mut Self) -> &mut Self {
        items.iter().fold(self.int(items.len() as u32), write)
    }
}

/// Every read gives `None` if the message is not what the reader expects.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn int(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    pub fn long(&mut self) -> Option<u64> {
        Some(u64::from(self.int()?) << 32 | u64::from(self.int()?))
    }

    pub fn flag(&mut self) -> Option<bool> {
        self.int().map(|value| value != 0)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.int()? as usize;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn constant<E: JavaEnum>(&mut self) -> Option<E> {
        E::VALUES.get(self.int()? as usize).copied()
    }

    pub fn class(&mut self) -> Option<ClassId> {
        self.int().map(ClassId)
    }

    pub fn classes(&mut self) -> Option<Vec<ClassId>> {
        (0..self.int()?).map(|_| self.class()).collect()
    }

    pub fn method(&mut self) -> Option<MethodName> {
        Some(MethodName { class: self.class()?, name: self.text()?.into(), descriptor: self.text()?.into() })
    }
}
