//! Finds the id that ties a record to its request.

use crate::{Span, normalize, run_end};

const MAX_ID_BYTES: usize = 200;
/// Only this much of a line is searched.
const MAX_SEARCH_BYTES: usize = 2048;
/// A shorter id is a counter of the process, which no client has seen.
const MIN_SHARED_ID_BYTES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Request,
    Trace,
    Traceparent,
}

impl Key {
    /// `key` is normalized.
    pub fn of(key: &[u8]) -> Option<Key> {
        let ends = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending.as_bytes()));
        if key.ends_with(b"traceparent") {
            Some(Key::Traceparent)
        } else if !key.ends_with(b"id") {
            None
        } else if ends(&["requestid", "reqid", "correlationid", "corrid"]) || key == b"rid" {
            // A pull request or a payment request has an id as well.
            (!ends(&["pullrequestid", "mergerequestid", "paymentrequestid"])).then_some(Key::Request)
        } else {
            ends(&["traceid"]).then_some(Key::Trace)
        }
    }
}

/// The best of the ids that a record offers: a request's own, or else its trace's.
#[derive(Default)]
pub struct Choice {
    rank: u8,
    pub id: Option<Span>,
    /// The key with its value, which a summary can do without.
    pub pair: Span,
}

impl Choice {
    pub fn offer(&mut self, key: Key, line: &[u8], mut id: Span, pair: Span) {
        if key == Key::Traceparent {
            if id.len() < "00-".len() + 32 || line[id.start + 2] != b'-' {
                return;
            }
            id = id.start + 3..id.start + 35;
        }
        let text = &line[id.clone()];
        let is_absent =
            matches!(text, b"null" | b"None" | b"undefined" | b"nil") || text.iter().all(|it| b"0-".contains(it));
        let rank = match key {
            _ if is_absent || id.len() > MAX_ID_BYTES => 0,
            _ if id.len() < MIN_SHARED_ID_BYTES => 1,
            Key::Request => 3,
            Key::Trace | Key::Traceparent => 2,
        };
        if rank > self.rank {
            *self = Choice { rank, id: Some(id), pair };
        }
    }

    /// Looks for `request_id=…` in any spelling, and for bracketed ids before `message`.
    pub fn search(&mut self, line: &[u8], within: Span, message: usize) {
        let line = &line[..within.end.min(within.start + MAX_SEARCH_BYTES)];
        for at in memchr::memchr3_iter(b'=', b':', b'[', &line[within.start..]).map(|at| within.start + at) {
            if line[at] != b'[' {
                self.search_pair(line, within.start, at);
            } else if let Some(id) =
                bracketed(line, at + 1).filter(|id| at <= message || line[id.clone()].starts_with(b"req"))
            {
                let end = run_end(line, id.end, |byte| byte != b']');
                self.offer(Key::Request, line, id, at..line.len().min(end + 1));
            }
        }
    }

    fn search_pair(&mut self, line: &[u8], from: usize, separator: usize) {
        let before = line[from..separator].strip_suffix(b"\"").unwrap_or(&line[from..separator]);
        if !matches!(before, [.., b'i' | b'I', b'd' | b'D'] | [.., b'n', b't']) {
            return;
        }
        let name = |end: usize| end - line[from..end].iter().rev().take_while(|&&byte| is_id_byte(byte)).count();
        let key_end = from + before.len();
        let mut key_start = name(key_end);
        if key_end - key_start == 2 && key_start > from && line[key_start - 1] == b' ' {
            key_start = name(key_start - 1);
        }
        let Some(key) = Key::of(normalize(&line[key_start..key_end], &mut [0; 32])) else { return };
        let start =
            run_end(line, separator + 1, |byte| b"\"'".contains(&byte) || byte == b' ' && line[separator] == b':');
        let mut end = run_end(line, start, |byte| is_id_byte(byte) || b":=".contains(&byte));
        end -= line[start..end].iter().rev().take_while(|byte| b".:".contains(byte)).count();
        self.offer(key, line, start..end, key_start..run_end(line, end, |byte| b"\"'".contains(&byte)));
    }
}

/// The id at the start of a bracket: a UUID, 32 hex digits or `req-…`. Spring names the service first.
pub fn bracketed(line: &[u8], start: usize) -> Option<Span> {
    let id_at = |start: usize| {
        let end = run_end(line, start, |byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let word = &line[start..end];
        let hex = word.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        let is_uuid = word.len() == 36 && hex == 8 && word.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
        let is_named = matches!(word, [b'r', b'e', b'q', b'-' | b'_', id @ ..] if id.iter().any(u8::is_ascii_digit));
        if hex == 32 {
            Ok(start..start + 32)
        } else if is_uuid || is_named {
            Ok(start..end)
        } else {
            Err(end)
        }
    };
    id_at(start).or_else(|end| if line.get(end) == Some(&b',') { id_at(end + 1) } else { Err(end) }).ok()
}

fn is_id_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)
}
