//! Finds the secrets on the lines that are indented or quoted under a secret name.
//!
//! Lines may each have a log's prefix, or be joined by `\n` in a JSON string.

use super::names::Kind;
use super::nested::{self, MAX_STRUCTURE};
use super::pairs::{MAX_NAME, REACH};
use super::scan::Scan;
use super::syntax::*;
use super::{headers, values};
use memchr::memmem;
use std::ops::Range;

/// Reads what is indented under `name`, whose value would start at `at`. Returns whether the line ends there, or
/// with the `|` or `>` of a block of text.
pub fn block(scan: &mut Scan, kind: Kind, name: &Range<usize>, at: usize) -> bool {
    let text = scan.text;
    let at = skip_one_of(text, at, &["!vault ", "!!binary ", "!!str "]).unwrap_or(at);
    let is_text = matches!(byte(text, at), b'|' | b'>');
    let end = if is_text { skip(text, at + 1, |byte| byte.is_ascii_digit() || b"+- ".contains(&byte)) } else { at };
    if line_break(text, end).is_none() || byte(text, name.end) != b':' {
        return false;
    }
    if is_text {
        lines_under(scan, name.start, end, |scan, line| text_line(scan, kind, line));
    } else if nested::may_hold_secrets(kind) {
        lines_under(scan, name.start, end, |scan, line| entry(scan, kind, line));
    }
    true
}

