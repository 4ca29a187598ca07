//! The parts of a class file that the front end needs.
//!
//! A method's code is parsed only when it is called, and no count in the file sizes an allocation: a failed allocation
//! would abort the JVM.

mod annotations;
mod code;
mod descriptor;
mod pool;
mod reader;

use std::ops::Range;
use std::sync::Arc;

pub use annotations::Marks;
pub use code::{Code, Handler, Variable};
pub use descriptor::{JavaType, Signature, array_name, box_class, boxed_elem, simple_name};
pub use pool::{Constant, MemberRef, Pool};
pub use reader::Reader;

/// What is wrong with a class file, as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

pub struct ClassFile {
    bytes: Vec<u8>,
    pub pool: Pool,
    pub name: Arc<str>,
    pub source_file: Option<Arc<str>>,
    pub fields: Vec<Member>,
    pub methods: Vec<Member>,
    pub bootstraps: Vec<Bootstrap>,
}

/// A field or a method.
pub struct Member {
    flags: u16,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
    attributes: Vec<Attribute>,
}

/// Indices into the pool.
pub struct Bootstrap {
    pub method: u16,
    pub arguments: Vec<u16>,
}

struct Attribute {
    name: Arc<str>,
    /// Within what the reader was given.
    body: Range<usize>,
}

macro_rules! flags {
    ($($name:ident = $bit:literal),*) => {
        impl Member {
            $(pub fn $name(&self) -> bool {
                self.flags & $bit != 0
            })*
        }
    };
}

flags!(is_public = 0x1, is_private = 0x2, is_static = 0x8, is_final = 0x10, is_synchronized = 0x20);
flags!(is_native = 0x100, is_abstract = 0x400, is_synthetic = 0x1000);

impl Member {
    pub fn is_package_private(&self) -> bool {
        self.flags & 0x7 == 0
    }
}

impl ClassFile {
    pub fn parse(bytes: Vec<u8>) -> Result<ClassFile, Malformed> {
        let mut reader = Reader::new(&bytes);
        if reader.u32()? != 0xCAFE_BABE {
            return Err(Malformed("it does not start as a class file does"));
        }
        let _version = reader.u32()?;
        let pool = Pool::read(&mut reader)?;
        let _flags = reader.u16()?;
        let name = pool.class(reader.u16()?)?;
        let _superclass = reader.u16()?;
        let _interfaces = reader.list(Reader::u16)?;
        let fields = reader.list(|reader| read_member(reader, &pool))?;
        let methods = reader.list(|reader| read_member(reader, &pool))?;

        let (mut source_file, mut bootstraps) = (None, Vec::new());
        for attribute in read_attributes(&mut reader, &pool)? {
            let mut body = Reader::new(&bytes[attribute.body]);
            match &*attribute.name {
                "SourceFile" => source_file = Some(pool.text(body.u16()?)?),
                "BootstrapMethods" => {
                    bootstraps =
                        body.list(|body| Ok(Bootstrap { method: body.u16()?, arguments: body.list(Reader::u16)? }))?;
                }
                _ => {}
            }
        }
        Ok(ClassFile { bytes, pool, name, source_file, fields, methods, bootstraps })
    }

    /// None for a native or abstract method.
    pub fn code(&self, method: &Member) -> Result<Option<Code>, Malformed> {
        let attribute = method.attributes.iter().find(|attribute| &*attribute.name == "Code");
        attribute.map(|attribute| Code::parse(&self.bytes[attribute.body.clone()], &self.pool)).transpose()
    }

    pub fn marks(&self, method: &Member) -> Result<Marks, Malformed> {
        let mut marks = Marks::default();
        for attribute in &method.attributes {
            if matches!(&*attribute.name, "RuntimeVisibleAnnotations" | "RuntimeInvisibleAnnotations") {
                marks.read(&mut Reader::new(&self.bytes[attribute.body.clone()]), &self.pool)?;
            }
        }
        Ok(marks)
    }
}

fn read_member(reader: &mut Reader, pool: &Pool) -> Result<Member, Malformed> {
    Ok(Member {
        flags: reader.u16()?,
        name: pool.text(reader.u16()?)?,
        descriptor: pool.text(reader.u16()?)?,
        attributes: read_attributes(reader, pool)?,
    })
}

fn read_attributes(reader: &mut Reader, pool: &Pool) -> Result<Vec<Attribute>, Malformed> {
    reader.list(|reader| {
        let name = pool.text(reader.u16()?)?;
        let length = reader.u32()? as usize;
        let start = reader.position();
        reader.take(length)?;
        Ok(Attribute { name, body: start..start + length })
    })
}
