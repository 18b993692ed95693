//! The lines around the user's frames, as the checkout had them when the run ended.

use glassbox_model::{CUT_MARK, Test, key, view};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// On each side of a frame's own line.
pub const LINES_AROUND: u32 = 4;

/// By [`relative_path`].
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SourceLines(pub BTreeMap<String, SourceFile>);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceFile {
    /// By their number, from 1; masked.
    pub lines: BTreeMap<u32, String>,
    /// The file was written after the run had ended, as happens to a run that is sealed only when it is opened.
    pub has_changed: bool,
}

pub struct Excerpt {
    pub first_line: u32,
    pub lines: Vec<String>,
    pub has_changed: bool,
}

/// A source line that a runner or a source map quoted. A file that does not hold it is not the one that ran.
#[derive(Clone, Copy)]
pub struct RecordedLine<'a> {
    pub file: &'a str,
    pub line: u32,
    pub code: &'a str,
}

impl<'a> RecordedLine<'a> {
    /// From the `frame-*` attrs.
    pub fn in_attrs(attrs: &'a [(String, String)]) -> Option<RecordedLine<'a>> {
        let view::Frame { file, line, code, .. } = view::Frame::cast(attrs)?;
        Some(RecordedLine { file, line, code: code? })
    }

    /// Where the test failed. Of a statement of several lines, the first.
    pub fn of_test(test: &'a Test) -> Option<RecordedLine<'a>> {
        let place = test.location.as_ref().filter(|place| place.line > 0 && test.outcome.had_failure())?;
        Some(RecordedLine { file: &place.file, line: place.line, code: test.attrs.get(key::CODE)?.lines().next()? })
    }

    /// `line` is what some file has at that number. Either may have been cut.
    pub fn is_in(self, line: Option<&str>) -> bool {
        let code = self.code.trim_matches(['…', ' ']);
        line.is_some_and(|line| line.contains(code) || line.ends_with(CUT_MARK))
    }
}

impl SourceLines {
    /// `recorded` is of the same file.
    pub fn around(&self, file: &str, line: u32, recorded: Option<RecordedLine<'_>>) -> Option<Excerpt> {
        let is_the_one_that_ran = |file: &&SourceFile| {
            recorded.is_none_or(|recorded| recorded.is_in(file.lines.get(&recorded.line).map(String::as_str)))
        };
        let own_line = recorded.filter(|recorded| recorded.line == line);
        let Some(file) = self.0.get(file).filter(|file| file.lines.contains_key(&line)).filter(is_the_one_that_ran)
        else {
            return Some(Excerpt { first_line: line, lines: vec![own_line?.code.to_owned()], has_changed: false });
        };
        let window = file.lines.range(line.saturating_sub(LINES_AROUND)..=line.saturating_add(LINES_AROUND));
        Some(Excerpt {
            first_line: *window.clone().next()?.0,
            lines: window.map(|(_, text)| text.clone()).collect(),
            has_changed: file.has_changed && own_line.is_none(),
        })
    }
}

/// A frame's file as seen from the run's folder, if it lies there.
pub fn relative_path(file: &str, cwd: &str) -> String {
    let path = Path::new(file.strip_prefix("file://").unwrap_or(file));
    path.strip_prefix(cwd).or(path.strip_prefix(".")).unwrap_or(path).to_string_lossy().into_owned()
}
