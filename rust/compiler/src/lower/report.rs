//! Tells the user what became of each loop.

use cortado_ir::{Loc, Refusal, SourceMap};

use super::mapping::Choice;
use crate::analysis::{Nest, Reduction};
use crate::loops::LoopId;
use crate::refusals::quoted;

#[derive(Default)]
pub struct Report {
    lines: Vec<Line>,
    depth: usize,
    /// The line of the root whose kernels are being built, until their tuning is noted.
    untuned: Option<usize>,
}

struct Line {
    subject: &'static str,
    depth: usize,
    loc: Loc,
    fate: String,
    details: Vec<String>,
}

impl Report {
    pub fn mark(&self) -> usize {
        self.lines.len()
    }

    /// Forgets the lines since a mark.
    pub fn rewind(&mut self, mark: usize) {
        self.lines.truncate(mark);
    }

    /// Forgets the lines between two marks.
    pub fn forget(&mut self, between: std::ops::Range<usize>) {
        self.lines.drain(between);
    }

    pub fn descend(&mut self) {
        self.depth += 1;
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    fn add(&mut self, nest: &Nest, id: LoopId, fate: impl Into<String>, details: Vec<String>) -> usize {
        let header = nest.shape.header(id);
        let depth = self.depth + nest.shape.loops.around(header).count() - 1;
        self.lines.push(Line { subject: "loop", depth, loc: nest.func[header].loc, fate: fate.into(), details });
        self.lines.len() - 1
    }

    pub fn parallel(&mut self, nest: &Nest, choice: &Choice, reductions: &[Reduction]) {
        let root = self.mark();
        self.untuned = Some(root);
        for id in nest.shape.loops.preorder(nest.root) {
            let axis = choice.levels.iter().find(|level| level.id == id).and_then(|level| level.axis);
            let fate = axis.map_or_else(
                || "sequential in each thread".to_owned(),
                |axis| format!("parallel along {}", axis.name()),
            );
            let obstacle = choice.obstacles.iter().find(|it| it.0 == id).map(|it| it.1.clone());
            let vouched =
                (axis.is_some() && nest.func[nest.shape.header(id)].vouched).then(|| "marked @Parallel".to_owned());
            self.add(nest, id, fate, obstacle.into_iter().chain(vouched).collect());
        }
        let details = &mut self.lines[root].details;
        details.extend(
            reductions
                .iter()
                .map(|it| format!("reduces {} ({})", quoted(nest.name(it.params[0]), "a variable"), it.describe())),
        );
        let atomic = choice.accesses.iter().filter(|it| it.writes() && it.accumulation.is_some());
        details.extend(atomic.map(|it| format!("updates {} atomically", quoted(nest.name(it.array), "an array"))));
        details.dedup();
        if !choice.guards.is_empty() {
            details.push("independence is confirmed at launch".to_owned());
        }
    }

    /// Adds how the first choice's kernels are tuned.
    pub fn tuned(
        &mut self,
        tiling: Option<&str>,
        lanes: Option<u32>,
        has_bins: bool,
        proved_checks: usize,
        checks: usize,
    ) {
        let Some(line) = self.untuned.take().and_then(|at| self.lines.get_mut(at)) else { return };
        line.details.extend(tiling.map(|tiling| format!("where the loops are long: {tiling}")));
        line.details.extend(has_bins.then(|| "bins are kept in shared memory where they fit".to_owned()));
        line.details.extend(lanes.map(|lanes| format!("16-byte accesses, {lanes} iterations to a thread")));
        line.details
            .extend((checks > 0).then(|| format!("{proved_checks} of {checks} checks are made once, at launch")));
    }

    /// Adds a loop that has no lines of its own, since it runs as part of the one at `into`.
    pub fn fused_into(&mut self, loc: Loc, into: Loc, source: &SourceMap) {
        let fate = format!("fused into the loop at {}", source.position(into));
        self.lines.push(Line { subject: "loop", depth: self.depth, loc, fate, details: Vec::new() });
    }

    pub fn add_detail(&mut self, line: usize, detail: String) {
        self.lines[line].details.push(detail);
    }

    pub fn search(&mut self, nest: &Nest, has_effects: bool) {
        let rest = has_effects.then(|| "the iterations before that one run as follows".to_owned());
        self.add(nest, nest.root, "parallel search for the first iteration that leaves", rest.into_iter().collect());
        for id in nest.shape.loops.preorder(nest.root).into_iter().skip(1).filter(|_| !has_effects) {
            self.add(nest, id, "sequential in each thread", Vec::new());
        }
    }

    pub fn grid(&mut self, loc: Loc, fate: &str, details: Vec<String>) {
        self.lines.push(Line { subject: "grid", depth: 0, loc, fate: fate.to_owned(), details });
    }

    pub fn sequential(&mut self, nest: &Nest, why: &Refusal) -> usize {
        self.add(nest, nest.root, "sequential on the host", vec![why.problem.clone()])
    }

    pub fn around_libraries(&mut self, loc: Loc) {
        let (fate, details) = ("sequential on the host".to_owned(), vec!["it calls a library".to_owned()]);
        self.lines.push(Line { subject: "loop", depth: self.depth, loc, fate, details });
    }

    pub fn refused(&mut self, line: usize) {
        self.lines[line].fate = "refused".to_owned();
    }

    /// For work that turns out to have no kernel.
    pub fn refuse_all(&mut self) {
        (0..self.lines.len()).for_each(|line| self.refused(line));
    }

    pub fn render(&self, source: &SourceMap) -> String {
        let render = |line: &Line| {
            let indent = "  ".repeat(line.depth);
            let details: String = line.details.iter().map(|detail| format!("{indent}    {detail}\n")).collect();
            format!("{indent}{} at {}: {}\n{details}", line.subject, source.position(line.loc), line.fate)
        };
        if self.lines.is_empty() {
            "no loops: scalar code on the host\n".to_owned()
        } else {
            self.lines.iter().map(render).collect()
        }
    }
}
