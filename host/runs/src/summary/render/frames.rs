//! The entries of `resolved_errors`.

use super::{LONGEST_CODE, put};
use crate::text;
use glassbox_model::{Item, kind};
use serde_json::{Map, Value};

/// Where the frames begin in a message that is followed by its stack.
pub fn first_frame(text: &str) -> Option<usize> {
    text.match_indices('\n').map(|(at, _)| at).find(|&at| {
        let rest = text[at..].trim_start();
        rest == text::CUT_MARK || rest.trim_start_matches(text::CUT_MARK).trim_start().starts_with("at ")
    })
}

pub fn resolved_error(item: &Item, original: &str, stack: &str, cause: Option<usize>) -> Option<Map<String, Value>> {
    let (source, line) = (item.attrs.get("frame-file")?, item.attrs.number::<u32>("frame-line")?);
    let is_record = item.kind == kind::LOG || item.kind == kind::OUTPUT;
    let mut entry = Map::new();
    let first_line = original.lines().next().unwrap_or_default();
    entry
        .insert("original".into(), if is_record { text::cut(first_line, 60) } else { text::cut(original, 200) }.into());
    entry.insert("source".into(), source.into());
    entry.insert("line".into(), line.into());
    put(&mut entry, "column", item.attrs.number::<u32>("frame-column").and_then(|column| column.checked_sub(1)));
    put(&mut entry, "code", item.attrs.get("frame-code").map(|code| text::cut(code, LONGEST_CODE)));
    let position = format!("{source}:{line}");
    let callers: Vec<&str> = stack
        .lines()
        .map(|frame| frame.trim_start_matches(text::CUT_MARK).trim())
        .filter(|frame| !frame.is_empty() && !frame.contains(&position))
        .collect();
    put(&mut entry, "stack", (!callers.is_empty()).then(|| callers.join("\n")));
    put(&mut entry, "cause", cause);
    Some(entry)
}
