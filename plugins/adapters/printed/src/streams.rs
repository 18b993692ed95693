//! Takes apart the output of programs that a task runner has run side by side.

use std::collections::BTreeMap;

/// A prefix that fewer lines have is a part of their text.
const LEAST_LINES: usize = 4;
const LONGEST_PREFIX: usize = 80;

/// Each program's label and its lines without their prefix. The lines that have none come first, with no label.
pub fn split(printed: &str) -> Vec<(String, String)> {
    let mut counts = BTreeMap::<&str, usize>::new();
    printed.lines().filter_map(prefixed).for_each(|(label, _)| *counts.entry(label).or_default() += 1);
    let mut streams = BTreeMap::from([("", String::new())]);
    for line in printed.lines() {
        let (label, text) = prefixed(line).filter(|(label, _)| counts[label] >= LEAST_LINES).unwrap_or(("", line));
        let stream = streams.entry(label).or_default();
        stream.push_str(text);
        stream.push('\n');
    }
    streams.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
}

/// The prefixes of concurrently and Maven (`[api] `), Compose (`api-1  | `), Turborepo (`api:test: `) and pnpm
/// (`packages/api test: `).
fn prefixed(line: &str) -> Option<(&str, &str)> {
    let head = &line[..line.floor_char_boundary(LONGEST_PREFIX)];
    let is_name = |name: &str| {
        name.contains(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "@/._-:".contains(c))
    };
    let (label, length) = if let Some(rest) = head.strip_prefix('[') {
        // The lines of one Maven report have different levels.
        let label = rest.split_once(']')?.0;
        (Some(label).filter(|label| is_name(label) && !["INFO", "WARNING", "ERROR"].contains(label))?, label.len() + 2)
    } else if let Some((name, _)) = head.split_once(" |").filter(|(name, _)| is_name(name.trim_end())) {
        (Some(name.trim_end()).filter(|name| name.starts_with(char::is_alphabetic))?, name.len() + 2)
    } else {
        let prefix = head.split_once(": ").map(|(prefix, _)| prefix).or_else(|| line.strip_suffix(':'))?;
        let (package, task) = prefix.split_once([' ', ':'])?;
        let is_task =
            is_name(task) && ["test", "check", "unit", "e2e", "spec", "ci"].iter().any(|word| task.starts_with(word));
        (Some(prefix).filter(|_| is_name(package) && is_task)?, prefix.len() + 1)
    };
    let text = &line[length..];
    Some((label, text.strip_prefix(' ').or(text.is_empty().then_some(""))?))
}
