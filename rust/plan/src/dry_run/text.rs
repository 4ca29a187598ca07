//! Puts a dry run's account into the words of `explain`.

use std::ops::RangeInclusive;

use cortado_ir::{Geometry, Loc, SourceMap};

use super::account::{Dependent, Event, Tally, Wait};
use super::{Account, Ending, MAX_OPERATIONS, MAX_STEPS};
use crate::{Plan, Uncapturable};

impl Account {
    /// All but the exception or refusal with which the run ends, whose words the JVM has.
    pub fn describe(&self, plan: &Plan) -> String {
        let source = &plan.source;
        let mut lines: Vec<_> = self.by_line(source).iter().map(|(place, it)| self.line(it, place, plan)).collect();
        lines.extend(self.describe_dependents(source));
        lines.push(self.totals());
        if self.streamed_to_host > 0 && !self.cannot_fail() {
            lines
                .push("the work may fail after its first piece, so the host holds its writes until it ends".to_owned());
        }
        lines.extend(self.too_large.as_ref().map(|reason| format!("out of memory: {reason}")));
        if self.ending == Ending::CutShort {
            let (operations, steps) = (number(MAX_OPERATIONS), number(MAX_STEPS));
            lines.push(format!(
                "counting stops at {operations} launches, calls and stores, or {steps} steps on the host"
            ));
        }
        if self.may_throw && !self.ending.is_failure() {
            lines.push("a kernel checks its data as it runs, and this assumes that the checks pass".to_owned());
        }
        if (self.may_throw || self.is_partial()) && !source.conditional_refusals().is_empty() {
            let places = distinct(source.conditional_refusals().iter().map(|&loc| source.place(loc))).join(", ");
            lines.push(format!("the data decide whether the work is refused, for code that cannot run at {places}"));
        }
        lines.extend(self.describe_capture(source));
        let extent = if self.ending == Ending::CutShort { ", as far as was counted" } else { "" };
        let slowness = self.slowness.filter(|_| !self.ending.is_failure());
        lines.extend(slowness.map(|slowness| format!("slow{extent}: {}", slowness.describe(source))));
        lines.iter().fold(format!("with these arguments{extent}:"), |text, line| text + "\n    " + line)
    }

    /// Joins the tallies that the user could not tell apart.
    fn by_line(&self, source: &SourceMap) -> Vec<(String, Tally)> {
        let mut joined: Vec<(String, Tally)> = Vec::new();
        for tally in &self.tallies {
            let place = source.place(tally.loc);
            match joined.iter_mut().find(|it| it.0 == place && it.1.event == tally.event && tally.extents.is_none()) {
                Some((_, known)) => known.count = sum([&known.count, &tally.count]),
                None => joined.push((place, tally.clone())),
            }
        }
        joined
    }

    fn line(&self, tally: &Tally, place: &str, plan: &Plan) -> String {
        let (times, bytes) = (counted(&tally.count, "time", "times"), counted(&tally.count, "byte", "bytes"));
        match tally.event {
            Event::Launch(id) => {
                let (kernel, launches) =
                    (&plan.kernels[id.as_u32() as usize], counted(&tally.count, "launch", "launches"));
                let [least, greatest] = tally.extents.unwrap_or_default().map(|it| threads(kernel.geometry, it));
                let size = if self.dependents.iter().any(|it| (it.1, it.2) == (Dependent::Threads, tally.loc)) {
                    "an unknown number of threads".to_owned()
                } else if least == greatest {
                    least
                } else {
                    format!("between {least} and {greatest}")
                };
                format!("kernel {} at {place}: {launches} of {size}", kernel.name)
            }
            Event::Call(routine) => {
                format!("call at {place}: {} {}, {times}", routine.library().name(), routine.name())
            }
            Event::Store => format!("store at {place}: {} from the host", counted(&tally.count, "copy", "copies")),
            Event::Wait(Wait::Value) => format!("wait at {place}: {times}, for a value on the device"),
            Event::Wait(Wait::Fault) => format!("wait at {place}: {times}, to learn whether an earlier loop threw"),
            Event::Wait(Wait::Indices) => {
                format!("wait at {place}: {times}, to check indices, unless they are as they were when last checked")
            }
            Event::Piece => format!("pieces at {place}: {}", number(*tally.count.end())),
            Event::Spill => {
                format!("new array at {place}: {bytes} in the host's memory, for lack of room on the device")
            }
            Event::ToDevice => format!("copy at {place}: {bytes} to the device"),
            Event::ToHost => format!("copy at {place}: {bytes} to the host"),
            Event::Result => format!("result of {place}: {bytes} to the host"),
        }
    }

