//! What `Shape.java` and `Program.java` read.

use cortado_frontend::{Shape, exception_of};
use cortado_ir::{FaultKind, Frame, Site, SourceMap};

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
        Shape::Choice(options) => out.constant(ShapeTag::Choice).list(options, shape),
        Shape::Earlier(input, contents) => shape(out.constant(ShapeTag::Earlier).int(input.0), contents),
        Shape::Merged { inputs, contents, may_change } => shape(
            out.constant(ShapeTag::Merged).list(inputs, |out, input| out.int(input.0)).flag(*may_change),
            contents,
        ),
    }
}

/// A refusal's reason and message, or an exception's stack and then either the class that failed to initialise, or the
/// exception's own class and the pieces of its message.
pub fn site<'w>(out: &'w mut Writer, site: &Site, source: &SourceMap) -> &'w mut Writer {
    let (kind, loc) = match site {
        Site::Refusal(refusal) => return out.flag(false).constant(refusal.reason).text(&source.describe(refusal)),
        Site::Fault(kind, loc) => (kind, *loc),
    };
    let frames: Vec<_> = source.frames(loc).cloned().collect();
    out.flag(true).list(&frames, frame);
    if let FaultKind::Initialiser(class) = *kind {
        return out.flag(true).int(class);
    }
    let (class, pieces) = exception_of(kind);
    out.flag(false).text(class).list(&pieces, |out, piece| out.text(piece))
}

fn frame<'w>(out: &'w mut Writer, frame: &Frame) -> &'w mut Writer {
    let file = frame.file.as_deref().unwrap_or_default();
    out.text(&frame.class).text(&frame.method).text(file).int(frame.line.unwrap_or(u32::MAX))
}
