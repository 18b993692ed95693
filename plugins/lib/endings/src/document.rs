//! Tells a document from a log. One that reaches a log parser is in a format that no report reader knows.

use crate::{Doubt, Ending};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Document {
    Json,
    Xml,
    Html,
}

impl Document {
    /// `sample` is the start of a file.
    pub fn of(sample: &[u8]) -> Option<Document> {
        let text = str::from_utf8(sample).ok()?.trim();
        let first = text.lines().next()?.trim_end();
        let opens = |start: &str| first.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
        match first.as_bytes() {
            _ if opens("<!doctype html") || opens("<html") => Some(Document::Html),
            [b'<', b'?', b'x', ..] | [b'<', b'!' | b'a'..=b'z' | b'A'..=b'Z', .., b'>'] => Some(Document::Xml),
            [b'{' | b'['] => is_one_value(text).then_some(Document::Json),
            [b'{' | b'[', b'"', ..] if first.len() == text.len() => Some(Document::Json),
            _ => None,
        }
    }

    /// A page is made from results that stand elsewhere, and its scripts speak of errors whatever those are.
    pub(crate) fn ending(self, has_trouble: bool) -> Ending {
        Ending::doubtful(if has_trouble && self != Document::Html { Doubt::UnknownReport } else { Doubt::Data })
    }
}

/// As opposed to records that were printed over several lines each, or a log that starts with its settings.
fn is_one_value(text: &str) -> bool {
    let has_levels = ["\"level\":", "\"severity\":"].iter().any(|key| text.contains(key));
    !has_levels && text.lines().all(|line| line.is_empty() || line.starts_with([' ', '\t', '"', '{', '}', '[', ']']))
}
