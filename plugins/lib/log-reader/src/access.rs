//! Lines that tell of one HTTP request: `"GET /cart HTTP/1.1" 200`, `GET /cart 200`, `| 200 | … GET "/cart"`.

use crate::paths::Paths;
use crate::{Span, run_end};
use log_lines::mix;
use log_templates::hash;

/// The request must start this near to the start of the line.
const MAX_LEAD_BYTES: usize = 256;

#[derive(Clone)]
pub struct Request {
    pub method: Span,
    pub path: Span,
    /// Only if the line says nothing else of note, which makes it an access record.
    pub status: Option<Span>,
    /// Only quoted by a message about something else, as in the error log of nginx.
    pub is_aside: bool,
}

impl Request {
    /// `message` is where the line's header ends.
    pub fn find(line: &[u8], from: usize, message: usize) -> Option<Request> {
        let lead = &line[from..line.len().min(from + MAX_LEAD_BYTES)];
        let (method, start) =
            memchr::memchr_iter(b'/', lead).find_map(|at| Some((method_before(line, from + at)?, from + at)))?;
        let path = start..run_end(line, start, |byte| !b" \"".contains(&byte));
        let has_protocol = line[path.end..].starts_with(b" HTTP/");
        let end = if has_protocol { run_end(line, path.end + 1, |byte| !b" \"".contains(&byte)) } else { path.end };
        let next = run_end(line, end, |byte| b" \"-=>|".contains(&byte));
        let before = &line[message.min(method.start)..method.start];
        let has_prose =
            before.split(|&byte| byte == b' ').any(|word| word.len() > 1 && word.iter().all(u8::is_ascii_alphabetic));
        let in_column = || (from..method.start).find_map(|at| status_at(line, at + 1).filter(|it| is_column(line, it)));
        let status = if has_prose { None } else { status_at(line, next).or_else(in_column) };
        Some(Request { method, path, status, is_aside: has_protocol && has_prose })
    }

    pub fn shape(&self, line: &[u8], paths: &mut Paths, context: u64) -> u64 {
        mix(hash(&line[self.method.clone()]), paths.shape(&line[self.path.clone()], context))
    }
}

pub fn status_at(line: &[u8], start: usize) -> Option<Span> {
    match line.get(start..)? {
        [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'] | [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9', b' ' | b'\t' | b',', ..] => {
            let is_duration = line[start + 3..].starts_with(b" ms");
            (!is_duration).then_some(start..start + 3)
        }
        _ => None,
    }
}

fn is_column(line: &[u8], span: &Span) -> bool {
    line[..span.start].ends_with(b" ")
        && line[..span.start].trim_ascii_end().ends_with(b"|")
        && line[span.end..].trim_ascii_start().starts_with(b"|")
}

fn method_before(line: &[u8], slash: usize) -> Option<Span> {
    let before = line[..slash].strip_suffix(b"\"").unwrap_or(&line[..slash]).strip_suffix(b" ")?;
    let end = before.len() - before.iter().rev().take_while(|byte| b" |".contains(byte)).count();
    let start = end - before[..end].iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
    matches!(&line[start..end], b"GET" | b"POST" | b"PUT" | b"PATCH" | b"DELETE" | b"HEAD" | b"OPTIONS")
        .then_some(start..end)
}
