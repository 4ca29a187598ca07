//! Java's line numbers, for profilers and sanitizers.

use cortado_ir::{Frame, Loc, SourceMap};

/// A line inside one of these means less to the user than the line that calls it.
const LIBRARY_PACKAGES: [&str; 2] = ["java.", "dev.cortado.internal."];

pub(crate) struct Lines<'s> {
    source: &'s SourceMap,
    files: Vec<String>,
    last: Option<(usize, u32)>,
}

impl<'s> Lines<'s> {
    pub fn new(source: &'s SourceMap) -> Lines<'s> {
        Lines { source, files: Vec::new(), last: None }
    }

    /// The directive for code at `loc`, unless the one before still holds.
    pub fn directive(&mut self, loc: Loc) -> Option<String> {
        let is_users = |frame: &&Frame| !LIBRARY_PACKAGES.iter().any(|package| frame.class.starts_with(package));
        let frame = self.source.frames(loc).find(is_users)?;
        let (line, path) = (frame.line?, path(&frame.class, frame.file.as_ref()?));
        let file = self.files.iter().position(|known| *known == path).unwrap_or(self.files.len());
        if file == self.files.len() {
            self.files.push(path);
        }
        (self.last.replace((file, line)) != self.last).then(|| format!("    .loc {} {line} 0\n", file + 1))
    }

    pub fn file_directives(&self) -> String {
        (1..).zip(&self.files).map(|(number, path)| format!(".file {number} \"{path}\"\n")).collect()
    }
}

/// Relative to a source root. A class file may call its source anything, and PTX must be ASCII.
fn path(class: &str, file: &str) -> String {
    let package = class.rfind('.').map_or("", |dot| &class[..=dot]);
    (package.replace('.', "/") + file).replace(|c: char| !c.is_ascii_alphanumeric() && !"./_-$".contains(c), "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_named_once_and_library_code_takes_its_callers() {
        let frame = |class: &str, file: &str, line| Frame {
            class: class.into(),
            method: "run".into(),
            file: Some(file.into()),
            line: Some(line),
        };
        let mut source = SourceMap::default();
        let own = source.loc(frame("com.acme.Blur", "Fl\u{f6}\"u.java", 7), Loc::UNKNOWN);
        let inlined = source.loc(frame("java.lang.Math", "Math.java", 900), own);
        let mut lines = Lines::new(&source);
        let directives = [inlined, own, Loc::UNKNOWN].map(|loc| lines.directive(loc));
        assert_eq!(directives, [Some("    .loc 1 7 0\n".to_owned()), None, None]);
        assert_eq!(lines.file_directives(), ".file 1 \"com/acme/Fl__u.java\"\n");
    }
}
