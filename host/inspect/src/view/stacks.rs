//! Splits a message into its passages and frames, and gives the frames their source lines.

use super::RunView;
use console::strip_ansi_codes;
use glassbox_model::stack::{self, Syntax};
use glassbox_model::{CUT_MARK, cut_middle};
use glassbox_sealed::{Excerpt, RecordedLine, relative_path};
use schemars::JsonSchema;
use serde::Serialize;

const LONGEST_TEXT: usize = 64 << 10;
const MOST_WITH_SOURCE: usize = 30;

/// Some text and the frames below it. A chain of exceptions has one for each.
#[derive(Default, Serialize, JsonSchema)]
pub struct Passage {
    pub text: String,
    pub frames: Vec<StackFrame>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StackFrame {
    function: Option<String>,
    /// Relative to the project, if it lies there.
    file: String,
    line: u32,
    column: Option<u32>,
    is_library: bool,
    source: Option<SourceLines>,
}

/// As the checkout had them when the run ended.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SourceLines {
    first_line: u32,
    lines: Vec<String>,
    /// They were read only after the file had been written again, so the frame may point at another line.
    has_changed: bool,
}

impl Passage {
    pub fn plain(text: &str) -> Vec<Passage> {
        if text.is_empty() { Vec::new() } else { vec![Passage { text: text.to_owned(), frames: Vec::new() }] }
    }

    pub fn has_frame(&self, file: &str, line: u32) -> bool {
        self.frames
            .iter()
            .any(|frame| frame.line == line && (frame.file.ends_with(file) || file.ends_with(&frame.file)))
    }
}

impl RunView {
    pub(super) fn frame_at(&self, file: &str, line: u32, recorded: Option<RecordedLine<'_>>) -> StackFrame {
        let cwd = &self.sealed.run.cwd;
        let file = relative_path(file, cwd);
        let (is_library, recorded) =
            (stack::is_library(&file), recorded.filter(|at| relative_path(at.file, cwd) == file));
        let excerpt = self.sealed.seal.source_lines.around(&file, line, recorded).filter(|_| !is_library);
        let source =
            excerpt.map(|Excerpt { first_line, lines, has_changed }| SourceLines { first_line, lines, has_changed });
        StackFrame { function: None, file, line, column: None, is_library, source }
    }

    pub(super) fn passages(&self, text: &str, recorded: Option<RecordedLine<'_>>) -> Vec<Passage> {
        let text = cut_middle(text, LONGEST_TEXT);
        let mut passages = vec![Passage::default()];
        let (mut with_source, mut frame_indent) = (0, None);
        for line in strip_ansi_codes(&text).lines() {
            let indent = line.len() - line.trim_start().len();
            let passage = passages.last_mut().expect("there is always one");
            if let Some(parsed) = stack::frame(line) {
                let mut frame = self.frame_at(parsed.file, parsed.line, recorded);
                (frame.function, frame.column) = (parsed.function.map(String::from), parsed.column);
                // Such a frame tells whose it is by its class, not by its file.
                frame.is_library |= matches!(parsed.syntax, Syntax::Jvm | Syntax::Dotnet) && parsed.is_library();
                with_source += usize::from(frame.source.is_some());
                frame.source.take_if(|_| with_source > MOST_WITH_SOURCE);
                // Python prints the source line under its frame.
                frame_indent = (frame.source.is_some() && parsed.syntax == Syntax::Python).then_some(indent);
                passage.frames.push(frame);
            } else if passage.frames.is_empty() {
                passage.text.extend([line, "\n"]);
            } else if frame_indent.is_none_or(|above| indent <= above) && !is_filler(line) {
                frame_indent = None;
                passages.push(Passage { text: format!("{line}\n"), frames: Vec::new() });
            }
        }
        passages.iter_mut().for_each(|passage| passage.text.truncate(passage.text.trim_end().len()));
        passages.retain(|passage| !passage.text.is_empty() || !passage.frames.is_empty());
        passages
    }
}

/// Between frames: a cut, or a frame that has no place, such as `at Array.map (<anonymous>)`.
fn is_filler(line: &str) -> bool {
    line.trim().trim_start_matches(CUT_MARK).is_empty() || stack::is_frame(line)
}
