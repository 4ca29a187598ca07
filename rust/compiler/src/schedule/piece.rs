//! Schedules the parts of a loop that runs in pieces.

use cortado_ir::SourceMap;

use super::spills::Spilling;
use super::{Method, Parallel, Schedule, Scheduler, Why};
use crate::analysis::Nest;
use crate::kernel::PrivateArray;

impl Scheduler<'_> {
    /// What it makes has no place in the report, so its versions mean nothing.
    fn for_pieces(source: &mut SourceMap) -> Scheduler<'_> {
        let (applied, spilling) = (Vec::new(), Spilling::Never);
        Scheduler {
            source,
            rewrites: 0,
            applied,
            versions: 0..,
            has_other_work: true,
            spilling,
            is_chunk: false,
            is_frugal: false,
        }
    }
}

impl Schedule {
    /// Its nest, if that is of a kind that can run in pieces. A scan that guesses learns only afterwards if it may.
    pub fn nest_to_cut(&self) -> Option<&Nest> {
        match self {
            Schedule::Parallel(parallel) => Some(&parallel.nest),
            Schedule::Finder(finder) => Some(&finder.nest),
            Schedule::Dependent(it) if matches!(&it.method, Method::Scan(scan, _) if !scan.is_guessed()) => {
                Some(&it.nest)
            }
            _ => None,
        }
    }

    /// Whether each of its kernels is.
    pub fn may_be_cut(&self) -> bool {
        match self {
            Schedule::Dependent(_) => self.nest_to_cut().is_some(),
            Schedule::Cheapest(ways) => ways.iter().any(|way| way.1.may_be_cut()),
            Schedule::FirstLegal(ways) => ways[0].1.may_be_cut(),
            _ => self.children().into_iter().all(Schedule::may_be_cut),
        }
    }

    /// The same way to run some of the iterations of [`Schedule::nest_to_cut`].
    pub fn for_piece(&self, nest: Nest, source: &mut SourceMap) -> Option<Schedule> {
        let mut scheduler = Scheduler::for_pieces(source);
        let private_arrays = match self {
            Schedule::Parallel(whole) => &whole.private_arrays[..],
            Schedule::Finder(whole) => &whole.private_arrays[..],
            _ => &[],
        };
        if private_arrays.iter().any(PrivateArray::is_spilled) {
            scheduler.spilling = Spilling::Always;
        }
        match self {
            Schedule::Parallel(whole) => {
                let Schedule::Parallel(mut piece) = scheduler.spread(nest).ok()? else { return None };
                take_versions(&mut piece, whole);
                Some(Schedule::Parallel(piece))
            }
            Schedule::Finder(_) => scheduler.finder(nest).ok(),
            Schedule::Dependent(whole) => {
                // Its guards may be about the variables, which the whole loop's say nothing of in a later piece.
                let scan = scheduler.scan(&nest, &whole.refusal)?;
                Some(scan.or_else(["in parallel", "in order"], || scheduler.in_one_thread(nest, &whole.refusal)))
            }
            _ => None,
        }
    }

    /// The version by which the report knows that [`Schedule::nest_to_cut`] has run.
    pub fn first_version(&self) -> Option<u32> {
        match self {
            Schedule::Parallel(parallel) => Some(parallel.mappings.first()?.1.first()?.version),
            Schedule::Finder(finder) => Some(finder.version),
            Schedule::Dependent(dependent) => Some(dependent.forms.first()?.version),
            _ => None,
        }
    }

    /// A nest with its root on the host, if the loops inside can then be cut.
    pub fn with_root_on_host(nest: &Nest, source: &mut SourceMap) -> Option<Schedule> {
        nest.shape.loops[nest.root].children.iter().any(|&inner| nest.is_long(inner)).then_some(())?;
        let host = Scheduler::for_pieces(source).around_kernels(nest.clone(), Why::FewIterations);
        let schedule = Schedule::Host(Box::new(host));
        (schedule.has_kernels() && schedule.refusals().is_empty() && schedule.may_be_cut()).then_some(schedule)
    }
}

/// The report knows a piece's kernels by the versions of their namesakes.
fn take_versions(piece: &mut Parallel, whole: &Parallel) {
    for (number, (_, forms)) in piece.mappings.iter_mut().enumerate() {
        let known = &whole.mappings[number.min(whole.mappings.len() - 1)].1;
        for form in forms {
            form.version = known.iter().find(|it| it.name == form.name).unwrap_or(&known[0]).version;
        }
    }
}
