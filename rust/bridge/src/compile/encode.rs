//! What `ShapeReader.java` reads.

use cortado_frontend::Shape;

use super::wire::Writer;
use crate::protocol::ShapeTag;

pub fn shape<'w>(out: &'w mut Writer, result: &Shape) -> &'w mut Writer {
    match result {
        Shape::Null => out.constant(ShapeTag::Null),
        Shape::Scalar(elem) => out.constant(ShapeTag::Scalar).constant(*elem),
        Shape::Array(elem) => out.constant(ShapeTag::Whole).constant(*elem),
        Shape::Row(elem) => out.constant(ShapeTag::Part).constant(*elem).int(1),
        Shape::Rectangular(elem, rank) => out.constant(ShapeTag::Part).constant(*elem).int((*rank).into()),
        Shape::Ragged(elem) => out.constant(ShapeTag::Ragged).constant(*elem),
        Shape::Input(input) => out.constant(ShapeTag::Passed).int(input.0),
        Shape::Enum(class) => out.constant(ShapeTag::Constant).int(class.0),
        Shape::Object(class, fields) => out
            .constant(ShapeTag::Instance)
            .int(class.0)
            .list(fields, |out, (owner, name, value)| shape(out.int(owner.0).text(name), value)),
        Shape::Elements(class, elements) => out.constant(ShapeTag::Elements).int(class.0).list(elements, shape),
        Shape::Again(at) => out.constant(ShapeTag::Again).int(*at),
        Shape::Text(text) => out.constant(ShapeTag::Text).text(text),
        Shape::Tabled(table) => out.constant(ShapeTag::Tabled).int(table.0),
        Shape::Changes { result, fields, columns, references, rows } => shape(out.constant(ShapeTag::Changes), result)
            .list(fields, |out, (input, value)| shape(out.int(input.0), value))
            .list(columns, |out, column| out.int(column.0))
            .list(references, |out, (input, value)| shape(out.int(input.0), value))
            .list(rows, |out, &(input, has_new)| out.int(input.0).flag(has_new)),
        Shape::Columnar { class, rank, element } => {
            shape(out.constant(ShapeTag::Columnar).int(class.0).int((*rank).into()), element)
        }
        Shape::Interned(contents) => shape(out.constant(ShapeTag::Interned), contents),
        Shape::Choice(options) => out.constant(ShapeTag::Choice).list(options, shape),
        Shape::Earlier(input, contents) => shape(out.constant(ShapeTag::Earlier).int(input.0), contents),
        Shape::Merged { inputs, contents, may_change } => shape(
            out.constant(ShapeTag::Merged).list(inputs, |out, input| out.int(input.0)).flag(*may_change),
            contents,
        ),
    }
}
