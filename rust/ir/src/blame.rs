//! Tells the user's code from other people's, so that a message leads with a line that the user can change.

use crate::{Frame, Loc, Refusal, SourceMap};

/// Whose a class is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Author {
    #[default]
    User,
    /// Advice about a line of Cortado's is written for the code that calls it.
    Cortado,
    /// The JDK, or a jar other than the one that holds the submitted work.
    Library,
}

/// Advice that begins so can be followed by whoever calls the code. Any other asks for a change to the code itself.
const FOR_THE_CALLER: &[&str] = &[
    "Allow ",
    "Call it ",
    "Calls ",
    "Capture ",
    "Check ",
    "Compile the class ",
    "It has been rebuilt ",
    "Pass ",
    "Rebuild ",
    "Split the work ",
    "Submit ",
    "The agent's ",
];

const INSTEAD_OF_REWRITING: &str = "That is library code. Call it before submitting and pass its result in, call it \
    on the result, or do the same work in code of your own.";

/// More would bury the first.
const MAX_FURTHER_CAUSES: usize = 5;

/// A location, split at the innermost frame in the user's code.
struct Blame<'a> {
    own: Option<&'a Frame>,
    /// The library's method that is called from there, and the innermost frame in a library.
    library: Option<[&'a Frame; 2]>,
}

impl SourceMap {
    fn blame(&self, loc: Loc) -> Blame<'_> {
        let own = self.frames(loc).find(|frame| self.author(frame) == Author::User);
        let inner = || self.frames(loc).take_while(|frame| self.author(frame) != Author::User);
        // What Cortado's own code calls in the JDK is as much Cortado's.
        let called = inner().last().filter(|frame| self.author(frame) == Author::Library);
        Blame { own, library: called.zip(inner().find(|frame| self.author(frame) == Author::Library)).map(Into::into) }
    }

    /// The innermost line of the user's code on the way to `loc`, or else the line of `loc` itself.
    pub fn own_position(&self, loc: Loc) -> String {
        self.blame(loc).own.map_or_else(|| self.position(loc), Frame::position)
    }

    /// As [`SourceMap::own_position`], with the library's method if the line only calls that.
    pub fn place(&self, loc: Loc) -> String {
        match self.blame(loc) {
            Blame { own: Some(own), library: Some([called, _]) } => {
                format!("{} (in {})", own.position(), called.title())
            }
            _ => self.own_position(loc),
        }
    }

    /// The whole text of a refusal: the user's line, the problem, the advice, and the calls that lead there.
    pub fn describe(&self, refusal: &Refusal) -> String {
        let path: String = self.frames(refusal.loc).map(|frame| format!("\n\tin {frame}")).collect();
        self.headline(refusal) + &path
    }

    /// As [`SourceMap::describe`], and then a line for each other cause that would remain if the first were removed.
    pub fn describe_all(&self, first: &Refusal, further: &[Refusal]) -> String {
        let mut lines = vec![self.headline(first)];
        for line in further.iter().map(|refusal| self.headline(refusal)) {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        let mut text = self.describe(first);
        text.extend(lines[1..].iter().take(MAX_FURTHER_CAUSES).map(|line| format!("\nAlso {line}")));
        if lines.len() > 1 + MAX_FURTHER_CAUSES {
            text += &format!("\nAnd {} more.", lines.len() - 1 - MAX_FURTHER_CAUSES);
        }
        text
    }

    /// A refusal on one line.
    pub fn headline(&self, Refusal { problem, advice, loc, .. }: &Refusal) -> String {
        let line = if *loc == Loc::UNKNOWN { String::new() } else { format!("{}: ", self.own_position(*loc)) };
        let Some([called, innermost]) = self.blame(*loc).library else {
            return format!("{line}{problem}. {advice}");
        };
        let can_follow = FOR_THE_CALLER.iter().any(|opening| advice.starts_with(opening));
        let advice = if can_follow { advice } else { INSTEAD_OF_REWRITING };
        format!("{line}within {}, at {}, {problem}. {advice}", called.title(), innermost.position())
    }
}

impl Frame {
    /// `Class.method`, or `new Class`.
    fn title(&self) -> String {
        let is_named = |&at: &usize| !self.class[at + 1..].starts_with(|it: char| it.is_ascii_digit());
        let start = self.class.rmatch_indices(['.', '$']).map(|it| it.0).find(is_named);
        let class = &self.class[start.map_or(0, |at| at + 1)..];
        if &*self.method == "<init>" { format!("new {class}") } else { format!("{class}.{}", self.method) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reason;

    /// A refusal below calls of these classes, outermost first. Each class's line is its depth.
    fn refused(source: &mut SourceMap, classes: &[&str], advice: &str) -> Refusal {
        source.set_author("lib.Stats".into(), Author::Library);
        source.set_author("lib.Mean".into(), Author::Library);
        source.set_author("dev.Grid".into(), Author::Cortado);
        let loc = classes.iter().zip(1..).fold(Loc::UNKNOWN, |caller, (class, line)| {
            let file = Some(format!("{}.java", &class[4..]).into());
            source.loc(Frame { class: (*class).into(), method: "run".into(), file, line: Some(line) }, caller)
        });
        Refusal { reason: Reason::Unsupported, problem: "it fails".into(), advice: advice.into(), loc }
    }

    fn headline(classes: &[&str], advice: &str) -> String {
        let mut source = SourceMap::default();
        let refusal = refused(&mut source, classes, advice);
        source.headline(&refusal)
    }

    #[test]
    fn the_innermost_line_of_the_users_leads() {
        assert_eq!(
            headline(&["app.Main", "lib.Stats", "app.Term"], "Rewrite it."),
            "Term.java:3: it fails. Rewrite it."
        );
        assert_eq!(
            headline(&["app.Main", "dev.Grid", "lib.Mean"], "Rewrite it."),
            "Main.java:1: it fails. Rewrite it."
        );
    }

    #[test]
    fn a_library_is_not_to_be_rewritten() {
        let expected = format!("Main.java:1: within Stats.run, at Mean.java:3, it fails. {INSTEAD_OF_REWRITING}");
        assert_eq!(headline(&["app.Main", "lib.Stats", "lib.Mean", "dev.Grid"], "Rewrite it."), expected);
        assert!(
            headline(&["app.Main", "lib.Stats"], "Pass separate arrays.").ends_with("fails. Pass separate arrays.")
        );
    }

    #[test]
    fn each_further_cause_is_listed_once() {
        let mut source = SourceMap::default();
        let [first, second] = ["app.One", "app.Two"].map(|class| refused(&mut source, &[class], "Mend it."));
        assert_eq!(
            source.describe_all(&first, &[first.clone(), second.clone(), second]),
            "One.java:1: it fails. Mend it.\n\tin app.One.run(One.java:1)\nAlso Two.java:1: it fails. Mend it."
        );
    }
}
