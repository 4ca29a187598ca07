//! Schedules one piece of a loop as the whole loop was.

use cortado_ir::SourceMap;

use super::spills::Spilling;
use super::{Parallel, Schedule, Scheduler};
use crate::analysis::Nest;
use crate::kernel::PrivateArray;

/// `nest` runs some of the iterations of `whole`. The report knows its kernels by the versions of their namesakes there.
pub fn schedule_piece(nest: Nest, whole: &Schedule, source: &mut SourceMap) -> Option<Schedule> {
    let (applied, spilling) = (Vec::new(), Spilling::Never);
    let mut scheduler = Scheduler { source, rewrites: 0, applied, versions: 0.., has_other_work: false, spilling, is_chunk: false };
    match whole {
        Schedule::Parallel(whole) => {
            if whole.private_arrays.iter().any(PrivateArray::is_spilled) {
                scheduler.spilling = Spilling::Always;
            }
            let Schedule::Parallel(mut piece) = scheduler.spread(nest).ok()? else { return None };
            take_versions(&mut piece, whole);
            Some(Schedule::Parallel(piece))
        }
        _ => None,
    }
}

fn take_versions(piece: &mut Parallel, whole: &Parallel) {
    for (number, (_, forms)) in piece.mappings.iter_mut().enumerate() {
        let known = &whole.mappings[number.min(whole.mappings.len() - 1)].1;
        for form in forms {
            form.version = known.iter().find(|it| it.name == form.name).unwrap_or(&known[0]).version;
        }
    }
}
