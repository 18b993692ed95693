//! Finds PEM and PGP private keys.

use super::scan::{Origin, Scan};
use super::syntax::*;
use super::values;
use memchr::memmem;
use std::ops::Range;

/// Room for an 8192-bit key with a log's prefix on each line.
const MAX_PRIVATE_KEY: usize = 32 * 1024;

/// Masks the lines of a PEM or PGP private key, which may be escaped in JSON, or each have a log's prefix.
pub fn private_key(scan: &mut Scan, trigger: Range<usize>) {
    let label = skip_back(scan.text, trigger.start, 24, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let Some(start) = skip_one_of(scan.text, trigger.end, &["-----", " BLOCK-----"]) else { return };
    if !rest(scan.text, label).starts_with(b"BEGIN ") {
        return;
    }
    let text = window(scan.text, start, MAX_PRIVATE_KEY);
    let end = memmem::find(&text[start..], b"-----").map(|found| start + found);
    let end = end.filter(|&end| rest(text, end).starts_with(b"-----END"));
    let text = &text[..end.unwrap_or(text.len())];
    let (mut at, mut last_part) = (start, start);
    // A key that was cut off ends where its lines do.
    while at < text.len() && (end.is_some() || at - last_part < 200) {
        if text[at] == b'\\' {
            at += if byte(text, at + 1) == b'u' { 6 } else { 2 };
            continue;
        }
        let run = at..skip(text, at, is_base64);
        let starts_line = matches!(text[..at], [.., b'\n'] | [.., b'\\', b'n']);
        let ends_line = matches!(byte(text, run.end), b'\n' | b'\r' | b'\\');
        let is_last_line = end.is_some() && ends_line && (starts_line || byte_before(text, run.end) == b'=');
        at = run.end.max(at + 1);
        if run.len() >= 40 || (end.is_some() && values::looks_random(&text[run.clone()])) || is_last_line {
            last_part = run.end;
            scan.found(run, Origin::Shape);
        }
    }
}

/// Where a private key begins that has not ended yet.
pub fn open_private_key(text: &[u8]) -> Option<usize> {
    let tail = text.len().saturating_sub(MAX_PRIVATE_KEY);
    let marker = tail + memmem::find_iter(&text[tail..], b"-----BEGIN ").last()?;
    memmem::find(&text[marker..], b"-----END").is_none().then_some(marker)
}