/// Reads a string in the triple quotes of TOML or Python that starts at `at`, and returns whether there is one.
pub fn triple_quoted(scan: &mut Scan, kind: Kind, name: &Range<usize>, at: usize) -> bool {
    let text = window(scan.text, at, MAX_STRUCTURE);
    let Some(start) = skip_one_of(text, at, &[r#"""""#, "'''", r#"\"\"\""#]) else { return false };
    // They may close a string or a CSV field that ends in the name.
    let ends_field = text[at - 1] == b'=' && is_line_break(byte(text, start)) && byte_before(text, name.start) != b'\n';
    if ends_field || b" ,)\"".contains(&byte(text, start)) {
        return false;
    }
    let first_line = start..line_end(text, start);
    let end = memmem::find(&text[start..], &text[at..start]).map(|length| start + length);
    // In a JSON string, it cannot go on beyond the line.
    let is_in_string = text[at] == b'\\' || text[first_line.clone()].contains(&b'"');
    if is_in_string && end.is_none_or(|end| end > first_line.end) {
        return false;
    }
    let Some(end) = end else {
        if text.len() == scan.text.len() {
            scan.leave_open(name.start);
        }
        text_line(scan, kind, start..line_end(scan.text, start));
        return true;
    };
    let prefix = &text[skip_back(text, name.start, REACH, |byte| byte != b'\n')..name.start];
    let mut line = start;
    while line < end {
        let stop = line_end(&text[..end], line);
        // What it shares with the first line is the log's prefix.
        let shared = prefix.iter().zip(&text[line..stop]).take_while(|(a, b)| a == b).count();
        let content = skip_blanks(&text[..stop], skip_back(text, line + shared, shared, |byte| !is_blank(byte)));
        if text[content..stop] != *b"\\" {
            text_line(scan, kind, content..stop);
        }
        line = stop + 1;
    }
    true
}

/// The values under `data:` and `stringData:` in the document of a `kind: Secret`.
pub fn kubernetes_secret(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, MAX_STRUCTURE);
    if line_break(text, trigger.end).is_none() {
        return;
    }
    // kubectl sorts the fields, which puts `data` first. A list of objects has no `---` between them.
    let earliest = trigger.start.saturating_sub(MAX_STRUCTURE);
    let boundaries = [&b"---"[..], b"apiVersion: ", b"kind: "];
    let start = boundaries.iter().filter_map(|mark| memmem::rfind(&text[earliest..trigger.start], mark)).max();
    let end = [&b"---"[..], b"kind: "].iter().filter_map(|mark| memmem::find(&text[trigger.end..], mark)).min();
    let document = earliest + start.unwrap_or(0)..end.map_or(text.len(), |end| trigger.end + end);
    for found in memmem::find_iter(&text[document.clone()], b"ata:") {
        let colon = document.start + found + 3;
        let Some(name) = ["data", "stringData"].iter().find(|name| text[..colon].ends_with(name.as_bytes())) else {
            continue;
        };
        let start = colon - name.len();
        if starts_word(text, start) && line_break(text, colon + 1).is_some() {
            lines_under(scan, start, colon + 1, |scan, line| {
                let (_, value) = key_and_value(scan.text, line);
                text_line(scan, Kind::Token, value);
            });
        }
    }
}

/// Where the next line starts, if one ends at `at`.
fn line_break(text: &[u8], at: usize) -> Option<usize> {
    skip_one_of(text, at, &["\n", "\r\n", "\\n", "\\r\\n"])
}

/// Visits the lines after `end` that are indented more than the name at `name`, without their indentation.
fn lines_under(scan: &mut Scan, name: usize, mut end: usize, visit: impl Fn(&mut Scan, Range<usize>)) {
    let text = window(scan.text, end, MAX_STRUCTURE);
    let is_escaped = text[end] == b'\\';
    let starts_line = |at: usize| match text[..at] {
        [] | [.., b'\n'] => true,
        [.., b'\\', b'n'] | [.., b'"'] => is_escaped,
        _ => false,
    };
    let Some(start) = (name.saturating_sub(REACH)..=name).rfind(|&at| starts_line(at)) else { return };
    let indent = skip_back(text, name, name - start, |byte| is_blank(byte) || byte == b'-');
    let (prefix, column) = (indent - start, name - start);
    while let Some(line) = line_break(text, end) {
        if line == scan.text.len() {
            return scan.leave_open(name);
        }
        end = match is_escaped {
            true => escaped_line_end(text, line),
            false => line_end(text, line),
        };
        let content = skip_blanks(text, line + prefix);
        let is_item = content == line + column && rest(text, content).starts_with(b"- ");
        if end == text.len() && end < scan.text.len() {
            return;
        } else if content < end && (content > line + column || is_item) {
            visit(scan, content..skip_back(text, end, end - content, is_blank));
        } else if content < end || (end > line && end < line + prefix) {
            return;
        }
    }
}

fn escaped_line_end(text: &[u8], mut at: usize) -> usize {
    while !matches!(rest(text, at), [] | [b'"' | b'\n', ..] | [b'\\', b'n' | b'r' | b'\\', ..]) {
        at += if text[at] == b'\\' && at + 1 < text.len() { 2 } else { 1 };
    }
    at
}

fn text_line(scan: &mut Scan, kind: Kind, line: Range<usize>) {
    let content = &scan.text[line.clone()];
    let is_text = matches!(kind, Kind::Password | Kind::Secret | Kind::Token | Kind::Several | Kind::Credentials);
    let is_secret =
        if is_text { !matches!(content, [b'|' | b'>'] | [b'|' | b'>', _]) } else { values::looks_secret(content) };
    if !headers::header_value(scan, kind, line.clone())
        && is_secret
        && !values::is_placeholder(content)
        && !content.starts_with(b"-----")
    {
        scan.found(line, kind.into());
    }
}

fn entry(scan: &mut Scan, kind: Kind, line: Range<usize>) {
    let (key, value) = key_and_value(scan.text, line);
    let text = scan.text;
    // What follows a prompt or a line of Python is indented too.
    if !text[value.clone()].iter().any(|byte| b" ([{|".contains(byte)) {
        nested::leaf(scan, kind, &text[key], value);
    }
}

/// Of `key: value`, `- key: value` or `- value`, without quotes and comments.
fn key_and_value(text: &[u8], line: Range<usize>) -> (Range<usize>, Range<usize>) {
    let text = &text[..line.end];
    let start = skip_one_of(text, line.start, &["- "]).unwrap_or(line.start);
    let colon = skip(window(text, start, MAX_NAME), start, is_name);
    let (key, at) = match rest(text, colon) {
        [b':'] | [b':', b' ', ..] => (start..colon, skip_blanks(text, colon + 1)),
        _ => (start..start, start),
    };
    let bare = || at..memmem::find(&text[at..], b" #").map_or(line.end, |comment| at + comment);
    (key, Quote::at(text, at).map_or_else(bare, |quote| quote.content(text, at)))
}
