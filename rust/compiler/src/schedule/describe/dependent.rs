//! The words for a nest that one kernel runs in spite of its dependences.

use cortado_plan::Entry;

use super::{IN_EACH_THREAD, SHARED, with_inner_loops};
use crate::kernel::persistent::{Crew, Mode, Phase};
use crate::loops::LoopId;
use crate::refusals::quoted;
use crate::schedule::{Dependent, DependentForm, Method};

const IN_ORDER: &str = "in order on the device";

pub fn describe(dependent: &Dependent) -> Entry {
    let nest = &dependent.nest;
    let with_details = |id: LoopId| {
        let forms =
            dependent.forms.iter().filter(|_| id == nest.root).map(|it| (it.name.clone(), tuning(dependent, it)));
        let details = details(dependent).into_iter().filter(|_| id == nest.root).map(Entry::Detail);
        let forms = if id == nest.root { super::versions(forms.collect()) } else { Vec::new() };
        (fate(dependent, id).to_owned(), details.chain(forms).collect())
    };
    with_inner_loops(nest, nest.root, &with_details)
}

fn fate(Dependent { nest, method, .. }: &Dependent, id: LoopId) -> &'static str {
    match method {
        Method::Scan(scan, _) if scan.levels.contains(&id) => "parallel scan",
        Method::Wavefront(it, _) if id == nest.root || it.rows.parts.iter().any(|it| it.id == Some(id)) => {
            "parallel wavefront"
        }
        Method::Wavefront(it, _) if it.rows.parts.iter().flat_map(|it| &it.early).any(|it| it.id == id) => {
            "sequential in each thread, as far as the wavefront has come"
        }
        Method::Persistent(phases, _) => fate_among(nest, phases, id),
        _ => IN_EACH_THREAD,
    }
}

fn fate_among(nest: &crate::analysis::Nest, phases: &[Phase], id: LoopId) -> &'static str {
    let Some(phase) = phases.iter().find(|it| nest.shape.loops.contains(it.id, nest.shape.header(id))) else {
        return IN_ORDER;
    };
    match &phase.mode {
        Mode::InOrder { inputs, .. } if phase.id == id && !inputs.is_empty() => {
            "in order on the device, with its inputs computed in parallel"
        }
        Mode::InOrder { .. } => IN_ORDER,
        _ if phase.id == id => SHARED,
        Mode::Teams { phases, .. } => fate_among(nest, phases, id),
        Mode::Spread { .. } => IN_EACH_THREAD,
    }
}

fn details(Dependent { nest, method, refusal, .. }: &Dependent) -> Vec<String> {
    match method {
        Method::Scan(scan, _) => {
            let each = scan
                .stages
                .iter()
                .flat_map(|it| &it.0)
                .flat_map(|it| it.variables.iter().map(move |&variable| (variable, &it.family)));
            let mut all: Vec<_> = each
                .map(|(it, family)| format!("scans {} ({})", quoted(nest.name(it), "a variable"), family.describe()))
                .collect();
            all.extend(
                scan.is_guessed()
                    .then(|| "the host waits to confirm that no term was negative and nothing overflowed".to_owned()),
            );
            all
        }
        Method::Wavefront(wavefront, _) => {
            let ([height, width], skew) = (wavefront.tile(), wavefront.skew);
            let skewed = if skew == 0 { String::new() } else { format!(", skewed by {skew}") };
            vec![refusal.problem.clone(), format!("tiles of {height} by {width} points{skewed}")]
        }
        Method::Persistent(..) => vec![refusal.problem.clone()],
    }
}

fn tuning(dependent: &Dependent, form: &DependentForm) -> Vec<Entry> {
    let crew = match form.crew {
        Crew::Thread => "one thread runs it all",
        Crew::Block => "one block runs it all, with barriers between its steps",
        Crew::Grid => "one launch runs it all, with barriers between its steps",
    };
    let (checks, proved) = (
        dependent.nest.checks().len(),
        dependent.provable_checks.as_ref().filter(|_| form.is_unchecked).map_or(0, Vec::len),
    );
    let crew = matches!(dependent.method, Method::Persistent(..)).then(|| crew.to_owned());
    let checks = (checks > 0).then(|| format!("{proved} of {checks} checks are made once, at launch"));
    crew.into_iter().chain(checks).map(Entry::Detail).chain([Entry::Kernels(form.version)]).collect()
}
