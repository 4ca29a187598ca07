//! Loops that call a library. Only host code can, so they stay there, and are never analysed as nests.

use cortado_ir::{Cfg, Function, Loc, Op, Refusal, Routine, SourceMap};

use super::Lowering;
use crate::edit::instructions;
use crate::loops::Shape;

const FAMILIES: [&str; 4] =
    ["dev.cortado.ops.Blas", "dev.cortado.ops.Fft", "dev.cortado.ops.Dnn", "dev.cortado.ops.Sparse"];

fn library_calls(func: &Function) -> Vec<(Routine, Loc)> {
    let call = |(_, inst)| match func[inst] {
        cortado_ir::Inst { op: Op::Library(routine), loc, .. } => Some((routine, loc)),
        _ => None,
    };
    instructions(func, &Cfg::new(func).order).filter_map(call).collect()
}

/// A line for each call, at the place where the user's code makes it.
pub fn describe_library_calls(func: &Function, source: &SourceMap) -> String {
    let describe = |(routine, loc): (Routine, Loc)| {
        let in_user_code = source.frames(loc).find(|frame| !FAMILIES.contains(&&*frame.class));
        let position = in_user_code.map_or_else(|| source.position(loc), |frame| frame.position());
        format!("call at {position}: {} {}\n", routine.library().name(), routine.name())
    };
    library_calls(func).into_iter().map(describe).collect()
}

impl Lowering {
    /// `func` holds one loop nest, with a library call somewhere in it.
    pub(super) fn around_libraries(&mut self, mut func: Function) -> Result<Function, Refusal> {
        let shape = Shape::new(&mut func);
        let header = shape.loops.all().find(|it| it.parent.is_none()).expect("a nest has a root").header;
        self.report.around_libraries(func[header].loc);
        self.report.descend();
        let outcome = self.lower_loops(&mut func, Some(header));
        self.report.ascend();
        outcome.refusal.map_or(Ok(func), Err)
    }
}
