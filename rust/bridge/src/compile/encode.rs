//! What `Shape.java` and `Program.java` read.

use cortado_frontend::{Shape, exception_of};
use cortado_ir::{FaultKind, Frame, Site, SourceMap};

use super::wire::Writer;

pub fn shape<'w>(out: &'w mut Writer, result: &Shape) -> &'w mut Writer {
    match result {
        Shape::Null => out.int(0),
        Shape::Scalar(elem) => out.int(1).elem(*elem),
        Shape::Array(elem) => out.int(2).elem(*elem),
        Shape::Row(elem) => out.int(3).elem(*elem).int(1),
        Shape::Rectangular(elem, rank) => out.int(3).elem(*elem).int((*rank).into()),
        Shape::Ragged(elem) => out.int(4).elem(*elem),
        Shape::Input(input) => out.int(5).int(input.0),
        Shape::Enum(class) => out.int(6).int(class.0),
        Shape::Object(class, fields) => {
            out.int(7).int(class.0).list(fields, |out, (owner, name, value)| shape(out.int(owner.0).text(name), value))
        }
        Shape::Elements(class, elements) => out.int(8).int(class.0).list(elements, shape),
        Shape::Again(at) => out.int(9).int(*at),
        Shape::Choice(options) => out.int(10).list(options, shape),
        Shape::Earlier(input, contents) => shape(out.int(11).int(input.0), contents),
    }
}

/// A refusal's reason and message, or an exception's stack and then either the class that failed to initialise, or the
/// exception's own class and the pieces of its message.
pub fn site<'w>(out: &'w mut Writer, site: &Site, source: &SourceMap) -> &'w mut Writer {
    let (kind, loc) = match site {
        Site::Refusal(refusal) => return out.flag(false).reason(refusal.reason).text(&source.describe(refusal)),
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
