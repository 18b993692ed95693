//! A diagnostic or a failed test's report, and which lines continue it.

use diagnostics::{Kind, indent, is_code_frame, without_label};
use log_lines::Cue;

/// A line, as far as blocks care.
pub struct Line<'a> {
    pub text: &'a str,
    pub kind: Kind,
    pub cue: Cue,
    pub after_blank: bool,
    pub after_rule: bool,
}

/// Tools that repeat a tag or a border on each line of one message.
const BORDERS: [&str; 3] = ["npm error", "npm ERR!", "│"];
const FOOTNOTES: [&str; 7] = ["help: ", "note: ", "Hint: ", "hint: ", "...", "[ERROR]  ", "[WARNING]  "];

#[derive(Clone, Copy)]
pub enum Block {
    /// Goes on while lines are indented under the first, or quote source.
    Indented {
        head: Kind,
        indent: usize,
    },
    /// A test's report, which runs up to the next heading or rule.
    Section {
        is_empty: bool,
    },
    Bordered(&'static str),
    /// A file's name, under which a linter may list problems.
    Listing,
}

impl Block {
    pub fn opened_by(line: &Line) -> Option<Block> {
        let text = without_label(line.text);
        if line.kind < Kind::Warning {
            let is_path = matches!(text.as_bytes(), [b'/', ..] | [_, b':', b'\\', ..]) && !text.contains(' ');
            return (is_path && line.cue == Cue::Plain).then_some(Block::Listing);
        }
        let is_heading = ["_", "---- ", "• ", "* What went wrong"].iter().any(|start| text.starts_with(start))
            || line.after_rule && (text.starts_with("FAIL: ") || text.starts_with("ERROR: ") && text.ends_with(')'));
        Some(match BORDERS.iter().find(|border| text.starts_with(**border)) {
            Some(border) => Block::Bordered(border),
            None if is_heading => Block::Section { is_empty: true },
            None => Block::Indented { head: line.kind, indent: indent(text) },
        })
    }

    /// `line` is not blank.
    pub fn takes(&mut self, line: &Line) -> bool {
        let text = without_label(line.text);
        match self {
            _ if line.kind == Kind::Verdict => false,
            Block::Bordered(border) => text.starts_with(*border),
            Block::Listing => indent(text) > 0 && matches!(line.kind, Kind::Error | Kind::Warning) && !line.after_blank,
            Block::Section { is_empty } => {
                let is_underline = std::mem::take(is_empty) && line.kind == Kind::Decoration;
                let is_rule = text.starts_with("====") || text.starts_with("-----");
                let is_next = matches!(line.kind, Kind::FailedTest | Kind::Summary | Kind::Passed) || text == "* Try:";
                is_underline || !(is_rule || is_next && indent(text) == 0)
            }
            Block::Indented { head, indent: head_indent } => {
                let stands_alone = line.kind == Kind::FailedTest || line.kind.is_failure() && *head < Kind::Error;
                if line.kind.is_routine() || stands_alone {
                    return false;
                }
                let is_trace =
                    matches!(line.cue, Cue::Cause | Cue::Section) || *head == Kind::Crash && text.ends_with(':');
                indent(text) > *head_indent || is_trace || !line.after_blank && is_footnote(text, line)
            }
        }
    }
}

fn is_footnote(text: &str, line: &Line) -> bool {
    line.cue == Cue::Closer
        || line.kind == Kind::Comparison
        || is_code_frame(text)
        || FOOTNOTES.iter().any(|start| text.starts_with(start))
        || line.kind < Kind::Warning && text.contains(": note: ")
}
