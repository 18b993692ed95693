//! The top-level fields of a diagnostic block.
//!
//! Producers write "YAMLish" that a real parser would refuse, and nested values are only ever shown,
//! so they stay text. No anchor is followed.

use glassbox_sdk::Attrs;
use reporting::text;

pub fn fields(block: &str) -> Attrs {
    let block = text::dedent(block);
    let mut lines = block.lines().peekable();
    let mut fields = Attrs::new();
    while let Some(line) = lines.next() {
        let Some((key, inline)) = line.split_once(':') else { continue };
        let mut nested = String::new();
        while let Some(line) = lines.next_if(|line| line.is_empty() || line.starts_with([' ', '\t', '-'])) {
            text::append_line(&mut nested, line);
        }
        let (inline, nested) = (inline.trim(), text::dedent(&nested));
        let value = match inline {
            "" | "|" | "|-" | "|+" | ">" | ">-" | ">+" => nested,
            _ => unquote(format!("{inline}\n{nested}").trim_end()),
        };
        fields.push((key.to_owned(), value));
    }
    fields
}

fn unquote(scalar: &str) -> String {
    let within = |quote| scalar.strip_prefix(quote)?.strip_suffix(quote);
    if let Some(text) = within('\'') {
        text.replace("''", "'")
    } else if let Some(text) = within('"').or_else(|| within('`')) {
        text.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
    } else {
        scalar.to_owned()
    }
}
