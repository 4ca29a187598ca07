//! What the front end asks of the JVM.

use std::sync::Arc;

use cortado_ir::{Author, Elem, Reason};

/// A loaded class. The linker numbers them, and gives one class one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId(pub u32);

impl ClassId {
    /// A class of Cortado's own, from which the JDK and the device's math library can be found.
    pub const LIBRARY: ClassId = ClassId(0);
}

/// The position of an answer among all the answers to [`Linker::input`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputId(pub u32);

#[derive(Clone, Debug)]
pub struct ClassInfo {
    /// In the internal form: `java/lang/Math`, `[I`.
    pub name: Arc<str>,
    pub superclass: Option<ClassId>,
    pub interfaces: Vec<ClassId>,
    /// Part of the JDK.
    pub is_platform: bool,
    /// Made by the JVM for a lambda, so that it has no class file.
    pub is_lambda: bool,
    pub author: Author,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodName {
    pub class: ClassId,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
}

/// Where a value is read from at each submission.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// An argument of the entry.
    Root(u32),
    /// A field that `class` itself declares; static if there is no object.
    Field { object: Option<InputId>, class: ClassId, name: Arc<str> },
    /// The length of an array of objects, which is answered as a constant.
    Length(InputId),
    /// An element of an array of objects.
    Element(InputId, u32),
    /// The array behind a `GpuArray`.
    Contents(InputId),
    /// A `boolean`: whether two inputs are one object.
    Same(InputId, InputId),
    /// What a number, a `String` or a `Class` is, which is answered as a constant.
    Value(InputId),
    /// A `boolean`: whether an array is not null.
    Present(InputId),
    /// The `char[]` of a `String`.
    Characters(InputId),
    /// The elements of an array of objects, which join the table of objects.
    Elements(InputId),
    /// An `int`: the row of an object, which joins the table.
    Row(InputId),
    /// One value for each row from the table's first object of a class to its last: an array or references.
    Column(ClassId, Property),
    /// An `int`: the row at which the columns of a class begin.
    FirstRow(ClassId),
    /// The primitive arrays that some references lead to, as an array of arrays.
    Rows(InputId),
    /// Stands for the table, in which each object of this class then has a single row. It is answered as null.
    Identity(ClassId),
}

/// What a column holds of each object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Field(Arc<str>),
    /// Of a `String`.
    Characters,
    /// Of an array of objects, as are the next two.
    Length,
    /// Where its elements begin among those of all such arrays.
    Start,
    /// Those elements, end to end.
    Elements,
    /// No column but one `boolean`: whether all such arrays have consecutive rows and one length.
    IsRectangular,
    /// Likewise that length.
    Width,
}

/// What a sequence of references may lead to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Targets {
    pub classes: Vec<ClassId>,
    pub has_null: bool,
    /// Each one's row is one more than the last's, which shows that they are all different.
    pub is_contiguous: bool,
    /// They are primitive arrays or null, numbered as in [`Source::Rows`]. There are then no classes.
    pub are_rows: bool,
}

/// What a source holds. The program serves only submissions for which every answer is the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Null,
    Text(Arc<str>),
    Class(ClassId),
    /// A `static final` primitive or a length, as the bits of its value type.
    Constant(Elem, u64),
    /// Adds a scalar parameter.
    Scalar(Elem),
    /// Adds a `long` parameter, this many of whose low bits are clear.
    Address(u8),
    /// The memory of a direct buffer or a native segment. Adds its block, and then as a `long` each the start of its
    /// region in the block, the size of the region, and its address.
    Region,
    /// Adds an array parameter, which may be null.
    Array(Elem),
    /// A rectangular array of arrays of this rank. Adds its elements as an array, and a scalar for each dimension.
    Rectangular(Elem, u8),
    /// A row, or a rectangular array of this rank, that an earlier stage returns. Adds a parameter for each value of
    /// its shape.
    Part(Elem, u8),
    /// Any other array of primitive arrays. Adds its elements, and an `int[]` each of rows' starts and lengths.
    Ragged(Elem),
    /// Adds their number; their first row, or an `int[]` of rows; and a `byte[]` of kinds if those may differ.
    References(Targets),
    /// An object of exactly this class. One that is `pending` is an earlier stage's result, and does not exist yet.
    Object {
        class: ClassId,
        pending: bool,
    },
}

/// What [`cortado_ir::Region`] says of an [`Input::Region`].
#[derive(Clone, Copy, Debug)]
pub struct RegionFacts {
    pub first: usize,
    pub zeros: u8,
    pub window: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initialisation {
    Succeeded,
    /// With the classes of the errors that its next use throws, and its later ones.
    Failed {
        errors: [ClassId; 2],
    },
}

#[derive(Clone, Debug)]
pub enum LinkError {
    /// The work is to be refused in these words.
    Refused { reason: Reason, problem: String, advice: String },
    /// The linker has an error of its own to report.
    Aborted,
}

pub trait Linker {
    /// The class that an internal name means to the code of `from`.
    fn find_class(&mut self, from: ClassId, name: &str) -> Result<ClassId, LinkError>;

    fn describe(&mut self, class: ClassId) -> Result<ClassInfo, LinkError>;

    fn class_file(&mut self, class: ClassId) -> Result<Vec<u8>, LinkError>;

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Result<bool, LinkError>;

    /// Initialises a class, with the supertypes that the JVM initialises before it. That may change what earlier
    /// inputs hold, so the linker must read them all again before the program runs.
    fn initialise(&mut self, class: ClassId) -> Result<Initialisation, LinkError>;

    /// Asked at most once for each source.
    fn input(&mut self, source: &Source) -> Result<Input, LinkError>;

    /// Describes each [`Input::Region`]. Asked after the last input, since one more could join two regions.
    fn regions(&mut self) -> Result<Vec<RegionFacts>, LinkError>;

    /// Whether an array of objects, or a linked object, leads to so many that they are best taken as a table.
    /// Fewer suffice if they `are_written`.
    fn is_bulk(&mut self, input: InputId, are_written: bool) -> Result<bool, LinkError>;

    /// The method behind an input whose class is a lambda's, and how many values it captured, in the fields `arg$1`
    /// and onwards.
    fn implementation(&mut self, lambda: InputId) -> Result<(MethodName, u32), LinkError>;
}
