//! The versions of a nest whose accesses to buffers or segments depend on values that are known only at launch.

use cortado_ir::{Function, Refusal, Terminator};

use super::host::has_work_inside;
use super::mapping::mappings;
use super::{HostLoop, Schedule, Scheduler, Why};
use crate::analysis::Nest;
use crate::refusals;
use crate::views::{Version, in_chunks, lower_nest};

impl Scheduler<'_> {
    pub(super) fn with_byte_accesses(&mut self, nest: Nest) -> Schedule {
        let is_chunk = std::mem::take(&mut self.is_chunk);
        let unsuited = Terminator::Decline(self.source.add_refusal(refusals::uncounted(nest.loc())));
        let aligned = lower_nest(nest.clone(), Version::Aligned, unsuited.clone(), self.source);
        let may_move = aligned.is_irregular_inside || aligned.has_windows;
        let obstacle = may_move.then(|| self.reason_for_the_host(&aligned.func)).flatten();
        let on_host = |this: &mut Self, why| Schedule::Host(Box::new(this.around_kernels(nest.clone(), why)));
        if let Some(refusal) = obstacle.clone().filter(|_| aligned.is_irregular_inside) {
            return on_host(self, Why::NotParallel(refusal));
        }
        let lower = |this: &mut Self, version| lower_nest(nest.clone(), version, unsuited.clone(), this.source).func;
        let mut ways = vec![(if aligned.has_windows { "in one window" } else { "aligned" }, self.code(aligned.func))];
        if !aligned.has_windows && !aligned.assumes_alignment {
            return ways.remove(0).1;
        }
        if aligned.has_windows && aligned.assumes_alignment && aligned.writes_large {
            let func = lower(self, Version::Unaligned);
            ways.push(("unaligned in one window", self.code(func)));
        }
        let can_be_cut = aligned.has_windows && !is_chunk && obstacle.is_none() && nest.is_regular(nest.root);
        if let Some((func, header)) = can_be_cut.then(|| in_chunks(nest.clone(), unsuited.clone())).flatten() {
            let around = HostLoop { loc: nest.loc(), why: Why::Chunks, count: None, middles: Vec::new() };
            self.is_chunk = true;
            ways.push(("in chunks", Schedule::Host(Box::new(self.loops_in(func, Some((header, around)))))));
            self.is_chunk = false;
            return Schedule::FirstLegal(ways);
        }
        let general = lower(self, Version::General);
        let obstacle = obstacle.or_else(|| aligned.writes_large.then(|| self.reason_for_the_host(&general))?);
        ways.push(match obstacle {
            Some(refusal) => ("outer loop on the host", on_host(self, Why::NotParallel(refusal))),
            None => (if aligned.has_windows { "at any offsets" } else { "unaligned" }, self.code(general)),
        });
        Schedule::FirstLegal(ways)
    }

    /// Why a nest's root is not parallel, if its inner loops are then worth a launch each.
    fn reason_for_the_host(&mut self, func: &Function) -> Option<Refusal> {
        let mut nest = Nest::new(func.clone(), self.source).ok()?;
        if nest.shape.loops[nest.root].children.is_empty() || !has_work_inside(&nest) {
            return None;
        }
        if !nest.is_regular(nest.root) {
            return Some(refusals::uncounted(nest.loc()));
        }
        nest.is_simple(nest.root).then(|| mappings(&mut nest).err())?
    }
}
