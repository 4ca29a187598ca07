//! What becomes of each loop, for the user. It holds every version of the schedule, and is rendered for those that run.

use std::fmt::Write;

use cortado_ir::{Loc, SourceMap};

#[derive(Clone, Debug, Default)]
pub struct Report(pub Vec<Entry>);

#[derive(Clone, Debug)]
pub enum Entry {
    /// Such as `loop at Blur.java:12: parallel along x`.
    Line { subject: &'static str, loc: Loc, fate: String, inside: Vec<Entry> },
    /// A remark on the line that holds it.
    Detail(String),
    /// Marks the entries around it as those of the kernels with this [`crate::LazyKernel::version`].
    Kernels(u32),
    /// Ways to run the same loops, of which host code picks one. Each has a label.
    Versions(Vec<(String, Vec<Entry>)>),
}

impl Entry {
    fn has_run(&self, versions: &[u32]) -> bool {
        match self {
            Entry::Line { inside, .. } => inside.iter().any(|it| it.has_run(versions)),
            Entry::Detail(_) => false,
            Entry::Kernels(version) => versions.contains(version),
            Entry::Versions(ways) => ways.iter().flat_map(|way| &way.1).any(|it| it.has_run(versions)),
        }
    }
}

impl Report {
    /// Describes the versions that have run or, where none has, the one that would be tried first.
    pub fn render(&self, source: &SourceMap, versions: &[u32]) -> String {
        let mut text = String::new();
        write_entries(&mut text, &self.0, source, Some(versions), 0);
        if text.is_empty() { "no loops: scalar code on the host\n".to_owned() } else { text }
    }

    /// The schedule's text form, with every version.
    pub fn render_all(&self, source: &SourceMap) -> String {
        let mut text = String::new();
        write_entries(&mut text, &self.0, source, None, 0);
        text
    }
}

fn first_fate(entries: &[Entry]) -> Option<&str> {
    entries.iter().find_map(|entry| match entry {
        Entry::Line { fate, .. } => Some(fate.as_str()),
        Entry::Versions(ways) => first_fate(&ways.first()?.1),
        _ => None,
    })
}

fn write_entries(text: &mut String, entries: &[Entry], source: &SourceMap, run: Option<&[u32]>, depth: usize) {
    let indent = "  ".repeat(depth);
    for entry in entries {
        match (entry, run) {
            (Entry::Line { subject, loc, fate, inside }, _) => {
                _ = writeln!(text, "{indent}{subject} at {}: {fate}", source.place(*loc));
                write_entries(text, inside, source, run, depth + 1);
            }
            (Entry::Detail(detail), _) => _ = writeln!(text, "{indent}  {detail}"),
            (Entry::Kernels(_), _) => {}
            (Entry::Versions(ways), Some(versions)) => {
                let mut taken: Vec<_> = ways.iter().filter(|way| way.1.iter().any(|it| it.has_run(versions))).collect();
                if taken.is_empty() && ways.iter().any(|way| first_fate(&way.1) != first_fate(&ways[0].1)) {
                    _ = writeln!(text, "{indent}the first of several versions, of which none is known to run:");
                }
                taken.extend(ways.first().filter(|_| taken.is_empty()));
                taken.iter().for_each(|way| write_entries(text, &way.1, source, run, depth));
            }
            (Entry::Versions(ways), None) => {
                for (number, (label, inside)) in ways.iter().enumerate() {
                    _ = writeln!(text, "{indent}{} {label}", if number == 0 { "either" } else { "or" });
                    write_entries(text, inside, source, run, depth + 1);
                }
            }
        }
    }
}
