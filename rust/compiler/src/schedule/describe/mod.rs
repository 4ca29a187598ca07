//! Puts a schedule into words. With every version, that is its text form; with those that run, the user's report.

use cortado_ir::{Cfg, Function, Loc, Op, SourceMap};
use cortado_plan::Entry;

use super::{Form, Host, Kind, Mapping, Parallel, Room, Schedule, Search, Why};
use crate::analysis::{Nest, Reduction};
use crate::classify::{Order, Subject};
use crate::edit::instructions;
use crate::loops::LoopId;
use crate::refusals::quoted;

mod dependent;

const IN_EACH_THREAD: &str = "sequential in each thread";
const SHARED: &str = "shared among threads";
const LIBRARIES: [&str; 4] =
    ["dev.cortado.ops.Blas", "dev.cortado.ops.Fft", "dev.cortado.ops.Dnn", "dev.cortado.ops.Sparse"];

struct Describer<'a> {
    source: &'a SourceMap,
    /// What to call a loop that stays on the host.
    on_host: &'static str,
    is_refused: bool,
}

/// `program` is what was scheduled. If it `has_no_kernel`, its loops on the host count as refused.
pub fn describe(
    schedule: &Schedule,
    program: &Function,
    source: &SourceMap,
    [is_refused, has_no_kernel]: [bool; 2],
) -> Vec<Entry> {
    let on_host = if has_no_kernel { "refused" } else { "sequential on the host" };
    let mut entries = Describer { source, on_host, is_refused }.schedule(schedule);
    for inst in instructions(program, &Cfg::new(program).order).map(|(_, inst)| &program[inst]) {
        if let Op::Library(routine) = inst.op {
            let loc = source.outside(inst.loc, |frame| LIBRARIES.contains(&&*frame.class));
            let fate = format!("{} {}", routine.library().name(), routine.name());
            entries.push(Entry::Line { subject: "call", loc, fate, inside: Vec::new() });
        }
    }
    entries
}

fn line(loc: Loc, fate: impl Into<String>, inside: Vec<Entry>) -> Entry {
    Entry::Line { subject: "loop", loc, fate: fate.into(), inside }
}

fn versions(mut ways: Vec<(String, Vec<Entry>)>) -> Vec<Entry> {
    if ways.len() == 1 { ways.remove(0).1 } else { vec![Entry::Versions(ways)] }
}

impl Describer<'_> {
    fn schedule(&self, schedule: &Schedule) -> Vec<Entry> {
        let inside = || schedule.children().into_iter().flat_map(|child| self.schedule(child)).collect::<Vec<_>>();
        let because = |why: &str| [vec![Entry::Detail(why.to_owned())], inside()].concat();
        match schedule {
            Schedule::Host(host) if let Host { around: Some(around), .. } = &**host => {
                let why = match &around.why {
                    Why::NotParallel(refusal) => &refusal.problem,
                    Why::FewIterations => "it has few iterations, and its inner loops give more threads",
                    Why::Chunks => "it covers more memory than an int can index, and so runs in chunks",
                    Why::CallsTheRuntime => "it calls a library or launches a grid",
                };
                vec![line(around.loc, self.on_host, because(why))]
            }
            Schedule::Host(_) | Schedule::Guarded { .. } | Schedule::Promoted { .. } => inside(),
            Schedule::FirstLegal(ways) | Schedule::Cheapest(ways) => {
                versions(ways.iter().map(|(label, way)| (label.to_string(), self.schedule(way))).collect())
            }
            Schedule::Search(search) => self.search(search),
            Schedule::Finder(finder) => vec![Entry::Kernels(finder.version)],
            Schedule::Parallel(parallel) => {
                versions(parallel.mappings.iter().map(|(mapping, forms)| spread(parallel, mapping, forms)).collect())
            }
            Schedule::Noted(notes, body) => {
                let mut entries = self.schedule(body);
                notes.details.iter().for_each(|detail| add_detail(&mut entries, detail));
                let Some((others, into)) = &notes.fused else { return entries };
                let fused = |&loc: &Loc| {
                    line(loc, format!("fused into the loop at {}", self.source.position(*into)), Vec::new())
                };
                others[0].iter().map(fused).chain(entries).chain(others[1].iter().map(fused)).collect()
            }
            Schedule::Dependent(dependent) => vec![dependent::describe(dependent)],
            Schedule::Sequential(it) if self.is_refused => {
                let inside = it.inside.iter().flat_map(|child| self.schedule(child));
                vec![line(
                    it.loc,
                    "refused",
                    [Entry::Detail(it.refusal.problem.clone())].into_iter().chain(inside).collect(),
                )]
            }
            Schedule::Sequential(_) => inside(),
        }
    }

    fn search(&self, Search { nest, finder, before, .. }: &Search) -> Vec<Entry> {
        let mut inside = self.schedule(finder);
        match before {
            Some(_) => inside.push(Entry::Detail("the iterations before that one run as follows".to_owned())),
            None => inside.extend(inner_loops(nest, nest.root, &|_| (IN_EACH_THREAD.to_owned(), Vec::new()))),
        }
        let search = line(nest.loc(), "parallel search for the first iteration that leaves", inside);
        [search].into_iter().chain(before.iter().flat_map(|it| self.schedule(it))).collect()
    }
}

