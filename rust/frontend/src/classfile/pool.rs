//! The constant pool. Entries are checked when they are used.

use std::sync::Arc;

use cortado_ir::Type;

use super::{Malformed, Reader};

const WRONG_ENTRY: Malformed = Malformed("a constant is missing or of the wrong kind");

enum Entry {
    Unused,
    Utf8(Arc<str>),
    Number(Type, u64),
    Class(u16),
    String(u16),
    Member { class: u16, name_and_type: u16 },
    NameAndType(u16, u16),
    Handle { member: u16 },
    MethodType,
    Dynamic { bootstrap: u16, name_and_type: u16 },
}

pub struct Pool(Vec<Entry>);

/// A reference to a field or a method.
#[derive(Clone, Debug)]
pub struct MemberRef {
    pub class: Arc<str>,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
}

/// A dynamic call site or constant.
pub struct Dynamic {
    pub bootstrap: u16,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
}

/// What `ldc` loads, or a bootstrap method is given.
pub enum Constant {
    Number(Type, u64),
    String(Arc<str>),
    Class(Arc<str>),
    Handle(MemberRef),
    MethodType,
    Dynamic(Dynamic),
}

impl Pool {
    pub fn read(reader: &mut Reader) -> Result<Pool, Malformed> {
        let count = usize::from(reader.u16()?);
        let mut entries = vec![Entry::Unused];
        while entries.len() < count {
            let entry = read_entry(reader)?;
            let is_wide = matches!(entry, Entry::Number(Type::I64 | Type::F64, _));
            entries.push(entry);
            if is_wide {
                entries.push(Entry::Unused);
            }
        }
        Ok(Pool(entries))
    }

    fn entry(&self, index: u16) -> &Entry {
        self.0.get(usize::from(index)).unwrap_or(&Entry::Unused)
    }

    pub fn text(&self, index: u16) -> Result<Arc<str>, Malformed> {
        let Entry::Utf8(text) = self.entry(index) else { return Err(WRONG_ENTRY) };
        Ok(text.clone())
    }

    pub fn names_class(&self, name: &str) -> bool {
        let is_it = |text: &u16| matches!(self.entry(*text), Entry::Utf8(text) if &**text == name);
        self.0.iter().any(|entry| matches!(entry, Entry::Class(text) if is_it(text)))
    }

    pub fn class(&self, index: u16) -> Result<Arc<str>, Malformed> {
        let &Entry::Class(name) = self.entry(index) else { return Err(WRONG_ENTRY) };
        self.text(name)
    }

    fn name_and_type(&self, index: u16) -> Result<(Arc<str>, Arc<str>), Malformed> {
        let &Entry::NameAndType(name, descriptor) = self.entry(index) else { return Err(WRONG_ENTRY) };
        Ok((self.text(name)?, self.text(descriptor)?))
    }

    pub fn member(&self, index: u16) -> Result<MemberRef, Malformed> {
        let &Entry::Member { class, name_and_type } = self.entry(index) else { return Err(WRONG_ENTRY) };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Ok(MemberRef { class: self.class(class)?, name, descriptor })
    }

    pub fn dynamic(&self, index: u16) -> Result<Dynamic, Malformed> {
        let &Entry::Dynamic { bootstrap, name_and_type } = self.entry(index) else { return Err(WRONG_ENTRY) };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Ok(Dynamic { bootstrap, name, descriptor })
    }

    pub fn constant(&self, index: u16) -> Result<Constant, Malformed> {
        match *self.entry(index) {
            Entry::Number(ty, bits) => Ok(Constant::Number(ty, bits)),
            Entry::String(text) => self.text(text).map(Constant::String),
            Entry::Class(name) => self.text(name).map(Constant::Class),
            Entry::Handle { member } => self.member(member).map(Constant::Handle),
            Entry::MethodType => Ok(Constant::MethodType),
            Entry::Dynamic { .. } => self.dynamic(index).map(Constant::Dynamic),
            _ => Err(WRONG_ENTRY),
        }
    }
}

fn read_entry(reader: &mut Reader) -> Result<Entry, Malformed> {
    Ok(match reader.u8()? {
        1 => {
            let length = reader.u16()?;
            Entry::Utf8(simd_cesu8::mutf8::decode_lossy(reader.take(length.into())?).into())
        }
        3 => Entry::Number(Type::I32, reader.u32()?.into()),
        4 => Entry::Number(Type::F32, reader.u32()?.into()),
        5 => Entry::Number(Type::I64, reader.u64()?),
        6 => Entry::Number(Type::F64, reader.u64()?),
        7 => Entry::Class(reader.u16()?),
        8 => Entry::String(reader.u16()?),
        9..=11 => Entry::Member { class: reader.u16()?, name_and_type: reader.u16()? },
        12 => Entry::NameAndType(reader.u16()?, reader.u16()?),
        15 => {
            let _kind = reader.u8()?;
            Entry::Handle { member: reader.u16()? }
        }
        16 => reader.u16().map(|_| Entry::MethodType)?,
        17 | 18 => Entry::Dynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
        19 | 20 => reader.u16().map(|_| Entry::Unused)?,
        _ => return Err(Malformed("a constant has an unknown tag")),
    })
}
