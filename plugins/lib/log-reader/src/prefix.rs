//! What Docker, Compose, Kubernetes, syslog or a request tagger put before a program's own line.

use crate::time::{self, Style};
use crate::{Span, correlation, level, run_end};
use glassbox_sdk::Level;

/// More than the longest time stamp and the name of a stream.
const MAX_STAMP_BYTES: usize = 49;

#[derive(Default)]
pub struct Prefix {
    /// Where the program's own line starts.
    pub end: usize,
    pub service: Option<Span>,
    pub time: Option<usize>,
    /// Syslog's `<priority>`, and its digits.
    pub level: Option<(Level, Span)>,
    pub correlation: Option<Span>,
    /// The container runtime cut a long line here.
    pub is_partial: bool,
}

impl Prefix {
    pub fn of(line: &[u8]) -> Prefix {
        let mut prefix = Prefix::default();
        prefix.take_compose_service(line);
        prefix.take_pod(line);
        prefix.take_runtime_stamp(line);
        prefix.take_priority(line);
        prefix.take_request_tag(line);
        prefix
    }

    fn advance(&mut self, line: &[u8], to: usize) {
        self.end = to + usize::from(line.get(to) == Some(&b' '));
    }

    /// `web-1  | `
    fn take_compose_service(&mut self, line: &[u8]) {
        let name = run_end(line, 0, |byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let bar = run_end(line, name, |byte| byte == b' ');
        if bar > name
            && line[0].is_ascii_lowercase()
            && matches!(line[bar..], [b'|'] | [b'|', b' ', ..])
            && level::of_word(&line[..name]).is_none_or(|(_, needs)| needs == level::Needs::Column)
        {
            self.service = Some(0..name);
            self.advance(line, bar + 1);
        }
    }

    /// `[pod/web-5d9c/app] `
    fn take_pod(&mut self, line: &[u8]) {
        const OPENING: &[u8] = b"[pod/";
        if line.starts_with(OPENING) {
            let end = run_end(line, 0, |byte| byte != b']' && byte != b' ');
            if line.get(end) == Some(&b']') {
                self.service = Some(OPENING.len()..end);
                self.advance(line, end + 1);
            }
        }
    }

    /// `docker logs --timestamps` always prints nine decimals; a CRI file adds `stdout F`.
    fn take_runtime_stamp(&mut self, line: &[u8]) {
        let text = &line[self.end..];
        let may_be_stamped =
            || text.get(29) == Some(&b'Z') || crate::find(&text[..text.len().min(MAX_STAMP_BYTES)], b" std").is_some();
        if text.get(10) != Some(&b'T') || !may_be_stamped() {
            return;
        }
        let Some((Style::Numeric(_), length)) = time::recognize(text) else { return };
        let after = &text[length..];
        let stream = if after.starts_with(b" stdout ") || after.starts_with(b" stderr ") { after.get(8) } else { None };
        let length = match stream {
            Some(b'F' | b'P') => length + " stdout F".len(),
            _ if length == "2024-03-01T10:00:00.123456789Z".len() && text[length - 1] == b'Z' => length,
            _ => return,
        };
        self.time = Some(self.end);
        self.is_partial = stream == Some(&b'P');
        self.advance(line, self.end + length);
    }

    /// `<34>`, and after it RFC 5424's `1 time host app pid msgid [data]`.
    fn take_priority(&mut self, line: &[u8]) {
        if line.get(self.end) != Some(&b'<') {
            return;
        }
        let digits = self.end + 1..run_end(line, self.end + 1, |byte| byte.is_ascii_digit());
        let Some(priority) = level::parse_number(&line[digits.clone()]).filter(|&number| number < 192) else { return };
        if line.get(digits.end) != Some(&b'>') {
            return;
        }
        self.end = digits.end + 1;
        self.level = Some((level::of_number(priority % 8), digits));
        if line[self.end..].starts_with(b"1 ") && time::recognize(&line[self.end + 2..]).is_some() {
            self.time = Some(self.end + 2);
            for column in ["version", "time", "host", "app", "pid", "msgid"] {
                let end = run_end(line, self.end, |byte| byte != b' ');
                if column == "app" && &line[self.end..end] != b"-" {
                    self.service = Some(self.end..end);
                }
                self.advance(line, end);
            }
            if line[self.end..].starts_with(b"- ") {
                self.end += 2;
            }
        }
    }

    /// `[0c5e7b9a-…] `, which Rails puts before every line of a request.
    fn take_request_tag(&mut self, line: &[u8]) {
        if line.get(self.end) == Some(&b'[')
            && let Some(id) = correlation::bracketed(line, self.end + 1)
            && line.get(id.end) == Some(&b']')
        {
            self.advance(line, id.end + 1);
            self.correlation = Some(id);
        }
    }
}