/// Adds to the first loop of each version.
fn add_detail(entries: &mut [Entry], detail: &str) {
    match entries.first_mut() {
        Some(Entry::Line { inside, .. }) => {
            let at = inside.iter().position(|it| matches!(it, Entry::Line { .. })).unwrap_or(inside.len());
            inside.insert(at, Entry::Detail(detail.to_owned()));
        }
        Some(Entry::Versions(ways)) => ways.iter_mut().for_each(|way| add_detail(&mut way.1, detail)),
        _ => {}
    }
}

/// A loop's fate, and its details.
type Fate<'a> = &'a dyn Fn(LoopId) -> (String, Vec<Entry>);

fn inner_loops(nest: &Nest, id: LoopId, fate: Fate) -> Vec<Entry> {
    nest.shape.loops[id].children.iter().map(|&child| with_inner_loops(nest, child, fate)).collect()
}

fn with_inner_loops(nest: &Nest, id: LoopId, fate: Fate) -> Entry {
    let (own, details) = fate(id);
    line(nest.func[nest.shape.header(id)].loc, own, [details, inner_loops(nest, id, fate)].concat())
}

/// A label for the mapping, and its loops. Forms under which those fare alike stand together.
fn spread(parallel: &Parallel, mapping: &Mapping, forms: &[Form]) -> (String, Vec<Entry>) {
    let nest = &parallel.nest;
    let fates = |form: &Form| Vec::from_iter(nest.shape.loops.all().map(|it| fate(nest, mapping, form, it.id)));
    let describe = |forms: &[Form]| {
        let with_details = |id: LoopId| {
            let (own, is_spread) = (fate(nest, mapping, &forms[0], id), mapping.threads().contains(&id));
            let obstacles = mapping.obstacles.iter().filter(|it| it.0 == id && own != SHARED);
            let mut details: Vec<_> = obstacles.map(|it| it.1.clone()).collect();
            details
                .extend((is_spread && nest.func[nest.shape.header(id)].vouched).then(|| "marked @Parallel".to_owned()));
            details.extend(if id == nest.root { sharing(parallel, mapping) } else { Vec::new() });
            let mut details: Vec<_> = details.into_iter().map(Entry::Detail).collect();
            if id == nest.root {
                details
                    .extend(versions(forms.iter().map(|form| (form.name.clone(), tuning(parallel, form))).collect()));
            }
            (own, details)
        };
        (format!("as for {}", forms[0].name), vec![with_inner_loops(nest, nest.root, &with_details)])
    };
    let label = format!("with {} of its loops spread", mapping.threads().len());
    (label, versions(forms.chunk_by(|a, b| fates(a) == fates(b)).map(describe).collect()))
}

fn fate(nest: &Nest, mapping: &Mapping, form: &Form, id: LoopId) -> String {
    let axis = mapping.levels.iter().find(|level| level.id == id).and_then(|level| level.axis);
    let is_numbered = mapping.axes.iter().any(|it| it.0.contains(&id));
    match (&form.kind, axis) {
        (_, Some(axis)) => format!("parallel along {}", axis.name()),
        (Kind::Tiled(_), _) if is_numbered => "parallel".to_owned(),
        (Kind::Tiled(tiled), _) if tiled.shared.contains(&nest.func[nest.shape.header(id)].loc) => SHARED.to_owned(),
        _ => IN_EACH_THREAD.to_owned(),
    }
}

/// What the iterations have in common.
fn sharing(Parallel { nest, reductions, ordered, .. }: &Parallel, mapping: &Mapping) -> Vec<String> {
    let reduces = |it: &Reduction, how: &str| {
        format!("reduces {} ({}{how})", quoted(nest.name(it.params[0]), "a variable"), it.describe())
    };
    let mut details: Vec<_> = reductions.iter().map(|it| reduces(it, "")).collect();
    details.extend(ordered.iter().map(|it| reduces(it, ", in Java's order")));
    for store in mapping.accesses.iter().filter(|it| it.writes() && it.accumulation.is_some()) {
        let is_ordered = match &mapping.order {
            Order::Free => false,
            Order::Recorded(all, _) => {
                all.iter().any(|it| matches!(it.subject, Subject::Elements { array, .. } if array == store.array))
            }
            Order::Sequential => true,
        };
        let how = if is_ordered { "in Java's order" } else { "atomically" };
        details.push(format!("updates {} {how}", quoted(nest.name(store.array), "an array")));
    }
    details.dedup();
    details.extend((!mapping.guards.is_empty()).then(|| "independence is confirmed at launch".to_owned()));
    details
}

fn tuning(parallel: &Parallel, form: &Form) -> Vec<Entry> {
    let mut details = match &form.kind {
        Kind::Tiled(tiled) => vec![tiled.description.clone()],
        Kind::Strided { vectors, bins } => {
            let bins = bins.iter().map(|_| "bins are kept in shared memory".to_owned());
            bins.chain(vectors.iter().map(|it| format!("16-byte accesses, {} iterations to a thread", it.lanes)))
                .collect()
        }
        Kind::Recorded(recording) => {
            let counted = if matches!(recording.room, Room::Counted) { "counted, " } else { "" };
            vec![format!("its terms are {counted}recorded, and then applied")]
        }
        Kind::Direct(_) => vec!["its terms are computed as they are applied".to_owned()],
        Kind::Sequential => vec!["one thread runs it all, which keeps the order of its totals".to_owned()],
    };
    let (checks, proved) =
        (parallel.nest.checks().len(), if form.is_unchecked { parallel.provable_checks.len() } else { 0 });
    details.extend((checks > 0).then(|| format!("{proved} of {checks} checks are made once, at launch")));
    details.into_iter().map(Entry::Detail).chain([Entry::Kernels(form.version)]).collect()
}
