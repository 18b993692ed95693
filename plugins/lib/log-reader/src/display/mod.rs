//! A record as an engineer wants it in a short summary: `LEVEL logger: message key=value…`, then
//! the error and its stack.
//!
//! Invariant: only what is known to be noise is dropped. A line with no header stays as it is.

mod fields;

use crate::correlation::Choice;
use crate::dissect::{Body, Dialect, Dissection, Text, dissect};
use crate::structured::{Fields, Role};
use crate::{Format, Span, level};
use glassbox_sdk::Level;
use glassbox_sdk::level::UNKNOWN;
use log_lines::Cue;

/// Of a longer name only the last part is shown, or nothing.
const MAX_NAME_BYTES: usize = 24;
/// This much space only aligns fields in a terminal; less may be the very fault.
const PADDING: &[u8] = b"    ";

pub fn record(record: &str, dialect: &Dialect) -> String {
    let mut out = Vec::with_capacity(record.len());
    for (index, line) in record.split('\n').enumerate() {
        if index > 0 {
            out.push(b'\n');
        }
        Writer { out: &mut out, dialect, is_first: index == 0, is_unwrapping: false }.line(line.as_bytes(), UNKNOWN);
    }
    // Escapes inside JSON strings show only now.
    let mut plain = Vec::with_capacity(out.len());
    ansi::strip(&out, &mut plain);
    String::from_utf8_lossy(&plain).into_owned()
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    dialect: &'a Dialect,
    /// The other lines of a record do not repeat its level and names.
    is_first: bool,
    is_unwrapping: bool,
}

impl Writer<'_> {
    /// `fallback` is the level of what the line was wrapped in.
    fn line(&mut self, coloured: &[u8], fallback: Level) {
        let (mut line, mut fields) = (Vec::new(), Fields::default());
        ansi::strip(coloured, &mut line);
        let Dissection { prefix, body, is_syslog } = dissect(&line, self.dialect, &mut fields);
        let fallback = prefix.level.map_or(fallback, |(level, _)| level);
        if let Some(name) = prefix.service.filter(|_| self.is_first).and_then(|name| short_name(&line[name])) {
            self.out.extend_from_slice(name);
            self.out.extend_from_slice(if is_syslog { b": " } else { b" | " });
        }
        match body {
            Body::Text(text) => self.text(&line, prefix.end, &text, fallback),
            Body::Fields => match fields.get(Role::Wrapped) {
                Some(wrapped) if fields.message(&line).is_none() && !self.is_unwrapping => {
                    self.is_unwrapping = true;
                    self.line(fields::text(&line, wrapped).trim_ascii_end(), fields.level(&line, self.dialect.scale).0);
                }
                _ => {
                    self.level(fields.level(&line, self.dialect.scale).0, fallback);
                    fields::write(&line, &fields, self.out);
                }
            },
        }
    }

    fn level(&mut self, level: Level, fallback: Level) {
        if let Some(name) = level::name(if level == UNKNOWN { fallback } else { level }).filter(|_| self.is_first) {
            self.out.extend_from_slice(name.as_bytes());
            self.out.push(b' ');
        }
    }

    fn text(&mut self, line: &[u8], start: usize, text: &Text, fallback: Level) {
        let Some(header) = &text.header else {
            self.level(UNKNOWN, fallback);
            return self.out.extend_from_slice(&line[start..]);
        };
        self.level(text.level(line), fallback);
        if let Some(request) = &text.request
            && let Some(status) = request.status.clone()
        {
            let tail = &line[status.end.max(request.path.end)..];
            let parts = [&line[request.method.clone()], &line[request.path.clone()], &line[status]];
            self.out.extend_from_slice(&parts.join(&b' '));
            // The quoted columns are the referrer and the client.
            let unquoted =
                tail.split(|&byte| byte == b'"').step_by(2).flat_map(|part| part.split(|&byte| byte == b' '));
            for word in unquoted.filter(|word| !matches!(*word, b"" | b"-")) {
                self.out.push(b' ');
                self.out.extend_from_slice(word);
            }
            return;
        }
        if let Some(name) = header.name.clone().filter(|_| self.is_first).and_then(|name| short_name(&line[name])) {
            self.out.extend_from_slice(name);
            self.out.extend_from_slice(b": ");
        }
        if matches!(text.cue, Cue::Frame | Cue::PythonFrame | Cue::Indented) {
            self.out.extend_from_slice(b"  ");
        }
        self.message(line, text.message);
    }

    /// Without its correlation id, and with a JSON object at its end flattened.
    fn message(&mut self, line: &[u8], start: usize) {
        let mut fields = Fields::default();
        let object = crate::find(&line[start..], b"{\"").map(|at| start + at).filter(|&at| {
            (at == start || line[at - 1] == b'\t') && line.ends_with(b"}") && fields.read(line, at, Format::Json)
        });
        let end = object.unwrap_or(line.len());
        let mut choice = Choice::default();
        choice.search(line, start..end, start);
        let cut = choice
            .id
            .and_then(|_| whole_words(line, choice.pair))
            .filter(|cut| cut.start >= start && cut.end <= end)
            .unwrap_or(end..end);
        let text = [&line[start..cut.start], line[cut.end..end].trim_ascii_start()].concat();
        for run in text.chunk_by(|left, right| left == right) {
            self.out.extend_from_slice(if run.starts_with(PADDING) { b" " } else { run });
        }
        self.out.truncate(self.out.trim_ascii_end().len());
        if object.is_some() {
            self.out.push(b' ');
            fields::write(line, &fields, self.out);
        }
    }
}

/// `span` with the brackets around it, if spaces set that apart from the rest of the line.
fn whole_words(line: &[u8], span: Span) -> Option<Span> {
    let is_bracketed = line[..span.start].ends_with(b"[") && line[span.end..].starts_with(b"]");
    let span = if is_bracketed { span.start - 1..span.end + 1 } else { span };
    let is_space = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    (is_space(line[..span.start].last()) && is_space(line.get(span.end))).then_some(span)
}

fn short_name(name: &[u8]) -> Option<&[u8]> {
    let is_file = name.contains(&b':') && name.last().is_some_and(u8::is_ascii_digit);
    let last_part = name.rsplit(|&byte| byte == b'/' || byte == b'.' && !is_file).next()?;
    [name, last_part].into_iter().find(|name| (1..=MAX_NAME_BYTES).contains(&name.len()) && *name != b"root")
}
