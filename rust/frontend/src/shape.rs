//! How a Java result is rebuilt from the numbers and arrays that a program returns.

use std::sync::Arc;

use cortado_ir::Elem;

use crate::{ClassId, InputId};

/// Each shape takes the next of the returned scalars and arrays, counting depth first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Null,
    /// One scalar: a primitive, or its box.
    Scalar(Elem),
    /// One array.
    Array(Elem),
    /// A row: the flat array, then the scalars start, length and row number.
    Row(Elem),
    /// A rectangular array of arrays of this rank: the flat array, its number among its siblings, its dimensions.
    Rectangular(Elem, u8),
    /// The flat array, the starts and the lengths.
    Ragged(Elem),
    /// The very object that was passed in.
    Input(InputId),
    /// One scalar: the ordinal of a constant.
    Enum(ClassId),
    /// A new object, with the declaring class and the name of each field.
    Object(ClassId, Vec<(ClassId, Arc<str>, Shape)>),
    /// A new array of objects, of this array class.
    Elements(ClassId, Vec<Shape>),
    /// An object of an earlier stage's result, which is returned as it is. The shape describes it to later stages.
    Earlier(InputId, Box<Shape>),
    /// One scalar, which is an index into these, and then the values of them all.
    Choice(Vec<Shape>),
    /// An `Object` or `Elements` that may be a copy of one of these inputs, which is then returned in its place. One
    /// scalar comes first: that input's position, counting from 1, or else 0.
    Merged {
        inputs: Vec<InputId>,
        contents: Box<Shape>,
        /// Whether the JVM may change the input, so that the contents need not describe it to a later stage.
        may_change: bool,
    },
    /// An `Object` or `Elements` that is already complete, numbered in the order in which they were completed.
    Again(u32),
    Text(Arc<str>),
    /// One scalar: the row of an object in the table that this input stands for.
    Tabled(InputId),
    /// The whole result of work that changes objects outside it.
    Changes {
        result: Box<Shape>,
        /// Each field, as the input that it was read into, and its new value.
        fields: Vec<(InputId, Shape)>,
        /// The columns of numbers that may have been written.
        columns: Vec<InputId>,
        /// The references that may have been replaced. Each has a `byte[]` that is not 0 where one has been, and then
        /// the new ones, as the `element` of a `Columnar`.
        references: Vec<(InputId, Shape)>,
        /// The arrays of arrays whose rows may have been replaced. Each has an `int[]` with the old number of each row,
        /// or -1 for a new one; and if it may have those, all its rows end to end.
        rows: Vec<(InputId, bool)>,
    },
    /// A new array of objects: its dimensions, and then the values of `element`, with an array in each scalar's place.
    Columnar {
        class: ClassId,
        rank: u8,
        element: Box<Shape>,
    },
    /// One `long`, and then an object. Those with the same `long` and the same numbers are one object.
    Interned(Box<Shape>),
}
