//! What `Program.java` and `Faults.java` read of the place where work has stopped.

use cortado_frontend::exception_of;
use cortado_ir::{FaultKind, Frame, Site, SourceMap};

use super::wire::Writer;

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
