//! Colour codes can stand inside a name or a value, as in `\e[3mapi_key\e[0m\e[2m=\e[0m…`, and hide a secret.

use super::syntax::{line_start, window};
use std::borrow::Cow;

const ESCAPE: u8 = 0x1b;
/// Coloured lines that are closer than this are masked in one go.
const MAX_GAP: usize = 1024;

/// Applies `mask` to the text without its colours, and then to the coloured lines as they are written.
pub fn mask_through<'a>(text: &'a str, mut mask: impl FnMut(&str) -> Option<String>) -> Cow<'a, str> {
    let Some(plain) = strip(text) else { return mask(text).map_or(Cow::Borrowed(text), Cow::Owned) };
    let mut text = mask(&plain).map_or(Cow::Borrowed(text), |masked| Cow::Owned(restore(text, &plain, &masked)));
    let mut at = 0;
    while let Some(first) = memchr::memchr(ESCAPE, &text.as_bytes()[at..]).map(|found| at + found) {
        let (bytes, mut last) = (text.as_bytes(), first);
        while let Some(next) = memchr::memrchr(ESCAPE, &window(bytes, last, MAX_GAP)[last + 1..]) {
            last += 1 + next;
        }
        let lines =
            line_start(bytes, first)..memchr::memchr(b'\n', &bytes[last..]).map_or(bytes.len(), |end| last + end);
        at = lines.end;
        if let Some(masked) = mask(&text[lines.clone()]) {
            at = lines.start + masked.len();
            text.to_mut().replace_range(lines, &masked);
        }
    }
    text
}

/// The text without its colour codes; None if it has none.
pub fn strip(text: &str) -> Option<String> {
    let mut plain = String::new();
    let mut copied = 0;
    for start in memchr::memchr_iter(ESCAPE, text.as_bytes()) {
        let Some(code) = text.as_bytes()[start + 1..].strip_prefix(b"[") else { continue };
        let numbers = code.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b';').count();
        if code.get(numbers) == Some(&b'm') {
            plain.reserve(text.len() - copied);
            plain.push_str(&text[copied..start]);
            copied = start + numbers + 3;
        }
    }
    (copied > 0).then(|| plain + &text[copied..])
}

/// Each line keeps its colours, which tell parsers something, unless masking changed it.
fn restore(coloured: &str, plain: &str, masked: &str) -> String {
    let lines = coloured.split_inclusive('\n').zip(plain.split_inclusive('\n')).zip(masked.split_inclusive('\n'));
    lines.map(|((coloured, plain), masked)| if plain == masked { coloured } else { masked }).collect()
}
