//! Reads a `.env` file. Its readers (dotenv, python-dotenv, Node, Compose, a shell) differ on comments and escapes,
//! so each reading of a value is given.

use super::syntax::{is_name, skip};

/// Names and values. `text` has `\n` for line ends.
pub fn variables(text: &str) -> Vec<(&str, String)> {
    let mut variables = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let line = rest.trim_start();
        let line = line.strip_prefix("export ").map_or(line, str::trim_start);
        let (name, after) = line.split_at(skip(line.as_bytes(), 0, is_name));
        rest = after;
        if let Some(value) = after.trim_start_matches([' ', '\t']).strip_prefix(['=', ':']) {
            let readings;
            (readings, rest) = readings_of(value.trim_start_matches([' ', '\t']));
            variables.extend(readings.into_iter().map(|reading| (name, reading)));
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
    }
    variables
}

/// Also returns what follows the value.
fn readings_of(text: &str) -> (Vec<String>, &str) {
    if let Some(quote) = text.chars().next().filter(|first| "\"'`".contains(*first))
        && let Some(end) = closing_quote(&text[1..], quote)
    {
        let written = &text[1..=end];
        let with_lines = written.replace("\\n", "\n");
        let unescaped = ['"', '\'', '$', '\\']
            .iter()
            .fold(with_lines.clone(), |value, sign| value.replace(&format!("\\{sign}"), &sign.to_string()));
        return (vec![with_lines, unescaped, written.replace("$$", "$"), written.to_owned()], &text[end + 2..]);
    }
    let line = text.split('\n').next().unwrap_or(text);
    let before = |comment: &str| line.split(comment).next().unwrap_or(line).trim().to_owned();
    (if line.starts_with('#') { Vec::new() } else { vec![before(" #"), before("#")] }, &text[line.len()..])
}

/// Only a comment may follow it on its line: otherwise the quote was left open, and this one is the next value's.
fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let (end, _) = text.match_indices(quote).find(|(at, _)| {
        let after = text[at + 1..].trim_start_matches([' ', '\t']);
        after.is_empty() || after.starts_with(['\n', '#', ';'])
    })?;
    let opens_another = text[..end].contains('\n') && text[..end].contains(&format!("={quote}"));
    (!opens_another).then_some(end)
}