    fn describe_dependents(&self, source: &SourceMap) -> Vec<String> {
        let mut found: Vec<_> =
            self.dependents.iter().map(|it| (source.place(it.0), it.1, source.place(it.2))).collect();
        // The sort is stable, so lines stay in the order of the code.
        let reads = distinct(found.iter().map(|it| it.0.clone()));
        found.sort_by_key(|it| (reads.iter().position(|read| *read == it.0), it.1));
        let mut lines = Vec::new();
        for of_read in found.chunk_by(|a, b| a.0 == b.0) {
            lines.push(format!("the value that is read from the device at {} decides:", of_read[0].0));
            for alike in of_read.chunk_by(|a, b| a.1 == b.1) {
                let what = match alike[0].1 {
                    Dependent::Launches => "the launches, if any, of the loops",
                    Dependent::Calls => "the library calls, if any,",
                    Dependent::Threads => "the number of threads",
                    Dependent::Reads => "the waits, if any,",
                    Dependent::Stores => "the stores",
                    Dependent::Copies => "the bytes that move for the code",
                    Dependent::Refusal => "whether the work is refused",
                };
                lines.push(format!("    {what} at {}", distinct(alike.iter().map(|it| it.2.clone())).join(", ")));
            }
        }
        lines
    }

    /// Whether an unknown value changes what is counted, if the work is not refused.
    fn is_partial(&self) -> bool {
        let counts = |what| !matches!(what, Dependent::Threads | Dependent::Refusal);
        self.ending == Ending::Undecided || self.dependents.iter().any(|it| counts(it.1))
    }

    fn totals(&self) -> String {
        let total = |is_wanted: fn(Event) -> bool, one, many| {
            counted(&sum(self.tallies.iter().filter(|it| is_wanted(it.event)).map(|it| &it.count)), one, many)
        };
        let mut parts = vec![total(|it| matches!(it, Event::Launch(_)), "launch", "launches")];
        if self.tallies.iter().any(|it| matches!(it.event, Event::Call(_))) {
            parts.push(total(|it| matches!(it, Event::Call(_)), "library call", "library calls"));
        }
        parts.push(total(|it| matches!(it, Event::Wait(_)), "wait", "waits"));
        parts.push(total(|it| it == Event::ToDevice, "byte", "bytes") + " to the device");
        parts.push(total(|it| matches!(it, Event::ToHost | Event::Result), "byte", "bytes") + " to the host");
        let opening = match self.ending {
            Ending::CutShort => "in all, more than",
            _ if self.is_partial() => "apart from that",
            _ => "in all",
        };
        format!("{opening}: {}", parts.join(", "))
    }

    fn describe_capture(&self, source: &SourceMap) -> Option<String> {
        let waits = self.needs_wait.map(|loc: Loc| (Uncapturable::NeedsWait, loc));
        Some(match (self.uncapturable.or(waits), &self.ending) {
            (_, ending) if ending.is_failure() => return None,
            (Some((obstacle, loc)), _) => format!("graph: {}", source.headline(&obstacle.at(loc))),
            (None, ending) if *ending == Ending::CutShort || self.is_partial() => {
                "graph: nothing that was counted stops a capture".to_owned()
            }
            (None, _) => "graph: nothing stops a capture".to_owned(),
        })
    }
}

fn threads(geometry: Geometry, extent: [u64; 3]) -> String {
    match geometry {
        Geometry::Covering => dimensions(extent, "thread", "threads"),
        Geometry::Resident { .. } => {
            format!("as many threads as suit the device, up to {}", dimensions(extent, "", "").trim_end())
        }
        Geometry::Blocks { threads, .. } => {
            let blocks = dimensions([extent[0], 1, 1], "block", "blocks");
            format!("{blocks} of {}", dimensions([threads.into(), 1, 1], "thread", "threads"))
        }
        Geometry::Exact { .. } => {
            let blocks = dimensions(extent.map(|it| it >> 32), "block", "blocks");
            format!("{blocks} of {}", dimensions(extent.map(|it| u64::from(it as u32)), "thread", "threads"))
        }
    }
}

/// Such as `64 x 32 threads`.
fn dimensions(extent: [u64; 3], one: &str, many: &str) -> String {
    let used = extent.iter().rposition(|&it| it != 1).unwrap_or(0);
    let numbers: Vec<_> = extent[..=used].iter().map(|&it| number(it)).collect();
    format!("{} {}", numbers.join(" x "), if extent == [1; 3] { one } else { many })
}

fn counted(count: &RangeInclusive<u64>, one: &str, many: &str) -> String {
    match (*count.start(), *count.end()) {
        (1, 1) => format!("1 {one}"),
        (least, most) if least == most => format!("{} {many}", number(least)),
        (least, most) => format!("{} to {} {many}", number(least), number(most)),
    }
}

pub(super) fn number(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", number(value / 1000), value % 1000) }
}

fn sum<'a>(counts: impl IntoIterator<Item = &'a RangeInclusive<u64>>) -> RangeInclusive<u64> {
    counts.into_iter().fold(0..=0, |sum, it| sum.start() + it.start()..=sum.end() + it.end())
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    items.fold(Vec::new(), |mut found, item| {
        if !found.contains(&item) {
            found.push(item);
        }
        found
    })
}
