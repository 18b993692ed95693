//! Colour codes can stand inside a name or a value, as in `\e[3mapi_key\e[0m\e[2m=\e[0m…`, and hide a secret.

use super::syntax::{line_start, window};
use console::AnsiCodeIterator;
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

/// The text without its escape sequences; None if it has none. It keeps its lines, even after a sequence with no end.
pub fn strip(text: &str) -> Option<String> {
    let (bytes, mut plain, mut copied) = (text.as_bytes(), String::new(), 0);
    while let Some(start) = memchr::memchr(ESCAPE, &bytes[copied..]).map(|found| copied + found) {
        let line_end = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |end| start + end);
        plain.reserve(text.len() - copied);
        plain.push_str(&text[copied..start]);
        plain.extend(
            AnsiCodeIterator::new(&text[start..line_end]).filter(|(_, is_code)| !is_code).map(|(part, _)| part),
        );
        copied = line_end;
    }
    (plain.len() < copied).then(|| plain + &text[copied..])
}

/// Each line keeps its colours, which tell parsers something, unless masking changed it.
fn restore(coloured: &str, plain: &str, masked: &str) -> String {
    let lines = coloured.split_inclusive('\n').zip(plain.split_inclusive('\n')).zip(masked.split_inclusive('\n'));
    lines.map(|((coloured, plain), masked)| if plain == masked { coloured } else { masked }).collect()
}
