//! The types of values and of array elements.

use std::fmt;

/// The element type of a Java primitive array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Elem {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

impl Elem {
    pub const ALL: [Elem; 8] =
        [Elem::Boolean, Elem::Byte, Elem::Char, Elem::Short, Elem::Int, Elem::Long, Elem::Float, Elem::Double];

    pub fn bytes(self) -> u32 {
        match self {
            Elem::Boolean | Elem::Byte => 1,
            Elem::Char | Elem::Short => 2,
            Elem::Int | Elem::Float => 4,
            Elem::Long | Elem::Double => 8,
        }
    }

    /// How many fit the widest load or store, which moves 16 bytes.
    pub fn max_lanes(self) -> u32 {
        16 / self.bytes()
    }

    /// The type of a loaded element: everything narrower than `int` is widened, as on the JVM's stack.
    pub fn value_type(self) -> Type {
        match self {
            Elem::Long => Type::I64,
            Elem::Float => Type::F32,
            Elem::Double => Type::F64,
            _ => Type::I32,
        }
    }

    /// The value that a load gives for an element whose bytes are the low end of `raw`.
    pub fn widen(self, raw: u64) -> u64 {
        match self {
            Elem::Boolean | Elem::Byte => u64::from(raw as i8 as u32),
            Elem::Char => u64::from(raw as u16),
            Elem::Short => u64::from(raw as i16 as u32),
            Elem::Int | Elem::Float => u64::from(raw as u32),
            Elem::Long | Elem::Double => raw,
        }
    }

    pub fn java_name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double"][self as usize]
    }
}

/// The type of a value. Scalars are held as raw bits in a `u64`, with unused high bits zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of an instruction with no result.
    Void,
    /// A predicate. Java's `boolean` is an `I32`.
    Bool,
    I32,
    I64,
    F32,
    F64,
    /// An address and a length. A null array has length -1.
    Array(Elem),
    /// Adjacent elements from one load of at most 16 bytes, or a tensor-core product's sums. Only [`crate::Op::Lane`]
    /// and a warpgroup's operations may use it.
    Vector(Elem, u8),
}

impl Type {
    pub fn is_int(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn is_number(self) -> bool {
        self.is_int() || self.is_float()
    }

    pub fn is_array(self) -> bool {
        matches!(self, Type::Array(_))
    }

    /// The element type of an array.
    pub fn elem(self) -> Option<Elem> {
        match self {
            Type::Array(elem) => Some(elem),
            _ => None,
        }
    }

    /// How many elements a load of this type reads: one, unless it is a vector.
    pub fn lanes(self) -> u32 {
        if let Type::Vector(_, lanes) = self { lanes.into() } else { 1 }
    }

    /// The element type that stores a number of this type unchanged.
    pub fn storage(self) -> Option<Elem> {
        [Elem::Int, Elem::Long, Elem::Float, Elem::Double].into_iter().find(|elem| elem.value_type() == self)
    }

    /// Clears the bits that a value of this type does not have.
    pub fn truncate(self, bits: u64) -> u64 {
        match self {
            Type::Bool => bits & 1,
            Type::I32 | Type::F32 => u64::from(bits as u32),
            _ => bits,
        }
    }

    /// Reads an integer of this type as signed.
    pub fn signed(self, bits: u64) -> i64 {
        if self == Type::I32 { i64::from(bits as i32) } else { bits as i64 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Array(elem) => write!(f, "{}[]", elem.java_name()),
            Type::Vector(elem, lanes) => write!(f, "{}x{lanes}", elem.java_name()),
            scalar => f.write_str(&format!("{scalar:?}").to_lowercase()),
        }
    }
}
