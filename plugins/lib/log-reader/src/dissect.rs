//! Takes a line apart, for judging it and for showing it alike. All positions are in the whole line.

use crate::access::Request;
use crate::header::{Header, Layout, Wrapping};
use crate::prefix::Prefix;
use crate::scale::Scale;
use crate::structured::Fields;
use crate::{Format, Span, level, shifted};
use diagnostics::{Kind, classify, is_crash, is_shell_error};
use glassbox_sdk::Level;
use glassbox_sdk::level::{ERROR, FATAL, UNKNOWN, WARN};
use log_lines::Cue;
use log_lines::scan::{find_pair, is};

/// What is known of a stream before its lines are read.
pub struct Dialect {
    pub format: Format,
    pub layout: Layout,
    pub scale: Scale,
}

impl Dialect {
    /// For a line of which nothing is known.
    pub fn plain() -> Dialect {
        Dialect { format: Format::Text, layout: Layout::default(), scale: Scale::default() }
    }
}

pub struct Dissection {
    /// With a syslog header folded in.
    pub prefix: Prefix,
    pub is_syslog: bool,
    pub body: Body,
}

pub enum Body {
    /// They are in the [`Fields`] that were passed in.
    Fields,
    Text(Text),
}

pub struct Text {
    pub header: Option<Header>,
    pub message: usize,
    pub cue: Cue,
    pub request: Option<Request>,
    /// The level of a crash or a shell's error that its words give away.
    pub alarm: Option<Level>,
}

impl Text {
    /// The level that the line states, or that its status implies.
    pub fn level(&self, line: &[u8]) -> Level {
        match self.header.as_ref().and_then(|header| header.level.as_ref()) {
            _ if let Some(level) = self.alarm => level,
            Some((level, _)) => *level,
            None if self.cue == Cue::Plain && is_runtime_warning(&line[self.message..]) => WARN,
            None => self.status(line).map_or(UNKNOWN, |status| level::of_status(&line[status])),
        }
    }

    /// Of an access record, or of Rails' `Completed 500 Internal Server Error`.
    pub fn status(&self, line: &[u8]) -> Option<Span> {
        const COMPLETED: &[u8] = b"Completed ";
        let completed = || {
            let status = crate::access::status_at(line, self.message + COMPLETED.len())?;
            let has_reason = line.get(status.end + 1).is_some_and(u8::is_ascii_uppercase);
            (has_reason && line[self.message..].starts_with(COMPLETED)).then_some(status)
        };
        self.request.as_ref().map_or_else(completed, |request| request.status.clone())
    }
}

/// `line` has no escape sequences.
pub fn dissect(line: &[u8], dialect: &Dialect, fields: &mut Fields) -> Dissection {
    let mut prefix = Prefix::of(line);
    let mut wrapping = None;
    loop {
        let start = prefix.end;
        let is_syslog = wrapping.is_some();
        if fields.read(line, start, dialect.format) {
            return Dissection { prefix, is_syslog, body: Body::Fields };
        }
        let cue = Cue::of(&line[start..]);
        let header = find_header(line, start, cue, &dialect.layout, wrapping);
        if let Some(Header { wraps: wraps @ Some(_), time, name, message, .. }) = header {
            (prefix.time, prefix.service, prefix.end, wrapping) = (time, prefix.service.or(name), message, wraps);
            continue;
        }
        let message = header.as_ref().map_or(start, |header| header.message);
        let cue = header.as_ref().map_or(cue, |header| cue_after(line, header));
        let request = matches!(cue, Cue::Plain | Cue::Indented).then(|| Request::find(line, start, message)).flatten();
        let has_level = header.as_ref().is_some_and(|header| header.level.is_some());
        let alarm = (cue == Cue::Plain && request.is_none()).then(|| alarm(&line[start..], message - start, has_level));
        let (alarm, cue) = (alarm.flatten(), if alarm == Some(Some(FATAL)) { Cue::Crash } else { cue });
        return Dissection { prefix, is_syslog, body: Body::Text(Text { header, message, cue, request, alarm }) };
    }
}

/// A stated level stands, except that sanitizers warn of their finds, and supervisors report a crash calmly.
fn alarm(line: &[u8], message: usize, has_level: bool) -> Option<Level> {
    let overrides = |at: usize| {
        ["Sanitizer: ", "DATA RACE", "terminated by "].iter().any(|words| line[at..].starts_with(words.as_bytes()))
    };
    let may_override = |this, next| {
        is(this, b'S') & is(next, b'a') | is(this, b'D') & is(next, b'A') | is(this, b't') & is(next, b'e')
    };
    if has_level && find_pair(line, may_override, overrides).is_none() {
        return None;
    }
    // A shell's name and line number look like a header, and a bare `Killed` can follow one.
    let (line, message) = (str::from_utf8(line).ok()?, str::from_utf8(&line[message..]).ok()?);
    match classify(line) {
        Kind::Crash if is_crash(line) => Some(FATAL),
        kind if kind >= Kind::Mention && is_crash(message) => Some(FATAL),
        kind if kind.is_failure() && !has_level && is_shell_error(line) => Some(ERROR),
        _ => None,
    }
}

/// `(node:7) DeprecationWarning: …`, `app.py:3: UserWarning: …`
fn is_runtime_warning(message: &[u8]) -> bool {
    let mut words = message.split(|&byte| byte == b' ');
    matches!(words.next(), Some([.., b'0'..=b'9', b':' | b')']))
        && words.take(2).any(|word| word.ends_with(b"Warning:"))
}

fn find_header(line: &[u8], start: usize, cue: Cue, layout: &Layout, wrapping: Option<Wrapping>) -> Option<Header> {
    let text = &line[start..];
    let header = matches!(cue, Cue::Plain | Cue::Indented).then(|| Header::of(text, layout, wrapping))??;
    // A header is indented only to align its level; `  error: true,` is a line of a printed object.
    let is_aligned = header.level.as_ref().is_some_and(|(_, span)| {
        text[span.start].is_ascii_uppercase() && !text[span.end..].starts_with(b":") && span.start < 4
            || header.time.is_some()
    });
    (cue == Cue::Plain || is_aligned).then(|| Header {
        time: header.time.map(|time| time + start),
        level: header.level.map(|(level, span)| (level, shifted(span, start))),
        name: header.name.map(|name| shifted(name, start)),
        end: header.end + start,
        message: header.message + start,
        wraps: header.wraps,
    })
}

/// Space after a header is mostly padding, so it counts as indentation only before a frame, or
/// where a header ends in a bracket and so has no width to fill.
fn cue_after(line: &[u8], header: &Header) -> Cue {
    let after = &line[header.end..];
    let padded = after.strip_prefix(b" ").unwrap_or(after);
    match Cue::of(padded) {
        cue @ (Cue::Frame | Cue::PythonFrame) => cue,
        cue @ (Cue::Indented | Cue::Caret) if line[..header.end].ends_with(b"]") && after.starts_with(b"     ") => cue,
        cue => match if padded.len() + header.message == line.len() { cue } else { Cue::of(&line[header.message..]) } {
            Cue::Source | Cue::Closer => Cue::Plain,
            cue => cue,
        },
    }
}
